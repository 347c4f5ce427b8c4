/* Input past a limit is refused before any memory is spent on it, and input at the limit works. The
 * whole program runs under a cap on its address space, so a refusal that came too late would be
 * CB_ERROR_MEMORY, and one that read the input first would read past these small arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "support/player.h"
#include "support/subjects.h"

#define assert_past_limit(call, text) assert_refused((call), CB_ERROR_LIMIT, (text))

#define CAP ((size_t)1 << 30)

static const double lower[8] = {0}, upper[8] = {1, 1, 1, 1, 1, 1, 1, 1};

/* A sanitizer reserves terabytes before main. */
static bool is_sanitized(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return true;
#elif defined(__has_feature)
    return __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
    return false;
#endif
}

/* An emulator accepts the cap and ignores it. */
static bool is_capped(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == CAP;
}

static void spaces_past_the_limits_are_refused(void) {
    const size_t too_wide[] = {CB_MAX_DIM + 1, SIZE_MAX / 8 + 1, CB_RECORD - 1};
    cb_space *out = NULL;
    for (size_t i = 0; i < COUNT(too_wide); i++) {
        size_t dim = too_wide[i], count = i == 0 ? CB_MAX_ARMS + 1 : dim;
        assert_past_limit(cb_space_create_arms(dim, 1, &out), "from 0 to 100000");
        assert_past_limit(cb_space_create_arms(1, count, &out), "from 1 to 1000000");
        assert_past_limit(cb_space_create_points(dim, 1, lower, 1, &out), "context_dim");
        assert_past_limit(cb_space_create_points(1, dim, lower, 1, &out), "action_dim");
        assert_past_limit(cb_space_create_points(1, 8, lower, count, &out), "point_count");
        assert_past_limit(cb_space_create_box(dim, 1, lower, upper, &out), "context_dim");
        assert_past_limit(cb_space_create_box(1, dim, lower, upper, &out), "action_dim");
        assert_past_limit(cb_space_create_grid(1, dim, lower, upper, 2, &out), "action_dim");
        assert_past_limit(cb_space_create_grid(1, 1, lower, upper, count, &out), "intervals");
    }
    assert_past_limit(cb_space_create_points(1, CB_MAX_DIM, lower, CB_MAX_ARMS, &out), "268435456");
    assert_past_limit(cb_space_create_grid(1, 8, lower, upper, 256, &out), "256^8"); /* 2^64 */
    assert_past_limit(cb_space_create_points(1, 1, &(double){1e61}, 1, &out), "1e+60");
    assert_past_limit(cb_space_create_box(1, 1, lower, &(double){1e300}, &out), "upper[0]");
    assert_null(out);
}

static void calls_past_the_limits_are_refused_and_change_nothing(void) {
    player self = make_player(make_policy("auto", make_unit_grid(2, 3), "seed=1"), 1);
    player_play(&self, 5);
    saved_bytes policy = save_policy(self.policy), round = save_decision(self.decision);
    const size_t too_many[] = {CB_MAX_ARMS + 1, SIZE_MAX / 2 + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT(too_many); i++) {
        size_t count = too_many[i];
        assert_past_limit(cb_policy_choose_batch(self.policy, lower, 2, &self.decision, count),
                          "count");
        assert_past_limit(cb_policy_choose_top(self.policy, lower, 2, &self.decision, count),
                          "count");
        assert_past_limit(cb_decision_offer_arms(self.decision, too_many, count), "count");
        assert_past_limit(cb_decision_offer_arms(self.decision, &count, 1), "an arm on offer");
        assert_past_limit(cb_decision_offer_actions(self.decision, lower, count, 1), "count");
    }
    const double huge[] = {0, -1e61};
    assert_past_limit(cb_policy_choose(self.policy, huge, 2, self.decision), "context[1]");
    assert_past_limit(cb_policy_learn(self.policy, self.decision, 1e300), "reward");
    assert_past_limit(cb_policy_add_arm(self.policy, huge + 1, 1, NULL), "action[0]");
    char *note = calloc(CB_MAX_NOTE_LENGTH + 2, 1);
    assert_past_limit(cb_policy_set_note(self.policy, memset(note, 'x', CB_MAX_NOTE_LENGTH + 1)),
                      "note");
    assert_past_limit(cb_policy_save_file(self.policy, note), "path");
    free(note);
    assert_same_bytes(save_policy(self.policy), policy);
    assert_same_bytes(save_decision(self.decision), round);
    free(policy.at);
    free(round.at);
    player_free(&self);
}

