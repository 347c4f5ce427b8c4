/* Each allocation of each call fails in turn. The call then reports it and changes nothing, or does
 * without; either way nothing leaks, and the result is in the end that of an untroubled call. */
#include <stdio.h>
#include <stdlib.h>

#include "support/heap.h"
#include "support/player.h"
#include "support/subjects.h"

#define MODEL "test-allocation-failures.cb"

/* What a call may use. Handles are new for each try, so that no room is left from the last. */
typedef struct scene {
    cb_policy *policy;
    cb_decision *decisions[2];
    const cb_policy *original;
    const cb_log *log;
    saved_bytes saved;
} scene;

typedef struct operation {
    const char *name;
    cb_status (*run)(scene *);
} operation;

static const double contexts[] = {0.3, 0.6, 0.9, 0.1};
static const double unit[] = {0, 1};

static cb_status choose(scene *at) {
    return cb_policy_choose(at->policy, contexts, 2, at->decisions[0]);
}

static cb_status choose_batch(scene *at) {
    return cb_policy_choose_batch(at->policy, contexts, 2, at->decisions, 2);
}

static cb_status choose_top(scene *at) {
    return cb_policy_choose_top(at->policy, contexts, 2, at->decisions, 2);
}

static cb_status exploit(scene *at) {
    return cb_policy_exploit(at->policy, contexts, 2, at->decisions[0]);
}

static cb_status distribution(scene *at) {
    double chances[SUBJECT_ARMS];
    return cb_policy_distribution(at->policy, contexts, 2, at->decisions[0], chances, SUBJECT_ARMS);
}

static cb_status predict(scene *at) {
    return cb_policy_predict(at->policy, at->decisions[0], NULL, NULL);
}

static cb_status learn(scene *at) {
    return cb_policy_learn(at->policy, at->decisions[0], 0.8);
}

static cb_status learn_batch(scene *at) {
    return cb_policy_learn_batch(at->policy, at->log);
}

static cb_status refit(scene *at) {
    return cb_policy_refit(at->policy);
}

static cb_status add_arm(scene *at) {
    size_t action_dim = cb_space_action_dim(cb_policy_space(at->policy));
    return cb_policy_add_arm(at->policy, contexts, action_dim, NULL);
}

static cb_status retire_arm(scene *at) {
    return cb_policy_retire_arm(at->policy, 2);
}

static cb_status set_note(scene *at) {
    return cb_policy_set_note(at->policy, "another note");
}

static cb_status effective_dimension(scene *at) {
    double value;
    return cb_policy_effective_dimension(at->policy, &value);
}

static cb_status offer_arms(scene *at) {
    return cb_decision_offer_arms(at->decisions[0], (const size_t[]){3, 0}, 2);
}

static cb_status offer_actions(scene *at) {
    return cb_decision_offer_actions(at->decisions[0], contexts, 4, 1);
}

/* The copy takes the policy's place, so that it is what gets checked. */
static cb_status adopt(scene *at, cb_status status, cb_policy *const *copy) {
    assert_int_equal(*copy != NULL, status == CB_OK);
    if (*copy) {
        cb_policy_destroy(at->policy);
        at->policy = *copy;
    }
    return status;
}

static cb_status make_clone(scene *at) {
    cb_policy *copy = NULL;
    return adopt(at, cb_policy_clone(at->policy, &copy), &copy);
}

static cb_status load(scene *at) {
    cb_policy *copy = NULL;
    return adopt(at, cb_policy_load(at->saved.at, at->saved.size, &copy), &copy);
}

static cb_status load_file(scene *at) {
    cb_policy *copy = NULL;
    return adopt(at, cb_policy_load_file(MODEL, &copy), &copy);
}

static cb_status save_file(scene *at) {
    return cb_policy_save_file(at->policy, MODEL);
}

static cb_status evaluate(scene *at) {
    cb_evaluation *evaluation = NULL;
    cb_status status = cb_evaluate_policy(at->log, at->policy, CB_TARGET_GREEDY, &evaluation);
    cb_evaluation_destroy(evaluation);
    return status;
}

static cb_status merge(scene *at) {
    return cb_policy_merge(at->policy, at->original, NULL);
}

static scene open_scene(const player *self, const cb_log *log, saved_bytes saved) {
    scene at = {.original = self->policy, .log = log, .saved = saved};
    saved_bytes round = save_decision(self->decision);
    assert_ok(cb_policy_load(saved.at, saved.size, &at.policy));
    for (size_t i = 0; i < COUNT(at.decisions); i++) {
        at.decisions[i] = make_decision(at.policy);
        assert_ok(cb_decision_load(at.decisions[i], round.at, round.size));
    }
    free(round.at);
    return at;
}

