/* Hosts that share a folder and pids are told apart by their start-up lines. After rotation their files are joined by
 * likeness, which is too often wrong to convict a rank. */
#include "case.h"

static bool is_rotated(const ha_rank *rank)
{
    HA_FOR (ha_member, member, rank->members)
        if (member->channels && member->log.time == HA_NONE)
            return rank->log.started == HA_NONE && !rank->log.console && !rank->has_twin;
    return false;
}

static bool has_tangle(const ha_attempt *attempt)
{
    g_autoptr(GHashTable) rotated = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, attempt->ranks)
        if (is_rotated(rank))
            g_hash_table_insert(rotated, ha_key(rank->log.node, rank->log.pid, 0), rank);
    for (guint i = 0; g_hash_table_size(rotated) && i < attempt->collected; i++) {
        const ha_rank *rank = attempt->ranks->pdata[i];
        const ha_rank *namesake = g_hash_table_lookup(rotated, ha_key(rank->log.node, rank->log.pid, 0));
        if (namesake && namesake != rank)
            return true;
    }
    return false;
}

void ha_withdraw_if_tangled(ha_case *self)
{
    if (!has_tangle(self->attempt))
        return;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    GPtrArray *findings = self->attempt->findings;
    for (guint i = findings->len; i--;) {
        ha_finding *finding = findings->pdata[i];
        if (!ha_same(finding->verdict, HA_FAULT))
            continue;
        HA_FOR (ha_rank, rank, finding->suspects)
            g_ptr_array_insert(candidates, 0, rank);
        ha_acquit_suspects(self, finding);
        g_ptr_array_remove_index(findings, i);
    }
    if (!candidates->len)
        return;
    ha_finding *finding = ha_add_finding(self, HA_UNDECIDED, HA_NO_CAUSE, self->stall);
    ha_suspect_all(self, finding, candidates);
    finding->summary =
        "The job failed, but several processes log under one folder and pid, and rotation took the lines "
        "that tell their files apart. The candidates are a guess.";
    finding->next_step =
        "Give each host its own ASCEND_PROCESS_LOG_PATH, or collect each host's logs into a folder of its own.";
}
