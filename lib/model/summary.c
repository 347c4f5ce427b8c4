#include "model/summary.h"

#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"
#include "model/stand_ins.h"

/* Directions of a difference with less weight than this share of lambda are only its rounding. */
#define LEAST_WEIGHT 1e-9

static cbi_matrix square_of(const cbi_array *sums, size_t size) {
    return (cbi_matrix){sums->data, size, size, cbi_padded(size)};
}

static cbi_matrix vector_of(const cbi_array *sums, size_t size) {
    return (cbi_matrix){sums->data + size * cbi_padded(size), 1, size, cbi_padded(size)};
}

static cbi_stand_ins stand_ins_of(const cbi_summary *summary) {
    return (cbi_stand_ins){square_of(&summary->sums, summary->size),
                           vector_of(&summary->sums, summary->size)};
}

static cb_status fail_to_merge(void) {
    return CBI_FAIL(CB_ERROR_NUMERIC,
                    "the update cannot be merged: its base was not an earlier copy of its "
                    "policy, or the columns are too large beside lambda");
}

static size_t sums_length(size_t size) {
    return cbi_matrix_workspace(size + 1, size);
}

void cbi_summary_init(cbi_summary *summary, const cbi_model_settings *settings) {
    *summary = (cbi_summary){0};
    cbi_atoms_init(&summary->atoms, settings);
}

void cbi_summary_release(cbi_summary *summary) {
    cbi_array_release(&summary->sums);
    cbi_atoms_release(&summary->atoms);
    cbi_array_release(&summary->probabilities);
    cbi_array_release(&summary->whitener.cells);
}

/* Every step below fits in this much workspace, for models of up to `size`. */
static size_t workspace_for(const cbi_model_settings *settings, size_t size) {
    return 6 * sums_length(size) + 64 * size + cbi_model_workspace(size) +
           2 * cbi_padded(cbi_sample_width(settings));
}

/* A row for each coordinate psi of other atoms: the kernel between it and the model's atoms. */
static cbi_matrix cross_kernel(const cbi_model *model, const cbi_atoms *atoms,
                               const cbi_triangle *whitener, double **workspace) {
    cbi_matrix cross = cbi_matrix_take(workspace, whitener->size, model->size);
    double *spare = *workspace;
    cbi_matrix dense = cbi_matrix_take(&spare, whitener->size, whitener->size);
    double *point = cbi_take(&spare, cbi_point_dim(model->settings));
    for (size_t i = 0; i < whitener->size; i++) {
        cbi_atoms_get(atoms, i, point);
        cbi_atoms_row(&model->atoms, model->settings, point, cbi_matrix_row(cross, i), spare);
    }
    cbi_triangle_unpack(whitener, dense);
    cbi_dense_lower_multiply(cross, CBI_LEFT, dense, CBI_PLAIN);
    return cross;
}

/* Of all a model's samples: V - lambda I, and V W^-T weights, where V = R^-1 R^-T. */
static void sum_all(const cbi_model *model, cbi_matrix square, cbi_matrix vector,
                    double *workspace) {
    size_t size = model->size;
    cbi_matrix root = cbi_matrix_take(&workspace, size, size),
               whitened = cbi_matrix_take(&workspace, 1, size);
    cbi_model_whitened_factor(model, root, workspace);
    cbi_dense_lower_invert(root);
    cbi_dense_multiply(square, 0, 1, root, CBI_PLAIN, root, CBI_TRANSPOSED);
    cbi_copy(whitened.values, model->ridge.weights.data, size);
    cbi_triangle_unpack(&model->whitener, root);
    cbi_dense_lower_solve(whitened, CBI_RIGHT, root, CBI_PLAIN);
    cbi_dense_multiply(vector, 0, 1, whitened, CBI_PLAIN, square, CBI_PLAIN);
    for (size_t i = 0; i < size; i++) {
        cbi_matrix_row(square, i)[i] -= model->settings->lambda;
    }
}

