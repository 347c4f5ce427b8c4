/* A service with no journal, stepped by its host. */
#include <stdlib.h>
#include <string.h>

#include "support/shop.h"
#include "support/subjects.h"

static player make_arms_player(size_t arms, const char *options) {
    return make_player(make_policy("auto", make_arms(1, arms), "%s", options), 1);
}

static void assert_same_mean(cb_service *service, const player *self) {
    cb_policy *learned = NULL;
    double expected, actual;
    assert_ok(cb_service_policy(service, &learned));
    assert_ok(cb_policy_predict(self->policy, self->decision, &expected, NULL));
    assert_ok(cb_policy_predict(learned, self->decision, &actual, NULL));
    assert_close(actual, expected, 1e-9);
    cb_policy_destroy(learned);
}

static void rewards_in_any_order_teach_what_the_policy_learns_in_the_order_of_choice(void) {
    enum { BATCH = 10, BATCHES = 4 };
    for (subject each = {0}; next_subject(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        cb_service *service = make_service(self.policy, NULL, "max_waiting=20000");
        for (size_t first = 0; first < BATCH * BATCHES; first += BATCH) {
            double rewards[BATCH];
            for (size_t i = 0; i < BATCH; i++) {
                serve(service, &self, first + i, 0);

                rewards[i] = player_learn(&self);
            }
            for (size_t i = 0; i < BATCH; i++) {
                assert_ok(cb_service_reward(service, id_of(first + i * 7 % BATCH).text,
                                            rewards[i * 7 % BATCH]));
            }
            assert_ok(cb_service_step(service, 0));
        }
        assert_int_equal(rounds_learned(service), BATCH * BATCHES);
        if (each.predicts) {
            assert_same_mean(service, &self);
        }
        cb_service_destroy(service);
        player_free(&self);
    }
}

static void repeated_unknown_and_expired_ids_each_have_a_status_and_teach_nothing(void) {
    player self = make_arms_player(3, "");
    cb_service *service = make_service(self.policy, NULL, "timeout=10 default_reward=-1");
    serve(service, &self, 1, 100);
    serve(service, &self, 2, 100);
    serve(service, &self, 3, 105);
    saved_bytes before = save_decision(self.decision);
    assert_refused(cb_service_choose(service, "1", 105, &(double){0.5}, 1, self.decision),
                   CB_ERROR_REPEATED_ID, "\"1\"");
    assert_same_bytes(save_decision(self.decision), before);
    free(before.at);
    assert_ok(cb_service_reward(service, "1", 5));
    for (int pass = 0; pass < 2; pass++) {
        assert_refused(cb_service_reward(service, "1", 5), CB_ERROR_REPEATED_ID, "already");
        assert_refused(cb_service_reward(service, "9", 5), CB_ERROR_UNKNOWN_ID, "\"9\"");
        assert_ok(cb_service_step(service, 110));
        assert_refused(cb_service_reward(service, "2", 5), CB_ERROR_EXPIRED_ID, "timed out");
    }
    assert_int_equal(rounds_learned(service), 2);
    const double expected[] = {3, 1, 1, 2, 1};
    const char *const names[] = {"rounds", "rewarded", "expired", "mean_reward", "waiting"};
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_close(counter(service, names[i]), expected[i], 0);
    }
    assert_ok(cb_service_step(service, 114));
    assert_close(counter(service, "predictor_age"), 4, 0);
    cb_service_destroy(service);
    player_free(&self);
}

static void a_stray_time_ends_no_wait_and_a_clock_that_stays_behind_is_believed(void) {
    player self = make_arms_player(3, "");
    cb_service *service = make_service(self.policy, NULL, "timeout=10");
    serve(service, &self, 0, 1000);
    serve(service, &self, 1, 0);
    assert_refused(cb_service_choose(service, "x", 5000, NULL, 0, self.decision), CB_ERROR_ARGUMENT,
                   "context_dim");
    assert_ok(cb_service_step(service, 1001));
    assert_ok(cb_service_step(service, 50));
    assert_ok(cb_service_step(service, 59));
    assert_close(counter(service, "waiting"), 2, 0);
    serve(service, &self, 2, 60);
    assert_ok(cb_service_step(service, 69));
    assert_int_equal(rounds_learned(service), 0);
    assert_ok(cb_service_step(service, 70));
    assert_int_equal(rounds_learned(service), 3);
    cb_service_destroy(service);
    player_free(&self);
}

