/* The features of nbgd, and its choices. */
#include "gradient/nbgd.h"

#include <math.h>
#include <stdlib.h>

#include "gradient/constants.h"

/* A choice that needs no more values than this works on the stack, and never allocates. */
enum { STACK_VALUES = 2048 };

double cbi_nbgd_radius(const cbi_nbgd_model *model) {
    return FIRST_RADIUS / cbrt(1 + model->clock / RADIUS_ROUNDS);
}

double cbi_nbgd_lambda(const cbi_predictor *predictor, double experience) {
    const cbi_nbgd_model *model = predictor->state;
    double learned =
        model->adapts ? fmax(FIRST_LAMBDA / sqrt(1 + experience), FIXED_LAMBDA) : FIXED_LAMBDA;
    return cbi_option_real_or(predictor->options, CBI_OPT_LAMBDA, learned);
}

static cbi_fourier_plan plan_of(const cbi_predictor *predictor) {
    const cbi_nbgd_model *model = predictor->state;
    cbi_fourier_plan plan = cbi_fourier_plan_of(predictor->options, model->context_dim, 0);
    if (model->adapts) {
        /* The more columns, the longer curvature takes to learn, and the less it counts at first.
         */
        double spread = sqrt((double)cbi_max(model->context_dim, 1));
        double weight = model->context_dim > MOST_COLUMNS ? 1 : fmin(sqrt(sqrt(2) / spread), 1);
        plan.bandwidth =
            cbi_option_real_or(predictor->options, CBI_OPT_BANDWIDTH, BANDWIDTH * spread);
        plan.scale =
            cbi_option_real_or(predictor->options, CBI_OPT_FEATURE_SCALE, weight * plan.scale);
    }
    return plan;
}

static bool uses_fourier(const cb_options *options) {
    return cbi_option_integer_or(options, CBI_OPT_FEATURES, CBI_FEATURES_FOURIER) ==
           CBI_FEATURES_FOURIER;
}

static void transfer_layout(cbi_archive *archive, cbi_nbgd_model *model) {
    cbi_archive_size(archive, &model->column_count, model->context_dim, "count of columns");
    cbi_archive_size(archive, &model->bend_count, model->column_count, "count of columns");
    cbi_archive_real(archive, &model->column_scale, 0, 1e30, "scale of columns");
    cbi_archive_real(archive, &model->bandwidth, 1e-30, 1e30, "bandwidth");
}

static cb_status create_features(cbi_predictor *predictor, cbi_archive *saved) {
    cbi_nbgd_model *model = predictor->state;
    cbi_fourier_plan plan = plan_of(predictor);
    size_t dim = model->context_dim;
    bool fourier = uses_fourier(predictor->options), scales = model->adapts && dim > 0;
    model->column_count = !fourier || (model->adapts && dim <= MOST_COLUMNS) ? dim : 0;
    model->bend_count = fourier && model->adapts ? model->column_count : 0;
    model->column_scale = scales ? COLUMN_SCALE / sqrt((double)dim) : 1;
    model->bandwidth = plan.bandwidth;
    if (saved) {
        transfer_layout(saved, model);
    }
    bool has_fourier = fourier && (scales || !model->adapts); /* else a constant will do */
    CBI_TRY(cbi_check_size("nbgd's number of features", has_fourier ? plan.count : 0, 0,
                           CB_MAX_MODEL_SIZE));
    CBI_TRY(fourier ? cbi_fourier_init(&model->fourier, &plan, saved)
                    : cbi_options_forbid(predictor->options, CBI_TAKES(FEATURE_SCALE),
                                         "with features=raw"));
    model->fourier_count = has_fourier ? model->fourier.count : 0;
    model->size = model->fourier_count + model->column_count + model->bend_count + model->adapts;
    model->stride = cbi_padded(model->size);
    if (model->size == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "features=raw with adapt=off is unsupported where "
                                              "context_dim is 0: there would be no features");
    }
    CBI_TRY(cbi_check_size("nbgd's number of features", model->size, 1, CB_MAX_MODEL_SIZE));
    CBI_TRY(cbi_check_matrix("nbgd's factor", model->size, model->stride));
    CBI_TRY(cbi_check_matrix("nbgd's weights", 2 * model->output_count, model->stride));
    return cbi_scaler_init(&model->scaler, scales ? dim : 0);
}

