/* The Nystrom model of EK-UCB (Zenati et al., 2022): how its dictionary Z changes.
 *
 * W'W = K_ZZ^-1, so that psi = W k_Z(s). The ridge runs on k_Z(s) itself with the prior
 * lambda K_ZZ: T'T = (lambda K_ZZ + sum k_Z k_Z')^-1, and |T k_Z|^2 is the paper's psi'V^-1 psi.
 * Its weights are then the dual ones, and a mean costs O(m) with no pass over a triangle. */
#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

double cbi_nystrom_residual(const cbi_model *model, const cbi_projection *seen) {
    return seen->prior - cbi_vector()->dot(seen->whitened, seen->whitened, model->size);
}

bool cbi_nystrom_is_novel(const cbi_model *model, const cbi_projection *seen) {
    return seen->prior > CBI_LEAST_PRIOR &&
           cbi_nystrom_residual(model, seen) > CBI_LEAST_NOVELTY * seen->prior;
}

/* Sums over the history, where c is a sample's new coordinate. */
typedef struct history_sums {
    double *cross; /* of weight c k_Z */
    double energy; /* of weight c^2 */
    double error;  /* of weight c (reward - mean) */
} history_sums;

/* The new atom is already among the atoms, and `coordinate` is the last row of W. Samples that are
 * atoms lie in the old span, so their c is 0. Returns whether any other was there. */
static bool sum_history(const cbi_model *model, const double *coordinate, history_sums *sums,
                        double *workspace) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = model->whitener.size;
    double *row = cbi_take(&workspace, size);
    bool any = false;
    cbi_zero(sums->cross, cbi_padded(size));
    for (size_t i = 0; i < model->history.count; i++) {
        const double *sample = cbi_history_row(&model->history, i);
        if (sample[CBI_SAMPLE_IS_ATOM] != 0) {
            continue;
        }
        cbi_atoms_row(&model->atoms, model->settings, sample + CBI_SAMPLE_POINT, row, workspace);
        double c = ops->dot(coordinate, row, size), weighted = sample[CBI_SAMPLE_WEIGHT] * c;
        ops->add_scaled(sums->cross, weighted, row, size);
        sums->energy += weighted * c;
        sums->error += weighted * sample[CBI_SAMPLE_REWARD];
        any = true;
    }
    sums->error -= ops->dot(model->ridge.weights.data, sums->cross, size);
    return any;
}

/* Bordering V in whitened coordinates avoids the cancellation that bordering with k_Z would have:
 * the new row of T is (coordinate - T'T cross) / pivot, pivot^2 = lambda + energy - |T cross|^2. */
static void extend_ridge(cbi_model *model, const double *coordinate, double *workspace) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t old_size = model->ridge.factor.size;
    history_sums sums = {.cross = cbi_take(&workspace, old_size + 1)};
    double *projected = cbi_take(&workspace, old_size + 1);
    if (sum_history(model, coordinate, &sums, workspace)) {
        cbi_triangle_apply(&model->ridge.factor, sums.cross, projected);
    } else {
        cbi_zero(projected, cbi_padded(old_size));
    }
    double unexplained = fmax(sums.energy - ops->dot(projected, projected, old_size), 0);
    double pivot = sqrt(model->settings->lambda + unexplained);
    cbi_triangle_extend(&model->ridge.factor, projected, pivot, coordinate, workspace);
    ops->add_scaled(model->ridge.weights.data, sums.error / pivot, workspace, old_size + 1);
}

void cbi_nystrom_grow(cbi_model *model, const double *sample, const cbi_projection *seen,
                      double probability, double *workspace) {
    cbi_model_flush(model, workspace);
    double *coordinate = cbi_take(&workspace, model->size + 1);
    double residual = cbi_nystrom_residual(model, seen);
    cbi_triangle_extend(&model->whitener, seen->whitened, sqrt(residual), NULL, coordinate);
    if (model->settings->samples_atoms) {
        cbi_sampler_append(model, seen, coordinate, probability, workspace);
    }
    cbi_atoms_append(&model->atoms, model->settings, sample);
    extend_ridge(model, coordinate, workspace);
    model->size++;
}

bool cbi_nystrom_add_atom(cbi_model *model, const double *sample, double probability,
                          double *workspace) {
    cbi_projection seen = cbi_projection_take(&workspace, model->size);
    cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
    cbi_triangle_apply(&model->whitener, seen.row, seen.whitened);
    if (!cbi_nystrom_is_novel(model, &seen)) {
        return false;
    }
    cbi_nystrom_grow(model, sample, &seen, probability, workspace);
    return true;
}

void cbi_nystrom_remove_atom(cbi_model *model, size_t index, double *workspace) {
    cbi_model_flush(model, workspace);
    for (size_t i = 0; i < model->history.count; i++) {
        double *sample = cbi_history_row(&model->history, i);
        if (sample[CBI_SAMPLE_IS_ATOM] != 0 &&
            cbi_atoms_holds_at(&model->atoms, index, sample + CBI_SAMPLE_POINT)) {
            sample[CBI_SAMPLE_IS_ATOM] = 0;
        }
    }
    double *dropped = cbi_take(&workspace, model->size);
    cbi_triangle_remove(&model->whitener, index, dropped, workspace);
    if (model->settings->samples_atoms) {
        cbi_sampler_remove(model, index, dropped, workspace);
    }
    cbi_ridge_remove(&model->ridge, index, workspace);
    cbi_atoms_remove(&model->atoms, model->settings, index);
    model->size--;
}

bool cbi_nystrom_sample(cbi_model *model, const double *sample, const cbi_projection *seen,
                        cbi_random *random, double *workspace) {
    cbi_verdict verdict =
        cbi_sampler_judge(model, seen, sample[CBI_SAMPLE_REWARD], random, workspace);
    if (verdict.probability == 0) {
        return false;
    }
    if (verdict.replaces == model->size) {
        cbi_nystrom_grow(model, sample, seen, verdict.probability, workspace);
    } else {
        /* With one atom fewer the point is only more novel, so it enters. */
        cbi_nystrom_remove_atom(model, verdict.replaces, workspace);
        cbi_nystrom_add_atom(model, sample, verdict.probability, workspace);
    }
    return true;
}
