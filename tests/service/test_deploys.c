/* New policies in a running service, and what a journal keeps of the old one. */
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "service/database.h"
#include "service/service.h"
#include "support/shop.h"

enum { ARMS = 3 };

/* Its note is that arm's number. */
static cb_policy *train_to_prefer(size_t best, size_t arms) {
    cb_policy *policy = make_policy("linucb", make_arms(1, arms), "adapt=off beta=0");
    cb_decision *decision = make_decision(policy);
    for (size_t round = 0; round < 10 * arms; round++) {
        assert_ok(cb_decision_set_arm(decision, &(double){1}, 1, round % arms));
        assert_ok(cb_policy_learn(policy, decision, round % arms == best ? 10 : 0));
    }
    assert_ok(cb_policy_set_note(policy, id_of(best).text));
    cb_decision_destroy(decision);
    return policy;
}

static size_t next_choice(cb_service *service, const player *self) {
    static size_t number = 1000;
    assert_ok(choose_for_tally(service, self, ++number, 0));
    assert_ok(cb_service_cancel(service, id_of(number).text));
    return cb_decision_arm(self->decision);
}

static void a_deploy_serves_at_once_learns_the_rounds_in_flight_and_can_be_undone(void) {
    for (int has_journal = 0; has_journal < 2; has_journal++) {
        remove_journal();
        player self = make_player(train_to_prefer(0, ARMS), 1);
        cb_policy *retrained = train_to_prefer(1, ARMS);
        cb_service *service = make_service(self.policy, has_journal ? JOURNAL : NULL, "floor=0");
        assert_refused(cb_service_roll_back(service), CB_ERROR_ARGUMENT, "no policy has been");
        assert_ok(choose_for_tally(service, &self, 0, 0));
        assert_ok(cb_service_deploy(service, retrained));
        assert_int_equal(next_choice(service, &self), 1);
        assert_ok(cb_service_reward(service, "0", 1));
        assert_ok(cb_service_step(service, 0));
        assert_int_equal(rounds_learned(service), 10 * ARMS + 1);
        assert_ok(cb_service_roll_back(service));
        assert_true(next_choice(service, &self) == 0 && rounds_learned(service) == 10 * ARMS);
        assert_ok(cb_service_roll_back(service));
        assert_true(next_choice(service, &self) == 1 && rounds_learned(service) == 10 * ARMS + 1);
        cb_service_destroy(service);
        cb_policy_destroy(retrained);
        player_free(&self);
    }
}

static void a_deploy_and_the_policy_before_it_survive_a_kill(void) {
    remove_journal();
    player self = make_player(train_to_prefer(0, ARMS), 1);
    cb_policy *retrained = train_to_prefer(1, ARMS);
    pid_t child = start_child();
    if (child == 0) {
        _exit(cb_service_deploy(make_service(self.policy, JOURNAL, "floor=0"), retrained) != CB_OK);
    }
    assert_child_succeeds(child);
    cb_service *service = make_service(retrained, JOURNAL, "");
    assert_int_equal(next_choice(service, &self), 1);
    assert_ok(cb_service_roll_back(service));
    assert_int_equal(next_choice(service, &self), 0);
    cb_service_destroy(service);
    cb_policy_destroy(retrained);
    player_free(&self);
}

static void a_deploy_keeps_the_meaning_of_arms_and_a_refused_one_changes_nothing(void) {
    player self = make_player(train_to_prefer(0, ARMS), 1);
    cb_policy *fewer = train_to_prefer(1, 2);
    cb_policy *other = make_policy("linucb", make_arms(2, ARMS), "seed=1"), *served = NULL;
    cb_service *service = make_service(self.policy, NULL, "floor=0");
    assert_refused(cb_service_deploy(service, other), CB_ERROR_ARGUMENT, "context_dim");
    assert_refused(cb_service_deploy(service, NULL), CB_ERROR_ARGUMENT, "policy is NULL");
    assert_int_equal(next_choice(service, &self), 0);
    assert_ok(cb_service_retire_arm(service, 1));
    assert_ok(cb_service_deploy(service, fewer));
    assert_ok(cb_service_policy(service, &served));
    assert_string_equal(cb_policy_note(served), "1");
    assert_int_equal(cb_space_arm_count(cb_policy_space(served)), ARMS);
    assert_int_not_equal(next_choice(service, &self), 1);
    cb_service_destroy(service);
    cb_policy_destroy(served);
    cb_policy_destroy(other);
    cb_policy_destroy(fewer);
    player_free(&self);
}

static void a_policy_that_labels_its_arms_otherwise_is_neither_deployed_nor_resumed_with(void) {
    remove_journal();
    cb_policy *policies[3], *served = NULL;
    for (size_t i = 0; i < COUNT(policies); i++) {
        policies[i] = make_policy("linucb", make_arms(1, ARMS), "adapt=off");
    }
    assert_ok(cb_policy_set_label(policies[0], 0, "gift"));
    assert_ok(cb_policy_set_label(policies[1], 1, "gift"));
    cb_service *service = make_service(policies[0], JOURNAL, "");
    assert_refused(cb_service_deploy(service, policies[1]), CB_ERROR_ARGUMENT, "\"gift\"");
    assert_ok(cb_service_deploy(service, policies[2]));
    assert_ok(cb_service_policy(service, &served));
    assert_string_equal(cb_space_label(cb_policy_space(served), 0), "gift");
    cb_service_destroy(service);
    assert_refused(try_service(policies[1], JOURNAL, "", &service), CB_ERROR_ARGUMENT, "\"gift\"");
    for (size_t i = 0; i < COUNT(policies); i++) {
        cb_policy_destroy(policies[i]);
    }
    cb_policy_destroy(served);
}

