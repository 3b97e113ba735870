#ifndef SIM_DIGITS_H
#define SIM_DIGITS_H

#include <stdint.h>

/* Writes at most 20 digits and no terminator, and returns their end. printf would take most of a workload's time. */
static inline char *put_digits(char *out, uint64_t value, unsigned base)
{
    char digits[20];
    int count = 0;
    do {
        digits[count++] = "0123456789abcdef"[base == 16 ? value % 16 : value % 10];
        value = base == 16 ? value / 16 : value / 10;
    } while (value);
    while (count > 0)
        *out++ = digits[--count];
    return out;
}

#endif
