/* Tunes the two gains of a position controller for any load, from gains that are known to be safe.
 * Much of the box is unstable, and the policy is not told where. */
#include "simulation.h"

enum { ROUNDS = 2000, STEPS = 200 };
static const double UNSTABLE = 1000;

/* One step response of a mass, whose motor acts a step late. */
static double cost_of(double mass, const double *gains) {
    double error = 1, speed = 0, force = 0, cost = 0;
    for (int step = 0; step < STEPS && cost < UNSTABLE; step++) {
        double asked = -gains[0] * error - gains[1] * speed;
        error += 0.05 * speed;
        speed += 0.05 * force / mass;
        force = asked;
        cost += error * error + 0.002 * force * force;
    }
    return fmin(cost, UNSTABLE);
}

int main(void) {
    const double lower[] = {0, 0}, upper[] = {100, 100}, safe[] = {1, 3};
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    must(cb_space_create_box(1, 2, lower, upper, &space));
    must(cb_space_set_start(space, safe, 2));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));

    double cost = 0, safe_cost = 0;
    int unstable = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double mass = 1 + 2 * uniform();
        must(cb_policy_choose(policy, &mass, 1, decision));
        double played = cost_of(mass, cb_decision_action(decision));
        must(cb_policy_learn(policy, decision, -played * (1 + 0.02 * normal())));

        cost += played / ROUNDS;
        safe_cost += cost_of(mass, safe) / ROUNDS;
        unstable += played >= UNSTABLE;
    }
    must(cb_policy_exploit(policy, &(double){2}, 1, decision));
    const double *gains = cb_decision_action(decision);
    printf("mean cost %.1f, against %.1f at the start; %d unstable rounds\n", cost, safe_cost,
           unstable);
    printf("gains for a mass of 2: %.1f and %.1f\n", gains[0], gains[1]);

    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return cost < safe_cost && unstable <= 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