static void early_clicks_wait_for_the_silences_around_them(void) {
    player self = make_player(make_policy("linucb", make_arms(0, 1), "lambda=1e-3"), 1);
    cb_service *service = make_service(self.policy, NULL, "timeout=500");
    for (size_t round = 0; round < 1000; round++) {
        serve(service, &self, round, (double)round);
        if (round % 10 == 5) {
            assert_ok(cb_service_reward(service, id_of(round).text, 1));
        }
        assert_ok(cb_service_step(service, (double)round));
    }
    cb_policy *learned = NULL;
    double mean = NAN;
    assert_ok(cb_service_policy(service, &learned));
    assert_int_equal(cb_policy_rounds(learned), 500);
    assert_ok(cb_policy_predict(learned, self.decision, &mean, NULL));
    assert_close(mean, 0.1, 0.002);
    assert_close(counter(service, "lag"), 50, 0);
    assert_close(counter(service, "mean_reward"), 0.1, 1e-12);
    cb_policy_destroy(learned);
    cb_service_destroy(service);
    player_free(&self);
}

static void with_the_hosts_clock_a_round_is_as_old_as_its_choice(void) {
    player self = make_player(make_policy("linucb", make_arms(1, 2), "clock=host forget=0.9"), 1);
    cb_service *service = make_service(self.policy, NULL, "");
    for (size_t round = 0; round < 20; round++) {
        serve(service, &self, round, 1000 + 3 * (double)round);
        assert_ok(round > 0 ? cb_policy_advance_clock(self.policy, 3) : CB_OK);
        assert_ok(cb_service_reward(service, id_of(round).text, player_learn(&self)));
    }
    assert_ok(cb_service_step(service, 1500));
    assert_same_mean(service, &self);
    cb_service_destroy(service);
    player_free(&self);
}

static void at_the_cap_every_round_is_served_and_those_not_kept_stay_unknown(void) {
    player self = make_arms_player(3, "");
    cb_service *service = make_service(self.policy, NULL, "max_waiting=20000 timeout=10");
    double memory = counter(service, "memory");
    for (size_t lap = 0; lap < 5; lap++) {
        double kept_before = counter(service, "rounds") - counter(service, "dropped");
        for (size_t round = 0; round < 200; round++) {
            serve(service, &self, 200 * lap + round, 20.0 * (double)lap);
        }
        assert_true(lap > 0 || counter(service, "memory") <= memory + 20000);
        double waiting = counter(service, "waiting"), known = 0;
        assert_between(waiting, 40, 100);
        for (size_t round = 0; round < 200; round++) {
            cb_status status = cb_service_reward(service, id_of(200 * lap + round).text, 1);
            assert_true(status == CB_OK || (round > 0 && status == CB_ERROR_UNKNOWN_ID));
            known += status == CB_OK;
        }
        assert_close(known, waiting, 0);
        assert_int_equal(rounds_learned(service), kept_before);
        assert_ok(cb_service_step(service, 20.0 * (double)lap + 10));
    }
    assert_refused(cb_service_reward(service, "0", 1), CB_ERROR_UNKNOWN_ID, "recent");
    cb_service_destroy(service);
    player_free(&self);
}

/* Every arm has paid alike, so each predictor gives each a tenth. */
static void predictors_that_are_published_one_after_another_never_repeat_their_draws(void) {
    enum { ARMS = 10, ROUNDS = 3000 };
    player self = make_player(make_policy("linucb", make_arms(0, ARMS), "adapt=off beta=0"), 1);
    cb_service *service = make_service(self.policy, NULL, "");
    double shares[ARMS] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        serve(service, &self, round, 0);
        assert_close(cb_decision_probability(self.decision), 0.1, 1e-12);
        shares[cb_decision_arm(self.decision)] += 1.0 / ROUNDS;
        assert_ok(cb_service_reward(service, id_of(round).text, 0));
        assert_ok(cb_service_step(service, 0));
    }
    for (size_t arm = 0; arm < ARMS; arm++) {
        assert_close(shares[arm], 0.1, 0.02);
    }
    cb_service_destroy(service);
    player_free(&self);
}

