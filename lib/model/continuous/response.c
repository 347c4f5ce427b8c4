#include "model/continuous/response.h"

#include "algebra/vector.h"

/* Part of the format. A logarithm over a larger ratio would leave few knots for the upper half. */
static const double MOST_RATIO = 20;

static void transfer_layout(cbi_archive *archive, cbi_response *response) {
    cbi_archive_size(archive, &response->side_knots,
                     response->sides == 1 ? CBI_MOST_SIDE_KNOTS : 16, "count of knots");
    cbi_archive_size(archive, &response->mode_count, CBI_MOST_MODES, "count of modes");
    cbi_archive_real(archive, &response->spacing, 1e-3, 1, "spacing of knots");
    cbi_archive_check(archive, response->side_knots >= 4 && response->mode_count > 0,
                      "count of knots");
}

static void transfer_fit(cbi_archive *archive, cbi_response *response) {
    for (size_t m = 0; m < response->mode_count + response->sides; m++) {
        cbi_archive_reals(archive, response->modes.data + m * cbi_padded(response->basis.size),
                          response->basis.size);
    }
    cbi_reward_scale_transfer(archive, &response->rewards);
    cbi_archive_real(archive, &response->noise, 1e-12, 1e12, "noise");
    for (size_t part = 0; part < CBI_RESPONSE_PARTS; part++) {
        cbi_archive_real(archive, &response->variances[part], 1e-12, 1e12, "variance");
    }
    cbi_archive_real(archive, &response->seen.low, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE,
                     "lowest reward");
    cbi_archive_real(archive, &response->seen.high, response->seen.low, CB_MAX_MAGNITUDE,
                     "highest reward");
    for (size_t cell = 0; cell < CBI_COUNTED_CELLS; cell++) {
        cbi_archive_size(archive, &response->plays[cell], UINT32_MAX, "count of plays");
    }
    cbi_archive_size(archive, &response->guided_rounds, UINT32_MAX, "guide");
    for (size_t j = 0; j < response->sides; j++) {
        cbi_archive_real(archive, &response->guide_reach[j], 0, 1e3, "guide");
    }
}

void cbi_response_reset(cbi_response *response) {
    cbi_zero(response->posterior.weights.data, response->posterior.factor.size);
    response->rewards = (cbi_reward_scale){0};
    response->noise = FIRST_NOISE;
    cbi_copy(response->variances, PART_VARIANCES, CBI_RESPONSE_PARTS);
}

cb_status cbi_response_init(cbi_response *response, const cb_space *space, cbi_archive *saved) {
    size_t sides = response->sides = space->shape.action_dim, dim = space->shape.context_dim;
    for (size_t j = 0; j < sides; j++) {
        response->axes[j] = cbi_axis_of(space->lower[j], space->upper[j], MOST_RATIO, 0);
    }
    response->side_knots = SURFACE_LAYOUTS[sides - 1].side_knots;
    response->mode_count = dim > 0 ? SURFACE_LAYOUTS[sides - 1].mode_count : 1;
    response->spacing = SURFACE_LAYOUTS[sides - 1].spacing;
    if (saved) {
        transfer_layout(saved, response);
        CBI_TRY(saved->status);
    }
    response->knot_count = response->side_knots * (sides == 1 ? 1 : response->side_knots);
    CBI_TRY(cbi_basis_init(&response->basis, dim, SURFACE_ATOMS, saved));
    CBI_TRY(cbi_newton_init(
        &response->posterior,
        cbi_response_shape_place(response) + response->knot_count * response->mode_count, saved));
    /* A product with the features reads whole groups, from the start of any part. */
    CBI_TRY(cbi_array_reserve(&response->posterior.weights,
                              response->posterior.factor.size + CBI_GROUP));
    CBI_TRY(cbi_array_reserve(&response->modes,
                              (response->mode_count + sides) * cbi_padded(response->basis.size)));
    response->modes.data[response->basis.atom_count] = 1;
    if (saved) {
        transfer_fit(saved, response);
        return saved->status;
    }
    cbi_response_reset(response);
    return CB_OK;
}

