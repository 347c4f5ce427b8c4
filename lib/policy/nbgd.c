/* Natural bandit gradient descent. Along each side of the box the centre of play is
 * start + scale * w'phi(x), and a round plays it plus or minus scale * radius, on the toss of a
 * coin. Where bgd perturbs all the weights, this perturbs the action alone, so that its noise does
 * not grow with the number of features. nbgd_learn.c has the step.
 *
 * A round's record holds the centres that it was played around, and when. */
#include "policy/nbgd.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* radius = FIRST_RADIUS (1 + clock / RADIUS_ROUNDS)^(-1/3) */
static const double FIRST_RADIUS = 0.2;
static const double RADIUS_ROUNDS = 15;

/* Both for scaled contexts of one column, and spread over more. */
static const double BANDWIDTH = 0.8;
static const double COLUMN_SCALE = 0.8;

static const double FIXED_LAMBDA = 0.1;

/* Beyond this many columns, their square would be most of a round: only Fourier features serve. */
enum { MOST_COLUMNS = 512 };

/* A choice that needs no more values than this works on the stack, and never allocates. */
enum { STACK_VALUES = 2048 };

double cbi_nbgd_radius(const cbi_nbgd_model *model) {
    return FIRST_RADIUS / cbrt(1 + model->clock / RADIUS_ROUNDS);
}

/* Stiff while a few rounds could mislead it, and supple from a thousand on. */
double cbi_nbgd_lambda(const cb_policy *policy, double experience) {
    const cbi_nbgd_model *model = policy->state;
    double learned = model->adapts ? fmax(3.3 / sqrt(1 + experience), FIXED_LAMBDA) : FIXED_LAMBDA;
    return cbi_option_real_or(&policy->options, CBI_OPT_LAMBDA, learned);
}

static cbi_fourier_plan plan_of(const cb_policy *policy) {
    const cbi_nbgd_model *model = policy->state;
    cbi_fourier_plan plan = cbi_fourier_plan_of(&policy->options, model->context_dim, 0);
    if (model->adapts) {
        /* The more columns, the longer curvature takes to learn, and the less it counts at first.
         */
        double spread = sqrt((double)cbi_max(model->context_dim, 1));
        double weight = model->context_dim > MOST_COLUMNS ? 1 : fmin(sqrt(sqrt(2) / spread), 1);
        plan.bandwidth =
            cbi_option_real_or(&policy->options, CBI_OPT_BANDWIDTH, BANDWIDTH * spread);
        plan.scale =
            cbi_option_real_or(&policy->options, CBI_OPT_FEATURE_SCALE, weight * plan.scale);
    }
    return plan;
}

static bool uses_fourier(const cb_options *options) {
    return cbi_option_integer_or(options, CBI_OPT_FEATURES, CBI_FEATURES_FOURIER) ==
           CBI_FEATURES_FOURIER;
}

static cb_status create_features(cb_policy *policy, cbi_archive *saved) {
    cbi_nbgd_model *model = policy->state;
    cbi_fourier_plan plan = plan_of(policy);
    bool fourier = uses_fourier(&policy->options);
    bool has_columns = !fourier || (model->adapts && model->context_dim <= MOST_COLUMNS);
    bool constant_will_do = model->adapts && model->context_dim == 0;
    model->fourier_count = fourier && !constant_will_do ? plan.count : 0;
    model->column_count = has_columns ? model->context_dim : 0;
    model->bend_count = fourier && model->adapts ? model->column_count : 0;
    model->size = model->fourier_count + model->column_count + model->bend_count + model->adapts;
    model->stride = cbi_padded(model->size);
    if (model->size == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "features=raw with adapt=off is unsupported where "
                                              "context_dim is 0: there would be no features");
    }
    CBI_TRY(cbi_check_size("nbgd's number of features", model->size, 1, CB_MAX_MODEL_SIZE));
    CBI_TRY(cbi_check_matrix("nbgd's factor", model->size, model->stride));
    CBI_TRY(cbi_check_matrix("nbgd's weights", 2 * model->output_count, model->stride));
    if (!fourier) {
        return cbi_options_forbid(&policy->options, CBI_TAKES(FEATURE_SCALE), "with features=raw");
    }
    return cbi_fourier_init(&model->fourier, &plan, saved);
}

