/* Choosing on a response surface. Play is shared between the action with the best mean, and the
 * knot that would beat it by most if their difference were higher than expected. Around each it
 * spreads as widely as the shift is unsure. */
#include "select/continuous/response_search.h"

#include "algebra/vector.h"
#include "select/continuous/constants.h"

/* The knots along one side that count within a range, each brought into it. */
typedef struct side_grid {
    size_t count;
    double positions[CBI_MOST_SIDE_KNOTS];
    cbi_side_spline splines[CBI_MOST_SIDE_KNOTS];
} side_grid;

/* With one side, the second has one place. */
typedef struct search {
    const cbi_slice *slice;
    side_grid sides[CBI_MOST_SIDES];
    double heights[CBI_MOST_KNOTS], means[CBI_MOST_KNOTS];
} search;

size_t cbi_response_search_workspace(const cbi_response *response) {
    size_t size = response->posterior.factor.size;
    return cbi_response_workspace(response) +
           cbi_matrix_workspace(response->knot_count + CBI_MOST_SIDE_KNOTS + 2, size);
}

static double mean_at(const void *slice, const double *positions) {
    return cbi_slice_mean(slice, positions, NULL, NULL);
}

/* Of those beyond an end of the range, the nearest stands for the rest. */
static void lay_side(const cbi_slice *slice, size_t side, cbi_span range, side_grid *grid) {
    const cbi_response *response = slice->response;
    grid->count = 0;
    for (size_t i = 0; i < response->side_knots; i++) {
        double place = cbi_response_knot(response, i) + slice->shifts[side];
        double position = cbi_clamp(place, range.low, range.high);
        if (grid->count == 0 || position > grid->positions[grid->count - 1]) {
            grid->splines[grid->count] = cbi_slice_side_spline(slice, side, position);
            grid->positions[grid->count++] = position;
        }
    }
}

static double height_at(const search *self, const cbi_side_spline *across,
                        const cbi_side_spline *down) {
    const cbi_response *response = self->slice->response;
    double sum = 0;
    for (size_t i = 0; i < (response->sides == 1 ? 1 : 4); i++) {
        const double *heights =
            self->heights + (down->first + i) * response->side_knots + across->first;
        sum += down->weights[i] *
               ((heights[0] * across->weights[0] + heights[1] * across->weights[1]) +
                (heights[2] * across->weights[2] + heights[3] * across->weights[3]));
    }
    return sum;
}

static void lay_grid(search *self, const cbi_span *ranges) {
    const side_grid *across = &self->sides[0], *down = &self->sides[1];
    self->sides[1].count = 1;
    self->sides[1].positions[0] = 0;
    self->sides[1].splines[0] = (cbi_side_spline){.weights = {1}};
    for (size_t j = 0; j < self->slice->response->sides; j++) {
        lay_side(self->slice, j, ranges[j], &self->sides[j]);
    }
    for (size_t y = 0; y < down->count; y++) {
        for (size_t x = 0; x < across->count; x++) {
            self->means[y * across->count + x] =
                height_at(self, &across->splines[x], &down->splines[y]);
        }
    }
}

/* A place, with its splines and its mean less the baseline. */
typedef struct place {
    double positions[CBI_MOST_SIDES], mean;
    cbi_side_spline splines[CBI_MOST_SIDES];
} place;

/* From the best of a grid, by steps along each side that halve. */
static place find_best(search *self, const cbi_span *ranges, size_t halvings) {
    const side_grid *across = &self->sides[0], *down = &self->sides[1];
    size_t top = 0, x = 0, y = 0;
    lay_grid(self, ranges);
    for (size_t row = 0, i = 0; row < down->count; row++) {
        for (size_t column = 0; column < across->count; column++, i++) {
            if (self->means[i] > self->means[top]) {
                top = i;
                x = column;
                y = row;
            }
        }
    }
    place best = {{across->positions[x], down->positions[y]},
                  self->means[top],
                  {across->splines[x], down->splines[y]}};
    double step = self->slice->response->spacing;
    for (size_t i = 0; i < halvings; i++) {
        step /= 2;
        for (size_t trial = 0; trial < 2 * self->slice->response->sides; trial++) {
            size_t j = trial / 2;
            place next = best;
            next.positions[j] = cbi_clamp(best.positions[j] + (trial % 2 ? step : -step),
                                          ranges[j].low, ranges[j].high);
            next.splines[j] = cbi_slice_side_spline(self->slice, j, next.positions[j]);
            next.mean = height_at(self, &next.splines[0], &next.splines[1]);
            if (next.mean > best.mean) {
                best = next;
            }
        }
    }
    return best;
}

