#include "policy/learner.h"

#include <math.h>
#include <stdlib.h>

/* cb_policy_distribution is asked rarely, and for all of its values. */
#define LEAST_DISTRIBUTION_DRAWS ((size_t)4096)

static cbi_explore explore_of(const cb_policy *policy) {
    return (cbi_explore)cbi_option_integer(&policy->options, CBI_OPT_EXPLORE);
}

static bool uses_theory(const cb_policy *policy) {
    return cbi_option_integer(&policy->options, CBI_OPT_RADIUS) == CBI_THEORY;
}

static cb_status check_options(const cb_policy *policy) {
    const cb_options *options = &policy->options;
    if (policy->space->shape.kind == CB_SPACE_BOX && !cbi_space_is_bounded(policy->space)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "an unbounded box is unsupported by %s, which searches all of it; use nbgd",
                        policy->algorithm->name);
    }
    if (policy->space->shape.kind == CB_SPACE_BOX && explore_of(policy) != CBI_EXPLORE_UCB) {
        return cbi_unsupported(policy, "randomised play in a box");
    }
    if (cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_OFF) {
        CBI_TRY(
            cbi_options_forbid(options, CBI_TAKES(REFIT) | CBI_TAKES(RELEVANCE), "with adapt=off"));
    }
    if (explore_of(policy) != CBI_EXPLORE_SQUARECB) {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(SQUARECB_SCALE), "without explore=squarecb"));
    }
    if (explore_of(policy) != CBI_EXPLORE_THOMPSON) {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(DRAWS), "without explore=thompson"));
    }
    if (uses_theory(policy)) {
        return cbi_options_forbid(options, CBI_TAKES(BETA), "with radius=theory");
    }
    cbi_option_set of_theory = CBI_TAKES(REWARD_NORM) | CBI_TAKES(NOISE) | CBI_TAKES(CONFIDENCE);
    return cbi_options_forbid(
        options, cbi_option_in(policy->algorithm->options, CBI_OPT_RADIUS) ? of_theory : 0,
        "without radius=theory");
}

cb_status cbi_learner_create(cb_policy *policy, const cbi_recipe *recipe, cbi_archive *saved) {
    CBI_TRY(check_options(policy));
    cbi_learner *learner = policy->learner = cbi_allocate(1, sizeof *learner);
    if (!learner) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_bank_init(&learner->bank, recipe, policy->space, &policy->options, saved));
    /* Only where how much to explore is the library's to decide. */
    learner->bank.surveys = learner->bank.settings.adapts &&
                            cbi_option_in(policy->algorithm->options, CBI_OPT_RADIUS) &&
                            !uses_theory(policy) &&
                            !cbi_option_is_set(&policy->options, CBI_OPT_BETA);
    return learner->bank.settings.adapts
               ? cbi_tuner_create(&learner->bank, &policy->options, saved, &learner->tuner)
               : CB_OK;
}

void cbi_learner_save(const cb_policy *policy, cbi_archive *archive) {
    cbi_bank_save(&policy->learner->bank, archive);
    if (policy->learner->tuner) {
        cbi_tuner_save(policy->learner->tuner, archive);
    }
}

void cbi_learner_destroy(cb_policy *policy) {
    if (policy->learner) {
        cbi_tuner_destroy(policy->learner->tuner);
        cbi_bank_release(&policy->learner->bank);
        free(policy->learner);
    }
}

size_t cbi_learner_memory(const cb_policy *policy) {
    const cbi_learner *learner = policy->learner;
    return sizeof *learner + cbi_bank_memory(&learner->bank) +
           (learner->tuner ? cbi_tuner_memory(learner->tuner) : 0);
}

/* sqrt(lambda) B + R sqrt(log det(I + K / lambda) + 2 log(1 / delta)), of Abbasi-Yadkori et al.
 * (2011). B and R are in the reward's units. */