void cbi_response_release(cbi_response *response) {
    cbi_basis_release(&response->basis);
    cbi_array_release(&response->modes);
    cbi_ridge_release(&response->posterior);
}

void cbi_response_save(cbi_response *response, cbi_archive *archive) {
    transfer_layout(archive, response);
    cbi_basis_save(&response->basis, archive);
    cbi_ridge_transfer(archive, &response->posterior, response->posterior.factor.size);
    transfer_fit(archive, response);
}

size_t cbi_response_memory(const cbi_response *response) {
    return cbi_basis_memory(&response->basis) + cbi_array_memory(&response->modes) +
           cbi_ridge_memory(&response->posterior);
}

cbi_slice cbi_response_slice(const cbi_response *response, const double *features) {
    const cbi_vector_ops *ops = cbi_vector();
    const double *weights = response->posterior.weights.data;
    size_t size = response->basis.size;
    cbi_slice slice = {response, features,
                       .baseline = ops->dot(features, weights + response->sides * size, size)};
    for (size_t j = 0; j < response->sides; j++) {
        slice.shifts[j] = ops->dot(features, weights + j * size, size);
    }
    for (size_t m = 0; m < response->mode_count; m++) {
        slice.modes[m] = ops->dot(features, response->modes.data + m * cbi_padded(size), size);
    }
    return slice;
}

static double height_of(const cbi_slice *slice, size_t knot) {
    const cbi_response *response = slice->response;
    const double *weights = response->posterior.weights.data + cbi_response_shape_place(response) +
                            knot * response->mode_count;
    double height = 0;
    for (size_t m = 0; m < response->mode_count; m++) {
        height += slice->modes[m] * weights[m];
    }
    return height;
}

void cbi_slice_heights(const cbi_slice *slice, double *heights) {
    for (size_t knot = 0; knot < slice->response->knot_count; knot++) {
        heights[knot] = height_of(slice, knot);
    }
}

/* Beyond the knots the shape is flat. */
cbi_side_spline cbi_slice_side_spline(const cbi_slice *slice, size_t side, double position) {
    const cbi_response *response = slice->response;
    double last = (double)response->side_knots - 3, density = 1 / response->spacing;
    double free = (position - slice->shifts[side] - cbi_response_knot(response, 1)) * density;
    double held = cbi_clamp(free, 0, last), rate = held == free ? density : 0;
    size_t first = cbi_min((size_t)held, response->side_knots - 4);
    double t = held - (double)first, s = 1 - t, sixth = 1.0 / 6;
    return (cbi_side_spline){
        first,
        {s * s * s * sixth, 2.0 / 3 - t * t * (1 - t / 2), 2.0 / 3 - s * s * (1 - s / 2),
         t * t * t * sixth},
        {-rate * s * s / 2, -rate * t * (2 - 1.5 * t), rate * s * (2 - 1.5 * s), rate * t * t / 2}};
}

double cbi_slice_mean(const cbi_slice *slice, const double *positions, double *slopes,
                      double *row) {
    const cbi_response *response = slice->response;
    size_t size = response->basis.size, first = cbi_response_shape_place(response);
    double mean = slice->baseline, rises[CBI_MOST_SIDES] = {0};
    cbi_side_spline across = cbi_slice_side_spline(slice, 0, positions[0]);
    cbi_side_spline down = response->sides > 1 ? cbi_slice_side_spline(slice, 1, positions[1])
                                               : (cbi_side_spline){.weights = {1}};
    for (size_t term = 0; term < (response->sides > 1 ? 16 : 4); term++) {
        size_t x = term % 4, y = term / 4;
        size_t knot = (down.first + y) * response->side_knots + across.first + x;
        double height = height_of(slice, knot), weight = across.weights[x] * down.weights[y];
        for (size_t m = 0; m < response->mode_count && row; m++) {
            row[first + knot * response->mode_count + m] += slice->modes[m] * weight;
        }
        mean += height * weight;
        rises[0] += height * across.slopes[x] * down.weights[y];
        rises[1] += height * across.weights[x] * down.slopes[y];
    }
    for (size_t j = 0; j <= response->sides && row; j++) {
        cbi_vector()->add_scaled(row + j * size, j < response->sides ? -rises[j] : 1,
                                 slice->features, size);
    }
    if (slopes) {
        cbi_copy(slopes, rises, response->sides);
    }
    return mean;
}

