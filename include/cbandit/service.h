/* A policy in production: it serves from many threads, waits for rewards by the host's event ids,
 * learns behind them, and keeps a journal. */
#ifndef CBANDIT_SERVICE_H
#define CBANDIT_SERVICE_H

#include <cbandit/policy.h>

#define CB_MAX_ID_LENGTH 255 /* bytes in an event's id */
#define CB_MAX_SLATE 256     /* decisions of one cb_service_choose_top */

CB_BEGIN_DECLS

/* Every call but cb_service_destroy may run from any number of threads at once. After a fork, a
 * service with a journal or a thread stays with the parent, and the child's calls are
 * CB_ERROR_UNSUPPORTED; but with no thread, it passes to one child if the parent exits at once. */
typedef struct cb_service cb_service;

/* Serves a copy of `policy`. With a `folder`, which is created if need be, it keeps a journal
 * there. If one is there already it resumes from that instead. `policy` is then NULL, untrained, or
 * one that the service has served or given out; any other is CB_ERROR_ARGUMENT, and is for
 * cb_service_deploy. A folder that another service has open is CB_ERROR_IO.
 *
 * `options`, which may be NULL, are timeout, rewards, default_reward, holdout, floor, max_waiting,
 * max_journal and thread. The journal keeps all but the last until they are given again. */
CB_API cb_status cb_service_open(const cb_policy *policy, const char *folder,
                                 const cb_options *options, cb_service **out);

/* Stops the thread, and if it can syncs the journal, with a checkpoint. Rounds that wait stay in
 * it. */
CB_API void cb_service_destroy(cb_service *service);

/* As cb_policy_choose, and the round then waits for its reward under `id`; the decision is free for
 * the next. It never waits for learning or for the disk. `now` is the host's clock, in the units of
 * option timeout; the service has no other. An id that the service still knows is
 * CB_ERROR_REPEATED_ID. When rounds come faster than they can be kept, an even sample is, with
 * weights; the ids of the rest stay unknown. With option holdout the decision needs a baseline. */
CB_API cb_status cb_service_choose(cb_service *service, const char *id, double now,
                                   const double *context, size_t context_dim,
                                   cb_decision *decision);

/* As cb_policy_choose_top, with an id for each decision. */
CB_API cb_status cb_service_choose_top(cb_service *service, const char *const *ids, double now,
                                       const double *context, size_t context_dim,
                                       cb_decision *const *decisions, size_t count);

/* Late and in any order. With rewards=first, a second for one id is CB_ERROR_REPEATED_ID; otherwise
 * they are combined until the round's wait ends. One after that, or for a cancelled round, is
 * CB_ERROR_EXPIRED_ID, and any other id CB_ERROR_UNKNOWN_ID. */
CB_API cb_status cb_service_reward(cb_service *service, const char *id, double reward);

/* As cb_decision_set_outcome, for an open round: give it before the reward that ends the round. It
 * fails as a reward would, and on an outcome that has no limit. A round that times out keeps it. */
CB_API cb_status cb_service_set_outcome(cb_service *service, const char *id, const char *outcome,
                                        double value);

/* Takes back an open round that was never shown: it is neither learned nor logged. It fails as a
 * reward would. */
CB_API cb_status cb_service_cancel(cb_service *service, const char *id);

/* Ends the rounds whose wait is over, learns, publishes the result and writes the journal. With
 * thread=on that happens by itself, and this call only moves the clock and catches up. Serving goes
 * on after a failure. */
CB_API cb_status cb_service_step(cb_service *service, double now);

/* Once it succeeds, every round and reward accepted before it began survives a kill or a loss of
 * power. Calls at the same time share one write. With no journal it does nothing. */
CB_API cb_status cb_service_sync(cb_service *service);

/* As the policy's. Each makes the change durable before any choice can see it, at the cost of
 * writing the model, so an arm's number means the same after any restart. */
CB_API cb_status cb_service_add_arm(cb_service *service, const double *action, size_t action_dim,
                                    size_t *arm);
CB_API cb_status cb_service_retire_arm(cb_service *service, size_t arm);
CB_API cb_status cb_service_set_limit(cb_service *service, const char *outcome, double most);

/* cb_service_add_arm and cb_policy_set_label as one change. The label may be NULL. */
CB_API cb_status cb_service_add_labelled_arm(cb_service *service, const char *label,
                                             const double *action, size_t action_dim, size_t *arm);

/* Serves a copy of `policy` from now on, once that is durable. It has the service's kind of space
 * and dimensions, and its arms mean the same: other coordinates, labels or knobs are refused. It is
 * given the arms, labels and limits that it lacks, and retired arms stay so. It learns every round
 * that the old policy had not. */
CB_API cb_status cb_service_deploy(cb_service *service, const cb_policy *policy);

/* Deploys the policy that the last deploy replaced, as it was then. A second call undoes the first.
 */
CB_API cb_status cb_service_roll_back(cb_service *service);

/* A copy of the policy, to save or inspect. It has learned the rounds that have ended, and holds
 * nothing of those still open. */
CB_API cb_status cb_service_policy(cb_service *service, cb_policy **out);

/* The counters' names, NULL past the end; and the value of one. */
CB_API const char *cb_service_counter_name(size_t index);
CB_API cb_status cb_service_counter(cb_service *service, const char *name, double *value);

/* Reads a journal, even one that is in use, and writes nothing: the policy of its last checkpoint,
 * and the rounds that it holds up to the first that is still open, with their ids, times and
 * probabilities. Either output may be NULL. A damaged round is CB_ERROR_FORMAT. */
CB_API cb_status cb_service_read_journal(const char *folder, cb_policy **policy, cb_log **log);

/* The same for a damaged journal: it leaves out the rounds that are not sound, and *lost, which may
 * be NULL, receives their number. */
CB_API cb_status cb_service_salvage_journal(const char *folder, cb_policy **policy, cb_log **log,
                                            size_t *lost);

CB_END_DECLS

#endif
