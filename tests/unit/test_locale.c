/* A host whose locale has a decimal comma. The build makes that locale, and LOCPATH finds it. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/player.h"
#include "support/subjects.h"

static void use_decimal_comma(void) {
    assert_non_null(setlocale(LC_ALL, "de_DE.ISO-8859-1"));
    assert_string_equal(localeconv()->decimal_point, ",");
}

static void use_decimal_point(void) {
    assert_non_null(setlocale(LC_ALL, "C"));
}

static void options_read_a_point_and_leave_the_hosts_locale_alone(void) {
    use_decimal_comma();
    cb_policy *policy = make_policy("ekucb", make_arms(1, 2), "lambda=0.25 bandwidth=1.5e-1");
    double value = NAN;
    assert_ok(cb_policy_get_real(policy, "lambda", &value));
    assert_close(value, 0.25, 0);
    assert_ok(cb_policy_get_real(policy, "bandwidth", &value));
    assert_close(value, 0.15, 0);
    cb_policy_destroy(policy);

    cb_options *options = make_options("");
    assert_refused(cb_options_parse(options, "lambda=0,25"), CB_ERROR_OPTION, "\"0,25\"");
    assert_refused(cb_options_parse(options, "forget=1.5"), CB_ERROR_OPTION, "\"1.5\"");
    cb_options_destroy(options);
    char text[8];
    (void)snprintf(text, sizeof text, "%.1f", 0.5);
    assert_string_equal(text, "0,5");
}

static void a_model_plays_saves_and_loads_the_same_in_both_locales(void) {
    for (subject each = {0}; next_variant(&each);) {
        use_decimal_point();
        player plain = make_player(make_subject(&each, ""), 1);
        player_play(&plain, 10);
        saved_bytes saved = save_policy(plain.policy);

        use_decimal_comma();
        player german = make_player(make_subject(&each, ""), 1);
        player_play(&german, 10);
        assert_same_bytes(save_policy(german.policy), saved);
        cb_policy_destroy(german.policy);
        assert_ok(cb_policy_load(saved.at, saved.size, &german.policy));
        assert_same_play(&plain, &german, 3);
        free(saved.at);
        player_free(&german);
        player_free(&plain);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(options_read_a_point_and_leave_the_hosts_locale_alone),
        case_test(a_model_plays_saves_and_loads_the_same_in_both_locales),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
