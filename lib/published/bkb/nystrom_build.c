/* With t samples and m atoms, this is three products of t m^2 and one pass of the kernel.
 *
 * A Cholesky factorisation of K_ZZ, carried across all the samples, picks the atoms and gives
 * Psi = L^-1 K_Zt. The model's W is L^-1, and a batch fit from T = W / sqrt(lambda) has
 * C C' = I + Psi Psi' / lambda. A sample's width^2 is (rho^2 + |C^-1 psi|^2) / lambda. */
#include "published/bkb/nystrom_build.h"

#include <float.h>
#include <math.h>

#include "algebra/vector.h"
#include "published/model/batch_fit.h"
#include "published/model/constants.h"

/* Atoms that join in one product, and samples tried for them. */
#define PANEL_ATOMS ((size_t)32)
#define PANEL_TRIALS ((size_t)128)

/* Each sweep takes the samples with more than this share unexplained. Large pivots first keep L
 * well conditioned, and fill a capped dictionary with the most novel. */
static const double sweeps[] = {0.5, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, CBI_LEAST_NOVELTY};

typedef struct builder {
    cbi_model *built;
    cbi_matrix samples, marks;
    cbi_build_memory *space;
    size_t most; /* atoms */
    cbi_atoms points;
    double *priors, *residuals, *spare; /* a value a sample */
} builder;

static double *atom_of(const builder *build, size_t sample) {
    return &cbi_matrix_row(build->marks, sample)[CBI_MARK_ATOM];
}

static const double *point_of(const builder *build, size_t sample) {
    return cbi_matrix_row(build->samples, sample) + CBI_SAMPLE_POINT;
}

/* Some rows of Psi. */
static cbi_matrix coordinates_of(const builder *build, size_t first, size_t count) {
    size_t stride = cbi_padded(build->samples.rows);
    return (cbi_matrix){build->space->coordinates.data + first * stride, count, build->samples.rows,
                        stride};
}

static void get_column(cbi_matrix matrix, size_t column, double *values) {
    for (size_t i = 0; i < matrix.rows; i++) {
        values[i] = cbi_matrix_row(matrix, i)[column];
    }
}

static cb_status list_samples(builder *build) {
    const cbi_model_settings *settings = build->built->settings;
    size_t count = build->samples.rows, drawn = 0;
    size_t room = 3 * cbi_padded(count) + cbi_cloud_workspace(count, settings->context_dim) +
                  cbi_cloud_workspace(count, settings->action_dim);
    cbi_arena lists;
    CBI_TRY(cbi_arena_open(&build->space->lists, room, &lists));
    build->priors = cbi_arena_take(&lists, count);
    build->residuals = cbi_arena_take(&lists, count);
    build->spare = cbi_arena_take(&lists, count);
    build->points.contexts = cbi_cloud_borrow(&lists, count, settings->context_dim);
    build->points.actions = cbi_cloud_borrow(&lists, count, settings->action_dim);
    for (size_t i = 0; i < count; i++) {
        cbi_cloud_append(&build->points.contexts, point_of(build, i));
        cbi_cloud_append(&build->points.actions, point_of(build, i) + settings->context_dim);
        build->priors[i] = build->residuals[i] = cbi_atoms_prior(&build->points, settings, i);
        drawn += *atom_of(build, i) == CBI_DRAWN;
    }
    build->most = cbi_min(drawn, settings->max_atoms);
    return CB_OK;
}

static bool is_novel(const builder *build, size_t sample, double residual, double share) {
    return build->priors[sample] > CBI_LEAST_PRIOR && residual > share * build->priors[sample];
}

/* The panel holds the rows of L for the atoms that Psi does not have yet. This makes a sample the
 * next of them, unless they explain it. */
static void try_atom(builder *build, size_t sample, double share, cbi_matrix *panel,
                     cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_model *built = build->built;
    size_t known = built->size - panel->rows;
    double *row = cbi_matrix_row(*panel, panel->rows),
           *kernel = cbi_arena_take(&arena, built->size);
    double residual = build->residuals[sample];
    cbi_zero(row, panel->stride);
    get_column(coordinates_of(build, 0, known), sample, row);
    cbi_atoms_row(&built->atoms, built->settings, point_of(build, sample), kernel,
                  cbi_arena_take(&arena, built->size));
    for (size_t j = known; j < built->size && is_novel(build, sample, residual, share); j++) {
        const double *above = cbi_matrix_row(*panel, j - known);
        row[j] = (kernel[j] - ops->dot(above, row, j)) / above[j];
        residual -= row[j] * row[j];
    }
    if (is_novel(build, sample, residual, share)) {
        row[built->size] = sqrt(residual);
        cbi_atoms_append(&built->atoms, built->settings, cbi_matrix_row(build->samples, sample));
        *atom_of(build, sample) = (double)built->size++;
        panel->rows++;
    }
}

