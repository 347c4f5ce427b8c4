/* Given the common weights s, the arms are independent. A step is a weighted regression, in which
 * an arm's weights d have the normal equations A d + C s = b, and its samples add D to those of s,
 * with e on the right. With A = L L', X = L^-1 C and y = L^-1 b, the arm is eliminated: the
 * equations of s gain D - X'X and e - X'y. Once s is known, d = L^-T (y - X s). */
#include "engine/newton.h"

#include "algebra/small.h"

/* Rows that pass through a product together. */
#define BLOCK_ROWS ((size_t)64)

/* The share by which the diagonal of a sum of squares is raised, which is far above its rounding.
 * Millions of rounds can defeat that, and it then grows by the factor until a step succeeds. */
static const double JITTER = 1e-11, JITTER_GROWTH = 100;

/* A sure mistake has no curvature, and would pull without bound. So no sample asks its score to
 * move by more than this. */
static const double LONGEST_LOGIT_STEP = 5, LONGEST_LOG_STEP = 2;

size_t cbi_newton_workspace(const size_t *sizes) {
    size_t own = sizes[CBI_OWN], common = sizes[CBI_COMMON], most = cbi_max(own, common);
    size_t stepping = cbi_matrix_workspace(BLOCK_ROWS, cbi_padded(own) + common + 1) +
                      cbi_matrix_workspace(own, own);
    return cbi_max(stepping, cbi_matrix_workspace(own + 2 * common + 2, most + 1));
}

static cbi_matrix coupling_of(const cbi_newton *self, size_t place) {
    size_t own = self->sizes[CBI_OWN];
    return cbi_matrix_block(self->couplings, place * own, 0, own, self->couplings.columns);
}

/* The features and then the working response, times the root of the curvature. */
static void weigh(const cbi_newton *self, size_t index, double *row) {
    const cbi_likelihood *likelihood = &self->model->likelihood;
    const cbi_sample *sample = &self->samples.items[index];
    double pull = cbi_response_pull(sample->at, sample->tamed);
    double longest = likelihood->kind == CBI_GAUSSIAN    ? INFINITY
                     : likelihood->kind == CBI_BERNOULLI ? LONGEST_LOGIT_STEP
                                                         : LONGEST_LOG_STEP;
    double curvature = fmax(cbi_response_information(sample->at), fabs(pull) / longest + 1e-30);
    double root = sqrt(sample->weight * curvature / likelihood->dispersion);
    cbi_vector()->scale(row, root, cbi_matrix_row(self->features, index), self->features.columns);
    row[self->features.columns - 1] =
        root * (sample->score - self->offsets[index] + pull / curvature);
}

static void add_prior(cbi_matrix equations, double jitter, const double *variances) {
    for (size_t i = 0; i < equations.rows; i++) {
        double *cell = cbi_matrix_row(equations, i) + i;
        *cell += jitter * *cell + (variances ? 1 / variances[i] : 0);
    }
}

bool cbi_newton_start(cbi_newton *self, bool again) {
    self->jitter = again ? JITTER_GROWTH * self->jitter : JITTER;
    self->place = 0;
    cbi_dense_set_identity(self->equations, 0);
    cbi_dense_set_identity(self->direct, 0);
    cbi_dense_set_identity(self->taken, 0);
    return self->jitter < 1;
}

static void add_samples(const cbi_newton *self, size_t first, size_t end, cbi_arena arena) {
    size_t column = cbi_padded(self->sizes[CBI_OWN]);
    cbi_matrix block = cbi_matrix_take(&arena, BLOCK_ROWS, self->features.columns);
    for (size_t i = first; i < end; i += block.rows) {
        block.rows = cbi_min(BLOCK_ROWS, end - i);
        for (size_t k = 0; k < block.rows; k++) {
            weigh(self, i + k, cbi_matrix_row(block, k));
        }
        cbi_matrix common = cbi_matrix_block(block, 0, column, block.rows, self->direct.columns);
        cbi_small_add_product(self->equations, 1, block, CBI_TRANSPOSED, block, CBI_C_UPPER);
        cbi_small_add_product(self->direct, 1, common, CBI_TRANSPOSED, common, CBI_C_UPPER);
    }
}

static bool eliminate_arm(const cbi_newton *self, cbi_arena arena) {
    size_t own = self->sizes[CBI_OWN];
    cbi_matrix inverse = cbi_matrix_take(&arena, own, own);
    cbi_matrix coupling = coupling_of(self, self->place);
    add_prior(self->equations, self->jitter, self->priors[CBI_OWN]);
    if (!cbi_small_eliminate(self->equations, inverse)) {
        return false;
    }
    for (size_t i = 0; i < own; i++) {
        cbi_copy(cbi_matrix_row(coupling, i), cbi_matrix_row(self->equations, i) + cbi_padded(own),
                 coupling.stride);
    }
    cbi_triangle_pack(&cbi_newton_arm(self, self->place)->factor, inverse);
    cbi_small_add_product(self->taken, 1, coupling, CBI_TRANSPOSED, coupling, CBI_C_UPPER);
    cbi_dense_set_identity(self->equations, 0);
    return true;
}

