/* What a won round pays where the host does not say: a line in the action, fitted to the rounds
 * that paid. Its offset is linear in the columns, both raw and scaled, as a cost or a bid's value
 * is; its slope is linear in the scaled ones. */
#ifndef CBI_TUNE_CONTINUOUS_PAYOFF_H
#define CBI_TUNE_CONTINUOUS_PAYOFF_H

#include "model/continuous/reward_scale.h"
#include "model/continuous/win_curve.h"

typedef struct cbi_payoff_model {
    size_t dim;
    double lower, length; /* of the side */
    cbi_reward_scale rewards;
    cbi_scaler scaler;
    cbi_array values; /* the raw columns' means and inverse deviations, and then the weights */
} cbi_payoff_model;

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_payoff_init(cbi_payoff_model *model, const cb_space *space, cbi_archive *saved);
void cbi_payoff_release(cbi_payoff_model *model);
void cbi_payoff_transfer(cbi_archive *archive, cbi_payoff_model *model);
size_t cbi_payoff_memory(const cbi_payoff_model *model);

/* Values that a fit to so many rows takes; for none, cbi_payoff_at. */
size_t cbi_payoff_workspace(const cbi_payoff_model *model, size_t rows);

/* The slope has the sign that the fit found, at every context. */
cbi_payoff cbi_payoff_at(const cbi_payoff_model *model, const double *context, cbi_arena arena);

/* Returns the sign of the slope, or 0 where the rounds are not those of a price: too few are won or
 * lost, or what they pay does not depend on the action. */
double cbi_payoff_fit(cbi_payoff_model *model, const cbi_kept *kept, cbi_arena arena);

#endif
