/* Questions about a rank that every step of the diagnosis asks. */
#include "case.h"

ha_standing *ha_standing_of(ha_case *self, const ha_rank *rank)
{
    while (self->standings->len <= (guint)rank->index)
        g_ptr_array_add(self->standings, g_new0(ha_standing, 1));
    return self->standings->pdata[rank->index];
}

bool ha_is_waiting(ha_case *self, const ha_rank *rank)
{
    const ha_standing *standing = ha_standing_of(self, rank);
    return standing->waits && standing->waits->len && !standing->arrival;
}

ha_comm *ha_comm_of_event(const ha_rank *rank, const ha_event *event)
{
    if (event->membership != HA_NONE)
        return ((ha_member *)rank->members->pdata[event->membership])->comm;
    /* A link's lines name no communicator until its operator fails. */
    HA_FOR (ha_event, later, rank->events)
        if (later->membership != HA_NONE && later->kind >= HA_EV_LINK && later->kind <= HA_EV_CHECK &&
            later->time >= event->time && later->thread == event->thread && !ha_clash(later->rank, event->rank))
            return ((ha_member *)rank->members->pdata[later->membership])->comm;
    const ha_member *sole = NULL;
    int fitting = 0;
    HA_FOR (ha_member, member, rank->members) {
        if (!ha_clash(member->log.rank, event->rank) &&
            (member->log.size == HA_NONE || event->peer < member->log.size)) {
            sole = member;
            fitting++;
        }
    }
    return fitting == 1 ? sole->comm : NULL;
}

const ha_event *ha_first_event(const ha_rank *rank, ha_event_kind kind)
{
    HA_FOR (ha_event, event, rank->events)
        if (event->kind == kind)
            return event;
    return NULL;
}

bool ha_outlived(const ha_rank *rank, int64_t time)
{
    return time != HA_NONE && rank->log.progress > time + HA_MINUTE;
}

ha_rank *ha_peer_of(ha_case *self, const ha_rank *rank, const ha_comm *comm, int64_t comm_rank, const ha_event *event)
{
    const ha_member *member = comm ? ha_member_at(comm, comm_rank) : NULL;
    ha_rank *peer = member ? member->who : NULL;
    if (!peer && event->peer_device != HA_NONE)
        peer = ha_rank_at_address(self->job, self->attempt, event->peer_server ? event->peer_server : rank->log.server,
                                  event->peer_device);
    peer = peer ? peer : ha_rank_in_comm(self->job, self->attempt, comm, comm_rank);
    return peer == rank ? NULL : peer;
}

bool ha_may_be_of_other_attempt(const ha_case *self, const ha_rank *rank)
{
    const ha_comm *world = self->attempt->world;
    return self->job->attempts->len > 1 && ha_is_orphan(rank) && !rank->members->len && world &&
           world->members->len == world->size;
}
