/* Playing continuous actions in tests. */
#ifndef TESTS_SUPPORT_BOX_H
#define TESTS_SUPPORT_BOX_H

#include "support/check.h"

enum { MOST_SIDES = 32 };

/* Every side has the same bounds. */
cb_space *make_box(size_t context_dim, size_t action_dim, double lower, double upper);

/* The best action at a context uniform on [-1, 1] is `target`, along every side. The policy sees
 * the context through `disguise`, and hears offset - unit * (squared or absolute error) + noise. */
typedef struct tracking {
    double (*target)(const double *context);
    void (*disguise)(double *context, uint64_t round); /* may be NULL */
    double unit, offset, noise;
    bool absolute;
    cbi_random random;
    uint64_t round;
} tracking;

tracking make_tracking(double (*target)(const double *context), uint64_t seed);
double cubic(const double *context); /* planar's target */

/* Draws a context as the policy sees it, and returns the target. */
double tracking_draw(tracking *task, size_t context_dim, double *context);
double tracking_reward(tracking *task, const cb_policy *policy, const double *action,
                       double target);

/* Chooses into the decision and returns the reward, without learning. */
double tracking_choose(tracking *task, cb_policy *policy, cb_decision *decision);

/* Plays and learns, each reward `delay` rounds late. Returns the mean reward. */
double tracking_play(tracking *task, cb_policy *policy, size_t rounds, size_t delay);

/* The mean squared error of cb_policy_exploit on fresh contexts. */
double tracking_loss(tracking task, const cb_policy *policy);

/* The first side of cb_policy_exploit's action. */
double exploit_at(const cb_policy *policy, const double *context);

/* A copy made through saved bytes. */
cb_policy *through_bytes(const cb_policy *policy);

#endif
