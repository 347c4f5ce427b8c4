/* Format 2: what its price and surface predicted. Each refit let the rounds that were no longer
 * kept speak through the model at the kept contexts, so its predictions there are all that it knew
 * of them.
 *
 * A function of the context was a weight for each of: a Gaussian kernel against some atoms, a
 * constant, and the scaled columns. */
#include "algebra/small.h"
#include "core/random.h"
#include "features/axis.h"
#include "format/version_2.h"

/* Predictions at and around one kept round. */
enum { PREDICTIONS_A_ROUND = 4 };

/* The search for a peak halves its step so many times. */
enum { CLIMB_HALVINGS = 6 };

/* How far to either side of a kept action the model is asked, as a share of the axis. The last
 * reaches anywhere, unless the predictions are to be one parabola. */
static const double REACHES[PREDICTIONS_A_ROUND] = {0, 0.15, 0.3, 1};
static const double REACHES_OF_PEAK[PREDICTIONS_A_ROUND] = {0, 0.15, 0.3, 0.5};

/* The predictions at each reach weigh as much as all the rounds, or half as much at so many rounds:
 * a young model's curve is mostly its prior. */
static const double HALF_WEIGHT_ROUNDS = 1000;

enum { LINK_PIECES = 5, MOST_MODES = 4, COUNTED_CELLS = 49, METRIC_ROWS = 4 };

typedef struct basis {
    size_t dim, atom_count, size;
    cbi_scaler scaler;
    cbi_array metric, atoms, features; /* the metric begins with the relevances */
} basis;

/* The chance of winning: 1 / (1 + least odds + exp(-link(f(x) + slope(x) (position - 1/2)))). */
typedef struct curve {
    basis basis;
    size_t slope_size;
    cbi_array weights; /* of f, the slope, the link's pieces, and the least odds' logarithm */
} curve;

/* What a won round paid, where the host did not say: a line in the action. */
typedef struct payoff {
    double unit;
    cbi_scaler scaler;
    cbi_array values, scaled; /* the columns' means and inverse deviations, and then the weights */
} payoff;

/* baseline(x) + the sum over modes m of mode_m(x) spline_m(position - shift(x)). */
typedef struct response {
    basis basis;
    size_t side_knots, mode_count;
    double spacing, middle, unit, lowest, highest;
    cbi_array weights, modes; /* the first of each side's shift, the baseline, and the knots */
} response;

typedef struct old_model {
    const cb_space *space;
    bool is_price;
    curve curve;
    payoff payoff;
    response response;
} old_model;

static void read_scaler(cbi_archive *saved, cbi_scaler *scaler, size_t dim) {
    if (dim > 0 && cbi_archive_holds(saved, dim, sizeof(double), "count of columns") &&
        cbi_archive_try(saved, cbi_scaler_init(scaler, dim))) {
        cbi_scaler_transfer(saved, scaler);
    }
}

static void read_basis(cbi_archive *saved, basis *self, size_t dim) {
    size_t atom_count = cbi_old_count(saved, 1024);
    self->dim = dim;
    self->atom_count = dim > 0 ? atom_count : 0;
    self->size = self->atom_count + 1 + dim;
    read_scaler(saved, &self->scaler, dim);
    cbi_archive_array(saved, &self->metric, METRIC_ROWS * dim);
    cbi_archive_array(saved, &self->atoms, self->atom_count * dim);
    cbi_old_skip(saved, dim > 0, 1);
    cbi_archive_try(saved, cbi_array_reserve(&self->features, self->size + CBI_GROUP));
}

/* The factor of their covariance comes first. */
static void read_weights(cbi_archive *saved, cbi_array *weights, size_t size) {
    cbi_old_skip(saved, size * (size + 1) / 2, 1);
    cbi_archive_array(saved, weights, size);
}

static void read_curve(cbi_archive *saved, curve *self, size_t dim) {
    cbi_old_skip(saved, 1, 1);
    self->slope_size = cbi_old_count(saved, 1 + dim);
    read_basis(saved, &self->basis, dim);
    read_weights(saved, &self->weights, self->basis.size + self->slope_size + LINK_PIECES + 1);
}

static void read_scale(cbi_archive *saved, double *middle, double *unit) {
    *middle = cbi_old_real(saved, -1e100, 1e100);
    *unit = cbi_old_real(saved, 0, 1e100);
    cbi_old_skip(saved, 1, 1);
    cbi_archive_flag(saved, &(bool){false});
}

