#include "engine/sparse.h"

#include <math.h>

/* Where priors start, as shares of the usual variance: of a field with an arm; of a candidate's
 * field alone; of a context's id alone; and of the two together. The first and the last are shared
 * among the context's fields. Most crosses mean nothing, so they start low. */
static const double ARM_PRIOR = 0.5, CANDIDATE_PRIOR = 0.06, CONTEXT_PRIOR = 0.1,
                    CROSS_PRIOR = 0.04;

/* The shares between which priors stay. */
static const double LEAST_PRIOR = 1e-5, MOST_PRIOR = 100;

/* A candidate's own stays above this, or many that are alike would hide the one that is not. */
static const double LEAST_CANDIDATE_PRIOR = 0.007;

/* The usual variance of a score, by likelihood. */
static const double USUAL_VARIANCES[] = {
    [CBI_GAUSSIAN] = 1, [CBI_BERNOULLI] = 8, [CBI_POISSON] = 3, [CBI_GAMMA] = 1};

/* Floats hold the weights, so their scale and their inflation stay within this factor of 1. */
static const double FLOAT_HEADROOM = 1e6;

static void transfer(cbi_archive *archive, cbi_sparse *model) {
    cbi_archive_real(archive, &model->inflation, 1, FLOAT_HEADROOM, "inflation");
    cbi_archive_real(archive, &model->scale, 1 / FLOAT_HEADROOM, FLOAT_HEADROOM, "scale");
    cbi_archive_real(archive, &model->usual, 1e-13, 1e14, "scale");
}

cb_status cbi_sparse_init(cbi_sparse *model, size_t arm_count, size_t most_bytes,
                          cbi_archive *saved) {
    *model = (cbi_sparse){.inflation = 1, .scale = 1, .usual = 1};
    size_t lanes = arm_count > 0 ? cbi_min(arm_count + 1, CBI_MOST_LANES) : 1;
    if (saved) {
        cbi_archive_size(saved, &lanes, CBI_MOST_LANES, "count of lanes");
        cbi_archive_check(saved, lanes > 0 && (lanes > 1) == (arm_count > 0), "count of lanes");
        transfer(saved, model);
        CBI_TRY(saved->status);
    }
    CBI_TRY(cbi_weights_init(&model->weights, lanes, most_bytes - most_bytes / 16, saved));
    return cbi_weights_init(&model->priors, 1, most_bytes / 16, saved);
}

void cbi_sparse_save(const cbi_sparse *model, cbi_archive *archive) {
    cbi_archive_size(archive, &(size_t){model->weights.lanes}, CBI_MOST_LANES, "count of lanes");
    transfer(archive, (cbi_sparse *)model);
    cbi_weights_save(&model->weights, archive);
    cbi_weights_save(&model->priors, archive);
}

void cbi_sparse_release(cbi_sparse *model) {
    cbi_weights_release(&model->weights);
    cbi_weights_release(&model->priors);
}

size_t cbi_sparse_memory(const cbi_sparse *model) {
    return cbi_weights_memory(&model->weights) + cbi_weights_memory(&model->priors);
}

void cbi_sparse_rescale(cbi_sparse *model, const cbi_likelihood *likelihood, double growth) {
    growth = model->weights.count > 0 ? growth : 1;
    model->scale = cbi_clamp(model->scale * growth, 1 / FLOAT_HEADROOM, FLOAT_HEADROOM);
    model->usual = USUAL_VARIANCES[likelihood->kind] / (model->scale * model->scale);
}

