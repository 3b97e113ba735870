#include "stitch.h"

#include <xxhash.h>

#include "life.h"

enum { SAME_THREAD = 100 };
#define CLOCK_SLACK (5 * HA_SECOND)
#define OTHER_HOSTS_SKEW (15 * HA_MINUTE)

typedef struct life {
    ha_log_process process;
    struct life *before, *after; /* across a restart whose start-up lines were rotated away */
    GPtrArray *fragments;
    const ha_fragment *earliest, *latest; /* of its run log */
    bool has_work, has_debug_log, waited;
    unsigned start_marks; /* of its run log */
} life;

/* The lives of one pid under one root. */
typedef struct {
    GPtrArray *lives, *idle; /* idle ones have only started so far */
    GArray *failures;        /* when each debug log that shows a timeout ends */
    GHashTable *by_rank;     /* lists of lives, by communicator name and rank; NULL while there is one life */
} namesakes;

static int in_stitching_order(const void *a, const void *b)
{
    const ha_fragment *left = *(ha_fragment *const *)a, *right = *(ha_fragment *const *)b;
    HA_RETURN_UNLESS_TIED(strcmp(left->group, right->group));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->process.pid, right->process.pid));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->secondary, right->secondary));
    /* Those that name their rank go first, and the others find their process by elimination. */
    if (left->secondary)
        HA_RETURN_UNLESS_TIED(HA_ORDER(!left->comms, !right->comms));
    HA_RETURN_UNLESS_TIED(HA_ORDER((uint64_t)left->process.first_time, (uint64_t)right->process.first_time));
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->file_bytes, left->file_bytes));
    return strcmp(left->file, right->file);
}

static void *rank_key(const ha_named_comm *comm)
{
    return GSIZE_TO_POINTER(XXH3_64bits_withSeed(comm->name, strlen(comm->name), (uint64_t)comm->rank));
}

static GList *comms_of(const ha_fragment *fragment)
{
    return fragment->comms ? g_hash_table_get_values(fragment->comms) : NULL;
}

/* How much speaks for the fragment being this life's; negative if something rules it out. */
static int agreement(const life *candidate, const ha_fragment *fragment)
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

/* Operators that follow a timeout, with no recovery, are a restart's whose start-up lines were rotated away. */
static bool works_after_failure(const namesakes *all, const life *candidate, const ha_fragment *fragment)
{
    if (!fragment->channels->len || fragment->event_counts[HA_EV_RESUME])
        return false;
    HA_EACH (int64_t, failure, all->failures)
        if (*failure > MAX(candidate->process.progress, candidate->process.first_time) &&
            *failure + HA_QUICKEST_RESTART < fragment->process.first_time)
            return true;
    return false;
}

/* Whether it works only in communicators that are new to the life, going by names that no two runs share. */
static bool has_other_roots(const life *candidate, const ha_fragment *fragment)
{
    return fragment->channels->len && candidate->has_work &&
           ha_is_root_id(((ha_open_channel *)fragment->channels->pdata[fragment->channels->len - 1])->comm->name) &&
           agreement(candidate, fragment) == 0;
}

/* Whether a run log could be the next file of a life. A log rotates only when it is full. */
static bool continues(const namesakes *all, const life *candidate, const ha_fragment *fragment)
{
    const ha_fragment *latest = candidate->latest;
    if (!latest || fragment->process.first_time == HA_NONE || latest->process.first_time == HA_NONE)
        return true;
    int64_t pause = fragment->process.first_time - latest->process.last_time;
    bool starts_again = (fragment->fresh && candidate->has_work) || fragment->start_marks & candidate->start_marks;
    if (pause < -CLOCK_SLACK || starts_again || latest->file == fragment->file || candidate->after)
        return false;
    if (pause > HA_QUICKEST_RESTART &&
        (works_after_failure(all, candidate, fragment) || has_other_roots(candidate, fragment)))
        return false;
    if (fragment->widest && ha_same(fragment->widest, ((ha_fragment *)candidate->fragments->pdata[0])->widest))
        return false;
    return latest->file_bytes >= fragment->file_bytes / 4 * 3 || (pause < HA_WAIT_REPORT_GAP && !fragment->fresh);
}

static bool is_copy(const life *candidate, const ha_fragment *fragment)
{
    for (guint i = 0; i < candidate->fragments->len; i++) {
        const ha_fragment *other = candidate->fragments->pdata[i];
        if (other->secondary == fragment->secondary && other->file != fragment->file &&
            other->process.first_time == fragment->process.first_time && fragment->process.first_time != HA_NONE &&
            (g_str_has_prefix(other->file, fragment->file) || g_str_has_prefix(fragment->file, other->file)))
            return true;
    }
    return false;
}

