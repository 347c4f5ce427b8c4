/* How much better a reward is than expected, in running deviations: a number that is the same in
 * any units and from any origin, and that one wild reward cannot spoil. */
#ifndef CBI_GRADIENT_ADVANTAGE_H
#define CBI_GRADIENT_ADVANTAGE_H

#include "core/archive.h"

enum { CBI_OPENING_REWARDS = 3 };

/* All zero is the state before any reward. */
typedef struct cbi_advantage {
    size_t opened; /* rewards kept in `opening`, which set the first level and deviation */
    double opening[CBI_OPENING_REWARDS];
    double level;     /* what is expected apart from the context */
    double deviation; /* root mean square of the recent errors; 0 until rewards differ */
    size_t streak;    /* errors in a row that were too large to believe */
    double least_of_streak;
} cbi_advantage;

/* Takes a reward that was expected to lie `lead` above the level, and gives the deviation this
 * share of its error. Returns the error in deviations, which is bounded. */
double cbi_advantage_measure(cbi_advantage *gauge, double reward, double lead, double share);

void cbi_advantage_transfer(cbi_archive *archive, cbi_advantage *gauge);

#endif
