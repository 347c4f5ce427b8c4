#include "model/weight_table.h"

#include <math.h>
#include <stdlib.h>

#include "model/constants.h"

enum { FIRST_CAPACITY = 16 };

/* A home is found from 32 bits of the key. */
#define MOST_CAPACITY ((size_t)INT32_MAX)

static size_t bytes_for(const cbi_weight_table *table, size_t capacity) {
    return (capacity + CBI_WEIGHT_WINDOW) * cbi_weight_stride(table);
}

static cbi_weight_entry *entry_at(const cbi_weight_table *table, size_t index) {
    return (void *)(table->slots + index * cbi_weight_stride(table));
}

static void transfer_slots(cbi_archive *archive, const cbi_weight_table *table) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    for (size_t i = 0; i < table->capacity + CBI_WEIGHT_WINDOW; i++) {
        cbi_weight_entry *entry = entry_at(table, i);
        cbi_archive_u64(archive, &entry->key);
        for (size_t byte = 0; byte < 2 * table->lanes * sizeof(float); byte++) {
            cbi_archive_bytes(archive, (unsigned char *)entry->values + (byte ^ 3), 1);
        }
    }
#else
    cbi_archive_bytes(archive, table->slots, bytes_for(table, table->capacity));
#endif
}

/* Counts the entries, and checks their values. */
static size_t inspect(cbi_archive *archive, const cbi_weight_table *table) {
    size_t count = 0;
    bool sound = true;
    for (size_t i = 0; i < table->capacity + CBI_WEIGHT_WINDOW; i++) {
        const cbi_weight_entry *entry = entry_at(table, i);
        count += entry->key != 0;
        for (size_t lane = 0; lane < table->lanes; lane++) {
            float precision = entry->values[table->lanes + lane];
            sound &= isfinite(entry->values[lane]) && isfinite(precision) && precision >= 0;
        }
    }
    cbi_archive_check(archive, sound, "weight");
    return count;
}

cb_status cbi_weights_init(cbi_weight_table *table, size_t lanes, size_t most_bytes,
                           cbi_archive *saved) {
    *table = (cbi_weight_table){lanes, most_bytes, .capacity = FIRST_CAPACITY};
    if (saved) {
        cbi_archive_size(saved, &table->capacity, MOST_CAPACITY, "count of weights");
        cbi_archive_holds(saved, table->capacity, cbi_weight_stride(table), "count of weights");
        CBI_TRY(saved->status);
    }
    table->slots = cbi_allocate(bytes_for(table, table->capacity), 1);
    if (!table->slots) {
        return CB_ERROR_MEMORY;
    }
    if (saved) {
        transfer_slots(saved, table);
        table->count = inspect(saved, table);
    }
    return CB_OK;
}

void cbi_weights_save(const cbi_weight_table *table, cbi_archive *archive) {
    cbi_archive_size(archive, &(size_t){table->capacity}, MOST_CAPACITY, "count of weights");
    transfer_slots(archive, table);
    if (cbi_archive_checking(archive)) {
        inspect(archive, table);
    }
}

void cbi_weights_release(cbi_weight_table *table) {
    free(table->slots);
    free(table->larger);
}

size_t cbi_weights_memory(const cbi_weight_table *table) {
    return bytes_for(table, table->capacity) +
           (table->larger ? bytes_for(table, table->larger_capacity) : 0);
}

/* It stays half empty while it may. The sizes are the cap's halves, so that the old table and the
 * new together never pass one and a half caps. */
cb_status cbi_weights_reserve(cbi_weight_table *table, size_t count) {
    size_t needed = 2 * (table->count + count), capacity = table->capacity;
    if (needed > capacity) {
        size_t most = table->most_bytes / cbi_weight_stride(table);
        capacity = cbi_min(most - cbi_min(most, CBI_WEIGHT_WINDOW), MOST_CAPACITY);
        while (capacity / 2 >= needed) {
            capacity /= 2;
        }
    }
    free(table->larger);
    table->larger = NULL;
    if (capacity > table->capacity) {
        table->larger = cbi_allocate(bytes_for(table, capacity), 1);
        table->larger_capacity = capacity;
        return table->larger ? CB_OK : CB_ERROR_MEMORY;
    }
    return CB_OK;
}

void cbi_weights_grow(cbi_weight_table *table) {
    if (!table->larger) {
        return;
    }
    cbi_weight_table old = *table;
    *table =
        (cbi_weight_table){old.lanes, old.most_bytes, old.larger, .capacity = old.larger_capacity};
    for (size_t i = 0; i < old.capacity + CBI_WEIGHT_WINDOW; i++) {
        const cbi_weight_entry *entry = entry_at(&old, i);
        if (entry->key) {
            memcpy(cbi_weights_claim(table, entry->key), entry->values,
                   2 * old.lanes * sizeof(float));
        }
    }
    free(old.slots);
}

/* Those that stay fade a little, so that ids which are gone give way in the end. */
static cbi_weight_entry *make_way(const cbi_weight_table *table, unsigned char *slot) {
    cbi_weight_entry *weakest = (void *)slot;
    float least = INFINITY;
    for (size_t i = 0; i < CBI_WEIGHT_WINDOW; i++, slot += cbi_weight_stride(table)) {
        cbi_weight_entry *entry = (void *)slot;
        float precision = 0;
        for (size_t lane = 0; lane < table->lanes; lane++) {
            entry->values[lane] *= CBI_CROWDING_FADE;
            entry->values[table->lanes + lane] *= CBI_CROWDING_FADE;
            precision += entry->values[table->lanes + lane];
        }
        weakest = precision < least ? entry : weakest;
        least = precision < least ? precision : least;
    }
    return weakest;
}

float *cbi_weights_claim(cbi_weight_table *table, uint64_t key) {
    unsigned char *home = cbi_weight_home(table, key);
    cbi_weight_entry *entry = NULL;
    for (size_t i = 0; i < CBI_WEIGHT_WINDOW && !entry; i++) {
        cbi_weight_entry *slot = (void *)(home + i * cbi_weight_stride(table));
        if (slot->key == (key | 1)) {
            return slot->values;
        }
        entry = slot->key == 0 ? slot : NULL;
    }
    table->count += entry != NULL;
    entry = entry ? entry : make_way(table, home);
    entry->key = key | 1;
    memset(entry->values, 0, 2 * table->lanes * sizeof(float));
    return entry->values;
}

void cbi_weights_scale(cbi_weight_table *table, double of_sums, double of_precisions) {
    for (size_t i = 0; i < table->capacity + CBI_WEIGHT_WINDOW; i++) {
        float *values = entry_at(table, i)->values;
        for (size_t lane = 0; lane < table->lanes; lane++) {
            values[lane] = (float)(values[lane] * of_sums);
            values[table->lanes + lane] = (float)(values[table->lanes + lane] * of_precisions);
        }
    }
}
