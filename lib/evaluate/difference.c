/* The difference between two targets is the mean of the differences of their terms, round by round.
 * Where both play alike a round adds no noise, so the interval is far shorter than their own two.
 */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "evaluate/evaluation.h"

static bool share_a_log(const cb_evaluation *first, const cb_evaluation *second) {
    bool is_same = first->count == second->count;
    for (size_t i = 0; is_same && i < first->count; i++) {
        const cbi_weighted_round *own = &first->rounds[i], *other = &second->rounds[i];
        is_same = own->reward == other->reward && own->copies == other->copies &&
                  own->continues_slate == other->continues_slate;
    }
    return is_same;
}

cb_status cb_evaluation_difference(const cb_evaluation *first, const cb_evaluation *second,
                                   cb_estimator estimator, double confidence, double *value,
                                   double *lower, double *upper) {
    CBI_REQUIRE(first);
    CBI_REQUIRE(second);
    CBI_TRY(cbi_check_estimate(first, estimator, confidence));
    CBI_TRY(cbi_check_estimate(second, estimator, confidence));
    if (!share_a_log(first, second)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the two evaluations are of different logs; a difference needs one");
    }
    double *terms = cbi_allocate(first->count, sizeof *terms);
    if (!terms) {
        return CB_ERROR_MEMORY;
    }
    cbi_summary sample = cbi_evaluation_sample(first, second, (cbi_quantity)estimator, terms);
    free(terms);

    cbi_interval noise = cbi_summary_interval(&sample, confidence);
    cbi_interval own = cbi_evaluation_allowance(first, estimator, confidence);
    cbi_interval other = cbi_evaluation_allowance(second, estimator, confidence);
    double span = first->rewards.mean.upper - first->rewards.mean.lower;
    cbi_interval interval = {cbi_clamp(noise.lower - own.lower - other.upper, -span, span),
                             cbi_clamp(noise.upper + own.upper + other.lower, -span, span)};
    cbi_give_estimate(cbi_clamp(sample.mean, -span, span), interval, value, lower, upper);
    return CB_OK;
}
