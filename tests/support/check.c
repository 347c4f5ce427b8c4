#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_ok(cb_status status, const char *file, int line) {
    if (status != CB_OK) {
        print_error("%s: %s\n", cb_status_text(status), cb_last_error());
        _fail(file, line);
    }
}

void check_refused(cb_status status, cb_status expected, const char *text, const char *file,
                   int line) {
    if (status != expected || !strstr(cb_last_error(), text)) {
        print_error("expected %s with \"%s\", got %s with \"%s\"\n", cb_status_text(expected), text,
                    cb_status_text(status), cb_last_error());
        _fail(file, line);
    }
}

void check_close(double actual, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(actual - expected) <= tolerance)) {
        print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
        _fail(file, line);
    }
}

void check_between(double value, double low, double high, const char *file, int line) {
    if (!(value >= low && value <= high)) {
        print_error("%.17g is not between %g and %g\n", value, low, high);
        _fail(file, line);
    }
}

static char current_case[256];

void note_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void run_cases(void **state) {
    ((const case_body *)*state)->run();
    current_case[0] = '\0';
}

int report_case(void **state) {
    (void)state;
    if (current_case[0] != '\0') {
        print_error("The failing case: %s\n", current_case);
        current_case[0] = '\0';
    }
    return 0;
}

static uint64_t given_seed = 1;

void read_test_arguments(int argc, char **argv) {
    if (argc > 1) {
        cmocka_set_test_filter(argv[1]);
    }
    if (argc > 2) {
        given_seed = strtoull(argv[2], NULL, 10);
    }
}

uint64_t test_seed(void) {
    return given_seed;
}

cb_options *make_options(const char *text) {
    cb_options *options = NULL;
    assert_ok(cb_options_create(&options));
    assert_ok(cb_options_parse(options, text));
    return options;
}

cb_space *make_arms(size_t context_dim, size_t arm_count) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_arms(context_dim, arm_count, &space));
    return space;
}

cb_space *make_unit_grid(size_t context_dim, size_t action_count) {
    const double lower = 0, upper = 1;
    cb_space *space = NULL;
    assert_ok(cb_space_create_grid(context_dim, 1, &lower, &upper, action_count, &space));
    return space;
}

cb_record *make_category_record(const char *field, size_t value) {
    char text[24];
    (void)snprintf(text, sizeof text, "v%zu", value);
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    assert_ok(cb_record_add_category(record, field, text));
    return record;
}

cb_decision *make_decision(const cb_policy *policy) {
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(cb_policy_space(policy), &decision));
    return decision;
}

cb_policy *make_policy(const char *algorithm, cb_space *space, const char *options, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, options);
    int length = vsnprintf(text, sizeof text, options, arguments);
    va_end(arguments);
    assert_in_range(length, 0, sizeof text - 1);

    cb_options *parsed = make_options(text);
    cb_policy *policy = NULL;
    assert_ok(cb_policy_create(algorithm, space, parsed, &policy));
    cb_options_destroy(parsed);
    cb_space_destroy(space);
    return policy;
}

cbi_random make_random(uint64_t seed) {
    return cbi_random_open(seed, CBI_STREAM_ENV_CONTEXT, 0);
}

void fill_uniform(cbi_random *random, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = cbi_random_uniform(random);
    }
}
