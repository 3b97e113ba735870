#include "lines.h"

enum { RANKS_PER_LINE = 8, HOST_PORT = 60000, DEVICE_PORT = 16666 };

const char *cann_version(const sim_log *log, bool outdated)
{
    static const char *const current[] = {"8.0.0", "8.1.RC1", "8.5.0", "9.0.0", "9.2.0", "9.2.0"};
    static const char *const previous[] = {"8.0.RC3", "8.0.0", "8.3.RC1", "8.5.0", "9.0.0", "9.0.0"};
    return (outdated ? previous : current)[log->job->options.cann];
}

static void say_process_start(sim_log *log)
{
    log->now = log->job->start + draw_time(log->job->dice, 0, 900 * MILLISECOND);
    say(log, RUNTIME_RUN, "runtime.cc:1206", "Init: attr init success");
}

void say_child_process(sim_log *log)
{
    say_process_start(log);
    say(log, RUNTIME_RUN, "runtime.cc:1493", "InitSocVersion: no device is set for this process");
}

static void say_settings(sim_log *log)
{
    const sim_options *o = &log->job->options;
    const char *where = "externalinput.cc:611", *mark = log_since(log, CANN_8_5) ? "[HCCL_ENV] " : "";
    bool own_timeout = o->timeout != DEFAULT_TIMEOUT || o->mode == MODE_AIV;
    bool own_buffer = suffers(log, FAULT_LINK_BUFFSIZE);
    log->now += 2 * SECOND;
    say(log, HCCL_RUN, where, "%sHCCL_CONNECT_TIMEOUT set by default to [%d]s", mark, CONNECT_TIMEOUT);
    say(log, HCCL_RUN, where, "%sHCCL_EXEC_TIMEOUT set by %s to [%d%s]s", mark, own_timeout ? "environment" : "default",
        o->timeout, own_timeout && *mark ? ".00" : "");
    say(log, HCCL_RUN, where, "%sHCCL_ENTRY_LOG_ENABLE set by %s to [%d]", mark, o->trace ? "environment" : "default",
        o->trace);
    say(log, HCCL_RUN, where, "%sHCCL_BUFFSIZE set by %s to [%d]M", mark, own_buffer ? "environment" : "default",
        own_buffer ? ODD_BUFFER_MIB : BUFFER_MIB);
    if (log_since(log, CANN_8_5)) {
        static const char *const expansions[] = {"HOST", "HOST_TS", "AIV", "AI_CPU"};
        const char *version = cann_version(log, suffers(log, FAULT_LINK_VERSION));
        say(log, HCCL_RUN, where,
            "[HCCL_ENV] environmental variable HCCL_OP_EXPANSION_MODE is [%s], aicpuUnfold[%d], aivMode[%d], enableFfts[%d]",
            expansions[o->mode], o->mode == MODE_AICPU, o->mode == MODE_AIV, o->mode == MODE_FFTS);
        say(log, HCCL_RUN, where, "[Parse][CannVersion]success, hcomm version is %s, hccl version is %s", version,
            version);
    }
    if (log_since(log, CANN_9_2))
        say(log, HCCL_RUN, "sal.cc:402", "nic class[normal]: find nic[%s%%eth0] success.", log->rank->server);
    if (o->noise || job_stage(log->job) == STAGE_LINK)
        say(log, DEVICE_RUN, "rs_ssl.c:1180", "rs_ssl_init : TLS SWITCH (%d)", suffers(log, FAULT_LINK_TLS));
}

static void say_root_info_entry(sim_log *log, const sim_comm *comm)
{
    const sim_rank *rank = log->rank, *root = &log->job->ranks[comm->first];
    int own = comm_rank_of(comm, rank->id), port = HOST_PORT + root->device;
    if (rank == root) {
        say(log, HCCL_RUN, "op_base.cc:934", "Entry-HcclGetRootInfo:rootInfo[0xffffd3a4%04x], deviceLogicId[%d]",
            rank->tid % 4096 * 16, rank->logic_device);
        say(log, HCCL_RUN, "op_base.cc:981", "[HCCL_TRACE]HcclGetRootInfo success, take time [%d]us, identifier[%s]",
            draw(log->job->dice, 900, 40000), comm->root_id);
    }
    bool named =
        log->job->options.names != NAMES_ROOTID && comm != rank->comms[ROLE_PREVIOUS] && comm != rank->comms[ROLE_NEXT];
    if (!log_since(log, CANN_950))
        say(log, HCCL_RUN, "op_base.cc:1292",
            "Entry-HcclCommInitRootInfo%sInner:ranks[%d], rank[%d], rootinfo: host ip[%s] port[%d] nicDeploy[1] identifier[%s], deviceLogicId[%d]",
            named ? "Config" : "", comm->size, own, root->server, port, comm->name, rank->logic_device);
    else if (named)
        say(log, HCCL_RUN, "op_base_v2.cc:507",
            "Entry-HcclCommInitRootInfoConfigV2:ranks[%d], rank[%d], rootinfo: host ip[%s] port[%d] netMode[0] rootHandle.identifier[%s], identifier[%s]",
            comm->size, own, root->server, port, comm->root_id, comm->name);
    else
        say(log, HCCL_RUN, "op_base_v2.cc:452",
            "Entry-HcclCommInitRootInfo V950, ranks[%d], rank[%d], rootinfo: host ip[%s] port[%d] netMode[0] identifier[%s], deviceLogicId[%d], devPhyId[%d]",
            comm->size, own, root->server, port, comm->name, rank->logic_device, rank->device);
}

