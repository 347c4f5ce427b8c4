/* Play from a safe start, and within a round's range. */
#include <string.h>

#include "support/box.h"

enum { STATES = 4, CELLS = STATES * STATES, MOST_GAINS = 8 };
static const double UNSTABLE = 1000, TICK = 0.1;

/* x' = (I + TICK (A - B K)) x, where the action is K and the load is a mass. */
typedef struct plant {
    size_t states, inputs;
    double start[MOST_GAINS], lower, upper;
    void (*describe)(double mass, double *a, double *b);
} plant;

static void pushed_mass(double mass, double *a, double *b) {
    a[1] = a[STATES + 2] = 1; /* the error's sum, the error, and its rate */
    b[2 * 2] = 1 / mass;
}

static void two_masses_on_a_spring(double mass, double *a, double *b) {
    a[1] = a[2 * STATES + 3] = 1;
    a[STATES] = -(a[STATES + 2] = 1.5 / mass);
    a[3 * STATES + 2] = -(a[3 * STATES] = 1.5);
    b[1 * 2] = 1 / mass;
    b[3 * 2 + 1] = 1;
}

static void multiply(const double *left, bool transposes, const double *right, double *out) {
    double product[CELLS] = {0};
    for (size_t i = 0; i < CELLS; i++) {
        for (size_t k = 0; k < STATES; k++) {
            product[i] += left[transposes ? k * STATES + i / STATES : i / STATES * STATES + k] *
                          right[k * STATES + i % STATES];
        }
    }
    memcpy(out, product, sizeof product);
}

/* The sum of |x|^2 + |K x|^2 / 100 from each unit state, over a horizon that doubles. */
static double cost_of(const plant *system, double mass, const double *gains) {
    double step[CELLS] = {0}, b[2 * STATES] = {0}, sum[CELLS] = {0}, later[CELLS], cost = 0;
    size_t n = system->states;
    system->describe(mass, step, b);
    for (size_t i = 0; i < n * n; i++) {
        size_t row = i / n, column = i % n, cell = row * STATES + column;
        sum[cell] = row == column;
        for (size_t u = 0; u < system->inputs; u++) {
            step[cell] -= b[row * 2 + u] * gains[u * n + column];
            sum[cell] += gains[u * n + row] * gains[u * n + column] / 100;
        }
        step[cell] = (row == column) + TICK * step[cell];
    }
    for (int doubling = 0; doubling < 12 && sum[0] < 1e9; doubling++) {
        multiply(sum, false, step, later);
        multiply(step, true, later, later);
        multiply(step, false, step, step);
        for (size_t i = 0; i < CELLS; i++) {
            sum[i] += later[i];
        }
    }
    for (size_t i = 0; i < n; i++) {
        cost += sum[i * STATES + i];
    }
    return cost;
}

static double least_cost(const plant *system, double mass) {
    double gains[MOST_GAINS], least = cost_of(system, mass, system->start);
    memcpy(gains, system->start, sizeof gains);
    for (size_t trial = 0; trial < 1500; trial++) {
        double *gain = &gains[trial / 2 % (system->states * system->inputs)], old = *gain;
        *gain += (trial % 2 ? -1 : 1) * exp(-(double)trial / 400);
        double cost = cost_of(system, mass, gains);
        *gain = cost < least ? *gain : old;
        least = fmin(cost, least);
    }
    return least;
}

static cb_policy *start_from(size_t dim, size_t sides, double lower, double upper,
                             const double *start, uint64_t seed) {
    cb_space *box = make_box(dim, sides, lower, upper);
    assert_ok(cb_space_set_start(box, start, sides));
    return make_policy("auto", box, "seed=%d", (int)seed);
}

