/* The upper confidence bound over a box. A first round spreads candidates over all of it, so that
 * no peak is missed for being far from the last choice; later rounds close in on the best. */
#include <math.h>

#include "published/search/constants.h"
#include "published/search/rules.h"

/* A Latin hypercube: along each side, one candidate in each of `count` equal intervals. */
static void spread_over(const cb_space *box, const cbi_offer *range, const double *centre,
                        double reach, size_t count, cbi_random *random, double *actions) {
    size_t dim = box->shape.action_dim;
    for (size_t j = 0; j < dim; j++) {
        double low = cbi_offer_clip(range, box, j, -INFINITY);
        double length = cbi_offer_clip(range, box, j, INFINITY) - low;
        double from = centre ? centre[j] - reach * length : low;
        double interval = (centre ? 2 * reach : 1) * length / (double)count;
        for (size_t i = 0; i < count; i++) {
            double value = from + ((double)i + cbi_random_uniform(random)) * interval;
            size_t place = cbi_random_below(random, i + 1);
            actions[i * dim + j] = place < i ? actions[place * dim + j] : 0;
            actions[place * dim + j] = cbi_offer_clip(range, box, j, value);
        }
    }
}

/* Returns how many. Logged rounds may have put an atom outside the box, so they are clipped. */
static size_t add_atoms(const cbi_model_set *set, cbi_request *request, double *point,
                        double *actions) {
    const cbi_model *model = cbi_model_set_at(set, 0, 0);
    size_t count = cbi_min(model->size, CBI_MOST_ATOMS_TRIED), dim = set->settings.action_dim;
    for (size_t i = 0; i < count; i++) {
        size_t atom = model->size > count ? cbi_random_below(&request->random, model->size) : i;
        cbi_atoms_get_original(&model->atoms, &set->settings, atom, point);
        for (size_t j = 0; j < dim; j++) {
            actions[i * dim + j] = cbi_offer_clip(&request->offer, set->space, j,
                                                  point[set->settings.context_dim + j]);
        }
    }
    return count;
}

cb_status cbi_choose_in_box(cbi_bound bound, cbi_request *request) {
    if (bound.forced && cbi_forces_in_box(bound.forced, request->random, request->action)) {
        for (size_t j = 0; j < bound.set->settings.action_dim; j++) {
            request->action[j] =
                cbi_offer_clip(&request->offer, bound.set->space, j, request->action[j]);
        }
        return CB_OK;
    }
    const cbi_model_set *set = bound.set;
    size_t dim = set->settings.action_dim;
    size_t spread = cbi_min(CBI_SPREAD_PER_SIDE * dim, CBI_MOST_SPREAD),
           near = cbi_min(CBI_NEAR_PER_SIDE * dim, CBI_MOST_NEAR);
    cbi_offer offer = {.count = spread + CBI_MOST_ATOMS_TRIED,
                       .arm_count = spread + CBI_MOST_ATOMS_TRIED};
    size_t searching = cbi_search_workspace(set, &offer);
    cbi_arena rest;
    CBI_TRY(cbi_arena_open(request->scratch, searching + offer.count * dim, &rest));
    cbi_arena arena = cbi_arena_split(&rest, searching), spare = arena;
    double *actions = cbi_arena_take(&rest, offer.count * dim);
    double *point = cbi_arena_take(&spare, cbi_point_dim(&set->settings));
    offer.points = actions;

    spread_over(set->space, &request->offer, NULL, 0, spread, &request->random, actions);
    size_t count = spread + add_atoms(set, request, point, actions + spread * dim);
    double reach = pow((double)spread, -1 / (double)dim) * (dim > 1 ? 0.5 : 1);
    for (int round = 0; round <= CBI_CLOSING_ROUNDS; round++) {
        cbi_scan scan;
        cbi_search search;
        offer.count = offer.arm_count = count;
        cbi_search_request(&search, &scan, bound, request, &offer, arena);
        cbi_search_run(&search);
        if (search.best == SIZE_MAX) {
            return cbi_fail_without_scores();
        }
        cbi_copy(request->action, actions + search.best * dim, dim);
        cbi_copy(actions, request->action, dim);
        spread_over(set->space, &request->offer, request->action, reach, near, &request->random,
                    actions + dim);
        count = near + 1;
        reach *= CBI_SHRINK_PER_ROUND;
    }
    request->cached = true;
    return CB_OK;
}