/* Gives every sample its coordinates along the panel's atoms. */
static void extend_coordinates(builder *build, cbi_matrix panel, const size_t *members) {
    size_t known = build->built->size - panel.rows;
    cbi_matrix fresh = coordinates_of(build, known, panel.rows);
    cbi_matrix left = {panel.values, panel.rows, known, panel.stride};
    cbi_matrix corner = {panel.values + known, panel.rows, panel.rows, panel.stride};
    for (size_t i = 0; i < panel.rows; i++) {
        cbi_atoms_row(&build->points, build->built->settings, point_of(build, members[i]),
                      cbi_matrix_row(fresh, i), build->spare);
    }
    if (known > 0) {
        cbi_dense_multiply(fresh, 1, -1, left, CBI_PLAIN, coordinates_of(build, 0, known),
                           CBI_PLAIN);
    }
    cbi_dense_lower_solve(fresh, CBI_LEFT, corner, CBI_PLAIN);
    for (size_t i = 0; i < panel.rows; i++) {
        double *restrict row = cbi_matrix_row(fresh, i), *restrict residuals = build->residuals;
        row[members[i]] = cbi_matrix_row(corner, i)[i]; /* which is surely positive */
        for (size_t j = 0; j < fresh.columns; j++) {
            residuals[j] -= row[j] * row[j];
        }
    }
}

/* Tries samples from *next on, and moves it past them. */
static cb_status add_panel(builder *build, double share, size_t *next) {
    cbi_model *built = build->built;
    cbi_build_memory *space = build->space;
    size_t room = cbi_min(built->size + PANEL_ATOMS, build->most);
    CBI_TRY(cbi_model_reserve(built, room, 0));
    CBI_TRY(
        cbi_array_reserve(&space->coordinates, cbi_matrix_workspace(room, build->samples.rows)));
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&space->blocks, cbi_matrix_workspace(PANEL_ATOMS + 2, room), &arena));
    cbi_matrix panel = cbi_matrix_take(&arena, PANEL_ATOMS, room);
    size_t members[PANEL_ATOMS], trials = 0;
    panel.rows = 0;
    for (; *next < build->samples.rows && built->size < room && trials < PANEL_TRIALS; ++*next) {
        if (*atom_of(build, *next) == CBI_DRAWN &&
            is_novel(build, *next, build->residuals[*next], share)) {
            members[panel.rows] = *next;
            try_atom(build, *next, share, &panel, arena);
            trials++;
        }
    }
    extend_coordinates(build, panel, members);
    return CB_OK;
}

static cb_status pick_atoms(builder *build) {
    for (size_t sweep = 0; sweep < sizeof sweeps / sizeof sweeps[0]; sweep++) {
        for (size_t next = 0; next < build->samples.rows && build->built->size < build->most;) {
            CBI_TRY(add_panel(build, sweeps[sweep], &next));
        }
    }
    return CB_OK;
}

/* Gathers L from the columns of Psi that are atoms. */
static void collect_factor(builder *build, cbi_matrix lower) {
    cbi_matrix psi = coordinates_of(build, 0, lower.rows);
    cbi_dense_set_identity(lower, 0);
    for (size_t i = 0; i < psi.columns; i++) {
        if (*atom_of(build, i) >= 0) {
            size_t atom = (size_t)*atom_of(build, i);
            get_column(coordinates_of(build, 0, atom + 1), i, cbi_matrix_row(lower, atom));
            build->residuals[i] = 0;
        } else {
            *atom_of(build, i) = CBI_NO_ATOM;
        }
    }
}

/* A pooled sample weighs more than 1, and its column of Psi enters the fit times the root of that.
 */
static double root_weight(const builder *build, size_t sample) {
    return sqrt(fmax(cbi_matrix_row(build->samples, sample)[CBI_SAMPLE_WEIGHT], CBI_LEAST_PRIOR));
}

static void weigh_columns(const builder *build, cbi_matrix psi) {
    for (size_t i = 0; i < psi.columns; i++) {
        double root = root_weight(build, i);
        for (size_t j = 0; root != 1 && j < psi.rows; j++) {
            cbi_matrix_row(psi, j)[i] *= root;
        }
    }
}

