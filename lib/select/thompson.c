/* Thompson sampling. Scores are mean + beta (F'z + residual * z'), with standard normal z and z'.
 * Arms with models of their own are independent, and have no F. For a shared model F is a pivoted
 * Cholesky factor of the candidates' covariance, and only what it leaves is drawn independently.
 *
 * The first draw is played, and its probability is the share of all draws that agree with it. That
 * share is never 0, and its inverse is all but unbiased, which is what importance weights need. */
#include <math.h>

#include "select/rules.h"

#include "select/constants.h"

typedef struct posterior {
    const cbi_scan *scan; /* NULL for given means */
    const double *means;
    size_t count;
    cbi_matrix factor; /* F, a row a factor */
    double *residuals; /* variances while the factor grows, and then deviations */
    bool has_residuals;
} posterior;

static size_t find_largest(const double *values, size_t count) {
    size_t largest = 0;
    for (size_t i = 1; i < count; i++) {
        largest = values[i] > values[largest] ? i : largest;
    }
    return largest;
}

/* The prior covariance of one candidate with each. */
static void prior_row(const cbi_scan *scan, const cbi_cloud *actions,
                      const cbi_projection *projections, size_t pivot, double *row) {
    const cbi_model_settings *settings = &scan->set->settings;
    cbi_kernel_row(&settings->action_kernel, actions, cbi_scan_action(scan, pivot), row);
    for (size_t i = 0; i < actions->count; i++) {
        row[i] = !settings->ops->has_atoms
                     ? cbi_vector()->dot(projections[pivot].row, projections[i].row, scan->length)
                     : scan->context_prior * row[i];
    }
}

static void factorise(posterior *scores, const cbi_projection *projections, cbi_arena arena) {
    const cbi_scan *scan = scores->scan;
    size_t count = scan->offer.count;
    cbi_cloud actions = cbi_cloud_borrow(&arena, count, scan->set->settings.action_dim);
    for (size_t i = 0; i < count; i++) {
        cbi_cloud_append(&actions, cbi_scan_action(scan, i));
    }
    double *variances = scores->residuals;
    double negligible = CBI_NEGLIGIBLE_VARIANCE * variances[find_largest(variances, count)];
    for (;;) {
        size_t pivot = find_largest(variances, count);
        scores->has_residuals = variances[pivot] > negligible;
        if (!scores->has_residuals || scores->factor.rows == cbi_min(count, CBI_MOST_FACTORS)) {
            return;
        }
        double *row = cbi_matrix_row(scores->factor, scores->factor.rows);
        prior_row(scan, &actions, projections, pivot, row);
        for (size_t i = 0; i < count; i++) {
            row[i] = cbi_model_covariance(cbi_scan_model(scan, 0), &projections[pivot],
                                          &projections[i], row[i]);
        }
        for (size_t j = 0; j < scores->factor.rows; j++) {
            const double *earlier = cbi_matrix_row(scores->factor, j);
            cbi_vector()->add_scaled(row, -earlier[pivot], earlier, count);
        }
        double shrink = 1 / sqrt(variances[pivot]);
        for (size_t i = 0; i < count; i++) {
            row[i] *= shrink;
            variances[i] = fmax(variances[i] - row[i] * row[i], 0);
        }
        scores->factor.rows++;
    }
}

/* Returns SIZE_MAX if no score is a number. */
static size_t draw_winner(const posterior *scores, double beta, cbi_random random, double *noise) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t count = scores->count, winner = SIZE_MAX;
    double loadings[CBI_MOST_FACTORS], best = -INFINITY;
    cbi_random ranks = {cbi_random_bits(&random)};
    if (scores->has_residuals) {
        ops->normals(noise, count, (cbi_random){cbi_random_bits(&random)});
        ops->multiply(noise, noise, scores->residuals, count);
    } else {
        cbi_zero(noise, cbi_padded(count));
    }
    ops->normals(loadings, scores->factor.rows, random);
    for (size_t j = 0; j < scores->factor.rows; j++) {
        ops->add_scaled(noise, loadings[j], cbi_matrix_row(scores->factor, j), count);
    }
    for (size_t i = 0; i < count; i++) {
        double score = scores->means[i] + beta * noise[i];
        if (score > best ||
            (score == best && cbi_random_peek(&ranks, i) > cbi_random_peek(&ranks, winner))) {
            best = score;
            winner = i;
        }
    }
    return winner;
}

