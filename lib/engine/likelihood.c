#include "engine/likelihood.h"

#include <cbandit/space.h>

/* A Gaussian error counts for at most so many deviations, and a cost for at most so many means. */
static const double LARGEST_DEVIATIONS = 5, LARGEST_RATIO = 6;

/* Rewards are Bernoulli when this share lie at their two ends, and at least the second share of
 * those that are not at the commoner end lie at the other. */
static const double ENDS_SHARE = 0.6, OTHER_END_SHARE = 0.3;

/* They have a tail when they reach so many times as far to one side of the median as to the other.
 */
static const double TAIL_RATIO = 3.5;

/* Costs are gamma when that fits each round better by so many nats. */
static const double LOGARITHM_GAIN = 0.02;

/* sqrt(pi / 2): a normal's deviation over its mean absolute one, which a wild reward moves less. */
static const double DEVIATION_PER_SPREAD = 1.25;

/* The kind in use needs only this share of those. */
static const double STAYING_SHARE = 0.6;

/* The first few rewards of any kind take two values. So many settle it for a filter. */
static const double SETTLED_ROUNDS = 64;

double cbi_likelihood_score(const cbi_likelihood *likelihood, double target) {
    if (likelihood->kind == CBI_BERNOULLI) {
        double room = likelihood->unreached > 0 ? 0.02 : 1e-9;
        double chance = cbi_clamp(target / (1 - likelihood->unreached), 1e-9, 1 - room);
        return log(chance / (1 - chance));
    }
    return likelihood->kind == CBI_GAUSSIAN
               ? target
               : (likelihood->unit > 0 ? 1 : -1) * log(fmax(target, 1e-12));
}

double cbi_likelihood_loss(const cbi_likelihood *likelihood, double target, double score) {
    double logarithm = likelihood->unit > 0 ? score : -score, loss = 0;
    switch (likelihood->kind) {
    case CBI_GAUSSIAN:
        loss = 0.5 * (target - score) * (target - score);
        break;
    case CBI_BERNOULLI:
        loss = fmax(score, 0) + log1p(exp(-fabs(score))) - target * score;
        loss -= likelihood->unreached > 0
                    ? (1 - target) * log1p(likelihood->unreached * exp(fmin(score, 200)))
                    : 0;
        break;
    case CBI_POISSON:
        loss = exp(fmin(logarithm, 200)) - target * logarithm;
        break;
    case CBI_GAMMA:
        loss = target * exp(fmin(-logarithm, 200)) + logarithm;
        break;
    }
    return loss / likelihood->dispersion;
}

double cbi_likelihood_tame(const cbi_likelihood *likelihood, double target, double score,
                           double variance) {
    if (likelihood->kind == CBI_GAUSSIAN) {
        double reach = LARGEST_DEVIATIONS * sqrt(likelihood->dispersion + variance);
        return cbi_clamp(target, score - reach, score + reach);
    }
    if (likelihood->kind == CBI_GAMMA) {
        double mean = cbi_response_at(likelihood, score - 2 * sqrt(variance)).mean;
        return fmin(target, LARGEST_RATIO * mean);
    }
    return target;
}

/* By matching the posterior's moments. Where the variance is large the mode would learn nothing
 * from a failure, and too little from a success. */
cbi_likelihood_step cbi_likelihood_filter(const cbi_likelihood *likelihood, double target,
                                          double weight, double score, double variance) {
    double shrink = cbi_logit_shrink(variance);
    double chance = cbi_bernoulli_chance(cbi_clamp(shrink * score, -35, 35));
    double bend = shrink * shrink * chance * (1 - chance),
           precision = weight / likelihood->dispersion;
    return (cbi_likelihood_step){precision * shrink * (target - chance) /
                                     (1 + (precision - 1) * bend * variance),
                                 precision * bend / (1 - bend * variance)};
}

/* The mode solves move = reach * pull(score + move). Newton's method finds it, within a bracket
 * that halves whenever a step would leave it. */
