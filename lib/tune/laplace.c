/* Given the shared weights s, the arms are independent. A Newton step is a weighted regression, in
 * which arm a has the normal equations
 *     A d + C s = b,
 * and its samples add D to those of s, with e on the right. With A = L L', X = L^-1 C and
 * y = L^-1 b, the arm is eliminated: the equations of s gain D - X'X and e - X'y. Once s is known,
 * d = L^-T (y - X s). All of this is a partial Cholesky factor of one Gram matrix an arm, whose
 * last row is the working response. */
#include "tune/laplace.h"

#include "algebra/vector.h"
#include "tune/constants.h"

/* The weights of both terms: a row an arm that has samples, and one shared row. */
typedef struct weights {
    cbi_matrix of[CBI_TERMS];
} weights;

typedef struct newton {
    cbi_laplace *fit;
    cbi_matrix gram;     /* of one arm */
    cbi_matrix reduced;  /* the equations of s, and below them their right side */
    cbi_matrix direct;   /* the sum of D alone */
    cbi_matrix coupling; /* for each arm, the rows of (A^-1 [C b])' */
    weights current, next;
    double *next_scores;
} newton;

static cbi_matrix block_of(cbi_matrix matrix, size_t row, size_t column, size_t rows,
                           size_t columns) {
    return (cbi_matrix){cbi_matrix_row(matrix, row) + column, rows, columns, matrix.stride};
}

static size_t shared_column(const cbi_laplace *fit) {
    return cbi_padded(fit->sizes[CBI_DIFFERENCES]);
}

static cbi_part part_of(const cbi_kernel_basis *basis, size_t feature) {
    return feature < basis->atoms.count                 ? CBI_PART_KERNEL
           : feature < cbi_kernel_basis_size(basis) - 1 ? CBI_PART_TREND
                                                        : CBI_PART_CONSTANT;
}

static void find_features(cbi_laplace *fit, cbi_term_role role, cbi_arena arena) {
    const cbi_kernel_basis *basis = &fit->model->terms[role].basis;
    cbi_matrix atoms = cbi_kernel_basis_atoms(basis, &arena);
    size_t column = role == CBI_SHARED ? shared_column(fit) : 0, size = fit->sizes[role];
    for (size_t first = 0; first < fit->samples.count; first += CBI_SAMPLE_BLOCK) {
        cbi_arena rest = arena;
        size_t rows = cbi_min(CBI_SAMPLE_BLOCK, fit->samples.count - first);
        cbi_matrix points = cbi_matrix_take(&rest, rows, atoms.columns);
        if (atoms.columns > 0) {
            cbi_matrix scaled = cbi_samples_scale(fit->samples, first, &fit->model->scaler, &rest);
            cbi_kernel_basis_project(basis, scaled, points, rest);
        }
        cbi_kernel_basis_expand(basis, atoms, points,
                                block_of(fit->features, first, column, rows, size));
    }
    cbi_matrix kernel = fit->kernels[role], root = fit->roots[role];
    cbi_kernel_basis_expand(basis, atoms, atoms, kernel);
    cbi_dense_set_identity(root, 0);
    for (size_t i = 0; i < atoms.rows; i++) {
        cbi_matrix_row(kernel, i)[i] = 1 + CBI_KERNEL_JITTER;
        cbi_copy(cbi_matrix_row(root, i), cbi_matrix_row(kernel, i), i + 1);
    }
    if (!cbi_dense_cholesky(root)) { /* the jitter is far above the rounding, so this is not met */
        cbi_dense_set_identity(root, 1);
    }
}

static size_t count_workspace(const cbi_laplace *fit) {
    size_t own = fit->sizes[CBI_DIFFERENCES], shared = fit->sizes[CBI_SHARED];
    size_t width = cbi_padded(own) + cbi_padded(shared), most = cbi_max(own, shared);
    size_t kept = cbi_matrix_workspace(fit->samples.count, width) +
                  cbi_matrix_workspace(2 * own, own) + cbi_matrix_workspace(2 * shared, shared);
    size_t opening = cbi_matrix_workspace(3 * CBI_SAMPLE_BLOCK + most, fit->model->scaler.dim);
    size_t solving = cbi_matrix_workspace(own + shared + 1 + CBI_SAMPLE_BLOCK, own + shared + 1) +
                     cbi_matrix_workspace(2 * shared + 3, shared) +
                     cbi_matrix_workspace(fit->arm_count * (shared + 3), own) +
                     cbi_matrix_workspace(most + 3, most) + cbi_padded(fit->samples.count);
    return kept + cbi_max(opening, solving);
}

