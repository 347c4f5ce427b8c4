/* Learning a kernel's metric from the last model: directions count by how much its function changes
 * along them. With G the mean outer product of the function's gradients, the metric is a power of
 * G, drawn towards one in which both sides of a round count alike (after Radhakrishnan, Beaglehole,
 * Pandit and Belkin, 2024). */
#include "algebra/small.h"
#include "engine/fit.h"

/* The power of G. At 1 the strongest direction would crowd out the rest. */
static const double METRIC_POWER = 0.5;

/* First each row and column of G is scaled by this power of its diagonal, so that useless columns
 * fade faster than weak directions. */
static const double COLUMN_POWER = 0.1;

/* Past so many rounds a column, the power grows in step with them, up to so many times. What a
 * useless column still gets by then is the kernel's own misfit, which more rounds do not shrink. */
static const double LATE_ROUNDS_PER_COLUMN = 10000, MOST_POWER_GROWTH = 4;

/* G is half trusted at so many rounds a column, where noise makes a round count for less. */
static const double ROUNDS_PER_COLUMN = 6;

/* A kernel that has fitted nothing says little of the columns. It loses the first share of that
 * trust, which halves once it uses the second count of degrees of freedom. */
static const double IDLE_DISTRUST = 0.5, BUSY_FREEDOM = 4;

/* A shared kernel that used less freedom than this is not worth the gradients. */
static const double IDLE_FREEDOM = 1;

/* Its terms between columns are many. They need this much trust, and at most so many columns. */
static const double LEAST_ROTATED_TRUST = 0.6;
#define MOST_ROTATED ((size_t)128)

/* The share of the shared term's mean slope that is left out: it needs no atoms. */
static const double SLOPE_DISCOUNT = 0.9;

/* So many inputs are expected to matter, each taken alone; and one that does not seem to still has
 * this share of that chance, since it may matter with another. */
static const double USUAL_MATTERING = 1.5, UNSEEN_SHARE = 0.5;

/* Samples whose gradients are summed, and whose spread sets the length. */
#define GRADIENT_SAMPLES ((size_t)160)
#define SPREAD_SAMPLES ((size_t)64)

/* The sums that G is made from. */
typedef struct gradient_sums {
    const cbi_fit *fit;
    size_t term;
    size_t *places;   /* of each of the last model's inputs among the kernel's, or SIZE_MAX */
    cbi_matrix outer; /* one row if the kernel is diagonal */
    double *total, mass;
    double *average; /* of the arms' weights */
} gradient_sums;

static void find_places(const gradient_sums *sums, size_t first) {
    const cbi_input *old = sums->fit->last->inputs, *new = sums->fit->model->inputs;
    for (size_t side = 0, from = 0, to = 0; side < CBI_ROUND_SIDES; to += new[side++].dim) {
        for (size_t i = 0, j = 0; i < old[side].dim; i++, from++) {
            while (j < new[side].dim &&new[side].columns[j] < old[side].columns[i]) {
                j++;
            }
            bool is_there = j < new[side].dim &&new[side].columns[j] == old[side].columns[i];
            bool is_read = to + j >= first && to + j < first + sums->outer.columns;
            sums->places[from] = is_there && is_read ? to + j - first : SIZE_MAX;
        }
    }
}

static void add_square(cbi_matrix outer, double factor, const double *row) {
    for (size_t j = 0; j < outer.columns; j++) {
        if (outer.rows > 1) {
            cbi_vector()->add_scaled(cbi_matrix_row(outer, j), factor * row[j], row, j + 1);
        } else {
            outer.values[j] += factor * row[j] * row[j];
        }
    }
}

/* What the shared term has missed so far lies in every arm's effect. So its metric follows the
 * whole score, and that of the effects follows their departures from their average. */
