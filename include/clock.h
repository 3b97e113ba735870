/* Log times: microseconds since 1970 on the writing host's wall clock. Logs name no zone, so none is applied. */
#ifndef HA_CLOCK_H
#define HA_CLOCK_H

#include <stddef.h>
#include <stdint.h>

#define HA_MILLISECOND INT64_C(1000)
#define HA_SECOND (1000 * HA_MILLISECOND)
#define HA_MINUTE (60 * HA_SECOND)

typedef struct {
    char text[32];
} ha_time_text;

/* Reads year, month, day and any of hour, minute, second and fraction, whatever separates them. -1 if invalid. */
int64_t ha_parse_time(const char *text, size_t size);

/* "2025-11-03 20:02:00.006", or "unknown". */
ha_time_text ha_time_to_text(int64_t time);

/* The same without the fraction. */
ha_time_text ha_time_to_seconds(int64_t time);

#endif
