/* Joins the pieces of each operator sequence, file after file. */
#include <xxhash.h>

#include "life.h"

/* The communicator of the items at a fragment's head, if they are just those that the previous one still lacked. */
static const ha_named_comm *continued_batch(ha_life *self, const ha_fragment *previous, const ha_fragment *fragment)
{
    int64_t items = 0;
    for (guint i = 0; i < fragment->channels->len; i++) {
        const ha_open_channel *open = fragment->channels->pdata[i];
        items += ha_same(open->comm->name, HA_EARLIER_BATCH) ? open->piece->length : 0;
    }
    bool completes = previous && previous->batch && previous->batch_items == items;
    self->process.lost_lines += previous && items && !completes;
    return completes ? previous->batch : NULL;
}

static void add_channels(ha_life *self, const ha_fragment *previous, const ha_fragment *fragment, GHashTable *rows,
                         int holder)
{
    ha_summary *summary = self->summary;
    const ha_named_comm *continued = continued_batch(self, previous, fragment);
    for (guint i = 0; i < fragment->channels->len; i++) {
        ha_open_channel *open = fragment->channels->pdata[i];
        const ha_named_comm *comm = ha_same(open->comm->name, HA_EARLIER_BATCH) ? continued : open->comm;
        if (!comm || !open->piece->length)
            continue;
        ha_membership *membership = ha_membership_named(self, comm->name, open->piece->first_ms * HA_MILLISECOND);
        ha_fill(&membership->rank, comm->rank);
        const int64_t parts[] = {membership->ordinal, open->kind, open->peer, open->pair_tag};
        uint64_t key = XXH3_64bits_withSeed(parts, sizeof parts, self->process.id);
        if (!g_hash_table_contains(rows, GSIZE_TO_POINTER(key))) {
            ha_channel row = {self->process.id, membership->ordinal, open->kind,     open->peer,
                              open->pair_tag,   .holder = holder,    .sequence = key};
            g_hash_table_insert(rows, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(summary->channels->len));
            g_hash_table_insert(summary->sequences, GSIZE_TO_POINTER(key), ha_sequence_new());
            g_array_append_val(summary->channels, row);
        }
        ha_channel *row =
            HA_AT(ha_channel, summary->channels, GPOINTER_TO_SIZE(g_hash_table_lookup(rows, GSIZE_TO_POINTER(key))));
        row->last_time = open->piece->last_ms * HA_MILLISECOND;
        row->stream_switches += open->stream_switches;
        g_ptr_array_add(g_hash_table_lookup(summary->sequences, GSIZE_TO_POINTER(key)), g_steal_pointer(&open->piece));
    }
}

static void seal_channels(const ha_life *self, guint first)
{
    for (guint i = first; i < self->summary->channels->len; i++) {
        ha_channel *row = HA_AT(ha_channel, self->summary->channels, i);
        const ha_sequence *sequence = g_hash_table_lookup(self->summary->sequences, GSIZE_TO_POINTER(row->sequence));
        ha_fingerprint fingerprint = ha_sequence_fingerprint(sequence);
        row->length = ha_sequence_length(sequence);
        row->fingerprint_high = (uint64_t)(fingerprint >> 64);
        row->fingerprint_low = (uint64_t)fingerprint;
    }
}

void ha_join_channels(ha_life *self, const GPtrArray *fragments, int holder)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    guint first = self->summary->channels->len;
    for (guint i = 0; i < fragments->len; i++)
        add_channels(self, i ? fragments->pdata[i - 1] : NULL, fragments->pdata[i], rows, holder);
    seal_channels(self, first);
}
