/* The inside of a service.
 *
 * Three locks, taken in this order: `learning` for the policy, `writing` for the journal, and
 * `serving` for all that choosing and rewarding touch. The last is only ever held for a few reads
 * and writes of memory, so a choice never waits for the other two. */
#ifndef CBI_SERVICE_SERVICE_H
#define CBI_SERVICE_SERVICE_H

#include <cbandit/service.h>
#include <pthread.h>
#include <sys/types.h>

#include "format/model.h"
#include "policy/policy.h"
#include "service/clock.h"
#include "service/journal.h"
#include "service/named_outcomes.h"
#include "service/saved.h"
#include "service/stragglers.h"

/* A predictor that choices read. The learner frees it, once it is replaced and nobody reads it. */
typedef struct cbi_published {
    cb_policy *policy;
    double floor;     /* the share of uniform play */
    uint64_t seed;    /* of the service's own draws */
    bool is_forecast; /* it has also learned from open rounds */
    atomic_size_t readers;
    struct cbi_published *older;
} cbi_published;

/* Since the service was opened. */
typedef struct cbi_tallies {
    double rounds, dropped, held_out, rewards, rewarded, expired, cancelled, late;
    double refused, damaged, failures;
    double unknown_fields, absent_fields, unknown_values;
    double learned, reward_sum; /* by weight, and of ended rounds: early clicks do not flatter it */
} cbi_tallies;

typedef struct cbi_changes {
    cbi_change *items;
    size_t count, capacity;
} cbi_changes;

/* A round that ended with its wait. Its id outlives the ledger's, to show a much later reward. */
typedef struct cbi_witness {
    uint64_t key;
    double time;
    double stands_for; /* rounds; 0 for none */
} cbi_witness;

enum { CBI_WITNESSES = 16384 };

struct cb_service {
    /* These never change once it is open. */
    cb_options options;
    cbi_shape shape;
    double holdout;
    uint64_t openings; /* of the journal */

    atomic_int *standing;  /* of this process: see fork.c */
    _Atomic pid_t process; /* 0 where the system clears `standing` in a child */

    pthread_mutex_t serving;
    cbi_rounds rounds;
    cbi_ledger ledger;
    cbi_stragglers stragglers;
    cbi_named_outcomes outcomes;
    cbi_settings settings;
    uint64_t settings_changes; /* of all but the delays */
    cbi_changes changes;       /* to rounds before `taken`, since the journal's writer last came */
    uint64_t taken;            /* it takes the rounds from this one on as it finds them */
    cbi_published *published;  /* changed under `learning` too, as are the next three */
    double published_at;       /* on the host's clock */
    size_t model_memory;
    cbi_progress progress;
    cbi_clock clock;
    uint64_t first_after_leap; /* a round's number */
    double wait;
    uint64_t waiting; /* rounds that are open */
    cbi_tallies tallies;
    cbi_witness *witnesses; /* NULL where the timeout is set */

    pthread_mutex_t writing;
    cbi_journal *journal; /* NULL for none */
    uint64_t added;       /* the number of the first round that it lacks */
    cbi_changes unwritten;
    uint64_t saved_changes;
    double heard_when_saved, wait_when_saved;
    bool is_durable;

