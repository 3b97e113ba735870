/* Finds a rank's own lines among the console excerpts. */
#include "case.h"

enum { RANKS_QUOTED = 2 };

/* Whether a console file or launcher label is that of the rank's host: in its folder, or named after it. */
static bool is_of_host(const ha_excerpt *excerpt, const ha_rank *rank)
{
    const char *node = rank->log.node;
    if (!node)
        return false;
    const char *slash = strrchr(node, '/'), *name = slash ? slash + 1 : node, *found = strstr(excerpt->file, name);
    return ha_same(excerpt->file, node) || ha_same(excerpt->label, name) ||
           (found && strchr("/.!", found[strlen(name)]));
}

static bool is_spoken_by(const ha_excerpt *excerpt, const ha_rank *rank, bool by_host)
{
    if (by_host)
        return excerpt->job_rank == HA_NONE && is_of_host(excerpt, rank);
    return excerpt->job_rank != HA_NONE && excerpt->job_rank == rank->rank;
}

bool ha_has_traceback(const ha_case *self, const ha_rank *rank)
{
    return rank->rank != HA_NONE &&
           g_hash_table_contains(self->job->ranks_with_traceback, GSIZE_TO_POINTER(rank->rank));
}

void ha_prove_by_console(const ha_case *self, ha_finding *finding)
{
    /* An excerpt is the end of a console log, so it belongs to the last attempt. */
    if (self->attempt->number + 1 != self->job->attempts->len)
        return;
    for (guint i = 0; i < MIN(finding->suspects->len, RANKS_QUOTED); i++) {
        const ha_rank *rank = finding->suspects->pdata[i];
        const ha_excerpt *first = NULL;
        for (int by_host = 0; by_host < 2 && !first && (i == 0 || !by_host); by_host++) {
            HA_EACH (ha_excerpt, excerpt, self->job->summary->excerpts) {
                if (!is_spoken_by(excerpt, rank, by_host) ||
                    (first && !(ha_same(first->file, excerpt->file) && ha_same(first->label, excerpt->label))))
                    continue;
                first = first ? first : excerpt;
                ha_proof proof = {rank,
                                  {HA_NONE, HA_NONE, by_host ? HA_HOST_CONSOLE : HA_OWN_CONSOLE, HA_NONE, excerpt->file,
                                   excerpt->line, excerpt->text}};
                g_array_append_val(finding->proofs, proof);
            }
        }
    }
}