static void close_scene(scene *at) {
    cb_policy_destroy(at->policy);
    cb_decision_destroy(at->decisions[0]);
    cb_decision_destroy(at->decisions[1]);
}

static void assert_scene_holds(const scene *at, saved_bytes policy, const cb_decision *decision) {
    saved_bytes round = save_decision(decision);
    assert_same_bytes(save_policy(at->policy), policy);
    assert_same_bytes(save_decision(at->decisions[0]), round);
    free(round.at);
}

/* Returns how many failures the call met. */
static size_t fail_each_allocation(const subject *each, const player *self, const cb_log *log,
                                   operation call) {
    note_case("%s of %s in space %d with %s after %d rounds", call.name, each->algorithm,
              (int)each->kind, each->options, (int)cb_policy_rounds(self->policy));
    saved_bytes before = save_policy(self->policy);
    scene untroubled = open_scene(self, log, before);
    cb_status outcome = call.run(&untroubled);
    assert_true(outcome == CB_OK || outcome == CB_ERROR_UNSUPPORTED);
    saved_bytes after = save_policy(untroubled.policy);
    size_t skipped = 0, blocks = heap_blocks();
    for (bool failed = outcome == CB_OK; failed; skipped += failed) {
        scene at = open_scene(self, log, before);
        heap_fail_after(skipped);
        cb_status status = call.run(&at);
        failed = heap_stop_failing();
        if (status != CB_OK) {
            assert_refused(status, CB_ERROR_MEMORY, "out of memory");
            assert_scene_holds(&at, before, self->decision);
            assert_ok(call.run(&at));
        }
        assert_scene_holds(&at, after, untroubled.decisions[0]);
        close_scene(&at);
        assert_int_equal(heap_blocks(), blocks);
    }
    close_scene(&untroubled);
    free(before.at);
    free(after.at);
    return skipped;
}

static void every_call_on_a_policy_survives_each_failed_allocation(void) {
    static const operation calls[] = {
#define CALL(function) {#function, function}
        CALL(choose),       CALL(choose_batch),  CALL(choose_top),  CALL(exploit),
        CALL(distribution), CALL(predict),       CALL(learn_batch), CALL(refit),
        CALL(add_arm),      CALL(retire_arm),    CALL(set_note),    CALL(effective_dimension),
        CALL(offer_arms),   CALL(offer_actions), CALL(make_clone),  CALL(load),
        CALL(evaluate),     CALL(merge),
    };
    size_t failures[COUNT(calls)] = {0};
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        cb_log *log = NULL;
        assert_ok(cb_log_create(cb_policy_space(self.policy), &log));
        assert_ok(cb_policy_set_note(self.policy, "a note"));
        for (size_t t = 0; t < 6; t++) {
            player_play(&self, 1);
            assert_ok(cb_decision_set_probability(self.decision, 0.5, CB_PROBABILITY_EXACT));
            assert_ok(cb_log_add(log, self.decision, (double)t));
        }
        if (each.kind < CB_SPACE_BOX && each.adapts) {
            assert_ok(cb_policy_retire_arm(self.policy, 1));
        }
        for (size_t i = 0; i < COUNT(calls); i++) {
            failures[i] += fail_each_allocation(&each, &self, log, calls[i]);
        }
        cb_log_destroy(log);
        player_free(&self);
    }
    for (size_t i = 0; i < COUNT(calls); i++) {
        note_case("%s, which never allocated", calls[i].name);
        assert_true(failures[i] > 0);
    }
}

/* These rounds include first samples, growth, refits and steps of forgetting. */
static void learning_survives_each_failed_allocation_in_each_early_round(void) {
    size_t failures = 0;
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 2);
        for (size_t t = 0; t < 12; t++) {
            player_choose(&self);
            failures += fail_each_allocation(&each, &self, NULL, (operation)CALL(learn));
            player_learn(&self);
        }
        player_free(&self);
    }
    assert_true(failures > 1000);
}

static void saving_and_loading_a_file_survive_each_failed_allocation(void) {
    const subject usual = {.algorithm = "auto", .kind = CB_SPACE_POINTS};
    player self = make_player(make_subject(&usual, "seed=0"), 3);
    player_play(&self, 10);
    assert_true(fail_each_allocation(&usual, &self, NULL, (operation)CALL(save_file)) > 0);
    assert_true(fail_each_allocation(&usual, &self, NULL, (operation)CALL(load_file)) > 0);
    assert_int_equal(remove(MODEL), 0);
    player_free(&self);
}

