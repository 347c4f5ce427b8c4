/* A service that is killed at random while it takes rewards in parts and new policies. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/shop.h"

enum { SERIES = 10, LIVES = 20, IDS_A_LIFE = 1000000 };

/* Each part is paid once and is a bit of its own, so one that is lost or doubled shows in the sum.
 * The first two come so many rounds late, and the third in the next life. */
enum { EARLY = 1, LATER = 4, NEXT_LIFE = 16, EARLY_LAG = 3, LATER_LAG = 9 };

/* What a life has been told is durable. */
typedef struct promise {
    size_t synced;   /* rounds */
    size_t deployed; /* the id of the round that its last deploy followed, which is the note */
} promise;

/* The step leaves the learner nothing to do, so the copy lacks no round. */
static void deploy_a_copy(cb_service *service, size_t id, bool rolls_back) {
    cb_policy *copy = NULL;
    assert_ok(cb_service_step(service, (double)id));
    assert_ok(cb_service_policy(service, &copy));
    assert_ok(cb_policy_set_note(copy, id_of(id).text));
    assert_ok(cb_service_deploy(service, copy));
    assert_ok(rolls_back ? cb_service_deploy(service, copy) : CB_OK);
    assert_ok(rolls_back ? cb_service_roll_back(service) : CB_OK);
    cb_policy_destroy(copy);
}

/* A round's time is its id. */
static _Noreturn void live(const player *self, size_t life, promise last, int report) {
    cb_service *service =
        make_service(self->policy, JOURNAL,
                     life % 2 ? "timeout=50 rewards=sum thread=on" : "timeout=50 rewards=sum");
    size_t first = life * IDS_A_LIFE;
    if (last.synced > 0) {
        assert_ok(cb_service_reward(service, id_of(first - IDS_A_LIFE + last.synced - 1).text,
                                    NEXT_LIFE));
    }
    promise made = {0};
    for (size_t i = 0, id = first;; i++, id++) {
        assert_ok(choose_for_tally(service, self, id, (double)id));
        assert_ok(i < EARLY_LAG ? CB_OK
                                : cb_service_reward(service, id_of(id - EARLY_LAG).text, EARLY));
        assert_ok(i < LATER_LAG ? CB_OK
                                : cb_service_reward(service, id_of(id - LATER_LAG).text, LATER));
        assert_ok(i % 7 ? CB_OK : cb_service_step(service, (double)id));
        if (i % 37 == 20) {
            deploy_a_copy(service, id, i % 2);
            made.deployed = id;
        } else if (i % 16 == 15) {
            assert_ok(cb_service_sync(service));
        } else {
            continue;
        }
        made.synced = i + 1;
        assert_int_equal(write(report, &made, sizeof made), sizeof made);
    }
}

static promise live_and_kill(const player *self, size_t life, promise last, double seconds) {
    int ends[2], ending = 0;
    assert_int_equal(pipe(ends), 0);
    pid_t child = start_child();
    if (child == 0) {
        live(self, life, last, ends[1]);
    }
    (void)close(ends[1]);
    (void)nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
    assert_int_equal(kill(child, SIGKILL), 0);
    assert_true(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending));
    assert_int_equal(WTERMSIG(ending), SIGKILL);
    promise made = {0};
    while (read(ends[0], &made, sizeof made) > 0) {
    }
    (void)close(ends[0]);
    if (made.deployed > 0) {
        cb_policy *kept = NULL;
        assert_ok(cb_service_read_journal(JOURNAL, &kept, NULL));
        assert_true(strtoull(cb_policy_note(kept), NULL, 10) >= made.deployed);
        cb_policy_destroy(kept);
    }
    return made;
}

/* Every round is logged once and in order with each part that was promised, and the policy has
 * learned exactly the log. */
static void check_the_books(const player *self, const promise *promises) {
    cb_service *service = make_service(self->policy, JOURNAL, "timeout=50 rewards=sum");
    for (int step = 0; step < 2; step++) {
        assert_ok(cb_service_step(service, 2.0 * LIVES * IDS_A_LIFE));
    }
    cb_log *log = read_journal_log();
    size_t counts[LIVES] = {0};
    double sum = 0;
    for (size_t i = 0; i < cb_log_size(log); i++) {
        const char *text = NULL;
        double reward = NAN;
        assert_ok(cb_log_event(log, i, &text, NULL));
        assert_ok(cb_log_round(log, i, self->decision, &reward));
        size_t id = strtoull(text, NULL, 10), life = id / IDS_A_LIFE, place = id % IDS_A_LIFE;
        size_t synced = promises[life].synced;
        unsigned owed = (place + EARLY_LAG < synced ? EARLY : 0) |
                        (place + LATER_LAG < synced ? LATER : 0) |
                        (place + 1 == synced && promises[life + 1].synced > 0 ? NEXT_LIFE : 0);
        assert_int_equal(place, counts[life]++);
        assert_int_equal((unsigned)reward & owed, owed);
        assert_int_equal((unsigned)reward & ~(unsigned)(EARLY | LATER | NEXT_LIFE), 0);
        sum += reward;
    }
    for (size_t life = 0; life < LIVES; life++) {
        assert_true(counts[life] >= promises[life].synced);
    }
    assert_int_equal(rounds_learned(service), cb_log_size(log));
    assert_close(sum_learned(service, self), sum, 0.01);
    cb_log_destroy(log);
    cb_service_destroy(service);
}

static void two_hundred_kills_among_deploys_and_partial_rewards_lose_and_double_nothing(void) {
    size_t kills_after_a_deploy = 0;
    double longest = 0.02;
    for (uint64_t series = 0; series < SERIES; series++) {
        player self = make_tally();
        promise promises[LIVES + 1] = {0}, last = {0};
        cbi_random random = make_random(series);
        for (size_t life = 0; life < LIVES; life++) {
            last = promises[life] =
                live_and_kill(&self, life, last, longest * cbi_random_uniform(&random));
            kills_after_a_deploy += last.deployed > 0;
            longest = fmin(longest * (last.deployed > 0 ? 0.9 : 1.3), 0.5); /* to suit any disk */
        }
        check_the_books(&self, promises);
        player_free(&self);
    }
    print_message("%zu kills came after a deploy\n", kills_after_a_deploy);
    assert_true(kills_after_a_deploy > 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(two_hundred_kills_among_deploys_and_partial_rewards_lose_and_double_nothing),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
