#include "engine/ripples.h"

#include "algebra/small.h"

#define BINS ((size_t)16)

/* Deviations by which a column's chi-squared must pass its degrees. */
static const double CLEAR_MARGIN = 4;

/* Of one arm's errors in one bin of one column. */
enum { COUNT, SUM, SQUARES, BIN_FIELDS };

/* Of each column, over all arms: a chi-squared less its degrees; those degrees; and the sum of
 * squares that the bins' means explain beyond chance. */
enum { EXCESS, DEGREES, EXPLAINED, TOTALS };

size_t cbi_ripples_workspace(size_t columns) {
    return cbi_matrix_workspace(columns, BINS * BIN_FIELDS) +
           cbi_matrix_workspace(TOTALS + 1, columns);
}

/* Each bin is judged by its own squares, since the noise may differ along a column. */
static void empty_bins(cbi_matrix bins, cbi_matrix totals) {
    for (size_t j = 0; j < bins.rows; j++) {
        double *bin = cbi_matrix_row(bins, j);
        for (size_t b = 0; b < BINS; b++, bin += BIN_FIELDS) {
            if (bin[COUNT] > 1 && bin[SQUARES] > 0) {
                double excess = bin[SUM] * bin[SUM] - bin[SQUARES];
                cbi_matrix_row(totals, EXCESS)[j] += excess / bin[SQUARES];
                cbi_matrix_row(totals, DEGREES)[j]++;
                cbi_matrix_row(totals, EXPLAINED)[j] += excess / (bin[COUNT] - 1);
            }
            bin[COUNT] = bin[SUM] = bin[SQUARES] = 0;
        }
    }
}

const double *cbi_find_ripples(const cbi_scaler *scaler, cbi_samples samples, cbi_arena arena) {
    size_t dim = scaler->dim;
    cbi_matrix bins = cbi_matrix_take_zeros(&arena, dim, BINS * BIN_FIELDS);
    cbi_matrix totals = cbi_matrix_take_zeros(&arena, TOTALS, dim);
    double *scaled = cbi_arena_take(&arena, dim), *shares = cbi_matrix_row(totals, EXPLAINED);
    double squares = 1e-100, explained = 0;
    for (size_t i = 0; i < samples.count; i++) {
        const cbi_sample *sample = &samples.items[i];
        double error = sample->target - sample->at.mean;
        cbi_scaler_apply(scaler, sample->sides[CBI_CONTEXT], scaled);
        for (size_t j = 0; j < dim; j++) {
            double place = cbi_clamp(2 * scaled[j] / CBI_RIPPLE_LENGTH + BINS / 2.0, 0, BINS - 1);
            double *bin = cbi_matrix_row(bins, j) + (size_t)place * BIN_FIELDS;
            bin[COUNT]++;
            bin[SUM] += error;
            bin[SQUARES] += error * error;
        }
        squares += error * error;
        if (i + 1 == samples.count || samples.items[i + 1].arm != sample->arm) {
            empty_bins(bins, totals);
        }
    }
    for (size_t j = 0; j < dim; j++) {
        double deviation = sqrt(2 * cbi_matrix_row(totals, DEGREES)[j]);
        bool is_clear = cbi_matrix_row(totals, EXCESS)[j] > CLEAR_MARGIN * deviation;
        explained += shares[j] = is_clear ? fmax(shares[j], 0) : 0;
    }
    for (size_t j = 0; j < dim; j++) {
        shares[j] /= fmax(squares, explained);
    }
    return shares;
}