static void say_members_met(sim_log *log, const sim_comm *comm, bool from_table)
{
    const sim_rank *rank = log->rank, *last = &log->job->ranks[comm_member(comm, -1)];
    int own = comm_rank_of(comm, rank->id);
    int servers = MIN(comm->size, last->host - log->job->ranks[comm->first].host + 1);
    char port[40] = "";
    if (log_since(log, CANN_8_1))
        g_snprintf(port, sizeof port, "serverPort[%d]deviceType[2], ", HOST_PORT + log->job->ranks[comm->first].device);
    if (!from_table)
        say(log, HCCL_RUN, "topoinfo_detect.cc:468",
            "[HCCL_TRACE]%sSetupAgent rankNum[%d], rank[%d], rootInfo identifier[%s], server[%s%%eth0], %slogicDevId[%d], phydevId[%d], deviceIp[%s]",
            log_since(log, CANN_9_0) ? "[Flat]" : "", comm->size, own, comm->root_id, rank->server, port,
            rank->logic_device, rank->device, rank->device_ip);
    say(log, HCCL_RUN, "hccl_comm.cc:104",
        "hcclCommInitInfo:commId[%s], rank[%d], totalRanks[%d], serverId[%s%s], deviceType[2],logicDevId[%d], identifier[%s]",
        from_table ? "hccl_world_group" : comm->root_id, own, comm->size, rank->server, from_table ? "" : "%eth0",
        rank->logic_device, comm->name);
    if (!log_since(log, CANN_8_5))
        return;
    say(log, HCCL_RUN, "hccl_communicator_attrs.cc:771",
        "[Communicator Key Info]identifier[%s] rankSize[%d] serverNum[%d] moduleNum[%d] superPodNum[0] multiModuleDiffDeviceNumMode[0]",
        comm->name, comm->size, servers, servers);
    say(log, HCCL_RUN, "hccl_communicator_attrs.cc:779",
        "[LocalRank Key Info]userRank[%d] hostIp[%s] devicePhyId[%d] server[%s] deviceIp[%s] superPodId[] useSuperPodMode[0]",
        own, rank->server, rank->device, rank->server, rank->device_ip);
}

/* Neighbouring stages make their pairs in two rounds, so that both ends of a pair do it at once. */
static sim_time init_round_start(const sim_log *log, sim_role role)
{
    const sim_comm *comm = log->rank->comms[role];
    int round = role < ROLE_PREVIOUS ? (int)role : ROLE_PREVIOUS + comm->first / comm->stride % 2;
    return log->job->start + (4 + 2 * round) * SECOND;
}

static void say_init(sim_log *log, sim_role role)
{
    const sim_rank *rank = log->rank;
    const sim_comm *comm = rank->comms[role];
    bool from_table = log->job->options.ranktable && role < ROLE_PREVIOUS;
    int own = comm_rank_of(comm, rank->id);
    sim_time round = init_round_start(log, role);
    sim_time called = log->now = round + (own ? draw_time(log->job->dice, 50 * MILLISECOND, 700 * MILLISECOND) : 0);
    if (!from_table)
        say_root_info_entry(log, comm);
    else if (role == ROLE_WORLD)
        say(log, HCCL_RUN, "op_base.cc:512",
            "Entry-HcclCommInitClusterInfo: clusterInfo[/job/config/hccl.json], rank[%d], deviceLogicId[%d]", own,
            rank->logic_device);
    else
        say(log, HCCL_RUN, "op_base.cc:803", "Entry-HcclCreateSubCommConfig: rankNum[%d], rank[%d], deviceLogicId[%d]",
            comm->size, own, rank->logic_device);

    log->now = round + draw_time(log->job->dice, SECOND, SECOND + 30 * MILLISECOND);
    say_members_met(log, comm, from_table);
    if (!from_table)
        say(log, HCCL_RUN, "op_base.cc:1377",
            "[HCCL_TRACE]HcclCommInitRootInfo%sInner success, take time [%d]us, rankNum[%d], rank[%d]",
            g_str_equal(comm->name, comm->root_id) ? "" : "Config", (int)(log->now - called), comm->size, own);
    else if (role != ROLE_WORLD)
        say(log, HCCL_RUN, "op_base.cc:771",
            "HcclCreateSubCommConfigInner success, sub commm identifier[%s], rankNum[%d], rank[%d], server[%s], device[%d]",
            comm->name, comm->size, own, rank->server, rank->logic_device);
}