static void add_gradient(gradient_sums *sums, const cbi_sample *sample, double weight,
                         cbi_arena arena) {
    const cbi_kernel_model *last = sums->fit->last;
    const cbi_basis *effect = &last->bases[CBI_EFFECT];
    const double *own = cbi_effect_weights(last, sample->arm);
    size_t count = cbi_input_count(last), size = cbi_basis_size(effect);
    cbi_view view = cbi_view_take(last, &arena);
    double *slopes = cbi_matrix_take_zeros(&arena, 1, count + 1).values;
    double *weights = cbi_matrix_take_zeros(&arena, 1, size).values;
    double *gradient = cbi_matrix_take_zeros(&arena, 1, sums->outer.columns).values;
    for (size_t side = 0; side < CBI_ROUND_SIDES; side++) {
        cbi_input_apply(&last->inputs[side], sample->sides[side],
                        view.inputs + side * last->inputs[CBI_CONTEXT].dim, arena);
    }
    for (size_t i = 0; i < size; i++) {
        weights[i] = (own ? own[i] : 0) - (sums->term == CBI_EFFECT ? sums->average[i] : 0);
    }
    cbi_basis_add_gradient(effect, view.inputs, weights, slopes, arena);
    if (sums->term == CBI_SHARED) {
        cbi_basis_add_gradient(&last->bases[CBI_SHARED], view.inputs, last->common.weights.data,
                               slopes, arena);
    }
    for (size_t j = 0; j < count; j++) {
        if (sums->places[j] != SIZE_MAX) {
            gradient[sums->places[j]] = slopes[j];
        }
    }
    add_square(sums->outer, weight, gradient);
    cbi_vector()->add_scaled(sums->total, weight, gradient, sums->outer.columns);
    sums->mass += weight;
}

/* A column that the last model lacked has yet to show its worth, and starts as an average one. */
static void welcome_new_columns(const gradient_sums *sums, cbi_arena arena) {
    cbi_matrix outer = sums->outer;
    double *is_known = cbi_matrix_take_zeros(&arena, 1, outer.columns).values, trace = 0;
    size_t step = outer.rows > 1 ? outer.stride + 1 : 1;
    for (size_t j = 0; j < cbi_input_count(sums->fit->last); j++) {
        if (sums->places[j] != SIZE_MAX) {
            is_known[sums->places[j]] = 1;
            trace += outer.values[sums->places[j] * step];
        }
    }
    for (size_t j = 0; j < outer.columns; j++) {
        outer.values[j * step] += (1 - is_known[j]) * trace / (double)outer.columns;
    }
}

/* The samples are evenly spread by their information. */
static void sum_gradients(gradient_sums *sums, size_t first, cbi_arena arena) {
    const cbi_kernel_model *last = sums->fit->last;
    cbi_samples samples = sums->fit->samples;
    size_t size = cbi_basis_size(&last->bases[CBI_EFFECT]);
    sums->places = cbi_arena_take_items(&arena, cbi_input_count(last), sizeof *sums->places);
    sums->total = cbi_matrix_take_zeros(&arena, 1, sums->outer.columns).values;
    sums->average = cbi_matrix_take_zeros(&arena, 1, size).values;
    find_places(sums, first);
    for (size_t arm = 0; last->arm_count > 1 && arm < last->arm_count; arm++) {
        if (cbi_effect_weights(last, arm)) {
            cbi_vector()->add_scaled(sums->average, 1 / (double)last->arm_count,
                                     cbi_effect_weights(last, arm), size);
        }
    }
    double total = 1e-300, owed = 0.5, room = (double)cbi_min(2 * samples.count, GRADIENT_SAMPLES);
    for (size_t i = 0; i < samples.count; i++) {
        total += cbi_sample_information(&samples.items[i]);
    }
    for (size_t i = 0; i < samples.count; i++) {
        owed += room * cbi_sample_information(&samples.items[i]) / total;
        if (owed >= 1) {
            add_gradient(sums, &samples.items[i], floor(owed), arena);
            owed -= floor(owed);
        }
    }
    if (sums->term == CBI_SHARED && sums->mass > 0) {
        add_square(sums->outer, -SLOPE_DISCOUNT / sums->mass, sums->total);
    }
    welcome_new_columns(sums, arena);
}