void cbi_response_positions(const cbi_response *response, const double *action, double *positions) {
    for (size_t j = 0; j < response->sides; j++) {
        positions[j] = cbi_axis_position(&response->axes[j], action[j]);
    }
}

size_t cbi_response_cell(const cbi_response *response, const double *positions) {
    size_t cuts = cbi_response_cuts(response), cell = 0;
    for (size_t j = 0; j < response->sides; j++) {
        cell = cell * cuts + (size_t)cbi_clamp(positions[j] * (double)cuts, 0, (double)cuts - 1);
    }
    return cell;
}

void cbi_response_count(cbi_response *response, const double *values, double reward) {
    double positions[CBI_MOST_SIDES] = {0};
    cbi_response_positions(response, values + response->basis.dim, positions);
    size_t *plays = &response->plays[cbi_response_cell(response, positions)];
    *plays += *plays < UINT32_MAX && reward <= response->rewards.middle;
    response->seen =
        (cbi_span){fmin(response->seen.low, reward), fmax(response->seen.high, reward)};
}

typedef struct estimate {
    double mean, variance, *projected;
    size_t far_values;
} estimate;

static estimate estimate_at(const cbi_response *response, const double *values, cbi_arena *arena) {
    size_t size = response->posterior.factor.size;
    double *features = cbi_arena_take(arena, response->basis.size);
    double *row = cbi_arena_take(arena, size + CBI_GROUP), positions[CBI_MOST_SIDES] = {0};
    estimate here = {.projected = cbi_arena_take(arena, size)};
    here.far_values = cbi_basis_features(&response->basis, values, features, *arena);
    cbi_slice slice = cbi_response_slice(response, features);
    cbi_response_positions(response, values + response->basis.dim, positions);
    cbi_zero(row, cbi_padded(size + CBI_GROUP));
    here.mean = cbi_slice_mean(&slice, positions, NULL, row);
    here.variance = cbi_newton_variance(&response->posterior, row, here.projected);
    return here;
}

void cbi_response_predict(const cbi_response *response, const double *values, double *mean,
                          double *width, cbi_arena arena) {
    estimate here = estimate_at(response, values, &arena);
    *mean = cbi_clamp(response->rewards.middle + response->rewards.unit * here.mean,
                      response->seen.low, response->seen.high);
    *width = (response->rewards.unit > 0 ? response->rewards.unit : 1) * sqrt(here.variance);
}

cbi_news cbi_response_learn(cbi_response *response, const double *values, const double *tail,
                            cbi_arena arena) {
    double reward = tail[CBI_ROW_REWARD];
    cbi_response_count(response, values, reward);
    response->guided_rounds -= response->guided_rounds > 0 && tail[CBI_ROW_KEY] != 0;
    if (response->rewards.unit == 0) {
        return (cbi_news){.needs_refit = reward != response->rewards.middle};
    }
    estimate here = estimate_at(response, values, &arena);
    double *gain = cbi_arena_take(&arena, response->posterior.factor.size);
    double error = cbi_reward_scaled(&response->rewards, reward) - here.mean;
    double precision = tail[CBI_ROW_WEIGHT] * cbi_response_weight(response, error, here.variance) /
                       response->noise;
    cbi_newton_absorb(&response->posterior, here.projected, precision, gain);
    cbi_vector()->add_scaled(response->posterior.weights.data, precision * error, gain,
                             response->posterior.factor.size);
    return (cbi_news){here.far_values,
                      cbi_surprise(error, here.variance + response->noise, SURPRISING_REWARDS),
                      false};
}
