#include "tune/hierarchy_fit.h"

#include "algebra/vector.h"
#include "tune/constants.h"
#include "tune/laplace.h"
#include "tune/metric.h"
#include "tune/variances.h"

static void add_scores(const cbi_hierarchy *model, cbi_term_role role, cbi_samples samples,
                       cbi_matrix places, cbi_arena arena) {
    const cbi_term *term = &model->terms[role];
    cbi_kernel_batch batch = cbi_kernel_batch_take(&term->basis, &arena);
    cbi_matrix rows =
        cbi_matrix_take(&arena, CBI_SAMPLE_BLOCK, cbi_kernel_basis_size(&term->basis));
    for (size_t first = 0; first < samples.count; first += rows.rows) {
        cbi_arena rest = arena;
        cbi_matrix points = cbi_samples_project(samples, first, &model->scaler, &batch, &rest);
        rows.rows = points.rows;
        cbi_kernel_batch_expand(&batch, points, rows);
        for (size_t i = 0; i < rows.rows; i++) {
            cbi_sample *sample = &samples.items[first + i];
            sample->score +=
                cbi_term_mean(term, role == CBI_SHARED ? 0 : sample->arm, cbi_matrix_row(rows, i));
            if (places.rows > 0) {
                cbi_copy(cbi_matrix_row(places, first + i), cbi_matrix_row(points, i),
                         places.columns);
            }
        }
    }
}

cb_status cbi_hierarchy_score_all(const cbi_hierarchy *model, cbi_samples samples,
                                  cbi_matrix points) {
    size_t room = 0;
    for (size_t role = 0; role < CBI_TERMS; role++) {
        const cbi_kernel_basis *basis = &model->terms[role].basis;
        room =
            cbi_max(room, cbi_kernel_batch_workspace(basis) +
                              cbi_matrix_workspace(CBI_SAMPLE_BLOCK, cbi_kernel_basis_size(basis)));
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch, room + cbi_samples_workspace(model->scaler.dim), &arena));
    const cbi_term *shared = &model->terms[CBI_SHARED];
    bool is_constant = shared->basis.atoms.dim == 0;
    double start = is_constant ? cbi_term_mean(shared, 0, (const double[CBI_GROUP]){1}) : 0;
    for (size_t i = 0; i < samples.count; i++) {
        samples.items[i].score = start;
    }
    if (!is_constant) {
        add_scores(model, CBI_SHARED, samples, (cbi_matrix){0}, arena);
    }
    add_scores(model, CBI_DIFFERENCES, samples, points, arena);
    cbi_scratch_release(&scratch);
    return CB_OK;
}

/* Puts the samples on the new likelihood's scale, where the last model's scores are a start. */
static void carry_scores(const cbi_likelihood *likelihood, const cbi_likelihood *last,
                         cbi_samples samples, bool restarts) {
    bool same = likelihood->offset == last->offset && likelihood->unit == last->unit;
    for (size_t i = 0; i < samples.count; i++) {
        cbi_sample *sample = &samples.items[i];
        sample->target = cbi_likelihood_target(likelihood, sample->reward);
        if (restarts) {
            sample->score = 0;
        } else if (!same) {
            double mean =
                cbi_likelihood_target(likelihood, cbi_likelihood_reward(last, sample->score));
            mean = likelihood->kind == CBI_BERNOULLI ? cbi_clamp(mean, 1e-6, 1 - 1e-6) : mean;
            sample->score = likelihood->kind == CBI_BERNOULLI ? log(mean / (1 - mean)) : mean;
        }
        sample->mean = cbi_likelihood_mean(likelihood, sample->score);
    }
}

static double news_of(const cbi_likelihood *likelihood, const cbi_sample *sample) {
    return sample->weight *
           (fabs(sample->target - sample->mean) + cbi_likelihood_slope(likelihood, sample->mean));
}

/* Of the samples that were rightly taken for sure, a few stand for the rest with their weight
 * (after Fithian and Hastie, 2014). */
