/* A service's experiment against today's rule, and the logs that it leaves. With the argument
 * "full", ten times as many are simulated. */
#include <string.h>

#include "support/shop.h"

enum { ARMS = 3 };

static size_t repeats = 1;

static void a_holdout_plays_its_share_of_baselines_and_the_probabilities_say_so(void) {
    enum { ROUNDS = 4000 };
    player self = make_player(make_policy("linucb", make_arms(0, ARMS), "adapt=off"), 1);
    cb_service *service = make_service(self.policy, NULL, "holdout=0.25");
    assert_refused(cb_service_choose(service, "a", 0, NULL, 0, self.decision), CB_ERROR_ARGUMENT,
                   "cb_decision_offer_baseline");
    assert_ok(cb_decision_offer_baseline(self.decision, 1, NULL, 0));
    double baselines = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        serve(service, &self, round, 0);
        int is_held_out = 0;
        bool is_baseline = cb_decision_arm(self.decision) == 1;
        assert_close(cb_decision_holdout(self.decision, &is_held_out), 0.25, 0);
        assert_true(is_baseline || !is_held_out);
        assert_close(cb_decision_probability(self.decision), is_baseline ? 0.5 : 0.25, 1e-12);
        baselines += is_baseline;
    }
    assert_close(counter(service, "held_out") / ROUNDS, 0.25, 0.025);
    assert_close(baselines / ROUNDS, 0.5, 0.03);
    cb_service_destroy(service);
    player_free(&self);
}

static void a_slate_is_held_out_whole(void) {
    player self = make_player(make_policy("linucb", make_arms(0, ARMS), "adapt=off"), 1);
    cb_decision *slots[] = {self.decision, make_decision(self.policy)};
    cb_service *service = make_service(self.policy, NULL, "holdout=0.5");
    assert_ok(cb_decision_offer_baseline(slots[0], 2, NULL, 0));
    assert_ok(cb_decision_offer_baseline(slots[1], 0, NULL, 0));
    for (size_t slate = 0; slate < 100; slate++) {
        event_id ids[] = {id_of(2 * slate), id_of(2 * slate + 1)};
        assert_ok(cb_service_choose_top(service, (const char *[]){ids[0].text, ids[1].text}, 0,
                                        NULL, 0, slots, 2));
        int held_out[2];
        cb_decision_holdout(slots[0], &held_out[0]);
        cb_decision_holdout(slots[1], &held_out[1]);
        bool is_rule = cb_decision_arm(slots[0]) == 2 && cb_decision_arm(slots[1]) == 0;
        assert_true(held_out[0] == held_out[1] && (is_rule || !held_out[0]));
        if (is_rule) {
            assert_close(cb_decision_probability(slots[0]) * cb_decision_probability(slots[1]),
                         0.5 + 0.5 / 6, 1e-12);
        }
    }
    assert_between(counter(service, "held_out"), 60, 140);
    cb_decision_destroy(slots[1]);
    cb_service_destroy(service);
    player_free(&self);
}

enum { EXPERIMENT_ROUNDS = 1000, TIMEOUT = 20 };

/* Arm 0 is today's rule. A round's true lift is the policy's expected rate less the rule's, and the
 * policy's rate is told by the rounds that it played. Returns whether every look covered that. */
static bool run_experiment(cb_service *service, player *self, const double *rates) {
    double lifts[EXPERIMENT_ROUNDS], sum = 0;
    bool covers = true;
    assert_ok(cb_decision_offer_baseline(self->decision, 0, NULL, 0));
    for (size_t round = 0; round < EXPERIMENT_ROUNDS; round++) {
        serve(service, self, round, (double)round);
        int is_held_out = 0;
        double share = cb_decision_holdout(self->decision, &is_held_out);
        double rate = rates[cb_decision_arm(self->decision)];
        lifts[round] = sum += (rate - rates[0]) / (1 - share);
        if (cbi_random_uniform(&self->random) < rate) {
            assert_ok(cb_service_reward(service, id_of(round).text, 1));
        }
        assert_ok(cb_service_step(service, (double)round));
        size_t ended = round + 1 - (size_t)(counter(service, "waiting") + counter(service, "lag"));
        double truth = ended > 0 ? lifts[ended - 1] / (double)ended : 0;
        covers &=
            counter(service, "lift_lower") <= truth && truth <= counter(service, "lift_upper");
    }
    return covers;
}

