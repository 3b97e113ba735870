#include "summary.h"

const char *const ha_event_names[HA_EV_KINDS] = {HA_EVENT_KINDS(HA_AS_NAME)};
const char *const ha_beat_names[HA_BEAT_KINDS] = {"ERROR CQE", "STUCK", "LOST", "other"};

static const ha_schema schemas[] = {HA_SUMMARY_TABLES(HA_AS_SCHEMA)};

ha_summary *ha_summary_new(void)
{
    ha_summary *summary = g_new0(ha_summary, 1);
    ha_store_init(&summary->store, schemas, G_N_ELEMENTS(schemas));
    summary->sequences = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    summary->first_beats = g_hash_table_new(NULL, NULL);
    return summary;
}

void ha_summary_free(ha_summary *summary)
{
    if (!summary)
        return;
    ha_store_clear(&summary->store);
    g_hash_table_unref(summary->sequences);
    g_hash_table_unref(summary->first_beats);
    g_free(summary);
}

static bool is_better_sample(const ha_beat *a, const ha_beat *b)
{
    if (!b->file || a->priority != b->priority)
        return !b->file || a->priority < b->priority;
    int order = g_strcmp0(a->file, b->file);
    return order ? order < 0 : a->line < b->line;
}

static ha_beat *samples_of(const ha_summary *summary, uint64_t event)
{
    size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(summary->first_beats, GSIZE_TO_POINTER(event)));
    return first ? HA_AT(ha_beat, summary->beats, first - 1) : NULL;
}

bool ha_summary_wants_beat(const ha_summary *summary, uint64_t event, uint64_t priority)
{
    const ha_beat *samples = samples_of(summary, event);
    return !samples || !samples[HA_BEAT_SAMPLES - 1].file || priority <= samples[HA_BEAT_SAMPLES - 1].priority;
}

void ha_summary_add_beat(ha_summary *summary, const ha_beat *beat)
{
    if (!samples_of(summary, beat->event)) {
        g_hash_table_insert(summary->first_beats, GSIZE_TO_POINTER(beat->event),
                            GSIZE_TO_POINTER(summary->beats->len + 1));
        for (int i = 0; i < HA_BEAT_SAMPLES; i++)
            ha_add_row(&summary->store, summary->beats);
    }
    ha_beat *samples = samples_of(summary, beat->event);
    int place = HA_BEAT_SAMPLES;
    for (; place > 0 && is_better_sample(beat, &samples[place - 1]); place--)
        if (place < HA_BEAT_SAMPLES)
            samples[place] = samples[place - 1];
    if (place == HA_BEAT_SAMPLES)
        return;
    ha_beat *kept = &samples[place];
    *kept = *beat;
    kept->server = ha_keep(&summary->store, beat->server);
    kept->informer_server = ha_keep(&summary->store, beat->informer_server);
    kept->file = ha_keep(&summary->store, beat->file);
    kept->text = ha_keep(&summary->store, beat->text);
}

void ha_summary_merge(ha_summary *into, ha_summary *from)
{
    HA_EACH (ha_beat, beat, from->beats)
        if (beat->file)
            ha_summary_add_beat(into, beat);
    g_array_set_size(from->beats, 0);

    GHashTableIter sequences;
    void *key, *sequence;
    for (g_hash_table_iter_init(&sequences, from->sequences); g_hash_table_iter_next(&sequences, &key, &sequence);)
        g_hash_table_insert(into->sequences, key, g_ptr_array_ref(sequence));
    ha_store_absorb(&into->store, &from->store);
    ha_summary_free(from);
}

bool ha_summary_merge_packed(ha_summary *into, ha_wire *in)
{
    g_autoptr(ha_summary) from = ha_summary_new();
    if (!ha_store_unpack(&from->store, in))
        return false;
    ha_summary_merge(into, g_steal_pointer(&from));
    return true;
}

void ha_summary_add_unread(ha_summary *summary, const char *file, const char *reason)
{
    ha_unread unread = {ha_keep(&summary->store, file), ha_keep(&summary->store, reason)};
    g_array_append_val(summary->unread, unread);
}

ha_log_process ha_blank_process(void)
{
    ha_log_process process = {HA_LOG_PROCESS_COLUMNS(HA_AS_BLANK)};
    process.lost_lines = process.console = process.partial = 0;
    return process;
}

void ha_process_absorb(ha_log_process *into, const ha_log_process *from)
{
    ha_fill(&into->pid, from->pid);
    ha_fill_text(&into->server, from->server);
    ha_fill(&into->device, from->device);
    ha_fill(&into->logic_device, from->logic_device);
    ha_fill_text(&into->device_ip, from->device_ip);
    ha_fill_text(&into->nic, from->nic);
    ha_fill(&into->job_rank, from->job_rank);
    into->first_time = ha_least(into->first_time, from->first_time);
    into->started = ha_least(into->started, from->started);
    into->last_time = MAX(into->last_time, from->last_time);
    into->progress = MAX(into->progress, from->progress);
    into->finished = MAX(into->finished, from->finished);
    into->recovered = MAX(into->recovered, from->recovered);
    into->lost_lines += from->lost_lines;
    into->partial |= from->partial;
}

bool ha_is_root_id(const char *name)
{
    const char *stamp = name ? strrchr(name, '_') : NULL;
    return stamp && strspn(stamp + 1, "0123456789") >= 10 && strpbrk(name, "%.:");
}