void say_port_in_use(sim_log *log, int socket_type)
{
    const sim_rank *rank = log->rank;
    const char *ip = socket_type == 2 ? rank->server : rank->device_ip;
    int port = socket_type == 2 ? HOST_PORT + rank->device : DEVICE_PORT;
    if (log_since(log, CANN_8_5))
        say(log, HCCL_ERROR, "hccl_socket.cc:133",
            "[InitGroupStage][RanktableDetect] socket type[%d], listen on ip[%s] and specific port[%d] fail. Please check the port status and whether the port is being used by other process.",
            socket_type, ip, port);
    else
        say(log, HCCL_ERROR, "adapter_hccp.cc:851",
            "[ListenStart][RaSocket]errNo[0x0000000005000007] ra socket listen start fail. return[128205], num[1]");
    say_console_error(log, "EI0019", "Communication_Error_Bind_IP_Port",
                      "Failed to enable listening: the IP address and port are already bound.");
}

static const char *init_stage(const sim_log *log, const char *older)
{
    return log_since(log, CANN_8_5) ? "[InitGroupStage][RanktableDetect]" : older;
}

static void say_connected_ranks(sim_log *log)
{
    const sim_job *job = log->job;
    const char *where = "topoinfo_exchange_server.cc:397", *list = "[TopoInfoExchangeServer][DisplayConnectionedRank]";
    int connected = job->size - 1;
    say(log, HCCL_ERROR, "topoinfo_exchange_server.cc:262", "%stopo exchange server get socket timeout! timeout[%d s]",
        init_stage(log, "[Get][Connection]"), CONNECT_TIMEOUT);
    say(log, HCCL_ERROR, where, "%stotal connected num is [%d],line num is [%d]", list, connected,
        (connected + RANKS_PER_LINE - 1) / RANKS_PER_LINE);
    if (log_since(log, CANN_8_5))
        say(log, HCCL_ERROR, where, "%sneed connect rankNum is [%d]", list, job->size);
    for (int first = 0; first < connected; first += RANKS_PER_LINE) {
        g_autoptr(GString) ranks = g_string_new(NULL);
        for (int i = first; i < MIN(connected, first + RANKS_PER_LINE); i++)
            g_string_append_printf(ranks, "%s[%016d]", i > first ? "," : "", i + (i >= job->fault.culprit));
        say(log, HCCL_ERROR, where, "%sconnected rankinfo[LINE %d]: %s;", list, first / RANKS_PER_LINE, ranks->str);
    }
    if (log_since(log, CANN_8_5))
        say(log, HCCL_ERROR, where, "[TopoInfoExchangeServer]failed to connect rankList:[%d,]", job->fault.culprit);
}

