/* The posterior of a kernel model whose bases are set: its mode, by Newton's method with a line
 * search, and the normal distribution with the curvature there. Between steps the evidence moves
 * the variances, and the errors move the noise.
 *
 * The work is done on whitened kernel features, R^-1 k where R R' is the kernel between the atoms,
 * whose weights are independent under the prior. Each earlier epoch has one more common weight, for
 * its level. */
#include <stdlib.h>

#include "algebra/small.h"
#include "engine/fit.h"
#include "engine/newton.h"

/* Added to the diagonal of the atoms' kernel, far above rounding. */
static const double KERNEL_JITTER = 1e-6;

/* A fit ends when the quadratic model of the loss missed by less than so much for each weight, and
 * the variances have less than so many nats to gain, with so many more for each degree of freedom.
 */
static const double STEP_TOLERANCE = 0.4, SETTLED_GAIN = 1.5, SETTLED_GAIN_PER_FREEDOM = 0.1;
enum { MOST_STEPS = 8, MOST_REVISIONS = 4 };

/* The shortest share of a step that the line search tries. */
static const double LEAST_STEP_SHARE = 0.01;

/* A step goes from summing to advancing, and a revision follows some. */
enum {
    FEATURING,
    STARTING,
    SUMMING,
    SOLVING,
    SCORING,
    ADVANCING,
    SPREADING,
    REVISING,
    CONDITIONING,
    INSTALLING,
    SOLVED
};

typedef struct cbi_posterior {
    cbi_fit *fit;
    cbi_newton newton;
    cbi_matrix whiteners[CBI_TERMS][CBI_KERNELS]; /* R^-1 */
    cbi_matrix weights[CBI_BLOCKS], next[CBI_BLOCKS], variances[CBI_BLOCKS];
    double *offsets, *next_scores;

    cbi_progress progress;
    size_t steps, revisions;
    bool has_failed, has_converged; /* the last step */
    cbi_scratch scratch;
    cbi_arena arena; /* what is left of it */
} posterior;

static size_t block_of(const posterior *self, size_t term) {
    return term == CBI_EFFECT && !self->fit->model->is_joint ? CBI_OWN : CBI_COMMON;
}

/* The columns of a term in some rows of its block. */
static cbi_matrix part_of(const posterior *self, size_t term, cbi_matrix rows) {
    const cbi_kernel_model *model = self->fit->model;
    size_t first = term == CBI_EFFECT && model->is_joint ? cbi_effect_place(model) : 0;
    return cbi_matrix_block(rows, 0, first, rows.rows, cbi_basis_size(&model->bases[term]));
}

static cbi_matrix features_of(const posterior *self, size_t block) {
    const cbi_newton *newton = &self->newton;
    return cbi_matrix_block(newton->features, 0,
                            block == CBI_OWN ? 0 : cbi_padded(newton->sizes[CBI_OWN]),
                            newton->features.rows, newton->sizes[block]);
}

/* Multiplies the kernels' columns of a block by R^-1, or by its transpose. */
static void whiten(const posterior *self, size_t block, cbi_matrix rows, cbi_form form) {
    for (size_t term = 0; term < CBI_TERMS; term++) {
        for (size_t k = 0, first = 0; block_of(self, term) == block && k < CBI_KERNELS; k++) {
            cbi_matrix whitener = self->whiteners[term][k];
            cbi_dense_lower_multiply(
                cbi_matrix_block(part_of(self, term, rows), 0, first, rows.rows, whitener.rows),
                CBI_RIGHT, whitener, form);
            first += whitener.rows;
        }
    }
}

