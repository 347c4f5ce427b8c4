/* Looking inside the UCB algorithms. */
#include "published/ucb/ucb.h"

static uint64_t cap_value(size_t cap) {
    return cap == CBI_NO_CAP ? UINT64_MAX : cap;
}

void cbi_ucb_option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    const cbi_ucb *ucb = learner->predictor.state;
    cbi_tuner *tuner = ((const cbi_ucb_trainer *)learner->trainer)->tuner;
    const cbi_model_settings *settings = &ucb->set.settings;
    const struct {
        cbi_option option;
        cbi_option_value value;
    } in_use[] = {
        {CBI_OPT_SHARING, {.integer = ucb->set.shared ? CBI_ON : CBI_OFF}},
        {CBI_OPT_LAMBDA, {settings->lambda}},
        {CBI_OPT_BETA, {cbi_exploration_beta(&ucb->exploration)}},
        {CBI_OPT_KERNEL, {.integer = settings->context_kernel.kind}},
        {CBI_OPT_BANDWIDTH, {settings->context_kernel.bandwidth}},
        {CBI_OPT_ACTION_BANDWIDTH, {settings->action_kernel.bandwidth}},
        {CBI_OPT_FEATURE_SCALE,
         {settings->fourier.count > 0 ? settings->fourier.scale : value->real}},
        {CBI_OPT_MU, {settings->mu}},
        {CBI_OPT_MAX_DICTIONARY, {.integer = cap_value(settings->max_atoms)}},
        {CBI_OPT_HISTORY,
         {.integer =
              cap_value(tuner ? cbi_tuner_tracker(tuner)->window.limit : settings->history)}},
    };
    for (size_t i = 0; i < sizeof in_use / sizeof in_use[0]; i++) {
        *value = in_use[i].option == option ? in_use[i].value : *value;
    }
}

cbi_option_set cbi_ucb_unused_options(const cbi_predictor *predictor) {
    const cbi_model_settings *settings = &cbi_ucb_set(predictor)->settings;
    const cb_options *options = predictor->options;
    bool is_raw = !settings->ops->has_atoms && settings->fourier.count == 0;
    bool has_lengths = !is_raw && settings->context_kernel.kind != CBI_KERNEL_LINEAR;
    bool has_actions = has_lengths && settings->action_dim > 0;
    bool lends_bandwidth =
        has_actions && !settings->adapts && !cbi_option_is_set(options, CBI_OPT_ACTION_BANDWIDTH);
    bool has_contexts = has_lengths && settings->context_dim > 0;
    return (is_raw ? CBI_TAKES(KERNEL) : 0) | (has_actions ? 0 : CBI_TAKES(ACTION_BANDWIDTH)) |
           (has_contexts || lends_bandwidth ? 0 : CBI_TAKES(BANDWIDTH)) |
           (settings->context_dim > 1 ? 0 : CBI_TAKES(RELEVANCE)) |
           (cbi_option_integer(options, CBI_OPT_EXPLORE) == CBI_EXPLORE_SQUARECB ? CBI_BETA_OPTIONS
                                                                                 : 0);
}

static void relevance(const cbi_predictor *predictor, double *weights) {
    const cbi_frame *frame = &cbi_ucb_set(predictor)->frame;
    for (size_t j = 0; j < frame->context_dim; j++) {
        weights[j] = frame->scales ? frame->relevance.data[j] : 1;
    }
}

static size_t dictionary_size(const cbi_predictor *predictor) {
    return cbi_model_set_atom_count(cbi_ucb_set(predictor));
}

/* The first of the space's arms with these coordinates, or SIZE_MAX. */
static size_t find_arm(const cb_space *space, const double *action) {
    for (size_t arm = 0; arm < space->arm_count; arm++) {
        if (memcmp(cb_space_point(space, arm), action, space->shape.action_dim * sizeof *action) ==
            0) {
            return arm;
        }
    }
    return SIZE_MAX;
}

static cb_status dictionary_atom(const cbi_predictor *predictor, size_t index, size_t *arm,
                                 double *values) {
    const cbi_model_set *set = cbi_ucb_set(predictor);
    if (!set->settings.ops->has_atoms) {
        return cbi_unsupported(predictor, "a dictionary");
    }
    size_t left = index;
    for (size_t i = 0; i < set->model_count; left -= set->models[i++].size) {
        if (left < set->models[i].size) {
            double *action = values + set->settings.context_dim;
            cbi_atoms_get_original(&set->models[i].atoms, &set->settings, left, values);
            *arm = set->shared ? find_arm(set->space, action) : i / set->layers;
            if (!set->shared) {
                cbi_copy(action, cb_space_point(set->space, *arm), set->space->shape.action_dim);
            }
            return CB_OK;
        }
    }
    return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the dictionary has %zu atoms", index,
                    index - left);
}

static cb_status effective_dimension(const cbi_predictor *predictor, double *value) {
    const cbi_model_set *set = cbi_ucb_set(predictor);
    size_t size = set->settings.ops->has_ridge ? cbi_model_set_largest_size(set) : 0;
    cbi_scratch scratch = {0};
    CBI_TRY(cbi_scratch_reserve(&scratch, 2 * cbi_matrix_workspace(size, size)));
    *value = 0;
    for (size_t i = 0; i < set->model_count; i++) {
        *value += set->settings.ops->effective_dimension(&set->models[i], cbi_arena_of(&scratch));
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}

const cbi_inspect_ops cbi_ucb_inspection = {relevance, dictionary_size, dictionary_atom,
                                            .effective_dimension = effective_dimension};