static double floor_after_play(const char *options, double noise) {
    player self = make_player(make_policy("linucb", make_arms(0, 4), "%s", options), 1);
    cb_service *service = make_service(self.policy, NULL, "");
    for (size_t round = 0; round < 5000; round++) {
        serve(service, &self, round, 0);
        assert_int_equal(cb_decision_probability_kind(self.decision), CB_PROBABILITY_EXACT);
        assert_between(cb_decision_probability(self.decision), counter(service, "floor") / 4,
                       1 - 1e-5);
        double reward =
            (cb_decision_arm(self.decision) == 2) + noise * cbi_random_normal(&self.random);
        assert_ok(cb_service_reward(service, id_of(round).text, reward));
        assert_ok(round % 10 ? CB_OK : cb_service_step(service, 0));
    }
    double floor = counter(service, "floor");
    cb_service_destroy(service);
    player_free(&self);
    return floor;
}

static void uniform_play_is_rare_where_it_costs_much_unless_the_host_sets_its_share(void) {
    assert_between(floor_after_play("", 0.05), 1e-4, 5e-3);
    assert_close(floor_after_play("", 3), 0.05, 0);
    assert_close(floor_after_play("floor=0.2", 0.05), 0.2, 0);
}

static void a_floor_is_in_the_frequencies_the_probabilities_and_the_distribution(void) {
    enum { DRAWS = 1500 };
    for (subject each = {0}; next_discrete_subject(&each);) {
        player self = make_player(make_subject(&each, "floor=0.4"), 1);
        player_play(&self, 20);
        double stated[SUBJECT_ARMS], seen[SUBJECT_ARMS] = {0};
        assert_ok(cb_policy_distribution(self.policy, self.context, self.context_dim, self.decision,
                                         stated, SUBJECT_ARMS));
        for (int draw = 0; draw < DRAWS; draw++) {
            assert_ok(cb_policy_choose(self.policy, self.context, self.context_dim, self.decision));
            assert_close(cb_decision_probability(self.decision),
                         stated[cb_decision_arm(self.decision)], 1e-12);
            seen[cb_decision_arm(self.decision)] += 1.0 / DRAWS;
        }
        for (size_t arm = 0; arm < SUBJECT_ARMS; arm++) {
            assert_between(stated[arm], 0.1, 0.7 + 1e-12);
            assert_close(seen[arm], stated[arm], 0.045);
        }
        player_free(&self);
    }
}

static void each_slot_of_a_slate_waits_under_its_own_id(void) {
    player self = make_arms_player(5, "");
    cb_service *service = make_service(self.policy, NULL, "timeout=1");
    cb_decision *slots[] = {self.decision, make_decision(self.policy)};
    assert_refused(
        cb_service_choose_top(service, (const char *[]){"a", "a"}, 0, &(double){1}, 1, slots, 2),
        CB_ERROR_REPEATED_ID, "\"a\"");
    assert_ok(
        cb_service_choose_top(service, (const char *[]){"a", "b"}, 0, &(double){1}, 1, slots, 2));
    assert_int_not_equal(cb_decision_arm(slots[0]), cb_decision_arm(slots[1]));
    assert_ok(cb_service_reward(service, "b", 1));
    assert_ok(cb_service_step(service, 1));
    assert_int_equal(rounds_learned(service), 2);
    assert_close(counter(service, "mean_reward"), 0.5, 0);
    cb_decision_destroy(slots[1]);
    cb_service_destroy(service);
    player_free(&self);
}

