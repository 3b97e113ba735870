#include "clock.h"

#include <glib.h>
#include <stdio.h>
#include <time.h>

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PARTS, FRACTION_DIGITS = 6, DAY_OF_EPOCH = 719163 };

int64_t ha_parse_time(const char *text, size_t size)
{
    const char *end = text + size;
    int part[PARTS] = {0};
    for (int i = 0; i < PARTS && text < end; i++) {
        for (int digits = 0; digits < 4 && text < end && g_ascii_isdigit(*text); digits++)
            part[i] = part[i] * 10 + *text++ - '0';
        if (text < end && g_ascii_isdigit(*text++))
            return -1;
    }
    int64_t fraction = 0;
    for (int digits = 0; digits < FRACTION_DIGITS; digits++) {
        text += text < end && *text == '.';
        fraction = fraction * 10 + (text < end && g_ascii_isdigit(*text) ? *text++ - '0' : 0);
    }
    if (part[YEAR] < 1970 || part[MONTH] > 12 || part[DAY] > 31 || part[HOUR] > 23 || part[MINUTE] > 59 ||
        !g_date_valid_dmy((GDateDay)part[DAY], (GDateMonth)part[MONTH], (GDateYear)part[YEAR]))
        return -1;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)part[DAY], (GDateMonth)part[MONTH], (GDateYear)part[YEAR]);
    int64_t days = (int64_t)g_date_get_julian(&date) - DAY_OF_EPOCH;
    return ((days * 24 + part[HOUR]) * 60 + part[MINUTE]) * HA_MINUTE + part[SECOND] * HA_SECOND + fraction;
}

ha_time_text ha_time_to_seconds(int64_t time)
{
    ha_time_text out = {"unknown"};
    time_t seconds = time / HA_SECOND;
    struct tm parts;
    if (time >= 0 && gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", &parts);
    return out;
}

ha_time_text ha_time_to_text(int64_t time)
{
    ha_time_text out = ha_time_to_seconds(time);
    size_t used = strlen(out.text);
    if (time >= 0)
        snprintf(out.text + used, sizeof out.text - used, ".%03d", (int)(time % HA_SECOND / HA_MILLISECOND));
    return out;
}
