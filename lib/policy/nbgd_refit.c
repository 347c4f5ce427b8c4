/* Rescaling the columns under a running nbgd, with bounded work a round and no jump in its actions.
 *
 * A refit first fits a new scaler to the latest contexts, a few columns a round. It then replays
 * those contexts, a few a round, to gather A = lambda I + sum of new new' and C = sum of new old'
 * over their new and old features. Neither depends on the weights, which go on learning. At the end
 * w becomes A^-1 C w: the function of the new features that is nearest to the old one. */
#include <math.h>

#include "policy/nbgd.h"

enum { FIRST_REFIT = 4, REFIT_GROWTH = 3, ROWS_A_ROUND = 8, TELLING_RUN = 8 };

/* The ring holds enough contexts to pin every weight down, within a bound on its values. */
enum { LEAST_ROWS = 512, MOST_RING_VALUES = 1 << 22 };

/* Strangeness is a mean over about this many rounds. Under a steady stream, fewer than one value
 * in as many lies far. */
enum { DRIFT_ROUNDS = 128 };
static const double DRIFT_STRANGENESS = 0.1;

cb_status cbi_nbgd_refit_init(cbi_nbgd_model *model) {
    cbi_nbgd_refit *refit = &model->refit;
    size_t dim = model->context_dim;
    if (!model->adapts || dim == 0) {
        return CB_OK;
    }
    refit->capacity = cbi_min(cbi_max(LEAST_ROWS, 4 * model->size), MOST_RING_VALUES / dim);
    refit->due = FIRST_REFIT;
    refit->provisional = true;
    CBI_TRY(cbi_scaler_init(&model->scaler, dim));
    CBI_TRY(cbi_scaler_init(&refit->scaler, dim));
    CBI_TRY(cbi_array_reserve(&refit->contexts, refit->capacity * dim));
    CBI_TRY(cbi_triangle_reserve(&refit->factor, model->size));
    return cbi_array_reserve(&refit->overlap, model->size * model->stride);
}

void cbi_nbgd_refit_release(cbi_nbgd_refit *refit) {
    cbi_scaler_release(&refit->scaler);
    cbi_array_release(&refit->contexts);
    cbi_array_release(&refit->factor.cells);
    cbi_array_release(&refit->overlap);
}

/* Planned refits come at growing intervals. Once the scaler has seen a full ring, a new one would
 * differ by chance alone, and is worth its small loss only if far values keep turning up. */
static bool planned_refit_is_due(cbi_nbgd_refit *refit, uint64_t rounds) {
    if (rounds < refit->due) {
        return false;
    }
    refit->due = REFIT_GROWTH * rounds;
    return refit->provisional || refit->far_values * refit->capacity > rounds - refit->finished;
}

static void begin_if_due(cbi_nbgd_model *model, uint64_t rounds) {
    cbi_nbgd_refit *refit = &model->refit;
    bool drifted =
        refit->strangeness > DRIFT_STRANGENESS + (double)model->context_dim / DRIFT_ROUNDS &&
        rounds - refit->finished >= DRIFT_ROUNDS;
    if (!planned_refit_is_due(refit, rounds) && !drifted) {
        return;
    }
    if (drifted && refit->filled == refit->capacity) {
        /* Older experience was gathered elsewhere, and the ring still mixes there with here. */
        model->experience = fmin(model->experience, (double)refit->capacity);
        refit->due = rounds + refit->capacity;
    }
    refit->provisional = drifted || refit->filled < refit->capacity;
    refit->stage = CBI_NBGD_SCALING;
    refit->done = 0;
}

/* A time or a serial number never repeats. The policy would fit its own progress to it, and then
 * extrapolate that. */
