/* Natural bandit gradient descent. Along each side of the box the centre of play is
 * start + scale * w'phi(x), and a round plays it plus or minus scale * radius, on the toss of a
 * coin. Where bgd perturbs all the weights, this perturbs the action alone, so that its noise does
 * not grow with the number of features. nbgd_learn.c has the step.
 *
 * A round's trace holds the centres that it was played around, and when. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "gradient/nbgd.h"

static void transfer(cbi_archive *archive, cbi_nbgd_trainer *trainer) {
    size_t size = trainer->model->size;
    cbi_triangle_transfer(archive, &trainer->factor, size);
    cbi_archive_real(archive, &trainer->lambda, 1e-10, 1e12, "lambda");
    for (size_t j = 0; j < trainer->model->output_count; j++) {
        cbi_archive_reals(archive, trainer->outputs[j].trend, size);
        cbi_archive_real(archive, &trainer->outputs[j].trend_power, 0, DBL_MAX, "trend");
        cbi_archive_real(archive, &trainer->outputs[j].log_pace, 0, 100, "pace");
    }
    cbi_advantage_transfer(archive, &trainer->advantage);
    cbi_archive_real(archive, &trainer->experience, 0, 1e20, "experience");
    cbi_archive_real(archive, &trainer->leverage, 0, 1, "leverage");
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    cbi_nbgd_model *model = learner->predictor.state;
    cbi_nbgd_trainer *trainer = learner->trainer = cbi_allocate(1, sizeof *trainer);
    if (!trainer ||
        !(trainer->outputs = cbi_allocate(model->output_count, sizeof *trainer->outputs))) {
        return CB_ERROR_MEMORY;
    }
    trainer->model = model;
    CBI_TRY(cbi_array_reserve(&trainer->trends, model->output_count * model->stride));
    for (size_t j = 0; j < model->output_count; j++) {
        trainer->outputs[j].weights = model->weights.data + j * model->stride;
        trainer->outputs[j].trend = trainer->trends.data + j * model->stride;
    }
    if (saved) {
        transfer(saved, trainer);
        CBI_TRY(saved->status);
    } else {
        CBI_TRY(cbi_triangle_reserve(&trainer->factor, model->size));
        trainer->lambda = cbi_nbgd_lambda(&learner->predictor, 0);
        cbi_triangle_reset(&trainer->factor, model->size, 1 / sqrt(trainer->lambda));
    }
    CBI_TRY(cbi_nbgd_refit_init(trainer, saved));
    return cbi_scratch_reserve(&trainer->scratch,
                               3 * model->stride + cbi_padded(model->context_dim) +
                                   cbi_max(model->output_count, trainer->refit.capacity));
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    transfer(archive, learner->trainer);
    cbi_nbgd_refit_save(learner->trainer, archive);
}

static void destroy(void *part) {
    cbi_nbgd_trainer *trainer = part;
    cbi_array_release(&trainer->factor.cells);
    cbi_array_release(&trainer->trends);
    cbi_scratch_release(&trainer->scratch);
    cbi_nbgd_refit_release(&trainer->refit);
    free(trainer->outputs);
    free(trainer);
}

static size_t memory(const void *part) {
    const cbi_nbgd_trainer *trainer = part;
    return sizeof *trainer + trainer->model->output_count * sizeof *trainer->outputs +
           cbi_array_memory(&trainer->factor.cells) + cbi_array_memory(&trainer->trends) +
           cbi_scratch_memory(&trainer->scratch) + cbi_nbgd_refit_memory(&trainer->refit);
}

static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    const cbi_nbgd_model *model = learner->predictor.state;
    if (option == CBI_OPT_LAMBDA) {
        value->real = ((const cbi_nbgd_trainer *)learner->trainer)->lambda;
    } else if (option == CBI_OPT_BANDWIDTH) {
        value->real = model->bandwidth;
    } else if (option == CBI_OPT_FEATURE_SCALE && model->fourier.count > 0) {
        value->real = model->fourier.scale;
    } else if (option == CBI_OPT_FEATURES && model->fourier.count > 0) {
        value->integer = CBI_FEATURES_FOURIER;
    }
}

static cbi_option_set unused_options(const cbi_predictor *predictor) {
    return ((const cbi_nbgd_model *)predictor->state)->fourier_count > 0 ? 0 : CBI_FOURIER_OPTIONS;
}

const cbi_algorithm cbi_nbgd = {
    .name = "nbgd",
    .spaces = CBI_PLAYS(BOX),
    .options = CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(FORGET) | CBI_TAKES(LAMBDA) |
               CBI_TAKES(FEATURES) | CBI_FOURIER_OPTIONS,
    .predictor = &cbi_nbgd_predictor,
    .trainer = &(const cbi_part_ops){create, save, destroy, memory},
    .uses_start = true,
    .wants_id_summary = true,
    .choose = cbi_nbgd_choose,
    .learn = cbi_nbgd_learn,
    .unused_options = unused_options,
    .option_in_use = option_in_use,
};
