/* SquareCB (Foster and Rakhlin, 2020). Candidates that tie for best share what the rest leave. */
#include <math.h>

#include "select/rules.h"

cb_status cbi_answer_by_gaps(const double *means, double greed, double *work,
                             cbi_request *request) {
    size_t count = request->offer.count;
    double *chances = work;
    double best = -INFINITY, left = 1;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(means[i])) {
            return cbi_fail_without_scores();
        }
        best = means[i] > best ? means[i] : best;
    }
    size_t ties = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_best = means[i] == best;
        chances[i] = is_best || isinf(greed)
                         ? 0
                         : 1 / ((double)count + greed * fmin(best - means[i], 1e200));
        left -= chances[i];
        ties += is_best;
    }
    double uniform = cbi_random_uniform(&request->random);
    for (size_t i = 0; i < count; i++) {
        chances[i] = means[i] == best ? left / (double)ties : chances[i];
        request->candidate = uniform >= 0 && chances[i] > 0 ? i : request->candidate;
        uniform -= chances[i];
    }
    if (request->distribution) {
        cbi_copy(request->distribution, chances, count);
    }
    request->round.probability = chances[request->candidate];
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    return CB_OK;
}

cb_status cbi_choose_by_squarecb(const cbi_model_set *set, double greed, cbi_request *request) {
    size_t length, count = request->offer.count;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(request->scratch,
                           cbi_scan_workspace(set, &request->offer, &length) + count, &arena));
    cbi_scan scan;
    cbi_scan_open(&scan, set, 0, request->context, &request->offer, &arena);
    request->cached = true;
    return cbi_answer_by_gaps(scan.means, greed, cbi_arena_take(&arena, count), request);
}
