#include "lines.h"

#include <time.h>

enum { STREAM_ID = 7, BATCH_COMMAND = 13 };

/* One task exception: several records about the operator that failed. */
typedef struct {
    const sim_op *op;
    int mode, index, task, own, remote;
    bool timed_out; /* otherwise an SDMA copy failed */
    char tag[TAG_SIZE], first_prefix[64], prefix[64];
} report;

void say_console_error(sim_log *log, const char *code, const char *title, const char *message)
{
    const char *advice =
        "\n        Solution: Check whether a rank has exited, is stuck or has lost its network, and whether the timeout is too short.";
    char time[TIME_TEXT_SIZE];
    log_format_time(log, log->now, time);
    if (log_since(log, CANN_8_5))
        say(log, APPLICATION, NULL, "[PID: %d] %s %s(%s): %s%s", log->rank->pid, time, title, code, message, advice);
    else
        say(log, APPLICATION, NULL, "%s: [PID: %d] %s %s%s", code, log->rank->pid, time, message, advice);
}

static void say_host_waits(sim_log *log, int position, sim_time from, sim_time until)
{
    for (sim_time time = from + REPORT_PERIOD; time < until; time += REPORT_PERIOD) {
        log->now = time + draw_time(log->job->dice, 0, 50 * MILLISECOND);
        say(log, RUNTIME_RUN, "engine.cc:823",
            "ReportTimeoutProc: report timeout!streamId=%d,taskId=%d,execId=%d,pendingNum=%d,reportCount=%d", STREAM_ID,
            (3 * position + 2) % 65536, 3 * position % 65536, 2 + position % 40, (int)((time - from) / REPORT_PERIOD));
    }
}

static void say_steps(sim_log *log)
{
    const sim_rank *rank = log->rank;
    for (int position = 0; position < rank->finished; position++) {
        const sim_op *op = op_at(rank, position);
        if (position + 1 < op_total(rank) && op[1].step == op->step)
            continue;
        say_host_waits(log, position, op->enqueued, op->finished);
        log->now = op->finished;
        if (rank->logic_device == 0)
            say(log, APPLICATION, NULL, "iteration %d | lm loss: %.4f", op->step + 1, 2 + 9.0 / (op->step + 1));
    }
    if (rank->waiting_since != NEVER)
        say_host_waits(log, rank->finished, rank->host_clock, rank->waiting_since + log->job->timeout);
}

static void say_cqe_error(sim_log *log, const sim_rank *peer)
{
    const sim_rank *rank = log->rank;
    const char *where = "heartbeat.cc:1590", *stage = "[TaskExecStage][HeartbeatAbnormal][CQE ERROR]";
    char time[TIME_TEXT_SIZE];
    log_format_time(log, log->now, time);
    time[sizeof "YYYY-MM-DD" - 1] = ' ';
    time[sizeof "YYYY-MM-DD hh:mm:ss" - 1] = '\0';
    if (log_since(log, CANN_950))
        say(log, HCCL_ERROR, where,
            "%scqe error status[12], time:[%s], localInfo{local instanceId[%s], LocalId[%d], localEid[::ffff:%s]}, remoteInfo{remote instanceId[%s], remoteLocalId[%d], remoteEid[::ffff:%s]}",
            stage, time, rank->server, rank->device, rank->device_ip, peer->server, peer->device, peer->device_ip);
    else if (log_since(log, CANN_8_5))
        say(log, HCCL_ERROR, where,
            "%scqe error status[12], time:[%s], localInfo{server[%s],deviceId[%d],deviceIp[%s]}, remoteIP{server[%s],deviceId[%d],deviceIp[%s]}",
            stage, time, rank->server, rank->device, rank->device_ip, peer->server, peer->device, peer->device_ip);
    else
        say(log, HCCL_ERROR, where, "[Heartbeat]cqe error status[12], time:[%s],localIP[%s], remoteIP:[%s]", time,
            rank->device_ip, peer->device_ip);
}

