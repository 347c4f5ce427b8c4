/* From scores of candidates to the chance of the one that was played. */
#ifndef CBI_EVALUATE_CALIBRATION_H
#define CBI_EVALUATE_CALIBRATION_H

#include "evaluate/evaluation.h"

typedef struct cbi_scored {
    double score;
    double stands_for; /* candidates, where only a sample of the round's are scored */
    size_t round;
    bool was_played;
} cbi_scored;

/* Sets the `logger` of each round that has a played item. Every round has an item, and one with
 * none played went to a candidate that cannot be scored. Sorts the items. */
cb_status cbi_calibrate(cbi_scored *items, size_t item_count, cbi_weighted_round *rounds,
                        size_t round_count);

#endif
