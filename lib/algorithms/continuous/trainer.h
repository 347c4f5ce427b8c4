/* The trainer that price, surface and trust share. It keeps the latest rounds, passes each to the
 * algorithm, runs refits on them at growing intervals, and starts again from the latest when the
 * model is surprised for long. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_TRAINER_H
#define CBI_ALGORITHMS_CONTINUOUS_TRAINER_H

#include "algorithms/algorithm.h"
#include "features/fourier.h"
#include "model/continuous/kept.h"
#include "model/history.h"
#include "select/continuous/mixture.h"

/* An algorithm's `variant`. */
typedef struct cbi_method {
    size_t history;
    const double *growth;      /* of the rounds between refits, once it has settled */
    cbi_trace_kind trace_kind; /* of the rounds that it chose, where it must know them */

    /* Values that `learn` takes for no rows, or `refit` for some. */
    size_t (*workspace)(const void *state, size_t rows);

    /* Refuses a round that cannot be learned. May be NULL. */
    cb_status (*check)(const cbi_predictor *predictor, const double *values);

    /* Discounts the past to `kept`, and learns a row. */
    cbi_news (*learn)(const cbi_predictor *predictor, const double *row, double kept,
                      cbi_arena arena);

    /* Lets go of what the rounds so far have taught. A refit on the latest follows at once. */
    void (*restart)(void *state);
    void (*refit)(const cbi_predictor *predictor, const cbi_kept *kept, cbi_arena arena);
} cbi_method;

static inline cbi_player cbi_player_of(const cbi_predictor *predictor) {
    return (cbi_player){predictor->space, predictor->options, predictor->rounds};
}

extern const cbi_part_ops cbi_continuous_training;
extern const cbi_merge_ops cbi_continuous_merging;

cb_status cbi_continuous_learn(cbi_learner *learner, const cbi_feedback *feedback);
cb_status cbi_continuous_age(cbi_learner *learner, double age);
bool cbi_continuous_refit_due(const cbi_learner *learner);
cb_status cbi_continuous_refit(cbi_learner *learner);
void cbi_continuous_option(const cbi_learner *learner, cbi_option option, cbi_option_value *value);

/* Without squarecb, its scale has no effect. */
cbi_option_set cbi_continuous_unused_options(const cbi_predictor *predictor);

/* For merge.c: the kept rows, the same as an archive holds them, and learning one. */
const cbi_history *cbi_continuous_history(const cbi_learner *learner);
void cbi_continuous_transfer_rows(cbi_archive *archive, cbi_history *rows, size_t limit);
cb_status cbi_continuous_learn_row(cbi_learner *learner, const double *values, const double *tail);

/* Refuses adapt=off, which has no meaning where nothing is published, and too many columns. */
cb_status cbi_continuous_check(const cbi_predictor *predictor);

/* A round costs the square of the columns. */
enum { CBI_CONTINUOUS_MOST_COLUMNS = 2000 };

#define CBI_CONTINUOUS_OPTIONS                                                                     \
    (CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(FORGET) | CBI_TAKES(CLOCK) |                   \
     CBI_TAKES(REFIT) | CBI_TAKES(HISTORY) | CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE))

/* Those of nbgd, which a host may have read from "auto". */
#define CBI_GRADIENT_OPTIONS (CBI_TAKES(LAMBDA) | CBI_TAKES(FEATURES) | CBI_FOURIER_OPTIONS)

#define CBI_CONTINUOUS_OPERATIONS                                                                  \
    .options = CBI_CONTINUOUS_OPTIONS, .trainer = &cbi_continuous_training,                        \
    .learn = cbi_continuous_learn, .refit_due = cbi_continuous_refit_due,                          \
    .refit = cbi_continuous_refit, .option_in_use = cbi_continuous_option,                         \
    .merge = &cbi_continuous_merging, .age = cbi_continuous_age, .has_density = true,              \
    .weighs_rounds = true

#endif
