#include "core/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[1024];

void cbi_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
}

void cbi_prefix_error(const char *format, ...) {
    char place[sizeof last_error / 2], cause[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    memcpy(cause, last_error, sizeof cause);
    cbi_set_error("%s: %s", place, cause);
}

const char *cb_last_error(void) {
    return last_error;
}

const char *cb_status_text(cb_status status) {
    switch (status) {
    case CB_OK:
        return "ok";
    case CB_ERROR_ARGUMENT:
        return "invalid argument";
    case CB_ERROR_OPTION:
        return "invalid option";
    case CB_ERROR_MEMORY:
        return "out of memory";
    case CB_ERROR_UNSUPPORTED:
        return "unsupported";
    case CB_ERROR_LIMIT:
        return "past a limit";
    case CB_ERROR_NUMERIC:
        return "numerical failure";
    case CB_ERROR_IO:
        return "file error";
    case CB_ERROR_FORMAT:
        return "invalid saved data";
    case CB_ERROR_VERSION:
        return "saved by a newer release";
    case CB_ERROR_REPEATED_ID:
        return "repeated id";
    case CB_ERROR_UNKNOWN_ID:
        return "unknown id";
    case CB_ERROR_EXPIRED_ID:
        return "expired id";
    }
    return "unknown status";
}

const char *cb_version(void) {
    return CBI_VERSION;
}

static bool is_usable(double value) {
    return fabs(value) <= CB_MAX_MAGNITUDE;
}

cb_status cbi_check_value(const char *name, double value) {
    if (is_usable(value)) {
        return CB_OK;
    }
    return CBI_FAIL(isfinite(value) ? CB_ERROR_LIMIT : CB_ERROR_ARGUMENT,
                    "%s is %.17g; it must be finite and at most %g in size", name, value,
                    CB_MAX_MAGNITUDE);
}

cb_status cbi_check_values(const char *name, const double *values, size_t count) {
    if (count > 0 && !values) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "%s is NULL", name);
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_usable(values[i])) {
            char place[96];
            (void)snprintf(place, sizeof place, "%s[%zu]", name, i);
            return cbi_check_value(place, values[i]);
        }
    }
    return CB_OK;
}

cb_status cbi_check_size(const char *name, size_t size, size_t minimum, size_t limit) {
    if (size >= minimum && size <= limit) {
        return CB_OK;
    }
    return CBI_FAIL(size < minimum ? CB_ERROR_ARGUMENT : CB_ERROR_LIMIT,
                    "%s is %zu; it must be from %zu to %zu", name, size, minimum, limit);
}

cb_status cbi_check_matrix(const char *name, size_t rows, size_t columns) {
    if (rows > CB_MAX_VALUES / (columns > 0 ? columns : 1)) {
        return CBI_FAIL(CB_ERROR_LIMIT, "%s would hold %zu x %zu values; the limit is %d", name,
                        rows, columns, CB_MAX_VALUES);
    }
    return CB_OK;
}

cb_status cbi_check_dim(const char *name, size_t given, size_t expected) {
    if (given != expected) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "%s is %zu; it must be %zu", name, given, expected);
    }
    return CB_OK;
}
