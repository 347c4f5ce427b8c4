#include <stdlib.h>

#include "support/check.h"

enum { DIM = 4, ARMS = 3 };

/* Three arms, or actions, whose mean rewards are a function of a normal context. */
typedef struct world {
    double (*mean)(const double *context, size_t arm);
    double noise;
    double unit, origin; /* of the columns and the rewards that the policy sees; 0 for 1 */
    bool first_asleep;   /* the first column is constant */
    double drift;        /* added to what the policy sees of the first column */
    cbi_random random;
} world;

static double useless(const double *context, size_t arm) {
    (void)context;
    return 0.3 * (double)arm;
}

static double sloped(const double *context, size_t arm) {
    return context[arm];
}

/* The first column alone says which arm pays. */
static double banded(const double *context, size_t arm) {
    return arm == (size_t)(context[0] > -0.4) + (size_t)(context[0] > 0.4);
}

static double swapped(const double *context, size_t arm) {
    return banded(context, (arm + 1) % ARMS);
}

static double wavy(const double *context, size_t arm) {
    return sin(4 * context[0] + 2 * (double)arm);
}

/* Returns the regret a round. */
static double play(cb_policy *policy, world *place, size_t rounds) {
    cb_decision *decision = make_decision(policy);
    double unit = place->unit > 0 ? place->unit : 1;
    double regret = 0;
    for (size_t round = 0; round < rounds; round++) {
        double context[DIM];
        double shown[DIM];
        for (size_t j = 0; j < DIM; j++) {
            context[j] = j == 0 && place->first_asleep ? 0 : cbi_random_normal(&place->random);
            shown[j] = unit * (place->origin + context[j] + (j == 0 ? place->drift : 0));
        }
        assert_ok(cb_policy_choose(policy, shown, DIM, decision));
        double mean = place->mean(context, cb_decision_arm(decision));
        double reward = mean + place->noise * cbi_random_normal(&place->random);
        assert_ok(cb_policy_learn(policy, decision, unit * (place->origin + reward)));
        regret +=
            fmax(place->mean(context, 0), fmax(place->mean(context, 1), place->mean(context, 2))) -
            mean;
    }
    cb_decision_destroy(decision);
    return regret / (double)rounds;
}

static cb_policy *trained(const char *algorithm, const char *options, world *place, size_t rounds) {
    cb_policy *policy = make_policy(algorithm, make_arms(DIM, ARMS), "%s", options);
    play(policy, place, rounds);
    return policy;
}

static double in_use(const cb_policy *policy, const char *name) {
    double value = NAN;
    assert_ok(cb_policy_get_real(policy, name, &value));
    return value;
}

static double width_at_centre(const cb_policy *policy, size_t arm) {
    const double centre[DIM] = {0};
    double width = NAN;
    cb_decision *decision = make_decision(policy);
    assert_ok(cb_decision_set_arm(decision, centre, DIM, arm));
    assert_ok(cb_policy_predict(policy, decision, NULL, &width));
    cb_decision_destroy(decision);
    return width;
}

static void noise_raises_the_ridge_and_the_exploration(void **state) {
    (void)state;
    const char *algorithms[] = {"ekucb", "linucb"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_policy *sure = trained(algorithms[i], "", &(world){sloped, .noise = 0.1}, 2100);
        cb_policy *noisy = trained(algorithms[i], "", &(world){sloped, .noise = 3}, 2100);
        assert_between(in_use(sure, "lambda"), 0.002, 0.1);
        assert_between(in_use(noisy, "lambda"), 2, 30);
        assert_between(in_use(noisy, "beta"), 1, 2);
        cb_policy_destroy(sure);
        cb_policy_destroy(noisy);
    }
}

