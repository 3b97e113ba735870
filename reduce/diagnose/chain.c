/* Tells the story: who waited for whom, and each rank's part. */
#include "case.h"

enum { CYCLE_SHOWN = 12, LEVELS_SHOWN = 6, ROWS_PER_LEVEL = 4 };

static const char *what_waits(const ha_wait *wait)
{
    return wait->kind == HA_IN_INIT     ? "init"
           : wait->kind == HA_IN_LINK   ? "link set-up"
           : wait->kind == HA_ON_DEVICE ? "an unnamed operator"
                                        : ha_op_name(wait->op.kind);
}

static const char *describe_wait(const ha_case *self, const ha_wait *wait)
{
    return wait->comm ? ha_format(self->text, "%s on %s", what_waits(wait), wait->comm->name) : what_waits(wait);
}

static const ha_wait *main_wait(ha_case *self, const ha_rank *rank)
{
    return ha_standing_of(self, rank)->waits->pdata[0];
}

/* Folds the ranks of one level by what they wait in. */
static void add_level(ha_case *self, ha_finding *finding, int64_t depth, GPtrArray *level, const char *waits_for)
{
    for (int row = 1; level->len; row++) {
        const ha_wait *like = main_wait(self, level->pdata[0]);
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        g_autoptr(GHashTable) comms = g_hash_table_new(NULL, NULL);
        guint left = 0;
        bool mixed = false;
        HA_FOR (ha_rank, rank, level) {
            const ha_wait *wait = main_wait(self, rank);
            bool same = what_waits(wait) == what_waits(like);
            if (same || row == ROWS_PER_LEVEL) {
                g_ptr_array_add(alike, rank);
                g_hash_table_add(comms, wait->comm);
                mixed |= !same;
            } else {
                level->pdata[left++] = rank;
            }
        }
        g_ptr_array_set_size(level, (gint)left);
        const char *waits_in = mixed                          ? "other operators"
                               : g_hash_table_size(comms) > 1 ? ha_format(self->text, "%s on %u communicators",
                                                                          what_waits(like), g_hash_table_size(comms))
                                                              : describe_wait(self, like);
        ha_chain_row link = {HA_NONE, depth, alike->len, ha_rank_list(self->job, alike), waits_in, waits_for, false};
        g_array_append_val(finding->chain, link);
    }
}

static void add_cycle(ha_case *self, ha_finding *finding)
{
    const GPtrArray *loop = finding->cycle;
    for (guint i = 0; i < MIN(loop->len, CYCLE_SHOWN); i++) {
        const ha_wait *wait = loop->pdata[i], *next = loop->pdata[(i + 1) % loop->len];
        ha_chain_row link = {HA_NONE,
                             0,
                             1,
                             ha_rank_list(self->job, &(GPtrArray){(void **)&wait->who, 1}),
                             describe_wait(self, wait),
                             ha_rank_list(self->job, &(GPtrArray){(void **)&next->who, 1}),
                             true};
        g_array_append_val(finding->chain, link);
    }
}

/* Adds to `level` the unseen ranks that wait for a node, directly or through meetings. */
static void add_waiters(ha_case *self, int node, bool *seen, GPtrArray *level)
{
    g_autoptr(GArray) pending = HA_ARRAY(int);
    g_array_append_val(pending, node);
    for (guint i = 0; i < pending->len; i++) {
        int at = *HA_AT(int, pending, i);
        for (int edge = self->backward.starts[at]; edge < self->backward.starts[at + 1]; edge++) {
            int waiter = self->backward.targets[edge];
            if (!seen[waiter] && waiter < self->rank_nodes)
                g_ptr_array_add(level, self->attempt->ranks->pdata[waiter]);
            else if (!seen[waiter])
                g_array_append_val(pending, waiter);
            seen[waiter] = true;
        }
    }
}

