/* Hierarchical kernel UCB, which is ours. The score of arm a is g(x) + d_a(x), a shared term plus
 * the arm's difference (model/hierarchy.h), and it plays the highest g(x) + d_a(x) + beta * the
 * deviation of d_a(x). This file holds its predictor. */
#include "algorithms/ucb/hkucb.h"

#include <stdlib.h>

#include "select/arms.h"
#include "tune/hierarchy_fit.h"

static void transfer(cbi_archive *archive, cbi_hkucb *self) {
    cbi_hierarchy_transfer(archive, &self->model);
    cbi_play_counts_transfer(archive, &self->counts);
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    const cb_space *space = predictor->space;
    if (cbi_option_integer(predictor->options, CBI_OPT_ADAPT) == CBI_OFF) {
        return cbi_unsupported(predictor, "adapt=off");
    }
    CBI_TRY(cbi_exploration_check_options(predictor->options, false));
    cbi_hkucb *self = predictor->state = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->counts.space = space;
    CBI_TRY(cbi_play_counts_reserve(&self->counts));
    cbi_play_counts_follow_space(&self->counts);
    CBI_TRY(cbi_hierarchy_init(&self->model, space->shape.context_dim, space->arm_count));
    if (saved) {
        transfer(saved, self);
        return saved->status;
    }
    /* Until the first refit, which the host may put off, rewards could be anything. */
    return cbi_hierarchy_fit(&self->model, &self->model, (cbi_samples){&(cbi_sample){0}, 0},
                             (cbi_fit_plan){.restarts = true});
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    transfer(archive, learner->predictor.state);
}

static void destroy(void *state) {
    cbi_hkucb *self = state;
    cbi_hierarchy_release(&self->model);
    cbi_array_release(&self->counts.plays);
    free(self);
}

static size_t memory(const void *state) {
    const cbi_hkucb *self = state;
    return sizeof *self + cbi_hierarchy_memory(&self->model) +
           cbi_array_memory(&self->counts.plays);
}

static const cbi_hierarchy *model_of(const cbi_predictor *predictor) {
    return &((const cbi_hkucb *)predictor->state)->model;
}

static cbi_arm_rule rule_of(const cbi_predictor *predictor) {
    const cbi_hkucb *self = predictor->state;
    return (cbi_arm_rule){&self->model, predictor->options, &self->counts, predictor->rounds};
}

static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_choose_arm(rule_of(predictor), &requests[i]));
    }
    return CB_OK;
}

/* The width is half the span of the means one deviation to either side of the score. */
static cb_status predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                         cbi_scratch *scratch, double *mean, double *width) {
    const cbi_hierarchy *model = model_of(predictor);
    const cbi_likelihood *likelihood = &model->likelihood;
    size_t arm = feedback->round->arm;
    cbi_arena arena;
    CBI_TRY(cbi_check_arm(predictor->space, arm));
    CBI_TRY(cbi_arena_open(scratch, cbi_hierarchy_workspace(model), &arena));
    cbi_view view = cbi_hierarchy_view(model, feedback->context, &arena);
    double score = cbi_hierarchy_score(model, &view, arm);
    double deviation = sqrt(cbi_hierarchy_variance(model, &view, CBI_DIFFERENCES, arm, arena));
    *mean = cbi_likelihood_reward(likelihood, score);
    *width = likelihood->unit *
             (cbi_likelihood_mean(likelihood, score + deviation) -
              cbi_likelihood_mean(likelihood, score - deviation)) /
             2;
    return CB_OK;
}

/* The squared factor of a column in a term's metric, as a share of all the columns'. */
static void add_shares(const cbi_kernel_basis *basis, double *weights) {
    cbi_matrix projection = cbi_kernel_basis_projection(basis);
    double total = cbi_squared_norm(projection.values, projection.rows * projection.stride);
    for (size_t i = 0; i < projection.rows; i++) {
        for (size_t j = 0; j < projection.columns; j++) {
            double factor = cbi_matrix_row(projection, i)[j];
            weights[basis->columns[j]] += factor * factor / total;
        }
    }
}

/* Both terms count alike. The squares average 1, which is also what a constant column gets. */
static void relevance(const cbi_predictor *predictor, double *weights) {
    const cbi_hierarchy *model = model_of(predictor);
    const cbi_kernel_basis *shared = &model->terms[CBI_SHARED].basis,
                           *own = &model->terms[CBI_DIFFERENCES].basis;
    cbi_zero(weights, model->scaler.dim);
    add_shares(shared, weights);
    add_shares(own, weights);
    double factor = (double)own->atoms.dim / (shared->atoms.dim > 0 ? 2 : 1);
    bool learns = cbi_option_integer(predictor->options, CBI_OPT_RELEVANCE) == CBI_ON;
    for (size_t j = 0; j < model->scaler.dim; j++) {
        weights[j] = learns && weights[j] > 0 ? sqrt(weights[j] * factor) : 1;
    }
}

