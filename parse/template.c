#include "template.h"

#include <xxhash.h>

#include "reader.h"

enum { LONGEST_LINE = 1100, MOST_TEMPLATES = 4096, FULL_TIME = sizeof "2025-11-04-05:47:01.305.623" - 1 };

/* A line as (lowest value, spread) pairs, before it is cut into segments. */
typedef struct {
    uint8_t low[LONGEST_LINE], spread[LONGEST_LINE];
    size_t size;
} outline;

static void allow(outline *shape, size_t start, size_t size, char low, char high)
{
    memset(shape->low + start, low, size);
    memset(shape->spread + start, high - low, size);
}

static void fix(outline *shape, const char *line, ha_span span)
{
    memcpy(shape->low + span.start, line + span.start, span.size);
    memset(shape->spread + span.start, 0, span.size);
}

/* Digits and pointers may vary, except in the launcher's prefix and in fields that were read. */
static void draw_outline(outline *shape, const ha_match *match, const char *line)
{
    fix(shape, line, (ha_span){0, (uint16_t)shape->size});
    for (size_t at = match->record.start; at < shape->size; at++) {
        if (!g_ascii_isdigit(line[at]) && !(at > 0 && line[at - 1] == 'x'))
            continue;
        size_t hex = at > match->message ? ha_pointer_digits(line, at, shape->size) : 0;
        if (hex && (line[at + hex + 1] == ',' || line[at + hex + 1] == '.') && at > match->fields[HA_F_OP].start) {
            allow(shape, at, hex, '0', 'f');
            at += hex;
        } else if (g_ascii_isdigit(line[at]) && line[at + 1] != 'x') {
            allow(shape, at, 1, '0', '9');
        }
    }
    for (int field = 0; field < HA_FIELD_COUNT; field++)
        if (ha_has(match, (ha_field)field) && field != HA_F_TIME)
            fix(shape, line, match->fields[field]);
}

/* Cuts the outline at the slots. Returns the bytes of `ranges` used, or 0 if the fields are in an unusual order. */
static size_t cut_segments(ha_template *template, const outline *shape, const ha_match *match, uint8_t *ranges)
{
    static const ha_field slot_fields[] = {HA_F_TOOK, HA_F_COUNT, HA_F_RECV_COUNT, HA_FIELD_COUNT};
    size_t start = 0, used = 0;
    ha_segment *segment = template->segments;
    for (size_t i = 0; i < G_N_ELEMENTS(slot_fields); i++) {
        ha_field field = slot_fields[i];
        bool last = field == HA_FIELD_COUNT;
        if (!last && !ha_has(match, field))
            continue;
        ha_span slot = last ? (ha_span){(uint16_t)shape->size, 0} : match->fields[field];
        if (slot.start <= start)
            return 0;
        size_t size = slot.start - start, blocks = (size + HA_RANGE_BLOCK - 1) / HA_RANGE_BLOCK;
        for (size_t at = 0; at < blocks * HA_RANGE_BLOCK; at++) {
            ranges[used + ha_range_index(at)] = at < size ? shape->low[start + at] : 0;
            ranges[used + ha_range_index(at) + HA_RANGE_BLOCK] = at < size ? shape->spread[start + at] : UINT8_MAX;
        }
        ha_slot kind = last                                                                         ? HA_SLOT_END
                       : field == template->call.count_field                                        ? HA_SLOT_COUNT
                       : field == HA_F_RECV_COUNT && template->call.shape.op.recv_excess != HA_NONE ? HA_SLOT_RECV_COUNT
                                                                                                    : HA_SLOT_IGNORED;
        *segment++ = (ha_segment){(uint16_t)size, (uint16_t)(2 * blocks * HA_RANGE_BLOCK), (uint16_t)kind};
        used += 2 * blocks * HA_RANGE_BLOCK;
        start = slot.start + slot.size;
    }
    return used;
}

static void free_template(void *template)
{
    g_aligned_free(((ha_template *)template)->ranges);
    g_free(template);
}

static ha_template *make_template(const ha_match *match, const char *line, size_t size, const ha_bound_call *call)
{
    outline shape;
    shape.size = size;
    draw_outline(&shape, match, line);
    ha_template template = {.call = *call, .time_offset = match->fields[HA_F_TIME].start};
    uint8_t ranges[2 * (LONGEST_LINE + HA_SEGMENTS * HA_RANGE_BLOCK)];
    size_t used = cut_segments(&template, &shape, match, ranges);
    if (!used)
        return NULL;
    template.ranges = memcpy(g_aligned_alloc(1, used, HA_RANGE_BLOCK), ranges, used);
    return g_memdup2(&template, sizeof template);
}

/* Lines with the same key are likely to fit one template. Nothing but speed depends on that. */
static uint64_t key_of(const ha_match *match, size_t size, const ha_bound_call *call)
{
    for (ha_field field = HA_F_TOOK; field <= HA_F_RECV_COUNT; field++)
        size -= ha_has(match, field) ? match->fields[field].size : 0;
    const int64_t parts[] = {(int64_t)(intptr_t)call->fragment,
                             (int64_t)(intptr_t)call->channel,
                             (int64_t)(intptr_t)call->comm,
                             (int64_t)call->shape.hash_low,
                             call->role,
                             call->kind,
                             call->thread,
                             call->stream,
                             (int64_t)size};
    return XXH3_64bits(parts, sizeof parts);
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

void ha_learn_template(ha_reader *reader, const ha_match *match, const char *line, const ha_bound_call *call)
{
    size_t size = (size_t)((const char *)rawmemchr(line + match->record.start + match->record.size, '\n') + 1 - line);
    const char *time = line + match->fields[HA_F_TIME].start;
    if (size > LONGEST_LINE || match->fields[HA_F_TIME].size != FULL_TIME || time[19] != '.' || time[23] != '.')
        return;
    if (!reader->templates)
        reader->templates = g_hash_table_new_full(NULL, NULL, NULL, free_template);
    void *key = GSIZE_TO_POINTER(key_of(match, size, call));
    ha_template *template = g_hash_table_lookup(reader->templates, key);
    if (!template) {
        if (g_hash_table_size(reader->templates) == MOST_TEMPLATES)
            ha_forget_templates(reader);
        if (!(template = make_template(match, line, size, call)))
            return;
        g_hash_table_insert(reader->templates, key, template);
    }
    link_after_last(reader, template);
}

void ha_forget_templates(ha_reader *reader)
{
    reader->last_template = NULL;
    if (reader->templates)
        g_hash_table_remove_all(reader->templates);
}