    pthread_mutex_t learning, next_in_line;
    cb_policy *policy;
    cbi_blob previous; /* the policy before the last deploy, where no journal has it */
    cb_decision *decision;
    double policy_time;   /* when the last round that it learned was chosen; infinity for none */
    uint64_t unpublished; /* rounds learned since the last predictor */
    double events_at_forecast;
    size_t checkpoint_size,
        bytes_since;  /* of the last checkpoint, and of the rounds learned since */
    uint64_t *fields; /* the keys of those that the policy came with, ascending */
    size_t field_count;
    uint64_t inspected; /* the number of the next round whose fields are to be counted */
    uint64_t value_trials;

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

/* ---- fork.c ---- */

cb_status cbi_service_watch_forks(cb_service *service);
void cbi_service_unwatch_forks(cb_service *service);

/* The values of `standing`. */
enum { CBI_JUST_FORKED = 0, CBI_DECIDING, CBI_OURS, CBI_ANOTHERS };

cb_status cbi_service_claim(cb_service *service);

/* The first check of every call: the service is not NULL, and this process may use it. */
static inline cb_status cbi_service_enter(cb_service *service) {
    CBI_REQUIRE(service);
    bool is_settled = atomic_load_explicit(&service->process, memory_order_relaxed) == 0 &&
                      atomic_load_explicit(service->standing, memory_order_acquire) == CBI_OURS;
    return is_settled ? CB_OK : cbi_service_claim(service);
}

/* The same, but it does not wait for a parent to end. */
bool cbi_service_is_ours(cb_service *service);

/* No call or thread is at work on it, nor was at the fork. */
bool cbi_service_is_idle(cb_service *service);

/* ---- mix.c: the service's own changes to a policy's choice ---- */

typedef struct cbi_choice {
    const cbi_published *published;
    const double *context;
    size_t context_dim;
    cb_decision *const *decisions;
    size_t count;
    uint64_t checked; /* no round before this number has one of their ids */
} cbi_choice;

/* Before the choice, where there is a holdout: each baseline is there and can be played. */
cb_status cbi_check_baselines(const cbi_choice *choice);

/* After it: gives a share to the baselines, and of prices a share to uniform play. */
cb_status cbi_mix_choice(const cbi_choice *choice, double holdout, cbi_random *random);

/* Whether a share of its choices can be uniform: among arms, or of prices that have a density. */
bool cbi_takes_floor(const cb_policy *policy);

/* Of uniform play at the decision's round: its chance, or its density; 0 in a box and for knobs. */
double cbi_uniform_chance(const cb_decision *decision, const cb_space *space);

/* ---- rewards.c, under `serving` ---- */

void cbi_service_tell_time(cb_service *service, double now, bool is_step);

/* Of a recent round or a straggler, or NULL. */
cbi_slot *cbi_service_find(const cb_service *service, const cbi_event *event, uint64_t *number);

/* Ends an open round if its wait is over. Returns whether it is still open. */
bool cbi_service_stays_open(cb_service *service, cbi_slot *slot, uint64_t number);

double cbi_service_missing_reward(const cb_service *service);
void cbi_service_renew_wait(cb_service *service);

/* ---- write.c ---- */

/* Brings the journal up to date. A `checkpoint` is the policy that has learned the rounds so far,
 * and `previous` the one that it replaces; either needs `learning`. */
cb_status cbi_service_write(cb_service *service, bool durable, const cb_policy *checkpoint,
                            const cbi_blob *previous);

/* Under `learning`: frees the memory of rounds that are learned, or that the journal has. */
void cbi_service_release(cb_service *service);

/* Under `learning`: puts a round into the service's decision, from a straggler's copy if that is
 * not NULL, from memory or from the journal. *size receives about what its row takes. */
cb_status cbi_service_fetch(cb_service *service, uint64_t number, const cbi_straggler *straggler,
                            size_t *size);

/* Under `learning`: gives the service's decision, which holds this round, the outcomes that the
 * host has named. */
cb_status cbi_service_recall_outcomes(cb_service *service, uint64_t number);

/* ---- learn.c, under `learning` ---- */

/* Learns the stragglers that have ended, and up to `most` other rounds. */
cb_status cbi_service_learn(cb_service *service, size_t most);

/* Makes a straggler of a round, with this slot or else with the ledger's. */
cb_status cbi_service_set_aside(cb_service *service, uint64_t number, const cbi_slot *slot);

/* Writes the journal, with a checkpoint if one is due. Returns `status`, unless that is CB_OK. */
cb_status cbi_service_record(cb_service *service, cb_status status);

/* Counts a failure of the learner's, and returns it. It needs no lock. */
cb_status cbi_service_note(cb_service *service, cb_status status);

/* ---- forecast.c, under `learning` ---- */

typedef enum cbi_forecast_need {
    CBI_NO_FORECAST,
    CBI_FORECAST_STANDS,
    CBI_FORECAST_DUE
} cbi_forecast_need;

cbi_forecast_need cbi_service_forecast_need(cb_service *service, const cb_policy *policy);

/* A copy of the policy that has also learned the rounds ahead of it, as they are expected to end.
 * The caller destroys it even after a failure. */
cb_status cbi_service_forecast(cb_service *service, const cb_policy *policy, cb_policy **out);

/* ---- publish.c, under `learning` ---- */

/* Making a predictor can fail, and serving it cannot. Making one moves the policy's seed on. */
cb_status cbi_service_make_predictor(cb_service *service, cb_policy *policy, bool forecasts,
                                     cbi_published **out);
void cbi_service_serve(cb_service *service, cbi_published *fresh);

/* Publishes a new predictor if a forecast is due, or else if `learned` rounds are unpublished. */
cb_status cbi_service_publish(cb_service *service, uint64_t learned);

/* Frees the predictors from this one on that nobody reads, and returns the rest. */
cbi_published *cbi_published_sweep(cbi_published *list);

/* ---- fields.c, under `learning` ---- */

/* The caller frees *keys. */
cb_status cbi_list_fields(const cb_policy *policy, uint64_t **keys, size_t *count);

/* Counts what the new rounds' records have that the policy did not come with, and what they lack.
 */
cb_status cbi_service_inspect(cb_service *service);

/* ---- deploy.c ---- */

/* Notes the policy that a new journal starts from. */
cb_status cbi_service_know_first(cb_service *service, const cb_policy *policy);

/* Refuses a policy that the host means to serve in place of the journal's own. */
cb_status cbi_service_check_resumes(cb_service *service, const cb_policy *given);

/* ---- thread.c ---- */

cb_status cbi_service_start_thread(cb_service *service);
void cbi_service_stop_thread(cb_service *service);

/* ---- recover.c ---- */

/* Takes up the rounds of the journal, for a service that has the checkpoint's policy. */
cb_status cbi_service_recover(cb_service *service, const cbi_checkpoint *checkpoint);

#endif
