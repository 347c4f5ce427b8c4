/* The exact kernel model: W'W = (K + lambda I)^-1, and the weights are that times the rewards.
 *
 * A point seen n times is one atom with its mean reward and a ridge of lambda / n. The posterior is
 * the same, and a stream of few distinct points stays cheap. */
#include <math.h>

#include "algebra/vector.h"
#include "published/model/model.h"

/* The model's size if the point is no atom yet. The row only spares most of the comparisons. */
static size_t find_atom(const cbi_model *model, const double *point, const cbi_projection *seen) {
    for (size_t i = 0; i < model->size; i++) {
        if (fabs(seen->row[i] - seen->prior) <= 1e-9 * seen->prior &&
            cbi_atoms_holds_at(&model->atoms, i, point)) {
            return i;
        }
    }
    return model->size;
}

static void append_atom(cbi_model *model, const double *sample) {
    cbi_atoms_append(&model->atoms, model->settings, sample);
    model->counts.data[model->size] = fmax(sample[CBI_SAMPLE_WEIGHT], 1);
    model->rewards.data[model->size] = sample[CBI_SAMPLE_REWARD];
    model->size++;
}

/* Returns how far the atom's mean reward moved. */
static double count_repeat(cbi_model *model, size_t atom, const double *sample) {
    double weight = fmax(sample[CBI_SAMPLE_WEIGHT], 1);
    model->counts.data[atom] += weight;
    double change =
        weight * (sample[CBI_SAMPLE_REWARD] - model->rewards.data[atom]) / model->counts.data[atom];
    model->rewards.data[atom] += change;
    return change;
}

static void learn_new(cbi_model *model, const double *sample, const cbi_projection *seen,
                      double *row) {
    const cbi_vector_ops *ops = cbi_vector();
    double explained = ops->dot(seen->whitened, seen->whitened, model->size);
    double error = sample[CBI_SAMPLE_REWARD] - cbi_model_mean(model, seen->row);
    /* Rounding can leave less than nothing unexplained, when the prior dwarfs lambda. That shows
     * the size of the factor's error, and a pivot well above it keeps the error from feeding
     * itself. */
    double unexplained = seen->prior - explained;
    double pivot = sqrt(model->settings->lambda / fmax(sample[CBI_SAMPLE_WEIGHT], 1) +
                        fmax(unexplained, -3 * unexplained));
    cbi_triangle_extend(&model->whitener, seen->whitened, pivot, NULL, row);
    append_atom(model, sample);
    ops->add_scaled(model->ridge.weights.data, error / pivot, row, model->size);
}

/* One diagonal entry falls by d. With u the inverse's column there, the weights gain
 * u (d weight + the reward's change) / (1 - d u_atom). */
static void learn_repeat(cbi_model *model, size_t atom, const double *sample, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    double *column = cbi_arena_take(&arena, model->size),
           *gain = cbi_arena_take(&arena, model->size);
    double count = model->counts.data[atom], weight = fmax(sample[CBI_SAMPLE_WEIGHT], 1);
    double fall = model->settings->lambda * weight / (count * (count + weight)), root = sqrt(fall);
    cbi_zero(column, cbi_padded(model->size));
    for (size_t i = atom; i < model->size; i++) {
        column[i] = root * cbi_triangle_at(&model->whitener, i, atom);
    }
    /* |column|^2 <= 1 / (count + 1), unless rounding has already cost the factor its meaning. */
    if (ops->dot(column, column, model->size) < 0.75) {
        double left =
            ops->triangle_absorb(model->whitener.cells.data, model->size, column, -1, gain);
        double push = fall * model->ridge.weights.data[atom] + count_repeat(model, atom, sample);
        ops->add_scaled(model->ridge.weights.data, push / (root * left), gain, model->size);
    }
}

