#include "reader.h"
#include "template.h"
#include "vector.h"

enum { ANCHOR_SPAN = 4, PREFETCH_AHEAD = 1024, LONGEST_PREFIX = 256 };

/* An anchor is two bytes, four apart. These are zero where one starts. */
static inline ha_vector anchor(ha_vector first, ha_vector second, ha_vector wanted_first, ha_vector wanted_second)
{
    return (first ^ wanted_first) | (second ^ wanted_second);
}

static inline ha_vector error_anchor(ha_vector first, ha_vector second)
{
    return anchor(first, second, ha_repeated('R'), ha_repeated(']'));
}

/* Skips lines that hold none of three anchors: "H...(" as in "HCCL(" and "HCCP(", "R...]" as in "[ERROR]", and
 * "e...!" as in "report timeout!". The rules' scopes ensure that such lines mean nothing. */
static inline const char *skip_chatter(const char *start, const char *end, int64_t *lines)
{
    const char *at = start;
    int64_t skipped = 0;
    uint64_t newlines, stops;
    for (;; at += HA_WIDTH) {
        ha_vector first = ha_held(ha_load(at)), second = ha_held(ha_load(at + ANCHOR_SPAN));
        __builtin_prefetch(at + PREFETCH_AHEAD);
        newlines = HA_EQUAL_BITS(first, ha_repeated('\n'));
        stops = ha_where(ha_lesser(ha_lesser(anchor(first, second, ha_repeated('H'), ha_repeated('(')),
                                             anchor(first, second, ha_repeated('e'), ha_repeated('!'))),
                                   error_anchor(first, second)),
                         0);
        if (G_UNLIKELY(stops || end - at < HA_WIDTH))
            break;
        skipped += __builtin_popcountll(newlines);
    }
    stops |= end - at < HA_WIDTH ? UINT64_C(1) << (end - at) : 0;
    newlines &= (stops - 1) & ~stops;
    *lines += skipped + __builtin_popcountll(newlines);
    while (!newlines && at > start)
        newlines = ha_where(ha_load(at -= HA_WIDTH), '\n');
    return newlines ? at + 64 - __builtin_clzll(newlines) : start;
}

/* The newline that ends a line; NULL if the line may hold an ERROR record. */
static inline const char *end_unless_error(const char *at)
{
    for (;; at += HA_WIDTH) {
        ha_vector first = ha_load(at);
        uint64_t newlines = ha_where(first, '\n');
        if (ha_where(error_anchor(first, ha_load(at + ANCHOR_SPAN)), 0) & (newlines - 1) & ~newlines)
            return NULL;
        if (newlines)
            return at + __builtin_ctzll(newlines);
    }
}

/* Steps over a pointer's digits. Returns NULL unless it has 1 to 15, in the range that the grammar allows. */
static inline const char *skip_pointer(const char *at)
{
    ha_vector bytes = ha_load(at);
    uint64_t others =
        ~ha_where(ha_excess(bytes - '0', (ha_vector){0} + ('f' - '0')), 0) | ha_where(bytes, ']') | 1 << 15;
    return others & 1 ? NULL : at + __builtin_ctzll(others);
}

/* Steps over the number in a slot, and reads it if it is wanted. Returns NULL if there is none. */
static inline const char *take_slot(const ha_template *template, int slot, const char *at, int64_t *count)
{
    unsigned digits = ha_leading_digits(ha_digit_values(at));
    while (G_UNLIKELY(digits >= 8) && digits < HA_SLOT_DIGITS && g_ascii_isdigit(at[digits]))
        digits++;
    if (G_UNLIKELY(!digits))
        return NULL;
    if (slot == HA_SLOT_COUNT)
        *count = (int64_t)ha_decimal(at, digits);
    else if (G_UNLIKELY(slot == HA_SLOT_RECV_COUNT) &&
             ha_recv_excess(*count, (int64_t)ha_decimal(at, digits)) != template->call.shape.op.recv_excess)
        return NULL;
    return at + digits;
}

static inline ha_vector misfits_in_block(const char *at, const uint8_t *ranges)
{
    ha_vector misfits = {0};
    for (int lane = 0; lane < HA_RANGE_BLOCK; lane += HA_WIDTH)
        misfits |= ha_excess(ha_load(at + lane) - ha_load(ranges + lane), ha_load(ranges + HA_RANGE_BLOCK + lane));
    __builtin_prefetch(at + PREFETCH_AHEAD);
    return misfits;
}

/* Returns the start of the next line if this one fits, else NULL. Sets `count` if the template has a slot for it. */
static inline __attribute__((always_inline)) const char *fit(const ha_template *template, const char *at,
                                                             int64_t *count)
{
    const uint8_t *ranges = template->ranges;
    ha_vector misfits = {0};
    for (const ha_segment *segment = template->segments;; segment++) {
        const char *block = at;
        at += segment->size;
        do {
            misfits |= misfits_in_block(block, ranges);
            ranges += 2 * HA_RANGE_BLOCK;
        } while ((block += HA_RANGE_BLOCK) < at);
        if (segment->slot == HA_SLOT_END)
            return ha_any(misfits) ? NULL : at;
        if (!(at = segment->slot == HA_SLOT_POINTER ? skip_pointer(at) : take_slot(template, segment->slot, at, count)))
            return NULL;
    }
}

