/* One round of the sparse term: its part in the score, and learning from it. */
#include <math.h>

#include "engine/sparse.h"

/* AdaGrad on the logarithm of each prior: its first step. */
static const double PRIOR_STEP = 0.8;

/* The squared gradient below which steps are shorter, so that a prior is not moved before its
 * weights have said anything. */
static const double PRIOR_INERTIA = 0.02;

/* Rounds over which those squares are summed, so that a prior can still move late in a long run. */
static const double PRIOR_ROUNDS = 50000;

/* What a round taught, in the weights' unit, for each weight to take its share. */
typedef struct lesson {
    cbi_sparse *model;
    double pull, curvature, variance;
    float kept;
} lesson;

/* The sums over some weights, and the derivative of the mean by the logarithm of their prior. */
typedef struct sums {
    double mean, variance, slope;
} sums;

/* The other weights' variance acts on this one as more noise. */
static void visit_weight(const cbi_sparse *model, uint64_t key, size_t lane, float prior,
                         double value, const lesson *taught, sums *total) {
    float *own = taught ? cbi_weights_claim(&taught->model->weights, key) : NULL;
    cbi_moments weight = cbi_weight_posterior(
        model, taught ? own : cbi_weights_find(&model->weights, key), lane, prior);
    double variance = value * value * weight.variance;
    total->mean += value * weight.mean;
    total->variance += variance;
    total->slope += value * weight.mean * weight.variance;
    if (taught) {
        double others = fmax(taught->variance - variance, 0);
        double gained = value * value * taught->curvature / (1 + taught->curvature * others);
        double moved = gained * weight.mean + (1 + gained * weight.variance) * value * taught->pull;
        float *precision = own + model->weights.lanes;
        own[lane] =
            (float)cbi_clamp(taught->kept * own[lane] + model->inflation * moved, -1e36, 1e36);
        precision[lane] =
            (float)fmin(taught->kept * precision[lane] + model->inflation * gained, 1e36);
    }
}

static void adapt_prior(const lesson *taught, uint64_t key, float prior, double slope) {
    double gradient = cbi_clamp(taught->pull * slope * prior, -1e3, 1e3);
    float *values = cbi_weights_claim(&taught->model->priors, key);
    values[1] = (float)((1 - 1 / PRIOR_ROUNDS) * values[1] + gradient * gradient);
    double step = PRIOR_STEP * gradient / sqrt(values[1] + PRIOR_INERTIA);
    values[0] = (float)(prior * (2 - step) / (2 + step)); /* exp(-step), to second order */
}

static sums visit_groups(const cbi_sparse *model, const cbi_sparse_round *round,
                         const cbi_group *of_context, const cbi_group *of_candidate,
                         const lesson *taught) {
    const cbi_feature *context = round->context->features + of_context->first;
    const cbi_feature *candidate = round->candidate->features + of_candidate->first;
    uint64_t key = cbi_pair_key(of_context, of_candidate);
    sums crossed = {0}, agreed = {0};
    if (cbi_groups_cross(of_context, of_candidate)) {
        float prior = cbi_sparse_prior(model, key, round->context, of_context, of_candidate);
        for (size_t a = 0; a < of_candidate->count; a++) {
            for (size_t c = 0; c < of_context->count; c++) {
                visit_weight(model, cbi_value_key(context[c].key, candidate[a].key),
                             candidate[a].lane, prior * (float)model->inflation,
                             context[c].value * candidate[a].value, taught, &crossed);
            }
        }
        if (taught) {
            adapt_prior(taught, key, prior, crossed.slope);
        }
    }
    float agreement = cbi_agreement(round->context, of_context, round->candidate, of_candidate);
    if (agreement != 0) {
        float prior = cbi_sparse_prior(model, ~key, round->context, of_context, of_candidate);
        visit_weight(model, ~key, 0, prior * (float)model->inflation, agreement, taught, &agreed);
        if (taught) {
            adapt_prior(taught, ~key, prior, agreed.slope);
        }
    }
    return (sums){crossed.mean + agreed.mean, crossed.variance + agreed.variance, 0};
}

/* Among arms a text has no weights of its own: they would take up what a failure tells against the
 * arm that was tried. */
static cbi_moments visit(const cbi_sparse *model, const cbi_sparse_round *round, lesson *taught,
                         double kept) {
    sums total = {0};
    for (size_t a = 0; a < round->candidate->group_count; a++) {
        for (size_t c = a == 0; c < round->context->group_count; c++) {
            const cbi_group *own = &round->context->groups[c];
            if (a == 0 && own->is_text && model->weights.lanes > 1) {
                continue;
            }
            if (taught) {
                taught->kept = a > 0 ? (float)kept : 1;
            }
            sums part = visit_groups(model, round, own, &round->candidate->groups[a], taught);
            total.mean += part.mean;
            total.variance += part.variance;
            if (round->context_parts) {
                round->context_parts[c] += model->scale * part.mean;
                round->candidate_parts[a] += model->scale * part.mean;
            }
        }
    }
    return (cbi_moments){(float)total.mean, (float)total.variance};
}

cbi_moments cbi_sparse_predict(const cbi_sparse *model, const cbi_sparse_round *round) {
    return visit(model, round, NULL, 1);
}

void cbi_sparse_learn(cbi_sparse *model, const cbi_sparse_round *round, cbi_likelihood_step step,
                      double variance, double kept) {
    double square = model->scale * model->scale;
    cbi_weights_grow(&model->weights);
    cbi_weights_grow(&model->priors);
    visit(model, round,
          &(lesson){model, model->scale * step.pull, square * step.curvature, variance / square, 1},
          kept);
}
