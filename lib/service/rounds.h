/* The latest rounds of a service, by number and by id, in memory that is set aside once.
 *
 * Rounds are numbered as they are chosen, and released in that order, so both their slots and their
 * bytes lie in rings. A released round keeps its id and its outcome until its slot is taken. Calls
 * need the owner's lock; a round that is not released can be read without it. */
#ifndef CBI_SERVICE_ROUNDS_H
#define CBI_SERVICE_ROUNDS_H

#include <stdatomic.h>

#include "core/memory.h"

/* These values are saved. */
typedef enum cbi_outcome { CBI_WAITING = 0, CBI_REWARDED = 1, CBI_EXPIRED = 2 } cbi_outcome;

/* An id, and 128 bits of hash that stand for it. */
typedef struct cbi_event {
    const char *id;
    size_t length;
    uint64_t hash[2];
} cbi_event;

typedef struct cbi_slot {
    uint64_t hash[2];
    uint64_t older;  /* 1 + the number of the round before it in its bucket, or 0 */
    uint64_t offset; /* of its id and then its saved decision, counting every lap of the ring */
    double time, reward;
    uint32_t size; /* of the decision */
    uint16_t id_length;
    _Atomic unsigned char outcome; /* set after the reward */
    bool stored_settled;           /* the journal's own: its row was written with the outcome */
} cbi_slot;

typedef struct cbi_rounds {
    size_t capacity, byte_capacity;
    cbi_slot *slots;
    uint64_t *buckets; /* as `older` */
    unsigned char *bytes;

    uint64_t released, next; /* numbers: the first that is not released, and the next to be added */
    uint64_t next_offset;

    uint64_t *settled; /* a ring of the rounds' numbers, in the order that they were settled */
    uint64_t settled_count;
} cbi_rounds;

/* In about so many bytes. Release it even after a failure. */
cb_status cbi_rounds_init(cbi_rounds *rounds, size_t memory);
void cbi_rounds_release(cbi_rounds *rounds);
size_t cbi_rounds_memory(const cbi_rounds *rounds);

/* Checks and hashes an id. It needs no lock. */
cb_status cbi_event_of(const char *id, cbi_event *event);

static inline cbi_slot *cbi_rounds_at(const cbi_rounds *rounds, uint64_t number) {
    return &rounds->slots[number % rounds->capacity];
}

static inline cbi_outcome cbi_slot_outcome(const cbi_slot *slot) {
    return (cbi_outcome)atomic_load_explicit(&slot->outcome, memory_order_acquire);
}

/* The id, with no terminator; the decision follows it. */
static inline const unsigned char *cbi_slot_bytes(const cbi_rounds *rounds, const cbi_slot *slot) {
    return rounds->bytes + slot->offset % rounds->byte_capacity;
}

/* Whether the id is known, and then its round's number. */
bool cbi_rounds_find(const cbi_rounds *rounds, const cbi_event *event, uint64_t *number);

/* Adds a round that waits, unless there is no room. */
bool cbi_rounds_add(cbi_rounds *rounds, const cbi_event *event, double time, const void *decision,
                    size_t size);

void cbi_rounds_settle(cbi_rounds *rounds, uint64_t number, cbi_outcome outcome, double reward);

#endif
