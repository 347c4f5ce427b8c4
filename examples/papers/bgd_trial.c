#include "papers/bgd_trial.h"

#include <lapacke.h>
#include <math.h>

enum { TEST_CONTEXTS = 1000, FIT_CONTEXTS = 1000 };

const char *const domains[DOMAIN_COUNT] = {"planar", "soccer"};

typedef struct examiner {
    cb_env *env;
    size_t count;
    double *contexts, *losses;
} examiner;

static double *draw_contexts(cb_env *env, size_t count) {
    size_t dim = cb_space_context_dim(cb_env_space(env));
    double *contexts = g_new(double, count *dim);
    for (size_t i = 0; i < count; i++) {
        must(cb_env_next_context(env, contexts + i * dim, dim));
    }
    return contexts;
}

static void examine(void *user, const cb_policy *policy, size_t mark) {
    const examiner *exam = user;
    size_t dim = cb_space_context_dim(cb_env_space(exam->env));
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_policy_space(policy), &decision));
    double total = 0, mean = 0;
    for (size_t i = 0; i < exam->count; i++) {
        must(cb_policy_exploit(policy, exam->contexts + i * dim, dim, decision));
        must(cb_env_mean_reward(exam->env, decision, &mean));
        total -= mean;
    }
    exam->losses[mark] = total / (double)exam->count;
    cb_decision_destroy(decision);
}

double run_trial(const trial *plan, size_t seed, double *losses) {
    cb_env *env =
        env_from(plan->env_name, "seed=%zu %s", seed, plan->env_options ? plan->env_options : "");
    const cb_space *box = cb_env_space(env);
    cb_space *grid = NULL;
    if (plan->intervals > 0) {
        must(cb_space_create_grid(cb_space_context_dim(box), cb_space_action_dim(box),
                                  cb_space_lower(box), cb_space_upper(box), plan->intervals,
                                  &grid));
    }
    cb_policy *policy =
        policy_from(plan->algorithm, grid ? grid : box, "seed=%zu %s", seed, plan->options);
    size_t count = plan->test_contexts ? plan->test_contexts : TEST_CONTEXTS;
    examiner exam = {env, count, draw_contexts(env, count), losses};
    for (size_t mark = 0; mark < plan->marks; mark++) {
        losses[mark] = INFINITY;
    }
    game rules = {.env = env,
                  .rounds = plan->rounds,
                  .marks = plan->marks,
                  .on_mark = examine,
                  .user = &exam};
    score result;
    cb_status status = try_game(policy, &rules, &result);
    must(status == CB_ERROR_NUMERIC ? CB_OK : status);
    double seconds = result.total_seconds / (double)plan->rounds;
    score_free(&result);
    g_free(exam.contexts);
    cb_policy_destroy(policy);
    cb_space_destroy(grid);
    cb_env_destroy(env);
    return seconds;
}

double median_loss(trial plan, size_t seeds) {
    g_autofree double *losses = g_new(double, seeds);
    plan.marks = 1;
    for (size_t i = 0; i < seeds; i++) {
        run_trial(&plan, i + 1, &losses[i]);
    }
    return median_of(losses, seeds);
}

/* The reward is -(a - best)^2, so its values at -1 and 1 give the best action away. */
static double best_action(const cb_env *env, cb_decision *decision, const double *context) {
    size_t dim = cb_space_context_dim(cb_env_space(env));
    const double probes[] = {-1, 1};
    double rewards[2];
    for (size_t i = 0; i < 2; i++) {
        must(cb_decision_set_action(decision, context, dim, &probes[i], 1));
        must(cb_env_mean_reward(env, decision, &rewards[i]));
    }
    return (rewards[1] - rewards[0]) / 4;
}

/* Takes over the contexts. */
static double *features_of(double *contexts, size_t rows, size_t dim, size_t count, size_t seed) {
    cb_options *options = options_from("feature_count=%zu feature_scale=1 seed=%zu", count, seed);
    cb_features *fourier = NULL;
    double *features = g_new(double, rows *count);
    must(cb_features_create(dim, options, &fourier));
    must(cb_features_fourier(fourier, contexts, rows, dim, features, count));
    cb_features_destroy(fourier);
    cb_options_destroy(options);
    g_free(contexts);
    return features;
}

double supervised_floor(const char *domain, size_t feature_count, size_t seed) {
    enum { ROWS = FIT_CONTEXTS + TEST_CONTEXTS };
    cb_env *env = env_from(domain, "seed=%zu", seed);
    size_t dim = cb_space_context_dim(cb_env_space(env));
    size_t width = feature_count ? feature_count : dim;
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_env_space(env), &decision));
    double *rows = draw_contexts(env, ROWS), targets[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        targets[i] = best_action(env, decision, rows + i * dim);
    }
    rows = feature_count ? features_of(rows, ROWS, dim, width, seed) : rows;

    /* Smooth features are nearly dependent, so the solver must find their rank. It leaves the
     * weights at the front of the targets. */
    g_autofree lapack_int *pivots = g_new0(lapack_int, width);
    lapack_int rank = 0, columns = (lapack_int)width;
    if (width > FIT_CONTEXTS || LAPACKE_dgelsy(LAPACK_ROW_MAJOR, FIT_CONTEXTS, columns, 1, rows,
                                               columns, targets, 1, pivots, 1e-10, &rank) != 0) {
        die("least squares failed on %zu features", width);
    }
    double total = 0;
    for (size_t i = FIT_CONTEXTS; i < ROWS; i++) {
        double error = -targets[i];
        for (size_t j = 0; j < width; j++) {
            error += targets[j] * rows[i * width + j];
        }
        total += error * error;
    }
    g_free(rows);
    cb_decision_destroy(decision);
    cb_env_destroy(env);
    return total / TEST_CONTEXTS;
}