static void learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                  cbi_random *random, cbi_arena arena) {
    (void)random;
    cbi_projection own = cbi_projection_take(&arena, model->size);
    if (!seen) {
        cbi_model_see(model, sample + CBI_SAMPLE_POINT, &own);
        seen = &own;
    }
    size_t atom = find_atom(model, sample + CBI_SAMPLE_POINT, seen);
    if (atom == model->size) {
        learn_new(model, sample, seen, cbi_arena_take(&arena, model->size + 1));
    } else {
        learn_repeat(model, atom, sample, arena);
    }
}

static bool fit_at_once(cbi_model *model, cbi_matrix samples, cbi_arena arena) {
    cbi_projection own = cbi_projection_take(&arena, samples.rows), *seen = &own;
    cbi_matrix gram = cbi_matrix_take(&arena, samples.rows, samples.rows);
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);
        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, seen);
        size_t atom = find_atom(model, sample + CBI_SAMPLE_POINT, seen);
        if (atom == model->size) {
            cbi_copy(cbi_matrix_row(gram, atom), seen->row, atom);
            cbi_matrix_row(gram, atom)[atom] = seen->prior;
            append_atom(model, sample);
        } else {
            count_repeat(model, atom, sample);
        }
    }
    gram.rows = gram.columns = model->size;
    for (size_t i = 0; i < model->size; i++) {
        cbi_matrix_row(gram, i)[i] += model->settings->lambda / model->counts.data[i];
    }
    if (!cbi_dense_cholesky(gram)) {
        return false;
    }
    cbi_dense_lower_invert(gram);
    cbi_triangle_pack(&model->whitener, gram);
    cbi_triangle_apply(&model->whitener, model->rewards.data, seen->whitened);
    cbi_triangle_apply_transposed(&model->whitener, seen->whitened, model->ridge.weights.data);
    return true;
}

static void fit(cbi_model *model, cbi_matrix samples, cbi_arena arena) {
    if (!fit_at_once(model, samples, arena)) {
        cbi_model_clear(model);
        for (size_t i = 0; i < samples.rows; i++) {
            learn(model, cbi_matrix_row(samples, i), NULL, NULL, arena);
        }
    }
}

static double information(const cbi_model *model) {
    double total = -(double)model->size * log(model->settings->lambda);
    for (size_t i = 0; i < model->size; i++) {
        total += log(model->counts.data[i]);
    }
    return total + cbi_triangle_log_det(&model->whitener);
}

static double effective_dimension(const cbi_model *model, cbi_arena arena) {
    (void)arena;
    double trace = 0; /* of (K + lambda / counts)^-1 / counts */
    for (size_t i = 0; i < model->size; i++) {
        for (size_t j = 0; j <= i; j++) {
            double cell = cbi_triangle_at(&model->whitener, i, j);
            trace += cell * cell / model->counts.data[j];
        }
    }
    return fmax((double)model->size - model->settings->lambda * trace, 0);
}

static cb_status reserve(cbi_model *model, size_t size) {
    CBI_TRY(cbi_triangle_reserve(&model->whitener, size));
    CBI_TRY(cbi_atoms_reserve(&model->atoms, model->settings, size));
    CBI_TRY(cbi_array_reserve(&model->counts, size));
    CBI_TRY(cbi_array_reserve(&model->rewards, size));
    return cbi_array_reserve(&model->ridge.weights, size);
}

static void transfer(cbi_archive *archive, cbi_model *model) {
    cbi_triangle_transfer(archive, &model->whitener, model->size);
    cbi_atoms_transfer(archive, &model->atoms, model->settings, model->size);
    cbi_archive_array(archive, &model->ridge.weights, model->size);
    cbi_archive_array(archive, &model->counts, model->size);
    cbi_archive_array(archive, &model->rewards, model->size);
    for (size_t i = 0; i < model->size && cbi_archive_checking(archive); i++) {
        cbi_archive_check(archive, model->counts.data[i] >= 1, "count of an atom");
    }
}

const cbi_model_ops cbi_exact_model = {
    .has_atoms = true,
    .locate = cbi_locate_among_atoms,
    .constant_row = cbi_constant_among_atoms,
    .information = information,
    .effective_dimension = effective_dimension,
    .reserve = reserve,
    .learn = learn,
    .fit = fit,
    .transfer = transfer,
};
