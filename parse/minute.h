/* Reads the times of log lines. Most fall in the minute of the line before, so that is remembered. */
#ifndef HA_MINUTE_H
#define HA_MINUTE_H

#include "clock.h"
#include "digits.h"
#include "table.h"

enum { HA_MINUTE_TEXT = sizeof "2025-11-04-05:47" - 1, HA_USUAL_TIME = sizeof "2025-11-04-05:47:01.305.623" - 1 };

typedef struct {
    char text[HA_MINUTE_TEXT];
    int64_t start_ms;
} ha_minute;

/* Moves to the minute that `time` begins with. Returns false if that is no valid one. */
bool ha_minute_change(ha_minute *minute, const char *time);

static inline bool ha_minute_follow(ha_minute *minute, const char *time)
{
    return G_LIKELY(memcmp(time, minute->text, HA_MINUTE_TEXT) == 0) || ha_minute_change(minute, time);
}

/* Whether a time that the header's pattern matched is written as HA_USUAL_TIME shows. */
static inline bool ha_is_usual_time(const char *time, size_t size)
{
    return size == HA_USUAL_TIME && time[HA_MINUTE_TEXT] == ':' && time[19] == '.' && time[23] == '.';
}

/* The milliseconds since 1970 of a usual time in the current minute. */
static inline int64_t ha_minute_ms(const ha_minute *minute, const char *time)
{
    uint64_t values = ha_digit_values(time + HA_MINUTE_TEXT + 1); /* of "01.305" */
    return minute->start_ms + (int64_t)ha_value_of_digits((values & 0xffff) | (values >> 8 & 0xffffff0000), 5);
}

/* The value of any time that the header's pattern matched; HA_NONE if it is invalid. */
static inline int64_t ha_minute_time(ha_minute *minute, const char *time, size_t size)
{
    if (!ha_is_usual_time(time, size))
        return ha_parse_time(time, size);
    return ha_minute_follow(minute, time)
               ? ha_minute_ms(minute, time) * HA_MILLISECOND + (int64_t)ha_decimal(time + 24, 3)
               : HA_NONE;
}

#endif
