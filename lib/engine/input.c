#include "engine/input.h"

#include <stdlib.h>

#include "algebra/vector.h"

static cb_status reserve(cbi_input *input, size_t width) {
    input->columns = cbi_allocate(width + 1, sizeof *input->columns);
    return input->columns ? cbi_scaler_init(&input->scaler, width) : CB_ERROR_MEMORY;
}

static void list_columns(cbi_input *input) {
    for (size_t j = 0; j < input->scaler.dim; j++) {
        if (input->axes || cbi_scaler_varies(&input->scaler, j)) {
            input->columns[input->varying++] = j;
        }
    }
    input->dim = input->varying;
}

cb_status cbi_input_fit(cbi_input *input, cbi_matrix rows, bool are_coordinates,
                        const cbi_input *last, double *work) {
    CBI_TRY(reserve(input, rows.columns));
    for (size_t j = 0; !input->axes && rows.rows > 0 && j < rows.columns; j++) {
        if (!are_coordinates) {
            cbi_scaler_fit(&input->scaler, j, 1, rows.values, rows.rows, rows.stride, work);
        } else if (!cbi_scaler_fit_coordinate(&input->scaler, j, rows.values + j, rows.rows,
                                              rows.stride, work) &&
                   last && last->scaler.dim == rows.columns) {
            cbi_scaler_recall(&input->scaler, &last->scaler, j);
        }
    }
    list_columns(input);
    return CB_OK;
}

void cbi_input_release(cbi_input *input) {
    cbi_scaler_release(&input->scaler);
    cbi_array_release(&input->directions);
    free(input->columns);
}

size_t cbi_input_memory(const cbi_input *input) {
    return cbi_scaler_memory(&input->scaler) + input->scaler.dim * sizeof *input->columns +
           cbi_array_memory(&input->directions);
}

void cbi_input_transfer(cbi_archive *archive, cbi_input *input, size_t width) {
    size_t count = input->scaler.dim;
    cbi_archive_size(archive, &count, width, "count of scaled columns");
    if (!cbi_archive_holds(archive, count, sizeof(double), "count of scaled columns") ||
        (archive->reading && !cbi_archive_try(archive, reserve(input, count)))) {
        return;
    }
    cbi_scaler_transfer(archive, &input->scaler);
    if (archive->reading) {
        list_columns(input);
    }
    cbi_archive_size(archive, &input->dim, input->varying, "count of inputs");
    if (cbi_input_is_projected(input) &&
        cbi_archive_check(archive, !input->axes && input->dim > 0, "count of inputs")) {
        cbi_archive_array(archive, &input->directions,
                          cbi_matrix_workspace(input->dim, input->varying));
    }
}

size_t cbi_input_apply(const cbi_input *input, const double *row, double *inputs, cbi_arena arena) {
    if (input->axes || input->scaler.dim == 0) {
        for (size_t j = 0; input->axes && j < input->dim; j++) {
            inputs[j] = cbi_input_of_position(cbi_axis_position(&input->axes[j], row[j]));
        }
        return 0;
    }
    if (input->dim == input->scaler.dim) {
        return cbi_scaler_apply(&input->scaler, row, inputs);
    }
    bool is_projected = cbi_input_is_projected(input);
    double *scaled = cbi_arena_take(&arena, input->scaler.dim + CBI_GROUP);
    double *gathered = is_projected ? scaled : inputs;
    size_t unusual = cbi_scaler_apply(&input->scaler, row, scaled);
    for (size_t j = 0; input->varying < input->scaler.dim && j < input->varying; j++) {
        gathered[j] = scaled[input->columns[j]];
    }
    if (is_projected) {
        cbi_zero(gathered + input->varying, CBI_GROUP);
        cbi_vector()->row_dots(inputs, input->directions.data, input->dim,
                               cbi_padded(input->varying), gathered, input->varying);
    }
    return unusual;
}
