/* The candidates of one choice. */
#ifndef CBI_CORE_OFFER_H
#define CBI_CORE_OFFER_H

#include "core/decision.h"

typedef struct cbi_offer {
    size_t count;
    const size_t *arms;          /* the arm of each candidate; NULL where candidate i is arm i */
    const double *points;        /* coordinates, a row an arm */
    size_t arm_count;            /* rows of `points` */
    bool fixed;                  /* the arms are the space's, not those of one call */
    const cbi_snapshot *records; /* a record an arm, where candidates are records */
    const double *lower, *upper; /* of a range, else NULL; each is a value of its knob */
} cbi_offer;

/* The nearest value that both the space and the offer allow along a side. */
static inline double cbi_offer_clip(const cbi_offer *offer, const cb_space *box, size_t side,
                                    double value) {
    return cbi_space_clip(
        box, side, offer->lower ? cbi_clamp(value, offer->lower[side], offer->upper[side]) : value);
}

static inline size_t cbi_offer_arm(const cbi_offer *offer, size_t candidate) {
    return offer->arms ? offer->arms[candidate] : candidate;
}

/* What the decision offers in this space: at least one candidate, or none for a box, knobs or a
 * price with no ladder. It borrows from both. */
cb_status cbi_offer_resolve(const cb_decision *decision, const cb_space *space, cbi_offer *offer);

/* The candidate that a baseline names, by its arm or by its coordinates. SIZE_MAX if that is not on
 * offer, or the baseline is NULL. */
size_t cbi_offer_find_baseline(const cbi_offer *offer, const cbi_snapshot *baseline);

/* Whether an action of a box, a price or knobs lies within the space and the range on offer. */
bool cbi_offer_holds(const cbi_offer *offer, const cb_space *space, const double *action);

/* Refuses a baseline that is not on offer. NULL is fine. */
cb_status cbi_offer_check_baseline(const cbi_offer *offer, const cb_space *space,
                                   const cbi_snapshot *baseline);

#endif
