/* Dates the stall, and discards waits that the job outlived. */
#include "case.h"

static void drop_wait(ha_case *self, ha_wait *wait)
{
    g_ptr_array_remove(ha_standing_of(self, wait->who)->waits, wait);
}

/* A timeout dates the stall exactly. `report timeout` lines date it roughly, and may be left from an old pause. */
static void date_from_waits(ha_case *self)
{
    g_autoptr(GArray) beginnings = HA_ARRAY(int64_t);
    g_autoptr(GArray) endings = HA_ARRAY(int64_t);
    int64_t last_report = HA_NONE;
    HA_FOR (ha_wait, wait, self->waits) {
        if (wait->event->kind == HA_EV_WAITING) {
            last_report = MAX(last_report, wait->ended);
        } else if (self->timeout == HA_NONE ||
                   (wait->began != HA_NONE && (self->stall == HA_NONE || wait->began < self->stall))) {
            self->stall = wait->began;
            self->timeout = wait->timeout;
        }
    }
    HA_FOR (ha_wait, wait, self->waits) {
        if (wait->event->kind == HA_EV_WAITING && wait->ended > last_report - HA_WAIT_REPORT_GAP) {
            g_array_append_val(beginnings, wait->began);
            g_array_append_val(endings, wait->ended);
            ha_fill(&self->timeout, wait->timeout);
        }
    }
    ha_fill(&self->stall, ha_median(beginnings));
    int64_t usual_end = ha_median(endings);
    HA_FOR (ha_wait, wait, self->waits) {
        if (wait->event->kind == HA_EV_WAITING && wait->ended < self->stall + HA_MINUTE)
            drop_wait(self, wait);
        else if (wait->event->kind == HA_EV_WAITING)
            ha_standing_of(self, wait->who)->lapsed = wait->ended < usual_end - HA_WAIT_REPORT_GAP;
    }
}

/* Whether most ranks have since worked on or ended in good order, so that old waits are history for all. */
static bool job_moved_on(ha_case *self)
{
    int64_t last_wait = HA_NONE;
    guint moved = 0;
    HA_FOR (ha_wait, wait, self->waits) {
        if (wait->event->kind != HA_EV_WAITING)
            return false;
        last_wait = MAX(last_wait, wait->ended);
    }
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        moved += ha_job_time(self, rank, MAX(rank->log.progress, rank->log.finished)) > last_wait &&
                 !ha_is_waiting(self, rank);
    return moved * 2 > self->attempt->collected;
}

void ha_date_stall(ha_case *self)
{
    self->hung = self->waits->len > 0 && !job_moved_on(self);
    if (self->hung)
        date_from_waits(self);
    else
        HA_FOR (ha_wait, wait, self->waits)
            drop_wait(self, wait);
}
