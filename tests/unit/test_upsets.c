/* With no options, "auto" comes through each upset on every kind of space in support/world.c. */
#include <stdlib.h>

#include "support/world.h"

enum { SETTLING = 2500, SPELL = 800, GRACE = 400, SCORED = 800 };

/* How much less of the gain a policy may have after an upset than one that met none. */
static const double ALLOWANCE = 0.15;

typedef struct calm_run {
    const world_kind *kind;
    world settled;
    double share; /* of the rounds that follow */
} calm_run;

/* Each kind's is played once, and lasts until the program ends. */
static calm_run calm_runs[16];

static const calm_run *calm_on(const world_kind *kind) {
    calm_run *run = calm_runs;
    while (run->kind && run->kind != kind) {
        run++;
    }
    if (!run->kind) {
        *run = (calm_run){kind, .settled = make_world(kind, "")};
        world_play(&run->settled, SETTLING);
        world next = clone_world(&run->settled);
        run->share = world_play(&next, SCORED);
        world_free(&next);
    }
    return run;
}

static void calm_play_earns_most_of_the_gain(const world_kind *kind) {
    assert_between(calm_on(kind)->share, 0.75, 1.01);
}

static void assert_as_calm(world *self) {
    assert_between(world_play(self, SCORED), calm_on(self->kind)->share - ALLOWANCE, 1.01);
    world_free(self);
}

static void a_start_with_no_rewards_costs_only_its_rounds(const world_kind *kind) {
    world self = make_world(kind, "");
    self.level = 0;
    world_play(&self, SPELL / 2);
    self.level = 1;
    world_play(&self, SETTLING);
    assert_as_calm(&self);
}

static void pass_through_spell(const world_kind *kind, double level) {
    world self = clone_world(&calm_on(kind)->settled);
    self.level = level;
    world_play(&self, SPELL);
    self.level = 1;
    world_play(&self, GRACE);
    assert_as_calm(&self);
}

static void an_outage_costs_only_its_spell(const world_kind *kind) {
    pass_through_spell(kind, 0);
}

static void a_sale_costs_only_its_spell(const world_kind *kind) {
    pass_through_spell(kind, 1.5);
}

static void new_tastes_are_followed_about_as_fast_as_they_were_learned(const world_kind *kind) {
    world self = clone_world(&calm_on(kind)->settled);
    self.is_turned = true;
    world_play(&self, SETTLING + GRACE);
    assert_as_calm(&self);
}

typedef struct row {
    double key;
    size_t place;
} row;

static int compare_rows(const void *a, const void *b) {
    const row *left = a, *right = b;
    return left->key != right->key ? (left->key > right->key) - (left->key < right->key)
                                   : (left->place > right->place) - (left->place < right->place);
}

/* A log of even play, five times as long as the history, is sorted by a sum of its segment and its
 * reward. Returns the share of the policy that learns it. */
static double learn_sorted(const world_kind *kind, double of_segment, double of_reward) {
    enum { ROWS = 4000 };
    static row rows[ROWS];
    world self = make_world(kind, "history=800");
    cb_log *log = NULL, *sorted = NULL;
    assert_ok(cb_log_create(cb_policy_space(self.policy), &log));
    assert_ok(cb_log_create(cb_policy_space(self.policy), &sorted));
    for (size_t i = 0; i < ROWS; i++) {
        world_pick(&self);
        double reward = world_reward(&self);
        assert_ok(cb_log_add(log, self.decision, reward));
        rows[i] = (row){of_segment * (double)self.segment + of_reward * reward, i};
    }
    qsort(rows, ROWS, sizeof *rows, compare_rows);
    for (size_t i = 0; i < ROWS; i++) {
        double reward = NAN;
        assert_ok(cb_log_round(log, rows[i].place, self.decision, &reward));
        assert_ok(cb_log_add(sorted, self.decision, reward));
    }
    assert_ok(cb_policy_learn_batch(self.policy, sorted));
    double share = world_judge(&self);
    cb_log_destroy(sorted);
    cb_log_destroy(log);
    world_free(&self);
    return share;
}

static void a_log_sorted_by_segment_teaches_as_a_shuffled_one(const world_kind *kind) {
    double shuffled = learn_sorted(kind, 0, 0);
    assert_between(shuffled, 0.75, 1.01);
    assert_between(learn_sorted(kind, 1, 0), shuffled - ALLOWANCE, 1.01);
}

static void a_log_sorted_by_reward_teaches_as_a_shuffled_one(const world_kind *kind) {
    double shuffled = learn_sorted(kind, 0, 0);
    assert_between(learn_sorted(kind, 0, 1), shuffled - ALLOWANCE, 1.01);
    assert_between(learn_sorted(kind, 0, -1), shuffled - ALLOWANCE, 1.01);
}

int main(int argc, char **argv) {
    const world_test tests[] = {
        world_test(calm_play_earns_most_of_the_gain),
        world_test(a_start_with_no_rewards_costs_only_its_rounds),
        world_test(an_outage_costs_only_its_spell),
        world_test(a_sale_costs_only_its_spell),
        world_test(new_tastes_are_followed_about_as_fast_as_they_were_learned),
        world_test(a_log_sorted_by_segment_teaches_as_a_shuffled_one),
        world_test(a_log_sorted_by_reward_teaches_as_a_shuffled_one),
    };
    int failures = run_on_every_world(tests, COUNT(tests), argc, argv);
    for (calm_run *run = calm_runs; run->kind; run++) {
        world_free(&run->settled);
    }
    return failures;
}
