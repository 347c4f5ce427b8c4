/* One logged round at a time, as a target meets it. */
#ifndef CBI_EVALUATE_CANDIDATES_H
#define CBI_EVALUATE_CANDIDATES_H

#include <cbandit/policy.h>

#include "core/log.h"
#include "core/offer.h"

typedef struct cbi_candidates {
    const cb_log *log;
    const cb_space *space;   /* the target's */
    const cb_policy *policy; /* the target, where that is one */
    cb_decision *decision;   /* offers the candidates */

    /* The round that is open, with its context as the public calls take it. */
    const double *context;
    size_t context_dim;
    cbi_offer offer;   /* what was on offer, less the arms that the space lacks and those removed */
    size_t logged_arm; /* SIZE_MAX if it is not among them */

    size_t *kept, capacity;
} cbi_candidates;

/* Release them even after a failure. */
cb_status cbi_candidates_init(cbi_candidates *self, const cb_log *log, const cb_space *space);
void cbi_candidates_release(cbi_candidates *self);

/* The decision then holds the logged round. */
cb_status cbi_candidates_open(cbi_candidates *self, size_t index);

/* Takes an arm off the offer, which must hold another. */
cb_status cbi_candidates_remove(cbi_candidates *self, size_t arm);

/* Makes the decision's round that of playing this arm, with no weight and no probability. */
void cbi_candidates_describe(cbi_candidates *self, size_t arm);

#endif
