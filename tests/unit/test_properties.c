/* Seeded random sequences of calls. A twin makes the same moves, but is also restarted, read and
 * given bad calls in between, and must stay the same to the bit. Where there is a dense oracle,
 * every prediction and choice must be its own. */
#include <stdlib.h>

#include "support/player.h"
#include "support/subjects.h"

enum { SLOTS = 4, MOST_ARMS = 9, MOST_CANDIDATES = 6 };

typedef struct world {
    player self, twin;
    cbi_random random;
    cb_decision *waiting[SLOTS];
    const oracle_settings *settings; /* NULL for no oracle */
    double beta;
    oracle_points rounds;
} world;

static size_t pick(world *now, size_t count) {
    return cbi_random_below(&now->random, count);
}

static const cb_space *space_of(const world *now) {
    return cb_policy_space(now->self.policy);
}

/* Gives both decisions the same random offer, and describes each candidate in `points`. */
static size_t offer(world *now, cb_decision *decision, oracle_point *points) {
    const cb_space *space = space_of(now);
    size_t dim = cb_space_action_dim(space), arms[MOST_ARMS], count = 0, way = pick(now, 3);
    cb_decision *const both[] = {decision, now->twin.decision};
    double actions[MOST_CANDIDATES * ORACLE_MAX_DIM];
    bool by_actions = way == 2 && dim > 0 && now->settings;
    for (size_t arm = 0; !by_actions && arm < cb_space_arm_count(space); arm++) {
        if (!cb_space_is_retired(space, arm) && (way == 0 || count == 0 || pick(now, 2))) {
            arms[count++] = arm;
        }
    }
    count = by_actions ? 1 + pick(now, MOST_CANDIDATES) : count;
    fill_uniform(&now->random, actions, by_actions ? count * dim : 0);
    for (size_t i = 0; i < count; i++) {
        const double *action = by_actions ? actions + i * dim : cb_space_point(space, arms[i]);
        points[i] = (oracle_point){.arm = by_actions ? i : arms[i]};
        for (size_t j = 0; j < dim; j++) {
            points[i].action[j] = action[j];
        }
    }
    for (size_t i = 0; i < COUNT(both); i++) {
        assert_ok(by_actions               ? cb_decision_offer_actions(both[i], actions, count, dim)
                  : way == 0 || count == 0 ? cb_decision_offer_all(both[i])
                                           : cb_decision_offer_arms(both[i], arms, count));
    }
    return count;
}

static void assert_is_best_by_the_oracle(world *now, cb_decision *decision, double beta,
                                         const oracle_point *offered, size_t count) {
    oracle_fit *fit = oracle_fit_like(now->settings, &now->rounds, now->self.policy);
    double highest = -INFINITY, chosen = NAN;
    for (size_t i = 0; i < count; i++) {
        oracle_point point = offered[i];
        for (size_t j = 0; j < now->self.context_dim; j++) {
            point.context[j] = now->self.context[j];
        }
        oracle_prediction at = oracle_predict(fit, &point);
        highest = fmax(highest, at.mean + beta * at.width);
        chosen = point.arm == cb_decision_arm(decision) ? at.mean + beta * at.width : chosen;
    }
    assert_close(chosen, highest, 1e-8);
    if (pick(now, 2)) { /* predicting drops the cached work, which the other half keeps */
        assert_predicts(now->self.policy, decision, fit, 1e-8);
    }
    oracle_fit_free(fit);
}

static void choose(world *now) {
    cb_decision *decision = now->waiting[pick(now, SLOTS)], *of_twin = now->twin.decision;
    oracle_point offered[MOST_ARMS];
    size_t count = offer(now, decision, offered), dim = now->self.context_dim;
    bool greedy = now->settings && pick(now, 5) == 0;
    const double *context = now->self.context;
    if (pick(now, 6) > 0) { /* otherwise the last context comes again */
        player_draw_context(&now->self);
    }
    assert_ok(greedy ? cb_policy_exploit(now->self.policy, context, dim, decision)
                     : cb_policy_choose(now->self.policy, context, dim, decision));
    assert_ok(greedy ? cb_policy_exploit(now->twin.policy, context, dim, of_twin)
                     : cb_policy_choose(now->twin.policy, context, dim, of_twin));
    saved_bytes round = save_decision(decision);
    assert_same_bytes(save_decision(of_twin), round);
    free(round.at);
    if (now->settings) {
        assert_is_best_by_the_oracle(now, decision, greedy ? 0 : now->beta, offered, count);
    }
}

/* Some waiting rounds, one at a time or as a log. */
static void learn(world *now, bool as_log) {
    cb_log *log = NULL;
    assert_ok(cb_log_create(space_of(now), &log));
    for (size_t left = 1 + pick(now, as_log ? 30 : 2); left > 0; left--) {
        const cb_decision *decision = now->waiting[pick(now, SLOTS)];
        if (!cb_decision_context(decision)) {
            continue;
        }
        double reward = player_reward(&now->self, decision);
        if (as_log) {
            assert_ok(cb_log_add(log, decision, reward));
        } else {
            assert_ok(cb_policy_learn(now->self.policy, decision, reward));
            assert_ok(cb_policy_learn(now->twin.policy, decision, reward));
        }
        if (now->settings) {
            oracle_add(&now->rounds, oracle_point_of(now->settings, decision, reward));
        }
    }
    assert_ok(cb_policy_learn_batch(now->self.policy, log));
    assert_ok(cb_policy_learn_batch(now->twin.policy, log));
    cb_log_destroy(log);
}

