#include <stdarg.h>

#include "case.h"

enum { MOST_PROOFS = 10 };

const char *const ha_cause_names[] = {HA_CAUSES(HA_AS_NAME)};
const char *const ha_stage_names[] = {"init", "link", "exec", NULL};

static const char *next_step_for(ha_cause cause)
{
    static const char *const steps[] = {
        [HA_OP_MISMATCH] =
            "Find why its code took another path or shape at that time: a dropped batch, an early return, a branch on data.",
        [HA_DEADLOCK] =
            "Make all ranks use these communicators in the same order. HCCL_ENTRY_LOG_ENABLE=1 logs each rank's order.",
        [HA_RANK_LATE] =
            "Find what delayed it (data loading, a checkpoint, compilation), or raise the timeout if the delay is expected.",
        [HA_RANK_STUCK] = "Look at its host: take a stack (py-spy dump), and check data loading, storage and locks.",
        [HA_RANK_EXITED] =
            "Read its console log for an exception, and its host's dmesg for an out-of-memory kill or a signal.",
        [HA_RANK_SILENT] =
            "Read its console log and its host's dmesg. Keep the HCCL heartbeat on, so that a rerun tells stuck from dead.",
        [HA_LOCAL_ERROR] =
            "Fix that error; the timeouts follow from it. If it recurs on this card, check it with npu-smi info -t health.",
        [HA_NETWORK] =
            "Check the port, cable and switch of these devices: hccn_tool -i DEVICE -link -g, then -link_stat -g and -ping.",
        [HA_PORT_IN_USE] =
            "End the process that holds the port, or choose others with HCCL_NPU_SOCKET_PORT_RANGE (device) or HCCL_IF_BASE_PORT (host).",
        [HA_CONFIG] = "Correct the setting, and make it the same on every rank.",
        [HA_NO_CAUSE] = NULL,
    };
    return steps[cause];
}

ha_finding *ha_add_finding(ha_case *self, const char *verdict, ha_cause cause, int64_t time)
{
    ha_finding *finding = g_new(ha_finding, 1);
    *finding = (ha_finding){.verdict = verdict,
                            .cause = cause,
                            .stage = HA_NO_STAGE,
                            .time = time,
                            .suspects = g_ptr_array_new(),
                            .next_step = next_step_for(cause),
                            .position = HA_NONE,
                            .proofs = HA_ARRAY(ha_proof),
                            .chain = HA_ARRAY(ha_chain_row),
                            .operators = HA_ARRAY(ha_operator_row)};
    g_ptr_array_add(self->attempt->findings, finding);
    return finding;
}

void ha_free_finding(void *data)
{
    ha_finding *finding = data;
    g_ptr_array_unref(finding->suspects);
    g_array_unref(finding->proofs);
    g_clear_pointer(&finding->cycle, g_ptr_array_unref);
    g_array_unref(finding->chain);
    g_array_unref(finding->operators);
    g_free(finding);
}

void ha_suspect(ha_case *self, ha_finding *finding, ha_rank *rank)
{
    ha_standing *standing = ha_standing_of(self, rank);
    if (standing->last_named_in == finding)
        return;
    standing->last_named_in = finding;
    standing->is_candidate |= ha_same(finding->verdict, HA_UNDECIDED);
    if (ha_same(finding->verdict, HA_FAULT) && !finding->ran_on)
        standing->blamed_in = finding;
    g_ptr_array_add(finding->suspects, rank);
}

void ha_suspect_all(ha_case *self, ha_finding *finding, const GPtrArray *ranks)
{
    HA_FOR (ha_rank, rank, ranks)
        ha_suspect(self, finding, rank);
}

void ha_acquit_suspects(ha_case *self, ha_finding *finding)
{
    HA_FOR (ha_rank, rank, finding->suspects)
        ha_standing_of(self, rank)->blamed_in = ha_standing_of(self, rank)->last_named_in = NULL;
    g_ptr_array_set_size(finding->suspects, 0);
}

