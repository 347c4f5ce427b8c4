/* What a service has learned of how rewards come: how late, how often, and of which sign.
 *
 * Actions are sorted into a few groups, since one may pay at once and another only after days. */
#ifndef CBI_SERVICE_DELAYS_H
#define CBI_SERVICE_DELAYS_H

#include "core/decision.h"

/* Saved bytes rely on these. Bin b ends at a delay of 2^((b - CBI_BIN_OF_ONE) /
 * CBI_BINS_AN_OCTAVE). */
enum { CBI_GROUPS = 32, CBI_DELAY_BINS = 256, CBI_BINS_AN_OCTAVE = 4, CBI_BIN_OF_ONE = 80 };

typedef struct cbi_delay_group {
    double chosen, paid, passed;    /* rounds: kept; with a reward; and behind the learner */
    double arrived[CBI_DELAY_BINS]; /* how much reward came at each delay */
} cbi_delay_group;

/* All zero knows nothing. */
typedef struct cbi_delays {
    cbi_delay_group groups[CBI_GROUPS];
    double recent[CBI_DELAY_BINS], recent_count; /* the latest rewards, those too late among them */
    double heard, lowest, highest;               /* of all that counted */
} cbi_delays;

/* Of the decision's action. */
unsigned cbi_delay_group_of(const cb_decision *decision, const cb_space *space);

/* The place of a delay among the bins, from 0 to CBI_DELAY_BINS - 1; its own is the ceiling of
 * that. */
double cbi_delay_place(double delay);

/* A reward that counted, and how much of the round's it stands for. */
void cbi_delays_hear(cbi_delays *self, unsigned group, double delay, double reward, double amount);

/* So many rewards that came after their rounds had ended. */
void cbi_delays_hear_late(cbi_delays *self, double delay, double count);

/* The learner has gone past a round of this group. `open` rounds are still ahead of it. */
void cbi_delays_pass(cbi_delays *self, unsigned group, double open);

/* How long a round should wait, and how long one of a group that has never been paid. */
double cbi_delays_wait(const cbi_delays *self);
double cbi_delays_first_wait(const cbi_delays *self, double wait);

/* What a round is worth whose reward never came. */
double cbi_delays_missing_reward(const cbi_delays *self);

void cbi_delays_transfer(cbi_archive *archive, cbi_delays *self);

#endif
