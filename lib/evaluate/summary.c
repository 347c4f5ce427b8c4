/* Gaffke's bound (2005), which for terms of 0 or 1 is Clopper and Pearson's. An end of the interval
 * is a quantile of sum(D_i z_i), where D is uniform on the simplex and z holds the n terms and one
 * more, at that end of their reach. The extra term stands for the rare round not seen yet, whose
 * absence makes the normal interval too short. The quantile is that of the gamma distribution with
 * the same three moments, by Wilson and Hilferty's cube. */
#include "evaluate/summary.h"

#include <math.h>

cbi_summary cbi_summary_of(const double *terms, size_t count, cbi_interval reach) {
    cbi_summary sample = {.count = (double)count};
    double shifted_sum = 0; /* about the first term, so that equal terms give their exact value */
    for (size_t i = 0; i < count; i++) {
        shifted_sum += terms[i] - terms[0];
        reach.lower = fmin(reach.lower, terms[i]);
        reach.upper = fmax(reach.upper, terms[i]);
    }
    sample.mean = terms[0] + shifted_sum / sample.count;
    sample.reach = reach;
    sample.unit = fmax(reach.upper - sample.mean, sample.mean - reach.lower);
    for (size_t i = 0; i < count && sample.unit > 0; i++) {
        double distance = (terms[i] - sample.mean) / sample.unit;
        sample.squares += distance * distance;
        sample.cubes += distance * distance * distance;
    }
    return sample;
}

/* By Newton's method from 0. The tail is convex there, so the steps never overshoot. */
double cbi_normal_deviate(double tail) {
    double z = 0;
    for (int step = 0; step < 20; step++) {
        double density = M_2_SQRTPI * M_SQRT1_2 / 2 * exp(-z * z / 2);
        z += (erfc(z * M_SQRT1_2) / 2 - tail) / density;
    }
    return z;
}

static double quantile_with(const cbi_summary *sample, double extra_term, double z) {
    double n = sample->count + 1;
    double extra = (extra_term - sample->mean) / sample->unit;
    double shift = extra / n;
    double squares = sample->squares + extra * extra - n * shift * shift;
    double cubes = sample->cubes + pow(extra, 3) - 3 * shift * squares - n * pow(shift, 3);

    double deviation = sqrt(squares / (n * (n + 1)));
    double skewness = 2 * cubes / (n * (n + 1) * (n + 2)) / pow(deviation, 3);

    /* (2 / skewness) ((1 + u)^3 - 1), written so that a skewness of 0 is no special case. */
    double tilted = z - skewness / 6;
    double u = skewness * tilted / 6;
    return sample->mean + sample->unit * (shift + deviation * tilted * (1 + u + u * u / 3));
}

cbi_interval cbi_summary_interval(const cbi_summary *sample, double confidence) {
    if (sample->unit == 0) {
        return sample->reach;
    }
    /* Where the terms and their extra are all equal, the quantile is NaN and the mean stands. */
    double z = cbi_normal_deviate((1 - confidence) / 2);
    double lower = fmin(quantile_with(sample, sample->reach.lower, -z), sample->mean);
    double upper = fmax(quantile_with(sample, sample->reach.upper, z), sample->mean);
    return (cbi_interval){fmax(lower, sample->reach.lower), fmin(upper, sample->reach.upper)};
}