static void an_old_folder_refuses_a_retrained_policy_and_resumes_with_any_of_its_own(void) {
    remove_journal();
    player self = make_player(make_policy("auto", make_arms(1, ARMS), "seed=1"), 1);
    cb_policy *untrained = NULL, *loaded = NULL, *copy = NULL;
    assert_ok(cb_policy_clone(self.policy, &untrained));
    player_play(&self, 100);
    cb_service *service = make_service(self.policy, JOURNAL, "");
    saved_bytes file = save_policy(self.policy);
    for (size_t round = 0; round < 20; round++) {
        serve(service, &self, round, 0);
        assert_ok(cb_service_reward(service, id_of(round).text, 1));
        assert_ok(cb_service_step(service, 0));
        assert_ok(round == 10 ? cb_service_policy(service, &copy) : CB_OK);
    }
    cb_service_destroy(service);
    assert_ok(cb_policy_load(file.at, file.size, &loaded));
    assert_ok(cb_policy_reseed(loaded, 7));
    player_play(&self, 1);
    assert_refused(try_service(self.policy, JOURNAL, "", &service), CB_ERROR_ARGUMENT,
                   "cb_service_deploy");
    cb_policy *own[] = {loaded, copy, untrained, NULL};
    for (size_t i = 0; i < COUNT(own); i++) {
        note_case("policy %zu", i);
        service = make_service(own[i], JOURNAL, "");
        assert_int_equal(rounds_learned(service), 120);
        cb_service_destroy(service);
        cb_policy_destroy(own[i]);
    }
    free(file.at);
    player_free(&self);
}

static void a_journal_keeps_its_options_until_they_are_given_again(void) {
    player self = make_tally();
    cb_service *service = make_service(self.policy, JOURNAL, "timeout=86400 rewards=sum");
    assert_ok(choose_for_tally(service, &self, 0, 0));
    assert_ok(cb_service_reward(service, "0", 1));
    cb_service_destroy(service);
    assert_ok(cb_service_open(NULL, JOURNAL, NULL, &service));
    for (int hour = 0; hour < 24; hour++) {
        assert_ok(cb_service_step(service, 3600.0 * hour));
    }
    assert_ok(cb_service_reward(service, "0", 2));
    cb_service_destroy(service);
    service = make_service(NULL, JOURNAL, "timeout=10");
    assert_ok(cb_service_step(service, 10));
    assert_close(sum_learned(service, &self), 3, 1e-9);
    cb_service_destroy(service);
    player_free(&self);
}

/* SQLite's limit is lowered from 10^9 bytes, so that a small policy is past it. */
static void a_policy_larger_than_any_value_of_sqlite_is_kept(void) {
    enum { LIMIT = 5000000 };
    remove_journal();
    cb_policy *small = make_policy("linucb", make_arms(300, 1), "adapt=off");
    cb_policy *large = make_policy("linucb", make_arms(300, 20), "adapt=off"), *kept = NULL;
    cb_decision *decision = make_decision(large);
    for (size_t arm = 0; arm < 20; arm++) {
        assert_ok(cb_decision_set_arm(decision, (double[300]){1}, 300, arm));
        assert_ok(cb_policy_learn(large, decision, 1));
    }
    size_t size = 0;
    assert_ok(cb_policy_save(large, NULL, 0, &size));
    assert_true(size > LIMIT);
    cb_service *service = make_service(small, JOURNAL, "");
    sqlite3_limit(service->journal->database, SQLITE_LIMIT_LENGTH, LIMIT);
    assert_ok(cb_service_deploy(service, large));
    assert_ok(cb_service_read_journal(JOURNAL, &kept, NULL));
    assert_int_equal(cb_policy_rounds(kept), 20);
    cb_service_destroy(service);
    cb_decision_destroy(decision);
    cb_policy_destroy(kept);
    cb_policy_destroy(large);
    cb_policy_destroy(small);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_deploy_serves_at_once_learns_the_rounds_in_flight_and_can_be_undone),
        case_test(a_deploy_and_the_policy_before_it_survive_a_kill),
        case_test(a_deploy_keeps_the_meaning_of_arms_and_a_refused_one_changes_nothing),
        case_test(a_policy_that_labels_its_arms_otherwise_is_neither_deployed_nor_resumed_with),
        case_test(an_old_folder_refuses_a_retrained_policy_and_resumes_with_any_of_its_own),
        case_test(a_journal_keeps_its_options_until_they_are_given_again),
        case_test(a_policy_larger_than_any_value_of_sqlite_is_kept),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
