/* A line's shape is the line with its numbers blanked. */
#include "kernels.h"
#include "template.h"

void HA_KERNEL(blank_numbers)(char *shape, const char *line, size_t size)
{
    uint64_t any_pointers = 0;
    for (size_t done = 0; done < size; done += HA_WIDTH) {
        ha_vector bytes = ha_load(line + done), value = bytes - '0';
        any_pointers |= ha_where(bytes, '[') & ha_where(ha_load(line + done + 2), 'x');
        bytes -= value & (ha_vector)(value <= 9);
        memcpy(shape + done, &bytes, sizeof bytes);
    }
    for (size_t done = 0; any_pointers && done < size; done += HA_WIDTH) {
        for (uint64_t marks = ha_where(ha_load(line + done), 'x'); marks; marks &= marks - 1) {
            size_t x = done + (size_t)__builtin_ctzll(marks);
            size_t digits = x < size ? ha_pointer_digits(line, x + 1, size) : 0;
            if (digits)
                memset(shape + x + 1, '0', digits);
        }
    }
}

static inline ha_vector departures(const char *shape, const char *line)
{
    ha_vector wanted = ha_load(shape);
    return ha_excess(ha_load(line) - wanted, (ha_vector)(wanted == '0') & 9);
}

bool HA_KERNEL(has_shape)(const char *shape, const char *line, size_t size)
{
    ha_vector all = departures(shape + size - HA_WIDTH, line + size - HA_WIDTH);
    for (size_t done = 0; done < size - HA_WIDTH; done += HA_WIDTH)
        all |= departures(shape + done, line + done);
    return !ha_any(all);
}
