/* Learns which of three offers suits a visitor, from the reward of the one that was shown. */
#include <stdio.h>
#include <stdlib.h>

#include <cbandit.h>

static void check(cb_status status) {
    if (status != CB_OK) {
        fprintf(stderr, "%s\n", cb_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    check(cb_space_create_arms(2, 3, &space)); /* two context values, three arms */
    check(cb_policy_create("auto", space, NULL, &policy));
    check(cb_decision_create(space, &decision));

    double earned = 0;
    for (int round = 0; round < 2000; round++) {
        double age = 18 + rand() % 60, hour = rand() % 24; /* raw units are fine */
        size_t wanted = hour < 8 ? 0 : age < 40 ? 1 : 2;   /* hidden from the policy */

        check(cb_policy_choose(policy, (double[]){age, hour}, 2, decision));
        double reward = cb_decision_arm(decision) == wanted;
        check(cb_policy_learn(policy, decision, reward));
        earned += reward;
    }
    printf("mean reward %.2f; random play earns 0.33\n", earned / 2000);

    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return 0;
}
