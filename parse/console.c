#include "console.h"

#include <xxhash.h>

#include "limits_of_input.h"

enum { LINES_BEFORE = 6, TRACEBACK_LINES = 40, LONGEST_LINE = 240, MOST_SPEAKERS = 1 << 16 };

static const char traceback_opening[] = "Traceback (most recent call last)";

typedef struct {
    int64_t line, time;
    char text[LONGEST_LINE + 1];
} spoken_line;

struct ha_speaker {
    const char *label;
    int64_t job_rank, pid;
    bool pid_from_file; /* grep's prefix names a plog, which wins over the header */
    ha_open_error open_error;
    ha_fragment *fragment; /* for what it prints outside any record */
    spoken_line *recent;   /* a ring of LINES_BEFORE */
    size_t spoken;
    GArray *traceback; /* of spoken_line: the latest, and the lines before it */
    bool in_traceback;
};

struct ha_console {
    ha_reader *reader;
    GHashTable *speakers, *fragments;
    GPtrArray *in_order;
    int64_t clock, file_rank;
};

static void free_speaker(void *data)
{
    ha_speaker *speaker = data;
    g_clear_pointer(&speaker->traceback, g_array_unref);
    g_free(speaker->recent);
    g_free(speaker);
}

ha_console *ha_console_new(ha_reader *reader)
{
    ha_console *console = g_new(ha_console, 1);
    *console = (ha_console){.reader = reader,
                            .speakers = g_hash_table_new(NULL, NULL),
                            .fragments = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            .in_order = g_ptr_array_new_with_free_func(free_speaker),
                            .clock = HA_NONE,
                            .file_rank = ha_rank_in_name(reader->file)};
    return console;
}

int64_t *ha_console_clock(ha_console *console)
{
    return &console->clock;
}

ha_open_error *ha_speaker_open_error(ha_speaker *speaker)
{
    return &speaker->open_error;
}

ha_speaker *ha_console_speaker(ha_console *console, const char *line, size_t size, size_t *text)
{
    ha_reader *reader = console->reader;
    ha_match prefix;
    prefix.present = 0;
    *text = size ? (size_t)MAX(0, ha_match_pattern(reader->matcher, reader->rules->prefix, line, 0, size, &prefix)) : 0;
    ha_span label = ha_has(&prefix, HA_F_NAME) ? prefix.fields[HA_F_NAME] : (ha_span){0, 0};
    int64_t ids[] = {ha_number_below(&prefix, line, HA_F_JOB_RANK, HA_MAX_RANKS),
                     ha_number_below(&prefix, line, HA_F_PID, INT32_MAX)};
    void *key = GSIZE_TO_POINTER(XXH3_64bits_withSeed(line + label.start, label.size, XXH3_64bits(ids, sizeof ids)));

    ha_speaker *speaker = g_hash_table_lookup(console->speakers, key);
    if (speaker || console->in_order->len == MOST_SPEAKERS)
        return speaker ? speaker : console->in_order->pdata[0];
    speaker = g_new0(ha_speaker, 1);
    speaker->label = ha_format(&reader->scratch, "%s\n%.*s", reader->file, label.size, line + label.start);
    speaker->job_rank = ids[0] != HA_NONE ? ids[0] : console->file_rank;
    speaker->pid = ids[1];
    speaker->pid_from_file = ids[1] != HA_NONE;
    g_hash_table_insert(console->speakers, key, speaker);
    g_ptr_array_add(console->in_order, speaker);
    return speaker;
}

static ha_fragment **slot_at(ha_console *console, void *key)
{
    ha_fragment **slot = g_hash_table_lookup(console->fragments, key);
    if (!slot)
        g_hash_table_insert(console->fragments, key, slot = g_new0(ha_fragment *, 1));
    return slot;
}