static GPtrArray *first_victims(ha_case *self, const ha_finding *finding, bool *seen)
{
    GPtrArray *level = g_ptr_array_new();
    HA_FOR (ha_rank, rank, finding->suspects) {
        const ha_standing *standing = ha_standing_of(self, rank);
        if (rank->collected)
            add_waiters(self, rank->index, seen, level);
        /* Those in its own operator wait for it too, as do those that point at a rank without logs. */
        const ha_wait *shared = ha_is_waiting(self, rank) ? main_wait(self, rank) : standing->awaited_by;
        if (shared && shared->node != HA_NONE && !seen[shared->node]) {
            seen[shared->node] = true;
            add_waiters(self, shared->node, seen, level);
        } else if (shared && !seen[shared->who->index]) {
            seen[shared->who->index] = true;
            g_ptr_array_add(level, shared->who);
        }
    }
    return level;
}

static void trace(ha_case *self, ha_finding *finding, bool *seen)
{
    const char *waits_for = ha_rank_list(self->job, finding->suspects);
    if (finding->cycle)
        add_cycle(self, finding);
    else if (finding->suspects->len)
        g_array_append_vals(finding->chain,
                            &(ha_chain_row){HA_NONE, 0, finding->suspects->len, waits_for, NULL, NULL, false}, 1);
    g_autoptr(GPtrArray) level = first_victims(self, finding, seen);
    for (int64_t depth = 1; level->len; depth++) {
        g_autoptr(GPtrArray) next = g_ptr_array_new();
        /* The last level shown takes in all that lie beyond it. */
        for (guint i = 0; i < level->len; i++)
            add_waiters(self, ((ha_rank *)level->pdata[i])->index, seen, depth == LEVELS_SHOWN ? level : next);
        finding->victims += level->len;
        const char *these = ha_rank_list(self->job, level);
        add_level(self, finding, depth, level, waits_for);
        waits_for = these;
        g_ptr_array_extend(level, next, NULL, NULL);
    }
}

void ha_trace_victims(ha_case *self)
{
    g_autofree bool *seen = g_new0(bool, (size_t)self->forward.nodes + 1);
    for (int node = 0; node < self->rank_nodes; node++)
        seen[node] = ha_standing_of(self, self->attempt->ranks->pdata[node])->blamed_in;
    ha_finding *first = NULL;
    HA_FOR (ha_finding, finding, self->attempt->findings) {
        if (ha_same(finding->verdict, HA_FAULT) && !finding->ran_on && self->hung) {
            trace(self, finding, seen);
            first = first ? first : finding;
        }
    }
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (int node = 0; first && node < self->rank_nodes; node++)
        if (!seen[node] && ha_is_waiting(self, self->attempt->ranks->pdata[node]))
            g_ptr_array_add(rest, self->attempt->ranks->pdata[node]);
    if (first && rest->len) {
        first->victims += rest->len;
        add_level(self, first,
                  first->chain->len ? HA_AT(ha_chain_row, first->chain, first->chain->len - 1)->depth + 1 : 1, rest,
                  NULL);
    }
}

void ha_describe_ranks(ha_case *self)
{
    HA_FOR (ha_finding, finding, self->attempt->findings)
        HA_FOR (ha_rank, rank, finding->suspects)
            if (ha_same(finding->verdict, HA_FAULT))
                rank->role = "culprit";
    bool explained = ha_is_explained(self);
    HA_FOR (ha_rank, rank, self->attempt->ranks) {
        const ha_standing *standing = ha_standing_of(self, rank);
        bool waiting = ha_is_waiting(self, rank);
        self->attempt->timed_out += standing->timed_out;
        self->attempt->victims += waiting && explained && !rank->role;
        ha_fill_text(&rank->role, !rank->collected                       ? "not_collected"
                                  : waiting                              ? "victim"
                                  : self->hung || standing->is_candidate ? "silent"
                                                                         : "fine");
        if (waiting || standing->arrival)
            rank->state = ha_format(self->text, "%s in %s", standing->timed_out ? HA_TIMED_OUT : "waiting",
                                    describe_wait(self, main_wait(self, rank)));
        else
            rank->state = !rank->collected                           ? "logs not collected"
                          : rank->log.partial                        ? "logs not read in full"
                          : rank->events->len && standing->blamed_in ? "failed"
                          : rank->log.finished != HA_NONE            ? "finished"
                                                                     : "logged no timeout";
    }
}
