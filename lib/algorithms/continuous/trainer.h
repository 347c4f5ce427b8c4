/* The trainer that price, surface and trust share. It keeps the latest rounds, passes each to the
 * algorithm, runs refits on them at growing intervals, and merges by passing rounds on. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_TRAINER_H
#define CBI_ALGORITHMS_CONTINUOUS_TRAINER_H

#include "algebra/dense.h"
#include "algorithms/algorithm.h"
#include "features/fourier.h"

/* A kept row is a round's values (round.h), and then these. The key is 0 unless trust drew the
 * round, and then names its draws. */
enum { CBI_ROW_REWARD, CBI_ROW_KEY, CBI_ROW_CHOSEN_AT, CBI_ROW_TAIL };

/* The kept rounds, oldest first. */
typedef struct cbi_kept {
    cbi_matrix rows;
    const double *weights; /* what `forget` has left of each */

    /* Rounds learned for each that is kept. A refit lets the others speak through the model that
     * they made: a row weighs this much more, and its error counts this much less. */
    double repeats;
} cbi_kept;

static inline double cbi_kept_reward(const cbi_kept *kept, size_t index) {
    return cbi_matrix_row(kept->rows, index)[kept->rows.columns - CBI_ROW_TAIL + CBI_ROW_REWARD];
}

/* An algorithm's `variant`. */
typedef struct cbi_method {
    size_t history;

    /* Values that `learn` takes for no rows, or `refit` for some. */
    size_t (*workspace)(const void *state, size_t rows);

    /* Refuses a round that cannot be learned. May be NULL. */
    cb_status (*check)(const cbi_predictor *predictor, const double *values);

    /* Discounts the past to `kept`, and learns a row. Returns the context's far values. */
    size_t (*learn)(const cbi_predictor *predictor, const double *row, double kept,
                    cbi_arena arena);
    void (*refit)(const cbi_predictor *predictor, const cbi_kept *kept, cbi_arena arena);
} cbi_method;

extern const cbi_part_ops cbi_continuous_training;
extern const cbi_merge_ops cbi_continuous_merging;

cb_status cbi_continuous_learn(cbi_learner *learner, const cbi_feedback *feedback);
bool cbi_continuous_refit_due(const cbi_learner *learner);
cb_status cbi_continuous_refit(cbi_learner *learner);
void cbi_continuous_option(const cbi_learner *learner, cbi_option option, cbi_option_value *value);

/* Refuses adapt=off, which has no meaning where nothing is published, and too many columns. */
cb_status cbi_continuous_check(const cbi_predictor *predictor);

/* A round costs the square of the columns. */
enum { CBI_CONTINUOUS_MOST_COLUMNS = 2000 };

#define CBI_CONTINUOUS_OPTIONS                                                                     \
    (CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(FORGET) | CBI_TAKES(REFIT) |                   \
     CBI_TAKES(HISTORY) | CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE))

/* Those of nbgd, which a host may have read from "auto". */
#define CBI_GRADIENT_OPTIONS (CBI_TAKES(LAMBDA) | CBI_TAKES(FEATURES) | CBI_FOURIER_OPTIONS)

#define CBI_CONTINUOUS_OPERATIONS                                                                  \
    .options = CBI_CONTINUOUS_OPTIONS, .trainer = &cbi_continuous_training,                        \
    .learn = cbi_continuous_learn, .refit_due = cbi_continuous_refit_due,                          \
    .refit = cbi_continuous_refit, .option_in_use = cbi_continuous_option,                         \
    .merge = &cbi_continuous_merging, .has_density = true

#endif