static cbi_matrix find_whitener(const cbi_atom_kernel *kernel, cbi_arena *arena) {
    size_t count = kernel->atoms.count;
    cbi_matrix inverse = cbi_matrix_take(arena, count, count);
    cbi_arena rest = *arena;
    cbi_matrix gram = cbi_matrix_take(&rest, count, count);
    double *atom = cbi_arena_take(&rest, kernel->atoms.dim);
    for (size_t i = 0; i < count; i++) {
        cbi_cloud_get(&kernel->atoms, i, atom);
        cbi_atom_kernel_row(kernel, atom, cbi_matrix_row(gram, i));
        cbi_matrix_row(gram, i)[i] = 1 + KERNEL_JITTER;
    }
    /* The jitter is far above the rounding, so this is not met. */
    if (!cbi_small_eliminate(gram, inverse)) {
        cbi_dense_set_identity(inverse, 1);
    }
    return inverse;
}

static void find_features(posterior *self, cbi_piece piece, cbi_arena arena) {
    const cbi_fit *fit = self->fit;
    const cbi_kernel_model *model = fit->model;
    cbi_matrix all = self->newton.features;
    double *features = cbi_arena_take(&arena, cbi_feature_room(model));
    for (size_t i = piece.first; i < piece.end; i++) {
        const cbi_sample *sample = &fit->samples.items[i];
        const double *inputs = cbi_matrix_row(fit->inputs, i);
        cbi_zero(cbi_matrix_row(all, i), all.stride);
        for (size_t term = 0; term < CBI_TERMS; term++) {
            cbi_matrix part = part_of(self, term, features_of(self, block_of(self, term)));
            cbi_basis_features(&model->bases[term], inputs, features, arena);
            cbi_copy(cbi_matrix_row(part, i), features, part.columns);
        }
        if (sample->epoch > 0) {
            cbi_matrix_row(features_of(self, CBI_COMMON),
                           i)[cbi_common_size(model) + sample->epoch - 1] = 1;
        }
        self->offsets[i] = sample->offset + model->tilt * inputs[model->inputs[CBI_CONTEXT].dim];
    }
    for (size_t block = 0; block < CBI_BLOCKS; block++) {
        cbi_matrix rows = features_of(self, block);
        whiten(self, block,
               cbi_matrix_block(rows, piece.first, 0, piece.end - piece.first, rows.columns),
               CBI_TRANSPOSED);
    }
}

/* The levels, and the padding between the terms, have the variance of the shared constant. */
static void set_priors(const posterior *self) {
    const cbi_newton *newton = &self->newton;
    const cbi_basis *bases = self->fit->model->bases;
    for (size_t i = 0; i < newton->sizes[CBI_COMMON]; i++) {
        newton->priors[CBI_COMMON][i] = bases[CBI_SHARED].variances.data[CBI_PRIOR_CONSTANT];
    }
    for (size_t term = 0; term < CBI_TERMS; term++) {
        cbi_matrix part =
            part_of(self, term, (cbi_matrix){newton->priors[block_of(self, term)], 1, 0, 0});
        for (size_t i = 0; i < part.columns; i++) {
            part.values[i] = bases[term].variances.data[cbi_basis_prior_of(&bases[term], i)];
        }
    }
}

static void find_next_scores(const posterior *self, cbi_piece piece, cbi_arena arena) {
    const cbi_newton *newton = &self->newton;
    cbi_matrix features = newton->features;
    double *both = cbi_matrix_take_zeros(&arena, 1, features.columns).values;
    size_t column = cbi_padded(newton->sizes[CBI_OWN]);
    cbi_copy(both + column, self->next[CBI_COMMON].values, newton->sizes[CBI_COMMON]);
    for (size_t first = piece.first, place = 0; first < piece.end; place++) {
        size_t end =
            newton->arm_count > 0 ? cbi_min(newton->starts[place + 1], piece.end) : piece.end;
        if (end > first) {
            cbi_copy(both, cbi_matrix_row(self->next[CBI_OWN], place), column);
            cbi_vector()->row_dots(self->next_scores + first, cbi_matrix_row(features, first),
                                   end - first, features.stride, both, features.columns);
            first = end;
        }
    }
    for (size_t i = piece.first; i < piece.end; i++) {
        self->next_scores[i] += newton->offsets[i];
    }
}

