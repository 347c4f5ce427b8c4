/* The choices of staged elimination, one level after another. */
#include <math.h>

#include "published/search/rules.h"

/* A request on its way down the levels. */
typedef struct descent {
    const cbi_model_set *set;
    cbi_request *request;
    cbi_offer left;     /* the survivors */
    size_t *arms;       /* theirs */
    size_t *candidates; /* their places in the request's offer */
    cbi_scan scan;
    cbi_search search;
    cbi_arena searching, left_by_scan;
} descent;

/* Reserves the scratch, and leaves that many values in *extra beyond what a search needs. */
static cb_status begin(descent *state, size_t extra_count, cbi_arena *extra) {
    cbi_request *request = state->request;
    size_t searching = cbi_search_workspace(state->set, &request->offer);
    CBI_TRY(cbi_arena_open(request->scratch, searching + extra_count, extra));
    state->searching = cbi_arena_split(extra, searching);
    state->left = request->offer;
    return CB_OK;
}

static void open_level(descent *state, size_t layer) {
    state->left_by_scan = state->searching;
    cbi_scan_open(&state->scan, state->set, layer, state->request->context, &state->left,
                  &state->left_by_scan);
}

static cb_status search(descent *state, double mean_weight, double beta) {
    cbi_search_begin(&state->search, &state->scan, (cbi_score){mean_weight, beta, 0},
                     state->request->random, state->left_by_scan);
    cbi_search_run(&state->search);
    return state->search.best == SIZE_MAX ? cbi_fail_without_scores() : CB_OK;
}

/* Plays what the last search found. */
static void answer(const descent *state, size_t level) {
    cbi_request *request = state->request;
    double share = 1 / (double)state->search.ties;
    request->candidate = state->candidates[state->search.best];
    request->round.probability = share;
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    request->round.trace_kind = CBI_TRACE_LEVEL;
    request->round.trace[0] = level;
    request->cached = true;
    for (size_t i = 0; request->distribution && i < state->left.count; i++) {
        request->distribution[state->candidates[i]] =
            cbi_search_is_tied(&state->search, i) ? share : 0;
    }
}

/* A width lies between 0 and the widest, so it is computed only where that leaves doubt. */
static bool reaches(descent *state, size_t survivor, double eta, double widest, double bar) {
    cbi_scan *scan = &state->scan;
    double mean = scan->means[survivor];
    if (mean >= bar || !(mean + eta * widest >= bar)) {
        return mean >= bar;
    }
    if (!scan->exact[survivor]) {
        cbi_arena arena = state->left_by_scan;
        cbi_projection own = cbi_projection_take(&arena, scan->length), *projection = &own;
        cbi_scan_resolve(scan, &survivor, &projection, 1);
    }
    return mean + eta * scan->widths[survivor] >= bar;
}

/* After a search for the best bound, which always stays. */
static void eliminate(descent *state, double eta, double widest, double margin) {
    double bar = state->search.best_score - margin;
    size_t kept = 0;
    for (size_t i = 0; i < state->left.count; i++) {
        if (i == state->search.best || reaches(state, i, eta, widest, bar)) {
            state->arms[kept] = state->arms[i];
            state->candidates[kept++] = state->candidates[i];
        }
    }
    state->left.count = kept;
}

cb_status cbi_choose_by_elimination(const cbi_model_set *set, cbi_stages stages,
                                    cbi_request *request) {
    descent state = {.set = set, .request = request};
    size_t count = request->offer.count;
    cbi_arena lists;
    CBI_TRY(begin(&state, 2 * cbi_values_for(count, sizeof(size_t)), &lists));
    state.left.arms = state.arms = cbi_arena_take_items(&lists, count, sizeof(size_t));
    state.candidates = cbi_arena_take_items(&lists, count, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        state.arms[i] = cbi_offer_arm(&request->offer, i);
        state.candidates[i] = i;
    }
    for (size_t level = 1;; level++) {
        double threshold = ldexp(stages.unit, -(int)level);
        open_level(&state, level - 1);
        CBI_TRY(search(&state, 0, 1));
        double widest = state.search.best_score;
        bool sure = stages.eta * widest <= stages.unit * stages.floor;
        if (!sure && (stages.eta * widest > threshold || level == set->layers)) {
            answer(&state, level);
            return CB_OK;
        }
        CBI_TRY(search(&state, 1, stages.eta));
        if (sure) {
            answer(&state, 0);
            return CB_OK;
        }
        eliminate(&state, stages.eta, widest, 2 * threshold);
    }
}

cb_status cbi_choose_by_narrowest_level(const cbi_model_set *set, cbi_request *request) {
    descent state = {.set = set, .request = request};
    size_t count = request->offer.count;
    cbi_arena lists;
    CBI_TRY(begin(&state, 2 * cbi_padded(count), &lists));
    double *means = cbi_arena_take(&lists, count), *widths = cbi_arena_take(&lists, count);
    size_t layer = 0;
    do {
        open_level(&state, layer);
        cbi_scan_resolve_all(&state.scan, NULL, state.left_by_scan);
        for (size_t i = 0; i < count; i++) {
            if (layer == 0 || state.scan.widths[i] < widths[i]) {
                means[i] = state.scan.means[i];
                widths[i] = state.scan.widths[i];
            }
        }
    } while (++layer < set->layers);
    cbi_copy(state.scan.means, means, count);
    CBI_TRY(search(&state, 1, 0));
    return cbi_answer_from_search(&state.search, NULL, request);
}
