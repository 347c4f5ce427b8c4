#include "published/merge/model_delta.h"

#include <math.h>

#include "algebra/vector.h"
#include "published/merge/pseudo_samples.h"
#include "published/model/batch_fit.h"
#include "published/model/nystrom.h"

/* Directions of a difference with less weight than this share of lambda are only its rounding. */
#define LEAST_WEIGHT 1e-9

static cbi_matrix square_of(const cbi_array *sums, size_t size) {
    return (cbi_matrix){sums->data, size, size, cbi_padded(size)};
}

static cbi_matrix vector_of(const cbi_array *sums, size_t size) {
    return (cbi_matrix){sums->data + size * cbi_padded(size), 1, size, cbi_padded(size)};
}

static cbi_pseudo_samples pseudo_samples_of(const cbi_model_delta *delta) {
    return (cbi_pseudo_samples){square_of(&delta->sums, delta->size),
                                vector_of(&delta->sums, delta->size)};
}

static cb_status fail_to_merge(void) {
    return CBI_FAIL(CB_ERROR_NUMERIC,
                    "the update cannot be merged: its base was not an earlier copy of its "
                    "policy, or the columns are too large beside lambda");
}

static size_t sums_length(size_t size) {
    return cbi_matrix_workspace(size + 1, size);
}

void cbi_model_delta_init(cbi_model_delta *delta, const cbi_model_settings *settings) {
    *delta = (cbi_model_delta){0};
    cbi_atoms_init(&delta->atoms, settings);
}

void cbi_model_delta_release(cbi_model_delta *delta) {
    cbi_array_release(&delta->sums);
    cbi_atoms_release(&delta->atoms);
    cbi_array_release(&delta->probabilities);
    cbi_array_release(&delta->whitener.cells);
}

/* Every step below fits in this much workspace, for models of up to `size`. */
static size_t workspace_for(const cbi_model_settings *settings, size_t size) {
    return 6 * sums_length(size) + 64 * cbi_padded(size) + cbi_model_workspace(size) +
           2 * cbi_padded(cbi_sample_width(settings));
}

/* A row for each coordinate psi of other atoms: the kernel between it and the model's atoms. */
static cbi_matrix cross_kernel(const cbi_model *model, const cbi_atoms *atoms,
                               const cbi_triangle *whitener, cbi_arena *arena) {
    cbi_matrix cross = cbi_matrix_take(arena, whitener->size, model->size);
    cbi_arena spare = *arena;
    cbi_matrix dense = cbi_matrix_take(&spare, whitener->size, whitener->size);
    double *point = cbi_arena_take(&spare, cbi_point_dim(model->settings));
    double *row = cbi_arena_take(&spare, model->size);
    for (size_t i = 0; i < whitener->size; i++) {
        cbi_atoms_get(atoms, i, point);
        cbi_atoms_row(&model->atoms, model->settings, point, cbi_matrix_row(cross, i), row);
    }
    cbi_triangle_unpack(whitener, dense);
    cbi_dense_lower_multiply(cross, CBI_LEFT, dense, CBI_PLAIN);
    return cross;
}

