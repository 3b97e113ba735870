/* The grammar of CANN logs. A new spelling is a new row.
 *
 * Every rule that matches a record fires, except that an operator or an ignored record ends the search. Patterns
 * and needles must not tell one digit from another, nor, inside "0x...]", a digit from a letter: the memo and the
 * templates reuse a match for lines that differ only so. Needles are at least ten bytes long, for speed. */
#include "rules.h"

// clang-format off
#define NUMBER(field) "(?<" field ">\\d+)"
#define TEXT(field) "(?<" field ">[^\\]]*)"
#define WORD(field) "(?<" field ">[^,\\s]+)"
#define ADDRESS(server, device) "(?<" server ">[^\\]\\s]*)/" NUMBER(device)
#define CLOCK "\\d{4}-\\d\\d?-\\d\\d?[- ]\\d\\d?:\\d\\d:\\d\\d(?:\\.\\d+){0,2}"

/* Optional fields, found by name wherever they stand in the rest of the record. */
#define AHEAD(pattern) "(?=(?:.*?" pattern ")?)"
#define HAS_NUMBER(key, field) AHEAD("\\b(?:" key "):? ?\\[" NUMBER(field) "[\\] ]")
#define HAS_TEXT(key, field) AHEAD("\\b(?:" key "):? ?\\[" TEXT(field) "\\]")
#define HAS_BARE(key, field) AHEAD("\\b(?:" key "):" NUMBER(field) "\\b")

#define IDENTITY HAS_NUMBER("ranks|rankNum|totalRanks|rankSize", "size") HAS_NUMBER("rank|userRank", "rank") \
    HAS_NUMBER("deviceLogicId|logicDevId|devLogicId|device", "logic") HAS_TEXT("server|serverId", "own") \
    HAS_NUMBER("phydevId|devPhyId|devicePhyId", "phy") HAS_TEXT("deviceIp", "ip")
#define COMM_NAME AHEAD("(?<![\\w.])identifier\\[" TEXT("comm") "\\]")
#define SUBJECT ADDRESS("server", "device")
#define PEER ADDRESS("peer_server", "peer_device")
#define DEVICE_ID AHEAD("\\bdev(?:ice)?_id=" NUMBER("logic"))

/* A pointer's range is wider than hex so that a template can test it with one compare. */
#define OPERATOR_FIELDS "(?:, ?(?:" \
    "(?:count|sendCount|inputCount|itemNum|sendCountMatrixHash)\\[" NUMBER("count") \
    "|recvCount\\[" NUMBER("recv_count") "|(?:dataType|sendType)\\[(?<type>[\\w()]+)|recvType\\[(?<recv_type>[\\w()]+)" \
    "|(?:op|reduceOp)\\[(?<reduce>[\\w()]+)|root\\[" NUMBER("root") "|(?:destRank|srcRank|remoteRank)\\[" NUMBER("peer") \
    "|srTag\\[" NUMBER("pair_tag") "|group\\[(?<comm>[^\\],]*)|localRank\\[" NUMBER("rank") "|streamId\\[" NUMBER("stream") \
    "|device(?:Logic)?Id\\[" NUMBER("logic") "|[\\w ]+\\[(?:0x[0-f]+(?=\\][,.])|[^\\]]*))\\])*+"

/* A CANN record, a framework's error line, or an error code on the console. */
const char ha_header_pattern[] =
    "\\[(?<level>[A-Z]+|\\d+)\\] ?(?<module>\\w+)\\(" NUMBER("pid") ",[^,()]*\\) ?: ?(?<time>" CLOCK ")"
        "(?: ?\\[status:\\w+\\])?(?: ?\\[[^\\]\\s]*:\\d+\\])?(?: ?(?:\\[" NUMBER("thread") "\\]|" NUMBER("thread") " ))?"
    "|\\[ERROR\\] (?<time>" CLOCK ") \\(PID:" NUMBER("pid") ", Device:-?\\d+, RankID:(?:" NUMBER("job_rank") "|-\\d)\\)"
    "|(?:E[A-Z]\\d{4}:? ?)?\\[PID: ?" NUMBER("pid") "\\] ?(?<time>" CLOCK ")"
    "|(?<![\\w(\\[])E[A-Z]\\d{4}: ?(?<time>" CLOCK ")?";

/* What launchers and grep put before a console line. `name` tells hosts or tasks apart; `pid` is a plog's name. */
const char ha_prefix_pattern[] =
    "^(?:\\e\\[[\\d;]*m|"
    "(?<name>[^:\\[]*?)(?:(?:run|debug)/)?(?:(?:plog|device-\\d+)/)?(?:plog|device)-(?:parser-)?" NUMBER("pid") "[_-][^:/]*:(?:\\d+:)?"
    "|\\[(?:rank" NUMBER("job_rank") "|default\\d+)\\]: ?"
    "|\\([^()]*\\bpid=\\d+(?:, ip=(?<name>[^,()]+))?[^()]*\\)(?:\\e\\[[\\d;]*m)? ?"
    "|(?:ERROR|INFO|WARNING) \\d\\d-\\d\\d [\\d:]+ \\[[^\\]]*\\] ?"
    "|(?<![^m:])(?!E[A-Z]\\d{4}:) *(?<name>[\\w./-]*\\d[\\w./-]*):(?:\\d+:| |(?=\\[))"
    ")*+";

