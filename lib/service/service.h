/* The inside of a service.
 *
 * Three locks, taken in this order: `learning` for the policy, `writing` for the journal, and
 * `serving` for all that choosing and rewarding touch. The last is only ever held for a few reads
 * and writes of memory, so a choice never waits for the other two. */
#ifndef CBI_SERVICE_SERVICE_H
#define CBI_SERVICE_SERVICE_H

#include <cbandit/service.h>
#include <pthread.h>

#include "policy/policy.h"
#include "service/clock.h"
#include "service/floor.h"
#include "service/journal.h"

/* A predictor that choices read. The learner frees it, once it is replaced and nobody reads it. */
typedef struct cbi_published {
    cb_policy *policy;
    atomic_size_t readers;
    struct cbi_published *older;
} cbi_published;

/* Since the service was opened. */
typedef struct cbi_tallies {
    double rounds, rewarded, expired, dropped, refused, failures;
    double learned, reward_sum; /* in the order of choice, so that early clicks do not flatter it */
} cbi_tallies;

struct cb_service {
    cb_options options;
    size_t action_dim;
    uint64_t openings; /* of the journal */

    pthread_mutex_t serving;
    cbi_rounds rounds;
    cbi_published *published; /* changed under `learning` too, as are the next three */
    double published_at;      /* on the host's clock */
    size_t model_memory;
    uint64_t learned; /* the number of the next round to learn */
    cbi_clock clock;
    uint64_t waiting;
    cbi_tallies tallies;

    pthread_mutex_t writing;
    cbi_journal *journal;    /* NULL for none */
    uint64_t added, settled; /* how many of the rounds, and of their list of settled ones, it has */
    bool is_durable;

    pthread_mutex_t learning, next_in_line;
    cb_policy *policy;
    cb_decision *decision;
    cbi_floor floor;
    double policy_time;   /* when the last round that it learned was chosen; infinity for none */
    uint64_t unpublished; /* rounds learned since the last predictor */
    size_t checkpoint_size,
        bytes_since; /* of the last checkpoint, and of the rounds learned since */

    bool has_thread;
    pthread_t thread;
    atomic_bool stops;
};

/* A mutex is not fair, so the thread alone would keep this one for as long as it had work. */
static inline void cbi_service_lock_learning(cb_service *service) {
    pthread_mutex_lock(&service->next_in_line);
    pthread_mutex_lock(&service->learning);
    pthread_mutex_unlock(&service->next_in_line);
}

/* ---- serve.c, under `serving` ---- */

void cbi_service_tell_time(cb_service *service, double now);

/* Of a round, which first gets the default reward if it has timed out. */
cbi_outcome cbi_service_outcome(cb_service *service, uint64_t number);

/* ---- write.c ---- */

/* Brings the journal up to date, and releases the rounds that are both learned and written. A
 * policy, if given, is the one that has learned them, and is written too; that needs `learning`. */
cb_status cbi_service_write(cb_service *service, bool durable, const cb_policy *checkpoint);

/* ---- learn.c, under `learning` ---- */

/* Learns up to `most` rounds, in order, and stops at one that waits. */
cb_status cbi_service_learn(cb_service *service, size_t most);

/* Writes the journal, with a checkpoint if one is due. Returns `status`, unless that is CB_OK. */
cb_status cbi_service_record(cb_service *service, cb_status status);

/* Counts a failure of the learner's, and returns it. It needs no lock. */
cb_status cbi_service_note(cb_service *service, cb_status status);

/* ---- publish.c, under `learning` ---- */

/* Making a predictor can fail, and serving it cannot. Making one moves the policy's seed on. */
cb_status cbi_service_make_predictor(cb_service *service, cb_policy *policy, cbi_published **out);
void cbi_service_serve(cb_service *service, cbi_published *fresh);
cb_status cbi_service_publish(cb_service *service);

/* Frees the predictors from this one on that nobody reads, and returns the rest. */
cbi_published *cbi_published_sweep(cbi_published *list);

/* ---- thread.c ---- */

cb_status cbi_service_start_thread(cb_service *service);
void cbi_service_stop_thread(cb_service *service);

/* ---- recover.c ---- */

/* Takes up the rounds of the journal, for a service that has the checkpoint's policy. */
cb_status cbi_service_recover(cb_service *service, uint64_t learned);

#endif
