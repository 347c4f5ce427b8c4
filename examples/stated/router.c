/* Sends each request to one of four back ends, under a budget. Their prices are known beforehand,
 * so the policy has only to learn which requests need a dear one. */
#include "../continuous/simulation.h"

enum { ROUNDS = 6000, BACK_ENDS = 4, AFFORDABLE = 1 };
static const double BUDGET = 2.5; /* a request, on average */
static const double prices[BACK_ENDS] = {0.5, 2.3, 4, 9};

/* Hidden from the policy. */
static double chance_of_success(size_t back_end, double difficulty) {
    return 1 / (1 + exp(3 * difficulty - 1.5 * (double)back_end));
}

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    must(cb_space_create_arms(2, BACK_ENDS, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));
    must(cb_policy_set_limit(policy, "spend", BUDGET));

    double answered = 0, by_one = 0; /* the dearest back end that could take every request */
    for (int round = 0; round < ROUNDS; round++) {
        double difficulty = normal(), length = 0.5 + uniform(), costs[BACK_ENDS];
        for (size_t i = 0; i < BACK_ENDS; i++) {
            costs[i] = prices[i] * length;
        }
        must(cb_decision_offer_known(decision, "spend", costs, BACK_ENDS));
        must(cb_policy_choose(policy, (double[]){difficulty, length}, 2, decision));
        double chance = chance_of_success(cb_decision_arm(decision), difficulty);
        must(cb_policy_learn(policy, decision, uniform() < chance));

        answered += chance / ROUNDS;
        by_one += chance_of_success(AFFORDABLE, difficulty) / ROUNDS;
    }
    double spent;
    must(cb_policy_limit(policy, 0, NULL, NULL, &spent));
    printf("answered %.1f%% for %.2f a request; one back end answers %.1f%% within %.2f\n",
           100 * answered, spent, 100 * by_one, BUDGET);

    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return answered > by_one && spent < 1.02 * BUDGET ? EXIT_SUCCESS : EXIT_FAILURE;
}
