/* Choosing on a response surface. Play is shared between the action with the best mean, and the
 * knot that would beat it by most if their difference were higher than expected. Around each it
 * spreads as widely as the shift is unsure. */
#include "algebra/vector.h"
#include "algorithms/continuous/response.h"

typedef struct search {
    cbi_slice slice;
    cbi_mixture mixture;
    double means[CBI_MOST_KNOTS]; /* -infinity where a knot is not on offer */
} search;

static double mean_at(const void *slice, const double *positions) {
    return cbi_slice_mean(slice, positions, NULL, NULL);
}

/* A knot's place at this context, brought into the offer. False if its neighbour stands for it. */
static bool knot_positions(const search *self, size_t knot, double *positions) {
    const cbi_response *response = self->slice.response;
    bool is_near = true;
    for (size_t j = 0; j < response->sides; j++, knot /= response->side_knots) {
        size_t index = knot % response->side_knots;
        double place = cbi_response_knot(response, index) + self->slice.shifts[j];
        positions[j] = cbi_clamp(place, self->mixture.offer[j].low, self->mixture.offer[j].high);
        is_near &=
            (index + 1 == response->side_knots || place > positions[j] - response->spacing) &&
            (index == 0 || place < positions[j] + response->spacing);
    }
    return is_near;
}

/* From the best knot, by steps along each side that halve. */
static void find_best(search *self, size_t halvings, double *best) {
    const cbi_response *response = self->slice.response;
    double most = -INFINITY, positions[CBI_MOST_SIDES] = {0};
    for (size_t knot = 0; knot < response->knot_count; knot++) {
        bool is_near = knot_positions(self, knot, positions);
        self->means[knot] = is_near ? mean_at(&self->slice, positions) : -INFINITY;
        if (knot == 0 || self->means[knot] > most) {
            most = self->means[knot];
            cbi_copy(best, positions, CBI_MOST_SIDES);
        }
    }
    double step = response->spacing;
    for (size_t i = 0; i < halvings; i++) {
        step /= 2;
        for (size_t trial = 0; trial < 2 * response->sides; trial++) {
            size_t j = trial / 2;
            cbi_copy(positions, best, CBI_MOST_SIDES);
            positions[j] = cbi_clamp(best[j] + (trial % 2 ? step : -step),
                                     self->mixture.offer[j].low, self->mixture.offer[j].high);
            double mean = mean_at(&self->slice, positions);
            if (mean > most) {
                most = mean;
                best[j] = positions[j];
            }
        }
    }
}

/* Row k is T times the gradient of knot k's height. The shapes' weights come last and T is lower
 * triangular, so only T's last block counts. */
static cbi_matrix project_knots(const cbi_slice *slice, cbi_arena *arena) {
    const cbi_response *response = slice->response;
    size_t first = cbi_response_shape_place(response), modes = response->mode_count;
    cbi_matrix rows = cbi_matrix_take(arena, response->knot_count, response->knot_count * modes);
    double *line = cbi_arena_take(arena, response->posterior.size + 2 * CBI_GROUP);
    cbi_zero(rows.values, rows.rows * rows.stride);
    cbi_zero(line, response->posterior.size + 2 * CBI_GROUP);
    for (size_t i = 0; i < rows.columns; i++) {
        const double *cells = response->posterior.factor.cells.data + cbi_cell_index(first + i, 0);
        for (size_t tile = first / CBI_GROUP; tile < cbi_panel_tiles(first + i); tile++) {
            memcpy(line + tile * CBI_GROUP, cells + tile * CBI_TILE_CELLS,
                   CBI_GROUP * sizeof *line);
        }
        for (size_t knot = 0; knot * modes <= i; knot++) {
            const double *of_knot = line + first + knot * modes; /* modes past the last are 0 */
            cbi_matrix_row(rows, knot)[i] =
                (slice->modes[0] * of_knot[0] + slice->modes[1] * of_knot[1]) +
                (slice->modes[2] * of_knot[2] + slice->modes[3] * of_knot[3]);
        }
    }
    return rows;
}

