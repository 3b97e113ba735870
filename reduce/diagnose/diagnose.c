/* The order of reasoning. */
#include "case.h"

typedef void step(ha_case *self);

/* Evidence dated at the stall. All of it is weighed, so that independent faults are all found. A rank keeps the first
 * cause that fits it. */
static step *const from_evidence[] = {
    ha_blame_configuration,   ha_blame_own_errors,     ha_blame_failed_checks,
    ha_blame_link_settings,   ha_blame_exits,          ha_blame_transfer_errors,
    ha_blame_network,         ha_blame_disagreements,  ha_blame_changed_operators,
    ha_blame_init_stragglers, ha_blame_stuck_and_late, ha_blame_closed_cycles,
};

/* Weaker signs, tried one by one only while the hang has no explanation. */
static step *const by_elimination[] = {
    ha_blame_init_absentees, ha_blame_silence,  ha_blame_open_cycles, ha_blame_gaps,
    ha_blame_failed_probes,  ha_blame_laggards, ha_blame_absentees,
};

/* A fault found on the rank itself takes its stage and communicator from those who waited for it. */
static void complete(ha_case *self, ha_finding *finding)
{
    const ha_rank *rank = finding->suspects->len ? finding->suspects->pdata[0] : NULL;
    const ha_wait *wait = rank ? ha_standing_of(self, rank)->awaited_by : NULL;
    if (ha_same(finding->verdict, HA_FAULT)) {
        if (wait && !finding->ran_on && !finding->operators->len && !finding->cycle)
            ha_prove_by_event(finding, wait->who, "a rank that waited for it", wait->event);
        finding->comm = finding->comm || !wait ? finding->comm : wait->comm;
        for (guint i = 0; !wait && i < self->waits->len; i++)
            wait = ((ha_wait *)self->waits->pdata[i])->began == self->stall ? self->waits->pdata[i] : NULL;
        if (wait && !finding->proofs->len)
            ha_prove_by_event(finding, wait->who, "a rank that waited", wait->event);
        const ha_member *last = rank && rank->members->len ? rank->members->pdata[rank->members->len - 1] : NULL;
        bool in_init = last ? ha_is_still_joining(last) : finding->cause == HA_PORT_IN_USE;
        if (finding->stage == HA_NO_STAGE)
            finding->stage = wait ? ha_stage_of(wait) : in_init ? HA_INIT : HA_EXEC;
    }
    if (!ha_same(finding->verdict, HA_NOTE))
        ha_prove_by_console(self, finding);
}

static int gravity(const ha_finding *finding)
{
    return ha_same(finding->verdict, HA_FAULT) ? 0 : ha_same(finding->verdict, HA_UNDECIDED) ? 1 : 2;
}

/* Only a time that a rank logged is exact. One inferred from the stall may be a step early, and yields to it. */
static int64_t sorting_time(const ha_finding *finding)
{
    bool inferred =
        finding->cause >= HA_DEADLOCK && finding->cause <= HA_RANK_SILENT && finding->cause != HA_RANK_EXITED;
    return finding->time == HA_NONE ? INT64_MAX : finding->time + (inferred ? 10 * HA_SECOND : 0);
}

static int gravest_then_earliest(const void *a, const void *b)
{
    const ha_finding *left = *(ha_finding *const *)a, *right = *(ha_finding *const *)b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(gravity(left), gravity(right)));
    return HA_ORDER(sorting_time(left), sorting_time(right));
}

static void free_standing(void *data)
{
    g_clear_pointer(&((ha_standing *)data)->waits, g_ptr_array_unref);
    g_free(data);
}

static void clear_case(ha_case *self)
{
    HA_EACH (ha_meeting, meeting, self->meetings)
        g_ptr_array_unref(meeting->waits);
    g_array_unref(self->meetings);
    g_array_unref(self->edges);
    g_array_unref(self->heartbeats);
    g_array_unref(self->ballots);
    g_ptr_array_unref(self->waits);
    g_ptr_array_unref(self->standings);
    ha_adjacency_clear(&self->forward);
    ha_adjacency_clear(&self->backward);
    g_free(self->clock_errors);
}

void ha_diagnose(ha_job *job, ha_attempt *attempt)
{
    ha_case self = {.job = job,
                    .attempt = attempt,
                    .text = ha_text_of(job),
                    .clock_errors = g_new(int64_t, (size_t)attempt->hosts),
                    .waits = g_ptr_array_new_with_free_func(g_free),
                    .heartbeats = HA_ARRAY(ha_heartbeat),
                    .standings = g_ptr_array_new_with_free_func(free_standing),
                    .stall = HA_NONE,
                    .timeout = HA_NONE,
                    .idle_since = INT64_MAX,
                    .meetings = HA_ARRAY(ha_meeting),
                    .edges = HA_ARRAY(ha_edge)};
    attempt->findings = g_ptr_array_new_with_free_func(ha_free_finding);
    ha_calibrate_by_inits(&self);
    ha_collect_waits(&self);
    ha_collect_heartbeats(&self);
    ha_count_ballots(&self);
    ha_build_graph(&self);
    HA_FOR (ha_wait, wait, self.waits)
        if (wait->began == self.stall)
            attempt->stall = wait->issued;

    for (size_t i = 0; i < G_N_ELEMENTS(from_evidence); i++)
        from_evidence[i](&self);
    for (size_t i = 0; i < G_N_ELEMENTS(by_elimination) && self.hung && !ha_is_explained(&self); i++)
        by_elimination[i](&self);
    ha_explain_the_rest(&self);
    ha_withdraw_if_tangled(&self);
    ha_add_notes(&self);

    g_ptr_array_sort(attempt->findings, gravest_then_earliest);
    HA_FOR (ha_finding, finding, attempt->findings)
        complete(&self, finding);
    ha_trace_victims(&self);
    ha_describe_ranks(&self);
    ha_build_timeline(&self);
    clear_case(&self);
}