static void features_past_the_limits_are_refused(void) {
    cb_features *features = NULL;
    cb_options *options = make_options("feature_count=1000000");
    double out[1];
    assert_past_limit(cb_features_create(SIZE_MAX, NULL, &features), "input_dim");
    assert_past_limit(cb_features_create(CB_MAX_DIM, options, &features), "Fourier features");
    assert_ok(cb_features_create(2, NULL, &features));
    const size_t root = (size_t)1 << (4 * sizeof(size_t)); /* its square wraps to 0 */
    assert_past_limit(cb_features_gram(features, lower, root, lower, root, 2, out), "gram");
    assert_past_limit(cb_features_gram(features, lower, 0, lower, SIZE_MAX / 2 + 1, 2, out),
                      "right");
    assert_past_limit(cb_features_gram(features, lower, 20000, lower, 20000, 2, out), "gram");
    assert_past_limit(cb_features_fourier(features, lower, SIZE_MAX / 4 + 1, 2, out, 100), "out");
    cb_features_destroy(features);
    cb_options_destroy(options);
}

static cb_status try_to_play(const char *algorithm, cb_space *space, const char *text) {
    cb_options *options = make_options(text);
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    size_t dim = cb_space_context_dim(space);
    double *context = calloc(dim + 1, sizeof *context);
    cb_status status = cb_policy_create(algorithm, space, options, &policy);
    status = status == CB_OK ? cb_decision_create(space, &decision) : status;
    for (size_t t = 0; t < 3 && status == CB_OK; t++) {
        context[t % (dim + 1)] = 1;
        status = cb_policy_choose(policy, context, dim, decision);
        status = status == CB_OK ? cb_policy_learn(policy, decision, (double)t) : status;
    }
    free(context);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_options_destroy(options);
    cb_space_destroy(space);
    return status;
}

static void models_past_the_limits_are_refused(void) {
    const char *most_features = "features=fourier feature_count=1000000";
    assert_past_limit(try_to_play("linucb", make_arms(2, 2), most_features), "feature_count");
    assert_past_limit(try_to_play("linucb", make_arms(CB_MAX_DIM, 2), ""), "20000");
    assert_past_limit(try_to_play("linucb", make_arms(10000, 1000), ""), "limit");
    assert_past_limit(try_to_play("nbgd", make_space(CB_SPACE_BOX, 2), most_features), "");
    assert_past_limit(try_to_play("bgd", make_space(CB_SPACE_BOX, CB_MAX_DIM), most_features), "");
    assert_past_limit(try_to_play("supkucb", make_arms(1, CB_MAX_ARMS), ""), "arms times levels");
}

static void the_widest_context_and_very_many_arms_play_or_are_refused_as_a_limit(void) {
    for (subject each = {0}; next_subject(&each);) {
        bool has_features = strstr(each.algorithm, "bgd") != NULL; /* 100 take a second to draw */
        char options[160];
        (void)snprintf(options, sizeof options, "%s %s", each.options,
                       has_features ? "feature_count=4" : "");
        cb_status status = try_to_play(each.algorithm, make_space(each.kind, CB_MAX_DIM), options);
        bool is_quadratic =
            strcmp(each.algorithm, "linucb") == 0 || strcmp(each.algorithm, "trust") == 0;
        assert_int_equal(status, is_quadratic ? CB_ERROR_LIMIT : CB_OK);
    }
    note_case("the most arms");
    assert_ok(try_to_play("auto", make_unit_grid(1, CB_MAX_ARMS), ""));
    assert_ok(try_to_play("auto", make_arms(1, CB_MAX_ARMS / 10), ""));
}

