#include "published/search/exploration.h"

#include <math.h>

#include "published/search/constants.h"

static cbi_explore rule_of(const cb_options *options) {
    return (cbi_explore)cbi_option_integer(options, CBI_OPT_EXPLORE);
}

static bool uses_theory(const cb_options *options) {
    return cbi_option_integer(options, CBI_OPT_RADIUS) == CBI_THEORY;
}

cb_status cbi_exploration_init(cbi_exploration *exploration, const cbi_model_set *set,
                               const cb_options *options, bool has_rule) {
    CBI_TRY(cbi_exploration_check_options(options, has_rule));
    *exploration = (cbi_exploration){set, options, cbi_option_real(options, CBI_OPT_BETA),
                                     .counts = {set->space, .shared = set->shared}};
    /* Only where how much to explore is the library's to decide. */
    exploration->forces = set->settings.adapts && has_rule && !uses_theory(options) &&
                          !cbi_option_is_set(options, CBI_OPT_BETA);
    CBI_TRY(cbi_play_counts_reserve(&exploration->counts));
    cbi_play_counts_follow_space(&exploration->counts);
    return CB_OK;
}

void cbi_exploration_transfer(cbi_archive *archive, cbi_exploration *exploration) {
    if (exploration->set->settings.adapts) {
        cbi_archive_real(archive, &exploration->beta, 0, 1e12, "beta");
        cbi_play_counts_transfer(archive, &exploration->counts);
    }
    cbi_section section;
    if (exploration->forces && cbi_section_open(archive, "optimism", &section)) {
        cbi_archive_real(archive, &exploration->optimism, 0, 1e30, "optimism");
        cbi_section_close(archive, section);
    }
}

/* One look settles a sure reward, and varied contexts explore by themselves. Luck can mislead for
 * good where the noise dwarfs the signal, or the same few situations repeat; sqrt(log t) outgrows
 * it. Draws from the posterior itself never lock in, so they need no such margin. */
void cbi_exploration_adapt(cbi_exploration *exploration, cbi_uncertainty uncertainty) {
    double noisy = uncertainty.noise_share * uncertainty.noise_share;
    double repeated = uncertainty.repeats / (uncertainty.repeats + CBI_MANY_REPEATS);
    double risk = CBI_NOISE_RISK * noisy + CBI_REPEAT_RISK * (1 - noisy) * repeated;
    double beta = CBI_SURE_BETA + risk * sqrt(log(uncertainty.rounds + 2));
    beta = rule_of(exploration->options) == CBI_EXPLORE_THOMPSON ? fmin(beta, 1) : beta;
    exploration->beta = cbi_option_real_or(exploration->options, CBI_OPT_BETA, beta);
    exploration->optimism = exploration->forces ? CBI_OPTIMISM * uncertainty.headroom : 0;
}

/* sqrt(lambda) B + R sqrt(log det(I + K / lambda) + 2 log(1 / delta)), of Abbasi-Yadkori et al.
 * (2011). B and R are in the reward's units. */
double cbi_exploration_beta(const cbi_exploration *exploration) {
    const cbi_model_set *set = exploration->set;
    const cb_options *options = exploration->options;
    if (!uses_theory(options)) {
        return exploration->beta;
    }
    double information = -2 * log(1 - cbi_option_real(options, CBI_OPT_CONFIDENCE));
    for (size_t i = 0; i < set->model_count; i++) {
        information += fmax(set->settings.ops->information(&set->models[i]), 0);
    }
    double radius = sqrt(set->settings.lambda) * cbi_option_real(options, CBI_OPT_REWARD_NORM) +
                    cbi_option_real(options, CBI_OPT_NOISE) * sqrt(information);
    return radius / set->frame.reward_scale;
}

cb_status cbi_explore_each(const cbi_exploration *exploration, uint64_t rounds,
                           cbi_request *requests, size_t count) {
    const cbi_model_set *set = exploration->set;
    const cb_options *options = exploration->options;
    cbi_explore rule = requests->explore ? rule_of(options) : CBI_EXPLORE_UCB;
    cbi_bound bound = {.set = set};
    if (requests->explore) {
        bound = (cbi_bound){set, cbi_exploration_beta(exploration), exploration->optimism,
                            exploration->forces ? &exploration->counts : NULL};
    }
    if (rule == CBI_EXPLORE_UCB && set->space->shape.kind != CB_SPACE_BOX) {
        return cbi_choose_by_bound(bound, requests, count);
    }
    size_t draws = (size_t)cbi_option_integer(options, CBI_OPT_DRAWS);
    double greed = cbi_option_real(options, CBI_OPT_SQUARECB_SCALE) * sqrt((double)rounds + 1) /
                   cbi_reward_unit(&set->settings);
    for (cbi_request *request = requests; request < requests + count; request++) {
        CBI_TRY(rule == CBI_EXPLORE_THOMPSON
                    ? cbi_choose_by_thompson(set, bound.beta, draws, request)
                : rule == CBI_EXPLORE_SQUARECB ? cbi_choose_by_squarecb(set, greed, request)
                                               : cbi_choose_in_box(bound, request));
    }
    return CB_OK;
}
