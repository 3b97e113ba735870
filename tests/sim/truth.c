#include "truth.h"

typedef struct {
    const sim_job *job;
    const sim_losses *losses;
    const sim_options *options;
    int fault;
    bool timeouts_logged; /* of operators, links or init */
    bool waits_logged;    /* those, or at least `report timeout` lines */
    bool stall_noticed;   /* by the heartbeat */
} facts;

static facts gather_facts(const sim_job *job, const sim_losses *losses)
{
    facts f = {.job = job, .losses = losses, .options = &job->options, .fault = job->fault.kind};
    bool waits = !fault_is(f.fault, RUNS_ON) && f.fault != FAULT_ALL_STUCK;
    f.timeouts_logged = waits && !job->options.killed_early;
    f.waits_logged = f.timeouts_logged || (waits && job->end - job->fault.time > REPORT_PERIOD + 30 * SECOND);
    for (guint i = 0; i < job->events->len; i++) {
        const sim_event *event = &g_array_index(job->events, sim_event, i);
        f.stall_noticed |= event->at_stall && event->time < job->end;
    }
    return f;
}

static bool lacks_device_logs(const facts *f)
{
    return f->options->form == FORM_CONSOLE && f->options->cann < CANN_8_5;
}

/* A host's clock is known from a rendezvous that succeeded, or from another rank on that host. */
static bool culprit_clock_unknown(const facts *f)
{
    const sim_options *o = f->options;
    int host = f->job->ranks[f->job->fault.culprit].host;
    bool alone = MIN(o->devices, f->job->size - host * o->devices) == 1;
    bool hosts_mixed = o->form == FORM_FLAT;
    return (o->skew || o->zones) && (alone || hosts_mixed) && (f->losses->heads || job_stage(f->job) == STAGE_INIT);
}

static bool sends_are_paired(const facts *f)
{
    return !(job_logs_v2(f->job) && f->options->p2p == P2P_GROUP && f->options->pp > 2);
}

static bool reports_show_mismatch(const facts *f)
{
    const sim_fault *fault = &f->job->fault;
    const sim_op *issued = op_at(&f->job->ranks[fault->culprit], fault->position);
    if (!f->timeouts_logged || f->fault == FAULT_ROOT)
        return false;
    if (f->fault == FAULT_SEND_COUNT && (f->options->p2p == P2P_BATCH || !sends_are_paired(f)))
        return false;
    return issued->kind != fault->intended.kind || f->options->mode != MODE_AICPU || !lacks_device_logs(f);
}

static bool trace_shows_mismatch(const facts *f)
{
    const sim_options *o = f->options;
    if (!o->trace || f->losses->fault_operator)
        return false;
    if (f->fault == FAULT_SEND_COUNT) {
        bool lists_items = o->cann != CANN_950 || job_logs_v2(f->job);
        return o->p2p == P2P_BATCH ? lists_items : sends_are_paired(f);
    }
    /* A gap is lost lines unless the job hung there, and one rank's gap is the other's extra operator. */
    bool looks_like_gap = f->fault == FAULT_SKIP || (f->fault == FAULT_EXTRA && f->job->fault.intended.comm->size == 2);
    return !looks_like_gap || (f->waits_logged && o->drop == 0);
}

static const char *doubt_about_processes(const facts *f)
{
    const sim_options *o = f->options;
    if (f->losses->failure)
        return "rotation deleted lines written after the stall";
    if (f->losses->heads && o->restarts)
        return "rotation deleted the lines that separate the attempts";
    if (f->losses->split && o->form == FORM_FLAT && o->containers && f->job->hosts > 1)
        return "rotated files of processes with equal pids share a folder";
    if (f->losses->heads && o->uncollected)
        return "rotation deleted the lines that show who is missing";
    return NULL;
}

static const char *doubt_without_culprit_logs(const facts *f)
{
    if (fault_is(f->fault, RUNS_ON))
        return "the only logs that show the fault were not collected";
    if (f->fault == FAULT_INIT_PORT && f->job->fault.culprit == 0)
        return "nobody called init, and the root's logs were not collected";
    if (!f->timeouts_logged && !(f->stall_noticed && f->waits_logged))
        return "killed before anything pointed at the rank whose logs were not collected";
    return NULL;
}

/* Why the logs cannot prove the fault, or NULL if they can. */
static const char *doubt_about_fault(const facts *f)
{
    const sim_options *o = f->options;
    if (f->fault == FAULT_ALL_STUCK)
        return "every rank is stuck and none waits";
    if (o->uncollected)
        return doubt_without_culprit_logs(f);
    if (job_stage(f->job) != STAGE_EXEC || fault_is(f->fault, OWN_ERROR))
        return NULL;
    bool compares_members = fault_is(f->fault, DISAGREES) || f->fault == FAULT_REORDER || f->fault == FAULT_LATE;
    if (compares_members && f->losses->heads && o->names == NAMES_REPEATED)
        return "rotation deleted the lines that separate communicators of one name";
    if (fault_is(f->fault, DISAGREES)) {
        if (reports_show_mismatch(f) || trace_shows_mismatch(f))
            return NULL;
        return o->trace ? "the operator lines that would prove the difference are lost or lack it"
                        : "only operator lines would show the difference";
    }
    if (f->fault == FAULT_REORDER && !f->timeouts_logged)
        return "killed before any rank said where it waits";
    if (f->fault == FAULT_LATE && culprit_clock_unknown(f))
        return "the delay cannot be told from a wrong clock";
    if (!f->waits_logged && !fault_is(f->fault, TWO_ENDED))
        return "killed before any rank was seen waiting";
    return NULL;
}

