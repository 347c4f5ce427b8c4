/* Each estimate is a mean of one term a round, with weight w, reward r and reward model m:
 *
 *   IPS            w r                          (Horvitz and Thompson, 1952)
 *   SNIPS          v + w (r - v) / mean(w), where v = sum(w r) / sum(w)
 *   doubly robust  m(target) + w (r - m(logged))  (Dudik, Langford and Li, 2011)
 *
 * All three take the log to cover what the target plays, in which case the weights average 1. Where
 * they fall short, the intervals also take in two bounds that hold without it:
 * lowest + mean(w (r - lowest)) <= value <= highest - mean(w (highest - r)). */
#include "evaluate/evaluation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "evaluate/sample.h"

enum { SMALLEST_TRUSTED_SIZE = 100 };

/* A mean weight differs from 1 when its interval at this confidence misses 1 by more than logged
 * probabilities are usually rounded. */
#define WEIGHT_CONFIDENCE 0.99
#define WEIGHT_ROUNDING 1e-3

/* What is averaged. The first three are the values of cb_estimator. */
typedef enum quantity {
    IPS = CB_ESTIMATOR_IPS,
    SNIPS = CB_ESTIMATOR_SNIPS,
    DOUBLY_ROBUST = CB_ESTIMATOR_DOUBLY_ROBUST,
    WEIGHT,
    FLOOR,
    CEILING,
    QUANTITY_COUNT
} quantity;

struct cb_evaluation {
    cbi_sample samples[QUANTITY_COUNT];
    cbi_interval rewards; /* the lowest and the highest that a round can earn */
    double mean_weight, effective_size, snips;
    bool misses_actions;
    char warning[256];
};

static double term_of(const cb_evaluation *evaluation, quantity kind,
                      const cbi_weighted_round *round, double reward) {
    double weight = round->weight, snips = evaluation->snips;
    double lowest = evaluation->rewards.lower, highest = evaluation->rewards.upper;
    switch (kind) {
    case IPS:
        return weight * reward;
    case SNIPS:
        return weight > 0 ? snips + weight / evaluation->mean_weight * (reward - snips) : snips;
    case DOUBLY_ROBUST:
        return round->target_mean + weight * (reward - round->logged_mean);
    case FLOOR:
        return lowest + weight * (reward - lowest);
    case CEILING:
        return highest - weight * (highest - reward);
    default:
        return weight;
    }
}

/* The terms' reach is what any of these rounds would have brought with an extreme reward. */
static cbi_sample sample_of(const cb_evaluation *evaluation, quantity kind,
                            const cbi_weighted_round *rounds, size_t count, double *terms) {
    cbi_interval reach = {INFINITY, -INFINITY}, rewards = evaluation->rewards;
    for (size_t i = 0; i < count; i++) {
        terms[i] = term_of(evaluation, kind, &rounds[i], rounds[i].reward);
        reach.lower = fmin(reach.lower, term_of(evaluation, kind, &rounds[i], rewards.lower));
        reach.upper = fmax(reach.upper, term_of(evaluation, kind, &rounds[i], rewards.upper));
    }
    return cbi_sample_of(terms, count, reach);
}

static cbi_interval rewards_seen(const cbi_weighted_round *rounds, size_t count) {
    cbi_interval seen = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        seen.lower = fmin(seen.lower, rounds[i].reward);
        seen.upper = fmax(seen.upper, rounds[i].reward);
    }
    return seen;
}

static void sum_weights(cb_evaluation *evaluation, const cbi_weighted_round *rounds, size_t count) {
    double largest = 0, sum = 0, squares = 0, weighted_rewards = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, rounds[i].weight);
    }
    if (largest == 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double share = rounds[i].weight / largest;
        sum += share;
        squares += share * share;
        weighted_rewards += share * rounds[i].reward;
    }
    evaluation->mean_weight = largest * (sum / (double)count);
    evaluation->effective_size = sum * sum / squares;
    evaluation->snips = weighted_rewards / sum;
}