bool ha_any_blamed(ha_case *self, const GPtrArray *ranks)
{
    HA_FOR (ha_rank, rank, ranks)
        if (ha_standing_of(self, rank)->blamed_in)
            return true;
    return false;
}

bool ha_is_explained(const ha_case *self)
{
    HA_FOR (ha_finding, finding, self->attempt->findings)
        if (ha_same(finding->verdict, HA_FAULT) && !finding->ran_on)
            return true;
    return false;
}

void ha_prove(ha_finding *finding, const ha_rank *who, const char *shows, int64_t time, const char *file, int64_t line,
              const char *text)
{
    if (!file || finding->proofs->len >= MOST_PROOFS)
        return;
    HA_EACH (ha_proof, proof, finding->proofs)
        if (proof->row.line == line && ha_same(proof->row.file, file))
            return;
    g_array_append_vals(finding->proofs, &(ha_proof){who, {HA_NONE, HA_NONE, shows, time, file, line, text}}, 1);
}

void ha_prove_by_event(ha_finding *finding, const ha_rank *who, const char *shows, const ha_event *event)
{
    ha_prove(finding, who, shows, event->kind == HA_EV_WAITING ? event->since : event->time, event->file, event->line,
             event->text);
    if (event->detail)
        ha_prove(finding, who, shows, event->time, event->file, event->detail_line, event->detail);
}

void ha_prove_by_heartbeat(ha_finding *finding, const char *shows, const ha_heartbeat *heartbeat)
{
    const ha_beat *beat = heartbeat->line;
    ha_prove(finding, heartbeat->observer, shows, beat->time, beat->file, beat->line, beat->text);
}

const char *ha_name_ranks(const ha_case *self, const GPtrArray *ranks, bool capital)
{
    return ha_format(self->text, "%sank%s %s", capital ? "R" : "r", ranks->len == 1 ? "" : "s",
                     ha_rank_list(self->job, ranks));
}

const char *ha_name_rank(const ha_case *self, const ha_rank *rank, bool capital)
{
    return ha_name_ranks(self, &(GPtrArray){(void **)&rank, 1}, capital);
}

void ha_say(ha_case *self, ha_finding *finding, const char *predicate, ...)
{
    va_list arguments;
    va_start(arguments, predicate);
    g_autofree char *rest = g_strdup_vprintf(predicate, arguments);
    va_end(arguments);
    finding->summary = ha_format(self->text, "%s %s.", ha_name_ranks(self, finding->suspects, true), rest);
}

ha_stage ha_stage_of(const ha_wait *wait)
{
    return wait->kind == HA_IN_INIT ? HA_INIT : wait->kind == HA_IN_LINK ? HA_LINK : HA_EXEC;
}

ha_finding *ha_finding_like(ha_case *self, ha_cause cause, const char *label, int64_t time)
{
    enum { LOOK_BACK = 32 };
    const GPtrArray *findings = self->attempt->findings;
    for (guint i = findings->len; i-- && i + LOOK_BACK >= findings->len;) {
        ha_finding *finding = findings->pdata[i];
        if (finding->cause == cause && ha_same(finding->label, label) &&
            (cause == HA_CONFIG || ABS(finding->time - time) < HA_SAME_MOMENT)) {
            finding->time = ha_least(finding->time, time);
            return finding;
        }
    }
    ha_finding *finding = ha_add_finding(self, HA_FAULT, cause, time);
    finding->label = label;
    return finding;
}

ha_finding *ha_blame_for_event(ha_case *self, ha_rank *rank, ha_cause cause, const char *label, const ha_event *event)
{
    ha_finding *finding = ha_finding_like(self, cause, label, ha_job_time(self, rank, event->time));
    ha_suspect(self, finding, rank);
    ha_prove_by_event(finding, rank, "its own error", event);
    return finding;
}

void ha_say_labels(ha_case *self, guint first, const char *verb)
{
    for (guint i = first; i < self->attempt->findings->len; i++) {
        ha_finding *finding = self->attempt->findings->pdata[i];
        if (!finding->summary)
            ha_say(self, finding, "%s%s", verb, finding->label);
    }
}
