/* Policies over records on several threads. */
#include <pthread.h>
#include <stdlib.h>

#include "support/audience.h"

enum { THREADS = 3, ROUNDS = 150 };

/* cmocka's assertions are for the main thread, so a worker counts what goes wrong. */
typedef struct worker {
    pthread_t thread;
    audience own;
    cb_policy *shared;
    size_t faults;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    audience *own = &self->own;
    for (size_t i = 0; i < ROUNDS; i++) {
        self->faults += cb_policy_choose_record(self->shared, own->visitor, own->decision) != CB_OK;
        self->faults += cb_policy_learn(own->policy, own->decision, (double)(i % 3)) != CB_OK;
        cb_policy *copy = NULL;
        self->faults += i % 16 == 0 && cb_policy_clone(self->shared, &copy) != CB_OK;
        cb_policy_destroy(copy);
    }
    return NULL;
}

/* All the copies share pages of weights at first. */
static void threads_choose_from_one_policy_while_its_copies_learn(void) {
    for (stage where = 0; where < STAGES; where++) {
        audience self = make_audience(where, BY_USER, "");
        audience_play(&self, 100);
        audience served = clone_audience(&self), expected = clone_audience(&self);
        worker workers[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            workers[i] = (worker){.own = clone_audience(&self), .shared = served.policy};
            audience_draw(&workers[i].own);
            assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
        }
        assert_same_audience(&self, &expected, 50);
        for (size_t i = 0; i < THREADS; i++) {
            assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
            assert_int_equal(workers[i].faults, 0);
            audience_free(&workers[i].own);
        }
        audience_free(&expected);
        audience_free(&served);
        audience_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(threads_choose_from_one_policy_while_its_copies_learn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
