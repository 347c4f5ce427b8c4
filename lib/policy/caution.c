#include "policy/caution.h"

#include <math.h>

/* A mean that owes less than this share to the prior's stands as it is. One that owes it all falls
 * by this many of the prior's deviations. */
#define KNOWN_SHARE 0.1
#define DEVIATIONS 4.0

/* Returns the lowered mean. The scan's width is still the prior's. */
static double discount(cbi_scan *scan, size_t candidate, double *workspace) {
    cbi_projection projection = cbi_projection_take(&workspace, scan->length);
    cbi_scan_locate(scan, candidate, &projection);
    double share = cbi_model_prior_share(cbi_scan_model(scan, candidate), &projection, workspace);
    double doubt = fmax(share - KNOWN_SHARE, 0) / (1 - KNOWN_SHARE);
    return scan->means[candidate] -= DEVIATIONS * doubt * scan->widths[candidate];
}

void cbi_discount_unknown(cbi_scan *scan, const cbi_request *request, double *workspace) {
    if (request->explore || !scan->bank->settings.adapts) {
        return;
    }
    size_t first = 0;
    for (size_t i = 1; i < scan->offer.count; i++) {
        first = scan->means[i] > scan->means[first] ? i : first;
    }
    double best = discount(scan, first, workspace);
    for (size_t i = 0; i < scan->offer.count; i++) {
        if (i != first && scan->means[i] >= best) {
            best = fmax(best, discount(scan, i, workspace));
        }
    }
}
