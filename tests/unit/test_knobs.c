/* Spaces of knobs: their rules, and their settings on the way through decisions, logs and files. */
#include <stdio.h>
#include <stdlib.h>

#include "core/knobs.h"
#include "support/codec.h"

static const double context[] = {0.5};

static void assert_setting(const double *actual, const double *expected) {
    assert_true(cbi_settings_equal(actual, expected, CODEC_KNOBS));
}

static saved_bytes save_space(const cb_space *space) {
    cb_policy *policy = NULL;
    assert_ok(cb_policy_create("auto", space, NULL, &policy));
    assert_string_equal(cb_policy_algorithm(policy), "knobs");
    saved_bytes saved = save_policy(policy);
    cb_policy_destroy(policy);
    return saved;
}

#define assert_wrong(call, text) assert_refused(call, CB_ERROR_ARGUMENT, text)

static void a_bad_knob_or_condition_is_refused_by_name_and_changes_nothing(void) {
    cb_space *space = make_codec();
    saved_bytes before = save_space(space);
    assert_wrong(cb_space_add_real(space, "level", 0, 1), "a knob \"level\" already");
    assert_wrong(cb_space_add_real(space, "", 0, 1), "length of a knob's name");
    assert_wrong(cb_space_add_real(space, NULL, 0, 1), "name is NULL");
    assert_wrong(cb_space_add_real(space, "rate", 1, 1), "\"rate\": lower is 1");
    assert_wrong(cb_space_add_real(space, "rate", NAN, 1), "\"rate\": lower");
    assert_wrong(cb_space_add_integer(space, "n", 2, 1), "\"n\": lower is 2");
    assert_refused(cb_space_add_integer(space, "n", INT64_MIN, 0), CB_ERROR_LIMIT, "\"n\"");
    assert_wrong(cb_space_add_levels(space, "size", context, 0), "\"size\": count");
    assert_wrong(cb_space_add_levels(space, "size", NULL, 1), "\"size\": levels");
    assert_wrong(cb_space_add_levels(space, "size", (double[]){1, 3, 3}, 3), "\"size\": levels[2]");
    assert_wrong(cb_space_add_choice(space, "hash", NULL, 1), "\"hash\": values is NULL");
    assert_wrong(cb_space_add_choice(space, "hash", (const char *[]){"a", NULL}, 2), "values[1]");
    assert_wrong(cb_space_add_choice(space, "hash", (const char *[]){"a", "a"}, 2), "\"a\" is");
    assert_wrong(cb_space_set_condition(space, "speed", "codec", "lz"), "no knob \"speed\"");
    assert_wrong(cb_space_set_condition(space, "codec", "cpu", "x"), "\"cpu\", which is no knob");
    assert_wrong(cb_space_set_condition(space, "codec", "level", "1"), "is not a choice");
    assert_wrong(cb_space_set_condition(space, "codec", "mode", "deep"), "circle");
    assert_wrong(cb_space_set_condition(space, "codec", "codec", "lz"), "circle");
    assert_wrong(cb_space_set_condition(space, "level", "codec", "lz"), "a condition already");
    assert_wrong(cb_space_set_start(space, (double[]){5, 2, 1, 1}, 4), "knob \"window\"");
    assert_same_bytes(save_space(space), before);

    assert_ok(cb_space_add_real(space, "share", 0, 1));
    assert_wrong(cb_space_set_condition(space, "share", "codec", "gz"), "no value \"gz\"");
    cb_status status = CB_OK;
    for (int i = 0; status == CB_OK; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "n%d", i);
        status = cb_space_add_integer(space, name, 0, 1);
    }
    assert_refused(status, CB_ERROR_LIMIT, "\"n27\": the number of knobs");
    assert_int_equal(cb_space_action_dim(space), CB_MAX_KNOBS);
    free(before.at);
    cb_space_destroy(space);
}

