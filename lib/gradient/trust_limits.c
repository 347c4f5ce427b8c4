/* Limits for trust, which has no model of what an action does to an outcome. It climbs the reward
 * less each price times the outcome that came, whose slope is that of the expected one. The watch
 * and the fences see the reward alone, so a price that moves is no change and no catastrophe.
 *
 * The centre takes many rounds to follow a price, so a price that only added up its misses would
 * overshoot, and the two would swing. It therefore adds them up slowly, and is raised at once while
 * the recent outcomes lie above the aim, as in an augmented Lagrangian. */
#include "algebra/vector.h"
#include "gradient/constants.h"
#include "gradient/trust.h"

/* An outcome's recent mean is over so many rounds. */
static const double RECENT_ROUNDS = 100;

/* A price adds up its misses at this share of the usual pace. */
static const double PRICE_PACE = 0.03;

/* Its logarithm is raised by the first of these for each usual distance that the recent mean lies
 * above the aim, and by at most the second. */
static const double URGENCY = 16, MOST_URGENCY = 4;

cb_status cbi_trust_set_limit(cbi_learner *learner, const char *outcome, double most) {
    cbi_trust *trust = learner->predictor.state;
    size_t index = 0;
    CBI_TRY(cbi_limits_place(&trust->limits, outcome, &index));
    cbi_limits_set(&trust->limits, index, outcome, most);
    return CB_OK;
}

const cbi_limits *cbi_trust_limits(const cbi_predictor *predictor) {
    return &((const cbi_trust *)predictor->state)->limits;
}

/* Whether the round has this limit's outcome, and how far that lies above what was expected. */
static bool find_error(const cbi_trust *trust, const cbi_round *round, size_t index,
                       const double *features, double *error) {
    const cbi_limit *limit = &trust->limits.items[index];
    if (limit->count == 0 || !cbi_round_outcome(round, limit->name, error, NULL)) {
        return false;
    }
    *error -=
        trust->recent_outcomes[index] +
        cbi_vector()->dot(cbi_trust_outcome_function(trust, index), features, trust->basis.size);
    return true;
}

/* The sum is shrunk as the prices rise, so that its deviation need not follow them. */
double cbi_trust_net_advantage(cbi_trust *trust, const cbi_round *round, const double *features,
                               double reward_error) {
    const cbi_limits *limits = &trust->limits;
    double net = reward_error, spreads = 1, error = 0;
    for (size_t i = 0; i < limits->count; i++) {
        const cbi_limit *limit = &limits->items[i];
        double excess = (trust->recent_outcomes[i] - cbi_limit_aim(limit)) / cbi_limit_size(limit);
        double factor = exp(cbi_clamp(URGENCY * excess, -MOST_URGENCY, MOST_URGENCY));
        if (find_error(trust, round, i, features, &error)) {
            net -= factor * cbi_limits_price(limits, i) * error;
            spreads += factor * exp(limit->logarithm);
        }
    }
    net = cbi_clamp(net / spreads, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    return cbi_advantage_measure(&trust->net, net, -trust->net.level, DEVIATION_SHARE);
}

void cbi_trust_fit_outcomes(cbi_trust *trust, const cbi_round *round, const double *features,
                            const double *gain, double length) {
    double error = 0;
    for (size_t i = 0; i < trust->limits.count; i++) {
        if (find_error(trust, round, i, features, &error)) {
            cbi_vector()->add_scaled(cbi_trust_outcome_function(trust, i), length * error, gain,
                                     trust->basis.size);
        }
    }
}

void cbi_trust_add_outcomes(cbi_trust *trust, const cbi_feedback *feedback) {
    double weight = cbi_round_weight(feedback->round), outcome = 0;
    for (size_t i = 0; i < trust->limits.count; i++) {
        cbi_limit *limit = &trust->limits.items[i];
        double *recent = &trust->recent_outcomes[i];
        if (cbi_round_outcome(feedback->round, limit->name, &outcome, NULL)) {
            *recent +=
                fmin(weight / fmin(limit->count + weight, RECENT_ROUNDS), 1) * (outcome - *recent);
            cbi_limit_add(limit, outcome, *recent, weight, PRICE_PACE);
        }
    }
    cbi_limits_add_reward(&trust->limits, feedback->reward);
}

void cbi_trust_limits_transfer(cbi_archive *archive, cbi_trust *trust) {
    cbi_section section;
    if ((archive->reading || trust->limits.count > 0) &&
        cbi_section_open(archive, "limits", &section)) {
        cbi_limits_transfer(archive, &trust->limits);
        for (size_t i = 0; i < trust->limits.count; i++) {
            cbi_archive_real(archive, &trust->recent_outcomes[i], -2 * CB_MAX_MAGNITUDE,
                             2 * CB_MAX_MAGNITUDE, "mean of an outcome");
            cbi_archive_reals(archive, cbi_trust_outcome_function(trust, i), trust->basis.size);
        }
        cbi_advantage_transfer(archive, &trust->net);
        cbi_section_close(archive, section);
    }
}
