/* A policy in production: it serves from many threads, waits for rewards by the host's event ids,
 * learns behind them, and keeps a journal. */
#ifndef CBANDIT_SERVICE_H
#define CBANDIT_SERVICE_H

#include <cbandit/policy.h>

#define CB_MAX_ID_LENGTH 255 /* bytes in an event's id */
#define CB_MAX_SLATE 256     /* decisions of one cb_service_choose_top */

CB_BEGIN_DECLS

/* Every call but cb_service_destroy may run from any number of threads at once. */
typedef struct cb_service cb_service;

/* Serves a copy of `policy`. With a `folder`, which is created if need be, it keeps a journal
 * there. If one is there already it resumes from that instead: `policy` then only has to fit it, or
 * is NULL. A folder that another service has open is CB_ERROR_IO. `options`, which may be NULL and
 * are not kept in the journal, are timeout, default_reward, max_waiting, max_journal and thread. */
CB_API cb_status cb_service_open(const cb_policy *policy, const char *folder,
                                 const cb_options *options, cb_service **out);

/* Stops the thread, and if it can syncs the journal, with a checkpoint. Rounds that wait stay in
 * it. */
CB_API void cb_service_destroy(cb_service *service);

/* As cb_policy_choose, and the round then waits for its reward under `id`; the decision is free for
 * the next. It never waits for learning or for the disk. `now` is the host's clock, in the units of
 * option timeout; the service has no other. An id that the service still knows is
 * CB_ERROR_REPEATED_ID. A round that does not fit in max_waiting is served and not kept, so its id
 * stays unknown. */
CB_API cb_status cb_service_choose(cb_service *service, const char *id, double now,
                                   const double *context, size_t context_dim,
                                   cb_decision *decision);

/* As cb_policy_choose_top, with an id for each decision. */
CB_API cb_status cb_service_choose_top(cb_service *service, const char *const *ids, double now,
                                       const double *context, size_t context_dim,
                                       cb_decision *const *decisions, size_t count);

/* Late and in any order. Only the first for an id counts: the others are CB_ERROR_REPEATED_ID. One
 * after the timeout is CB_ERROR_EXPIRED_ID, and any other id CB_ERROR_UNKNOWN_ID. */
CB_API cb_status cb_service_reward(cb_service *service, const char *id, double reward);

/* Gives the rounds that have timed out their default reward, learns every round up to the first
 * that still waits, publishes the result and writes the journal. With thread=on that happens by
 * itself, and this call only moves the clock and catches up. Serving goes on after a failure. */
CB_API cb_status cb_service_step(cb_service *service, double now);

/* Once it succeeds, every round and reward accepted before it began survives a kill or a loss of
 * power. Calls at the same time share one write. With no journal it does nothing. */
CB_API cb_status cb_service_sync(cb_service *service);

/* As the policy's. Each makes the change durable before any choice can see it, at the cost of
 * writing the model, so an arm's number means the same after any restart. */
CB_API cb_status cb_service_add_arm(cb_service *service, const double *action, size_t action_dim,
                                    size_t *arm);
CB_API cb_status cb_service_retire_arm(cb_service *service, size_t arm);

/* A copy of the policy as it has learned so far, to save or inspect. */
CB_API cb_status cb_service_policy(cb_service *service, cb_policy **out);

/* The counters' names, NULL past the end; and the value of one. */
CB_API const char *cb_service_counter_name(size_t index);
CB_API cb_status cb_service_counter(cb_service *service, const char *name, double *value);

/* Reads a journal, even one that is in use: the policy of its last checkpoint, and the rounds that
 * it holds up to the first that still waits, with their probabilities. Either output may be NULL.
 */
CB_API cb_status cb_service_read_journal(const char *folder, cb_policy **policy, cb_log **log);

CB_END_DECLS

#endif