static void subtract_base(cbi_summary *summary, const cbi_model *model, const cbi_model *base,
                          double *workspace) {
    cbi_array old = {.data = cbi_take(&workspace, sums_length(base->size))};
    cbi_zero(old.data, sums_length(base->size));
    sum_all(base, square_of(&old, base->size), vector_of(&old, base->size), workspace);
    cbi_matrix map = cross_kernel(model, &base->atoms, &base->whitener, &workspace);
    cbi_matrix dense = cbi_matrix_take(&workspace, model->size, model->size);
    cbi_matrix mapped = cbi_matrix_take(&workspace, base->size, model->size);
    cbi_triangle_unpack(&model->whitener, dense);
    cbi_dense_lower_multiply(map, CBI_RIGHT, dense, CBI_TRANSPOSED);
    cbi_dense_multiply(mapped, 0, 1, square_of(&old, base->size), CBI_PLAIN, map, CBI_PLAIN);
    cbi_dense_multiply(square_of(&summary->sums, model->size), 1, -1, map, CBI_TRANSPOSED, mapped,
                       CBI_PLAIN);
    cbi_dense_multiply(vector_of(&summary->sums, model->size), 1, -1, vector_of(&old, base->size),
                       CBI_PLAIN, map, CBI_PLAIN);
}

/* Where atoms have come and gone since, the model holds the base's samples a little otherwise than
 * the base does. The difference then has negative directions, which no samples could give. */
static cb_status drop_negative_part(cbi_summary *summary, double lambda, double *workspace) {
    size_t size = summary->size;
    cbi_matrix square = square_of(&summary->sums, size), vector = vector_of(&summary->sums, size);
    cbi_matrix directions = cbi_matrix_take(&workspace, size, size),
               along = cbi_matrix_take(&workspace, 1, size);
    double *weights = cbi_take(&workspace, size);
    cbi_copy(directions.values, square.values, size * square.stride);
    if (!cbi_dense_eigen(directions, weights, workspace)) {
        return CBI_FAIL(CB_ERROR_NUMERIC,
                        "the difference between the policy and its base is not finite");
    }
    cbi_dense_multiply(along, 0, 1, vector, CBI_PLAIN, directions, CBI_TRANSPOSED);
    for (size_t i = 0; i < size; i++) {
        double root = weights[i] > LEAST_WEIGHT * lambda ? sqrt(weights[i]) : 0;
        along.values[i] = root > 0 ? along.values[i] / root : 0;
        for (size_t j = 0; j < size; j++) {
            cbi_matrix_row(directions, i)[j] *= root;
        }
    }
    cbi_dense_multiply(square, 0, 1, directions, CBI_TRANSPOSED, directions, CBI_PLAIN);
    cbi_dense_multiply(vector, 0, 1, along, CBI_PLAIN, directions, CBI_PLAIN);
    return CB_OK;
}

static void sum_samples(cbi_summary *summary, const cbi_model *model, cbi_matrix samples,
                        double *workspace) {
    size_t size = model->size;
    cbi_matrix dense = cbi_matrix_take(&workspace, size, size),
               rows = cbi_matrix_take(&workspace, size, size);
    cbi_matrix rewards = cbi_matrix_take(&workspace, 1, size);
    cbi_triangle_unpack(&model->whitener, dense);
    for (size_t first = 0; first < samples.rows; first += size) {
        rewards.columns = rows.rows = cbi_min(size, samples.rows - first);
        for (size_t i = 0; i < rows.rows; i++) {
            const double *sample = cbi_matrix_row(samples, first + i);
            cbi_atoms_row(&model->atoms, model->settings, sample + CBI_SAMPLE_POINT,
                          cbi_matrix_row(rows, i), workspace);
            rewards.values[i] = sample[CBI_SAMPLE_REWARD];
        }
        cbi_dense_lower_multiply(rows, CBI_RIGHT, dense, CBI_TRANSPOSED);
        cbi_dense_multiply(square_of(&summary->sums, size), 1, 1, rows, CBI_TRANSPOSED, rows,
                           CBI_PLAIN);
        cbi_dense_multiply(vector_of(&summary->sums, size), 1, 1, rewards, CBI_PLAIN, rows,
                           CBI_PLAIN);
    }
}