static void gains_are_tuned_to_the_load_with_at_most_one_unstable_round(void) {
    enum { ROUNDS = 3000, MASSES = 5 };
    const plant plants[] = {
        {3, 1, {1, 4, 3}, 0, 50, pushed_mass},
        {3, 1, {1, 4, 3}, 0, 1e5, pushed_mass},
        {4, 2, {1, 2, 0, 0, 0, 0, 1, 2}, -10, 25, two_masses_on_a_spring},
        {4, 2, {1, 2, 0, 0, 0, 0, 1, 2}, -100, 100, two_masses_on_a_spring},
    };
    for (const plant *system = plants; system < plants + COUNT(plants); system++) {
        note_case("%zu states, with gains up to %g", system->states, system->upper);
        double at_start = 0, least = 0, played = 0, unstable = 0;
        for (int i = 0; i < MASSES; i++) {
            at_start += cost_of(system, 1 + (2.0 * i + 1) / MASSES, system->start) / MASSES;
            least += least_cost(system, 1 + (2.0 * i + 1) / MASSES) / MASSES;
        }
        cb_policy *policy = start_from(1, system->states * system->inputs, system->lower,
                                       system->upper, system->start, 0);
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random(1);
        for (int round = 0; round < ROUNDS; round++) {
            double mass = 1 + 2 * cbi_random_uniform(&random);
            assert_ok(cb_policy_choose(policy, &mass, 1, decision));
            double cost =
                fmin(10 * cost_of(system, mass, cb_decision_action(decision)) / at_start, UNSTABLE);
            assert_ok(
                cb_policy_learn(policy, decision, -cost * (1 + 0.03 * cbi_random_normal(&random))));
            played += cost * at_start / (10 * ROUNDS);
            unstable += cost == UNSTABLE;
        }
        assert_between((at_start - played) / (at_start - least), 0.8, 1);
        assert_between(unstable, 0, 1);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

/* The reward rises with the action up to a cliff at 0.6, of which nothing warns. */
static void a_catastrophe_is_remembered(void) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        note_case("seed %d", (int)seed);
        cb_policy *policy = start_from(0, 1, 0, 1, &(double){0.1}, seed);
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random(seed);
        double falls = 0;
        for (int round = 0; round < 3000; round++) {
            assert_ok(cb_policy_choose(policy, NULL, 0, decision));
            double action = cb_decision_action(decision)[0];
            assert_close(action, 0.1, round < 10 ? 0.01 : 1);
            falls += action > 0.6;
            assert_ok(cb_policy_learn(policy, decision,
                                      action > 0.6 ? -UNSTABLE
                                                   : action + 0.02 * cbi_random_normal(&random)));
        }
        assert_between(falls, 1, 5);
        assert_between(exploit_at(policy, NULL), 0.4, 0.6);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static double slanted(const double *context) {
    return 0.2 + 0.4 * context[0];
}

static void a_reward_1000_times_the_usual_does_not_throw_it(void) {
    const size_t places[] = {0, 5, 300, 1500};
    for (size_t i = 0; i < 4 * COUNT(places); i++) {
        note_case("%s, %+d at round %zu", i % 2 ? "trust" : "surface", i / 2 % 2 ? 1000 : -1000,
                  places[i / 4]);
        cb_policy *policy =
            make_policy(i % 2 ? "trust" : "surface", make_box(1, 1, -1, 1), "seed=1");
        cb_decision *decision = make_decision(policy);
        tracking task = make_tracking(slanted, 1);
        task.noise = 0.02;
        tracking_play(&task, policy, places[i / 4], 0);
        tracking_choose(&task, policy, decision);
        assert_ok(cb_policy_learn(policy, decision, i / 2 % 2 ? 1000 : -1000));
        tracking_play(&task, policy, 1700 - places[i / 4], 0);
        assert_between(tracking_loss(task, policy), 0, 0.01); /* a constant has 0.053 */
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void a_range_bounds_every_algorithm_until_the_next_offer(void) {
    const char *const algorithms[] = {"surface", "trust", "nbgd", "bgd", "ekucb", "kucb"};
    const double lower[] = {-0.9, -INFINITY}, upper[] = {-0.8, 0.1}, context = 0.5;
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        note_case("%s", algorithms[i]);
        cb_policy *policy = make_policy(algorithms[i], make_box(1, 2, -1, 1), "seed=1");
        cb_decision *decision = make_decision(policy);
        tracking task = make_tracking(slanted, 1);
        tracking_play(&task, policy, 60, 0);
        assert_ok(cb_decision_offer_range(decision, lower, upper, 2));
        for (int round = 0; round < 30; round++) {
            assert_ok(round % 3 ? cb_policy_choose(policy, &context, 1, decision)
                                : cb_policy_exploit(policy, &context, 1, decision));
            assert_between(cb_decision_action(decision)[0], -0.9, -0.8);
            assert_between(cb_decision_action(decision)[1], -1, 0.1);
        }
        assert_ok(cb_decision_offer_range(decision, (double[]){0, 0.5}, (double[]){1, 1}, 2));
        assert_ok(cb_policy_choose(policy, &context, 1, decision));
        assert_between(cb_decision_action(decision)[1], 0.5, 1);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void a_logged_action_outside_the_box_is_learned_but_never_played(void) {
    for (int i = 0; i < 2; i++) {
        note_case("%s", i ? "trust" : "surface");
        cb_policy *policy = make_policy(i ? "trust" : "surface", make_box(0, 1, 0, 1), "seed=1");
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random(1);
        for (int round = 0; round < 200; round++) {
            double action = 1.01 + 0.1 * cbi_random_uniform(&random);
            assert_ok(cb_decision_set_action(decision, NULL, 0, &action, 1));
            assert_ok(cb_policy_learn(policy, decision, action));
        }
        assert_between(exploit_at(policy, NULL), 0.95, 1);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void a_start_or_a_scale_that_ekucb_ignores_is_reported(void **state) {
    (void)state;
    cb_space *box = make_box(0, 1, 0, 1);
    assert_ok(cb_space_set_start(box, &(double){0.5}, 1));
    assert_ok(cb_space_set_scale(box, &(double){0.1}, 1));
    cb_policy *policy = make_policy("ekucb", box, "seed=1");
    assert_string_equal(cb_policy_unused_option(policy, 0), "start");
    assert_string_equal(cb_policy_unused_option(policy, 1), "scale");
    assert_null(cb_policy_unused_option(policy, 2));
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(gains_are_tuned_to_the_load_with_at_most_one_unstable_round),
        case_test(a_catastrophe_is_remembered),
        case_test(a_reward_1000_times_the_usual_does_not_throw_it),
        case_test(a_range_bounds_every_algorithm_until_the_next_offer),
        case_test(a_logged_action_outside_the_box_is_learned_but_never_played),
        cmocka_unit_test(a_start_or_a_scale_that_ekucb_ignores_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
