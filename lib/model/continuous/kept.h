/* The rounds that the models of continuous actions learn from. */
#ifndef CBI_MODEL_CONTINUOUS_KEPT_H
#define CBI_MODEL_CONTINUOUS_KEPT_H

#include "algebra/dense.h"

/* A kept row is a round's values (round.h), and then these. */
enum {
    CBI_ROW_REWARD,
    CBI_ROW_WEIGHT,
    CBI_ROW_AGE,       /* time constants since the round before */
    CBI_ROW_KEY,       /* 0 for another player's round; for trust it names the draws */
    CBI_ROW_CHOSEN_AT, /* the rounds that had been learned */
    CBI_ROW_TAIL
};

/* What a refit reads, oldest first. */
typedef struct cbi_kept {
    cbi_matrix rows;
    const double *weights; /* what `forget` has left of each row's */

    /* Rounds learned for each that is kept. A refit lets the others speak through the model that
     * they made: a row weighs this much more, and its error counts this much less. */
    double repeats;
} cbi_kept;

static inline const double *cbi_kept_tail(const cbi_kept *kept, size_t index) {
    return cbi_matrix_row(kept->rows, index) + kept->rows.columns - CBI_ROW_TAIL;
}

static inline double cbi_kept_reward(const cbi_kept *kept, size_t index) {
    return cbi_kept_tail(kept, index)[CBI_ROW_REWARD];
}

/* What learning a round tells of the stream. */
typedef struct cbi_news {
    size_t far_values; /* of its context, as the scaler finds them */
    double surprise;   /* its squared error in variances, less what chance may bring */
    bool needs_refit;  /* the model cannot learn it as it stands */
} cbi_news;

#endif
