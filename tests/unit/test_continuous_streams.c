/* price, surface and trust on streams that change. */
#include "support/box.h"

static const char *const algorithms[] = {"price", "surface", "trust"};

/* The logarithm of the best action follows the first of two columns. */
typedef struct stream {
    cb_policy *policy;
    cb_decision *decision;
    cbi_random random;
    bool sells;
    double swing, column_unit, reward_unit, reward_level, effect;
} stream;

static stream open_stream(size_t algorithm, const char *options) {
    cb_space *space = algorithm > 0 ? make_box(2, 1, 10, 100) : NULL;
    assert_ok(space ? CB_OK : cb_space_create_price(2, 10, 100, &space));
    cb_policy *policy = make_policy(algorithms[algorithm], space, "%s", options);
    return (stream){policy,     make_decision(policy), make_random(1),   algorithm == 0,
                    .swing = 1, .column_unit = 1,      .reward_unit = 1, .effect = 0.6};
}

static void close_stream(stream *self) {
    cb_decision_destroy(self->decision);
    cb_policy_destroy(self->policy);
}

/* Returns the mean distance of the logarithm from the best. A constant has 0.3. */
static double play(stream *self, int rounds) {
    double distance = 0;
    for (int round = 0; round < rounds; round++) {
        double x = self->swing * (2 * cbi_random_uniform(&self->random) - 1);
        double context[] = {self->column_unit * x, cbi_random_uniform(&self->random)};
        assert_ok(cb_policy_choose(self->policy, context, 2, self->decision));
        double action = cb_decision_action(self->decision)[0];
        double miss = log(action) - 3.5 - self->effect * x,
               noise = 0.1 * cbi_random_normal(&self->random);
        double reward = self->sells ? (miss < 0.15 + noise) * action
                                    : self->reward_level + noise / 2 - fabs(miss);
        assert_ok(cb_policy_learn(self->policy, self->decision, self->reward_unit * reward));
        distance += fabs(miss) / rounds;
    }
    return distance;
}

static void each_recovers_from_new_units_and_from_a_column_that_wakes(void) {
    const struct {
        const char *name;
        double first_swing, column_unit, reward_unit, reward_level;
    } changes[] = {
        {"large columns", 1, 1e3, 1, 0},   {"small columns", 1, 1e-3, 1, 0},
        {"a quiet column", 0.01, 1, 1, 0}, {"a constant column", 0, 1, 1, 0},
        {"large rewards", 1, 1, 1e3, 0},   {"low rewards", 1, 1, 1, -100},
    };
    for (size_t i = 0; i < COUNT(algorithms) * COUNT(changes); i++) {
        note_case("%s after %s", algorithms[i % 3], changes[i / 3].name);
        stream self = open_stream(i % 3, "history=1024");
        self.swing = changes[i / 3].first_swing;
        play(&self, 2600);
        self.swing = 1;
        self.column_unit = changes[i / 3].column_unit;
        self.reward_unit = changes[i / 3].reward_unit;
        self.reward_level = changes[i / 3].reward_level;
        /* The old rounds now share one context, and blur the demand until they are outweighed. */
        bool is_slow = self.sells && self.column_unit > 1;
        play(&self, is_slow ? 5000 : 2500);
        assert_between(play(&self, 300), 0, is_slow ? 0.25 : 0.15);
        close_stream(&self);
    }
}

static void a_change_that_is_declared_survives_saving_until_the_host_refits(void **state) {
    (void)state;
    stream self = open_stream(1, "refit=manual");
    for (int i = 0; i < 6; i++) {
        play(&self, 100);
        assert_ok(cb_policy_refit(self.policy));
    }
    assert_false(cb_policy_refit_due(self.policy));
    self.reward_level = 100;
    play(&self, 100);
    cb_policy *copy = through_bytes(self.policy);
    assert_true(cb_policy_refit_due(copy));
    assert_ok(cb_policy_refit(copy));
    double mean = NAN;
    assert_ok(cb_policy_predict(copy, self.decision, &mean, NULL));
    assert_between(mean, 98, 100.5);
    cb_policy_destroy(copy);
    close_stream(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(each_recovers_from_new_units_and_from_a_column_that_wakes),
        cmocka_unit_test(a_change_that_is_declared_survives_saving_until_the_host_refits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
