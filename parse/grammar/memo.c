/* Ranks log the same lines in the same order, so the shapes that followed the last one before are tried first.
 * Failing those, the line's shape is hashed. */
#include "memo.h"

#include <xxhash.h>

enum { ENTRY_BITS = 12, LONGEST_LINE = 2048, MOST_MATCHES = 8, FOLLOWERS = 2 };

typedef struct entry {
    uint64_t key;
    size_t size;
    ha_matches matches; /* owned, in one block with the shape */
    const char *shape;
    struct entry *followers[FOLLOWERS];
} entry;

struct ha_memo {
    ha_matcher *matcher;
    const ha_kernels *kernels;
    entry *last;
    char shape[LONGEST_LINE + HA_PADDING];
    entry entries[1 << ENTRY_BITS];
};

ha_memo *ha_memo_new(ha_matcher *matcher, const ha_kernels *kernels)
{
    ha_memo *memo = g_new0(ha_memo, 1);
    memo->matcher = matcher;
    memo->kernels = kernels;
    memo->last = memo->entries;
    return memo;
}

void ha_memo_free(ha_memo *memo)
{
    for (size_t i = 0; i < G_N_ELEMENTS(memo->entries); i++)
        g_free((void *)memo->entries[i].matches.items);
    g_free(memo);
}

static void remember(ha_memo *memo, entry *place, uint64_t key, size_t size, ha_matches matches)
{
    size_t bytes = matches.count * sizeof(ha_match);
    char *block = g_realloc((void *)place->matches.items, bytes + size);
    memcpy(mempcpy(block, matches.items, bytes), memo->shape, size);
    *place = (entry){key, size, {(ha_match *)(void *)block, matches.count}, block + bytes, {NULL}};
}

static ha_matches look_up(ha_memo *memo, const char *line, size_t size)
{
    if (size > LONGEST_LINE)
        return ha_match_line(memo->matcher, line, size, true);
    memo->kernels->blank_numbers(memo->shape, line, size);
    uint64_t key = XXH3_64bits(memo->shape, size);
    entry *found = &memo->entries[key >> (64 - ENTRY_BITS)], **followers = memo->last->followers;
    if (found->key != key) {
        ha_matches matches = ha_match_line(memo->matcher, line, size, true);
        if (matches.count > MOST_MATCHES)
            return matches;
        remember(memo, found, key, size, matches);
    }
    if (followers[0] != found) {
        followers[1] = followers[0];
        followers[0] = found;
    }
    return (memo->last = found)->matches;
}

ha_matches ha_memo_match(ha_memo *memo, const char *line, size_t size)
{
    for (int i = 0; i < FOLLOWERS && size >= HA_WIDEST_VECTOR; i++) {
        entry *follower = memo->last->followers[i];
        if (follower && follower->size == size && memo->kernels->has_shape(follower->shape, line, size))
            return (memo->last = follower)->matches;
    }
    return look_up(memo, line, size);
}
