/* One choice to make, and its answer. */
#ifndef CBI_CORE_REQUEST_H
#define CBI_CORE_REQUEST_H

#include "core/offer.h"
#include "core/random.h"

typedef struct cbi_request {
    const double *context;
    const uint64_t *record; /* the context, where that is a record */
    cbi_offer offer;
    const cbi_snapshot *baseline; /* today's rule, which is on offer; or NULL */
    const cbi_snapshot *known;    /* read with cbi_request_known */

    /* In a slate, the answered request for the top. Its scratch is as it left it. */
    const struct cbi_request *top;

    bool explore;         /* false for cb_policy_exploit */
    uint64_t seed, draw;  /* of the policy's choices, and this one's value of their counter */
    cbi_random random;    /* opened from those */
    cbi_scratch *scratch; /* a decision's; requests that are answered in one call share it */
    double *distribution; /* NULL, or zeros that receive the chance of each candidate */

    cbi_array *chances; /* the decision's room for those */

    /* The answer. The round starts with no arm, probability or trace; the driver turns a candidate
     * into the arm. In a box, `action` receives the action and after it the trace's values, which
     * start at zero; for a price they hold its payoff. With a `distribution` there, `action` is
     * given, and the distribution receives its density. Knobs are answered as a box is, with a
     * probability for the density, and a ladder of prices as candidates are. */
    size_t candidate;
    cbi_round round;
    double *action;
    bool cached; /* the scratch now begins with work that `learn` can use */
} cbi_request;

#endif
