#include "model/likelihood.h"

#include <cbandit/space.h>

double cbi_likelihood_loss(const cbi_likelihood *likelihood, double target, double score) {
    double loss = likelihood->kind == CBI_BERNOULLI
                      ? fmax(score, 0) + log1p(exp(-fabs(score))) - target * score
                      : 0.5 * (target - score) * (target - score);
    return loss / likelihood->dispersion;
}

/* The mode solves move = reach * (target - mean(score + move)). Newton's method finds it, within a
 * bracket that halves whenever a step would leave it. */
cbi_likelihood_step cbi_likelihood_update(const cbi_likelihood *likelihood, double target,
                                          double weight, double score, double variance) {
    double precision = weight / likelihood->dispersion, reach = precision * fmax(variance, 1e-100);
    double mean = cbi_likelihood_mean(likelihood, score), furthest = reach * (target - mean);
    double low = fmin(furthest, 0), high = fmax(furthest, 0), move = 0;
    for (int i = 0; i < 60; i++) {
        double excess = move - reach * (target - mean);
        double next = move - excess / (1 + reach * cbi_likelihood_slope(likelihood, mean));
        low = excess < 0 ? move : low;
        high = excess > 0 ? move : high;
        bool close = likelihood->kind == CBI_GAUSSIAN || fabs(next - move) < 1e-3;
        move = close || (next > low && next < high && fabs(next - move) < 4)
                   ? next
                   : cbi_clamp((low + high) / 2, move - 4, move + 4);
        if (close) {
            break;
        }
        mean = cbi_likelihood_mean(likelihood, score + move);
    }
    return (cbi_likelihood_step){move / fmax(variance, 1e-100),
                                 precision * cbi_likelihood_slope(likelihood, mean)};
}

void cbi_likelihood_transfer(cbi_archive *archive, cbi_likelihood *likelihood) {
    size_t kind = likelihood->kind;
    cbi_archive_size(archive, &kind, CBI_BERNOULLI, "the kind of reward");
    if (archive->reading) {
        likelihood->kind = (cbi_likelihood_kind)kind;
    }
    cbi_archive_real(archive, &likelihood->offset, -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                     "the origin of rewards");
    cbi_archive_real(archive, &likelihood->unit, 1 / CB_MAX_MAGNITUDE, 4 * CB_MAX_MAGNITUDE,
                     "the unit of reward");
    cbi_archive_real(archive, &likelihood->dispersion, 1e-20, 1e20, "the noise of rewards");
}
