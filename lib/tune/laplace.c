#include "tune/laplace.h"

#include "algebra/small.h"
#include "tune/constants.h"

/* The line from the current weights to those after a whole step. Each term has a row an output. */
typedef struct line {
    const cbi_newton *newton;
    cbi_matrix current[CBI_TERMS], next[CBI_TERMS];
    double *next_scores;
} line;

static void find_features(const cbi_newton *newton, cbi_term_role role, cbi_arena arena) {
    cbi_kernel_batch batch = cbi_kernel_batch_take(&newton->model->terms[role].basis, &arena);
    cbi_matrix features = cbi_newton_features(newton, role);
    cbi_term_prior_find(&newton->priors[role], &batch, arena);
    for (size_t first = 0; first < features.rows; first += CBI_SAMPLE_BLOCK) {
        cbi_arena rest = arena;
        cbi_matrix points =
            cbi_samples_project(newton->samples, first, &newton->model->scaler, &batch, &rest);
        cbi_kernel_batch_expand(
            &batch, points, cbi_matrix_block(features, first, 0, points.rows, features.columns));
    }
}

static size_t count_workspace(const cbi_newton *newton, size_t own, size_t shared) {
    const cbi_term *terms = newton->model->terms;
    size_t most = cbi_max(own, shared), count = newton->samples.count;
    size_t kept = cbi_matrix_workspace(count, cbi_padded(own) + shared + 1) +
                  cbi_matrix_workspace(newton->arm_count * own + shared, shared + 1) +
                  cbi_term_prior_workspace(&terms[0]) + cbi_term_prior_workspace(&terms[1]);
    size_t opening =
        cbi_max(cbi_kernel_batch_workspace(&terms[0].basis),
                cbi_kernel_batch_workspace(&terms[1].basis)) +
        cbi_max(cbi_samples_workspace(newton->model->scaler.dim), cbi_matrix_workspace(most, most));
    size_t solving = cbi_matrix_workspace(3 * newton->arm_count + 3, most) + cbi_padded(count) +
                     cbi_newton_workspace(own, shared);
    return kept + cbi_max(opening, solving);
}

cb_status cbi_laplace_open(cbi_laplace *fit, cbi_hierarchy *model, cbi_samples samples) {
    *fit = (cbi_laplace){.newton = {.model = model, .samples = samples}};
    cbi_newton *newton = &fit->newton;
    size_t own = cbi_kernel_basis_size(&model->terms[CBI_DIFFERENCES].basis);
    size_t shared = cbi_kernel_basis_size(&model->terms[CBI_SHARED].basis);
    for (size_t first = 0; first < samples.count; first = cbi_samples_arm_end(samples, first)) {
        CBI_TRY(cbi_hierarchy_reserve(model, samples.items[first].arm));
        newton->arm_count++;
    }
    CBI_TRY(cbi_triangle_reserve(&model->terms[CBI_DIFFERENCES].prior, own));
    CBI_TRY(cbi_triangle_reserve(&model->terms[CBI_SHARED].prior, shared));
    CBI_TRY(cbi_term_reserve_output(&model->terms[CBI_SHARED], 0));
    CBI_TRY(cbi_arena_open(&fit->scratch, count_workspace(newton, own, shared), &fit->arena));
    newton->features = cbi_matrix_take(&fit->arena, samples.count, cbi_padded(own) + shared + 1);
    newton->direct = cbi_matrix_take(&fit->arena, shared, shared + 1);
    newton->couplings = cbi_matrix_take(&fit->arena, newton->arm_count * own, shared + 1);
    for (size_t role = 0; role < CBI_TERMS; role++) {
        newton->priors[role] = cbi_term_prior_take(&model->terms[role], &fit->arena);
    }
    for (size_t i = 0; i < samples.count; i++) {
        cbi_zero(cbi_matrix_row(newton->features, i + 1) - CBI_GROUP, CBI_GROUP);
    }
    find_features(newton, CBI_SHARED, fit->arena);
    find_features(newton, CBI_DIFFERENCES, fit->arena);
    return CB_OK;
}

static void find_next_scores(const line *self, cbi_arena arena) {
    const cbi_newton *newton = self->newton;
    cbi_matrix features = newton->features;
    double *both = cbi_matrix_take_zeros(&arena, 1, features.columns).values;
    size_t column = self->next[CBI_DIFFERENCES].stride;
    cbi_copy(both + column, self->next[CBI_SHARED].values, self->next[CBI_SHARED].columns);
    for (size_t first = 0, end = 0, place = 0; first < features.rows; first = end, place++) {
        end = cbi_samples_arm_end(newton->samples, first);
        cbi_copy(both, cbi_matrix_row(self->next[CBI_DIFFERENCES], place), column);
        cbi_vector()->row_dots(self->next_scores + first, cbi_matrix_row(features, first),
                               end - first, features.stride, both, features.columns);
    }
}

/* `rows` become the weights that lie a share of the way along the line. */
static void move_weights(const line *self, cbi_term_role role, double share, cbi_matrix rows) {
    size_t count = rows.rows * rows.stride;
    cbi_vector()->scale(rows.values, 1 - share, self->current[role].values, count);
    cbi_vector()->add_scaled(rows.values, share, self->next[role].values, count);
}

