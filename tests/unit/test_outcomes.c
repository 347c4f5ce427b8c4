/* Outcomes, known values, baselines and ladders, on their way from the host to an algorithm. */
#include <stdlib.h>

#include "core/outcomes.h"
#include "support/box.h"
#include "support/codec.h"
#include "support/heap.h"

#define assert_wrong(call, text) assert_refused(call, CB_ERROR_ARGUMENT, text)

static const double context[] = {0.5}, costs[] = {1, 2, 3}, fees[] = {-0.1, -0.2, -0.3};

static player make_router(void) {
    player self = make_player(make_policy("auto", make_arms(1, 3), "seed=1"), 1);
    assert_ok(cb_policy_set_limit(self.policy, "spend", 2));
    assert_ok(cb_policy_set_limit(self.policy, "late", 0.5));
    return self;
}

/* NaN if the round lacks it. */
static double outcome_of(const cb_decision *decision, const char *name, bool is_known) {
    double value = NAN;
    bool was_known = !is_known;
    bool has = cbi_round_outcome(&decision->round, name, &value, &was_known);
    assert_int_equal(has, !isnan(value));
    assert_int_equal(was_known, is_known);
    return value;
}

static void a_round_keeps_its_outcomes_through_bytes_logs_and_tables(void) {
    player self = make_router();
    const cb_space *space = cb_policy_space(self.policy);
    cb_decision *decision = self.decision, *copy = make_decision(self.policy);
    cb_log *log = NULL;
    assert_ok(cb_log_create(space, &log));
    assert_ok(cb_decision_set_arm(decision, context, 1, 1));
    saved_bytes plain = save_decision(decision);
    assert_ok(cb_decision_offer_known(decision, "spend", fees, 2));
    assert_ok(cb_decision_offer_known(decision, NULL, fees, 3));
    assert_ok(cb_decision_offer_known(decision, "spend", costs, 3));
    assert_ok(cb_decision_set_arm(decision, context, 1, 2));
    assert_ok(cb_decision_set_outcome(decision, "late", 0));
    assert_ok(cb_decision_set_outcome(decision, "late", 1));
    saved_bytes saved = save_decision(decision);
    assert_ok(cb_log_add(log, decision, 1));

    /* Neither reaches the round that the log has. */
    assert_ok(cb_decision_set_outcome(decision, "late", 7));
    assert_ok(cb_decision_offer_known(decision, "spend", NULL, 0));
    assert_ok(cb_decision_offer_known(decision, NULL, NULL, 0));
    assert_ok(cb_decision_set_arm(decision, context, 1, 1));
    assert_same_bytes(save_decision(decision), plain);
    assert_ok(cb_log_add(log, decision, 0));

    cb_table *table = NULL;
    assert_ok(cb_table_of_log(space, log, &table));
    assert_ok(cb_log_add_table(log, table, 0, 2));
    for (size_t i = 0; i < 4; i++) {
        assert_ok(cb_log_round(log, i, copy, NULL));
        assert_same_bytes(save_decision(copy), i % 2 == 0 ? saved : plain);
    }
    assert_ok(cb_decision_load(copy, saved.at, saved.size));
    assert_true(outcome_of(copy, "late", false) == 1 && outcome_of(copy, "spend", true) == 3);
    assert_true(isnan(outcome_of(copy, "other", false)));
    assert_true(cbi_round_known_reward(&copy->round) == -0.3);
    const double *values = NULL;
    size_t count = 0;
    assert_string_equal(cb_decision_outcome(copy, 0, 1, &values, &count), "spend");
    assert_true(count == 3 && values[1] == 2);
    assert_null(cb_decision_outcome(copy, 1, 0, NULL, NULL));
    assert_ok(cb_policy_learn_batch(self.policy, log));
    free(plain.at);
    free(saved.at);
    cb_table_destroy(table);
    cb_log_destroy(log);
    cb_decision_destroy(copy);
    player_free(&self);
}

