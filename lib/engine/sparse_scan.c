#include <math.h>

#include "engine/sparse.h"

/* Scores and priors are kept in caches, whose sizes change no result. */
enum { MOST_SCORES = 4096, ROWS = 32, MOST_PREFETCHED = 16 };

/* A pair of two ids seldom comes again, so little is gained by exploring it. Its variance counts
 * for this share. */
static const float RARE_PAIR_SHARE = 0.1F;

typedef struct cbi_known_score {
    uint64_t key;
    cbi_moments score;
} known_score;

/* For one group of the context and one of a candidate. */
typedef struct cbi_prior_pair {
    float prior; /* inflated */
    bool knows_agreement;
    cbi_moments agreement;
} prior_pair;

float cbi_agreement(const cbi_feature_list *context, const cbi_group *of_context,
                    const cbi_feature_list *candidate, const cbi_group *of_candidate) {
    const cbi_feature *left = context->features + of_context->first;
    const cbi_feature *right = candidate->features + of_candidate->first;
    float sum = 0;
    if (of_context->kind == CBI_GROUP_TOKENS && of_candidate->kind == CBI_GROUP_TOKENS) {
        for (size_t i = 0, j = 0; i < of_context->count && j < of_candidate->count;) {
            uint64_t own = left[i].token, other = right[j].token;
            sum += own == other ? left[i].value * right[j].value : 0;
            i += own <= other;
            j += own >= other;
        }
    } else if (of_context->kind == CBI_GROUP_VECTOR && of_candidate->kind == CBI_GROUP_VECTOR &&
               of_context->count == of_candidate->count) {
        for (size_t i = 0; i < of_context->count; i++) {
            sum += left[i].value * right[i].value;
        }
        sum *= sqrtf((float)of_context->count);
    }
    return sum;
}

static size_t score_count(size_t features) {
    size_t count = 16;
    while (count < 2 * features && count < MOST_SCORES) {
        count *= 2;
    }
    return count;
}

size_t cbi_sparse_scan_workspace(size_t context_bound, size_t features) {
    return cbi_values_for(score_count(features), sizeof(known_score)) + cbi_padded(ROWS) +
           cbi_values_for(ROWS * context_bound, sizeof(prior_pair));
}

void cbi_sparse_scan_open(cbi_sparse_scan *scan, const cbi_sparse *model,
                          const cbi_feature_list *context, size_t features, cbi_arena *arena) {
    size_t count = score_count(features);
    *scan = (cbi_sparse_scan){model, context, .score_mask = count - 1};
    scan->scores = cbi_arena_take_items(arena, count, sizeof *scan->scores);
    scan->row_keys = cbi_arena_take_items(arena, ROWS, sizeof *scan->row_keys);
    scan->rows = cbi_arena_take_items(arena, ROWS * context->group_count, sizeof *scan->rows);
    memset(scan->scores, 0, count * sizeof *scan->scores);
}

/* The priors of a candidate's group with each of the context's. */
static prior_pair *row_for(cbi_sparse_scan *scan, const cbi_group *group) {
    const cbi_feature_list *context = scan->context;
    for (size_t i = 0; i < cbi_min(scan->rows_made, ROWS); i++) {
        if (scan->row_keys[i] == group->key) {
            return scan->rows + i * context->group_count;
        }
    }
    size_t place = cbi_min(scan->rows_made++, ROWS - 1);
    prior_pair *row = scan->rows + place * context->group_count;
    scan->row_keys[place] = group->key;
    for (size_t c = 0; c < context->group_count; c++) {
        float prior = cbi_sparse_prior(scan->model, cbi_pair_key(&context->groups[c], group),
                                       context, &context->groups[c], group);
        row[c] = (prior_pair){.prior = prior * (float)scan->model->inflation};
    }
    return row;
}

static void add(cbi_moments *total, float value, cbi_moments weight) {
    total->mean += value * weight.mean;
    total->variance += value * value * weight.variance;
}

static cbi_moments cross(const cbi_sparse_scan *scan, const cbi_group *group, uint64_t key,
                         const prior_pair *row) {
    const cbi_feature_list *context = scan->context;
    cbi_moments total = {0};
    for (size_t c = 0; c < context->group_count; c++) {
        const cbi_group *own = &context->groups[c];
        size_t end = cbi_groups_cross(own, group) ? own->first + own->count : 0;
        for (size_t i = own->first; i < end; i++) {
            const float *values = cbi_weights_find(&scan->model->weights,
                                                   cbi_value_key(context->features[i].key, key));
            cbi_moments weight = cbi_weight_posterior(scan->model, values, 0, row[c].prior);
            weight.variance *= own->is_sparse && group->is_sparse ? RARE_PAIR_SHARE : 1;
            add(&total, context->features[i].value, weight);
        }
    }
    return total;
}

