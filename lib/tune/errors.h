/* Noticing that a model's rewards have changed, by CUSUMs (Page, 1954) of its errors. */
#ifndef CBI_TUNE_ERRORS_H
#define CBI_TUNE_ERRORS_H

#include "core/archive.h"

/* A log likelihood ratio that never falls below 0, and the round at which it began to tell. */
typedef struct cbi_cusum {
    double sum;
    uint64_t onset;
} cbi_cusum;

/* Returns whether the sum has reached the threshold. */
bool cbi_cusum_add(cbi_cusum *cusum, double evidence, double threshold, uint64_t round);
void cbi_cusum_transfer(cbi_archive *archive, cbi_cusum *cusum);

/* One model's errors: their usual level and variance, and the evidence of a rise, of a fall, and of
 * a rise in the rounds where its arm was on trial. All zero is a fresh start. */
typedef struct cbi_errors {
    double count, level, variance;
    cbi_cusum rise, fall, trial;
    bool is_contradicted; /* only while its rounds are being dropped */
} cbi_errors;

/* Returns the sum that has declared a change, or NULL. Errors are measured against their own past,
 * so a model that is always too sure raises no alarm, and against the noise that it expected. */
const cbi_cusum *cbi_errors_add(cbi_errors *errors, double error, double noise, double unit,
                                uint64_t round);

void cbi_errors_transfer(cbi_archive *archive, cbi_errors *errors);

#endif
