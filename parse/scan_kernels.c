#include "reader.h"
#include "template.h"
#include "vector.h"

/* Marks the bytes that stand `distance` after one of `bits`, carrying over from the previous vector. */
static inline uint64_t after(uint64_t bits, uint64_t *previous, int distance)
{
    uint64_t marks = bits << distance | *previous >> (HA_WIDTH - distance);
    *previous = bits;
    return marks;
}

/* Skips lines that hold none of three anchors: "H...(" as in "HCCL(" and "HCCP(", "R]" as in "[ERROR]", and "u.!" as
 * in "report timeout!". The rules' scopes ensure that such lines mean nothing. */
static inline const char *skip_chatter(const char *at, const char *end, int64_t *lines)
{
    const char *line = at;
    uint64_t last_h = 0, last_r = 0, last_u = 0;
    for (; at < end; at += HA_WIDTH) {
        ha_vector bytes = ha_load(at);
        uint64_t newlines = ha_where(bytes, '\n');
        uint64_t stops = (after(ha_where(bytes, 'H'), &last_h, 4) & ha_where(bytes, '(')) |
                         (after(ha_where(bytes, 'R'), &last_r, 1) & ha_where(bytes, ']')) |
                         (after(ha_where(bytes, 'u'), &last_u, 2) & ha_where(bytes, '!'));
        if (G_UNLIKELY(end - at < HA_WIDTH))
            stops |= UINT64_C(1) << (end - at);
        newlines &= (stops - 1) & ~stops;
        *lines += __builtin_popcountll(newlines);
        line = newlines ? at + 64 - __builtin_clzll(newlines) : line;
        if (stops)
            break;
    }
    return line;
}

/* The newline that ends a line; NULL if the line may hold an ERROR record. */
static inline const char *end_unless_error(const char *at)
{
    for (uint64_t last_r = 0;; at += HA_WIDTH) {
        ha_vector bytes = ha_load(at);
        uint64_t newlines = ha_where(bytes, '\n');
        if (after(ha_where(bytes, 'R'), &last_r, 1) & ha_where(bytes, ']') & (newlines - 1) & ~newlines)
            return NULL;
        if (newlines)
            return at + __builtin_ctzll(newlines);
    }
}

/* Reads the digits at `*at`, eight at a time. */
static inline uint64_t take_number(const char **at)
{
    uint64_t number = 0;
    static const uint32_t scale[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (int digits = 8; digits == 8;) {
        uint64_t word;
        memcpy(&word, *at, sizeof word);
        word ^= UINT64_C(0x3030303030303030);
        uint64_t others = ((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080);
        digits = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * digits) << (32 - 4 * digits);
        word = (word * 2561 >> 8 & UINT64_C(0x00ff00ff00ff00ff)) * 6553601 >> 16;
        number = number * scale[digits] + ((word & UINT64_C(0x0000ffff0000ffff)) * UINT64_C(42949672960001) >> 32);
        *at += digits;
        if (G_LIKELY(**at == ']'))
            break;
    }
    return number;
}

/* Returns the start of the next line if this one fits, else NULL. Sets `count` if the template has a slot for it. */
static inline const char *fit(const ha_template *template, const char *at, int64_t *count)
{
    const uint8_t *ranges = template->ranges;
    ha_vector misfits = {0};
    for (const ha_segment *segment = template->segments;; segment++) {
        size_t done = 0;
        do {
            const uint8_t *lows = ranges + ha_range_index(done);
            misfits |= ha_excess(ha_load(at + done) - ha_load(lows), ha_load(lows + HA_RANGE_BLOCK));
        } while ((done += HA_WIDTH) < segment->size);
        at += segment->size;
        if (ha_any(misfits))
            return NULL;
        if (segment->slot == HA_SLOT_END)
            return at;
        ranges += segment->range_bytes;

        const char *digits = at;
        uint64_t number = take_number(&at);
        if (G_UNLIKELY((size_t)(at - digits - 1) >= HA_SLOT_DIGITS))
            return NULL;
        if (segment->slot == HA_SLOT_COUNT)
            *count = (int64_t)number;
        else if (segment->slot == HA_SLOT_RECV_COUNT &&
                 ha_recv_excess(*count, (int64_t)number) != template->call.shape.op.recv_excess)
            return NULL;
    }
}

static inline const char *try_template(ha_reader *reader, ha_template *template, const char *at)
{
    if (!template)
        return NULL;
    int64_t count = template->call.count;
    const char *next = fit(template, at, &count);
    if (!next || !ha_replay_call(reader, &template->call, count, at + template->time_offset))
        return NULL;
    reader->last_template = template;
    reader->line++;
    return next;
}

static __attribute__((noinline)) const char *try_successors(ha_reader *reader, const char *at, int first)
{
    ha_template *last = reader->last_template;
    for (int i = first; last && i < HA_SUCCESSORS && last->successors[i]; i++) {
        const char *next = try_template(reader, last->successors[i], at);
        if (!next)
            continue;
        if (i > 0)
            ha_template_promote(last, i);
        return next;
    }
    return NULL;
}

static const char *run(ha_reader *reader, const char *at, const char *end)
{
    const ha_needles *needles = reader->rules->builtin.needles;
    while (at < end) {
        const char *next =
            reader->last_template ? try_template(reader, reader->last_template->successors[0], at) : NULL;
        if (G_LIKELY(next)) {
            at = next;
            continue;
        }
        if (!reader->is_plog) {
            if (!(next = try_successors(reader, at, 1)))
                break;
            at = next;
            continue;
        }
        const char *tried = at;
        if ((at = skip_chatter(at, end, &reader->line)) == end)
            break;
        if (!(next = try_successors(reader, at, at == tried))) {
            const char *newline = end_unless_error(at);
            if (!newline || ha_needles_find(needles, at + HA_SHORTEST_HEADER, newline))
                break;
            next = newline + 1;
            reader->line++;
        }
        at = next;
    }
    return at;
}

static void blank_numbers(char *shape, const char *line, size_t size)
{
    for (size_t done = 0; done < size; done += HA_WIDTH) {
        ha_vector bytes = ha_load(line + done), value = bytes - '0';
        bytes -= value & (ha_vector)(value <= 9);
        memcpy(shape + done, &bytes, sizeof bytes);
    }
    for (size_t done = 0; done < size; done += HA_WIDTH) {
        for (uint64_t marks = ha_where(ha_load(line + done), 'x'); marks; marks &= marks - 1) {
            size_t x = done + (size_t)__builtin_ctzll(marks);
            size_t digits = x < size ? ha_pointer_digits(line, x + 1, size) : 0;
            if (digits)
                memset(shape + x + 1, '0', digits);
        }
    }
}

const ha_kernels G_PASTE(ha_kernels_, HA_KERNELS) = {G_STRINGIFY(HA_KERNELS), run, blank_numbers};