static size_t dictionary_size(const cbi_predictor *predictor) {
    const cbi_term *terms = model_of(predictor)->terms;
    return terms[CBI_SHARED].basis.atoms.count + terms[CBI_DIFFERENCES].basis.atoms.count;
}

static cb_status dictionary_atom(const cbi_predictor *predictor, size_t index, size_t *arm,
                                 double *values) {
    const cbi_hierarchy *model = model_of(predictor);
    if (index >= dictionary_size(predictor)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the dictionary has %zu atoms", index,
                        dictionary_size(predictor));
    }
    size_t shared = model->terms[CBI_SHARED].basis.atoms.count, dim = model->scaler.dim;
    const cbi_kernel_basis *basis =
        &model->terms[index < shared ? CBI_SHARED : CBI_DIFFERENCES].basis;
    const double *origin =
        basis->origins.data + (index < shared ? index : index - shared) * (dim + 1);
    *arm = (size_t)cbi_clamp(origin[0], 0, (double)predictor->space->arm_count - 1);
    cbi_copy(values, origin + 1, dim);
    return CB_OK;
}

static cb_status effective_dimension(const cbi_predictor *predictor, double *value) {
    const cbi_term *terms = model_of(predictor)->terms;
    *value = terms[CBI_SHARED].all_freedom + terms[CBI_DIFFERENCES].all_freedom;
    return CB_OK;
}

/* A host that asked for "auto" may read the options of ekucb, which get their nearest meaning. */
static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    const cbi_hierarchy *model = model_of(&learner->predictor);
    const cbi_term *term = &model->terms[CBI_DIFFERENCES];
    const cbi_tracker *tracker = learner->trainer;
    double signal = term->variances[0] + term->variances[1] + term->variances[2];
    if (option == CBI_OPT_LAMBDA || option == CBI_OPT_MU) {
        value->real = model->likelihood.dispersion / signal /
                      (model->likelihood.kind == CBI_BERNOULLI ? 0.25 : 1);
    } else if (option == CBI_OPT_BANDWIDTH) {
        value->real = CBI_DIFFERENCE_LENGTH * sqrt((double)cbi_max(term->basis.atoms.dim, 1));
    } else if (option == CBI_OPT_BETA) {
        value->real = cbi_arm_rule_beta(rule_of(&learner->predictor));
    } else if (option == CBI_OPT_KERNEL) {
        value->integer = CBI_KERNEL_MATERN32;
    } else if (option == CBI_OPT_SHARING) {
        value->integer = CBI_OFF;
    } else if (option == CBI_OPT_MAX_DICTIONARY) {
        value->integer = cbi_hkucb_most_atoms(learner->predictor.options);
    } else if (option == CBI_OPT_HISTORY) {
        value->integer = tracker->window.limit;
    }
}

static cbi_option_set unused_options(const cbi_predictor *predictor) {
    bool has_beta = cbi_option_integer(predictor->options, CBI_OPT_EXPLORE) != CBI_EXPLORE_SQUARECB;
    return (predictor->space->shape.context_dim > 1 ? 0 : CBI_TAKES(RELEVANCE)) |
           (has_beta ? 0 : CBI_TAKES(BETA));
}

const cbi_algorithm cbi_hkucb_algorithm = {
    .name = "hkucb",
    .spaces = CBI_PLAYS(ARMS),
    .options = CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(REFIT) | CBI_TAKES(RELEVANCE) |
               CBI_TAKES(HISTORY) | CBI_TAKES(MAX_DICTIONARY) | CBI_TAKES(EXPLORE) |
               CBI_TAKES(BETA) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(DRAWS) | CBI_FORGET_OPTIONS,
    .readable = CBI_UCB_OPTIONS | CBI_RULE_OPTIONS | CBI_KORS_OPTIONS,
    .weighs_rounds = true,
    .predictor = &(const cbi_part_ops){create, save, destroy, memory},
    .trainer = &cbi_hkucb_training,
    .choose = choose,
    .learn = cbi_hkucb_learn,
    .predict = predict,
    .refit_due = cbi_hkucb_refit_due,
    .refit = cbi_hkucb_refit,
    .age = cbi_hkucb_age,
    .add_arm = cbi_hkucb_add_arm,
    .option_in_use = option_in_use,
    .unused_options = unused_options,
    .inspect = &(const cbi_inspect_ops){relevance, dictionary_size, dictionary_atom,
                                        .effective_dimension = effective_dimension},
    .merge = &cbi_ucb_merging,
    .merges_as = "ekucb",
};