cb_status cbi_laplace_open(cbi_laplace *fit, cbi_hierarchy *model, cbi_samples samples) {
    *fit = (cbi_laplace){.model = model, .samples = samples};
    for (size_t first = 0; first < samples.count; first = cbi_samples_arm_end(samples, first)) {
        CBI_TRY(cbi_hierarchy_reserve(model, samples.items[first].arm));
        fit->arm_count++;
    }
    for (size_t role = 0; role < CBI_TERMS; role++) {
        fit->sizes[role] = cbi_kernel_basis_size(&model->terms[role].basis);
        CBI_TRY(cbi_triangle_reserve(&model->terms[role].prior, fit->sizes[role]));
    }
    CBI_TRY(cbi_term_reserve_output(&model->terms[CBI_SHARED], 0));
    CBI_TRY(cbi_arena_open(&fit->scratch, count_workspace(fit), &fit->arena));
    fit->features =
        cbi_matrix_take(&fit->arena, samples.count, shared_column(fit) + fit->sizes[CBI_SHARED]);
    for (size_t role = 0; role < CBI_TERMS; role++) {
        size_t count = model->terms[role].basis.atoms.count;
        fit->kernels[role] = cbi_matrix_take(&fit->arena, count, fit->sizes[role]);
        fit->roots[role] = cbi_matrix_take(&fit->arena, count, count);
        find_features(fit, (cbi_term_role)role, fit->arena);
    }
    return CB_OK;
}

/* Adds the prior's precision to the lower half of a matrix, and enough beyond it to outweigh the
 * rounding of the sums that are there. */
static void add_prior(const cbi_laplace *fit, cbi_term_role role, cbi_matrix matrix) {
    const cbi_term *term = &fit->model->terms[role];
    double precision = 1 / term->variances[CBI_PART_KERNEL];
    for (size_t i = 0; i < fit->sizes[role]; i++) {
        double *row = cbi_matrix_row(matrix, i);
        cbi_part part = part_of(&term->basis, i);
        row[i] *= 1 + CBI_GRAM_JITTER;
        if (part == CBI_PART_KERNEL) {
            const double *kernel = cbi_matrix_row(fit->kernels[role], i);
            for (size_t j = 0; j <= i; j++) {
                row[j] += precision * kernel[j];
            }
        } else {
            row[i] += 1 / term->variances[part];
        }
    }
}

/* Sums the squares of each part of some rows of weights, in units of the prior. Spends the rows. */
static void add_norms(const cbi_laplace *fit, cbi_term_role role, cbi_matrix rows, double *norms) {
    const cbi_term *term = &fit->model->terms[role];
    size_t count = term->basis.atoms.count, trend = term->basis.trend;
    cbi_dense_lower_multiply(block_of(rows, 0, 0, rows.rows, count), CBI_RIGHT, fit->roots[role],
                             CBI_PLAIN);
    for (size_t i = 0; i < rows.rows; i++) {
        const double *row = cbi_matrix_row(rows, i);
        const size_t starts[] = {0, count, count + trend, count + trend + 1};
        for (size_t part = 0; part < CBI_PARTS; part++) {
            norms[part] += cbi_squared_norm(row + starts[part], starts[part + 1] - starts[part]) /
                           term->variances[part];
        }
    }
}

static void find_gram(const newton *step, size_t first, size_t end, cbi_arena arena) {
    const cbi_laplace *fit = step->fit;
    const cbi_likelihood *likelihood = &fit->model->likelihood;
    size_t own = fit->sizes[CBI_DIFFERENCES], shared = fit->sizes[CBI_SHARED];
    cbi_matrix block = cbi_matrix_take(&arena, CBI_SAMPLE_BLOCK, step->gram.columns);
    cbi_dense_set_identity(step->gram, 0);
    for (size_t i = first; i < end; i += block.rows) {
        block.rows = cbi_min(CBI_SAMPLE_BLOCK, end - i);
        for (size_t k = 0; k < block.rows; k++) {
            const cbi_sample *sample = &fit->samples.items[i + k];
            const double *features = cbi_matrix_row(fit->features, i + k);
            double *restrict row = cbi_matrix_row(block, k);
            double residual = sample->target - sample->mean;
            /* A sure mistake has no curvature, and would otherwise pull without bound. */
            double slope =
                fmax(cbi_likelihood_slope(likelihood, sample->mean),
                     likelihood->kind == CBI_BERNOULLI ? CBI_LEAST_SLOPE * fabs(residual) : 0);
            double root = sqrt(sample->weight * slope / likelihood->dispersion);
            for (size_t j = 0; j < own; j++) {
                row[j] = root * features[j];
            }
            for (size_t j = 0; j < shared; j++) {
                row[own + j] = root * features[shared_column(fit) + j];
            }
            row[own + shared] = root * (sample->score + residual / fmax(slope, 1e-30));
        }
        cbi_dense_add_square(step->gram, 1, block, CBI_TRANSPOSED);
    }
}

