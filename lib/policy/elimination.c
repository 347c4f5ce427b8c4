/* What elimination keeps and learns. rule_levels.c makes its choices. */
#include "policy/elimination.h"

#include <math.h>
#include <stdlib.h>

/* An action goes only when it trails by twice the widest w, so under adapt=on half of a UCB
 * rule's beta leaves the margin that the tuner asks for. */
#define SHARE_OF_LEARNED_BETA 0.5

/* Enough for any horizon of 64 bits. */
enum { MOST_LEVELS = 32 };

typedef struct tally {
    uint64_t rounds[MOST_LEVELS];
} tally;

static double horizon_of(const cb_policy *policy) {
    return (double)cbi_option_integer(&policy->options, CBI_OPT_HORIZON);
}

/* Where 2^-level <= 1/sqrt(T), step 1 takes all that step 2 would, so no level follows. */
static size_t count_levels(double horizon) {
    size_t levels = 1;
    while (ldexp(1, 2 * (int)levels) < horizon) {
        levels++;
    }
    return levels;
}

static void transfer(cbi_archive *archive, const cb_policy *policy) {
    tally *recorded = policy->state;
    uint64_t left = policy->rounds;
    for (size_t layer = 0; layer < policy->learner->bank.layers; layer++) {
        cbi_archive_u64(archive, &recorded->rounds[layer]);
        cbi_archive_check(archive, recorded->rounds[layer] <= left, "count of a level's rounds");
        left -= recorded->rounds[layer];
    }
}

cb_status cbi_elimination_create(cb_policy *policy, cbi_model_kind kind, cbi_archive *saved) {
    if (cbi_option_is_set(&policy->options, CBI_OPT_BETA)) {
        CBI_TRY(cbi_options_forbid(&policy->options, CBI_TAKES(CONFIDENCE), "when beta is set"));
    }
    cbi_recipe recipe = {kind, .layers = count_levels(horizon_of(policy))};
    CBI_TRY(cbi_learner_create(policy, &recipe, saved));
    policy->state = cbi_allocate(1, sizeof(tally));
    if (!policy->state) {
        return CB_ERROR_MEMORY;
    }
    if (saved) {
        transfer(saved, policy);
    }
    return saved ? saved->status : CB_OK;
}

void cbi_elimination_save(const cb_policy *policy, cbi_archive *archive) {
    cbi_learner_save(policy, archive);
    transfer(archive, policy);
}

void cbi_elimination_destroy(cb_policy *policy) {
    cbi_learner_destroy(policy);
    free(policy->state);
}

size_t cbi_elimination_memory(const cb_policy *policy) {
    return sizeof(tally) + cbi_learner_memory(policy);
}

/* The user's beta; else the tuner's, unless a confidence is set; else sqrt(2 log(2TN / delta)). */
static double eta_of(const cb_policy *policy, size_t candidate_count) {
    const cb_options *options = &policy->options;
    if (cbi_option_is_set(options, CBI_OPT_BETA)) {
        return policy->learner->bank.beta;
    }
    if (policy->learner->tuner && !cbi_option_is_set(options, CBI_OPT_CONFIDENCE)) {
        return SHARE_OF_LEARNED_BETA * policy->learner->bank.beta;
    }
    double delta = 1 - cbi_option_real(options, CBI_OPT_CONFIDENCE);
    return sqrt(2 * log(2 * horizon_of(policy) * (double)candidate_count / delta));
}

void cbi_elimination_option_in_use(const cb_policy *policy, cbi_option option,
                                   cbi_option_value *value) {
    if (option == CBI_OPT_BETA) {
        value->real = eta_of(policy, cbi_max(cb_space_arm_count(policy->space), 1));
    } else {
        cbi_learner_option_in_use(policy, option, value);
    }
}

cb_status cbi_elimination_choose(const cb_policy *policy, cbi_request *request) {
    const cbi_bank *bank = &policy->learner->bank;
    if (!request->explore) {
        return cbi_choose_by_narrowest_level(bank, request);
    }
    cbi_stages stages = {.eta = eta_of(policy, request->offer.count),
                         .unit = cbi_reward_unit(&bank->settings),
                         .floor = 1 / sqrt(horizon_of(policy))};
    return cbi_choose_by_elimination(bank, stages, request);
}

static cb_status check_record(const cb_policy *policy, const cbi_round *round) {
    size_t levels = policy->learner->bank.layers;
    if (round->record_kind != CBI_RECORD_LEVEL) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the decision has no record of its level; %s learns only from rounds that "
                        "cb_policy_choose of supkucb or supekucb has made",
                        policy->algorithm->name);
    }
    if (round->record[0] > levels) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the decision's record is of level %llu, but horizon=%.0f gives %zu levels",
                        (unsigned long long)round->record[0], horizon_of(policy), levels);
    }
    return CB_OK;
}

cb_status cbi_elimination_learn(cb_policy *policy, const cbi_lesson *lesson) {
    CBI_TRY(check_record(policy, lesson->round));
    size_t level = (size_t)lesson->round->record[0];
    CBI_TRY(cbi_learner_learn_in(policy, level > 0 ? level - 1 : CBI_NO_LAYER, lesson));
    if (level > 0) {
        ((tally *)policy->state)->rounds[level - 1]++;
    }
    return CB_OK;
}

cb_status cbi_elimination_predict(const cb_policy *policy, const cbi_lesson *lesson,
                                  cbi_array *scratch, double *mean, double *width) {
    for (size_t layer = 0; layer < policy->learner->bank.layers; layer++) {
        double own_mean, own_width;
        CBI_TRY(cbi_learner_predict_in(policy, layer, lesson, scratch, &own_mean, &own_width));
        if (layer == 0 || own_width < *width) {
            *mean = own_mean;
            *width = own_width;
        }
    }
    return CB_OK;
}

uint64_t cb_policy_level_rounds(const cb_policy *policy, size_t level) {
    if (!policy || policy->algorithm->learn != cbi_elimination_learn || level >= MOST_LEVELS) {
        return 0;
    }
    return ((const tally *)policy->state)->rounds[level];
}
