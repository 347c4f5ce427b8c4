#include <stdlib.h>
#include <string.h>

#include "support/oracle.h"

enum { DIM = 2, ARMS = 3 };

/* Teaches the same random rounds to each policy of a NULL-ended list, and notes them in `seen`. */
static void teach(cb_policy *const *policies, uint64_t seed, size_t rounds,
                  const oracle_settings *settings, oracle_points *seen) {
    cbi_random random = make_random(seed);
    cb_decision *decision = make_decision(policies[0]);
    for (size_t i = 0; i < rounds; i++) {
        double context[DIM];
        fill_uniform(&random, context, DIM);
        size_t arm = cbi_random_below(&random, ARMS);
        double reward =
            sin(3 * context[0] + (double)arm) + context[1] + 0.1 * cbi_random_normal(&random);
        assert_ok(cb_decision_set_arm(decision, context, DIM, arm));
        for (size_t j = 0; policies[j]; j++) {
            assert_ok(cb_policy_learn(policies[j], decision, reward));
        }
        if (seen) {
            oracle_add(seen, oracle_point_of(settings, decision, reward));
        }
    }
    cb_decision_destroy(decision);
}

static cb_policy *clone_of(const cb_policy *policy) {
    cb_policy *copy = NULL;
    assert_ok(cb_policy_clone(policy, &copy));
    return copy;
}

static double largest_gap(const cb_policy *a, const cb_policy *b) {
    cbi_random random = make_random(99);
    cb_decision *decision = make_decision(a);
    double gap = 0;
    for (size_t i = 0; i < 60; i++) {
        double context[DIM], means[2], widths[2];
        fill_uniform(&random, context, DIM);
        assert_ok(cb_decision_set_arm(decision, context, DIM, i % ARMS));
        assert_ok(cb_policy_predict(a, decision, &means[0], &widths[0]));
        assert_ok(cb_policy_predict(b, decision, &means[1], &widths[1]));
        gap = fmax(gap, fmax(fabs(means[0] - means[1]), fabs(widths[0] - widths[1])));
    }
    cb_decision_destroy(decision);
    return gap;
}

static void *update_of(const cb_policy *policy, const cb_policy *base, size_t *size) {
    assert_ok(cb_policy_save_update(policy, base, NULL, 0, size));
    void *bytes = malloc(*size);
    assert_ok(cb_policy_save_update(policy, base, bytes, *size, size));
    return bytes;
}

/* Over several periods two replicas learn apart and merge into the base, one of them through
 * bytes. Returns how far the base ends from one policy that learned every round. */
static double gap_after_merging(const char *algorithm, bool points, const char *options) {
    cb_policy *base = make_policy(
        algorithm, points ? make_unit_grid(DIM, ARMS) : make_arms(DIM, ARMS), "%s", options);
    cb_policy *whole = clone_of(base);
    teach((cb_policy *[]){base, whole, NULL}, 0, 80, NULL, NULL);
    for (uint64_t period = 1; period <= 4; period++) {
        cb_policy *first = clone_of(base), *second = clone_of(base);
        teach((cb_policy *[]){first, whole, NULL}, 2 * period, 90, NULL, NULL);
        teach((cb_policy *[]){second, whole, NULL}, 2 * period + 1, 70, NULL, NULL);
        size_t size;
        void *bytes = update_of(second, base, &size);
        assert_ok(cb_policy_merge(base, first, base));
        assert_ok(cb_policy_merge_update(base, bytes, size));
        free(bytes);
        cb_policy_destroy(first);
        cb_policy_destroy(second);
    }
    assert_int_equal(cb_policy_rounds(base), cb_policy_rounds(whole));
    double gap = largest_gap(base, whole);
    cb_policy_destroy(base);
    cb_policy_destroy(whole);
    return gap;
}

