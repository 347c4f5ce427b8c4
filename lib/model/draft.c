/* With t samples and m atoms, this is three products of t m^2 and one pass of the kernel.
 *
 * A Cholesky factorisation of K_ZZ, carried across all the samples, picks the atoms and gives
 * Psi = L^-1 K_Zt. With C C' = lambda I + Psi Psi', the model's W is L^-1 and its T is C^-1 W, and
 * a sample's width^2 is rho^2 / lambda + |C^-1 psi|^2. */
#include "model/draft.h"

#include <float.h>
#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

/* Atoms that join in one product, and samples tried for them. */
#define PANEL_ATOMS ((size_t)32)
#define PANEL_TRIALS ((size_t)128)

/* Each sweep takes the samples with more than this share unexplained. Large pivots first keep L
 * well conditioned, and fill a capped dictionary with the most novel. */
static const double sweeps[] = {0.5, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, CBI_LEAST_NOVELTY};

typedef struct builder {
    cbi_model *draft;
    cbi_matrix samples, marks;
    cbi_draft_space *space;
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
    const cbi_model_settings *settings = build->draft->settings;
    size_t count = build->samples.rows, drawn = 0;
    CBI_TRY(cbi_array_reserve(&build->space->lists,
                              3 * cbi_padded(count) +
                                  cbi_cloud_workspace(count, settings->context_dim) +
                                  cbi_cloud_workspace(count, settings->action_dim)));
    double *lists = build->space->lists.data;
    cbi_zero(lists, 3 * cbi_padded(count));
    build->priors = cbi_take(&lists, count);
    build->residuals = cbi_take(&lists, count);
    build->spare = cbi_take(&lists, count);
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
                     double *workspace) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_model *draft = build->draft;
    size_t known = draft->size - panel->rows;
    double *row = cbi_matrix_row(*panel, panel->rows), *kernel = cbi_take(&workspace, draft->size);
    double residual = build->residuals[sample];
    cbi_zero(row, panel->stride);
    get_column(coordinates_of(build, 0, known), sample, row);
    cbi_atoms_row(&draft->atoms, draft->settings, point_of(build, sample), kernel, workspace);
    for (size_t j = known; j < draft->size && is_novel(build, sample, residual, share); j++) {
        const double *above = cbi_matrix_row(*panel, j - known);
        row[j] = (kernel[j] - ops->dot(above, row, j)) / above[j];
        residual -= row[j] * row[j];
    }
    if (is_novel(build, sample, residual, share)) {
        row[draft->size] = sqrt(residual);
        cbi_atoms_append(&draft->atoms, draft->settings, cbi_matrix_row(build->samples, sample));
        *atom_of(build, sample) = (double)draft->size++;
        panel->rows++;
    }
}

