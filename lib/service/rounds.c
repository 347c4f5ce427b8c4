#include "service/rounds.h"

#include <cbandit/service.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "service/constants.h"

#define SLOT_BYTES (sizeof(cbi_slot) + sizeof(cbi_bucket) + sizeof(uint64_t))

static size_t bytes_of(const cbi_snapshot *offer) {
    return offer->capacity * sizeof(uint64_t);
}

cb_status cbi_rounds_init(cbi_rounds *rounds, size_t memory) {
    size_t capacity = memory / CBI_BYTES_A_SLOT;
    *rounds = (cbi_rounds){capacity, .byte_capacity = memory - capacity * SLOT_BYTES,
                           .most_offer_bytes = memory};
    rounds->slots = cbi_allocate(capacity, sizeof *rounds->slots);
    rounds->buckets = cbi_allocate(capacity, sizeof *rounds->buckets);
    rounds->settled = cbi_allocate(capacity, sizeof *rounds->settled);
    rounds->bytes = cbi_allocate(rounds->byte_capacity, 1);
    return rounds->slots && rounds->buckets && rounds->settled && rounds->bytes ? CB_OK
                                                                                : CB_ERROR_MEMORY;
}

/* Returns the bytes that this frees. */
static size_t drop_offers(cbi_rounds *rounds, uint64_t end) {
    size_t bytes = 0;
    for (uint64_t number = rounds->released; number < end; number++) {
        cbi_slot *slot = cbi_rounds_at(rounds, number);
        if (slot->offer) {
            bytes += slot->pays_for_offer ? bytes_of(slot->offer) : 0;
            cbi_snapshot_hold(&slot->offer, NULL);
        }
    }
    return bytes;
}

void cbi_rounds_release(cbi_rounds *rounds, uint64_t number, pthread_mutex_t *lock) {
    pthread_mutex_lock(lock);
    rounds->leaving = number;
    pthread_mutex_unlock(lock);
    size_t bytes = drop_offers(rounds, number);
    pthread_mutex_lock(lock);
    rounds->released = number;
    rounds->offer_bytes -= bytes;
    pthread_mutex_unlock(lock);
}

void cbi_rounds_free(cbi_rounds *rounds) {
    (void)drop_offers(rounds, rounds->next);
    free(rounds->slots);
    free(rounds->buckets);
    free(rounds->settled);
    free(rounds->bytes);
}

size_t cbi_rounds_memory(const cbi_rounds *rounds) {
    return rounds->capacity * SLOT_BYTES + rounds->byte_capacity + rounds->offer_bytes;
}

cb_status cbi_event_of(const char *id, cbi_event *event) {
    CBI_REQUIRE(id);
    size_t length = strnlen(id, CB_MAX_ID_LENGTH + 1);
    CBI_TRY(cbi_check_size("the id's length", length, 1, CB_MAX_ID_LENGTH));
    XXH128_hash_t hash = XXH3_128bits(id, length);
    *event = (cbi_event){id, length, {hash.low64, hash.high64}};
    return CB_OK;
}

cbi_digest cbi_offer_digest(const cbi_snapshot *offer) {
    if (!offer) {
        return (cbi_digest){0};
    }
    size_t word = offer->kind == CBI_OFFER_ARMS ? sizeof(size_t) : sizeof(uint64_t);
    XXH128_hash_t hash = XXH3_128bits(offer->data, offer->size * word);
    return (cbi_digest){hash.low64, hash.high64 + offer->kind};
}

static cbi_bucket *bucket_of(const cbi_rounds *rounds, const cbi_event *event) {
    return &rounds->buckets[event->digest.low % rounds->capacity];
}

static uint32_t marks_of(const cbi_event *event) {
    return UINT32_C(1) << (event->digest.high & 31) | UINT32_C(1) << (event->digest.high >> 5 & 31);
}

/* The first link of the bucket's chain, or 0. */
static uint64_t chain_of(const cbi_rounds *rounds, const cbi_bucket *bucket) {
    uint32_t age = (uint32_t)rounds->next - bucket->newest;
    return bucket->marks && age < rounds->capacity ? rounds->next - age : 0;
}

/* A chain runs from newer rounds to older, so it ends by itself at the first whose slot is taken.
 */
bool cbi_rounds_find(const cbi_rounds *rounds, const cbi_event *event, uint64_t *number) {
    const cbi_bucket *bucket = bucket_of(rounds, event);
    for (uint64_t link = marks_of(event) & ~bucket->marks ? 0 : chain_of(rounds, bucket);
         link > 0 && rounds->next - link < rounds->capacity;) {
        const cbi_slot *slot = cbi_rounds_at(rounds, link - 1);
        if (cbi_digest_equals(slot->digest, event->digest)) {
            *number = link - 1;
            return true;
        }
        link = slot->older;
    }
    return false;
}

