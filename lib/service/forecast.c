/* Learning from rounds that are still open.
 *
 * A policy cannot unlearn, so the service's own never sees them. A copy of it does, serves for a
 * while and is thrown away. Whatever the copy has guessed wrongly is then gone.
 *
 * Let F be the share of a group's rewards that come within a round's age. Its rate at each delay is
 * what has arrived there over the rounds that have been so old, so F is relative to the longest
 * delay that can have been seen. Then each of these keeps an action's mean unbiased:
 *
 *   rewards in parts   what has come, r, is learned as r / F with weight F
 *   a single reward    is learned as it is, and a silence with weight F (1 - p) / (1 - p F)
 *
 * where p is the share of rounds that are paid at all. The second leaves clicks 0 or 1, and learns
 * nothing from silence where every round is paid. */
#include <stdlib.h>

#include "service/service.h"

typedef struct open_round {
    uint64_t number;
    cbi_slot slot;
    double place; /* of its age, among the bins of delays */
} open_round;

typedef struct forecast {
    cbi_delays delays;
    cbi_clock clock;
    double missing_reward;
    bool takes_one;

    open_round *rounds;
    size_t count, stride;

    double come[CBI_GROUPS][CBI_DELAY_BINS]; /* F at the end of each bin */
    double total[CBI_GROUPS];                /* p, for a single reward */
} forecast;

static double events_of(const cb_service *service) {
    return service->tallies.rounds - service->tallies.dropped + service->tallies.rewards;
}

cbi_forecast_need cbi_service_forecast_need(cb_service *service, const cb_policy *policy) {
    const cbi_algorithm *algorithm = cbi_policy_algorithm(policy);
    if (!algorithm->weighs_rounds || !algorithm->predict ||
        cbi_option_integer(&policy->options, CBI_OPT_ADAPT) == CBI_OFF) {
        return CBI_NO_FORECAST;
    }
    pthread_mutex_lock(&service->serving);
    double ahead = (double)(service->ledger.next - service->progress.learned);
    double events = events_of(service) - service->events_at_forecast;
    bool has_heard = service->settings.delays.heard > 0;
    pthread_mutex_unlock(&service->serving);
    double enough = cbi_clamp((double)cb_policy_rounds(policy) / CBI_FORECAST_PART,
                              CBI_FEWEST_FORECAST_ROUNDS, CBI_AMPLE_FORECAST_ROUNDS);
    if (!has_heard || ahead < enough) {
        return CBI_NO_FORECAST;
    }
    bool is_due = fmax(events, (double)service->unpublished) >=
                  fmax(ahead / CBI_FORECAST_RENEWAL, CBI_FEWEST_FORECAST_ROUNDS);
    return is_due ? CBI_FORECAST_DUE : CBI_FORECAST_STANDS;
}

/* One round at random from each run of `stride`, since slates and hosts have periods of their own.
 */
static cb_status take_sample(cb_service *service, forecast *self) {
    pthread_mutex_lock(&service->serving);
    self->delays = service->settings.delays;
    self->clock = service->clock;
    self->missing_reward = cbi_service_missing_reward(service);
    service->events_at_forecast = events_of(service);
    uint64_t first = service->progress.learned, ahead = service->ledger.next - first;
    pthread_mutex_unlock(&service->serving);
    self->stride = (size_t)(ahead / CBI_MOST_FORECAST_ROUNDS) + 1;
    self->count = (size_t)(ahead / self->stride);
    self->rounds = cbi_allocate(self->count, sizeof *self->rounds);
    if (!self->rounds) {
        return CB_ERROR_MEMORY;
    }
    for (size_t start = 0; start < self->count; start += CBI_ROUNDS_A_LOOK) {
        pthread_mutex_lock(&service->serving);
        for (size_t i = start; i < cbi_min(start + CBI_ROUNDS_A_LOOK, self->count); i++) {
            uint64_t number = first + i * self->stride;
            number += cbi_random_mix(number) % self->stride;
            self->rounds[i] = (open_round){number, *cbi_ledger_at(&service->ledger, number), 0};
        }
        pthread_mutex_unlock(&service->serving);
    }
    return CB_OK;
}