static void transfer(cbi_archive *archive, cbi_nbgd_model *model) {
    for (size_t j = 0; j < model->output_count; j++) {
        cbi_archive_reals(archive, model->weights.data + j * model->stride, model->size);
    }
    cbi_archive_real(archive, &model->clock, 0, 1e20, "clock");
    cbi_scaler_transfer(archive, &model->scaler);
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    cbi_nbgd_model *model = predictor->state = cbi_allocate(1, sizeof *model);
    if (!model) {
        return CB_ERROR_MEMORY;
    }
    model->adapts = cbi_option_integer(predictor->options, CBI_OPT_ADAPT) == CBI_ON;
    model->context_dim = predictor->space->shape.context_dim;
    model->output_count = predictor->space->shape.action_dim + 1;
    CBI_TRY(create_features(predictor, saved));
    if (saved &&
        !cbi_archive_holds(saved, model->output_count, model->size * sizeof(double), "features")) {
        return saved->status;
    }
    CBI_TRY(cbi_array_reserve(&model->weights, model->output_count * model->stride));
    if (saved) {
        transfer(saved, model);
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_nbgd_model *model = learner->predictor.state;
    transfer_layout(archive, model);
    if (model->fourier.count > 0) {
        cbi_fourier_save(&model->fourier, archive);
    }
    transfer(archive, model);
}

static void destroy(void *state) {
    cbi_nbgd_model *model = state;
    cbi_fourier_release(&model->fourier);
    cbi_scaler_release(&model->scaler);
    cbi_array_release(&model->weights);
    free(model);
}

size_t cbi_nbgd_features(const cbi_nbgd_model *model, const cbi_scaler *scaler,
                         const double *context, double *scaled, double *features) {
    size_t far_values = 0;
    double column_scale = model->column_scale;
    if (scaler->dim > 0) {
        far_values = cbi_scaler_apply(scaler, context, scaled);
        context = scaled;
    }
    if (model->fourier_count > 0) {
        cbi_fourier_apply(&model->fourier, context, features);
    }
    for (size_t i = 0; i < model->column_count; i++) {
        features[model->fourier_count + i] = column_scale * context[i];
    }
    /* Random features of many columns hardly see the curve of one. This has mean 0 on normals,
     * and saved weights rely on its form. */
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

static cb_status choose_one(const cbi_predictor *predictor, cbi_request *request) {
    const cbi_nbgd_model *model = predictor->state;
    const cb_space *box = predictor->space;
    double stack[STACK_VALUES], *features = stack;
    if (model->stride + model->context_dim > STACK_VALUES) {
        cbi_arena arena;
        CBI_TRY(cbi_arena_open(request->scratch, model->stride + model->context_dim, &arena));
        features = cbi_arena_take(&arena, arena.left);
    }
    cbi_nbgd_features(model, &model->scaler, request->context, features + model->stride, features);

    double radius = request->explore ? cbi_nbgd_radius(model) : 0, chance = 1;
    double *centres = request->action + box->shape.action_dim;
    for (size_t j = 0; j < box->shape.action_dim; j++) {
        double position =
            cbi_vector()->dot(model->weights.data + j * model->stride, features, model->size);
        double centre =
            cbi_offer_clip(&request->offer, box, j, box->start[j] + box->scale[j] * position);
        double below = cbi_offer_clip(&request->offer, box, j, centre - box->scale[j] * radius);
        double above = cbi_offer_clip(&request->offer, box, j, centre + box->scale[j] * radius);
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
        request->round.trace_kind = CBI_TRACE_NBGD;
        request->round.trace[CBI_NBGD_CHOSEN_AT] = predictor->rounds;
    }
    return CB_OK;
}

cb_status cbi_nbgd_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(choose_one(predictor, &requests[i]));
    }
    return CB_OK;
}

static size_t memory(const void *state) {
    const cbi_nbgd_model *model = state;
    return sizeof *model + cbi_fourier_memory(&model->fourier) + cbi_scaler_memory(&model->scaler) +
           cbi_array_memory(&model->weights);
}

const cbi_part_ops cbi_nbgd_predictor = {create, save, destroy, memory};