/* Minus the log posterior, a share of the way from the weights to the next. */
static double objective(const posterior *self, double share) {
    const cbi_newton *newton = &self->newton;
    double total = 0;
    for (size_t block = 0; block < CBI_BLOCKS; block++) {
        for (size_t i = 0; i < self->weights[block].rows; i++) {
            const double *from = cbi_matrix_row(self->weights[block], i);
            const double *to = cbi_matrix_row(self->next[block], i);
            for (size_t j = 0; j < newton->sizes[block]; j++) {
                double weight = from[j] + share * (to[j] - from[j]);
                total += weight * weight / (2 * newton->priors[block][j]);
            }
        }
    }
    for (size_t i = 0; i < newton->samples.count; i++) {
        const cbi_sample *sample = &newton->samples.items[i];
        double score = sample->score + share * (self->next_scores[i] - sample->score);
        total +=
            sample->weight * cbi_likelihood_loss(&newton->model->likelihood, sample->tamed, score);
    }
    return total;
}

static double search(const posterior *self) {
    double share = 1, before = objective(self, 0);
    while (share > LEAST_STEP_SHARE &&
           !(objective(self, share) <= before + 1e-9 * (1 + fabs(before)))) {
        share /= 2;
    }
    return share;
}

/* Returns by how much the quadratic model of the loss missed. */
static double advance(const posterior *self, double share) {
    const cbi_likelihood *likelihood = &self->newton.model->likelihood;
    for (size_t block = 0; block < CBI_BLOCKS; block++) {
        double *weights = self->weights[block].values;
        size_t count = self->weights[block].rows * self->weights[block].stride;
        cbi_vector()->scale(weights, 1 - share, weights, count);
        cbi_vector()->add_scaled(weights, share, self->next[block].values, count);
    }
    double missed = 0;
    for (size_t i = 0; i < self->newton.samples.count; i++) {
        cbi_sample *sample = &self->newton.samples.items[i];
        double move = share * (self->next_scores[i] - sample->score);
        double expected = cbi_response_pull(sample->at, sample->tamed) -
                          move * cbi_response_information(sample->at);
        sample->score += move;
        sample->at = cbi_response_at(likelihood, sample->score);
        sample->tamed = cbi_likelihood_tame(likelihood, sample->target, sample->score, 0);
        missed +=
            sample->weight * fabs((cbi_response_pull(sample->at, sample->tamed) - expected) * move);
    }
    return missed / likelihood->dispersion;
}

/* Gives the model its weights, on the features as they are. */
static void install_weights(const posterior *self) {
    cbi_kernel_model *model = self->fit->model;
    for (size_t block = 0; block < CBI_BLOCKS; block++) {
        cbi_matrix rows = self->next[block];
        cbi_copy(rows.values, self->weights[block].values, rows.rows * rows.stride);
        whiten(self, block, rows, CBI_PLAIN);
    }
    cbi_copy(model->common.weights.data, self->next[CBI_COMMON].values, cbi_common_size(model));
    for (size_t place = 0; place < self->newton.arm_count; place++) {
        cbi_copy(cbi_newton_arm(&self->newton, place)->weights.data,
                 cbi_matrix_row(self->next[CBI_OWN], place), self->newton.sizes[CBI_OWN]);
    }
}

/* Returns about how many nats the new variances and noise gain. */
static double revise(const posterior *self, cbi_arena arena) {
    cbi_fit *fit = self->fit;
    install_weights(self);
    cbi_newton_common_variances(&self->newton, self->variances[CBI_COMMON].values);
    double gain = 0;
    fit->model->freedom = 0;
    fit->model->rounds = fit->rounds;
    cbi_noise_find_share(fit, arena);
    for (size_t term = 0; term < CBI_TERMS; term++) {
        size_t block = block_of(self, term);
        cbi_marginals marginals = {part_of(self, term, self->weights[block]),
                                   part_of(self, term, self->variances[block])};
        gain += cbi_variances_revise(fit->model, term, marginals, fit->plan.has_variety, arena);
    }
    return gain + cbi_noise_revise(fit);
}

