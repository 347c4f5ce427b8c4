/* Given the shared weights s, the arms are independent. A step is a weighted regression, in which
 * an arm's weights d have the normal equations
 *     A d + C s = b,
 * and its samples add D to those of s, with e on the right. With A = L L', X = L^-1 C and
 * y = L^-1 b, the arm is eliminated: the equations of s gain D - X'X and e - X'y. Once s is known,
 * d = L^-T (y - X s). */
#include "tune/newton.h"

#include "algebra/small.h"
#include "tune/constants.h"

size_t cbi_newton_workspace(size_t own, size_t shared) {
    size_t most = cbi_max(own, shared), width = cbi_padded(own) + shared + 1;
    size_t stepping =
        cbi_matrix_workspace(own + CBI_SAMPLE_BLOCK, width) + cbi_matrix_workspace(own, own);
    return cbi_max(stepping, cbi_matrix_workspace(own + 2 * shared + most + 1, most + 1));
}

static cbi_matrix coupling_of(const cbi_newton *self, size_t place) {
    size_t own = self->priors[CBI_DIFFERENCES].size;
    return cbi_matrix_block(self->couplings, place * own, 0, own, self->couplings.columns);
}

/* The features and then the working response, times the root of the curvature. */
static void weigh(const cbi_newton *self, size_t index, double *row) {
    const cbi_likelihood *likelihood = &self->model->likelihood;
    const cbi_sample *sample = &self->samples.items[index];
    double residual = sample->target - sample->mean;
    /* A sure mistake has no curvature, and would otherwise pull without bound. */
    double least = likelihood->kind == CBI_BERNOULLI ? CBI_LEAST_SLOPE * fabs(residual) + 1e-30 : 0;
    double slope = cbi_clamp(cbi_likelihood_slope(likelihood, sample->mean), least, 1);
    double root = sqrt(sample->weight * slope / likelihood->dispersion);
    cbi_vector()->scale(row, root, cbi_matrix_row(self->features, index), self->features.columns);
    row[self->features.columns - 1] = root * (sample->score + residual / slope);
}

static void raise_diagonal(cbi_matrix equations, double share) {
    for (size_t i = 0; i < equations.rows; i++) {
        cbi_matrix_row(equations, i)[i] *= 1 + share;
    }
}

/* Of the samples from `first` to `end`, which are one arm's. */
static bool eliminate_arm(const cbi_newton *self, size_t first, size_t end, cbi_matrix coupling,
                          double jitter, cbi_arena arena) {
    size_t own = coupling.rows, column = cbi_padded(own);
    cbi_matrix equations = cbi_matrix_take_zeros(&arena, own, self->features.columns);
    cbi_matrix block = cbi_matrix_take(&arena, CBI_SAMPLE_BLOCK, self->features.columns);
    cbi_matrix inverse = cbi_matrix_take(&arena, own, own);
    for (size_t i = first; i < end; i += block.rows) {
        block.rows = cbi_min(CBI_SAMPLE_BLOCK, end - i);
        for (size_t k = 0; k < block.rows; k++) {
            weigh(self, i + k, cbi_matrix_row(block, k));
        }
        cbi_matrix shared = cbi_matrix_block(block, 0, column, block.rows, coupling.columns);
        cbi_small_add_product(equations, 1, block, CBI_TRANSPOSED, block, CBI_C_UPPER);
        cbi_small_add_product(self->direct, 1, shared, CBI_TRANSPOSED, shared, CBI_C_UPPER);
    }
    raise_diagonal(equations, jitter);
    cbi_term_prior_add(&self->priors[CBI_DIFFERENCES], equations);
    if (!cbi_small_eliminate(equations, inverse)) {
        return false;
    }
    for (size_t i = 0; i < own; i++) {
        cbi_vector()->scale(cbi_matrix_row(coupling, i), 1, cbi_matrix_row(equations, i) + column,
                            coupling.columns);
    }
    cbi_output *outputs = self->model->terms[CBI_DIFFERENCES].outputs;
    cbi_triangle_pack(&outputs[self->samples.items[first].arm].factor, inverse);
    return true;
}

/* The equations are spent. */
static bool factor_shared(const cbi_newton *self, cbi_matrix equations, cbi_arena arena) {
    cbi_matrix inverse = cbi_matrix_take(&arena, equations.rows, equations.rows);
    cbi_term_prior_add(&self->priors[CBI_SHARED], equations);
    if (!cbi_small_eliminate(equations, inverse)) {
        return false;
    }
    cbi_triangle_pack(&self->model->terms[CBI_SHARED].outputs->factor, inverse);
    return true;
}

