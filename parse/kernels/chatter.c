/* Skips a plog's chatter. By the rules' scopes, a line means nothing unless it holds one of three anchors, each two
 * bytes four apart: "R...]" as in "[ERROR]", "e...!" as in "report timeout!", or "H...(" as in "HCCL(" and "HCCP(".
 * With only the last, a rule's needle must also follow. */
#include "kernels.h"

enum { ANCHOR_SPAN = 4, SHORTEST_TIME = sizeof "):2025-1-1-1:00:00" - 1 };

/* Zero where the anchor starts. */
static inline ha_vector anchor(ha_vector first, ha_vector second, uint8_t wanted_first, uint8_t wanted_second)
{
    return (first ^ ha_repeated(wanted_first)) | (second ^ ha_repeated(wanted_second));
}

static inline ha_vector sure_anchors(ha_vector first, ha_vector second)
{
    return ha_lesser(anchor(first, second, 'R', ']'), anchor(first, second, 'e', '!'));
}

static inline uint64_t below_lowest(uint64_t bits)
{
    return (bits - 1) & ~bits;
}

/* The first anchor, or `end`. */
static inline const char *next_anchor(const char *at, const char *end, int64_t *lines)
{
    for (;; at += HA_WIDTH) {
        ha_vector first = ha_held(ha_load(at)), second = ha_held(ha_load(at + ANCHOR_SPAN));
        ha_prefetch(at);
        uint64_t newlines = HA_EQUAL_BITS(first, ha_repeated('\n'));
        uint64_t stops = ha_where(ha_lesser(anchor(first, second, 'H', '('), sure_anchors(first, second)), 0);
        if (G_UNLIKELY(stops || end - at < HA_WIDTH)) {
            stops |= end - at < HA_WIDTH ? UINT64_C(1) << (end - at) : 0;
            *lines += __builtin_popcountll(newlines & below_lowest(stops));
            return at + __builtin_ctzll(stops);
        }
        *lines += __builtin_popcountll(newlines);
    }
}

/* The newline that ends the line; NULL if one of the sure anchors comes first. */
static inline const char *end_unless_sure(const char *at, const char *end)
{
    for (; at < end; at += HA_WIDTH) {
        ha_vector first = ha_held(ha_load(at));
        uint64_t stops =
            ha_where(ha_lesser(sure_anchors(first, ha_load(at + ANCHOR_SPAN)), first ^ ha_repeated('\n')), 0);
        if (stops) {
            at += __builtin_ctzll(stops);
            return at < end && *at == '\n' ? at : NULL;
        }
    }
    return NULL;
}

/* No message begins before the time that follows the header's first ")". */
static inline const char *earliest_message(const char *module)
{
    return module + __builtin_ctzll(ha_where(ha_load(module), ')') | UINT64_C(1) << (HA_WIDTH - 1)) + SHORTEST_TIME;
}

const char *HA_KERNEL(skip_chatter)(const ha_needles *needles, const char *start, const char *end, int64_t *line)
{
    int64_t lines = 0;
    const char *at = start;
    for (const char *newline; (at = next_anchor(at, end, &lines)) < end; at = newline + 1, lines++)
        if (!(newline = end_unless_sure(at, end)) || ha_needles_find(needles, earliest_message(at), newline))
            break;
    *line += lines;
    const char *before = lines ? memrchr(start, '\n', (size_t)(at - start)) : NULL;
    return before ? before + 1 : start;
}
