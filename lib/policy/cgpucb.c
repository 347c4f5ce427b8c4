/* Contextual GP-UCB (Krause and Ong, 2011): kucb's posterior with sigma^2 = lambda width^2, scored
 * at round t among N candidates as
 *     mean + sqrt(beta_t) sigma,  beta_t = 2 log(N t^2 pi^2 / 6 delta). */
#include <math.h>

#include "policy/learner.h"

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    return cbi_learner_create(policy, &(cbi_recipe){CBI_MODEL_EXACT, .layers = 1}, saved);
}

/* What multiplies the width. Under adapt=on rewards count in deviations of their noise, which
 * makes the width sigma itself. */
static double radius(const cb_policy *policy, size_t candidate_count) {
    double round = (double)policy->rounds + 1;
    double delta = 1 - cbi_option_real(&policy->options, CBI_OPT_CONFIDENCE);
    double beta = 2 * log((double)candidate_count * round * round * CBI_PI * CBI_PI / (6 * delta));
    const cbi_model_settings *settings = &policy->learner->bank.settings;
    return sqrt(settings->adapts ? beta : beta * settings->lambda);
}

static cb_status choose(const cb_policy *policy, cbi_request *request) {
    double beta = request->explore ? radius(policy, request->offer.count) : 0;
    return cbi_choose_by_bound(&policy->learner->bank, beta, request);
}

/* Neighbours with as many candidates share a radius, and so their passes. */
static cb_status choose_batch(const cb_policy *policy, cbi_request *requests, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t candidate_count = requests[first].offer.count;
        while (end < count && requests[end].offer.count == candidate_count) {
            end++;
        }
        CBI_TRY(cbi_choose_many_by_bound(&policy->learner->bank, radius(policy, candidate_count),
                                         requests + first, end - first));
    }
    return CB_OK;
}

const cbi_algorithm cbi_cgpucb = {
    .name = "cgpucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_LEARNER_OPTIONS | CBI_TAKES(CONFIDENCE),
    .create = create,
    .save = cbi_learner_save,
    .destroy = cbi_learner_destroy,
    .choose = choose,
    .learn = cbi_learner_learn,
    .memory = cbi_learner_memory,
    .predict = cbi_learner_predict,
    .choose_batch = choose_batch,
    .option_in_use = cbi_learner_option_in_use,
};
