/* A hash table of weights, which grows up to a cap and then replaces those that know the least.
 *
 * An entry has `lanes` weights under one key. Each holds what its rounds have told, apart from any
 * prior: their precision, and that times their mean. All zero is a weight that has seen nothing,
 * so an id that was never met, or was replaced, reads as the prior and never as another's weight.
 */
#ifndef CBI_MODEL_WEIGHT_TABLE_H
#define CBI_MODEL_WEIGHT_TABLE_H

#include "core/archive.h"

/* The values are `lanes` sums, then `lanes` precisions. */
typedef struct cbi_weight_entry {
    uint64_t key; /* odd; 0 for an empty slot */
    float values[];
} cbi_weight_entry;

typedef struct cbi_weight_table {
    size_t lanes, most_bytes;
    unsigned char *slots;
    size_t capacity, count;
    unsigned char *larger; /* reserved, and not yet in use */
    size_t larger_capacity;
} cbi_weight_table;

/* An entry lies within so many slots of its home, of which there are `capacity`. Saved. */
enum { CBI_WEIGHT_WINDOW = 12 };

static inline size_t cbi_weight_stride(const cbi_weight_table *table) {
    return sizeof(uint64_t) * (1 + table->lanes);
}

static inline unsigned char *cbi_weight_home(const cbi_weight_table *table, uint64_t key) {
    return table->slots +
           (size_t)(((key >> 32) * table->capacity) >> 32) * cbi_weight_stride(table);
}

/* NULL if there is no such entry. */
static inline const float *cbi_weights_find(const cbi_weight_table *table, uint64_t key) {
    const unsigned char *slot = cbi_weight_home(table, key);
    for (size_t i = 0; i < CBI_WEIGHT_WINDOW; i++, slot += cbi_weight_stride(table)) {
        const cbi_weight_entry *entry = (const void *)slot;
        if (entry->key == (key | 1) || entry->key == 0) {
            return entry->key ? entry->values : NULL;
        }
    }
    return NULL;
}

/* Reads the entries from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_weights_init(cbi_weight_table *table, size_t lanes, size_t most_bytes,
                           cbi_archive *saved);
void cbi_weights_save(const cbi_weight_table *table, cbi_archive *archive);
void cbi_weights_release(cbi_weight_table *table);
size_t cbi_weights_memory(const cbi_weight_table *table);

/* Growing for `count` more entries takes two steps. The first can fail, and changes nothing. */
cb_status cbi_weights_reserve(cbi_weight_table *table, size_t count);
void cbi_weights_grow(cbi_weight_table *table);

/* The values of an entry, which is made if need be. They last until the next call. */
float *cbi_weights_claim(cbi_weight_table *table, uint64_t key);

void cbi_weights_scale(cbi_weight_table *table, double of_sums, double of_precisions);

#endif
