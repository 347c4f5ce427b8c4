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
    cbi_archive_real(archive, &model->trust, 0, 1, "trust");
    cbi_archive_real(archive, &model->trust_precision, 0, 1e200, "trust");
    for (size_t i = 0; i < CBI_POSITION_CLASSES; i++) {
        cbi_archive_real(archive, &model->attention[i].count, 0, 1e30, "attention");
        cbi_archive_real(archive, &model->attention[i].earned, -most, most, "attention");
        cbi_archive_real(archive, &model->attention[i].expected, -most, most, "attention");
    }
}

cb_status cbi_sparse_init(cbi_sparse *model, size_t arm_count, size_t most_bytes, double forget,
                          cbi_archive *saved) {
    *model = (cbi_sparse){.forget = forget, .inflation = 1, .trust = 1};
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

float cbi_sparse_prior(const cbi_sparse *model, uint64_t key, size_t group_count) {
    const float *values = cbi_weights_find(&model->priors, key);
    double first = model->weights.lanes > 1 ? CBI_ARM_PRIOR : CBI_CANDIDATE_PRIOR;
    return (float)cbi_clamp(values ? values[0] : (double)group_count / first,
                            1 / CBI_MOST_SPARSE_PRIOR, 1 / CBI_LEAST_SPARSE_PRIOR);
}

/* What a round taught, for each weight to take its share. */
typedef struct lesson {
    cbi_sparse *model;
    double residual, variance, weight;
} lesson;

/* The sums over some weights, and the derivative of the mean by the log of their prior. */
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
    values[1] = (float)(model->forget * values[1] + gradient * gradient);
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
        float prior = cbi_sparse_prior(model, key, round->context->group_count);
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
        float prior = cbi_sparse_prior(model, ~key, round->context->group_count);
        visit_weight(model, ~key, 0, prior * (float)model->inflation, agreement, taught, &agreed);
        if (taught) {
            adapt_prior(taught, ~key, prior, agreed.slope);
        }
    }
    return (sums){crossed.mean + agreed.mean, crossed.variance + agreed.variance, 0};
}

