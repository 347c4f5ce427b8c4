/* A setting of knobs as the columns of a point, and the settings that a search starts from.
 *
 * A choice has a flag for each value. Levels have their rank, and an integer or a real its place
 * between the bounds. Over a wide range it has its place by the logarithm too, and the model learns
 * which of the two counts. A knob that does not apply stands in the middle. */
#ifndef CBI_HEADS_KNOB_COLUMNS_H
#define CBI_HEADS_KNOB_COLUMNS_H

#include "core/random.h"
#include "core/space.h"

size_t cbi_knob_width(const cb_space *space);
void cbi_knob_encode(const cb_space *space, const double *setting, double *columns);

/* The points space of those columns. Its points span the settings. */
cb_status cbi_knob_points(const cb_space *space, cb_space **out);

/* The values of a knob between two of them, in order. Reals lie on a lattice. */
typedef struct cbi_knob_range {
    const double *levels; /* NULL for integers and reals */
    double low, high;
    double count;
    bool is_real, is_wide;
} cbi_knob_range;

cbi_knob_range cbi_knob_range_of(const cbi_knob *knob, double low, double high);
double cbi_knob_value(const cbi_knob_range *range, double index);
double cbi_knob_nearest(const cbi_knob_range *range, double value); /* its index */

/* The index at a share of the way, by the logarithm where the range is wide; and back. */
double cbi_knob_index_at(const cbi_knob_range *range, double share);
double cbi_knob_share_of(const cbi_knob_range *range, double index);

enum { CBI_MOST_LEADERS = 8 };

/* The latest different settings that were chosen, the latest first. All zero has none. */
typedef struct cbi_leaders {
    size_t count;
    cbi_array settings;
} cbi_leaders;

cb_status cbi_leaders_reserve(cbi_leaders *leaders, const cb_space *space);
void cbi_leaders_add(cbi_leaders *leaders, const cb_space *space, const double *setting);
void cbi_leaders_transfer(cbi_archive *archive, cbi_leaders *leaders, const cb_space *space);

#endif
