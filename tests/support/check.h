/* cmocka, and the assertions and fixtures that most tests share. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cbandit.h>
#include <cmocka.h>

#include "core/random.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define assert_ok(call) check_ok((call), __FILE__, __LINE__)

/* The call fails with this code, and its message holds this text. */
#define assert_refused(call, status, text)                                                         \
    check_refused((call), (status), (text), __FILE__, __LINE__)

/* |actual - expected| <= tolerance, which NaN never passes. */
#define assert_close(actual, expected, tolerance)                                                  \
    check_close((actual), (expected), (tolerance), __FILE__, __LINE__)

/* low <= value <= high. */
#define assert_between(value, low, high) check_between((value), (low), (high), __FILE__, __LINE__)

void check_ok(cb_status status, const char *file, int line);
void check_refused(cb_status status, cb_status expected, const char *text, const char *file,
                   int line);
void check_close(double actual, double expected, double tolerance, const char *file, int line);
void check_between(double value, double low, double high, const char *file, int line);

/* For a test that loops over cases: if it fails, the case that it noted last is printed. */
#define case_test(function)                                                                        \
    {                                                                                              \
#function, run_cases, NULL, report_case, &(case_body) {                                    \
            function                                                                               \
        }                                                                                          \
    }

typedef struct case_body {
    void (*run)(void);
} case_body;

void note_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
void run_cases(void **state);
int report_case(void **state);

/* For a main whose arguments are [PATTERN [SEED]]: runs only the tests whose names match, with *
 * and
 * ?, and sets the seed that they ask for. It is 1 otherwise. */
void read_test_arguments(int argc, char **argv);
uint64_t test_seed(void);

/* These fail the test rather than return NULL. The caller destroys what they return. */
cb_options *make_options(const char *text);
cb_space *make_arms(size_t context_dim, size_t arm_count);
cb_space *make_unit_grid(size_t context_dim, size_t action_count); /* centres in [0, 1] */
cb_decision *make_decision(const cb_policy *policy);

/* With one category, spelled "v" and the number, as in the saved models of the tests. */
cb_record *make_category_record(const char *field, size_t value);

/* Destroys the space, which the policy has copied. The options are a printf format. */
cb_policy *make_policy(const char *algorithm, cb_space *space, const char *options, ...)
    __attribute__((format(printf, 3, 4)));

cbi_random make_random(uint64_t seed);
void fill_uniform(cbi_random *random, double *values, size_t count); /* on [0, 1) */

#endif