/* Consumes lines for as long as each fits `template` or the one that usually follows the last. */
static inline __attribute__((always_inline)) const char *follow(ha_reader *reader, ha_template *template,
                                                                const char *at, const char *end)
{
    ha_template *last = reader->last_template;
    int64_t line = reader->line;
    while (template && template->binding == reader->binding && at < end) {
        int64_t count = template->call.count;
        const char *next = fit(template, at, &count);
        if (!next || !ha_replay_call(reader, &template->call, count, line + 1, at + template->time_offset))
            break;
        line++;
        at = next;

        last = template;
        template->uses++;
        template = template->successors[0];
    }
    reader->last_template = last;
    reader->line = line;
    return at;
}

/* Tries the last template's successors in turn, from the `first`. Returns `at` if none fits. */
static const char *follow_any(ha_reader *reader, int first, const char *at, const char *end)
{
    ha_template *last = reader->last_template;
    for (int successor = first; last && successor < HA_SUCCESSORS && last->successors[successor]; successor++) {
        const char *next = follow(reader, last->successors[successor], at, end);
        if (next == at)
            continue;
        if (successor > 0)
            ha_template_note_choice(last, successor);
        return next;
    }
    return at;
}

/* The start of the first line that a rule may apply to, or `end`. */
static const char *next_candidate(ha_reader *reader, const char *at, const char *end)
{
    for (const char *newline; (at = skip_chatter(at, end, &reader->line)) < end; at = newline + 1, reader->line++)
        if (!(newline = end_unless_error(at)) ||
            ha_needles_find(reader->rules->outside_errors, at + HA_SHORTEST_HEADER, newline))
            break;
    return at;
}

/* Where the last template of a console line's process is kept, going by the text before the comma after its pid. */
static inline ha_template **last_of_process(ha_reader *reader, const char *line)
{
    size_t size = 0;
    uint64_t commas = 0, hash = 0, word;
    for (; !(commas = ha_where(ha_load(line + size), ',')) && size < LONGEST_PREFIX;)
        size += HA_WIDTH;
    size += commas ? (size_t)__builtin_ctzll(commas) : 0;
    for (; size >= sizeof word; size -= sizeof word) {
        memcpy(&word, line + size - sizeof word, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return &reader->last_by_process[hash >> (64 - HA_PROCESS_BITS)];
}

/* Processes interleave at random, but each keeps to its own loop. */
static const char *run_console(ha_reader *reader, const char *at, const char *end)
{
    for (const char *tried = NULL; at < end && at != tried;) {
        *reader->last_of_process = reader->last_template;
        reader->last_of_process = last_of_process(reader, at);
        reader->last_template = *reader->last_of_process;
        tried = at;
        at = follow_any(reader, 0, at, at + 1);
    }
    return at;
}

static const char *run(ha_reader *reader, const char *at, const char *end)
{
    if (!reader->is_plog)
        return run_console(reader, at, end);
    /* Where operator lines follow each other, a miss is most likely another of them. */
    for (int first = 0; at < end;) {
        const char *next = reader->amid_chatter ? at : follow_any(reader, first, at, end);
        if (next == at) {
            const char *candidate = next_candidate(reader, at, end);
            bool tried = !reader->amid_chatter && candidate == at;
            reader->amid_chatter = candidate != at;
            at = candidate;
            next = tried || at == end ? at : follow_any(reader, 0, at, end);
        }
        if (next == at)
            break;
        at = next;
        first = 1;
    }
    return at;
}

static void blank_numbers(char *shape, const char *line, size_t size)
{
    uint64_t any_pointers = 0;
    for (size_t done = 0; done < size; done += HA_WIDTH) {
        ha_vector bytes = ha_load(line + done), value = bytes - '0';
        any_pointers |= ha_where(bytes, '[') & ha_where(ha_load(line + done + 2), 'x');
        bytes -= value & (ha_vector)(value <= 9);
        memcpy(shape + done, &bytes, sizeof bytes);
    }
    for (size_t done = 0; any_pointers && done < size; done += HA_WIDTH) {
        for (uint64_t marks = ha_where(ha_load(line + done), 'x'); marks; marks &= marks - 1) {
            size_t x = done + (size_t)__builtin_ctzll(marks);
            size_t digits = x < size ? ha_pointer_digits(line, x + 1, size) : 0;
            if (digits)
                memset(shape + x + 1, '0', digits);
        }
    }
}

static inline ha_vector departures(const char *shape, const char *line)
{
    ha_vector wanted = ha_load(shape);
    return ha_excess(ha_load(line) - wanted, (ha_vector)(wanted == '0') & 9);
}

static bool has_shape(const char *shape, const char *line, size_t size)
{
    ha_vector all = departures(shape + size - HA_WIDTH, line + size - HA_WIDTH);
    for (size_t done = 0; done < size - HA_WIDTH; done += HA_WIDTH)
        all |= departures(shape + done, line + done);
    return !ha_any(all);
}

const ha_kernels G_PASTE(ha_kernels_, HA_KERNELS) = {G_STRINGIFY(HA_KERNELS), run, blank_numbers, has_shape};
