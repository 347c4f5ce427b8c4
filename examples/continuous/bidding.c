/* Bids in first-price auctions, and spends a budget evenly. A limit holds the mean spend to the
 * plan, and the range keeps each bid within what is left. */
#include "simulation.h"

enum { ROUNDS = 10000, QUARTERS = 4 };
static const double BUDGET = 4000, LOWEST_BID = 0.05, HIGHEST_BID = 20;

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    must(cb_space_create_price(2, LOWEST_BID, HIGHEST_BID, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));
    must(cb_policy_set_limit(policy, "spend", BUDGET / ROUNDS));

    double left = BUDGET, value_won = 0, spent[QUARTERS] = {0};
    for (int round = 0; round < ROUNDS && left > LOWEST_BID; round++) {
        double audience = normal(), placement = uniform();
        double value = 3 * exp(0.5 * audience);
        double best_rival = exp(0.2 * audience + placement + 0.25 * normal()); /* hidden */

        must(cb_decision_offer_payoff(decision, value, -1));
        must(cb_decision_offer_range(decision, &LOWEST_BID, &left, 1));
        must(cb_policy_choose(policy, (double[]){audience, placement}, 2, decision));
        double bid = cb_decision_action(decision)[0], cost = bid > best_rival ? bid : 0;
        must(cb_decision_set_outcome(decision, "spend", cost));
        must(cb_policy_learn(policy, decision, cost > 0 ? value - bid : 0));

        left -= cost;
        spent[round * QUARTERS / ROUNDS] += cost / BUDGET;
        value_won += cost > 0 ? value : 0;
    }
    int is_even = 1;
    printf("won a value of %.0f for %.0f; share spent in each quarter:", value_won, BUDGET - left);
    for (int i = 0; i < QUARTERS; i++) {
        printf(" %.2f", spent[i]);
        is_even &= fabs(spent[i] - 1.0 / QUARTERS) < 0.03;
    }
    printf("\n");

    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return is_even ? EXIT_SUCCESS : EXIT_FAILURE;
}
