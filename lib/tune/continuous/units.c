#include "tune/continuous/units.h"

#include <math.h>

#include "tune/continuous/constants.h"

static double move_at(cbi_matrix rows, size_t row, size_t column) {
    return cbi_matrix_row(rows, row + 1)[column] - cbi_matrix_row(rows, row)[column];
}

/* Of a block from row `first`. It is 0 for a column that goes only one way, as a sorted one does.
 */
static double longest_move(cbi_matrix rows, size_t first, size_t column) {
    double rise = 0, fall = 0;
    for (size_t i = first; i + 1 < first + UNITS_BLOCK; i++) {
        double move = move_at(rows, i, column);
        rise = move > rise ? move : rise;
        fall = -move > fall ? -move : fall;
    }
    return rise > 0 && fall > 0 ? fmax(rise, fall) : 0;
}

static bool mostly_exceeds(cbi_matrix rows, size_t first, size_t column, double longest) {
    size_t count = 0;
    for (size_t i = first; i + 1 < first + UNITS_BLOCK; i++) {
        count += fabs(move_at(rows, i, column)) > UNITS_FACTOR * longest;
    }
    return 2 * count >= UNITS_BLOCK;
}

/* The blocks lie a period apart, so at some call a change falls between them. */
size_t cbi_rounds_in_new_units(cbi_matrix rows, size_t dim, uint64_t rounds) {
    if (rounds % UNITS_PERIOD != 0 || rows.rows < UNITS_PERIOD + 2 * UNITS_BLOCK) {
        return 0;
    }
    size_t late = rows.rows - UNITS_BLOCK, early = late - UNITS_PERIOD - UNITS_BLOCK;
    for (size_t j = 0; j < dim; j++) {
        double before = longest_move(rows, early, j), after = longest_move(rows, late, j);
        if (before > 0 && after > 0 &&
            mostly_exceeds(rows, after > before ? late : early, j, fmin(before, after))) {
            return UNITS_BLOCK;
        }
    }
    return 0;
}
