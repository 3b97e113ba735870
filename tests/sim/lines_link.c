/* Links form a ring. The culprit's two neighbours fail on it, and every other member waits for its neighbour on the
 * culprit's side, so the timeouts form two chains that end there. */
#include "lines.h"

typedef struct {
    const sim_op *op;
    const sim_rank *peer;
    int own, remote; /* ranks in the communicator */
} failed_link;

static void say_link_abandoned(sim_log *log, const failed_link *link, const char *keyword)
{
    const sim_rank *rank = log->rank, *peer = link->peer;
    const char *where = "transport_manager.cc:1188";
    int client = link->own < link->remote;
    char tag[TAG_SIZE];
    format_tag(log, link->op, tag);
    if (log_since(log, CANN_8_5))
        say(log, HCCL_ERROR, where,
            "[InitChannelStage][%s]Transport init error! createLink para:rank[%d]-localUserrank[%d]-localIpAddr[%s/%d], remoteRank[%d]-remoteUserrank[%d]-remoteIpAddr[%s/%d], machineType[%d], linkMode[1], isUsedRdma[%d], tag[%s]",
            keyword, link->own, link->own, rank->server, rank->device, link->remote, link->remote, peer->server,
            peer->device, client, rank->host != peer->host, tag);
    else
        say(log, HCCL_ERROR, where,
            "[Create][DestLink]Transport init error! createLink para:rank[%d]-localUserrank[%d]-localIpAddr[%s], dst_rank[%d]-remoteUserrank[%d]-remote_ip_addr[%s], machineType[%d], serverId[%s], linkMode[1], tag[%s]",
            link->own, link->own, rank->server, link->remote, link->remote, peer->server, client, rank->server, tag);
    say(log, HCCL_ERROR, "transport_manager.cc:264", "[Alloc]call trace: hcclRet -> %d",
        g_str_equal(keyword, "Timeout") ? 9 : 1);
    say(log, HCCL_ERROR, "hccl_communicator.cc:5921",
        "[HcclCommunicator][AllocAlgResource]Alloc transports failed, tag[%s%sRingExecutor_%s]", tag,
        operator_name(log, link->op), log->job->options.mode == MODE_AICPU ? "device" : "host");
}

static void say_socket_table(sim_log *log, const failed_link *link)
{
    const char *where = "hccl_socket_manager.cc:588", *role = link->own < link->remote ? "client" : "server";
    const char *tls = suffers(log, FAULT_LINK_TLS) ? "   ENABLE  | LinkInfo" : "   DISABLE  | LinkInfo";
    bool newer = log_since(log, CANN_8_5), same_host = log->rank->host == link->peer->host;
    char own_virtual[16], peer_virtual[16];
    g_snprintf(own_virtual, sizeof own_virtual, "192.168.%d.199", 1 + log->rank->device);
    g_snprintf(peer_virtual, sizeof peer_virtual, "192.168.%d.199", 1 + link->peer->device);
    say(log, HCCL_ERROR, "hccl_socket_manager.cc:741",
        "[Wait][LinkEstablish]wait socket establish timeout, role[%d] rank[%d] timeout[%d%s]", link->own < link->remote,
        link->own, CONNECT_TIMEOUT, newer ? " s" : "");
    say(log, HCCL_ERROR, where, "   _________________________LINK_ERROR_INFO___________________________");
    say(log, HCCL_ERROR, where, "   |  comm error, device[%d]", log->rank->logic_device);
    say(log, HCCL_ERROR, where,
        "   |  dest_ip(user_rank)  |   dest_port   |  src_ip(user_rank)   |   src_port   |   MyRole   |   Status   |%s",
        newer ? "    TlsStatus   |" : "");
    say(log, HCCL_ERROR, where, "   |  %s(%d)   |  16666  |   %s(%d)   |  0  |  %s  | time out |%s",
        same_host ? peer_virtual : link->peer->device_ip, link->remote, same_host ? own_virtual : log->rank->device_ip,
        link->own, role, newer ? tls : "");
    if (!newer)
        say(log, HCCL_ERROR, where,
            "the connection failure between this device and target device may be due to the following reasons:");
    say(log, HCCL_ERROR, "hccl_socket_manager.cc:306",
        "[Create][Sockets]Wait links establish completed failed, local role is %s. ret[9]", role);
}

static void say_probe_result(sim_log *log)
{
    const sim_job *job = log->job;
    const sim_rank *rank = log->rank, *source = &job->ranks[job->fault.peer], *target = &job->ranks[job->fault.culprit];
    const char *where = "detect_connect_anomalies.cc:141";
    log->now += 20 * SECOND;
    say(log, HCCL_ERROR, where, "-------------------CONNECT TIMEOUT DETECT RESULT-----------------------");
    if (job->fault.kind != FAULT_LINK_NETWORK)
        return;
    if (log_since(log, CANN_9_0))
        say(log, HCCL_ERROR, where,
            "This node (server %s, device ID %d) detects that srcRank (server %s, device ID %d) fails to connect to dstRank (server %s, device ID %d). Continue to check both ends.",
            rank->server, rank->device, source->server, source->device, target->server, target->device);
    else
        say(log, HCCL_ERROR, where,
            "TRANSPORT DETECT EVENT[1]:Rank[%s/%d]: srcRank[%s/%d] connect destRank[%s/%d] fail.", rank->server,
            rank->device, source->server, source->device, target->server, target->device);
}

