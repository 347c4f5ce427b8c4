/* The upper confidence bound, for one request or a batch. */
#include <stdlib.h>

#include "select/exploit_penalty.h"
#include "select/rules.h"

#include "select/constants.h"

cb_status cbi_fail_without_scores(void) {
    return CBI_FAIL(CB_ERROR_NUMERIC, "no action has a finite score; the context is too large for "
                                      "this model, so scale it or use adapt=on");
}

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

static void apply_to_block(const cbi_triangle *triangle, cbi_matrix inputs,
                           cbi_projection *const *projections, bool whitened, cbi_arena arena) {
    cbi_matrix outputs = cbi_matrix_take(&arena, inputs.rows, triangle->size);
    cbi_triangle_apply_block(triangle, inputs, outputs,
                             cbi_arena_take(&arena, cbi_triangle_block_workspace(triangle->size)));
    for (size_t i = 0; i < inputs.rows; i++) {
        double *to = whitened ? projections[i]->whitened : projections[i]->posterior;
        cbi_copy(to, cbi_matrix_row(outputs, i), triangle->size);
        cbi_zero(to + triangle->size, outputs.stride - triangle->size);
    }
}

static void project_together(const batch_job *jobs, size_t job_count, cbi_arena arena) {
    const cbi_model *model = jobs[0].model;
    cbi_projection *projections[CBI_MOST_SEARCHES * CBI_PASS_INPUTS];
    size_t count = 0;
    for (size_t i = 0; i < job_count; i++) {
        for (size_t j = 0; j < jobs[i].search->pending_count; j++) {
            projections[count++] = jobs[i].search->projections[j];
        }
    }
    if (count < CBI_LEAST_BLOCK_ROWS) {
        cbi_model_project(model, projections, count);
        return;
    }
    cbi_matrix inputs = cbi_matrix_take(&arena, count, model->size);
    for (size_t i = 0; i < count; i++) {
        cbi_copy(cbi_matrix_row(inputs, i), projections[i]->row, model->size);
    }
    apply_to_block(&model->whitener, inputs, projections, true, arena);
    apply_to_block(&model->ridge.factor, inputs, projections, false, arena);
}

/* The searches step together, and their candidates on the same model are projected at once. */
static void run_together(batch_member *members, size_t count, cbi_arena arena) {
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
            project_together(jobs + first, end - first, arena);
        }
        for (size_t i = 0; i < count; i++) {
            cbi_search_accept(jobs[i].search);
        }
    }
}

/* The first request's scratch also holds what the searches share. */
static cb_status choose_together(cbi_bound bound, cbi_request *requests, size_t count,
                                 size_t largest) {
    size_t first_own = cbi_search_workspace(bound.set, &requests[0].offer);
    size_t shared = cbi_values_for(count, sizeof(batch_member)) +
                    2 * cbi_matrix_workspace(count * CBI_PASS_INPUTS, largest) +
                    cbi_triangle_block_workspace(largest);
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(requests[0].scratch, first_own + shared, &arena));
    cbi_arena own = cbi_arena_split(&arena, first_own);
    batch_member *members = cbi_arena_take_items(&arena, count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        const cbi_offer *offer = &requests[i].offer;
        CBI_TRY(i > 0 ? cbi_arena_open(requests[i].scratch, cbi_search_workspace(bound.set, offer),
                                       &own)
                      : CB_OK);
        cbi_search_request(&members[i].search, &members[i].scan, bound, &requests[i], offer, own);
    }
    run_together(members, count, arena);
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_answer_from_search(&members[i].search, bound.forced, &requests[i]));
    }
    return CB_OK;
}

cb_status cbi_choose_by_bound(cbi_bound bound, cbi_request *requests, size_t count) {
    size_t largest = count > 1 ? cbi_model_set_largest_size(bound.set) : 0;
    size_t step = largest < CBI_LEAST_BATCH_SIZE ? 1 : CBI_MOST_SEARCHES;
    for (size_t first = 0; first < count; first += step) {
        size_t part = cbi_min(step, count - first);
        CBI_TRY(part == 1 ? choose_alone(bound, &requests[first])
                          : choose_together(bound, requests + first, part, largest));
    }
    return CB_OK;
}