ha_fragment **ha_console_fragment(ha_console *console, ha_speaker *speaker, const ha_match *match, const char *line)
{
    ha_reader *reader = console->reader;
    int64_t pid = speaker->pid_from_file || !match ? speaker->pid : ha_number_below(match, line, HA_F_PID, INT32_MAX);
    ha_fragment **slot = &speaker->fragment;
    if (pid != HA_NONE) {
        void *key = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(speaker->label) * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)pid);
        slot = slot_at(console, key);
        /* One process prints with and without a rank prefix, but two ranks are two processes. */
        if (*slot && ha_clash((*slot)->process.job_rank, speaker->job_rank))
            slot = slot_at(console, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(key) + ((size_t)(speaker->job_rank + 1) << 32)));
    }
    /* With neither pid nor rank, each error record may be another process's. */
    bool anonymous_record = match && pid == HA_NONE && speaker->job_rank == HA_NONE;
    if (!*slot || anonymous_record)
        *slot = ha_reader_add_fragment(reader, speaker->label, pid);
    if (!*slot)
        return NULL;
    ha_fill(&(*slot)->process.job_rank, speaker->job_rank);
    return slot;
}

static void copy_recent(const ha_speaker *speaker, GArray *lines)
{
    for (size_t i = speaker->spoken - MIN(speaker->spoken, LINES_BEFORE); i < speaker->spoken; i++)
        g_array_append_val(lines, speaker->recent[i % LINES_BEFORE]);
}

void ha_console_remember(ha_console *console, ha_speaker *speaker, const char *text, size_t size)
{
    if (size == 0)
        return;
    if (!speaker->recent) {
        speaker->recent = g_new(spoken_line, LINES_BEFORE);
        speaker->traceback = g_array_new(FALSE, FALSE, sizeof(spoken_line));
    }
    if (size >= strlen(traceback_opening) && memcmp(text, traceback_opening, strlen(traceback_opening)) == 0) {
        g_array_set_size(speaker->traceback, 0);
        copy_recent(speaker, speaker->traceback);
        speaker->in_traceback = true;
    } else if (speaker->in_traceback && *text != ' ') {
        speaker->in_traceback = false; /* this line is the exception itself */
    } else if (!speaker->in_traceback) {
        spoken_line *line = &speaker->recent[speaker->spoken++ % LINES_BEFORE];
        line->line = console->reader->line + 1;
        line->time = console->clock;
        *(char *)mempcpy(line->text, text, MIN(size, LONGEST_LINE)) = '\0';
        return;
    }
    /* The innermost frames come last, and matter most. */
    if (speaker->traceback->len == LINES_BEFORE + TRACEBACK_LINES)
        g_array_remove_index(speaker->traceback, LINES_BEFORE + 1);
    spoken_line line = {console->reader->line + 1, console->clock, ""};
    memcpy(line.text, text, MIN(size, LONGEST_LINE));
    g_array_append_val(speaker->traceback, line);
    speaker->spoken = 0;
}

static void add_excerpt(ha_console *console, const ha_speaker *speaker)
{
    ha_summary *summary = console->reader->summary;
    /* Much talk after a traceback means that the process lived on. */
    if (!speaker->traceback->len || speaker->spoken > TRACEBACK_LINES) {
        g_array_set_size(speaker->traceback, 0);
        copy_recent(speaker, speaker->traceback);
    }
    HA_EACH (spoken_line, line, speaker->traceback) {
        ha_excerpt excerpt = {.label = ha_keep(&summary->store, strchr(speaker->label, '\n') + 1),
                              .job_rank = speaker->job_rank,
                              .time = line->time,
                              .file = ha_keep(&summary->store, console->reader->file),
                              .line = line->line,
                              .text = ha_keep(&summary->store, line->text)};
        g_array_append_val(summary->excerpts, excerpt);
    }
}

void ha_console_finish(ha_console *console)
{
    for (guint i = 0; i < console->in_order->len; i++)
        if (((ha_speaker *)console->in_order->pdata[i])->recent)
            add_excerpt(console, console->in_order->pdata[i]);
    g_hash_table_unref(console->speakers);
    g_hash_table_unref(console->fragments);
    g_ptr_array_unref(console->in_order);
    g_free(console);
}
