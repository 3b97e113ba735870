/* The widest byte vector of the compilation target, and the four steps that vector extensions cannot spell. */
#ifndef HA_VECTOR_H
#define HA_VECTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__)
#include <immintrin.h>
#define HA_WIDTH 64
#define HA_EQUAL_BITS(a, b) _mm512_cmpeq_epi8_mask((__m512i)(a), (__m512i)(b))
#define HA_EXCESS(a, b) _mm512_subs_epu8((__m512i)(a), (__m512i)(b))
#define HA_LESSER(a, b) _mm512_min_epu8((__m512i)(a), (__m512i)(b))
#define HA_ANY(a) _mm512_test_epi64_mask((__m512i)(a), (__m512i)(a))
#elif defined(__AVX2__)
#include <immintrin.h>
#define HA_WIDTH 32
#define HA_EQUAL_BITS(a, b) (uint32_t) _mm256_movemask_epi8((__m256i)((a) == (b)))
#define HA_EXCESS(a, b) _mm256_subs_epu8((__m256i)(a), (__m256i)(b))
#define HA_LESSER(a, b) _mm256_min_epu8((__m256i)(a), (__m256i)(b))
#define HA_ANY(a) !_mm256_testz_si256((__m256i)(a), (__m256i)(a))
#elif defined(__SSE2__)
#include <emmintrin.h>
#define HA_WIDTH 16
#define HA_EQUAL_BITS(a, b) (uint32_t) _mm_movemask_epi8((__m128i)((a) == (b)))
#define HA_EXCESS(a, b) _mm_subs_epu8((__m128i)(a), (__m128i)(b))
#define HA_LESSER(a, b) _mm_min_epu8((__m128i)(a), (__m128i)(b))
#define HA_ANY(a) (HA_EQUAL_BITS(a, (ha_vector){0}) != 0xffff)
#elif defined(__aarch64__)
#include <arm_neon.h>
#define HA_WIDTH 16
#define HA_EQUAL_BITS(a, b) ha_neon_bits((uint8x16_t)((a) == (b)))
#define HA_EXCESS(a, b) vqsubq_u8((uint8x16_t)(a), (uint8x16_t)(b))
#define HA_LESSER(a, b) vminq_u8((uint8x16_t)(a), (uint8x16_t)(b))
#define HA_ANY(a) vmaxvq_u8((uint8x16_t)(a))

static inline uint32_t ha_neon_bits(uint8x16_t lanes)
{
    uint8x16_t bits = lanes & (uint8x16_t){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
}
#else
#error "hccl-audit is built for x86-64 and aarch64"
#endif

typedef uint8_t ha_vector __attribute__((vector_size(HA_WIDTH)));

static inline ha_vector ha_load(const void *bytes)
{
    ha_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* Keeps a value in a register, where the compiler would rather load or build it again at each use. */
static inline ha_vector ha_held(ha_vector bytes)
{
#ifdef __aarch64__
    __asm__("" : "+w"(bytes));
#else
    __asm__("" : "+v"(bytes));
#endif
    return bytes;
}

static inline ha_vector ha_repeated(uint8_t byte)
{
    return ha_held((ha_vector){0} + byte);
}

/* Bit i is set if byte i is `wanted`. */
static inline uint64_t ha_where(ha_vector bytes, uint8_t wanted)
{
    return HA_EQUAL_BITS(bytes, (ha_vector){0} + wanted);
}

/* By how much each byte exceeds its limit; zero where it does not. */
static inline ha_vector ha_excess(ha_vector bytes, ha_vector limits)
{
    return (ha_vector)HA_EXCESS(bytes, limits);
}

static inline ha_vector ha_lesser(ha_vector a, ha_vector b)
{
    return (ha_vector)HA_LESSER(a, b);
}

static inline bool ha_any(ha_vector bytes)
{
    return HA_ANY(bytes);
}

#endif
