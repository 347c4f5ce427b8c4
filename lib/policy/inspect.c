/* The driver's calls that look inside a policy. */
#include <math.h>

#include "policy/driver.h"
#include "policy/learner.h"

const char *cb_policy_algorithm(const cb_policy *policy) {
    return policy ? policy->algorithm->name : NULL;
}

const cb_space *cb_policy_space(const cb_policy *policy) {
    return policy ? policy->space : NULL;
}

const char *cb_policy_note(const cb_policy *policy) {
    return !policy ? NULL : policy->note ? policy->note : "";
}

uint64_t cb_policy_rounds(const cb_policy *policy) {
    return policy ? policy->rounds : 0;
}

size_t cb_policy_memory(const cb_policy *policy) {
    if (!policy) {
        return 0;
    }
    return sizeof *policy + cbi_space_memory(policy->space) + strlen(cb_policy_note(policy)) +
           policy->algorithm->memory(policy);
}

cb_status cb_policy_predict(const cb_policy *policy, cb_decision *decision, double *mean,
                            double *width) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_decision_check(decision, &policy->space->shape, "policy", true));
    if (!policy->algorithm->predict) {
        return cbi_unsupported(policy, "predicting a reward");
    }
    if (cbi_goes_by_arm(policy)) {
        CBI_TRY(cbi_policy_check_arm(policy, &decision->round));
    }
    double own_mean, own_width;
    decision->is_cached = false;
    CBI_TRY(policy->algorithm->predict(
        policy, &(cbi_lesson){.round = &decision->round, .context = decision->values},
        &decision->scratch, &own_mean, &own_width));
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
                              policy->algorithm->options, policy->algorithm->name));
    *entry = cbi_option_entry_of(option);
    if ((*entry)->type != type) {
        return CBI_FAIL(CB_ERROR_OPTION, "option %s is read with cb_policy_get_%s", name,
                        getters[(*entry)->type]);
    }
    *value = cbi_option_is_set(&policy->options, option) ? policy->options.values[option]
                                                         : (*entry)->fallback;
    if (policy->algorithm->option_in_use) {
        policy->algorithm->option_in_use(policy, option, value);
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

cb_status cb_policy_relevance(const cb_policy *policy, double *weights, size_t context_dim) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(weights);
    CBI_TRY(cbi_check_dim("context_dim", context_dim, policy->space->shape.context_dim));
    if (!policy->learner) {
        return cbi_unsupported(policy, "the relevance of columns");
    }
    const cbi_frame *frame = &policy->learner->bank.frame;
    for (size_t j = 0; j < context_dim; j++) {
        weights[j] = frame->scales ? frame->relevance.data[j] : 1;
    }
    return CB_OK;
}

size_t cb_policy_dictionary_size(const cb_policy *policy) {
    return policy && policy->learner ? cbi_bank_atom_count(&policy->learner->bank) : 0;
}

/* The first of the space's arms with these coordinates, or SIZE_MAX. */
static size_t find_arm(const cb_space *space, const double *action) {
    for (size_t arm = 0; arm < cb_space_arm_count(space); arm++) {
        if (memcmp(cb_space_point(space, arm), action, space->shape.action_dim * sizeof *action) ==
            0) {
            return arm;
        }
    }
    return SIZE_MAX;
}

cb_status cb_policy_dictionary_atom(const cb_policy *policy, size_t index, cb_decision *decision) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_decision_check(decision, &policy->space->shape, "policy", false));
    if (!policy->learner || policy->learner->bank.settings.kind == CBI_MODEL_LINEAR) {
        return cbi_unsupported(policy, "a dictionary");
    }
    const cbi_bank *bank = &policy->learner->bank;
    size_t left = index;
    for (size_t i = 0; i < bank->model_count; left -= bank->models[i++].size) {
        if (left < bank->models[i].size) {
            cbi_atoms_get_original(&bank->models[i].atoms, &bank->settings, left, decision->staged);
            const double *action = decision->staged + bank->settings.context_dim;
            size_t arm = bank->shared ? find_arm(policy->space, action) : i / bank->layers;
            cbi_decision_store(decision, cbi_round_of_arm(arm), decision->staged,
                               bank->shared ? action : cb_space_point(policy->space, arm), NULL);
            return CB_OK;
        }
    }
    return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the dictionary has %zu atoms", index,
                    index - left);
}

cb_status cb_policy_effective_dimension(const cb_policy *policy, double *value) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(value);
    if (!policy->learner) {
        return cbi_unsupported(policy, "an effective dimension");
    }
    const cbi_bank *bank = &policy->learner->bank;
    size_t size = bank->settings.kind == CBI_MODEL_EXACT ? 0 : cbi_bank_largest_size(bank);
    cbi_array workspace = {0};
    CBI_TRY(cbi_array_reserve(&workspace, 2 * cbi_matrix_workspace(size, size)));
    *value = 0;
    for (size_t i = 0; i < bank->model_count; i++) {
        *value += cbi_model_effective_dimension(&bank->models[i], workspace.data);
    }
    cbi_array_release(&workspace);
    return CB_OK;
}
