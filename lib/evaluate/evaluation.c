/* Each estimate is a mean of one term a round, with weight w, reward r and reward model m:
 *
 *   IPS            w r                          (Horvitz and Thompson, 1952)
 *   SNIPS          v + w (r - v) / mean(w), where v = sum(w r) / sum(w)
 *   doubly robust  m(target) + w (r - m(logged))  (Dudik, Langford and Li, 2011)
 *
 * All three take the log to cover what the target plays, in which case the weights average 1. Where
 * they fall short, the intervals also take in two bounds that hold without it:
 * lowest + mean(w (r - lowest)) <= value <= highest - mean(w (highest - r)).
 *
 * The rounds of a slate are not independent, so for the intervals they make one term. A round
 * that stands for several counts as so many in a mean, but is still one piece of evidence. */
#include "evaluate/evaluation.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "evaluate/constants.h"

static double term_of(const cb_evaluation *evaluation, cbi_quantity kind,
                      const cbi_weighted_round *round, double reward) {
    double weight = round->weight, snips = evaluation->snips;
    double lowest = evaluation->rewards.reach.lower, highest = evaluation->rewards.reach.upper;
    switch (kind) {
    case CBI_IPS:
        return weight * reward;
    case CBI_SNIPS:
        return weight > 0 ? snips + weight / evaluation->mean_weight * (reward - snips) : snips;
    case CBI_DOUBLY_ROBUST:
        return round->target_mean + weight * (reward - round->logged_mean);
    case CBI_FLOOR:
        return lowest + weight * (reward - lowest);
    case CBI_CEILING:
        return highest - weight * (highest - reward);
    default:
        return weight;
    }
}

static double paired_term(const cb_evaluation *first, const cb_evaluation *second,
                          cbi_quantity kind, size_t index, double reward) {
    double term = term_of(first, kind, &first->rounds[index], reward);
    return second ? term - term_of(second, kind, &second->rounds[index], reward) : term;
}

/* A slate's term is the mean plus its rounds' distances from that, so that slates may differ in
 * size. The terms' reach is what any would have been, had one round brought an extreme reward. */
cbi_summary cbi_evaluation_sample(const cb_evaluation *first, const cb_evaluation *second,
                                  cbi_quantity kind, double *terms) {
    const cbi_weighted_round *rounds = first->rounds;
    size_t count = first->count;
    double slates = 0, copies = 0, shifted_sum = 0;
    for (size_t i = 0; i < count; i++) {
        terms[i] = paired_term(first, second, kind, i, rounds[i].reward);
        slates += !rounds[i].continues_slate;
        copies += rounds[i].copies;
        shifted_sum += rounds[i].copies * (terms[i] - terms[0]);
    }
    const cbi_reward_bounds *rewards = &first->rewards;
    cbi_interval reach = {INFINITY, -INFINITY};
    double mean = terms[0] + shifted_sum / copies, scale = slates / copies;
    for (size_t slate = 0, i = 0; i < count; slate++) {
        double sum = 0, fall = 0, rise = 0;
        do {
            const cbi_weighted_round *round = &rounds[i];
            cbi_interval could = cbi_reward_reach(rewards, round);
            double at_lowest = fmin(round->copies, rewards->low_copies) *
                               (paired_term(first, second, kind, i, could.lower) - terms[i]);
            double at_highest = fmin(round->copies, rewards->high_copies) *
                                (paired_term(first, second, kind, i, could.upper) - terms[i]);
            sum += round->copies * (terms[i] - mean);
            fall = fmin(fall, fmin(at_lowest, at_highest));
            rise = fmax(rise, fmax(at_lowest, at_highest));
        } while (++i < count && rounds[i].continues_slate);
        terms[slate] = mean + scale * sum;
        reach.lower = fmin(reach.lower, terms[slate] + scale * fall);
        reach.upper = fmax(reach.upper, terms[slate] + scale * rise);
    }
    return cbi_summary_of(terms, (size_t)slates, reach);
}

/* In each round, the actions that were not played have a weight of (1 - target) / (1 - logger)
 * between them. Where that is more than any weight in the log, the log shows nothing like them. */
