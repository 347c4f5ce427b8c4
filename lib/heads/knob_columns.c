#include "heads/knob_columns.h"

#include <math.h>
#include <stdlib.h>

#include "core/knobs.h"

/* A range is wide when it spans this ratio. */
static const double WIDE_RATIO = 10;

/* Values of a real, and settings that span a space. */
enum { REAL_VALUES = 1025, SPANNING_POINTS = 64 };

/* What is added to a value before its logarithm is taken. Integers may start at 0. */
static double shift_of(const cbi_knob_range *range) {
    return !range->is_real && range->low == 0;
}

cbi_knob_range cbi_knob_range_of(const cbi_knob *knob, double low, double high) {
    cbi_knob_range range = {knob->levels, low, high, .is_real = knob->kind == CBI_KNOB_REAL};
    for (size_t i = 0; knob->levels && i < knob->count; i++) {
        range.levels += knob->levels[i] < low;
        range.count += knob->levels[i] >= low && knob->levels[i] <= high;
    }
    if (!knob->levels) {
        double least = low + shift_of(&range);
        range.count = !range.is_real ? high - low + 1 : low < high ? REAL_VALUES : 1;
        range.is_wide = least > 0 && high >= WIDE_RATIO * least;
    }
    return range;
}

static double logarithmic_share(const cbi_knob_range *range, double value) {
    double shift = shift_of(range), least = log(range->low + shift);
    return (log(value + shift) - least) / (log(range->high + shift) - least);
}

static double logarithmic_value(const cbi_knob_range *range, double share) {
    double shift = shift_of(range), least = log(range->low + shift);
    return exp(least + share * (log(range->high + shift) - least)) - shift;
}

double cbi_knob_value(const cbi_knob_range *range, double index) {
    if (range->levels || !range->is_real) {
        return range->levels ? range->levels[(size_t)index] : range->low + index;
    }
    double share = index / (REAL_VALUES - 1);
    return index == 0 ? range->low
           : share == 1
               ? range->high
               : cbi_clamp(range->is_wide ? logarithmic_value(range, share)
                                          : range->low + share * (range->high - range->low),
                           range->low, range->high);
}

double cbi_knob_nearest(const cbi_knob_range *range, double value) {
    value = cbi_clamp(value, range->low, range->high);
    if (range->levels) {
        size_t index = 0;
        while ((double)index + 1 < range->count && range->levels[index] < value) {
            index++;
        }
        return (double)index;
    }
    return !range->is_real || range->count == 1
               ? round(value - range->low)
               : round((REAL_VALUES - 1) *
                       (range->is_wide ? logarithmic_share(range, value)
                                       : (value - range->low) / (range->high - range->low)));
}

double cbi_knob_index_at(const cbi_knob_range *range, double share) {
    share = cbi_clamp(share, 0, 1);
    return range->is_wide && !range->is_real
               ? cbi_knob_nearest(range, logarithmic_value(range, share))
               : fmin(floor(share * range->count), range->count - 1);
}

double cbi_knob_share_of(const cbi_knob_range *range, double index) {
    return range->is_wide && !range->is_real ? logarithmic_share(range, range->low + index)
                                             : (index + 0.5) / range->count;
}

static size_t width_of(const cbi_knob *knob) {
    return knob->kind == CBI_KNOB_CHOICE ? (knob->count > 2 ? knob->count : 1)
           : knob->levels                ? 1
                          : 1 + (size_t)cbi_knob_range_of(knob, knob->lower, knob->upper).is_wide;
}

size_t cbi_knob_width(const cb_space *space) {
    size_t width = 0;
    for (size_t i = 0; i < space->shape.action_dim; i++) {
        width += width_of(&space->knobs[i]);
    }
    return width;
}

void cbi_knob_encode(const cb_space *space, const double *setting, double *columns) {
    for (size_t i = 0; i < space->shape.action_dim; i++) {
        const cbi_knob *knob = &space->knobs[i];
        size_t width = width_of(knob);
        bool has_flags = knob->kind == CBI_KNOB_CHOICE && width > 1;
        for (size_t j = 0; j < width; j++) {
            columns[j] = has_flags ? setting[i] == (double)j : 0.5;
        }
        if (!has_flags && !isnan(setting[i]) && knob->upper > knob->lower) {
            cbi_knob_range range = cbi_knob_range_of(knob, knob->lower, knob->upper);
            columns[0] = knob->levels ? cbi_knob_nearest(&range, setting[i]) / (range.count - 1)
                                      : (setting[i] - knob->lower) / (knob->upper - knob->lower);
            columns[width - 1] = range.is_wide ? logarithmic_share(&range, setting[i]) : columns[0];
        }
        columns += width;
    }
}

cb_status cbi_knob_points(const cb_space *space, cb_space **out) {
    size_t width = cbi_knob_width(space), count = space->shape.action_dim;
    double *points = cbi_allocate(SPANNING_POINTS * width, sizeof *points), setting[CB_MAX_KNOBS];
    cbi_random random = cbi_random_open(0, CBI_STREAM_FEATURES, 0);
    for (size_t k = 0; points && k < SPANNING_POINTS; k++) {
        for (size_t i = 0; i < count; i++) {
            const cbi_knob *knob = &space->knobs[i];
            cbi_knob_range range = cbi_knob_range_of(knob, knob->lower, knob->upper);
            setting[i] =
                cbi_knob_value(&range, cbi_knob_index_at(&range, cbi_random_uniform(&random)));
        }
        for (size_t i = 0; i < count; i++) {
            setting[i] = cbi_knob_applies(space, setting, i) ? setting[i] : NAN;
        }
        cbi_knob_encode(space, setting, points + k * width);
    }
    cb_status status = points ? cb_space_create_points(cbi_given_context_dim(&space->shape), width,
                                                       points, SPANNING_POINTS, out)
                              : CB_ERROR_MEMORY;
    free(points);
    return status;
}

cb_status cbi_leaders_reserve(cbi_leaders *leaders, const cb_space *space) {
    return cbi_array_reserve(&leaders->settings, CBI_MOST_LEADERS * space->shape.action_dim);
}

void cbi_leaders_add(cbi_leaders *leaders, const cb_space *space, const double *setting) {
    size_t dim = space->shape.action_dim, bytes = dim * sizeof *setting, place = 0;
    double *rows = leaders->settings.data;
    while (place < leaders->count && memcmp(rows + place * dim, setting, bytes) != 0) {
        place++;
    }
    leaders->count = cbi_min(leaders->count + (place == leaders->count), CBI_MOST_LEADERS);
    memmove(rows + dim, rows, cbi_min(place, CBI_MOST_LEADERS - 1) * bytes);
    cbi_copy(rows, setting, dim);
}

void cbi_leaders_transfer(cbi_archive *archive, cbi_leaders *leaders, const cb_space *space) {
    cbi_archive_size(archive, &leaders->count, CBI_MOST_LEADERS, "count of settings");
    if (leaders->count > 0 &&
        (!archive->reading || cbi_archive_try(archive, cbi_leaders_reserve(leaders, space)))) {
        for (size_t i = 0; i < leaders->count * space->shape.action_dim; i++) {
            cbi_archive_bits(archive, &leaders->settings.data[i]);
        }
    }
}
