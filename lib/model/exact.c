/* The exact kernel model: W'W = (K + lambda I)^-1, and the weights are that times the rewards.
 *
 * A point seen n times is one atom with its mean reward and a ridge of lambda / n. The posterior is
 * the same, and a stream of few distinct points stays cheap. */
#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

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
    model->counts.data[model->size] = 1;
    model->rewards.data[model->size] = sample[CBI_SAMPLE_REWARD];
    model->size++;
}

/* Returns how far the atom's mean reward moved. */
static double count_repeat(cbi_model *model, size_t atom, const double *sample) {
    double change =
        (sample[CBI_SAMPLE_REWARD] - model->rewards.data[atom]) / ++model->counts.data[atom];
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
    double pivot = sqrt(model->settings->lambda + fmax(unexplained, -3 * unexplained));
    cbi_triangle_extend(&model->whitener, seen->whitened, pivot, NULL, row);
    append_atom(model, sample);
    ops->add_scaled(model->ridge.weights.data, error / pivot, row, model->size);
}

/* One diagonal entry falls by d. With u the inverse's column there, the weights gain
 * u (d weight + the reward's change) / (1 - d u_atom). */
static void learn_repeat(cbi_model *model, size_t atom, const double *sample, double *workspace) {
    const cbi_vector_ops *ops = cbi_vector();
    double *column = cbi_take(&workspace, model->size), *gain = workspace;
    double count = model->counts.data[atom];
    double fall = model->settings->lambda / (count * (count + 1)), root = sqrt(fall);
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

void cbi_exact_learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                     double *workspace) {
    size_t atom = find_atom(model, sample + CBI_SAMPLE_POINT, seen);
    if (atom == model->size) {
        learn_new(model, sample, seen, workspace);
    } else {
        learn_repeat(model, atom, sample, workspace);
    }
}

static bool fit_at_once(cbi_model *model, cbi_matrix samples, cbi_projection *seen,
                        double *workspace) {
    cbi_matrix gram = cbi_matrix_take(&workspace, samples.rows, samples.rows);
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

void cbi_exact_fit(cbi_model *model, cbi_matrix samples, double *workspace) {
    cbi_projection seen = cbi_projection_take(&workspace, samples.rows);
    if (fit_at_once(model, samples, &seen, workspace)) {
        return;
    }
    cbi_model_clear(model);
    for (size_t i = 0; i < samples.rows; i++) {
        cbi_model_see(model, cbi_matrix_row(samples, i) + CBI_SAMPLE_POINT, &seen);
        cbi_exact_learn(model, cbi_matrix_row(samples, i), &seen, workspace);
    }
}
