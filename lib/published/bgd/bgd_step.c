/* The bare step of bandit gradient descent, and the constants of its theory. */
#include <cbandit/bgd.h>

#include <math.h>

#include "core/error.h"
#include "core/random.h"

static cb_status check_positive(const char *name, double value) {
    CBI_TRY(cbi_check_value(name, value));
    return value > 0 ? CB_OK
                     : CBI_FAIL(CB_ERROR_ARGUMENT, "%s is %g; it must be positive", name, value);
}

cb_status cb_bgd_direction(uint64_t seed, uint64_t index, double *direction, size_t count) {
    CBI_REQUIRE(direction);
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_VALUES));
    cbi_random random = cbi_random_open(seed, CBI_STREAM_DIRECTION, index);
    double squares = 0;
    while (squares == 0) {
        for (size_t i = 0; i < count; i++) {
            direction[i] = cbi_random_normal(&random);
            squares += direction[i] * direction[i];
        }
    }
    double length = sqrt(squares);
    for (size_t i = 0; i < count; i++) {
        direction[i] /= length;
    }
    return CB_OK;
}

cb_status cb_bgd_step(double *weights, const double *direction, size_t count, double loss,
                      double baseline, double step_size, double max_norm) {
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_VALUES));
    CBI_TRY(cbi_check_values("weights", weights, count));
    CBI_TRY(cbi_check_values("direction", direction, count));
    CBI_TRY(cbi_check_value("loss", loss));
    CBI_TRY(cbi_check_value("baseline", baseline));
    CBI_TRY(check_positive("step_size", step_size));
    if (!(max_norm > 0)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "max_norm is %g; it must be positive, or INFINITY",
                        max_norm);
    }
    double factor = -step_size * (loss - baseline), largest = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double moved = weights[i] + factor * direction[i];
        largest = fabs(moved) > largest ? fabs(moved) : largest;
        squares += moved * moved;
    }
    double shrink = fmin(max_norm / sqrt(squares), 1);
    if (!isfinite(squares) || largest * shrink > CB_MAX_MAGNITUDE) {
        return CBI_FAIL(CB_ERROR_NUMERIC,
                        "the step would diverge: step_size is %g and the loss is %g from its "
                        "baseline; lower the step size, or set max_norm",
                        step_size, loss - baseline);
    }
    for (size_t i = 0; i < count; i++) {
        weights[i] = shrink * (weights[i] + factor * direction[i]);
    }
    return CB_OK;
}

/* The logarithm of (1 + log T) C^2 / 3 T, which both formulas hold. Logarithms keep the products
 * of extreme constants finite. */
static cb_status log_of_noise(double loss_bound, double smoothness, double convexity,
                              uint64_t horizon, double *value) {
    CBI_TRY(check_positive("loss_bound", loss_bound));
    CBI_TRY(check_positive("smoothness", smoothness));
    CBI_TRY(check_positive("convexity", convexity));
    CBI_TRY(check_positive("horizon", (double)horizon));
    double steps = (double)horizon;
    *value = log((1 + log(steps)) / (3 * steps)) + 2 * log(loss_bound);
    return CB_OK;
}

/* d = log(h T / (1 + log T)) / (2 log(1 / gamma)), with h = nu r^2 log^2(1 / gamma) / 3 b C^2. */
cb_status cb_bgd_theory_feature_count(double loss_bound, double smoothness, double convexity,
                                      double gap, double decay, uint64_t horizon,
                                      size_t *feature_count) {
    CBI_REQUIRE(feature_count);
    double noise;
    CBI_TRY(log_of_noise(loss_bound, smoothness, convexity, horizon, &noise));
    CBI_TRY(check_positive("gap", gap));
    if (!(decay > 0 && decay < 1)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "decay is %g; it must be above 0 and below 1", decay);
    }
    double rate = -log(decay);
    double signal = log(convexity) - log(smoothness) + 2 * (log(gap) + log(rate / 3));
    double count = fmax(ceil((signal - noise) / (2 * rate)), 1);
    if (count > CB_MAX_VALUES) {
        return CBI_FAIL(CB_ERROR_LIMIT, "the theory asks for %g features; the limit is %d", count,
                        CB_MAX_VALUES);
    }
    *feature_count = (size_t)count;
    return CB_OK;
}

/* delta = (d^2 C^2 (1 + log T) / 3 T b nu)^(1/4) */
cb_status cb_bgd_theory_perturbation(double loss_bound, double smoothness, double convexity,
                                     size_t count, uint64_t horizon, double *perturbation) {
    CBI_REQUIRE(perturbation);
    double noise;
    CBI_TRY(log_of_noise(loss_bound, smoothness, convexity, horizon, &noise));
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_VALUES));
    *perturbation = exp((2 * log((double)count) + noise - log(smoothness) - log(convexity)) / 4);
    return CB_OK;
}
