/* One round of the sparse model: its estimate, and learning from it. */
#include <math.h>

#include "model/constants.h"
#include "model/sparse.h"

/* What a round taught, for each weight to take its share. */
typedef struct lesson {
    cbi_sparse *model;
    double residual, variance, weight;
} lesson;

/* The sums over some weights, and the derivative of the mean by the log of their prior. */
typedef struct sums {
    double mean, variance, slope;
} sums;

/* The sums over a round. Its plain part is that of the fields which the dense model sees too. */
typedef struct totals {
    double mean, variance, plain_mean;
    double plain_variance, sparse_variance; /* without the context's own weights */
} totals;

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
        double others = taught->variance > variance ? taught->variance - variance : 0;
        double gain = model->inflation * value * taught->weight / (1 + taught->weight * others);
        own[lane] += (float)(gain * (taught->residual + value * weight.mean));
        own[model->weights.lanes + lane] += (float)(gain * value);
    }
}

static void adapt_prior(const lesson *taught, uint64_t key, float prior, double slope) {
    cbi_sparse *model = taught->model;
    double gradient = taught->residual * slope * prior * taught->weight /
                      (model->noise * (1 + taught->weight * taught->variance));
    gradient = model->noise > 0 ? cbi_clamp(gradient, -1e3, 1e3) : 0;
    float *values = cbi_weights_claim(&model->priors, key);
    values[1] = (float)((1 - 1 / CBI_PRIOR_ROUNDS) * values[1] + gradient * gradient);
    double step = CBI_PRIOR_STEP * gradient / sqrt(values[1] + CBI_PRIOR_INERTIA);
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
        float prior = cbi_sparse_prior(model, key, round->context, of_context);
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
        float prior = cbi_sparse_prior(model, ~key, round->context, of_context);
        visit_weight(model, ~key, 0, prior * (float)model->inflation, agreement, taught, &agreed);
        if (taught) {
            adapt_prior(taught, ~key, prior, agreed.slope);
        }
    }
    return (sums){crossed.mean + agreed.mean, crossed.variance + agreed.variance, 0};
}

/* Every pair of groups but that of the two constants, which is the centre. Among arms a text has no
 * weights of its own: they would take up what a failure tells against the arm that was tried. */
static totals visit(const cbi_sparse *model, const cbi_sparse_round *round, const lesson *taught) {
    totals total = {0};
    for (size_t a = 0; a < round->candidate->group_count; a++) {
        for (size_t c = a == 0; c < round->context->group_count; c++) {
            const cbi_group *own = &round->context->groups[c];
            if (a == 0 && own->is_text && model->weights.lanes > 1) {
                continue;
            }
            sums part = visit_groups(model, round, own, &round->candidate->groups[a], taught);
            total.mean += part.mean;
            total.variance += part.variance;
            total.plain_mean += own->is_sparse ? 0 : part.mean;
            total.plain_variance += a > 0 && !own->is_sparse ? part.variance : 0;
            total.sparse_variance += a > 0 && own->is_sparse ? part.variance : 0;
            if (round->context_parts && !taught) {
                double share = own->is_sparse || isnan(round->dense) ? 1 : 1 - model->trust;
                round->context_parts[c] += share * part.mean;
                round->candidate_parts[a] += share * part.mean;
            }
        }
    }
    return total;
}

static size_t class_of(size_t position) {
    size_t halvings = 0;
    for (; position > 16; position /= 2) {
        halvings++;
    }
    return halvings > 0 ? cbi_min(16 + halvings, CBI_POSITION_CLASSES - 1) : position;
}

/* The first guess is low, since an item that is overrated for it rises and is then judged fairly.
 */
static double attention_at(const cbi_sparse *model, size_t position) {
    const cbi_attention *seen = &model->attention[class_of(position)];
    double guess = 1 / (double)(position + 1), expected = seen->expected - model->lowest;
    if (position == 0 || !(expected > 0)) {
        return fmax(guess, CBI_LEAST_ATTENTION);
    }
    double inertia = CBI_ATTENTION_INERTIA * (model->highest - model->lowest);
    double earned = seen->count * (seen->earned - model->lowest) + inertia * guess;
    return cbi_clamp(earned / (seen->count * expected + inertia), CBI_LEAST_ATTENTION, 2);
}

/* How far the dense estimate is from this model's own for the same fields. It is no further off
 * than a reward could be. */
static double dense_gap(const cbi_sparse *model, const cbi_sparse_round *round, totals total) {
    double range = model->highest - model->lowest;
    double own = model->centre + model->unit * total.plain_mean;
    return isnan(round->dense) ? 0 : cbi_clamp(round->dense - own, -2 * range, 2 * range);
}

