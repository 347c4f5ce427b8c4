/* SquareCB (Foster and Rakhlin, 2020). Candidates that tie for best share what the rest leave. */
#include <math.h>

#include "policy/rules.h"

cb_status cbi_choose_by_squarecb(const cbi_bank *bank, double greed, cbi_request *request) {
    size_t length, count = request->offer.count;
    CBI_TRY(cbi_array_reserve(request->scratch,
                              cbi_scan_workspace(bank, &request->offer, &length) + count));
    double *chances = request->scratch->data;
    cbi_scan scan;
    cbi_scan_open(&scan, bank, 0, request->context, &request->offer, &chances);

    double best = -INFINITY, left = 1;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(scan.means[i])) {
            return cbi_fail_without_scores();
        }
        best = fmax(best, scan.means[i]);
    }
    size_t ties = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_best = scan.means[i] == best;
        chances[i] = is_best ? 0 : 1 / ((double)count + greed * fmin(best - scan.means[i], 1e200));
        left -= chances[i];
        ties += is_best;
    }
    double uniform = cbi_random_uniform(&request->random);
    for (size_t i = 0; i < count; i++) {
        chances[i] = scan.means[i] == best ? left / (double)ties : chances[i];
        request->candidate = uniform >= 0 ? i : request->candidate;
        uniform -= chances[i];
    }
    if (request->distribution) {
        cbi_copy(request->distribution, chances, count);
    }
    request->round.probability = chances[request->candidate];
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    request->cached = true;
    return CB_OK;
}