static const GPtrArray *candidates_for(const namesakes *all, const ha_fragment *fragment)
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
    return HA_ORDER((*(life *const *)a)->process.first_time, (*(life *const *)b)->process.first_time);
}

static bool follow_each_other(const GPtrArray *lives)
{
    for (guint i = 1; i < lives->len; i++) {
        const ha_log_process *before = &((life *)lives->pdata[i - 1])->process,
                             *after = &((life *)lives->pdata[i])->process;
        if (before->last_time >= after->first_time ||
            (ha_text_clash(before->server, after->server) && after->first_time - before->last_time < OTHER_HOSTS_SKEW))
            return false;
    }
    return true;
}

/* Of lives that a debug log agrees with equally, the one that it must belong to; else NULL. */
static life *tell_apart(GPtrArray *lives, const ha_fragment *fragment)
{
    g_ptr_array_sort(lives, by_beginning);
    if (follow_each_other(lives))
        return lives->pdata[lives->len - 1];
    for (guint i = lives->len; fragment->process.server && i--;)
        if (!((life *)lives->pdata[i])->has_debug_log &&
            ha_same(((life *)lives->pdata[i])->process.server, fragment->process.server))
            return lives->pdata[i];
    life *left = NULL;
    int count = 0;
    for (guint i = 0; i < lives->len; i++) {
        life *each = lives->pdata[i];
        if (!each->has_debug_log && (shows_timeout(fragment) || !each->waited)) {
            left = each;
            count++;
        }
    }
    return count == 1 && fragment->last_error != HA_NONE ? left : NULL;
}

/* Whether a debug log ended before what is left of a rotated run log, which shows work. It is then that of an earlier
 * process with the same pid, or its errors were survived. */
static bool is_history(const life *candidate, const ha_fragment *fragment)
{
    return fragment->secondary && fragment->last_error != HA_NONE && candidate->earliest &&
           candidate->process.started == HA_NONE && candidate->process.progress > fragment->process.last_time &&
           fragment->process.last_time + HA_QUICKEST_RESTART < candidate->earliest->process.first_time;
}

/* Between two lives, errors are the end of the first and other lines the beginning of the second. */
static bool is_across_restart(const life *candidate, const ha_fragment *fragment)
{
    int64_t time = fragment->process.first_time;
    if (candidate->after && (fragment->process.last_time >= candidate->after->earliest->process.first_time ||
                             (fragment->last_error == HA_NONE && time > candidate->process.last_time)))
        return true;
    return candidate->before && time != HA_NONE &&
           ((time <= candidate->before->process.last_time &&
             fragment->process.last_time < candidate->earliest->process.first_time) ||
            is_history(candidate, fragment));
}

static int64_t operator_thread(const ha_fragment *fragment)
{
    return fragment && fragment->channels->len ? ((ha_open_channel *)fragment->channels->pdata[0])->thread : HA_NONE;
}

/* How far a run log begins from where the life's has ended. One that begins before is further than any other. */
static uint64_t gap_before(const life *candidate, const ha_fragment *fragment)
{
    return (uint64_t)(fragment->process.first_time - candidate->process.last_time);
}

static life *best_life(const namesakes *all, const GPtrArray *candidates, const ha_fragment *fragment)
{
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    life *latest = NULL;
    int best_score = 0;
    for (guint i = 0; i < candidates->len; i++) {
        life *candidate = candidates->pdata[i];
        bool too_old = fragment->process.first_time != HA_NONE &&
                       fragment->process.last_time + CLOCK_SLACK < candidate->process.started;
        if (fragment->secondary ? too_old || is_across_restart(candidate, fragment)
                                : !continues(all, candidate, fragment))
            continue;
        /* Error lines are not exact about addresses, so with no rival they need not agree. */
        int score = fragment->secondary && all->lives->len == 1 ? 0 : agreement(candidate, fragment);
        if (score >= 0 && !fragment->secondary && operator_thread(fragment) != HA_NONE)
            score += SAME_THREAD * (operator_thread(fragment) == operator_thread(candidate->latest));
        if (score < best_score)
            continue;
        if (score > best_score)
            g_ptr_array_set_size(best, 0);
        latest = !best->len || !latest || gap_before(candidate, fragment) < gap_before(latest, fragment) ? candidate
                                                                                                         : latest;
        g_ptr_array_add(best, candidate);
        best_score = score;
    }
    return fragment->secondary && best->len > 1 ? tell_apart(best, fragment) : latest;
}

