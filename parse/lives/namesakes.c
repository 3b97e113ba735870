#include "namesakes.h"

#include <xxhash.h>

enum { SAME_THREAD = 100 };
#define CLOCK_SLACK (5 * HA_SECOND)
#define OTHER_HOSTS_SKEW (15 * HA_MINUTE)

static void *rank_key(const ha_named_comm *comm)
{
    return GSIZE_TO_POINTER(XXH3_64bits_withSeed(comm->name, strlen(comm->name), (uint64_t)comm->rank));
}

static GList *comms_of(const ha_fragment *fragment)
{
    return fragment->comms ? g_hash_table_get_values(fragment->comms) : NULL;
}

/* How much speaks for the fragment being this life's; negative if something rules it out. */
static int agreement(const ha_open_life *candidate, const ha_fragment *fragment)
{
    const ha_log_process *ours = &candidate->process, *theirs = &fragment->process;
    if (ha_text_clash(ours->server, theirs->server) || ha_clash(ours->device, theirs->device) ||
        ha_clash(ours->logic_device, theirs->logic_device) || ha_clash(ours->job_rank, theirs->job_rank))
        return -1;
    int64_t init_rank = fragment->secondary && candidate->latest ? candidate->latest->init_rank : HA_NONE;
    if (ha_clash(init_rank, fragment->init_rank))
        return -1;
    int score = init_rank != HA_NONE && init_rank == fragment->init_rank;
    g_autoptr(GList) comms = comms_of(fragment);
    for (const GList *item = comms; item; item = item->next) {
        const ha_named_comm *comm = item->data, *known = NULL;
        for (guint i = candidate->fragments->len; i-- && (!known || known->rank == HA_NONE);) {
            const ha_fragment *earlier = candidate->fragments->pdata[i];
            const ha_named_comm *found = earlier->comms ? g_hash_table_lookup(earlier->comms, comm->name) : NULL;
            known = found ? found : known;
        }
        if (known && ha_clash(known->rank, comm->rank))
            return -1;
        score += known && !ha_same(comm->name, HA_EARLIER_BATCH);
    }
    return score;
}

static bool shows_timeout(const ha_fragment *fragment)
{
    return fragment->event_counts[HA_EV_TASK] || fragment->event_counts[HA_EV_DEVICE_TIMEOUT];
}

/* The last timeout that a namesake logged before the fragment; HA_NONE if there is none. */
static int64_t failure_before(const ha_namesakes *all, const ha_fragment *fragment)
{
    int64_t last = HA_NONE;
    for (guint i = 0; fragment->channels->len && i < all->count; i++) {
        const ha_fragment *other = all->fragments[i];
        if (other->secondary && (shows_timeout(other) || other->event_counts[HA_EV_LINK]) &&
            other->process.last_time + HA_QUICKEST_RESTART < fragment->process.first_time)
            last = MAX(last, other->process.last_time);
    }
    return last;
}

/* Whether it works only in communicators that are new to the life, going by names that no two runs share. */
static bool has_other_roots(const ha_open_life *candidate, const ha_fragment *fragment)
{
    return fragment->channels->len && candidate->has_work &&
           ha_is_root_id(((ha_open_channel *)fragment->channels->pdata[fragment->channels->len - 1])->comm->name) &&
           agreement(candidate, fragment) == 0;
}

/* Whether a run log could be the next file of a life. A log rotates only when it is full. */
static bool continues(const ha_open_life *candidate, const ha_fragment *fragment, int64_t failure)
{
    const ha_fragment *latest = candidate->latest;
    if (!latest || fragment->process.first_time == HA_NONE || latest->process.first_time == HA_NONE)
        return true;
    int64_t pause = fragment->process.first_time - latest->process.last_time;
    bool starts_again = (fragment->fresh && candidate->has_work) || fragment->start_marks & candidate->start_marks;
    if (pause < -CLOCK_SLACK || starts_again || latest->file == fragment->file || candidate->after)
        return false;
    /* Operators that follow a timeout, with no recovery, are a restart's whose start-up lines were rotated away. */
    bool failed = failure > MAX(candidate->process.progress, candidate->process.first_time) &&
                  !fragment->event_counts[HA_EV_RESUME];
    if (pause > HA_QUICKEST_RESTART && (failed || has_other_roots(candidate, fragment)))
        return false;
    if (fragment->widest && ha_same(fragment->widest, ((ha_fragment *)candidate->fragments->pdata[0])->widest))
        return false;
    return latest->file_bytes >= fragment->file_bytes / 4 * 3 || (pause < HA_WAIT_REPORT_GAP && !fragment->fresh);
}

static const GPtrArray *candidates_for(const ha_namesakes *all, const ha_fragment *fragment)
{
    const GPtrArray *fewest = fragment->fresh && all->by_rank ? all->idle : all->lives;
    g_autoptr(GList) comms = all->by_rank ? comms_of(fragment) : NULL;
    for (const GList *item = comms; item; item = item->next) {
        const GPtrArray *list = g_hash_table_lookup(all->by_rank, rank_key(item->data));
        if (list && list->len < fewest->len && fragment->secondary)
            fewest = list;
    }
    return fewest;
}

static int by_beginning(const void *a, const void *b)
{
    return HA_ORDER((*(ha_open_life *const *)a)->process.first_time, (*(ha_open_life *const *)b)->process.first_time);
}

