#include "model/sparse.h"

#include <math.h>

#include "model/constants.h"

static void transfer(cbi_archive *archive, cbi_sparse *model) {
    const double most = 1e3 * CB_MAX_MAGNITUDE;
    cbi_archive_real(archive, &model->inflation, 1, 1e18, "inflation");
    cbi_archive_flag(archive, &model->has_rewards);
    cbi_archive_real(archive, &model->count, 0, 1e30, "count of rounds");
    cbi_archive_real(archive, &model->centre, -most, most, "mean reward");
    cbi_archive_real(archive, &model->lowest, -most, most, "lowest reward");
    cbi_archive_real(archive, &model->highest, model->lowest, most, "highest reward");
    cbi_archive_real(archive, &model->unit, 0, most, "unit");
    cbi_archive_real(archive, &model->noise, 0, 1e100, "noise");
    cbi_archive_real(archive, &model->spread, 0, 1e100, "spread");
    cbi_archive_real(archive, &model->trust, 0, 1, "trust");
    cbi_archive_real(archive, &model->trust_precision, 0, 1e200, "trust");
    for (size_t i = 0; i < CBI_POSITION_CLASSES; i++) {
        cbi_archive_real(archive, &model->attention[i].count, 0, 1e30, "attention");
        cbi_archive_real(archive, &model->attention[i].earned, -most, most, "attention");
        cbi_archive_real(archive, &model->attention[i].expected, -most, most, "attention");
    }
}

cb_status cbi_sparse_init(cbi_sparse *model, size_t arm_count, size_t most_bytes,
                          cbi_archive *saved) {
    *model = (cbi_sparse){.inflation = 1, .trust = CBI_FIRST_TRUST};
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

double cbi_sparse_deviation(const cbi_sparse *model) {
    return model->noise > 0 ? model->unit * sqrt(model->noise) : 1;
}

double cbi_sparse_spread(const cbi_sparse *model) {
    return model->spread > 0 ? model->unit * sqrt(model->spread) : 1;
}

float cbi_sparse_prior(const cbi_sparse *model, uint64_t key, const cbi_feature_list *context,
                       const cbi_group *of_context) {
    const float *values = cbi_weights_find(&model->priors, key);
    double groups = (double)context->group_count;
    double first = model->weights.lanes > 1        ? groups / CBI_ARM_PRIOR
                   : of_context == context->groups ? 1 / CBI_CANDIDATE_PRIOR
                                                   : groups / CBI_CROSS_PRIOR;
    return (float)cbi_clamp(values ? values[0] : first, 1 / CBI_MOST_SPARSE_PRIOR,
                            1 / CBI_LEAST_SPARSE_PRIOR);
}

float cbi_sparse_arm_doubt(const cbi_sparse *model, const cbi_feature_list *context,
                           const cbi_group *of_arm) {
    const cbi_group *groups = context->groups;
    float of_own = cbi_sparse_prior(model, cbi_pair_key(groups, of_arm), context, groups);
    float ratio = 1;
    for (const cbi_group *own = groups + 1; own < groups + context->group_count; own++) {
        ratio =
            fmaxf(ratio, of_own / cbi_sparse_prior(model, cbi_pair_key(own, of_arm), context, own));
    }
    return (float)cbi_clamp(CBI_ARM_DOUBT * (ratio - CBI_USUAL_PRIOR_RATIO), 1, CBI_MOST_ARM_DOUBT);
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
    CBI_TRY(cbi_weights_reserve(&model->weights, pairs + groups));
    CBI_TRY(cbi_weights_reserve(&model->priors, 2 * groups));
    double widest = (2 + CBI_RANGE_GROWTH) * (model->highest - model->lowest);
    if (widest > CBI_FLOAT_HEADROOM * model->unit ||
        model->inflation * exp(age) > CBI_FLOAT_HEADROOM) {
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

double cbi_sparse_admit(cbi_sparse *model, double reward) {
    cbi_weights_grow(&model->weights);
    cbi_weights_grow(&model->priors);
    if (!model->has_rewards) {
        model->has_rewards = true;
        model->centre = model->lowest = model->highest = reward;
    }
    double reach = CBI_RANGE_GROWTH * (model->highest - model->lowest);
    reward = reach > 0 ? cbi_clamp(reward, model->lowest - reach, model->highest + reach) : reward;
    model->lowest = fmin(model->lowest, reward);
    model->highest = fmax(model->highest, reward);
    double range = model->highest - model->lowest;
    if (range > CBI_FLOAT_HEADROOM * model->unit) {
        double shrink = model->unit / range;
        if (reach > 0) { /* else every sum is still 0 */
            cbi_weights_scale(&model->weights, shrink, 1);
        }
        model->noise *= shrink * shrink;
        model->spread *= shrink * shrink;
        model->trust_precision *= shrink * shrink;
        model->unit = range;
    }
    return reward;
}

void cbi_sparse_age(cbi_sparse *model, double age) {
    cbi_weights_grow(&model->weights);
    cbi_weights_grow(&model->priors);
    if (age == 0) {
        return;
    }
    double growth = exp(age);
    model->count /= growth;
    model->trust_precision /= growth;
    for (size_t i = 0; i < CBI_POSITION_CLASSES; i++) {
        model->attention[i].count /= growth;
    }
    model->inflation *= growth;
    if (model->inflation > CBI_FLOAT_HEADROOM) {
        cbi_weights_scale(&model->weights, 1 / model->inflation, 1 / model->inflation);
        model->inflation = 1;
    }
}
