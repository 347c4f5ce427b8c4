/* The driver's calls that look inside a policy. */
#include <math.h>

#include "policy/policy.h"
#include "published/search/rules.h"

const char *cb_policy_algorithm(const cb_policy *policy) {
    return policy ? cbi_policy_algorithm(policy)->name : NULL;
}

const cb_space *cb_policy_space(const cb_policy *policy) {
    return policy ? policy->space : NULL;
}

const char *cb_policy_note(const cb_policy *policy) {
    return !policy ? NULL : policy->note ? policy->note : "";
}

uint64_t cb_policy_rounds(const cb_policy *policy) {
    return policy ? policy->learner.predictor.rounds : 0;
}

bool cbi_has_limit(const cb_policy *policy, const char *outcome) {
    for (size_t i = 0; i < cb_policy_limit_count(policy); i++) {
        const char *name = "";
        (void)cb_policy_limit(policy, i, &name, NULL, NULL);
        if (strcmp(name, outcome) == 0) {
            return true;
        }
    }
    return false;
}

size_t cb_policy_memory(const cb_policy *policy) {
    if (!policy) {
        return 0;
    }
    return sizeof *policy + cbi_space_memory(policy->space) + strlen(cb_policy_note(policy)) +
           cbi_learner_memory(&policy->learner);
}

cb_status cb_policy_predict(const cb_policy *policy, cb_decision *decision, double *mean,
                            double *width) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_decision_check(decision, &policy->space->shape, "policy", true));
    if (!cbi_policy_algorithm(policy)->predict) {
        return cbi_unsupported(&policy->learner.predictor, "predicting a reward");
    }

    CBI_TRY(cbi_check_round_values(policy->space, decision->values));
    double own_mean, own_width;
    decision->is_cached = false;
    CBI_TRY(cbi_policy_algorithm(policy)->predict(
        &policy->learner.predictor,
        &(cbi_feedback){.round = &decision->round, .context = decision->values}, &decision->scratch,
        &own_mean, &own_width));
    if (!isfinite(own_mean) || !isfinite(own_width)) {
        return cbi_fail_without_scores();
    }
    if (mean) {
        *mean = own_mean;
    }
    if (width) {
        *width = own_width;
    }
    return CB_OK;
}

static cb_status get_option(const cb_policy *policy, const char *name, cb_option_type type,
                            const cbi_option_entry **entry, cbi_option_value *value) {
    static const char *const getters[] = {
        [CB_OPTION_REAL] = "real", [CB_OPTION_INTEGER] = "integer", [CB_OPTION_WORD] = "word"};
    CBI_REQUIRE(policy);
    cbi_option option;
    CBI_TRY(cbi_option_find(name, &option));
    CBI_TRY(cbi_options_check(&(cb_options){.chosen = UINT64_C(1) << option},
                              cbi_algorithm_options(cbi_policy_algorithm(policy)),
                              cbi_policy_algorithm(policy)->name));
    *entry = cbi_option_entry_of(option);
    if ((*entry)->type != type) {
        return CBI_FAIL(CB_ERROR_OPTION, "option %s is read with cb_policy_get_%s", name,
                        getters[(*entry)->type]);
    }
    *value = cbi_option_is_set(&policy->options, option) ? policy->options.values[option]
                                                         : (*entry)->fallback;
    if (cbi_policy_algorithm(policy)->option_in_use) {
        cbi_policy_algorithm(policy)->option_in_use(&policy->learner, option, value);
    }
    return CB_OK;
}

cb_status cb_policy_get_real(const cb_policy *policy, const char *name, double *value) {
    CBI_REQUIRE(value);
    const cbi_option_entry *entry;
    cbi_option_value found;
    CBI_TRY(get_option(policy, name, CB_OPTION_REAL, &entry, &found));
    *value = found.real;
    return CB_OK;
}

cb_status cb_policy_get_integer(const cb_policy *policy, const char *name, uint64_t *value) {
    CBI_REQUIRE(value);
    const cbi_option_entry *entry;
    cbi_option_value found;
    CBI_TRY(get_option(policy, name, CB_OPTION_INTEGER, &entry, &found));
    *value = found.integer;
    return CB_OK;
}

cb_status cb_policy_get_word(const cb_policy *policy, const char *name, const char **value) {
    CBI_REQUIRE(value);
    const cbi_option_entry *entry;
    cbi_option_value found;
    CBI_TRY(get_option(policy, name, CB_OPTION_WORD, &entry, &found));
    *value = entry->words[found.integer];
    return CB_OK;
}

