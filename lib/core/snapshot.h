/* What a host offered: arms, coordinates or records, a context's record among them.
 *
 * Decisions, the rounds of a slate and logs share one copy, which never changes while more than one
 * of them holds it. */
#ifndef CBI_CORE_SNAPSHOT_H
#define CBI_CORE_SNAPSHOT_H

#include <stdatomic.h>

#include "core/archive.h"

/* Saved: add values, and never renumber them. */
typedef enum cbi_offer_kind {
    CBI_OFFER_ARMS = 1,
    CBI_OFFER_ACTIONS = 2,
    CBI_OFFER_RECORDS = 3,
    CBI_OFFER_LADDER = 4,  /* prices; as actions, two would be a range */
    CBI_OFFER_SETTING = 5, /* an action of knobs, which may hold NaN */
    CBI_OFFER_NAMED = 6    /* laid out, and saved, by core/outcomes or core/knobs */
} cbi_offer_kind;

typedef struct cbi_snapshot {
    atomic_size_t holders;
    cbi_offer_kind kind;
    size_t count;          /* of arms, actions or records */
    size_t size, capacity; /* in words of 8 bytes */

    /* Arms as size_t; rows of doubles; or the word at which each record starts, then the records.
     */
    void *data;
} cbi_snapshot;

static inline const uint64_t *cbi_snapshot_record(const cbi_snapshot *snapshot, size_t index) {
    const uint64_t *words = snapshot->data;
    return words + words[index];
}

/* Makes *slot hold `snapshot`, which may be NULL, and lets go of what it held. */
void cbi_snapshot_hold(cbi_snapshot **slot, cbi_snapshot *snapshot);

/* Makes *slot the only holder of a snapshot of `size` words, for the caller to fill. */
cb_status cbi_snapshot_open(cbi_snapshot **slot, cbi_offer_kind kind, size_t count, size_t size);

bool cbi_snapshot_equals(const cbi_snapshot *a, const cbi_snapshot *b);

/* Reading opens *slot. Actions have `action_dim` values each. */
void cbi_snapshot_transfer(cbi_archive *archive, cbi_snapshot **slot, size_t action_dim);

/* An offer that stands until the next. That one is built in `spare`, so that a failure leaves this
 * one whole, and so that steady play allocates nothing. */
typedef struct cbi_standing {
    cbi_snapshot *current, *spare;
} cbi_standing;

static inline void cbi_standing_swap(cbi_standing *standing) {
    *standing = (cbi_standing){standing->spare, standing->current};
}

#endif
