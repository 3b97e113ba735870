/* The key moments of an attempt, on the reference clock. */
#include "case.h"

enum { HEARTBEATS_SHOWN = 24 };

static void add_moment(ha_case *self, int64_t time, const char *kind, const char *text)
{
    if (time != HA_NONE)
        g_array_append_vals(self->attempt->timeline, &(ha_moment_row){time, kind, text}, 1);
}

void ha_build_timeline(ha_case *self)
{
    const ha_wait *first = NULL, *last = NULL;
    HA_FOR (ha_wait, wait, self->waits) {
        if (wait->event->kind != HA_EV_WAITING) {
            first = !first || wait->ended < first->ended ? wait : first;
            last = !last || wait->ended > last->ended ? wait : last;
        }
    }
    add_moment(self, self->attempt->stall, "stall", "The job stopped making progress");
    HA_FOR (ha_finding, finding, self->attempt->findings)
        if (ha_same(finding->verdict, HA_FAULT))
            add_moment(self, finding->time, "fault", finding->summary);
    if (first)
        add_moment(self, first->ended, "first error",
                   ha_format(self->text, "%s timed out first", ha_name_rank(self, first->who, true)));
    if (last != first)
        add_moment(self, last->ended, "last error",
                   ha_format(self->text, "%s timed out last", ha_name_rank(self, last->who, true)));
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL); /* several ranks may inform on one */
    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats)
        if (ha_is_at_stall(self, heartbeat->time, INT64_MAX / 2) && (!last || heartbeat->time <= last->ended) &&
            g_hash_table_size(shown) < HEARTBEATS_SHOWN &&
            g_hash_table_add(shown, ha_key(NULL, heartbeat->subject->index, heartbeat->status)))
            add_moment(self, heartbeat->time, "heartbeat",
                       ha_format(self->text, "%s: %s", ha_name_rank(self, heartbeat->subject, true),
                                 ha_beat_names[heartbeat->status]));
    g_array_sort(self->attempt->timeline, ha_compare_numbers);
}
