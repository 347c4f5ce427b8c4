/* Kernel online row sampling, KORS (Calandriello et al., 2017). A point enters with probability
 * min(gamma tau, 1), where tau = (1 + epsilon) r / (r + mu) and
 *     r = k(s,s) - k_Z'(K_ZZ + mu diag(p))^-1 k_Z,
 * which is the published form with the weights S = diag(p^-1/2) moved inside.
 *
 * Under adapt=on, unless the user sets an option of KORS, a point enters instead if the
 * atoms cannot express it, and the model mispredicted its reward. Atoms then gather
 * where the reward changes, and none are spent where it is already known. */
#include "published/model/sampler.h"

#include <float.h>
#include <math.h>

#include "algebra/vector.h"
#include "published/model/constants.h"
#include "published/model/model.h"

cb_status cbi_sampler_reserve(cbi_sampler *sampler, size_t size) {
    CBI_TRY(cbi_triangle_reserve(&sampler->factor, size));
    CBI_TRY(cbi_array_reserve(&sampler->probabilities, size));
    CBI_TRY(cbi_array_reserve(&sampler->precisions, size));
    return cbi_array_reserve(&sampler->uses, size);
}

void cbi_sampler_release(cbi_sampler *sampler) {
    cbi_array_release(&sampler->factor.cells);
    cbi_array_release(&sampler->probabilities);
    cbi_array_release(&sampler->precisions);
    cbi_array_release(&sampler->uses);
}

void cbi_sampler_clear(cbi_sampler *sampler) {
    cbi_triangle_reset(&sampler->factor, 0, 0);
    sampler->credit = 0;
}

/* r with only the first `count` atoms, a whole number of groups or all. It falls as they grow. */
static double remainder_after(const cbi_model *model, const cbi_projection *seen, size_t count,
                              cbi_arena *arena, double **projected) {
    *projected = cbi_arena_take(arena, count);
    const cbi_vector_ops *ops = cbi_vector();
    const double *row = seen->row;
    ops->triangle_apply(model->training->sampler.factor.cells.data, count, &row, projected, 1);
    return fmax(seen->prior - ops->dot(*projected, *projected, count), 0);
}

static double score_after(const cbi_model *model, const cbi_projection *seen, size_t count,
                          cbi_arena arena) {
    double *projected, remainder = remainder_after(model, seen, count, &arena, &projected);
    return (1 + model->settings->epsilon) * remainder / (remainder + model->settings->mu);
}

double cbi_sampler_score(const cbi_model *model, const cbi_projection *seen, cbi_arena arena) {
    return score_after(model, seen, model->size, arena);
}

/* The uniform is drawn first. A quarter of the atoms bound tau at a sixteenth of a pass, which
 * already turns most points away. Returns 0 for those that stay out. */
static double admit(const cbi_model *model, const cbi_projection *seen, double uniform,
                    cbi_arena arena) {
    if (model->size == 0) {
        return 1;
    }
    double probability = 0;
    for (size_t share = 4; share > 0; share /= 2) {
        size_t count = share == 1 ? model->size : model->size / share / CBI_GROUP * CBI_GROUP;
        probability = fmin(model->settings->gamma * score_after(model, seen, count, arena), 1);
        if (uniform >= probability) {
            return 0;
        }
    }
    return probability;
}

static bool is_mispredicted(const cbi_model *model, const cbi_projection *seen, double reward) {
    double residual = cbi_model_residual(model, seen);
    double error = reward - cbi_model_mean(model, seen->row);

    /* No sample narrows the residual, so among close actions a large one would draw play for ever.
     */
    bool lures = model->settings->action_dim > 0 && residual > model->settings->lambda;
    return residual > CBI_LEAST_RESIDUAL_SHARE * seen->prior &&
           (model->size < CBI_FREE_ATOMS || lures || residual * error * error > CBI_LEAST_ERROR);
}

