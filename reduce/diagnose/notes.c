/* Oddities that do not bear on the verdict. */
#include "case.h"

enum { MOST_NOTES = 8 };

static void add_note(ha_case *self, const GPtrArray *ranks, ha_comm *comm, const char *predicate, const char *next_step)
{
    ha_finding *note = ha_add_finding(self, HA_NOTE, HA_NO_CAUSE, HA_NONE);
    note->comm = comm;
    note->next_step = next_step;
    ha_suspect_all(self, note, ranks);
    ha_say(self, note, "%s", predicate);
}

static bool uses_two_streams(const ha_member *member)
{
    for (guint i = 0; member->channels && i < member->channels->len; i++)
        if (((ha_channel *)member->channels->pdata[i])->stream_switches)
            return true;
    const ha_event *first = NULL;
    HA_FOR (ha_event, event, member->who->events) {
        if (event->kind != HA_EV_TASK || event->membership == HA_NONE ||
            member->who->members->pdata[event->membership] != member || !event->tag || event->value ||
            !ha_op_is_collective(ha_read_tag(event->tag, strlen(event->tag)).kind))
            continue;
        if (first && ha_clash(first->index, event->index) && ha_clash(first->stream, event->stream))
            return true;
        first = first ? first : event;
    }
    return false;
}

static void note_two_streams(ha_case *self)
{
    g_autoptr(GHashTable) by_comm = ha_lists_new();
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        HA_FOR (ha_member, member, rank->members)
            if (uses_two_streams(member))
                g_ptr_array_add(ha_list_at(by_comm, member->comm), rank);
    int notes = 0;
    HA_FOR (ha_comm, comm, self->attempt->comms) {
        const GPtrArray *ranks = g_hash_table_lookup(by_comm, comm);
        if (ranks && notes++ < MOST_NOTES)
            add_note(
                self, ranks, comm, ha_format(self->text, "used %s on two streams at once", comm->name),
                "Give each stream its own communicator, or order the streams: operators may otherwise run in different orders.");
    }
}

static int64_t count_named(const ha_rank *rank, const char *name)
{
    int64_t total = 0;
    HA_FOR (ha_log_count, count, rank->counts)
        total += ha_same(count->name, name) ? count->count : 0;
    return total;
}

/* A rank stands out with over twice the median count, if at most a quarter of the ranks do. */
static void note_outliers(ha_case *self, const char *name)
{
    g_autoptr(GArray) counts = HA_ARRAY(int64_t);
    g_autoptr(GPtrArray) outliers = g_ptr_array_new();
    for (guint i = 0; i < self->attempt->collected; i++)
        g_array_append_vals(counts, &(int64_t){count_named(self->attempt->ranks->pdata[i], name)}, 1);
    int64_t usual = ha_median(counts);
    int64_t most = *HA_AT(int64_t, counts, counts->len - 1);
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        if (count_named(rank, name) > 2 * usual)
            g_ptr_array_add(outliers, rank);
    if (outliers->len == 1 || (outliers->len && outliers->len * 4 <= counts->len))
        add_note(self, outliers, NULL,
                 ha_format(self->text, "stood out for %s: up to %" PRId64 " against a median of %" PRId64, name, most,
                           usual),
                 NULL);
}

void ha_add_notes(ha_case *self)
{
    note_two_streams(self);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        HA_FOR (ha_log_count, count, rank->counts)
            if (g_str_has_prefix(count->name, HA_SITE_COUNT_PREFIX) && g_hash_table_add(seen, (void *)count->name))
                note_outliers(self, count->name);
}