static bool solve_shared(const cbi_newton *self, double *weights, cbi_arena arena) {
    size_t size = self->direct.rows;
    cbi_matrix reduced = cbi_matrix_take(&arena, size, size + 1);
    double *right = cbi_matrix_take_zeros(&arena, 1, size).values;
    cbi_copy(reduced.values, self->direct.values, size * reduced.stride);
    for (size_t place = 0; place < self->arm_count; place++) {
        cbi_matrix coupling = coupling_of(self, place);
        cbi_small_add_product(reduced, -1, coupling, CBI_TRANSPOSED, coupling, CBI_C_UPPER);
    }
    if (!factor_shared(self, reduced, arena)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        right[i] = cbi_matrix_row(reduced, i)[size];
    }
    cbi_triangle_apply_transposed(&self->model->terms[CBI_SHARED].outputs->factor, right, weights);
    return true;
}

static void solve_arms(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena) {
    size_t own = self->priors[CBI_DIFFERENCES].size, shared = self->priors[CBI_SHARED].size;
    double *mix = cbi_matrix_take_zeros(&arena, 1, shared + 1).values;
    double *right = cbi_matrix_take_zeros(&arena, 1, own).values;
    cbi_vector()->scale(mix, -1, weights[CBI_SHARED].values, shared);
    mix[shared] = 1;
    for (size_t first = 0, place = 0; place < self->arm_count;
         first = cbi_samples_arm_end(self->samples, first), place++) {
        cbi_matrix coupling = coupling_of(self, place);
        const cbi_output *output =
            &self->model->terms[CBI_DIFFERENCES].outputs[self->samples.items[first].arm];
        cbi_vector()->row_dots(right, coupling.values, own, coupling.stride, mix, shared + 1);
        cbi_triangle_apply_transposed(&output->factor, right,
                                      cbi_matrix_row(weights[CBI_DIFFERENCES], place));
    }
}

static bool try_step(const cbi_newton *self, const cbi_matrix *weights, double jitter,
                     cbi_arena arena) {
    cbi_dense_set_identity(self->direct, 0);
    for (size_t first = 0, end = 0, place = 0; place < self->arm_count; first = end, place++) {
        end = cbi_samples_arm_end(self->samples, first);
        if (!eliminate_arm(self, first, end, coupling_of(self, place), jitter, arena)) {
            return false;
        }
    }
    /* Before X'X is taken from it, since the rounding of that difference is in proportion to D. */
    raise_diagonal(self->direct, jitter);
    if (!solve_shared(self, weights[CBI_SHARED].values, arena)) {
        return false;
    }
    solve_arms(self, weights, arena);
    return true;
}

bool cbi_newton_step(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena) {
    double jitter = CBI_GRAM_JITTER;
    while (jitter < 1 && !try_step(self, weights, jitter, arena)) {
        jitter *= CBI_JITTER_GROWTH;
    }
    return jitter < 1;
}

/* With T and S the factors of the arm and of the shared term, the arm's own covariance is T'T +
 * Z'Z, where Z = S X'T. */
void cbi_newton_add_doubt(const cbi_newton *self, cbi_term_role role, size_t place,
                          const cbi_output *output, double *traces, cbi_arena arena) {
    const cbi_term_prior *prior = &self->priors[role];
    size_t shared = self->priors[CBI_SHARED].size;
    cbi_matrix factor = cbi_matrix_take(&arena, prior->size, prior->size);
    cbi_triangle_unpack(&output->factor, factor);
    cbi_term_prior_add_norms(prior, factor, true, traces, arena);
    if (role == CBI_DIFFERENCES) {
        cbi_matrix through = cbi_matrix_take(&arena, shared, prior->size);
        cbi_arena rest = arena;
        cbi_matrix moved = cbi_matrix_take(&rest, shared, prior->size);
        cbi_matrix of_shared = cbi_matrix_take(&rest, shared, shared);
        cbi_triangle_unpack(&self->model->terms[CBI_SHARED].outputs->factor, of_shared);
        cbi_small_multiply(moved, coupling_of(self, place), CBI_TRANSPOSED, factor, CBI_B_LOWER);
        cbi_small_multiply(through, of_shared, CBI_PLAIN, moved, CBI_A_LOWER);
        cbi_term_prior_add_norms(prior, through, false, traces, arena);
    }
}

/* These equations are surer than those that the step solved, so they fail only by rounding, and the
 * factor then stays. */
void cbi_newton_condition_shared(const cbi_newton *self, cbi_arena arena) {
    (void)factor_shared(self, self->direct, arena);
}
