/* The host's state that a call could touch by accident. */
#include <errno.h>
#include <fenv.h>
#include <stdio.h>

#include "support/player.h"
#include "support/subjects.h"

/* A control loop may trap these. */
static void ordinary_rounds_raise_no_floating_point_fault(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        feclearexcept(FE_ALL_EXCEPT);
        for (int round = 0; round < 60; round++) {
            player_play(&self, 1);
            assert_ok(
                cb_policy_exploit(self.policy, self.context, self.context_dim, self.decision));
        }
        assert_int_equal(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
        player_free(&self);
    }
}

static void parsing_options_does_not_clear_errno(void) {
    cb_options *options = make_options("");
    errno = EIO;
    cb_status status = cb_options_parse(options, "seed=7 lambda=2");
    assert_int_equal(errno, EIO);
    assert_ok(status);
    cb_options_destroy(options);
}

static void the_headers_state_the_version_that_was_built(void) {
    char stated[32];
    (void)snprintf(stated, sizeof stated, "%d.%d.%d", CB_VERSION_MAJOR, CB_VERSION_MINOR,
                   CB_VERSION_PATCH);
    assert_string_equal(cb_version(), stated);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(ordinary_rounds_raise_no_floating_point_fault),
        case_test(parsing_options_does_not_clear_errno),
        case_test(the_headers_state_the_version_that_was_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
