#include "stitch.h"

#include "life.h"
#include "namesakes.h"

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

static bool is_copy(const ha_open_life *candidate, const ha_fragment *fragment)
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

static void free_life(void *data)
{
    g_ptr_array_unref(((ha_open_life *)data)->fragments);
    g_free(data);
}

static ha_open_life *begin_life(ha_namesakes *all, const ha_fragment *fragment)
{
    if (all->lives->len == 1) {
        all->by_rank = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        ha_open_life *first = all->lives->pdata[0];
        for (guint i = 0; i < first->fragments->len; i++)
            ha_index_ranks(all, first, first->fragments->pdata[i]);
    }
    ha_open_life *fresh = g_new0(ha_open_life, 1);
    fresh->process = fragment->process;
    fresh->process.lost_lines = 0;
    fresh->fragments = g_ptr_array_new();
    ha_open_life *last = all->lives->len ? all->lives->pdata[all->lives->len - 1] : NULL;
    if (last && ha_may_be_restart(last, fragment)) {
        fresh->before = last;
        last->after = fresh;
    }
    g_ptr_array_add(all->lives, fresh);
    if (!fragment->has_init && !fragment->channels->len)
        g_ptr_array_add(all->idle, fresh);
    return fresh;
}

static void extend_life(ha_namesakes *all, ha_open_life *owner, ha_fragment *fragment)
{
    g_ptr_array_add(owner->fragments, fragment);
    if (ha_is_history(owner, fragment)) {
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
        ha_index_ranks(all, owner, fragment);
}

static void stitch_namesakes(ha_fragment **fragments, guint count, ha_summary *summary, int holder)
{
    ha_namesakes all = {fragments, count, g_ptr_array_new_with_free_func(free_life), g_ptr_array_new(), NULL};
    for (guint i = 0; i < count; i++) {
        ha_fragment *fragment = fragments[i];
        if (all.lives->len && is_copy(all.lives->pdata[all.lives->len - 1], fragment))
            continue;
        /* Within one console file the reader has already told lives apart. */
        ha_open_life *owner = fragment->process.console ? NULL : ha_life_for(&all, fragment);
        extend_life(&all, owner ? owner : begin_life(&all, fragment), fragment);
    }
    for (guint i = 0; i < all.lives->len; i++) {
        const ha_open_life *each = all.lives->pdata[i];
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