static cbi_matrix coupling_of(const newton *step, size_t place) {
    size_t rows = step->fit->sizes[CBI_SHARED] + 1;
    return block_of(step->coupling, place * rows, 0, rows, step->coupling.columns);
}

static void add_shared_block(const newton *step, cbi_matrix sum) {
    size_t own = step->fit->sizes[CBI_DIFFERENCES];
    for (size_t i = 0; i < sum.rows; i++) {
        for (size_t j = 0; j < cbi_min(i + 1, sum.columns); j++) {
            cbi_matrix_row(sum, i)[j] += cbi_matrix_row(step->gram, own + i)[own + j];
        }
    }
}

/* Leaves the arm's L in its output, where finish_output finds it. */
static bool eliminate_arm(const newton *step, size_t place, cbi_output *output) {
    size_t own = step->fit->sizes[CBI_DIFFERENCES], shared = step->fit->sizes[CBI_SHARED];
    cbi_matrix lower = block_of(step->gram, 0, 0, own, own);
    cbi_matrix cross = block_of(step->gram, own, 0, shared + 1, own);
    add_prior(step->fit, CBI_DIFFERENCES, lower);
    if (!cbi_dense_cholesky(lower)) {
        return false;
    }
    cbi_dense_lower_solve(cross, CBI_RIGHT, lower, CBI_TRANSPOSED);
    add_shared_block(step, step->direct);
    cbi_dense_add_square(block_of(step->gram, own, own, shared + 1, shared + 1), -1, cross,
                         CBI_PLAIN);
    cbi_dense_lower_solve(cross, CBI_RIGHT, lower, CBI_PLAIN);
    add_shared_block(step, step->reduced);
    for (size_t i = 0; i <= shared; i++) {
        cbi_copy(cbi_matrix_row(coupling_of(step, place), i), cbi_matrix_row(cross, i), own);
    }
    cbi_triangle_pack(&output->factor, lower);
    return true;
}

/* Sets the next weights and scores: the whole of Newton's step. */
static bool solve_step(newton *step, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_laplace *fit = step->fit;
    cbi_samples samples = fit->samples;
    size_t own = fit->sizes[CBI_DIFFERENCES], shared = fit->sizes[CBI_SHARED];
    cbi_dense_set_identity(step->reduced, 0);
    cbi_dense_set_identity(step->direct, 0);
    for (size_t first = 0, end = 0, place = 0; first < samples.count; first = end, place++) {
        end = cbi_samples_arm_end(samples, first);
        find_gram(step, first, end, arena);
        if (!eliminate_arm(step, place,
                           &fit->model->terms[CBI_DIFFERENCES].outputs[samples.items[first].arm])) {
            return false;
        }
    }
    cbi_matrix lower = block_of(step->reduced, 0, 0, shared, shared);
    cbi_matrix common = step->next.of[CBI_SHARED];
    add_prior(fit, CBI_SHARED, lower);
    if (!cbi_dense_cholesky(lower)) {
        return false;
    }
    cbi_copy(common.values, cbi_matrix_row(step->reduced, shared), common.stride);
    cbi_dense_lower_solve(common, CBI_RIGHT, lower, CBI_TRANSPOSED);
    cbi_dense_lower_solve(common, CBI_RIGHT, lower, CBI_PLAIN);
    for (size_t first = 0, end = 0, place = 0; first < samples.count; first = end, place++) {
        cbi_matrix coupling = coupling_of(step, place);
        double *difference = cbi_matrix_row(step->next.of[CBI_DIFFERENCES], place);
        cbi_copy(difference, cbi_matrix_row(coupling, shared), coupling.stride);
        for (size_t i = 0; i < shared; i++) {
            ops->add_scaled(difference, -common.values[i], cbi_matrix_row(coupling, i), own);
        }
        end = cbi_samples_arm_end(samples, first);
        for (size_t i = first; i < end; i++) {
            const double *row = cbi_matrix_row(fit->features, i);
            step->next_scores[i] = ops->dot(row, difference, own) +
                                   ops->dot(row + shared_column(fit), common.values, shared);
        }
    }
    return true;
}

