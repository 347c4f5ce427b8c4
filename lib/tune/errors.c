#include "tune/errors.h"

#include <math.h>

#include "tune/constants.h"

/* Chance alone often keeps a sum a little above 0 just before a change. */
bool cbi_cusum_add(cbi_cusum *cusum, double evidence, double threshold, uint64_t round) {
    cusum->onset = cusum->sum < CBI_ONSET_SHARE * threshold ? round : cusum->onset;
    cusum->sum = cbi_clamp(cusum->sum + evidence, 0, threshold);
    return cusum->sum >= threshold;
}

void cbi_cusum_transfer(cbi_archive *archive, cbi_cusum *cusum) {
    cbi_archive_real(archive, &cusum->sum, 0, 1e6, "evidence of change");
    cbi_archive_u64(archive, &cusum->onset);
}

/* For a shift of the mean of standard normal values. */
static double evidence_of(double value) {
    return CBI_SHIFT * (cbi_clamp(value, -CBI_LARGEST_ERROR, CBI_LARGEST_ERROR) - CBI_SHIFT / 2);
}

const cbi_cusum *cbi_errors_add(cbi_errors *errors, double error, double noise, double unit,
                                uint64_t round) {
    double least = CBI_LEAST_ERROR_UNIT * unit,
           deviation = sqrt(fmax(errors->variance, noise * noise) + least * least);
    bool warm = errors->count >= CBI_ERRORS_WARM_UP;
    /* Errors that come nearer to 0 are only learning. */
    bool rose = warm && cbi_cusum_add(&errors->rise,
                                      evidence_of((error - fmax(errors->level, 0)) / deviation),
                                      CBI_SHIFT_THRESHOLD, round);
    bool fell = warm && cbi_cusum_add(&errors->fall,
                                      evidence_of((fmin(errors->level, 0) - error) / deviation),
                                      CBI_SHIFT_THRESHOLD, round);
    double most = CBI_LARGEST_ERROR * (warm ? deviation : unit);
    double gap = cbi_clamp(error - errors->level, -most, most);
    errors->count = fmin(errors->count + 1, CBI_ERRORS_MEMORY);
    errors->level += gap / errors->count;
    errors->variance += (gap * gap - errors->variance) / errors->count;
    return rose ? &errors->rise : fell ? &errors->fall : NULL;
}

void cbi_errors_transfer(cbi_archive *archive, cbi_errors *errors) {
    cbi_archive_real(archive, &errors->count, 0, 1e18, "count of errors");
    cbi_archive_real(archive, &errors->level, -1e100, 1e100, "level of errors");
    cbi_archive_real(archive, &errors->variance, 0, 1e200, "variance of errors");
    cbi_cusum_transfer(archive, &errors->rise);
    cbi_cusum_transfer(archive, &errors->fall);
    cbi_cusum_transfer(archive, &errors->trial);
}