static double unseen_play(const cbi_weighted_round *rounds, size_t count, double largest) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double rest = 1 - rounds[i].target;
        if (!rounds[i].is_density && rest > CBI_UNSEEN_WEIGHT * largest * (1 - rounds[i].logger)) {
            sum += rounds[i].copies * rest;
        }
    }
    return sum;
}

static void sum_weights(cb_evaluation *evaluation, const cbi_weighted_round *rounds, size_t count) {
    double largest = 0, copies = 0, sum = 0, squares = 0, weighted_rewards = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, rounds[i].weight);
        copies += rounds[i].copies;
    }
    evaluation->unseen_share = unseen_play(rounds, count, largest) / copies;
    if (largest == 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double share = rounds[i].copies * (rounds[i].weight / largest);
        sum += share;
        squares += share * share;
        weighted_rewards += share * rounds[i].reward;
    }
    evaluation->mean_weight = largest * (sum / copies);
    evaluation->effective_size = sum * sum / squares;
    evaluation->snips = weighted_rewards / sum;
}

void cbi_warn(cbi_findings *findings, const char *format, ...) {
    char *text = findings->warning;
    size_t capacity = sizeof findings->warning, used = strlen(text);
    (void)snprintf(text + used, capacity - used, "%s", used > 0 ? "; " : "");
    used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

static void find_doubts(cb_evaluation *evaluation, size_t count) {
    cbi_interval weight =
        cbi_summary_interval(&evaluation->samples[CBI_WEIGHT], CBI_WEIGHT_CONFIDENCE);
    evaluation->misses_actions = weight.upper < 1 - CBI_WEIGHT_ROUNDING;

    cbi_findings *findings = &evaluation->findings;
    if (evaluation->effective_size < CBI_SMALLEST_TRUSTED_SIZE) {
        cbi_warn(findings,
                 "the effective sample is only %.0f of %zu rounds; trust needs at least %d",
                 floor(evaluation->effective_size), count, CBI_SMALLEST_TRUSTED_SIZE);
    } else if (evaluation->misses_actions) {
        cbi_warn(findings,
                 "the weights average %.3g instead of 1: the logger all but never played some of "
                 "the target's actions, so for those the effective sample is too small",
                 evaluation->mean_weight);
    } else if (weight.lower > 1 + CBI_WEIGHT_ROUNDING) {
        cbi_warn(findings,
                 "the weights average %.3g instead of 1: the probabilities look false, or the "
                 "target has learned from these rounds",
                 evaluation->mean_weight);
    } else if (evaluation->rewards.seen.lower == evaluation->rewards.seen.upper &&
               !evaluation->rewards.follows_payoffs) {
        cbi_warn(findings,
                 "every reward is the same; the intervals assume that 0 and 1 are possible");
    }
}

cb_status cbi_evaluation_create(cbi_weighted_round *rounds, size_t count,
                                const cbi_findings *findings, cb_evaluation **out) {
    cb_evaluation made = {.rewards = cbi_reward_bounds_of(rounds, count),
                          .findings = *findings,
                          .rounds = rounds,
                          .count = count};
    double *terms = cbi_allocate(count, sizeof *terms);
    if (!terms) {
        return CB_ERROR_MEMORY;
    }
    sum_weights(&made, rounds, count);
    for (int kind = 0; kind < CBI_QUANTITY_COUNT; kind++) {
        made.samples[kind] = cbi_evaluation_sample(&made, NULL, (cbi_quantity)kind, terms);
    }
    free(terms);
    find_doubts(&made, count);
    if (rounds[0].is_density && made.misses_actions && made.mean_weight < CBI_LEAST_OVERLAP) {
        return CBI_FAIL(
            CB_ERROR_NUMERIC,
            "the log cannot support an estimate: its actions reach only %.0f%% of the "
            "target's play. Either its probabilities cannot be densities, or the logger "
            "must explore more widely, as with explore=squarecb",
            100 * made.mean_weight);
    }
    *out = cbi_allocate(1, sizeof **out);
    if (!*out) {
        return CB_ERROR_MEMORY;
    }
    **out = made;
    return CB_OK;
}

void cb_evaluation_destroy(cb_evaluation *evaluation) {
    if (evaluation) {
        free(evaluation->rounds);
        free(evaluation);
    }
}

static double clip(double value, cbi_interval range) {
    return fmin(fmax(value, range.lower), range.upper);
}

static cbi_interval interval_of(const cb_evaluation *evaluation, cb_estimator estimator,
                                double confidence) {
    const cbi_summary *samples = evaluation->samples;
    cbi_interval interval = cbi_summary_interval(&samples[estimator], confidence);
    cbi_interval rewards = evaluation->rewards.mean;

    double mean = samples[estimator].mean;
    double luck = evaluation->findings.luck * cbi_normal_deviate((1 - confidence) / 2);
    interval.lower = mean - hypot(mean - interval.lower, luck);
    interval.upper = mean + hypot(interval.upper - mean, luck);

    /* The unseen play may earn anything. IPS has counted it as 0, and the others as the mean. */
    double counted = estimator == CB_ESTIMATOR_IPS ? 0 : mean;
    interval.lower += evaluation->unseen_share * fmin(rewards.lower - counted, 0);
    interval.upper += evaluation->unseen_share * fmax(rewards.upper - counted, 0);
    if (evaluation->misses_actions) {
        cbi_interval of_floor = cbi_summary_interval(&samples[CBI_FLOOR], confidence);
        cbi_interval of_ceiling = cbi_summary_interval(&samples[CBI_CEILING], confidence);
        interval.lower = fmin(interval.lower, of_floor.lower);
        interval.upper = fmax(interval.upper, of_ceiling.upper);
    }
    return interval;
}

cbi_interval cbi_evaluation_allowance(const cb_evaluation *evaluation, cb_estimator estimator,
                                      double confidence) {
    cbi_interval noise = cbi_summary_interval(&evaluation->samples[estimator], confidence);
    cbi_interval whole = interval_of(evaluation, estimator, confidence);
    return (cbi_interval){noise.lower - whole.lower, whole.upper - noise.upper};
}

cb_status cbi_check_confidence(double confidence) {
    return confidence >= 0.5 && confidence <= 0.9999
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT, "confidence is %g; it must be from 0.5 to 0.9999",
                          confidence);
}

