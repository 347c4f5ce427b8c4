/* A column's value x becomes gain * warp((x - centre) / knee) + offset, where the centre is the
 * median, warp(u) = u for |u| <= 1, and beyond that it is sign(u) (1 + log min(|u|, ceiling)).
 *
 * The knee comes from the deviations of the rows that differ from the centre, so a column that is
 * mostly zero has a scale too. With light tails it lies beyond nearly all of them, and a linear
 * truth stays linear. With heavy tails it lies among the small ones, and the column is in effect
 * replaced by its logarithm. Gain and offset standardise the result. */
#include "features/scaler.h"

#include <float.h>
#include <math.h>

enum { CENTRE, GAP, INVERSE_KNEE, CEILING, GAIN, OFFSET, REACH, PARAMETER_COUNT };

/* A fit goes on past its sample, up to SEARCH_ROWS, until FEW rows differ from the centre. */
enum { SEARCH_ROWS = 4096, FEW = 16 };

/* The 95th percentile of the deviations over their median: 1.9 when uniform, 2.9 when normal. */
static const double HEAVY_TAIL = 4.47;
static const double HEAVY_TAIL_IF_SPARSE = 3.31;

/* In knees. */
static const double LIGHT_CEILING = 1.6;
static const double HEAVY_CEILING = 1000;
static const double COORDINATE_CEILING = 1e30;

/* Standardised, a flag raised once in 1000 rows would be 32, and outweigh every other column. */
static const double LARGEST_FLAG = 2;

/* Smaller deviations count as none, so that no reciprocal overflows. */
static const double SMALLEST_DEVIATION = 1e-200;

/* Visits each row once, evenly spread at any length and in step with no period of the stream. */
typedef struct walk {
    const double *column;
    size_t row_count, stride, step, row;
} walk;

static size_t golden_step(size_t row_count) {
    for (size_t step = (size_t)(0.618 * (double)row_count);; step++) {
        size_t divisor = row_count;
        for (size_t rest = step; rest > 0;) {
            size_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1) {
            return step;
        }
    }
}

static double next_value(walk *rows) {
    double value = rows->column[rows->row * rows->stride];
    rows->row += rows->step;
    rows->row -= rows->row >= rows->row_count ? rows->row_count : 0;
    return value;
}

/* Moves the values below the limit to the front, without a branch to mispredict. */
static size_t partition(double *values, size_t count, double limit, bool or_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += or_equal ? value <= limit : value < limit;
    }
    return front;
}

/* Quickselect. It leaves the smaller values before `rank` and the larger ones after it. */
static double value_of_rank(double *values, size_t count, size_t rank) {
    for (;;) {
        double pivot = values[count / 2];
        size_t below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t passed = below + partition(values + below, count - below, pivot, true);
        if (rank < passed) {
            return pivot;
        }
        values += passed;
        count -= passed;
        rank -= passed;
    }
}