bool cbi_newton_add(cbi_newton *self, cbi_piece samples, cbi_arena arena) {
    while (samples.first < samples.end) {
        size_t last = self->arm_count > 0 ? self->starts[self->place + 1] : SIZE_MAX;
        add_samples(self, samples.first, cbi_min(last, samples.end), arena);
        samples.first = last;
        if (last <= samples.end) {
            if (!eliminate_arm(self, arena)) {
                return false;
            }
            self->place++;
        }
    }
    return true;
}

static cbi_matrix copy_direct(const cbi_newton *self, cbi_arena *arena) {
    cbi_matrix copy = cbi_matrix_take(arena, self->direct.rows, self->direct.columns);
    cbi_copy(copy.values, self->direct.values, copy.rows * copy.stride);
    return copy;
}

static bool solve_common(const cbi_newton *self, double *weights, cbi_arena arena) {
    size_t size = self->sizes[CBI_COMMON];
    cbi_matrix reduced = copy_direct(self, &arena);
    cbi_vector()->add_scaled(reduced.values, -1, self->taken.values, size * reduced.stride);
    add_prior(reduced, 0, self->priors[CBI_COMMON]);
    if (!cbi_small_eliminate(reduced, self->factor)) {
        return false;
    }
    cbi_zero(weights, cbi_padded(size));
    for (size_t i = 0; i < size; i++) {
        cbi_vector()->add_scaled(weights, cbi_matrix_row(reduced, i)[size],
                                 cbi_matrix_row(self->factor, i), i + 1);
    }
    return true;
}

static void solve_arms(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena) {
    size_t own = self->sizes[CBI_OWN], common = self->sizes[CBI_COMMON];
    double *mix = cbi_matrix_take_zeros(&arena, 1, common + 1).values;
    double *right = cbi_matrix_take_zeros(&arena, 1, own).values;
    cbi_vector()->scale(mix, -1, weights[CBI_COMMON].values, common);
    mix[common] = 1;
    for (size_t place = 0; place < self->arm_count; place++) {
        cbi_matrix coupling = coupling_of(self, place);
        cbi_vector()->row_dots(right, coupling.values, own, coupling.stride, mix, common + 1);
        cbi_triangle_apply_transposed(&cbi_newton_arm(self, place)->factor, right,
                                      cbi_matrix_row(weights[CBI_OWN], place));
    }
}

bool cbi_newton_solve(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena) {
    /* Before X'X is taken from it, since the rounding of that difference is in proportion to D. */
    add_prior(self->direct, self->jitter, NULL);
    if (!solve_common(self, weights[CBI_COMMON].values, arena)) {
        return false;
    }
    solve_arms(self, weights, arena);
    return true;
}

static void add_column_squares(cbi_matrix rows, double *sums) {
    for (size_t i = 0; i < rows.rows; i++) {
        const double *row = cbi_matrix_row(rows, i);
        for (size_t j = 0; j < rows.columns; j++) {
            sums[j] += row[j] * row[j];
        }
    }
}

void cbi_newton_common_variances(const cbi_newton *self, double *variances) {
    cbi_zero(variances, self->sizes[CBI_COMMON]);
    add_column_squares(self->factor, variances);
}

/* With T and S the factors of an arm and of the common weights, the arm's own covariance is
 * T'T + Z'Z, where Z = S X'T. */
void cbi_newton_own_variances(const cbi_newton *self, size_t place, double *variances,
                              cbi_arena arena) {
    size_t own = self->sizes[CBI_OWN], common = self->sizes[CBI_COMMON];
    cbi_matrix factor = cbi_matrix_take(&arena, own, own);
    cbi_matrix moved = cbi_matrix_take(&arena, common, own);
    cbi_matrix through = cbi_matrix_take(&arena, common, own);
    cbi_triangle_unpack(&cbi_newton_arm(self, place)->factor, factor);
    cbi_small_multiply(moved, coupling_of(self, place), CBI_TRANSPOSED, factor, CBI_B_LOWER);
    cbi_small_multiply(through, self->factor, CBI_PLAIN, moved, CBI_A_LOWER);
    cbi_zero(variances, own);
    add_column_squares(factor, variances);
    add_column_squares(through, variances);
}

/* These equations are surer than those that the step solved, so they fail only by rounding, and the
 * factor then stays. */
void cbi_newton_condition(const cbi_newton *self, cbi_arena arena) {
    cbi_matrix equations = copy_direct(self, &arena);
    cbi_matrix factor = cbi_matrix_take(&arena, self->factor.rows, self->factor.columns);
    add_prior(equations, 0, self->priors[CBI_COMMON]);
    if (self->arm_count > 0 && cbi_small_eliminate(equations, factor)) {
        cbi_copy(self->factor.values, factor.values, factor.rows * factor.stride);
    }
}