double cbi_learner_beta(const cb_policy *policy) {
    const cbi_bank *bank = &policy->learner->bank;
    if (!uses_theory(policy)) {
        return bank->beta;
    }
    double information = -2 * log(1 - cbi_option_real(&policy->options, CBI_OPT_CONFIDENCE));
    for (size_t i = 0; i < bank->model_count; i++) {
        information += fmax(cbi_model_information(&bank->models[i]), 0);
    }
    double radius =
        sqrt(bank->settings.lambda) * cbi_option_real(&policy->options, CBI_OPT_REWARD_NORM) +
        cbi_option_real(&policy->options, CBI_OPT_NOISE) * sqrt(information);
    return radius / bank->frame.reward_scale;
}

static uint64_t cap_value(size_t cap) {
    return cap == CBI_NO_CAP ? UINT64_MAX : cap;
}

void cbi_learner_option_in_use(const cb_policy *policy, cbi_option option,
                               cbi_option_value *value) {
    const cbi_learner *learner = policy->learner;
    const cbi_model_settings *settings = &learner->bank.settings;
    switch (option) {
    case CBI_OPT_SHARING:
        value->integer = learner->bank.shared ? CBI_ON : CBI_OFF;
        break;
    case CBI_OPT_LAMBDA:
        value->real = settings->lambda;
        break;
    case CBI_OPT_BETA:
        value->real = cbi_learner_beta(policy);
        break;
    case CBI_OPT_KERNEL:
        value->integer = settings->context_kernel.kind;
        break;
    case CBI_OPT_BANDWIDTH:
        value->real = settings->context_kernel.bandwidth;
        break;
    case CBI_OPT_ACTION_BANDWIDTH:
        value->real = settings->action_kernel.bandwidth;
        break;
    case CBI_OPT_FEATURE_SCALE:
        value->real = settings->fourier.count > 0 ? settings->fourier.scale : value->real;
        break;
    case CBI_OPT_MU:
        value->real = settings->mu;
        break;
    case CBI_OPT_GAMMA:
        value->real = settings->gamma;
        break;
    case CBI_OPT_MAX_DICTIONARY:
        value->integer = cap_value(settings->max_atoms);
        break;
    case CBI_OPT_HISTORY:
        value->integer =
            cap_value(learner->tuner ? cbi_tuner_history_limit(learner->tuner) : settings->history);
        break;
    default:
        break;
    }
}

cb_status cbi_learner_choose(const cb_policy *policy, cbi_request *request) {
    const cbi_bank *bank = &policy->learner->bank;
    double beta = request->explore ? cbi_learner_beta(policy) : 0;
    if (policy->space->shape.kind == CB_SPACE_BOX) {
        bool surveys = request->explore && bank->surveys;
        return surveys && cbi_survey_box(policy, request) ? CB_OK
                                                          : cbi_choose_in_box(bank, beta, request);
    }
    if (!request->explore || explore_of(policy) == CBI_EXPLORE_UCB) {
        return cbi_choose_by_bound(bank, beta, request);
    }
    if (explore_of(policy) == CBI_EXPLORE_THOMPSON) {
        size_t draws = (size_t)cbi_option_integer(&policy->options, CBI_OPT_DRAWS);
        return cbi_choose_by_thompson(
            bank, beta, request->distribution ? cbi_max(draws, LEAST_DISTRIBUTION_DRAWS) : draws,
            request);
    }
    double greed = cbi_option_real(&policy->options, CBI_OPT_SQUARECB_SCALE) *
                   sqrt((double)policy->rounds + 1);
    return cbi_choose_by_squarecb(bank, greed / cbi_reward_unit(&bank->settings), request);
}

cb_status cbi_learner_choose_batch(const cb_policy *policy, cbi_request *requests, size_t count) {
    if (policy->space->shape.kind != CB_SPACE_BOX && explore_of(policy) == CBI_EXPLORE_UCB) {
        return cbi_choose_many_by_bound(&policy->learner->bank, cbi_learner_beta(policy), requests,
                                        count);
    }
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_learner_choose(policy, &requests[i]));
    }
    return CB_OK;
}

