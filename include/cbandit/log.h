/* Rounds with their rewards, to learn from in one call or to judge a policy by. */
#ifndef CBANDIT_LOG_H
#define CBANDIT_LOG_H

#include <cbandit/decision.h>

CB_BEGIN_DECLS

typedef struct cb_log cb_log;

CB_API cb_status cb_log_create(const cb_space *space, cb_log **out);

/* Appends a copy of the decision's round, with its position and its offer. A log holds at most
 * CB_MAX_VALUES values, and as many in offers and records; past that it keeps no more offers of
 * arms or coordinates, and refuses records. */
CB_API cb_status cb_log_add(cb_log *log, const cb_decision *decision, double reward);

CB_API size_t cb_log_size(const cb_log *log);

/* Puts a round into a decision of the log's kind of space and dimensions. Its context, offer,
 * payoff and baseline then stand there, so a policy can meet the round again. `reward` may be NULL.
 */
CB_API cb_status cb_log_round(const cb_log *log, size_t index, cb_decision *decision,
                              double *reward);

/* The id and the time under which a service chose that round; NULL and NaN for any other. The id is
 * borrowed until the log next changes. Either output may be NULL. */
CB_API cb_status cb_log_event(const cb_log *log, size_t index, const char **id, double *time);

/* What the logger earned a round, each counted by its weight. 0 for a null or empty log. */
CB_API double cb_log_mean_reward(const cb_log *log);

/* Forgets the rounds and keeps the memory. */
CB_API void cb_log_clear(cb_log *log);

CB_API void cb_log_destroy(cb_log *log);

CB_END_DECLS

#endif
