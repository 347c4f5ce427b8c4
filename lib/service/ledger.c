#include "service/ledger.h"

#include <cbandit/service.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

cbi_digest cbi_digest_of(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (cbi_digest){hash.low64, hash.high64};
}

cb_status cbi_event_of(const char *id, cbi_event *event) {
    CBI_REQUIRE(id);
    size_t length = strnlen(id, CB_MAX_ID_LENGTH + 1);
    CBI_TRY(cbi_check_size("the id's length", length, 1, CB_MAX_ID_LENGTH));
    *event = (cbi_event){id, length, cbi_digest_of(id, length)};
    return CB_OK;
}

static size_t power_of_two_from(size_t least) {
    size_t size = 1;
    while (size < least) {
        size *= 2;
    }
    return size;
}

cb_status cbi_ledger_init(cbi_ledger *self, size_t usual, size_t most) {
    *self = (cbi_ledger){.most = most,
                         .page_count = power_of_two_from(most / CBI_SLOTS_A_PAGE + 3),
                         .tables[0].size = power_of_two_from(usual),
                         .table_count = 1};
    self->pages = cbi_allocate(self->page_count, sizeof(cbi_slot *));
    self->tables[0].buckets = cbi_allocate(self->tables[0].size, sizeof(cbi_bucket));
    return self->pages && self->tables[0].buckets ? CB_OK : CB_ERROR_MEMORY;
}

void cbi_ledger_free(cbi_ledger *self) {
    for (size_t i = 0; self->pages && i < self->page_count; i++) {
        free(self->pages[i]);
    }
    for (size_t i = 0; i < self->table_count; i++) {
        free(self->tables[i].buckets);
    }
    free(self->pages);
}

size_t cbi_ledger_memory(const cbi_ledger *self) {
    size_t bytes = (size_t)(self->next - self->oldest + CBI_SLOTS_A_PAGE) * sizeof(cbi_slot) +
                   self->page_count * sizeof(cbi_slot *);
    for (size_t i = 0; i < self->table_count; i++) {
        bytes += self->tables[i].size * sizeof(cbi_bucket);
    }
    return bytes;
}

static uint32_t marks_of(uint16_t check) {
    return UINT32_C(1) << (check & 31) | UINT32_C(1) << (check >> 5 & 31);
}

/* How far before the next round the bucket's newest is, or 0 if it has none that is remembered. */
static uint32_t newest_in(const cbi_ledger *self, const cbi_bucket *bucket) {
    uint32_t distance = (uint32_t)self->next + 1 - bucket->newest;
    return bucket->marks && distance <= self->next - self->oldest ? distance : 0;
}

/* A chain runs from newer rounds to older, so it ends by itself at the first that is forgotten. */
cbi_slot *cbi_ledger_find(const cbi_ledger *self, const cbi_event *event, uint64_t *number) {
    uint32_t marks = marks_of((uint16_t)event->digest.high);
    for (size_t i = self->table_count; i-- > 0;) {
        const cbi_id_table *table = &self->tables[i];
        const cbi_bucket *bucket = &table->buckets[event->digest.low & (table->size - 1)];
        uint64_t at = self->next;
        for (uint32_t back = marks & ~bucket->marks ? 0 : newest_in(self, bucket);
             back > 0 && back <= at - self->oldest;) {
            at -= back;
            cbi_slot *slot = cbi_ledger_at(self, at);
            if (cbi_slot_is(slot, event)) {
                *number = at;
                return slot;
            }
            back = slot->older;
        }
    }
    return NULL;
}

/* By calloc, since a choice is waiting: it clears a large block only as that is used. Without the
 * memory, chains grow longer. */
static void grow_table(cbi_ledger *self) {
    size_t size = 2 * self->tables[self->table_count - 1].size;
    cbi_bucket *buckets = calloc(size, sizeof *buckets);
    if (buckets) {
        self->tables[self->table_count++] = (cbi_id_table){buckets, size, self->next};
    }
}

static bool reserve_page(cbi_ledger *self, uint64_t number) {
    cbi_slot **page = &self->pages[number / CBI_SLOTS_A_PAGE & (self->page_count - 1)];
    *page = *page ? *page : cbi_allocate(CBI_SLOTS_A_PAGE, sizeof **page);
    return *page != NULL;
}

bool cbi_ledger_reserve(cbi_ledger *self, size_t count) {
    uint64_t held = self->next - self->oldest, place = self->next % CBI_SLOTS_A_PAGE;
    if (place > 0 && place + count <= CBI_SLOTS_A_PAGE && held > 0) {
        return held + count <= self->most;
    }
    if (held > 2 * self->tables[self->table_count - 1].size) {
        grow_table(self);
    }
    return held + count <= self->most && reserve_page(self, self->next) &&
           reserve_page(self, self->next + count - 1);
}

void cbi_ledger_add(cbi_ledger *self, cbi_slot slot) {
    const cbi_id_table *table = &self->tables[self->table_count - 1];
    cbi_bucket *bucket = &table->buckets[slot.key & (table->size - 1)];
    slot.older = newest_in(self, bucket);
    *cbi_ledger_at(self, self->next) = slot;
    *bucket = (cbi_bucket){(uint32_t)++self->next,
                           marks_of(slot.check) | (slot.older ? bucket->marks : 0)};
}

void cbi_ledger_forget_before(cbi_ledger *self, uint64_t number) {
    for (uint64_t page = self->oldest / CBI_SLOTS_A_PAGE; page < number / CBI_SLOTS_A_PAGE;
         page++) {
        free(self->pages[page & (self->page_count - 1)]);
        self->pages[page & (self->page_count - 1)] = NULL;
    }
    self->oldest = number > self->oldest ? number : self->oldest;
    while (self->table_count > 1 && self->tables[1].first <= self->oldest) {
        free(self->tables[0].buckets);
        memmove(self->tables, self->tables + 1, --self->table_count * sizeof *self->tables);
    }
}
