#include "engine/anchor.h"

#include <math.h>

/* The level of demand does not move the best price, but an error in it would pass for a slope. So
 * an id's weight gains this variance a round, and follows what the model misses. It gains half as
 * much where a round holds the second amount of information. */
static const double LEVEL_DRIFT = 0.015, HALF_DRIFT_INFORMATION = 5;

static uint64_t key_of(const cbi_feature *feature) {
    return cbi_value_key(feature->key, UINT64_C(0x726f68636e61));
}

static bool is_id(const cbi_group *group) {
    return group->is_sparse && !group->is_text && group->kind == CBI_GROUP_TOKENS &&
           group->count == 1;
}

cbi_anchor cbi_anchor_of(const cbi_sparse *model, const cbi_feature_list *context) {
    cbi_anchor anchor = {0};
    for (const cbi_group *group = context->groups; group < context->groups + context->group_count;
         group++) {
        const float *values =
            is_id(group)
                ? cbi_weights_find(&model->weights, key_of(&context->features[group->first]))
                : NULL;
        anchor.input += values ? values[0] / model->inflation : 0;
        anchor.share += values ? values[1] / model->inflation : 0;
    }
    return (cbi_anchor){cbi_clamp(anchor.input, -3, 3), fmin(anchor.share, 1)};
}

cb_status cbi_anchor_reserve(cbi_sparse *model, const cbi_feature_list *context) {
    for (size_t i = 0; i < context->group_count; i++) {
        const cbi_group *group = &context->groups[i];
        CBI_TRY(is_id(group)
                    ? cbi_weights_own(&model->weights, key_of(&context->features[group->first]))
                    : CB_OK);
    }
    return CB_OK;
}

/* An id's weight of its own, in the terms of weight_table.h. */
typedef struct level {
    float *values;
    double prior, mean;
} level;

static level claim_level(cbi_sparse *model, const cbi_sparse_round *round, const cbi_group *group) {
    const cbi_group *constant = round->candidate->groups;
    double prior = model->inflation * cbi_sparse_prior(model, cbi_pair_key(group, constant),
                                                       round->context, group, constant);
    float *values = cbi_weights_claim(
        &model->weights, cbi_value_key(round->context->features[group->first].key,
                                       round->candidate->features[constant->first].key));
    return (level){values, prior, values[0] / (prior + values[1])};
}

static void set_mean(level own, double mean) {
    own.values[0] = (float)cbi_clamp(mean * (own.prior + own.values[1]), -1e36, 1e36);
}

/* The weight moves with the anchor, so that no score changes. */
static void move_anchor(cbi_sparse *model, const cbi_sparse_round *round, const cbi_group *group,
                        cbi_anchor_move move) {
    level own = claim_level(model, round, group);
    double variance = model->scale * model->scale * model->inflation / (own.prior + own.values[1]);
    double curvature = move.step.curvature;
    double gain = variance * curvature / (1 + curvature * fmax(move.variance, variance));
    set_mean(own, own.mean + gain * move.rise / model->scale);
    float *values =
        cbi_weights_claim(&model->weights, key_of(&round->context->features[group->first]));
    values[0] += (float)(model->inflation * gain * move.gap.input);
    values[1] += (float)(model->inflation * gain * move.gap.share);
}

static void let_drift(cbi_sparse *model, const cbi_sparse_round *round, const cbi_group *group,
                      double information) {
    level own = claim_level(model, round, group);
    double drift = LEVEL_DRIFT * information / (information + HALF_DRIFT_INFORMATION) /
                   (model->scale * model->scale * model->inflation);
    own.values[1] = (float)(own.values[1] / (1 + drift * own.values[1]));
    set_mean(own, own.mean);
}

void cbi_anchor_learn(cbi_sparse *model, const cbi_sparse_round *round, cbi_anchor_move move,
                      double kept) {
    const cbi_group *groups = round->context->groups;
    cbi_weights_grow(&model->weights);
    for (size_t i = 0; i < round->context->group_count; i++) {
        if (is_id(&groups[i])) {
            move_anchor(model, round, &groups[i], move);
        }
    }
    cbi_sparse_learn(model, round, move.step, move.variance, kept);
    for (size_t i = 0; i < round->context->group_count; i++) {
        if (is_id(&groups[i])) {
            let_drift(model, round, &groups[i], move.step.curvature);
        }
    }
}
