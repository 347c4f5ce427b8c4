#include "select/limit.h"

#include <math.h>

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

static double aim_of(const cbi_limit *limit) {
    double owed = limit->debt + RESERVE * sqrt(limit->square * limit->count);
    double reach = AIM_REACH * fmax(limit->most - limit->least, 0);
    return limit->most -
           cbi_clamp(owed / (HORIZON_ROUNDS + HORIZON_SHARE * limit->count), -reach, reach);
}

void cbi_limit_add(cbi_limit *limit, double outcome, double expected, double weight) {
    double excess = outcome - limit->most;
    limit->least = limit->count > 0 ? fmin(limit->least, outcome) : outcome;
    limit->count += weight;
    double rate = fmin(weight / fmin(limit->count, MEMORY), 1);
    limit->mean += (outcome - limit->mean) * (weight / limit->count);
    limit->square += rate * (excess * excess - limit->square);
    limit->debt += weight * excess;
    double miss = cbi_clamp(expected, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE) - aim_of(limit);
    limit->miss += rate * (fabs(miss) - limit->miss);
    double step = fmin(weight * fmax(STEP / sqrt(limit->count), LEAST_STEP), 0.5);
    limit->logarithm = cbi_clamp(limit->logarithm + step * cbi_clamp(miss / (limit->miss + 1e-200),
                                                                     -LARGEST_MISS, LARGEST_MISS),
                                 -LARGEST_LOGARITHM, LARGEST_LOGARITHM);
}

double cbi_limit_price(const cbi_limit *limit, double reward_spread) {
    double size = limit->square > 0 ? sqrt(limit->square) : fmax(fabs(limit->most), 1e-30);
    return fmin(reward_spread / size * exp(limit->logarithm), 1e100);
}

void cbi_limit_transfer(cbi_archive *archive, cbi_limit *limit) {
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