static void say_link_timeout(sim_log *log, const failed_link *link)
{
    log->now += CONNECT_TIMEOUT * SECOND;
    say_socket_table(log, link);
    if (log_since(log, CANN_950))
        say(log, HCCL_ERROR, "channel_process.cc:219",
            "[ChannelProcess] channel connect timeout after %d sec, channelNum[2], readyNum[1]", CONNECT_TIMEOUT);
    if (log_since(log, CANN_8_5))
        say_probe_result(log);
    say_link_abandoned(log, link, "Timeout");
    say_console_error(log, "EI0006", "Communication_Error_Get_Socket",
                      "Getting socket times out. Reason: the peer did not connect in time.");
}

static void say_versions_differ(sim_log *log, bool culprit)
{
    const char *where = "rank_consistentcy_checker.cc:512";
    const char *local = cann_version(log, culprit), *remote = cann_version(log, !culprit);
    if (log_since(log, CANN_9_2))
        say(log, HCCL_ERROR, where,
            "[InitChannelStage][VersionConflict] errNo[0x0000000005000004] Inconsistent HCCL Versions. The local %s, while the remote %s.",
            local, remote);
    else
        say(log, HCCL_ERROR, where,
            "[RankConsistentcyChecker][CompareFrame]errNo[0x0000000005000004] Inconsistent %s Versions. local_version %s, remote_version %s.",
            log_since(log, CANN_8_5) ? "HCCL" : "CANN", local, remote);
    say_console_error(log, "EI0008", "Package_Error_Incorrect_HCCL_Version", "The CANN versions are inconsistent.");
}

static void say_field_differs(sim_log *log, const failed_link *link, const char *field, int usual, int odd)
{
    const char *where = "rank_consistentcy_checker.cc:431";
    bool culprit = log->rank->id == log->job->fault.culprit;
    int local = culprit ? odd : usual, remote = culprit ? usual : odd;
    if (log_since(log, CANN_950))
        say(log, HCCL_ERROR, where,
            "[ReportOpExchangeInfoCheckFailed]op information %s check fail. remoteRank[%d] expectValue[%d] remotePara[%d]",
            field, link->remote, local, remote);
    else
        say(log, HCCL_ERROR, where, "%sCMD information %s check fail. local[%d], remote[%d]",
            log_since(log, CANN_8_5) ? "[InitChannelStage][ParameterConflict]"
                                     : "[RankConsistentcyChecker][ReportCmdInfoCheckFailed]",
            field, local, remote);
}

static void say_check_failure(sim_log *log, const failed_link *link)
{
    const sim_fault *fault = &log->job->fault;
    if (fault->kind == FAULT_LINK_VERSION) {
        say_versions_differ(log, log->rank->id == fault->culprit);
    } else {
        if (fault->kind == FAULT_LINK_CHECK) {
            const sim_op *issued = op_at(&log->job->ranks[fault->culprit], fault->position);
            say_field_differs(log, link, "count", fault->intended.count, issued->count);
        } else {
            say_field_differs(log, link, "inCclBufferSize", BUFFER_MIB << 20, ODD_BUFFER_MIB << 20);
            say_field_differs(log, link, "outCclBufferSize", BUFFER_MIB << 20, ODD_BUFFER_MIB << 20);
        }
        say(log, HCCL_ERROR, "rank_consistentcy_checker.cc:486",
            "[RankConsistentcyChecker][CompareFrame]errNo[0x0000000005000004] CMD check fail");
        say_console_error(log, "EI0005", "Invalid_Argument",
                          "The arguments for collective communication are inconsistent between ranks.");
    }
    say_link_abandoned(log, link, "RunFailed");
}

void say_link_failure(sim_log *log)
{
    const sim_job *job = log->job;
    const sim_rank *rank = log->rank;
    const sim_comm *comm = job->fault.intended.comm;
    if (job_stage(job) != STAGE_LINK || !comm_holds(comm, rank->id) || suffers(log, FAULT_LINK_SILENT))
        return;
    int own = comm_rank_of(comm, rank->id);
    int distance = (own - comm_rank_of(comm, job->fault.culprit) + comm->size) % comm->size;
    int peer = comm_member(comm, distance > 0 && distance <= comm->size / 2 ? own - 1 : own + 1);
    failed_link link = {op_at(rank, rank->enqueued), &job->ranks[peer], own, comm_rank_of(comm, peer)};
    log->now = MAX(rank->host_clock, job->fault.time) + draw_time(job->dice, 5 * MILLISECOND, 300 * MILLISECOND);
    if (suffers(log, FAULT_LINK_PORT))
        say_port_in_use(log, 0);
    else if (fault_is(job->fault.kind, TOLD_BY_PEERS) && (distance == 0 || peer == job->fault.culprit))
        say_check_failure(log, &link);
    else
        say_link_timeout(log, &link);
}
