#include "reader.h"

#include <xxhash.h>

#include "console.h"
#include "limits_of_input.h"
#include "records.h"
#include "template.h"

/* Reads fit the second-level cache. They land on a page boundary, after the end of the previous read's last line. */
enum { READ_SIZE = 128 * 1024, PAGE = 4096, LONGEST_HEADER = 256, START_UP_EVENTS = 64 };

ha_reader *ha_reader_new(const ha_parse_options *options)
{
    ha_reader *reader = g_new0(ha_reader, 1);
    reader->options = options;
    reader->last_of_process = reader->last_by_process;
    reader->rules = options->rules;
    reader->kernels = ha_best_kernels();

    reader->matcher = ha_matcher_new(options->rules);
    reader->memo = ha_memo_new(reader->matcher, reader->kernels);
    reader->buffer = g_aligned_alloc0(1, HA_MAX_LINE + READ_SIZE + PAGE, PAGE);
    reader->site_matches = g_new0(bool, options->rules->site.count + 1);
    reader->summary = ha_summary_new();
    reader->fragments = g_ptr_array_new_with_free_func((GDestroyNotify)ha_fragment_free);
    ha_store_init(&reader->scratch, NULL, 0);
    return reader;
}

ha_summary *ha_reader_finish(ha_reader *reader)
{
    ha_summary *summary = reader->summary;
    ha_memo_free(reader->memo);
    ha_matcher_free(reader->matcher);
    g_clear_pointer(&reader->templates, g_hash_table_unref);
    g_aligned_free(reader->buffer);
    g_free(reader->site_matches);
    g_ptr_array_unref(reader->fragments);
    ha_store_clear(&reader->scratch);
    g_free(reader);
    return summary;
}

ha_fragment *ha_reader_add_fragment(ha_reader *reader, const char *group, int64_t pid)
{
    if (reader->fragments->len - reader->first_fragment == HA_MAX_PROCESSES_IN_FILE) {
        reader->problem = "more processes in one file than the limit";
        return NULL;
    }
    ha_fragment *fragment = ha_fragment_new(reader->is_plog && !reader->name.secondary ? START_UP_EVENTS : 0);
    fragment->process.id =
        XXH3_64bits_withSeed(reader->file, strlen(reader->file), reader->fragments->len - reader->first_fragment);
    fragment->process.node = reader->name.node;
    fragment->process.pid = pid;
    fragment->process.console = !reader->is_plog;
    fragment->file = reader->file;
    fragment->group = group;
    fragment->secondary = reader->name.secondary;
    g_ptr_array_add(reader->fragments, fragment);
    return fragment;
}

/* The start of the first line that a site rule may match, or `end`. */
static const char *next_site_line(const ha_reader *reader, const char *at, const char *end)
{
    if (!reader->rules->site.count || at == end)
        return end;
    const char *needle = reader->options->patterns_only ? at : ha_needles_find(reader->rules->site.needles, at, end);
    if (!needle)
        return end;
    const char *before = memrchr(at, '\n', (size_t)(needle - at));
    return before ? before + 1 : at;
}

static bool may_use_kernels(const ha_reader *reader)
{
    if (reader->options->patterns_only || reader->after_event)
        return false;
    return !reader->is_plog || (reader->line >= HA_OPENING_LINES && !reader->open_error.fragment);
}

/* Text copied from a web page has no-break spaces. Returns the line's new start; its end stays where it is. */
static const char *plain_spaces(char *line, char *end)
{
    if (!memchr(line, 0xc2, (size_t)(end - line)))
        return line;
    char *kept = end;
    while (end > line) {
        bool no_break = end - line >= 2 && memcmp(end - 2, "\xc2\xa0", 2) == 0;
        end -= 1 + no_break;
        *--kept = (char)(no_break ? ' ' : *end);
    }
    return kept;
}