static void calls_that_do_not_suit_knobs_are_refused(void) {
    cb_space *empty = NULL, *arms = make_arms(1, 2), *space = make_codec();
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    assert_ok(cb_space_create_knobs(1, &empty));
    assert_wrong(cb_policy_create("auto", empty, NULL, &policy), "no knobs yet");
    assert_wrong(cb_decision_create(empty, &decision), "no knobs yet");
    assert_refused(cb_space_add_real(arms, "x", 0, 1), CB_ERROR_UNSUPPORTED, "unrelated arms");
    assert_refused(cb_policy_create("hkucb", space, NULL, &policy), CB_ERROR_UNSUPPORTED, "knobs");
    assert_ok(cb_space_set_start(space, (double[]){0, 1, 0, 0}, 4));
    assert_wrong(cb_space_add_real(space, "x", 0, 1), "give the start last");
    policy = make_policy("auto", space, "seed=1");
    decision = make_decision(policy);
    const cb_status unsupported[] = {
        cb_policy_add_arm(policy, (double[]){0, 1, 0, 0}, 4, NULL),
        cb_policy_choose_top(policy, context, 1, &decision, 1),
        cb_decision_set_arm(decision, context, 1, 0),
        cb_decision_offer_arms(decision, (size_t[]){0}, 1),
        cb_decision_offer_known(decision, NULL, context, 1),
    };
    for (size_t i = 0; i < COUNT(unsupported); i++) {
        assert_int_equal(unsupported[i], CB_ERROR_UNSUPPORTED);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(empty);
    cb_space_destroy(arms);
}

static void a_loaded_policy_has_the_knobs_their_conditions_and_the_start(void) {
    cb_space *original = make_codec();
    assert_ok(cb_space_add_real(original, "share", -1, 0.5));
    assert_null(cb_space_start(original));
    assert_ok(cb_space_set_start(original, (double[]){7, 2, 3, 0, 0.25}, 5));
    saved_bytes saved = save_space(original);
    cb_space_destroy(original);
    cb_policy *policy = NULL;
    assert_ok(cb_policy_load(saved.at, saved.size, &policy));
    const cb_space *space = cb_policy_space(policy);
    const char *name = NULL, *const *values = NULL;
    const double *levels = NULL;
    size_t count = 0, value = 0;
    assert_int_equal(cb_space_knob(space, WINDOW, &name, &levels, &values, &count), CB_KNOB_LEVELS);
    assert_string_equal(name, "window");
    assert_true(count == 3 && levels[2] == 64 && !values);
    assert_int_equal(cb_space_knob(space, MODE, NULL, &levels, &values, &count), CB_KNOB_CHOICE);
    assert_string_equal(values[1], "deep");
    assert_true(count == 2 && !levels);
    assert_int_equal(cb_space_knob(space, LEVEL, NULL, NULL, NULL, NULL), CB_KNOB_INTEGER);
    assert_int_equal(cb_space_knob(space, SHARE, NULL, NULL, NULL, NULL), CB_KNOB_REAL);
    assert_int_equal(cb_space_knob(space, SHARE + 1, &name, NULL, NULL, NULL), CB_KNOB_NONE);
    assert_true(cb_space_lower(space)[SHARE] == -1 && cb_space_upper(space)[LEVEL] == 4);
    assert_int_equal(cb_space_condition(space, WINDOW, &value), MODE);
    assert_int_equal(value, 1);
    assert_int_equal(cb_space_condition(space, CODEC, NULL), SIZE_MAX);
    assert_setting(cb_space_start(space), (double[]){NAN, 2, 3, 0});
    free(saved.at);
    cb_policy_destroy(policy);
}

static void a_setting_is_checked_and_keeps_its_nans_in_bytes_logs_and_tables(void) {
    cb_policy *policy = make_policy("auto", make_codec(), "seed=1");
    const cb_space *space = cb_policy_space(policy);
    cb_decision *decision = make_decision(policy), *copy = make_decision(policy);
    assert_wrong(cb_decision_set_action(decision, context, 1, (double[]){4, 3, 1, 1}, 4), "codec");
    assert_wrong(cb_decision_set_action(decision, context, 1, (double[]){4, 2, 1.5, 1}, 4),
                 "level");
    assert_wrong(cb_decision_set_action(decision, context, 1, (double[]){NAN, 2, 1, 1}, 4),
                 "window");
    /* The mode is "deep", but does not apply itself. */
    const double given[] = {16, 1, 9, 1}, setting[] = {NAN, 1, NAN, NAN};
    assert_ok(cb_decision_offer_baseline(decision, 0, given, 4));
    assert_ok(cb_decision_offer_range(decision, setting, setting, 4));
    assert_ok(cb_decision_set_action(decision, context, 1, given, 4));
    saved_bytes saved = save_decision(decision);
    assert_ok(cb_decision_load(copy, saved.at, saved.size));
    cb_log *log = NULL;
    cb_table *table = NULL;
    assert_ok(cb_log_create(space, &log));
    assert_ok(cb_log_add(log, copy, 1));
    assert_ok(cb_table_of_log(space, log, &table));
    assert_ok(cb_log_add_table(log, table, 0, 1));
    assert_ok(cb_log_round(log, 1, copy, NULL));
    assert_same_bytes(save_decision(copy), saved);
    const double *baseline = NULL;
    cb_decision_baseline(copy, &baseline);
    assert_setting(baseline, setting);
    assert_setting(cb_decision_action(copy), setting);
    assert_ok(cb_policy_learn_batch(policy, log));
    cb_policy *merged = make_policy("auto", make_codec(), "seed=1");
    assert_ok(cb_policy_merge(merged, policy, NULL));
    assert_int_equal(cb_policy_rounds(merged), 2);
    cb_policy_destroy(merged);
    free(saved.at);
    cb_table_destroy(table);
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    cb_decision_destroy(copy);
    cb_policy_destroy(policy);
}

static void a_round_of_other_knobs_is_not_learned(void) {
    cb_space *spaces[2];
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cb_space_create_knobs(1, &spaces[i]));
        assert_ok(cb_space_add_integer(spaces[i], "threads", 1, i == 0 ? 4 : 8));
    }
    cb_policy *narrow = make_policy("auto", spaces[0], "seed=1");
    cb_policy *wide = make_policy("auto", spaces[1], "seed=1");
    cb_decision *decision = make_decision(wide);
    assert_ok(cb_decision_offer_range(decision, &(double){6}, &(double){8}, 1));
    assert_wrong(cb_policy_choose(narrow, context, 1, decision), "another knob than \"threads\"");
    assert_ok(cb_policy_choose(wide, context, 1, decision));
    assert_wrong(cb_policy_learn(narrow, decision, 1), "knob \"threads\"");
    assert_wrong(cb_policy_merge(narrow, wide, NULL), "knob \"threads\" differs");
    assert_int_equal(cb_policy_rounds(narrow), 0);
    cb_decision_destroy(decision);
    cb_policy_destroy(narrow);
    cb_policy_destroy(wide);
}

