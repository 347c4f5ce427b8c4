/* Parsing and setting options, their table, and which algorithm takes which. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/options.h"
#include "support/subjects.h"

static void assert_text_refused(const char *text, const char *message) {
    note_case("%s", text);
    cb_options *options = make_options("beta=2"), before = *options;
    assert_refused(cb_options_parse(options, text), CB_ERROR_OPTION, message);
    assert_memory_equal(options, &before, sizeof before);
    cb_options_destroy(options);
}

static void a_value_out_of_range_is_refused_with_the_range(void) {
    assert_text_refused("lambda=0", "lambda is \"0\"; it must be a number from 1e-10 to 1e12");
    assert_text_refused("bandwidth=-1", "bandwidth is \"-1\"; it must be a number from 1e-30");
    assert_text_refused("forget=1.5", "to 1");
    assert_text_refused("max_dictionary=0", "a whole number from 1 to 20000");
    assert_text_refused("kernel=rbf", "one of gaussian, exponential, matern32, linear");
    assert_text_refused("adapt=1", "one of off, on");
}

static void a_misspelt_name_is_refused_with_the_nearest(void) {
    assert_text_refused("lamda=1", "the nearest is \"lambda\"");
    assert_text_refused("bandwith=1", "the nearest is \"bandwidth\"");
    assert_text_refused("Kernel=linear", "the nearest is \"kernel\"");
    assert_text_refused("max-dictionary=5", "the nearest is \"max_dictionary\"");
}

static void malformed_text_is_refused_and_sets_nothing(void) {
    static const char *const numbers[] = {"", "1x", "1,5", "--1", "one", "1=2"};
    static const char *const integers[] = {"-1", "1.5", "18446744073709551616", "1e30", "nan"};
    char text[400];
    for (size_t i = 0; i < COUNT(numbers); i++) {
        (void)snprintf(text, sizeof text, "beta=3 lambda=%s mu=1", numbers[i]);
        assert_text_refused(text, "option lambda");
    }
    for (size_t i = 0; i < COUNT(integers); i++) {
        (void)snprintf(text, sizeof text, "beta=3 seed=%s", integers[i]);
        assert_text_refused(text, "option seed");
    }
    assert_text_refused("lambda = 1", "name=value");
    assert_text_refused("=1", "unknown option");
    (void)snprintf(text, sizeof text, "lambda=%0300d", 1);
    assert_text_refused(text, "longer than");
}

static void no_option_takes_nan_or_infinity(void) {
    static const char *const texts[] = {"nan", "inf", "-inf", "1e999"};
    cb_options *options = make_options("");
    for (size_t i = 0; i < cb_option_count() * COUNT(texts); i++) {
        const char *name = cb_option_name(i / COUNT(texts)), *value = texts[i % COUNT(texts)];
        char text[80];
        (void)snprintf(text, sizeof text, "%s=%s", name, value);
        assert_text_refused(text, name);
        assert_refused(cb_options_set_real(options, name, strtod(value, NULL)), CB_ERROR_OPTION,
                       name);
    }
    assert_int_equal(options->chosen, 0);
    cb_options_destroy(options);
}

static void text_and_typed_setters_give_the_same_options(void) {
    cb_options *parsed = make_options("\t lambda=9 seed=18446744073709551615\r\nlambda=2.5e-1 "
                                      "kernel=matern32  history=1e3 beta=2 ");
    cb_options *typed = make_options("");
    assert_ok(cb_options_set_real(typed, "lambda", 0.25));
    assert_ok(cb_options_set_integer(typed, "seed", UINT64_MAX));
    assert_ok(cb_options_set_word(typed, "kernel", "matern32"));
    assert_ok(cb_options_set_integer(typed, "history", 1000));
    assert_ok(cb_options_set_integer(typed, "beta", 2));

    assert_refused(cb_options_set_real(typed, "history", 5), CB_ERROR_OPTION, "whole number");
    assert_refused(cb_options_set_integer(typed, "kernel", 1), CB_ERROR_OPTION, "one of");
    assert_refused(cb_options_set_word(typed, "lambda", "1"), CB_ERROR_OPTION, "a number");
    assert_memory_equal(parsed, typed, sizeof *typed);
    cb_options_destroy(parsed);
    cb_options_destroy(typed);
}

static void assert_takes_text(const char *name, const char *value) {
    char text[128];
    (void)snprintf(text, sizeof text, "%s=%s", name, value);
    cb_options_destroy(make_options(text));
}

static void the_table_describes_each_option_and_what_it_allows_is_taken(void) {
    size_t count = cb_option_count();
    for (size_t i = 0; i < count; i++) {
        note_case("%s", cb_option_name(i));
        assert_true(strlen(cb_option_default(i)) > 0 && strlen(cb_option_help(i)) > 10);
        char allowed[128], *rest = NULL;
        size_t values = 0;
        (void)snprintf(allowed, sizeof allowed, "%s", cb_option_allowed(i));
        for (char *word = strtok_r(allowed, ", ", &rest); word;
             word = strtok_r(NULL, ", ", &rest)) {
            if (cb_option_type_of(i) == CB_OPTION_WORD || strcmp(word, "to") != 0) {
                assert_takes_text(cb_option_name(i), word);
                values++;
            }
        }
        assert_true(values >= 2);
    }
    assert_null(cb_option_name(count));
    assert_null(cb_option_allowed(count));
    assert_null(cb_option_default(SIZE_MAX));
    assert_null(cb_option_help(SIZE_MAX));
    assert_int_equal(cb_option_type_of(count), CB_OPTION_NONE);
}

static cb_status read_option(const cb_policy *policy, size_t index) {
    const char *name = cb_option_name(index), *word = NULL;
    double real = 0;
    uint64_t integer = 0;
    return cb_option_type_of(index) == CB_OPTION_REAL ? cb_policy_get_real(policy, name, &real)
           : cb_option_type_of(index) == CB_OPTION_INTEGER
               ? cb_policy_get_integer(policy, name, &integer)
               : cb_policy_get_word(policy, name, &word);
}

static void an_option_that_the_algorithm_does_not_use_is_refused_by_name(void) {
    for (subject each = {0}; next_subject(&each);) {
        cb_policy *policy = make_subject(&each, ""), *refused = NULL;
        for (size_t i = 0; i < cb_option_count(); i++) {
            const char *name = cb_option_name(i), *allowed = cb_option_allowed(i);
            if (cb_algorithm_takes(each.algorithm, name)) {
                assert_ok(read_option(policy, i));
                continue;
            }
            char text[128];
            (void)snprintf(text, sizeof text, "%s=%.*s", name, (int)strcspn(allowed, ", "),
                           allowed);
            cb_options *options = make_options(text);
            assert_refused(
                cb_policy_create(each.algorithm, cb_policy_space(policy), options, &refused),
                CB_ERROR_OPTION, name);
            assert_refused(read_option(policy, i), CB_ERROR_OPTION, name);
            cb_options_destroy(options);
        }
        cb_policy_destroy(policy);
    }
}

static void auto_follows_the_space_and_names_an_algorithm_for_an_option_that_it_lacks(void) {
    static const struct {
        cb_space_kind kind;
        const char *algorithm, *published, *option, *taker;
    } cases[] = {
        {CB_SPACE_ARMS, "hkucb", "ekucb", "kernel=matern32", "such as ekucb"},
        {CB_SPACE_POINTS, "hkucb", "ekucb", "feature_count=9", "such as linucb"},
        {CB_SPACE_BOX, "surface", "nbgd", "lambda=2", "such as nbgd"},
        {CB_SPACE_BOX, "surface", "nbgd", "step_size=2", "such as bgd"},
        {CB_SPACE_PRICE, "price", NULL, "lambda=2", "price does not use option lambda"},
    };
    for (size_t i = 0; i < 4 * COUNT(cases); i++) {
        const char *name = i % 2 ? "records" : "auto";
        size_t dim = i / 2 % 2 ? CB_RECORD : 2;
        note_case("%s, %zu columns, %s", name, dim, cases[i / 4].option);
        cb_policy *policy = make_policy(name, make_space(cases[i / 4].kind, dim), "forget=0.99");
        cb_policy *other = NULL;
        assert_string_equal(cb_policy_algorithm(policy), cases[i / 4].algorithm);
        cb_options *options = make_options(cases[i / 4].option);
        assert_refused(cb_policy_create(name, cb_policy_space(policy), options, &other),
                       CB_ERROR_OPTION, cases[i / 4].taker);
        if (cases[i / 4].published) {
            other = make_policy(name, make_space(cases[i / 4].kind, dim), "adapt=off");
            assert_string_equal(cb_policy_algorithm(other), cases[i / 4].published);
        }
        cb_options_destroy(options);
        cb_policy_destroy(other);
        cb_policy_destroy(policy);
    }
    assert_true(cb_algorithm_takes("auto", "explore") && !cb_algorithm_takes("auto", "mu"));
}

static void a_memory_too_short_for_trust_is_refused(void) {
    cb_space *space = make_space(CB_SPACE_BOX, 2);
    cb_options *options = make_options("forget=0.5");
    cb_policy *policy = NULL;
    assert_refused(cb_policy_create("trust", space, options, &policy), CB_ERROR_OPTION, "forget");
    cb_options_destroy(options);
    cb_space_destroy(space);
}

static void one_set_of_kernel_options_serves_learners_that_are_compared(void) {
    const char *const algorithms[] = {"linucb", "kucb", "ekucb"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_policy *policy = make_policy(algorithms[i], make_arms(2, 3),
                                        "kernel=matern32 bandwidth=2 action_bandwidth=1");
        double bandwidth = 0;
        assert_ok(cb_policy_get_real(policy, "bandwidth", &bandwidth));
        assert_close(bandwidth, 2, 0);
        cb_policy_destroy(policy);
    }
}

static void an_option_that_the_others_leave_unused_is_refused(void) {
    static const char *const conflicts[][3] = {
        {"ekucb", "draws=5", "explore=thompson"},
        {"ekucb", "squarecb_scale=5", "explore=squarecb"},
        {"ekucb", "noise=1", "radius=theory"},
        {"ekucb", "radius=theory beta=1", "radius=theory"},
        {"ekucb", "adapt=off refit=manual", "adapt=off"},
        {"ekucb", "sharing=on", "coordinates"},
        {"linucb", "feature_count=10", "features=fourier"},
        {"linucb", "adapt=off history=10", "adapt=off"},
    };
    cb_space *space = make_arms(2, 3);
    for (size_t i = 0; i < COUNT(conflicts); i++) {
        note_case("%s %s", conflicts[i][0], conflicts[i][1]);
        cb_options *options = make_options(conflicts[i][1]);
        cb_policy *policy = NULL;
        assert_refused(cb_policy_create(conflicts[i][0], space, options, &policy), CB_ERROR_OPTION,
                       conflicts[i][2]);
        cb_options_destroy(options);
    }
    cb_space_destroy(space);
}

static double real_of(const cb_policy *policy, const char *name) {
    double value = NAN;
    assert_ok(cb_policy_get_real(policy, name, &value));
    return value;
}

static void a_policy_reports_the_values_in_use(void) {
    cb_policy *policy =
        make_policy("ekucb", make_unit_grid(1, 3), "adapt=off lambda=3 bandwidth=2");
    assert_close(real_of(policy, "mu"), 3, 0);
    assert_close(real_of(policy, "action_bandwidth"), 2, 0);
    assert_close(real_of(policy, "gamma"), 1, 0);
    assert_close(real_of(policy, "epsilon"), 0.5, 0);
    uint64_t cap = 0;
    const char *kernel = NULL;
    assert_ok(cb_policy_get_integer(policy, "max_dictionary", &cap));
    assert_int_equal(cap, UINT64_MAX);
    assert_ok(cb_policy_get_word(policy, "kernel", &kernel));
    assert_string_equal(kernel, "gaussian");
    assert_refused(cb_policy_get_integer(policy, "mu", &cap), CB_ERROR_OPTION,
                   "cb_policy_get_real");
    cb_policy_destroy(policy);

    policy = make_policy("auto", make_arms(1, 3), "seed=1");
    assert_string_equal(cb_policy_algorithm(policy), "hkucb");
    assert_ok(cb_policy_get_integer(policy, "max_dictionary", &cap));
    assert_in_range(cap, 1, CB_MAX_MODEL_SIZE);
    assert_ok(cb_policy_get_integer(policy, "history", &cap));
    assert_true(cap < UINT64_MAX);
    cb_policy_destroy(policy);
}

/* Without this, a refusal to play would silently take an algorithm out of every other test. */
static void every_algorithm_is_among_the_subjects_with_adapt_on_and_off(void) {
    for (size_t i = 1; cb_algorithm_name(i); i++) {
        size_t seen[2] = {0};
        for (subject each = {0}; next_subject(&each);) {
            seen[each.adapts] += each.algorithm == cb_algorithm_name(i);
        }
        note_case("%s", cb_algorithm_name(i));
        bool is_published = cb_algorithm_takes(cb_algorithm_name(i), "kernel");
        bool has_own_tests = strcmp(cb_algorithm_name(i), "records") == 0 ||
                             strcmp(cb_algorithm_name(i), "knobs") == 0;
        assert_true((seen[1] > 0) != has_own_tests && seen[0] == (is_published ? seen[1] : 0));
    }
    cb_space *space = make_arms(1, 2);
    cb_policy *policy = NULL;
    assert_refused(cb_policy_create("linubc", space, NULL, &policy), CB_ERROR_ARGUMENT,
                   "the nearest is \"linucb\"");
    cb_space_destroy(space);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_value_out_of_range_is_refused_with_the_range),
        case_test(a_misspelt_name_is_refused_with_the_nearest),
        case_test(malformed_text_is_refused_and_sets_nothing),
        case_test(no_option_takes_nan_or_infinity),
        case_test(text_and_typed_setters_give_the_same_options),
        case_test(the_table_describes_each_option_and_what_it_allows_is_taken),
        case_test(an_option_that_the_algorithm_does_not_use_is_refused_by_name),
        case_test(auto_follows_the_space_and_names_an_algorithm_for_an_option_that_it_lacks),
        case_test(a_memory_too_short_for_trust_is_refused),
        case_test(one_set_of_kernel_options_serves_learners_that_are_compared),
        case_test(an_option_that_the_others_leave_unused_is_refused),
        case_test(a_policy_reports_the_values_in_use),
        case_test(every_algorithm_is_among_the_subjects_with_adapt_on_and_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