static void say_heartbeat_event(sim_log *log, const sim_event *event)
{
    static const char *const statuses[] = {"ERROR CQE", "STUCK", "LOST"};
    const sim_rank *rank = log->rank, *subject = &log->job->ranks[event->subject];
    const sim_rank *informer = event->status == BEAT_LOST ? &log->job->ranks[event->other] : subject;
    bool newer = log_since(log, CANN_8_5);
    log->now = event->time + (rank == informer ? 0 : draw_time(log->job->dice, MILLISECOND, 300 * MILLISECOND));
    if (rank == subject && event->status == BEAT_LOST)
        return;
    if (rank == subject && event->status == BEAT_CQE)
        say_cqe_error(log, &log->job->ranks[event->other]);
    if (rank == subject && event->status == BEAT_STUCK)
        say(log, HCCL_RUN, "heartbeat.cc:1402", "[HCCL_TRACE]rank:%s/%d, count of currently executed operators:%d",
            rank->server, rank->device, event->at_stall ? rank->finished : rank->host_pauses_at);
    say(log, HCCL_RUN, "heartbeat.cc:927", "%srank [%s/%d]: %srank [%s/%d] status[%s] by %srank [%s/%d]",
        newer ? "[TaskExecStage][HeartbeatAbnormal]local " : "[HCCL_TRACE]", rank->server, rank->device,
        newer ? "crimer " : "", subject->server, subject->device, statuses[event->status], newer ? "informer " : "",
        informer->server, informer->device);
}

static void say_cluster_exception(sim_log *log, const sim_event *event, GString *console)
{
    static const char *const types[] = {"Error cqe Occurred", "Stuck Occurred", "Heartbeat Lost Occurred"};
    static const char *const reasons[] = {"1. Network Disconnected, 2. Remote Rank Coredown",
                                          "1. Host process is stuck, 2. Device task is stuck",
                                          "1. Process has exited, 2. Network Disconnected"};
    const sim_rank *subject = &log->job->ranks[event->subject], *informer = &log->job->ranks[event->other];
    time_t second = (event->time + log->rank->clock_error) / SECOND;
    struct tm calendar;
    char arrival[32], discoverer[48] = "";
    strftime(arrival, sizeof arrival, "%a %b %e %H:%M:%S %Y", gmtime_r(&second, &calendar));
    if (event->status == BEAT_LOST)
        g_snprintf(discoverer, sizeof discoverer, ", Discoverer:[%s/%d]", informer->server, informer->device);
    g_autofree char *text = g_strdup_printf(
        "Cluster Exception Location[IP/ID]:[%s/%d], Arrival Time:[%s]%s, ExceptionType:[%s], Possible Reason:%s",
        subject->server, subject->device, arrival, discoverer, types[event->status], reasons[event->status]);
    say(log, HCCL_ERROR, "task_exception_handler.cc:612", "%s%s",
        log_since(log, CANN_8_5) ? "[TaskExecStage][HeartbeatAbnormal]" : "", text);
    g_string_append_printf(console, "\n        %s", text);
}

static void choose_prefixes(const sim_log *log, report *r)
{
    static const char *const engines[] = {"HOST", "HOST_TS", "AIV", "AICPU"};
    static const char *const older_first[] = {"[DealExceptionOp]FFTS+", "[DealExceptionTask]Task",
                                              "[DealExceptionTask]Task", "[Callback][HOST]Task"};
    static const char *const older[] = {"[Callback]FFTS+", "[Callback]Task", "[Callback]Task", "[Callback][HOST]Task"};
    if (log_since(log, CANN_8_5) && !log_since(log, CANN_950)) {
        g_snprintf(r->prefix, sizeof r->prefix, "[TaskExecStage][%s][%s]Task", r->timed_out ? "Timeout" : "RunFailed",
                   engines[r->mode]);
        g_strlcpy(r->first_prefix, r->prefix, sizeof r->first_prefix);
        return;
    }
    bool is_950 = log_since(log, CANN_950);
    g_snprintf(r->first_prefix, sizeof r->first_prefix, "[TaskExceptionHandler]%s",
               is_950 ? "Task" : older_first[r->mode]);
    g_snprintf(r->prefix, sizeof r->prefix, "[TaskExceptionHandler]%s", is_950 ? "Task" : older[r->mode]);
}

