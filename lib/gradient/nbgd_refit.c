/* Rescaling the columns under a running nbgd, with bounded work a round and no jump in its actions.
 *
 * A refit first fits a new scaler to the latest contexts, a few columns a round. It then replays
 * those contexts, a few a round, to gather A = lambda I + sum of new new' and C = sum of new old'
 * over their new and old features. Neither depends on the weights, which go on learning. At the end
 * w becomes A^-1 C w: the function of the new features that is nearest to the old one. */
#include <math.h>

#include "gradient/constants.h"
#include "gradient/nbgd.h"
#include "stream/change.h"

/* What is kept of a column's whole life. The last two are 0 or 1. */
enum { LOWEST, HIGHEST, HAS_RISEN, HAS_FALLEN, LIFE_VALUES };

void cbi_nbgd_refit_release(cbi_nbgd_refit *refit) {
    cbi_scaler_release(&refit->scaler);
    cbi_array_release(&refit->contexts);
    cbi_array_release(&refit->lives);
    cbi_array_release(&refit->factor.cells);
    cbi_array_release(&refit->overlap);
}

/* Of the kept contexts, the oldest first. */
static const double *kept_context(const cbi_nbgd_refit *refit, size_t index) {
    size_t row = (refit->next + refit->capacity - refit->filled + index) % refit->capacity;
    return refit->contexts.data + row * refit->scaler.dim;
}

static bool has_turned(const double *life) {
    return life[HAS_RISEN] + life[HAS_FALLEN] > 1;
}

/* Takes in a kept context. Returns whether a column that is left out has just turned. */
static bool follow_lives(cbi_nbgd_trainer *trainer, size_t index) {
    const cbi_nbgd_refit *refit = &trainer->refit;
    const double *now = kept_context(refit, index),
                 *last = kept_context(refit, index - (index > 0));
    bool wakes = false;
    for (size_t j = 0; j < refit->scaler.dim; j++) {
        double *life = refit->lives.data + j * LIFE_VALUES;
        bool had_turned = has_turned(life);
        life[LOWEST] = index > 0 && life[LOWEST] < now[j] ? life[LOWEST] : now[j];
        life[HIGHEST] = index > 0 && life[HIGHEST] > now[j] ? life[HIGHEST] : now[j];
        life[HAS_RISEN] = now[j] > last[j] ? 1 : life[HAS_RISEN];
        life[HAS_FALLEN] = now[j] < last[j] ? 1 : life[HAS_FALLEN];
        wakes |= !had_turned && has_turned(life) && index >= TELLING_MOVES &&
                 !cbi_scaler_varies(&trainer->model->scaler, j);
    }
    return wakes;
}

/* Once the scaler has seen a full ring, a new one would differ by chance alone. */
static void begin_if_due(cbi_nbgd_trainer *trainer, uint64_t rounds) {
    cbi_nbgd_refit *refit = &trainer->refit;
    bool changed = refit->change >= CBI_CHANGE_DECLARED && rounds - refit->finished >= REFIT_REST;
    if (!changed && !(refit->provisional && rounds >= refit->due)) {
        return;
    }
    refit->due = REFIT_GROWTH * rounds;
    if (changed && refit->filled == refit->capacity) {
        /* Older experience was gathered elsewhere, and the ring still mixes there with here. */
        trainer->experience = fmin(trainer->experience, (double)refit->capacity);
        refit->due = rounds + refit->capacity;
    }
    refit->provisional = changed || refit->filled < refit->capacity;
    /* The columns that are not yet scaled are saved too, so they must not be left over. */
    cbi_scaler_copy(&refit->scaler, &trainer->model->scaler);
    refit->stage = CBI_NBGD_SCALING;
    refit->done = 0;
}

/* Whether the ring shows a column in motion, and not its range. */
static bool is_slow(const cbi_nbgd_refit *refit, size_t column) {
    size_t moves = 0, turns = 0;
    double heading = 0;
    for (size_t i = 1; i < refit->filled && turns <= SLOW_TURNS; i++) {
        double move = kept_context(refit, i)[column] - kept_context(refit, i - 1)[column];
        moves += move != 0;
        turns += move * heading < 0;
        heading = move != 0 ? copysign(1, move) : heading;
    }
    return turns <= SLOW_TURNS && moves >= TELLING_MOVES;
}

/* A slow column is scaled over all that it has spanned. One that has never turned is left out: a
 * time or a serial number never repeats, so the policy would fit its own progress to it, and then
 * extrapolate that. */
