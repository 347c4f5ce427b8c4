/* What taming (likelihood.h) takes from each action's mean, given back as a shift of its score.
 *
 * So a fit is steady under rare stalls or disasters, and the aim is still the mean of the reward.
 * An action's excess counts less its standard error, so a single freak counts for nothing. */
#ifndef CBI_ENGINE_TAILS_H
#define CBI_ENGINE_TAILS_H

#include "engine/samples.h"

enum { CBI_MOST_TAILS = 32 };

/* All zero shifts nothing. */
typedef struct cbi_tails {
    size_t count;
    uint64_t keys[CBI_MOST_TAILS];
    double shifts[CBI_MOST_TAILS];
} cbi_tails;

/* From the samples that a fit has left. */
cbi_tails cbi_tails_fit(cbi_samples samples, const cbi_likelihood *likelihood);

static inline double cbi_tails_shift(const cbi_tails *tails, uint64_t key) {
    for (size_t i = 0; i < tails->count; i++) {
        if (tails->keys[i] == key) {
            return tails->shifts[i];
        }
    }
    return 0;
}

void cbi_tails_transfer(cbi_archive *archive, cbi_tails *tails);

#endif
