/* Follows templates from line to line. */
#include "kernels.h"
#include "template.h"

enum { LONGEST_PREFIX = 256 };

/* How many digits a pointer has, if 1 to 15 and in the range that the grammar allows; else 0. */
static inline unsigned pointer_digits(const char *at)
{
    ha_vector bytes = ha_load(at);
    return (unsigned)__builtin_ctzll(~ha_where(ha_excess(bytes - '0', (ha_vector){0} + ('f' - '0')), 0) |
                                     ha_where(bytes, ']') | 1 << 15);
}

static inline unsigned number_digits(const char *at)
{
    unsigned digits = ha_leading_digits(ha_digit_values(at));
    if (G_UNLIKELY(digits == 8))
        digits += ha_leading_digits(ha_digit_values(at + 8));
    return G_UNLIKELY(digits == 16) ? digits + ha_leading_digits(ha_digit_values(at + 16)) : digits;
}

/* Steps over the number in a slot, and reads it if it is wanted. Returns NULL if there is none. */
static inline const char *take_slot(const ha_template *template, const ha_segment *segment, const char *at,
                                    int64_t *count)
{
    unsigned digits = segment->slot == HA_SLOT_POINTER ? pointer_digits(at) : number_digits(at);
    if (G_UNLIKELY(!digits))
        return NULL;
    if (segment->slot == HA_SLOT_COUNT)
        *count = (int64_t)ha_decimal(at, digits);
    else if (G_UNLIKELY(segment->slot == HA_SLOT_RECV_COUNT) &&
             ha_recv_excess(*count, (int64_t)ha_decimal(at, digits)) != template->call.shape.op.recv_excess)
        return NULL;
    return at + digits;
}

static inline ha_vector misfits_in_block(const char *at, const uint8_t *ranges)
{
    ha_vector misfits = {0};
    for (int lane = 0; lane < HA_RANGE_BLOCK; lane += HA_WIDTH)
        misfits |= ha_excess(ha_load(at + lane) - ha_load(ranges + lane), ha_load(ranges + HA_RANGE_BLOCK + lane));
    ha_prefetch(at);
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
        if (!(at = take_slot(template, segment, at, count)))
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
            const char *candidate = HA_KERNEL(skip_chatter)(reader->rules->outside_errors, at, end, &reader->line);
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

const ha_kernels HA_KERNEL(kernels) = {G_STRINGIFY(HA_KERNELS), run, HA_KERNEL(blank_numbers), HA_KERNEL(has_shape)};
