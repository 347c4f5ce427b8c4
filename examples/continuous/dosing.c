/* Doses a coagulant into batches of water. The plant hears only how far each batch ended from its
 * goal, and a rule caps the dose by the batch's volume. */
#include "simulation.h"

enum { ROUNDS = 3000 };
static const double LOWEST_DOSE = 1, HIGHEST_DOSE = 100, USUAL_DOSE = 21;

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    must(cb_space_create_box(3, 1, &LOWEST_DOSE, &HIGHEST_DOSE, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));

    double error = 0, usual_error = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double volume = 10 + 30 * uniform(), turbidity = exp(normal()), celsius = 25 * uniform();
        double needed = volume * pow(turbidity, 0.3) * (1.1 - celsius / 60) * exp(0.1 * normal());
        double cap = 2.5 * volume;

        must(cb_decision_offer_range(decision, &LOWEST_DOSE, &cap, 1));
        must(cb_policy_choose(policy, (double[]){volume, turbidity, celsius}, 3, decision));
        double miss = fabs(log(cb_decision_action(decision)[0] / needed));
        must(cb_policy_learn(policy, decision, -miss));

        error += miss / ROUNDS;
        usual_error += fabs(log(USUAL_DOSE / needed)) / ROUNDS;
    }
    printf("mean relative error %.2f; a constant dose has %.2f\n", error, usual_error);

    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return error < usual_error / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