static void add_projection(const cbi_slice *slice, cbi_matrix knots, const double *positions,
                           double sign, double *sum) {
    const double negligible = 1e-6;
    cbi_spline spline;
    cbi_slice_spline(slice, positions, &spline);
    for (size_t term = 0; term < spline.count; term++) {
        if (spline.weights[term] > negligible) {
            cbi_vector()->add_scaled(sum, sign * spline.weights[term],
                                     cbi_matrix_row(knots, spline.knots[term]), knots.columns);
        }
    }
}

static void find_rival(const search *self, double optimism, const double *best, double *rival,
                       cbi_arena arena) {
    cbi_matrix knots = project_knots(&self->slice, &arena);
    double *of_best = cbi_arena_take(&arena, knots.columns);
    double *difference = cbi_arena_take(&arena, knots.columns);
    double most = mean_at(&self->slice, best), positions[CBI_MOST_SIDES] = {0};
    cbi_copy(rival, best, CBI_MOST_SIDES);
    cbi_zero(of_best, knots.stride);
    add_projection(&self->slice, knots, best, -1, of_best);
    for (size_t knot = 0; knot < knots.rows; knot++) {
        if (!knot_positions(self, knot, positions)) {
            continue;
        }
        cbi_copy(difference, of_best, knots.stride);
        add_projection(&self->slice, knots, positions, 1, difference);
        double variance = cbi_vector()->dot(difference, difference, knots.columns);
        double bound = self->means[knot] + optimism * sqrt(variance);
        if (bound > most) {
            most = bound;
            cbi_copy(rival, positions, CBI_MOST_SIDES);
        }
    }
}

static double shift_variance(const cbi_slice *slice, size_t side, cbi_arena arena) {
    const cbi_response *response = slice->response;
    double *row = cbi_arena_take(&arena, response->posterior.size);
    cbi_zero(row, cbi_padded(response->posterior.size));
    cbi_copy(row + side * response->basis.size, slice->features, response->basis.size);
    return cbi_laplace_variance(&response->posterior, row,
                                cbi_arena_take(&arena, response->posterior.size));
}

void cbi_response_choose(const cbi_response *response, const cbi_predictor *predictor,
                         cbi_request *request, cbi_arena arena) {
    enum { FINE = 6, EXACT = 12 };
    search self;
    cbi_mixture_open(&self.mixture, response->axes, predictor->space, &request->offer);
    if (response->rewards.unit == 0) {
        cbi_mixture_spread_evenly(&self.mixture, 1);
        cbi_mixture_answer(&self.mixture, predictor->space, request);
        return;
    }
    cbi_bell *best = &self.mixture.bells[0], *rival = &self.mixture.bells[1];
    double *features = cbi_arena_take(&arena, response->basis.size);
    cbi_basis_features(&response->basis, request->context, features, arena);
    self.slice = cbi_response_slice(response, features);
    find_best(&self, request->explore ? FINE : EXACT, best->centre);
    if (request->explore) {
        double optimism = sqrt(RIVAL_OPTIMISM * log((double)predictor->rounds + 1));
        find_rival(&self, optimism, best->centre, rival->centre, arena);
        rival->share = RIVAL_SHARE;
        best->share = 1 - RIVAL_SHARE;
        double least = LEAST_SPREAD * LEAST_SPREAD / ((double)predictor->rounds + 1);
        for (size_t j = 0; j < response->sides; j++) {
            best->deviation[j] = rival->deviation[j] =
                SURFACE_SPREAD * sqrt(shift_variance(&self.slice, j, arena) + least);
        }
        if (response->sides > 1) {
            cbi_mixture_spread_evenly(&self.mixture,
                                      EVEN_ROUNDS / (EVEN_ROUNDS + (double)predictor->rounds));
        }
        cbi_mixture_cover(&self.mixture, predictor, mean_at, &self.slice);
    }
    cbi_mixture_answer(&self.mixture, predictor->space, request);
}