static void read_whole_lines(ha_reader *reader, const char *at, const char *end)
{
    const char *site_line = next_site_line(reader, at, end);

    while (at < end) {
        if (may_use_kernels(reader) && (at = reader->kernels->run(reader, at, site_line)) == end)
            break;
        const char *newline = rawmemchr(at, '\n'), *text = newline - MIN(newline - at, HA_MAX_LINE - 1),
                   *text_end = newline;
        while (text_end > text && (text_end[-1] == '\r' || text_end[-1] == ' '))
            text_end--;
        if (!reader->is_plog)
            text = plain_spaces((char *)text, (char *)text_end);
        if (reader->is_plog && reader->current->process.first_time == HA_NONE && reader->line < HA_OPENING_LINES)
            ha_read_time_only(reader, text, (size_t)(text_end - text));
        ha_read_line(reader, text, (size_t)(text_end - text), at == site_line);
        reader->line++;
        if (at == site_line)
            site_line = next_site_line(reader, newline + 1, end);
        at = newline + 1;
    }
}

/* Returns the number of bytes read. */
static int64_t read_stream(ha_reader *reader, ha_stream *stream)
{
    char *landing = reader->buffer + HA_MAX_LINE;
    char last_line[LONGEST_HEADER + HA_PADDING];
    size_t carried = 0, last_size = 0;
    int64_t bytes = 0;
    for (bool ended = false; !ended;) {
        size_t size = ha_stream_read(stream, landing, READ_SIZE);
        bytes += (int64_t)size;
        ended = size == 0;
        if (ended && carried)
            landing[size++] = '\n';
        char *start = landing - carried, *end = landing + size;
        char *newline = memrchr(landing, '\n', size), *rest = newline ? newline + 1 : start;
        /* A template must not find a line ending in stale bytes. */
        memset(end, 0, HA_PADDING);
        read_whole_lines(reader, start, rest);
        if (newline) {
            const char *before = memrchr(start, '\n', (size_t)(newline - start)), *line = before ? before + 1 : start;
            if (*line == '[')
                memcpy(last_line, line, last_size = MIN(LONGEST_HEADER, (size_t)(newline - line)));
        }
        carried = MIN((size_t)(end - rest), HA_MAX_LINE - 1);
        memmove(landing - carried, end - carried, carried);
    }
    if (reader->is_plog && last_size)
        ha_read_time_only(reader, last_line, last_size);
    return bytes;
}

void ha_read_lines(ha_reader *reader, const char *path, ha_stream *text)
{
    reader->file = g_string_chunk_insert(reader->scratch.text, path);
    reader->name = ha_read_log_name(reader->file, reader->scratch.text);
    reader->is_plog = reader->name.pid != HA_NONE;
    reader->line = 0;
    reader->problem = NULL;
    reader->open_error.fragment = NULL;
    reader->first_fragment = reader->fragments->len;
    if (reader->is_plog)
        reader->current = ha_reader_add_fragment(reader, reader->name.root, reader->name.pid);
    else
        reader->console = ha_console_new(reader);

    int64_t bytes = read_stream(reader, text);
    if (reader->is_plog && reader->current->process.first_time == HA_NONE && bytes > LONGEST_HEADER)
        reader->problem = "it holds no log record, as when a crash has zeroed it";

    ha_unbind_templates(reader);
    g_clear_pointer(&reader->console, ha_console_finish);
    for (guint i = reader->first_fragment; i < reader->fragments->len; i++) {
        ha_fragment *fragment = reader->fragments->pdata[i];
        fragment->file_bytes = bytes;
        fragment->process.partial = reader->problem != NULL;
        ha_fragment_close(fragment);
    }
    if (reader->problem)
        ha_summary_add_unread(reader->summary, path, reader->problem);
    if (!reader->summary->volumes->len)
        g_array_append_vals(reader->summary->volumes, &(ha_volume){0}, 1);
    ha_volume *volume = HA_AT(ha_volume, reader->summary->volumes, 0);
    *volume = (ha_volume){volume->files + 1, volume->bytes + bytes, volume->lines + reader->line};
}
