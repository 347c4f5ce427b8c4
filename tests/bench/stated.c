/* The times of docs/knobs.md and docs/limits.md: a round with seven knobs, and a round with each
 * number of limits, beside one with ten arms on the same contexts. Run it with
 * OPENBLAS_NUM_THREADS=1. It fails if either misses its bound. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "support/support.h"

enum { COLUMNS = 5, ARMS = 10, KNOBS = 7, ROUNDS = 20000 };

/* In rounds with ten arms: the most for one with knobs, and the most that each limit may add. */
static const double MOST_FOR_KNOBS = 10, MOST_FOR_A_LIMIT = 1;

static const char *const outcomes[CB_MAX_LIMITS] = {"a", "b", "c", "d", "e", "f", "g", "h"};

static cb_space *make_knobs(void) {
    cb_space *space = NULL;
    must(cb_space_create_knobs(COLUMNS, &space));
    must(cb_space_add_choice(space, "method", (const char *[]){"direct", "tiled", "split"}, 3));
    must(cb_space_add_choice(space, "padding", (const char *[]){"off", "on"}, 2));
    must(cb_space_add_levels(space, "width", (double[]){1, 2, 4, 8, 16, 32, 64}, 7));
    must(cb_space_add_levels(space, "height", (double[]){1, 2, 4, 8, 16}, 5));
    must(cb_space_add_integer(space, "tile", 1, 8));
    must(cb_space_add_integer(space, "threads", 1, 64));
    must(cb_space_add_real(space, "share", 0, 1));
    must(cb_space_set_condition(space, "tile", "method", "tiled"));
    return space;
}

/* The best place for each part of the action moves with a column of the context. */
static double miss_of(const cb_space *space, const cb_decision *decision, const double *context,
                      size_t first_column) {
    size_t parts = cb_space_arm_count(space) > 0 ? 1 : KNOBS;
    double miss = 0;
    for (size_t i = 0; i < parts; i++) {
        double place = parts == 1 ? (double)cb_decision_arm(decision) / (ARMS - 1)
                                  : (cb_decision_action(decision)[i] - cb_space_lower(space)[i]) /
                                        (cb_space_upper(space)[i] - cb_space_lower(space)[i]);
        miss += isnan(place) ? 0 : pow(place - context[(first_column + i) % COLUMNS], 2);
    }
    return miss;
}

/* To choose and to learn, with refits. It destroys the space. */
static double microseconds_a_round(cb_space *space, size_t limits, bool are_known) {
    cb_policy *policy = policy_from("auto", space, "seed=1");
    cb_decision *decision = NULL;
    must(cb_decision_create(space, &decision));
    for (size_t i = 0; i < limits; i++) {
        must(cb_policy_set_limit(policy, outcomes[i], 0.15));
    }
    cbi_random contexts = {1};
    cbi_random noise = {2};
    double begun = cpu_seconds();
    for (size_t round = 0; round < ROUNDS; round++) {
        double context[COLUMNS];
        for (size_t j = 0; j < COLUMNS; j++) {
            context[j] = cbi_random_uniform(&contexts);
        }
        for (size_t i = 0; are_known && i < limits; i++) {
            double costs[ARMS];
            for (size_t arm = 0; arm < ARMS; arm++) {
                costs[arm] = context[1] * (double)arm / ARMS;
            }
            must(cb_decision_offer_known(decision, outcomes[i], costs, ARMS));
        }
        must(cb_policy_choose(policy, context, COLUMNS, decision));
        for (size_t i = 0; !are_known && i < limits; i++) {
            double value = miss_of(space, decision, context, 1 + i);
            must(cb_decision_set_outcome(decision, outcomes[i],
                                         value + 0.1 * cbi_random_normal(&noise)));
        }
        must(cb_policy_learn(policy, decision,
                             0.1 * cbi_random_normal(&noise) -
                                 miss_of(space, decision, context, 0)));
    }
    double microseconds = 1e6 * (cpu_seconds() - begun) / ROUNDS;
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return microseconds;
}

static double time_arms(size_t limits, bool are_known) {
    cb_space *space = NULL;
    must(cb_space_create_arms(COLUMNS, ARMS, &space));
    return microseconds_a_round(space, limits, are_known);
}

static bool report(const char *name, double time, double unit, double most) {
    printf("| %s | %.1f | %.2f | %g |\n", name, time, time / unit, most);
    return time <= most * unit;
}

int main(void) {
    double unit = time_arms(0, false);
    printf(
        "| A round with | Microseconds | In rounds of ten arms | At most |\n|---|---|---|---|\n");
    report("ten arms", unit, unit, 1);
    bool holds =
        report("seven knobs", microseconds_a_round(make_knobs(), 0, false), unit, MOST_FOR_KNOBS);
    holds &= report("ten arms and a known cost", time_arms(1, true), unit, 1 + MOST_FOR_A_LIMIT);
    for (size_t limits = 1; limits <= CB_MAX_LIMITS; limits *= 2) {
        char name[48];
        (void)snprintf(name, sizeof name, "ten arms and %zu limit%s", limits, plural(limits));
        holds &=
            report(name, time_arms(limits, false), unit, 1 + MOST_FOR_A_LIMIT * (double)limits);
    }
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
