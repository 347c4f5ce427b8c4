#include "support/oracle.h"

#include <lapacke.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const oracle_kernels[ORACLE_KERNEL_COUNT] = {"gaussian", "exponential", "matern32",
                                                         "linear"};

/* Every fit is a symmetric system A = G + lambda I with a right side, where G is K for the exact
 * posterior and the sum of psi psi^T for the others. */
struct oracle_fit {
    oracle_settings settings;
    enum { EXACT, NYSTROM, LINEAR } kind;
    size_t size;
    oracle_points basis;  /* the rounds, or the dictionary */
    double *basis_factor; /* L, with K_ZZ = L L^T */
    oracle_feature_map map;
    const void *user;
    double *factor;   /* of A */
    double *solution; /* A^-1 times the right side */
};

static double *zeros(size_t count) {
    double *values = calloc(count + 1, sizeof *values);
    if (!values) {
        abort();
    }
    return values;
}

static double dot(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += left[i] * right[i];
    }
    return sum;
}

static void add_ridge_and_factor(double *matrix, size_t size, double ridge) {
    for (size_t i = 0; i < size; i++) {
        matrix[i * size + i] += ridge;
    }
    if (size > 0) {
        lapack_int order = (lapack_int)size;
        assert_int_equal(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', order, matrix, order), 0);
    }
}

/* values <- L^-1 values for 'N', and L^-T values for 'T'. */
static void solve(const double *factor, size_t size, char transpose, double *values) {
    if (size > 0) {
        lapack_int order = (lapack_int)size;
        assert_int_equal(LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', transpose, 'N', order, 1,
                                             factor, order, values, order),
                         0);
    }
}

oracle_point oracle_point_of(const oracle_settings *settings, const cb_decision *decision,
                             double reward) {
    assert_true(settings->context_dim <= ORACLE_MAX_DIM && settings->action_dim <= ORACLE_MAX_DIM);
    oracle_point point = {.arm = cb_decision_arm(decision), .reward = reward, .weight = 1};
    for (size_t i = 0; i < settings->context_dim; i++) {
        point.context[i] = cb_decision_context(decision)[i];
    }
    for (size_t i = 0; i < settings->action_dim; i++) {
        point.action[i] = cb_decision_action(decision)[i];
    }
    return point;
}

void oracle_add(oracle_points *points, oracle_point point) {
    /* Room doubles at each power of two: under ASan every realloc is a copy. */
    if ((points->count & (points->count - 1)) == 0) {
        oracle_point *grown = realloc(points->at, (2 * points->count + 1) * sizeof point);
        if (!grown) {
            abort();
        }
        points->at = grown;
    }
    points->at[points->count++] = point;
}

oracle_points oracle_dictionary_of(const oracle_settings *settings, const cb_policy *policy) {
    oracle_points dictionary = {0};
    cb_decision *decision = make_decision(policy);
    for (size_t i = 0; i < cb_policy_dictionary_size(policy); i++) {
        assert_ok(cb_policy_dictionary_atom(policy, i, decision));
        oracle_add(&dictionary, oracle_point_of(settings, decision, 0));
    }
    cb_decision_destroy(decision);
    return dictionary;
}

void oracle_points_free(oracle_points *points) {
    free(points->at);
    *points = (oracle_points){0};
}

double oracle_kernel(const char *kernel, double bandwidth, const double *left, const double *right,
                     size_t dim) {
    if (strcmp(kernel, "linear") == 0) {
        return dot(left, right, dim);
    }
    double distance = 0;
    for (size_t i = 0; i < dim; i++) {
        distance = hypot(distance, left[i] - right[i]);
    }
    double ratio = distance / bandwidth;
    if (strcmp(kernel, "gaussian") == 0) {
        return exp(-ratio * ratio / 2);
    }
    if (strcmp(kernel, "exponential") == 0) {
        return exp(-ratio);
    }
    assert_string_equal(kernel, "matern32");
    return (1 + sqrt(3) * ratio) * exp(-sqrt(3) * ratio);
}

double oracle_point_kernel(const oracle_settings *settings, const oracle_point *left,
                           const oracle_point *right) {
    double of_actions = left->arm == right->arm;
    if (settings->action_dim > 0) {
        of_actions = oracle_kernel(settings->kernel, settings->action_bandwidth, left->action,
                                   right->action, settings->action_dim);
    }
    return of_actions * oracle_kernel(settings->kernel, settings->bandwidth, left->context,
                                      right->context, settings->context_dim);
}