static void merged_linucb_equals_one_that_learned_every_round(void **state) {
    (void)state;
    for (int points = 0; points < 2; points++) {
        assert_close(gap_after_merging("linucb", points, "adapt=off lambda=0.1"), 0, 1e-9);
        assert_close(gap_after_merging("linucb", points,
                                       "adapt=off features=fourier feature_count=30 bandwidth=0.4"),
                     0, 1e-9);
    }
}

static void under_adapt_a_merged_policy_equals_one_that_learned_every_round(void **state) {
    (void)state;
    assert_close(gap_after_merging("linucb", true, "sharing=off"), 0, 1e-9);
    for (int points = 0; points < 2; points++) {
        assert_close(gap_after_merging("linucb", points, ""), 0, 1e-9);
        assert_close(gap_after_merging("ekucb", points, ""), 0, 1e-9);
        assert_close(gap_after_merging("auto", points, ""), 0, 1e-9);
        assert_close(gap_after_merging("auto", points, "forget=0.995"), 0, 1e-9);
    }
}

/* Rewards range over 3, and counting a shared past twice would narrow widths of 0.2 by a third. */
static void merged_ekucb_stays_close_to_one_that_learned_every_round(void **state) {
    (void)state;
    const char *const options[] = {
        "adapt=off bandwidth=0.6 mu=0.0001", "adapt=off bandwidth=0.6 mu=0.0001 history=0",
        "adapt=off bandwidth=0.6 mu=0.0001 history=20 max_dictionary=40"};
    for (size_t i = 0; i < COUNT(options); i++) {
        assert_close(gap_after_merging("ekucb", false, options[i]), 0, 0.02);
        assert_close(gap_after_merging("ekucb", true, options[i]), 0, 0.02);
    }
}

static void with_every_point_an_atom_merged_ekucb_is_the_exact_posterior(void **state) {
    (void)state;
    const oracle_settings settings = {"exponential", 0.3, 0.3, 0.5, DIM, 1};
    for (int history = 0; history <= 1000; history += 1000) {
        oracle_points seen = {0};
        cb_policy *base = make_policy(
            "ekucb", make_unit_grid(DIM, ARMS),
            "adapt=off kernel=exponential bandwidth=0.3 lambda=0.5 gamma=1e12 history=%d", history);
        teach((cb_policy *[]){base, NULL}, 1, 30, &settings, &seen);
        cb_policy *first = clone_of(base), *second = clone_of(base);
        teach((cb_policy *[]){first, NULL}, 2, 25, &settings, &seen);
        teach((cb_policy *[]){second, NULL}, 3, 35, &settings, &seen);
        assert_ok(cb_policy_merge(first, second, base));
        assert_int_equal(cb_policy_dictionary_size(first), 90);

        oracle_fit *fit = oracle_fit_exact(&settings, &seen);
        cb_decision *decision = make_decision(first);
        for (size_t i = 0; i < 12; i++) {
            assert_ok(
                cb_decision_set_arm(decision, (double[]){0.08 * (double)i, 0.4}, DIM, i % ARMS));
            assert_predicts(first, decision, fit, 1e-8);
        }
        cb_decision_destroy(decision);
        oracle_fit_free(fit);
        oracle_points_free(&seen);
        cb_policy_destroy(base);
        cb_policy_destroy(first);
        cb_policy_destroy(second);
    }
}

static void an_update_does_not_grow_with_the_rounds_before_it(void **state) {
    (void)state;
    const char *const setups[][2] = {
        {"linucb", "adapt=off"},
        {"ekucb", "adapt=off mu=0.001 bandwidth=0.3 max_dictionary=20"},
        {"auto", ""}};
    for (size_t i = 0; i < COUNT(setups); i++) {
        cb_policy *policy = make_policy(setups[i][0], make_arms(DIM, ARMS), "%s", setups[i][1]);
        size_t sizes[2];
        for (size_t late = 0; late < 2; late++) {
            teach((cb_policy *[]){policy, NULL}, late, late ? 3000 : 300, NULL, NULL);
            cb_policy *base = clone_of(policy);
            teach((cb_policy *[]){policy, NULL}, 7, 50, NULL, NULL);
            free(update_of(policy, base, &sizes[late]));
            cb_policy_destroy(base);
        }
        assert_int_equal(sizes[0], sizes[1]);
        cb_policy_destroy(policy);
    }
}

