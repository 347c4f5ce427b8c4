#include "select/guard.h"

#include <math.h>

#include <cbandit/space.h>

/* The budget counts less so many of its deviations, and an action's gap more by so many of its own.
 */
static const double BUDGET_MARGIN = 3, GAP_MARGIN = 1.5;

/* The share of a round's allowance that it spends before the budget says more. */
static const double SPENT_SHARE = 0.8;

/* The budget is spread over the first count of rounds plus the second share of all so far, so that
 * rewards that are still on their way cannot overdraw it much. */
static const double HORIZON_ROUNDS = 20, HORIZON_SHARE = 0.1;

/* Means are over at most so many rounds. */
static const double MEMORY = 2000;

void cbi_guard_add(cbi_guard *guard, double safety, cbi_guarded_round round) {
    double error =
        cbi_clamp(round.reward - round.of_action, -1e3 * CB_MAX_MAGNITUDE, 1e3 * CB_MAX_MAGNITUDE);
    *(round.kept_rule ? &guard->kept : &guard->left) += 1;
    double rate = 1 / fmin(guard->kept + guard->left, MEMORY);
    guard->size += rate * (fabs(round.reward) - guard->size);
    /* Before the first rounds the model knows not even the rewards' unit. */
    double largest = 2 * (guard->size + fabs(round.reward));
    error = cbi_clamp(error, -largest, largest);
    guard->noise += rate * (error * error - guard->noise);
    guard->bias += round.kept_rule ? (error - guard->bias) * fmin(2 / (guard->kept + 1), 1) : 0;
    /* The rule is kept most where the model rates it too high, so a bias below 0 need not hold in
     * the rounds that left it. */
    double gain = round.kept_rule ? round.of_action - round.of_rule
                                  : round.reward - round.of_rule - fmax(guard->bias, 0);
    guard->budget += safety * guard->size + cbi_clamp(gain, -10 * largest, 10 * largest);
}

double cbi_guard_chance(const cbi_guard *guard, double safety, double gap, double deviation) {
    double doubt = sqrt(guard->noise * guard->left * (1 + guard->left / (guard->kept + 1)));
    double allowance = SPENT_SHARE * safety * guard->size +
                       (guard->budget - BUDGET_MARGIN * doubt) /
                           (HORIZON_ROUNDS + HORIZON_SHARE * (guard->kept + guard->left));
    double loss = gap + GAP_MARGIN * deviation;
    if (loss < fmin(allowance, 0)) {
        return 1;
    }
    /* Where the rule has earned nothing at all, there is nothing to lose. */
    if (guard->size == 0) {
        return guard->kept / (guard->kept + 10 * HORIZON_ROUNDS);
    }
    return allowance <= 0 ? 0 : loss > allowance ? allowance / loss : 1;
}

void cbi_guard_transfer(cbi_archive *archive, cbi_guard *guard) {
    cbi_archive_real(archive, &guard->kept, 0, 1e19, "count of rounds with a baseline");
    cbi_archive_real(archive, &guard->left, 0, 1e19, "count of rounds with a baseline");
    cbi_archive_real(archive, &guard->size, 0, 1e100, "size of rewards");
    cbi_archive_real(archive, &guard->bias, -1e100, 1e100, "bias at the baseline");
    cbi_archive_real(archive, &guard->noise, 0, 1e200, "noise of rewards");
    cbi_archive_real(archive, &guard->budget, -1e120, 1e120, "budget against the baseline");
}
