/* What the engine's survey of a stream makes of a set: its relevance, kernels and lambda, and the
 * unit of its rewards. The prior over one action's mean reward has the kernel
 *
 *     bias + trend x'z + amplitude profile(x, z),
 *
 * whose three variances are the survey's of the action, the slopes and the curves. */
#ifndef CBI_PUBLISHED_ADAPTER_PRIOR_H
#define CBI_PUBLISHED_ADAPTER_PRIOR_H

#include "engine/survey.h"
#include "published/search/exploration.h"

static inline size_t cbi_unrelated_arms(const cbi_model_set *set) {
    return set->shared ? 0 : set->space->arm_count;
}

/* For either of the next two. */
size_t cbi_prior_workspace(const cbi_model_set *set, const cbi_tracker *tracker);

/* The survey that a set needs, given whether there is a fitted one to start from. It points into
 * the arena. */
cbi_survey_plan cbi_prior_plan(const cbi_model_set *set, const cb_options *options,
                               const cbi_tracker *tracker, bool has_last, cbi_arena arena);

/* Sets what the user has not, in a set that has the survey's scalers. One that is not fitted gives
 * the first settings; any other needs the tracker's window sorted. Returns what beta follows, but
 * for the rounds. */
cbi_uncertainty cbi_prior_install(cbi_model_set *set, const cb_options *options,
                                  const cbi_survey *survey, const cbi_tracker *tracker,
                                  cbi_arena arena);

#endif
