/* The latest rounds of a service, by number and by id, in memory that is set aside once.
 *
 * Rounds are numbered as they are chosen, and released in that order, so both their slots and their
 * bytes lie in rings. A released round keeps its id and its outcome until its slot is taken. Calls
 * need the owner's lock; a round that is not released can be read without it. */
#ifndef CBI_SERVICE_ROUNDS_H
#define CBI_SERVICE_ROUNDS_H

#include <pthread.h>

#include "service/packing.h"

/* These values are saved. */
typedef enum cbi_outcome { CBI_WAITING = 0, CBI_REWARDED = 1, CBI_EXPIRED = 2 } cbi_outcome;

/* A round shares its offer with one that is fewer than so many before it. Journals rely on that. */
enum { CBI_OFFER_REACH = 4096 };

enum { CBI_KNOWN_OFFERS = 256 };

/* 128 bits, which stand for what was hashed. */
typedef struct cbi_digest {
    uint64_t low, high;
} cbi_digest;

static inline bool cbi_digest_equals(cbi_digest a, cbi_digest b) {
    return a.low == b.low && a.high == b.high;
}

typedef struct cbi_event {
    const char *id;
    size_t length;
    cbi_digest digest;
} cbi_event;

typedef struct cbi_arrival {
    cbi_event event;
    cbi_packed round;
} cbi_arrival;

typedef struct cbi_slot {
    cbi_digest digest;
    uint64_t older;  /* 1 + the number of the round before it in its bucket, or 0 */
    uint64_t offset; /* of its id and then its packed round, counting every lap of the ring */
    double time, reward;
    cbi_snapshot *offer; /* held, where it is apart */
    uint32_t size;       /* of the packed round */
    uint16_t offer_age;  /* rounds since the one that brought the offer */
    unsigned char id_length;
    _Atomic unsigned char outcome; /* set after the reward */
    bool pays_for_offer;           /* it is the latest to hold it */
    bool stored_settled;           /* the journal's own: its row was written with the outcome */
} cbi_slot;

/* A new id seldom has both its marks among a bucket's, and so reads no slot from cold memory. */
typedef struct cbi_bucket {
    uint32_t newest; /* the low bits of 1 + a round's number */
    uint32_t marks;  /* two bits for each round in the chain, and for some that have left it */
} cbi_bucket;

typedef struct cbi_known_offer {
    cbi_digest digest;
    uint64_t first, last; /* of the rounds that had it */
} cbi_known_offer;

typedef struct cbi_rounds {
    size_t capacity, byte_capacity;
    cbi_slot *slots;
    cbi_bucket *buckets;
    unsigned char *bytes;

    /* Numbers: the first round that is not released, the first that is not about to be, and the
     * next to be added. */
    uint64_t released, leaving, next;
    uint64_t next_offset;

    uint64_t *settled; /* a ring of the rounds' numbers, in the order that they were settled */
    uint64_t settled_count;

    size_t offer_bytes, most_offer_bytes;
    cbi_known_offer offers[CBI_KNOWN_OFFERS];
} cbi_rounds;

/* In about so many bytes, and at most as many again for offers. Free it even after a failure. */
cb_status cbi_rounds_init(cbi_rounds *rounds, size_t memory);
void cbi_rounds_free(cbi_rounds *rounds);
size_t cbi_rounds_memory(const cbi_rounds *rounds);

/* Neither needs the lock. The first checks the id; the second takes NULL. */
cb_status cbi_event_of(const char *id, cbi_event *event);
cbi_digest cbi_offer_digest(const cbi_snapshot *offer);

static inline cbi_slot *cbi_rounds_at(const cbi_rounds *rounds, uint64_t number) {
    return &rounds->slots[number % rounds->capacity];
}

static inline cbi_outcome cbi_slot_outcome(const cbi_slot *slot) {
    return (cbi_outcome)atomic_load_explicit(&slot->outcome, memory_order_acquire);
}

/* With no terminator. */
static inline const unsigned char *cbi_slot_id(const cbi_rounds *rounds, const cbi_slot *slot) {
    return rounds->bytes + slot->offset % rounds->byte_capacity;
}

static inline cbi_packed cbi_slot_round(const cbi_rounds *rounds, const cbi_slot *slot) {
    return (cbi_packed){cbi_slot_id(rounds, slot) + slot->id_length, slot->size, slot->offer};
}

/* Whether the id is known, and then its round's number. */
bool cbi_rounds_find(const cbi_rounds *rounds, const cbi_event *event, uint64_t *number);

/* Adds rounds of one offer, which wait; or none, if there is no room for all. */
bool cbi_rounds_add(cbi_rounds *rounds, const cbi_arrival *arrivals, size_t count, double time,
                    cbi_digest offer);

void cbi_rounds_settle(cbi_rounds *rounds, uint64_t number, cbi_outcome outcome, double reward);

/* Releases the rounds before this number, for one thread at a time. It takes the owner's lock
 * itself, and frees offers outside it. */
void cbi_rounds_release(cbi_rounds *rounds, uint64_t number, pthread_mutex_t *lock);

#endif
