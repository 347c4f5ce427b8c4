/* Null pointers, wrong sizes, numbers that are not finite and handles that do not belong together.
 * Each is refused by name, and after each test no handle has changed. */
#include <stdlib.h>

#include "support/player.h"
#include "support/subjects.h"

#define assert_wrong(call, text) assert_refused((call), CB_ERROR_ARGUMENT, (text))
#define assert_unsupported(call) assert_refused((call), CB_ERROR_UNSUPPORTED, "unsupported")

/* The call also sets `out`, which points somewhere beforehand, to NULL. */
#define assert_not_made(out, call, text)                                                           \
    ((out) = (void *)values, assert_wrong((call), (text)), assert_null(out))

static double values[128] = {0.25, 0.5, 0.75};
static const double not_finite[] = {0.5, NAN, INFINITY};
static const double *const context = values;

/* A policy on 4 actions of 1 coordinate with 2 columns, a round of its own, and a log of that. */
static cb_policy *policy;
static const cb_space *space;
static cb_decision *decision;
static cb_log *logged;
static saved_bytes saved_policy, saved_round;

static int set_up(void **state) {
    (void)state;
    player self = make_player(make_policy("auto", make_space(CB_SPACE_POINTS, 2), "seed=1"), 1);
    player_play(&self, 10);
    policy = self.policy;
    space = cb_policy_space(policy);
    decision = self.decision;
    assert_ok(cb_log_create(space, &logged));
    assert_ok(cb_log_add(logged, decision, 1));
    saved_policy = save_policy(policy);
    saved_round = save_decision(decision);
    return 0;
}

static int assert_nothing_changed(void **state) {
    (void)state;
    assert_same_bytes(save_policy(policy), saved_policy);
    assert_same_bytes(save_decision(decision), saved_round);
    assert_int_equal(cb_log_size(logged), 1);
    free(saved_policy.at);
    free(saved_round.at);
    cb_policy_destroy(policy);
    cb_decision_destroy(decision);
    cb_log_destroy(logged);
    return 0;
}

static void spaces_refuse_what_describes_no_space(void **state) {
    (void)state;
    cb_space *out = NULL;
    const double *low = values, *high = values + 1;
    assert_wrong(cb_space_create_arms(1, 1, NULL), "out is NULL");
    assert_wrong(cb_space_create_points(1, 1, values, 1, NULL), "out is NULL");
    assert_wrong(cb_space_create_grid(1, 1, low, high, 1, NULL), "out is NULL");
    assert_wrong(cb_space_create_box(1, 1, low, high, NULL), "out is NULL");
    assert_not_made(out, cb_space_create_arms(1, 0, &out), "arm_count is 0");
    assert_not_made(out, cb_space_create_points(1, 0, values, 1, &out), "action_dim is 0");
    assert_not_made(out, cb_space_create_points(1, 1, NULL, 1, &out), "points is NULL");
    assert_not_made(out, cb_space_create_points(1, 1, not_finite, 2, &out), "points[1]");
    assert_not_made(out, cb_space_create_grid(1, 1, low, high, 0, &out), "intervals is 0");
    assert_not_made(out, cb_space_create_grid(1, 1, NULL, high, 2, &out), "lower is NULL");
    assert_not_made(out, cb_space_create_grid(1, 1, low, not_finite + 2, 2, &out), "upper[0]");
    assert_not_made(out, cb_space_create_box(1, 0, low, high, &out), "action_dim is 0");
    assert_not_made(out, cb_space_create_box(1, 1, low, NULL, &out), "upper is NULL");
    assert_not_made(out, cb_space_create_box(1, 1, high, low, &out), "below upper");
    assert_not_made(out, cb_space_create_box(1, 1, low, low, &out), "below upper");
    assert_not_made(out, cb_space_create_box(1, 2, low, not_finite, &out), "upper[1]");

    cb_status (*const setters[])(cb_space *, const double *, size_t) = {cb_space_set_start,
                                                                        cb_space_set_scale};
    cb_space *box = make_space(CB_SPACE_BOX, 1), *arms = make_arms(1, 1);
    for (size_t i = 0; i < COUNT(setters); i++) {
        assert_wrong(setters[i](NULL, values, 1), "space is NULL");
        assert_wrong(setters[i](box, NULL, 1), "is NULL");
        assert_wrong(setters[i](box, values, 2), "action_dim is 2");
        assert_wrong(setters[i](box, not_finite + 1, 1), "[0] is nan");
        assert_unsupported(setters[i](arms, values, 0));
    }
    cb_space_destroy(box);
    cb_space_destroy(arms);
}