/* The norms of the weights that lie a share of the way from the current to the next. */
static void find_norms(const newton *step, cbi_term_role role, double share, double *norms,
                       cbi_arena arena) {
    cbi_matrix from = step->current.of[role], to = step->next.of[role];
    size_t most = cbi_min(from.rows, from.columns);
    cbi_matrix rows = cbi_matrix_take(&arena, most, from.columns);
    for (size_t first = 0; first < from.rows; first += most) {
        rows.rows = cbi_min(most, from.rows - first);
        for (size_t i = 0, at = first * from.stride; i < rows.rows * rows.stride; i++, at++) {
            rows.values[i] = from.values[at] + share * (to.values[at] - from.values[at]);
        }
        add_norms(step->fit, role, rows, norms);
    }
}

/* Minus the log posterior, a share of the way along the step. */
static double objective(const newton *step, double share, cbi_arena arena) {
    const cbi_laplace *fit = step->fit;
    double norms[CBI_PARTS] = {0};
    find_norms(step, CBI_SHARED, share, norms, arena);
    find_norms(step, CBI_DIFFERENCES, share, norms, arena);
    double total = (norms[0] + norms[1] + norms[2]) / 2;
    for (size_t i = 0; i < fit->samples.count; i++) {
        const cbi_sample *sample = &fit->samples.items[i];
        double score = sample->score + share * (step->next_scores[i] - sample->score);
        total +=
            sample->weight * cbi_likelihood_loss(&fit->model->likelihood, sample->target, score);
    }
    return total;
}

/* Returns how far the means moved, in squared deviations of the noise summed over the samples. */
static double advance(newton *step, double share) {
    const cbi_likelihood *likelihood = &step->fit->model->likelihood;
    for (size_t role = 0; role < CBI_TERMS; role++) {
        cbi_matrix from = step->current.of[role];
        for (size_t i = 0; i < from.rows * from.stride; i++) {
            from.values[i] += share * (step->next.of[role].values[i] - from.values[i]);
        }
    }
    double missed = 0;
    for (size_t i = 0; i < step->fit->samples.count; i++) {
        cbi_sample *sample = &step->fit->samples.items[i];
        double move = share * (step->next_scores[i] - sample->score);
        double expected = sample->mean + move * cbi_likelihood_slope(likelihood, sample->mean);
        sample->score += move;
        sample->mean = cbi_likelihood_mean(likelihood, sample->score);
        missed += sample->weight * fabs((sample->mean - expected) * move);
    }
    return missed / likelihood->dispersion;
}

/* Turns an output's L into T, and counts the freedom that it uses: its size, less the trace of its
 * covariance times the prior's precision. `more` holds further rows of a root of that covariance.
 */
static void finish_output(cbi_laplace *fit, cbi_term_role role, cbi_output *output,
                          const double *values, cbi_matrix more, cbi_arena arena) {
    cbi_term *term = &fit->model->terms[role];
    size_t size = fit->sizes[role];
    cbi_matrix inverse = cbi_matrix_take(&arena, size, size);
    cbi_triangle_unpack(&output->factor, inverse);
    cbi_dense_lower_invert(inverse);
    cbi_triangle_pack(&output->factor, inverse);
    cbi_copy(output->weights.data, values, size);
    double left[CBI_PARTS] = {0};
    add_norms(fit, role, inverse, left);
    add_norms(fit, role, more, left);
    const size_t sizes[CBI_PARTS] = {term->basis.atoms.count, term->basis.trend, 1};
    for (size_t part = 0; part < CBI_PARTS; part++) {
        double freedom = fmax((double)sizes[part] - left[part], 0);
        fit->evidence[role].freedom[part] += freedom;
        term->all_freedom += freedom;
        term->freedom = part == CBI_PART_KERNEL ? fmax(term->freedom, freedom) : term->freedom;
    }
}

static void set_prior(cbi_laplace *fit, cbi_term_role role, cbi_arena arena) {
    cbi_term *term = &fit->model->terms[role];
    size_t count = term->basis.atoms.count;
    cbi_matrix factor = cbi_matrix_take(&arena, fit->sizes[role], fit->sizes[role]);
    cbi_dense_set_identity(factor, 0);
    for (size_t i = 0; i < factor.rows; i++) {
        double *row = cbi_matrix_row(factor, i);
        double scale = 1 / sqrt(term->variances[part_of(&term->basis, i)]);
        row[i] = scale;
        for (size_t j = 0; i < count && j <= i; j++) {
            row[j] = scale * cbi_matrix_row(fit->roots[role], i)[j];
        }
    }
    cbi_dense_lower_invert(factor);
    cbi_triangle_pack(&term->prior, factor);
}

