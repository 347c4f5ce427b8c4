/* The posterior that Thompson sampling draws from. Arms with models of their own are independent.
 * For a shared model the factor is a pivoted Cholesky factor of the candidates' covariance, and
 * only what it leaves is drawn independently. */
#include <math.h>

#include "published/search/rules.h"

#include "published/search/constants.h"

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

static void factorise(cbi_score_law *scores, const cbi_scan *scan,
                      const cbi_projection *projections, cbi_arena arena) {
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

static void find_posterior(cbi_score_law *scores, cbi_scan *scan, cbi_arena arena) {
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
        factorise(scores, scan, projections, arena);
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

cb_status cbi_choose_by_thompson(const cbi_model_set *set, double beta, size_t draws,
                                 cbi_request *request) {
    cbi_arena arena;
    CBI_TRY(reserve(set, request, &arena));
    cbi_scan scan;
    cbi_scan_open(&scan, set, 0, request->context, &request->offer, &arena);
    double *noise = cbi_arena_take(&arena, scan.offer.count);
    cbi_score_law scores = {.means = scan.means,
                            .residuals = cbi_arena_take(&arena, scan.offer.count),
                            .has_residuals = true};
    find_posterior(&scores, &scan, arena);
    request->cached = true;
    return cbi_answer_by_thompson(&scores, beta, draws, noise, request);
}