static void creating_a_policy_survives_each_failed_allocation(void) {
    for (subject each = {0}; next_variant(&each);) {
        cb_space *space = make_space(each.kind, 2);
        cb_options *options = make_options(each.options);
        size_t blocks = heap_blocks();
        bool failed = true;
        for (size_t skipped = 0; failed; skipped++) {
            cb_policy *policy = NULL;
            heap_fail_after(skipped);
            cb_status status = cb_policy_create(each.algorithm, space, options, &policy);
            failed = heap_stop_failing();
            assert_true(policy ? status == CB_OK : failed && status == CB_ERROR_MEMORY);
            cb_policy_destroy(policy);
            assert_int_equal(heap_blocks(), blocks);
        }
        cb_options_destroy(options);
        cb_space_destroy(space);
    }
}

/* Makes and uses one of every other handle, and stops at the first failure. */
static cb_status use_other_handles(void) {
    cb_space *spaces[4] = {NULL};
    cb_options *options = NULL;
    cb_decision *decision = NULL;
    cb_log *log = NULL;
    cb_features *features = NULL;
    cb_env *env = NULL;
    cb_evaluation *evaluations[2] = {NULL};
    double out[100];
    cb_status status = cb_space_create_arms(2, 3, &spaces[0]);
#define THEN(call) status = status == CB_OK ? (call) : status
    THEN(cb_space_create_points(2, 1, unit, 2, &spaces[1]));
    THEN(cb_space_create_grid(2, 1, unit, unit + 1, 3, &spaces[2]));
    THEN(cb_space_create_box(2, 1, unit, unit + 1, &spaces[3]));
    THEN(cb_options_create(&options));
    THEN(cb_features_create(2, options, &features));
    THEN(cb_features_gram(features, contexts, 2, contexts, 2, 2, out));
    THEN(cb_features_fourier(features, contexts, 1, 2, out, 100));
    THEN(cb_env_create("bump", options, &env));
    THEN(cb_decision_create(spaces[0], &decision));
    THEN(cb_log_create(spaces[0], &log));
    for (size_t t = 0; t < 20; t++) {
        out[t] = 0.5;
        THEN(cb_decision_set_arm(decision, contexts + t % 3, 2, t % 3));
        THEN(cb_decision_set_probability(decision, 0.5, CB_PROBABILITY_EXACT));
        THEN(cb_log_add(log, decision, (double)t));
        assert_true(status == CB_OK || cb_log_size(log) <= t);
    }
    THEN(cb_evaluate_uniform(log, spaces[0], &evaluations[0]));
    THEN(cb_evaluate_probabilities(log, out, 20, &evaluations[1]));
    for (size_t i = 0; i < COUNT(spaces); i++) {
        cb_space_destroy(spaces[i]);
    }
    cb_evaluation_destroy(evaluations[0]);
    cb_evaluation_destroy(evaluations[1]);
    cb_options_destroy(options);
    cb_decision_destroy(decision);
    cb_log_destroy(log);
    cb_features_destroy(features);
    cb_env_destroy(env);
    return status;
}

/* It has offers and positions, and no probabilities. */
static cb_status replay_a_bare_log(void) {
    cb_space *space = NULL;
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    cb_log *log = NULL;
    cb_evaluation *evaluation = NULL;
    cb_status status = cb_space_create_arms(0, 3, &space);
    THEN(cb_policy_create("auto", space, NULL, &policy));
    THEN(cb_decision_create(space, &decision));
    THEN(cb_decision_offer_arms(decision, (size_t[]){0, 1}, 2));
    THEN(cb_log_create(space, &log));
    for (size_t t = 0; t < 4; t++) {
        THEN(cb_decision_set_arm(decision, NULL, 0, t % 2));
        THEN(cb_decision_set_position(decision, t % 2));
        THEN(cb_log_add(log, decision, (double)t));
    }
    THEN(cb_evaluate_policy(log, policy, CB_TARGET_LEARNING, &evaluation));
    cb_evaluation_destroy(evaluation);
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return status;
}

static void every_other_handle_survives_each_failed_allocation(void) {
    cb_status (*const uses[])(void) = {use_other_handles, replay_a_bare_log};
    for (size_t i = 0; i < COUNT(uses); i++) {
        size_t blocks = heap_blocks(), skipped = 0;
        for (bool failed = true; failed; skipped++) {
            note_case("use %zu, allocation %zu", i, skipped);
            heap_fail_after(skipped);
            cb_status status = uses[i]();
            failed = heap_stop_failing();
            assert_true(status == CB_OK || (failed && status == CB_ERROR_MEMORY));
            assert_int_equal(heap_blocks(), blocks);
        }
        assert_true(skipped > 20);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(every_call_on_a_policy_survives_each_failed_allocation),
        case_test(learning_survives_each_failed_allocation_in_each_early_round),
        case_test(saving_and_loading_a_file_survive_each_failed_allocation),
        case_test(creating_a_policy_survives_each_failed_allocation),
        case_test(every_other_handle_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
