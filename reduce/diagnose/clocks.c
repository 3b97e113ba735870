/* Relates the hosts' clocks, which may be minutes or whole time zones apart. */
#include "case.h"

/* Hosts stall within a step of each other, so a smaller difference is no sign of a wrong clock. */
#define STALL_SPREAD (45 * HA_SECOND)

static int widest_first(const void *a, const void *b)
{
    return HA_ORDER((*(ha_comm *const *)b)->members->len, (*(ha_comm *const *)a)->members->len);
}

bool ha_clock_is_known(const ha_case *self, const ha_rank *rank)
{
    return rank->collected && self->clock_errors[rank->host] != HA_UNKNOWN_CLOCK;
}

int64_t ha_job_time(const ha_case *self, const ha_rank *rank, int64_t time)
{
    return time == HA_NONE || !ha_clock_is_known(self, rank) ? time : MAX(0, time - self->clock_errors[rank->host]);
}

bool ha_is_at_stall(const ha_case *self, int64_t time, int64_t after)
{
    return time == HA_NONE || self->stall == HA_NONE ||
           (time >= self->stall - HA_BEFORE_STALL && time <= self->stall + after);
}

/* Returns whether it learned a clock. */
static bool spread_clock(ha_case *self, const ha_comm *comm, bool *anchored)
{
    int64_t meeting = HA_NONE;
    HA_FOR (ha_member, member, comm->members)
        if (member->log.joined != HA_NONE && (ha_clock_is_known(self, member->who) || !*anchored))
            ha_fill(&meeting, ha_job_time(self, member->who, member->log.joined));
    bool learned = false;
    HA_FOR (ha_member, member, comm->members) {
        if (meeting != HA_NONE && member->log.joined != HA_NONE && !ha_clock_is_known(self, member->who)) {
            self->clock_errors[member->who->host] = member->log.joined - meeting;
            learned = *anchored = true;
        }
    }
    return learned;
}

/* Members log a root-info init once all have met, so at nearly the same moment. Rank-table init has no meeting, but
 * ranks reach it within seconds of each other. */
void ha_calibrate_by_inits(ha_case *self)
{
    for (int host = 0; host < self->attempt->hosts; host++)
        self->clock_errors[host] = HA_UNKNOWN_CLOCK;
    g_autoptr(GPtrArray) comms = g_ptr_array_new();
    g_ptr_array_extend(comms, self->attempt->comms, NULL, NULL);
    g_ptr_array_sort(comms, widest_first);
    bool anchored = false, learned = true;
    for (int pass = 0; pass < 4 && learned; pass++) {
        learned = false;
        HA_FOR (ha_comm, comm, comms)
            learned |= !comm->ambiguous && spread_clock(self, comm, &anchored);
    }
}

void ha_calibrate_by_waits(ha_case *self)
{
    int hosts = self->attempt->hosts;
    g_autofree int64_t *stalls = g_new(int64_t, (size_t)hosts);
    g_autofree bool *precise = g_new0(bool, (size_t)hosts);
    memset(stalls, -1, (size_t)hosts * sizeof *stalls);
    HA_FOR (ha_wait, wait, self->waits)
        precise[wait->who->host] |= wait->event->kind != HA_EV_WAITING && wait->began != HA_NONE;
    HA_FOR (ha_wait, wait, self->waits)
        if (wait->event->kind != HA_EV_WAITING || !precise[wait->who->host])
            stalls[wait->who->host] = ha_least(stalls[wait->who->host], wait->began);

    g_autoptr(GArray) known = HA_ARRAY(int64_t);
    for (int any_host = 0; any_host < 2 && !known->len; any_host++) {
        for (int host = 0; host < hosts; host++) {
            int64_t error = self->clock_errors[host], stall = stalls[host] - (error == HA_UNKNOWN_CLOCK ? 0 : error);
            if (stalls[host] != HA_NONE && (any_host || error != HA_UNKNOWN_CLOCK))
                g_array_append_val(known, stall);
        }
    }
    int64_t usual = ha_median(known);
    for (int host = 0; host < hosts; host++) {
        if (self->clock_errors[host] != HA_UNKNOWN_CLOCK || stalls[host] == HA_NONE)
            continue;
        int64_t error = stalls[host] - usual;
        self->clock_errors[host] = ABS(error) < STALL_SPREAD ? 0 : error;
        self->clock_doubt = hosts > 1 ? 2 * STALL_SPREAD : 0;
    }
    HA_FOR (ha_wait, wait, self->waits) {
        wait->began = ha_job_time(self, wait->who, wait->began);
        wait->issued = ha_job_time(self, wait->who, wait->issued);
        wait->ended = ha_job_time(self, wait->who, wait->ended);
    }
}
