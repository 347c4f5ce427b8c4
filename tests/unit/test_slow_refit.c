/* A long refit is spread over rounds. Nothing but the time of a round may show it. */
#include <stdlib.h>

#include "engine/trainer.h"
#include "policy/policy.h"
#include "support/box.h"
#include "support/heap.h"
#include "support/stream.h"

enum { WIDTH = 6, KINDS = 3, MOST_ROUNDS = 20000 };

static bool is_refitting(const cb_policy *policy) {
    return ((const cbi_trainer *)policy->learner.trainer)->slow_refit != NULL;
}

static cb_space *make_kind(size_t kind) {
    const double lower = 0, upper = 1;
    cb_space *space = kind == 0   ? make_arms(WIDTH, 5)
                      : kind == 1 ? make_box(WIDTH, 1, lower, upper)
                                  : NULL;
    assert_ok(space ? CB_OK : cb_space_create_grid(WIDTH, 1, &lower, &upper, 5, &space));
    return space;
}

static double choose_and_earn(player *self) {
    player_draw_context(self);
    size_t arm = choose(self);
    const double *action = cb_decision_action(self->decision);
    double gap = (action ? *action : (double)arm / 4) - self->context[0];
    return sin(5 * self->context[1]) - 4 * gap * gap + 0.3 * cbi_random_normal(&self->random);
}

static player play_until_refitting(size_t kind) {
    note_case("kind %zu", kind);
    player self = make_player(make_policy("auto", make_kind(kind), "seed=1"), kind);
    for (size_t round = 0; round < 2000 || !is_refitting(self.policy); round++) {
        assert_true(round < MOST_ROUNDS);
        learn(&self, choose_and_earn(&self));
    }
    return self;
}

static player copy_through_bytes(const player *original) {
    player copy = make_player(through_bytes(original->policy), 0);
    copy.random = original->random;
    return copy;
}

static void a_policy_saved_in_any_round_of_it_resumes_exactly(void) {
    for (size_t kind = 0; kind < KINDS; kind++) {
        player self = play_until_refitting(kind), chain = copy_through_bytes(&self);
        size_t rounds = 0;
        for (; is_refitting(self.policy); rounds++) {
            learn(&self, choose_and_earn(&self));
            learn(&chain, choose_and_earn(&chain));
            player next = copy_through_bytes(&chain);
            player_free(&chain);
            chain = next;
        }
        assert_in_range(rounds, 3, 100);
        saved_bytes wanted = save_policy(self.policy);
        assert_same_bytes(save_policy(chain.policy), wanted);
        free(wanted.at);
        player_free(&chain);
        player_free(&self);
    }
}

static void running_out_of_memory_in_it_changes_nothing(void) {
    size_t blocks = heap_blocks(), failures = 0;
    player self = play_until_refitting(0), troubled = copy_through_bytes(&self);
    while (is_refitting(self.policy)) {
        learn(&self, choose_and_earn(&self));
        double reward = choose_and_earn(&troubled);
        cb_status status = CB_ERROR_MEMORY;
        for (size_t skipped = 0; status != CB_OK; skipped += 1 + skipped / 2) {
            assert_int_equal(status, CB_ERROR_MEMORY);
            heap_fail_after(skipped);
            status = cb_policy_learn(troubled.policy, troubled.decision, reward);
            failures += heap_stop_failing();
        }
    }
    assert_true(failures > 10);
    saved_bytes wanted = save_policy(self.policy);
    assert_same_bytes(save_policy(troubled.policy), wanted);
    free(wanted.at);
    player_free(&troubled);
    player_free(&self);
    assert_int_equal(heap_blocks(), blocks);
}

static void an_arm_that_is_added_and_learned_meanwhile_is_known_after_it(void) {
    player self = play_until_refitting(0);
    size_t arm = 0;
    assert_ok(cb_policy_add_arm(self.policy, NULL, 0, &arm));
    player loaded = copy_through_bytes(&self);
    double before = predict(&loaded, arm);
    while (is_refitting(loaded.policy)) {
        assert_ok(cb_decision_set_arm(loaded.decision, loaded.context, WIDTH, arm));
        learn(&loaded, before + 1);
    }
    assert_close(predict(&loaded, arm), before + 1, 0.3);
    player_free(&loaded);
    player_free(&self);
}

static void it_ends_near_a_refit_that_is_done_at_once(void) {
    for (size_t kind = 0; kind < KINDS; kind += 2) {
        player self = play_until_refitting(kind);
        while (is_refitting(self.policy)) {
            learn(&self, choose_and_earn(&self));
        }
        player prompt = copy_through_bytes(&self);
        assert_ok(cb_policy_refit(prompt.policy));
        double gaps = 0;
        for (size_t i = 0; i < 200; i++) {
            player_draw_context(&self);
            player_draw_context(&prompt);
            size_t best = (size_t)(4 * self.context[0] + 0.5);
            gaps += fabs(predict(&self, best) - predict(&prompt, best)) / 200;
        }
        assert_between(gaps, 1e-9, 0.05); /* the noise is 0.3 */
        player_free(&prompt);
        player_free(&self);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        case_test(a_policy_saved_in_any_round_of_it_resumes_exactly),
        case_test(running_out_of_memory_in_it_changes_nothing),
        case_test(an_arm_that_is_added_and_learned_meanwhile_is_known_after_it),
        case_test(it_ends_near_a_refit_that_is_done_at_once),
    };
    read_test_arguments(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
