#include "template.h"

#include <xxhash.h>

#include "reader.h"

enum { LONGEST_LINE = 1100, MOST_TEMPLATES = 4096 };

/* A line, and the values in it that may differ between lines of the same call. */
typedef struct {
    const char *text;
    size_t size, count;
    ha_span time, spans[HA_VALUES];
    ha_slot slots[HA_VALUES];
    uint32_t loose; /* a bit for each value that needs a slot */
} outline;

/* The field that starts at an offset, or HA_FIELD_COUNT. */
static ha_field field_at(const ha_match *match, size_t offset)
{
    for (uint64_t fields = match->present; fields; fields &= fields - 1) {
        ha_span span = match->fields[__builtin_ctzll(fields)];
        if (offset >= span.start && offset < (size_t)span.start + span.size)
            return (ha_field)__builtin_ctzll(fields);
    }
    return HA_FIELD_COUNT;
}

static void add_value(outline *line, size_t start, size_t size, ha_slot slot, bool loose)
{
    if (line->count == HA_VALUES)
        return;
    line->loose |= (uint32_t)loose << line->count;
    line->spans[line->count] = (ha_span){(uint16_t)start, (uint16_t)size};
    line->slots[line->count++] = slot;
}

/* Counts, the time taken, pointers, and numbers in brackets that no rule reads. */
static void find_values(outline *line, const ha_match *match, const ha_bound_call *call)
{
    const char *text = line->text;
    if (ha_has(match, HA_F_TOOK))
        add_value(line, match->fields[HA_F_TOOK].start, match->fields[HA_F_TOOK].size, HA_SLOT_IGNORED, true);
    ha_span opening = match->fields[ha_has(match, HA_F_TAG) ? HA_F_TAG : HA_F_VALUE];
    for (size_t at = (size_t)opening.start + opening.size + 1; at < line->size; at++) {
        if (text[at - 1] != '[')
            continue;
        size_t digits = strspn(text + at, G_CSET_DIGITS), hex = ha_pointer_digits(text, at + 2, line->size);
        ha_field field = field_at(match, at);
        bool is_read = call->role != HA_CALL_EXIT;
        bool is_excess = is_read && field == HA_F_RECV_COUNT && call->shape.op.recv_excess != HA_NONE;
        if (hex && field == HA_FIELD_COUNT && (text[at + hex + 3] == ',' || text[at + hex + 3] == '.'))
            add_value(line, at + 2, hex, HA_SLOT_POINTER, false);
        else if (digits && text[at + digits] == ']' && field == HA_FIELD_COUNT)
            add_value(line, at, digits, HA_SLOT_IGNORED, false);
        else if (field == HA_F_COUNT || field == HA_F_RECV_COUNT)
            add_value(line, at, digits,
                      is_read && field == call->count_field ? HA_SLOT_COUNT
                      : is_excess                           ? HA_SLOT_RECV_COUNT
                                                            : HA_SLOT_IGNORED,
                      is_excess);
    }
}

/* Equal for lines that differ only in their time and values. Nothing but speed depends on that, since a template
 * is drawn again from each line that it is bound by. */
static uint64_t key_of(const outline *line, const ha_bound_call *call)
{
    char rest[LONGEST_LINE], *end = mempcpy(rest, line->text, line->time.start);
    size_t from = (size_t)line->time.start + line->time.size;
    for (size_t i = 0; i <= line->count; i++) {
        ha_span span = i < line->count ? line->spans[i] : (ha_span){(uint16_t)line->size, 0};
        end = mempcpy(end, line->text + from, span.start - from);
        from = (size_t)span.start + span.size;
    }
    return XXH3_64bits_withSeed(rest, (size_t)(end - rest),
                                (call->comm ? g_str_hash(call->comm->name) : 0) + call->shape.hash_low);
}

static void allow(uint8_t *lows, uint8_t *spreads, ha_span span, char highest)
{
    for (size_t at = span.start; at < (size_t)span.start + span.size; at++) {
        if (highest == 'f' || g_ascii_isdigit(lows[at])) {
            lows[at] = '0';
            spreads[at] = (uint8_t)(highest - '0');
        }
    }
}