/* Leaves in `come` the rounds that have gone through each bin, a part of one counting as that. */
static void count_exposure(forecast *self) {
    for (open_round *round = self->rounds; round < self->rounds + self->count; round++) {
        round->place = cbi_delay_place(cbi_clock_age(&self->clock, round->slot.time));
        if (round->slot.outcome != CBI_CANCELLED) {
            double *ends = self->come[round->slot.group], part = round->place - floor(round->place);
            ends[(size_t)floor(round->place)] += (1 - part) * (double)self->stride;
            ends[(size_t)ceil(round->place)] += part * (double)self->stride;
        }
    }
    for (size_t group = 0; group < CBI_GROUPS; group++) {
        double older = self->delays.groups[group].passed;
        for (size_t bin = CBI_DELAY_BINS; bin-- > 0;) {
            self->come[group][bin] = older += self->come[group][bin];
        }
    }
}

static void fit_laws(forecast *self) {
    double pooled[CBI_DELAY_BINS] = {0}, paid[CBI_GROUPS], all_paid = 0;
    for (size_t group = 0; group < CBI_GROUPS; group++) {
        const cbi_delay_group *own = &self->delays.groups[group];
        double *come = self->come[group], least = fmax(CBI_LEAST_EXPOSED_SHARE * come[0], 1);
        for (size_t bin = 0; bin < CBI_DELAY_BINS; bin++) {
            come[bin] = self->total[group] += own->arrived[bin] / fmax(come[bin], least);
        }
        all_paid += paid[group] = self->total[group] > 0 ? own->paid : 0;
        for (size_t bin = 0; bin < CBI_DELAY_BINS; bin++) {
            come[bin] *= paid[group] > 0 ? paid[group] / self->total[group] : 0;
            pooled[bin] += come[bin];
        }
    }
    for (size_t group = 0; group < CBI_GROUPS; group++) {
        for (size_t bin = 0; bin < CBI_DELAY_BINS; bin++) {
            double prior = all_paid > 0 ? pooled[bin] / all_paid : 0;
            self->come[group][bin] = (self->come[group][bin] + CBI_DELAY_PRIOR_REWARDS * prior) /
                                     (paid[group] + CBI_DELAY_PRIOR_REWARDS);
        }
    }
}

/* Returns the round's weight. */
static double expect(const forecast *self, const open_round *round, double *reward) {
    const cbi_slot *slot = &round->slot;
    *reward = slot->reward;
    if (!cbi_is_open(slot->outcome)) {
        return slot->outcome != CBI_CANCELLED;
    }
    const double *bins = self->come[slot->group];
    double part = round->place - floor(round->place);
    double come = fmin((1 - part) * bins[(size_t)floor(round->place)] +
                           part * bins[(size_t)ceil(round->place)],
                       1);
    if (slot->outcome == CBI_PARTLY_REWARDED) {
        *reward = come > 0 ? slot->reward / come : 0;
        return come;
    }
    *reward = self->missing_reward;
    if (!self->takes_one && *reward == 0) {
        return come;
    }
    const cbi_delay_group *group = &self->delays.groups[slot->group];
    double paid =
        fmin(self->takes_one ? self->total[slot->group] : group->paid / fmax(group->chosen, 1), 1);
    return paid * come < 1 ? come * (1 - paid) / (1 - paid * come) : 1;
}

/* The sample's rounds do not stand for the rest: they are all the evidence that the copy has. */
static cb_status learn_sample(cb_service *service, const forecast *self, cb_policy *copy) {
    for (const open_round *round = self->rounds; round < self->rounds + self->count; round++) {
        double reward, weight = expect(self, round, &reward);
        if (weight < CBI_LEAST_FORECAST_WEIGHT) {
            continue;
        }
        cb_status status = cbi_service_fetch(service, round->number, NULL, &(size_t){0});
        if (status == CB_OK && !cbi_is_open(round->slot.outcome)) {
            status = cbi_service_recall_outcomes(service, round->number);
        }
        CBI_TRY(status == CB_ERROR_FORMAT ? CB_OK : status);
        service->decision->round.weight = weight;
        status = status == CB_OK ? cb_policy_learn(copy, service->decision, reward) : status;
        CBI_TRY(status == CB_ERROR_MEMORY ? status : CB_OK);
    }
    return cb_policy_refit_due(copy) ? cb_policy_refit(copy) : CB_OK;
}

cb_status cbi_service_forecast(cb_service *service, const cb_policy *policy, cb_policy **out) {
    *out = NULL;
    forecast *self = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->takes_one = cbi_option_integer(&service->options, CBI_OPT_REWARDS) == CBI_REWARDS_FIRST;
    cb_status status = take_sample(service, self);
    status = status == CB_OK ? cb_policy_clone(policy, out) : status;
    if (status == CB_OK) {
        count_exposure(self);
        fit_laws(self);
        status = learn_sample(service, self, *out);
    }
    free(self->rounds);
    free(self);
    return status;
}
