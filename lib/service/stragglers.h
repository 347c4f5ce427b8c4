/* The few open rounds that the learner has gone past, so that they hold up no others. Only the
 * learner adds and removes them, under the owner's lock, so it may walk their list without. */
#ifndef CBI_SERVICE_STRAGGLERS_H
#define CBI_SERVICE_STRAGGLERS_H

#include "service/ledger.h"
#include "service/packing.h"

enum { CBI_STRAGGLER_BUCKETS = 4096 };

typedef struct cbi_straggler {
    cbi_slot slot;
    uint64_t number;
    double leverage;  /* on the lift */
    cbi_packed round; /* a copy that holds its offer; with no bytes, the journal has it */
    struct cbi_straggler *later, *next_in_bucket;
} cbi_straggler;

/* All zero is empty. */
typedef struct cbi_stragglers {
    cbi_straggler *first, *last; /* in the order of their numbers */
    size_t count, bytes;
    double leverage;
    bool has_closed; /* one has, since the learner last looked */
    cbi_straggler *buckets[CBI_STRAGGLER_BUCKETS];
} cbi_stragglers;

/* With a copy of the round, unless that is NULL. Neither needs the lock. */
cbi_straggler *cbi_straggler_create(uint64_t number, const cbi_packed *round);
void cbi_straggler_destroy(cbi_straggler *straggler);

void cbi_stragglers_add(cbi_stragglers *self, cbi_straggler *straggler);
cbi_straggler *cbi_stragglers_find(const cbi_stragglers *self, const cbi_event *event);

/* `earlier` is the one before it, or NULL. */
void cbi_stragglers_remove(cbi_stragglers *self, cbi_straggler *earlier, cbi_straggler *straggler);

void cbi_stragglers_free(cbi_stragglers *self);

#endif
