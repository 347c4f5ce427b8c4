/* A batch is the same as its rounds, one at a time. */
#include "support/player.h"
#include "support/subjects.h"

enum { LARGEST_BATCH = 300 };

static void assert_same_round(const cb_decision *left, const cb_decision *right) {
    assert_int_equal(cb_decision_arm(left), cb_decision_arm(right));
    assert_int_equal(cb_decision_probability_kind(left), cb_decision_probability_kind(right));
    if (cb_decision_probability_kind(left) != CB_PROBABILITY_NONE) {
        assert_close(cb_decision_probability(left), cb_decision_probability(right), 1e-9);
    }
    if (cb_decision_action(left)) {
        assert_close(cb_decision_action(left)[0], cb_decision_action(right)[0], 1e-6);
    }
}

static void assert_same_predictions(player *left, const player *right, double tolerance) {
    assert_int_equal(cb_policy_rounds(left->policy), cb_policy_rounds(right->policy));
    assert_int_equal(cb_policy_dictionary_size(left->policy),
                     cb_policy_dictionary_size(right->policy));
    for (size_t i = 0; i < 10; i++) {
        double means[2], widths[2];
        player_pick(left);
        assert_ok(cb_policy_predict(left->policy, left->decision, &means[0], &widths[0]));
        assert_ok(cb_policy_predict(right->policy, left->decision, &means[1], &widths[1]));
        assert_close(means[0], means[1], tolerance);
        assert_close(widths[0], widths[1], tolerance);
    }
}

/* Every third decision has an offer of its own. The last is learned, from the work cached in it. */
static void assert_batch_is_single_calls(player *self, size_t count, bool predicts) {
    static const size_t some_arms[] = {1, 0};
    bool has_arms = cb_space_arm_count(cb_policy_space(self->policy)) > 0;
    player single = clone_player(self);
    double contexts[LARGEST_BATCH * SUBJECT_CONTEXT_DIM];
    cb_decision *decisions[LARGEST_BATCH];
    fill_uniform(&self->random, contexts, count * SUBJECT_CONTEXT_DIM);
    for (size_t i = 0; i < count; i++) {
        decisions[i] = make_decision(self->policy);
        if (has_arms && i % 3 == 1) {
            assert_ok(cb_decision_offer_arms(decisions[i], some_arms, 2));
        }
    }
    assert_ok(
        cb_policy_choose_batch(self->policy, contexts, SUBJECT_CONTEXT_DIM, decisions, count));
    for (size_t i = 0; i < count; i++) {
        assert_ok(has_arms && i % 3 == 1 ? cb_decision_offer_arms(single.decision, some_arms, 2)
                                         : cb_decision_offer_all(single.decision));
        assert_ok(cb_policy_choose(single.policy, contexts + i * SUBJECT_CONTEXT_DIM,
                                   SUBJECT_CONTEXT_DIM, single.decision));
        assert_same_round(decisions[i], single.decision);
    }
    assert_ok(cb_policy_learn(self->policy, decisions[count - 1], 0.5));
    assert_ok(cb_policy_learn(single.policy, single.decision, 0.5));
    if (predicts) {
        assert_same_predictions(self, &single, 1e-8);
    }
    for (size_t i = 0; i < count; i++) {
        cb_decision_destroy(decisions[i]);
    }
    player_free(&single);
}

static void choosing_in_a_batch_is_choosing_one_by_one(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 4);
        assert_batch_is_single_calls(&self, 5, each.predicts);
        player_play(&self, 30);
        assert_batch_is_single_calls(&self, 9, each.predicts);
        assert_ok(cb_policy_choose_batch(self.policy, NULL, SUBJECT_CONTEXT_DIM, NULL, 0));
        player_free(&self);
    }
}

/* From 192 atoms or features on, or 320 in a shared model, the searches of a batch share their
 * passes. */
static void a_batch_on_a_large_model_is_the_same_too(void) {
    static const char *const setups[][2] = {
        {"ekucb", "bandwidth=0.08 gamma=100"},
        {"kucb", "bandwidth=0.2"},
        {"linucb", "bandwidth=0.2 features=fourier feature_count=323"},
    };
    for (size_t i = 0; i < 2 * COUNT(setups); i++) {
        const char *const *setup = setups[i / 2];
        bool arms = i % 2;
        note_case("%s on %s", setup[0], arms ? "arms" : "points");
        player self =
            make_player(make_policy(setup[0], arms ? make_arms(2, 3) : make_unit_grid(2, 40),
                                    "adapt=off %s", setup[1]),
                        4);
        for (size_t t = 0; t < (arms ? 500 : 360); t++) {
            player_pick(&self);
            if (arms) { /* the third arm is left with no model */
                assert_ok(cb_decision_set_arm(self.decision, self.context, 2, t % 2));
            }
            player_learn(&self);
        }
        assert_true(i >= 4 || cb_policy_dictionary_size(self.policy) > (arms ? 400 : 320));
        assert_batch_is_single_calls(&self, LARGEST_BATCH, true);
        assert_batch_is_single_calls(&self, 100, true);
        assert_batch_is_single_calls(&self, 7, true);
        player_free(&self);
    }
}