/* The eigenvalues of G become shares of the metric. False if they give none. */
static bool temper(double *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += values[i] = pow(fmax(values[i], 0), METRIC_POWER);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = total > 0 && isfinite(total) ? values[i] / total : 0;
    }
    return total > 0 && isfinite(total);
}

/* Each input's share of the metric, but for the gradients. The sides' shares are equal, and the
 * context's follow the chance that each input matters. */
static void find_first_shares(const cbi_fit *fit, size_t term, const cbi_atom_kernel *kernel,
                              double *shares) {
    size_t dim = kernel->atoms.dim;
    size_t context = kernel->first == 0 ? fit->model->inputs[CBI_CONTEXT].dim : 0;
    double of_context = context == 0 ? 0 : context < dim ? 0.5 : 1, total = 1e-100;
    double odds = fmin(USUAL_MATTERING / (double)cbi_max(context, 1), 0.5);
    for (size_t j = 0; j < context; j++) {
        double evidence = fit->plan.learns_columns ? cbi_matrix_row(fit->evidence, term)[j] : 0;
        total += shares[j] = cbi_bernoulli_chance(evidence + log(odds)) + UNSEEN_SHARE * odds;
    }
    for (size_t j = 0; j < dim; j++) {
        shares[j] = j < context ? of_context * shares[j] / total
                                : (1 - of_context) / (double)cbi_max(dim - context, 1);
    }
}

static void set_diagonal(const double *firsts, cbi_atom_kernel *kernel, double *squares,
                         double trust, double power) {
    size_t dim = kernel->atoms.dim;
    for (size_t j = 0; j < dim; j++) {
        squares[j] *= pow(fmax(squares[j], 0), 2 * power);
    }
    trust = temper(squares, dim) ? trust : 0;
    for (size_t j = 0; j < dim; j++) {
        kernel->projection.data[j] = sqrt(trust * squares[j] + (1 - trust) * firsts[j]);
    }
}

/* The projection is the transposed Cholesky factor of the metric. */
static void set_square(const double *firsts, cbi_atom_kernel *kernel, cbi_matrix outer,
                       double trust, double power, cbi_arena arena) {
    size_t dim = kernel->atoms.dim;
    double *factors = cbi_arena_take(&arena, dim), caution = sqrt(trust);
    cbi_matrix metric = cbi_matrix_take_zeros(&arena, dim, dim);
    for (size_t i = 0; i < dim; i++) {
        double *row = cbi_matrix_row(outer, i);
        factors[i] = pow(fmax(row[i], 0), power);
        for (size_t j = 0; j <= i; j++) {
            row[j] *= factors[i] * factors[j] * (j < i ? caution : 1);
        }
    }
    trust = cbi_dense_eigen(outer, factors, arena) && temper(factors, dim) ? trust : 0;
    for (size_t i = 0; i < dim; i++) {
        if (trust > 0) {
            add_square(metric, trust * factors[i], cbi_matrix_row(outer, i));
        }
        cbi_matrix_row(metric, i)[i] += (1 - trust + 1e-9) * firsts[i];
    }
    if (!cbi_dense_cholesky(metric)) {
        cbi_dense_set_identity(metric, 1);
    }
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = i; j < dim; j++) {
            cbi_matrix_row(cbi_atom_kernel_projection(kernel), i)[j] = cbi_matrix_row(metric, j)[i];
        }
    }
}

