#include "algorithms/continuous/response.h"

#include "algebra/vector.h"

/* By the number of sides. The knots reach a fifth and a tenth of an axis beyond its ends. */
static const struct {
    size_t side_knots, mode_count;
    double spacing;
} layouts[CBI_MOST_SIDES] = {{24, 4, 1.0 / 15}, {12, 2, 2.0 / 15}};

/* Part of the format. A logarithm over a larger ratio would leave few knots for the upper half. */
static const double MOST_RATIO = 20;

static void transfer_layout(cbi_archive *archive, cbi_response *response) {
    cbi_archive_size(archive, &response->side_knots, response->sides == 1 ? CBI_MOST_KNOTS : 16,
                     "count of knots");
    cbi_archive_size(archive, &response->mode_count, CBI_MOST_MODES, "count of modes");
    cbi_archive_real(archive, &response->spacing, 1e-3, 1, "spacing of knots");
    cbi_archive_check(archive, response->side_knots >= 4 && response->mode_count > 0,
                      "count of knots");
}

static void transfer_fit(cbi_archive *archive, cbi_response *response) {
    for (size_t m = 0; m < response->mode_count; m++) {
        cbi_archive_reals(archive, response->modes.data + m * cbi_padded(response->basis.size),
                          response->basis.size);
    }
    cbi_reward_scale_transfer(archive, &response->rewards);
    cbi_archive_real(archive, &response->noise, 1e-12, 1e12, "noise");
    for (size_t part = 0; part < CBI_RESPONSE_PARTS; part++) {
        cbi_archive_real(archive, &response->variances[part], 1e-12, 1e12, "variance");
    }
}

cb_status cbi_response_init(cbi_response *response, const cb_space *space, cbi_archive *saved) {
    size_t sides = response->sides = space->shape.action_dim, dim = space->shape.context_dim;
    for (size_t j = 0; j < sides; j++) {
        response->axes[j] = cbi_axis_of(space->lower[j], space->upper[j], MOST_RATIO, 0);
    }
    response->side_knots = layouts[sides - 1].side_knots;
    response->mode_count = dim > 0 ? layouts[sides - 1].mode_count : 1;
    response->spacing = layouts[sides - 1].spacing;
    response->noise = FIRST_NOISE;
    cbi_copy(response->variances, PART_VARIANCES, CBI_RESPONSE_PARTS);
    if (saved) {
        transfer_layout(saved, response);
        CBI_TRY(saved->status);
    }
    response->knot_count = response->side_knots * (sides == 1 ? 1 : response->side_knots);
    CBI_TRY(cbi_basis_init(&response->basis, dim, SURFACE_ATOMS, saved));
    CBI_TRY(cbi_laplace_init(
        &response->posterior,
        cbi_response_shape_place(response) + response->knot_count * response->mode_count, saved));
    /* A product with the features reads whole groups, from the start of any part. */
    CBI_TRY(cbi_array_reserve(&response->posterior.mean, response->posterior.size + CBI_GROUP));
    CBI_TRY(cbi_array_reserve(&response->modes,
                              response->mode_count * cbi_padded(response->basis.size)));
    response->modes.data[response->basis.atom_count] = 1;
    if (saved) {
        transfer_fit(saved, response);
        return saved->status;
    }
    return CB_OK;
}

void cbi_response_release(cbi_response *response) {
    cbi_basis_release(&response->basis);
    cbi_array_release(&response->modes);
    cbi_laplace_release(&response->posterior);
}

void cbi_response_save(cbi_response *response, cbi_archive *archive) {
    transfer_layout(archive, response);
    cbi_basis_save(&response->basis, archive);
    cbi_laplace_transfer(archive, &response->posterior);
    transfer_fit(archive, response);
}

size_t cbi_response_memory(const cbi_response *response) {
    return cbi_basis_memory(&response->basis) + cbi_array_memory(&response->modes) +
           cbi_laplace_memory(&response->posterior);
}

