/* Contextual GP-UCB (Krause and Ong, 2011): kucb's posterior with sigma^2 = lambda width^2, scored
 * at round t among N candidates as
 *     mean + sqrt(beta_t) sigma,  beta_t = 2 log(N t^2 pi^2 / 6 delta). */
#include <math.h>

#include "published/ucb/ucb.h"

/* What multiplies the width. Under adapt=on rewards count in deviations of their noise, which
 * makes the width sigma itself. */
static double radius(const cbi_predictor *predictor, size_t candidate_count) {
    double round = (double)predictor->rounds + 1;
    double delta = 1 - cbi_option_real(predictor->options, CBI_OPT_CONFIDENCE);
    double beta = 2 * log((double)candidate_count * round * round * CBI_PI * CBI_PI / (6 * delta));
    const cbi_model_settings *settings = &cbi_ucb_set(predictor)->settings;
    return sqrt(settings->adapts ? beta : beta * settings->lambda);
}

/* Neighbours with as many candidates share a radius, and so their passes. */
static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t candidate_count = requests[first].offer.count;
        while (end < count && requests[end].offer.count == candidate_count) {
            end++;
        }
        double beta = requests->explore ? radius(predictor, candidate_count) : 0;
        CBI_TRY(cbi_choose_by_bound((cbi_bound){cbi_ucb_set(predictor), .beta = beta},
                                    requests + first, end - first));
    }
    return CB_OK;
}

const cbi_algorithm cbi_cgpucb = {
    .name = "cgpucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_UCB_OPTIONS | CBI_TAKES(CONFIDENCE),
    .variant = &(const cbi_recipe){.ops = &cbi_exact_model},
    .choose = choose,
    CBI_UCB_OPERATIONS,
};
