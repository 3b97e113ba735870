#include "minute.h"

enum { DAY_TEXT = sizeof "2025-11-04-" - 1, MINUTES_A_DAY = 1440, MINUTE_MS = 60000 };

static int minute_of_day(const char *time)
{
    return time[11] * 600 + time[12] * 60 + time[14] * 10 + time[15] - '0' * 671;
}

bool ha_minute_change(ha_minute *minute, const char *time)
{
    if (memcmp(time, minute->text, DAY_TEXT) == 0 && time[14] <= '5' && minute_of_day(time) < MINUTES_A_DAY) {
        minute->start_ms += (int64_t)(minute_of_day(time) - minute_of_day(minute->text)) * MINUTE_MS;
    } else {
        int64_t start = ha_parse_time(time, HA_MINUTE_TEXT);
        if (start == HA_NONE)
            return false;
        minute->start_ms = start / HA_MILLISECOND;
    }
    memcpy(minute->text, time, HA_MINUTE_TEXT);
    return true;
}
