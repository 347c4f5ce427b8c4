/* Failing with a message, and the checks that every entry point shares. */
#ifndef CBI_CORE_ERROR_H
#define CBI_CORE_ERROR_H

#include <stdbool.h>

#include <cbandit/status.h>

void cbi_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Puts a place, and a colon, before the last message. */
void cbi_prefix_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Records the message and yields the status. A macro, so that analysers see which status. */
#define CBI_FAIL(status, ...) (cbi_set_error(__VA_ARGS__), (status))

/* Returns early from a function that has nothing to clean up. */
#define CBI_TRY(call)                                                                              \
    do {                                                                                           \
        cb_status tried_ = (call);                                                                 \
        if (tried_ != CB_OK) {                                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* Refuses a null argument, by its name. */
#define CBI_REQUIRE(pointer)                                                                       \
    do {                                                                                           \
        if (!(pointer)) {                                                                          \
            return CBI_FAIL(CB_ERROR_ARGUMENT, "%s is NULL", #pointer);                            \
        }                                                                                          \
    } while (0)

/* Each of `count` values is finite and within CB_MAX_MAGNITUDE. NULL is fine for none. */
cb_status cbi_check_values(const char *name, const double *values, size_t count);
cb_status cbi_check_value(const char *name, double value);

/* minimum <= size <= limit. Too small is a wrong argument, too large a limit. */
cb_status cbi_check_size(const char *name, size_t size, size_t minimum, size_t limit);

/* rows x columns is within CB_MAX_VALUES, and so cannot overflow. */
cb_status cbi_check_matrix(const char *name, size_t rows, size_t columns);

/* A size that the caller repeats equals the handle's. */
cb_status cbi_check_dim(const char *name, size_t given, size_t expected);

#endif
