/* Several threads serve from a snapshot, while one learns on its own copy and swaps in fresh ones.
 * Rounds travel to the learner as bytes, as they would through a message queue. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "support/support.h"

enum { SERVERS = 3, ROUNDS = 4000, SWAP_EVERY = 50, MOST_WAITING = 64 };

typedef struct message {
    double reward;
    size_t size;
    unsigned char decision[256];
} message;

typedef struct service {
    pthread_rwlock_t lock; /* shared to choose, exclusive to swap */
    cb_policy *snapshot;
    GAsyncQueue *finished, *spare; /* of messages; the spare ones bound the learner's backlog */
    atomic_int next_server;
} service;

static void *serve(void *argument) {
    service *shop = argument;
    cb_env *customers = env_from("chessboard", "seed=%d", atomic_fetch_add(&shop->next_server, 1));
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_env_space(customers), &decision));
    for (int round = 0; round < ROUNDS; round++) {
        message *report = g_async_queue_pop(shop->spare);
        double context = 0;
        must(cb_env_next_context(customers, &context, 1));

        pthread_rwlock_rdlock(&shop->lock);
        must(cb_policy_choose(shop->snapshot, &context, 1, decision));
        pthread_rwlock_unlock(&shop->lock);

        must(cb_env_reward(customers, decision, &report->reward));
        must(cb_decision_save(decision, report->decision, sizeof report->decision, &report->size));
        g_async_queue_push(shop->finished, report);
    }
    cb_decision_destroy(decision);
    cb_env_destroy(customers);
    return NULL;
}

/* A copy repeats its original's draws, so each snapshot gets a seed of its own. */
static void publish(service *shop, const cb_policy *learner) {
    cb_policy *fresh = NULL;
    must(cb_policy_clone(learner, &fresh));
    must(cb_policy_reseed(fresh, cb_policy_rounds(learner) + 1));
    pthread_rwlock_wrlock(&shop->lock);
    cb_policy *old = shop->snapshot;
    shop->snapshot = fresh;
    pthread_rwlock_unlock(&shop->lock);
    cb_policy_destroy(old);
}

int main(int argc, char **argv) {
    parse_flags(argc, argv, "Serves from several threads while one learns.", (const flag[]){{0}});
    static message messages[MOST_WAITING];
    service shop = {PTHREAD_RWLOCK_INITIALIZER, NULL, g_async_queue_new(), g_async_queue_new(), 0};
    cb_env *env = env_from("chessboard", "seed=0");
    cb_policy *learner = policy_from("auto", cb_env_space(env), "seed=0");
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_env_space(env), &decision));
    publish(&shop, learner);

    pthread_t servers[SERVERS];
    for (int i = 0; i < MOST_WAITING; i++) {
        g_async_queue_push(shop.spare, &messages[i]);
    }
    for (int i = 0; i < SERVERS; i++) {
        if (pthread_create(&servers[i], NULL, serve, &shop) != 0) {
            die("cannot start a thread");
        }
    }
    double total = 0;
    for (int round = 1; round <= SERVERS * ROUNDS; round++) {
        message *report = g_async_queue_pop(shop.finished);
        must(cb_decision_load(decision, report->decision, report->size));
        must(cb_policy_learn(learner, decision, report->reward));
        total += report->reward;
        g_async_queue_push(shop.spare, report);
        if (round % SWAP_EVERY == 0) {
            publish(&shop, learner);
        }
    }
    for (int i = 0; i < SERVERS; i++) {
        pthread_join(servers[i], NULL);
    }
    printf("%d threads served %d rounds, for a mean reward of %.3f\n", SERVERS, SERVERS * ROUNDS,
           total / (SERVERS * ROUNDS));

    g_async_queue_unref(shop.finished);
    g_async_queue_unref(shop.spare);
    cb_decision_destroy(decision);
    cb_policy_destroy(shop.snapshot);
    cb_policy_destroy(learner);
    cb_env_destroy(env);
    return 0;
}
