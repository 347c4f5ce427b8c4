/* Copying a policy over records; its memory; and calls that fail. */
#include <stdio.h>
#include <stdlib.h>

#include "format/model.h"
#include "support/audience.h"
#include "support/heap.h"

static double predicted(const cb_policy *policy, cb_decision *decision) {
    double mean = NAN;
    assert_ok(cb_policy_predict(policy, decision, &mean, NULL));
    return mean;
}

static void a_batch_chooses_as_single_calls_do(void) {
    for (stage where = 0; where < STAGES; where++) {
        audience self = make_audience(where, BY_QUERY, "");
        audience_play(&self, 60);
        audience single = clone_audience(&self), second = clone_audience(&self);
        cb_decision *batch[] = {self.decision, second.decision};
        for (size_t i = 0; i < 2; i++) {
            audience_draw(&self);
            assert_ok(cb_decision_offer_context(batch[i], self.visitor));
        }
        assert_ok(cb_policy_choose_batch(self.policy, NULL, CB_RECORD, batch, 2));
        for (size_t i = 0; i < 2; i++) {
            audience_choose(&single);
            saved_bytes expected = save_decision(single.decision);
            assert_same_bytes(save_decision(batch[i]), expected);
            free(expected.at);
        }
        audience_free(&second);
        audience_free(&single);
        audience_free(&self);
    }
}

static void meet_strangers(audience *self, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        assert_ok(cb_record_clear(self->visitor));
        add_numbered(self->visitor, "user", i % 2 ? i : 0);
        assert_ok(cb_policy_choose_record(self->policy, self->visitor, self->decision));
        self->want = i % 2 ? 0 : 3;
        assert_ok(cb_policy_learn(self->policy, self->decision, audience_reward(self)));
    }
}

static void a_copy_of_the_predictor_shares_the_weights_and_keeps_its_own_estimates(void **state) {
    (void)state;
    audience self = make_audience(ON_CANDIDATES, BY_USER, "");
    meet_strangers(&self, 0, 20001);
    cb_decision *probe = make_decision(self.policy);
    saved_bytes round = save_decision(self.decision);
    assert_ok(cb_decision_load(probe, round.at, round.size));
    double before = predicted(self.policy, probe);
    size_t bytes = heap_bytes();
    cb_policy *copy = NULL;
    assert_ok(cbi_policy_copy_predictor(self.policy, &copy));
    assert_ok(cb_policy_learn(self.policy, probe, -1));
    assert_between((double)(heap_bytes() - bytes), 0, (double)cb_policy_memory(copy) / 20);
    assert_true(predicted(self.policy, probe) < before);
    audience_free(&self);
    assert_close(predicted(copy, probe), before, 0);
    free(round.at);
    cb_decision_destroy(probe);
    cb_policy_destroy(copy);
}

/* Every other round is of a stranger, and the rest of one user who wants something else. */
static void ids_without_end_stay_within_the_cap_and_spare_a_regular(void **state) {
    (void)state;
    enum { CAP = 1 << 20 };
    size_t bytes = heap_bytes(), served = 0;
    audience self = make_audience(ON_CANDIDATES, BY_USER, "max_memory=1048576");
    for (size_t i = 0; i < 60; i++) {
        meet_strangers(&self, 1000 * i, 1000);
        assert_between((double)(heap_bytes() - bytes), 0, CAP);
        assert_between((double)cb_policy_memory(self.policy), i < 30 ? 0 : CAP / 2, CAP);
        meet_strangers(&self, 0, 1);
        assert_ok(cb_decision_offer_context(self.decision, self.visitor));
        assert_ok(cb_policy_exploit(self.policy, NULL, CB_RECORD, self.decision));
        served += i >= 30 && audience_reward(&self) == 1;
    }
    assert_in_range(served, 15, 30);
    audience_free(&self);
}

static void assert_round_refused(audience *self, cb_status status, const char *text) {
    saved_bytes policy = save_policy(self->policy), round = save_decision(self->decision);
    assert_refused(cb_policy_choose_record(self->policy, self->visitor, self->decision), status,
                   text);
    assert_same_bytes(save_decision(self->decision), round);
    assert_same_bytes(save_policy(self->policy), policy);
    free(policy.at);
    free(round.at);
}

