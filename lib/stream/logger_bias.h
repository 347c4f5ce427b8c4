/* Correcting for a logger that knew something which the context does not show.
 *
 * Weights of one over the logged probability undo its choices, but they waste most of a log where
 * it was fair. So they apply only once the errors of an action's rounds are found to follow their
 * probabilities, which they cannot do if the context explains the logger (after Hausman, 1978). */
#ifndef CBI_STREAM_LOGGER_BIAS_H
#define CBI_STREAM_LOGGER_BIAS_H

#include "core/archive.h"

enum { CBI_LOGGED_GROUPS = 16, CBI_LOGGED_SUMS = 5 };

/* All zero has met no logged round. */
typedef struct cbi_logger_bias {
    bool is_found;
    double count, inverses, squared_inverses; /* sums of 1, 1 / p and 1 / p^2 */
    /* For each group of actions, with q = log p and the error e: of 1, q, q^2, e and e q. */
    double sums[CBI_LOGGED_GROUPS][CBI_LOGGED_SUMS];
    double squared_errors;
} cbi_logger_bias;

/* Of a round that was logged with this probability, which is above 0. */
void cbi_logger_bias_add(cbi_logger_bias *bias, uint64_t key, double chance, double error);

/* What a round's weight is multiplied by. The weights sum to the rounds that they are worth. */
double cbi_logger_bias_weight(const cbi_logger_bias *bias, double chance);

void cbi_logger_bias_transfer(cbi_archive *archive, cbi_logger_bias *bias);

#endif