static void a_range_narrows_and_pins_knobs(void) {
    cb_policy *policy = make_policy("auto", make_codec(), "seed=1");
    cb_decision *decision = make_decision(policy);
    const double lower[] = {5, 2, 1.5, 1}, upper[] = {63, 2, INFINITY, 1};
    assert_ok(cb_decision_offer_range(decision, lower, upper, 4));
    assert_wrong(cb_decision_offer_range(decision, lower, (double[]){15, 2, 4, 1}, 4),
                 "\"window\"");
    assert_wrong(cb_decision_offer_range(decision, lower, (double[]){64, 2, 1.9, 1}, 4),
                 "\"level\"");
    assert_wrong(cb_decision_offer_range(decision, lower, (double[]){64, NAN, 4, 1}, 4),
                 "\"codec\"");
    for (int round = 0; round < 50; round++) {
        assert_ok(cb_policy_choose(policy, context, 1, decision));
        const double *setting = cb_decision_action(decision);
        assert_true(setting[WINDOW] == 16 && setting[CODEC] == 2 && setting[MODE] == 1);
        assert_between(setting[LEVEL], 2, 4);
        assert_int_equal(cb_decision_arm(decision), SIZE_MAX);
        assert_ok(cb_policy_learn(policy, decision, -setting[LEVEL]));
    }
    double chance = 1;
    assert_ok(cb_decision_set_action(decision, context, 1, (double[]){16, 2, 1, 1}, 4));
    assert_ok(cb_policy_distribution(policy, context, 1, decision, &chance, 1));
    assert_true(chance == 0);
    assert_ok(cb_decision_offer_baseline(decision, 0, (double[]){16, 2, 1, 1}, 4));
    assert_wrong(cb_policy_choose(policy, context, 1, decision), "for knob level is 1");
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* With a limit and a baseline, so that all that a policy can hold is there to lose. */
static void play_stated(player *self, size_t rounds) {
    for (size_t round = 0; round < rounds; round++) {
        assert_ok(cb_decision_offer_baseline(self->decision, 0, (double[]){NAN, 2, 2, 0}, 4));
        player_choose(self);
        const double *setting = cb_decision_action(self->decision);
        assert_ok(cb_decision_set_outcome(self->decision, "late", setting[LEVEL] > 2));
        assert_ok(cb_policy_learn(self->policy, self->decision,
                                  codec_reward(setting) + 0.1 * cbi_random_normal(&self->random)));
    }
}

static void a_loaded_policy_plays_on_as_its_original_does(void) {
    player self = make_player(make_policy("auto", make_codec(), "seed=1"), 1), copy = self;
    assert_ok(cb_policy_set_limit(self.policy, "late", 0.3));
    play_stated(&self, 150);
    saved_bytes saved = save_policy(self.policy);
    assert_ok(cb_policy_load(saved.at, saved.size, &copy.policy));
    copy.decision = make_decision(copy.policy);
    copy.random = self.random;
    free(saved.at);
    play_stated(&self, 100);
    play_stated(&copy, 100);
    saved = save_policy(self.policy);
    assert_same_bytes(save_policy(copy.policy), saved);
    free(saved.at);
    player_free(&self);
    player_free(&copy);
}

static double estimate_of(cb_status status, cb_evaluation **evaluation) {
    assert_ok(status);
    double value = 0;
    assert_ok(cb_evaluation_estimate(*evaluation, CB_ESTIMATOR_IPS, 0.95, &value, NULL, NULL));
    cb_evaluation_destroy(*evaluation);
    return value;
}

/* The log holds every setting equally often, with no noise, so each estimate is exact. */
static void targets_are_judged_by_the_probabilities_of_settings(void) {
    cb_policy *policy = make_policy("auto", make_codec(), "seed=1");
    const cb_space *space = cb_policy_space(policy);
    cb_decision *decision = make_decision(policy);
    cb_log *log = NULL;
    assert_ok(cb_log_create(space, &log));
    assert_ok(cb_decision_offer_baseline(decision, 0, (double[]){NAN, 2, 2, 0}, 4));
    double setting[CODEC_KNOBS], uniform = 0, exploring = 0, total = 0;
    for (size_t i = 0; i < 10 * CODEC_SETTINGS; i++) {
        double even = codec_setting(i % CODEC_SETTINGS, setting), chance = 0;
        assert_ok(cb_decision_set_action(decision, context, 1, setting, 4));
        assert_ok(
            cb_decision_set_probability(decision, 1.0 / CODEC_SETTINGS, CB_PROBABILITY_EXACT));
        assert_ok(cb_log_add(log, decision, codec_reward(setting)));
        assert_ok(cb_policy_distribution(policy, context, 1, decision, &chance, 1));
        uniform += even * codec_reward(setting) / 10;
        exploring += chance * codec_reward(setting) / 10;
        total += chance / 10;
    }
    assert_close(total, 1, 1e-9);
    assert_ok(cb_policy_exploit(policy, context, 1, decision));
    double greedy = codec_reward(cb_decision_action(decision));
    cb_evaluation *found = NULL;
    assert_close(estimate_of(cb_evaluate_uniform(log, space, &found), &found), uniform, 1e-9);
    assert_close(estimate_of(cb_evaluate_baseline(log, space, &found), &found), 0.4, 1e-9);
    assert_close(estimate_of(cb_evaluate_policy(log, policy, CB_TARGET_GREEDY, &found), &found),
                 greedy, 1e-9);
    assert_close(estimate_of(cb_evaluate_policy(log, policy, CB_TARGET_EXPLORING, &found), &found),
                 exploring, 1e-9);
    assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_LEARNING, &found));
    assert_between((double)cb_evaluation_rounds_learned(found), 2, 30);
    cb_evaluation_destroy(found);
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_bad_knob_or_condition_is_refused_by_name_and_changes_nothing),
        case_test(calls_that_do_not_suit_knobs_are_refused),
        case_test(a_loaded_policy_has_the_knobs_their_conditions_and_the_start),
        case_test(a_setting_is_checked_and_keeps_its_nans_in_bytes_logs_and_tables),
        case_test(a_round_of_other_knobs_is_not_learned),
        case_test(a_range_narrows_and_pins_knobs),
        case_test(a_loaded_policy_plays_on_as_its_original_does),
        case_test(targets_are_judged_by_the_probabilities_of_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