float cbi_sparse_prior(const cbi_sparse *model, uint64_t key, const cbi_feature_list *context,
                       const cbi_group *of_context, const cbi_group *of_candidate) {
    const float *values = cbi_weights_find(&model->priors, key);
    double groups = (double)context->group_count;
    double first = model->weights.lanes > 1        ? groups / ARM_PRIOR
                   : of_context == context->groups ? 1 / CANDIDATE_PRIOR
                   : of_candidate->kind == CBI_GROUP_CONSTANT && !of_context->is_text
                       ? 1 / CONTEXT_PRIOR
                       : groups / CROSS_PRIOR;
    double least = model->weights.lanes == 1 && of_context == context->groups
                       ? LEAST_CANDIDATE_PRIOR
                       : LEAST_PRIOR;
    return (float)(cbi_clamp(values ? values[0] * model->usual : first, 1 / MOST_PRIOR, 1 / least) /
                   model->usual);
}

cb_status cbi_sparse_count_pairs(const cbi_feature_list *context, const cbi_feature_list *candidate,
                                 size_t *count) {
    uint64_t pairs = 0;
    for (size_t a = 0; a < candidate->group_count; a++) {
        const cbi_group *own = &candidate->groups[a];
        for (size_t c = 0; c < context->group_count; c++) {
            const cbi_group *other = &context->groups[c];
            pairs += cbi_groups_cross(other, own) ? (uint64_t)other->count * own->count : 0;
        }
    }
    *count = (size_t)pairs;
    return pairs <= CB_MAX_PAIRS
               ? CB_OK
               : CBI_FAIL(
                     CB_ERROR_LIMIT,
                     "the context's %zu features and a candidate's %zu make more than %d pairs",
                     context->count, candidate->count, CB_MAX_PAIRS);
}

static cb_status own_pairs(cbi_sparse *model, const cbi_sparse_round *round,
                           const cbi_group *of_context, const cbi_group *of_candidate) {
    const cbi_feature *context = round->context->features + of_context->first;
    const cbi_feature *candidate = round->candidate->features + of_candidate->first;
    uint64_t key = cbi_pair_key(of_context, of_candidate);
    CBI_TRY(cbi_weights_own(&model->priors, key));
    CBI_TRY(cbi_weights_own(&model->priors, ~key));
    CBI_TRY(of_context->kind == of_candidate->kind ? cbi_weights_own(&model->weights, ~key)
                                                   : CB_OK);
    for (size_t a = 0; a < of_candidate->count && cbi_groups_cross(of_context, of_candidate); a++) {
        for (size_t c = 0; c < of_context->count; c++) {
            CBI_TRY(
                cbi_weights_own(&model->weights, cbi_value_key(context[c].key, candidate[a].key)));
        }
    }
    return CB_OK;
}

cb_status cbi_sparse_reserve(cbi_sparse *model, const cbi_sparse_round *round, double age) {
    size_t pairs = 0,
           groups = round ? round->context->group_count * round->candidate->group_count : 0;
    CBI_TRY(round ? cbi_sparse_count_pairs(round->context, round->candidate, &pairs) : CB_OK);
    CBI_TRY(cbi_weights_reserve(&model->weights, pairs + 2 * groups));
    CBI_TRY(cbi_weights_reserve(&model->priors, 2 * groups));
    if (model->inflation * exp(age) > FLOAT_HEADROOM) {
        CBI_TRY(cbi_weights_own_all(&model->weights));
    }
    bool shares = model->weights.pages->borrowed > 0 || model->priors.pages->borrowed > 0;
    for (size_t a = 0; shares && round && a < round->candidate->group_count; a++) {
        for (size_t c = 0; c < round->context->group_count; c++) {
            CBI_TRY(
                own_pairs(model, round, &round->context->groups[c], &round->candidate->groups[a]));
        }
    }
    return CB_OK;
}

void cbi_sparse_age(cbi_sparse *model, double age) {
    cbi_weights_grow(&model->weights);
    cbi_weights_grow(&model->priors);
    if (age == 0) {
        return;
    }
    model->inflation *= exp(age);
    if (model->inflation > FLOAT_HEADROOM) {
        cbi_weights_scale(&model->weights, 1 / model->inflation, 1 / model->inflation);
        model->inflation = 1;
    }
}