cbi_likelihood_step cbi_likelihood_update(const cbi_likelihood *likelihood, double target,
                                          double weight, double score, double variance) {
    const double longest = 2;
    double precision = weight / likelihood->dispersion, reach = precision * fmax(variance, 1e-100);
    cbi_response at = cbi_response_at(likelihood, score);
    double furthest = reach * cbi_response_pull(at, target);
    double low = fmin(furthest, 0), high = fmax(furthest, 0), move = 0;
    for (int i = 0; i < 60; i++) {
        double excess = move - reach * cbi_response_pull(at, target);
        double bend =
            likelihood->kind == CBI_GAMMA ? target / at.mean : cbi_response_information(at);
        double next = move - excess / (1 + reach * bend);
        low = excess < 0 ? move : low;
        high = excess > 0 ? move : high;
        bool is_close = likelihood->kind == CBI_GAUSSIAN || fabs(next - move) < 1e-3;
        move = is_close || (next > low && next < high && fabs(next - move) < longest)
                   ? next
                   : cbi_clamp((low + high) / 2, move - longest, move + longest);
        if (is_close) {
            break;
        }
        at = cbi_response_at(likelihood, score + move);
    }
    return (cbi_likelihood_step){move / fmax(variance, 1e-100),
                                 precision * cbi_response_information(at)};
}

static double margin_of(const cbi_likelihood *last, cbi_likelihood_kind kind) {
    return last->kind == kind ? STAYING_SHARE : 1;
}

/* Its unit is the mean's distance from the origin, so that a score of 0 is usual. */
static cbi_likelihood from_origin(cbi_likelihood_kind kind, double origin, double sign,
                                  const cbi_reward_range *range) {
    double least = fmax(1e-7 * (range->highest - range->lowest), 1 / CB_MAX_MAGNITUDE);
    return (cbi_likelihood){kind, origin, sign * fmax(fabs(range->mean - origin), least),
                            .dispersion = 1};
}

cbi_likelihood cbi_likelihood_for(const cbi_reward_range *range, const cbi_likelihood *last,
                                  bool has_filter) {
    if (range->unit == 0) {
        return (cbi_likelihood){CBI_GAUSSIAN, range->mass > 0 ? range->median : last->offset,
                                fabs(last->unit), .dispersion = 1};
    }
    double commoner = fmax(range->at_lowest, range->at_highest);
    double rarer = fmin(range->at_lowest, range->at_highest);
    double above = range->highest - range->median, below = range->median - range->lowest;
    double margin = margin_of(last, CBI_BERNOULLI);
    bool is_settled = last->kind == CBI_BERNOULLI && range->mass >= SETTLED_ROUNDS;
    double least_at_ends = has_filter && !is_settled ? 1 - 1e-12 : margin * ENDS_SHARE;
    if (commoner + rarer >= least_at_ends && rarer >= margin * OTHER_END_SHARE * (1 - commoner)) {
        return (cbi_likelihood){CBI_BERNOULLI, range->lowest, above + below, .dispersion = 1};
    }
    if (range->highest < 0 &&
        range->logarithm_gain > (last->kind == CBI_GAMMA ? 0 : LOGARITHM_GAIN)) {
        return from_origin(CBI_GAMMA, 0, -1, range);
    }
    margin = margin_of(last, CBI_POISSON) * TAIL_RATIO;
    if (above > margin * below && !range->has_lone) {
        bool starts_at_zero = range->lowest >= 0 && range->lowest < above;
        return from_origin(CBI_POISSON, starts_at_zero ? 0 : range->lowest, 1, range);
    }
    if (!has_filter && range->at_highest >= margin_of(last, CBI_POISSON) * ENDS_SHARE) {
        return from_origin(CBI_POISSON, range->highest, -1, range);
    }
    return (cbi_likelihood){
        CBI_GAUSSIAN, range->mean,
        fmax(range->spread > 0 ? DEVIATION_PER_SPREAD * range->spread : range->unit,
             1 / CB_MAX_MAGNITUDE),
        .dispersion = 1};
}

void cbi_likelihood_transfer(cbi_archive *archive, cbi_likelihood *likelihood) {
    const double most = 4 * CB_MAX_MAGNITUDE;
    size_t kind = likelihood->kind;
    cbi_archive_size(archive, &kind, CBI_GAMMA, "the kind of reward");
    if (archive->reading) {
        likelihood->kind = (cbi_likelihood_kind)kind;
    }
    cbi_archive_real(archive, &likelihood->offset, -most, most, "the origin of rewards");
    cbi_archive_real(archive, &likelihood->unit, kind < CBI_POISSON ? 0 : -most, most,
                     "the unit of reward");
    cbi_archive_check(archive, fabs(likelihood->unit) >= 1 / most, "the unit of reward");
    cbi_archive_real(archive, &likelihood->unreached, 0, 1 - 1e-9, "the ceiling of sales");
    cbi_archive_real(archive, &likelihood->dispersion, 1e-20, 1e20, "the noise of rewards");
}
