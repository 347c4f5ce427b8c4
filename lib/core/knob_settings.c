/* Checking settings of knobs, and ranges of them. */
#include <math.h>

#include "core/space.h"

static bool applies(const cbi_knob *knobs, const double *action, size_t knob) {
    for (; knobs[knob].parent != SIZE_MAX; knob = knobs[knob].parent) {
        if (action[knobs[knob].parent] != (double)knobs[knob].parent_value) {
            return false;
        }
    }
    return true;
}

bool cbi_knob_applies(const cb_space *space, const double *action, size_t knob) {
    return applies(space->knobs, action, knob);
}

static size_t count_levels_below(const cbi_knob *knob, double value) {
    size_t low = 0, high = knob->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (knob->levels[middle] < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The knob's nearest value at or above a number within its bounds, and at or below one. */
static double round_up(const cbi_knob *knob, double value) {
    return knob->kind == CBI_KNOB_LEVELS ? knob->levels[count_levels_below(knob, value)]
           : knob->kind == CBI_KNOB_REAL ? value
                                         : ceil(value);
}

static double round_down(const cbi_knob *knob, double value) {
    if (round_up(knob, value) == value) {
        return value;
    }
    return knob->kind == CBI_KNOB_LEVELS ? knob->levels[count_levels_below(knob, value) - 1]
                                         : floor(value);
}

bool cbi_knob_takes(const cbi_knob *knob, double value) {
    return value >= knob->lower && value <= knob->upper && round_up(knob, value) == value;
}

cb_status cbi_check_setting(const cbi_knob_table *table, const char *name, const double *action,
                            double *setting) {
    static const char *const wanted[] = {[CBI_KNOB_CHOICE] = "the index of a value",
                                         [CBI_KNOB_LEVELS] = "one of its levels",
                                         [CBI_KNOB_INTEGER] = "an integer",
                                         [CBI_KNOB_REAL] = "a number"};
    if (!action) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "%s is NULL", name);
    }
    for (size_t i = 0; i < table->count; i++) {
        const cbi_knob *knob = &table->knobs[i];
        if (applies(table->knobs, action, i) && !cbi_knob_takes(knob, action[i])) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "%s[%zu] is %g; knob \"%.64s\" takes %s, from %g to %g", name, i,
                            action[i], knob->name, wanted[knob->kind], knob->lower, knob->upper);
        }
    }
    for (size_t i = 0; setting && i < table->count; i++) {
        setting[i] = applies(table->knobs, action, i) ? action[i] : NAN;
    }
    return CB_OK;
}

cb_status cbi_check_played_setting(const cbi_knob_table *table, const double *action) {
    CBI_TRY(cbi_check_setting(table, "action", action, NULL));
    for (size_t i = 0; i < table->count; i++) {
        if (!isnan(action[i]) && !applies(table->knobs, action, i)) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the round sets knob \"%.64s\", whose condition fails in this space",
                            table->knobs[i].name);
        }
    }
    return CB_OK;
}

bool cbi_settings_equal(const double *a, const double *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i]))) {
            return false;
        }
    }
    return true;
}

cb_status cbi_knobs_narrow(const cbi_knob_table *table, const double *lower, const double *upper,
                           double *corners) {
    for (size_t i = 0; i < table->count; i++) {
        const cbi_knob *knob = &table->knobs[i];
        /* So a setting, with its NaNs, may be given as both corners. */
        bool is_free = isnan(lower[i]) && isnan(upper[i]);
        double low = is_free ? knob->lower : fmax(lower[i], knob->lower);
        double high = is_free ? knob->upper : fmin(upper[i], knob->upper);
        if (!(is_free || lower[i] <= upper[i]) || low > high || round_up(knob, low) > high) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the range from %g to %g holds no value of knob \"%.64s\"", lower[i],
                            upper[i], knob->name);
        }
        corners[i] = round_up(knob, low);
        corners[table->count + i] = round_down(knob, high);
    }
    return CB_OK;
}
