/* The options and the saved state of bgd. */
#include <cbandit/bgd.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "policy/bgd.h"

#define THEORY_OPTIONS                                                                             \
    (CBI_TAKES(HORIZON) | CBI_TAKES(LOSS_BOUND) | CBI_TAKES(SMOOTHNESS) | CBI_TAKES(CONVEXITY))
#define CONSTANT_OPTIONS (CBI_TAKES(STEP_SIZE) | CBI_TAKES(PERTURBATION))

/* The paper's delta of 1 spans the box, and clipping then makes an edge look best. */
static const double NARROW_PERTURBATION = 0.25;

/* The published policy has no start or scale, and a safe start must not pass unheeded. */
static cb_status check_plain_box(const cb_space *box) {
    size_t sides = box->shape.action_dim;
    cb_space *plain = NULL;
    CBI_TRY(cb_space_create_box(0, sides, box->lower, box->upper, &plain));
    bool same = true;
    for (size_t j = 0; j < sides; j++) {
        same = same && box->start[j] == plain->start[j] && box->scale[j] == plain->scale[j];
    }
    cb_space_destroy(plain);
    return same ? CB_OK
                : CBI_FAIL(CB_ERROR_OPTION, "the space's start and scale are not used by bgd with "
                                            "adapt=off, which plays W phi(x) from W = 0");
}

static uint64_t mix_real(uint64_t key, double value) {
    return cbi_random_mix(key ^ cbi_bits_of(value));
}

static cb_status create_features(cb_policy *policy, cbi_archive *saved) {
    cbi_bgd_model *model = policy->state;
    const cbi_shape *shape = &policy->space->shape;
    cbi_fourier_plan plan = cbi_fourier_plan_of(&policy->options, shape->context_dim, 0);
    plan.scale = cbi_option_real_or(&policy->options, CBI_OPT_FEATURE_SCALE, 1);
    model->size = model->is_fourier ? plan.count : shape->context_dim + model->adapts;
    model->stride = cbi_padded(model->size);
    CBI_TRY(cbi_check_matrix("bgd's weights", shape->action_dim, model->stride));
    model->values = shape->action_dim * model->stride;
    model->features_key = model->size;
    if (model->is_fourier) {
        model->fourier_shrink = sqrt(2 / (double)plan.count) / plan.scale;
        uint64_t key = mix_real(cbi_random_mix(plan.seed), (double)plan.count);
        model->features_key = mix_real(mix_real(key, plan.bandwidth), plan.kind);
        return cbi_fourier_init(&model->fourier, &plan, saved);
    }
    if (model->size == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "features=raw with adapt=off is unsupported where "
                                              "context_dim is 0: there would be no features");
    }
    return cbi_options_forbid(&policy->options, CBI_TAKES(FEATURE_SCALE), "with features=raw");
}

/* The theory's step is eta_t = d / (delta nu t), where d counts the weights and t the steps. */
static cb_status set_schedule(cb_policy *policy) {
    cbi_bgd_model *model = policy->state;
    const cb_options *options = &policy->options;
    model->repeats = cbi_option_integer(options, CBI_OPT_REPEATS);
    model->step_rounds = model->repeats * cbi_option_integer(options, CBI_OPT_DIRECTIONS);
    model->follows_theory = cbi_option_integer(options, CBI_OPT_SCHEDULE) == CBI_THEORY;
    model->max_norm =
        cbi_option_real_or(options, CBI_OPT_MAX_NORM, model->follows_theory ? 1 : INFINITY);
    if (!model->follows_theory) {
        model->step_size = cbi_option_real(options, CBI_OPT_STEP_SIZE);
        model->perturbation = cbi_option_real_or(options, CBI_OPT_PERTURBATION,
                                                 model->adapts ? NARROW_PERTURBATION : 1);
        return cbi_options_forbid(options, THEORY_OPTIONS, "with schedule=constant");
    }
    CBI_TRY(cbi_options_forbid(options, CONSTANT_OPTIONS, "with schedule=theory"));
    size_t count = model->size * policy->space->shape.action_dim;
    uint64_t steps = (cbi_option_integer(options, CBI_OPT_HORIZON) - 1) / model->step_rounds + 1;
    double convexity = cbi_option_real(options, CBI_OPT_CONVEXITY);
    CBI_TRY(cb_bgd_theory_perturbation(cbi_option_real(options, CBI_OPT_LOSS_BOUND),
                                       cbi_option_real(options, CBI_OPT_SMOOTHNESS), convexity,
                                       count, steps, &model->perturbation));
    model->step_size = (double)count / (model->perturbation * convexity);
    return CB_OK;
}

