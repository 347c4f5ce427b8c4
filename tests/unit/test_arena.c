#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/arena.h"
#include "support/check.h"

/* Whether a child lives through taking two parts from 24 values, and writing one value of the
 * first. */
static bool survives(size_t first, size_t second, size_t written) {
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGILL, SIG_DFL);
        (void)close(STDERR_FILENO);
        cbi_scratch scratch = {0};
        cbi_arena arena;
        if (cbi_scratch_reserve(&scratch, 1000) == CB_OK &&
            cbi_arena_open(&scratch, 24, &arena) == CB_OK) {
            volatile double *part = cbi_arena_take(&arena, first);
            cbi_arena_take(&arena, second);
            part[written] = 1;
            _exit(0);
        }
        _exit(1);
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    return WIFEXITED(ending) && WEXITSTATUS(ending) == 0;
}

static void taking_more_than_was_opened_stops_before_any_write(void **state) {
    (void)state;
    assert_true(survives(9, 8, 15));
    assert_false(survives(9, 9, 0));
}

static void only_the_sanitizer_sees_a_write_past_a_part(void **state) {
    (void)state;
    assert_int_equal(survives(9, 8, 16), CBI_ARENA_GAP == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(taking_more_than_was_opened_stops_before_any_write),
        cmocka_unit_test(only_the_sanitizer_sees_a_write_past_a_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
