/* Dense posteriors, solved from scratch by LAPACK with kernel formulas of their own. They share no
 * code with the library, and are what its incremental models must equal under adapt=off. */
#ifndef TESTS_SUPPORT_ORACLE_H
#define TESTS_SUPPORT_ORACLE_H

#include "support/check.h"

enum { ORACLE_MAX_DIM = 8, ORACLE_KERNEL_COUNT = 4 };

extern const char *const oracle_kernels[ORACLE_KERNEL_COUNT]; /* linear is the last */

typedef struct oracle_settings {
    const char *kernel;
    double bandwidth;
    double action_bandwidth;
    double lambda;
    size_t context_dim;
    size_t action_dim; /* 0: unrelated arms, told apart by their numbers */
} oracle_settings;

typedef struct oracle_point {
    double context[ORACLE_MAX_DIM];
    double action[ORACLE_MAX_DIM];
    size_t arm;
    double reward;
    double weight; /* how many times the round counts: 1, more for repeats, less once discounted */
} oracle_point;

/* Starts as {0}. */
typedef struct oracle_points {
    oracle_point *at;
    size_t count;
} oracle_points;

/* The round in a decision, with a weight of 1. */
oracle_point oracle_point_of(const oracle_settings *settings, const cb_decision *decision,
                             double reward);
void oracle_add(oracle_points *points, oracle_point point);
oracle_points oracle_dictionary_of(const oracle_settings *settings, const cb_policy *policy);
void oracle_points_free(oracle_points *points);

double oracle_kernel(const char *kernel, double bandwidth, const double *left, const double *right,
                     size_t dim);
double oracle_point_kernel(const oracle_settings *settings, const oracle_point *left,
                           const oracle_point *right);

/* A fit copies the points that it needs. */
typedef struct oracle_fit oracle_fit;
typedef void (*oracle_feature_map)(const void *user, const oracle_point *point, double *features);

oracle_fit *oracle_fit_exact(const oracle_settings *settings, const oracle_points *rounds);
oracle_fit *oracle_fit_nystrom(const oracle_settings *settings, const oracle_points *rounds,
                               const oracle_points *dictionary);

/* One ridge on the features. For one model an arm, give each arm a block of them. */
oracle_fit *oracle_fit_linear(const oracle_settings *settings, const oracle_points *rounds,
                              oracle_feature_map map, const void *user, size_t feature_count);
void oracle_fit_free(oracle_fit *fit);

typedef struct oracle_prediction {
    double mean;
    double width;
} oracle_prediction;

oracle_prediction oracle_predict(const oracle_fit *fit, const oracle_point *point);
double oracle_effective_dimension(const oracle_fit *fit); /* tr K(K + lambda I)^-1 */
double oracle_log_determinant(const oracle_fit *fit);     /* log det(I + K / lambda) */

/* tau of KORS. Each atom's weight is 1/p, for the probability p with which it entered. */
double oracle_kors_score(const oracle_settings *settings, const oracle_points *dictionary,
                         double mu, double epsilon, const oracle_point *point);

/* The policy's mean and width at the decision's round are the fit's. */
#define assert_predicts(policy, decision, fit, tolerance)                                          \
    check_predicts((policy), (decision), (fit), (tolerance), __FILE__, __LINE__)

void check_predicts(const cb_policy *policy, cb_decision *decision, const oracle_fit *fit,
                    double tolerance, const char *file, int line);

/* Unrelated arms, or as many random points of the unit cube. */
cb_space *make_space_for(const oracle_settings *settings, size_t arm_count);

/* A policy with adapt=off and these settings. It destroys the space. */
cb_policy *make_plain_policy(const char *algorithm, const oracle_settings *settings,
                             cb_space *space, const char *more_options);

/* The fit that such a policy must equal: linear on raw features for linucb, exact for kucb, and
 * otherwise on the policy's dictionary. The settings must outlive it. */
oracle_fit *oracle_fit_like(const oracle_settings *settings, const oracle_points *rounds,
                            const cb_policy *policy);

#endif
