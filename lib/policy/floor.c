#include "policy/floor.h"

/* The candidate of a uniform choice, or SIZE_MAX if the algorithm's stands. */
static size_t draw_uniform(const cbi_request *request, double share) {
    cbi_random random = cbi_random_open(request->seed, CBI_STREAM_FLOOR, request->draw);
    size_t count = request->offer.count;
    return count > 0 && cbi_random_uniform(&random) < share ? cbi_random_below(&random, count)
                                                            : SIZE_MAX;
}

static void mix(cbi_request *request, double share) {
    double even = share / (double)request->offer.count;
    size_t uniform = draw_uniform(request, share);
    if (uniform != SIZE_MAX && uniform != request->candidate) {
        request->candidate = uniform;
        request->round.probability = request->distribution[uniform];
        request->cached = false;
        /* The trace was of another action. Elimination takes a zero for "record at no level". */
        memset(request->round.trace, 0, sizeof request->round.trace);
    }
    double probability = (1 - share) * request->round.probability + even;
    request->round.probability = probability < 1 ? probability : 1;
    for (size_t i = 0; request->distribution && i < request->offer.count; i++) {
        request->distribution[i] = (1 - share) * request->distribution[i] + even;
    }
}

cb_status cbi_choose_with_floor(const cbi_predictor *predictor, cbi_request *requests,
                                size_t count) {
    bool applies = requests->explore && requests->offer.count > 0;
    double share = applies ? cbi_option_real(predictor->options, CBI_OPT_FLOOR) : 0;
    /* Only a uniform choice needs the algorithm's chance of a candidate that it did not pick. */
    for (cbi_request *request = requests; share > 0 && request < requests + count; request++) {
        if (!request->distribution && draw_uniform(request, share) != SIZE_MAX) {
            CBI_TRY(cbi_array_reserve(request->chances, request->offer.count));
            request->distribution = request->chances->data;
            cbi_zero(request->distribution, request->offer.count);
        }
    }
    CBI_TRY(predictor->algorithm->choose(predictor, requests, count));
    for (size_t i = 0; share > 0 && i < count; i++) {
        mix(&requests[i], share);
    }
    return CB_OK;
}
