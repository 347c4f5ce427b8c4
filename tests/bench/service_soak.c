/* A service with a journal and no options, under steady heavy traffic on the host's clock. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "service_soak.h"
#include "support/support.h"

enum { ARMS = 4, COLUMNS = 3, ROUNDS_A_SECOND = 20000, ROUNDS_A_STEP = 2000, REPORTS = 12 };

/* A click comes up to so many rounds after its choice: 30 seconds. */
enum { LONGEST_DELAY = 30 * ROUNDS_A_SECOND };

static double counter(cb_service *service, const char *name) {
    double value = NAN;
    must(cb_service_counter(service, name, &value));
    return value;
}

static double resident_megabytes(void) {
    g_autofree char *text = NULL;
    char *rest = NULL;
    if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL)) {
        return NAN;
    }
    (void)g_ascii_strtod(text, &rest);
    return g_ascii_strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE) / 1e6;
}

static void print_row(cb_service *service, double now, double rounds_a_cpu_second) {
    printf("%7.0f %10.0f %8.0f %10.0f %8.0f %9.0f %12.0f %7.4f\n", now / 60,
           counter(service, "rounds"), counter(service, "dropped"), counter(service, "waiting"),
           counter(service, "late"), resident_megabytes(), rounds_a_cpu_second,
           counter(service, "mean_reward"));
    (void)fflush(stdout);
}

/* due[n % LONGEST_DELAY] is 1 + the round whose click comes with round n, or 0. */
static void schedule_click(size_t *due, size_t round, GRand *random) {
    size_t at = round + (size_t)g_rand_int_range(random, 1, LONGEST_DELAY / 2);
    while (due[at % LONGEST_DELAY]) {
        at++;
    }
    due[at % LONGEST_DELAY] = round + 1;
}

void soak_service(const char *folder, size_t minutes) {
    cb_space *space = NULL;
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    cb_service *service = NULL;
    must(cb_space_create_arms(COLUMNS, ARMS, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));
    must(cb_service_open(policy, folder, NULL, &service));
    GRand *random = g_rand_new_with_seed(1);
    g_autofree size_t *due = scratch_array(size_t, LONGEST_DELAY);
    size_t rounds = 60 * minutes * ROUNDS_A_SECOND, period = rounds / REPORTS;
    double reported = cpu_seconds();
    puts("minutes     rounds  dropped    waiting     late megabytes rounds/CPU s  reward");
    for (size_t round = 0; round < rounds; round++) {
        char id[24];
        double now = (double)round / ROUNDS_A_SECOND, context[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++) {
            context[i] = g_rand_double(random);
        }
        snprintf(id, sizeof id, "%zu", round);
        must(cb_service_choose(service, id, now, context, COLUMNS, decision));
        bool is_best = cb_decision_arm(decision) == (size_t)(ARMS * context[0]);
        if (g_rand_double(random) < (is_best ? 0.1 : 0.02)) {
            schedule_click(due, round, random);
        }
        if (due[round % LONGEST_DELAY]) {
            snprintf(id, sizeof id, "%zu", due[round % LONGEST_DELAY] - 1);
            must(cb_service_reward(service, id, 1));
            due[round % LONGEST_DELAY] = 0;
        }
        must((round + 1) % ROUNDS_A_STEP ? CB_OK : cb_service_step(service, now));
        if ((round + 1) % period == 0) {
            print_row(service, now, (double)period / (cpu_seconds() - reported));
            reported = cpu_seconds();
        }
    }
    g_rand_free(random);
    cb_service_destroy(service);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
}
