/* Compares fingerprints, and plans the alignment of lanes that have several. */
#include "job.h"

static int by_fingerprint(const void *a, const void *b)
{
    const ha_channel *left = ((const ha_party *)a)->channel, *right = ((const ha_party *)b)->channel;
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->length, left->length));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->fingerprint_high, right->fingerprint_high));
    return HA_ORDER(left->fingerprint_low, right->fingerprint_low);
}

static void add_party(ha_job *job, ha_attempt *attempt, GHashTable *lanes, ha_member *member, const ha_channel *channel)
{
    bool directed = channel->kind == HA_SENDS || channel->kind == HA_RECEIVES;
    if (directed && member->log.rank == HA_NONE)
        return;
    ha_lane like = {attempt, member->comm, directed ? HA_SENDS : channel->kind, HA_NONE, HA_NONE, NULL, 0};
    if (directed) {
        like.from = channel->kind == HA_SENDS ? member->log.rank : channel->peer;
        like.to = channel->kind == HA_SENDS ? channel->peer : member->log.rank;
    }
    void *key = ha_key(NULL, directed ? like.from << 32 | like.to : -1 - like.kind, channel->pair_tag);
    ha_lane *lane = g_hash_table_lookup(lanes, key);
    if (!lane) {
        like.parties = HA_ARRAY(ha_party);
        g_hash_table_insert(lanes, key, lane = g_memdup2(&like, sizeof like));
        g_ptr_array_add(job->lanes, lane);
        g_ptr_array_add(attempt->lanes, lane);
    }
    g_array_append_vals(lane->parties, &(ha_party){member, channel, HA_NONE}, 1);
}

void ha_find_lanes(ha_job *job, ha_attempt *attempt)
{
    g_autoptr(GHashTable) lanes = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_comm, comm, attempt->comms) {
        HA_FOR (ha_member, member, comm->members)
            for (guint i = 0; !comm->ambiguous && member->channels && i < member->channels->len; i++)
                add_party(job, attempt, lanes, member, member->channels->pdata[i]);
        g_hash_table_remove_all(lanes);
    }
    HA_FOR (ha_lane, lane, attempt->lanes) {
        g_array_sort(lane->parties, by_fingerprint);
        HA_EACH (ha_party, party, lane->parties)
            lane->classes += !lane->classes || by_fingerprint(party - 1, party);
    }
}

static bool has_waits(const ha_attempt *attempt)
{
    HA_FOR (ha_rank, rank, attempt->ranks)
        HA_FOR (ha_event, event, rank->events)
            if (event->kind >= HA_EV_WAITING && event->kind <= HA_EV_CHECK)
                return true;
    return false;
}

bool ha_is_asked_for(const ha_question *question, const ha_member *member)
{
    for (guint i = 0; question->comm_ranks && i < question->comm_ranks->len; i++)
        if (*HA_AT(int64_t, question->comm_ranks, i) == member->log.rank)
            return true;
    return !question->comm_ranks;
}

/* Returns the operators to be aligned. */
static int64_t add_classes(const ha_job *job, ha_lane *lane, ha_class like, ha_plan *plan)
{
    int64_t operators = 0;
    HA_EACH (ha_party, party, lane->parties) {
        const ha_member *member = party->member;
        if (!operators || by_fingerprint(party - 1, party)) {
            like.holder = party->channel->holder;
            like.sequence = party->channel->sequence;
            like.length = party->channel->length;
            like.host = member->who->host;
            g_array_append_val(plan->classes, like);
            operators += like.length;
        }
        party->class_row = plan->classes->len - 1;
        ha_class *class = HA_AT(ha_class, plan->classes, party->class_row);
        class->members++;
        class->whole |= member->log.time != HA_NONE;
        class->finished |= member->log.destroyed != HA_NONE || member->who->log.finished != HA_NONE;
        /* The lines shown are those of a rank that was asked for. */
        if (class->shown == 0 && ha_is_asked_for(job->question, member)) {
            class->shown = 1;
            class->holder = party->channel->holder;
            class->sequence = party->channel->sequence;
        }
    }
    return operators;
}

bool ha_has_lost_lines(const ha_attempt *attempt)
{
    HA_FOR (ha_rank, rank, attempt->ranks)
        if (rank->log.lost_lines || rank->log.partial)
            return true;
    return false;
}

void ha_job_plan(ha_job *job, int owners, ha_plan *plan)
{
    const ha_question *question = job->question;
    g_array_append_vals(plan->views, &(ha_view){question->position, question->context}, 1);
    g_autofree int64_t *loads = g_new0(int64_t, (size_t)owners);
    int64_t number = 0;
    HA_FOR (ha_attempt, attempt, job->attempts) {
        ha_class like = {.stalled = has_waits(attempt), .lossy = ha_has_lost_lines(attempt)};
        HA_FOR (ha_lane, lane, attempt->lanes) {
            like.lane = number++;
            like.shown = attempt == job->chosen && ha_same(lane->comm->name, question->comm) ? 0 : HA_NONE;
            if (lane->classes < 2 && like.shown == HA_NONE)
                continue;
            /* A lane stays with a process that has part of it, unless that one is the busier. */
            int64_t near = HA_AT(ha_party, lane->parties, 0)->channel->holder, other = like.lane % owners;
            like.owner = loads[near] <= loads[other] ? near : other;
            loads[like.owner] += add_classes(job, lane, like, plan);
        }
    }
    job->classes = plan->classes->len;
}