static void bad_outcomes_known_values_and_baselines_are_refused_by_name(void) {
    player self = make_router();
    cb_decision *decision = self.decision;
    assert_wrong(cb_decision_set_outcome(decision, "late", 1), "unset");
    assert_ok(cb_policy_choose(self.policy, context, 1, decision));
    saved_bytes round = save_decision(decision), policy = save_policy(self.policy);
    char name[CB_MAX_OUTCOME_LENGTH + 2] = "";
    memset(name, 'x', sizeof name - 1);
    assert_refused(cb_decision_set_outcome(decision, name, 1), CB_ERROR_LIMIT, "name");
    assert_wrong(cb_decision_set_outcome(decision, "", 1), "name");
    assert_wrong(cb_decision_set_outcome(decision, NULL, 1), "outcome is NULL");
    assert_wrong(cb_decision_set_outcome(decision, "late", NAN), "late");
    assert_wrong(cb_policy_set_limit(self.policy, "late", NAN), "most");
    assert_wrong(cb_decision_offer_known(decision, "spend", (double[]){1, NAN}, 2), "spend[1]");
    assert_wrong(cb_decision_offer_known(decision, "spend", NULL, 3), "spend");
    assert_ok(cb_decision_offer_arms(decision, (size_t[]){2, 0}, 2));
    assert_ok(cb_decision_offer_known(decision, "spend", costs, 2));
    assert_wrong(cb_policy_choose(self.policy, context, 1, decision), "\"spend\" has 2 values");
    assert_wrong(cb_decision_set_arm(decision, context, 1, 2), "\"spend\" has 2 values");
    assert_ok(cb_decision_offer_known(decision, "spend", costs, 3));
    assert_ok(cb_decision_offer_baseline(decision, 1, NULL, 0));
    assert_wrong(cb_policy_choose(self.policy, context, 1, decision), "arm 1, is not on offer");
    assert_same_bytes(save_decision(decision), round);
    assert_same_bytes(save_policy(self.policy), policy);
    for (int i = 0; i < CB_MAX_LIMITS; i++) {
        assert_ok(cb_decision_set_outcome(decision, (char[]){(char)('a' + i), 0}, 1));
    }
    assert_refused(cb_decision_set_outcome(decision, "ninth", 1), CB_ERROR_LIMIT, "\"ninth\"");
    free(round.at);
    free(policy.at);
    player_free(&self);
}

static void an_outcome_with_no_limit_is_refused_by_every_algorithm(void) {
    for (int has_limits = 0; has_limits < 2; has_limits++) {
        cb_status refusal = has_limits ? CB_ERROR_ARGUMENT : CB_ERROR_UNSUPPORTED;
        player self =
            make_player(make_policy(has_limits ? "auto" : "linucb", make_arms(1, 3), "seed=1"), 1);
        player_choose(&self);
        saved_bytes before = save_policy(self.policy);
        assert_ok(cb_decision_set_outcome(self.decision, "lost", 1));
        assert_refused(cb_policy_learn(self.policy, self.decision, 1), refusal, "\"lost\"");
        assert_ok(cb_decision_offer_known(self.decision, "fee", costs, 3));
        assert_refused(cb_policy_choose(self.policy, context, 1, self.decision), refusal,
                       "\"fee\"");
        assert_same_bytes(save_policy(self.policy), before);
        free(before.at);
        player_free(&self);
    }
}

static void trust_refuses_an_outcome_with_no_limit(void) {
    player self = make_player(make_policy("trust", make_box(1, 3, 0, 1), "seed=1"), 1);
    assert_ok(cb_policy_set_limit(self.policy, "late", 0.5));
    player_choose(&self);
    saved_bytes before = save_policy(self.policy);
    assert_ok(cb_decision_set_outcome(self.decision, "late", 1));
    assert_ok(cb_decision_set_outcome(self.decision, "lost", 1));
    assert_wrong(cb_policy_learn(self.policy, self.decision, 1), "\"lost\"");
    assert_same_bytes(save_policy(self.policy), before);
    free(before.at);
    player_free(&self);
}

static void a_merge_brings_the_outcomes_of_rounds(void) {
    player self = make_router(), other = make_router();
    for (size_t arm = 0; arm < 3; arm++) {
        assert_ok(cb_decision_offer_known(other.decision, "spend", costs, 3));
        assert_ok(cb_decision_set_arm(other.decision, context, 1, arm));
        assert_ok(arm > 0 ? cb_decision_set_outcome(other.decision, "late", (double)arm) : CB_OK);
        assert_ok(cb_policy_learn(other.policy, other.decision, 1));
    }
    assert_ok(cb_policy_merge(self.policy, other.policy, NULL));
    assert_int_equal(cb_policy_rounds(self.policy), 3);
    for (size_t i = 0; i < 2; i++) {
        double mean = 0;
        assert_ok(cb_policy_limit(self.policy, i, NULL, NULL, &mean));
        assert_close(mean, i == 0 ? 2 : 1.5, 1e-12);
    }
    player_free(&self);
    player_free(&other);
}

