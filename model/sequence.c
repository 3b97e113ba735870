#include "sequence.h"

#include <string.h>
#include <xxhash.h>

#include "clock.h"

typedef struct {
    const uint32_t *word;
    uint32_t shape;
    int64_t count, line, ms;
} cursor;

ha_piece *ha_piece_new(const char *file)
{
    ha_piece *piece = g_new0(ha_piece, 1);
    piece->shapes = HA_ARRAY(ha_shape);
    piece->file = g_strdup(file);
    return piece;
}

void ha_piece_free(ha_piece *piece)
{
    if (!piece)
        return;
    g_array_unref(piece->shapes);
    g_free(piece->words);
    g_free(piece->file);
    g_free(piece);
}

uint32_t ha_piece_add_shape(ha_piece *piece, const ha_op *op)
{
    XXH128_hash_t hash = XXH3_128bits(op, offsetof(ha_op, count));
    ha_shape shape = {*op, hash.low64, hash.high64};
    g_array_append_val(piece->shapes, shape);
    return piece->shapes->len - 1;
}

void ha_piece_grow(ha_piece *piece)
{
    piece->capacity = MAX(64, piece->capacity * 2);
    piece->words = g_renew(uint32_t, piece->words, piece->capacity);
}

void ha_piece_trim(ha_piece *piece)
{
    piece->capacity = piece->used;
    piece->words = g_renew(uint32_t, piece->words, piece->capacity);
}

void ha_piece_put_long_form(ha_piece *piece, uint32_t shape, int64_t count, int64_t line, int64_t ms)
{
    const int64_t values[] = {count, line, ms};
    piece->words[piece->used] = HA_LONG_FORM | shape << HA_SHAPE_SHIFT;
    memcpy(piece->words + piece->used + 1, values, sizeof values);
    piece->used += HA_LONG_FORM_WORDS;
    if (piece->length == 0)
        piece->first_ms = ms;
}

static inline void advance(cursor *at, const ha_shape *shapes)
{
    uint32_t word = *at->word++;
    if (G_UNLIKELY(word & HA_LONG_FORM)) {
        int64_t values[3];
        memcpy(values, at->word, sizeof values);
        *at = (cursor){at->word + HA_LONG_FORM_WORDS - 1, word >> HA_SHAPE_SHIFT, values[0], values[1], values[2]};
        return;
    }
    at->shape = word >> HA_SHAPE_SHIFT & 0x7f;
    at->line += word >> HA_LINE_SHIFT & 0xff;
    at->ms += word >> HA_MS_SHIFT;
    at->count = word & HA_COUNT_FOLLOWS ? *at->word++ : shapes[at->shape].op.count;
}

ha_sequence *ha_sequence_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ha_piece_free);
}

int64_t ha_sequence_length(const ha_sequence *sequence)
{
    int64_t length = 0;
    for (guint i = 0; i < sequence->len; i++)
        length += ((const ha_piece *)sequence->pdata[i])->length;
    return length;
}

ha_fingerprint ha_sequence_fingerprint(const ha_sequence *sequence)
{
    ha_fingerprint whole = 0;
    for (guint i = 0; i < sequence->len; i++) {
        const ha_piece *piece = sequence->pdata[i];
        ha_fingerprint power = HA_FINGERPRINT_BASE;
        for (int64_t exponent = piece->length; exponent; exponent >>= 1, power *= power)
            if (exponent & 1)
                whole *= power;
        whole += piece->fingerprint;
    }
    return whole;
}

void ha_sequence_pack(const ha_sequence *sequence, GString *out)
{
    ha_put_number(out, sequence->len);
    for (guint i = 0; i < sequence->len; i++) {
        const ha_piece *piece = sequence->pdata[i];
        ha_put_text(out, piece->file);
        ha_put_bytes(out, piece->shapes->data, piece->shapes->len * sizeof(ha_shape));
        ha_put_bytes(out, piece->words, piece->used * sizeof(uint32_t));
    }
}

/* Counts the operators, and checks all that `advance` takes on trust. */
static bool measure(ha_piece *piece)
{
    const int64_t far = INT64_C(1) << 48;
    for (cursor at = {.word = piece->words}; piece->used && at.word < piece->words + piece->used; piece->length++) {
        bool long_form = *at.word & HA_LONG_FORM;
        ptrdiff_t size = long_form ? HA_LONG_FORM_WORDS : 1 + (*at.word & HA_COUNT_FOLLOWS);
        uint32_t shape = *at.word >> HA_SHAPE_SHIFT & (long_form ? UINT32_MAX : 0x7f);
        if (size > piece->words + piece->used - at.word || shape >= piece->shapes->len)
            return false;
        advance(&at, HA_AT(ha_shape, piece->shapes, 0));
        if (at.line < 0 || at.line > far || at.ms < 0 || at.ms > far)
            return false;
    }
    return true;
}

ha_sequence *ha_sequence_unpack(ha_wire *in)
{
    ha_sequence *sequence = ha_sequence_new();
    for (int64_t pieces = ha_get_number(in); pieces > 0 && !in->bad; pieces--) {
        ha_piece *piece = ha_piece_new(ha_get_text(in));
        size_t size;
        const char *bytes = ha_get_bytes(in, &size);
        g_array_append_vals(piece->shapes, bytes, (guint)(size / sizeof(ha_shape)));
        bytes = ha_get_bytes(in, &size);
        piece->words = g_memdup2(bytes, size);
        piece->used = piece->capacity = size / sizeof(uint32_t);
        in->bad |= !measure(piece);
        g_ptr_array_add(sequence, piece);
    }
    return sequence;
}

void ha_sequence_keys(const ha_sequence *sequence, uint64_t *keys, int64_t *times)
{
    for (guint i = 0; i < sequence->len; i++) {
        const ha_piece *piece = sequence->pdata[i];
        const ha_shape *shapes = (const ha_shape *)(void *)piece->shapes->data;
        cursor at = {.word = piece->words};
        for (int64_t left = piece->length; left; left--) {
            advance(&at, shapes);
            if (keys)
                *keys++ = shapes[at.shape].hash_low + (uint64_t)at.count;
            if (times)
                *times++ = at.ms * HA_MILLISECOND;
        }
    }
}

void ha_sequence_calls(const ha_sequence *sequence, int64_t first, int64_t count, ha_call *calls)
{
    for (guint i = 0; i < sequence->len && count > 0; i++) {
        const ha_piece *piece = sequence->pdata[i];
        const ha_shape *shapes = (const ha_shape *)(void *)piece->shapes->data;
        cursor at = {.word = piece->words};
        for (int64_t k = 0; first < piece->length && k < piece->length && count > 0; k++) {
            advance(&at, shapes);
            if (k < first)
                continue;
            *calls = (ha_call){shapes[at.shape].op, piece->file, at.line, at.ms * HA_MILLISECOND};
            calls++->op.count = at.count;
            count--;
        }
        first -= piece->length;
    }
}