static void scale_column(cbi_nbgd_refit *refit, size_t column, double *spare) {
    const double *life = refit->lives.data + column * LIFE_VALUES;
    if (!is_slow(refit, column)) {
        cbi_scaler_fit(&refit->scaler, column, 1, refit->contexts.data, refit->filled,
                       refit->scaler.dim, spare);
    } else if (has_turned(life)) {
        cbi_scaler_fit_range(&refit->scaler, column, life[LOWEST], life[HIGHEST]);
    } else {
        cbi_scaler_mute(&refit->scaler, column);
        refit->provisional = true;
    }
}

static void scale_columns(const cbi_learner *learner) {
    cbi_nbgd_trainer *trainer = learner->trainer;
    const cbi_nbgd_model *model = trainer->model;
    cbi_nbgd_refit *refit = &trainer->refit;
    cbi_arena arena = cbi_arena_of(&trainer->scratch);
    double *spare = cbi_arena_take(&arena, refit->filled);
    size_t dim = model->context_dim;
    for (size_t end = cbi_min(refit->done + 4 + dim / 8, dim); refit->done < end; refit->done++) {
        scale_column(refit, refit->done, spare);
    }
    if (refit->done == dim) {
        refit->stage = CBI_NBGD_REPLAYING;
        refit->done = 0;
        refit->row_count = refit->filled;
        refit->row_weight = fmax(trainer->experience / (double)refit->filled, 1e-3);
        trainer->lambda = cbi_nbgd_lambda(&learner->predictor, trainer->experience);
        cbi_triangle_reset(&refit->factor, model->size, 1 / sqrt(trainer->lambda));
        cbi_zero(refit->overlap.data, model->size * model->stride);
    }
}

static void replay_row(cbi_nbgd_trainer *trainer, const double *context) {
    const cbi_nbgd_model *model = trainer->model;
    const cbi_vector_ops *ops = cbi_vector();
    cbi_nbgd_refit *refit = &trainer->refit;
    cbi_arena arena = cbi_arena_of(&trainer->scratch);
    double *before = cbi_arena_take(&arena, model->size),
           *after = cbi_arena_take(&arena, model->size);
    double *projected = cbi_arena_take(&arena, model->size);
    double *scaled = cbi_arena_take(&arena, model->context_dim);
    cbi_nbgd_features(model, &model->scaler, context, scaled, before);
    cbi_nbgd_features(model, &refit->scaler, context, scaled, after);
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
static void carry_over(cbi_nbgd_trainer *trainer, double *weights) {
    const cbi_nbgd_model *model = trainer->model;
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_nbgd_refit *refit = &trainer->refit;
    size_t size = model->size, constant = size - 1;
    cbi_arena arena = cbi_arena_of(&trainer->scratch);
    double *moment = cbi_arena_take(&arena, size), *projected = cbi_arena_take(&arena, size);
    const double *totals = refit->overlap.data + constant * model->stride;
    double mean = ops->dot(totals, weights, size) / totals[constant];
    weights[constant] -= mean;
    cbi_zero(moment, model->stride);
    ops->row_dots(moment, refit->overlap.data, size, model->stride, weights, size);
    cbi_triangle_apply(&refit->factor, moment, projected);
    cbi_triangle_apply_transposed(&refit->factor, projected, weights);
    weights[constant] += mean;
}

static void finish(cbi_nbgd_trainer *trainer, uint64_t rounds) {
    cbi_nbgd_model *model = trainer->model;
    cbi_nbgd_refit *refit = &trainer->refit;
    for (size_t j = 0; j < model->output_count; j++) {
        carry_over(trainer, trainer->outputs[j].weights);
        carry_over(trainer, trainer->outputs[j].trend);
    }
    cbi_triangle spare = trainer->factor;
    trainer->factor = refit->factor;
    refit->factor = spare;
    cbi_scaler_copy(&model->scaler, &refit->scaler);
    refit->stage = CBI_NBGD_IDLE;
    refit->change = 0;
    refit->finished = rounds;
}

void cbi_nbgd_refit_advance(cbi_learner *learner, const double *context, size_t far_values) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_nbgd_trainer *trainer = learner->trainer;
    cbi_nbgd_refit *refit = &trainer->refit;
    size_t dim = refit->scaler.dim;
    if (refit->capacity == 0) {
        return;
    }
    cbi_copy(refit->contexts.data + refit->next * dim, context, dim);
    refit->next = (refit->next + 1) % refit->capacity;
    refit->filled = cbi_min(refit->filled + 1, refit->capacity);
    bool wakes = follow_lives(trainer, refit->filled - 1);
    refit->change = wakes ? CBI_CHANGE_DECLARED
                          : cbi_change_after(refit->change, far_values, dim, refit->finished);

    if (refit->stage == CBI_NBGD_IDLE) {
        begin_if_due(trainer, predictor->rounds + 1);
    }
    if (refit->stage == CBI_NBGD_SCALING) {
        scale_columns(learner);
    } else if (refit->stage == CBI_NBGD_REPLAYING) {
        size_t end = cbi_min(refit->done + ROWS_A_ROUND, refit->row_count);
        for (; refit->done < end; refit->done++) {
            replay_row(trainer, refit->contexts.data + refit->done * dim);
        }
        if (refit->done == refit->row_count) {
            finish(trainer, predictor->rounds + 1);
        }
    }
}