static void the_counters_cover_the_lift_after_every_round_and_show_a_winner(void) {
    const double rates[][ARMS] = {{0.3, 0.3, 0.3}, {0.2, 0.1, 0.7}};
    size_t runs = 80 * repeats;
    for (size_t kind = 0; kind < COUNT(rates); kind++) {
        double covered = 0, won = 0;
        for (size_t seed = 0; seed < runs; seed++) {
            player self = make_player(
                make_policy("linucb", make_arms(1, ARMS), "adapt=off seed=%zu", seed), seed);
            cb_service *service =
                make_service(self.policy, NULL, "holdout=0.2 timeout=20 max_waiting=50000");
            covered += run_experiment(service, &self, rates[kind]);
            won += counter(service, "lift_lower") > 0;
            cb_service_destroy(service);
            player_free(&self);
        }
        print_message("covers %.3f, and shows a gain in %.3f\n", covered / (double)runs,
                      won / (double)runs);
        assert_between(covered / (double)runs, repeats > 1 ? 0.95 : 0.92, 1); /* few runs vary */
        assert_close(won / (double)runs, (double)kind, 0.05);
    }
}

#if HAVE_JOURNAL
static void the_lift_survives_a_restart_and_the_journal_gives_the_same(void) {
    remove_journal();
    player self = make_player(make_policy("linucb", make_arms(1, ARMS), "adapt=off"), 1);
    cb_service *service = make_service(self.policy, JOURNAL, "holdout=0.2 timeout=20");
    run_experiment(service, &self, (double[]){0.2, 0.1, 0.7});
    assert_ok(cb_service_step(service, EXPERIMENT_ROUNDS + TIMEOUT));
    cb_service_destroy(service);
    service = make_service(NULL, JOURNAL, "");
    cb_log *log = read_journal_log();
    double value, lower;
    assert_ok(cb_evaluate_lift(log, 0.95, &value, &lower, NULL));
    assert_close(counter(service, "lift"), value, 0.005);
    assert_close(counter(service, "lift_lower"), lower, 0.005);
    cb_log_destroy(log);
    cb_service_destroy(service);
    player_free(&self);
}

static double chance_of_a_sale(double price) {
    return 1 / (1 + exp(price - 5));
}

static player make_seller(size_t seed) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(0, 1, 9, &space));
    return make_player(make_policy("auto", space, "seed=%zu", seed), seed);
}

static double sell(player *self) {
    double price = *cb_decision_action(self->decision);
    return cbi_random_uniform(&self->random) < chance_of_a_sale(price) ? price : 0;
}

/* The nearby policy has learned from a few rounds of its own. */
static void the_default_log_of_a_price_service_judges_a_nearby_policy(void) {
    size_t runs = 5 * repeats;
    double covered = 0;
    for (size_t seed = 0; seed < runs; seed++) {
        remove_journal();
        player self = make_seller(seed), nearby = make_seller(runs + seed);
        cb_service *service = make_service(self.policy, JOURNAL, "");
        for (size_t round = 0; round < 3000; round++) {
            serve(service, &self, round, 0);
            assert_ok(cb_service_reward(service, id_of(round).text, sell(&self)));
            assert_ok(round % 50 ? CB_OK : cb_service_step(service, 0));
        }
        cb_service_destroy(service);
        for (size_t round = 0; round < 100; round++) {
            player_choose(&nearby);
            assert_ok(cb_policy_learn(nearby.policy, nearby.decision, sell(&nearby)));
        }
        cb_log *log = read_journal_log();
        cb_evaluation *evaluation = NULL;
        double lower = NAN, upper = NAN;
        if (cb_evaluate_policy(log, nearby.policy, CB_TARGET_GREEDY, &evaluation) == CB_OK) {
            assert_ok(
                cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, NULL, &lower, &upper));
        }
        assert_ok(cb_policy_exploit(nearby.policy, NULL, 0, nearby.decision));
        double price = *cb_decision_action(nearby.decision);
        covered +=
            lower <= price * chance_of_a_sale(price) && price * chance_of_a_sale(price) <= upper;
        cb_evaluation_destroy(evaluation);
        cb_log_destroy(log);
        player_free(&nearby);
        player_free(&self);
    }
    print_message("%.0f of %zu evaluations are made and cover the truth\n", covered, runs);
    assert_between(covered / (double)runs, 0.8, 1);
}
#endif

int main(int argc, char **argv) {
    repeats = argc == 2 && strcmp(argv[1], "full") == 0 ? 10 : 1;
    const struct CMUnitTest tests[] = {
        case_test(a_holdout_plays_its_share_of_baselines_and_the_probabilities_say_so),
        case_test(a_slate_is_held_out_whole),
        case_test(the_counters_cover_the_lift_after_every_round_and_show_a_winner),
#if HAVE_JOURNAL
        case_test(the_lift_survives_a_restart_and_the_journal_gives_the_same),
        case_test(the_default_log_of_a_price_service_judges_a_nearby_policy),
#endif
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