static void change_arms_or_settings(world *now) {
    const cb_space *space = space_of(now);
    size_t arm_count = cb_space_arm_count(space), way = pick(now, 4), arm = pick(now, MOST_ARMS);
    double action[ORACLE_MAX_DIM];
    fill_uniform(&now->random, action, ORACLE_MAX_DIM);
    cb_policy *const both[] = {now->self.policy, now->twin.policy};
    for (size_t i = 0; i < COUNT(both); i++) {
        if (way == 0 && arm_count > 0 && arm_count < MOST_ARMS) {
            assert_ok(cb_policy_add_arm(both[i], action, cb_space_action_dim(space), NULL));
        } else if (way == 1 && arm > 0 && arm < arm_count) {
            assert_ok(cb_policy_retire_arm(both[i], arm));
        } else if (way == 2) {
            assert_ok(cb_policy_reseed(both[i], arm));
        } else {
            cb_status status = cb_policy_refit(both[i]);
            assert_true(status == CB_OK || status == CB_ERROR_UNSUPPORTED);
        }
    }
}

static void trouble_the_twin(world *now) {
    player *twin = &now->twin;
    double values[MOST_ARMS] = {0};
    size_t dim = twin->context_dim;
    if (pick(now, 2)) {
        saved_bytes saved = save_policy(twin->policy);
        cb_policy_destroy(twin->policy);
        assert_ok(cb_policy_load(saved.at, saved.size, &twin->policy));
        free(saved.at);
    }
    assert_ok(cb_decision_offer_all(twin->decision));
    assert_ok(cb_policy_exploit(twin->policy, values, dim, twin->decision));
    assert_int_not_equal(cb_policy_choose(twin->policy, values, dim + 1, twin->decision), CB_OK);
    assert_int_not_equal(cb_policy_learn(twin->policy, twin->decision, NAN), CB_OK);
    (void)cb_policy_effective_dimension(twin->policy, values);
    (void)cb_policy_distribution(twin->policy, twin->context, dim, twin->decision, values,
                                 cb_space_arm_count(space_of(now)));
}

/* Takes the policy over. */
static void run_sequence(cb_policy *policy, const oracle_settings *settings, uint64_t seed,
                         size_t steps) {
    world now = {make_player(policy, seed), .random = make_random(~seed), .settings = settings};
    now.twin = clone_player(&now.self);
    assert_true(!settings || cb_policy_get_real(policy, "beta", &now.beta) == CB_OK);
    for (size_t i = 0; i < SLOTS; i++) {
        now.waiting[i] = make_decision(policy);
    }
    for (size_t step = 0; step < steps; step++) {
        size_t move = pick(&now, 40);
        if (move < 18) {
            choose(&now);
        } else if (move < 33) {
            learn(&now, move == 32);
        } else if (move < 36) {
            change_arms_or_settings(&now);
        } else {
            trouble_the_twin(&now);
        }
    }
    saved_bytes saved = save_policy(policy);
    assert_same_bytes(save_policy(now.twin.policy), saved);
    free(saved.at);
    for (size_t i = 0; i < SLOTS; i++) {
        cb_decision_destroy(now.waiting[i]);
    }
    oracle_points_free(&now.rounds);
    player_free(&now.twin);
    player_free(&now.self);
}

static void random_calls_keep_a_model_equal_to_the_dense_oracle(void) {
    static const char *const setups[][2] = {
        {"linucb", "beta=0.5"}, {"kucb", "beta=0.5"},          {"ekucb", "beta=2"},
        {"ekucb", "mu=5"},      {"ekucb", "max_dictionary=4"},
    };
    for (uint64_t seed = 0; seed < 120; seed++) {
        cbi_random random = make_random(seed);
        const char *const *setup = setups[seed % COUNT(setups)];
        oracle_settings settings = {.kernel = oracle_kernels[seed % ORACLE_KERNEL_COUNT]};
        settings.bandwidth = 0.05 + 0.3 * cbi_random_uniform(&random);
        settings.action_bandwidth = 0.05 + 0.3 * cbi_random_uniform(&random);
        settings.lambda = pow(10, 3 * cbi_random_uniform(&random) - 2);
        settings.context_dim = cbi_random_below(&random, 5);
        settings.action_dim = cbi_random_below(&random, 3);
        note_case("seed %d: %s %s kernel=%s", (int)seed, setup[0], setup[1], settings.kernel);
        cb_space *space = make_space_for(&settings, 1 + cbi_random_below(&random, 5));
        run_sequence(make_plain_policy(setup[0], &settings, space, setup[1]), &settings, seed, 160);
    }
}

static void restarts_reads_and_bad_calls_change_nothing_in_any_algorithm(void) {
    for (subject each = {0}; next_variant(&each);) {
        run_sequence(make_subject(&each, ""), NULL, each.position, 160);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(random_calls_keep_a_model_equal_to_the_dense_oracle),
        case_test(restarts_reads_and_bad_calls_change_nothing_in_any_algorithm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
