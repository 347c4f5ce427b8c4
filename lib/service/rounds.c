#include "service/rounds.h"

#include <stdlib.h>

#include "service/constants.h"

static size_t bytes_of(const cbi_snapshot *offer) {
    return offer->capacity * sizeof(uint64_t);
}

cb_status cbi_rounds_init(cbi_rounds *rounds, size_t memory) {
    size_t capacity = memory / CBI_BYTES_A_SLOT;
    size_t fixed = sizeof(cbi_held_round) + sizeof(cbi_slot) + sizeof(cbi_bucket);
    *rounds = (cbi_rounds){capacity, memory - capacity * fixed, .most_offer_bytes = memory};
    rounds->entries = cbi_allocate(capacity, sizeof *rounds->entries);
    rounds->bytes = cbi_allocate(rounds->byte_capacity, 1);
    return rounds->entries && rounds->bytes ? CB_OK : CB_ERROR_MEMORY;
}

/* Returns the bytes that this frees. */
static size_t drop_offers(cbi_rounds *rounds, uint64_t end) {
    size_t bytes = 0;
    for (uint64_t number = rounds->released; number < end; number++) {
        cbi_held_round *held = cbi_rounds_at(rounds, number);
        if (held->offer) {
            bytes += held->pays_for_offer ? bytes_of(held->offer) : 0;
            cbi_snapshot_hold(&held->offer, NULL);
        }
    }
    return bytes;
}

static void note_oldest(cbi_rounds *rounds) {
    const cbi_held_round *oldest = cbi_rounds_at(rounds, rounds->released);
    rounds->oldest_offset = oldest->offset;
    rounds->oldest_served = oldest->served;
}

void cbi_rounds_release(cbi_rounds *rounds, uint64_t number, pthread_mutex_t *lock) {
    if (number <= rounds->released) {
        return;
    }
    pthread_mutex_lock(lock);
    rounds->leaving = number;
    pthread_mutex_unlock(lock);
    size_t bytes = drop_offers(rounds, number);
    pthread_mutex_lock(lock);
    rounds->released = number;
    note_oldest(rounds);
    rounds->offer_bytes -= bytes;
    pthread_mutex_unlock(lock);
}

void cbi_rounds_free(cbi_rounds *rounds) {
    (void)drop_offers(rounds, rounds->next);
    free(rounds->entries);
    free(rounds->bytes);
}

size_t cbi_rounds_memory(const cbi_rounds *rounds) {
    return rounds->capacity * sizeof *rounds->entries + rounds->byte_capacity + rounds->offer_bytes;
}

