/* A steady round allocates nothing, and memory stays flat. */
#include <stdlib.h>
#include <string.h>

#include "support/heap.h"
#include "support/player.h"
#include "support/subjects.h"

static void choosing_and_predicting_allocate_only_to_grow_the_scratch(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 30);
        size_t allocations = 0;
        for (size_t t = 0; t < 20; t++) {
            allocations = t == 1 ? heap_allocations() : allocations;
            player_choose(&self);
            assert_ok(cb_policy_exploit(self.policy, self.context, 2, self.decision));
            if (each.predicts) {
                assert_ok(cb_policy_predict(self.policy, self.decision, NULL, NULL));
            }
        }
        assert_int_equal(heap_allocations(), allocations);
        player_free(&self);
    }
}

static void a_bounded_model_learns_without_allocating(void) {
    static const char *const setups[][2] = {
        {"linucb", "adapt=off"},
        {"linucb", "adapt=off features=fourier feature_count=20 forget=0.99"},
        {"linucb", "history=50 refit=manual"},
        {"ekucb", "adapt=off bandwidth=0.1 max_dictionary=10 history=50"},
        {"ekucb", "adapt=off bandwidth=0.1 max_dictionary=10 history=50 forget=0.99"},
        {"ekucb", "bandwidth=0.1 max_dictionary=10 history=50 refit=manual"},
    };
    for (size_t i = 0; i < 2 * COUNT(setups); i++) {
        const char *const *setup = setups[i / 2];
        cb_space_kind kind = i % 2 ? CB_SPACE_ARMS : CB_SPACE_POINTS;
        note_case("%s %s in space %d", setup[0], setup[1], (int)kind);
        player self = make_player(make_policy(setup[0], make_space(kind, 2), "%s", setup[1]), 1);
        player_play(&self, 3000);
        size_t allocations = heap_allocations();
        player_play(&self, 2000);
        assert_int_equal(heap_allocations(), allocations);
        player_free(&self);
    }
}

/* Arrays grow by a share of their size, so doubling the rounds adds a few allocations to each. */
static void a_growing_model_allocates_in_few_rounds(void) {
    for (subject each = {0}; next_subject(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 150);
        size_t allocating_rounds = 0;
        for (size_t t = 0; t < 150; t++) {
            size_t allocations = heap_allocations();
            player_play(&self, 1);
            allocating_rounds += heap_allocations() > allocations;
        }
        assert_in_range(allocating_rounds, 0, 50);
        player_free(&self);
    }
}

static void a_policy_reports_the_memory_that_it_holds(void) {
    for (subject each = {0}; next_subject(&each);) {
        size_t bytes = heap_bytes(), blocks = heap_blocks();
        player self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 100);
        cb_decision_destroy(self.decision);
        size_t held = heap_bytes() - bytes;
        /* Each block is rounded up to a cache line. */
        assert_between((double)cb_policy_memory(self.policy),
                       (double)held - 64 * (double)(heap_blocks() - blocks), (double)held);
        cb_policy_destroy(self.policy);
        assert_int_equal(heap_bytes(), bytes);
    }
}

static void a_million_choices_and_a_thousand_loads_leave_memory_flat(void) {
    player self = make_player(make_policy("auto", make_arms(2, 2), "max_dictionary=8"), 1);
    player_play(&self, 100);
    player_choose(&self);
    size_t bytes = heap_bytes();
    for (size_t t = 0; t < 1000000; t++) {
        player_choose(&self);
    }
    assert_int_equal(heap_bytes(), bytes);
    player_free(&self);

    for (subject each = {0}; next_subject(&each);) {
        self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 20);
        player_choose(&self);
        saved_bytes saved = save_policy(self.policy);
        bytes = heap_bytes();
        for (size_t i = 0; i < (strcmp(each.algorithm, "ekucb") == 0 ? 1000U : 10U); i++) {
            cb_policy *loaded = NULL;
            assert_ok(cb_policy_load(saved.at, saved.size, &loaded));
            assert_ok(cb_policy_choose(loaded, self.context, 2, self.decision));
            cb_policy_destroy(loaded);
            assert_ok(cb_policy_choose(self.policy, self.context, 2, self.decision));
        }
        assert_int_equal(heap_bytes(), bytes);
        free(saved.at);
        player_free(&self);
    }
}