/* Of all a model's samples: V - lambda I, and V W^-T weights, where V = R^-1 R^-T. */
static void sum_all(const cbi_model *model, cbi_matrix square, cbi_matrix vector, cbi_arena arena) {
    size_t size = model->size;
    cbi_matrix root = cbi_matrix_take(&arena, size, size),
               whitened = cbi_matrix_take(&arena, 1, size);
    cbi_model_whitened_factor(model, root, arena);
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

static void subtract_base(cbi_model_delta *delta, const cbi_model *model, const cbi_model *base,
                          cbi_arena arena) {
    cbi_array old = {.data = cbi_arena_take(&arena, sums_length(base->size))};
    cbi_zero(old.data, sums_length(base->size));
    sum_all(base, square_of(&old, base->size), vector_of(&old, base->size), arena);
    cbi_matrix map = cross_kernel(model, &base->atoms, &base->whitener, &arena);
    cbi_matrix dense = cbi_matrix_take(&arena, model->size, model->size);
    cbi_matrix mapped = cbi_matrix_take(&arena, base->size, model->size);
    cbi_triangle_unpack(&model->whitener, dense);
    cbi_dense_lower_multiply(map, CBI_RIGHT, dense, CBI_TRANSPOSED);
    cbi_dense_multiply(mapped, 0, 1, square_of(&old, base->size), CBI_PLAIN, map, CBI_PLAIN);
    cbi_dense_multiply(square_of(&delta->sums, model->size), 1, -1, map, CBI_TRANSPOSED, mapped,
                       CBI_PLAIN);
    cbi_dense_multiply(vector_of(&delta->sums, model->size), 1, -1, vector_of(&old, base->size),
                       CBI_PLAIN, map, CBI_PLAIN);
}

/* Where atoms have come and gone since, the model holds the base's samples a little otherwise than
 * the base does. The difference then has negative directions, which no samples could give. */
static cb_status drop_negative_part(cbi_model_delta *delta, double lambda, cbi_arena arena) {
    size_t size = delta->size;
    cbi_matrix square = square_of(&delta->sums, size), vector = vector_of(&delta->sums, size);
    cbi_matrix directions = cbi_matrix_take(&arena, size, size),
               along = cbi_matrix_take(&arena, 1, size);
    double *weights = cbi_arena_take(&arena, size);
    cbi_copy(directions.values, square.values, size * square.stride);
    if (!cbi_dense_eigen(directions, weights, arena)) {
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

static void sum_samples(cbi_model_delta *delta, const cbi_model *model, cbi_matrix samples,
                        cbi_arena arena) {
    size_t size = model->size;
    cbi_matrix dense = cbi_matrix_take(&arena, size, size),
               rows = cbi_matrix_take(&arena, size, size);
    cbi_matrix rewards = cbi_matrix_take(&arena, 1, size);
    double *spare = cbi_arena_take(&arena, size);
    cbi_triangle_unpack(&model->whitener, dense);
    for (size_t first = 0; first < samples.rows; first += size) {
        rewards.columns = rows.rows = cbi_min(size, samples.rows - first);
        for (size_t i = 0; i < rows.rows; i++) {
            const double *sample = cbi_matrix_row(samples, first + i);
            cbi_atoms_row(&model->atoms, model->settings, sample + CBI_SAMPLE_POINT,
                          cbi_matrix_row(rows, i), spare);
            rewards.values[i] = sample[CBI_SAMPLE_REWARD];
        }
        cbi_dense_lower_multiply(rows, CBI_RIGHT, dense, CBI_TRANSPOSED);
        cbi_dense_multiply(square_of(&delta->sums, size), 1, 1, rows, CBI_TRANSPOSED, rows,
                           CBI_PLAIN);
        cbi_dense_multiply(vector_of(&delta->sums, size), 1, 1, rewards, CBI_PLAIN, rows,
                           CBI_PLAIN);
    }
}

static cb_status copy_dictionary(cbi_model_delta *delta, const cbi_model *model, cbi_arena arena) {
    double *sample = cbi_arena_take(&arena, cbi_sample_width(model->settings));
    CBI_TRY(cbi_atoms_reserve(&delta->atoms, model->settings, model->size));
    CBI_TRY(cbi_array_reserve(&delta->probabilities, model->size));
    CBI_TRY(cbi_triangle_reserve(&delta->whitener, model->size));
    for (size_t i = 0; i < model->size; i++) {
        cbi_atoms_get(&model->atoms, i, sample + CBI_SAMPLE_POINT);
        cbi_atoms_append(&delta->atoms, model->settings, sample);
    }
    cbi_copy(delta->probabilities.data, model->training->sampler.probabilities.data, model->size);
    cbi_copy(delta->whitener.cells.data, model->whitener.cells.data, cbi_cell_count(model->size));
    delta->whitener.size = model->size;
    return CB_OK;
}

static cb_status fill(cbi_model_delta *delta, const cbi_model *model, const cbi_model *base,
                      cbi_arena arena) {
    delta->size = model->size;
    CBI_TRY(cbi_array_reserve(&delta->sums, sums_length(model->size)));
    if (!model->settings->ops->has_atoms) {
        return cbi_pseudo_samples_make(pseudo_samples_of(delta), model, base, arena)
                   ? CB_OK
                   : fail_to_merge();
    }
    CBI_TRY(copy_dictionary(delta, model, arena));
    /* Each sample weighs 1, so the mass counts them. */
    if (delta->mass <= (double)model->training->history.count) {
        sum_samples(delta, model,
                    cbi_history_from(&model->training->history,
                                     model->training->history.count - (size_t)delta->mass),
                    arena);
        return CB_OK;
    }
    sum_all(model, square_of(&delta->sums, model->size), vector_of(&delta->sums, model->size),
            arena);
    if (base && base->size > 0) {
        subtract_base(delta, model, base, arena);
    }
    return drop_negative_part(delta, model->settings->lambda, arena);
}

cb_status cbi_model_delta_make(cbi_model_delta *delta, const cbi_model *model,
                               const cbi_model *base) {
    delta->mass = model->mass - (base ? base->mass : 0);
    if (delta->mass < 0) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "base has learned rounds that the policy has not; it must be an earlier copy");
    }
    if (delta->mass == 0 || model->size == 0) {
        return CB_OK;
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(
        &scratch, workspace_for(model->settings, cbi_max(model->size, base ? base->size : 0)),
        &arena));
    cb_status status = fill(delta, model, base, arena);
    cbi_scratch_release(&scratch);
    return status;
}

/* The sender's sampler has already judged these atoms, so they enter while there is room. */
static void join_dictionaries(const cbi_model_delta *delta, cbi_model *model, cbi_random *random,
                              cbi_arena arena) {
    double *sample = cbi_arena_take(&arena, cbi_sample_width(model->settings));
    for (size_t i = 0; i < delta->size; i++) {
        cbi_atoms_get(&delta->atoms, i, sample + CBI_SAMPLE_POINT);
        if (model->size < model->settings->max_atoms) {
            cbi_nystrom_add_atom(model, sample, delta->probabilities.data[i], arena);
        } else {
            cbi_arena spare = arena;
            cbi_projection seen = cbi_projection_take(&spare, model->size);
            cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
            cbi_nystrom_sample(model, sample, &seen, random, spare);
        }
    }
    cbi_history_keep(&model->training->history, 0);
}

/* `map` turns psi into the model's rows, and after the fit's factor into its f. */
static bool add_sums(const cbi_model_delta *delta, cbi_model *model, cbi_arena arena) {
    cbi_matrix square = square_of(&delta->sums, delta->size);
    cbi_matrix map = cross_kernel(model, &delta->atoms, &delta->whitener, &arena);
    cbi_matrix means = cbi_matrix_take(&arena, 1, delta->size),
               errors = cbi_matrix_take(&arena, 1, delta->size);
    cbi_matrix mapped = cbi_matrix_take(&arena, delta->size, model->size);
    cbi_matrix weights = {model->ridge.weights.data, 1, model->size, model->size};
    cbi_dense_multiply(means, 0, 1, weights, CBI_PLAIN, map, CBI_TRANSPOSED);
    cbi_copy(errors.values, vector_of(&delta->sums, delta->size).values, delta->size);
    cbi_dense_multiply(errors, 1, -1, means, CBI_PLAIN, square, CBI_PLAIN);

    cbi_batch_fit fit = cbi_batch_fit_begin(&model->ridge, &arena);
    cbi_dense_lower_multiply(map, CBI_RIGHT, fit.factor, CBI_TRANSPOSED);
    cbi_dense_multiply(mapped, 0, 1, square, CBI_PLAIN, map, CBI_PLAIN);
    cbi_dense_multiply(fit.gram, 1, 1, map, CBI_TRANSPOSED, mapped, CBI_PLAIN);
    cbi_dense_multiply((cbi_matrix){fit.moment, 1, model->size, model->size}, 0, 1, errors,
                       CBI_PLAIN, map, CBI_PLAIN);
    bool solved = cbi_batch_fit_solve(&fit, 1e13); /* there are no rows to fall back on */
    if (solved) {
        cbi_batch_fit_install(&fit, &model->ridge);
    }
    return solved;
}

cb_status cbi_model_delta_teach(const cbi_model_delta *delta, cbi_model *model,
                                cbi_random *random) {
    const cbi_model_settings *settings = model->settings;
    bool linear = !settings->ops->has_atoms;
    if (delta->size == 0) {
        return CB_OK;
    }
    size_t size = linear ? delta->size : cbi_min(model->size + delta->size, settings->max_atoms);
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_model_reserve(model, size, 0));
    CBI_TRY(cbi_arena_open(&scratch, workspace_for(settings, cbi_max(size, delta->size)), &arena));
    bool added = true;
    if (linear) {
        if (model->size == 0) {
            settings->ops->fit(model, (cbi_matrix){0}, arena);
        }
        cbi_pseudo_samples_teach(pseudo_samples_of(delta), model, arena);
    } else {
        join_dictionaries(delta, model, random, arena);
        added = model->size == 0 || add_sums(delta, model, arena);
    }
    model->mass += delta->mass;
    cbi_scratch_release(&scratch);
    const double *weights = model->ridge.weights.data;
    return added && isfinite(cbi_vector()->dot(weights, weights, model->size)) ? CB_OK
                                                                               : fail_to_merge();
}

