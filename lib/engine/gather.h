/* What a fit reads of the rounds that a tracker keeps. */
#ifndef CBI_ENGINE_GATHER_H
#define CBI_ENGINE_GATHER_H

#include <cbandit/space.h>

#include "engine/samples.h"
#include "stream/tracker.h"

/* The sample that a kept row stands for. */
cbi_sample cbi_sample_at(const cbi_tracker *tracker, size_t place, double sparse_scale);

/* The samples of a sorted window, and the mass of their rounds. A fit spends them. */
cbi_samples cbi_gather(const cbi_tracker *tracker, double sparse_scale, bool has_filter,
                       double *mass, cbi_arena *arena);

/* Rows of actions that span a space: along its axes, or else among its first so many points and
 * those that were played. */
size_t cbi_span_workspace(const cbi_window *window);
cbi_matrix cbi_span_actions(const cb_space *space, size_t point_count, const cbi_axis *axes,
                            cbi_matrix played, cbi_arena *arena);

#endif
