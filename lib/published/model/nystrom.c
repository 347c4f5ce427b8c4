/* The Nystrom model of EK-UCB (Zenati et al., 2022): how its dictionary Z changes.
 *
 * W'W = K_ZZ^-1, so that psi = W k_Z(s). The ridge runs on k_Z(s) itself with the prior
 * lambda K_ZZ: T'T = (lambda K_ZZ + sum k_Z k_Z')^-1, and |T k_Z|^2 is the paper's psi'V^-1 psi.
 * Its weights are then the dual ones, and a mean costs O(m) with no pass over a triangle. */
#include "published/model/nystrom.h"

#include <math.h>

#include "algebra/vector.h"
#include "published/model/batch_fit.h"
#include "published/model/history_rows.h"
#include "published/model/sampler.h"

/* Sums over the history, where c is a sample's new coordinate. */
typedef struct history_sums {
    double *cross; /* of weight c k_Z */
    double energy; /* of weight c^2 */
    double error;  /* of weight c (reward - mean) */
} history_sums;

/* Adds the samples that lie `step` apart from `first` on. Those that are atoms lie in the old span,
 * so their c is 0. Returns whether any other was there. */
static bool add_samples(const cbi_history_pass *pass, const double *coordinate, size_t first,
                        size_t step, history_sums *sums) {
    const cbi_history *history = &pass->model->training->history;
    const double *rows[CBI_GRAM_ROWS];
    double weights[CBI_GRAM_ROWS] = {0}, rewards[CBI_GRAM_ROWS] = {0}, c[CBI_GRAM_ROWS];
    bool any = false;
    for (size_t r = 0, i = first; r < CBI_GRAM_ROWS; r++, i += step) {
        const double *sample = i < history->count ? cbi_history_row(history, i) : NULL;
        rows[r] = coordinate; /* any finite row serves where the weight is 0 */
        if (sample && sample[CBI_SAMPLE_IS_ATOM] == 0) {
            rows[r] = cbi_history_pass_row(pass, i, r);
            weights[r] = sample[CBI_SAMPLE_WEIGHT];
            rewards[r] = sample[CBI_SAMPLE_REWARD];
            any = true;
        }
    }
    if (any) {
        cbi_vector()->gram_apply(sums->cross, c, rows, weights, coordinate,
                                 pass->model->whitener.size);
        for (size_t r = 0; r < CBI_GRAM_ROWS; r++) {
            sums->energy += weights[r] * c[r] * c[r];
            sums->error += weights[r] * c[r] * rewards[r];
        }
    }
    return any;
}

/* The new atom is already among the atoms, and `coordinate` is the last row of W. The quarters of
 * the history are read side by side, since memory delivers four streams twice as fast as one. */
static bool sum_history(const cbi_model *model, const double *atom, const double *coordinate,
                        history_sums *sums, cbi_arena arena) {
    size_t size = model->whitener.size;
    size_t step = (model->training->history.count + CBI_GRAM_ROWS - 1) / CBI_GRAM_ROWS;
    cbi_history_pass pass = cbi_history_pass_begin(model, atom, &arena);
    bool any = false;
    cbi_zero(sums->cross, cbi_padded(size));
    for (size_t first = 0; first < step; first++) {
        any |= add_samples(&pass, coordinate, first, step, sums);
    }
    sums->error -= cbi_vector()->dot(model->ridge.weights.data, sums->cross, size);
    return any;
}

/* Bordering V in whitened coordinates avoids the cancellation that bordering with k_Z would have:
 * the new row of T is (coordinate - T'T cross) / pivot, pivot^2 = lambda + energy - |T cross|^2. */
static void extend_ridge(cbi_model *model, const double *atom, const double *coordinate,
                         cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t old_size = model->ridge.factor.size;
    history_sums sums = {.cross = cbi_arena_take(&arena, old_size + 1)};
    double *projected = cbi_arena_take(&arena, old_size + 1);
    if (sum_history(model, atom, coordinate, &sums, arena)) {
        cbi_triangle_apply(&model->ridge.factor, sums.cross, projected);
    } else {
        cbi_zero(projected, cbi_padded(old_size));
    }
    double unexplained = fmax(sums.energy - ops->dot(projected, projected, old_size), 0);
    double pivot = sqrt(model->settings->lambda + unexplained);
    double *row = cbi_arena_take(&arena, old_size + 1);
    cbi_triangle_extend(&model->ridge.factor, projected, pivot, coordinate, row);
    ops->add_scaled(model->ridge.weights.data, sums.error / pivot, row, old_size + 1);
}