/* Where the samples dwarf lambda, rounding can cost V its definiteness; a larger diagonal restores
 * it. */
static cb_status solve(builder *build, cbi_batch_fit *fit, cbi_matrix psi) {
    static const double raises[] = {1, 1 + 1e-9};
    double lambda = build->built->settings->lambda, *rewards = build->spare;
    cbi_zero(rewards, psi.stride);
    for (size_t i = 0; i < psi.columns; i++) {
        rewards[i] = root_weight(build, i) * cbi_matrix_row(build->samples, i)[CBI_SAMPLE_REWARD] /
                     sqrt(lambda);
    }
    for (size_t attempt = 0; attempt < 2; attempt++) {
        cbi_vector()->row_dots(fit->moment, psi.values, psi.rows, psi.stride, rewards, psi.columns);
        cbi_dense_set_identity(fit->gram, 1);
        cbi_dense_add_square(fit->gram, 1 / lambda, psi, CBI_PLAIN);
        for (size_t i = 0; i < psi.rows; i++) {
            cbi_matrix_row(fit->gram, i)[i] *= raises[attempt];
        }
        if (cbi_batch_fit_solve(fit, INFINITY)) {
            return CB_OK;
        }
    }
    return CBI_FAIL(CB_ERROR_NUMERIC, "the points are too large for this model's dictionary to be "
                                      "redrawn, so scale them or use adapt=on");
}

/* From C^-1 Psi. */
static void mark_widths(builder *build, cbi_matrix projected) {
    double lambda = build->built->settings->lambda, *energies = build->spare;
    cbi_zero(energies, projected.columns);
    for (size_t j = 0; j < projected.rows; j++) {
        const double *row = cbi_matrix_row(projected, j);
        for (size_t i = 0; i < projected.columns; i++) {
            energies[i] += row[i] * row[i];
        }
    }
    for (size_t i = 0; i < projected.columns; i++) {
        double root = root_weight(build, i);
        double variance = (fmax(build->residuals[i], 0) + energies[i] / (root * root)) / lambda;
        cbi_matrix_row(build->marks, i)[CBI_MARK_VARIANCE] = fmin(variance, DBL_MAX);
    }
}

static cb_status fit_model(builder *build) {
    cbi_model *built = build->built;
    size_t size = built->size;
    CBI_TRY(cbi_array_reserve(&build->space->coordinates, 0));
    cbi_arena arena;
    CBI_TRY(
        cbi_arena_open(&build->space->blocks, cbi_matrix_workspace(2 * size + 3, size), &arena));
    cbi_batch_fit fit = cbi_batch_fit_take(size, &arena);
    cbi_matrix psi = coordinates_of(build, 0, size);
    collect_factor(build, fit.factor);
    weigh_columns(build, psi);
    CBI_TRY(solve(build, &fit, psi));
    cbi_dense_lower_invert(fit.factor);
    cbi_triangle_pack(&built->whitener, fit.factor);
    double shrink = 1 / sqrt(built->settings->lambda);
    for (size_t i = 0; i < size * fit.factor.stride; i++) {
        fit.factor.values[i] *= shrink;
    }
    cbi_batch_fit_install(&fit, &built->ridge);
    cbi_dense_lower_invert(fit.gram);
    cbi_dense_lower_multiply(psi, CBI_LEFT, fit.gram, CBI_PLAIN);
    mark_widths(build, psi);
    built->mass = 0;
    for (size_t i = 0; i < build->samples.rows; i++) {
        built->mass += cbi_matrix_row(build->samples, i)[CBI_SAMPLE_WEIGHT];
    }
    return CB_OK;
}

cb_status cbi_nystrom_build(cbi_model *built, cbi_matrix samples, cbi_matrix marks,
                            cbi_build_memory *space) {
    builder build = {.built = built, .samples = samples, .marks = marks, .space = space};
    CBI_TRY(cbi_model_reserve(built, 1, 0));
    cbi_model_clear(built);
    CBI_TRY(list_samples(&build));
    CBI_TRY(pick_atoms(&build));
    return fit_model(&build);
}

void cbi_build_memory_release(cbi_build_memory *space) {
    cbi_array_release(&space->coordinates);
    cbi_scratch_release(&space->lists);
    cbi_scratch_release(&space->blocks);
}

size_t cbi_build_memory_size(const cbi_build_memory *space) {
    return cbi_array_memory(&space->coordinates) + cbi_scratch_memory(&space->lists) +
           cbi_scratch_memory(&space->blocks);
}