/* What the decisions hold after one call. */
static size_t bytes_of_choosing(cb_policy *policy, size_t count, bool is_top) {
    cb_decision **decisions = calloc(count, sizeof(cb_decision *));
    double *contexts = calloc(count, SUBJECT_CONTEXT_DIM * sizeof *contexts);
    size_t before = heap_bytes();
    for (size_t i = 0; i < count; i++) {
        decisions[i] = make_decision(policy);
    }
    assert_ok((is_top ? cb_policy_choose_top : cb_policy_choose_batch)(
        policy, contexts, SUBJECT_CONTEXT_DIM, decisions, count));
    size_t held = heap_bytes() - before;
    for (size_t i = 0; i < count; i++) {
        cb_decision_destroy(decisions[i]);
    }
    free(contexts);
    free(decisions);
    return held;
}

/* At this rate a million take under 1 GB, with the call's own list and the allocator's share. */
enum { BYTES_A_DECISION = 576 };

static void each_further_decision_of_a_batch_or_a_slate_takes_few_bytes(void) {
    enum { FEW = 2, MANY = 30 };
    for (subject each = {0}; next_variant(&each);) {
        cb_space *space = each.kind == CB_SPACE_ARMS ? make_arms(SUBJECT_CONTEXT_DIM, 100)
                          : each.kind == CB_SPACE_POINTS
                              ? make_unit_grid(SUBJECT_CONTEXT_DIM, 100)
                              : make_space(each.kind, SUBJECT_CONTEXT_DIM);
        player self = make_player(make_policy(each.algorithm, space, "%s", each.options), 1);
        player_play(&self, 5);
        for (int is_top = 0; is_top <= (each.kind < CB_SPACE_BOX); is_top++) {
            size_t few = bytes_of_choosing(self.policy, FEW, is_top);
            size_t many = bytes_of_choosing(self.policy, MANY, is_top);
            assert_in_range(many, 0, few + (size_t)(MANY - FEW) * BYTES_A_DECISION);
        }
        player_free(&self);
    }
}

/* Its refits' dense squares would take twelve times the factor. */
static void a_very_wide_linear_model_learns_in_twice_its_size(void) {
    enum { COLUMNS = 4100 };
    static double context[COLUMNS];
    size_t before = heap_bytes();
    cb_policy *policy = make_policy("linucb", make_arms(COLUMNS, 1), "refit=manual");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    for (size_t t = 0; t < 8; t++) {
        fill_uniform(&random, context, COLUMNS);
        assert_ok(cb_decision_set_arm(decision, context, COLUMNS, 0));
        assert_ok(cb_policy_learn(policy, decision, (double)t));
    }
    assert_ok(cb_policy_refit(policy));
    double mean;
    assert_ok(cb_policy_predict(policy, decision, &mean, NULL));
    assert_between(mean, 3.6, 7);
    assert_in_range(heap_bytes() - before, 0, (size_t)COLUMNS * COLUMNS * sizeof(double));
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(choosing_and_predicting_allocate_only_to_grow_the_scratch),
        case_test(a_bounded_model_learns_without_allocating),
        case_test(a_growing_model_allocates_in_few_rounds),
        case_test(a_policy_reports_the_memory_that_it_holds),
        case_test(each_further_decision_of_a_batch_or_a_slate_takes_few_bytes),
        case_test(a_very_wide_linear_model_learns_in_twice_its_size),
        case_test(a_million_choices_and_a_thousand_loads_leave_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