static bool runs_one_way(const cbi_nbgd_refit *refit, size_t dim, size_t column) {
    const double *values = refit->contexts.data + column;
    size_t rises = 0, falls = 0, row = refit->filled < refit->capacity ? 0 : refit->next;
    for (size_t i = 1; i < refit->filled && (rises == 0 || falls == 0); i++) {
        double earlier = values[row * dim];
        row = row + 1 < refit->capacity ? row + 1 : 0;
        rises += values[row * dim] > earlier;
        falls += values[row * dim] < earlier;
    }
    return (rises == 0 || falls == 0) && rises + falls >= TELLING_RUN;
}

static void scale_columns(const cb_policy *policy) {
    cbi_nbgd_model *model = policy->state;
    cbi_nbgd_refit *refit = &model->refit;
    size_t dim = model->context_dim, count = cbi_min(4 + dim / 8, dim - refit->done);
    cbi_scaler_fit(&refit->scaler, refit->done, count, refit->contexts.data, refit->filled, dim,
                   model->workspace.data);
    for (size_t end = refit->done + count; refit->done < end; refit->done++) {
        if (runs_one_way(refit, dim, refit->done)) {
            cbi_scaler_mute(&refit->scaler, refit->done);
            refit->provisional = true;
        }
    }
    if (refit->done == dim) {
        refit->stage = CBI_NBGD_REPLAYING;
        refit->done = 0;
        refit->row_count = refit->filled;
        refit->row_weight = fmax(model->experience / (double)refit->filled, 1e-3);
        model->lambda = cbi_nbgd_lambda(policy, model->experience);
        cbi_triangle_reset(&refit->factor, model->size, 1 / sqrt(model->lambda));
        cbi_zero(refit->overlap.data, model->size * model->stride);
    }
}

static void replay_row(cbi_nbgd_model *model, const double *context) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_nbgd_refit *refit = &model->refit;
    double *workspace = model->workspace.data;
    double *before = cbi_take(&workspace, model->size), *after = cbi_take(&workspace, model->size);
    double *projected = cbi_take(&workspace, model->size);
    cbi_nbgd_features(model, &model->scaler, context, workspace, before);
    cbi_nbgd_features(model, &refit->scaler, context, workspace, after);
    double root = sqrt(refit->row_weight);
    for (size_t i = 0; i < model->size; i++) {
        ops->add_scaled(refit->overlap.data + i * model->stride, refit->row_weight * after[i],
                        before, model->size);
        after[i] *= root;
    }
    cbi_triangle_apply(&refit->factor, after, projected);
    ops->triangle_absorb(refit->factor.cells.data, model->size, projected, 1, before);
}

/* The function's mean goes over by the constant feature, where the ridge cannot shrink it. */
static void carry_over(cbi_nbgd_model *model, double *weights) {
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_nbgd_refit *refit = &model->refit;
    size_t size = model->size, constant = size - 1;
    double *moment = model->workspace.data, *projected = moment + model->stride;
    const double *totals = refit->overlap.data + constant * model->stride;
    double mean = ops->dot(totals, weights, size) / totals[constant];
    weights[constant] -= mean;
    cbi_zero(moment, model->stride);
    ops->row_dots(moment, refit->overlap.data, size, model->stride, weights, size);
    cbi_triangle_apply(&refit->factor, moment, projected);
    cbi_triangle_apply_transposed(&refit->factor, projected, weights);
    weights[constant] += mean;
}

static void finish(cbi_nbgd_model *model, uint64_t rounds) {
    cbi_nbgd_refit *refit = &model->refit;
    for (size_t j = 0; j < model->output_count; j++) {
        carry_over(model, model->outputs[j].weights);
        carry_over(model, model->outputs[j].trend);
    }
    cbi_triangle spare = model->factor;
    model->factor = refit->factor;
    refit->factor = spare;
    cbi_scaler_copy(&model->scaler, &refit->scaler);
    refit->stage = CBI_NBGD_IDLE;
    refit->far_values = 0;
    refit->strangeness = 0;
    refit->finished = rounds;
}

