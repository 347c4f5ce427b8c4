#include "stream/logger_bias.h"

#include <math.h>

enum { COUNT, LOGS, SQUARED_LOGS, ERRORS, PRODUCTS };

/* The test is made once in so many logged rounds. */
enum { TEST_PERIOD = 64 };

/* A chi-squared of k degrees passes k + 4 sqrt(2 k) plus this less than once in a million. */
static const double TEST_MARGIN = 20;

/* No round weighs more than so many times the mean, so that a stray probability cannot rule. */
static const double LARGEST_WEIGHT = 100;

static bool follows_chances(const cbi_logger_bias *bias) {
    double statistic = 0, degrees = 0, noise = bias->squared_errors / bias->count;
    for (size_t i = 0; i < CBI_LOGGED_GROUPS; i++) {
        const double *sums = bias->sums[i];
        double count = fmax(sums[COUNT], 1);
        double spread = sums[SQUARED_LOGS] - sums[LOGS] * sums[LOGS] / count;
        double product = sums[PRODUCTS] - sums[LOGS] * sums[ERRORS] / count;
        if (spread > 1 && noise > 0) {
            statistic += product * product / (spread * noise);
            degrees++;
        }
    }
    return statistic > degrees + 4 * sqrt(2 * degrees) + TEST_MARGIN;
}

static double inverse_of(const cbi_logger_bias *bias, double chance) {
    double most = bias->count > 0 ? LARGEST_WEIGHT * bias->inverses / bias->count : 1e100;
    return cbi_clamp(1 / chance, 1e-100, fmin(most, 1e100));
}

void cbi_logger_bias_add(cbi_logger_bias *bias, uint64_t key, double chance, double error) {
    double inverse = inverse_of(bias, chance), logarithm = log(chance);
    double *sums = bias->sums[key % CBI_LOGGED_GROUPS];
    error = cbi_clamp(error, -30, 30);
    bias->count++;
    bias->inverses += inverse;
    bias->squared_inverses += inverse * inverse;
    bias->squared_errors += error * error;
    sums[COUNT]++;
    sums[LOGS] += logarithm;
    sums[SQUARED_LOGS] += logarithm * logarithm;
    sums[ERRORS] += error;
    sums[PRODUCTS] += error * logarithm;
    bias->is_found |= fmod(bias->count, TEST_PERIOD) == 0 && follows_chances(bias);
}

double cbi_logger_bias_weight(const cbi_logger_bias *bias, double chance) {
    return bias->is_found && chance > 0
               ? fmax(inverse_of(bias, chance) * bias->inverses / bias->squared_inverses, 1e-9)
               : 1;
}

void cbi_logger_bias_transfer(cbi_archive *archive, cbi_logger_bias *bias) {
    cbi_archive_real(archive, &bias->count, 0, 1e19, "count of logged rounds");
    if (bias->count > 0) {
        cbi_archive_flag(archive, &bias->is_found);
        cbi_archive_real(archive, &bias->inverses, 1e-100, 1e120, "logged probabilities");
        cbi_archive_real(archive, &bias->squared_inverses, 1e-201, 1e220, "logged probabilities");
        cbi_archive_real(archive, &bias->squared_errors, 0, 1e30, "logged probabilities");
        for (size_t i = 0; i < CBI_LOGGED_GROUPS; i++) {
            cbi_archive_reals(archive, bias->sums[i], CBI_LOGGED_SUMS);
        }
    }
}
