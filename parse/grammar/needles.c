/* A literal of at least gram + stride - 1 bytes has one of its first `stride` grams at every stride-th position of a
 * text that holds it. So only those positions are hashed, and a hit is then compared in full. */
#include "needles.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "grams are the low bytes of a word");

enum { HASH_BITS = 17, BUCKETS = 4096, GROUP = 4, SHORTEST = 3, LONGEST_GRAM = 6 };

typedef struct {
    const char *text;
    uint32_t size, owner, offset, next; /* `next` chains a bucket, counted from 1 */
} gram_entry;

struct ha_needles {
    uint8_t occupied[1 << HASH_BITS];
    uint32_t buckets[BUCKETS];
    uint64_t multiplier;
    uint64_t case_bits; /* those that are not compared */
    size_t stride, owners;
    bool *always, any_always;
    GArray *entries;
};

static inline size_t hash_of(uint64_t multiplier, uint64_t case_bits, const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return (word | case_bits) * multiplier >> (64 - HASH_BITS);
}

static GArray *split_lists(ha_needles *needles, const char *const *lists)
{
    GArray *literals = g_array_new(FALSE, FALSE, sizeof(gram_entry));
    for (uint32_t owner = 0; owner < needles->owners; owner++) {
        for (const char *text = lists[owner], *end;; text = end + 1) {
            end = strchrnul(text, '\n');
            gram_entry literal = {text, (uint32_t)(end - text), owner, 0, 0};
            if (literal.size < SHORTEST)
                needles->any_always = needles->always[owner] = true;
            else
                g_array_append_val(literals, literal);
            if (!*end)
                break;
        }
    }
    return literals;
}

ha_needles *ha_needles_new(const char *const *lists, size_t owners, bool any_case)
{
    ha_needles *needles = g_new0(ha_needles, 1);
    needles->case_bits = any_case ? UINT64_C(0x2020202020202020) : 0;
    needles->owners = owners;
    needles->always = g_new0(bool, owners);
    needles->entries = g_array_new(FALSE, FALSE, sizeof(gram_entry));
    g_autoptr(GArray) literals = split_lists(needles, lists);

    size_t shortest = 16;
    for (guint i = 0; i < literals->len; i++)
        shortest = MIN(shortest, g_array_index(literals, gram_entry, i).size);
    size_t gram = MIN(LONGEST_GRAM, MAX(SHORTEST, shortest / 2 + 1));
    needles->stride = shortest - gram + 1;
    /* The shift drops the bytes past the gram from the product. */
    needles->multiplier = UINT64_C(0x9e3779b97f4a7c15) << (64 - 8 * gram);

    for (guint i = 0; i < literals->len; i++) {
        gram_entry entry = g_array_index(literals, gram_entry, i);
        for (; entry.offset < needles->stride; entry.offset++) {
            char padded[sizeof(uint64_t)] = {0};
            memcpy(padded, entry.text + entry.offset, gram);
            size_t hash = hash_of(needles->multiplier, needles->case_bits, padded), bucket = hash % BUCKETS;
            entry.next = needles->buckets[bucket];
            g_array_append_val(needles->entries, entry);
            needles->buckets[bucket] = needles->entries->len;
            needles->occupied[hash] = 1;
        }
    }
    return needles;
}

void ha_needles_free(ha_needles *needles)
{
    if (!needles)
        return;
    g_array_unref(needles->entries);
    g_free(needles->always);
    g_free(needles);
}

static bool holds(const ha_needles *needles, const gram_entry *entry, const char *at, const char *text, const char *end)
{
    if ((size_t)(at - text) < entry->offset || (size_t)(end - at) + entry->offset < entry->size)
        return false;
    const char *start = at - entry->offset;
    for (size_t i = entry->size; i--;)
        if ((uint8_t)(start[i] ^ entry->text[i]) & ~needles->case_bits)
            return false;
    return true;
}

/* Whether the gram at `at` is part of a literal. With `found`, it marks the owners of all such. */
static bool confirm(const ha_needles *needles, const char *at, const char *text, const char *end, bool *found)
{
    const gram_entry *entries = (const gram_entry *)(void *)needles->entries->data;
    bool any = false;
    size_t bucket = hash_of(needles->multiplier, needles->case_bits, at) % BUCKETS;
    for (uint32_t link = needles->buckets[bucket]; link && (found || !any); link = entries[link - 1].next) {
        if (!holds(needles, &entries[link - 1], at, text, end))
            continue;
        any = true;
        if (found)
            found[entries[link - 1].owner] = true;
    }
    return any;
}

/* Probes in groups, of which the last may reach past the end. */
static inline __attribute__((always_inline)) const char *search(const ha_needles *needles, uint64_t case_bits,
                                                                const char *text, const char *end, bool *found)
{
    const uint64_t multiplier = needles->multiplier;
    const size_t stride = needles->stride;
    for (const char *group = text; group < end; group += GROUP * stride) {
        unsigned hits = 0;
        __builtin_prefetch(group + 4096);
#pragma GCC unroll 4
        for (size_t i = GROUP; i--;)
            hits = 2 * hits + needles->occupied[hash_of(multiplier, case_bits, group + i * stride)];
        for (; G_UNLIKELY(hits); hits &= hits - 1) {
            const char *at = group + (size_t)__builtin_ctz(hits) * stride;
            if (at < end && confirm(needles, at, text, end, found) && !found)
                return at;
        }
    }
    return NULL;
}

const char *ha_needles_find(const ha_needles *needles, const char *text, const char *end)
{
    if (needles->any_always)
        return text;
    return needles->case_bits ? search(needles, needles->case_bits, text, end, NULL)
                              : search(needles, 0, text, end, NULL);
}

void ha_needles_owners(const ha_needles *needles, const char *text, const char *end, bool *found)
{
    memcpy(found, needles->always, needles->owners);
    search(needles, needles->case_bits, text, end, found);
}