/* A rotated run log may never name its rank, and is then in no list by rank. */
static life *life_for(const namesakes *all, const ha_fragment *fragment)
{
    enum { FEW_LIVES = 32 };
    const GPtrArray *likely = candidates_for(all, fragment);
    life *found = best_life(all, likely, fragment);
    bool ask_all = !found && fragment->secondary && likely != all->lives && all->lives->len <= FEW_LIVES;
    return ask_all ? best_life(all, all->lives, fragment) : found;
}

static void index_ranks(namesakes *all, life *owner, const ha_fragment *fragment)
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

static void free_life(void *data)
{
    g_ptr_array_unref(((life *)data)->fragments);
    g_free(data);
}

static life *begin_life(namesakes *all, const ha_fragment *fragment)
{
    if (all->lives->len == 1) {
        all->by_rank = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        life *first = all->lives->pdata[0];
        for (guint i = 0; i < first->fragments->len; i++)
            index_ranks(all, first, first->fragments->pdata[i]);
    }
    life *fresh = g_new0(life, 1);
    fresh->process = fragment->process;
    fresh->process.lost_lines = 0;
    fresh->fragments = g_ptr_array_new();
    life *last = all->lives->len ? all->lives->pdata[all->lives->len - 1] : NULL;
    if (last && !fragment->secondary && !fragment->fresh && fragment->channels->len &&
        last->process.last_time < fragment->process.first_time && agreement(last, fragment) >= 0) {
        fresh->before = last;
        last->after = fresh;
    }
    g_ptr_array_add(all->lives, fresh);
    if (!fragment->has_init && !fragment->channels->len)
        g_ptr_array_add(all->idle, fresh);
    return fresh;
}

static void extend_life(namesakes *all, life *owner, ha_fragment *fragment)
{
    g_ptr_array_add(owner->fragments, fragment);
    if (is_history(owner, fragment)) {
        g_array_set_size(fragment->events, 0);
        owner->process.recovered = MAX(owner->process.recovered, fragment->process.last_time);
        return;
    }
    if (!fragment->secondary && fragment->channels->len && owner->latest &&
        fragment->process.first_time - owner->latest->process.last_time > HA_QUICKEST_RESTART)
        owner->process.unbroken_since = fragment->process.first_time;
    ha_process_absorb(&owner->process, &fragment->process);
    /* A dying process may still log while its successor's device starts. */
    if (owner->before)
        owner->process.first_time = (owner->earliest ? owner->earliest : fragment)->process.first_time;
    owner->has_work |= fragment->has_init || fragment->channels->len;
    owner->start_marks |= fragment->secondary ? 0 : fragment->start_marks;
    owner->waited |= fragment->open_wait != HA_NONE;
    owner->has_debug_log |= fragment->secondary && fragment->last_error != HA_NONE;
    if (!fragment->secondary && fragment->process.first_time != HA_NONE) {
        owner->earliest = owner->earliest ? owner->earliest : fragment;
        owner->latest = fragment;
    }
    if (all->by_rank)
        index_ranks(all, owner, fragment);
}

static void stitch_namesakes(ha_fragment **fragments, guint count, ha_summary *summary, int holder)
{
    g_autoptr(GArray) failures = HA_ARRAY(int64_t);
    for (guint i = 0; i < count; i++)
        if (fragments[i]->secondary && (shows_timeout(fragments[i]) || fragments[i]->event_counts[HA_EV_LINK]))
            g_array_append_val(failures, fragments[i]->process.last_time);
    namesakes all = {g_ptr_array_new_with_free_func(free_life), g_ptr_array_new(), failures, NULL};
    for (guint i = 0; i < count; i++) {
        ha_fragment *fragment = fragments[i];
        if (all.lives->len && is_copy(all.lives->pdata[all.lives->len - 1], fragment))
            continue;
        /* Within one console file the reader has already told lives apart. */
        life *owner = fragment->process.console ? NULL : life_for(&all, fragment);
        extend_life(&all, owner ? owner : begin_life(&all, fragment), fragment);
    }
    for (guint i = 0; i < all.lives->len; i++) {
        const life *each = all.lives->pdata[i];
        ha_summarise_life(&each->process, each->fragments, summary, holder);
    }
    g_ptr_array_unref(all.lives);
    g_ptr_array_unref(all.idle);
    g_clear_pointer(&all.by_rank, g_hash_table_unref);
}

void ha_stitch(GPtrArray *fragments, ha_summary *summary, int holder)
{
    g_ptr_array_sort(fragments, in_stitching_order);
    ha_fragment **all = (ha_fragment **)fragments->pdata;
    for (guint first = 0, end; first < fragments->len; first = end) {
        for (end = first + 1; end < fragments->len && all[end]->process.pid == all[first]->process.pid &&
                              ha_same(all[end]->group, all[first]->group);)
            end++;
        stitch_namesakes(all + first, end - first, summary, holder);
    }
}