cbi_digest cbi_offer_digest(const cbi_snapshot *offer) {
    size_t word = offer->kind == CBI_OFFER_ARMS ? sizeof(size_t) : sizeof(uint64_t);
    cbi_digest digest = cbi_digest_of(offer->data, offer->size * word);
    digest.high += offer->kind;
    return digest;
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

double cbi_rounds_fill(const cbi_rounds *rounds) {
    if (rounds->released == rounds->next) {
        return 0;
    }
    uint64_t bytes = rounds->next_offset - rounds->oldest_offset;
    return larger(larger((double)(rounds->next - rounds->released) / (double)rounds->capacity,
                         (double)bytes / (double)rounds->byte_capacity),
                  (double)rounds->offer_bytes / (double)rounds->most_offer_bytes);
}

/* The demand d is the fill f that there would be, had every round since the oldest one held been
 * kept. Past a threshold the chance is c (1 - f) / d. While nothing is released, the room left then
 * falls only as d^-c, so it lasts however long that takes. In steady traffic d is constant and
 * f = c / (1 + c), so the sample is even. */
double cbi_rounds_keep_chance(const cbi_rounds *rounds) {
    uint64_t held = rounds->next - rounds->released,
             served = rounds->served - rounds->oldest_served;
    bool is_half_empty =
        2 * held <= rounds->capacity &&
        2 * (rounds->next_offset - rounds->oldest_offset) <= rounds->byte_capacity &&
        2 * rounds->offer_bytes <= rounds->most_offer_bytes;
    if (held == 0 || (served == held && is_half_empty)) {
        return 1;
    }
    double fill = cbi_rounds_fill(rounds), demand = fill * (double)served / (double)held;
    return demand <= CBI_SAMPLING_DEMAND ? 1 : CBI_SAMPLING_PACE * (1 - fill) / demand;
}

/* The round that pays for an offer with this digest, or NULL. */
static cbi_held_round *holder_of(const cbi_rounds *rounds, cbi_digest digest) {
    const cbi_known_offer *known = &rounds->offers[digest.low % CBI_KNOWN_OFFERS];
    bool is_held = cbi_digest_equals(known->digest, digest) && known->last >= rounds->leaving;
    return is_held ? cbi_rounds_at(rounds, known->last) : NULL;
}

/* Gives the next round the offer, or an equal one that is held already. */
static void share_offer(cbi_rounds *rounds, cbi_held_round *held, cbi_snapshot *offer,
                        cbi_digest digest) {
    cbi_held_round *holder = holder_of(rounds, digest);
    if (holder) {
        holder->pays_for_offer = false;
    } else {
        rounds->offer_bytes += bytes_of(offer);
    }
    rounds->offers[digest.low % CBI_KNOWN_OFFERS] = (cbi_known_offer){digest, rounds->next};
    cbi_snapshot_hold(&held->offer, holder ? holder->offer : offer);
    held->pays_for_offer = true;
}

/* Where so many bytes would lie in one piece. An empty ring starts a new lap, which is still warm.
 */
static uint64_t offset_for(const cbi_rounds *rounds, size_t length) {
    size_t place = rounds->next_offset % rounds->byte_capacity;
    bool wraps =
        place > 0 && (rounds->released == rounds->next || place + length > rounds->byte_capacity);
    return rounds->next_offset + (wraps ? rounds->byte_capacity - place : 0);
}

static void append(cbi_rounds *rounds, const cbi_arrival *arrival, cbi_held_round held,
                   cbi_digest offer) {
    const cbi_event *event = &arrival->event;
    held.offset = rounds->next_offset;
    held.size = (uint32_t)arrival->round.size;
    held.id_length = (unsigned char)event->length;
    if (arrival->round.offer) {
        share_offer(rounds, &held, arrival->round.offer, offer);
    }
    unsigned char *bytes = rounds->bytes + held.offset % rounds->byte_capacity;
    memcpy(bytes, event->id, event->length);
    memcpy(bytes + event->length, arrival->round.bytes, held.size);
    rounds->next_offset += event->length + held.size;
    *cbi_rounds_at(rounds, rounds->next++) = held;
}

bool cbi_rounds_add(cbi_rounds *rounds, const cbi_arrival *arrivals, size_t count, double weight,
                    cbi_digest offer) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += arrivals[i].event.length + arrivals[i].round.size;
    }
    uint64_t offset = offset_for(rounds, length);
    bool was_empty = rounds->released == rounds->next;
    uint64_t oldest = was_empty ? offset : rounds->oldest_offset;
    const cbi_snapshot *fresh =
        arrivals->round.offer && !holder_of(rounds, offer) ? arrivals->round.offer : NULL;
    if (rounds->next - rounds->released + count > rounds->capacity || length > INT32_MAX ||
        offset + length - oldest > rounds->byte_capacity ||
        (fresh && rounds->offer_bytes + bytes_of(fresh) > rounds->most_offer_bytes)) {
        return false;
    }
    rounds->next_offset = offset;
    for (size_t i = 0; i < count; i++) {
        append(rounds, &arrivals[i],
               (cbi_held_round){.served = rounds->served + i, .weight = weight}, offer);
    }
    if (was_empty) {
        note_oldest(rounds);
    }
    return true;
}