static void options_and_features_refuse_null_and_wrong_sizes(void **state) {
    (void)state;
    cb_options *options = make_options("lambda=1");
    assert_wrong(cb_options_create(NULL), "out is NULL");
    assert_wrong(cb_options_parse(NULL, ""), "options is NULL");
    assert_wrong(cb_options_parse(options, NULL), "text is NULL");
    assert_wrong(cb_options_set_real(NULL, "mu", 1), "options is NULL");
    assert_wrong(cb_options_set_real(options, NULL, 1), "name is NULL");
    assert_wrong(cb_options_set_integer(NULL, "seed", 1), "options is NULL");
    assert_wrong(cb_options_set_integer(options, NULL, 1), "name is NULL");
    assert_wrong(cb_options_set_word(NULL, "adapt", "on"), "options is NULL");
    assert_wrong(cb_options_set_word(options, NULL, "on"), "name is NULL");
    assert_wrong(cb_options_set_word(options, "adapt", NULL), "value is NULL");

    cb_features *features = NULL;
    double out[100];
    assert_wrong(cb_features_create(2, NULL, NULL), "out is NULL");
    assert_refused(cb_features_create(2, options, &features), CB_ERROR_OPTION, "lambda");
    assert_ok(cb_features_create(2, NULL, &features));
    assert_wrong(cb_features_kernel(NULL, values, values, 2, out), "features is NULL");
    assert_wrong(cb_features_kernel(features, NULL, values, 2, out), "left is NULL");
    assert_wrong(cb_features_kernel(features, values, not_finite, 2, out), "right[1]");
    assert_wrong(cb_features_kernel(features, values, values, 2, NULL), "value is NULL");
    assert_wrong(cb_features_gram(features, values, 1, NULL, 1, 2, out), "right is NULL");
    assert_wrong(cb_features_gram(features, values, 1, values, 1, 3, out), "input_dim is 3");
    assert_wrong(cb_features_gram(features, values, 1, values, 1, 2, NULL), "gram is NULL");
    assert_wrong(cb_features_fourier(NULL, values, 1, 2, out, 100), "features is NULL");
    assert_wrong(cb_features_fourier(features, NULL, 1, 2, out, 100), "rows is NULL");
    assert_wrong(cb_features_fourier(features, not_finite, 1, 2, out, 100), "rows[1]");
    assert_wrong(cb_features_fourier(features, values, 1, 0, out, 100), "input_dim is 0");
    assert_wrong(cb_features_fourier(features, values, 1, 2, NULL, 100), "out is NULL");
    assert_wrong(cb_features_fourier(features, values, 1, 2, out, 99), "feature_count is 99");
    cb_features_destroy(features);
    cb_options_destroy(options);
}

