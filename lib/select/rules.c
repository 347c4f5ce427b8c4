#include "select/rules.h"

#include <math.h>

cb_status cbi_fail_without_scores(void) {
    return CBI_FAIL(CB_ERROR_NUMERIC, "no action has a finite score; the context is too large for "
                                      "this model, so scale it or use adapt=on");
}

cb_status cbi_exploration_check_options(const cb_options *options, bool has_rule) {
    if (cbi_option_integer(options, CBI_OPT_EXPLORE) != CBI_EXPLORE_SQUARECB) {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(SQUARECB_SCALE), "without explore=squarecb"));
    }
    if (cbi_option_integer(options, CBI_OPT_EXPLORE) != CBI_EXPLORE_THOMPSON) {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(DRAWS), "without explore=thompson"));
    }
    if (cbi_option_integer(options, CBI_OPT_RADIUS) == CBI_THEORY) {
        return cbi_options_forbid(options, CBI_TAKES(BETA), "with radius=theory");
    }
    cbi_option_set of_theory = CBI_TAKES(REWARD_NORM) | CBI_TAKES(NOISE) | CBI_TAKES(CONFIDENCE);
    return cbi_options_forbid(options, has_rule ? of_theory : 0, "without radius=theory");
}

static size_t draw_candidate(const double *values, double best, size_t ties, cbi_detours detours,
                             cbi_request *request) {
    double uniform = cbi_random_uniform(&request->random);
    if (uniform < detours.even) {
        return cbi_random_below(&request->random, request->offer.count);
    }
    if (uniform < detours.even + detours.of_suspect) {
        return detours.suspect;
    }
    size_t left = ties > 1 ? cbi_random_below(&request->random, ties) : 0, candidate = 0;
    while (values[candidate] != best || left-- > 0) {
        candidate++;
    }
    return candidate;
}

cb_status cbi_answer_with_best(const double *values, cbi_detours detours, cbi_request *request) {
    double best = -INFINITY;
    size_t ties = 0, count = request->offer.count;
    for (size_t i = 0; i < count; i++) {
        ties = values[i] > best ? 1 : ties + (values[i] == best);
        best = values[i] > best ? values[i] : best;
    }
    if (!isfinite(best) || ties == 0) {
        return cbi_fail_without_scores();
    }
    size_t chosen = request->candidate = draw_candidate(values, best, ties, detours, request);
    double each = (1 - detours.even - detours.of_suspect) / (double)ties;
    for (size_t i = request->distribution ? 0 : chosen;
         i < (request->distribution ? count : chosen + 1); i++) {
        double chance = detours.even / (double)count + (values[i] == best ? each : 0) +
                        (i == detours.suspect ? detours.of_suspect : 0);
        if (request->distribution) {
            request->distribution[i] = chance;
        }
        if (i == chosen) {
            request->round.probability = request->explore ? fmin(chance, 1) : 1;
        }
    }
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    return CB_OK;
}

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