void cbi_nbgd_refit_advance(cb_policy *policy, const double *context, size_t far_values) {
    cbi_nbgd_model *model = policy->state;
    cbi_nbgd_refit *refit = &model->refit;
    size_t dim = model->context_dim;
    if (refit->capacity == 0) {
        return;
    }
    cbi_copy(refit->contexts.data + refit->next * dim, context, dim);
    refit->next = (refit->next + 1) % refit->capacity;
    refit->filled = cbi_min(refit->filled + 1, refit->capacity);
    refit->far_values += far_values;
    refit->strangeness += ((double)far_values - refit->strangeness) / DRIFT_ROUNDS;
    refit->strangeness = refit->strangeness > 1e-9 ? refit->strangeness : 0; /* not denormal */

    if (refit->stage == CBI_NBGD_IDLE) {
        begin_if_due(model, policy->rounds + 1);
    }
    if (refit->stage == CBI_NBGD_SCALING) {
        scale_columns(policy);
    } else if (refit->stage == CBI_NBGD_REPLAYING) {
        size_t end = cbi_min(refit->done + ROWS_A_ROUND, refit->row_count);
        for (; refit->done < end; refit->done++) {
            replay_row(model, refit->contexts.data + refit->done * dim);
        }
        if (refit->done == refit->row_count) {
            finish(model, policy->rounds + 1);
        }
    }
}

size_t cbi_nbgd_refit_memory(const cbi_nbgd_refit *refit) {
    return cbi_scaler_memory(&refit->scaler) + cbi_array_memory(&refit->contexts) +
           cbi_array_memory(&refit->factor.cells) + cbi_array_memory(&refit->overlap);
}

static void transfer_replay(cbi_archive *archive, cbi_nbgd_model *model) {
    cbi_nbgd_refit *refit = &model->refit;
    cbi_archive_size(archive, &refit->row_count, refit->filled, "rows to replay");
    cbi_archive_size(archive, &refit->done, refit->row_count, "rows replayed");
    cbi_archive_check(archive, refit->done < refit->row_count, "rows replayed");
    cbi_archive_real(archive, &refit->row_weight, 1e-3, 1e20, "weight of a replayed row");
    cbi_triangle_transfer(archive, &refit->factor, model->size);
    for (size_t i = 0; i < model->size; i++) {
        cbi_archive_reals(archive, refit->overlap.data + i * model->stride, model->size);
    }
}

void cbi_nbgd_refit_transfer(cbi_archive *archive, cbi_nbgd_model *model) {
    cbi_nbgd_refit *refit = &model->refit;
    if (refit->capacity == 0) {
        return;
    }
    cbi_scaler_transfer(archive, &model->scaler);
    cbi_archive_size(archive, &refit->filled, refit->capacity, "count of kept contexts");
    cbi_archive_size(archive, &refit->next, refit->capacity - 1, "place of the next context");
    size_t values = refit->filled * model->context_dim;
    cbi_archive_reals(archive, refit->contexts.data, values);
    cbi_archive_check_given(archive, refit->contexts.data, values, "kept context");
    cbi_archive_u64(archive, &refit->due);
    cbi_archive_u64(archive, &refit->finished);
    cbi_archive_flag(archive, &refit->provisional);
    cbi_archive_u64(archive, &refit->far_values);
    cbi_archive_real(archive, &refit->strangeness, 0, CB_MAX_DIM, "strangeness");

    size_t stage = refit->stage;
    cbi_archive_size(archive, &stage, CBI_NBGD_REPLAYING, "stage of a refit");
    if (archive->reading) {
        refit->stage = (cbi_nbgd_stage)stage;
    }
    if (stage != CBI_NBGD_IDLE) {
        cbi_scaler_transfer(archive, &refit->scaler);
    }
    if (stage == CBI_NBGD_SCALING) {
        cbi_archive_size(archive, &refit->done, model->context_dim - 1, "columns scaled");
    } else if (stage == CBI_NBGD_REPLAYING) {
        transfer_replay(archive, model);
    }
}