static cb_status copy_dictionary(cbi_summary *summary, const cbi_model *model, double *sample) {
    CBI_TRY(cbi_atoms_reserve(&summary->atoms, model->settings, model->size));
    CBI_TRY(cbi_array_reserve(&summary->probabilities, model->size));
    CBI_TRY(cbi_triangle_reserve(&summary->whitener, model->size));
    for (size_t i = 0; i < model->size; i++) {
        cbi_atoms_get(&model->atoms, i, sample + CBI_SAMPLE_POINT);
        cbi_atoms_append(&summary->atoms, model->settings, sample);
    }
    cbi_copy(summary->probabilities.data, model->sampler.probabilities.data, model->size);
    cbi_copy(summary->whitener.cells.data, model->whitener.cells.data, cbi_cell_count(model->size));
    summary->whitener.size = model->size;
    return CB_OK;
}

static cb_status fill(cbi_summary *summary, const cbi_model *model, const cbi_model *base,
                      double *workspace) {
    summary->size = model->size;
    CBI_TRY(cbi_array_reserve(&summary->sums, sums_length(model->size)));
    if (model->settings->kind == CBI_MODEL_LINEAR) {
        return cbi_stand_ins_make(stand_ins_of(summary), model, base, workspace) ? CB_OK
                                                                                 : fail_to_merge();
    }
    CBI_TRY(copy_dictionary(summary, model, workspace));
    /* Each sample weighs 1, so the mass counts them. */
    if (summary->mass <= (double)model->history.count) {
        sum_samples(summary, model,
                    cbi_history_from(&model->history, model->history.count - (size_t)summary->mass),
                    workspace);
        return CB_OK;
    }
    sum_all(model, square_of(&summary->sums, model->size), vector_of(&summary->sums, model->size),
            workspace);
    if (base && base->size > 0) {
        subtract_base(summary, model, base, workspace);
    }
    return drop_negative_part(summary, model->settings->lambda, workspace);
}

cb_status cbi_summary_make(cbi_summary *summary, const cbi_model *model, const cbi_model *base) {
    summary->mass = model->mass - (base ? base->mass : 0);
    if (summary->mass < 0) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "base has learned rounds that the policy has not; it must be an earlier copy");
    }
    if (summary->mass == 0 || model->size == 0) {
        return CB_OK;
    }
    cbi_array workspace = {0};
    CBI_TRY(cbi_array_reserve(
        &workspace, workspace_for(model->settings, cbi_max(model->size, base ? base->size : 0))));
    cb_status status = fill(summary, model, base, workspace.data);
    cbi_array_release(&workspace);
    return status;
}

/* The sender's sampler has already judged these atoms, so they enter while there is room. */
static void join_dictionaries(const cbi_summary *summary, cbi_model *model, cbi_random *random,
                              double *workspace) {
    double *sample = cbi_take(&workspace, cbi_sample_width(model->settings));
    for (size_t i = 0; i < summary->size; i++) {
        cbi_atoms_get(&summary->atoms, i, sample + CBI_SAMPLE_POINT);
        if (model->size < model->settings->max_atoms) {
            cbi_nystrom_add_atom(model, sample, summary->probabilities.data[i], workspace);
        } else {
            double *spare = workspace;
            cbi_projection seen = cbi_projection_take(&spare, model->size);
            cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
            cbi_nystrom_sample(model, sample, &seen, random, spare);
        }
    }
    cbi_history_keep(&model->history, 0);
}