static void transfer(cbi_archive *archive, cbi_bgd_model *model) {
    const double most = 1e130;
    for (size_t row = 0; row < model->values; row += model->stride) {
        cbi_archive_reals(archive, model->weights.data + row, model->size);
        cbi_archive_reals(archive, model->step.data + row, model->size);
        cbi_archive_check(archive,
                          cbi_squared_norm(model->weights.data + row, model->size) < most * most &&
                              cbi_squared_norm(model->step.data + row, model->size) < most * most,
                          "weights");
    }
    cbi_archive_real(archive, &model->norm, 0, DBL_MAX, "norm of the weights");
    cbi_archive_real(archive, &model->step_bound, 0, DBL_MAX, "bound of the step");
    cbi_archive_real(archive, &model->baseline, -1e80, 1e80, "baseline");
    cbi_archive_real(archive, &model->loss_sum, -1e80, 1e80, "sum of the losses");
}

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    cbi_bgd_model *model = policy->state = cbi_allocate(1, sizeof *model);
    if (!model) {
        return CB_ERROR_MEMORY;
    }
    model->adapts = cbi_option_integer(&policy->options, CBI_OPT_ADAPT) == CBI_ON;
    model->is_fourier = cbi_option_integer_or(&policy->options, CBI_OPT_FEATURES,
                                              CBI_FEATURES_FOURIER) == CBI_FEATURES_FOURIER;
    CBI_TRY(model->adapts ? CB_OK : check_plain_box(policy->space));
    CBI_TRY(create_features(policy, saved));
    CBI_TRY(set_schedule(policy));
    size_t count = model->size * policy->space->shape.action_dim;
    if (saved && !cbi_archive_holds(saved, count, 2 * sizeof(double), "number of weights")) {
        return saved->status;
    }
    CBI_TRY(cbi_array_reserve(&model->weights, model->values));
    CBI_TRY(cbi_array_reserve(&model->step, model->values));
    CBI_TRY(cbi_array_reserve(&model->direction, model->values));
    if (saved) {
        transfer(saved, model);
    }
    return saved ? saved->status : CB_OK;
}

static void save(const cb_policy *policy, cbi_archive *archive) {
    cbi_bgd_model *model = policy->state;
    if (model->is_fourier) {
        cbi_fourier_save(&model->fourier, archive);
    }
    transfer(archive, model);
}

static void destroy(cb_policy *policy) {
    cbi_bgd_model *model = policy->state;
    if (model) {
        cbi_fourier_release(&model->fourier);
        cbi_array_release(&model->weights);
        cbi_array_release(&model->step);
        cbi_array_release(&model->direction);
        free(model);
    }
}

static size_t memory(const cb_policy *policy) {
    const cbi_bgd_model *model = policy->state;
    return sizeof *model + cbi_fourier_memory(&model->fourier) + cbi_array_memory(&model->weights) +
           cbi_array_memory(&model->step) + cbi_array_memory(&model->direction);
}

static void option_in_use(const cb_policy *policy, cbi_option option, cbi_option_value *value) {
    const cbi_bgd_model *model = policy->state;
    if (option == CBI_OPT_STEP_SIZE) {
        value->real = cbi_bgd_step_size(policy);
    } else if (option == CBI_OPT_PERTURBATION) {
        value->real = model->perturbation;
    } else if (option == CBI_OPT_MAX_NORM) {
        value->real = model->max_norm;
    } else if (option == CBI_OPT_FEATURES && model->is_fourier) {
        value->integer = CBI_FEATURES_FOURIER;
    }
}

const cbi_algorithm cbi_bgd = {
    .name = "bgd",
    .spaces = CBI_PLAYS(BOX),
    .options = CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(KERNEL) | CBI_TAKES(BANDWIDTH) |
               CBI_TAKES(FEATURES) | CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE) |
               CBI_TAKES(DIRECTIONS) | CBI_TAKES(REPEATS) | CBI_TAKES(SCHEDULE) |
               CBI_TAKES(MAX_NORM) | CONSTANT_OPTIONS | THEORY_OPTIONS,
    .create = create,
    .save = save,
    .destroy = destroy,
    .choose = cbi_bgd_choose,
    .learn = cbi_bgd_learn,
    .memory = memory,
    .option_in_use = option_in_use,
};
