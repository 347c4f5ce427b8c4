/* The upper confidence bound, for one request or a batch. */
#include <stdlib.h>

#include "published/search/exploit_penalty.h"
#include "published/search/rules.h"

#include "published/search/constants.h"

static double chance_of(const cbi_search *search, const cbi_forcing *forcing, size_t candidate) {
    double of_bound = cbi_search_is_tied(search, candidate) ? 1 / (double)search->ties : 0;
    return cbi_forced_chance(forcing, candidate, of_bound);
}

cb_status cbi_answer_from_search(const cbi_search *search, const cbi_play_counts *forced,
                                 cbi_request *request) {
    if (search->best == SIZE_MAX) {
        return cbi_fail_without_scores();
    }
    cbi_forcing forcing = cbi_forcing_of(forced, &request->offer);
    request->candidate = search->best;
    if (cbi_forces(&forcing, request->random, &request->candidate)) {
        search->scan->cache->model = NULL;
    }
    request->round.probability =
        request->explore ? chance_of(search, &forcing, request->candidate) : 1;
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    request->cached = true;
    for (size_t i = 0; request->distribution && i < request->offer.count; i++) {
        request->distribution[i] = chance_of(search, &forcing, i);
    }
    return CB_OK;
}

void cbi_search_request(cbi_search *search, cbi_scan *scan, cbi_bound bound,
                        const cbi_request *request, const cbi_offer *offer, cbi_arena arena) {
    cbi_scan_open(scan, bound.set, 0, request->context, offer, &arena);
    cbi_penalise_unknown(scan, request, arena);
    double widest = 1e-100;
    for (size_t i = 0; bound.optimism > 0 && i < offer->count; i++) {
        widest = scan->widths[i] > widest ? scan->widths[i] : widest;
    }
    cbi_search_begin(search, scan, (cbi_score){1, bound.beta, bound.optimism / (widest * widest)},
                     request->random, arena);
}

static cb_status choose_alone(cbi_bound bound, cbi_request *request) {
    cbi_arena arena;
    cbi_scan scan;
    cbi_search search;
    CBI_TRY(
        cbi_arena_open(request->scratch, cbi_search_workspace(bound.set, &request->offer), &arena));
    cbi_search_request(&search, &scan, bound, request, &request->offer, arena);
    cbi_search_run(&search);
    return cbi_answer_from_search(&search, bound.forced, request);
}

typedef struct batch_member {
    cbi_scan scan;
    cbi_search search;
} batch_member;

typedef struct batch_job {
    const cbi_model *model;
    cbi_search *search;
} batch_job;

static int compare_jobs(const void *a, const void *b) {
    const batch_job *left = a, *right = b;
    if (left->model != right->model) {
        return left->model < right->model ? -1 : 1;
    }
    return (left->search > right->search) - (left->search < right->search);
}

static void project_together(const batch_job *jobs, size_t job_count) {
    cbi_projection *projections[CBI_MOST_SEARCHES * CBI_PASS_INPUTS];
    size_t count = 0;
    for (size_t i = 0; i < job_count; i++) {
        for (size_t j = 0; j < jobs[i].search->pending_count; j++) {
            projections[count++] = jobs[i].search->projections[j];
        }
    }
    cbi_model_project(jobs[0].model, projections, count);
}

/* The searches step together, and their candidates on the same model are projected at once. */
static void run_together(batch_member *members, size_t count) {
    batch_job jobs[CBI_MOST_SEARCHES];
    for (size_t i = 0; i < count; i++) {
        jobs[i].search = &members[i].search;
    }
    while (count > 0) {
        size_t active = 0;
        for (size_t i = 0; i < count; i++) {
            cbi_search *search = jobs[i].search;
            if (cbi_search_propose(search) > 0) {
                jobs[active++] =
                    (batch_job){cbi_scan_model(search->scan, search->pending[0]), search};
            }
        }
        count = active;
        qsort(jobs, count, sizeof *jobs, compare_jobs);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && jobs[end].model == jobs[first].model) {
                end++;
            }
            project_together(jobs + first, end - first);
        }
        for (size_t i = 0; i < count; i++) {
            cbi_search_accept(jobs[i].search);
        }
    }
}

static cb_status choose_together(cbi_bound bound, cbi_request *requests, size_t count,
                                 size_t values) {
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(requests->scratch, cbi_values_for(count, sizeof(batch_member)) + values,
                           &arena));
    batch_member *members = cbi_arena_take_items(&arena, count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        const cbi_offer *offer = &requests[i].offer;
        cbi_search_request(&members[i].search, &members[i].scan, bound, &requests[i], offer,
                           cbi_arena_split(&arena, cbi_search_workspace(bound.set, offer)));
    }
    run_together(members, count);
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_answer_from_search(&members[i].search, bound.forced, &requests[i]));
        requests[i].cached = false;
    }
    return CB_OK;
}

/* 0 where stepping together gains nothing. */
static size_t most_together(const cbi_model_set *set) {
    size_t least = set->shared ? CBI_LEAST_SHARED_BATCH_SIZE : CBI_LEAST_BATCH_SIZE;
    size_t most = set->shared ? CBI_ROWS_A_MODEL / CBI_PASS_INPUTS
                              : cbi_min(CBI_ROWS_A_MODEL * set->model_count, CBI_MOST_SEARCHES);
    return cbi_model_set_largest_size(set) >= least ? most : 0;
}

cb_status cbi_choose_by_bound(cbi_bound bound, cbi_request *requests, size_t count) {
    size_t most = count > 1 ? most_together(bound.set) : 0;
    for (size_t first = 0, part = 0; first < count; first += cbi_max(part, 1)) {
        size_t values = 0;
        for (part = 0; part < cbi_min(most, count - first) && values < CBI_MOST_BATCH_VALUES;
             part++) {
            values += cbi_padded(cbi_search_workspace(bound.set, &requests[first + part].offer));
        }
        CBI_TRY(part > 1 ? choose_together(bound, requests + first, part, values)
                         : choose_alone(bound, &requests[first]));
    }
    return CB_OK;
}
