#include "service/rounds.h"

#include <cbandit/service.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "service/constants.h"

#define SLOT_BYTES (sizeof(cbi_slot) + 2 * sizeof(uint64_t))

cb_status cbi_rounds_init(cbi_rounds *rounds, size_t memory) {
    size_t capacity = memory / CBI_BYTES_A_SLOT;
    *rounds = (cbi_rounds){capacity, .byte_capacity = memory - capacity * SLOT_BYTES};
    rounds->slots = cbi_allocate(capacity, sizeof *rounds->slots);
    rounds->buckets = cbi_allocate(capacity, sizeof *rounds->buckets);
    rounds->settled = cbi_allocate(capacity, sizeof *rounds->settled);
    rounds->bytes = cbi_allocate(rounds->byte_capacity, 1);
    return rounds->slots && rounds->buckets && rounds->settled && rounds->bytes ? CB_OK
                                                                                : CB_ERROR_MEMORY;
}

void cbi_rounds_release(cbi_rounds *rounds) {
    free(rounds->slots);
    free(rounds->buckets);
    free(rounds->settled);
    free(rounds->bytes);
}

size_t cbi_rounds_memory(const cbi_rounds *rounds) {
    return rounds->capacity * SLOT_BYTES + rounds->byte_capacity;
}

cb_status cbi_event_of(const char *id, cbi_event *event) {
    CBI_REQUIRE(id);
    size_t length = strnlen(id, CB_MAX_ID_LENGTH + 1);
    CBI_TRY(cbi_check_size("the id's length", length, 1, CB_MAX_ID_LENGTH));
    XXH128_hash_t hash = XXH3_128bits(id, length);
    *event = (cbi_event){id, length, {hash.low64, hash.high64}};
    return CB_OK;
}

static uint64_t *bucket_of(const cbi_rounds *rounds, const cbi_event *event) {
    return &rounds->buckets[event->hash[0] % rounds->capacity];
}

/* A chain runs from newer rounds to older, so it ends by itself at the first whose slot is taken.
 */
bool cbi_rounds_find(const cbi_rounds *rounds, const cbi_event *event, uint64_t *number) {
    for (uint64_t link = *bucket_of(rounds, event);
         link > 0 && rounds->next - link < rounds->capacity;) {
        const cbi_slot *slot = cbi_rounds_at(rounds, link - 1);
        if (slot->hash[0] == event->hash[0] && slot->hash[1] == event->hash[1]) {
            *number = link - 1;
            return true;
        }
        link = slot->older;
    }
    return false;
}

bool cbi_rounds_add(cbi_rounds *rounds, const cbi_event *event, double time, const void *decision,
                    size_t size) {
    size_t length = event->length + size, place = rounds->next_offset % rounds->byte_capacity;
    uint64_t offset = rounds->next_offset;
    if (place + length > rounds->byte_capacity) {
        offset += rounds->byte_capacity - place;
        place = 0;
    }
    uint64_t oldest =
        rounds->released < rounds->next ? cbi_rounds_at(rounds, rounds->released)->offset : offset;
    if (rounds->next - rounds->released == rounds->capacity || size > INT32_MAX ||
        offset + length - oldest > rounds->byte_capacity) {
        return false;
    }
    memcpy(rounds->bytes + place, event->id, event->length);
    memcpy(rounds->bytes + place + event->length, decision, size);
    uint64_t *bucket = bucket_of(rounds, event);
    *cbi_rounds_at(rounds, rounds->next) = (cbi_slot){
        {event->hash[0], event->hash[1]},    *bucket, offset, time, .size = (uint32_t)size,
        .id_length = (uint16_t)event->length};
    *bucket = ++rounds->next;
    rounds->next_offset = offset + length;
    return true;
}

void cbi_rounds_settle(cbi_rounds *rounds, uint64_t number, cbi_outcome outcome, double reward) {
    cbi_slot *slot = cbi_rounds_at(rounds, number);
    slot->reward = reward;
    atomic_store_explicit(&slot->outcome, (unsigned char)outcome, memory_order_release);
    rounds->settled[rounds->settled_count++ % rounds->capacity] = number;
}
