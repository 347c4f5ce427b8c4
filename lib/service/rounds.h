/* The latest rounds of a service as they were chosen, in memory that is set aside once.
 *
 * They are released in the order of their numbers, so their entries and their bytes lie in rings.
 * Calls need the owner's lock; a round that is not released can be read without it. */
#ifndef CBI_SERVICE_ROUNDS_H
#define CBI_SERVICE_ROUNDS_H

#include <pthread.h>

#include "service/ledger.h"
#include "service/packing.h"

enum { CBI_KNOWN_OFFERS = 256 };

typedef struct cbi_arrival {
    cbi_event event;
    cbi_packed round;
    unsigned group;
} cbi_arrival;

typedef struct cbi_held_round {
    uint64_t offset;     /* of its id and then its packed round, counting every lap of the ring */
    uint64_t served;     /* rounds before it, kept or not */
    cbi_snapshot *offer; /* held, where it is apart */
    double weight;
    uint32_t size; /* of the packed round */
    unsigned char id_length;
    bool pays_for_offer; /* it is the latest to hold it */
} cbi_held_round;

typedef struct cbi_known_offer {
    cbi_digest digest;
    uint64_t last; /* of the rounds that had it */
} cbi_known_offer;

typedef struct cbi_rounds {
    size_t capacity, byte_capacity;
    cbi_held_round *entries;
    unsigned char *bytes;

    /* Numbers: the first round that is not released, the first that is not about to be, and the
     * next to be added. */
    uint64_t released, leaving, next;
    uint64_t next_offset;
    uint64_t served;
    uint64_t oldest_offset, oldest_served; /* of round `released`, which every choice needs */

    size_t offer_bytes, most_offer_bytes;
    cbi_known_offer offers[CBI_KNOWN_OFFERS];
} cbi_rounds;

/* In about so many bytes with their slots in a ledger, and at most as many again for offers. Free
 * it even after a failure. */
cb_status cbi_rounds_init(cbi_rounds *rounds, size_t memory);
void cbi_rounds_free(cbi_rounds *rounds);
size_t cbi_rounds_memory(const cbi_rounds *rounds);

/* It needs no lock. */
cbi_digest cbi_offer_digest(const cbi_snapshot *offer);

static inline cbi_held_round *cbi_rounds_at(const cbi_rounds *rounds, uint64_t number) {
    return &rounds->entries[number % rounds->capacity];
}

/* With no terminator. */
static inline const unsigned char *cbi_held_id(const cbi_rounds *rounds,
                                               const cbi_held_round *held) {
    return rounds->bytes + held->offset % rounds->byte_capacity;
}

static inline cbi_packed cbi_held_packed(const cbi_rounds *rounds, const cbi_held_round *held) {
    return (cbi_packed){cbi_held_id(rounds, held) + held->id_length, held->size, held->offer,
                        held->weight};
}

/* The share in use of whichever is fullest: entries, bytes or offers. */
double cbi_rounds_fill(const cbi_rounds *rounds);

/* The chance with which to keep the next round, so that the room never runs out. */
double cbi_rounds_keep_chance(const cbi_rounds *rounds);

/* Adds rounds of one offer and one weight; or none, if there is no room for all. */
bool cbi_rounds_add(cbi_rounds *rounds, const cbi_arrival *arrivals, size_t count, double weight,
                    cbi_digest offer);

/* Releases the rounds before this number, for one thread at a time. It takes the owner's lock
 * itself, and frees offers outside it. */
void cbi_rounds_release(cbi_rounds *rounds, uint64_t number, pthread_mutex_t *lock);

#endif
