/* From one side of a round, the context's columns or the action's, to the inputs of a basis.
 *
 * Columns are scaled, and those that do not vary are left out. Where they are many, the inputs are
 * a few directions among them (low_rank.c). A continuous action is its positions along its axes. */
#ifndef CBI_ENGINE_INPUT_H
#define CBI_ENGINE_INPUT_H

#include "algebra/dense.h"
#include "features/axis.h"
#include "features/scaler.h"

enum { CBI_CONTEXT, CBI_ACTION, CBI_ROUND_SIDES };

/* All zero gives no inputs. */
typedef struct cbi_input {
    const cbi_axis *axes; /* borrowed; NULL unless the action is continuous */
    cbi_scaler scaler;    /* of the columns that there were at the fit */
    size_t *columns, varying;
    size_t dim;           /* of the inputs; `varying`, unless there are directions */
    cbi_array directions; /* a padded row for each input, or none */
} cbi_input;

static inline bool cbi_input_is_projected(const cbi_input *input) {
    return input->dim < input->varying;
}

/* Positions from 0 to 1 become inputs of variance 1. */
static inline double cbi_input_of_position(double position) {
    return sqrt(12) * (position - 0.5);
}

/* Fits an empty input, which has its axes, to some rows. Different values of a coordinate stay
 * different, however far out, and one that no longer varies keeps the scale that it had in `last`,
 * unless that is NULL. `work` holds a value a row. Release it even after a failure. */
cb_status cbi_input_fit(cbi_input *input, cbi_matrix rows, bool are_coordinates,
                        const cbi_input *last, double *work);
void cbi_input_release(cbi_input *input);
size_t cbi_input_memory(const cbi_input *input);

/* Of an input that has its axes, and at most so many columns. */
void cbi_input_transfer(cbi_archive *archive, cbi_input *input, size_t width);

/* Writes `dim` inputs, and returns how many of the row's values the scaler finds far. */
static inline size_t cbi_input_workspace(const cbi_input *input) {
    return cbi_matrix_workspace(2, input->scaler.dim + CBI_GROUP);
}

size_t cbi_input_apply(const cbi_input *input, const double *row, double *inputs, cbi_arena arena);

#endif
