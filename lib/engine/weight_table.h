/* A hash table of weights, which grows up to a cap and then replaces those that know the least.
 *
 * An entry has `lanes` weights under one key. Each holds what its rounds have told, apart from any
 * prior: their precision, and that times their mean. All zero is a weight that has seen nothing,
 * so an id that was never met, or was replaced, reads as the prior and never as another's weight.
 *
 * A copy shares the pages of its original, and either copies a page before it writes there. */
#ifndef CBI_ENGINE_WEIGHT_TABLE_H
#define CBI_ENGINE_WEIGHT_TABLE_H

#include "engine/weight_pages.h"

/* The values are `lanes` sums, then `lanes` precisions. */
typedef struct cbi_weight_entry {
    uint64_t key; /* odd; 0 for an empty slot */
    float values[];
} cbi_weight_entry;

typedef struct cbi_weight_table {
    size_t lanes, most_bytes;
    size_t count; /* of entries */
    cbi_pages *pages;
    cbi_pages *larger; /* reserved, and not yet in use */
} cbi_weight_table;

/* An entry lies within a window from its home, which wraps around within the page. Saved. */
enum { CBI_PAGE_SLOTS = 128, CBI_WEIGHT_WINDOW = 12 };

static inline size_t cbi_weight_stride(const cbi_weight_table *table) {
    return sizeof(uint64_t) * (1 + table->lanes);
}

static inline size_t cbi_weight_page(const cbi_weight_table *table, uint64_t key) {
    return (size_t)(((key >> 32) * table->pages->count) >> 32);
}

/* The slot at so many steps from a key's home. */
static inline cbi_weight_entry *cbi_weight_slot(const cbi_weight_table *table, uint64_t key,
                                                size_t steps) {
    size_t slot = (size_t)(key / 2 + steps) % CBI_PAGE_SLOTS;
    return (void *)(table->pages->items[cbi_weight_page(table, key)]->bytes +
                    slot * cbi_weight_stride(table));
}

/* NULL if there is no such entry. */
static inline const float *cbi_weights_find(const cbi_weight_table *table, uint64_t key) {
    for (size_t i = 0; i < CBI_WEIGHT_WINDOW; i++) {
        const cbi_weight_entry *entry = cbi_weight_slot(table, key, i);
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

/* Writing takes two steps. The first can fail, and changes no weight: reserve room for `count` more
 * entries, and then own the keys to come, or all. The second is to grow, and then to claim. */
cb_status cbi_weights_reserve(cbi_weight_table *table, size_t count);
cb_status cbi_weights_own_all(cbi_weight_table *table);

static inline cb_status cbi_weights_own(cbi_weight_table *table, uint64_t key) {
    return table->larger || table->pages->borrowed == 0
               ? CB_OK
               : cbi_pages_own(table->pages, cbi_weight_page(table, key));
}

void cbi_weights_grow(cbi_weight_table *table);

/* The values of an entry, which is made if need be. They last until the next call. */
float *cbi_weights_claim(cbi_weight_table *table, uint64_t key);

/* Of a table that owns all. */
void cbi_weights_scale(cbi_weight_table *table, double of_sums, double of_precisions);

#endif
