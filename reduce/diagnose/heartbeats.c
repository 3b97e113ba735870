/* Folds the sightings of heartbeat events, and dates them against the stall. */
#include "case.h"

/* Sightings of one event differ by the time it takes to relay it. */
#define RELAY_SPREAD (90 * HA_SECOND)
/* With no wait to go by, only ranks lost this soon after the first were not ended by the tear-down. */
#define LOST_TOGETHER (10 * HA_SECOND)

static int by_event(const void *a, const void *b)
{
    const ha_beat *left = ((const ha_heartbeat *)a)->line, *right = ((const ha_heartbeat *)b)->line;
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->status, right->status));
    HA_RETURN_UNLESS_TIED(g_strcmp0(left->server, right->server));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->device, right->device));
    HA_RETURN_UNLESS_TIED(g_strcmp0(left->informer_server, right->informer_server));
    return HA_ORDER(left->informer_device, right->informer_device);
}

static int by_time(const void *a, const void *b)
{
    const ha_heartbeat *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER((uint64_t)left->time, (uint64_t)right->time));
    HA_RETURN_UNLESS_TIED(by_event(a, b));
    HA_RETURN_UNLESS_TIED(strcmp(left->line->file, right->line->file));
    return HA_ORDER(left->line->line, right->line->line);
}

static int by_event_and_time(const void *a, const void *b)
{
    HA_RETURN_UNLESS_TIED(by_event(a, b));
    return by_time(a, b);
}

static GArray *dated_sightings(ha_case *self)
{
    GArray *sightings = HA_ARRAY(ha_heartbeat);
    /* A sighting on a clock that is not known could date an event anywhere, so it is used only if there is no other. */
    for (int any_clock = 0; any_clock < 2 && !sightings->len; any_clock++) {
        HA_FOR (ha_beat, beat, self->attempt->sightings) {
            const ha_rank *observer = g_hash_table_lookup(self->job->by_id, GSIZE_TO_POINTER(beat->process));
            ha_heartbeat sighting = {(ha_beat_status)beat->status,
                                     NULL,
                                     NULL,
                                     observer,
                                     beat,
                                     beat->undated ? HA_NONE : ha_job_time(self, observer, beat->time)};
            if (beat->time > observer->log.recovered && (any_clock || ha_clock_is_known(self, observer)))
                g_array_append_val(sightings, sighting);
        }
    }
    g_array_sort(sightings, by_event_and_time);
    return sightings;
}

static void weigh(ha_case *self, const ha_heartbeat *heartbeat)
{
    ha_standing *standing = ha_standing_of(self, heartbeat->subject);
    int64_t time = heartbeat->time;
    if (heartbeat->status == HA_BEAT_LOST && !standing->lost && ha_is_at_stall(self, time, HA_AFTER_STALL))
        standing->lost = heartbeat;
    /* STUCK is found by polling, a third to two thirds of the timeout after the stall. */
    if (heartbeat->status == HA_BEAT_STUCK &&
        (self->stall == HA_NONE || time == HA_NONE || (time > self->stall && !standing->stuck)))
        standing->stuck = heartbeat;
}

static int64_t last_common_progress(const ha_case *self)
{
    g_autoptr(GArray) times = HA_ARRAY(int64_t);
    for (guint i = 0; i < self->attempt->collected; i++) {
        const ha_rank *rank = self->attempt->ranks->pdata[i];
        g_array_append_vals(
            times, &(int64_t){rank->log.finished != HA_NONE ? INT64_MAX : ha_job_time(self, rank, rank->log.progress)},
            1);
    }
    return ha_median(times);
}

/* A job killed within minutes of its stall logs no wait. If most ranks lived to see one lost, that dates the stall;
 * at a normal end, or after a kill of all, few do. */
static void date_stall_without_waits(ha_case *self)
{
    const ha_heartbeat *first[HA_BEAT_KINDS] = {0};

    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats)
        if (!first[heartbeat->status] && heartbeat->time != HA_NONE && ha_nothing_followed(self, heartbeat->time))
            first[heartbeat->status] = heartbeat;
    const ha_heartbeat *lost = first[HA_BEAT_LOST];
    if (first[HA_BEAT_STUCK])
        self->idle_since = first[HA_BEAT_STUCK]->time;
    guint witnesses = 0;
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        HA_FOR (ha_log_count, count, rank->counts)
            witnesses += ha_same(count->name, "heartbeat.LOST");
    if (lost && lost->time < self->idle_since && witnesses * 2 > self->attempt->collected)
        self->stall = lost->time - HA_AFTER_STALL + LOST_TOGETHER;
}

void ha_collect_heartbeats(ha_case *self)
{
    g_autoptr(GArray) sightings = dated_sightings(self);
    for (guint i = 0; i < sightings->len; i++) {
        ha_heartbeat event = *HA_AT(ha_heartbeat, sightings, i);
        const ha_heartbeat *previous = i ? HA_AT(ha_heartbeat, sightings, i - 1) : NULL;
        if (previous && !by_event(previous, &event) && event.time - previous->time < RELAY_SPREAD)
            continue;
        const ha_beat *beat = event.line;
        event.subject = ha_rank_at_address(self->job, self->attempt, beat->server, beat->device);
        event.informer = ha_rank_at_address(self->job, self->attempt, beat->informer_server, beat->informer_device);
        if (event.subject && (event.informer || !beat->informer_server))
            g_array_append_val(self->heartbeats, event);
    }
    g_array_sort(self->heartbeats, by_time);
    self->last_progress = last_common_progress(self);
    if (!self->hung)
        date_stall_without_waits(self);
    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats)
        weigh(self, heartbeat);
}
