/* "auto" beside plain learners, on jobs drawn at random. Run it with OPENBLAS_NUM_THREADS=1.
 *
 * A loss is a regret over that of uniform play. All learners of a job meet the same contexts and
 * the same luck. In a box or at a price the plain learners play a grid. */
#include <math.h>
#include <stdio.h>

#include "drawn_jobs.h"
#include "drawn_plain.h"
#include "support/support.h"

/* Losses this small are all as good, so ratios are taken after adding it. */
static const double NEGLIGIBLE_LOSS = 0.02;

enum { AUTO = PLAIN_KINDS, LEARNERS };

typedef struct contestant {
    plain_learner *plain;
    cb_policy *policy;
    cb_decision *decision;
} contestant;

static double position_of_choice(const drawn_job *job, const cb_decision *decision) {
    return job->space >= CB_SPACE_BOX ? drawn_position_of(job, *cb_decision_action(decision))
                                      : drawn_arm_position(job, cb_decision_arm(decision));
}

/* Returns the mean reward of what it played. */
static double play_round(const drawn_job *job, const drawn_round *round, contestant *self) {
    size_t arm = 0;
    if (self->plain) {
        arm = plain_choose(self->plain, round->context);
    } else {
        must(cb_policy_choose(self->policy, round->context, job->columns, self->decision));
    }
    double position =
        self->plain ? drawn_arm_position(job, arm) : position_of_choice(job, self->decision);
    double reward = drawn_reward(job, round, position);
    if (self->plain) {
        plain_learn(self->plain, arm, reward);
    } else {
        must(cb_policy_learn(self->policy, self->decision, reward));
    }
    return drawn_mean(job, round, position);
}

static void play_job(const drawn_job *job, double *losses) {
    contestant all[LEARNERS] = {0};
    for (size_t i = 0; i < PLAIN_KINDS; i++) {
        all[i].plain = plain_create((plain_kind)i, job->columns, job->arms, job->seed);
    }
    cb_space *space = drawn_space(job);
    all[AUTO].policy = policy_from("auto", space, "seed=%" G_GUINT64_FORMAT, job->seed);
    must(cb_decision_create(space, &all[AUTO].decision));
    double regrets[LEARNERS] = {0}, of_uniform = 1e-100;
    for (size_t t = 0; t < job->rounds; t++) {
        drawn_round round = drawn_round_at(job, t);
        of_uniform += round.best - round.average;
        for (size_t i = 0; i < LEARNERS; i++) {
            regrets[i] += round.best - play_round(job, &round, &all[i]);
        }
    }
    for (size_t i = 0; i < LEARNERS; i++) {
        losses[i] = fmax(regrets[i] / of_uniform, 0);
        plain_free(all[i].plain);
    }
    cb_decision_destroy(all[AUTO].decision);
    cb_policy_destroy(all[AUTO].policy);
    cb_space_destroy(space);
}

static const char *name_of(size_t learner) {
    return learner == AUTO ? "auto" : plain_names[learner];
}

/* `ratios` has a row of jobs for each learner. */
static void summarise(const double *ratios, size_t jobs) {
    printf("\nLoss over the least of the plain learners' on each job:\n%-10s %10s %10s %10s\n", "",
           "geometric", "90th %ile", "worst");
    for (size_t i = 0; i < LEARNERS; i++) {
        const double *row = ratios + i * jobs;
        double logarithm = 0;
        for (size_t k = 0; k < jobs; k++) {
            logarithm += log(row[k]) / (double)jobs;
        }
        printf("%-10s %10.2f %10.2f %10.2f\n", name_of(i), exp(logarithm),
               quantile_of(row, jobs, 0.9), quantile_of(row, jobs, 1));
    }
}

int main(int argc, char **argv) {
    size_t jobs = 100;
    uint64_t first = 0;
    const flag flags[] = {{"jobs", "N", "Jobs to draw", .count = &jobs},
                          {"seed", "N", "Seed of the first job; the others follow", .seed = &first},
                          {0}};
    parse_flags(argc, argv, "The default beside plain learners, on jobs drawn at random.", flags);
    g_autofree double *ratios = scratch_array(double, jobs *LEARNERS);
    printf("%-72s", "Regret over that of uniform play");
    for (size_t i = 0; i < LEARNERS; i++) {
        printf(" %8s", name_of(i));
    }
    for (size_t k = 0; k < jobs; k++) {
        drawn_job job = draw_job(first + k);
        double losses[LEARNERS], least = INFINITY;
        g_autofree char *text = drawn_description(&job);
        play_job(&job, losses);
        printf("\n%-72s", text);
        for (size_t i = 0; i < PLAIN_KINDS; i++) {
            least = fmin(least, losses[i]);
        }
        for (size_t i = 0; i < LEARNERS; i++) {
            printf(" %8.3f", losses[i]);
            ratios[i * jobs + k] = (losses[i] + NEGLIGIBLE_LOSS) / (least + NEGLIGIBLE_LOSS);
        }
        (void)fflush(stdout);
    }
    printf("\n");
    summarise(ratios, jobs);
    return 0;
}