static void decisions_and_logs_refuse_what_describes_no_round(void **state) {
    (void)state;
    cb_decision *out = NULL;
    size_t size = 0, arm = 0;
    assert_wrong(cb_decision_create(space, NULL), "out is NULL");
    assert_not_made(out, cb_decision_create(NULL, &out), "space is NULL");
    assert_wrong(cb_decision_set_arm(NULL, context, 2, 0), "decision is NULL");
    assert_wrong(cb_decision_set_arm(decision, NULL, 2, 0), "context is NULL");
    assert_wrong(cb_decision_set_arm(decision, context, 0, 0), "context_dim is 0; it must be 2");
    assert_wrong(cb_decision_set_arm(decision, context, 2, 4), "arm is 4; it must be from 0 to 3");
    assert_wrong(cb_decision_set_arm(decision, context, 2, SIZE_MAX), "from 0 to 3");
    assert_wrong(cb_decision_set_action(NULL, context, 2, values, 1), "decision is NULL");
    assert_wrong(cb_decision_set_action(decision, context, SIZE_MAX, values, 1), "context_dim");
    assert_wrong(cb_decision_set_action(decision, context, 2, NULL, 1), "action is NULL");
    assert_wrong(cb_decision_set_action(decision, context, 2, values, SIZE_MAX), "action_dim");
    const double chances[] = {0, -0.5, 1.5, NAN, INFINITY};
    for (size_t i = 0; i < COUNT(chances); i++) {
        assert_wrong(cb_decision_set_probability(decision, chances[i], CB_PROBABILITY_EXACT),
                     "above 0 and at most 1");
    }
    assert_wrong(cb_decision_set_probability(NULL, 1, CB_PROBABILITY_EXACT), "decision is NULL");
    assert_wrong(cb_decision_set_probability(decision, 1, CB_PROBABILITY_NONE), "kind is 0");
    assert_unsupported(cb_decision_set_probability(decision, 2, CB_PROBABILITY_DENSITY));
    assert_wrong(cb_decision_offer_arms(NULL, &arm, 1), "decision is NULL");
    assert_wrong(cb_decision_offer_arms(decision, NULL, 1), "arms is NULL");
    assert_wrong(cb_decision_offer_actions(NULL, values, 1, 1), "decision is NULL");
    assert_wrong(cb_decision_offer_actions(decision, NULL, 1, 1), "actions is NULL");
    assert_wrong(cb_decision_offer_actions(decision, values, 0, 1), "count is 0");
    assert_wrong(cb_decision_offer_actions(decision, values, 1, 2), "action_dim is 2");
    assert_wrong(cb_decision_offer_actions(decision, not_finite, 3, 1), "actions[1]");
    assert_wrong(cb_decision_offer_all(NULL), "decision is NULL");
    assert_wrong(cb_decision_save(NULL, NULL, 0, &size), "decision is NULL");
    assert_wrong(cb_decision_save(decision, NULL, 0, NULL), "size is NULL");
    assert_wrong(cb_decision_save(decision, values, 0, &size), "capacity is 0");
    assert_wrong(cb_decision_load(NULL, saved_round.at, saved_round.size), "decision is NULL");
    assert_wrong(cb_decision_load(decision, NULL, saved_round.size), "buffer is NULL");
    assert_refused(cb_decision_load(decision, saved_round.at, SIZE_MAX), CB_ERROR_FORMAT, "states");

    cb_log *log = NULL;
    assert_wrong(cb_log_create(space, NULL), "out is NULL");
    assert_not_made(log, cb_log_create(NULL, &log), "space is NULL");
    assert_wrong(cb_log_add(NULL, decision, 1), "log is NULL");
    assert_wrong(cb_log_add(logged, NULL, 1), "decision is NULL");
    assert_wrong(cb_log_add(logged, decision, NAN), "reward is nan");
}

static void calls_that_choose_refuse_null_and_wrong_sizes(void **state) {
    (void)state;
    double out[SUBJECT_ARMS];
    cb_decision *const with_null[] = {decision, NULL}, *const twice[] = {decision, decision};
    assert_wrong(cb_policy_choose(NULL, context, 2, decision), "policy is NULL");
    assert_wrong(cb_policy_choose(policy, NULL, 2, decision), "context is NULL");
    assert_wrong(cb_policy_choose(policy, context, 0, decision), "context_dim is 0");
    assert_wrong(cb_policy_choose(policy, context, SIZE_MAX, decision), "it must be 2");
    assert_wrong(cb_policy_choose(policy, context, 2, NULL), "decision is NULL");
    assert_wrong(cb_policy_exploit(NULL, context, 2, decision), "policy is NULL");
    assert_wrong(cb_policy_exploit(policy, NULL, 2, decision), "context is NULL");
    assert_wrong(cb_policy_exploit(policy, context, 3, decision), "context_dim is 3");
    assert_wrong(cb_policy_exploit(policy, context, 2, NULL), "decision is NULL");
    cb_status (*const several[])(cb_policy *, const double *, size_t, cb_decision *const *,
                                 size_t) = {cb_policy_choose_batch, cb_policy_choose_top};
    for (size_t i = 0; i < COUNT(several); i++) {
        assert_wrong(several[i](NULL, context, 2, &decision, 1), "policy is NULL");
        assert_wrong(several[i](policy, NULL, 2, &decision, 1), "is NULL");
        assert_wrong(several[i](policy, context, 1, &decision, 1), "context_dim is 1");
        assert_wrong(several[i](policy, not_finite, 2, &decision, 1), "[1] is nan");
        assert_wrong(several[i](policy, context, 2, NULL, 1), "decisions is NULL");
        assert_wrong(several[i](policy, context, 2, with_null, 2), "decision is NULL");
        assert_wrong(several[i](policy, context, 2, with_null + 1, 1), "decision is NULL");
        assert_wrong(several[i](policy, context, 2, twice, 2), "are the same");
    }
    assert_wrong(cb_policy_choose_top(policy, context, 2, &decision, 0), "count is 0");
    assert_wrong(cb_policy_distribution(NULL, context, 2, decision, out, 4), "policy is NULL");
    assert_wrong(cb_policy_distribution(policy, not_finite, 2, decision, out, 4), "context[1]");
    assert_wrong(cb_policy_distribution(policy, context, 2, NULL, out, 4), "decision is NULL");
    assert_wrong(cb_policy_distribution(policy, context, 2, decision, NULL, 4), "probabilities");
    assert_wrong(cb_policy_distribution(policy, context, 2, decision, out, 3), "count is 3");
    assert_wrong(cb_policy_predict(NULL, decision, out, out), "policy is NULL");
    assert_wrong(cb_policy_predict(policy, NULL, out, out), "decision is NULL");
}

