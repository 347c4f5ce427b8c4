/* The first table of docs/performance.md: what "auto" costs in each space, on jobs drawn at random.
 * Run it with OPENBLAS_NUM_THREADS=1. Times are the thread's CPU time. */
#include <math.h>
#include <stdio.h>

#include "drawn_jobs.h"
#include "support/support.h"

/* Of one job, in seconds. `round` and `choice` are means. */
typedef struct cost {
    double round, choice, longest;
} cost;

static cost play_job(const drawn_job *job) {
    cb_space *space = drawn_space(job);
    cb_policy *policy = policy_from("auto", space, "seed=%" G_GUINT64_FORMAT, job->seed);
    cb_decision *decision = NULL;
    must(cb_decision_create(space, &decision));
    cost sum = {0};
    for (size_t t = 0; t < job->rounds; t++) {
        drawn_round round = drawn_round_at(job, t);
        double begun = cpu_seconds();
        must(cb_policy_choose(policy, round.context, job->columns, decision));
        double choosing = cpu_seconds() - begun;
        double position = job->space >= CB_SPACE_BOX
                              ? drawn_position_of(job, *cb_decision_action(decision))
                              : drawn_arm_position(job, cb_decision_arm(decision));
        double reward = drawn_reward(job, &round, position);
        begun = cpu_seconds();
        must(cb_policy_learn(policy, decision, reward));
        double learning = cpu_seconds() - begun;
        sum.round += (choosing + learning) / (double)job->rounds;
        sum.choice += choosing / (double)job->rounds;
        sum.longest = fmax(sum.longest, learning);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return sum;
}

static void report(const char *name, cb_space_kind kind, size_t jobs) {
    g_autofree double *rounds = scratch_array(double, jobs);
    g_autofree double *choices = scratch_array(double, jobs);
    double longest = 0;
    for (size_t seed = 0, done = 0; done < jobs; seed++) {
        drawn_job job = draw_job(seed);
        if (job.space == kind) {
            cost found = play_job(&job);
            rounds[done] = found.round;
            choices[done++] = found.choice;
            longest = fmax(longest, found.longest);
        }
    }
    printf("| %s | %.0f | %.0f | %.1f | %.0f |\n", name, 1e6 * median_of(rounds, jobs),
           1e6 * quantile_of(rounds, jobs, 1), 1e6 * median_of(choices, jobs), 1e3 * longest);
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    size_t jobs = 15;
    const flag flags[] = {{"jobs", "N", "Jobs to draw for each space", .count = &jobs}, {0}};
    parse_flags(argc, argv, "The default's time a round in each space.", flags);
    jobs = MAX(jobs, 1);
    printf("| Space | Round, median job (µs) | Round, slowest job (µs) | Choice, median job (µs) | "
           "Longest pause (ms) |\n|---|---|---|---|---|\n");
    report("Arms", CB_SPACE_ARMS, jobs);
    report("Points", CB_SPACE_POINTS, jobs);
    report("A box", CB_SPACE_BOX, jobs);
    report("A price", CB_SPACE_PRICE, jobs);
    return 0;
}