/* S k(s), where S holds the square roots of the points' weights. */
static void weighted_column(const oracle_settings *settings, const oracle_points *points,
                            const oracle_point *point, double *column) {
    for (size_t i = 0; i < points->count; i++) {
        column[i] =
            sqrt(points->at[i].weight) * oracle_point_kernel(settings, &points->at[i], point);
    }
}

/* The factor of S K S + ridge I. */
static double *factor_gram(const oracle_settings *settings, const oracle_points *points,
                           double ridge) {
    size_t size = points->count;
    double *gram = zeros(size * size);
    for (size_t j = 0; j < size; j++) {
        weighted_column(settings, points, &points->at[j], gram + j * size);
        for (size_t i = 0; i < size; i++) {
            gram[j * size + i] *= sqrt(points->at[j].weight);
        }
    }
    add_ridge_and_factor(gram, size, ridge);
    return gram;
}

static oracle_fit *start_fit(const oracle_settings *settings, const oracle_points *basis,
                             size_t size) {
    oracle_fit *fit = malloc(sizeof *fit);
    if (!fit) {
        abort();
    }
    *fit = (oracle_fit){.settings = *settings, .size = size, .solution = zeros(size)};
    for (size_t i = 0; i < basis->count; i++) {
        oracle_add(&fit->basis, basis->at[i]);
    }
    return fit;
}

static oracle_fit *finish_fit(oracle_fit *fit) {
    solve(fit->factor, fit->size, 'N', fit->solution);
    solve(fit->factor, fit->size, 'T', fit->solution);
    return fit;
}

oracle_fit *oracle_fit_exact(const oracle_settings *settings, const oracle_points *rounds) {
    oracle_fit *fit = start_fit(settings, rounds, rounds->count);
    fit->kind = EXACT;
    fit->factor = factor_gram(settings, rounds, settings->lambda);
    for (size_t i = 0; i < rounds->count; i++) {
        fit->solution[i] = sqrt(rounds->at[i].weight) * rounds->at[i].reward;
    }
    return finish_fit(fit);
}

/* k(s), psi(s) or phi(s). */
static void describe(const oracle_fit *fit, const oracle_point *point, double *values) {
    if (fit->kind == LINEAR) {
        memset(values, 0, fit->size * sizeof *values);
        fit->map(fit->user, point, values);
        return;
    }
    weighted_column(&fit->settings, &fit->basis, point, values);
    if (fit->kind == NYSTROM) {
        solve(fit->basis_factor, fit->size, 'N', values);
    }
}

static oracle_fit *fit_ridge(oracle_fit *fit, const oracle_points *rounds) {
    size_t size = fit->size;
    double *features = zeros(size);
    fit->factor = zeros(size * size);
    for (size_t t = 0; t < rounds->count; t++) {
        const oracle_point *round = &rounds->at[t];
        describe(fit, round, features);
        for (size_t j = 0; j < size; j++) {
            double weighted = round->weight * features[j];
            fit->solution[j] += weighted * round->reward;
            for (size_t i = j; i < size; i++) {
                fit->factor[j * size + i] += weighted * features[i];
            }
        }
    }
    free(features);
    add_ridge_and_factor(fit->factor, size, fit->settings.lambda);
    return finish_fit(fit);
}

oracle_fit *oracle_fit_nystrom(const oracle_settings *settings, const oracle_points *rounds,
                               const oracle_points *dictionary) {
    oracle_fit *fit = start_fit(settings, dictionary, dictionary->count);
    fit->kind = NYSTROM;
    fit->basis_factor = factor_gram(settings, dictionary, 0);
    return fit_ridge(fit, rounds);
}

oracle_fit *oracle_fit_linear(const oracle_settings *settings, const oracle_points *rounds,
                              oracle_feature_map map, const void *user, size_t feature_count) {
    oracle_fit *fit = start_fit(settings, &(oracle_points){0}, feature_count);
    fit->kind = LINEAR;
    fit->map = map;
    fit->user = user;
    return fit_ridge(fit, rounds);
}

void oracle_fit_free(oracle_fit *fit) {
    oracle_points_free(&fit->basis);
    free(fit->basis_factor);
    free(fit->factor);
    free(fit->solution);
    free(fit);
}

oracle_prediction oracle_predict(const oracle_fit *fit, const oracle_point *point) {
    double *values = zeros(fit->size);
    describe(fit, point, values);
    double mean = dot(values, fit->solution, fit->size);
    double length = dot(values, values, fit->size);
    solve(fit->factor, fit->size, 'N', values);
    double variance = dot(values, values, fit->size);
    free(values);

    if (fit->kind != LINEAR) {
        double own = oracle_point_kernel(&fit->settings, point, point);
        variance = fit->kind == EXACT ? (own - variance) / fit->settings.lambda
                                      : (own - length) / fit->settings.lambda + variance;
    }
    return (oracle_prediction){.mean = mean, .width = sqrt(fmax(variance, 0))};
}