static void calls_that_make_or_change_a_policy_refuse_null_and_wrong_sizes(void **state) {
    (void)state;
    cb_policy *out = NULL;
    size_t size = 0;
    assert_wrong(cb_policy_create("auto", space, NULL, NULL), "out is NULL");
    assert_not_made(out, cb_policy_create(NULL, space, NULL, &out), "algorithm is NULL");
    assert_not_made(out, cb_policy_create("", space, NULL, &out), "unknown algorithm");
    assert_not_made(out, cb_policy_create("auto", NULL, NULL, &out), "space is NULL");
    assert_wrong(cb_policy_reseed(NULL, 1), "policy is NULL");
    assert_wrong(cb_policy_learn(NULL, decision, 1), "policy is NULL");
    assert_wrong(cb_policy_learn(policy, NULL, 1), "decision is NULL");
    assert_wrong(cb_policy_learn_batch(NULL, logged), "policy is NULL");
    assert_wrong(cb_policy_learn_batch(policy, NULL), "log is NULL");
    assert_wrong(cb_policy_refit(NULL), "policy is NULL");
    assert_wrong(cb_policy_add_arm(NULL, values, 1, NULL), "policy is NULL");
    assert_wrong(cb_policy_add_arm(policy, NULL, 1, NULL), "action is NULL");
    assert_wrong(cb_policy_add_arm(policy, NULL, 0, NULL), "action_dim is 0");
    assert_wrong(cb_policy_add_arm(policy, not_finite + 2, 1, NULL), "action[0] is inf");
    assert_wrong(cb_policy_retire_arm(NULL, 0), "policy is NULL");
    assert_wrong(cb_policy_retire_arm(policy, 4), "arm is 4");
    assert_wrong(cb_policy_retire_arm(policy, SIZE_MAX), "has 4 arms");
    assert_wrong(cb_policy_set_note(NULL, ""), "policy is NULL");
    assert_wrong(cb_policy_set_note(policy, NULL), "note is NULL");
    assert_wrong(cb_policy_save(NULL, NULL, 0, &size), "policy is NULL");
    assert_wrong(cb_policy_save(policy, NULL, 0, NULL), "size is NULL");
    assert_wrong(cb_policy_load(saved_policy.at, saved_policy.size, NULL), "out is NULL");
    assert_not_made(out, cb_policy_load(NULL, 100, &out), "buffer is NULL");
    assert_refused(cb_policy_load(saved_policy.at, SIZE_MAX, &out), CB_ERROR_FORMAT, "states");
    assert_wrong(cb_policy_save_file(NULL, "unwritten.cb"), "policy is NULL");
    assert_wrong(cb_policy_save_file(policy, NULL), "path is NULL");
    assert_wrong(cb_policy_load_file("unread.cb", NULL), "out is NULL");
    assert_not_made(out, cb_policy_load_file(NULL, &out), "path is NULL");
    assert_wrong(cb_policy_clone(policy, NULL), "out is NULL");
    assert_not_made(out, cb_policy_clone(NULL, &out), "policy is NULL");
    assert_wrong(cb_policy_merge(NULL, policy, NULL), "policy is NULL");
    assert_wrong(cb_policy_merge(policy, NULL, NULL), "other is NULL");
    assert_wrong(cb_policy_save_update(NULL, NULL, NULL, 0, &size), "policy is NULL");
    assert_wrong(cb_policy_save_update(policy, NULL, NULL, 0, NULL), "size is NULL");
    assert_wrong(cb_policy_merge_update(NULL, values, 100), "policy is NULL");
    assert_wrong(cb_policy_merge_update(policy, NULL, 100), "buffer is NULL");
    assert_refused(cb_policy_merge_update(policy, values, 0), CB_ERROR_FORMAT, "truncated");
}

