#include "service/stragglers.h"

#include <stdlib.h>

cbi_straggler *cbi_straggler_create(uint64_t number, const cbi_packed *round) {
    cbi_straggler *straggler = cbi_allocate(sizeof *straggler + (round ? round->size : 0), 1);
    if (!straggler) {
        return NULL;
    }
    straggler->number = number;
    if (round) {
        straggler->round = (cbi_packed){memcpy(straggler + 1, round->bytes, round->size),
                                        round->size, .weight = round->weight};
        cbi_snapshot_hold(&straggler->round.offer, round->offer);
    }
    return straggler;
}

void cbi_straggler_destroy(cbi_straggler *straggler) {
    cbi_snapshot_hold(&straggler->round.offer, NULL);
    free(straggler);
}

static size_t bytes_of(const cbi_straggler *straggler) {
    const cbi_snapshot *offer = straggler->round.offer;
    return sizeof *straggler + straggler->round.size + (offer ? offer->size * sizeof(uint64_t) : 0);
}

void cbi_stragglers_add(cbi_stragglers *self, cbi_straggler *straggler) {
    cbi_straggler **bucket = &self->buckets[straggler->slot.key % CBI_STRAGGLER_BUCKETS];
    straggler->next_in_bucket = *bucket;
    *bucket = straggler;
    *(self->last ? &self->last->later : &self->first) = straggler;
    self->last = straggler;
    self->count++;
    self->bytes += bytes_of(straggler);
    self->leverage += straggler->leverage;
    self->has_closed |= !cbi_is_open(straggler->slot.outcome);
}

cbi_straggler *cbi_stragglers_find(const cbi_stragglers *self, const cbi_event *event) {
    cbi_straggler *straggler =
        self->count > 0 ? self->buckets[event->digest.low % CBI_STRAGGLER_BUCKETS] : NULL;
    while (straggler && !cbi_slot_is(&straggler->slot, event)) {
        straggler = straggler->next_in_bucket;
    }
    return straggler;
}

void cbi_stragglers_remove(cbi_stragglers *self, cbi_straggler *earlier, cbi_straggler *straggler) {
    cbi_straggler **link = &self->buckets[straggler->slot.key % CBI_STRAGGLER_BUCKETS];
    while (*link != straggler) {
        link = &(*link)->next_in_bucket;
    }
    *link = straggler->next_in_bucket;
    *(earlier ? &earlier->later : &self->first) = straggler->later;
    self->last = self->last == straggler ? earlier : self->last;
    self->bytes -= bytes_of(straggler);
    self->leverage = --self->count > 0 ? self->leverage - straggler->leverage : 0;
}

void cbi_stragglers_free(cbi_stragglers *self) {
    while (self->first) {
        cbi_straggler *later = self->first->later;
        cbi_straggler_destroy(self->first);
        self->first = later;
    }
}
