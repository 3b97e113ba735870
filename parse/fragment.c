#include "fragment.h"

#include <xxhash.h>

#include "clock.h"
#include "limits_of_input.h"

enum { LONGEST_NAME = 255, MOST_TALLIES = 2 * HA_MAX_SITE_RULES };

void ha_blank_event(ha_event *event)
{
    *event = (ha_event){HA_EVENT_COLUMNS(HA_AS_BLANK)};
}

static void free_channel(void *data)
{
    ha_open_channel *channel = data;
    ha_piece_free(channel->piece);
    g_clear_pointer(&channel->shape_indexes, g_hash_table_unref);
    g_free(channel);
}

ha_fragment *ha_fragment_new(guint expected_events)
{
    ha_fragment *fragment = g_new0(ha_fragment, 1);
    fragment->process = ha_blank_process();
    fragment->init_rank = fragment->last_error = fragment->open_wait = HA_NONE;
    fragment->tallies = HA_ARRAY(ha_tally);
    fragment->events = g_array_sized_new(FALSE, FALSE, sizeof(ha_event), expected_events);
    fragment->channels = g_ptr_array_new_with_free_func(free_channel);
    return fragment;
}

void ha_fragment_free(ha_fragment *fragment)
{
    g_clear_pointer(&fragment->comms, g_hash_table_unref);
    g_clear_pointer(&fragment->by_key, g_hash_table_unref);
    g_array_unref(fragment->tallies);
    g_array_unref(fragment->events);
    g_ptr_array_unref(fragment->channels);
    g_free(fragment);
}

ha_named_comm *ha_fragment_comm(ha_fragment *fragment, ha_store *scratch, const char *name, size_t size)
{
    char key[LONGEST_NAME + 1];
    *(char *)mempcpy(key, name, MIN(size, LONGEST_NAME)) = '\0';
    if (!fragment->comms)
        fragment->comms = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    ha_named_comm *comm = g_hash_table_lookup(fragment->comms, key);
    if (comm || g_hash_table_size(fragment->comms) == HA_MAX_COMMS)
        return comm;
    comm = g_new(ha_named_comm, 1);
    *comm = (ha_named_comm){.name = g_string_chunk_insert(scratch->text, key), .rank = HA_NONE};
    g_hash_table_insert(fragment->comms, (void *)comm->name, comm);
    return comm;
}

ha_open_channel *ha_fragment_channel(ha_fragment *fragment, ha_named_comm *comm, int64_t kind, int64_t peer,
                                     int64_t pair_tag)
{
    const int64_t parts[] = {(int64_t)(intptr_t)comm, comm->generation, kind, peer, pair_tag};
    void *key = GSIZE_TO_POINTER(XXH3_64bits(parts, sizeof parts));
    if (!fragment->by_key)
        fragment->by_key = g_hash_table_new(NULL, NULL);
    ha_open_channel *channel = g_hash_table_lookup(fragment->by_key, key);
    if (channel || fragment->channels->len == HA_MAX_COMMS)
        return channel;
    channel = g_new(ha_open_channel, 1);
    *channel = (ha_open_channel){.piece = ha_piece_new(fragment->file),
                                 .comm = comm,
                                 .kind = kind,
                                 .peer = peer,
                                 .pair_tag = pair_tag,
                                 .shape_indexes = g_hash_table_new(NULL, NULL)};
    comm->has_operators = true;
    g_ptr_array_add(fragment->channels, channel);
    g_hash_table_insert(fragment->by_key, key, channel);
    return channel;
}

void ha_fragment_tally(ha_fragment *fragment, ha_store *scratch, const char *prefix, const char *name, size_t size)
{
    char key[2 * LONGEST_NAME];
    *(char *)mempcpy(stpcpy(key, prefix), name, MIN(size, LONGEST_NAME)) = '\0';
    HA_EACH (ha_tally, tally, fragment->tallies) {
        if (strcmp(tally->name, key) == 0) {
            tally->count++;
            return;
        }
    }
    ha_tally tally = {g_string_chunk_insert(scratch->text, key), 1};
    if (fragment->tallies->len < MOST_TALLIES)
        g_array_append_val(fragment->tallies, tally);
}

void ha_fragment_close(ha_fragment *fragment)
{
    ha_log_process *process = &fragment->process;
    for (guint i = 0; i < fragment->channels->len; i++) {
        ha_open_channel *channel = fragment->channels->pdata[i];
        ha_piece_trim(channel->piece);
        g_clear_pointer(&channel->shape_indexes, g_hash_table_unref);
        if (channel->piece->length)
            process->progress = MAX(process->progress, channel->piece->last_ms * HA_MILLISECOND);
    }
    process->last_time = MAX(process->last_time, process->progress);
    g_clear_pointer(&fragment->by_key, g_hash_table_unref);
}
