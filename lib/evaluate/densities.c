/* If actions a were drawn with densities p, then for any region S the mean of [a in S] / p is the
 * volume of the part of S that the logger plays, and so at most that of S. */
#include "evaluate/densities.h"

#include <math.h>
#include <stdlib.h>

#include "evaluate/constants.h"
#include "evaluate/summary.h"

/* Two regions are tried: all that the actions span, and one deviation around their mean. */
typedef enum region { SPAN, CORE } region;

static cbi_interval side_of(const cb_log *log, size_t column, region which) {
    cbi_interval span = {INFINITY, -INFINITY};
    double mean = 0, squares = 0;
    for (size_t i = 0; i < log->size; i++) {
        double value = cbi_log_values(log, i)[column], step = value - mean;
        span = (cbi_interval){fmin(span.lower, value), fmax(span.upper, value)};
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    double deviation = sqrt(squares / (double)log->size);
    return which == SPAN ? span : (cbi_interval){mean - deviation, mean + deviation};
}

/* The volume that the values imply, as a share of the region's. */
static cbi_summary implied_volume(const cb_log *log, region which, double *terms) {
    double copies = 0;
    for (size_t i = 0; i < log->size; i++) {
        const cbi_round *round = &log->entries[i].round;
        bool is_density = round->probability_kind == CB_PROBABILITY_DENSITY;
        terms[i] =
            is_density ? log2(cbi_round_weight(round)) - log2(round->probability) : -INFINITY;
        copies += cbi_round_weight(round) / (double)log->size;
    }
    for (size_t j = 0; j < log->shape.action_dim; j++) {
        size_t column = log->shape.context_dim + j;
        cbi_interval side = side_of(log, column, which);
        double length = log2(side.upper - side.lower);
        for (size_t i = 0; i < log->size && side.lower < side.upper; i++) {
            double value = cbi_log_values(log, i)[column];
            terms[i] = value < side.lower || value > side.upper ? -INFINITY : terms[i] - length;
        }
    }
    for (size_t i = 0; i < log->size; i++) {
        terms[i] = fmin(exp2(terms[i]) / copies, CB_MAX_MAGNITUDE);
    }
    return cbi_summary_of(terms, log->size, (cbi_interval){0, 0});
}

/* As the gradient methods report: one of two points a side. */
static bool are_all_halvings(const cb_log *log) {
    for (size_t i = 0; i < log->size; i++) {
        const cbi_round *round = &log->entries[i].round;
        int exponent;
        if (round->probability_kind != CB_PROBABILITY_DENSITY ||
            frexp(round->probability, &exponent) != 0.5 || exponent > 1) {
            return false;
        }
    }
    return true;
}

cb_status cbi_check_densities(const cb_log *log, cbi_findings *findings) {
    double *terms = cbi_allocate(log->size, sizeof *terms);
    if (!terms) {
        return CB_ERROR_MEMORY;
    }
    const cbi_summary volumes[] = {
        [SPAN] = implied_volume(log, SPAN, terms), [CORE] = implied_volume(log, CORE, terms)};
    free(terms);
    for (int i = SPAN; i <= CORE; i++) {
        if (cbi_summary_interval(&volumes[i], CBI_VOLUME_CONFIDENCE).lower > CBI_VOLUME_MARGIN) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the log's probabilities cannot be densities: its actions lie %.3g "
                            "times closer together than they say. The chances of single actions, "
                            "as nbgd gives, cannot judge a policy",
                            volumes[i].mean);
        }
    }
    if (volumes[SPAN].mean < 1 / CBI_VOLUME_MARGIN && are_all_halvings(log)) {
        cbi_warn(findings,
                 "the log's probabilities are all powers of a half: if they are the chances of "
                 "single actions, as nbgd gives, they cannot be densities and the estimates mean "
                 "nothing");
    }
    return CB_OK;
}