static void the_column_that_matters_gains_relevance_unless_that_is_off(void **state) {
    (void)state;
    double relevance[DIM];
    const char *algorithms[] = {"auto", "ekucb", "linucb"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        note_case("%s", algorithms[i]);
        cb_policy *policy = trained(algorithms[i], "", &(world){.mean = banded}, 1000);
        assert_ok(cb_policy_relevance(policy, relevance, DIM));
        for (size_t j = 1; j < DIM; j++) {
            assert_true(relevance[0] > 4 * relevance[j]);
        }
        cb_policy_destroy(policy);

        policy = trained(algorithms[i], "relevance=off", &(world){.mean = banded}, 300);
        assert_ok(cb_policy_relevance(policy, relevance, DIM));
        for (size_t j = 0; j < DIM; j++) {
            assert_close(relevance[j], 1, 0);
        }
        cb_policy_destroy(policy);
    }
}

static void a_wavy_reward_narrows_the_bandwidth_and_is_learned(void **state) {
    (void)state;
    world place = {wavy, .noise = 0.1};
    cb_policy *policy = make_policy("ekucb", make_arms(DIM, ARMS), "%s", "");
    double first = in_use(policy, "bandwidth") * sqrt(DIM);
    play(policy, &place, 2000);
    assert_true(in_use(policy, "bandwidth") < 0.8 * first);
    assert_between(play(policy, &place, 500), 0, 0.03);
    cb_policy_destroy(policy);
}

static double bandwidth_on_steps(size_t seed, size_t rounds) {
    cb_options *options = make_options("");
    assert_ok(cb_options_set_integer(options, "seed", seed));
    cb_env *env = NULL;
    cb_policy *policy = NULL;
    assert_ok(cb_env_create("step_diagonal", options, &env));
    assert_ok(cb_policy_create("ekucb", cb_env_space(env), options, &policy));
    cb_decision *decision = make_decision(policy);
    for (size_t round = 0; round < rounds; round++) {
        double context = NAN, reward = NAN;
        assert_ok(cb_env_next_context(env, &context, 1));
        assert_ok(cb_policy_choose(policy, &context, 1, decision));
        assert_ok(cb_env_reward(env, decision, &reward));
        assert_ok(cb_policy_learn(policy, decision, reward));
    }
    double bandwidth = in_use(policy, "bandwidth");
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_env_destroy(env);
    cb_options_destroy(options);
    return bandwidth;
}

/* The steps need about 0.3. The survey alone takes them for noise, and gives about 0.5. */
static void sharp_edges_narrow_the_bandwidth_early(void **state) {
    (void)state;
    enum { SEEDS = 24 };
    double mean = 0;
    for (size_t seed = 1; seed <= SEEDS; seed++) {
        mean += bandwidth_on_steps(seed, 128) / SEEDS;
    }
    assert_between(mean, 0.2, 0.43);
}

static void a_useless_context_is_ignored(void **state) {
    (void)state;
    world place = {useless, .noise = 1};
    cb_policy *policy = trained("ekucb", "", &place, 3000);
    assert_between(play(policy, &place, 1000), 0, 0.02);
    /* A model that knew it would have 1 / sqrt(4000) = 0.016. */
    assert_between(width_at_centre(policy, 2), 0.01, 0.04);
    cb_policy_destroy(policy);
}

static void options_that_the_user_set_stay(void **state) {
    (void)state;
    const char *algorithms[] = {"ekucb", "linucb"};
    const char *own[] = {"mu=0.5 kernel=gaussian", "features=fourier feature_count=20"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_policy *policy =
            make_policy(algorithms[i], make_unit_grid(DIM, ARMS),
                        "lambda=0.7 beta=1.25 bandwidth=3 action_bandwidth=0.5 %s", own[i]);
        play(policy, &(world){banded, .noise = 0.2}, 300);
        assert_close(in_use(policy, "lambda"), 0.7, 0);
        assert_close(in_use(policy, "beta"), 1.25, 0);
        assert_close(in_use(policy, "bandwidth"), 3, 0);
        assert_close(in_use(policy, "action_bandwidth"), 0.5, 0);
        cb_policy_destroy(policy);
    }
}