static void note_use(cbi_model *model, const cbi_projection *seen) {
    double *uses = model->training->sampler.uses.data;
    double kept = 1 - 1 / (CBI_USE_MEMORY * (double)model->size), least = INFINITY;
    size_t nearest = 0;
    for (size_t i = 0; i < model->size; i++) {
        uses[i] = uses[i] * kept + 1e-30; /* the floor keeps denormals away */
        double distance = cbi_atoms_prior(&model->atoms, model->settings, i) - 2 * seen->row[i];
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    uses[nearest] += 1;
}

/* An atom is worth its uses times what the others cannot express of it; the newcomer has one use.
 * Returns the model's size if no atom should give way. */
static size_t find_weakest(const cbi_model *model, double residual) {
    const cbi_sampler *sampler = &model->training->sampler;
    size_t weakest = model->size;
    double least = residual / CBI_REPLACEMENT_MARGIN;
    for (size_t i = 0; i < model->size; i++) {
        if (sampler->uses.data[i] < least * sampler->precisions.data[i]) {
            least = sampler->uses.data[i] / sampler->precisions.data[i];
            weakest = i;
        }
    }
    return weakest;
}

cbi_admission cbi_sampler_judge(cbi_model *model, const cbi_projection *seen, double reward,
                                cbi_random *random, cbi_arena arena) {
    cbi_sampler *sampler = &model->training->sampler;
    cbi_admission admission = {0, model->size};
    double uniform = cbi_random_uniform(random);
    bool full = model->size >= model->settings->max_atoms;
    if (full) {
        note_use(model, seen);
    }
    bool by_error = model->settings->admits_by_error;
    if (!cbi_model_is_novel(model, seen) || (by_error && !is_mispredicted(model, seen, reward))) {
        return admission;
    }
    if (full) {
        double residual = cbi_model_residual(model, seen);
        sampler->credit += residual / seen->prior;
        size_t kept = cbi_min(model->training->history.count, model->settings->history);
        if (sampler->credit * CBI_SAMPLES_PER_CREDIT < (double)kept) {
            return admission;
        }
        admission.replaces = find_weakest(model, residual);
        if (admission.replaces == model->size) {
            return admission;
        }
    }
    admission.probability = by_error ? 1 : admit(model, seen, uniform, arena);
    if (admission.probability > 0) {
        sampler->credit = 0;
    }
    return admission;
}

void cbi_sampler_append(cbi_model *model, const cbi_projection *seen, const double *coordinate,
                        double probability, cbi_arena arena) {
    cbi_sampler *sampler = &model->training->sampler;
    size_t size = model->size;
    if (!model->settings->admits_by_error) {
        double *projected, remainder = fmax(remainder_after(model, seen, size, &arena, &projected),
                                            cbi_model_residual(model, seen));
        cbi_triangle_extend(&sampler->factor, projected,
                            sqrt(remainder + model->settings->mu * probability), NULL,
                            cbi_arena_take(&arena, size + 1));
    }
    sampler->probabilities.data[size] = probability;
    sampler->uses.data[size] = CBI_USE_MEMORY; /* an average atom's, until it has shown its own */
    sampler->precisions.data[size] = 0;
    for (size_t i = 0; i <= size; i++) {
        sampler->precisions.data[i] += coordinate[i] * coordinate[i];
    }
}

void cbi_sampler_remove(cbi_model *model, size_t index, const double *dropped, cbi_arena arena) {
    cbi_sampler *sampler = &model->training->sampler;
    size_t size = model->size;
    if (!model->settings->admits_by_error) {
        double *lost = cbi_arena_take(&arena, size);
        cbi_triangle_remove(&sampler->factor, index, lost, cbi_arena_take(&arena, size));
    }
    for (size_t i = 0; i < size; i++) {
        double lowest = 1 / cbi_atoms_prior(&model->atoms, model->settings, i);
        sampler->precisions.data[i] =
            fmax(sampler->precisions.data[i] - dropped[i] * dropped[i], lowest);
    }
    double *const lists[] = {sampler->probabilities.data, sampler->precisions.data,
                             sampler->uses.data};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        cbi_copy(lists[i] + index, lists[i] + index + 1, size - index - 1);
    }
}

/* Without an atom, the fitted function moves by weight^2 / precision in squared norm. */
void cbi_sampler_thin(const cbi_model *model, double *probabilities) {
    const cbi_model_settings *settings = model->settings;
    const double *weights = model->ridge.weights.data;
    for (size_t i = 0; i < model->size; i++) {
        probabilities[i] =
            settings->samples_atoms ? model->training->sampler.probabilities.data[i] : 1;
    }
    bool thins = settings->admits_by_error && model->size >= settings->max_atoms;
    for (size_t dropped = 0; thins && dropped < model->size / 4; dropped++) {
        size_t weakest = 0;
        double least = INFINITY;
        for (size_t i = 0; i < model->size; i++) {
            double worth = weights[i] * weights[i] / model->training->sampler.precisions.data[i];
            if (probabilities[i] > 0 && worth < least) {
                least = worth;
                weakest = i;
            }
        }
        probabilities[weakest] = 0;
    }
}

size_t cbi_sampler_memory(const cbi_sampler *sampler) {
    return cbi_array_memory(&sampler->factor.cells) + cbi_array_memory(&sampler->probabilities) +
           cbi_array_memory(&sampler->precisions) + cbi_array_memory(&sampler->uses);
}

void cbi_sampler_transfer(cbi_archive *archive, cbi_sampler *sampler, size_t size,
                          bool has_factor) {
    cbi_triangle_transfer(archive, &sampler->factor, has_factor ? size : 0);
    cbi_archive_array(archive, &sampler->probabilities, size);
    cbi_archive_array(archive, &sampler->precisions, size);
    cbi_archive_array(archive, &sampler->uses, size);
    cbi_archive_real(archive, &sampler->credit, 0, DBL_MAX, "credit");
    for (size_t i = 0; i < size && cbi_archive_checking(archive); i++) {
        double probability = sampler->probabilities.data[i];
        cbi_archive_check(archive,
                          probability > 0 && probability <= 1 && sampler->precisions.data[i] > 0 &&
                              sampler->uses.data[i] >= 0,
                          "record of an atom");
    }
}
