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

#include "algebra/order.h"
#include "algebra/vector.h"
#include "algebra/warp.h"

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

static double warp(const double *column, double deviation) {
    return cbi_warp(deviation, column[CBI_GAP], column[CBI_INVERSE_KNEE], column[CBI_CEILING]);
}

/* Sets the warp from `count` sizes of deviation, found in `visited` rows. Returns their median. A
 * gap and a ceiling each map different values to one, which a coordinate must not. */
static double fit_warp(double *column, double *sizes, size_t count, size_t visited,
                       bool coordinate) {
    size_t middle = (count - 1) / 2;
    size_t upper = (19 * (count - 1) + 10) / 20;
    double large = cbi_value_of_rank(sizes, count, upper);
    double typical = cbi_value_of_rank(sizes, upper + 1, middle);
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
    column[CBI_GAP] = gap;
    column[CBI_INVERSE_KNEE] = 1 / knee;
    column[CBI_CEILING] = coordinate ? COORDINATE_CEILING : heavy ? HEAVY_CEILING : LIGHT_CEILING;
    column[CBI_REACH] = 1.5 * most;
    return typical;
}

/* The deviations are spent. They are warped in a pass of their own, which the compiler can
 * vectorise. */
static void standardise(double *column, double *restrict deviations, size_t visited,
                        double typical) {
    const double gap = column[CBI_GAP], inverse_knee = column[CBI_INVERSE_KNEE],
                 ceiling = column[CBI_CEILING];
    for (size_t i = 0; i < visited; i++) {
        deviations[i] = cbi_warp(deviations[i], gap, inverse_knee, ceiling);
    }
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < visited; i++) {
        sum += deviations[i];
        squares += deviations[i] * deviations[i];
    }
    double mean = sum / (double)visited;
    double deviation = sqrt(fmax(squares / (double)visited - mean * mean, 0));
    column[CBI_GAIN] = 1 / fmax(deviation, warp(column, typical) / LARGEST_FLAG);
    column[CBI_OFFSET] = -mean * column[CBI_GAIN];
}

/* Returns whether the values vary. */
static bool fit_column(double *column, walk start, bool coordinate, double *workspace) {
    size_t sample = cbi_min(start.row_count, CBI_SCALER_SAMPLE);
    walk rows = start;
    for (size_t i = 0; i < sample; i++) {
        workspace[i] = next_value(&rows);
    }
    cbi_zero(column, CBI_WARP_PARAMETERS);
    /* The median of an odd count is one of the values, and the same one in mirrored units. */
    size_t half = (sample - 1) / 2;
    column[CBI_CENTRE] = cbi_value_of_rank(workspace, 2 * half + 1, half);
    column[CBI_REACH] = SMALLEST_DEVIATION;

    size_t search = cbi_min(start.row_count, SEARCH_ROWS);
    size_t visited = 0;
    size_t differing = 0;
    for (rows = start; visited < sample || (differing < FEW && visited < search); visited++) {
        workspace[differing] = fabs(next_value(&rows) - column[CBI_CENTRE]);
        differing += workspace[differing] > SMALLEST_DEVIATION;
    }
    if (differing > 0) {
        double typical = fit_warp(column, workspace, differing, visited, coordinate);
        rows = start;
        for (size_t i = 0; i < visited; i++) {
            workspace[i] = next_value(&rows) - column[CBI_CENTRE];
        }
        standardise(column, workspace, visited, typical);
    }
    return differing > 0;
}

static double *parameter(const cbi_scaler *scaler, size_t which) {
    return scaler->columns.data + which * scaler->dim;
}

static void set_column(cbi_scaler *scaler, size_t index, const double *column) {
    for (size_t which = 0; which < CBI_WARP_PARAMETERS; which++) {
        parameter(scaler, which)[index] = column[which];
    }
}

void cbi_scaler_mute(cbi_scaler *scaler, size_t column) {
    set_column(scaler, column, (const double[CBI_WARP_PARAMETERS]){[CBI_REACH] = DBL_MAX});
}

cb_status cbi_scaler_init(cbi_scaler *scaler, size_t dim) {
    *scaler = (cbi_scaler){.dim = dim};
    CBI_TRY(cbi_array_reserve(&scaler->columns, dim * CBI_WARP_PARAMETERS));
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
        double column[CBI_WARP_PARAMETERS];
        start.column = rows + j;
        fit_column(column, start, false, workspace);
        set_column(scaler, j, column);
    }
}

bool cbi_scaler_fit_coordinate(cbi_scaler *scaler, size_t column, const double *values,
                               size_t count, size_t stride, double *workspace) {
    double fitted[CBI_WARP_PARAMETERS];
    walk start = {
        .column = values, .row_count = count, .stride = stride, .step = golden_step(count)};
    bool varies = fit_column(fitted, start, true, workspace);
    if (!varies) {
        fitted[CBI_INVERSE_KNEE] = 1 / SMALLEST_DEVIATION;
        fitted[CBI_CEILING] = 1;
        fitted[CBI_GAIN] = LARGEST_FLAG;
    }
    set_column(scaler, column, fitted);
    return varies;
}

void cbi_scaler_fit_range(cbi_scaler *scaler, size_t column, double lowest, double highest) {
    enum { COUNT = 9 };
    double values[COUNT], workspace[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = lowest + (highest - lowest) * ((double)i + 0.5) / COUNT;
    }
    cbi_scaler_fit_coordinate(scaler, column, values, COUNT, 1, workspace);
}

void cbi_scaler_recall(cbi_scaler *scaler, const cbi_scaler *earlier, size_t column) {
    bool had_scale = parameter(earlier, CBI_CEILING)[column] == COORDINATE_CEILING;
    for (size_t which = 0; had_scale && which < CBI_WARP_PARAMETERS; which++) {
        parameter(scaler, which)[column] = parameter(earlier, which)[column];
    }
}

size_t cbi_scaler_apply(const cbi_scaler *scaler, const double *row, double *restrict scaled) {
    return cbi_vector()->warp_row(scaled, row, scaler->columns.data, scaler->dim);
}

bool cbi_scaler_varies(const cbi_scaler *scaler, size_t column) {
    return parameter(scaler, CBI_GAIN)[column] > 0;
}

void cbi_scaler_copy(cbi_scaler *to, const cbi_scaler *from) {
    cbi_copy(to->columns.data, from->columns.data, from->dim * CBI_WARP_PARAMETERS);
}

size_t cbi_scaler_memory(const cbi_scaler *scaler) {
    return cbi_array_memory(&scaler->columns);
}

void cbi_scaler_transfer(cbi_archive *archive, cbi_scaler *scaler) {
    const double lowest[CBI_WARP_PARAMETERS] = {[CBI_CENTRE] = -1e100, [CBI_OFFSET] = -1e4};
    const double highest[CBI_WARP_PARAMETERS] = {
        [CBI_CENTRE] = 1e100, [CBI_GAP] = 1e100,  [CBI_INVERSE_KNEE] = 1e205, [CBI_CEILING] = 1e30,
        [CBI_GAIN] = 1e3,     [CBI_OFFSET] = 1e4, [CBI_REACH] = DBL_MAX};
    for (size_t j = 0; j < scaler->dim; j++) {
        for (size_t which = 0; which < CBI_WARP_PARAMETERS; which++) {
            cbi_archive_real(archive, parameter(scaler, which) + j, lowest[which], highest[which],
                             "a column's scale");
        }
    }
}
