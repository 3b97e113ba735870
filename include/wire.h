/* The byte format of messages between MPI processes: variable-length numbers and counted bytes. */
#ifndef HA_WIRE_H
#define HA_WIRE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A read position in bytes that the caller owns. Reading past the end sets `bad` and yields zeros. */
typedef struct {
    const char *at, *end;
    bool bad;
} ha_wire;

static inline ha_wire ha_wire_over(const GString *bytes)
{
    return (ha_wire){bytes->str, bytes->str + bytes->len, false};
}

static inline bool ha_wire_has_more(const ha_wire *in)
{
    return !in->bad && in->at < in->end;
}

void ha_put_number(GString *out, int64_t number);
int64_t ha_get_number(ha_wire *in);

void ha_put_bytes(GString *out, const void *bytes, size_t size);
/* Points into the message. */
const char *ha_get_bytes(ha_wire *in, size_t *size);

void ha_put_text(GString *out, const char *text);
/* Points into the message; never NULL. */
const char *ha_get_text(ha_wire *in);

#endif