/* Returns whether a revision is to follow. */
static bool take_step(posterior *self) {
    const cbi_newton *newton = &self->newton;
    size_t weights = newton->couplings.rows + newton->sizes[CBI_COMMON];
    /* The first step starts from scores that no weights here have. */
    double share =
        self->steps++ > 0 && newton->model->likelihood.kind != CBI_GAUSSIAN ? search(self) : 1;
    self->has_converged = advance(self, share) <= STEP_TOLERANCE * (double)weights && share == 1;
    return self->has_converged || self->steps >= MOST_STEPS || self->steps % 3 == 0;
}

static bool is_settled(posterior *self, double gain) {
    return self->steps >= MOST_STEPS || ++self->revisions >= MOST_REVISIONS ||
           (self->has_converged &&
            gain < SETTLED_GAIN + SETTLED_GAIN_PER_FREEDOM * self->fit->model->freedom);
}

/* The leading square of the common factor is that of the covariance given the earlier levels. */
static void install_common(const posterior *self, cbi_arena arena) {
    const cbi_newton *newton = &self->newton;
    cbi_kernel_model *model = newton->model;
    size_t size = cbi_common_size(model), own = newton->sizes[CBI_OWN];
    cbi_newton_condition(newton, arena);
    cbi_matrix common = cbi_matrix_block(newton->factor, 0, 0, size, size);
    whiten(self, CBI_COMMON, common, CBI_PLAIN);
    cbi_triangle_pack(&model->common.factor, common);
    cbi_matrix prior = cbi_matrix_take_zeros(&arena, own, own);
    for (size_t i = 0; i < own; i++) {
        cbi_matrix_row(prior, i)[i] = sqrt(newton->priors[CBI_OWN][i]);
    }
    if (own > 0) {
        whiten(self, CBI_OWN, prior, CBI_PLAIN);
        cbi_triangle_pack(&model->arm_prior, prior);
    }
}

static void install_arms(const posterior *self, cbi_piece places, cbi_arena arena) {
    size_t own = self->newton.sizes[CBI_OWN];
    cbi_matrix factor = cbi_matrix_take_zeros(&arena, own, own);
    for (size_t place = places.first; place < places.end; place++) {
        cbi_triangle *target = &cbi_newton_arm(&self->newton, place)->factor;
        cbi_triangle_unpack(target, factor);
        whiten(self, CBI_OWN, factor, CBI_PLAIN);
        cbi_triangle_pack(target, factor);
    }
}

/* The items of a stage, and the work of each. */
static cbi_piece take_piece(posterior *self) {
    const cbi_newton *newton = &self->newton;
    double own = (double)newton->sizes[CBI_OWN], common = (double)newton->sizes[CBI_COMMON];
    double size = own + common, rows = (double)newton->samples.count;
    double arms = (double)newton->arm_count, of_arm = own * size * size / 2;
    const double work[] = {
        [FEATURING] = cbi_view_work(newton->model) + size * size / 2,
        [SUMMING] = size * (size / 2 + CBI_STREAM_WORK) + of_arm * arms / (rows + 1),
        [SOLVING] = common * common * common / 2 + CBI_STREAM_WORK * arms * own * size,
        [SCORING] = CBI_STREAM_WORK * size,
        [ADVANCING] = 4 * CBI_EXP_WORK * rows,
        [SPREADING] = of_arm,
        [REVISING] = CBI_PIECE_WORK + CBI_EXP_WORK * (arms * own + common),
        [CONDITIONING] = common * common * common + own * own * own,
        [INSTALLING] = own * own * (own + CBI_STREAM_WORK)};
    size_t stage = self->progress.stage;
    size_t items = stage == FEATURING || stage == SUMMING || stage == SCORING
                       ? newton->samples.count
                   : stage == SPREADING || stage == INSTALLING ? newton->arm_count
                                                               : 1;
    return cbi_take_piece(&self->progress, items, work[stage], &self->fit->work);
}