static cbi_samples thin(const cbi_likelihood *likelihood, cbi_samples samples) {
    cbi_samples kept = {samples.items, 0};
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        end = cbi_samples_arm_end(samples, first);
        double count = (double)(end - first), usual = 0, owed = 0.5;
        for (size_t i = first; i < end; i++) {
            usual += news_of(likelihood, &samples.items[i]) / count;
        }
        double least = fmax(CBI_LEAST_KEPT_SHARE, CBI_UNTHINNED_SAMPLES / count);
        for (size_t i = first; i < end; i++) {
            cbi_sample sample = samples.items[i];
            double share = fmin(fmax(news_of(likelihood, &sample) / usual, least), 1);
            owed += share;
            if (owed >= 1) {
                owed--;
                sample.weight /= share;
                kept.items[kept.count++] = sample;
            }
        }
    }
    return kept;
}

static size_t find_share(const double *totals, size_t count, double share) {
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (totals[middle] <= share * totals[count - 1]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Atoms are samples, drawn mostly where the last model erred. The draws follow the golden ratio,
 * and one that is much nearer to an atom than draws usually are is passed over. */
static cb_status draw_atoms(cbi_kernel_basis *basis, const cbi_scaler *scaler, cbi_samples samples,
                            size_t wanted) {
    size_t dim = basis->atoms.dim;
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_cloud_reserve(&basis->atoms, wanted));
    CBI_TRY(cbi_array_reserve(&basis->origins, wanted * (scaler->dim + 1)));
    CBI_TRY(cbi_arena_open(&scratch,
                           cbi_padded(samples.count) + cbi_padded(wanted) +
                               cbi_values_for(CBI_SAMPLE_BLOCK, sizeof(cbi_sample)) +
                               cbi_kernel_batch_workspace(basis) +
                               cbi_samples_workspace(scaler->dim),
                           &arena));
    cbi_kernel_batch batch = cbi_kernel_batch_take(basis, &arena);
    double *totals = cbi_arena_take(&arena, samples.count),
           *squares = cbi_arena_take(&arena, wanted);
    cbi_samples drawn = {cbi_arena_take_items(&arena, CBI_SAMPLE_BLOCK, sizeof(cbi_sample)),
                         cbi_min(wanted, CBI_SAMPLE_BLOCK)};
    double total = 0, share = 0, usual = 0;
    for (size_t i = 0; i < samples.count; i++) {
        const cbi_sample *sample = &samples.items[i];
        totals[i] = total += sqrt(sample->weight) * fabs(sample->target - sample->mean) + 1e-30;
    }
    for (size_t i = 0; i < samples.count; i++) {
        totals[i] += CBI_EVEN_ATOM_SHARE * total * (double)(i + 1) / (double)samples.count;
    }
    for (size_t tried = 0; tried < CBI_ATOM_DRAWS * wanted && basis->atoms.count < wanted;
         tried += drawn.count) {
        cbi_arena rest = arena;
        for (size_t i = 0; i < drawn.count; i++) {
            share = fmod(share + 0.6180339887498949, 1);
            drawn.items[i] = samples.items[find_share(totals, samples.count, share)];
        }
        cbi_matrix points = cbi_samples_project(drawn, 0, scaler, &batch, &rest);
        for (size_t i = 0; i < drawn.count && basis->atoms.count < wanted; i++) {
            const double *point = cbi_matrix_row(points, i);
            cbi_vector()->cloud_distances(squares, basis->atoms.coordinates.data,
                                          basis->atoms.count, point, dim);
            double nearest = 1;
            for (size_t j = 0; j < basis->atoms.count; j++) {
                nearest = squares[j] < nearest ? squares[j] : nearest;
            }
            usual += (nearest - usual) / 8;
            if (nearest > CBI_CROWDED_SHARE * usual + CBI_KERNEL_JITTER) {
                double *origin = basis->origins.data + basis->atoms.count * (scaler->dim + 1);
                origin[0] = (double)drawn.items[i].arm;
                cbi_copy(origin + 1, drawn.items[i].context, scaler->dim);
                cbi_cloud_append(&basis->atoms, point);
            }
        }
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}

/* Capacity follows the freedom that the last fit used, within what the samples can support and what
 * memory allows. */
static cb_status design(cbi_hierarchy *model, const cbi_hierarchy *last, cbi_term_role role,
                        cbi_samples samples, double rounds, cbi_fit_plan plan) {
    cbi_kernel_basis *basis = &model->terms[role].basis;
    double columns = 0;
    for (size_t j = 0; j < model->scaler.dim; j++) {
        columns += cbi_scaler_varies(&model->scaler, j);
    }
    if (columns == 0 || samples.count == 0) {
        return CB_OK;
    }
    /* A metric learned from noise would fit it, and pass it off as signal. */
    double telling = plan.fresh_rounds * (role == CBI_SHARED ? 1 : 1 - last->noise_share);
    double trust = telling / (telling + CBI_ROUNDS_PER_COLUMN * columns);
    CBI_TRY(cbi_metric_learn(basis, &model->scaler, last, role, samples, trust));
    double earned = CBI_FEWEST_ATOMS + CBI_ATOMS_PER_FREEDOM * last->terms[role].freedom;
    earned += CBI_ATOMS_PER_COLUMN * fmax(columns - (double)CBI_MOST_TREND, 0);
    double supported = fmin(CBI_ATOMS_PER_ROOT_ROUND * sqrt(rounds), (double)samples.count);
    double affordable = sqrt(CBI_MOST_FACTOR_VALUES / (double)cbi_max(plan.live_arms, 1));
    basis->trend = cbi_min(cbi_min(basis->atoms.dim, CBI_MOST_TREND), (size_t)affordable);
    return draw_atoms(basis, &model->scaler, samples,
                      cbi_min((size_t)fmin(fmin(earned, supported), affordable), plan.most_atoms));
}

static cb_status solve(cbi_hierarchy *model, cbi_samples samples, bool binary) {
    cbi_laplace fit;
    cb_status status = cbi_laplace_open(&fit, model, samples);
    for (int i = 0; status == CB_OK && i < CBI_MOST_REVISIONS; i++) {
        if (!cbi_laplace_solve(&fit)) {
            status = CBI_FAIL(CB_ERROR_NUMERIC, "the kept rounds allow no fit");
        } else if (cbi_variances_revise(&fit, binary) < CBI_SETTLED_CHANGE) {
            break;
        }
    }
    if (status == CB_OK) {
        cbi_variances_review_shared(&fit);
    }
    cbi_scratch_release(&fit.scratch);
    return status;
}

cb_status cbi_hierarchy_fit(cbi_hierarchy *model, const cbi_hierarchy *last, cbi_samples samples,
                            cbi_fit_plan plan) {
    bool restarts = plan.restarts || model->likelihood.kind != last->likelihood.kind;
    cbi_variances_start(model, restarts ? NULL : last, plan.binary);
    CBI_TRY(cbi_hierarchy_score_all(last, samples, (cbi_matrix){0}));
    carry_scores(&model->likelihood, &last->likelihood, samples, restarts);
    double rounds = 0;
    for (const cbi_sample *sample = samples.items; sample < samples.items + samples.count;
         sample++) {
        model->terms[CBI_DIFFERENCES].outputs[sample->arm].experience +=
            sample->weight * cbi_hierarchy_experience(model, sample->target);
        rounds += fmax(sample->weight, 1);
    }
    samples = model->likelihood.kind == CBI_BERNOULLI ? thin(&model->likelihood, samples) : samples;
    CBI_TRY(design(model, last, CBI_DIFFERENCES, samples, rounds, plan));
    if (last->terms[CBI_SHARED].freedom > 0) {
        CBI_TRY(design(model, last, CBI_SHARED, samples, rounds, plan));
    }
    return solve(model, samples, plan.binary);
}
