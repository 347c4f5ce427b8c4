/* Spaces given by their bounds: boxes, prices, and grids. */
#include <math.h>

#include "core/space.h"

static cb_status check_bounds(size_t action_dim, const double *lower, const double *upper) {
    CBI_TRY(cbi_check_size("action_dim", action_dim, 1, CB_MAX_DIM));
    CBI_REQUIRE(lower);
    CBI_REQUIRE(upper);
    for (size_t i = 0; i < action_dim; i++) {
        if (!(lower[i] < upper[i])) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "lower[%zu] is %g and upper[%zu] is %g; lower must be below upper", i,
                            lower[i], i, upper[i]);
        }
        /* Half the usual limit, so that a side's length is within it too. */
        double reach =
            fmax(isinf(lower[i]) ? 0 : fabs(lower[i]), isinf(upper[i]) ? 0 : fabs(upper[i]));
        if (reach > CB_MAX_MAGNITUDE / 2) {
            return CBI_FAIL(CB_ERROR_LIMIT,
                            "lower[%zu] is %g and upper[%zu] is %g; a bound must be infinite or at "
                            "most %g in size",
                            i, lower[i], i, upper[i], CB_MAX_MAGNITUDE / 2);
        }
    }
    return CB_OK;
}

cb_status cb_space_create_box(size_t context_dim, size_t action_dim, const double *lower,
                              const double *upper, cb_space **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(check_bounds(action_dim, lower, upper));
    CBI_TRY(cbi_space_create(cbi_shape_of(CB_SPACE_BOX, context_dim, action_dim), 0, out));
    cb_space *box = *out;
    for (size_t i = 0; i < action_dim; i++) {
        double length = upper[i] - lower[i];
        box->lower[i] = lower[i];
        box->upper[i] = upper[i];
        box->start[i] =
            isfinite(length) ? lower[i] + length / 2 : fmin(fmax(0, lower[i]), upper[i]);
        box->scale[i] = isfinite(length) ? length : 1;
    }
    return CB_OK;
}

cb_status cb_space_create_price(size_t context_dim, double lower, double upper, cb_space **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(cbi_check_value("lower", lower));
    CBI_TRY(cbi_check_value("upper", upper));
    CBI_TRY(cb_space_create_box(context_dim, 1, &lower, &upper, out));
    (*out)->shape.kind = CB_SPACE_PRICE;
    return CB_OK;
}

cb_status cb_space_create_grid(size_t context_dim, size_t action_dim, const double *lower,
                               const double *upper, size_t intervals, cb_space **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(check_bounds(action_dim, lower, upper));
    CBI_TRY(cbi_check_values("lower", lower, action_dim));
    CBI_TRY(cbi_check_values("upper", upper, action_dim));
    CBI_TRY(cbi_check_size("intervals", intervals, 1, CB_MAX_ARMS));
    size_t count = 1;
    for (size_t i = 0; i < action_dim; i++) {
        if (count > CB_MAX_ARMS / intervals) {
            return CBI_FAIL(CB_ERROR_LIMIT, "a grid of %zu^%zu points is past the limit of %d arms",
                            intervals, action_dim, CB_MAX_ARMS);
        }
        count *= intervals;
    }
    CBI_TRY(cbi_space_create(cbi_shape_of(CB_SPACE_POINTS, context_dim, action_dim), count, out));
    for (size_t arm = 0; arm < count; arm++) {
        double *point = (*out)->catalogue->points + arm * action_dim;
        size_t digits = arm;
        for (size_t i = action_dim; i-- > 0; digits /= intervals) {
            double share = ((double)(digits % intervals) + 0.5) / (double)intervals;
            point[i] = lower[i] + share * (upper[i] - lower[i]);
        }
    }
    return CB_OK;
}

static cb_status check_box_row(const cb_space *space, const char *name, const double *row,
                               size_t action_dim) {
    CBI_REQUIRE(space);
    if (space->shape.kind != CB_SPACE_BOX) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "a %s is unsupported for %s; it needs a box", name,
                        cbi_space_kind_text(space->shape.kind));
    }
    CBI_TRY(cbi_check_dim("action_dim", action_dim, space->shape.action_dim));
    return cbi_check_values(name, row, action_dim);
}

cb_status cb_space_set_start(cb_space *space, const double *start, size_t action_dim) {
    if (space && space->shape.kind == CB_SPACE_KNOBS) {
        CBI_TRY(cbi_space_check_ready(space));
        CBI_TRY(cbi_check_dim("action_dim", action_dim, space->shape.action_dim));
        CBI_TRY(cbi_check_setting(space->knob_table, "start", start, space->start));
        space->has_start = true;
        return CB_OK;
    }
    CBI_TRY(check_box_row(space, "start", start, action_dim));
    for (size_t i = 0; i < action_dim; i++) {
        if (start[i] < space->lower[i] || start[i] > space->upper[i]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "start[%zu] is %g; it must be from %g to %g", i,
                            start[i], space->lower[i], space->upper[i]);
        }
    }
    cbi_copy(space->start, start, action_dim);
    space->has_start = true;
    return CB_OK;
}

cb_status cb_space_set_scale(cb_space *space, const double *scale, size_t action_dim) {
    CBI_TRY(check_box_row(space, "scale", scale, action_dim));
    for (size_t i = 0; i < action_dim; i++) {
        if (scale[i] <= 0) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "scale[%zu] is %g; it must be positive", i,
                            scale[i]);
        }
    }
    cbi_copy(space->scale, scale, action_dim);
    return CB_OK;
}

bool cbi_space_is_bounded(const cb_space *space) {
    for (size_t i = 0; space->lower && i < space->shape.action_dim; i++) {
        if (isinf(space->lower[i]) || isinf(space->upper[i])) {
            return false;
        }
    }
    return true;
}

bool cbi_space_has_scale(const cb_space *space) {
    for (size_t i = 0; space->scale && i < space->shape.action_dim; i++) {
        double length = space->upper[i] - space->lower[i];
        if (space->scale[i] != (isfinite(length) ? length : 1)) {
            return true;
        }
    }
    return false;
}

const double *cb_space_lower(const cb_space *space) {
    return space ? space->lower : NULL;
}

const double *cb_space_upper(const cb_space *space) {
    return space ? space->upper : NULL;
}

const double *cb_space_start(const cb_space *space) {
    return space && (space->has_start || space->shape.kind != CB_SPACE_KNOBS) ? space->start : NULL;
}

const double *cb_space_scale(const cb_space *space) {
    return space ? space->scale : NULL;
}