/* Minus the log posterior, a share of the way along the line. */
static double objective(const line *self, double share, cbi_arena arena) {
    const cbi_newton *newton = self->newton;
    double norms[CBI_PARTS] = {0};
    for (size_t role = 0; role < CBI_TERMS; role++) {
        cbi_arena rest = arena;
        cbi_matrix rows = cbi_matrix_take(&rest, self->next[role].rows, self->next[role].columns);
        move_weights(self, (cbi_term_role)role, share, rows);
        cbi_term_prior_add_norms(&newton->priors[role], rows, false, norms, rest);
    }
    double total = (norms[0] + norms[1] + norms[2]) / 2;
    for (size_t i = 0; i < newton->samples.count; i++) {
        const cbi_sample *sample = &newton->samples.items[i];
        double score = sample->score + share * (self->next_scores[i] - sample->score);
        total +=
            sample->weight * cbi_likelihood_loss(&newton->model->likelihood, sample->target, score);
    }
    return total;
}

static double search(const line *self, cbi_arena arena) {
    double share = 1, before = objective(self, 0, arena);
    while (share > CBI_LEAST_STEP_SHARE && !(objective(self, share, arena) <= before)) {
        share /= 2;
    }
    return share;
}

/* Returns by how much the quadratic model of the loss missed. */
static double advance(const line *self, double share) {
    const cbi_likelihood *likelihood = &self->newton->model->likelihood;
    for (size_t role = 0; role < CBI_TERMS; role++) {
        move_weights(self, (cbi_term_role)role, share, self->current[role]);
    }
    double missed = 0;
    for (size_t i = 0; i < self->newton->samples.count; i++) {
        cbi_sample *sample = &self->newton->samples.items[i];
        double move = share * (self->next_scores[i] - sample->score);
        double expected = sample->mean + move * cbi_likelihood_slope(likelihood, sample->mean);
        sample->score += move;
        sample->mean = cbi_likelihood_mean(likelihood, sample->score);
        missed += sample->weight * fabs((sample->mean - expected) * move);
    }
    return missed / likelihood->dispersion;
}

/* Gives a term its weights, and weighs the evidence. The freedom that an output uses is its size,
 * less the trace of its covariance times the prior's precision. */
static void finish(cbi_laplace *fit, cbi_term_role role, cbi_matrix weights, cbi_arena arena) {
    const cbi_newton *newton = &fit->newton;
    const cbi_term_prior *prior = &newton->priors[role];
    cbi_term *term = prior->term;
    cbi_term_evidence *evidence = &fit->evidence[role];
    const size_t sizes[CBI_PARTS] = {term->basis.atoms.count, term->basis.trend, 1};
    cbi_matrix sum = cbi_matrix_take_zeros(&arena, 1, prior->size);
    *evidence = (cbi_term_evidence){0};
    term->freedom = term->all_freedom = 0;
    for (size_t first = 0, place = 0; place < weights.rows;
         first = cbi_samples_arm_end(newton->samples, first), place++) {
        cbi_output *output =
            &term->outputs[role == CBI_SHARED ? 0 : newton->samples.items[first].arm];
        double doubt[CBI_PARTS] = {0};
        cbi_copy(output->weights.data, cbi_matrix_row(weights, place), prior->size);
        cbi_vector()->add_scaled(sum.values, 1, output->weights.data, prior->size);
        cbi_newton_add_doubt(newton, role, place, output, doubt, arena);
        for (size_t part = 0; part < CBI_PARTS; part++) {
            double freedom = fmax((double)sizes[part] - doubt[part], 0);
            evidence->freedom[part] += freedom;
            term->all_freedom += freedom;
            term->freedom = part == CBI_PART_KERNEL ? fmax(term->freedom, freedom) : term->freedom;
        }
    }
    double norms[CBI_PARTS] = {0};
    cbi_term_prior_add_norms(prior, weights, false, evidence->norms, arena);
    cbi_term_prior_add_norms(prior, sum, false, norms, arena);
    evidence->agreement = norms[CBI_PART_KERNEL] + norms[CBI_PART_TREND];
    cbi_term_prior_install(prior, arena);
}

bool cbi_laplace_solve(cbi_laplace *fit) {
    const cbi_newton *newton = &fit->newton;
    cbi_arena arena = fit->arena;
    line path = {newton, .next_scores = cbi_arena_take(&arena, newton->samples.count)};
    for (size_t role = 0; role < CBI_TERMS; role++) {
        size_t rows = role == CBI_SHARED ? 1 : newton->arm_count;
        path.current[role] = cbi_matrix_take_zeros(&arena, rows, newton->priors[role].size);
        path.next[role] = cbi_matrix_take_zeros(&arena, rows, newton->priors[role].size);
    }
    double tolerance = CBI_NEWTON_TOLERANCE * (double)newton->couplings.rows;
    for (size_t i = 0; i < CBI_MOST_NEWTON_STEPS; i++) {
        if (!cbi_newton_step(newton, path.next, arena)) {
            return false;
        }
        find_next_scores(&path, arena);
        /* The first step starts from the last model's scores, which no weights here have. */
        double share = i > 0 ? search(&path, arena) : 1;
        double missed = advance(&path, share);
        if (missed <= tolerance && share == 1) {
            break;
        }
    }
    finish(fit, CBI_DIFFERENCES, path.current[CBI_DIFFERENCES], arena);
    finish(fit, CBI_SHARED, path.current[CBI_SHARED], arena);
    /* The sum of the terms is far surer than either, so each goes on with its covariance given the
     * other. */
    cbi_newton_condition_shared(newton, arena);
    return true;
}