static cb_status reserve(cbi_nbgd_model *model) {
    CBI_TRY(cbi_triangle_reserve(&model->factor, model->size));
    CBI_TRY(cbi_array_reserve(&model->rows, 2 * model->output_count * model->stride));
    model->outputs = cbi_allocate(model->output_count, sizeof *model->outputs);
    if (!model->outputs) {
        return CB_ERROR_MEMORY;
    }
    double *rows = model->rows.data;
    for (size_t j = 0; j < model->output_count; j++) {
        model->outputs[j].weights = cbi_take(&rows, model->size);
        model->outputs[j].trend = cbi_take(&rows, model->size);
    }
    CBI_TRY(cbi_nbgd_refit_init(model));
    return cbi_array_reserve(&model->workspace,
                             CBI_NBGD_WORK_ROWS * model->stride + cbi_padded(model->context_dim) +
                                 cbi_max(model->output_count, model->refit.capacity));
}

static void transfer(cbi_archive *archive, cbi_nbgd_model *model) {
    cbi_triangle_transfer(archive, &model->factor, model->size);
    cbi_archive_real(archive, &model->lambda, 1e-10, 1e12, "lambda");
    for (size_t j = 0; j < model->output_count; j++) {
        cbi_nbgd_output *output = &model->outputs[j];
        cbi_archive_reals(archive, output->weights, model->size);
        cbi_archive_reals(archive, output->trend, model->size);
        cbi_archive_real(archive, &output->trend_power, 0, DBL_MAX, "trend");
        cbi_archive_real(archive, &output->log_pace, 0, 100, "pace");
    }
    cbi_surprise_transfer(archive, &model->surprise);
    cbi_archive_real(archive, &model->experience, 0, 1e20, "experience");
    cbi_archive_real(archive, &model->clock, 0, 1e20, "clock");
    cbi_archive_real(archive, &model->leverage, 0, 1, "leverage");
    cbi_nbgd_refit_transfer(archive, model);
}

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    cbi_nbgd_model *model = policy->state = cbi_allocate(1, sizeof *model);
    if (!model) {
        return CB_ERROR_MEMORY;
    }
    model->adapts = cbi_option_integer(&policy->options, CBI_OPT_ADAPT) == CBI_ON;
    model->context_dim = policy->space->shape.context_dim;
    model->output_count = policy->space->shape.action_dim + 1;
    CBI_TRY(create_features(policy, saved));
    size_t rows_saved = model->size / 2 + 2 * model->output_count;
    if (saved && !cbi_archive_holds(saved, rows_saved, model->size * sizeof(double), "features")) {
        return saved->status;
    }
    CBI_TRY(reserve(model));
    if (saved) {
        transfer(saved, model);
        return saved->status;
    }
    model->lambda = cbi_nbgd_lambda(policy, 0);
    cbi_triangle_reset(&model->factor, model->size, 1 / sqrt(model->lambda));
    return CB_OK;
}

static void save(const cb_policy *policy, cbi_archive *archive) {
    cbi_nbgd_model *model = policy->state;
    if (uses_fourier(&policy->options)) {
        cbi_fourier_save(&model->fourier, archive);
    }
    transfer(archive, model);
}

static void destroy(cb_policy *policy) {
    cbi_nbgd_model *model = policy->state;
    if (model) {
        cbi_fourier_release(&model->fourier);
        cbi_scaler_release(&model->scaler);
        cbi_array_release(&model->factor.cells);
        cbi_array_release(&model->rows);
        cbi_array_release(&model->workspace);
        cbi_nbgd_refit_release(&model->refit);
        free(model->outputs);
        free(model);
    }
}

