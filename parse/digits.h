/* Decimal numbers, eight digits at a time. The text must be readable for eight bytes. */
#ifndef HA_DIGITS_H
#define HA_DIGITS_H

#include <stdint.h>
#include <string.h>

/* The next eight bytes, each digit as its value. */
static inline uint64_t ha_digit_values(const char *text)
{
    uint64_t values;
    memcpy(&values, text, sizeof values);
    return values ^ UINT64_C(0x3030303030303030);
}

/* How many of them are digits, before any other byte. */
static inline unsigned ha_leading_digits(uint64_t values)
{
    uint64_t others = ((values + UINT64_C(0x7676767676767676)) | values) & UINT64_C(0x8080808080808080);
    return (others ? (unsigned)__builtin_ctzll(others) : 64) / 8;
}

/* The number in the first `digits` of them, which is 1 to 8. */
static inline uint64_t ha_value_of_digits(uint64_t values, unsigned digits)
{
    values <<= 64 - 8 * digits;
    values = (values * 2561 >> 8 & UINT64_C(0x00ff00ff00ff00ff)) * 6553601 >> 16;
    return (values & UINT64_C(0x0000ffff0000ffff)) * UINT64_C(42949672960001) >> 32;
}

/* The number in any run of one or more digits. It wraps around past 64 bits. */
static inline uint64_t ha_decimal(const char *text, size_t size)
{
    unsigned first = (unsigned)(size - 1) % 8 + 1;
    uint64_t number = ha_value_of_digits(ha_digit_values(text), first);
    for (size_t done = first; __builtin_expect(done < size, 0); done += 8)
        number = number * 100000000 + ha_value_of_digits(ha_digit_values(text + done), 8);
    return number;
}

#endif