static void find_doubts(cb_evaluation *evaluation, size_t count, bool rewards_differ) {
    cbi_interval weight = cbi_sample_interval(&evaluation->samples[WEIGHT], WEIGHT_CONFIDENCE);
    evaluation->misses_actions = weight.upper < 1 - WEIGHT_ROUNDING;

    char *text = evaluation->warning;
    size_t capacity = sizeof evaluation->warning;
    if (evaluation->effective_size < SMALLEST_TRUSTED_SIZE) {
        snprintf(text, capacity,
                 "the effective sample is only %.0f of %zu rounds; trust needs at least %d",
                 floor(evaluation->effective_size), count, SMALLEST_TRUSTED_SIZE);
    } else if (evaluation->misses_actions) {
        snprintf(text, capacity,
                 "the weights average %.3g instead of 1: the logger all but never played some of "
                 "the target's actions, so for those the effective sample is too small",
                 evaluation->mean_weight);
    } else if (weight.lower > 1 + WEIGHT_ROUNDING) {
        snprintf(text, capacity,
                 "the weights average %.3g instead of 1: the probabilities look false, or the "
                 "target has learned from these rounds",
                 evaluation->mean_weight);
    } else if (!rewards_differ) {
        snprintf(text, capacity,
                 "every reward is the same; the intervals assume that 0 and 1 are possible");
    }
}

cb_status cbi_evaluation_create(const cbi_weighted_round *rounds, size_t count,
                                cb_evaluation **out) {
    cb_evaluation *evaluation = cbi_allocate(1, sizeof *evaluation);
    double *terms = evaluation ? cbi_allocate(count, sizeof *terms) : NULL;
    if (!terms) {
        free(evaluation);
        return CB_ERROR_MEMORY;
    }
    cbi_interval seen = rewards_seen(rounds, count);
    bool rewards_differ = seen.lower < seen.upper;
    evaluation->rewards =
        rewards_differ ? seen : (cbi_interval){fmin(seen.lower, 0), fmax(seen.upper, 1)};
    sum_weights(evaluation, rounds, count);
    for (int kind = 0; kind < QUANTITY_COUNT; kind++) {
        evaluation->samples[kind] = sample_of(evaluation, (quantity)kind, rounds, count, terms);
    }
    find_doubts(evaluation, count, rewards_differ);
    free(terms);
    *out = evaluation;
    return CB_OK;
}

void cb_evaluation_destroy(cb_evaluation *evaluation) {
    free(evaluation);
}

static cbi_interval interval_of(const cb_evaluation *evaluation, cb_estimator estimator,
                                double confidence) {
    const cbi_sample *samples = evaluation->samples;
    cbi_interval interval = cbi_sample_interval(&samples[estimator], confidence);
    if (evaluation->misses_actions) {
        cbi_interval of_floor = cbi_sample_interval(&samples[FLOOR], confidence);
        cbi_interval of_ceiling = cbi_sample_interval(&samples[CEILING], confidence);
        interval.lower = fmin(interval.lower, of_floor.lower);
        interval.upper = fmax(interval.upper, of_ceiling.upper);
    }
    /* The truth lies among the rewards, though IPS and doubly robust estimates may not. */
    double value = samples[estimator].mean;
    interval.lower = fmin(value, fmax(interval.lower, evaluation->rewards.lower));
    interval.upper = fmax(value, fmin(interval.upper, evaluation->rewards.upper));
    return interval;
}

cb_status cb_evaluation_estimate(const cb_evaluation *evaluation, cb_estimator estimator,
                                 double confidence, double *value, double *lower, double *upper) {
    CBI_REQUIRE(evaluation);
    if ((unsigned)estimator > CB_ESTIMATOR_DOUBLY_ROBUST) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "estimator is %d; it must be IPS, SNIPS or doubly robust", (int)estimator);
    }
    if (!(confidence >= 0.5 && confidence <= 0.9999)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "confidence is %g; it must be from 0.5 to 0.9999",
                        confidence);
    }
    if (estimator == CB_ESTIMATOR_SNIPS && evaluation->mean_weight == 0) {
        return CBI_FAIL(CB_ERROR_NUMERIC,
                        "SNIPS is undefined: the target plays none of the logged actions");
    }
    cbi_interval interval = interval_of(evaluation, estimator, confidence);
    if (value) {
        *value = evaluation->samples[estimator].mean;
    }
    if (lower) {
        *lower = interval.lower;
    }
    if (upper) {
        *upper = interval.upper;
    }
    return CB_OK;
}

double cb_evaluation_effective_size(const cb_evaluation *evaluation) {
    return evaluation ? evaluation->effective_size : 0;
}

double cb_evaluation_mean_weight(const cb_evaluation *evaluation) {
    return evaluation ? evaluation->mean_weight : 0;
}

const char *cb_evaluation_warning(const cb_evaluation *evaluation) {
    return evaluation && evaluation->warning[0] != '\0' ? evaluation->warning : NULL;
}
