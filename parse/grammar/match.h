/* Splits a line into records and matches them against the rules. One matcher serves one thread. */
#ifndef HA_MATCH_H
#define HA_MATCH_H

#include "digits.h"
#include "rules.h"

typedef struct {
    uint16_t start, size;
} ha_span;

typedef enum {
    HA_RECORD_NONE, /* text before the first header: a prefix, a continuation or an application's line */
    HA_RECORD_PLAIN,
    HA_RECORD_ERROR,
    HA_RECORD_CONSOLE_ERROR,
} ha_record_kind;

/* One rule's match, or with no rule just a record. Spans count from the start of the line. */
typedef struct {
    const ha_rule *rule;
    uint64_t present; /* a bit per field */
    ha_span record;
    uint16_t message; /* where the header ends */
    uint8_t kind;
    bool opens_record; /* the record's first match */
    ha_span fields[HA_FIELD_COUNT];
} ha_match;

typedef struct {
    const ha_match *items;
    size_t count;
} ha_matches;

typedef struct ha_matcher ha_matcher;

ha_matcher *ha_matcher_new(const ha_rules *rules);
void ha_matcher_free(ha_matcher *matcher);

/* Lines are shorter than HA_MAX_LINE and readable for HA_PADDING bytes past their end. Results last until the next
 * call. A line with no header is matched as if it continued an error. */
ha_matches ha_match_line(ha_matcher *matcher, const char *line, size_t size, bool use_index);

/* Matches one pattern against line[from..to), adding its fields. Returns the match's end, or a PCRE2 error code. */
int ha_match_pattern(ha_matcher *matcher, const ha_pattern *pattern, const char *line, size_t from, size_t to,
                     ha_match *match);

static inline bool ha_has(const ha_match *match, ha_field field)
{
    return match->present >> field & 1;
}

/* Wraps around past 64 bits. HA_NONE if the field is absent. */
static inline int64_t ha_number(const ha_match *match, const char *line, ha_field field)
{
    return ha_has(match, field) && match->fields[field].size
               ? (int64_t)ha_decimal(line + match->fields[field].start, match->fields[field].size)
               : HA_NONE;
}

/* The same for a number that must be below `limit` to mean anything. */
static inline int64_t ha_number_below(const ha_match *match, const char *line, ha_field field, int64_t limit)
{
    int64_t number = ha_number(match, line, field);
    return number >= 0 && number < limit ? number : HA_NONE;
}

/* Expands to a present field's (text, size) arguments. */
#define HA_FIELD_TEXT(match, line, field) (line) + (match)->fields[field].start, (size_t)(match)->fields[field].size

#endif