/* `self` plays; `batched`, at the same state, learns those rounds in one call. */
static void assert_log_is_its_rounds(player *self, player *batched, size_t rounds, bool predicts) {
    cb_log *log = NULL;
    assert_ok(cb_log_create(cb_policy_space(self->policy), &log));
    for (size_t t = 0; t < rounds; t++) {
        player_choose(self);
        assert_ok(cb_log_add(log, self->decision, player_learn(self)));
    }
    assert_int_equal(cb_log_size(log), rounds);
    assert_ok(cb_policy_learn_batch(batched->policy, log));
    if (predicts) {
        assert_same_predictions(self, batched, 1e-8);
    }
    for (size_t i = 0; !predicts && i < 10; i++) {
        player_draw_context(self);
        assert_ok(cb_policy_exploit(self->policy, self->context, 2, self->decision));
        assert_ok(cb_policy_exploit(batched->policy, self->context, 2, batched->decision));
        assert_same_round(self->decision, batched->decision);
    }
    cb_log_destroy(log);
}

static void a_log_learned_in_one_batch_gives_the_model_of_round_by_round(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 5), batched = clone_player(&self);
        assert_log_is_its_rounds(&self, &batched, 70, each.predicts);
        assert_log_is_its_rounds(&self, &batched, 1, each.predicts);
        assert_log_is_its_rounds(&self, &batched, 0, each.predicts);
        assert_log_is_its_rounds(&self, &batched, 20, each.predicts);
        player_free(&batched);
        player_free(&self);
    }
}

static void so_does_a_long_log_with_caps_and_forgetting(void) {
    static const char *const setups[][2] = {
        {"ekucb", "bandwidth=0.3 mu=30"},
        {"ekucb", "bandwidth=0.3 mu=30 history=0"},
        {"ekucb", "bandwidth=0.1 max_dictionary=20 history=300"},
        {"ekucb", "bandwidth=0.1 max_dictionary=20 history=300 forget=0.999"},
        {"ekucb", "bandwidth=0.3 mu=30 forget=0.995"},
        {"linucb", "features=fourier feature_count=40 forget=0.999"},
        {"linucb", "features=fourier feature_count=40"},
        {"linucb", "lambda=1e-8"},
    };
    for (size_t i = 0; i < 2 * COUNT(setups); i++) {
        const char *const *setup = setups[i / 2];
        cb_space_kind kind = i % 2 ? CB_SPACE_ARMS : CB_SPACE_POINTS;
        note_case("%s %s in space %d", setup[0], setup[1], (int)kind);
        player self =
            make_player(make_policy(setup[0], make_space(kind, 2), "adapt=off %s", setup[1]), 6);
        player batched = clone_player(&self);
        assert_log_is_its_rounds(&self, &batched, 5000, true);
        assert_log_is_its_rounds(&self, &batched, 300, true);
        player_free(&batched);
        player_free(&self);
    }
}

static void a_log_with_one_bad_round_teaches_nothing(void) {
    for (subject each = {0}; next_subject(&each);) {
        if (each.kind != CB_SPACE_ARMS) {
            continue;
        }
        player self = make_player(make_subject(&each, ""), 7);
        cb_space *wider = make_arms(SUBJECT_CONTEXT_DIM, 9);
        cb_decision *stranger = NULL;
        cb_log *log = NULL;
        assert_ok(cb_decision_create(wider, &stranger));
        assert_ok(cb_log_create(wider, &log));
        for (size_t t = 0; t < 10; t++) {
            player_play(&self, 1);
            assert_ok(cb_log_add(log, self.decision, 1));
        }
        assert_ok(cb_decision_set_arm(stranger, self.context, SUBJECT_CONTEXT_DIM, 8));
        assert_ok(cb_log_add(log, stranger, 1));

        player untouched = clone_player(&self);
        assert_refused(cb_policy_learn_batch(self.policy, log), CB_ERROR_ARGUMENT,
                       "round 10 of the log: arm is 8");
        cb_log_clear(log);
        assert_ok(cb_policy_learn_batch(self.policy, log));
        assert_same_play(&self, &untouched, 5);
        player_free(&untouched);
        cb_log_destroy(log);
        cb_decision_destroy(stranger);
        cb_space_destroy(wider);
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(choosing_in_a_batch_is_choosing_one_by_one),
        case_test(a_batch_on_a_large_model_is_the_same_too),
        case_test(a_log_learned_in_one_batch_gives_the_model_of_round_by_round),
        case_test(so_does_a_long_log_with_caps_and_forgetting),
        case_test(a_log_with_one_bad_round_teaches_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