double oracle_effective_dimension(const oracle_fit *fit) {
    double dimension = 0;
    for (size_t i = 0; i < fit->size; i++) {
        double *unit = zeros(fit->size);
        unit[i] = 1;
        solve(fit->factor, fit->size, 'N', unit);
        dimension += 1 - fit->settings.lambda * dot(unit, unit, fit->size);
        free(unit);
    }
    return dimension;
}

double oracle_log_determinant(const oracle_fit *fit) {
    double sum = 0;
    for (size_t i = 0; i < fit->size; i++) {
        sum += 2 * log(fit->factor[i * fit->size + i]) - log(fit->settings.lambda);
    }
    return sum;
}

double oracle_kors_score(const oracle_settings *settings, const oracle_points *dictionary,
                         double mu, double epsilon, const oracle_point *point) {
    double *factor = factor_gram(settings, dictionary, mu);
    double *column = zeros(dictionary->count);
    weighted_column(settings, dictionary, point, column);
    solve(factor, dictionary->count, 'N', column);
    double residual =
        oracle_point_kernel(settings, point, point) - dot(column, column, dictionary->count);
    free(column);
    free(factor);
    return (1 + epsilon) * residual / (residual + mu);
}

void check_predicts(const cb_policy *policy, cb_decision *decision, const oracle_fit *fit,
                    double tolerance, const char *file, int line) {
    oracle_point point = oracle_point_of(&fit->settings, decision, 0);
    oracle_prediction expected = oracle_predict(fit, &point);
    double mean = NAN, width = NAN;
    check_ok(cb_policy_predict(policy, decision, &mean, &width), file, line);
    check_close(mean, expected.mean, tolerance, file, line);
    check_close(width, expected.width, tolerance, file, line);
}

cb_policy *make_plain_policy(const char *algorithm, const oracle_settings *settings,
                             cb_space *space, const char *more_options) {
    if (strcmp(algorithm, "linucb") == 0 && !strstr(more_options, "features=fourier")) {
        return make_policy(algorithm, space, "seed=0 adapt=off lambda=%.17g %s", settings->lambda,
                           more_options);
    }
    char actions[64] = "";
    if (settings->action_dim > 0) {
        (void)snprintf(actions, sizeof actions, "action_bandwidth=%.17g",
                       settings->action_bandwidth);
    }
    return make_policy(
        algorithm, space, "seed=0 adapt=off kernel=%s bandwidth=%.17g lambda=%.17g %s %s",
        settings->kernel, settings->bandwidth, settings->lambda, actions, more_options);
}

cb_space *make_space_for(const oracle_settings *settings, size_t arm_count) {
    if (settings->action_dim == 0) {
        return make_arms(settings->context_dim, arm_count);
    }
    cbi_random random = make_random(arm_count);
    double *points = zeros(arm_count * settings->action_dim);
    fill_uniform(&random, points, arm_count * settings->action_dim);
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(settings->context_dim, settings->action_dim, points, arm_count,
                                     &space));
    free(points);
    return space;
}

/* The point itself; for unrelated arms, the context in the arm's block. */
static void raw_features(const void *settings, const oracle_point *point, double *features) {
    const oracle_settings *shape = settings;
    size_t first = shape->action_dim > 0 ? 0 : point->arm * shape->context_dim;
    memcpy(features + first, point->context, shape->context_dim * sizeof *features);
    memcpy(features + first + shape->context_dim, point->action,
           shape->action_dim * sizeof *features);
}

oracle_fit *oracle_fit_like(const oracle_settings *settings, const oracle_points *rounds,
                            const cb_policy *policy) {
    if (strcmp(cb_policy_algorithm(policy), "linucb") == 0) {
        size_t blocks = settings->action_dim > 0 ? 1 : cb_space_arm_count(cb_policy_space(policy));
        return oracle_fit_linear(settings, rounds, raw_features, settings,
                                 blocks * settings->context_dim + settings->action_dim);
    }
    if (strcmp(cb_policy_algorithm(policy), "kucb") == 0) {
        return oracle_fit_exact(settings, rounds);
    }
    oracle_points dictionary = oracle_dictionary_of(settings, policy);
    oracle_fit *fit = oracle_fit_nystrom(settings, rounds, &dictionary);
    oracle_points_free(&dictionary);
    return fit;
}