void cbi_model_delta_transfer(cbi_archive *archive, cbi_model_delta *delta,
                              const cbi_model_settings *settings) {
    cbi_archive_size(archive, &delta->size, CB_MAX_MODEL_SIZE, "size of a delta");
    size_t size = delta->size;
    if (size == 0 ||
        !cbi_archive_holds(archive, size, (size + 1) * sizeof(double) / 2, "size of a delta") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_array_reserve(&delta->sums, sums_length(size))))) {
        return;
    }
    cbi_archive_real(archive, &delta->mass, 0, 0x1p62, "count of samples");
    cbi_matrix square = square_of(&delta->sums, size);
    for (size_t i = 0; i < size; i++) {
        cbi_archive_reals(archive, cbi_matrix_row(square, i), i + 1);
        for (size_t j = 0; archive->reading && j < i; j++) {
            cbi_matrix_row(square, j)[i] = cbi_matrix_row(square, i)[j];
        }
    }
    cbi_archive_reals(archive, vector_of(&delta->sums, size).values, size);
    if (!settings->ops->has_atoms) {
        cbi_archive_check(archive, size == settings->feature_count, "size of a delta");
        return;
    }
    cbi_atoms_transfer(archive, &delta->atoms, settings, size);
    cbi_triangle_transfer(archive, &delta->whitener, size);
    cbi_archive_array(archive, &delta->probabilities, size);
    for (size_t i = 0; i < size && cbi_archive_checking(archive); i++) {
        cbi_archive_check(archive,
                          delta->probabilities.data[i] > 0 && delta->probabilities.data[i] <= 1,
                          "probability of an atom");
    }
}