/* Row k is T times the gradient of knot k's height. The shapes' weights come last and T is lower
 * triangular, so only T's last block counts. It is read a panel at a time (algebra/tiles.h). */
static cbi_matrix project_knots(const cbi_slice *slice, cbi_arena *arena) {
    const cbi_response *response = slice->response;
    size_t first = cbi_response_shape_place(response), size = response->posterior.factor.size;
    size_t top = first / CBI_PANEL_ROWS * CBI_PANEL_ROWS, modes = response->mode_count;
    cbi_matrix rows = cbi_matrix_take(arena, response->knot_count, size - top);
    cbi_zero(rows.values, rows.rows * rows.stride);
    for (size_t row = top; row < size; row += CBI_PANEL_ROWS) {
        const double *panel = response->posterior.factor.cells.data + cbi_cell_index(row, 0);
        size_t end = cbi_min(row + CBI_PANEL_ROWS, size);
        double *out = rows.values + (row - top);
        for (size_t column = first; column < end; out += rows.stride) {
            double sums[CBI_PANEL_ROWS] = {0};
            for (size_t m = 0; m < modes && column < end; m++, column++) {
                const double *cell =
                    panel + column / CBI_GROUP * CBI_TILE_CELLS + column % CBI_GROUP;
                for (size_t r = 0; r < CBI_PANEL_ROWS; r++) {
                    sums[r] += slice->modes[m] * cell[r * CBI_GROUP];
                }
            }
            memcpy(out, sums, sizeof sums);
        }
    }
    return rows;
}

/* Adds a spline's share of four rows that lie `step` apart. A knot's own spline has only three. */
static void add_rows(double *sum, const cbi_side_spline *spline, cbi_matrix rows, size_t first,
                     size_t step) {
    const double negligible = 1e-6;
    for (size_t i = 0; i < 4; i++) {
        if (spline->weights[i] > negligible) {
            cbi_vector()->add_scaled(sum, spline->weights[i],
                                     cbi_matrix_row(rows, first + (spline->first + i) * step),
                                     rows.columns);
        }
    }
}

/* The projections of the knots along the first side, at a place on the second. */
static cbi_matrix line_at(const cbi_response *response, cbi_matrix knots,
                          const cbi_side_spline *down, cbi_arena arena) {
    if (response->sides == 1) {
        return knots;
    }
    cbi_matrix line = cbi_matrix_take(&arena, response->side_knots, knots.columns);
    cbi_zero(line.values, line.rows * line.stride);
    for (size_t x = 0; x < line.rows; x++) {
        add_rows(cbi_matrix_row(line, x), down, knots, x, line.rows);
    }
    return line;
}

static void find_rival(const search *self, double optimism, const place *best, double *rival,
                       cbi_arena arena) {
    const cbi_response *response = self->slice->response;
    const side_grid *across = &self->sides[0], *down = &self->sides[1];
    cbi_matrix knots = project_knots(self->slice, &arena);
    double *of_best = cbi_arena_take(&arena, knots.columns);
    double *difference = cbi_arena_take(&arena, knots.columns), most = best->mean;
    cbi_copy(rival, best->positions, CBI_MOST_SIDES);
    cbi_zero(of_best, knots.stride);
    add_rows(of_best, &best->splines[0], line_at(response, knots, &best->splines[1], arena), 0, 1);
    cbi_vector()->add_scaled(of_best, -2, of_best, knots.columns);
    for (size_t y = 0; y < down->count; y++) {
        cbi_matrix line = line_at(response, knots, &down->splines[y], arena);
        for (size_t x = 0; x < across->count; x++) {
            cbi_copy(difference, of_best, knots.stride);
            add_rows(difference, &across->splines[x], line, 0, 1);
            double bound =
                self->means[y * across->count + x] +
                optimism * sqrt(cbi_vector()->dot(difference, difference, knots.columns));
            if (bound > most) {
                most = bound;
                rival[0] = across->positions[x];
                rival[1] = down->positions[y];
            }
        }
    }
}

