#include "published/search/anchors.h"

#include <math.h>

#include "algebra/small.h"

/* Each action's squared length is raised by this share, as if its feature had a small part of its
 * own. That widens every bound by more than rounding can narrow it, however close the anchors. */
#define SLACK 1e-11

/* An anchor closer to the span than this share of its squared length would add only slack. */
#define LEAST_REMAINDER (10 * SLACK)

static size_t capacity_for(size_t candidate_count) {
    return cbi_min(candidate_count, CBI_MOST_ANCHORS);
}

size_t cbi_anchors_workspace(size_t candidate_count, size_t action_dim) {
    size_t capacity = capacity_for(candidate_count);
    return 2 * cbi_matrix_workspace(capacity, capacity) +
           cbi_cloud_workspace(candidate_count, action_dim) +
           cbi_matrix_workspace(capacity + 3, candidate_count);
}

void cbi_anchors_open(cbi_anchors *anchors, const cbi_scan *scan, const size_t *members,
                      size_t count, cbi_arena *arena) {
    const cbi_model_settings *settings = &scan->set->settings;
    size_t capacity = capacity_for(count);
    anchors->scan = scan;
    anchors->capacity = capacity;
    anchors->count = anchors->settled = 0;
    anchors->basis = cbi_matrix_take(arena, capacity, capacity);
    anchors->covariance = cbi_matrix_take(arena, capacity, capacity);
    anchors->actions = cbi_cloud_borrow(arena, count, settings->action_dim);
    anchors->coordinates = cbi_matrix_take(arena, capacity, count);
    anchors->remainders = cbi_arena_take(arena, count);
    anchors->spreads = cbi_arena_take(arena, count);
    anchors->spare = cbi_arena_take(arena, count);
    for (size_t i = 0; i < count; i++) {
        cbi_cloud_append(&anchors->actions, cbi_scan_action(scan, members[i]));
        anchors->remainders[i] =
            (1 + SLACK) * cbi_kernel_self(&settings->action_kernel, anchors->actions.norms.data[i]);
        anchors->spreads[i] = 0;
    }
}

/* One step of Gram and Schmidt, for all members at once. */
bool cbi_anchors_add(cbi_anchors *anchors, size_t member, size_t candidate,
                     const cbi_projection *projection) {
    const cbi_kernel *kernel = &anchors->scan->set->settings.action_kernel;
    size_t n = anchors->count, count = anchors->actions.count;
    double squared_length = cbi_kernel_self(kernel, anchors->actions.norms.data[member]);
    if (n == anchors->capacity ||
        !(anchors->remainders[member] > LEAST_REMAINDER * squared_length)) {
        return false;
    }
    double *own = cbi_matrix_row(anchors->basis, n), *restrict column =
                                                         cbi_matrix_row(anchors->coordinates, n);
    cbi_kernel_row(kernel, &anchors->actions, cbi_scan_action(anchors->scan, candidate), column);
    for (size_t j = 0; j < n; j++) {
        const double *earlier = cbi_matrix_row(anchors->coordinates, j);
        own[j] = earlier[member];
        cbi_vector()->add_scaled(column, -own[j], earlier, count);
    }
    own[n] = sqrt(anchors->remainders[member]);
    double shrink = 1 / own[n], *restrict remainders = anchors->remainders;
    for (size_t i = 0; i < count; i++) {
        column[i] *= shrink;
        remainders[i] -= column[i] * column[i];
    }
    anchors->projections[anchors->count++] = projection;
    return true;
}

/* The anchors' covariances are B S B', with B their coordinates; this solves for row n of S. */
static void extend_covariance(cbi_anchors *anchors, size_t n) {
    const cbi_scan *scan = anchors->scan;
    const double *own = cbi_matrix_row(anchors->basis, n);
    double *row = cbi_matrix_row(anchors->covariance, n);
    double with_basis[CBI_MOST_ANCHORS]; /* between anchor n and each basis vector */
    for (size_t j = 0; j <= n; j++) {
        const double *other = cbi_matrix_row(anchors->basis, j);
        double prior = scan->context_prior * cbi_unpadded_dot(own, other, j + 1);
        double with_anchor = cbi_model_covariance(cbi_scan_model(scan, 0), anchors->projections[n],
                                                  anchors->projections[j], prior);
        with_basis[j] = (with_anchor - cbi_unpadded_dot(other, with_basis, j)) / other[j];
        double *earlier = cbi_matrix_row(anchors->covariance, j);
        earlier[n] = row[j] = (with_basis[j] - cbi_unpadded_dot(earlier, own, n)) / own[n];
    }
}

void cbi_anchors_settle(cbi_anchors *anchors) {
    size_t count = anchors->actions.count;
    double *restrict cross = anchors->spare, *restrict spreads = anchors->spreads;
    for (; anchors->settled < anchors->count; anchors->settled++) {
        size_t n = anchors->settled;
        extend_covariance(anchors, n);
        const double *row = cbi_matrix_row(anchors->covariance, n),
                     *column = cbi_matrix_row(anchors->coordinates, n);
        cbi_zero(cross, cbi_padded(count));
        for (size_t j = 0; j <= n; j++) {
            cbi_vector()->add_scaled(cross, j < n ? 2 * row[j] : row[j],
                                     cbi_matrix_row(anchors->coordinates, j), count);
        }
        for (size_t i = 0; i < count; i++) {
            spreads[i] += column[i] * cross[i];
        }
    }
}

/* Rounding can leave either square just below zero; its size then shows the rounding's. */
const double *cbi_anchors_bounds(cbi_anchors *anchors) {
    double prior = anchors->scan->context_prior / anchors->scan->set->settings.lambda;
    double *restrict bounds = anchors->spare;
    const double *restrict spreads = anchors->spreads, *restrict remainders = anchors->remainders;
    for (size_t i = 0; i < anchors->actions.count; i++) {
        bounds[i] = sqrt(fabs(spreads[i])) + sqrt(fabs(remainders[i]) * prior);
    }
    return bounds;
}

static void keep_places(double *list, const size_t *places, size_t count) {
    for (size_t i = 0; i < count; i++) {
        list[i] = list[places[i]];
    }
}

void cbi_anchors_keep(cbi_anchors *anchors, const size_t *places, size_t count) {
    keep_places(anchors->remainders, places, count);
    keep_places(anchors->spreads, places, count);
    for (size_t j = 0; j < anchors->count; j++) {
        keep_places(cbi_matrix_row(anchors->coordinates, j), places, count);
    }
    cbi_cloud_keep(&anchors->actions, places, count);
}
