/* What a won round pays: a line in the action. A price's host states it.
 *
 * A box with one side often holds a price or a bid that the host has not declared, so that a round
 * pays exactly 0 or else such a line. It is then fitted to the rounds that paid, with an offset
 * that is linear in the columns, as a cost or a bid's value is, and a slope that is too. Learning
 * only the chance of winning needs far fewer rounds. */
#ifndef CBI_ENGINE_PAYOFF_H
#define CBI_ENGINE_PAYOFF_H

#include "core/round.h"
#include "stream/window.h"

typedef struct cbi_payoff {
    double offset, slope;
} cbi_payoff;

/* It follows the action in a price's round. */
static inline cbi_payoff cbi_payoff_after(const double *action) {
    return (cbi_payoff){action[1 + CBI_PAYOFF_OFFSET], action[1 + CBI_PAYOFF_SLOPE]};
}

static inline double cbi_payoff_of(cbi_payoff payoff, double action) {
    return payoff.offset + payoff.slope * action;
}

/* All zero is none. */
typedef struct cbi_payoff_model {
    bool is_found;
    size_t dim;       /* leading columns of the context that it reads */
    cbi_array values; /* the columns' centres and inverse spreads, and then the weights */
} cbi_payoff_model;

/* Of an empty model, to the rounds of a side that are not pooled. Release it even after a failure.
 */
cb_status cbi_payoff_fit(cbi_payoff_model *model, const cbi_window *window, const cb_space *box);

/* The slope has one sign at every context, which is that at a usual one, given as NULL. */
cbi_payoff cbi_payoff_at(const cbi_payoff_model *model, const double *context);

void cbi_payoff_transfer(cbi_archive *archive, cbi_payoff_model *model, size_t width);

#endif
