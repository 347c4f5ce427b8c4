/* Counter-based random numbers. A seed, a purpose and a counter name a sequence, so a draw can be
 * repeated from three integers and threads share no state. Word i of a sequence is the SplitMix64
 * finaliser (Steele, Lea and Flood, 2014) of key + (i + 1) * golden ratio. */
#ifndef CBI_CORE_RANDOM_H
#define CBI_CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Saved models replay these sequences: add values, and never renumber them. */
typedef enum cbi_stream {
    CBI_STREAM_CHOOSE = 1,
    CBI_STREAM_LEARN = 2,
    CBI_STREAM_EXPLOIT = 3,
    CBI_STREAM_FEATURES = 4,
    CBI_STREAM_DIRECTION = 6,
    CBI_STREAM_ENV_SETUP = 7,
    CBI_STREAM_ENV_CONTEXT = 8,
    CBI_STREAM_ENV_NOISE = 9,
    CBI_STREAM_FORCED = 10,
    CBI_STREAM_FLOOR = 11,
    CBI_STREAM_SERVICE = 12
} cbi_stream;

typedef struct cbi_random {
    uint64_t state;
} cbi_random;

#define CBI_PI 3.14159265358979323846

static inline uint64_t cbi_random_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* The word `ahead` places on, without moving. */
static inline uint64_t cbi_random_peek(const cbi_random *random, uint64_t ahead) {
    return cbi_random_mix(random->state + (ahead + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

static inline uint64_t cbi_random_bits(cbi_random *random) {
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return cbi_random_mix(random->state);
}

static inline cbi_random cbi_random_open(uint64_t seed, cbi_stream stream, uint64_t counter) {
    cbi_random of_seed = {cbi_random_mix(seed)};
    cbi_random of_stream = {cbi_random_peek(&of_seed, (uint64_t)stream)};
    return (cbi_random){cbi_random_peek(&of_stream, counter)};
}

/* On [0, 1). */
static inline double cbi_random_uniform(cbi_random *random) {
    return (double)(int64_t)(cbi_random_bits(random) >> 11) * 0x1p-53;
}

/* On 0 to count - 1. The bias, count / 2^64, is beyond any test's reach. */
static inline size_t cbi_random_below(cbi_random *random, size_t count) {
    return (size_t)(cbi_random_bits(random) % count);
}

/* Standard normal. */
double cbi_random_normal(cbi_random *random);

#endif
