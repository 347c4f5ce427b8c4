/* Seeded problems with a known best action, to try policies on. */
#ifndef CBANDIT_ENV_H
#define CBANDIT_ENV_H

#include <cbandit/decision.h>
#include <cbandit/options.h>

CB_BEGIN_DECLS

typedef struct cb_env cb_env;

/* The built-in environments' names; NULL past the end. */
CB_API const char *cb_env_name(size_t index);

/* Whether a built-in environment takes an option. */
CB_API int cb_env_takes(const char *name, const char *option);

/* `options` may be NULL. */
CB_API cb_status cb_env_create(const char *name, const cb_options *options, cb_env **out);

/* A host's own environment. Its callbacks receive `user` unchanged. The first fills a context, and
 * should depend on `draw` alone, which is 64 fresh random bits. The second gives the mean reward
 * of an arm or an action, whichever the space has. The third gives the best mean reward within
 * reach; it may be NULL, and then the arms of a discrete space are tried in turn. */
typedef void (*cb_env_context_fn)(void *user, uint64_t draw, double *context);
typedef double (*cb_env_mean_fn)(void *user, const double *context, size_t arm,
                                 const double *action);
typedef double (*cb_env_best_fn)(void *user, const double *context);

/* Takes the options seed and noise. The space is copied. */
CB_API cb_status cb_env_create_custom(const cb_space *space, const cb_options *options,
                                      cb_env_context_fn context, cb_env_mean_fn mean,
                                      cb_env_best_fn best, void *user, cb_env **out);
CB_API void cb_env_destroy(cb_env *env);

CB_API const cb_space *cb_env_space(const cb_env *env); /* borrowed */

/* Draws the next context. The sequence does not depend on what is played. */
CB_API cb_status cb_env_next_context(cb_env *env, double *context, size_t context_dim);

/* The reward of a decision's round, with noise and without. A box environment also takes
 * decisions from a points space of the same dimensions, such as a grid over it. */
CB_API cb_status cb_env_reward(cb_env *env, const cb_decision *decision, double *reward);
CB_API cb_status cb_env_mean_reward(const cb_env *env, const cb_decision *decision, double *mean);

/* The highest mean reward that the environment's space allows at a context. */
CB_API cb_status cb_env_best_reward(const cb_env *env, const double *context, size_t context_dim,
                                    double *best);

CB_END_DECLS

#endif