static void units_and_origins_do_not_change_the_play(void **state) {
    (void)state;
    const double units[] = {1, 1e-40, 1e40};
    double regrets[COUNT(units)];
    for (size_t i = 0; i < COUNT(units); i++) {
        cb_policy *policy = make_policy("auto", make_arms(DIM, ARMS), "%s", "");
        world place = {wavy, .noise = 0.3, .unit = units[i], .origin = 500 * (double)i};
        regrets[i] = play(policy, &place, 400);
        assert_close(regrets[i], regrets[0], 1e-12);
        cb_policy_destroy(policy);
    }
}

static void a_column_that_wakes_after_the_history_is_full_is_taken_up(void **state) {
    (void)state;
    world place = {banded, .first_asleep = true};
    cb_policy *policy = trained("auto", "history=1000", &place, 3000);
    place.first_asleep = false;
    play(policy, &place, 300);
    assert_between(play(policy, &place, 300), 0, 0.15);
    cb_policy_destroy(policy);
}

static void a_column_that_drifts_out_of_its_range_is_followed(void **state) {
    (void)state;
    world place = {.mean = banded};
    cb_policy *policy = trained("auto", "history=500", &place, 2000);
    place.drift = 1000;
    play(policy, &place, 1500);
    assert_between(play(policy, &place, 300), 0, 0.1);
    cb_policy_destroy(policy);
}

static void a_steady_stream_keeps_more_than_the_history_holds(void **state) {
    (void)state;
    cb_policy *policy = trained("linucb", "history=500", &(world){sloped, .noise = 1}, 10000);
    /* From the history alone, an arm's width would be about 1 / sqrt(500 / 3) = 0.08. */
    assert_between(width_at_centre(policy, 2), 0.01, 0.04);
    cb_policy_destroy(policy);
}

static void forgetting_regains_the_reward_within_five_time_constants(void **state) {
    (void)state;
    world place = {.mean = banded};
    cb_policy *policy = trained("auto", "forget=0.995", &place, 1000);
    double before = 1 - play(policy, &place, 400);
    place.mean = swapped;
    play(policy, &place, 800);
    assert_between(1 - play(policy, &place, 200), 0.9 * before, 1);
    assert_true(before > 0.85);
    cb_policy_destroy(policy);
}

static void manual_refits_wait_for_the_host(void **state) {
    (void)state;
    world place = {.mean = banded};
    cb_policy *policy = make_policy("ekucb", make_arms(DIM, ARMS), "refit=manual");
    double lambda = in_use(policy, "lambda");
    assert_false(cb_policy_refit_due(policy));
    assert_ok(cb_policy_refit(policy));
    assert_true(play(policy, &place, 300) > 0.4);
    assert_close(in_use(policy, "lambda"), lambda, 0);
    for (size_t i = 0; i < 3; i++) {
        assert_true(cb_policy_refit_due(policy));
        assert_ok(cb_policy_refit(policy));
        assert_false(cb_policy_refit_due(policy));
        play(policy, &place, (size_t)300 << i);
    }
    assert_between(play(policy, &place, 300), 0, 0.1);
    cb_policy_destroy(policy);
}

