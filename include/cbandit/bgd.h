/* The parts of bandit gradient descent, for hosts that bring their own features or objective.
 *
 * Draw a direction u, measure the loss f at weights + delta * u, and step. On average
 * (f - baseline) * u is delta / count times the gradient, for any baseline that does not depend on
 * u. These calls speak of a loss, which is a negated reward. They keep no state. */
#ifndef CBANDIT_BGD_H
#define CBANDIT_BGD_H

#include <cbandit/status.h>

CB_BEGIN_DECLS

/* A uniform draw from the unit sphere. The same seed and index give the same one, so a host need
 * not keep it while it waits for the loss. */
CB_API cb_status cb_bgd_direction(uint64_t seed, uint64_t index, double *direction, size_t count);

/* weights -= step_size * (loss - baseline) * direction, and then the nearest point within max_norm
 * of 0; INFINITY leaves them free. A step that would take a weight past CB_MAX_MAGNITUDE is
 * CB_ERROR_NUMERIC, and changes none. */
CB_API cb_status cb_bgd_step(double *weights, const double *direction, size_t count, double loss,
                             double baseline, double step_size, double max_norm);

/* The theory's number of features d, rounded up, for a horizon of T steps. The loss is at most
 * loss_bound in size, smooth and strongly convex with these constants, and at zero weights lies
 * `gap` above the best. Each feature multiplies the error of approximation by `decay`, in (0, 1).
 */
CB_API cb_status cb_bgd_theory_feature_count(double loss_bound, double smoothness, double convexity,
                                             double gap, double decay, uint64_t horizon,
                                             size_t *feature_count);

/* The theory's delta for so many weights, which schedule=theory uses. */
CB_API cb_status cb_bgd_theory_perturbation(double loss_bound, double smoothness, double convexity,
                                            size_t count, uint64_t horizon, double *perturbation);

CB_END_DECLS

#endif
