#include "lines.h"

#include "records.h"

_Static_assert((int)HA_PADDING >= (int)HA_NEEDLE_OVERREAD, "lines are searched for needles where they lie");

/* The start of a plog's latest record, which dates the end of its process. */
typedef struct {
    size_t size;
    char text[HA_LONGEST_HEADER + HA_PADDING];
} last_record;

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

/* The text is followed by its line ending. */
static void read_one_line(ha_reader *reader, char *line, size_t size, bool try_site_rules)
{
    char *end = line + size;
    while (end > line && (end[-1] == '\r' || end[-1] == ' '))
        end--;
    const char *text = reader->is_plog ? line : plain_spaces(line, end);
    if (reader->is_plog && reader->current->process.first_time == HA_NONE && reader->line < HA_OPENING_LINES)
        ha_read_time_only(reader, text, (size_t)(end - text));
    ha_read_line(reader, text, (size_t)(end - text), try_site_rules);
    reader->line++;
}

/* How much of a line's end is read. Progress bars make long lines, but put no records in the part that is cut. */
static size_t kept_of_line(ha_reader *reader, const char *start, const char *end)
{
    if (end - start < HA_MAX_LINE)
        return (size_t)(end - start);
    const char *kept = end - (HA_MAX_LINE - 1), *carriage = memchr(start, '\r', (size_t)(kept - start));
    if (carriage && memmem(carriage, (size_t)(kept - carriage), "] HCCL(", strlen("] HCCL(")))
        reader->problem = "its lines end in CR alone; convert them with tr '\\r' '\\n'";
    return HA_MAX_LINE - 1;
}

/* Borrowed text may change at any moment, so whatever is looked at more than once is copied first. */
static void read_whole_lines(ha_reader *reader, const char *at, const char *end, bool borrowed)
{
    const char *site_line = next_site_line(reader, at, end);
    while (at < end) {
        if (may_use_kernels(reader) && (at = reader->kernels->run(reader, at, site_line)) >= end)
            break;
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        if (!newline)
            break;
        size_t size = kept_of_line(reader, at, newline);
        char *line = borrowed ? memcpy(reader->buffer, newline - size, size) : (char *)newline - size;
        line[size] = '\n';
        read_one_line(reader, line, size, at == site_line);
        if (at == site_line)
            site_line = next_site_line(reader, newline + 1, end);
        at = newline + 1;
    }
}

static void note_last_record(const char *start, const char *end, last_record *last)
{
    for (const char *line; end > start; end = line) {
        const char *before = memrchr(start, '\n', (size_t)(end - 1 - start));
        if (*(line = before ? before + 1 : start) == '[') {
            memcpy(last->text, line, last->size = MIN(HA_LONGEST_HEADER, (size_t)(end - 1 - line)));
            return;
        }
    }
}

static void read_batch(ha_reader *reader, const char *start, const char *end, bool borrowed, last_record *last)
{
    read_whole_lines(reader, start, end, borrowed);
    if (reader->is_plog)
        note_last_record(start, end, last);
}

static int64_t read_in_place(ha_reader *reader, ha_stream *text, last_record *last)
{
    int64_t bytes = 0;
    const char *lines;
    for (size_t size = HA_READ_SIZE; (lines = ha_stream_borrow_lines(text, &size)); size = HA_READ_SIZE) {
        read_batch(reader, lines, lines + size, true, last);
        bytes += (int64_t)size;
    }
    return bytes;
}

static int64_t read_through_buffer(ha_reader *reader, ha_stream *text, last_record *last)
{
    char *landing = reader->buffer + HA_MAX_LINE;
    size_t carried = 0;
    int64_t bytes = 0;
    for (bool ended = false; !ended;) {
        size_t size = ha_stream_read(text, landing, HA_READ_SIZE);
        bytes += (int64_t)size;
        ended = size == 0;
        if (ended && carried)
            landing[size++] = '\n';
        char *start = landing - carried, *end = landing + size;
        char *newline = memrchr(landing, '\n', size), *rest = newline ? newline + 1 : start;
        /* A template must not find a line ending in stale bytes. */
        memset(end, 0, HA_PADDING);
        read_batch(reader, start, rest, false, last);
        carried = kept_of_line(reader, rest, end);
        memmove(landing - carried, end - carried, carried);
    }
    return bytes;
}

int64_t ha_take_lines(ha_reader *reader, ha_stream *text)
{
    last_record last;
    last.size = 0;
    int64_t bytes = reader->options->patterns_only ? 0 : read_in_place(reader, text, &last);
    bytes += read_through_buffer(reader, text, &last);
    if (last.size)
        ha_read_time_only(reader, last.text, last.size);
    return bytes;
}
