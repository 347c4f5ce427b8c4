#include "select/optimism.h"

#include "stream/watch.h"

/* A bound's growth where rewards are sure; where they are sure successes and failures, whose logits
 * have large variances; where they are sure costs, which a wrong choice multiplies; and where they
 * are all noise. Between, it follows the square of the noise's share. */
static const double SURE_GROWTH = 0.65, SURE_LOGIT_GROWTH = 0.01, SURE_COST_GROWTH = 0.25,
                    NOISY_GROWTH = 1.3;

/* Among records, the weights of ids explore too, and the growth is this share of that. */
static const double RECORDS_SHARE = 0.8;

/* The deviations that an arm with no experience gets besides, and the experience that halves them.
 */
static const double NEW_ARM_BETA = 0.65, NEW_ARM_EXPERIENCE = 2;

/* One that was never tried gets another deviation for so many rounds an arm. */
static const double UNTRIED_ROUNDS = 4;

/* A failure that was expected hardly moves a logit, and so would be tried again and again. Where
 * rewards are sure and every action is expected to fail, detours cost nothing and take this share.
 */
static const double LOST_DETOUR = 0.2;

/* The deviations of the weights of ids and words. Where one round settles such a weight, as a sure
 * Gaussian reward does, they gain the second number. */
static const double SPARSE_BETA = 0.95, SURE_SPARSE_BETA = 1;

/* Among candidates their bounds grow too, once the rounds are many beside the weights. Their reach
 * is this times the information, over the count of weights to the power 3/2. */
static const double SPARSE_REACH = 600;

/* Detours take this share of the root of the actions over the rounds. Where rewards are nearly sure
 * and have no ceiling, a model stops doubting early and may have missed a peak. They then take up
 * to the second share more, over the cube root of the rounds. That fades with this power of the
 * share that is not noise. */
static const double DETOUR = 0.03, SURE_DETOUR = 0.07, SURE_DETOUR_POWER = 8;

/* They fade no further than the first share of the root of the actions, of which at most the second
 * count. */
static const double LEAST_DETOUR = 1.5e-3, MOST_DETOURED = 16;

/* Near 1 where rewards are sure, and every action is expected to fail. */
static double hopelessness(const cbi_kernel_model *model, double best_score) {
    double failure = cbi_bernoulli_chance(-best_score);
    double root = failure * failure * (1 - model->noise_share);
    return root * root * root * root;
}

cbi_optimism cbi_optimism_of(const cbi_predictor *predictor, double best_score) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_kernel_model *model = &estimator->fitted.model;
    bool is_logit = model->likelihood.kind == CBI_BERNOULLI;
    double sure = is_logit                              ? SURE_LOGIT_GROWTH
                  : model->likelihood.kind == CBI_GAMMA ? SURE_COST_GROWTH
                                                        : SURE_GROWTH;
    double growth = sure + (NOISY_GROWTH - sure) * model->noise_share * model->noise_share;
    growth *= estimator->shape.record_action ? RECORDS_SHARE : 1;
    if (!cbi_explores_freely(predictor)) {
        /* Draws never lock in, but must be wide enough to differ. */
        double beta =
            cbi_option_real_or(predictor->options, CBI_OPT_BETA, cbi_clamp(2 * growth, 0.5, 1));
        return (cbi_optimism){beta, .sparse_beta = beta};
    }
    double information = estimator->standing * model->usual_variance / model->likelihood.dispersion;
    double arms = (double)predictor->space->live_count + 1;
    /* Beside an arm that is sure to succeed, a new one has nothing to add. */
    double failure = is_logit ? cbi_bernoulli_chance(-best_score) : 1;
    double weights = (double)estimator->sparse.weights.count + 1;
    double signal = 1 - model->noise_share;
    double settling = model->likelihood.kind == CBI_GAUSSIAN ? signal * signal : 0;
    return (cbi_optimism){.growth = growth,
                          .reach = 2 * information / sqrt(1 + model->freedom),
                          .new_arm_beta = NEW_ARM_BETA * sqrt(sqrt(failure)),
                          .untried_beta = fmin(estimator->standing / (UNTRIED_ROUNDS * arms), 1e3),
                          .sparse_reach =
                              estimator->shape.record_action
                                  ? SPARSE_REACH * information / (weights * sqrt(weights))
                                  : 0,
                          .sparse_beta = SPARSE_BETA + SURE_SPARSE_BETA * settling};
}

double cbi_bonus(cbi_optimism optimism, double experience, double variance,
                 double sparse_variance) {
    if (variance == 0 && sparse_variance == 0) {
        return 0;
    }
    double youth = optimism.new_arm_beta / (1 + experience / NEW_ARM_EXPERIENCE);
    double beta =
        optimism.beta + optimism.growth * sqrt(log(1 + optimism.reach * variance)) + youth;
    beta += experience == 0 ? optimism.untried_beta : 0;
    double grown = optimism.sparse_reach * sparse_variance;
    double sparse_beta =
        fmax(optimism.sparse_beta, grown > 1 ? optimism.growth * sqrt(log(1 + grown)) : 0) +
        2 * youth;
    return sqrt(beta * beta * variance + sparse_beta * sparse_beta * sparse_variance);
}

cbi_detours cbi_detours_of(const cbi_predictor *predictor, size_t count, double best_score) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_fitted *fitted = &estimator->fitted;
    if (!cbi_explores_freely(predictor)) {
        return (cbi_detours){0, 0, SIZE_MAX};
    }
    const cbi_likelihood *likelihood = &fitted->model.likelihood;
    bool has_ceiling = fitted->is_binary && likelihood->offset == 0 && likelihood->unit == 1;
    /* A cost cannot fall below 0, nor can a sale earn more than its price. */
    bool is_bounded = has_ceiling || likelihood->kind == CBI_GAMMA || cbi_sells(estimator, fitted);
    double sure = is_bounded ? 0 : pow(1 - fitted->model.noise_share, SURE_DETOUR_POWER);
    double actions = fmin((double)count, MOST_DETOURED);
    double rounds = estimator->standing + MOST_DETOURED;
    double even = sqrt(actions) * (DETOUR / sqrt(rounds) + SURE_DETOUR * sure / cbrt(rounds));
    even = fmax(even, LEAST_DETOUR * sqrt(actions));
    if (has_ceiling && !cbi_sells(estimator, fitted)) {
        even *= cbi_clamp(2 * cbi_bernoulli_chance(-best_score), 0.02, 1);
        even += LOST_DETOUR * hopelessness(&fitted->model, best_score);
    }
    return (cbi_detours){fmax(even, estimator->review_share),
                         estimator->has_suspect ? CBI_SUSPECT_SHARE : 0, SIZE_MAX};
}