static void the_first_reward_that_differs_brings_a_refit(void **state) {
    (void)state;
    const double context[DIM] = {0};
    cb_policy *policy = make_policy("ekucb", make_arms(DIM, ARMS), "history=50");
    cb_decision *decision = make_decision(policy);
    for (size_t round = 0; round <= 300; round++) {
        assert_ok(cb_policy_choose(policy, context, DIM, decision));
        assert_ok(cb_policy_learn(policy, decision, round < 300 ? 0 : 1e-9));
    }
    assert_between(width_at_centre(policy, 0), 1e-12, 1e-9);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void surprises_need_fewer_atoms_than_the_cap_and_never_more(void **state) {
    (void)state;
    cb_policy *easy = trained("ekucb", "", &(world){sloped, .noise = 0.01}, 2000);
    cb_policy *capped = trained("ekucb", "max_dictionary=10", &(world){wavy, .noise = 0.1}, 1000);
    assert_in_range(cb_policy_dictionary_size(easy), ARMS * (DIM + 1), ARMS * 64);
    assert_in_range(cb_policy_dictionary_size(capped), ARMS * 7, ARMS * 10);
    cb_policy_destroy(easy);
    cb_policy_destroy(capped);
}

static void a_history_too_short_to_scale_is_refused(void **state) {
    (void)state;
    cb_space *space = make_arms(DIM, ARMS);
    cb_options *options = make_options("history=1");
    cb_policy *policy = NULL;
    assert_refused(cb_policy_create("auto", space, options, &policy), CB_ERROR_OPTION,
                   "at least 2");
    cb_options_destroy(options);
    cb_space_destroy(space);
}

static void check_resumes(const char *algorithm, cb_space *space, const char *options) {
    world place = {wavy, .noise = 0.2};
    cb_policy *policy = make_policy(algorithm, space, "seed=0 %s", options);
    play(policy, &place, 70);
    size_t size = 0;
    assert_ok(cb_policy_save(policy, NULL, 0, &size));
    void *bytes = malloc(size);
    assert_ok(cb_policy_save(policy, bytes, size, &size));
    cb_policy *loaded = NULL;
    assert_ok(cb_policy_load(bytes, size, &loaded));
    free(bytes);
    world twin = place;
    assert_close(play(loaded, &twin, 230), play(policy, &place, 230), 0);
    assert_close(width_at_centre(loaded, 1), width_at_centre(policy, 1), 0);
    cb_policy_destroy(policy);
    cb_policy_destroy(loaded);
}

static void every_algorithm_resumes_exactly_through_refits_and_a_full_history(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"linucb", "history=100"},
        {"linucb", "features=fourier feature_count=20 forget=0.95"},
        {"ekucb", "history=100 max_dictionary=12"},
        {"ekucb", "forget=0.95 gamma=2 kernel=linear"},
        {"kucb", ""},
        {"cgpucb", ""},
        {"bkb", "history=100"},
        {"bbkb", "history=100"},
        {"supkucb", ""},
        {"supekucb", "history=100"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_resumes(cases[i][0], make_arms(DIM, ARMS), cases[i][1]);
        check_resumes(cases[i][0], make_unit_grid(DIM, ARMS), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_raises_the_ridge_and_the_exploration),
        cmocka_unit_test(the_column_that_matters_gains_relevance_unless_that_is_off),
        cmocka_unit_test(a_wavy_reward_narrows_the_bandwidth_and_is_learned),
        cmocka_unit_test(sharp_edges_narrow_the_bandwidth_early),
        cmocka_unit_test(a_useless_context_is_ignored),
        cmocka_unit_test(options_that_the_user_set_stay),
        cmocka_unit_test(units_and_origins_do_not_change_the_play),
        cmocka_unit_test(a_column_that_wakes_after_the_history_is_full_is_taken_up),
        cmocka_unit_test(a_column_that_drifts_out_of_its_range_is_followed),
        cmocka_unit_test(a_steady_stream_keeps_more_than_the_history_holds),
        cmocka_unit_test(forgetting_regains_the_reward_within_five_time_constants),
        cmocka_unit_test(manual_refits_wait_for_the_host),
        cmocka_unit_test(the_first_reward_that_differs_brings_a_refit),
        cmocka_unit_test(surprises_need_fewer_atoms_than_the_cap_and_never_more),
        cmocka_unit_test(a_history_too_short_to_scale_is_refused),
        cmocka_unit_test(every_algorithm_resumes_exactly_through_refits_and_a_full_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
