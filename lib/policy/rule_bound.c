/* The upper confidence bound, for one request or a batch. */
#include <stdlib.h>

#include "policy/caution.h"
#include "policy/rules.h"

/* Below these, the triangles stay in cache between single choices, or unpacking one for BLAS
 * costs more than it saves. */
#define LEAST_BATCH_SIZE ((size_t)192)
#define LEAST_BLOCK_ROWS ((size_t)24)

/* Searches that advance together. More would gain nothing, and push their rows out of cache. */
#define MOST_SEARCHES ((size_t)256)

/* Of the choices made while some arm is owed a round. Not all, since its reward may come late. */
#define SURVEY_SHARE 0.25

cb_status cbi_fail_without_scores(void) {
    return CBI_FAIL(CB_ERROR_NUMERIC, "no action has a finite score; the context is too large for "
                                      "this model, so scale it or use adapt=on");
}

static bool is_owed(const cbi_scan *scan, size_t candidate) {
    return cbi_coverage_owes(&scan->bank->coverage, cbi_offer_arm(&scan->offer, candidate));
}

static size_t count_owed(const cbi_scan *scan) {
    size_t count = 0;
    if (scan->bank->surveys && scan->offer.fixed && cbi_coverage_may_owe(&scan->bank->coverage)) {
        for (size_t i = 0; i < scan->offer.count; i++) {
            count += is_owed(scan, i);
        }
    }
    return count;
}

static double chance_of(const cbi_search *search, size_t owed, size_t candidate) {
    double of_bound = cbi_search_is_tied(search, candidate) ? 1 / (double)search->ties : 0;
    if (owed == 0) {
        return of_bound;
    }
    double of_survey = is_owed(search->scan, candidate) ? 1 / (double)owed : 0;
    return (1 - SURVEY_SHARE) * of_bound + SURVEY_SHARE * of_survey;
}

static void survey(const cbi_scan *scan, size_t owed, cbi_request *request) {
    cbi_random random = cbi_random_open(request->random.state, CBI_STREAM_SURVEY, 0);
    if (cbi_random_uniform(&random) < SURVEY_SHARE) {
        size_t left = cbi_random_below(&random, owed), candidate = 0;
        while (!is_owed(scan, candidate) || left-- > 0) {
            candidate++;
        }
        request->candidate = candidate;
        scan->cache->model = NULL;
    }
}

cb_status cbi_answer_from_search(const cbi_search *search, cbi_request *request) {
    if (search->best == SIZE_MAX) {
        return cbi_fail_without_scores();
    }
    size_t owed = request->explore ? count_owed(search->scan) : 0;
    request->candidate = search->best;
    if (owed > 0) {
        survey(search->scan, owed, request);
    }
    request->round.probability = request->explore ? chance_of(search, owed, request->candidate) : 1;
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    request->cached = true;
    for (size_t i = 0; request->distribution && i < request->offer.count; i++) {
        request->distribution[i] = chance_of(search, owed, i);
    }
    return CB_OK;
}

cb_status cbi_choose_by_bound(const cbi_bank *bank, double beta, cbi_request *request) {
    CBI_TRY(cbi_array_reserve(request->scratch, cbi_search_workspace(bank, &request->offer)));
    double *workspace = request->scratch->data;
    cbi_scan scan;
    cbi_search search;
    cbi_scan_open(&scan, bank, 0, request->context, &request->offer, &workspace);
    cbi_discount_unknown(&scan, request, workspace);
    cbi_search_begin(&search, &scan, 1, beta, request->random, workspace);
    cbi_search_run(&search);
    return cbi_answer_from_search(&search, request);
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
                           cbi_projection *const *projections, bool whitened, double *workspace) {
    cbi_matrix outputs = cbi_matrix_take(&workspace, inputs.rows, triangle->size);
    cbi_triangle_apply_block(triangle, inputs, outputs, workspace);
    for (size_t i = 0; i < inputs.rows; i++) {
        double *to = whitened ? projections[i]->whitened : projections[i]->posterior;
        cbi_copy(to, cbi_matrix_row(outputs, i), triangle->size);
        cbi_zero(to + triangle->size, outputs.stride - triangle->size);
    }
}

static void project_together(const batch_job *jobs, size_t job_count, double *workspace) {
    const cbi_model *model = jobs[0].model;
    cbi_projection *projections[MOST_SEARCHES * CBI_PASS_INPUTS];
    size_t count = 0;
    for (size_t i = 0; i < job_count; i++) {
        for (size_t j = 0; j < jobs[i].search->pending_count; j++) {
            projections[count++] = jobs[i].search->projections[j];
        }
    }
    if (count < LEAST_BLOCK_ROWS) {
        cbi_model_project(model, projections, count);
        return;
    }
    cbi_matrix inputs = cbi_matrix_take(&workspace, count, model->size);
    for (size_t i = 0; i < count; i++) {
        cbi_copy(cbi_matrix_row(inputs, i), projections[i]->row, model->size);
    }
    apply_to_block(&model->whitener, inputs, projections, true, workspace);
    apply_to_block(&model->ridge.factor, inputs, projections, false, workspace);
}

/* The searches step together, and their candidates on the same model are projected at once. */
static void run_together(batch_member *members, size_t count, double *workspace) {
    batch_job jobs[MOST_SEARCHES];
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
            project_together(jobs + first, end - first, workspace);
        }
        for (size_t i = 0; i < count; i++) {
            cbi_search_accept(jobs[i].search);
        }
    }
}

/* The first request's scratch also holds what the searches share. */
static cb_status choose_together(const cbi_bank *bank, double beta, cbi_request *requests,
                                 size_t count, size_t largest) {
    size_t first_own = cbi_search_workspace(bank, &requests[0].offer);
    size_t shared = cbi_values_for(count, sizeof(batch_member)) +
                    2 * cbi_matrix_workspace(count * CBI_PASS_INPUTS, largest) +
                    cbi_triangle_block_workspace(largest);
    CBI_TRY(cbi_array_reserve(requests[0].scratch, first_own + shared));
    double *workspace = requests[0].scratch->data + first_own;
    batch_member *members = cbi_take_items(&workspace, count, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(
            cbi_array_reserve(requests[i].scratch, cbi_search_workspace(bank, &requests[i].offer)));
        double *own = requests[i].scratch->data;
        cbi_scan_open(&members[i].scan, bank, 0, requests[i].context, &requests[i].offer, &own);
        cbi_search_begin(&members[i].search, &members[i].scan, 1, beta, requests[i].random, own);
    }
    run_together(members, count, workspace);
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_answer_from_search(&members[i].search, &requests[i]));
    }
    return CB_OK;
}

cb_status cbi_choose_many_by_bound(const cbi_bank *bank, double beta, cbi_request *requests,
                                   size_t count) {
    size_t largest = cbi_bank_largest_size(bank);
    size_t step = largest < LEAST_BATCH_SIZE ? 1 : MOST_SEARCHES;
    for (size_t first = 0; first < count; first += step) {
        size_t part = cbi_min(step, count - first);
        CBI_TRY(part == 1 ? cbi_choose_by_bound(bank, beta, &requests[first])
                          : choose_together(bank, beta, requests + first, part, largest));
    }
    return CB_OK;
}
