"""Writes small plog trees line by line, for the cases that the simulator does not play.

Times are seconds since the job started.
"""

from datetime import datetime, timedelta

WORLD = "group_name_0"
TIMEOUT = 1836
STALL = 100
START = datetime(2025, 3, 10, 8)


class Rank:
    def __init__(self, job, number, host, device):
        self.job, self.number, self.device = job, number, device
        self.node, self.server, self.device_ip = f"worker-{host}", f"10.0.0.{host + 1}", f"29.0.{host}.{device + 1}"
        self.pid = job.first_pid + number
        self.id = f"{self.server}/{device}"
        self.now = 0
        self.records = []

    def time(self, seconds):
        text = f"{self.job.start + timedelta(seconds=seconds):%Y-%m-%d-%H:%M:%S.%f}"
        return f"{text[:-3]}.{text[-3:]}"

    def log(self, level, message, at=None, module="HCCL", thread=0):
        self.now = self.now + 0.001 if at is None else at
        tid = self.pid + 500 + thread
        origin = f"[{tid}]" if module == "HCCL" else f"{tid} "
        line = f"[{level}] {module}({self.pid},python3):{self.time(self.now)} [source.cc:10] {origin}{message}"
        self.records.append((self.now, "debug" if level == "ERROR" else "run", line))

    def info(self, message, at=None, **options):
        self.log("INFO", message, at, **options)

    def error(self, message, at=None, **options):
        self.log("ERROR", message, at, **options)

    def setting(self, name, value):
        self.info(f"[HCCL_ENV] {name} set by environment to {value}", at=0.5)

    def all_reduce(self, count, comm=WORLD, at=None, stream=7):
        self.info(
            f"Entry-HcclAllReduceInner: tag[AllReduce_{comm}], sendBuf[0x1000], recvBuf[0x2000], count[{count}], "
            f"dataType[float32], op[sum], localRank[{self.job.comms[comm].index(self)}], streamId[{stream}],"
            f"comm[0xfffe0], deviceLogicId[{self.device}], capture status[0], model id[4294967295].",
            at,
        )

    def time_out(self, count=256, comm=WORLD, index=9, since=STALL, stream=7):
        """The default report of an AllReduce that waited for a whole timeout."""
        members = self.job.comms[comm]
        prefix = "[TaskExecStage][Timeout][HOST]Task run failed,"
        self.error(
            f"{prefix} base information is streamID:[{stream}], taskID[40], tag[AllReduce_{comm}], "
            "AlgType(level 0-1-2):[ring-ring-ring].",
            at=since + TIMEOUT + stream / 100,
        )
        self.error(
            f"{prefix} groupRank information is group:[{comm}], user define information[], "
            f"rankSize[{len(members)}], rankId[{members.index(self)}]."
        )
        self.error(
            f"{prefix} opData information is timeStamp:[{self.time(since)}], deviceId[{self.device}], index[{index}], "
            f"count[{count}], reduceType[sum], src[0x1000], dst[0x2000], dataType[float32]."
        )

    def report_timeouts(self, times, since=STALL):
        for i in range(times):
            message = "ReportTimeoutProc: report timeout!streamId=7,taskId=40,execId=65535,pendingNum=1"
            self.info(message, at=since + 180 * (i + 1), module="RUNTIME")

    def fail_link(self, peer, at=STALL + 120, kind="Timeout", operator="AllReduce"):
        if kind == "Timeout":
            self.error(
                f"[Wait][LinkEstablish]wait socket establish timeout, role[0] rank[{self.number}] timeout[120 s]", at
            )
        self.error(
            f"[InitChannelStage][{kind}]Transport init error! createLink para:rank[{self.number}]-"
            f"localUserrank[{self.number}]-localIpAddr[{self.id}], remoteRank[{peer.number}]-"
            f"remoteUserrank[{peer.number}]-remoteIpAddr[{peer.id}], machineType[0], linkMode[1], isUsedRdma[1], "
            f"tag[{operator}_{WORLD}]",
            at + 0.01,
        )
        self.error(f"[HcclCommunicator][AllocAlgResource]Alloc transports failed, tag[{operator}_{WORLD}]")

    def lines(self, folder=None):
        return [line for _, kept_in, line in sorted(self.records, key=lambda r: r[0]) if folder in (None, kept_in)]

    def path(self, folder="run"):
        created = self.job.start + timedelta(milliseconds=self.number)
        stamp = f"{created:%Y%m%d%H%M%S%f}"[:-3]
        return self.job.folder / self.node / folder / "plog" / f"plog-{self.pid}_{stamp}.log"