static cb_status do_piece(posterior *self) {
    cbi_newton *newton = &self->newton;
    cbi_arena arena = self->arena;
    size_t stage = self->progress.stage;
    cbi_piece piece = take_piece(self);
    switch (stage) {
    case FEATURING:
        find_features(self, piece, arena);
        break;
    case STARTING:
        set_priors(self);
        return cbi_newton_start(newton, self->has_failed)
                   ? CB_OK
                   : CBI_FAIL(CB_ERROR_NUMERIC, "the kept rounds allow no fit");
    case SUMMING:
    case SOLVING:
        self->has_failed = !(stage == SUMMING ? cbi_newton_add(newton, piece, arena)
                                              : cbi_newton_solve(newton, self->next, arena));
        self->progress = self->has_failed ? (cbi_progress){STARTING, 0} : self->progress;
        break;
    case SCORING:
        find_next_scores(self, piece, arena);
        break;
    case ADVANCING:
        self->progress.stage = take_step(self) ? SPREADING : STARTING;
        break;
    case SPREADING:
        for (size_t place = piece.first; place < piece.end; place++) {
            cbi_newton_own_variances(newton, place, cbi_matrix_row(self->variances[CBI_OWN], place),
                                     arena);
        }
        break;
    case REVISING:
        self->progress.stage = is_settled(self, revise(self, arena)) ? CONDITIONING : STARTING;
        break;
    case CONDITIONING:
        install_common(self, arena);
        break;
    default:
        install_arms(self, piece, arena);
    }
    return CB_OK;
}

static size_t count_workspace(const cbi_newton *newton) {
    const cbi_kernel_model *model = newton->model;
    size_t own = newton->sizes[CBI_OWN], common = newton->sizes[CBI_COMMON];
    size_t most = cbi_max(own, common), count = newton->samples.count;
    size_t room = cbi_matrix_workspace(own + 1, cbi_padded(own) + common + 1) +
                  cbi_matrix_workspace(3 * common + 4, common + 1) +
                  cbi_matrix_workspace(3 * newton->arm_count + 1, own) + 2 * cbi_padded(count) +
                  cbi_values_for(newton->arm_count + 1, sizeof(size_t)) +
                  cbi_max(cbi_newton_workspace(newton->sizes), cbi_matrix_workspace(most, most)) +
                  cbi_kernel_model_workspace(model) + cbi_noise_workspace(model);
    for (const cbi_basis *basis = model->bases; basis < model->bases + CBI_TERMS; basis++) {
        room += cbi_variances_workspace(basis);
        for (size_t k = 0; k < CBI_KERNELS; k++) {
            room +=
                cbi_matrix_workspace(basis->kernels[k].atoms.count, basis->kernels[k].atoms.count);
        }
    }
    return room;
}

/* The two largest matrices are written before they are read. */
static cb_status allocate_rows(cbi_newton *newton) {
    size_t own = newton->sizes[CBI_OWN], common = newton->sizes[CBI_COMMON];
    size_t rows = newton->samples.count, columns = cbi_padded(own) + common + 1;
    size_t first = cbi_matrix_workspace(rows, columns);
    double *values = cbi_allocate_unset(
        first + cbi_matrix_workspace(newton->arm_count * own, common + 1), sizeof *values);
    if (!values) {
        return CB_ERROR_MEMORY;
    }
    newton->features = (cbi_matrix){values, rows, columns, cbi_padded(columns)};
    newton->couplings =
        (cbi_matrix){values + first, newton->arm_count * own, common + 1, cbi_padded(common + 1)};
    return CB_OK;
}