/* Gives every sample its coordinates along the panel's atoms. */
static void extend_coordinates(builder *build, cbi_matrix panel, const size_t *members) {
    size_t known = build->draft->size - panel.rows;
    cbi_matrix fresh = coordinates_of(build, known, panel.rows);
    cbi_matrix left = {panel.values, panel.rows, known, panel.stride};
    cbi_matrix corner = {panel.values + known, panel.rows, panel.rows, panel.stride};
    for (size_t i = 0; i < panel.rows; i++) {
        cbi_atoms_row(&build->points, build->draft->settings, point_of(build, members[i]),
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
    cbi_model *draft = build->draft;
    cbi_draft_space *space = build->space;
    size_t room = cbi_min(draft->size + PANEL_ATOMS, build->most);
    CBI_TRY(cbi_model_reserve(draft, room, 0));
    CBI_TRY(
        cbi_array_reserve(&space->coordinates, cbi_matrix_workspace(room, build->samples.rows)));
    CBI_TRY(cbi_array_reserve(&space->blocks, cbi_matrix_workspace(PANEL_ATOMS + 2, room)));
    double *workspace = space->blocks.data;
    cbi_matrix panel = cbi_matrix_take(&workspace, PANEL_ATOMS, room);
    size_t members[PANEL_ATOMS], trials = 0;
    panel.rows = 0;
    for (; *next < build->samples.rows && draft->size < room && trials < PANEL_TRIALS; ++*next) {
        if (*atom_of(build, *next) == CBI_DRAWN &&
            is_novel(build, *next, build->residuals[*next], share)) {
            members[panel.rows] = *next;
            try_atom(build, *next, share, &panel, workspace);
            trials++;
        }
    }
    extend_coordinates(build, panel, members);
    return CB_OK;
}

static cb_status pick_atoms(builder *build) {
    for (size_t sweep = 0; sweep < sizeof sweeps / sizeof sweeps[0]; sweep++) {
        for (size_t next = 0; next < build->samples.rows && build->draft->size < build->most;) {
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

/* Where the samples dwarf lambda, rounding can cost V its definiteness; a larger diagonal restores
 * it. */
static cb_status factor_gram(cbi_matrix gram, cbi_matrix psi, double lambda) {
    static const double raises[] = {1, 1 + 1e-9};
    for (size_t attempt = 0; attempt < 2; attempt++) {
        cbi_dense_set_identity(gram, lambda);
        cbi_dense_add_square(gram, 1, psi, CBI_PLAIN);
        for (size_t i = 0; i < gram.rows; i++) {
            cbi_matrix_row(gram, i)[i] *= raises[attempt];
        }
        if (cbi_dense_cholesky(gram)) {
            return CB_OK;
        }
    }
    return CBI_FAIL(CB_ERROR_NUMERIC, "the points are too large for this model's dictionary to be "
                                      "redrawn, so scale them or use adapt=on");
}

/* From F = C^-1 Psi: the moment F y, and the marks' widths. */
static void read_samples(builder *build, cbi_matrix projected, double *moment) {
    double lambda = build->draft->settings->lambda, *rewards = build->spare;
    for (size_t i = 0; i < projected.columns; i++) {
        rewards[i] = cbi_matrix_row(build->samples, i)[CBI_SAMPLE_REWARD];
    }
    cbi_zero(rewards + projected.columns, projected.stride - projected.columns);
    cbi_zero(moment, cbi_padded(projected.rows));
    cbi_vector()->row_dots(moment, projected.values, projected.rows, projected.stride, rewards,
                           projected.columns);
    double *energies = build->spare;
    cbi_zero(energies, projected.columns);
    for (size_t j = 0; j < projected.rows; j++) {
        const double *row = cbi_matrix_row(projected, j);
        for (size_t i = 0; i < projected.columns; i++) {
            energies[i] += row[i] * row[i];
        }
    }
    for (size_t i = 0; i < projected.columns; i++) {
        double variance = fmax(build->residuals[i], 0) / lambda + energies[i];
        cbi_matrix_row(build->marks, i)[CBI_MARK_VARIANCE] = fmin(variance, DBL_MAX);
    }
}

static cb_status fit(builder *build) {
    cbi_model *draft = build->draft;
    size_t size = draft->size;
    CBI_TRY(cbi_array_reserve(&build->space->coordinates, 0));
    CBI_TRY(cbi_array_reserve(&build->space->blocks, cbi_matrix_workspace(2 * size + 1, size)));
    double *workspace = build->space->blocks.data;
    cbi_matrix whitener = cbi_matrix_take(&workspace, size, size);
    cbi_matrix gram = cbi_matrix_take(&workspace, size, size);
    cbi_matrix psi = coordinates_of(build, 0, size);
    collect_factor(build, whitener);
    CBI_TRY(factor_gram(gram, psi, draft->settings->lambda));
    cbi_dense_lower_invert(gram);
    cbi_dense_lower_multiply(psi, CBI_LEFT, gram, CBI_PLAIN);
    read_samples(build, psi, workspace);

    cbi_dense_lower_invert(whitener);
    cbi_triangle_pack(&draft->whitener, whitener);
    cbi_dense_lower_multiply(whitener, CBI_LEFT, gram, CBI_PLAIN);
    cbi_triangle_pack(&draft->ridge.factor, whitener);
    cbi_triangle_apply_transposed(&draft->ridge.factor, workspace, draft->ridge.weights.data);
    draft->mass = (double)build->samples.rows;
    return CB_OK;
}

cb_status cbi_draft_build(cbi_model *draft, cbi_matrix samples, cbi_matrix marks,
                          cbi_draft_space *space) {
    builder build = {.draft = draft, .samples = samples, .marks = marks, .space = space};
    CBI_TRY(cbi_model_reserve(draft, 1, 0));
    cbi_model_clear(draft);
    CBI_TRY(list_samples(&build));
    CBI_TRY(pick_atoms(&build));
    return fit(&build);
}

void cbi_draft_space_release(cbi_draft_space *space) {
    cbi_array_release(&space->coordinates);
    cbi_array_release(&space->lists);
    cbi_array_release(&space->blocks);
}

size_t cbi_draft_space_memory(const cbi_draft_space *space) {
    return cbi_array_memory(&space->coordinates) + cbi_array_memory(&space->lists) +
           cbi_array_memory(&space->blocks);
}