static void play_stated_round(player *self) {
    double varying[] = {1, 2, 3 + cbi_random_uniform(&self->random)};
    assert_ok(cb_decision_offer_known(self->decision, "spend", varying, 3));
    assert_ok(cb_decision_offer_known(self->decision, NULL, fees, 3));
    assert_ok(cb_decision_offer_baseline(self->decision, 0, NULL, 0));
    player_choose(self);
    assert_true(outcome_of(self->decision, "spend", true) ==
                varying[cb_decision_arm(self->decision)]);
    assert_true(isnan(outcome_of(self->decision, "late", false)));
    assert_ok(cb_decision_set_outcome(self->decision, "late", 1));
    assert_ok(cb_decision_set_outcome(self->decision, "spend", 1));
}

static void steady_rounds_with_outcomes_allocate_nothing(void) {
    player self = make_router();
    size_t before = 0;
    for (int round = 0; round < 40; round++) {
        before = round == 8 ? heap_allocations() : before;
        play_stated_round(&self);
    }
    assert_int_equal(heap_allocations(), before);
    player_free(&self);
}

static void running_out_of_memory_leaks_nothing(void) {
    player self = make_router();
    play_stated_round(&self);
    cb_policy *knobs = make_policy("auto", make_codec(), "seed=1");
    saved_bytes round = save_decision(self.decision), model = save_policy(knobs);
    bool failed = true;
    for (size_t skipped = 0; failed; skipped++) {
        size_t blocks = heap_blocks();
        cb_decision *decision = make_decision(self.policy);
        cb_policy *loaded = NULL;
        heap_fail_after(skipped);
        cb_status status = cb_decision_load(decision, round.at, round.size);
        status = status == CB_OK ? cb_policy_load(model.at, model.size, &loaded) : status;
        failed = heap_stop_failing();
        assert_int_equal(status, failed ? CB_ERROR_MEMORY : CB_OK);
        cb_policy_destroy(loaded);
        cb_decision_destroy(decision);
        assert_int_equal(heap_blocks(), blocks);
    }
    free(round.at);
    free(model.at);
    cb_policy_destroy(knobs);
    player_free(&self);
}

static player make_seller(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(1, 1, 10, &space));
    return make_player(make_policy("auto", space, "seed=1"), 1);
}

static void a_ladder_gives_one_of_its_prices_with_its_chance(void) {
    player self = make_seller();
    cb_decision *decision = self.decision;
    const double ladder[] = {7, 3};
    assert_ok(cb_decision_offer_known(decision, NULL, fees, 2));
    assert_refused(cb_policy_choose(self.policy, context, 1, decision), CB_ERROR_UNSUPPORTED,
                   "offer a ladder");
    assert_ok(cb_decision_offer_known(decision, NULL, NULL, 0));
    assert_ok(cb_decision_offer_actions(decision, (double[]){3, 11}, 2, 1));
    assert_wrong(cb_policy_choose(self.policy, context, 1, decision),
                 "price 1 of the ladder is 11");
    assert_ok(cb_decision_offer_actions(decision, ladder, 2, 1));
    assert_ok(cb_decision_offer_baseline(decision, 0, &(double){4}, 1));
    assert_wrong(cb_policy_choose(self.policy, context, 1, decision), "baseline is not on offer");
    assert_ok(cb_decision_offer_baseline(decision, SIZE_MAX, NULL, 0));
    for (int round = 0; round < 30; round++) {
        double chances[2];
        assert_ok(cb_policy_distribution(self.policy, context, 1, decision, chances, 2));
        assert_ok(cb_policy_choose(self.policy, context, 1, decision));
        saved_bytes saved = save_decision(decision);
        assert_ok(cb_decision_load(decision, saved.at, saved.size));
        free(saved.at);
        size_t rung = cb_decision_arm(decision);
        assert_true(rung < 2 && *cb_decision_action(decision) == ladder[rung]);
        assert_int_equal(cb_decision_probability_kind(decision), CB_PROBABILITY_EXACT);
        assert_close(cb_decision_probability(decision), chances[rung], 1e-12);
        assert_close(chances[0] + chances[1], 1, 1e-12);
        assert_ok(cb_policy_learn(self.policy, decision, round % 2 * ladder[rung]));
    }
    player_free(&self);
}

