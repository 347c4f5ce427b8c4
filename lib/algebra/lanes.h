/* The vector type and the few operations that differ between instruction sets. The build defines
 * one of CBI_AVX2, CBI_AVX512 and CBI_NEON. */
#ifndef CBI_ALGEBRA_LANES_H
#define CBI_ALGEBRA_LANES_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(CBI_AVX512)
#include <immintrin.h>
#define LANES ((size_t)8)
#define VARIANT cbi_vector_avx512
#define VARIANT_NAME "avx512"
#define SLEEF(function, accuracy) Sleef_##function##d8_##accuracy##avx512f
#define lanes_sqrt _mm512_sqrt_pd
#define lanes_max _mm512_max_pd
#define lanes_any_above(value, limit) _mm512_cmp_pd_mask(value, splat(limit), _CMP_GT_OQ)
#elif defined(CBI_AVX2)
#include <immintrin.h>
#define LANES ((size_t)4)
#define VARIANT cbi_vector_avx2
#define VARIANT_NAME "avx2"
#define SLEEF(function, accuracy) Sleef_##function##d4_##accuracy##avx2
#define lanes_sqrt _mm256_sqrt_pd
#define lanes_max _mm256_max_pd
#define lanes_any_above(value, limit)                                                              \
    _mm256_movemask_pd(_mm256_cmp_pd(value, splat(limit), _CMP_GT_OQ))
#elif defined(CBI_NEON)
#include <arm_neon.h>
#define LANES ((size_t)2)
#define VARIANT cbi_vector_neon
#define VARIANT_NAME "neon"
#define SLEEF(function, accuracy) Sleef_##function##d2_##accuracy##advsimd
#define lanes_sqrt vsqrtq_f64
#define lanes_max vmaxq_f64
#define lanes_any_above(value, limit) (vmaxvq_f64(value) > (limit))
#endif

#define INLINE static inline __attribute__((always_inline))

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

INLINE lanes load(const double *from) {
    lanes value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* For a value used several times. GCC would otherwise load it anew for each use. */
INLINE lanes load_once(const double *from) {
    lanes value = load(from);
#if !defined(CBI_NEON)
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Starts to read a value into cache. Through an integer, since it may lie past the array. */
INLINE void fetch(const double *values, size_t index) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)values + index * sizeof *values));
}

INLINE void store(double *to, lanes value) {
    memcpy(to, &value, sizeof value);
}

INLINE lanes splat(double value) {
    return value - (lanes){0};
}

#if defined(CBI_NEON)
INLINE double sum(lanes value) {
    return value[0] + value[1];
}

INLINE void store_four_sums(double *to, const lanes *values) {
    for (size_t i = 0; i < 4; i++) {
        to[i] = sum(values[i]);
    }
}
#else
INLINE __m256d to_four(lanes value) {
#if defined(CBI_AVX512)
    return _mm512_castpd512_pd256(value) + _mm512_extractf64x4_pd(value, 1);
#else
    return value;
#endif
}

/* In the order that store_four_sums adds them. */
INLINE double sum(lanes value) {
    __m256d four = to_four(value);
    return (four[0] + four[1]) + (four[2] + four[3]);
}

/* The sums of four vectors. On short rows they cost as much as the products before them. */
INLINE void store_four_sums(double *to, const lanes *values) {
    __m256d first = _mm256_hadd_pd(to_four(values[0]), to_four(values[1])),
            second = _mm256_hadd_pd(to_four(values[2]), to_four(values[3]));
    _mm256_storeu_pd(to, _mm256_blend_pd(first, second, 0xc) +
                             _mm256_permute2f128_pd(first, second, 0x21));
}
#endif

#if defined(CBI_HAVE_SLEEF)
#include <sleef.h>
#define lanes_log SLEEF(log, u35)
#else
INLINE lanes each_lane(double (*function)(double), lanes value) {
    for (size_t i = 0; i < LANES; i++) {
        value[i] = function(value[i]);
    }
    return value;
}
#define lanes_log(value) each_lane(log, value)
#endif

#endif
