/* Seeded randomness. Never put two draws in one expression: compilers order them differently, and a seed must give
 * the same job in every build. */
#ifndef SIM_CHANCE_H
#define SIM_CHANCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Both ends are included. */
static inline int draw(GRand *dice, int low, int high)
{
    return g_rand_int_range(dice, low, high + 1);
}

static inline bool chance(GRand *dice, double probability)
{
    return g_rand_double(dice) < probability;
}

#define DRAW_FROM(dice, array) ((array)[draw(dice, 0, (int)G_N_ELEMENTS(array) - 1)])

/* A value in [0, bound) that depends on its arguments alone, for choices that several ranks must make alike. */
static inline int agreed(int seed, int topic, int instance, int bound)
{
    uint64_t x = (uint64_t)seed * 0x9e3779b97f4a7c15U + ((uint64_t)topic << 32) + (uint64_t)instance;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return (int)((x ^ (x >> 31)) % (uint64_t)bound);
}

enum {
    TOPIC_SKEW,
    TOPIC_ZONE,
    TOPIC_DEVICES,
    TOPIC_PID,
    TOPIC_MODEL,
    TOPIC_TOKENS,
    TOPIC_EVALUATION,
    TOPIC_STEP,
    TOPIC_DIALECT,
    TOPIC_LAUNCHER,
};

#endif