static report prepare_report(const sim_log *log, bool timed_out)
{
    const sim_rank *rank = log->rank;
    const sim_op *op = op_at(rank, rank->finished);
    report r = {.op = op,
                .mode = log->job->options.mode,
                .index = program_index(log->job, rank, rank->finished),
                .task = (3 * rank->finished + 2) % 65536,
                .own = comm_rank_of(op->comm, rank->id),
                .timed_out = timed_out};
    /* In a collective the notify comes from the ring's previous rank, whoever is really missing. */
    r.remote = op_is_p2p(op) ? op->peer : (r.own + op->comm->size - 1) % op->comm->size;
    bool has_no_aiv_form = r.mode == MODE_AIV && (op_is_p2p(op) || !timed_out);
    if (has_no_aiv_form || log_since(log, CANN_950) || (r.mode == MODE_FFTS && !timed_out))
        r.mode = MODE_PLAIN;
    format_tag(log, op, r.tag);
    choose_prefixes(log, &r);
    return r;
}

static int reported_count(const sim_log *log, const sim_op *op)
{
    return is_batched(log, op) ? 0 : op->count;
}

static void say_kernel_failure(sim_log *log, const char *unit, const char *kernel)
{
    int device = log->rank->logic_device;
    say(log, RUNTIME_ERROR, "device_error_proc.cc:1203",
        "ProcessStarsCoreErrorInfo:The error from device(chipId:%d, dieId:0), serial number is 1, there is an exception of %s error, core id is %d, error code = 0x800000",
        log->rank->device, unit, log->rank->tid % 24);
    say(log, RUNTIME_ERROR, "davinci_kernel_task.cc:1340",
        "PrintErrorInfoForDavinciTask:%s, device_id=%d, stream_id=2, report_stream_id=2, task_id=%d, flip_num=0, fault kernel_name=%s, program id=14",
        log_since(log, CANN_9_2) ? "AI Core kernel execution failed" : "Aicore kernel execute failed", device,
        3 * log->rank->finished % 65536, kernel);
}

/* The runtime's view of a wait that timed out. In the AIV and AICPU modes it looks like a fault of the device. */
static void say_timeout_symptoms(sim_log *log, const report *r)
{
    const sim_rank *rank = log->rank;
    int timeout = log->job->options.timeout;
    if (r->mode == MODE_AIV) {
        say_kernel_failure(log, "aivec", r->op->kind == OP_ALL_GATHER ? "aiv_all_gather_half" : "aiv_all_reduce_float");
    } else if (r->mode == MODE_AICPU) {
        say(log, RUNTIME_ERROR, "davinci_kernel_task.cc:1188",
            "PrintAicpuErrorInfo:%s, device_id=%d, stream_id=%d, task_id=%d, fault op_name=RunAicpuRpcSrvLaunchV2",
            log_since(log, CANN_9_2) ? "AI CPU kernel execution failed" : "Aicpu kernel execute failed",
            rank->logic_device, STREAM_ID, r->task);
    } else if (r->mode == MODE_PLAIN) {
        say(log, RUNTIME_ERROR, "device_error_proc.cc:1391",
            "ProcessStarsWaitTimeoutErrorInfo:The error from device(chipId:%d, dieId:0), serial number is 1, notify wait timeout occurred during task execution, stream_id:%d, sq_id:%d, task_id:%d, notify_id=%d, timeout=%d.",
            rank->device, STREAM_ID, STREAM_ID, r->task, 40 + r->remote % 64, timeout);
    } else {
        say(log, RUNTIME_ERROR, "device_error_proc.cc:1462",
            "ProcessStarsHcclFftsPlusTimeoutErrorInfo:The error from device(chipId:%d, dieId:0), serial number is 1, hccl fftsplus task timeout occurred during task execution, stream_id:%d, sq_id:%d, task_id:%d, stuck notify num:1, timeout%s%d%s.",
            rank->device, STREAM_ID, STREAM_ID, r->task, log_since(log, CANN_8_5) ? "=" : ":", timeout,
            log_since(log, CANN_8_5) ? "s" : "");
        say(log, RUNTIME_ERROR, "device_error_proc.cc:1470",
            "ProcessStarsHcclFftsPlusTimeoutErrorInfo:The 0 stuck notify wait context info:(context_id=4, notify_id=%d).",
            40 + r->remote % 64);
        say(log, RUNTIME_ERROR, "ffts_task.cc:670",
            "PrintErrorInfoForFftsPlusTask:fftsplus task execute failed, dev_id=%d, stream_id=%d, task_id=%d, context_id=4, thread_id=0, err_type=13[hccl fftsplus timeout]",
            rank->logic_device, STREAM_ID, r->task);
    }
}

