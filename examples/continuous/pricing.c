/* Prices a delivery whose cost depends on its distance. The policy is told that cost, and learns
 * only what customers will pay. */
#include "simulation.h"

enum { ROUNDS = 10000 };

/* Hidden from the policy: people pay more for a long way, and around dinner time. */
static double willingness_to_pay(double km, double hour) {
    return 6 * pow(km, 0.4) * exp(0.5 * exp(-pow(hour - 19, 2) / 4) + 0.15 * normal());
}

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    must(cb_space_create_price(2, 2, 60, &space)); /* two context values; prices from 2 to 60 */
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));

    double profit = 0, cost_plus_profit = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double km = 1 + 14 * uniform(), hour = 10 + 13 * uniform(), cost = 2 + 0.5 * km;
        double limit = willingness_to_pay(km, hour);

        must(cb_decision_offer_payoff(decision, -cost, 1)); /* a sale pays price - cost */
        must(cb_policy_choose(policy, (double[]){km, hour}, 2, decision));
        double price = cb_decision_action(decision)[0];
        double paid = price <= limit ? price - cost : 0;
        must(cb_policy_learn(policy, decision, paid));

        profit += paid / ROUNDS;
        cost_plus_profit += (2 * cost <= limit ? cost : 0) / ROUNDS;
    }
    printf("profit a visitor %.2f; twice the cost earns %.2f\n", profit, cost_plus_profit);

    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return profit > cost_plus_profit ? EXIT_SUCCESS : EXIT_FAILURE;
}