static void calls_that_look_inside_refuse_null_and_wrong_sizes(void **state) {
    (void)state;
    double real[2];
    uint64_t integer = 0;
    const char *word = NULL;
    assert_wrong(cb_policy_get_real(NULL, "mu", real), "policy is NULL");
    assert_wrong(cb_policy_get_real(policy, NULL, real), "name is NULL");
    assert_wrong(cb_policy_get_real(policy, "mu", NULL), "value is NULL");
    assert_wrong(cb_policy_get_integer(NULL, "seed", &integer), "policy is NULL");
    assert_wrong(cb_policy_get_integer(policy, NULL, &integer), "name is NULL");
    assert_wrong(cb_policy_get_integer(policy, "seed", NULL), "value is NULL");
    assert_wrong(cb_policy_get_word(NULL, "adapt", &word), "policy is NULL");
    assert_wrong(cb_policy_get_word(policy, NULL, &word), "name is NULL");
    assert_wrong(cb_policy_get_word(policy, "adapt", NULL), "value is NULL");
    assert_wrong(cb_policy_relevance(NULL, real, 2), "policy is NULL");
    assert_wrong(cb_policy_relevance(policy, NULL, 2), "weights is NULL");
    assert_wrong(cb_policy_relevance(policy, real, 1), "context_dim is 1");
    assert_wrong(cb_policy_dictionary_atom(NULL, 0, decision), "policy is NULL");
    assert_wrong(cb_policy_dictionary_atom(policy, 0, NULL), "decision is NULL");
    assert_wrong(cb_policy_dictionary_atom(policy, cb_policy_dictionary_size(policy), decision),
                 "index is");
    assert_wrong(cb_policy_dictionary_atom(policy, SIZE_MAX, decision), "index is");
    assert_wrong(cb_policy_effective_dimension(NULL, real), "policy is NULL");
    assert_wrong(cb_policy_effective_dimension(policy, NULL), "value is NULL");
}

static void plain_getters_and_destroyers_accept_null(void **state) {
    (void)state;
    assert_false(cb_space_kind_of(NULL) || cb_space_context_dim(NULL) ||
                 cb_space_action_dim(NULL) || cb_space_arm_count(NULL) ||
                 cb_space_is_retired(NULL, 0));
    assert_false(cb_space_point(NULL, 0) || cb_space_lower(NULL) || cb_space_upper(NULL) ||
                 cb_space_start(NULL) || cb_space_scale(NULL));
    assert_false(cb_space_point(space, SIZE_MAX) || cb_space_is_retired(space, SIZE_MAX));
    assert_false(cb_policy_algorithm(NULL) || cb_policy_space(NULL) || cb_policy_note(NULL));
    assert_false(cb_policy_rounds(NULL) || cb_policy_memory(NULL) || cb_policy_refit_due(NULL) ||
                 cb_policy_dictionary_size(NULL) || cb_policy_level_rounds(NULL, 0) ||
                 cb_policy_level_rounds(policy, SIZE_MAX));
    assert_false(cb_algorithm_name(SIZE_MAX) || cb_algorithm_takes(NULL, "seed") ||
                 cb_algorithm_takes("auto", NULL) || cb_algorithm_takes("none", "seed"));
    assert_false(cb_log_size(NULL) || cb_features_count(NULL));
    assert_close(cb_log_mean_reward(NULL), 0, 0);
    assert_non_null(cb_status_text((cb_status)15));
    cb_log_clear(NULL);
    cb_log_destroy(NULL);
    cb_space_destroy(NULL);
    cb_policy_destroy(NULL);
    cb_options_destroy(NULL);
    cb_decision_destroy(NULL);
    cb_features_destroy(NULL);
}

static void an_unset_decision_is_refused_wherever_a_round_is_needed(void **state) {
    (void)state;
    cb_decision *unset = make_decision(policy);
    size_t size = 0;
    assert_wrong(cb_policy_learn(policy, unset, 1), "unset");
    assert_wrong(cb_policy_predict(policy, unset, NULL, NULL), "unset");
    assert_wrong(cb_log_add(logged, unset, 1), "unset");
    assert_wrong(cb_decision_save(unset, NULL, 0, &size), "unset");
    assert_wrong(cb_decision_set_probability(unset, 1, CB_PROBABILITY_EXACT), "unset");
    cb_decision_destroy(unset);
}