static void a_log_of_ladders_is_judged_as_one_of_candidates(void) {
    player self = make_seller();
    const cb_space *space = cb_policy_space(self.policy);
    const double ladder[] = {2, 4, 9};
    cb_log *log = NULL;
    assert_ok(cb_log_create(space, &log));
    assert_ok(cb_decision_offer_actions(self.decision, ladder, 3, 1));
    assert_ok(cb_decision_offer_baseline(self.decision, 1, NULL, 0));
    for (size_t i = 0; i < 200; i++) {
        double price = ladder[i % 4 % 3];
        assert_ok(cb_decision_set_action(self.decision, context, 1, &price, 1));
        assert_ok(cb_decision_set_probability(self.decision, price == 2 ? 0.5 : 0.25,
                                              CB_PROBABILITY_EXACT));
        assert_ok(cb_log_add(log, self.decision, price < 9 ? price : 0));
    }
    cb_table *table = NULL;
    assert_ok(cb_table_of_log(space, log, &table));
    assert_ok(cb_log_add_table(log, table, 0, 200));
    cb_evaluation *found[2] = {NULL};
    assert_ok(cb_evaluate_uniform(log, space, &found[0]));
    assert_ok(cb_evaluate_baseline(log, space, &found[1]));
    for (size_t i = 0; i < 2; i++) {
        double value = 0;
        assert_ok(cb_evaluation_estimate(found[i], CB_ESTIMATOR_IPS, 0.95, &value, NULL, NULL));
        assert_close(value, i == 0 ? 2 : 4, 1e-9);
        cb_evaluation_destroy(found[i]);
    }
    assert_ok(cb_decision_set_action(self.decision, context, 1, &(double){5}, 1));
    assert_ok(cb_log_add(log, self.decision, 0));
    assert_refused(cb_evaluate_uniform(log, space, found), CB_ERROR_UNSUPPORTED, "0 and 400");
    cb_table_destroy(table);
    cb_log_destroy(log);
    player_free(&self);
}

static void a_target_with_no_limit_is_judged_on_a_log_with_outcomes(void) {
    player self = make_router();
    cb_policy *target = make_policy("auto", make_arms(1, 3), "seed=1");
    assert_ok(cb_policy_retire_arm(target, 0)); /* the baseline */
    cb_log *log = NULL;
    assert_ok(cb_log_create(cb_policy_space(target), &log));
    for (size_t i = 0; i < 120; i++) {
        play_stated_round(&self);
        assert_ok(cb_decision_set_arm(self.decision, context, 1, i % 3));
        assert_ok(cb_decision_set_outcome(self.decision, "late", 1));
        assert_ok(cb_decision_set_probability(self.decision, 1.0 / 3, CB_PROBABILITY_EXACT));
        assert_ok(cb_log_add(log, self.decision, 1));
    }
    cb_evaluation *found = NULL;
    assert_ok(cb_evaluate_policy(log, target, CB_TARGET_LEARNING, &found));
    assert_between((double)cb_evaluation_rounds_learned(found), 20, 70);
    cb_evaluation_destroy(found);
    cb_log_destroy(log);
    cb_policy_destroy(target);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_round_keeps_its_outcomes_through_bytes_logs_and_tables),
        case_test(bad_outcomes_known_values_and_baselines_are_refused_by_name),
        case_test(an_outcome_with_no_limit_is_refused_by_every_algorithm),
        case_test(trust_refuses_an_outcome_with_no_limit),
        case_test(a_merge_brings_the_outcomes_of_rounds),
        case_test(steady_rounds_with_outcomes_allocate_nothing),
        case_test(running_out_of_memory_leaks_nothing),
        case_test(a_ladder_gives_one_of_its_prices_with_its_chance),
        case_test(a_log_of_ladders_is_judged_as_one_of_candidates),
        case_test(a_target_with_no_limit_is_judged_on_a_log_with_outcomes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