size_t cbi_nbgd_features(const cbi_nbgd_model *model, const cbi_scaler *scaler,
                         const double *context, double *scaled, double *features) {
    size_t far_values = 0;
    double column_scale = 1;
    if (model->adapts && model->context_dim > 0) {
        far_values = cbi_scaler_apply(scaler, context, scaled);
        context = scaled;
        column_scale = COLUMN_SCALE / sqrt((double)model->context_dim);
    }
    if (model->fourier_count > 0) {
        cbi_fourier_apply(&model->fourier, context, features);
    }
    for (size_t i = 0; i < model->column_count; i++) {
        features[model->fourier_count + i] = column_scale * context[i];
    }
    /* Random features of many columns hardly see the curve of one. This has mean 0 on normals. */
    double *bends = features + model->fourier_count + model->column_count;
    for (size_t i = 0; i < model->bend_count; i++) {
        bends[i] = column_scale * (sqrt(1 + context[i] * context[i]) - 1.35);
    }
    if (model->adapts) {
        features[model->size - 1] = 1;
    }
    cbi_zero(features + model->size, model->stride - model->size);
    return far_values;
}

static cb_status choose(const cb_policy *policy, cbi_request *request) {
    const cbi_nbgd_model *model = policy->state;
    const cb_space *box = policy->space;
    double stack[STACK_VALUES], *features = stack;
    if (model->stride + model->context_dim > STACK_VALUES) {
        CBI_TRY(cbi_array_reserve(request->scratch, model->stride + model->context_dim));
        features = request->scratch->data;
    }
    cbi_nbgd_features(model, &model->scaler, request->context, features + model->stride, features);

    double radius = request->explore ? cbi_nbgd_radius(model) : 0, chance = 1;
    double *centres = request->action + box->shape.action_dim;
    for (size_t j = 0; j < box->shape.action_dim; j++) {
        double position = cbi_vector()->dot(model->outputs[j].weights, features, model->size);
        double centre = cbi_space_clip(box, j, box->start[j] + box->scale[j] * position);
        double below = cbi_space_clip(box, j, centre - box->scale[j] * radius);
        double above = cbi_space_clip(box, j, centre + box->scale[j] * radius);
        request->action[j] = cbi_random_bits(&request->random) >> 63 ? above : below;
        centres[j] = request->explore ? centre : 0;
        /* An edge clips only one of the two, so they differ unless rounding has merged them. */
        chance *= below < above ? 0.5 : 1;
    }
    if (chance > 0) {
        request->round.probability = chance;
        request->round.probability_kind = CB_PROBABILITY_EXACT;
    }
    if (request->explore) {
        request->round.record_kind = CBI_RECORD_NBGD;
        request->round.record[CBI_NBGD_CHOSEN_AT] = policy->rounds;
    }
    return CB_OK;
}

static size_t memory(const cb_policy *policy) {
    const cbi_nbgd_model *model = policy->state;
    return sizeof *model + model->output_count * sizeof *model->outputs +
           cbi_fourier_memory(&model->fourier) + cbi_scaler_memory(&model->scaler) +
           cbi_array_memory(&model->factor.cells) + cbi_array_memory(&model->rows) +
           cbi_array_memory(&model->workspace) + cbi_nbgd_refit_memory(&model->refit);
}

static void option_in_use(const cb_policy *policy, cbi_option option, cbi_option_value *value) {
    if (option == CBI_OPT_LAMBDA) {
        value->real = ((const cbi_nbgd_model *)policy->state)->lambda;
    } else if (option == CBI_OPT_BANDWIDTH) {
        value->real = plan_of(policy).bandwidth;
    } else if (option == CBI_OPT_FEATURE_SCALE) {
        value->real = plan_of(policy).scale;
    } else if (option == CBI_OPT_FEATURES && uses_fourier(&policy->options)) {
        value->integer = CBI_FEATURES_FOURIER;
    }
}

const cbi_algorithm cbi_nbgd = {
    .name = "nbgd",
    .spaces = CBI_PLAYS(BOX),
    .options = CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(FORGET) | CBI_TAKES(LAMBDA) |
               CBI_TAKES(KERNEL) | CBI_TAKES(BANDWIDTH) | CBI_TAKES(FEATURES) |
               CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE),
    .create = create,
    .save = save,
    .destroy = destroy,
    .choose = choose,
    .learn = cbi_nbgd_learn,
    .memory = memory,
    .option_in_use = option_in_use,
};
