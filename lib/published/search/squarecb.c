/* SquareCB (Foster and Rakhlin, 2020). */
#include "published/search/rules.h"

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