static void policies_that_cannot_merge_are_refused_by_cause_and_stay_as_they_were(void **state) {
    (void)state;
    const struct {
        const char *algorithm, *own, *other;
        size_t other_arms;
        cb_status status;
        const char *cause;
    } cases[] = {
        {"ekucb", "adapt=off", "adapt=off bandwidth=2", ARMS, CB_ERROR_ARGUMENT, "bandwidth"},
        {"ekucb", "adapt=off", "", ARMS, CB_ERROR_ARGUMENT, "adapt"},
        {"linucb", "adapt=off features=fourier", "adapt=off features=fourier seed=1", ARMS,
         CB_ERROR_ARGUMENT, "seed"},
        {"linucb", "adapt=off", "adapt=off", ARMS + 1, CB_ERROR_ARGUMENT, "arm 3"},
        {"linucb", "", "", ARMS + 1, CB_ERROR_ARGUMENT, "arm 3"},
        {"linucb", "adapt=off forget=0.99", "adapt=off", ARMS, CB_ERROR_UNSUPPORTED, "forget"},
        {"kucb", "adapt=off", "adapt=off", ARMS, CB_ERROR_UNSUPPORTED, "kucb"},
        {"ekucb", "", "history=10", ARMS, CB_ERROR_LIMIT, "history"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cb_policy *policy =
            make_policy(cases[i].algorithm, make_arms(DIM, ARMS), "%s", cases[i].own);
        cb_policy *other = make_policy(cases[i].algorithm, make_arms(DIM, cases[i].other_arms),
                                       "%s", cases[i].other);
        teach((cb_policy *[]){policy, other, NULL}, 1, 40, NULL, NULL);
        cb_decision *last = make_decision(other);
        assert_ok(cb_decision_set_arm(last, (double[]){1, 2}, DIM, cases[i].other_arms - 1));
        assert_ok(cb_policy_learn(other, last, 1));
        cb_policy *before = clone_of(policy);
        assert_refused(cb_policy_merge(policy, other, NULL), cases[i].status, cases[i].cause);
        assert_close(largest_gap(policy, before), 0, 0);
        assert_int_equal(cb_policy_rounds(policy), 40);
        cb_decision_destroy(last);
        cb_policy_destroy(policy);
        cb_policy_destroy(other);
        cb_policy_destroy(before);
    }
}

static void a_wrong_base_and_wrong_bytes_are_refused(void **state) {
    (void)state;
    cb_policy *young = make_policy("linucb", make_arms(DIM, ARMS), "adapt=off"),
              *old = clone_of(young);
    cb_policy *wider = make_policy("linucb", make_arms(DIM + 1, ARMS), "adapt=off");
    teach((cb_policy *[]){old, NULL}, 1, 20, NULL, NULL);
    assert_refused(cb_policy_merge(old, young, old), CB_ERROR_ARGUMENT, "earlier copy");
    assert_refused(cb_policy_merge(old, NULL, NULL), CB_ERROR_ARGUMENT, "other");
    assert_refused(cb_policy_merge(NULL, old, NULL), CB_ERROR_ARGUMENT, "policy");
    assert_refused(cb_policy_save_update(old, NULL, NULL, 0, NULL), CB_ERROR_ARGUMENT, "size");
    assert_refused(cb_policy_merge_update(old, NULL, 8), CB_ERROR_ARGUMENT, "buffer");
    size_t size;
    unsigned char *bytes = update_of(old, young, &size);
    assert_refused(cb_policy_merge_update(wider, bytes, size), CB_ERROR_ARGUMENT, "context_dim");
    assert_refused(cb_policy_merge_update(young, bytes, size - 1), CB_ERROR_FORMAT, "truncated");
    bytes[size / 2] ^= 1;
    assert_refused(cb_policy_merge_update(young, bytes, size), CB_ERROR_FORMAT, "checksum");
    free(bytes);
    cb_policy_destroy(young);
    cb_policy_destroy(old);
    cb_policy_destroy(wider);
}

/* Rows are (1, start, end) in Unix time, and the reward is the difference. Returns the status of
 * the merge, and how far it ends from learning every row. */
static cb_status merge_timestamps(double origin, double *gap) {
    cb_policy *whole = make_policy("linucb", make_arms(3, 1), "adapt=off");
    cb_policy *base = clone_of(whole), *first = clone_of(whole), *second = clone_of(whole);
    cb_decision *decision = make_decision(whole);
    cbi_random random = make_random(1);
    for (int round = 0; round < 300; round++) {
        double start = origin + 60 * round, length = 10 * cbi_random_uniform(&random);
        assert_ok(cb_decision_set_arm(decision, (double[]){1, start, start + length}, 3, 0));
        cb_policy *const learners[] = {whole, round < 100 ? base : NULL, round < 200 ? first : NULL,
                                       round < 100 || round >= 200 ? second : NULL};
        for (size_t i = 0; i < COUNT(learners); i++) {
            assert_ok(learners[i] ? cb_policy_learn(learners[i], decision, length) : CB_OK);
        }
    }
    cb_status status = cb_policy_merge(first, second, base);
    double means[2], widths[2];
    assert_ok(cb_policy_predict(first, decision, &means[0], &widths[0]));
    assert_ok(cb_policy_predict(whole, decision, &means[1], &widths[1]));
    *gap = fmax(fabs(means[0] - means[1]), fabs(widths[0] - widths[1]));
    cb_decision_destroy(decision);
    cb_policy_destroy(whole);
    cb_policy_destroy(base);
    cb_policy_destroy(first);
    cb_policy_destroy(second);
    return status;
}

static void large_columns_that_move_together_merge_rightly_or_are_refused(void **state) {
    (void)state;
    double gap;
    assert_ok(merge_timestamps(1.7e9, &gap));
    assert_close(gap, 0, 1e-5);
    assert_refused(merge_timestamps(1e15, &gap), CB_ERROR_NUMERIC, "too large");
}

static void a_merged_policy_owes_no_survey_that_its_sender_has_paid(void **state) {
    (void)state;
    cb_policy *receiver = make_policy("ekucb", make_unit_grid(DIM, ARMS), "seed=1");
    cb_policy *sender = clone_of(receiver);
    cb_decision *decision = make_decision(receiver);
    teach((cb_policy *[]){sender, NULL}, 1, 200, NULL, NULL);
    assert_ok(cb_policy_merge(receiver, sender, NULL));
    for (int round = 0; round < 100; round++) {
        assert_ok(cb_policy_choose(receiver, (double[]){0.5, 0.5}, DIM, decision));
        assert_close(cb_decision_probability(decision), 1, 0);
        assert_ok(cb_policy_learn(receiver, decision, 2));
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(receiver);
    cb_policy_destroy(sender);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_linucb_equals_one_that_learned_every_round),
        cmocka_unit_test(under_adapt_a_merged_policy_equals_one_that_learned_every_round),
        cmocka_unit_test(merged_ekucb_stays_close_to_one_that_learned_every_round),
        cmocka_unit_test(with_every_point_an_atom_merged_ekucb_is_the_exact_posterior),
        cmocka_unit_test(an_update_does_not_grow_with_the_rounds_before_it),
        cmocka_unit_test(policies_that_cannot_merge_are_refused_by_cause_and_stay_as_they_were),
        cmocka_unit_test(a_wrong_base_and_wrong_bytes_are_refused),
        cmocka_unit_test(large_columns_that_move_together_merge_rightly_or_are_refused),
        cmocka_unit_test(a_merged_policy_owes_no_survey_that_its_sender_has_paid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
