#include "support/statistics.h"

#include <math.h>

#include "support/numbers.h"
#include "support/program.h"

double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return count > 0 ? sum / (double)count : NAN;
}

double standard_error_of(const double *values, size_t count) {
    double mean = mean_of(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    return count > 1 ? sqrt(squares / (double)(count - 1) / (double)count) : NAN;
}

double quantile_of(const double *values, size_t count, double level) {
    if (count == 0) {
        return NAN;
    }
    g_autofree double *ranked = g_memdup2(values, count * sizeof *values);
    double position = level * (double)(count - 1);
    size_t below = (size_t)position;
    double share = position - (double)below;
    select_rank(ranked, count, below);
    double above = INFINITY;
    for (size_t i = below + 1; share > 0 && i < count; i++) {
        above = MIN(above, ranked[i]);
    }
    return share > 0 ? (1 - share) * ranked[below] + share * above : ranked[below];
}

double median_of(const double *values, size_t count) {
    return quantile_of(values, count, 0.5);
}

spread spread_of(const double *curves, size_t run_count, size_t point_count, spread_kind kind) {
    spread band = {g_new(double, point_count), g_new(double, point_count),
                   g_new(double, point_count)};
    g_autofree double *values = scratch_array(double, run_count);
    for (size_t point = 0; point < point_count; point++) {
        for (size_t run = 0; run < run_count; run++) {
            values[run] = curves[run * point_count + point];
        }
        if (kind == SPREAD_QUARTILES) {
            band.centre[point] = median_of(values, run_count);
            band.low[point] = quantile_of(values, run_count, 0.25);
            band.high[point] = quantile_of(values, run_count, 0.75);
        } else {
            double error = run_count > 1 ? standard_error_of(values, run_count) : 0;
            band.centre[point] = mean_of(values, run_count);
            band.low[point] = band.centre[point] - error;
            band.high[point] = band.centre[point] + error;
        }
    }
    return band;
}

void spread_free(spread *band) {
    g_free(band->centre);
    g_free(band->low);
    g_free(band->high);
    *band = (spread){0};
}
