/* Servers, rewarders and a learner's thread on one service. CI also runs this under
 * ThreadSanitizer. */
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "service/service.h"
#include "support/shop.h"

enum { THREADS = 4, ROUNDS = 1200 };

/* cmocka's assertions belong to the main thread, so workers only count. */
typedef struct crowd {
    cb_service *service;
    const cb_space *space;
    atomic_size_t chosen, rewarded, failures;
} crowd;

/* Every thread tries every id, so each choice and each reward is a race that one must win. */
static void *work(void *argument) {
    crowd *self = argument;
    cb_decision *decision = NULL;
    self->failures += cb_decision_create(self->space, &decision) != CB_OK;
    for (size_t round = 0; round < ROUNDS; round++) {
        double x = (double)(round % 10), value;
        cb_status status = cb_service_choose(self->service, id_of(round).text, 0, &x, 1, decision);
        self->chosen += status == CB_OK;
        self->failures += status != CB_OK && status != CB_ERROR_REPEATED_ID;
        status = cb_service_reward(self->service, id_of(round).text, x);
        self->rewarded += status == CB_OK;
        self->failures += status != CB_OK && status != CB_ERROR_REPEATED_ID;
        self->failures += cb_service_counter(self->service, "lag", &value) != CB_OK;
        if (round % 300 == 150) {
            self->failures +=
                cb_service_sync(self->service) || cb_service_add_arm(self->service, NULL, 0, NULL);
        }
    }
    cb_decision_destroy(decision);
    return NULL;
}

static void race(const char *folder) {
    cb_policy *policy = make_policy("auto", make_arms(1, 3), "seed=1");
    crowd self = {make_service(policy, folder, "thread=on"), .space = cb_policy_space(policy)};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, work, &self), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_true(self.failures == 0 && self.chosen == ROUNDS && self.rewarded == ROUNDS);
    for (int waits = 0; counter(self.service, "lag") > 0 && waits < 60000; waits++) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    assert_int_equal(rounds_learned(self.service), ROUNDS);
    cb_service_destroy(self.service);
    cb_policy_destroy(policy);
}

static void of_threads_that_race_for_an_id_one_wins_and_it_is_learned_once(void) {
    race(NULL);
#if HAVE_JOURNAL
    remove_journal();
    race(JOURNAL);
#endif
}

typedef struct market {
    cb_service *service;
    const cb_policy *retrained;
    atomic_size_t clock, parts, failures;
} market;

static bool is_routine(cb_status status) {
    return status == CB_OK || status == CB_ERROR_EXPIRED_ID || status == CB_ERROR_UNKNOWN_ID;
}

/* The threads share a clock, whose ticks are the ids. They pay and cancel one another's rounds. */
static void *operate(void *argument) {
    market *self = argument;
    cb_service *service = self->service;
    cb_decision *decision = NULL;
    self->failures += cb_decision_create(cb_policy_space(self->retrained), &decision) ||
                      cb_decision_offer_baseline(decision, 0, NULL, 0);
    for (size_t round = 0; round < ROUNDS / 4; round++) {
        size_t tick = self->clock++;
        double x = (double)(tick % 10), value;
        self->failures +=
            cb_service_choose(service, id_of(tick).text, (double)tick, &x, 1, decision) != CB_OK;
        for (size_t lag = 1; lag < 100; lag *= 50) {
            cb_status status = cb_service_reward(service, id_of(tick - lag).text, 1);
            self->parts += status == CB_OK;
            self->failures += !is_routine(status);
        }
        self->failures +=
            tick % 9 == 0 && !is_routine(cb_service_cancel(service, id_of(tick - 5).text));
        self->failures += cb_service_counter(service, "lift_lower", &value) != CB_OK;
        self->failures += tick % 60 == 0 && cb_service_step(service, (double)tick);
        self->failures += tick % 170 == 0 && cb_service_sync(service);
        self->failures += tick % 250 == 100 && (cb_service_deploy(service, self->retrained) ||
                                                cb_service_roll_back(service));
    }
    cb_decision_destroy(decision);
    return NULL;
}

static void deploys_parts_and_cancellations_from_many_threads_account_for_every_round(void) {
    remove_journal();
    cb_policy *policy = make_policy("auto", make_arms(1, 3), "seed=1");
    market self = {make_service(policy, HAVE_JOURNAL ? JOURNAL : NULL,
                                "thread=on rewards=sum holdout=0.1 timeout=300 max_waiting=100000"),
                   .retrained = policy};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, operate, &self), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_ok(cb_service_step(self.service, ROUNDS + 300));
    assert_true(self.failures == 0 && self.parts > ROUNDS / 2);
    assert_close(counter(self.service, "rounds"), ROUNDS, 0);
    assert_true(counter(self.service, "waiting") == 0 && counter(self.service, "lag") == 0);
    assert_close(counter(self.service, "failures"), 0, 0);
    cb_service_destroy(self.service);
    cb_policy_destroy(policy);
}

/* The test holds the locks of a learner in a refit and of a writer in a sync. */
static void choosing_and_rewarding_wait_for_neither_the_learner_nor_the_journal(void) {
    player self = make_player(make_policy("auto", make_arms(1, 3), "seed=1"), 1);
    cb_service *service = make_service(self.policy, NULL, "thread=on");
    cbi_service_lock_learning(service);
    pthread_mutex_lock(&service->writing);
    for (size_t round = 0; round < 100; round++) {
        serve(service, &self, round, 0);
        assert_ok(cb_service_reward(service, id_of(round).text, 1));
    }
    assert_close(counter(service, "lag"), 100, 0);
    pthread_mutex_unlock(&service->writing);
    pthread_mutex_unlock(&service->learning);
    cb_service_destroy(service);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(of_threads_that_race_for_an_id_one_wins_and_it_is_learned_once),
        case_test(deploys_parts_and_cancellations_from_many_threads_account_for_every_round),
        case_test(choosing_and_rewarding_wait_for_neither_the_learner_nor_the_journal),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
