/* Serves offers, learns from late clicks, survives a restart, measures its lift over an older rule,
 * and judges another policy on its own journal. Usage: serve FOLDER */
#include <stdio.h>
#include <stdlib.h>

#include <cbandit.h>

enum { OFFERS = 4, VISITS_A_DAY = 20000 };

static void must(cb_status status) {
    if (status != CB_OK) {
        fprintf(stderr, "%s\n", cb_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Stands in for the visitors: each age has an offer that it clicks six times as often. */
static int clicks(double age, size_t offer) {
    return drand48() < (offer == (size_t)(age - 18) / 15 ? 0.3 : 0.05);
}

static void serve_a_day(const cb_policy *policy, const char *folder, int day) {
    cb_options *options;
    cb_service *service;
    cb_decision *decision; /* each thread that serves has its own */
    must(cb_options_create(&options));
    must(cb_options_parse(options, "timeout=300 holdout=0.05")); /* or add thread=on */
    must(cb_service_open(policy, folder, options, &service));    /* resumes, if it can */
    must(cb_decision_create(cb_policy_space(policy), &decision));
    must(cb_decision_offer_baseline(decision, 0, NULL, 0)); /* the old rule: always offer 0 */

    for (int visit = day * VISITS_A_DAY; visit < (day + 1) * VISITS_A_DAY; visit++) {
        char id[32];
        snprintf(id, sizeof id, "visit-%d", visit);
        double now = 4.0 * visit, age = 18 + 60 * drand48();
        must(cb_service_choose(service, id, now, &age, 1, decision));
        if (clicks(age, cb_decision_arm(decision))) {
            must(cb_service_reward(service, id, 1)); /* silence needs no call */
        }
        if (visit % 100 == 0) {
            must(cb_service_step(service, now));
        }
    }
    must(cb_service_sync(service));

    printf("day %d:", day + 1);
    for (size_t i = 0; cb_service_counter_name(i); i++) {
        double value;
        must(cb_service_counter(service, cb_service_counter_name(i), &value));
        printf(" %s=%g", cb_service_counter_name(i), value);
    }
    printf("\n");
    cb_decision_destroy(decision);
    cb_service_destroy(service);
    cb_options_destroy(options);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: serve NEW-FOLDER\n");
        return 2;
    }
    cb_space *space;
    cb_policy *policy;
    must(cb_space_create_arms(1, OFFERS, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    serve_a_day(policy, argv[1], 0);
    serve_a_day(policy, argv[1], 1);

    /* What would showing offers at random have earned? */
    cb_log *log;
    cb_evaluation *evaluation;
    double value, lower, upper;
    must(cb_service_read_journal(argv[1], NULL, &log));
    must(cb_evaluate_uniform(log, space, &evaluation));
    must(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, &value, &lower, &upper));
    printf("by %zu rounds, random offers earn %.3f, between %.3f and %.3f\n", cb_log_size(log),
           value, lower, upper);

    cb_evaluation_destroy(evaluation);
    cb_log_destroy(log);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return 0;
}