static void lay_out(posterior *self, cbi_arena *arena) {
    cbi_newton *newton = &self->newton;
    size_t own = newton->sizes[CBI_OWN], common = newton->sizes[CBI_COMMON];
    newton->equations = cbi_matrix_take(arena, own, newton->features.columns);
    newton->direct = cbi_matrix_take(arena, common, common + 1);
    newton->taken = cbi_matrix_take(arena, common, common + 1);
    newton->factor = cbi_matrix_take(arena, common, common);
    for (size_t block = 0; block < CBI_BLOCKS; block++) {
        size_t rows = block == CBI_OWN ? newton->arm_count : 1, size = newton->sizes[block];
        newton->priors[block] = cbi_arena_take(arena, size);
        self->weights[block] = cbi_matrix_take_zeros(arena, rows, size);
        self->next[block] = cbi_matrix_take_zeros(arena, rows, size);
        self->variances[block] = cbi_matrix_take_zeros(arena, rows, size);
    }
    for (size_t term = 0; term < CBI_TERMS; term++) {
        for (size_t k = 0; k < CBI_KERNELS; k++) {
            self->whiteners[term][k] = find_whitener(&newton->model->bases[term].kernels[k], arena);
        }
    }
    self->next_scores = cbi_arena_take(arena, newton->samples.count);
    newton->offsets = self->offsets = cbi_arena_take(arena, newton->samples.count);
    newton->starts = cbi_arena_take_items(arena, newton->arm_count + 1, sizeof *newton->starts);
    newton->starts[0] = 0;
    for (size_t place = 0; place < newton->arm_count; place++) {
        newton->starts[place + 1] = cbi_samples_arm_end(newton->samples, newton->starts[place]);
    }
}

static cb_status open_posterior(cbi_fit *fit) {
    cbi_kernel_model *model = fit->model;
    cbi_samples samples = fit->samples;
    size_t own = model->is_joint ? 0 : cbi_basis_size(&model->bases[CBI_EFFECT]);
    size_t common = cbi_common_size(model) + cbi_samples_epochs(samples) - 1;
    posterior *self = fit->posterior = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    *self = (posterior){fit, .newton = {model, samples, .sizes = {common, own}}};
    for (size_t first = 0; own > 0 && first < samples.count;
         first = cbi_samples_arm_end(samples, first)) {
        CBI_TRY(cbi_kernel_model_reserve(model, samples.items[first].arm));
        self->newton.arm_count++;
    }
    CBI_TRY(cbi_ridge_reserve(&model->common, cbi_common_size(model)));
    CBI_TRY(cbi_triangle_reserve(&model->arm_prior, own));
    CBI_TRY(allocate_rows(&self->newton));
    CBI_TRY(cbi_arena_open(&self->scratch, count_workspace(&self->newton), &self->arena));
    lay_out(self, &self->arena);
    fit->work += CBI_PIECE_WORK;
    return CB_OK;
}

cb_status cbi_laplace(cbi_fit *fit, bool *is_solved) {
    CBI_TRY(fit->posterior ? do_piece(fit->posterior) : open_posterior(fit));
    *is_solved = fit->posterior->progress.stage == SOLVED;
    return CB_OK;
}

void cbi_laplace_release(cbi_fit *fit) {
    if (fit->posterior) {
        free(fit->posterior->newton.features.values);
        cbi_scratch_release(&fit->posterior->scratch);
        free(fit->posterior);
        fit->posterior = NULL;
    }
}

size_t cbi_laplace_memory(const cbi_fit *fit) {
    const posterior *self = fit->posterior;
    if (!self) {
        return 0;
    }
    cbi_matrix features = self->newton.features, couplings = self->newton.couplings;
    return cbi_scratch_memory(&self->scratch) +
           (features.rows * features.stride + couplings.rows * couplings.stride) * sizeof(double);
}
