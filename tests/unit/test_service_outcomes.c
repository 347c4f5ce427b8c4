/* A service with limits, knobs or ladders. */
#include <unistd.h>

#include "core/knobs.h"
#include "support/box.h"
#include "support/codec.h"
#include "support/shop.h"

static player make_limited(void) {
    remove_journal();
    player self = make_player(make_policy("auto", make_arms(1, 3), "seed=1"), 1);
    assert_ok(cb_policy_set_limit(self.policy, "late", 50));
    return self;
}

static void assert_limit(cb_service *service, size_t index, double most, double mean) {
    cb_policy *policy = NULL;
    double found[2];
    assert_ok(cb_service_policy(service, &policy));
    assert_ok(cb_policy_limit(policy, index, NULL, &found[0], &found[1]));
    assert_close(found[0], most, 0);
    assert_close(found[1], mean, 1e-9);
    cb_policy_destroy(policy);
}

/* Rounds 0 to 99 have their numbers as outcomes, and round 100 has none. Round 0 stays open, and
 * so is set aside; round 1 is cancelled. */
static void play_hundred(cb_service *service, player *self) {
    for (size_t i = 0; i <= 100; i++) {
        serve(service, self, i, 0);
        for (size_t turn = 0; turn < 2 && i < 100; turn++) {
            assert_ok(cb_service_set_outcome(service, id_of(i).text, "late", (double)(i * turn)));
        }
        if (i > 0) {
            assert_ok(i == 1 ? cb_service_cancel(service, "1")
                             : cb_service_reward(service, id_of(i).text, 1));
        }
    }
}

static const double MEAN_OF_HUNDRED = 4949.0 / 99;

static void outcomes_are_learned_with_their_rounds(void) {
    player self = make_limited();
    cb_service *service = make_service(self.policy, NULL, "timeout=10");
    play_hundred(service, &self);
    assert_refused(cb_service_set_outcome(service, "0", "lost", 1), CB_ERROR_ARGUMENT, "\"lost\"");
    assert_refused(cb_service_set_outcome(service, "0", "late", NAN), CB_ERROR_ARGUMENT, "late");
    assert_refused(cb_service_set_outcome(service, "2", "late", 1), CB_ERROR_REPEATED_ID, "\"2\"");
    assert_refused(cb_service_set_outcome(service, "x", "late", 1), CB_ERROR_UNKNOWN_ID, "\"x\"");
    assert_ok(cb_service_step(service, 1));
    assert_ok(cb_service_step(service, 11));
    assert_int_equal(rounds_learned(service), 100);
    assert_limit(service, 0, 50, MEAN_OF_HUNDRED);
    cb_service_destroy(service);
    player_free(&self);
}

static void outcomes_and_bounds_survive_a_kill(void) {
    if (!HAVE_JOURNAL) {
        skip();
    }
    player self = make_limited();
    pid_t child = start_child();
    if (child == 0) {
        cb_service *service = make_service(self.policy, JOURNAL, "timeout=10");
        assert_ok(cb_service_set_limit(service, "late", 60));
        play_hundred(service, &self);
        assert_ok(cb_service_set_outcome(service, "0", "late", 7));
        assert_ok(cb_service_sync(service));
        assert_ok(cb_service_set_outcome(service, "0", "late", 99));
        assert_ok(cb_service_sync(service));
        _exit(0);
    }
    assert_child_succeeds(child);
    /* The second opening finds round 0 among the checkpoint's stragglers. */
    cb_service_destroy(make_service(NULL, JOURNAL, ""));
    cb_service *service = make_service(NULL, JOURNAL, "");
    assert_ok(cb_service_reward(service, "0", 1));
    assert_ok(cb_service_step(service, 1));
    assert_limit(service, 0, 60, MEAN_OF_HUNDRED + 1);
    cb_service_destroy(service);
    cb_log *log = read_journal_log();
    for (size_t i = 0; i < 100; i++) {
        const double *value = NULL;
        assert_ok(cb_log_round(log, i, self.decision, NULL));
        cb_decision_outcome(self.decision, 0, 0, &value, NULL);
        assert_true(i == 99 ? !value : value && *value == (i == 0 ? 99 : (double)i + 1));
    }
    cb_log_destroy(log);
    player_free(&self);
}

static void a_limit_may_be_added_and_a_deployed_policy_inherits_it(void) {
    player self = make_player(make_policy("auto", make_arms(1, 3), "seed=1"), 1);
    cb_service *service = make_service(self.policy, NULL, "");
    serve(service, &self, 0, 0);
    assert_refused(cb_service_set_outcome(service, "0", "spend", 3), CB_ERROR_ARGUMENT, "no limit");
    assert_ok(cb_service_set_limit(service, "spend", 2));
    assert_ok(cb_service_set_outcome(service, "0", "spend", 3));
    assert_ok(cb_policy_set_limit(self.policy, "late", 1));
    assert_ok(cb_service_deploy(service, self.policy));
    assert_ok(cb_service_set_outcome(service, "0", "late", 0.25));
    assert_ok(cb_service_reward(service, "0", 1));
    assert_ok(cb_service_step(service, 1));
    assert_limit(service, 0, 1, 0.25);
    assert_limit(service, 1, 2, 3);
    cb_service_destroy(service);
    player_free(&self);
}

