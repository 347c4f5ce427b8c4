/* What a policy earns a round more than today's rule, from rounds that a coin gave to one or the
 * other. A log and a service both keep it, round by round. */
#ifndef CBI_EVALUATE_LIFT_H
#define CBI_EVALUATE_LIFT_H

#include "core/round.h"
#include "evaluate/summary.h"

/* All zero has seen nothing. */
typedef struct cbi_lift {
    double seen, mean;      /* the weight and the mean reward of every round */
    double centre;          /* that mean, as it was before this slate's coin */
    double lowest, highest; /* rewards */
    double above, below;    /* rounds on each side of their centre */
    double steepest;        /* the most that a round's reward could have been multiplied by */
    double weight, sum;     /* of the rounds that count, and of their terms */
    double squares, pooled; /* of the slates before this one: two estimates of the sum's variance */
    double slate_term, slate_spread;
} cbi_lift;

/* Passes over a round outside the experiment. The rounds of a slate share their coin, and come top
 * first. */
void cbi_lift_add(cbi_lift *self, const cbi_round *round, double reward);

/* The most that a unit of this round's reward moves the sum. */
double cbi_lift_leverage(const cbi_round *round);

double cbi_lift_value(const cbi_lift *self);

/* `absent` is the leverage of rounds that have been left out so far, whose rewards may be any. */
cbi_interval cbi_lift_interval(const cbi_lift *self, double confidence, double absent);

void cbi_lift_transfer(cbi_archive *archive, cbi_lift *self);

#endif