/* The length counts in typical norms of a point. */
static void normalise(const cbi_fit *fit, cbi_atom_kernel *kernel, double length, cbi_arena arena) {
    const double least_square = 0.02;
    size_t count = cbi_min(fit->inputs.rows, SPREAD_SAMPLES), dim = kernel->atoms.dim;
    double *point = cbi_arena_take(&arena, dim), square = 0;
    for (size_t i = 0; i < count; i++) {
        const double *inputs = cbi_matrix_row(fit->inputs, i * fit->inputs.rows / count);
        cbi_atom_kernel_project(kernel, inputs, point);
        square += cbi_squared_norm(point, dim) / (double)count;
    }
    /* The actions that are played crowd together, and those on offer have a norm of about 1. */
    bool reads_action = kernel->first + dim > fit->model->inputs[CBI_CONTEXT].dim;
    cbi_matrix projection = cbi_atom_kernel_projection(kernel);
    cbi_vector()->scale(projection.values,
                        1 / sqrt(fmax(square, reads_action ? 1 : least_square)) / length,
                        projection.values, projection.rows * projection.stride);
}

/* The share of a round that tells of a term's gradients. */
static double worth_of_round(const cbi_fit *fit, size_t term) {
    return !fit->last ? 0 : term == CBI_SHARED ? 1 : 1 - fit->last->noise_share;
}

static double column_power_of(const cbi_fit *fit, size_t term, size_t dim) {
    double rounds = fit->rounds * worth_of_round(fit, term);
    return COLUMN_POWER *
           cbi_clamp(rounds / (LATE_ROUNDS_PER_COLUMN * (double)dim), 1, MOST_POWER_GROWTH);
}

/* A metric learned from noise would fit it, and pass it off as signal. Directions that were found
 * afresh are not those of the last model's gradients. */
static double trust_of(const cbi_fit *fit, size_t term, size_t dim) {
    const cbi_kernel_model *last = fit->last;
    bool applies = last && fit->plan.learns_columns && dim > 1;
    for (size_t side = 0; applies && side < CBI_ROUND_SIDES; side++) {
        applies = !cbi_input_is_projected(&last->inputs[side]) &&
                  !cbi_input_is_projected(&fit->model->inputs[side]);
    }
    double rounds = applies ? fit->plan.fresh_rounds * worth_of_round(fit, term) : 0;
    double seen = applies ? last->bases[term].freedom[0] : 0;
    rounds *= term == CBI_EFFECT || seen >= IDLE_FREEDOM;
    return (1 - IDLE_DISTRUST / (1 + seen / BUSY_FREEDOM)) * rounds /
           (rounds + ROUNDS_PER_COLUMN * (double)dim);
}

cb_status cbi_metric(const cbi_fit *fit, size_t term, size_t first, size_t dim, double length,
                     cbi_atom_kernel *kernel) {
    double trust = trust_of(fit, term, dim);
    double power = column_power_of(fit, term, dim);
    CBI_TRY(cbi_atom_kernel_init(kernel, first, dim,
                                 dim > MOST_ROTATED || trust < LEAST_ROTATED_TRUST));
    size_t rows = kernel->diagonal ? 1 : dim;
    size_t of_last = trust > 0 ? cbi_kernel_model_workspace(fit->last) +
                                     cbi_matrix_workspace(2, cbi_input_count(fit->last) + 1)
                               : 0;
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch, cbi_matrix_workspace(2 * rows + 69, dim) + of_last, &arena));
    gradient_sums sums = {fit, term, .outer = cbi_matrix_take_zeros(&arena, rows, dim)};
    double *firsts = cbi_arena_take(&arena, dim);
    find_first_shares(fit, term, kernel, firsts);
    if (trust > 0) {
        sum_gradients(&sums, first, arena);
    }
    if (kernel->diagonal) {
        set_diagonal(firsts, kernel, sums.outer.values, trust, power);
    } else {
        set_square(firsts, kernel, sums.outer, trust, power, arena);
    }
    normalise(fit, kernel, length, arena);
    cbi_scratch_release(&scratch);
    return CB_OK;
}