cbi_slice cbi_response_slice(const cbi_response *response, const double *features) {
    const cbi_vector_ops *ops = cbi_vector();
    const double *weights = response->posterior.mean.data;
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

/* The four B-splines that are not 0 at a place on one side; returns the first one's knot. Beyond
 * the knots the shape is flat. */
static size_t side_spline(const cbi_response *response, double place, double *weights,
                          double *slopes) {
    double last = (double)response->side_knots - 3;
    double free = (place - cbi_response_knot(response, 1)) / response->spacing;
    double held = cbi_clamp(free, 0, last), first = fmin((double)(size_t)held, last - 1);
    double t = held - first, s = 1 - t, rate = held == free ? 1 / response->spacing : 0;
    weights[0] = s * s * s / 6;
    weights[1] = 2.0 / 3 - t * t * (1 - t / 2);
    weights[2] = 2.0 / 3 - s * s * (1 - s / 2);
    weights[3] = t * t * t / 6;
    slopes[0] = -rate * s * s / 2;
    slopes[1] = -rate * t * (2 - 1.5 * t);
    slopes[2] = rate * s * (2 - 1.5 * s);
    slopes[3] = rate * t * t / 2;
    return (size_t)first;
}

void cbi_slice_spline(const cbi_slice *slice, const double *positions, cbi_spline *spline) {
    const cbi_response *response = slice->response;
    double weights[CBI_MOST_SIDES][4] = {{0}, {1}}, slopes[CBI_MOST_SIDES][4] = {{0}};
    size_t first[CBI_MOST_SIDES] = {0};
    for (size_t j = 0; j < response->sides; j++) {
        first[j] = side_spline(response, positions[j] - slice->shifts[j], weights[j], slopes[j]);
    }
    spline->count = response->sides == 1 ? 4 : CBI_SPLINE_TERMS;
    for (size_t term = 0; term < spline->count; term++) {
        size_t across = term % 4, down = term / 4;
        spline->knots[term] = (first[1] + down) * response->side_knots + first[0] + across;
        spline->weights[term] = weights[0][across] * weights[1][down];
        spline->slopes[0][term] = slopes[0][across] * weights[1][down];
        spline->slopes[1][term] = weights[0][across] * slopes[1][down];
    }
}

double cbi_slice_mean(const cbi_slice *slice, const double *positions, double *slopes,
                      double *row) {
    const cbi_response *response = slice->response;
    size_t size = response->basis.size, first = cbi_response_shape_place(response);
    double mean = slice->baseline, rises[CBI_MOST_SIDES] = {0};
    cbi_spline spline;
    cbi_slice_spline(slice, positions, &spline);
    for (size_t term = 0; term < spline.count; term++) {
        size_t place = first + spline.knots[term] * response->mode_count;
        double height = 0;
        for (size_t m = 0; m < response->mode_count; m++) {
            height += slice->modes[m] * response->posterior.mean.data[place + m];
        }
        for (size_t m = 0; m < response->mode_count && row; m++) {
            row[place + m] += slice->modes[m] * spline.weights[term];
        }
        mean += height * spline.weights[term];
        rises[0] += height * spline.slopes[0][term];
        rises[1] += height * spline.slopes[1][term];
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

typedef struct estimate {
    double mean, variance, *projected;
    size_t far_values;
} estimate;

static estimate estimate_at(const cbi_response *response, const double *values, cbi_arena *arena) {
    size_t size = response->posterior.size;
    double *features = cbi_arena_take(arena, response->basis.size);
    double *row = cbi_arena_take(arena, size + CBI_GROUP), positions[CBI_MOST_SIDES];
    estimate here = {.projected = cbi_arena_take(arena, size)};
    here.far_values = cbi_basis_features(&response->basis, values, features, *arena);
    cbi_slice slice = cbi_response_slice(response, features);
    cbi_response_positions(response, values + response->basis.dim, positions);
    cbi_zero(row, cbi_padded(size + CBI_GROUP));
    here.mean = cbi_slice_mean(&slice, positions, NULL, row);
    here.variance = cbi_laplace_variance(&response->posterior, row, here.projected);
    return here;
}

void cbi_response_predict(const cbi_response *response, const double *values, double *mean,
                          double *width, cbi_arena arena) {
    estimate here = estimate_at(response, values, &arena);
    *mean = response->rewards.middle + response->rewards.unit * here.mean;
    *width = (response->rewards.unit > 0 ? response->rewards.unit : 1) * sqrt(here.variance);
}

size_t cbi_response_learn(cbi_response *response, const double *values, double reward,
                          cbi_arena arena) {
    estimate here = estimate_at(response, values, &arena);
    double *gain = cbi_arena_take(&arena, response->posterior.size);
    double error = cbi_reward_scaled(&response->rewards, reward) - here.mean;
    double precision = cbi_response_weight(response, error, here.variance) / response->noise;
    cbi_laplace_absorb(&response->posterior, here.projected, precision, gain);
    cbi_vector()->add_scaled(response->posterior.mean.data, precision * error, gain,
                             response->posterior.size);
    return here.far_values;
}
