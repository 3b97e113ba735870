/* The operators that one process issued on one channel, at four to eight bytes each, with their fingerprint. */
#ifndef HA_SEQUENCE_H
#define HA_SEQUENCE_H

#include "operator.h"

__extension__ typedef unsigned __int128 ha_fingerprint;

/* An operator whose count may vary. `op.count` is the first one seen. */
typedef struct {
    ha_op op;
    uint64_t hash_low, hash_high; /* of everything but the count */
} ha_shape;

/* The part of a sequence that one file holds. */
typedef struct {
    uint32_t *words;
    size_t used, capacity;
    int64_t length, last_line, last_ms, first_ms;
    ha_fingerprint fingerprint;
    GArray *shapes; /* of ha_shape */
    char *file;
} ha_piece;

/* Owns its pieces, in time order. */
typedef GPtrArray ha_sequence;

ha_piece *ha_piece_new(const char *file);
void ha_piece_free(ha_piece *piece);
/* Registers a shape that the piece does not have yet and returns its index. */
uint32_t ha_piece_add_shape(ha_piece *piece, const ha_op *op);
void ha_piece_grow(ha_piece *piece);
/* Gives back spare memory once the file has ended. */
void ha_piece_trim(ha_piece *piece);

/* A word holds: count follows (1 bit), long form (1), shape (7), lines (8) and ms (15) since the last operator. */
enum { HA_COUNT_FOLLOWS = 1, HA_LONG_FORM = 2, HA_SHAPE_SHIFT = 2, HA_LINE_SHIFT = 9, HA_MS_SHIFT = 17 };
enum { HA_LONG_FORM_WORDS = 7 };

/* The fingerprint is a polynomial in this odd number, so that pieces combine without being read again. */
#define HA_FINGERPRINT_BASE UINT64_C(0xda942042e4dd58b5)

void ha_piece_put_long_form(ha_piece *piece, uint32_t shape, int64_t count, int64_t line, int64_t ms);

/* `shape` is the piece's shape number `index`, or a copy of it. Inline: it runs for every operator line. */
static inline void ha_piece_append(ha_piece *piece, const ha_shape *shape, uint32_t index, int64_t count, int64_t line,
                                   int64_t ms)
{
    if (G_UNLIKELY(piece->used + HA_LONG_FORM_WORDS > piece->capacity))
        ha_piece_grow(piece);
    uint64_t lines = (uint64_t)(line - piece->last_line), passed = (uint64_t)(ms - piece->last_ms);
    uint32_t has_count = count != shape->op.count;
    if (G_LIKELY(!(index >> 7 | lines >> 8 | passed >> 15 | (has_count ? (uint64_t)count >> 32 : 0)))) {
        uint32_t *word = piece->words + piece->used;
        word[0] = (uint32_t)(has_count | index << HA_SHAPE_SHIFT | lines << HA_LINE_SHIFT | passed << HA_MS_SHIFT);
        word[1] = (uint32_t)count;
        piece->used += 1 + has_count;
    } else {
        ha_piece_put_long_form(piece, index, count, line, ms);
    }
    piece->last_line = line;
    piece->last_ms = ms;
    piece->length++;
    piece->fingerprint = piece->fingerprint * HA_FINGERPRINT_BASE +
                         ((ha_fingerprint)shape->hash_high << 64 | (shape->hash_low + (uint64_t)count));
}

ha_sequence *ha_sequence_new(void);
int64_t ha_sequence_length(const ha_sequence *sequence);
ha_fingerprint ha_sequence_fingerprint(const ha_sequence *sequence);

void ha_sequence_pack(const ha_sequence *sequence, GString *out);
/* The caller owns the result. Malformed bytes set `in->bad`; what is returned is still safe to read. */
ha_sequence *ha_sequence_unpack(ha_wire *in);

/* One operator, decoded. `file` belongs to the sequence. */
typedef struct {
    ha_op op;
    const char *file;
    int64_t line, time;
} ha_call;

/* Fills arrays of the sequence's length: a key that is equal for equal operators, and the time. Either may be NULL. */
void ha_sequence_keys(const ha_sequence *sequence, uint64_t *keys, int64_t *times);

/* Decodes calls `first` to `first + count - 1`, which must exist. Linear in the size of the pieces that hold them. */
void ha_sequence_calls(const ha_sequence *sequence, int64_t first, int64_t count, ha_call *calls);

#endif