static void candidates_may_disagree_on_a_type_but_not_make_too_many_pairs(void **state) {
    (void)state;
    audience self = make_audience(ON_CANDIDATES, BY_USER, "");
    const cb_record *const *items = (const cb_record *const *)self.items;
    audience_play(&self, 3);
    assert_ok(cb_record_set_number(self.items[0], "size", 40));
    assert_ok(cb_record_add_category(self.items[5], "size", "XL"));
    assert_ok(cb_decision_offer_records(self.decision, items, ITEMS));
    audience_play(&self, 1500);
    assert_between(audience_play(&self, 100), 0.8, 1);
    for (size_t i = 0; i < 1100; i++) {
        char word[24];
        (void)snprintf(word, sizeof word, "%zu", i);
        assert_ok(cb_record_add_text(self.items[0], "title", word));
        assert_ok(cb_record_add_text(self.visitor, "query", word));
    }
    assert_ok(cb_decision_offer_records(self.decision, items, 1));
    assert_round_refused(&self, CB_ERROR_LIMIT, "pairs");
    audience_free(&self);
}

/* The learner is a clone, so its pages are shared. */
static void assert_learning_fails_whole(const cb_policy *policy, const cb_decision *decision) {
    saved_bytes before = save_policy(policy);
    bool failed = true;
    for (size_t skipped = 0; failed; skipped += 1 + skipped / 24) {
        size_t blocks = heap_blocks();
        cb_policy *copy = NULL;
        assert_ok(cb_policy_clone(policy, &copy));
        heap_fail_after(skipped);
        cb_status status = cb_policy_learn(copy, decision, 0.7);
        failed = heap_stop_failing();
        if (status != CB_OK) {
            assert_int_equal(status, CB_ERROR_MEMORY);
            assert_same_bytes(save_policy(copy), before);
            assert_ok(cb_policy_learn(copy, decision, 0.7));
        }
        cb_policy_destroy(copy);
        assert_int_equal(heap_blocks(), blocks);
    }
    assert_same_bytes(save_policy(policy), before);
    free(before.at);
}

/* Early rounds bring fields, columns and growth. */
static void learning_that_runs_out_of_memory_changes_nothing(void) {
    for (stage where = 0; where < STAGES; where++) {
        audience self = make_audience(where, BY_USER, "");
        for (size_t round = 0; round < 4; round++) {
            audience_choose(&self);
            assert_learning_fails_whole(self.policy, self.decision);
            audience_play(&self, 1 + 4 * round);
        }
        audience_free(&self);
    }
}

/* The rewards' spread keeps growing, so the summary's unit follows it. */
static void a_summary_of_ids_that_runs_out_of_memory_changes_nothing(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_box(CB_RECORD, 1, &(double){0}, &(double){1}, &space));
    cb_policy *policy = make_policy("trust", space, "seed=1 forget=0.95");
    cb_decision *decision = make_decision(policy);
    for (size_t round = 0; round < 16; round++) {
        cb_record *visitor = make_category_record("user", round);
        assert_ok(cb_record_add_text(visitor, "query", round % 2 ? "red shoes" : "blue hat"));
        assert_ok(cb_policy_choose_record(policy, visitor, decision));
        assert_learning_fails_whole(policy, decision);
        assert_ok(cb_policy_learn(policy, decision, (double)(round % 3 * round * round)));
        cb_record_destroy(visitor);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_new_arm_is_learned_and_a_retired_one_is_left(void **state) {
    (void)state;
    audience self = make_audience(ON_ARMS, BY_QUERY, "");
    audience_play(&self, 200);
    for (size_t arm = 0; arm < 20; arm++) {
        assert_ok(cb_policy_add_arm(self.policy, NULL, 0, NULL));
        assert_ok(cb_policy_retire_arm(self.policy, arm));
    }
    audience_play(&self, 300);
    assert_between(audience_play(&self, 100), 0.9, 1);
    assert_in_range(cb_decision_arm(self.decision), 20, 23);
    audience_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_batch_chooses_as_single_calls_do),
        cmocka_unit_test(a_copy_of_the_predictor_shares_the_weights_and_keeps_its_own_estimates),
        cmocka_unit_test(ids_without_end_stay_within_the_cap_and_spare_a_regular),
        cmocka_unit_test(candidates_may_disagree_on_a_type_but_not_make_too_many_pairs),
        case_test(learning_that_runs_out_of_memory_changes_nothing),
        case_test(a_summary_of_ids_that_runs_out_of_memory_changes_nothing),
        cmocka_unit_test(a_new_arm_is_learned_and_a_retired_one_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
