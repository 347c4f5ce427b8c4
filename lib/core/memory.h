/* Every allocation of the library, and a growing array of doubles. */
#ifndef CBI_CORE_MEMORY_H
#define CBI_CORE_MEMORY_H

#include <stdint.h>
#include <string.h>

#include "core/error.h"

/* Doubles in a cache line, and in the widest vector. Vector code works on whole groups. */
#define CBI_GROUP ((size_t)8)

static inline size_t cbi_padded(size_t count) {
    return (count + CBI_GROUP - 1) / CBI_GROUP * CBI_GROUP;
}

static inline size_t cbi_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t cbi_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* NaN becomes `low`. */
static inline double cbi_clamp(double value, double low, double high) {
    double raised = value > low ? value : low;
    return raised < high ? raised : high;
}

static inline uint64_t cbi_bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double cbi_value_of(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Unlike memmove and memset, these accept NULL when the count is 0. */
static inline void cbi_copy(double *to, const double *from, size_t count) {
    if (count > 0) {
        memmove(to, from, count * sizeof *to);
    }
}

static inline void cbi_zero(double *values, size_t count) {
    if (count > 0) {
        memset(values, 0, count * sizeof *values);
    }
}

/* Zeroed memory on a cache line, released with free. On failure it records the message for
 * CB_ERROR_MEMORY and returns NULL. */
void *cbi_allocate(size_t count, size_t item_size);

/* The same, not zeroed: a large block then costs nothing until it is written. */
void *cbi_allocate_unset(size_t count, size_t item_size);

/* Returns a block of at least `needed` items that starts with the old ones and goes on with zeros,
 * and updates *capacity. On failure it returns NULL and leaves the old block alone. */
void *cbi_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* All zero is an empty array. */
typedef struct cbi_array {
    double *data;
    size_t capacity;
} cbi_array;

cb_status cbi_array_grow(cbi_array *array, size_t count);

/* The same for a long list that need not start on a cache line. The system can then lengthen it
 * without a copy, and so without faulting in all of its pages again. */
cb_status cbi_array_lengthen(cbi_array *array, size_t count);

/* Makes room for `count` values, in whole groups. Old values stay and new ones are zero. */
static inline cb_status cbi_array_reserve(cbi_array *array, size_t count) {
    return array->data && count <= array->capacity ? CB_OK : cbi_array_grow(array, count);
}

static inline size_t cbi_array_memory(const cbi_array *array) {
    return array->capacity * sizeof(double);
}

void cbi_array_release(cbi_array *array);

#endif
