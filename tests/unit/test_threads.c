/* Eight threads on one policy. CI also runs this under ThreadSanitizer. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "algebra/vector.h"
#include "published/model/model.h"
#include "support/player.h"
#include "support/subjects.h"

enum { THREADS = 8, CHOICES = 12, BATCH = 20 };

static const double context[SUBJECT_CONTEXT_DIM] = {0.3, 0.6};

/* cmocka's assertions belong to the main thread, so a worker only counts what went wrong. */
typedef struct worker {
    cb_policy *policy;
    const subject *each;
    pthread_barrier_t *start;
    size_t number, failures;
    double played[CHOICES];
} worker;

static double played_in(const cb_decision *decision) {
    const double *action = cb_decision_action(decision);
    return action ? action[0] : (double)cb_decision_arm(decision);
}

static size_t count_failures_of_reading(const worker *self, cb_decision *decision) {
    const cb_policy *policy = self->policy;
    size_t failures = 0, size = 0;
    double values[SUBJECT_ARMS];
    cb_policy *copy = NULL;
    failures += cb_policy_exploit(policy, context, SUBJECT_CONTEXT_DIM, decision) != CB_OK;
    failures += cb_policy_save(policy, NULL, 0, &size) != CB_OK;
    failures += cb_policy_clone(policy, &copy) != CB_OK;
    failures += cb_policy_memory(policy) == 0;
    cb_policy_destroy(copy);
    if (self->each->predicts) {
        failures += cb_policy_predict(policy, decision, values, NULL) != CB_OK;
    }
    if (cb_algorithm_takes(self->each->algorithm, "action_bandwidth")) {
        failures += cb_policy_effective_dimension(policy, values) != CB_OK;
    }
    if (self->each->kind < CB_SPACE_BOX) {
        failures += cb_policy_distribution(policy, context, SUBJECT_CONTEXT_DIM, decision, values,
                                           SUBJECT_ARMS) != CB_OK;
    }
    return failures;
}

static void *work(void *argument) {
    worker *self = argument;
    cb_decision *decision = NULL;
    pthread_barrier_wait(self->start);
    self->failures += cb_decision_create(cb_policy_space(self->policy), &decision) != CB_OK;
    for (size_t i = 0; i < CHOICES; i++) {
        cb_status status =
            i % 4 == 3
                ? cb_policy_choose_batch(self->policy, context, SUBJECT_CONTEXT_DIM, &decision, 1)
                : cb_policy_choose(self->policy, context, SUBJECT_CONTEXT_DIM, decision);
        self->failures += status != CB_OK;
        self->played[i] = played_in(decision);
        if (i == self->number) {
            self->failures += count_failures_of_reading(self, decision);
        }
    }
    /* Each thread fails in its own way, and must read its own message after all have. */
    self->failures += cb_policy_choose(self->policy, context, 10 + self->number, decision) == CB_OK;
    pthread_barrier_wait(self->start);
    self->failures +=
        strtoul(cb_last_error() + strlen("context_dim is "), NULL, 10) != 10 + self->number;
    cb_decision_destroy(decision);
    return NULL;
}

static int compare_reals(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void run_workers(cb_policy *policy, const subject *each, double *played) {
    pthread_t threads[THREADS];
    worker workers[THREADS];
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){policy, each, &start, .number = i};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    size_t failures = 0;
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        failures += workers[i].failures;
        memcpy(played + i * CHOICES, workers[i].played, sizeof workers[i].played);
    }
    pthread_barrier_destroy(&start);
    assert_int_equal(failures, 0);
}

/* No draw is lost or used twice, so together the threads play what one thread would have. */
static void eight_threads_choose_and_read_as_one_thread_would(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 20);
        player alone = clone_player(&self);
        double together[THREADS * CHOICES], in_turn[THREADS * CHOICES];
        run_workers(self.policy, &each, together);
        for (size_t i = 0; i < COUNT(in_turn); i++) {
            assert_ok(cb_policy_choose(alone.policy, context, SUBJECT_CONTEXT_DIM, alone.decision));
            in_turn[i] = played_in(alone.decision);
        }
        qsort(together, COUNT(together), sizeof *together, compare_reals);
        qsort(in_turn, COUNT(in_turn), sizeof *in_turn, compare_reals);
        assert_memory_equal(together, in_turn, sizeof together);
        assert_same_play(&self, &alone, 2);
        player_free(&alone);
        player_free(&self);
    }
}

/* The linker sends the library's calls here, to show that a batch did share its passes. */
static _Thread_local size_t shared_passes;

__typeof__(cbi_model_project) real_project __asm__("__real_cbi_model_project");
__typeof__(cbi_model_project) counted_project __asm__("__wrap_cbi_model_project");

void counted_project(const cbi_model *model, cbi_projection *const *projections, size_t count) {
    shared_passes += count > CBI_PASS_INPUTS;
    real_project(model, projections, count);
}

typedef struct batch {
    cb_policy *policy;
    pthread_barrier_t *start;
    double contexts[BATCH * SUBJECT_CONTEXT_DIM];
    cb_decision *decisions[BATCH];
    cb_status status;
    size_t shared_passes;
} batch;

static void *choose_a_batch(void *argument) {
    batch *self = argument;
    pthread_barrier_wait(self->start);
    self->status = cb_policy_choose_batch(self->policy, self->contexts, SUBJECT_CONTEXT_DIM,
                                          self->decisions, BATCH);
    self->shared_passes = shared_passes;
    return NULL;
}

static void assert_batches_match_single_choices(cb_policy *policy) {
    player self = make_player(policy, 1);
    player_play(&self, 350);
    batch batches[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (size_t i = 0; i < THREADS; i++) {
        batches[i] = (batch){.policy = policy, .start = &start};
        fill_uniform(&self.random, batches[i].contexts, COUNT(batches[i].contexts));
        for (size_t j = 0; j < BATCH; j++) {
            batches[i].decisions[j] = make_decision(policy);
        }
        assert_int_equal(pthread_create(&threads[i], NULL, choose_a_batch, &batches[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    pthread_barrier_destroy(&start);
    for (size_t i = 0; i < THREADS; i++) {
        assert_ok(batches[i].status);
        assert_true(batches[i].shared_passes > 0);
        for (size_t j = 0; j < BATCH; j++) {
            assert_ok(cb_policy_choose(policy, batches[i].contexts + j * SUBJECT_CONTEXT_DIM,
                                       SUBJECT_CONTEXT_DIM, self.decision));
            assert_int_equal(cb_decision_arm(batches[i].decisions[j]),
                             cb_decision_arm(self.decision));
            cb_decision_destroy(batches[i].decisions[j]);
        }
    }
    player_free(&self);
}

static void eight_threads_choose_batches_on_large_models_at_once(void) {
    const char *const large_models[][2] = {
        {"linucb", "features=fourier feature_count=320"},
        {"kucb", ""},
        {"ekucb", "gamma=1e6 bandwidth=0.1"},
    };
    for (size_t i = 0; i < COUNT(large_models); i++) {
        note_case("%s", large_models[i][0]);
        assert_batches_match_single_choices(
            make_policy(large_models[i][0], make_unit_grid(SUBJECT_CONTEXT_DIM, SUBJECT_ARMS),
                        "adapt=off %s", large_models[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(eight_threads_choose_and_read_as_one_thread_would),
        case_test(eight_threads_choose_batches_on_large_models_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
