/* What the default spends its atoms on: the columns that matter, and only as many as the choices
 * need. */
#include <inttypes.h>

#include "support/stream.h"

static player start_arms(void) {
    return make_player(make_policy("auto", make_arms(3, 2), "seed=%" PRIu64, test_seed()),
                       test_seed());
}

/* The fit could go on improving, since the noise is small. Returns the share of best choices. */
static double play_waves(player *self, double frequency, size_t rounds) {
    double share = 0;
    for (size_t round = 0; round < rounds; round++) {
        player_draw_context(self);
        const double *x = self->context;
        double lead = sin(frequency * x[0]) * cos(frequency * x[1]) + 2 * (x[2] - 0.5) / frequency;
        double mean = choose(self) ? lead : -lead;
        learn(self, mean + 0.02 * cbi_random_normal(&self->random));
        share += round >= rounds - 1000 && mean > 0;
    }
    return share / 1000;
}

static void atoms_grow_where_the_choices_gain_even_from_what_looks_like_noise(void) {
    player easy = start_arms(), hard = start_arms();
    assert_between(play_waves(&easy, 3, 8000), 0.96, 1);
    assert_between(play_waves(&hard, 12, 8000), 0.85, 1);
    assert_in_range(cb_policy_dictionary_size(easy.policy), 1, 160); /* it could use over 256 */
    assert_in_range(cb_policy_dictionary_size(hard.policy), 200, 512);
    player_free(&easy);
    player_free(&hard);
}

static void one_column_of_thirty_is_found_though_it_has_no_slope(void) {
    enum { WIDE = 30 };
    double share = 0;
    for (uint64_t run = 0; run < 4; run++) {
        cbi_random random = make_random(100 * test_seed() + run);
        cb_policy *policy = make_policy("auto", make_arms(WIDE, 2), "seed=%" PRIu64, run);
        cb_decision *decision = make_decision(policy);
        for (size_t round = 0; round < 1500; round++) {
            double context[WIDE];
            fill_uniform(&random, context, WIDE);
            assert_ok(cb_policy_choose(policy, context, WIDE, decision));
            bool is_best = cb_decision_arm(decision) == (fabs(context[7] - 0.5) < 0.25);
            assert_ok(
                cb_policy_learn(policy, decision, 0.7 * is_best + cbi_random_normal(&random)));
            share += round >= 1000 && is_best ? 1 / 2000.0 : 0;
        }
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
    assert_between(share, 0.8, 1);
}

/* Action 1 pays where two columns have the same sign, and action 0 elsewhere. */
static void two_columns_of_twenty_are_found_though_neither_says_anything_alone(void) {
    enum { WIDE = 20 };
    for (size_t run = 0; run < 3; run++) {
        note_case("run %zu", run);
        cbi_random random = make_random(100 * test_seed() + run);
        cb_space *space = run == 1 ? make_unit_grid(WIDE, 2) : make_arms(WIDE, 2);
        cb_policy *policy = make_policy(run == 2 ? "ekucb" : "auto", space, "seed=%zu", run);
        cb_decision *decision = make_decision(policy);
        double share = 0;
        for (size_t round = 0; round < 1500; round++) {
            double context[WIDE];
            fill_uniform(&random, context, WIDE);
            assert_ok(cb_policy_choose(policy, context, WIDE, decision));
            bool is_best = cb_decision_arm(decision) == ((context[3] > 0.5) == (context[11] > 0.5));
            assert_ok(cb_policy_learn(policy, decision, is_best));
            share += round >= 1000 && is_best ? 1 / 500.0 : 0;
        }
        assert_between(share, 0.85, 1.001);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        case_test(atoms_grow_where_the_choices_gain_even_from_what_looks_like_noise),
        case_test(one_column_of_thirty_is_found_though_it_has_no_slope),
        case_test(two_columns_of_twenty_are_found_though_neither_says_anything_alone),
    };
    read_test_arguments(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