static void find_posterior(posterior *scores, cbi_scan *scan, cbi_arena arena) {
    size_t count = scan->offer.count;
    cbi_projection *projections = NULL;
    if (scan->set->shared) {
        scores->factor = cbi_matrix_take(&arena, cbi_min(count, CBI_MOST_FACTORS), count);
        scores->factor.rows = 0;
        projections = cbi_arena_take_items(&arena, count, sizeof *projections);
        for (size_t i = 0; i < count; i++) {
            projections[i] = cbi_projection_take(&arena, scan->length);
        }
    }
    cbi_scan_resolve_all(scan, projections, arena);
    for (size_t i = 0; i < cbi_padded(count); i++) {
        scores->residuals[i] = i < count ? scan->widths[i] * scan->widths[i] : 0;
    }
    if (projections) {
        factorise(scores, projections, arena);
    }
    for (size_t i = 0; i < count; i++) {
        scores->residuals[i] = sqrt(scores->residuals[i]);
    }
}

static cb_status reserve(const cbi_model_set *set, cbi_request *request, cbi_arena *arena) {
    size_t length, count = request->offer.count;
    size_t values = cbi_scan_workspace(set, &request->offer, &length) + 2 * cbi_padded(count);
    size_t projection = 3 * cbi_padded(length);
    if (!set->shared) {
        return cbi_arena_open(request->scratch, values + CBI_PASS_INPUTS * projection, arena);
    }
    CBI_TRY(cbi_check_matrix("Thompson sampling's candidates, by the model's size,", count,
                             projection));
    values += cbi_matrix_workspace(cbi_min(count, CBI_MOST_FACTORS), count) +
              cbi_values_for(count, sizeof(cbi_projection)) + count * projection +
              cbi_cloud_workspace(count, set->settings.action_dim);
    return cbi_arena_open(request->scratch, values, arena);
}

static cb_status answer(const posterior *scores, double beta, size_t draws, double *noise,
                        cbi_request *request) {
    draws = cbi_max(draws, request->distribution ? CBI_LEAST_DISTRIBUTION_DRAWS : 0);
    size_t agreeing = 0;
    for (size_t draw = 0; draw < draws; draw++) {
        size_t winner =
            draw_winner(scores, beta, (cbi_random){cbi_random_bits(&request->random)}, noise);
        if (winner == SIZE_MAX) {
            return cbi_fail_without_scores();
        }
        request->candidate = draw == 0 ? winner : request->candidate;
        agreeing += winner == request->candidate;
        if (request->distribution) {
            request->distribution[winner] += 1;
        }
    }
    for (size_t i = 0; request->distribution && i < scores->count; i++) {
        request->distribution[i] /= (double)draws;
    }
    request->round.probability = (double)agreeing / (double)draws;
    request->round.probability_kind = CB_PROBABILITY_ESTIMATED;
    return CB_OK;
}

cb_status cbi_choose_by_thompson(const cbi_model_set *set, double beta, size_t draws,
                                 cbi_request *request) {
    cbi_arena arena;
    CBI_TRY(reserve(set, request, &arena));
    cbi_scan scan;
    cbi_scan_open(&scan, set, 0, request->context, &request->offer, &arena);
    double *noise = cbi_arena_take(&arena, scan.offer.count);
    posterior scores = {.scan = &scan,
                        .means = scan.means,
                        .count = scan.offer.count,
                        .residuals = cbi_arena_take(&arena, scan.offer.count),
                        .has_residuals = true};
    find_posterior(&scores, &scan, arena);
    request->cached = true;
    return answer(&scores, beta, draws, noise, request);
}

cb_status cbi_answer_by_thompson(const double *means, double *deviations, size_t draws,
                                 double *work, cbi_request *request) {
    posterior scores = {.means = means, .count = request->offer.count, .has_residuals = true};
    scores.residuals = deviations;
    return answer(&scores, 1, draws, work, request);
}
