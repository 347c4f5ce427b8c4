/* A round with reward r, held out with chance h, has the term -(r - m) / h if it was, and
 * (r - m) / (1 - h) if not, where m is the mean of the rewards before it. The term's expectation is
 * that round's lift, whatever the policy has learned by then, so the terms less their lifts sum to
 * a martingale. With variance V, that stays within
 *
 *     sqrt((V + rho) log((V + rho) / (rho alpha^2)))
 *
 * at all times but with chance alpha: the normal mixture of Robbins (1970), which for a variance
 * that is estimated holds as the rounds grow (Waudby-Smith et al., 2021).
 *
 * The squared terms understate V while the smaller group has seen no large reward, so V is at least
 * what it would be if both groups had the same rewards. rho follows the largest term that one round
 * could bring. */
#include "evaluate/lift.h"

#include <math.h>

#include "evaluate/constants.h"

double cbi_lift_leverage(const cbi_round *round) {
    double share = round->holdout;
    return share > 0 ? cbi_round_weight(round) / fmin(share, 1 - share) : 0;
}

static void add_term(cbi_lift *self, const cbi_round *round, double distance) {
    double share = round->holdout, weight = cbi_round_weight(round);
    double term = weight * distance / (round->is_held_out ? -share : 1 - share);
    self->weight += weight;
    self->sum += term;
    self->slate_term += term;
    self->slate_spread += weight * distance / sqrt(share * (1 - share));
    self->above += distance > 0;
    self->below += distance < 0;
    self->steepest = fmax(self->steepest, cbi_lift_leverage(round));
}

void cbi_lift_add(cbi_lift *self, const cbi_round *round, double reward) {
    if (!(round->holdout > 0)) {
        return;
    }
    if (self->seen == 0) {
        /* The first round has no mean before it, and only gives one to the rest. */
        self->centre = self->lowest = self->highest = reward;
    } else {
        if (round->position == 0) {
            self->squares += self->slate_term * self->slate_term;
            self->pooled += self->slate_spread * self->slate_spread;
            self->slate_term = self->slate_spread = 0;
            self->centre = self->mean;
        }
        add_term(self, round, reward - self->centre);
    }
    self->seen += cbi_round_weight(round);
    self->mean += (reward - self->mean) * cbi_round_weight(round) / self->seen;
    self->lowest = fmin(self->lowest, reward);
    self->highest = fmax(self->highest, reward);
}

double cbi_lift_value(const cbi_lift *self) {
    return self->weight > 0 ? self->sum / self->weight : 0;
}

cbi_interval cbi_lift_interval(const cbi_lift *self, double confidence, double absent) {
    double span = self->highest - self->lowest;
    double rho = pow(CBI_LIFT_EXTREME_ROUNDS * span * self->steepest, 2);
    if (fmin(self->above, self->below) < CBI_LIFT_FEWEST_ROUNDS || !(rho > 0)) {
        return (cbi_interval){-INFINITY, INFINITY};
    }
    double variance = fmax(self->squares + self->slate_term * self->slate_term,
                           self->pooled + self->slate_spread * self->slate_spread);
    double alpha = CBI_LIFT_ERROR_SHARE * (1 - confidence);
    double bound = sqrt((variance + rho) * log((variance + rho) / (rho * alpha * alpha)));
    double width = (bound + absent * span) / self->weight;
    return (cbi_interval){cbi_lift_value(self) - width, cbi_lift_value(self) + width};
}

void cbi_lift_transfer(cbi_archive *archive, cbi_lift *self) {
    double *const fields[] = {
        &self->seen,    &self->mean,   &self->centre,     &self->lowest,      &self->highest,
        &self->above,   &self->below,  &self->steepest,   &self->weight,      &self->sum,
        &self->squares, &self->pooled, &self->slate_term, &self->slate_spread};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        cbi_archive_reals(archive, fields[i], 1);
    }
}
