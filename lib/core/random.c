#include "core/random.h"

#include <math.h>

/* Box and Muller's transform. */
double cbi_random_normal(cbi_random *random) {
    double radius = sqrt(-2 * log(1 - cbi_random_uniform(random)));
    return radius * cos(2 * CBI_PI * cbi_random_uniform(random));
}
