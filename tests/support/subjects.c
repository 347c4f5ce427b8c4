#include "support/subjects.h"

#include <stdio.h>
#include <string.h>

/* Bit i stands for variants[i]. */
enum {
    PLAIN = 1 << 0,
    THOMPSON = 1 << 1,
    SQUARECB = 1 << 2,
    FORGET = 1 << 3,
    CAPS = 1 << 4,
    FOURIER = 1 << 5,
    UNSHARED = 1 << 6,
    ANY_RULE = PLAIN | THOMPSON | SQUARECB
};

static const char *const variants[] = {
    "",
    "explore=thompson draws=8",
    "explore=squarecb",
    "forget=0.97",
    "max_dictionary=5 history=20 bandwidth=0.2",
    "features=fourier feature_count=12",
    "sharing=off",
};

/* The variants that an algorithm plays in each kind of space. It must refuse all the others. */
typedef struct support {
    const char *algorithm;
    unsigned discrete, box, price;
    bool has_no_model, always_adapts;
} support;

static const support supports[] = {
    {"linucb", .discrete = ANY_RULE | FORGET | FOURIER | UNSHARED},
    {"kucb", .discrete = ANY_RULE | UNSHARED, .box = PLAIN},
    {"cgpucb", .discrete = PLAIN | UNSHARED},
    {"ekucb", .discrete = ANY_RULE | FORGET | CAPS | UNSHARED, .box = PLAIN | FORGET | CAPS},
    {"hkucb", .discrete = ANY_RULE | FORGET, .always_adapts = true},
    {"bkb", .discrete = ANY_RULE | CAPS | UNSHARED, .box = PLAIN | CAPS},
    {"bbkb", .discrete = ANY_RULE | CAPS | UNSHARED, .box = PLAIN | CAPS},
    {"supkucb", .discrete = PLAIN | UNSHARED},
    {"supekucb", .discrete = PLAIN | CAPS | UNSHARED},
    {"bgd", .box = PLAIN | FOURIER, .has_no_model = true},
    {"nbgd", .box = PLAIN | FORGET | FOURIER, .has_no_model = true},
    {"price", .price = PLAIN | SQUARECB | FORGET, .always_adapts = true},
    {"surface", .box = PLAIN | SQUARECB | FORGET, .always_adapts = true},
    {"knobs", .always_adapts = true}, /* it plays none of these, and has test_knobs */
    {"trust", .box = PLAIN | SQUARECB | FORGET, .has_no_model = true, .always_adapts = true},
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
    assert_ok(kind == CB_SPACE_PRICE ? cb_space_create_price(context_dim, lower, upper, &space)
                                     : cb_space_create_box(context_dim, 1, &lower, &upper, &space));
    return space;
}

cb_policy *make_subject(const subject *each, const char *more_options) {
    return make_policy(each->algorithm, make_space(each->kind, SUBJECT_CONTEXT_DIM), "%s %s",
                       each->options, more_options);
}

const char *long_run_options(const subject *each) {
    return strcmp(each->algorithm, "bkb") == 0 ? "history=64 max_dictionary=16" : "";
}

static support support_of(const char *algorithm) {
    for (size_t i = 0; i < COUNT(supports); i++) {
        if (strcmp(supports[i].algorithm, algorithm) == 0) {
            return supports[i];
        }
    }
    fail_msg("%s needs a row in the table of tests/support/subjects.c", algorithm);
    return (support){0};
}

/* Whether the table lists the combination. The test fails if the library disagrees. */
static bool exists(subject *each, size_t variant) {
    support expected = support_of(each->algorithm);
    unsigned listed = each->kind == CB_SPACE_BOX     ? expected.box
                      : each->kind == CB_SPACE_PRICE ? expected.price
                                                     : expected.discrete;
    bool is_listed = (listed >> variant & 1) && (each->adapts || !expected.always_adapts);
    each->predicts = !expected.has_no_model;

    cb_space *space = make_space(each->kind, SUBJECT_CONTEXT_DIM);
    cb_options *options = make_options(each->options);
    cb_policy *policy = NULL;
    cb_status status = cb_policy_create(each->algorithm, space, options, &policy);
    if (is_listed) {
        assert_ok(status);
        const double context[SUBJECT_CONTEXT_DIM] = {0};
        cb_decision *decision = make_decision(policy);
        assert_ok(cb_policy_exploit(policy, context, SUBJECT_CONTEXT_DIM, decision));
        assert_int_equal(cb_policy_predict(policy, decision, NULL, NULL),
                         each->predicts ? CB_OK : CB_ERROR_UNSUPPORTED);
        cb_decision_destroy(decision);
    } else if (status != CB_ERROR_UNSUPPORTED && !(variant > 0 && status == CB_ERROR_OPTION)) {
        fail_msg("the table of tests/support/subjects.c expects a refusal, but the status is %d",
                 (int)status);
    }
    cb_policy_destroy(policy);
    cb_options_destroy(options);
    cb_space_destroy(space);
    return is_listed;
}

static bool advance(subject *each, size_t variant_count) {
    static const char *const kinds[] = {"arms", "points", "a box", "a price"};
    for (;;) {
        size_t position = each->position++;
        size_t variant = position / 2 % variant_count, rest = position / 2 / variant_count;
        each->adapts = position % 2;
        each->kind = (cb_space_kind)(CB_SPACE_ARMS + rest % COUNT(kinds));
        each->algorithm = cb_algorithm_name(1 + rest / COUNT(kinds));
        if (!each->algorithm) {
            return false;
        }
        if (strcmp(each->algorithm, "records") == 0) {
            continue;
        }
        (void)snprintf(each->options, sizeof each->options, "seed=0 adapt=%s %s",
                       each->adapts ? "on" : "off", variants[variant]);
        note_case("%s on %s with %s", each->algorithm, kinds[rest % COUNT(kinds)], each->options);
        if (exists(each, variant)) {
            return true;
        }
    }
}

bool next_subject(subject *each) {
    return advance(each, 1);
}

bool next_discrete_subject(subject *each) {
    while (next_subject(each)) {
        if (each->kind < CB_SPACE_BOX) {
            return true;
        }
    }
    return false;
}

bool next_variant(subject *each) {
    return advance(each, COUNT(variants));
}
