#include "engine/weight_table.h"

#include <math.h>

/* What the entries of a full window keep when one of them is replaced: half after 700 times. */
static const float CROWDING_FADE = 0.999F;

/* A page is found from 32 bits of the key. */
#define MOST_PAGES ((size_t)INT32_MAX / CBI_PAGE_SLOTS)

static size_t page_size(const cbi_weight_table *table) {
    return CBI_PAGE_SLOTS * cbi_weight_stride(table);
}

static size_t slot_count(const cbi_weight_table *table) {
    return table->pages->count * CBI_PAGE_SLOTS;
}

static cbi_weight_entry *entry_at(const cbi_weight_table *table, size_t index) {
    return (void *)(table->pages->items[index / CBI_PAGE_SLOTS]->bytes +
                    index % CBI_PAGE_SLOTS * cbi_weight_stride(table));
}

static void transfer_slots(cbi_archive *archive, const cbi_weight_table *table) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    for (size_t i = 0; i < slot_count(table); i++) {
        cbi_weight_entry *entry = entry_at(table, i);
        cbi_archive_u64(archive, &entry->key);
        for (size_t byte = 0; byte < 2 * table->lanes * sizeof(float); byte++) {
            cbi_archive_bytes(archive, (unsigned char *)entry->values + (byte ^ 3), 1);
        }
    }
#else
    for (size_t i = 0; i < table->pages->count; i++) {
        cbi_archive_bytes(archive, table->pages->items[i]->bytes, page_size(table));
    }
#endif
}

/* Counts the entries, and checks their values. */
static size_t inspect(cbi_archive *archive, const cbi_weight_table *table) {
    size_t count = 0;
    bool sound = true;
    for (size_t i = 0; i < slot_count(table); i++) {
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
    *table = (cbi_weight_table){lanes, most_bytes, .count = 0};
    size_t pages = 1;
    if (saved && saved->shares) {
        cbi_weight_table original;
        cbi_archive_bytes(saved, &original, sizeof original);
        CBI_TRY(saved->status);
        table->count = original.count;
        table->pages = cbi_pages_share(original.pages);
        return CB_OK;
    }
    if (saved) {
        cbi_archive_size(saved, &pages, MOST_PAGES, "count of pages");
        cbi_archive_check(saved, pages > 0, "count of pages");
        cbi_archive_holds(saved, pages, page_size(table), "count of pages");
        CBI_TRY(saved->status);
    }
    table->pages = cbi_pages_create(pages, page_size(table));
    if (!table->pages) {
        return CB_ERROR_MEMORY;
    }
    if (saved) {
        transfer_slots(saved, table);
        table->count = inspect(saved, table);
    }
    return CB_OK;
}

void cbi_weights_save(const cbi_weight_table *table, cbi_archive *archive) {
    if (archive->shares) {
        cbi_archive_bytes(archive, (void *)table, sizeof *table);
        return;
    }
    cbi_archive_size(archive, &(size_t){table->pages->count}, MOST_PAGES, "count of pages");
    transfer_slots(archive, table);
    if (cbi_archive_checking(archive)) {
        inspect(archive, table);
    }
}

void cbi_weights_release(cbi_weight_table *table) {
    cbi_pages_release(table->pages);
    cbi_pages_release(table->larger);
}

size_t cbi_weights_memory(const cbi_weight_table *table) {
    return cbi_pages_memory(table->pages->count + (table->larger ? table->larger->count : 0),
                            page_size(table));
}

/* It stays half empty while it may. The sizes are the cap's halves, so that the old table and the
 * new together never pass one and a half caps. */
cb_status cbi_weights_reserve(cbi_weight_table *table, size_t count) {
    size_t needed = 2 * (table->count + count) / CBI_PAGE_SLOTS + 1, pages = table->pages->count;
    if (needed > pages) {
        pages = cbi_min(table->most_bytes / cbi_pages_memory(1, page_size(table)), MOST_PAGES);
        while (pages / 2 >= needed) {
            pages /= 2;
        }
    }
    cbi_pages_release(table->larger);
    table->larger = NULL;
    if (pages > table->pages->count) {
        table->larger = cbi_pages_create(pages, page_size(table));
        return table->larger ? CB_OK : CB_ERROR_MEMORY;
    }
    return cbi_pages_own_list(&table->pages);
}

cb_status cbi_weights_own_all(cbi_weight_table *table) {
    for (size_t i = 0; !table->larger && table->pages->borrowed > 0 && i < table->pages->count;
         i++) {
        CBI_TRY(cbi_pages_own(table->pages, i));
    }
    return CB_OK;
}

void cbi_weights_grow(cbi_weight_table *table) {
    if (!table->larger) {
        return;
    }
    cbi_weight_table old = *table;
    *table = (cbi_weight_table){old.lanes, old.most_bytes, .pages = old.larger};
    for (size_t i = 0; i < slot_count(&old); i++) {
        const cbi_weight_entry *entry = entry_at(&old, i);
        if (entry->key) {
            memcpy(cbi_weights_claim(table, entry->key), entry->values,
                   2 * old.lanes * sizeof(float));
        }
    }
    cbi_pages_release(old.pages);
}

/* Those that stay fade a little, so that ids which are gone give way in the end. */
static cbi_weight_entry *make_way(const cbi_weight_table *table, uint64_t key) {
    cbi_weight_entry *weakest = cbi_weight_slot(table, key, 0);
    float least = INFINITY;
    for (size_t i = 0; i < CBI_WEIGHT_WINDOW; i++) {
        cbi_weight_entry *entry = cbi_weight_slot(table, key, i);
        float precision = 0;
        for (size_t lane = 0; lane < table->lanes; lane++) {
            entry->values[lane] *= CROWDING_FADE;
            entry->values[table->lanes + lane] *= CROWDING_FADE;
            precision += entry->values[table->lanes + lane];
        }
        weakest = precision < least ? entry : weakest;
        least = precision < least ? precision : least;
    }
    return weakest;
}

float *cbi_weights_claim(cbi_weight_table *table, uint64_t key) {
    cbi_weight_entry *entry = NULL;
    for (size_t i = 0; i < CBI_WEIGHT_WINDOW && !entry; i++) {
        cbi_weight_entry *slot = cbi_weight_slot(table, key, i);
        if (slot->key == (key | 1)) {
            return slot->values;
        }
        entry = slot->key == 0 ? slot : NULL;
    }
    table->count += entry != NULL;
    entry = entry ? entry : make_way(table, key);
    entry->key = key | 1;
    memset(entry->values, 0, 2 * table->lanes * sizeof(float));
    return entry->values;
}

void cbi_weights_scale(cbi_weight_table *table, double of_sums, double of_precisions) {
    for (size_t i = 0; i < slot_count(table); i++) {
        float *values = entry_at(table, i)->values;
        for (size_t lane = 0; lane < table->lanes; lane++) {
            values[lane] = (float)(values[lane] * of_sums);
            values[table->lanes + lane] = (float)(values[table->lanes + lane] * of_precisions);
        }
    }
}
