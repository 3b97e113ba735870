/* Operator lines repeat. A template is a line that PCRE2 has parsed, with a range of allowed values for each byte
 * and slots for the numbers whose length varies. A line that fits it means the same call. */
#ifndef HA_TEMPLATE_H
#define HA_TEMPLATE_H

#include "calls.h"

enum { HA_SUCCESSORS = 8, HA_VALUES = 16, HA_SEGMENTS = 8, HA_RANGE_BLOCK = 64 };

typedef enum {
    HA_SLOT_END,

    HA_SLOT_IGNORED,
    HA_SLOT_POINTER,
    HA_SLOT_COUNT,
    HA_SLOT_RECV_COUNT
} ha_slot;

/* Bytes of fixed length, and what follows them. */
typedef struct {
    uint16_t size, slot;
} ha_segment;

typedef struct ha_template {
    struct ha_template *successors[HA_SUCCESSORS]; /* those that followed it, the likeliest first */
    ha_segment segments[HA_SEGMENTS];
    uint32_t time_offset;
    uint32_t second_thoughts; /* how often the second successor has followed */
    uint64_t uses;
    uint64_t binding; /* `call` holds only while this is the reader's */

    ha_bound_call call;
    size_t capacity; /* of `ranges` */
    uint32_t loose;  /* a bit for each of its values that is a slot */
    uint16_t value_sizes[HA_VALUES];
    /* Per segment and block: the lowest values, then how far above them a byte may be. */
    _Alignas(HA_RANGE_BLOCK) uint8_t ranges[];
} ha_template;

/* The number of hex digits at `start`, if they make up a pointer field "[0x...]"; else 0. */
static inline size_t ha_pointer_digits(const char *line, size_t start, size_t size)
{
    if (start < 3 || start >= size || memcmp(line + start - 3, "[0x", 3) != 0)
        return 0;
    size_t end = start;
    while (end < size && g_ascii_isxdigit(line[end]))
        end++;
    return end < size && line[end] == ']' ? end - start : 0;
}

/* Moves up a successor that followed. The first yields only to a busier one, so that a loop's end does not unseat it.
 */
static inline void ha_template_note_choice(ha_template *template, int successor)
{
    enum { PATIENCE = 8 };
    ha_template *promoted = template->successors[successor];
    if (successor == 1 && (++template->second_thoughts % PATIENCE || promoted->uses < template->successors[0]->uses))
        return;
    template->successors[successor] = template->successors[successor - 1];
    template->successors[successor - 1] = promoted;
}

/* Finds or makes the template of a line that was just parsed to `call`, and notes that it followed the last one.
 * The line is followed by its line ending. The reader owns its templates. */
void ha_learn_template(ha_reader *reader, const ha_match *match, const char *text, const ha_bound_call *call);

/* Must be called before a channel that templates are bound to is closed. Each is bound anew by its next line, and
 * keeps what it has learned, so a rotated log is not learned again file by file. */
static inline void ha_unbind_templates(ha_reader *reader)
{
    reader->binding++;
}

#endif