static void records_are_served_as_contexts_and_as_candidates(void) {
    enum { ITEMS = 20, ROUNDS = 1500 };
    cb_space *space = NULL;
    cb_record *visitor = NULL, *items[ITEMS];
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    cb_policy *policy = make_policy("auto", space, "seed=1");
    cb_decision *decision = make_decision(policy);
    cb_service *service = make_service(policy, NULL, "");
    assert_ok(cb_record_create(&visitor));
    for (size_t i = 0; i < ITEMS; i++) {
        assert_ok(cb_record_create(&items[i]));
        assert_ok(cb_record_add_category(items[i], "item", id_of(i).text));
    }
    assert_ok(cb_decision_offer_records(decision, (const cb_record *const *)items, ITEMS));
    double late_hits = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_ok(cb_record_clear(visitor));
        assert_ok(cb_record_add_category(visitor, "country", round % 2 ? "fr" : "jp"));
        assert_ok(cb_decision_offer_context(decision, visitor));
        assert_ok(cb_service_choose(service, id_of(round).text, 0, NULL, CB_RECORD, decision));
        bool hit = cb_decision_arm(decision) == 3 + round % 2;
        late_hits += round >= ROUNDS - 200 && hit;
        assert_ok(cb_service_reward(service, id_of(round).text, hit));
        assert_ok(round % 10 ? CB_OK : cb_service_step(service, 0));
    }
    assert_between(late_hits / 200, 0.85, 1);
    for (size_t i = 0; i < ITEMS; i++) {
        cb_record_destroy(items[i]);
    }
    cb_record_destroy(visitor);
    cb_service_destroy(service);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_round_that_the_policy_refuses_is_counted_and_does_not_stop_the_rest(void) {
    player self = make_player(make_policy("bgd", make_space(CB_SPACE_BOX, 1), "seed=1"), 1);
    cb_service *service = make_service(self.policy, NULL, "");
    for (size_t round = 0; round < 3; round++) {
        serve(service, &self, round, 0);
        assert_ok(cb_service_reward(service, id_of(round).text, round == 1 ? 1e50 : 1));
    }
    assert_ok(cb_service_step(service, 0));
    assert_int_equal(rounds_learned(service), 2);
    assert_close(counter(service, "refused"), 1, 0);
    cb_service_destroy(service);
    player_free(&self);
}

static void bad_arguments_are_refused_by_name_and_keep_no_round(void) {
    player self = make_arms_player(3, "");
    cb_service *service = NULL;
    assert_refused(try_service(NULL, NULL, "", &service), CB_ERROR_ARGUMENT, "policy is NULL");
    assert_refused(try_service(self.policy, NULL, "beta=1", &service), CB_ERROR_OPTION, "beta");
    assert_refused(try_service(self.policy, NULL, "max_journal=1e7", &service), CB_ERROR_OPTION,
                   "folder");
    service = make_service(self.policy, NULL, "");
    char long_id[CB_MAX_ID_LENGTH + 2] = "";
    memset(long_id, 'x', CB_MAX_ID_LENGTH + 1);
    double x = 0;
    assert_refused(cb_service_choose(service, long_id, 0, &x, 1, self.decision), CB_ERROR_LIMIT,
                   "id's length");
    assert_refused(cb_service_choose(service, "", 0, &x, 1, self.decision), CB_ERROR_ARGUMENT,
                   "id's length");
    assert_refused(cb_service_choose(service, "a", NAN, &x, 1, self.decision), CB_ERROR_ARGUMENT,
                   "now");
    assert_refused(cb_service_choose(service, "a", 0, &x, 2, self.decision), CB_ERROR_ARGUMENT,
                   "context_dim");
    assert_refused(cb_service_counter(service, "round", &x), CB_ERROR_ARGUMENT, "rounds");
    assert_close(counter(service, "rounds"), 0, 0);
    assert_ok(cb_service_choose(service, "a", 0, &x, 1, self.decision));
    assert_refused(cb_service_reward(service, "a", NAN), CB_ERROR_ARGUMENT, "reward");
    assert_refused(cb_service_retire_arm(service, 3), CB_ERROR_ARGUMENT, "arm is 3");
    assert_ok(cb_service_reward(service, "a", 1));
    cb_service_destroy(service);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(rewards_in_any_order_teach_what_the_policy_learns_in_the_order_of_choice),
        case_test(repeated_unknown_and_expired_ids_each_have_a_status_and_teach_nothing),
        case_test(a_stray_time_ends_no_wait_and_a_clock_that_stays_behind_is_believed),
        case_test(early_clicks_wait_for_the_silences_around_them),
        case_test(with_the_hosts_clock_a_round_is_as_old_as_its_choice),
        case_test(at_the_cap_every_round_is_served_and_those_not_kept_stay_unknown),
        case_test(predictors_that_are_published_one_after_another_never_repeat_their_draws),
        case_test(uniform_play_is_rare_where_it_costs_much_unless_the_host_sets_its_share),
        case_test(a_floor_is_in_the_frequencies_the_probabilities_and_the_distribution),
        case_test(each_slot_of_a_slate_waits_under_its_own_id),
        case_test(records_are_served_as_contexts_and_as_candidates),
        case_test(a_round_that_the_policy_refuses_is_counted_and_does_not_stop_the_rest),
        case_test(bad_arguments_are_refused_by_name_and_keep_no_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