static void spread_bells(const cbi_slice *slice, double rounds, cbi_mixture *mixture,
                         cbi_arena arena) {
    const cbi_response *response = slice->response;
    size_t size = response->posterior.factor.size;
    const double *rows[CBI_MOST_SIDES] = {0};
    double *projected[CBI_MOST_SIDES] = {0};
    for (size_t j = 0; j < response->sides; j++) {
        double *row = cbi_arena_take(&arena, size);
        cbi_zero(row, cbi_padded(size));
        cbi_copy(row + j * response->basis.size, slice->features, response->basis.size);
        rows[j] = row;
        projected[j] = cbi_arena_take(&arena, size);
        cbi_zero(projected[j], cbi_padded(size));
    }
    cbi_vector()->triangle_apply(response->posterior.factor.cells.data, size, rows, projected,
                                 response->sides);
    for (size_t j = 0; j < response->sides; j++) {
        double variance = cbi_vector()->dot(projected[j], projected[j], size);
        mixture->bells[0].deviation[j] = mixture->bells[1].deviation[j] =
            SURFACE_SPREAD * sqrt(variance + LEAST_SPREAD * LEAST_SPREAD / (rounds + 1));
    }
}

/* Where the best is sought: the offer, or while there is a guide, the part of it near that. */
static void find_ranges(const cbi_response *response, const double *features, const cbi_span *offer,
                        cbi_span *ranges) {
    for (size_t j = 0; j < response->sides; j++) {
        ranges[j] = offer[j];
        if (response->guided_rounds > 0) {
            double guide =
                cbi_vector()->dot(cbi_response_guide(response, j), features, response->basis.size);
            ranges[j].low =
                cbi_clamp(guide - response->guide_reach[j], offer[j].low, offer[j].high);
            ranges[j].high =
                cbi_clamp(guide + response->guide_reach[j], offer[j].low, offer[j].high);
        }
    }
}

typedef struct debts {
    const cbi_response *response;
    double plays; /* that each cell should have */
} debts;

static bool is_owed(const void *model, const double *positions) {
    const debts *due = model;
    return (double)due->response->plays[cbi_response_cell(due->response, positions)] + 1 <=
           due->plays;
}

static void shape_play(const cbi_slice *slice, const cbi_span *ranges, const cbi_player *player,
                       bool explores, cbi_mixture *mixture, cbi_arena arena) {
    double rounds = (double)player->rounds;
    search self;
    self.slice = slice;
    cbi_slice_heights(slice, self.heights);
    place best = find_best(&self, ranges, explores ? SURFACE_HALVINGS : EXACT_HALVINGS);
    cbi_copy(mixture->bells[0].centre, best.positions, CBI_MOST_SIDES);
    if (!explores) {
        return;
    }
    if (slice->response->guided_rounds > 0) {
        lay_grid(&self, mixture->offer);
    }
    find_rival(&self, sqrt(RIVAL_OPTIMISM * log(rounds + 1)), &best, mixture->bells[1].centre,
               arena);
    mixture->bells[0].share = 1 - RIVAL_SHARE;
    mixture->bells[1].share = RIVAL_SHARE;
    spread_bells(slice, rounds, mixture, arena);
    if (cbi_uses_squarecb(player->options)) {
        cbi_mixture_cover(mixture, player, mean_at, slice);
    } else {
        debts due = {slice->response,
                     1 + fmax(log(rounds / FORCED_FROM + 1e-9) / log(FORCED_GROWTH), 0)};
        cbi_mixture_force(mixture, cbi_response_cuts(slice->response), FORCED_SHARE, is_owed, &due);
    }
}

void cbi_response_choose(const cbi_response *response, const cbi_player *player,
                         cbi_request *request, cbi_arena arena) {
    cbi_mixture mixture;
    cbi_span ranges[CBI_MOST_SIDES] = {{0}};
    double *features = cbi_arena_take(&arena, response->basis.size);
    cbi_mixture_open(&mixture, response->axes, player->space, &request->offer);
    cbi_basis_features(&response->basis, request->context, features, arena);
    find_ranges(response, features, mixture.offer, ranges);
    if (response->rewards.unit > 0) {
        cbi_slice slice = cbi_response_slice(response, features);
        shape_play(&slice, ranges, player, request->explore, &mixture, arena);
    } else {
        cbi_mixture_spread_evenly(&mixture, response->guided_rounds > 0 ? RIVAL_SHARE : 1);
        for (size_t j = 0; j < response->sides; j++) {
            mixture.bells[0].centre[j] = (ranges[j].low + ranges[j].high) / 2;
            mixture.bells[0].deviation[j] = LEAST_SPREAD / sqrt((double)player->rounds + 1);
        }
    }
    cbi_mixture_answer(&mixture, player->space, request);
}
