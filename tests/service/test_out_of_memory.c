/* Each allocation in a service's life fails in turn. The call says so, and succeeds when it is made
 * again; nothing leaks, and no round that was kept is lost or learned twice. */
#include <string.h>

#include "support/heap.h"
#include "support/shop.h"

enum { ROUNDS = 40 };

/* A life with a journal is slow, so one allocation in this many fails, or with "full" each. */
static size_t stride = 7;

/* Only one allocation fails, so a second try must succeed. */
#define assert_ok_by_the_second_try(call)                                                          \
    do {                                                                                           \
        cb_status first = (call);                                                                  \
        assert_ok(first == CB_ERROR_MEMORY ? (call) : first);                                      \
    } while (0)

/* Round 0 is set aside for its late reward. Returns whether an allocation failed. */
static bool live(const char *folder, size_t skipped) {
    player self = make_tally();
    cb_options *options = make_options("max_waiting=20000");
    cb_service *service = NULL;
    double paid = 0;
    heap_fail_after(skipped);
    assert_ok_by_the_second_try(cb_service_open(self.policy, folder, options, &service));
    assert_ok_by_the_second_try(cb_service_deploy(service, self.policy));
    assert_ok_by_the_second_try(cb_service_roll_back(service));
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_ok_by_the_second_try(choose_for_tally(service, &self, round, 0));
    }
    assert_ok_by_the_second_try(cb_service_sync(service));
    double kept = ROUNDS - counter(service, "dropped");
    for (size_t round = ROUNDS; round-- > 0;) {
        assert_ok_by_the_second_try(round > 0 ? CB_OK : cb_service_step(service, 0));
        if (round == 0 && folder) {
            cb_service_destroy(service);
            assert_ok_by_the_second_try(cb_service_open(self.policy, folder, options, &service));
        }
        cb_status status = cb_service_reward(service, id_of(round).text, 1);
        status =
            status == CB_ERROR_MEMORY ? cb_service_reward(service, id_of(round).text, 1) : status;
        paid += status == CB_OK;
    }
    assert_ok_by_the_second_try(cb_service_step(service, 0));
    bool has_failed = heap_stop_failing();
    assert_true(paid == kept && kept >= ROUNDS - 1);
    assert_close(sum_learned(service, &self), paid, 1e-9);
    cb_service_destroy(service);
    cb_options_destroy(options);
    player_free(&self);
    return has_failed;
}

static void no_failed_allocation_loses_a_round_or_leaks(void) {
    for (int has_journal = 0; has_journal <= HAVE_JOURNAL; has_journal++) {
        size_t blocks = heap_blocks(), skipped = 0;
        for (bool has_failed = true; has_failed; skipped += has_journal ? stride : 1) {
            note_case("allocation %zu, %s a journal", skipped, has_journal ? "with" : "without");
            has_failed = live(has_journal ? JOURNAL : NULL, skipped);
            assert_int_equal(heap_blocks(), blocks);
        }
        assert_true(skipped > 20);
    }
}

int main(int argc, char **argv) {
    stride = argc == 2 && strcmp(argv[1], "full") == 0 ? 1 : stride;
    const struct CMUnitTest tests[] = {case_test(no_failed_allocation_loses_a_round_or_leaks)};
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
