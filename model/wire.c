#include "wire.h"

#include <string.h>

/* Numbers travel plus one, so that "unknown" takes a single byte. */
void ha_put_number(GString *out, int64_t number)
{
    uint64_t rest = (uint64_t)number + 1;
    for (; rest >= 0x80; rest >>= 7)
        g_string_append_c(out, (char)(rest | 0x80));
    g_string_append_c(out, (char)rest);
}

int64_t ha_get_number(ha_wire *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && ha_wire_has_more(in); shift += 7) {
        uint8_t byte = (uint8_t)*in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(value - 1);
    }
    in->bad = true;
    return 0;
}

void ha_put_bytes(GString *out, const void *bytes, size_t size)
{
    ha_put_number(out, (int64_t)size);
    g_string_append_len(out, bytes, (gssize)size);
}

const char *ha_get_bytes(ha_wire *in, size_t *size)
{
    int64_t claimed = ha_get_number(in);
    in->bad |= claimed < 0 || claimed > in->end - in->at;
    *size = in->bad ? 0 : (size_t)claimed;
    in->at += *size;
    return in->at - *size;
}

void ha_put_text(GString *out, const char *text)
{
    ha_put_bytes(out, text, strlen(text) + 1);
}

const char *ha_get_text(ha_wire *in)
{
    size_t size;
    const char *text = ha_get_bytes(in, &size);
    in->bad |= size == 0 || text[size - 1] != '\0';
    return in->bad ? "" : text;
}