static void finish(const newton *step, cbi_arena arena) {
    cbi_laplace *fit = step->fit;
    cbi_term *terms = fit->model->terms;
    size_t own = fit->sizes[CBI_DIFFERENCES], shared = fit->sizes[CBI_SHARED];
    for (size_t role = 0; role < CBI_TERMS; role++) {
        fit->evidence[role] = (cbi_term_evidence){0};
        terms[role].freedom = terms[role].all_freedom = 0;
        find_norms(step, (cbi_term_role)role, 0, fit->evidence[role].norms, arena);
        set_prior(fit, (cbi_term_role)role, arena);
    }
    cbi_matrix lower = block_of(step->reduced, 0, 0, shared, shared);
    cbi_matrix sum = cbi_matrix_take(&arena, 1, own);
    cbi_dense_set_identity(sum, 0);
    for (size_t first = 0, place = 0; first < fit->samples.count;
         first = cbi_samples_arm_end(fit->samples, first), place++) {
        const double *difference = cbi_matrix_row(step->current.of[CBI_DIFFERENCES], place);
        cbi_matrix through_shared = block_of(coupling_of(step, place), 0, 0, shared, own);
        cbi_dense_lower_solve(through_shared, CBI_LEFT, lower, CBI_PLAIN);
        finish_output(fit, CBI_DIFFERENCES,
                      &terms[CBI_DIFFERENCES].outputs[fit->samples.items[first].arm], difference,
                      through_shared, arena);
        cbi_vector()->add_scaled(sum.values, 1, difference, own);
    }
    double norms[CBI_PARTS] = {0};
    add_norms(fit, CBI_DIFFERENCES, sum, norms);
    fit->evidence[CBI_DIFFERENCES].agreement = norms[CBI_PART_KERNEL] + norms[CBI_PART_TREND];
    cbi_triangle_pack(&terms[CBI_SHARED].outputs->factor, lower);
    finish_output(fit, CBI_SHARED, terms[CBI_SHARED].outputs, step->current.of[CBI_SHARED].values,
                  block_of(lower, 0, 0, 0, shared), arena);

    /* The sum of the terms is far surer than either, so each goes on with its covariance given the
     * other. */
    add_prior(fit, CBI_SHARED, step->direct);
    if (cbi_dense_cholesky(step->direct)) {
        cbi_dense_lower_invert(step->direct);
        cbi_triangle_pack(&terms[CBI_SHARED].outputs->factor, step->direct);
    }
}

static cbi_matrix take_zeros(cbi_arena *arena, size_t rows, size_t columns) {
    cbi_matrix matrix = cbi_matrix_take(arena, rows, columns);
    cbi_dense_set_identity(matrix, 0);
    return matrix;
}

bool cbi_laplace_solve(cbi_laplace *fit) {
    cbi_arena arena = fit->arena;
    size_t own = fit->sizes[CBI_DIFFERENCES], shared = fit->sizes[CBI_SHARED];
    newton step = {.fit = fit};
    step.gram = cbi_matrix_take(&arena, own + shared + 1, own + shared + 1);
    step.reduced = cbi_matrix_take(&arena, shared + 1, shared);
    step.direct = cbi_matrix_take(&arena, shared, shared);
    step.coupling = take_zeros(&arena, fit->arm_count * (shared + 1), own);
    step.next_scores = cbi_arena_take(&arena, fit->samples.count);
    for (size_t role = 0; role < CBI_TERMS; role++) {
        size_t rows = role == CBI_SHARED ? 1 : fit->arm_count;
        step.current.of[role] = take_zeros(&arena, rows, fit->sizes[role]);
        step.next.of[role] = take_zeros(&arena, rows, fit->sizes[role]);
    }
    /* The first step starts from the last model's scores, which no weights here have. */
    for (int i = 0; i < CBI_MOST_NEWTON_STEPS; i++) {

        if (!solve_step(&step, arena)) {
            return false;
        }
        double share = 1, before = i > 0 ? objective(&step, 0, arena) : 0;
        while (i > 0 && share > CBI_LEAST_STEP_SHARE &&
               !(objective(&step, share, arena) <= before)) {
            share /= 2;
        }
        double missed = advance(&step, share);
        if (share == 1 && missed < CBI_NEWTON_TOLERANCE * (double)(fit->arm_count * own)) {
            break;
        }
    }
    finish(&step, arena);
    return true;
}