static cb_status check_has_model(const cbi_bank *bank, const cbi_lesson *lesson) {
    if (!bank->shared && !lesson->round->fixed_arm) {
        return CBI_FAIL(
            CB_ERROR_UNSUPPORTED,
            "an action given by its coordinates is unsupported with sharing=off; give its arm");
    }
    return CB_OK;
}

cb_status cbi_learner_predict_in(const cb_policy *policy, size_t layer, const cbi_lesson *lesson,
                                 cbi_array *scratch, double *mean, double *width) {
    const cbi_bank *bank = &policy->learner->bank;
    CBI_TRY(check_has_model(bank, lesson));
    const cbi_model *model = cbi_bank_model(bank, layer, lesson->round->arm);
    size_t length = cbi_model_row_length(model), sample_width = cbi_sample_width(&bank->settings);
    CBI_TRY(cbi_array_reserve(scratch, 3 * cbi_padded(length) + sample_width));
    double *sample = scratch->data;
    cbi_projection seen = cbi_projection_take(&sample, length);
    cbi_bank_make_sample(bank, lesson->context, NULL, 0, 1, sample);
    cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
    *mean = bank->frame.reward_offset + bank->frame.reward_scale * cbi_model_mean(model, seen.row);
    *width = bank->frame.reward_scale * cbi_model_width(model, &seen);
    return CB_OK;
}

cb_status cbi_learner_predict(const cb_policy *policy, const cbi_lesson *lesson, cbi_array *scratch,
                              double *mean, double *width) {
    return cbi_learner_predict_in(policy, 0, lesson, scratch, mean, width);
}

cb_status cbi_learner_prepare(cb_policy *policy, size_t layer, const cbi_lesson *lesson,
                              cbi_study *study) {
    cbi_learner *learner = policy->learner;
    cbi_bank *bank = &learner->bank;
    CBI_TRY(check_has_model(bank, lesson));
    const cbi_cache *cache = (const cbi_cache *)lesson->cache;
    cbi_model *model =
        layer == CBI_NO_LAYER ? NULL : cbi_bank_model(bank, layer, lesson->round->arm);
    size_t unusual =
        cbi_bank_make_sample(bank, lesson->context, cache ? cache->context : NULL, lesson->reward,
                             cbi_bank_next_weight(bank), bank->sample.data);
    *study = (cbi_study){
        .model = model,
        .arm = lesson->round->fixed_arm ? lesson->round->arm : SIZE_MAX,
        .seen = cache && model && cache->model == model ? &cache->seen : NULL,
        .random = cbi_random_open(cbi_option_integer(&policy->options, CBI_OPT_SEED),
                                  CBI_STREAM_LEARN, policy->rounds),
        .observation = {lesson->context, lesson->reward,
                        model ? (size_t)(model - bank->models) : SIZE_MAX,
                        unusual + (cache ? cache->unusual : 0), policy->rounds},
    };
    if (model) {
        CBI_TRY(cbi_bank_reserve(bank, model));
    }
    return learner->tuner ? cbi_tuner_reserve(learner->tuner, &study->observation) : CB_OK;
}

void cbi_learner_teach(cb_policy *policy, cbi_study *study) {
    if (study->model) {
        cbi_bank_learn(&policy->learner->bank, study->model, study->seen, &study->random);
    }
}

void cbi_learner_conclude(cb_policy *policy, const cbi_study *study) {
    cbi_bank_end_round(&policy->learner->bank);
    if (policy->learner->tuner) {
        cbi_coverage_count(&policy->learner->bank.coverage, study->arm);
        cbi_tuner_observe(policy->learner->tuner, &study->observation);
    }
}

cb_status cbi_learner_learn_in(cb_policy *policy, size_t layer, const cbi_lesson *lesson) {
    cbi_study study;
    CBI_TRY(cbi_learner_prepare(policy, layer, lesson, &study));
    cbi_learner_teach(policy, &study);
    cbi_learner_conclude(policy, &study);
    return CB_OK;
}

cb_status cbi_learner_learn(cb_policy *policy, const cbi_lesson *lesson) {
    return cbi_learner_learn_in(policy, 0, lesson);
}