static void say_task(sim_log *log, const report *r)
{
    const char *where = "task_exception_handler.cc:884";
    const char *type = !r->timed_out ? "Memcpy" : r->mode == MODE_AIV ? "Task AIV" : "Notify Wait";
    char type_field[32] = "";
    if (r->mode != MODE_FFTS)
        g_snprintf(type_field, sizeof type_field, "taskType[%s], ", type);
    if (log_since(log, CANN_950))
        say(log, HCCL_ERROR, where,
            "%s run failed, base information is deviceID:[%d], streamID(sqId):[%d], taskID(sqeId):[%d], taskType:[%s].",
            r->prefix, log->rank->logic_device, STREAM_ID, r->task, type);
    else
        say(log, HCCL_ERROR, where,
            "%s run failed, base information is streamID:[%d], taskID[%d], %stag[%s], AlgType(level 0-1-2):[fullmesh-H-D-ring].",
            r->first_prefix, STREAM_ID, r->task, type_field, r->tag);
    if (!r->timed_out)
        say(log, HCCL_ERROR, where,
            "%s run failed, para information is src:[0x12c0c2a00000], dst:[0x12c140200000], size:[0x%x], notify id:[0xffffffffffffffff], link type:[HCCS], remote rank:[%d], tag[%s].",
            r->prefix, 2U * (unsigned)r->op->count, r->remote, r->tag);
    else if (r->mode == MODE_PLAIN)
        say(log, HCCL_ERROR, where,
            "%s run failed, para information is notify id:[0x%016x], stage:[ffffffff], remote rank:[%d], tag[%s].",
            r->prefix, 40U + (unsigned)r->remote % 64, r->remote, r->tag);
    else if (r->mode == MODE_AIV)
        say(log, HCCL_ERROR, where,
            "%s run failed, para information is cmdType:[%d], tag:[%d], size:[%d], %s:[8], rankSize:[%d], aivRdmaStep:[-1].",
            r->prefix, r->op->kind, r->index % 1000, 2 * r->op->count,
            log_since(log, CANN_9_0) ? "numBlocks" : "blockDim", r->op->comm->size);
}

static void say_group(sim_log *log, const report *r)
{
    const sim_comm *comm = r->op->comm;
    bool aicpu = r->mode == MODE_AICPU, newer = log_since(log, CANN_8_5);
    char remote[16] = "", tag[TAG_SIZE + 8] = "";
    if (aicpu)
        g_snprintf(remote, sizeof remote, " %d", r->remote);
    if (newer && r->mode == MODE_PLAIN && !log_since(log, CANN_950))
        g_snprintf(tag, sizeof tag, ", tag[%s]", r->tag);
    say(log, HCCL_ERROR, "task_exception_handler.cc:790",
        "%s run failed, %s information is group:[%s], %srankSize[%d], rankId[%d%s]%s.", r->prefix,
        aicpu && !newer ? "group" : "groupRank", comm->name,
        log_since(log, CANN_950) ? "" : "user define information[Unspecified], ", comm->size, r->own, remote, tag);
}