static inline uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double value_of(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For u = 2^e m >= 1 with m in [1, 2): 3e/4 + (m - 1)(5 - m)/4. Like the logarithm it is smooth,
 * starts with slope 1 and gains a constant at each doubling; unlike libm's it can be vectorised. */
static inline double rough_log(double u) {
    const uint64_t fraction = (UINT64_C(1) << 52) - 1;
    double m = value_of((bits_of(u) & fraction) | bits_of(1));
    double e = value_of((bits_of(u) >> 52) | bits_of(0x1p52)) - (0x1p52 + 1023);
    return 0.75 * e + 0.25 * (m - 1) * (5 - m);
}

/* Maxima are taken as (a + |a|) / 2, which the compiler cannot turn back into branches. */
static inline double warp_by(double deviation, double gap, double inverse_knee, double ceiling) {
    double beyond_gap = fabs(deviation) - gap;
    double size = 0.5 * (beyond_gap + fabs(beyond_gap)) * inverse_knee;
    size = size < ceiling ? size : ceiling;
    double beyond_knee = 0.5 * ((size - 1) + fabs(size - 1));
    return copysign(size - beyond_knee + rough_log(1 + beyond_knee), deviation);
}

static double warp(const double *column, double deviation) {
    return warp_by(deviation, column[GAP], column[INVERSE_KNEE], column[CEILING]);
}

/* Sets the warp from `count` sizes of deviation, found in `visited` rows. Returns their median. A
 * gap and a ceiling each map different values to one, which a coordinate must not. */
static double fit_warp(double *column, double *sizes, size_t count, size_t visited,
                       bool coordinate) {
    size_t middle = (count - 1) / 2;
    size_t upper = (19 * (count - 1) + 10) / 20;
    double large = value_of_rank(sizes, count, upper);
    double typical = value_of_rank(sizes, upper + 1, middle);
    double least = typical;
    double most = large;
    for (size_t i = 0; i < count; i++) {
        least = sizes[i] < least ? sizes[i] : least;
        most = sizes[i] > most ? sizes[i] : most;
    }

    /* Where most rows hold a sentinel, the real values are a tight cluster far from the centre.
     * Closing the gap lets their differences show. */
    double spread = large - least;
    bool clustered = !coordinate && count >= FEW && spread > 1e-9 * least && least > 4.1 * spread;
    double gap = clustered ? least - spread : 0;

    double limit = 2 * count < visited ? HEAVY_TAIL_IF_SPARSE : HEAVY_TAIL;
    bool heavy = !clustered && large > limit * typical;
    double knee = heavy ? typical * fmax(0.2, 1.5 * typical / large) : 2 * (large - gap);
    column[GAP] = gap;
    column[INVERSE_KNEE] = 1 / knee;
    column[CEILING] = coordinate ? COORDINATE_CEILING : heavy ? HEAVY_CEILING : LIGHT_CEILING;
    column[REACH] = 1.5 * most;
    return typical;
}

static void standardise(double *column, walk rows, size_t visited, double typical) {
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < visited; i++) {
        double warped = warp(column, next_value(&rows) - column[CENTRE]);
        sum += warped;
        squares += warped * warped;
    }
    double mean = sum / (double)visited;
    double deviation = sqrt(fmax(squares / (double)visited - mean * mean, 0));
    column[GAIN] = 1 / fmax(deviation, warp(column, typical) / LARGEST_FLAG);
    column[OFFSET] = -mean * column[GAIN];
}

/* Returns whether the values vary. */
static bool fit_column(double *column, walk start, bool coordinate, double *workspace) {
    size_t sample = cbi_min(start.row_count, CBI_SCALER_SAMPLE);
    walk rows = start;
    for (size_t i = 0; i < sample; i++) {
        workspace[i] = next_value(&rows);
    }
    cbi_zero(column, PARAMETER_COUNT);
    /* The median of an odd count is one of the values, and the same one in mirrored units. */
    size_t half = (sample - 1) / 2;
    column[CENTRE] = value_of_rank(workspace, 2 * half + 1, half);
    column[REACH] = SMALLEST_DEVIATION;

    size_t search = cbi_min(start.row_count, SEARCH_ROWS);
    size_t visited = 0;
    size_t differing = 0;
    for (rows = start; visited < sample || (differing < FEW && visited < search); visited++) {
        workspace[differing] = fabs(next_value(&rows) - column[CENTRE]);
        differing += workspace[differing] > SMALLEST_DEVIATION;
    }
    if (differing > 0) {
        standardise(column, start, visited,
                    fit_warp(column, workspace, differing, visited, coordinate));
    }
    return differing > 0;
}

/* Each parameter's values for all columns lie together. */
static double *parameter(const cbi_scaler *scaler, size_t which) {
    return scaler->columns.data + which * scaler->dim;
}

static void set_column(cbi_scaler *scaler, size_t index, const double *column) {
    for (size_t which = 0; which < PARAMETER_COUNT; which++) {
        parameter(scaler, which)[index] = column[which];
    }
}

void cbi_scaler_mute(cbi_scaler *scaler, size_t column) {
    set_column(scaler, column, (const double[PARAMETER_COUNT]){[REACH] = DBL_MAX});
}

