#include "support/subjects.h"

#include <stdio.h>
#include <string.h>

static const char *const variants[] = {
    "",
    "explore=thompson draws=8",
    "explore=squarecb",
    "forget=0.97",
    "max_dictionary=5 history=20 bandwidth=0.2",
    "features=fourier feature_count=12",
    "sharing=off",
};

cb_space *make_space(cb_space_kind kind, size_t context_dim) {
    if (kind == CB_SPACE_ARMS) {
        return make_arms(context_dim, SUBJECT_ARMS);
    }
    if (kind == CB_SPACE_POINTS) {
        return make_unit_grid(context_dim, SUBJECT_ARMS);
    }
    const double lower = 0, upper = 1;
    cb_space *space = NULL;
    assert_ok(cb_space_create_box(context_dim, 1, &lower, &upper, &space));
    return space;
}

cb_policy *make_subject(const subject *each, const char *more_options) {
    return make_policy(each->algorithm, make_space(each->kind, SUBJECT_CONTEXT_DIM), "%s %s",
                       each->options, more_options);
}

const char *long_run_options(const subject *each) {
    return strcmp(each->algorithm, "bkb") == 0 ? "history=64 max_dictionary=16" : "";
}

/* Only a refusal that says "this does not apply" leaves a combination out. */
static bool exists(subject *each, bool is_variant) {
    cb_space *space = make_space(each->kind, SUBJECT_CONTEXT_DIM);
    cb_options *options = make_options(each->options);
    cb_policy *policy = NULL;
    cb_status status = cb_policy_create(each->algorithm, space, options, &policy);
    if (status != CB_ERROR_UNSUPPORTED && !(is_variant && status == CB_ERROR_OPTION)) {
        assert_ok(status);
        const double context[SUBJECT_CONTEXT_DIM] = {0};
        cb_decision *decision = make_decision(policy);
        assert_ok(cb_policy_exploit(policy, context, SUBJECT_CONTEXT_DIM, decision));
        each->predicts = cb_policy_predict(policy, decision, NULL, NULL) != CB_ERROR_UNSUPPORTED;
        cb_decision_destroy(decision);
    }
    cb_policy_destroy(policy);
    cb_options_destroy(options);
    cb_space_destroy(space);
    return status == CB_OK;
}

static bool advance(subject *each, size_t variant_count) {
    static const char *const kinds[] = {"arms", "points", "a box"};
    for (;;) {
        size_t position = each->position++;
        size_t variant = position / 2 % variant_count, rest = position / 2 / variant_count;
        each->adapts = position % 2;
        each->kind = (cb_space_kind)(CB_SPACE_ARMS + rest % COUNT(kinds));
        each->algorithm = cb_algorithm_name(1 + rest / COUNT(kinds));
        if (!each->algorithm) {
            return false;
        }
        (void)snprintf(each->options, sizeof each->options, "adapt=%s %s",
                       each->adapts ? "on" : "off", variants[variant]);
        note_case("%s on %s with %s", each->algorithm, kinds[rest % COUNT(kinds)], each->options);
        if (exists(each, variant > 0)) {
            return true;
        }
    }
}

bool next_subject(subject *each) {
    return advance(each, 1);
}

bool next_discrete_subject(subject *each) {
    while (next_subject(each)) {
        if (each->kind != CB_SPACE_BOX) {
            return true;
        }
    }
    return false;
}

bool next_variant(subject *each) {
    return advance(each, COUNT(variants));
}