static json_t *words(const char *first, const char *second)
{
    json_t *list = json_array();
    if (first)
        json_array_append_new(list, json_string(first));
    if (second && g_strcmp0(first, second) != 0)
        json_array_append_new(list, json_string(second));
    return list;
}

static json_t *causes(const facts *f)
{
    const sim_options *o = f->options;
    const char *cause = fault_kinds[f->fault].cause;
    if (!cause)
        return json_array();
    if (o->uncollected && f->fault == FAULT_MUTUAL_LOST)
        return words(cause, "rank_exited");
    if (o->uncollected && f->fault == FAULT_LINK_NETWORK && o->cann >= CANN_8_5)
        return words(cause, "rank_silent");
    if (o->uncollected && !fault_is(f->fault, TOLD_BY_PEERS))
        return words(f->job->fault.culprit_exits ? "rank_exited" : "rank_silent", NULL);
    if ((f->fault == FAULT_STUCK && !f->stall_noticed) || (f->fault == FAULT_LATE && o->killed_early))
        return words("rank_silent", NULL);
    if (f->fault == FAULT_LINK_TLS && lacks_device_logs(f))
        return words(cause, "network");
    if ((f->fault == FAULT_INIT_LATE || f->fault == FAULT_INIT_UNREACHABLE) && culprit_clock_unknown(f))
        return words("rank_late", "network");
    return words(cause, NULL);
}

static json_t *verdicts(const facts *f, bool decidable)
{
    const sim_options *o = f->options;
    if (f->fault == FAULT_NONE || (fault_is(f->fault, RUNS_ON) && (!o->trace || o->uncollected))) {
        bool in_doubt = doubt_about_processes(f) != NULL;
        return o->uncollected ? words("undecided", in_doubt ? "clean" : NULL)
                              : words("clean", in_doubt ? "undecided" : NULL);
    }
    if (decidable)
        return words("fault", NULL);
    json_t *list = words(f->fault == FAULT_ALL_STUCK ? NULL : "fault", "undecided");
    if (f->losses->failure || !(f->waits_logged || f->stall_noticed))
        json_array_append_new(list, json_string("clean"));
    return list;
}

static void add_rank(json_t *list, const sim_job *job, int id)
{
    const sim_rank *rank = &job->ranks[id];
    g_autofree char *node = store_node_name(job->options.form, rank->host);
    json_array_append_new(list,
                          json_pack("{ss ss si si si si}", "node", node, "server", rank->server, "device", rank->device,
                                    "logic_device", rank->logic_device, "pid", rank->pid, "rank", id));
}

static json_t *lookalikes(const facts *f, bool decidable)
{
    const sim_job *job = f->job;
    const sim_comm *comm = job->fault.intended.comm;
    bool disagrees = fault_is(f->fault, DISAGREES);
    bool merely_absent =
        f->options->uncollected && !fault_is(f->fault, TOLD_BY_PEERS) && f->fault != FAULT_LINK_NETWORK;
    bool tie = comm->size == 2 && (disagrees || f->fault == FAULT_INIT_UNREACHABLE);
    json_t *list = json_array();
    if (merely_absent)
        return list;
    if (fault_is(f->fault, TWO_ENDED) || tie || (f->fault == FAULT_LINK_TLS && lacks_device_logs(f))) {
        add_rank(list, job, job->fault.peer);
    } else if (f->fault == FAULT_REORDER || (disagrees && !decidable && !fault_is(f->fault, RUNS_ON))) {
        for (int i = 0; i < comm->size; i++)
            if (comm_member(comm, i) != job->fault.culprit)
                add_rank(list, job, comm_member(comm, i));
    }
    return list;
}

/* STUCK dates a stall only to a third of the timeout, and wrong clocks blur a minute's difference. */
static bool order_of_faults_unknown(const facts *f)
{
    bool clocks_differ = (f->options->skew || f->options->zones) && f->job->hosts > 1;
    return clocks_differ || f->fault == FAULT_STUCK || f->job->second.kind == FAULT_STUCK;
}

static void add_second_fault(json_t *truth, const facts *f, bool first_is_proven)
{
    const sim_fault *second = &f->job->second;
    const sim_fault_kind *kind = &fault_kinds[second->kind];
    json_t *must = json_array();
    add_rank(must, f->job, second->culprit);
    json_object_set_new(truth, "second",
                        json_pack("{ss ss so}", "fault", kind->name, "cause", kind->cause, "must", must));
    if (first_is_proven && !order_of_faults_unknown(f))
        return;
    json_array_extend(json_object_get(truth, "may"), must);
    json_object_set_new(truth, "cause", words(fault_kinds[f->fault].cause, kind->cause));
    json_object_set_new(truth, "decidable", json_false());
    if (first_is_proven)
        json_object_set_new(truth, "why", json_string("either of two faults may be the earlier"));
}

json_t *truth_of(const sim_job *job, const sim_losses *losses)
{
    static const char *const stages[] = {NULL, "init", "link", "exec"};
    facts f = gather_facts(job, losses);
    const sim_fault_kind *kind = &fault_kinds[f.fault];
    const char *doubt = doubt_about_processes(&f);
    if (!doubt && f.fault != FAULT_NONE)
        doubt = doubt_about_fault(&f);
    json_t *must = json_array();
    if (kind->cause)
        add_rank(must, job, job->fault.culprit);
    json_t *truth =
        json_pack("{ss so so so sb ss* so so si}", "fault", kind->name, "verdict", verdicts(&f, !doubt), "stage",
                  words(kind->cause ? stages[kind->stage] : NULL, NULL), "cause", causes(&f), "decidable", !doubt,
                  "why", doubt, "must", must, "may", lookalikes(&f, !doubt), "ranks", job->size);
    if (job->second.kind != FAULT_NONE)
        add_second_fault(truth, &f, !doubt);
    return truth;
}