size_t cbi_nbgd_refit_memory(const cbi_nbgd_refit *refit) {
    return cbi_scaler_memory(&refit->scaler) + cbi_array_memory(&refit->contexts) +
           cbi_array_memory(&refit->factor.cells) + cbi_array_memory(&refit->overlap) +
           cbi_array_memory(&refit->lives);
}

static void transfer_replay(cbi_archive *archive, cbi_nbgd_trainer *trainer) {
    const cbi_nbgd_model *model = trainer->model;
    cbi_nbgd_refit *refit = &trainer->refit;
    cbi_archive_size(archive, &refit->row_count, refit->filled, "rows to replay");
    cbi_archive_size(archive, &refit->done, refit->row_count, "rows replayed");
    cbi_archive_check(archive, refit->done < refit->row_count, "rows replayed");
    cbi_archive_real(archive, &refit->row_weight, 1e-3, 1e20, "weight of a replayed row");
    cbi_triangle_transfer(archive, &refit->factor, model->size);
    for (size_t i = 0; i < model->size; i++) {
        cbi_archive_reals(archive, refit->overlap.data + i * model->stride, model->size);
    }
}

static void transfer(cbi_archive *archive, cbi_nbgd_trainer *trainer) {
    const cbi_nbgd_model *model = trainer->model;
    cbi_nbgd_refit *refit = &trainer->refit;
    cbi_archive_size(archive, &refit->filled, refit->capacity, "count of kept contexts");
    cbi_archive_size(archive, &refit->next, refit->capacity - 1, "place of the next context");
    cbi_archive_check(archive, refit->filled == refit->capacity || refit->next == refit->filled,
                      "place of the next context");
    size_t values = refit->filled * model->context_dim;
    cbi_archive_reals(archive, refit->contexts.data, values);
    cbi_archive_check_given(archive, refit->contexts.data, values, "kept context");
    cbi_archive_u64(archive, &refit->due);
    cbi_archive_u64(archive, &refit->finished);
    cbi_archive_flag(archive, &refit->provisional);
    cbi_archive_real(archive, &refit->change, 0, CBI_CHANGE_DECLARED, "the sum of change");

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
        transfer_replay(archive, trainer);
    }
    cbi_section section;
    if (cbi_section_open(archive, "lives", &section)) {
        cbi_archive_reals(archive, refit->lives.data, model->context_dim * LIFE_VALUES);
        cbi_archive_check_given(archive, refit->lives.data, model->context_dim * LIFE_VALUES,
                                "range of a column");
        cbi_section_close(archive, section);
    } else {
        for (size_t i = 0; i < refit->filled && cbi_archive_loading(archive); i++) {
            follow_lives(trainer, i);
        }
    }
}

void cbi_nbgd_refit_save(cbi_nbgd_trainer *trainer, cbi_archive *archive) {
    if (trainer->refit.capacity > 0) {
        cbi_archive_u64(archive, &(uint64_t){trainer->refit.capacity});
        transfer(archive, trainer);
    }
}

cb_status cbi_nbgd_refit_init(cbi_nbgd_trainer *trainer, cbi_archive *saved) {
    const cbi_nbgd_model *model = trainer->model;
    cbi_nbgd_refit *refit = &trainer->refit;
    size_t dim = model->scaler.dim;
    if (dim == 0) {
        return CB_OK;
    }
    refit->capacity = cbi_min(cbi_max(LEAST_ROWS, 4 * model->size), MOST_RING_VALUES / dim);
    refit->due = FIRST_REFIT;
    refit->provisional = true;
    if (saved) {
        cbi_archive_size(saved, &refit->capacity, ((size_t)1 << 22) / dim,
                         "count of kept contexts");
        cbi_archive_check(saved, refit->capacity > 1, "count of kept contexts");
        CBI_TRY(saved->status);
    }
    CBI_TRY(cbi_scaler_init(&refit->scaler, dim));
    CBI_TRY(cbi_array_reserve(&refit->contexts, refit->capacity * dim));
    CBI_TRY(cbi_array_reserve(&refit->lives, LIFE_VALUES * dim));
    CBI_TRY(cbi_triangle_reserve(&refit->factor, model->size));
    CBI_TRY(cbi_array_reserve(&refit->overlap, model->size * model->stride));
    if (saved) {
        transfer(saved, trainer);
    }
    return CB_OK;
}