static void handles_of_another_kind_of_space_or_size_are_refused(void **state) {
    (void)state;
    cb_space *others[] = {make_arms(2, 4), make_space(CB_SPACE_BOX, 2), make_unit_grid(3, 4),
                          make_space_for(&(oracle_settings){.context_dim = 2, .action_dim = 2}, 4)};
    for (size_t i = 0; i < COUNT(others); i++) {
        player other = make_player(make_policy("auto", others[i], "seed=1"), 1);
        cb_decision *foreign = other.decision;
        cb_log *log = NULL;
        double out[SUBJECT_ARMS];
        player_play(&other, 1);
        assert_ok(cb_log_create(cb_policy_space(other.policy), &log));
        const char *mismatch = "is for actions with coordinates with 2 and 1";
        assert_wrong(cb_policy_choose(policy, context, 2, foreign), mismatch);
        assert_wrong(cb_policy_exploit(policy, context, 2, foreign), mismatch);
        assert_wrong(cb_policy_choose_batch(policy, context, 2, &foreign, 1), mismatch);
        assert_wrong(cb_policy_choose_top(policy, context, 2, &foreign, 1), mismatch);
        assert_wrong(cb_policy_distribution(policy, context, 2, foreign, out, 4), mismatch);
        assert_wrong(cb_policy_predict(policy, foreign, out, out), mismatch);
        assert_wrong(cb_policy_learn(policy, foreign, 1), mismatch);
        assert_wrong(cb_policy_learn_batch(policy, log), mismatch);
        assert_wrong(cb_policy_dictionary_atom(policy, 0, foreign), mismatch);
        assert_wrong(cb_log_add(logged, foreign, 1), mismatch);
        assert_int_not_equal(cb_policy_merge(policy, other.policy, NULL), CB_OK);
        cb_log_destroy(log);
        player_free(&other);
    }
}

static void what_a_space_or_an_algorithm_cannot_do_is_called_unsupported(void **state) {
    (void)state;
    double out[2];
    player box = make_player(make_policy("auto", make_space(CB_SPACE_BOX, 2), "seed=1"), 1);
    assert_unsupported(cb_decision_set_arm(box.decision, context, 2, 0));
    assert_unsupported(cb_decision_offer_arms(box.decision, &(size_t){0}, 1));
    assert_unsupported(cb_decision_offer_actions(box.decision, values, 1, 1));
    assert_unsupported(cb_policy_choose_top(box.policy, context, 2, &box.decision, 1));
    assert_unsupported(cb_policy_distribution(box.policy, context, 2, box.decision, out, 0));
    assert_unsupported(cb_policy_add_arm(box.policy, values, 1, NULL));
    assert_unsupported(cb_policy_retire_arm(box.policy, 0));
    player_free(&box);

    box = make_player(make_policy("trust", make_space(CB_SPACE_BOX, 2), "seed=1"), 1);
    assert_unsupported(cb_policy_dictionary_atom(box.policy, 0, box.decision));
    player_free(&box);

    player arms = make_player(make_policy("linucb", make_arms(2, 2), "adapt=off"), 1);
    assert_unsupported(cb_decision_set_action(arms.decision, context, 2, NULL, 0));
    assert_unsupported(cb_decision_offer_actions(arms.decision, values, 1, 0));
    assert_unsupported(cb_policy_refit(arms.policy));
    player_free(&arms);

    player apart = make_player(make_policy("ekucb", make_unit_grid(2, 2), "sharing=off"), 1);
    assert_ok(cb_decision_set_action(apart.decision, context, 2, values, 1));
    assert_unsupported(cb_policy_learn(apart.policy, apart.decision, 1));
    assert_unsupported(cb_policy_predict(apart.policy, apart.decision, out, out));
    assert_ok(cb_decision_offer_actions(apart.decision, values, 2, 1));
    assert_unsupported(cb_policy_choose(apart.policy, context, 2, apart.decision));
    player_free(&apart);
}

#define refusal_test(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, set_up, assert_nothing_changed)

int main(void) {
    const struct CMUnitTest tests[] = {
        refusal_test(spaces_refuse_what_describes_no_space),
        refusal_test(options_and_features_refuse_null_and_wrong_sizes),
        refusal_test(decisions_and_logs_refuse_what_describes_no_round),
        refusal_test(calls_that_choose_refuse_null_and_wrong_sizes),
        refusal_test(calls_that_make_or_change_a_policy_refuse_null_and_wrong_sizes),
        refusal_test(calls_that_look_inside_refuse_null_and_wrong_sizes),
        refusal_test(plain_getters_and_destroyers_accept_null),
        refusal_test(an_unset_decision_is_refused_wherever_a_round_is_needed),
        refusal_test(handles_of_another_kind_of_space_or_size_are_refused),
        refusal_test(what_a_space_or_an_algorithm_cannot_do_is_called_unsupported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
