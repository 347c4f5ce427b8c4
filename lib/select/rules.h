/* The rules that turn what a model says of the candidates into a choice and its probability. */
#ifndef CBI_SELECT_RULES_H
#define CBI_SELECT_RULES_H

#include "algebra/dense.h"
#include "core/options.h"
#include "core/request.h"

/* Refuses options of a rule other than the one in use. `has_rule` is for an algorithm that leaves
 * the rule to the options. */
cb_status cbi_exploration_check_options(const cb_options *options, bool has_rule);

/* Shares of the choices that ignore the model: one for all candidates alike, and one for a suspect.
 */
typedef struct cbi_detours {
    double even, of_suspect;
    size_t suspect;
} cbi_detours;

/* The highest value, or one of the highest by lot. */
cb_status cbi_answer_with_best(const double *values, cbi_detours detours, cbi_request *request);

/* SquareCB (Foster and Rakhlin, 2020): each candidate but the best has probability
 * 1 / (count + greed * its gap in mean). `work` has room for a row. */
cb_status cbi_answer_by_gaps(const double *means, double greed, double *work, cbi_request *request);

#define CBI_MOST_FACTORS ((size_t)64)

/* Scores that are mean + F'z + residual * z', with standard normal z and z'. */
typedef struct cbi_score_law {
    const double *means;
    cbi_matrix factor; /* F, a row a factor */
    double *residuals; /* deviations, padded with zeros */
    bool has_residuals;
} cbi_score_law;

/* The highest of one draw, its deviations multiplied by beta. The probability is estimated from
 * `draws` such draws. `noise` has room for a row. */
cb_status cbi_answer_by_thompson(const cbi_score_law *scores, double beta, size_t draws,
                                 double *noise, cbi_request *request);

/* For when no candidate's score is a number. */
cb_status cbi_fail_without_scores(void);

#endif