void cbi_sparse_predict(const cbi_sparse *model, const cbi_sparse_round *round, double *mean,
                        double *width) {
    totals total = visit(model, round, NULL);
    double attention = attention_at(model, round->position);
    double top = cbi_clamp(model->centre + model->unit * total.mean +
                               model->trust * dense_gap(model, round, total),
                           model->lowest, model->highest);
    *mean = fmin(top - (1 - attention) * (top - model->lowest), model->highest);
    *width =
        attention * cbi_sparse_deviation(model) * sqrt(total.variance + 1 / (model->count + 1));
}

void cbi_sparse_blend(const cbi_sparse *model, const cbi_sparse_round *round, double *shift,
                      double *variance) {
    totals total = visit(model, round, NULL);
    *shift = model->trust * dense_gap(model, round, total);
    if (model->weights.lanes > 1) {
        const cbi_group *of_arm = &round->candidate->groups[1];
        total.plain_variance +=
            (cbi_sparse_arm_doubt(model, round->context, of_arm) - 1) *
            visit_groups(model, round, round->context->groups, of_arm, NULL).variance;
    }
    *variance =
        total.sparse_variance + (1 - model->trust) * (1 - model->trust) * total.plain_variance;
}

double cbi_sparse_verdict(const cbi_sparse *model, const cbi_feature_list *context,
                          const cbi_group *of_candidate, uint64_t feature) {
    sums total = {0};
    for (const cbi_group *own = context->groups; own < context->groups + context->group_count;
         own++) {
        if (!own->is_sparse) {
            continue;
        }
        float prior = cbi_sparse_prior(model, cbi_pair_key(own, of_candidate), context, own);
        for (size_t i = own->first; i < own->first + own->count; i++) {
            visit_weight(model, cbi_value_key(context->features[i].key, feature), 0,
                         prior * (float)model->inflation, context->features[i].value, NULL, &total);
        }
    }
    return model->unit * total.mean;
}

static void observe_position(cbi_sparse *model, size_t position, double reward, double top,
                             double weight) {
    cbi_attention *seen = &model->attention[class_of(position)];
    double rate = 2 * weight / (seen->count + 2 * weight);
    seen->earned += rate * (reward - seen->earned);
    seen->expected += rate * (cbi_clamp(top, model->lowest, model->highest) - seen->expected);
    seen->count += weight;
}

/* The regression of this model's residuals on the gap, in which late rounds count most. */
static void adapt_trust(cbi_sparse *model, double residual, double gap, double precision) {
    model->trust_precision += precision * gap * gap - model->trust_precision / CBI_TRUST_ROUNDS;
    double step = precision * (residual - model->trust * gap) * gap /
                  (model->trust_precision + CBI_TRUST_INERTIA * model->noise);
    model->trust = cbi_clamp(model->trust + step, 0, 1);
}

/* With attention g, a reward's gain over the lowest has a mean and, for clicks, a variance that are
 * g times the top's. So its gain over g is a round at the top with a weight of g. */
void cbi_sparse_learn(cbi_sparse *model, const cbi_sparse_round *round, double reward,
                      double weight) {
    reward = cbi_sparse_admit(model, reward);
    totals total = visit(model, round, NULL);
    double top = model->centre + model->unit * total.mean, unit = model->unit > 0 ? model->unit : 1;
    double gap = dense_gap(model, round, total);
    double attention = attention_at(model, round->position);
    double target = reward + (1 / attention - 1) * (reward - model->lowest);
    double reach = 2 * (model->highest - model->lowest) / attention;
    lesson taught = {model, cbi_clamp(target - top, -reach, reach) / unit, total.variance,
                     weight * attention};
    observe_position(model, round->position, reward, top + model->trust * gap, weight);

    double precision = attention / (1 + attention * total.variance);
    model->count += taught.weight;
    double rate = fmin(weight / fmin(model->count, CBI_NOISE_ROUNDS), 1);
    double from_centre = cbi_clamp(target - model->centre, -reach, reach) / unit;
    model->noise += rate * (precision * taught.residual * taught.residual - model->noise);
    model->spread += rate * (attention * from_centre * from_centre - model->spread);
    visit(model, round, &taught);

    double centre = model->centre + unit * taught.residual * taught.weight / model->count;
    model->centre = cbi_clamp(centre, model->lowest, model->highest);
    if (gap != 0) {
        adapt_trust(model, taught.residual, gap / unit, weight * precision);
    }
}
