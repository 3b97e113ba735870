#include "job.h"

#include <inttypes.h>

enum { RANGES_LISTED = 12, PLACES_LISTED = 4 };

ha_rank *ha_rank_new(ha_job *job, const ha_log_process *log)
{
    ha_rank *rank = g_new(ha_rank, 1);
    *rank = (ha_rank){*log,
                      .rank = HA_NONE,
                      .row = HA_NONE,
                      .members = g_ptr_array_new(),
                      .events = g_ptr_array_new(),
                      .settings = g_ptr_array_new(),
                      .counts = g_ptr_array_new()};
    g_ptr_array_add(job->ranks, rank);
    return rank;
}

static void free_rank(void *data)
{
    ha_rank *rank = data;
    g_ptr_array_unref(rank->members);
    g_ptr_array_unref(rank->events);
    g_ptr_array_unref(rank->settings);
    g_ptr_array_unref(rank->counts);
    g_free(rank);
}

static void free_comm(void *data)
{
    g_ptr_array_unref(((ha_comm *)data)->members);
    g_free(data);
}

static void free_lane(void *data)
{
    g_array_unref(((ha_lane *)data)->parties);
    g_free(data);
}

ha_attempt *ha_attempt_new(void)
{
    ha_attempt *attempt = g_new(ha_attempt, 1);
    *attempt = (ha_attempt){.first_time = HA_NONE,
                            .last_time = HA_NONE,
                            .stall = HA_NONE,
                            .ranks = g_ptr_array_new(),
                            .comms = g_ptr_array_new_with_free_func(free_comm),
                            .sightings = g_ptr_array_new(),
                            .lanes = g_ptr_array_new(),
                            .by_address = g_hash_table_new(NULL, NULL),
                            .absent = g_hash_table_new(NULL, NULL),
                            .timeline = HA_ARRAY(ha_moment_row)};
    return attempt;
}

static void free_attempt(void *data)
{
    ha_attempt *attempt = data;
    g_ptr_array_unref(attempt->ranks);
    g_ptr_array_unref(attempt->comms);
    g_ptr_array_unref(attempt->sightings);
    g_ptr_array_unref(attempt->lanes);
    g_hash_table_unref(attempt->by_address);
    g_hash_table_unref(attempt->absent);
    g_clear_pointer(&attempt->findings, g_ptr_array_unref);
    g_array_unref(attempt->timeline);
    g_free(attempt);
}

/* The latest attempt in the time asked for. One that never used HCCL is chosen only if there is no other. */
static ha_attempt *choose_attempt(const ha_job *job)
{
    ha_attempt *chosen = NULL;
    HA_FOR (ha_attempt, attempt, job->attempts) {
        if ((job->question->since != HA_NONE && attempt->last_time < job->question->since) ||
            (job->question->until != HA_NONE && attempt->first_time > job->question->until))
            continue;
        if (!chosen || attempt->has_hccl || !chosen->has_hccl)
            chosen = attempt;
    }
    return chosen;
}

static void hand_out_sightings(ha_job *job)
{
    HA_EACH (ha_beat, beat, job->summary->beats) {
        const ha_rank *observer = beat->file ? g_hash_table_lookup(job->by_id, GSIZE_TO_POINTER(beat->process)) : NULL;
        if (observer && observer->attempt)
            g_ptr_array_add(observer->attempt->sightings, beat);
    }
}

ha_job *ha_job_new(ha_summary *summary, const ha_question *question, GError **error)
{
    g_autoptr(ha_job) job = g_new(ha_job, 1);
    *job = (ha_job){summary,
                    question,
                    g_ptr_array_new_with_free_func(free_rank),

                    g_ptr_array_new_with_free_func(free_attempt),
                    g_ptr_array_new_with_free_func(free_lane),
                    .by_id = g_hash_table_new(NULL, NULL),
                    .ranks_with_traceback = g_hash_table_new(NULL, NULL)};
    ha_gather_ranks(job);
    ha_find_attempts(job);
    if (!job->attempts->len) {
        ha_fail(error, "no HCCL or CANN logs found in %s", question->inputs);
        return NULL;
    }
    if (!(job->chosen = choose_attempt(job))) {
        ha_fail(error, "no attempt ran in the time given: the logs go from %s to %s",
                ha_time_to_seconds(((ha_attempt *)job->attempts->pdata[0])->first_time).text,
                ha_time_to_seconds(((ha_attempt *)job->attempts->pdata[job->attempts->len - 1])->last_time).text);
        return NULL;
    }
    hand_out_sightings(job);
    HA_FOR (ha_attempt, attempt, job->attempts) {
        ha_find_addresses(attempt);
        ha_find_comms(attempt);
        ha_find_lanes(job, attempt);
    }
    return g_steal_pointer(&job);
}

