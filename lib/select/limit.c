#include "select/limit.h"

#include <math.h>
#include <string.h>

/* A debt is paid over the first count of rounds plus the second share of all so far. */
static const double HORIZON_ROUNDS = 50, HORIZON_SHARE = 0.3;

/* It is steered to so many of its deviations by chance below 0. */
static const double RESERVE = 0.3;

/* The aim moves at most this share of the way from the bound to the least outcome, or as far above.
 */
static const double AIM_REACH = 0.6;

/* A usual miss moves the price's logarithm by this over the root of the rounds, and at least by the
 * second number. */
static const double STEP = 1, LEAST_STEP = 0.003;

/* A miss counts as at most so many usual ones. */
static const double LARGEST_MISS = 4;

/* Means are over at most so many rounds. */
static const double MEMORY = 2000;

/* The price's logarithm stays within this of 0, where it is nothing or all that counts. */
static const double LARGEST_LOGARITHM = 9;

/* A young model expects an excess whatever is played, and a price that chased it would give up all
 * the reward. So a price is at most 1, plus 1 for so many rounds, plus this for each usual distance
 * that is really owed. */
static const double ROUNDS_PER_PRICE = 100, PRICE_PER_DEBT = 0.5;

/* A limit is idle if its credit a round is this share of the usual distance from the bound. */
static const double IDLE_CREDIT = 0.3;

/* The rewards' spread, which sets the prices, is a mean over at most so many rounds. */
static const double SPREAD_ROUNDS = 5000;

double cbi_limit_aim(const cbi_limit *limit) {
    double owed = limit->debt + RESERVE * sqrt(limit->square * limit->count);
    double reach = AIM_REACH * fmax(limit->most - limit->least, 0);
    return limit->most -
           cbi_clamp(owed / (HORIZON_ROUNDS + HORIZON_SHARE * limit->count), -reach, reach);
}

void cbi_limit_add(cbi_limit *limit, double outcome, double expected, double weight, double pace) {
    double excess = outcome - limit->most;
    limit->least = limit->count > 0 ? fmin(limit->least, outcome) : outcome;
    limit->count += weight;
    double rate = fmin(weight / fmin(limit->count, MEMORY), 1);
    limit->mean += (outcome - limit->mean) * (weight / limit->count);
    limit->square += rate * (excess * excess - limit->square);
    limit->debt += weight * excess;
    double miss = cbi_clamp(expected, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE) - cbi_limit_aim(limit);
    limit->miss += rate * (fabs(miss) - limit->miss);
    double step = fmin(pace * weight * fmax(STEP / sqrt(limit->count), LEAST_STEP), 0.5);
    double move = step * cbi_clamp(miss / (limit->miss + 1e-200), -LARGEST_MISS, LARGEST_MISS);
    double highest = log1p(limit->count / ROUNDS_PER_PRICE +
                           PRICE_PER_DEBT * fmax(limit->debt, 0) / cbi_limit_size(limit));
    limit->logarithm =
        cbi_clamp(limit->logarithm + move, -LARGEST_LOGARITHM, fmin(highest, LARGEST_LOGARITHM));
}

double cbi_limit_size(const cbi_limit *limit) {
    return limit->square > 0 ? sqrt(limit->square) : fmax(fabs(limit->most), 1e-30);
}

void cbi_limits_add_reward(cbi_limits *limits, double reward) {
    if (limits->count > 0) {
        double rate = 1 / fmin(++limits->reward_count, SPREAD_ROUNDS);
        limits->reward_mean += rate * (reward - limits->reward_mean);
        limits->reward_spread +=
            rate * (fabs(reward - limits->reward_mean) - limits->reward_spread);
    }
}

double cbi_limits_price(const cbi_limits *limits, size_t index) {
    const cbi_limit *limit = &limits->items[index];
    double spread = limits->reward_spread > 0 ? limits->reward_spread : 1;
    return fmin(spread / cbi_limit_size(limit) * exp(limit->logarithm), 1e100);
}

static size_t place_of(const cbi_limits *limits, const char *outcome) {
    size_t index = 0;
    while (index < limits->count && strcmp(limits->items[index].name, outcome) != 0) {
        index++;
    }
    return index;
}

cb_status cbi_limits_place(const cbi_limits *limits, const char *outcome, size_t *index) {
    *index = place_of(limits, outcome);
    return *index < CB_MAX_LIMITS
               ? CB_OK
               : CBI_FAIL(CB_ERROR_LIMIT, "outcome \"%s\" is past the limit of %d outcomes",
                          outcome, CB_MAX_LIMITS);
}

/* A bound that never pressed has left a credit, and distances, that say nothing of one that does.
 */
static void wake(cbi_limit *limit, double most) {
    limit->debt = 0;
    limit->logarithm = fmax(limit->logarithm, 0);
    limit->miss = fmin(limit->miss, limit->mean - most);
    limit->square =
        fmin(limit->square, pow(hypot(limit->mean - most, limit->mean - limit->least), 2));
}

void cbi_limits_set(cbi_limits *limits, size_t index, const char *outcome, double most) {
    if (index == limits->count) {
        memcpy(limits->items[limits->count++].name, outcome, strlen(outcome) + 1);
    }
    cbi_limit *limit = &limits->items[index];
    if (most < fmin(limit->most, limit->mean) &&
        limit->debt < -IDLE_CREDIT * limit->count * cbi_limit_size(limit)) {
        wake(limit, most);
    }
    limit->most = most;
}

cb_status cbi_limits_check(const cbi_limits *limits, const cbi_snapshot *rows) {
    const char *name = NULL;
    for (size_t i = 0; rows && (name = cbi_outcome_name(rows, i)); i++) {
        if (place_of(limits, name) == limits->count) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "outcome \"%s\" is unknown; cb_policy_set_limit names each outcome",
                            name);
        }
    }
    return CB_OK;
}

static void transfer_limit(cbi_archive *archive, cbi_limit *limit) {
    const double most = 2 * CB_MAX_MAGNITUDE;
    cbi_archive_name(archive, limit->name, sizeof limit->name);
    cbi_archive_real(archive, &limit->most, -most, most, "a limit");
    cbi_archive_real(archive, &limit->count, 0, 1e40, "count of outcomes");
    cbi_archive_real(archive, &limit->mean, -most, most, "mean of an outcome");
    cbi_archive_real(archive, &limit->square, 0, 4 * most * most, "size of an outcome");
    cbi_archive_real(archive, &limit->debt, -1e40 * most, 1e40 * most, "debt of an outcome");
    cbi_archive_real(archive, &limit->least, -most, most, "least outcome");
    cbi_archive_real(archive, &limit->miss, 0, 4 * most, "miss of an outcome");
    cbi_archive_real(archive, &limit->logarithm, -100, 100, "price of an outcome");
}

void cbi_limits_transfer(cbi_archive *archive, cbi_limits *limits) {
    cbi_archive_size(archive, &limits->count, CB_MAX_LIMITS, "count of limits");
    cbi_archive_real(archive, &limits->reward_count, 0, 1e40, "count of rewards");
    cbi_archive_real(archive, &limits->reward_mean, -1e100, 1e100, "mean of rewards");
    cbi_archive_real(archive, &limits->reward_spread, 0, 1e100, "spread of rewards");
    for (size_t i = 0; i < limits->count; i++) {
        transfer_limit(archive, &limits->items[i]);
    }
}