/* Nothing is learned, so the policy's chances stay as they are. */
static void check_holdout(player *self, const double *baseline, size_t dim, size_t count) {
    const double context[] = {0.5};
    cb_service *service =
        make_service(self->policy, NULL, count > 1 ? "holdout=0.3 floor=0.2" : "holdout=0.3");
    assert_ok(cb_decision_offer_baseline(self->decision, 0, baseline, dim));
    for (size_t i = 0; i < 200; i++) {
        double chances[3];
        int held_out = 0;
        assert_ok(cb_service_choose(service, id_of(i).text, 0, context, 1, self->decision));
        assert_ok(cb_policy_distribution(self->policy, context, 1, self->decision, chances, count));
        double own =
            count > 1 ? 0.8 * chances[cb_decision_arm(self->decision)] + 0.2 / 3 : *chances;
        bool agrees = cbi_settings_equal(cb_decision_action(self->decision), baseline, dim);
        assert_close(cb_decision_probability(self->decision), 0.3 * agrees + 0.7 * own, 1e-12);
        cb_decision_holdout(self->decision, &held_out);
        assert_true(agrees || !held_out);
    }
    assert_between(counter(service, "held_out"), 35, 85);
    for (size_t i = 0; i < 200; i++) {
        assert_ok(cb_service_reward(service, id_of(i).text, 0));
    }
    assert_ok(cb_service_step(service, 1));
    assert_int_equal(rounds_learned(service), 200);
    cb_service_destroy(service);
    player_free(self);
}

static void a_holdout_of_knobs_has_exact_probabilities(void) {
    player self = make_player(make_policy("auto", make_codec(), "seed=1"), 1);
    check_holdout(&self, (double[]){NAN, 1, NAN, NAN}, CODEC_KNOBS, 1);
}

static void a_holdout_and_a_floor_on_a_ladder_have_exact_probabilities(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(1, 1, 10, &space));
    player self = make_player(make_policy("auto", space, "seed=1"), 1);
    assert_ok(cb_decision_offer_actions(self.decision, (double[]){2, 4, 8}, 3, 1));
    check_holdout(&self, &(double){4}, 1, 3);
}

static void trust_hears_of_outcomes_and_baselines_through_a_service(void) {
    const double context[] = {0.5}, rule[] = {0.2, 0.9, 0.6};
    player self = make_player(make_policy("auto", make_box(1, 3, 0, 1), "seed=1"), 1);
    cb_service *service = make_service(self.policy, NULL, "holdout=0.3");
    assert_ok(cb_service_set_limit(service, "late", 60));
    assert_ok(cb_decision_offer_baseline(self.decision, 0, rule, 3));
    for (size_t i = 0; i < 12; i++) {
        assert_ok(cb_service_choose(service, id_of(i).text, 0, context, 1, self.decision));
        for (size_t j = 0; j < 3; j++) {
            assert_close(cb_decision_action(self.decision)[j], rule[j], 0.1);
        }
        assert_ok(cb_service_set_outcome(service, id_of(i).text, "late", (double)i));
        assert_ok(cb_service_reward(service, id_of(i).text, 1));
        assert_ok(cb_service_step(service, 0));
    }
    assert_ok(cb_service_step(service, 1));
    assert_limit(service, 0, 60, 5.5);
    cb_service_destroy(service);
    player_free(&self);
}

static void a_policy_with_other_knobs_is_not_deployed(void) {
    cb_policy *policies[2];
    for (size_t i = 0; i < 2; i++) {
        cb_space *space = make_codec();
        assert_ok(cb_space_add_choice(space, "hash", (const char *[]){i ? "crc" : "xxh"}, 1));
        policies[i] = make_policy("auto", space, "seed=1");
    }
    cb_service *service = make_service(policies[0], NULL, "");
    assert_refused(cb_service_deploy(service, policies[1]), CB_ERROR_ARGUMENT, "knob \"hash\"");
    assert_ok(cb_service_deploy(service, policies[0]));
    cb_service_destroy(service);
    cb_policy_destroy(policies[0]);
    cb_policy_destroy(policies[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(outcomes_are_learned_with_their_rounds),
        case_test(outcomes_and_bounds_survive_a_kill),
        case_test(a_limit_may_be_added_and_a_deployed_policy_inherits_it),
        case_test(a_holdout_of_knobs_has_exact_probabilities),
        case_test(a_holdout_and_a_floor_on_a_ladder_have_exact_probabilities),
        case_test(trust_hears_of_outcomes_and_baselines_through_a_service),
        case_test(a_policy_with_other_knobs_is_not_deployed),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
