/* The upper confidence bound over a box. A first round spreads candidates over all of it, so that
 * no peak is missed for being far from the last choice; later rounds close in on the best. */
#include <math.h>

#include "policy/caution.h"
#include "policy/rules.h"

#define SPREAD_PER_SIDE ((size_t)32)
#define MOST_SPREAD ((size_t)256)
#define NEAR_PER_SIDE ((size_t)6)
#define MOST_NEAR ((size_t)48)

/* Atoms' actions join the first round: in many dimensions they are the only good ones in it. */
#define MOST_ATOMS ((size_t)32)

/* Of the first t choices, about s log(1 + t / s) are surveys, with this s for each side. */
#define SURVEY_PER_SIDE 4.0
#define MOST_SURVEYED_SIDES ((size_t)4)

#define CLOSING_ROUNDS 4
#define SHRINK_PER_ROUND 0.4

/* A Latin hypercube: along each side, one candidate in each of `count` equal intervals. */
static void spread_over(const cb_space *box, const double *centre, double reach, size_t count,
                        cbi_random *random, double *actions) {
    size_t dim = box->shape.action_dim;
    for (size_t j = 0; j < dim; j++) {
        double length = box->upper[j] - box->lower[j];
        double from = centre ? centre[j] - reach * length : box->lower[j];
        double interval = (centre ? 2 * reach : 1) * length / (double)count;
        for (size_t i = 0; i < count; i++) {
            double value = from + ((double)i + cbi_random_uniform(random)) * interval;
            size_t place = cbi_random_below(random, i + 1);
            actions[i * dim + j] = place < i ? actions[place * dim + j] : 0;
            actions[place * dim + j] = fmin(fmax(value, box->lower[j]), box->upper[j]);
        }
    }
}

/* Returns how many. Logged rounds may have put an atom outside the box, so they are clipped. */
static size_t add_atoms(const cbi_bank *bank, cbi_random *random, double *point, double *actions) {
    const cbi_model *model = cbi_bank_model(bank, 0, 0);
    size_t count = cbi_min(model->size, MOST_ATOMS), dim = bank->settings.action_dim;
    for (size_t i = 0; i < count; i++) {
        size_t atom = model->size > count ? cbi_random_below(random, model->size) : i;
        cbi_atoms_get_original(&model->atoms, &bank->settings, atom, point);
        for (size_t j = 0; j < dim; j++) {
            actions[i * dim + j] =
                fmin(fmax(point[bank->settings.context_dim + j], bank->space->lower[j]),
                     bank->space->upper[j]);
        }
    }
    return count;
}

cb_status cbi_choose_in_box(const cbi_bank *bank, double beta, cbi_request *request) {
    size_t dim = bank->settings.action_dim;
    size_t spread = cbi_min(SPREAD_PER_SIDE * dim, MOST_SPREAD),
           near = cbi_min(NEAR_PER_SIDE * dim, MOST_NEAR);
    cbi_offer offer = {.count = spread + MOST_ATOMS, .arm_count = spread + MOST_ATOMS};
    size_t searching = cbi_search_workspace(bank, &offer);
    CBI_TRY(cbi_array_reserve(request->scratch, searching + offer.count * dim));
    double *actions = request->scratch->data + searching;
    offer.points = actions;

    spread_over(bank->space, NULL, 0, spread, &request->random, actions);
    size_t count =
        spread + add_atoms(bank, &request->random, request->scratch->data, actions + spread * dim);
    double reach = pow((double)spread, -1 / (double)dim) * (dim > 1 ? 0.5 : 1);
    for (int round = 0; round <= CLOSING_ROUNDS; round++) {
        double *workspace = request->scratch->data;
        cbi_scan scan;
        cbi_search search;
        offer.count = offer.arm_count = count;
        cbi_scan_open(&scan, bank, 0, request->context, &offer, &workspace);
        cbi_discount_unknown(&scan, request, workspace);
        cbi_search_begin(&search, &scan, 1, beta, request->random, workspace);
        cbi_search_run(&search);
        if (search.best == SIZE_MAX) {
            return cbi_fail_without_scores();
        }
        cbi_copy(request->action, actions + search.best * dim, dim);
        cbi_copy(actions, request->action, dim);
        spread_over(bank->space, request->action, reach, near, &request->random, actions + dim);
        count = near + 1;
        reach *= SHRINK_PER_ROUND;
    }
    request->cached = true;
    return CB_OK;
}

static double surveys_before(double draw, size_t dim) {
    double scale = SURVEY_PER_SIDE * (double)cbi_min(dim, MOST_SURVEYED_SIDES);
    return ceil(scale * log1p(draw / scale));
}

/* Survey n is at shift + n / root^j along side j, modulo 1, where root^(dim + 1) = root + 1. In one
 * dimension that is the golden ratio, whose multiples always split the widest gap. */
bool cbi_survey_box(const cb_policy *policy, cbi_request *request) {
    const cb_space *box = policy->space;
    size_t dim = box->shape.action_dim;
    /* A copy of a learner that never chooses counts on from the rounds that it has learned. */
    double choices =
        (double)request->draw + (request->draw < policy->rounds ? (double)policy->rounds : 0);
    double survey = surveys_before(choices, dim);
    if (surveys_before(choices + 1, dim) == survey) {
        return false;
    }
    double root = 2, step = 1;
    for (int i = 0; i < 40; i++) {
        root = pow(1 + root, 1 / (double)(dim + 1));
    }
    cbi_random shifts = cbi_random_open(policy->draw_seed, CBI_STREAM_SURVEY, 0);
    for (size_t j = 0; j < dim; j++) {
        step /= root;
        double share = fmod(cbi_random_uniform(&shifts) + survey * step, 1);
        request->action[j] =
            fmin(box->lower[j] + share * (box->upper[j] - box->lower[j]), box->upper[j]);
    }
    return true;
}