void ha_job_free(ha_job *job)
{
    if (!job)
        return;
    g_ptr_array_unref(job->ranks);
    HA_EACH (ha_member, member, job->members)
        g_clear_pointer(&member->channels, g_ptr_array_unref);
    g_array_unref(job->members);
    g_ptr_array_unref(job->attempts);
    g_ptr_array_unref(job->lanes);
    g_hash_table_unref(job->by_id);
    g_hash_table_unref(job->ranks_with_traceback);
    g_free(job->outcomes);
    g_free(job);
}

bool ha_uses_hccl(const ha_rank *rank)
{
    if (rank->members->len || rank->log.server)
        return true;
    HA_FOR (ha_event, event, rank->events)
        if (event->kind >= HA_EV_TASK && event->kind < HA_EV_OWN_ERROR)
            return true;
    HA_FOR (ha_log_setting, setting, rank->settings)
        if (g_str_has_prefix(setting->name, "HCCL_"))
            return true;
    HA_FOR (ha_log_count, count, rank->counts)
        if (g_str_has_prefix(count->name, HA_OPERATOR_COUNT_PREFIX))
            return true;
    return false;
}

ha_member *ha_widest_member(const ha_rank *rank)
{
    ha_member *widest = NULL;
    HA_FOR (ha_member, member, rank->members)
        widest = member->log.size > (widest ? widest->log.size : 0) ? member : widest;
    return widest;
}

static int against_rank(const void *wanted, const void *item)
{
    return HA_ORDER(*(const uint64_t *)wanted, (uint64_t)(*(ha_member *const *)item)->log.rank);
}

ha_member *ha_member_at(const ha_comm *comm, int64_t comm_rank)
{
    if (comm->ambiguous || comm_rank < 0)
        return NULL;
    ha_member **found = bsearch(&comm_rank, comm->members->pdata, comm->members->len, sizeof(void *), against_rank);
    return found ? *found : NULL;
}

ha_member *ha_member_of(const ha_rank *rank, const ha_comm *comm)
{
    HA_FOR (ha_member, member, rank->members)
        if (member->comm == comm)
            return member;
    return NULL;
}

const char *ha_setting(const ha_rank *rank, const char *name)
{
    HA_FOR (ha_log_setting, setting, rank->settings)
        if (ha_same(setting->name, name))
            return setting->value;
    return NULL;
}

const char *ha_rank_list(const ha_job *job, const GPtrArray *ranks)
{
    g_autoptr(GArray) numbers = HA_ARRAY(int64_t);
    g_autoptr(GString) places = g_string_new(NULL);
    int unnumbered = 0;
    HA_FOR (ha_rank, rank, ranks) {
        if (rank->rank != HA_NONE) {
            g_array_append_val(numbers, rank->rank);
        } else if (unnumbered++ < PLACES_LISTED) {
            const char *host = rank->log.server ? rank->log.server : rank->log.node;
            g_string_append_printf(places, ",%s", host ? host : "?");
            if (ha_device_of(rank) != HA_NONE)
                g_string_append_printf(places, "/%" PRId64, ha_device_of(rank));
            else if (rank->log.pid != HA_NONE)
                g_string_append_printf(places, ":pid%" PRId64, rank->log.pid);
        }
    }
    g_autofree char *ranges = ha_ranges(numbers, RANGES_LISTED);
    return ha_format(ha_text_of(job), "%s%s%s", ranges, places->str + (places->len && !*ranges),
                     unnumbered > PLACES_LISTED ? ",..." : "");
}