static bool follow_each_other(const GPtrArray *lives)
{
    for (guint i = 1; i < lives->len; i++) {
        const ha_log_process *before = &((ha_open_life *)lives->pdata[i - 1])->process,
                             *after = &((ha_open_life *)lives->pdata[i])->process;
        if (before->last_time >= after->first_time ||
            (ha_text_clash(before->server, after->server) && after->first_time - before->last_time < OTHER_HOSTS_SKEW))
            return false;
    }
    return true;
}

/* Of lives that a debug log agrees with equally, the one that it must belong to; else NULL. */
static ha_open_life *tell_apart(GPtrArray *lives, const ha_fragment *fragment)
{
    g_ptr_array_sort(lives, by_beginning);
    if (follow_each_other(lives))
        return lives->pdata[lives->len - 1];
    for (guint i = lives->len; fragment->process.server && i--;)
        if (!((ha_open_life *)lives->pdata[i])->has_debug_log &&
            ha_same(((ha_open_life *)lives->pdata[i])->process.server, fragment->process.server))
            return lives->pdata[i];
    ha_open_life *left = NULL;
    int count = 0;
    for (guint i = 0; i < lives->len; i++) {
        ha_open_life *each = lives->pdata[i];
        if (!each->has_debug_log && (shows_timeout(fragment) || !each->waited)) {
            left = each;
            count++;
        }
    }
    return count == 1 && fragment->last_error != HA_NONE ? left : NULL;
}

bool ha_is_history(const ha_open_life *candidate, const ha_fragment *fragment)
{
    return fragment->secondary && fragment->last_error != HA_NONE && candidate->earliest &&
           candidate->process.started == HA_NONE && candidate->process.progress > fragment->process.last_time &&
           fragment->process.last_time + HA_QUICKEST_RESTART < candidate->earliest->process.first_time;
}

/* Between two lives, errors are the end of the first and other lines the beginning of the second. */
static bool is_across_restart(const ha_open_life *candidate, const ha_fragment *fragment)
{
    int64_t time = fragment->process.first_time;
    if (candidate->after && (fragment->process.last_time >= candidate->after->earliest->process.first_time ||
                             (fragment->last_error == HA_NONE && time > candidate->process.last_time)))
        return true;
    return candidate->before && time != HA_NONE &&
           ((time <= candidate->before->process.last_time &&
             fragment->process.last_time < candidate->earliest->process.first_time) ||
            ha_is_history(candidate, fragment));
}

static int64_t operator_thread(const ha_fragment *fragment)
{
    return fragment && fragment->channels->len ? ((ha_open_channel *)fragment->channels->pdata[0])->thread : HA_NONE;
}

/* How far a run log begins from where the life's has ended. One that begins before is further than any other. */
static uint64_t gap_before(const ha_open_life *candidate, const ha_fragment *fragment)
{
    return (uint64_t)(fragment->process.first_time - candidate->process.last_time);
}

static ha_open_life *best_life(const ha_namesakes *all, const GPtrArray *candidates, const ha_fragment *fragment)
{
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    ha_open_life *nearest = NULL;
    int best_score = 0;
    int64_t failure = fragment->fresh || fragment->secondary ? HA_NONE : failure_before(all, fragment);
    for (guint i = 0; i < candidates->len; i++) {
        ha_open_life *candidate = candidates->pdata[i];
        bool too_old = fragment->process.first_time != HA_NONE &&
                       fragment->process.last_time + CLOCK_SLACK < candidate->process.started;
        if (fragment->secondary ? too_old || is_across_restart(candidate, fragment)
                                : !continues(candidate, fragment, failure))
            continue;
        /* Error lines are not exact about addresses, so with no rival they need not agree. */
        int score = fragment->secondary && all->lives->len == 1 ? 0 : agreement(candidate, fragment);
        if (score >= 0 && !fragment->secondary && operator_thread(fragment) != HA_NONE)
            score += SAME_THREAD * (operator_thread(fragment) == operator_thread(candidate->latest));
        if (score < best_score)
            continue;
        if (score > best_score)
            g_ptr_array_set_size(best, 0);
        if (!best->len || !nearest || gap_before(candidate, fragment) < gap_before(nearest, fragment))
            nearest = candidate;
        g_ptr_array_add(best, candidate);
        best_score = score;
    }
    return fragment->secondary && best->len > 1 ? tell_apart(best, fragment) : nearest;
}

/* A rotated run log may never name its rank, and is then in no list by rank. */
ha_open_life *ha_life_for(const ha_namesakes *all, const ha_fragment *fragment)
{
    enum { FEW_LIVES = 32 };
    const GPtrArray *likely = candidates_for(all, fragment);
    ha_open_life *found = best_life(all, likely, fragment);
    bool ask_all = !found && fragment->secondary && likely != all->lives && all->lives->len <= FEW_LIVES;
    return ask_all ? best_life(all, all->lives, fragment) : found;
}

bool ha_may_be_restart(const ha_open_life *last, const ha_fragment *fragment)
{
    return !fragment->secondary && !fragment->fresh && fragment->channels->len &&
           last->process.last_time < fragment->process.first_time && agreement(last, fragment) >= 0;
}

void ha_index_ranks(ha_namesakes *all, ha_open_life *owner, const ha_fragment *fragment)
{
    g_autoptr(GList) comms = comms_of(fragment);
    for (const GList *item = comms; item; item = item->next) {
        if (((ha_named_comm *)item->data)->rank == HA_NONE)
            continue;
        GPtrArray *list = g_hash_table_lookup(all->by_rank, rank_key(item->data));
        if (!list)
            g_hash_table_insert(all->by_rank, rank_key(item->data), list = g_ptr_array_new());
        if (!list->len || list->pdata[list->len - 1] != owner)
            g_ptr_array_add(list, owner);
    }
}