static void a_model_within_the_limits_but_beyond_memory_is_an_error(void) {
    if (!is_capped()) {
        skip();
    }
    assert_refused(try_to_play("linucb", make_arms(16000, 1), "adapt=off"), CB_ERROR_MEMORY,
                   "out of memory");
}

/* Whatever a policy accepts at the edge of the numbers' range, it must stay able to save and play.
 */
static void play_at_the_largest_magnitudes(player *self) {
    static const double sizes[] = {1, CB_MAX_MAGNITUDE, 1e-300, 0, -CB_MAX_MAGNITUDE, 1e30, 1e8};
    for (size_t t = 0; t < 40; t++) {
        player_draw_context(self);
        self->context[t % 2] *= sizes[cbi_random_below(&self->random, COUNT(sizes))];
        double reward = sizes[cbi_random_below(&self->random, COUNT(sizes))];
        cb_status status = cb_policy_choose(self->policy, self->context, 2, self->decision);
        if (cb_decision_payoff(self->decision)) {
            reward = fabs(reward) / 2 * *cb_decision_action(self->decision);
        }
        status = status == CB_OK ? cb_policy_learn(self->policy, self->decision, reward) : status;
        assert_true(status == CB_OK || status == CB_ERROR_NUMERIC);
    }
    player copy = clone_player(self);
    player_choose(&copy);
    player_free(&copy);
}

static void numbers_at_the_limit_never_corrupt_a_model(void) {
    static const char *const settings[] = {"", "kernel=linear", "kernel=linear lambda=1e-10",
                                           "lambda=1e-10 bandwidth=1e30", "bandwidth=1e-30"};
    const double points[] = {0.5, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE, 1e-300};
    for (subject each = {0}; next_subject(&each);) {
        for (size_t i = 0;
             i <
             (each.predicts && cb_algorithm_takes(each.algorithm, "kernel") ? COUNT(settings) : 1);
             i++) {
            note_case("%s in space %d with %s %s", each.algorithm, (int)each.kind, each.options,
                      settings[i]);
            cb_space *space = NULL;
            if (each.kind == CB_SPACE_POINTS) {
                assert_ok(cb_space_create_points(2, 1, points, COUNT(points), &space));
            }
            player self =
                make_player(make_policy(each.algorithm, space ? space : make_space(each.kind, 2),
                                        "%s %s", each.options, settings[i]),
                            i);
            play_at_the_largest_magnitudes(&self);
            player_free(&self);
        }
    }
}

static void kucb_refuses_a_round_that_dwarfs_lambda_and_goes_on_learning(void) {
    player self = make_player(make_policy("kucb", make_arms(2, 3), "adapt=off kernel=linear"), 1);
    player_play(&self, 20);
    player untouched = clone_player(&self);
    assert_ok(cb_decision_set_arm(self.decision, (double[]){0.5, 1e8}, 2, 0));
    assert_refused(cb_policy_learn(self.policy, self.decision, 1), CB_ERROR_NUMERIC,
                   "1e+16 times lambda");
    assert_same_play(&self, &untouched, 20);
    player_free(&untouched);
    player_free(&self);
}

int main(void) {
    if (!is_sanitized() && setrlimit(RLIMIT_AS, &(struct rlimit){CAP, CAP}) != 0) {
        return 1;
    }
    const struct CMUnitTest tests[] = {
        case_test(spaces_past_the_limits_are_refused),
        case_test(calls_past_the_limits_are_refused_and_change_nothing),
        case_test(features_past_the_limits_are_refused),
        case_test(models_past_the_limits_are_refused),
        case_test(the_widest_context_and_very_many_arms_play_or_are_refused_as_a_limit),
        case_test(a_model_within_the_limits_but_beyond_memory_is_an_error),
        case_test(numbers_at_the_limit_never_corrupt_a_model),
        case_test(kucb_refuses_a_round_that_dwarfs_lambda_and_goes_on_learning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