cb_status cbi_check_estimate(const cb_evaluation *evaluation, cb_estimator estimator,
                             double confidence) {
    CBI_REQUIRE(evaluation);
    if ((unsigned)estimator > CB_ESTIMATOR_DOUBLY_ROBUST) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "estimator is %d; it must be IPS, SNIPS or doubly robust", (int)estimator);
    }
    CBI_TRY(cbi_check_confidence(confidence));
    if (estimator == CB_ESTIMATOR_SNIPS && evaluation->mean_weight == 0) {
        return CBI_FAIL(CB_ERROR_NUMERIC,
                        "SNIPS is undefined: the target plays none of the logged actions");
    }
    return CB_OK;
}

void cbi_give_estimate(double estimate, cbi_interval interval, double *value, double *lower,
                       double *upper) {
    if (value) {
        *value = estimate;
    }
    if (lower) {
        *lower = fmin(interval.lower, estimate);
    }
    if (upper) {
        *upper = fmax(interval.upper, estimate);
    }
}

cb_status cb_evaluation_estimate(const cb_evaluation *evaluation, cb_estimator estimator,
                                 double confidence, double *value, double *lower, double *upper) {
    CBI_TRY(cbi_check_estimate(evaluation, estimator, confidence));
    cbi_interval interval = interval_of(evaluation, estimator, confidence);
    cbi_interval rewards = evaluation->rewards.mean;
    cbi_give_estimate(clip(evaluation->samples[estimator].mean, evaluation->rewards.seen),
                      (cbi_interval){clip(interval.lower, rewards), clip(interval.upper, rewards)},
                      value, lower, upper);
    return CB_OK;
}

double cb_evaluation_effective_size(const cb_evaluation *evaluation) {
    return evaluation ? evaluation->effective_size : 0;
}

double cb_evaluation_mean_weight(const cb_evaluation *evaluation) {
    return evaluation ? evaluation->mean_weight : 0;
}

size_t cb_evaluation_rounds_learned(const cb_evaluation *evaluation) {
    return evaluation ? evaluation->findings.rounds_learned : 0;
}

const char *cb_evaluation_warning(const cb_evaluation *evaluation) {
    return evaluation && evaluation->findings.warning[0] ? evaluation->findings.warning : NULL;
}