static void say_operator_data(sim_log *log, const report *r)
{
    const char *where = "task_exception_handler.cc:731";
    const sim_op *op = r->op;
    int device = log->rank->logic_device, count = reported_count(log, op);
    char time[TIME_TEXT_SIZE], start[64], reduce[24] = "";
    log_format_time(log, op->enqueued, time);
    if (op_reduces(op))
        g_snprintf(reduce, sizeof reduce, "reduceType[%s], ", reduce_name(op));
    if (r->mode == MODE_AICPU)
        g_snprintf(start, sizeof start, "deviceId:[%d]", device);
    else
        g_snprintf(start, sizeof start, "timeStamp:[%s], deviceId[%d]", time, device);

    if (log_since(log, CANN_950))
        say(log, HCCL_ERROR, where,
            "%s run failed, opData information is opIndex[%d], algTag[%s], count[%d], reduceType[%s], dataType[%s], input[0x12c0c2a00000].",
            r->prefix, r->index, r->tag, count, reduce_name(op), type_name(op));
    else if (r->mode != MODE_AICPU || log_since(log, CANN_8_5))
        say(log, HCCL_ERROR, where,
            "%s run failed, opData information is %s, index[%d], count[%d], %ssrc[0x12c0c%05x00], dst[0x12c0d%05x00], dataType[%s].",
            r->prefix, start, r->index, count, reduce, (unsigned)log->rank->tid % 0x100000, (unsigned)r->task,
            type_name(op));
}

static void say_device_report(sim_log *log, const report *r)
{
    const char *where = "aicpu_communicator.cc:2716";
    say(log, DEVICE_ERROR, where,
        "[TaskException]base information is streamId:%d, sqid:%d, head:%d, tail:%d, type:%s, localRank:%d, remoteRank:%d, taskId:%d",
        STREAM_ID, STREAM_ID, r->task % 2048, (r->task + 9) % 2048, r->timed_out ? "NOTIFY WAIT" : "SDMA", r->own,
        r->remote, r->task);
    say(log, DEVICE_ERROR, where,
        "[TaskException]opData information is tag:%s, group:%s, isCustom:0, opLaunchIdx:%d, opExecIdx:%d, count:%d, dataType:%d, opType:%d",
        r->tag, r->op->comm->name, r->index, r->index, reported_count(log, r->op), r->op->type,
        is_batched(log, r->op) ? BATCH_COMMAND : r->op->kind);
}

static void say_report(sim_log *log, const report *r)
{
    if (r->mode == MODE_AICPU)
        say_device_report(log, r);
    say_task(log, r);
    say_group(log, r);
    say_operator_data(log, r);
}

static void say_timeout(sim_log *log)
{
    const sim_job *job = log->job;
    report r = prepare_report(log, true);
    log->now = log->rank->waiting_since + job->timeout + draw_time(job->dice, 20 * MILLISECOND, 2 * SECOND);
    say_timeout_symptoms(log, &r);
    say_report(log, &r);

    g_autoptr(GString) abnormal = g_string_new(NULL);
    int listed = 0;
    for (sim_beat status = BEAT_CQE; status <= BEAT_LOST; status++) {
        for (guint i = 0; i < job->events->len; i++) {
            const sim_event *event = &g_array_index(job->events, sim_event, i);
            bool about_itself = event->status == BEAT_LOST && event->subject == log->rank->id;
            if (event->status == status && event->at_stall && event->time < log->now && !about_itself) {
                say_cluster_exception(log, event, abnormal);
                listed++;
            }
        }
    }
    say(log, RUNTIME_ERROR, "api_c.cc:1044",
        "rtStreamSynchronizeWithTimeout:ErrCode=507048, desc=[fftsplus timeout], InnerCode=0x715006c");

    g_autoptr(GString) message = g_string_new(NULL);
    g_autofree char *remote = r.mode == MODE_PLAIN ? g_strdup_printf("%d", r.remote) : g_strdup("unknown");
    if (log_since(log, CANN_9_2))
        g_string_printf(
            message, "A timeout occurs when the Notify register waits for execution. Waiting peer rank: %s; ", remote);
    else
        g_string_printf(
            message,
            "The wait execution of the Notify register times out. Reason: The Notify register has not received the Notify record from remote rank [%s].",
            remote);
    g_string_append_printf(message, "base information: [streamID:[%d], taskID[%d], tag[%s].] task information: [",
                           STREAM_ID, r.task, r.tag);
    if (listed)
        g_string_append_printf(message, "\nthere are(is) %d abnormal device(s):%s\n", listed, abnormal->str);
    say_console_error(log, "EI0002", "Communication_Error_Timeout", g_string_append_c(message, ']')->str);
}