/* `map` turns psi into the model's rows, and after the block's projection into its f. */
static bool add_sums(const cbi_summary *summary, cbi_model *model, double *workspace) {
    cbi_matrix square = square_of(&summary->sums, summary->size);
    cbi_matrix map = cross_kernel(model, &summary->atoms, &summary->whitener, &workspace);
    cbi_matrix means = cbi_matrix_take(&workspace, 1, summary->size),
               errors = cbi_matrix_take(&workspace, 1, summary->size);
    cbi_matrix mapped = cbi_matrix_take(&workspace, summary->size, model->size);
    cbi_matrix weights = {model->ridge.weights.data, 1, model->size, model->size};
    cbi_dense_multiply(means, 0, 1, weights, CBI_PLAIN, map, CBI_TRANSPOSED);
    cbi_copy(errors.values, vector_of(&summary->sums, summary->size).values, summary->size);
    cbi_dense_multiply(errors, 1, -1, means, CBI_PLAIN, square, CBI_PLAIN);

    cbi_ridge_block block = cbi_ridge_block_begin(&model->ridge, &workspace);
    block.worst_cancellation = 1e13; /* there are no rows to fall back on */
    cbi_ridge_block_project(&block, map);
    cbi_dense_multiply(mapped, 0, 1, square, CBI_PLAIN, map, CBI_PLAIN);
    cbi_dense_multiply(block.gram, 1, 1, map, CBI_TRANSPOSED, mapped, CBI_PLAIN);
    cbi_dense_multiply((cbi_matrix){block.moment, 1, model->size, model->size}, 0, 1, errors,
                       CBI_PLAIN, map, CBI_PLAIN);
    return cbi_ridge_block_finish(&model->ridge, &block);
}

cb_status cbi_summary_teach(const cbi_summary *summary, cbi_model *model, cbi_random *random) {
    const cbi_model_settings *settings = model->settings;
    bool linear = settings->kind == CBI_MODEL_LINEAR;
    if (summary->size == 0) {
        return CB_OK;
    }
    size_t size =
        linear ? summary->size : cbi_min(model->size + summary->size, settings->max_atoms);
    cbi_array workspace = {0};
    CBI_TRY(cbi_model_reserve(model, size, 0));
    CBI_TRY(cbi_array_reserve(&workspace, workspace_for(settings, cbi_max(size, summary->size))));
    bool added = true;
    if (linear) {
        if (model->size == 0) {
            cbi_linear_start(model);
        }
        cbi_stand_ins_teach(stand_ins_of(summary), model, workspace.data);
    } else {
        join_dictionaries(summary, model, random, workspace.data);
        added = model->size == 0 || add_sums(summary, model, workspace.data);
    }
    model->mass += summary->mass;
    cbi_array_release(&workspace);
    const double *weights = model->ridge.weights.data;
    return added && isfinite(cbi_vector()->dot(weights, weights, model->size)) ? CB_OK
                                                                               : fail_to_merge();
}

void cbi_summary_transfer(cbi_archive *archive, cbi_summary *summary,
                          const cbi_model_settings *settings) {
    cbi_archive_size(archive, &summary->size, CB_MAX_MODEL_SIZE, "size of a summary");
    size_t size = summary->size;
    if (size == 0 ||
        !cbi_archive_holds(archive, size, (size + 1) * sizeof(double) / 2, "size of a summary") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_array_reserve(&summary->sums, sums_length(size))))) {
        return;
    }
    cbi_archive_real(archive, &summary->mass, 0, 0x1p62, "count of samples");
    cbi_matrix square = square_of(&summary->sums, size);
    for (size_t i = 0; i < size; i++) {
        cbi_archive_reals(archive, cbi_matrix_row(square, i), i + 1);
        for (size_t j = 0; archive->reading && j < i; j++) {
            cbi_matrix_row(square, j)[i] = cbi_matrix_row(square, i)[j];
        }
    }
    cbi_archive_reals(archive, vector_of(&summary->sums, size).values, size);
    if (settings->kind == CBI_MODEL_LINEAR) {
        cbi_archive_check(archive, size == settings->feature_count, "size of a summary");
        return;
    }
    cbi_atoms_transfer(archive, &summary->atoms, settings, size);
    cbi_triangle_transfer(archive, &summary->whitener, size);
    cbi_archive_array(archive, &summary->probabilities, size);
    for (size_t i = 0; i < size && cbi_archive_checking(archive); i++) {
        cbi_archive_check(archive,
                          summary->probabilities.data[i] > 0 && summary->probabilities.data[i] <= 1,
                          "probability of an atom");
    }
}