static void read_response(cbi_archive *saved, response *self, size_t dim, size_t sides) {
    self->side_knots = cbi_old_count(saved, sides == 1 ? 32 : 16);
    self->mode_count = cbi_old_count(saved, MOST_MODES);
    self->spacing = cbi_old_real(saved, 1e-3, 1);
    cbi_archive_check(saved, self->side_knots >= 4 && self->mode_count > 0, "count of knots");
    read_basis(saved, &self->basis, dim);
    size_t knots = self->side_knots * (sides == 1 ? 1 : self->side_knots);
    read_weights(saved, &self->weights, (sides + 1) * self->basis.size + knots * self->mode_count);
    cbi_archive_array(saved, &self->modes, (self->mode_count + sides) * self->basis.size);
    read_scale(saved, &self->middle, &self->unit);
    cbi_old_skip(saved, 4, 1); /* variances */
    self->lowest = cbi_old_real(saved, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    self->highest = cbi_old_real(saved, self->lowest, CB_MAX_MAGNITUDE);
    cbi_old_skip(saved, COUNTED_CELLS + 1 + sides, 1); /* counts of plays, and a log's guide */
}

static void read_model(cbi_archive *saved, old_model *self) {
    const cbi_shape *shape = &self->space->shape;
    size_t dim = shape->context_dim;
    if (shape->kind == CB_SPACE_PRICE) {
        read_curve(saved, &self->curve, dim);
        return;
    }
    read_response(saved, &self->response, dim, shape->action_dim);
    if (shape->action_dim == 1) {
        cbi_archive_flag(saved, &self->is_price);
        read_curve(saved, &self->curve, dim);
        read_scale(saved, &(double){0}, &self->payoff.unit);
        read_scaler(saved, &self->payoff.scaler, dim);
        cbi_archive_array(saved, &self->payoff.values, 2 + 5 * dim);
        cbi_archive_try(saved, cbi_array_reserve(&self->payoff.scaled, dim + 1));
    }
}

static void release_basis(basis *self) {
    cbi_scaler_release(&self->scaler);
    cbi_array_release(&self->metric);
    cbi_array_release(&self->atoms);
    cbi_array_release(&self->features);
}

static void release_model(old_model *self) {
    release_basis(&self->curve.basis);
    release_basis(&self->response.basis);
    cbi_array_release(&self->curve.weights);
    cbi_scaler_release(&self->payoff.scaler);
    cbi_array_release(&self->payoff.values);
    cbi_array_release(&self->payoff.scaled);
    cbi_array_release(&self->response.weights);
    cbi_array_release(&self->response.modes);
}

static const double *features_at(const basis *self, const double *context) {
    double *features = self->features.data, *scaled = features + self->atom_count + 1;
    if (self->dim > 0) {
        cbi_scaler_apply(&self->scaler, context, scaled);
    }
    for (size_t i = 0; i < self->atom_count; i++) {
        double square = 0;
        for (size_t j = 0; j < self->dim; j++) {
            double gap = self->metric.data[j] * (scaled[j] - self->atoms.data[i * self->dim + j]);
            square += gap * gap;
        }
        features[i] = exp(-square / 2);
    }
    features[self->atom_count] = 1;
    return features;
}

/* From 0 to 1 along a side: logarithmic where its bounds are positive, over at most `most_ratio`.
 */
static double position_of(const cb_space *box, size_t side, double action, double most_ratio,
                          double ratio_from_zero) {
    double lower = box->lower[side], length = box->upper[side] - lower;
    double ratio = lower > 0 ? fmin(length / lower, most_ratio) : lower == 0 ? ratio_from_zero : 0;
    ratio = fmax(ratio, 1e-3);
    return cbi_clamp(log1p(fmax((action - lower) / length * ratio, -0.999)) / log1p(ratio), -0.25,
                     1.25);
}

static double chance_of(const old_model *model, const double *point, double payoff_slope) {
    static const double from[LINK_PIECES] = {-3, -2, -1, 1, 3};
    static const double to[LINK_PIECES] = {-INFINITY, -3, -2, 3, INFINITY};
    const curve *self = &model->curve;
    const double *features = features_at(&self->basis, point), *weights = self->weights.data;
    const double *of_slope = weights + self->basis.size, *of_link = of_slope + self->slope_size;
    double slope =
        fmax(cbi_unpadded_dot(of_slope, features + self->basis.atom_count, self->slope_size), 1);
    double position = position_of(model->space, 0, point[self->basis.dim], 1e4, 100);
    double index = cbi_unpadded_dot(weights, features, self->basis.size) -
                   copysign(slope, payoff_slope) * (position - 0.5);
    double bent = index;
    for (size_t i = 0; i < LINK_PIECES; i++) {
        bent +=
            of_link[i] * (cbi_clamp(index, fmin(from[i], to[i]), fmax(from[i], to[i])) - from[i]);
    }
    return 1 /
           (1 + exp(cbi_clamp(of_link[LINK_PIECES], -30, 30)) + exp(-cbi_clamp(bent, -300, 300)));
}

/* Its level followed the raw and the scaled columns, and its slope the scaled ones. */
static double undeclared_price_at(const old_model *model, const double *point, double *chance) {
    const payoff *self = &model->payoff;
    const cb_space *box = model->space;
    size_t dim = box->shape.context_dim;
    const double *means = self->values.data, *weights = means + 2 * dim;
    const double *of_slope = weights + 1 + 2 * dim;
    if (dim > 0) {
        cbi_scaler_apply(&self->scaler, point, self->scaled.data);
    }
    double level = weights[0] + cbi_unpadded_dot(weights + 1 + dim, self->scaled.data, dim);
    for (size_t j = 0; j < dim; j++) {
        level += weights[1 + j] * cbi_clamp((point[j] - means[j]) * means[dim + j], -100, 100);
    }
    double slope = of_slope[0] + cbi_unpadded_dot(of_slope + 1, self->scaled.data, dim);
    slope = slope * of_slope[0] > 0.1 * of_slope[0] * of_slope[0] ? slope : 0.1 * of_slope[0];
    double share = (point[dim] - box->lower[0]) / (box->upper[0] - box->lower[0]);
    *chance = chance_of(model, point, slope);
    return *chance * self->unit * (level + slope * share);
}

/* The four cubic B-splines that are not 0 at a position. Returns the first one's knot. */
static size_t find_splines(const response *self, double position, double *splines) {
    double last = (double)self->side_knots - 3;
    double held = cbi_clamp((position - 0.5) / self->spacing + last / 2, 0, last);
    size_t first = held >= 0 ? cbi_min((size_t)held, self->side_knots - 4) : 0;
    double t = held - (double)first, s = 1 - t;
    splines[0] = s * s * s / 6;
    splines[1] = 2.0 / 3 - t * t * (1 - t / 2);
    splines[2] = 2.0 / 3 - s * s * (1 - s / 2);
    splines[3] = t * t * t / 6;
    return first;
}

/* At the context with these features. */
static double response_at(const old_model *model, const double *features, const double *action) {
    const response *self = &model->response;
    size_t sides = model->space->shape.action_dim, size = self->basis.size, firsts[2] = {0};
    const double *weights = self->weights.data;
    double splines[2][4] = {{0}, {1}}, modes[MOST_MODES] = {0};
    for (size_t j = 0; j < sides; j++) {
        double position = position_of(model->space, j, action[j], 20, 0);
        firsts[j] = find_splines(
            self, position - cbi_unpadded_dot(weights + j * size, features, size), splines[j]);
    }
    for (size_t m = 0; m < self->mode_count; m++) {
        modes[m] = cbi_unpadded_dot(self->modes.data + m * size, features, size);
    }
    double mean = cbi_unpadded_dot(weights + sides * size, features, size);
    for (size_t term = 0; term < (sides > 1 ? 16U : 4U); term++) {
        size_t knot = (firsts[1] + term / 4) * self->side_knots + firsts[0] + term % 4;
        mean += splines[0][term % 4] * splines[1][term / 4] *
                cbi_unpadded_dot(weights + (sides + 1) * size + knot * self->mode_count, modes,
                                 self->mode_count);
    }
    return cbi_clamp(self->middle + self->unit * mean, self->lowest, self->highest);
}

static void predict(const old_model *model, double *row) {
    const cbi_shape *shape = &model->space->shape;
    const double *point = row + CBI_KEPT_POINT, *price = point + shape->context_dim,
                 *pays = price + 1;
    if (shape->kind == CB_SPACE_PRICE) {
        row[CBI_KEPT_REWARD] = chance_of(model, point, pays[CBI_PAYOFF_SLOPE]);
        row[CBI_KEPT_GIVEN] =
            row[CBI_KEPT_REWARD] * (pays[CBI_PAYOFF_OFFSET] + pays[CBI_PAYOFF_SLOPE] * *price);
    } else if (model->is_price) {
        row[CBI_KEPT_GIVEN] = undeclared_price_at(model, point, &row[CBI_KEPT_REWARD]);
    } else {
        row[CBI_KEPT_REWARD] = row[CBI_KEPT_GIVEN] =
            response_at(model, features_at(&model->response.basis, point), price);
    }
}

static cbi_axis axis_of(const cb_space *box, size_t side) {
    return cbi_axis_of(box->lower[side], box->upper[side], 20, 0);
}

typedef struct peak {
    double positions[CBI_MOST_SIDES], height;
} peak;

static void try_peak(const old_model *model, const double *features, peak other, peak *best) {
    double action[CBI_MOST_SIDES] = {0};
    for (size_t j = 0; j < model->space->shape.action_dim; j++) {
        cbi_axis axis = axis_of(model->space, j);
        other.positions[j] = cbi_clamp(other.positions[j], 0, 1);
        action[j] = cbi_axis_action(&axis, other.positions[j]);
    }
    other.height = response_at(model, features, action);
    *best = other.height > best->height ? other : *best;
}

/* The peak that the model played: the one beside its highest knot, which need not be the highest.
 */
static peak find_peak(const old_model *model, const double *context) {
    const response *self = &model->response;
    const double *features = features_at(&self->basis, context);
    size_t sides = model->space->shape.action_dim, knots = self->side_knots;
    double firsts[CBI_MOST_SIDES] = {0};
    for (size_t j = 0; j < sides; j++) {
        firsts[j] =
            0.5 - self->spacing * (double)(knots - 1) / 2 +
            cbi_unpadded_dot(self->weights.data + j * self->basis.size, features, self->basis.size);
    }
    peak best = {.height = -INFINITY};
    for (size_t i = 0; i < knots * (sides > 1 ? knots : 1); i++) {
        peak other = {0};
        for (size_t j = 0, rest = i; j < sides; j++, rest /= knots) {
            other.positions[j] = firsts[j] + self->spacing * (double)(rest % knots);
        }
        try_peak(model, features, other, &best);
    }
    for (int i = 1; i <= CLIMB_HALVINGS; i++) {
        double step = ldexp(self->spacing, -i);
        for (size_t move = 0; move < 2 * sides; move++) {
            peak other = best;
            other.positions[move / 2] += move % 2 ? step : -step;
            try_peak(model, features, other, &best);
        }
    }
    return best;
}

/* An id moved the old surface's peak, and its shape far from there was a guess, which the engine
 * would blur into the peak. A tilt moves a parabola's peak exactly, so each prediction becomes the
 * height of its context's peak, less one curvature times its squared distance from there. That
 * curvature keeps their mean, or the watch would take the rounds to come for a change. */
static void keep_only_peaks(const old_model *model, const cbi_history *rows) {
    const cbi_shape *shape = &model->space->shape;
    double falls = 0, squares = 1e-100, key = NAN;
    peak top = {0};
    for (size_t i = 0; i < rows->count; i++) {
        double *row = cbi_history_row(rows, i), square = 0;
        top = row[CBI_KEPT_KEY] == key ? top : find_peak(model, row + CBI_KEPT_POINT);
        key = row[CBI_KEPT_KEY];
        for (size_t j = 0; j < shape->action_dim; j++) {
            cbi_axis axis = axis_of(model->space, j);
            double gap = cbi_axis_position(&axis, row[CBI_KEPT_POINT + shape->context_dim + j]) -
                         top.positions[j];
            square += gap * gap;
        }
        falls += top.height - row[CBI_KEPT_GIVEN];
        squares += square;
        /* The two fields hold these until the curvature is known. */
        row[CBI_KEPT_GIVEN] = top.height;
        row[CBI_KEPT_REWARD] = square;
    }
    for (size_t i = 0; i < rows->count; i++) {
        double *row = cbi_history_row(rows, i);
        row[CBI_KEPT_REWARD] = row[CBI_KEPT_GIVEN] =
            cbi_clamp(row[CBI_KEPT_GIVEN] - fmax(falls / squares, 0) * row[CBI_KEPT_REWARD],
                      -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    }
}

static void move_action(const cb_space *box, double reach, cbi_random *random, double *action) {
    for (size_t j = 0; reach > 0 && j < box->shape.action_dim; j++) {
        cbi_axis axis = axis_of(box, j);
        double position = cbi_clamp(cbi_axis_position(&axis, action[j]), 0, 1);
        double low = fmax(position - reach, 0), high = fmin(position + reach, 1);
        action[j] = cbi_space_clip(
            box, j, cbi_axis_action(&axis, low + (high - low) * cbi_random_uniform(random)));
    }
}

static void move_to_peak(const old_model *model, double *point) {
    const cbi_shape *shape = &model->space->shape;
    peak top = find_peak(model, point);
    for (size_t j = 0; j < shape->action_dim; j++) {
        cbi_axis axis = axis_of(model->space, j);
        point[shape->context_dim + j] =
            cbi_space_clip(model->space, j, cbi_axis_action(&axis, top.positions[j]));
    }
}

static cb_status add_predictions(const old_model *model, const cbi_history *summaries,
                                 double weight, cbi_window *window) {
    size_t kept = window->rounds.count, count = cbi_min(kept, CBI_MOST_PREDICTED);
    double total = weight;
    for (size_t i = 0; i < kept; i++) {
        total += cbi_window_weight(window, cbi_history_row(&window->rounds, i));
    }
    double each = weight / fmax((double)count, 1);
    double away = total / fmax((double)count, 1) * total / (total + HALF_WEIGHT_ROUNDS);
    cbi_random random = cbi_random_open(0, CBI_STREAM_LEARN, 0);
    cbi_history rows = {.width = window->rounds.width};
    bool keeps_peaks =
        summaries->count > 0 && model->space->shape.kind == CB_SPACE_BOX && !model->is_price;
    const double *reaches = keeps_peaks ? REACHES_OF_PEAK : REACHES;
    cb_status status = cbi_history_reserve(&rows, count * PREDICTIONS_A_ROUND + 1);
    for (size_t i = 0; status == CB_OK && i < count; i++) {
        double *middle = cbi_history_row(&rows, count * PREDICTIONS_A_ROUND);
        cbi_copy(middle, cbi_history_row(&window->rounds, i * kept / count), rows.width);
        if (summaries->count > 0) {
            cbi_copy(middle + CBI_KEPT_POINT + window->context_width - summaries->width,
                     cbi_history_row(summaries, i % summaries->count), summaries->width);
        }
        if (keeps_peaks) {
            move_to_peak(model, middle + CBI_KEPT_POINT);
        }
        for (const double *reach = reaches; reach < reaches + PREDICTIONS_A_ROUND; reach++) {
            double *row = cbi_history_append(&rows);
            cbi_copy(row, middle, rows.width);
            move_action(model->space, *reach, &random,
                        row + CBI_KEPT_POINT + window->context_width);
            predict(model, row);
            row[CBI_KEPT_WEIGHT] = fmax(*reach > 0 ? away : each, 1e-30);
            row[CBI_KEPT_SHARE] = 1;
            row[CBI_KEPT_KEY] = (double)i;
            row[CBI_KEPT_TIME] = window->time;
            rows.count -= !(fabs(row[CBI_KEPT_GIVEN]) <= CB_MAX_MAGNITUDE);
        }
    }
    if (keeps_peaks) {
        keep_only_peaks(model, &rows);
    }
    status = status == CB_OK ? cbi_prepend_pooled(window, &rows) : status;
    cbi_history_release(&rows);
    return status;
}

cb_status cbi_old_predictions(const cb_space *space, cbi_old_state *old, double weight,
                              cbi_window *window) {
    old_model model = {.space = space};
    if (space->shape.action_dim > 2 || !cbi_space_is_bounded(space)) {
        return CBI_FAIL(CB_ERROR_FORMAT, "the saved data is invalid: impossible box");
    }
    read_model(&old->predictor, &model);
    cb_status status = cbi_old_finish(&old->predictor);
    status = status == CB_OK ? add_predictions(&model, &old->summaries, weight, window) : status;
    release_model(&model);
    return status;
}