/* The slot that pays for an offer with this digest, or NULL. */
static cbi_slot *holder_of(const cbi_rounds *rounds, cbi_digest digest) {
    const cbi_known_offer *known = &rounds->offers[digest.low % CBI_KNOWN_OFFERS];
    bool is_held = cbi_digest_equals(known->digest, digest) && known->last >= rounds->leaving;
    return is_held ? cbi_rounds_at(rounds, known->last) : NULL;
}

/* Gives the next round's slot the offer, or an equal one that is held already. */
static void share_offer(cbi_rounds *rounds, cbi_slot *slot, cbi_snapshot *offer,
                        cbi_digest digest) {
    cbi_slot *holder = holder_of(rounds, digest);
    if (holder) {
        holder->pays_for_offer = false;
    } else {
        rounds->offer_bytes += bytes_of(offer);
    }
    cbi_known_offer *known = &rounds->offers[digest.low % CBI_KNOWN_OFFERS];
    bool in_reach =
        cbi_digest_equals(known->digest, digest) && rounds->next - known->first < CBI_OFFER_REACH;
    *known = (cbi_known_offer){digest, in_reach ? known->first : rounds->next, rounds->next};
    cbi_snapshot_hold(&slot->offer, holder ? holder->offer : offer);
    slot->offer_age = (uint16_t)(rounds->next - known->first);
    slot->pays_for_offer = true;
}

/* Where so many bytes would lie in one piece. An empty ring starts a new lap, so whatever has once
 * fitted fits again after a restart. */
static uint64_t offset_for(const cbi_rounds *rounds, size_t length) {
    size_t place = rounds->next_offset % rounds->byte_capacity;
    bool wraps =
        place > 0 && (rounds->released == rounds->next || place + length > rounds->byte_capacity);
    return rounds->next_offset + (wraps ? rounds->byte_capacity - place : 0);
}

static void append(cbi_rounds *rounds, const cbi_arrival *arrival, double time, cbi_digest offer) {
    const cbi_event *event = &arrival->event;
    cbi_bucket *bucket = bucket_of(rounds, event);
    cbi_slot slot = {event->digest,
                     chain_of(rounds, bucket),
                     rounds->next_offset,
                     time,
                     .size = (uint32_t)arrival->round.size,
                     .id_length = (unsigned char)event->length};
    if (arrival->round.offer) {
        share_offer(rounds, &slot, arrival->round.offer, offer);
    }
    unsigned char *bytes = rounds->bytes + slot.offset % rounds->byte_capacity;
    memcpy(bytes, event->id, event->length);
    memcpy(bytes + event->length, arrival->round.bytes, slot.size);
    rounds->next_offset += event->length + slot.size;
    *cbi_rounds_at(rounds, rounds->next) = slot;
    *bucket =
        (cbi_bucket){(uint32_t)++rounds->next, marks_of(event) | (slot.older ? bucket->marks : 0)};
    __builtin_prefetch(cbi_rounds_at(rounds, rounds->next + 1), 1);
}

bool cbi_rounds_add(cbi_rounds *rounds, const cbi_arrival *arrivals, size_t count, double time,
                    cbi_digest offer) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += arrivals[i].event.length + arrivals[i].round.size;
    }
    uint64_t offset = offset_for(rounds, length);
    uint64_t oldest =
        rounds->released < rounds->next ? cbi_rounds_at(rounds, rounds->released)->offset : offset;
    const cbi_snapshot *fresh =
        arrivals->round.offer && !holder_of(rounds, offer) ? arrivals->round.offer : NULL;
    if (rounds->next - rounds->released + count > rounds->capacity || length > INT32_MAX ||
        offset + length - oldest > rounds->byte_capacity ||
        (fresh && rounds->offer_bytes + bytes_of(fresh) > rounds->most_offer_bytes)) {
        return false;
    }
    rounds->next_offset = offset;
    for (size_t i = 0; i < count; i++) {
        append(rounds, &arrivals[i], time, offer);
    }
    return true;
}

void cbi_rounds_settle(cbi_rounds *rounds, uint64_t number, cbi_outcome outcome, double reward) {
    cbi_slot *slot = cbi_rounds_at(rounds, number);
    slot->reward = reward;
    atomic_store_explicit(&slot->outcome, (unsigned char)outcome, memory_order_release);
    rounds->settled[rounds->settled_count++ % rounds->capacity] = number;
}
