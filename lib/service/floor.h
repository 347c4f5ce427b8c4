/* How much of a service's play is uniform, unless the host has set that.
 *
 * Uniform rounds are what lets a log judge other policies. They are nearly free where noise dwarfs
 * what the choice gains, as with clicks, and that is also where a log needs most of them. */
#ifndef CBI_SERVICE_FLOOR_H
#define CBI_SERVICE_FLOOR_H

#include <math.h>

#include "core/archive.h"
#include "service/constants.h"

/* All zero knows nothing. */
typedef struct cbi_floor {
    double rounds;
    double mean, variance; /* of the latest rewards */
    double weight, sum; /* of rounds and of rewards, each weighted as uniform play would have it */
} cbi_floor;

/* `weight` is the chance that uniform play gives the round's action, over the chance that it had.
 */
static inline void cbi_floor_observe(cbi_floor *self, double reward, double weight) {
    double share = 1 / fmin(1 + self->rounds++ / CBI_FLOOR_PART, CBI_FLOOR_MEMORY);
    double error = reward - self->mean;
    self->mean += share * error;
    self->variance = (1 - share) * (self->variance + share * error * error);
    self->weight += weight - self->weight / CBI_FLOOR_MEMORY;
    self->sum += weight * reward - self->sum / CBI_FLOOR_MEMORY;
}

static inline double cbi_floor_share(const cbi_floor *self, double policy_rounds) {
    double most = CBI_MOST_FLOOR * fmin(policy_rounds / CBI_FLOOR_YOUTH, 1);
    double loss = self->weight > 0 ? self->mean - self->sum / self->weight : 0;
    double wanted = CBI_FLOOR_FACTOR * self->variance, square = loss > 0 ? loss * loss : 0;
    return fmax(wanted >= most * square ? most : wanted / square, CBI_LEAST_FLOOR);
}

static inline void cbi_floor_transfer(cbi_archive *archive, cbi_floor *self) {
    double *const fields[] = {&self->rounds, &self->mean, &self->variance, &self->weight,
                              &self->sum};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        cbi_archive_bits(archive, fields[i]);
    }
}

#endif