const ha_rule ha_builtin_rules[] = {
    /* Operators */
    {HA_EV_OPERATOR, HA_IN_HCCL, NULL, "Entry-Hccl\nEntry-Hcom\n:success,take\n:success, take\n: success,take",
     "(?<entry>Entry-)?(?<op>Hc(?:cl|om)\\w+): ?(?:success, ?take time: ?" NUMBER("took") " ?us, ?)?"
     "tag(?:\\[(?<tag>[^\\],]+)\\]" OPERATOR_FIELDS "|: ?(?<tag>[^,\\s]+))",
     "Entry-HcclReduceInner: tag[Reduce_group_name_3], sendBuf[0x12c0c0013000], recvBuf[(nil)], count[1024], dataType[bfloat16], op[sum], root[0], localRank[5], streamId[7], deviceLogicId[5], capture status[0], model id[4294967295]."},
    {HA_EV_BATCH_ITEM, HA_IN_HCCL, NULL, "SendRecvItem",
     "SendRecvItem ?: ?SendRecvType\\[" NUMBER("value") "\\]" OPERATOR_FIELDS,
     "[HcclBatchSendRecvInner]SendRecvItem : SendRecvType[0], remoteRank[1], count[4096], dataType[11], buf[0x12c0c0013000]."},

    /* Errors that say nothing of their own */
    {HA_EV_IGNORED, HA_IN_ERRORS, NULL, "call trace\nget rasocket timeout\ndispatch sucess\ndispatch success",
     "call trace|get rasocket timeout|dispatch suc+ess",
     "establish rank[10.0.0.1/0] to rank[10.0.0.2/0] heartbeat connection failed. Reason: get rasocket timeout"},
    {HA_EV_FORGIVEN, HA_IN_ERRORS, NULL, "error log can be ignored", "error log can be ignored",
     "The stream has recovered. This error log can be ignored."},

    /* Start-up and settings: name, value */
    {HA_EV_START, HA_IN_OPENING, NULL, "attr init success", "attr init success", "attr init success, timeout=0ms."},
    {HA_EV_SETTING, HA_IN_HCCL, NULL, " set by default\n set by environment\n set by GE option",
     "(?<name>\\b[A-Z][A-Z_\\d]+) set by (?:default|environment|GE option) to ?\\[" TEXT("value") "\\]",
     "[HCCL_ENV] HCCL_EXEC_TIMEOUT set by environment to [7200.00]s"},
    {HA_EV_SETTING, HA_IN_HCCL, NULL, "environmental variable",
     "environmental variable (?<name>HCCL_\\w+) is \\[" TEXT("value") "\\]",
     "[HCCL_ENV] environmental variable HCCL_OP_EXPANSION_MODE is [AIV], aicpuUnfold[0], aivMode[1], enableFfts[1]"},
    {HA_EV_SETTING, HA_IN_HCCL, "HCCL_CONNECT_TIMEOUT", "TIMEOUT is set\nlinkTimeOut",
     "(?:HCCL_CONNECT_TIMEOUT is set.*?timeOut|linkTimeOut)\\[" NUMBER("value"), "HCCL_CONNECT_TIMEOUT is set, timeOut[120]"},
    {HA_EV_SETTING, HA_IN_HCCL, "HCCL_EXEC_TIMEOUT", "ExecTimeOut\nexecTimeOut",
     "(?:ExecTimeOut is set.*?timeOut|Env config.*?execTimeOut)\\[" NUMBER("value"), "[Init][EnvVarParam]Env config execTimeOut[1836], level[0]"},
    {HA_EV_SETTING, HA_IN_HCCL, "execTimeOut", "comm config of",
     "comm config of \\[" TEXT("comm") "\\].*?execTimeOut\\[" NUMBER("value"), "[Load] comm config of [group_name_2]: bufferSize[200], execTimeOut[60]s"},
    {HA_EV_SETTING, HA_IN_HCCL, "HCCL_ENTRY_LOG_ENABLE", "entryLogEnable", "entryLogEnable\\[" TEXT("value") "\\]",
     "[Init][EnvVarParam]Env config entryLogEnable[1], cannVersion[9.0.0]"},
    {HA_EV_SETTING, HA_IN_HCCL, "CANN version", "cannVersion\nhcomm version is",
     "cannVersion\\[" TEXT("value") "\\]|hcomm version is (?<value>.*\\S)",
     "[Parse][CannVersion]success, hcomm version is 8.5.0, hccl version is 8.5.0"},
    {HA_EV_SETTING, HA_IN_HCCL, "TLS SWITCH", "TLS SWITCH", "TLS SWITCH \\(" NUMBER("value"), "rs_ssl_init(1524) : TLS SWITCH (1)"},
    {HA_EV_SETTING, HA_IN_ERRORS, "TlsStatus", "| LinkInfo", "\\|\\s*(?<value>ENABLE|DISABLE)\\s*\\| LinkInfo",
     "|  10.1.0.9(8)   |  16666  |   10.1.0.2(1)   |  0  |  client  | connected |   DISABLE  | LinkInfo"},
    {HA_EV_SETTING, HA_IN_ERRORS, NULL, "logicSuperPodId", "local rank information.*?(?<name>logicSuperPodId)\\[" TEXT("value") "\\]",
     "[PrintErrorInfo]local rank information: nicType[VNIC_TYPE], logicSuperPodId[a], phySuperPodId[3]"},
    {HA_EV_SETTING, HA_IN_ERRORS, NULL, "phySuperPodId", "local rank information.*?(?<name>phySuperPodId)\\[" TEXT("value") "\\]",
     "[PrintErrorInfo]local rank information: nicType[VNIC_TYPE], logicSuperPodId[a], phySuperPodId[3]"},

    /* Identity and the life of communicators. An init Entry has the root's address in server and value. */
    {HA_EV_ADDRESS, HA_IN_HCCL, NULL, "]Listen on ip\nLocalRank Key Info\nEntry-HcclGetRootInfo",
     "(?:\\]Listen on ip|LocalRank Key Info|Entry-HcclGetRootInfo)" IDENTITY,
     "[LocalRank Key Info]userRank[9] hostIp[10.0.0.2] devicePhyId[1] server[10.0.0.2] deviceIp[10.1.0.9] superPodId[0]"},
    {HA_EV_ADDRESS, HA_IN_HCCL, NULL, ": find nic[", "find nic\\[" TEXT("nic") "\\] success", "nic class[normal]: find nic[10.0.0.2%eth0] success."},
    {HA_EV_ADDRESS, HA_IN_HCCL, NULL, "count of currently executed", "rank:" ADDRESS("own", "phy") ", count of currently",
     "[HCCL_TRACE]rank:10.0.0.2/1, count of currently executed operators:2706"},
    {HA_EV_INIT_ENTRY, HA_IN_HCCL, NULL, "Entry-HcclCommInitRootInfo",
     "Entry-HcclCommInitRootInfo(?=.*identifier\\[)" IDENTITY COMM_NAME HAS_TEXT("host ip", "server") HAS_NUMBER("port", "value")
     HAS_TEXT("rootHandle\\.identifier", "root_id"),
     "Entry-HcclCommInitRootInfoConfigInner:ranks[16], rank[9], rootinfo: host ip[10.0.0.1] port[60000] nicDeploy[1] identifier[group_name_0], deviceLogicId[1]"},
    {HA_EV_INIT_ENTRY, HA_IN_HCCL, NULL, "Entry-HcclCommInitClusterInfo\nEntry-HcclCreateSubComm\nEntry-HcomInitBy",
     "Entry-(?:HcclCommInitClusterInfo|HcclCreateSubCommConfig|HcomInitBy)" HAS_NUMBER("rankNum", "size")
     HAS_NUMBER("rank|identify", "rank") HAS_NUMBER("deviceLogicId", "logic"),
     "Entry-HcclCommInitClusterInfoConfig: clusterInfo[/job/ranktable.json], rank[9], deviceLogicId[1]"},
    {HA_EV_INIT_AGENT, HA_IN_HCCL, NULL, "SetupAgent rankNum", "SetupAgent " IDENTITY HAS_TEXT("identifier", "root_id"),
     "[HCCL_TRACE]SetupAgent rankNum[16], rank[9], rootInfo identifier[10.0.0.1%eth0_60000_0_1762235221927847], server[10.0.0.2%eth0], serverPort[60000]deviceType[2], logicDevId[1], phydevId[1], deviceIp[10.1.0.9]"},
    {HA_EV_INIT_DONE, HA_IN_HCCL, NULL, "hcclCommInitInfo\nsub commm identifier\nCommunicator Key Info\nCommInitRootInfo",
     "(?:hcclCommInitInfo:|success, sub commm |Communicator Key Info|HcclCommInitRootInfo\\w* success)" IDENTITY COMM_NAME,
     "hcclCommInitInfo:commId[hccl-4121-5], rank[9], totalRanks[16], serverId[10.0.0.2%eth0], deviceType[2],logicDevId[1], identifier[group_name_0]"},
    {HA_EV_INIT_DONE, HA_IN_HCCL, "hccl_world_group", "hcom init by ", "hcom init by [\\w ]+ success" IDENTITY,
     "[HCCL_TRACE]hcom init by file success,take time [248]us, rankTablePath[/job/table.json], rankNum[16], rank[9],server[10.0.0.2], device[1]"},
    {HA_EV_INIT_DONE, HA_IN_HCCL, NULL, "Entry-HcomCreateGroup", "Entry-HcomCreateGroup:" HAS_TEXT("group", "comm") HAS_NUMBER("rankNum", "size"),
     "Entry-HcomCreateGroup:group[tp0], rankNum[2], rankIds[8,9]"},
    {HA_EV_DESTROY, HA_IN_HCCL, NULL, "destroy complete\nEntry-HcomDestroy\nEntry-HcclCommDestroy V",
     "(?:comm destroy complete|Entry-HcomDestroy|Entry-HcclCommDestroy V)" HAS_TEXT("group|comm", "comm") HAS_NUMBER("deviceLogicId", "logic"),
     "op_base comm destroy complete, take time [500]us, group[group_name_0], deviceLogicId[1]"},
    {HA_EV_RESUME, HA_IN_HCCL, NULL, "HcclCommResume", "HcclCommResume: ?success", "HcclCommResume:success, take time:[120]us, comm[group_name_0]"},

    /* Heartbeats: name is the status, server and device the subject, the peer the informer */
    {HA_EV_HEARTBEAT, HA_IN_HCCL, NULL, "] by rank [\nby informer rank",
     "rank \\[" ADDRESS("own", "phy") "\\]: (?:crimer )?rank \\[" SUBJECT "\\] status\\[" TEXT("name") "\\] by (?:informer )?rank \\[" PEER "\\]",
     "[TaskExecStage][HeartbeatAbnormal]local rank [10.0.0.1/1]: crimer rank [10.0.0.7/2] status[LOST] by informer rank [10.0.0.6/2]"},
    {HA_EV_HEARTBEAT, HA_IN_ERRORS, NULL, "Cluster Exception Location",
     "Location\\[IP/ID\\]:\\[" SUBJECT "\\], Arrival Time:\\[" TEXT("since") "\\](?:, Discoverer:\\[" PEER "\\])?, ExceptionType:\\[" TEXT("name") "\\]",
     "Cluster Exception Location[IP/ID]:[10.0.0.7/2], Arrival Time:[Tue Nov  4 05:47:31 2025], ExceptionType:[Stuck Occurred], Possible Reason:1."},
    {HA_EV_HEARTBEAT, HA_IN_ERRORS, NULL, "Lost Occurred\nStuck Occurred\ncqe Occurred",
     "(?:serverId\\[" TEXT("server") "\\], deviceId\\[" NUMBER("device") "\\]|server:" SUBJECT ", server:" PEER "), (?<name>[\\w ]+ Occurred)",
     "serverId[10.0.0.7], deviceId[2], Heartbeat Lost Occurred, Possible Reason: 1."},
    {HA_EV_HEARTBEAT, HA_IN_ERRORS, "LOST", "Lost Occurred", "server:" PEER ", server:" SUBJECT ", Heartbeat Lost",
     "server:10.0.0.7/2, server:10.0.0.6/2, Heartbeat Lost Occurred, Possible Reason: 1."},
    {HA_EV_INCONSISTENT, HA_IN_HCCL, NULL, "check opinfo inconsistent",
     "inconsistent\\. identifier\\[" TEXT("comm") "\\].*?local\\(node\\[[^\\]]*\\] (?<value>.*?)\\); ?remote\\(node\\[" PEER "\\] (?<other_value>.*)\\)",
     "[Heartbeat]check opinfo inconsistent. identifier[group_name_1] index[7], local(node[10.0.0.1/1] optype[allreduce] count[8]); remote(node[10.0.0.1/2] optype[allreduce] count[1])"},

    /* CQE errors: the peer by address, or by device IP in value */
    {HA_EV_CQE, HA_IN_ERRORS, NULL, "cqe error status\ncqe err status\nfind cqe error",
     "(?:cqe err(?:or)? status\\[|find cqe error)" AHEAD("\\b(?:remoteIP|ip):?\\[" TEXT("value") "\\]") HAS_TEXT("localIP", "ip")
     AHEAD("localInfo\\{(?:server|local instanceId)\\[" TEXT("own") "\\], ?(?:deviceId|LocalId)\\[" NUMBER("phy"))
     AHEAD("remote\\w+\\{(?:server|remote instanceId)\\[" TEXT("peer_server") "\\], ?(?:deviceId|remoteLocalId)\\[" NUMBER("peer_device")),
     "[CQE ERROR]cqe error status[12], time:[2025-11-04 05:7:31.231000], localInfo{server[10.0.0.1],deviceId[6],deviceIp[10.1.0.6]}, remoteIP{server[10.0.0.5],deviceId[6],deviceIp[10.1.3.6]}"},
    {HA_EV_CQE, HA_IN_ERRORS, NULL, "error CQE occurred",
     "Local information: server " WORD("own") ", device ID " NUMBER("phy") ".*?Peer information: server " WORD("peer_server") ", device ID " NUMBER("peer_device"),
     "An error CQE occurred during operator execution. Local information: server 10.0.0.1, device ID 6, device IP 10.1.0.6. Peer information: server 10.0.0.5, device ID 6, device IP 10.1.3.6."},
    {HA_EV_CQE, HA_IN_ERRORS, NULL, "error cqe status\nfailed CQE status", "error cqe status|failed CQE status", "failed CQE status[12], wr[0]"},

    /* Waiting on the device */
    {HA_EV_WAITING, HA_IN_ANY, NULL, "report timeout!", "report timeout!", "ReportTimeoutProc: report timeout!streamId=7,taskId=311,execId=310"},
    {HA_EV_DEVICE_TIMEOUT, HA_IN_ERRORS, NULL, "timeout occurred during\nfftsplus timeout\nstream sync timeout",
     "(?:(?:fftsplus task|wait) timeout occurred during|fftsplus timeout|stream sync timeout)" AHEAD("timeout[=:](?<timeout>\\d++)(?!min)"),
     "The error from device(chipId:3, dieId:0), serial number is 1, hccl fftsplus task timeout occurred during task execution, stream_id:7, timeout=1836s."},
    {HA_EV_DEVICE_TIMEOUT, HA_IN_ERRORS, "AIV", "kernel_name=aiv_", "fault kernel_name=aiv_",
     "Aicore kernel execute failed, device_id=2, stream_id=2, fault kernel_name=aiv_all_reduce_half"},

    /* Task exceptions: name is the task type, value the counter that index belongs to. Details join their thread's task. */
    {HA_EV_TASK, HA_IN_ERRORS, NULL, "base information\nop information is",
     "(?:run failed, (?:base|op) information is|base information: ?\\[)" AHEAD("streamID(?:\\(sqId\\))?:\\[" NUMBER("stream"))
     HAS_TEXT("taskType", "name") HAS_TEXT("tag", "tag") HAS_NUMBER("index", "index"),
     "[TaskExecStage][Timeout][HOST_TS]Task run failed, base information is streamID:[7], taskID[39], taskType[Notify Wait], tag[AllReduce_group_name_3], AlgType(level 0-1-2):[ring]."},
    {HA_EV_TASK, HA_IN_ERRORS, NULL, "]base information is",
     "\\[Task(?<value>Exception)\\](?:\\[\\w+\\])?base information is streamId:" NUMBER("stream") AHEAD("\\btype:(?<name>[\\w ]+)")
     HAS_BARE("localRank", "rank") HAS_BARE("remoteRank", "peer"),
     "[TaskException]base information is streamId:149, sqid:153, head:1, tail:9, type:NOTIFY WAIT, localRank:1, remoteRank:0, taskId:2"},
    {HA_EV_TASK_DETAIL, HA_IN_ERRORS, NULL, "context base information", "context base information is" HAS_TEXT("taskType", "name"),
     "FFTS+ run failed, context base information is taskType[Notify Wait]."},
    {HA_EV_TASK_DETAIL, HA_IN_ERRORS, NULL, "para information is\nNotify register",
     "para information is" HAS_NUMBER("remote rank", "peer") "|Notify register" AHEAD("(?:remote|peer) rank:? ?\\[?" NUMBER("peer")),
     "Task run failed, para information is notify id:[0x0000000700000048], stage:[ffffffff], remote rank:[1], tag[AllReduce_group_name_3]."},
    {HA_EV_TASK_DETAIL, HA_IN_ERRORS, NULL, "groupRank information\ngroup information",
     "group(?:Rank)? information(?: is|:) ?\\[?group:\\[" TEXT("comm") "\\]" HAS_NUMBER("rankSize", "size") HAS_NUMBER("rankId", "rank")
     AHEAD("(?:peerRankId\\[|\\brankId\\[\\d+ )" NUMBER("peer")),
     "Task run failed, groupRank information is group:[group_name_3], user define information[], rankSize[8], rankId[3 4]."},
    {HA_EV_TASK_DETAIL, HA_IN_ERRORS, NULL, "opData information",
     "run failed, opData information is" HAS_TEXT("timeStamp", "since") HAS_NUMBER("deviceId", "logic") HAS_NUMBER("index|opIndex", "index")
     HAS_NUMBER("count", "count") HAS_TEXT("reduceType", "reduce") HAS_TEXT("dataType", "type") HAS_TEXT("algTag", "tag")
     HAS_TEXT("opType", "op") HAS_TEXT("commId", "comm"),
     "Task run failed, opData information is timeStamp:[2025-11-04-05:47:01.490.253], deviceId[2], index[2117], count[256], reduceType[sum], src[0x12c0c0013000], dst[0x12c0c0014000], dataType[float32]."},
    {HA_EV_TASK_DETAIL, HA_IN_ERRORS, NULL, "opData information",
     "\\]opData information is tag:(?<tag>[^,]*), group:(?<comm>[^,]*)" HAS_BARE("opExecIdx|opIndex", "index") HAS_BARE("count", "count")
     HAS_BARE("dataType", "type") HAS_BARE("opType", "op"),
     "[TaskException]opData information is tag:AllReduce_group_name_3Mesh_device, group:group_name_3, opLaunchIdx:9, opExecIdx:7, count:256, dataType:4, opType:2, rootId:0"},

    /* Link set-up. The label marks a line that proves a wait of a whole connect timeout. */
    {HA_EV_LINK, HA_IN_ERRORS, "Timeout", "wait socket establish timeout\nchannel connect timeout\nGetting socket times out",
     "wait socket establish timeout" HAS_NUMBER("rank", "rank") HAS_NUMBER("timeout", "timeout")
     "|channel connect timeout after " NUMBER("timeout") "|Getting socket times out",
     "[Wait][LinkEstablish]wait socket establish timeout, role[1] rank[3] timeout[120 s]"},
    {HA_EV_LINK, HA_IN_ERRORS, "Timeout", "| time out\nno connect\nconnecting\nconnect failed",
     "\\|\\s*[^|\\s]*\\(" NUMBER("peer") "\\)\\s*\\|(?:[^|(]*\\|)?\\s*[^|\\s]*\\(" NUMBER("rank") "\\).*?\\|\\s*(?:time out|no connect|connecting|connect failed)",
     "|  10.1.0.9(8)   |  16666  |   10.1.0.2(1)   |  0  |  client  | time out |   DISABLE  | LinkInfo"},
    {HA_EV_LINK, HA_IN_ERRORS, NULL, "createLink para:",
     "(?:\\[(?<name>Timeout)\\])?Transport init error! createLink para:" HAS_NUMBER("localUserrank", "rank") HAS_NUMBER("remoteUserrank", "peer")
     AHEAD("localIpAddr\\[(?<own>[^\\]/]*)(?:/" NUMBER("phy") ")?\\]") AHEAD("remoteIpAddr\\[" PEER) HAS_TEXT("tag", "tag"),
     "[InitChannelStage][Timeout]Transport init error! createLink para:rank[3]-localUserrank[3]-localIpAddr[10.0.0.1/3], remoteRank[4]-remoteUserrank[4]-remoteIpAddr[10.0.0.1/4], machineType[1], tag[AllGather_group_name_0]"},
    {HA_EV_LINK, HA_IN_ERRORS, NULL, "transport create fail", "transport create fail.*?local rank\\[" NUMBER("rank") "\\] remote rank\\[" NUMBER("peer"),
     "transport create fail in thread, local rank[1] remote rank[2]"},
    {HA_EV_LINK, HA_IN_ERRORS, "Timeout", "p timeout, timeout\ndst devicePhyId",
     "connected p\\dp timeout, timeout:" NUMBER("timeout") ".*?remote physic id:" NUMBER("peer_device")
     "|Failed, src devicePhyId\\[" NUMBER("phy") "\\], dst devicePhyId\\[" NUMBER("peer_device"),
     "[Wait][P2PConnected]connected p2p timeout, timeout:120 s. local logicDevid:1, remote physic id:2."},
    {HA_EV_LINK_TAG, HA_IN_ERRORS, NULL, "Alloc transports failed\n[Create][InnerComm]\nop_base hcclComm",
     "(?:Alloc transports failed, |\\[InnerComm\\]|op_base hcclComm [\\w ]+ error, )tag\\[" TEXT("tag") "\\]",
     "[AllocAlgResource]Alloc transports failed, tag[AllGather_group_name_0AllGatherRingExecutor_host]"},
    {HA_EV_DETECT, HA_IN_ERRORS, NULL, "DETECT EVENT\nfails to connect to",
     "srcRank\\[" SUBJECT "\\] connect destRank\\[" PEER "\\] fail|(?:This node \\(server " WORD("own") ", device ID " NUMBER("phy") "\\) detects that )?"
     "srcRank \\(server " WORD("server") ", device ID " NUMBER("device") "\\) fails to connect to dstRank \\(server " WORD("peer_server")
     ", device ID \\[?(?<value>" NUMBER("peer_device") "[\\d, ]*)",
     "This node (server 10.0.0.9, device ID 5) detects that srcRank (server 10.0.0.5, device ID 3) fails to connect to dstRank (server 10.0.0.6, device ID [4,5]). Continue"},
    {HA_EV_PORT, HA_IN_ERRORS, NULL, "and specific port\nra socket listen start fail",
     "socket type\\[" NUMBER("index") "\\], listen on ip\\[[^\\]]*\\] and specific port\\[" NUMBER("value") "\\] fail|ra socket listen start fail",
     "socket type[1], listen on ip[10.1.0.4] and specific port[16666] fail. Please check the port status"},
    {HA_EV_PEER_GONE, HA_IN_ERRORS, NULL, "Wait timeout for sockets recv\n]recv fail\n recv fail", "Wait timeout for sockets recv|recv fail",
     "[Recv][RaSocket]errNo[0x0000000005000013] Wait timeout for sockets recv, size[4]"},

    /* Consistency checks: name is the field, value the local and other_value the remote one */
    {HA_EV_CHECK, HA_IN_ERRORS, NULL, " check fail.",
     "(?:CMD information|CRC for|CRC check) (?<name>\\w+) check fail\\. ?local\\[" TEXT("value") "\\], remote\\[" TEXT("other_value") "\\]"
     "|op information (?<name>\\w+) check fail\\. remoteRank\\[" NUMBER("peer") "\\] expectValue\\[" TEXT("value") "\\] remotePara\\[" TEXT("other_value") "\\]",
     "[InitChannelStage][ParameterConflict]CMD information count check fail. local[16512], remote[8320]"},
    {HA_EV_CHECK, HA_IN_ERRORS, "version", "Inconsistent ",
     "Inconsistent [\\w ]+ Versions\\. ?(?:local_version|The local) (?<value>.*?), (?:remote_version|while the remote) (?<other_value>.*?)\\.?\\s*$",
     "Inconsistent CANN Versions. local_version 8.1.0, remote_version 8.2.0."},
    {HA_EV_CHECK, HA_IN_ERRORS, "arguments", "[CompareFrame]\nare inconsistent between ranks",
     "\\[CompareFrame\\].*check fail|communication are inconsistent between ranks", "[RankConsistentcyChecker][CompareFrame]errNo[0x0000000005000004] CMD check fail"},

    /* Init failures: value lists ranks */
    {HA_EV_ROOT_TIMEOUT, HA_IN_ERRORS, NULL, "topo exchange server get socket timeout", "server get socket timeout" HAS_NUMBER("timeout", "timeout"),
     "[Get][Connection]topo exchange server get socket timeout! timeout[120 s]"},
    {HA_EV_CONNECTED, HA_IN_ERRORS, NULL, "connected rankinfo\ntotal connected num\nneed connect rankNum",
     "connected rankinfo\\[LINE \\d+\\]: ?(?<value>(?:\\[\\d+\\],?)+)|total connected num is ?\\[" NUMBER("count") "|need connect rankNum is ?\\[" NUMBER("size"),
     "[DisplayConnectionedRank]connected rankinfo[LINE 0]: [0000000000000000],[0000000000000002];"},
    {HA_EV_UNCONNECTED, HA_IN_ERRORS, NULL, "failed to connect rankList\nFailed to connect agent",
     "ailed to connect (?:rankList:|agent)\\[(?<value>(?:\\d+,|\\d+(?=\\]))+)", "[TopoInfoExchangeServer]failed to connect rankList:[1,3,]"},
    {HA_EV_AGENT_TIMEOUT, HA_IN_ERRORS, NULL, "agent get socket timeout\n: connect server[",
     "agent get socket timeout" HAS_NUMBER("timeout", "timeout") "|TopoExchangeAgent: connect server\\[",
     "[Get][Connection]topo exchange agent get socket timeout! timeout[120]"},
    {HA_EV_INIT_FAILED, HA_IN_ERRORS, NULL, "from fdhandle failed\ndifferent with rank list\n]Init failed\nInfo failed,",
     "from fdhandle failed|is different with rank list size|(?:\\]Init|HcclCommInit\\w+Info) failed," HAS_TEXT("server", "own") HAS_NUMBER("rank", "rank"),
     "[InitCommRootInfo]Init failed, return[0x0000000005000004], rankNum[2], rank[0], rootInfo identifier[group_name_0], server[10.0.0.1%eth0], logicDevId[0]"},

    /* Configuration. A cluster-wide check names its culprits in peer, or in value as SERVER/NUMBER items. */
    {HA_EV_OWN_CONFIG, HA_IN_ERRORS, "an environment variable is invalid", "In init env variable param\n is invalid. except",
     "In init env variable param, parse (?<value>\\w+) failed|(?<value>\\b[A-Z_]+)\\[[^\\]]*\\] is invalid\\. except",
     "[Parse][rdmaServerLevel]HCCL_RDMA_SL[1000] is invalid. except: [0, 7]"},
    {HA_EV_OWN_CONFIG, HA_IN_ERRORS, "the host NIC it was told to use is missing", "by HCCL_SOCKET_IFNAME\nget host ip fail",
     "by HCCL_SOCKET_IFNAME, but not found|get host ip fail", "set ifname to [eth9] by HCCL_SOCKET_IFNAME, but not found in the environment"},
    {HA_EV_OWN_CONFIG, HA_IN_ERRORS, "its rank table is unreadable or wrong", "not a valid real path\njson object property\nin the ranktable is inconsistent",
     "is not a valid real path|json object property value of|in the ranktable is inconsistent",
     "[InitGroupStage][RanktableConfig]errNo[0x0000000005010001] path /job/table.json is not a valid real path"},
    {HA_EV_CLUSTER_CONFIG, HA_IN_ERRORS, "the IP family differs between ranks", " ip family[",
     "rank\\[" NUMBER("peer") "\\] (?:device|host) ip family\\[\\d+\\] is not same", "[RanktableCheck]rank[3] device ip family[2] is not same as others[10]."},
    {HA_EV_CLUSTER_CONFIG, HA_IN_ERRORS, "two devices of a super pod have the same superDeviceId", "superDeviceId",
     "same superDeviceId\\[.*?rankId\\[" NUMBER("peer") ".*?Another device info: rankId\\[" NUMBER("index") "|superDeviceId\\[.*?is already exist",
     "[RanktableCheck]devices have same superDeviceId[0x30] in superPod[a]. Current device info: serverId[10.0.0.1], rankId[1], group[g]. Another device info: rankId[9]."},
    {HA_EV_CLUSTER_CONFIG, HA_IN_ERRORS, "the TLS setting differs between ranks", "Inconsistent serverId/rankId\nrankList for enabled tls",
     "Inconsistent serverId/(?<tag>rankId):(?<value>.*)|rankList for enabled tls:(?<other_value>.*?)rankList for disabled tls:(?<value>(?:\\[[^\\]]*\\][;, ]*)*)",
     "[RanktableCheck] Value 0 for config \"tls\" is invalid. rankList for enabled tls:[10.0.0.1/0];[10.0.0.1/1]; rankList for disabled tls:[10.0.0.1/2];"},

    /* A rank's own errors */
    {HA_EV_OWN_ERROR, HA_IN_ERRORS, "AI Core fault", "aicore error\naivec error\nAicore kernel execut\nAI Core kernel execut",
     "(?:there is (?:an )?(?:exception of )?(?:fftsplus )?(?:aicore|aivec)[\\w ]*? error|\\[fftsplus aicore error|(?:Aicore|AI Core) kernel execut\\w+ failed(?!.*kernel_name=aiv_))" DEVICE_ID,
     "Aicore kernel execute failed, device_id=2, stream_id=2, task_id=5, fault kernel_name=MatMulV2_bf16"},
    {HA_EV_OWN_ERROR, HA_IN_ERRORS, "AI CPU fault", "Aicpu kernel execut\nAI CPU kernel execut", "(?:Aicpu|AI CPU) kernel execut\\w+ failed" DEVICE_ID,
     "AI CPU kernel execution failed, device_id=2, stream_id=2"},
    {HA_EV_OWN_ERROR, HA_IN_ERRORS, "uncorrectable HBM ECC error", "MULTI BIT ECC\nMulti-bit ECC", "(?:MULTI BIT ECC|Multi-bit ECC error)" DEVICE_ID,
     "HBM MULTI BIT ECC, Uncorrectable ECC, device_id=2"},
    {HA_EV_OWN_ERROR, HA_IN_ERRORS, "dead device", "] lost heartbeat", "Device\\[" NUMBER("logic") "\\] lost heartbeat", "Device[2] lost heartbeat."},
    {HA_EV_OWN_ERROR, HA_IN_ERRORS, "out-of-memory error while creating a queue pair", "ra qp create fail", "ra qp create fail, reason: out of memory",
     "ra qp create fail, reason: out of memory. qpInfo:[2], return: ret[79]"},
    {HA_EV_MEMORY, HA_IN_ERRORS, "out-of-memory error", "halMemAlloc failed\ndriver error:out of memory\nFailed to allocate memory",
     "halMemAlloc failed|driver error:out of memory|Failed to allocate memory", "halMemAlloc failed:size=1073741824(bytes), type=2"},
    {HA_EV_TRANSFER_ERROR, HA_IN_ERRORS, "SDMA error", "sdma error", "(?:there is a (?:fftsplus )?|\\[fftsplus )sdma error",
     "fftsplus task execute failed, dev_id=0, stream_id=50, task_id=21, err_type=4[fftsplus sdma error]"},
    {HA_EV_TRANSFER_ERROR, HA_IN_ERRORS, "link or remote memory error", "device network link error\nsuspect remote error",
     "device network link error|suspect remote error", "ErrCode=507057, desc=[suspect remote error]"},
};
// clang-format on

const size_t ha_builtin_rule_count = G_N_ELEMENTS(ha_builtin_rules);