void cbi_nystrom_grow(cbi_model *model, const double *sample, const cbi_projection *seen,
                      double probability, cbi_arena arena) {
    cbi_model_flush(model, arena);
    double *coordinate = cbi_arena_take(&arena, model->size + 1);
    double residual = cbi_model_residual(model, seen);
    cbi_triangle_extend(&model->whitener, seen->whitened, sqrt(residual), NULL, coordinate);
    if (model->settings->samples_atoms) {
        cbi_sampler_append(model, seen, coordinate, probability, arena);
    }
    cbi_atoms_append(&model->atoms, model->settings, sample);
    extend_ridge(model, sample + CBI_SAMPLE_POINT, coordinate, arena);
    model->size++;
}

bool cbi_nystrom_add_atom(cbi_model *model, const double *sample, double probability,
                          cbi_arena arena) {
    cbi_projection seen = cbi_projection_take(&arena, model->size);
    cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
    cbi_triangle_apply(&model->whitener, seen.row, seen.whitened);
    if (!cbi_model_is_novel(model, &seen)) {
        return false;
    }
    cbi_nystrom_grow(model, sample, &seen, probability, arena);
    return true;
}

static void remove_atom(cbi_model *model, size_t index, cbi_arena arena) {
    cbi_model_flush(model, arena);
    for (size_t i = 0; i < model->training->history.count; i++) {
        double *sample = cbi_history_row(&model->training->history, i);
        if (sample[CBI_SAMPLE_IS_ATOM] != 0 &&
            cbi_atoms_holds_at(&model->atoms, index, sample + CBI_SAMPLE_POINT)) {
            sample[CBI_SAMPLE_IS_ATOM] = 0;
        }
    }
    double *dropped = cbi_arena_take(&arena, model->size);
    cbi_triangle_remove(&model->whitener, index, dropped, cbi_arena_take(&arena, model->size));
    cbi_sampler_remove(model, index, dropped, arena);
    cbi_ridge_remove(&model->ridge, index, arena);
    cbi_atoms_remove(&model->atoms, model->settings, index);
    model->size--;
}

bool cbi_nystrom_sample(cbi_model *model, const double *sample, const cbi_projection *seen,
                        cbi_random *random, cbi_arena arena) {
    cbi_admission admission =
        cbi_sampler_judge(model, seen, sample[CBI_SAMPLE_REWARD], random, arena);
    if (admission.probability == 0) {
        return false;
    }
    if (admission.replaces == model->size) {
        cbi_nystrom_grow(model, sample, seen, admission.probability, arena);
    } else {
        /* With one atom fewer the point is only more novel, so it enters. */
        remove_atom(model, admission.replaces, arena);
        cbi_nystrom_add_atom(model, sample, admission.probability, arena);
    }
    return true;
}

/* While samples are deferred T is out of date, so only what the sampler needs is computed. */
static void see(const cbi_model *model, const double *sample, cbi_projection *own) {
    if (model->training->defers) {
        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, own);
        cbi_triangle_apply(&model->whitener, own->row, own->whitened);
    } else {
        cbi_model_see(model, sample + CBI_SAMPLE_POINT, own);
    }
}

static void learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                  cbi_random *random, cbi_arena arena) {
    cbi_projection own = cbi_projection_take(&arena, cbi_model_next_size(model));
    if (!seen) {
        see(model, sample, &own);
        seen = &own;
    }
    bool is_atom =
        model->settings->samples_atoms && cbi_nystrom_sample(model, sample, seen, random, arena);
    if (is_atom) {
        see(model, sample, &own);
        seen = &own;
    }
    cbi_model_update(model, sample, seen, is_atom, arena);
}

static cb_status reserve(cbi_model *model, size_t size) {
    CBI_TRY(cbi_triangle_reserve(&model->whitener, size));
    CBI_TRY(cbi_atoms_reserve(&model->atoms, model->settings, size));
    if (model->settings->samples_atoms) {
        CBI_TRY(cbi_sampler_reserve(&model->training->sampler, size));
        CBI_TRY(cbi_history_rows_reserve(model, size));
    }
    return cbi_ridge_reserve(&model->ridge, size);
}

static void transfer(cbi_archive *archive, cbi_model *model) {
    cbi_triangle_transfer(archive, &model->whitener, model->size);
    cbi_atoms_transfer(archive, &model->atoms, model->settings, model->size);
    cbi_ridge_transfer(archive, &model->ridge, model->size);
}

const cbi_model_ops cbi_nystrom_model = {
    .has_atoms = true,
    .has_ridge = true,
    .locate = cbi_locate_among_atoms,
    .constant_row = cbi_constant_among_atoms,
    .information = cbi_information_of_ridge,
    .effective_dimension = cbi_dimension_of_ridge,
    .reserve = reserve,
    .learn = learn,
    .fit = cbi_batch_fit_into,
    .transfer = transfer,
};
