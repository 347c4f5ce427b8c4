/* The first draw is played, and its probability is the share of all draws that agree with it. That
 * share is never 0, and its inverse is all but unbiased, which is what importance weights need. */
#include <math.h>

#include "algebra/vector.h"
#include "select/rules.h"

/* A whole distribution is asked for rarely, and gets more draws. */
#define LEAST_DISTRIBUTION_DRAWS ((size_t)4096)

/* Returns SIZE_MAX if no score is a number. */
static size_t draw_winner(const cbi_score_law *scores, size_t count, double beta, cbi_random random,
                          double *noise) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t winner = SIZE_MAX;
    double loadings[CBI_MOST_FACTORS], best = -INFINITY;
    cbi_random ranks = {cbi_random_bits(&random)};
    if (scores->has_residuals) {
        ops->normals(noise, count, (cbi_random){cbi_random_bits(&random)});
        ops->multiply(noise, noise, scores->residuals, count);
    } else {
        cbi_zero(noise, cbi_padded(count));
    }
    ops->normals(loadings, scores->factor.rows, random);
    for (size_t j = 0; j < scores->factor.rows; j++) {
        ops->add_scaled(noise, loadings[j], cbi_matrix_row(scores->factor, j), count);
    }
    for (size_t i = 0; i < count; i++) {
        double score = scores->means[i] + beta * noise[i];
        if (score > best ||
            (score == best && cbi_random_peek(&ranks, i) > cbi_random_peek(&ranks, winner))) {
            best = score;
            winner = i;
        }
    }
    return winner;
}

cb_status cbi_answer_by_thompson(const cbi_score_law *scores, double beta, size_t draws,
                                 double *noise, cbi_request *request) {
    draws = cbi_max(draws, request->distribution ? LEAST_DISTRIBUTION_DRAWS : 0);
    size_t agreeing = 0;
    for (size_t draw = 0; draw < draws; draw++) {
        size_t winner = draw_winner(scores, request->offer.count, beta,
                                    (cbi_random){cbi_random_bits(&request->random)}, noise);
        if (winner == SIZE_MAX) {
            return cbi_fail_without_scores();
        }
        request->candidate = draw == 0 ? winner : request->candidate;
        agreeing += winner == request->candidate;
        if (request->distribution) {
            request->distribution[winner] += 1;
        }
    }
    for (size_t i = 0; request->distribution && i < request->offer.count; i++) {
        request->distribution[i] /= (double)draws;
    }
    request->round.probability = (double)agreeing / (double)draws;
    request->round.probability_kind = CB_PROBABILITY_ESTIMATED;
    return CB_OK;
}
