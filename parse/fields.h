/* A record's fields as values. Returned text lives in the reader's scratch store. */
#ifndef HA_FIELDS_H
#define HA_FIELDS_H

#include "limits_of_input.h"
#include "reader.h"

enum { HA_LONGEST_SERVER = 127, HA_MAX_DEVICE = 1 << 16 };

static inline const char *ha_field_text(ha_reader *reader, const ha_record *record, ha_field field)
{
    if (!ha_has(record->match, field) || !record->match->fields[field].size)
        return NULL;
    ha_span span = record->match->fields[field];
    return g_string_chunk_insert_len(reader->scratch.text, record->line + span.start, span.size);
}

static inline int64_t ha_field_number(const ha_record *record, ha_field field, int64_t limit)
{
    return ha_number_below(record->match, record->line, field, limit);
}

static inline bool ha_field_equals(const ha_record *record, ha_field field, const char *text)
{
    ha_span span = record->match->fields[field];
    return text && ha_has(record->match, field) && strlen(text) == span.size &&
           memcmp(record->line + span.start, text, strlen(text)) == 0;
}

/* A server id without "%NIC", or the "_POD" that follows an IPv4 address. Returns NULL or `out`. */
static inline const char *ha_field_server(const ha_record *record, ha_field field, char out[HA_LONGEST_SERVER + 1])
{
    if (!ha_has(record->match, field))
        return NULL;
    const char *text = record->line + record->match->fields[field].start;
    size_t size = 0, most = MIN(record->match->fields[field].size, HA_LONGEST_SERVER);
    for (int dots = 0; size < most && text[size] != '%' && !(text[size] == '_' && dots == 3); size++)
        dots += (out[size] = text[size]) == '.';
    out[size] = '\0';
    return size ? out : NULL;
}

static inline const char *ha_kept_server(ha_reader *reader, const ha_record *record, ha_field field)
{
    char server[HA_LONGEST_SERVER + 1];
    return ha_field_server(record, field, server) ? g_string_chunk_insert(reader->scratch.text, server) : NULL;
}

static inline const char *ha_record_text(ha_reader *reader, const ha_record *record)
{
    ha_span span = record->match->record;
    return g_string_chunk_insert_len(reader->scratch.text, record->line + span.start, MIN(span.size, HA_MAX_EVIDENCE));
}

#endif