/* Every pair of groups but that of the two constants, which is the centre. */
static sums visit(const cbi_sparse *model, const cbi_sparse_round *round, const lesson *taught) {
    sums total = {0};
    for (size_t a = 0; a < round->candidate->group_count; a++) {
        for (size_t c = a == 0; c < round->context->group_count; c++) {
            sums part = visit_groups(model, round, &round->context->groups[c],
                                     &round->candidate->groups[a], taught);
            total.mean += part.mean;
            total.variance += part.variance;
            if (round->context_parts && !taught) {
                round->context_parts[c] += part.mean;
                round->candidate_parts[a] += part.mean;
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

static double attention_at(const cbi_sparse *model, size_t position) {
    const cbi_attention *seen = &model->attention[class_of(position)];
    if (position == 0 || !(seen->expected > model->lowest)) {
        return 1;
    }
    double ratio = (seen->earned - model->lowest) / (seen->expected - model->lowest);
    double share = seen->count / (seen->count + CBI_ATTENTION_ROUNDS);
    return cbi_clamp(1 + share * (ratio - 1), CBI_LEAST_ATTENTION, 2);
}

/* The dense estimate's distance from the centre. It is no further off than a reward could be. */
static double dense_gap(const cbi_sparse *model, const cbi_sparse_round *round) {
    double range = model->highest - model->lowest;
    return isnan(round->dense) ? 0 : cbi_clamp(round->dense - model->centre, -2 * range, 2 * range);
}

static double estimate(const cbi_sparse *model, const cbi_sparse_round *round, sums total) {
    return model->centre + model->trust * dense_gap(model, round) + model->unit * total.mean;
}

void cbi_sparse_predict(const cbi_sparse *model, const cbi_sparse_round *round, double *mean,
                        double *width) {
    sums total = visit(model, round, NULL);
    double attention = attention_at(model, round->position);
    double top = cbi_clamp(estimate(model, round, total), model->lowest, model->highest);
    *mean = fmin(top - (1 - attention) * (top - model->lowest), model->highest);
    *width =
        attention * cbi_sparse_deviation(model) * sqrt(total.variance + 1 / (model->count + 1));
}

double cbi_sparse_verdict(const cbi_sparse *model, const cbi_feature_list *context,
                          const cbi_group *of_candidate, uint64_t feature) {
    sums total = {0};
    for (const cbi_group *own = context->groups; own < context->groups + context->group_count;
         own++) {
        if (!own->is_sparse) {
            continue;
        }
        float prior =
            cbi_sparse_prior(model, cbi_pair_key(own, of_candidate), context->group_count);
        for (size_t i = own->first; i < own->first + own->count; i++) {
            visit_weight(model, cbi_value_key(context->features[i].key, feature), 0,
                         prior * (float)model->inflation, context->features[i].value, NULL, &total);
        }
    }
    return model->unit * total.mean;
}

cb_status cbi_sparse_reserve(cbi_sparse *model, const cbi_sparse_round *round) {
    size_t pairs = 0, groups = round->context->group_count * round->candidate->group_count;
    CBI_TRY(cbi_sparse_count_pairs(round->context, round->candidate, &pairs));
    CBI_TRY(cbi_weights_reserve(&model->weights, pairs + groups));
    return cbi_weights_reserve(&model->priors, 2 * groups);
}

double cbi_sparse_admit(cbi_sparse *model, double reward) {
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
        cbi_weights_scale(&model->weights, shrink, 1);
        model->noise *= shrink * shrink;
        model->trust_precision *= shrink * shrink;
        model->unit = range;
    }
    return reward;
}

static void observe_position(cbi_sparse *model, size_t position, double reward, double top) {
    cbi_attention *seen = &model->attention[class_of(position)];
    double rate = 2 / (seen->count + 2);
    seen->earned += rate * (reward - seen->earned);
    seen->expected += rate * (cbi_clamp(top, model->lowest, model->highest) - seen->expected);
    seen->count = model->forget * seen->count + 1;
}

/* With attention g, a reward's gain over the lowest has a mean and, for clicks, a variance that are
 * g times the top's. So its gain over g is a round at the top with a weight of g. */
void cbi_sparse_learn(cbi_sparse *model, const cbi_sparse_round *round, double reward,
                      double weight) {
    cbi_weights_grow(&model->weights);
    cbi_weights_grow(&model->priors);
    reward = cbi_sparse_admit(model, reward);
    sums total = visit(model, round, NULL);
    double top = estimate(model, round, total), unit = model->unit > 0 ? model->unit : 1;
    double attention = attention_at(model, round->position);
    double target = reward + (1 / attention - 1) * (reward - model->lowest);
    double reach = 2 * (model->highest - model->lowest) / attention;
    lesson taught = {model, cbi_clamp(target - top, -reach, reach) / unit, total.variance,
                     weight * attention};
    observe_position(model, round->position, reward, top);

    double gap = dense_gap(model, round) / unit;
    double precision = taught.weight / (1 + taught.weight * total.variance);
    model->count = model->forget * model->count + taught.weight;
    model->noise += (precision * taught.residual * taught.residual - model->noise) /
                    cbi_clamp(model->count, 1, CBI_NOISE_ROUNDS);
    visit(model, round, &taught);

    double centre = model->centre + unit * taught.residual * taught.weight / model->count;
    model->centre = cbi_clamp(centre, model->lowest, model->highest);
    if (gap != 0) {
        model->trust_precision = model->forget * model->trust_precision + precision * gap * gap;
        double step = precision * taught.residual * gap /
                      (model->trust_precision + CBI_TRUST_INERTIA * model->noise);
        model->trust = cbi_clamp(model->trust + step, 0, 1);
    }
}

void cbi_sparse_age(cbi_sparse *model) {
    model->inflation /= model->forget;
    if (model->inflation > CBI_FLOAT_HEADROOM) {
        cbi_weights_scale(&model->weights, 1 / model->inflation, 1 / model->inflation);
        model->inflation = 1;
    }
}