static void say_rendezvous_failure(sim_log *log)
{
    const sim_job *job = log->job;
    const sim_rank *rank = log->rank, *root = &job->ranks[0];
    const sim_comm *world = rank->comms[ROLE_WORLD];
    sim_time root_gives_up = init_round_start(log, ROLE_WORLD) + CONNECT_TIMEOUT * SECOND;
    say_root_info_entry(log, world);
    if (suffers(log, FAULT_INIT_PORT)) {
        say_port_in_use(log, 2);
    } else if (rank->id == job->fault.culprit) {
        log->now += CONNECT_TIMEOUT * SECOND;
        say(log, HCCL_ERROR, "topoinfo_exchange_agent.cc:224",
            "%stopo exchange agent get socket timeout! timeout[%d%s]", init_stage(log, "[Get][Connection]"),
            CONNECT_TIMEOUT, log_since(log, CANN_8_5) ? " s" : "");
        say(log, HCCL_ERROR, "topoinfo_exchange_agent.cc:61",
            "[TopoInfoExchangeAgent][Setup]TopoExchangeAgent: connect server[%s : %d] failed", root->server,
            HOST_PORT + root->device);
    } else {
        log->now = root_gives_up;
        if (rank == root)
            say_connected_ranks(log);
        log->now += draw_time(job->dice, MILLISECOND, 90 * MILLISECOND);
        if (log_since(log, CANN_8_5))
            say(log, HCCL_ERROR, "topoinfo_exchange_base.cc:118",
                "TopoDetect ERROR occur fault_type[1], fault_info[\"Failed to connect agent[%d,]\"]",
                job->fault.culprit);
        else
            say(log, HCCL_ERROR, "topoinfo_exchange_base.cc:73",
                "[Recv][ClusterInfoMsg]receive msg length from fdhandle failed, ret[9]");
        say_console_error(log, "EI0015", "Ranktable_Detect_Failed",
                          "Failed to collect cluster information of the communicator based on rootInfo detection.");
    }
    say(log, HCCL_ERROR, "op_base.cc:1349",
        "[InitCommRootInfo]Init failed, return[0x0000000005000009], rankNum[%d], rank[%d], rootInfo identifier[%s], server[%s%%eth0], logicDevId[%d]",
        job->size, rank->id, world->root_id, rank->server, rank->logic_device);
}

static void say_failed_init(sim_log *log)
{
    const sim_job *job = log->job;
    log->now = init_round_start(log, ROLE_WORLD);
    log->now += log->rank->id ? draw_time(job->dice, 50 * MILLISECOND, 700 * MILLISECOND) : 0;
    if (suffers(log, FAULT_INIT_LATE))
        log->now += draw_time(job->dice, 60 * SECOND, 300 * SECOND) + CONNECT_TIMEOUT * SECOND;
    if (suffers(log, FAULT_INIT_ENV)) {
        say(log, HCCL_ERROR, "externalinput.cc:187",
            "%serrNo[0x0000000005000001] In init env variable param, parse HCCL_RDMA_TC failed. errno[1]",
            log_since(log, CANN_8_5) ? "[InitGroupStage][EnvConfig]" : "[Init][EnvVarParam]");
        say_console_error(log, "EI0001", "Config_Error_Invalid_Environment_Variable",
                          "Environment variable [HCCL_RDMA_TC] is invalid.");
    } else if (job->fault.culprit == 0) {
        /* A root that cannot listen hands out no root info, so nobody else calls init. */
        if (log->rank->id != 0)
            return;
        say(log, HCCL_RUN, "op_base.cc:934", "Entry-HcclGetRootInfo:rootInfo[0xffffd3a41b60], deviceLogicId[0]");
        say_port_in_use(log, 2);
    } else if (!suffers(log, FAULT_INIT_ABSENT)) {
        say_rendezvous_failure(log);
    }
}

void say_startup(sim_log *log)
{
    say_process_start(log);
    say(log, APPLICATION, NULL, "worker %d of %d starting on npu:%d (simulated job)", log->rank->id, log->job->size,
        log->rank->logic_device);
    say_settings(log);
    if (job_stage(log->job) == STAGE_INIT) {
        say_failed_init(log);
        return;
    }
    for (sim_role role = ROLE_WORLD; role < ROLES; role++)
        if (log->rank->comms[role])
            say_init(log, role);
}

void say_shutdown(sim_log *log)
{
    const sim_rank *rank = log->rank;
    if (!fault_is(log->job->fault.kind, RUNS_ON))
        return;
    log->now = rank->device_clock + draw_time(log->job->dice, SECOND, 2 * SECOND);
    for (int role = ROLES - 1; role >= 0; role--) {
        if (!rank->comms[role])
            continue;
        if (log_since(log, CANN_950))
            say(log, HCCL_RUN, "op_base_v2.cc:688", "Entry-HcclCommDestroy V950 comm[%s]", rank->comms[role]->name);
        else if (log_since(log, CANN_8_1))
            say(log, HCCL_RUN, "op_base.cc:3105", "Entry-HcclCommDestroy: op_base comm destroy begin");
        int took = draw(log->job->dice, 8000, 300000);
        bool newer = log_since(log, CANN_9_2);
        log->now += took;
        say(log, HCCL_RUN, "op_base.cc:3162",
            "%sop_base comm destroy complete, take time [%d]us, group[%s], deviceLogicId[%d]%s",
            newer ? "Entry-HcclCommDestroy " : "", took, rank->comms[role]->name, rank->logic_device, newer ? "." : "");
    }
}
