/* Keeping the running total within a share of what today's rule would have earned.
 *
 * Each round adds that share of the rule's reward to a budget, and what it earned beyond the rule.
 * That is the reward less the model's estimate for the rule, whose bias is known from the rounds in
 * which the rule was played. A choice leaves the rule as often as the budget, less its doubt, can
 * pay for, and always for an action whose lead is sure and makes up any shortfall. */
#ifndef CBI_SELECT_GUARD_H
#define CBI_SELECT_GUARD_H

#include "core/archive.h"

/* All zero has seen nothing. */
typedef struct cbi_guard {
    double kept, left; /* rounds in which the rule was played, and others */
    double size;       /* the mean size of the rewards */
    double bias;       /* the mean error where the rule was played */
    double noise;      /* the mean square of all errors */
    double budget;
} cbi_guard;

/* What the model said of a round that had a baseline, before it learned it. */
typedef struct cbi_guarded_round {
    double reward, of_action, of_rule;
    bool kept_rule;
} cbi_guarded_round;

/* `safety` is the share, from the option of that name. */
void cbi_guard_add(cbi_guard *guard, double safety, cbi_guarded_round round);

/* The chance with which to leave the rule, for an action whose mean trails it by `gap`, where that
 * has this deviation. */
double cbi_guard_chance(const cbi_guard *guard, double safety, double gap, double deviation);

void cbi_guard_transfer(cbi_archive *archive, cbi_guard *guard);

#endif