cb_status cbi_scaler_init(cbi_scaler *scaler, size_t dim) {
    *scaler = (cbi_scaler){.dim = dim};
    CBI_TRY(cbi_array_reserve(&scaler->columns, dim * PARAMETER_COUNT));
    for (size_t j = 0; j < dim; j++) {
        cbi_scaler_mute(scaler, j);
    }
    return CB_OK;
}

void cbi_scaler_release(cbi_scaler *scaler) {
    cbi_array_release(&scaler->columns);
}

void cbi_scaler_fit(cbi_scaler *scaler, size_t first, size_t count, const double *rows,
                    size_t row_count, size_t stride, double *workspace) {
    if (row_count == 0) {
        return;
    }
    walk start = {.row_count = row_count, .stride = stride, .step = golden_step(row_count)};
    for (size_t j = first; j < first + count; j++) {
        double column[PARAMETER_COUNT];
        start.column = rows + j;
        fit_column(column, start, false, workspace);
        set_column(scaler, j, column);
    }
}

bool cbi_scaler_fit_coordinate(cbi_scaler *scaler, size_t column, const double *values,
                               size_t count, size_t stride, double *workspace) {
    double fitted[PARAMETER_COUNT];
    walk start = {
        .column = values, .row_count = count, .stride = stride, .step = golden_step(count)};
    bool varies = fit_column(fitted, start, true, workspace);
    if (!varies) {
        fitted[INVERSE_KNEE] = 1 / SMALLEST_DEVIATION;
        fitted[CEILING] = 1;
        fitted[GAIN] = LARGEST_FLAG;
    }
    set_column(scaler, column, fitted);
    return varies;
}

void cbi_scaler_recall(cbi_scaler *scaler, const cbi_scaler *earlier, size_t column) {
    bool had_scale = parameter(earlier, CEILING)[column] == COORDINATE_CEILING;
    for (size_t which = 0; had_scale && which < PARAMETER_COUNT; which++) {
        parameter(scaler, which)[column] = parameter(earlier, which)[column];
    }
}

size_t cbi_scaler_apply(const cbi_scaler *scaler, const double *row, double *restrict scaled) {
    const double *centres = parameter(scaler, CENTRE);
    const double *gaps = parameter(scaler, GAP);
    const double *inverse_knees = parameter(scaler, INVERSE_KNEE);
    const double *ceilings = parameter(scaler, CEILING);
    const double *gains = parameter(scaler, GAIN);
    const double *offsets = parameter(scaler, OFFSET);
    const double *reaches = parameter(scaler, REACH);
    size_t dim = scaler->dim;
    uint64_t far = 0;
    for (size_t j = 0; j < dim; j++) {
        double deviation = row[j] - centres[j];
        far += bits_of(reaches[j] - fabs(deviation)) >> 63;
        scaled[j] =
            gains[j] * warp_by(deviation, gaps[j], inverse_knees[j], ceilings[j]) + offsets[j];
    }
    return (size_t)far;
}

bool cbi_scaler_varies(const cbi_scaler *scaler, size_t column) {
    return parameter(scaler, GAIN)[column] > 0;
}

void cbi_scaler_copy(cbi_scaler *to, const cbi_scaler *from) {
    cbi_copy(to->columns.data, from->columns.data, from->dim * PARAMETER_COUNT);
}

size_t cbi_scaler_memory(const cbi_scaler *scaler) {
    return cbi_array_memory(&scaler->columns);
}

void cbi_scaler_transfer(cbi_archive *archive, cbi_scaler *scaler) {
    const double lowest[PARAMETER_COUNT] = {[CENTRE] = -1e100, [OFFSET] = -1e4};
    const double highest[PARAMETER_COUNT] = {
        [CENTRE] = 1e100, [GAP] = 1e100,  [INVERSE_KNEE] = 1e205, [CEILING] = COORDINATE_CEILING,
        [GAIN] = 1e3,     [OFFSET] = 1e4, [REACH] = DBL_MAX};
    for (size_t j = 0; j < scaler->dim; j++) {
        for (size_t which = 0; which < PARAMETER_COUNT; which++) {
            cbi_archive_real(archive, parameter(scaler, which) + j, lowest[which], highest[which],
                             "a column's scale");
        }
    }
}
