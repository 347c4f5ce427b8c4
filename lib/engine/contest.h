/* How a fit's actions compare, at the contexts of some of its samples. */
#ifndef CBI_ENGINE_CONTEST_H
#define CBI_ENGINE_CONTEST_H

#include "engine/fit.h"

/* Means over the contexts, in targets. Costs count relative to their size. */
typedef struct cbi_contest {
    double best, total;        /* the best action's mean, and the sum of all actions' */
    double lead, squared_lead; /* of the best action over the average one */
    double loss;               /* of choosing by a rougher model */
} cbi_contest;

/* The rougher model lacks these parts of the effect's weights, with a row an arm; or has no rows.
 * The arena holds the model's workspace. */
cbi_contest cbi_contest_of(const cbi_fit *fit, size_t contexts, cbi_matrix lacking,
                           cbi_arena arena);

#endif