const char *cb_policy_unused_option(const cb_policy *policy, size_t index) {
    if (!policy) {
        return NULL;
    }
    const cbi_algorithm *algorithm = cbi_policy_algorithm(policy);
    cbi_option_set unused =
        algorithm->unused_options ? algorithm->unused_options(&policy->learner.predictor) : 0;
    unused |= !cbi_has_arms(&policy->space->shape) ? CBI_TAKES(FLOOR) : 0;
    unused &= policy->options.chosen;
    for (size_t option = 0; option < CBI_OPT_COUNT; option++) {
        if (cbi_option_in(unused, (cbi_option)option) && index-- == 0) {
            return cb_option_name(option);
        }
    }
    if (!algorithm->uses_start && policy->space->has_start && index-- == 0) {
        return "start";
    }
    return !algorithm->uses_start && cbi_space_has_scale(policy->space) && index == 0 ? "scale"
                                                                                      : NULL;
}

static const cbi_inspect_ops *inspection_of(const cb_policy *policy) {
    static const cbi_inspect_ops none = {0};
    return policy && cbi_policy_algorithm(policy)->inspect ? cbi_policy_algorithm(policy)->inspect
                                                           : &none;
}

cb_status cb_policy_relevance(const cb_policy *policy, double *weights, size_t context_dim) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(weights);
    if (cbi_has_records(&policy->space->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "records have no columns; use cb_policy_field");
    }
    CBI_TRY(cbi_check_dim("context_dim", context_dim, policy->space->shape.context_dim));
    if (!inspection_of(policy)->relevance) {
        return cbi_unsupported(&policy->learner.predictor, "the relevance of columns");
    }
    inspection_of(policy)->relevance(&policy->learner.predictor, weights);
    return CB_OK;
}

size_t cb_policy_field_count(const cb_policy *policy) {
    const cbi_inspect_ops *inspect = inspection_of(policy);
    return inspect->field_count ? inspect->field_count(&policy->learner.predictor) : 0;
}

cb_status cb_policy_field(const cb_policy *policy, size_t index, const char **name,
                          int *of_candidates, double *relevance) {
    CBI_REQUIRE(policy);
    const cbi_inspect_ops *inspect = inspection_of(policy);
    if (!inspect->field || index >= cb_policy_field_count(policy)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the policy knows %zu fields", index,
                        cb_policy_field_count(policy));
    }
    const char *own_name = NULL;
    bool own_side = false;
    CBI_TRY(inspect->field(&policy->learner.predictor, index, &own_name, &own_side, relevance));
    if (name) {
        *name = own_name;
    }
    if (of_candidates) {
        *of_candidates = own_side;
    }
    return CB_OK;
}

size_t cb_policy_dictionary_size(const cb_policy *policy) {
    const cbi_inspect_ops *inspect = inspection_of(policy);
    return inspect->dictionary_size ? inspect->dictionary_size(&policy->learner.predictor) : 0;
}

cb_status cb_policy_dictionary_atom(const cb_policy *policy, size_t index, cb_decision *decision) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_decision_check(decision, &policy->space->shape, "policy", false));
    if (!inspection_of(policy)->dictionary_atom) {
        return cbi_unsupported(&policy->learner.predictor, "a dictionary");
    }
    size_t arm = SIZE_MAX;
    CBI_TRY(inspection_of(policy)->dictionary_atom(&policy->learner.predictor, index, &arm,
                                                   decision->staged));
    cbi_decision_store(decision, cbi_round_of_arm(arm), decision->staged,
                       decision->staged + decision->shape.context_dim, NULL);
    return CB_OK;
}

cb_status cb_policy_effective_dimension(const cb_policy *policy, double *value) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(value);
    const cbi_inspect_ops *inspect = inspection_of(policy);
    return inspect->effective_dimension
               ? inspect->effective_dimension(&policy->learner.predictor, value)
               : cbi_unsupported(&policy->learner.predictor, "an effective dimension");
}

uint64_t cb_policy_level_rounds(const cb_policy *policy, size_t level) {
    return policy && cbi_policy_algorithm(policy)->level_rounds
               ? cbi_policy_algorithm(policy)->level_rounds(&policy->learner, level)
               : 0;
}