static void say_out_of_memory(sim_log *log)
{
    int mebibytes = draw(log->job->dice, 200, 1900);
    say(log, DRV_ERROR, "devmm_svm.c:388", "[drv][devmm][devmm_alloc_managed]Cannot allocate device memory. (ret=6)");
    say(log, RUNTIME_ERROR, "npu_driver.cc:1268",
        "DevMemAllocHugePageManaged:[drv api] halMemAlloc failed:size=%d(bytes), type=2, moduleId=33, drvRetCode=6!",
        mebibytes << 20);
    say(log, RUNTIME_ERROR, "api_c.cc:1190",
        "rtMalloc:ErrCode=207001, desc=[driver error:out of memory], InnerCode=0x7020016");
}

static void say_own_fault(sim_log *log, const sim_fault *fault)
{
    const sim_rank *rank = log->rank;
    const char *exception = "ValueError: sample has no tokens";
    if (fault->culprit != rank->id || !fault_is(fault->kind, ON_ONE_RANK))
        return;
    log->now = fault->time + 5 * MILLISECOND;
    if (fault->kind == FAULT_AICORE) {
        say_kernel_failure(log, "aicore", "GatherV2_7d1c04b9e6_high_precision_900016000");
        exception = "RuntimeError: ACL stream synchronize failed, error code:507015";
    } else if (fault->kind == FAULT_ECC) {
        say(log, RUNTIME_ERROR, "device_error_proc.cc:1022",
            "ProcessMemUceErrorInfo:HBM MULTI BIT ECC, Uncorrectable ECC, device_id=%d, event_id=0x80e01801",
            rank->logic_device);
        exception = "RuntimeError: ACL stream synchronize failed, error code:507054";
    } else if (fault->kind == FAULT_OOM) {
        say_out_of_memory(log);
        exception = "RuntimeError: NPU out of memory.";
    } else if (fault->kind == FAULT_SDMA) {
        report r = prepare_report(log, false);
        say(log, RUNTIME_ERROR, "device_error_proc.cc:1318",
            "ProcessStarsSdmaErrorInfo:The error from device(chipId:%d, dieId:0), serial number is 1. there is a sdma error, sdma channel is 3, sdmaCqeStatus=0x8",
            rank->device);
        say_report(log, &r);
        say_console_error(log, "EI0012", "Execution_Error_SDMA", "SDMA memory copy task exception occurred.");
    }
    if (fault->culprit_exits)
        say(log, APPLICATION, NULL,
            "Traceback (most recent call last):\n  File \"/job/pretrain.py\", line 212, in <module>\n    main()\n  File \"/job/pretrain.py\", line 147, in main\n    loss = train_step(model, next(batches))\n%s",
            exception);
}

static void say_harmless_trouble(sim_log *log)
{
    const sim_job *job = log->job;
    const sim_rank *rank = log->rank;
    if (job->short_of_memory_rank == rank->id) {
        log->now = op_at(rank, 1)->enqueued;
        say_out_of_memory(log);
    }
    for (int resumed = 0; resumed <= 1 && job->resumed_rank != NOBODY; resumed++) {
        log->now = job->resumed_at - (resumed ? 0 : SECOND);
        for (sim_role role = ROLE_WORLD; role < ROLES; role++)
            if (rank->comms[role])
                say(log, HCCL_RUN, "op_base.cc:4377", "HcclComm%s:success, take time:[%d]us, comm[%s]",
                    resumed ? "Resume" : "Suspend", draw(job->dice, 300, 90000), rank->comms[role]->name);
    }
}

void say_execution(sim_log *log)
{
    const sim_job *job = log->job;
    say_steps(log);
    say_harmless_trouble(log);
    for (guint i = 0; i < job->events->len; i++)
        say_heartbeat_event(log, &g_array_index(job->events, sim_event, i));
    say_own_fault(log, &job->fault);
    say_own_fault(log, &job->second);
    if (log->rank->waiting_since != NEVER && log->rank->waiting_since + job->timeout < job->end)
        say_timeout(log);
}