static void add_agreements(const cbi_sparse_scan *scan, const cbi_feature_list *candidate,
                           const cbi_group *group, prior_pair *row, cbi_moments *total) {
    const cbi_sparse *model = scan->model;
    for (size_t c = 1; c < scan->context->group_count; c++) {
        const cbi_group *own = &scan->context->groups[c];
        float agreement =
            own->kind == group->kind ? cbi_agreement(scan->context, own, candidate, group) : 0;
        if (agreement == 0) {
            continue;
        }
        if (!row[c].knows_agreement) {
            uint64_t key = ~cbi_pair_key(own, group);
            float prior = cbi_sparse_prior(model, key, scan->context, own, group);
            row[c].agreement = cbi_weight_posterior(model, cbi_weights_find(&model->weights, key),
                                                    0, prior * (float)model->inflation);
            row[c].knows_agreement = true;
        }
        add(total, agreement, row[c].agreement);
    }
}

/* Waiting for memory is most of a scan, so all of a candidate's weights are asked for at once. */
static void prefetch(const cbi_sparse_scan *scan, uint64_t key) {
    for (size_t i = 0; i < cbi_min(scan->context->count, MOST_PREFETCHED); i++) {
        __builtin_prefetch(cbi_weight_slot(&scan->model->weights,
                                           cbi_value_key(scan->context->features[i].key, key), 0));
    }
}

cbi_moments cbi_sparse_scan_candidate(cbi_sparse_scan *scan, const cbi_feature_list *candidate) {
    cbi_moments total = {0};
    bool crosses = candidate->has_sparse || scan->context->has_sparse;
    for (size_t i = 1; crosses && i < cbi_min(candidate->count, MOST_PREFETCHED); i++) {
        uint64_t key = candidate->features[i].key;
        if (scan->scores[key & scan->score_mask].key != key) {
            prefetch(scan, key);
        }
    }
    for (size_t a = 1; a < candidate->group_count; a++) {
        const cbi_group *group = &candidate->groups[a];
        prior_pair *row = row_for(scan, group);
        size_t end =
            group->is_sparse || scan->context->has_sparse ? group->first + group->count : 0;
        for (size_t i = group->first; i < end; i++) {
            const cbi_feature *feature = &candidate->features[i];
            known_score *known = &scan->scores[feature->key & scan->score_mask];
            if (known->key != feature->key) {
                *known = (known_score){feature->key, cross(scan, group, feature->key, row)};
            }
            add(&total, feature->value, known->score);
        }
        if (group->kind == CBI_GROUP_TOKENS || group->kind == CBI_GROUP_VECTOR) {
            add_agreements(scan, candidate, group, row, &total);
        }
    }
    return total;
}

void cbi_sparse_scan_lanes(cbi_sparse_scan *scan, const cbi_feature_list *arm,
                           float *restrict means, float *restrict variances) {
    static const float unseen[2 * CBI_MOST_LANES];
    const cbi_feature_list *context = scan->context;
    const cbi_weight_table *weights = &scan->model->weights;
    const prior_pair *row = row_for(scan, &arm->groups[1]);
    size_t lanes = weights->lanes;
    memset(means, 0, lanes * sizeof *means);
    memset(variances, 0, lanes * sizeof *variances);
    for (size_t c = 0; c < context->group_count; c++) {
        const cbi_group *own = &context->groups[c];
        for (size_t i = own->first; own->is_sparse && i < own->first + own->count; i++) {
            const cbi_feature *feature = &context->features[i];
            const float *found =
                cbi_weights_find(weights, cbi_value_key(feature->key, arm->features[1].key));
            const float *values = found ? found : unseen;
            float value = feature->value, prior = row[c].prior;
            float square = value * value * (float)scan->model->inflation;
            for (size_t lane = 0; lane < lanes; lane++) {
                float share = 1 / (prior + values[lanes + lane]);
                means[lane] += value * share * values[lane];
                variances[lane] += square * share;
            }
        }
    }
}