class Job:
    """A job whose ranks have all joined the world communicator."""

    def __init__(self, folder, size=4, devices=2, start=START, first_pid=4000, first_host=0, same_pids=False):
        self.folder, self.start, self.first_pid = folder, start, first_pid
        self.ranks = [Rank(self, n, first_host + n // devices, n % devices) for n in range(size)]
        self.comms = {}
        for rank in self:
            rank.pid = first_pid + rank.device if same_pids else rank.pid
            rank.info(f"[HCCL_ENV] HCCL_EXEC_TIMEOUT set by default to [{TIMEOUT}]s", at=0.1)
            rank.info("[HCCL_ENV] HCCL_CONNECT_TIMEOUT set by default to [120]s")
        self.group(WORLD, range(size))

    def __getitem__(self, number):
        return self.ranks[number]

    def but(self, *numbers):
        return [rank for rank in self if rank.number not in numbers]

    def group(self, name, numbers):
        members = self.comms[name] = [self[n] for n in numbers]
        size, root, at = len(members), members[0], len(self.comms)
        root_id = f"{root.server}%eth0_60000_{root.device}_{self.start:%Y%m%d%H%M}{at:04}"
        for r, rank in enumerate(members):
            rank.info(
                f"Entry-HcclCommInitRootInfoConfigInner:ranks[{size}], rank[{r}], rootinfo: host ip[{root.server}] "
                f"port[60000] nicDeploy[1] identifier[{name}], deviceLogicId[{rank.device}]",
                at,
            )
            rank.info(
                f"[HCCL_TRACE]SetupAgent rankNum[{size}], rank[{r}], rootInfo identifier[{root_id}], "
                f"server[{rank.server}%eth0], serverPort[60000]deviceType[2], logicDevId[{rank.device}], "
                f"phydevId[{rank.device}], deviceIp[{rank.device_ip}]"
            )
            rank.info(
                f"hcclCommInitInfo:commId[{root_id}], rank[{r}], totalRanks[{size}], serverId[{rank.server}%eth0], "
                f"deviceType[2],logicDevId[{rank.device}], identifier[{name}]"
            )
            rank.info(
                f"[HCCL_TRACE]HcclCommInitRootInfoConfigInner success, take time [900]us, rankNum[{size}], rank[{r}]"
            )

    def train(self, steps=5, since=20):
        for rank in self:
            for step in range(steps):
                rank.all_reduce(1000 + step, at=since + step)
        return self

    def hang(self, culprit):
        """Every rank times out in one AllReduce, to which the culprit gave another count."""
        for rank in self:
            rank.time_out(count=1 if rank.number == culprit else 256)
        return self

    def heartbeat(self, subject, status, at, informer=None, heard_by=None):
        for rank in heard_by or self:
            rank.info(
                f"[TaskExecStage][HeartbeatAbnormal]local rank [{rank.id}]: crimer rank [{subject.id}] "
                f"status[{status}] by informer rank [{(informer or subject).id}]",
                at,
            )

    def finish(self, at=STALL):
        for rank in self:
            for name in (name for name, members in self.comms.items() if rank in members):
                rank.info("Entry-HcclCommDestroy: op_base comm destroy begin", at)
                rank.info(
                    f"op_base comm destroy complete, take time [50]us, group[{name}], deviceLogicId[{rank.device}]"
                )
        return self

    def write(self):
        for rank in self:
            for folder in ("run", "debug"):
                if lines := rank.lines(folder):
                    write_lines(rank.path(folder), lines)
        return self.folder


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def healthy(folder, **shape):
    return Job(folder, **shape).train().finish()


def hung(folder, culprit=2, **shape):
    return Job(folder, **shape).hang(culprit)