/* Cuts the line into segments at its loose values. Returns false if the template has no room for that. */
static bool draw(ha_template *template, const outline *line)
{
    uint8_t lows[LONGEST_LINE], spreads[LONGEST_LINE] = {0}, *ranges = template->ranges;
    size_t start = 0, segments = 1 + (size_t)__builtin_popcount(line->loose);
    if (segments > HA_SEGMENTS || 2 * (line->size + segments * HA_RANGE_BLOCK) > template->capacity)
        return false;
    memcpy(lows, line->text, line->size);
    allow(lows, spreads, line->time, '9');
    ha_segment *segment = template->segments;
    for (size_t i = 0; i <= line->count; i++) {
        ha_span span = i < line->count ? line->spans[i] : (ha_span){(uint16_t)line->size, 0};
        if (i < line->count && !(line->loose >> i & 1)) {
            if (line->slots[i] != HA_SLOT_COUNT)
                allow(lows, spreads, span, line->slots[i] == HA_SLOT_POINTER ? 'f' : '9');
            template->value_sizes[i] = span.size;
            continue;
        }
        *segment++ =
            (ha_segment){(uint16_t)(span.start - start), (uint16_t)(i < line->count ? line->slots[i] : HA_SLOT_END)};
        for (; start < span.start; start += HA_RANGE_BLOCK, ranges += 2 * HA_RANGE_BLOCK) {
            size_t size = MIN(HA_RANGE_BLOCK, span.start - start);
            memcpy(memset(ranges, 0, HA_RANGE_BLOCK), lows + start, size);
            memcpy(memset(ranges + HA_RANGE_BLOCK, UINT8_MAX, HA_RANGE_BLOCK), spreads + start, size);
        }
        start = (size_t)span.start + span.size;
    }
    template->loose = line->loose;
    template->time_offset = line->time.start;
    return true;
}

/* A known line that did not fit has another count, or a value of another length. That becomes a slot, if there is room.
 */
static bool loosen(ha_template *template, outline *line, int64_t count)
{
    line->loose |= template->loose;
    for (size_t i = 0; i < line->count; i++)
        line->loose |= (uint32_t)(line->spans[i].size != template->value_sizes[i] ||
                                  (line->slots[i] == HA_SLOT_COUNT && count != template->call.count))
                       << i;
    line->loose &= (1U << line->count) - 1;
    return draw(template, line);
}

static ha_template *make_template(const outline *line)
{
    size_t capacity = 2 * (line->size + HA_SEGMENTS * HA_RANGE_BLOCK);
    ha_template *template = g_aligned_alloc(1, sizeof *template + capacity, HA_RANGE_BLOCK);
    *template = (ha_template){.capacity = capacity};
    if (draw(template, line))
        return template;
    g_aligned_free(template);
    return NULL;
}

static void link_after_last(ha_reader *reader, ha_template *template)
{
    ha_template *last = reader->last_template;
    reader->last_template = template;
    if (!last)
        return;
    int place = 0;
    while (place < HA_SUCCESSORS - 1 && last->successors[place] && last->successors[place] != template)
        place++;
    last->successors[place] = template;
}

/* Whether the time has its usual form, and any recvCount follows the count that it is held against. */
static bool is_regular(const ha_match *match, const char *text)
{

    bool counts_in_order = !ha_has(match, HA_F_COUNT) || !ha_has(match, HA_F_RECV_COUNT) ||
                           match->fields[HA_F_COUNT].start < match->fields[HA_F_RECV_COUNT].start;
    return ha_is_usual_time(HA_FIELD_TEXT(match, text, HA_F_TIME)) && counts_in_order;
}

static void drop_templates(ha_reader *reader)
{
    reader->last_template = NULL;
    g_hash_table_remove_all(reader->templates);
    memset(reader->last_by_process, 0, sizeof reader->last_by_process);
}

/* NULL if the line is not fit for one. */
static ha_template *template_for(ha_reader *reader, const ha_match *match, const char *text, const ha_bound_call *call)
{
    const char *newline = rawmemchr(text + match->record.start + match->record.size, '\n');
    outline line = {text, (size_t)(newline + 1 - text), .time = match->fields[HA_F_TIME]};
    if (line.size > LONGEST_LINE || !is_regular(match, text))
        return NULL;
    find_values(&line, match, call);
    if (!reader->templates)
        reader->templates = g_hash_table_new_full(NULL, NULL, NULL, g_aligned_free);
    void *key = GSIZE_TO_POINTER(key_of(&line, call));
    ha_template *template = g_hash_table_lookup(reader->templates, key);
    if (template)
        return loosen(template, &line, call->count) ? template : NULL;
    if (g_hash_table_size(reader->templates) == MOST_TEMPLATES)
        drop_templates(reader);
    if ((template = make_template(&line)))
        g_hash_table_insert(reader->templates, key, template);
    return template;
}

void ha_learn_template(ha_reader *reader, const ha_match *match, const char *text, const ha_bound_call *call)
{
    ha_template *template = template_for(reader, match, text, call);
    if (!template)
        return;
    template->call = *call;
    template->binding = reader->binding;
    link_after_last(reader, template);
}
