/* Choosing the features of a fit. Capacity follows the freedom that the last fit used, within what
 * the samples can support and what memory allows. */
#include <stdlib.h>

#include "algebra/order.h"
#include "algebra/small.h"
#include "engine/fit.h"
#include "engine/variances.h"

/* The kernels' lengths, in typical norms of a point. A Matern kernel's variance sets its smoothing,
 * so no length is learned. The shared term is the larger, and a long length fits its smooth part
 * with fewer atoms. A long one makes the effects of knobs nearly add up. */
static const double SHARED_LENGTH = 1.7, EFFECT_LENGTH = 1.25, ACTION_LENGTH = 1.1,
                    KNOBS_LENGTH = 2;

/* Before it has used any freedom, the effect's kernel has so many atoms, as has the shared one and
 * that of the action alone. */
static const double FEWEST_ATOMS = 32, FEWEST_SHARED_ATOMS = 20, FEWEST_ACTION_ATOMS = 12;

/* The shared term is the same for every action, so more atoms than this would change few choices.
 */
static const double MOST_SHARED_ATOMS = 160;

/* A kernel gains the first count for each degree of freedom that it used, up to the second times
 * the root of the rounds. */
static const double ATOMS_PER_FREEDOM = 2.5, ATOMS_PER_ROOT_ROUND = 5;

/* And this many for each column that has no slope of its own. */
static const double ATOMS_PER_COLUMN = 0.3;

/* They also double while this share of noise is found to hide a pattern, and the kernel is then so
 * many times as short. */
static const double SUSPECT_NOISE = 0.6, CLOSER = 4;

/* Its atoms grow by at most this factor a fit. */
static const double MOST_GROWTH = 1.8;

/* The shared term has all its room where the share of noise, or its root, is 1 over the first
 * number. It always has the second share. */
static const double SHARED_NOISE = 1.5, LEAST_SHARED_ROOM = 0.1;

/* All arms' factors hold about so many values at most. */
static const double MOST_FACTOR_VALUES = 4e6;

/* Columns that have a slope; and products of a column and an input of the action. */
#define MOST_SLOPES ((size_t)64)
#define MOST_CROSSES ((size_t)208)

/* A search among knobs scores dozens of settings a round. More atoms than this gain little. */
static const double MOST_KNOB_ATOMS = 96;

/* Knobs are multiplied in pairs, where they have at most so many inputs. */
enum { MOST_PAIRED = 12 };

/* Drawing atoms: the share of draws that ignore the errors; the draws for each atom wanted; and the
 * share of the usual squared distance to the nearest atom below which a draw adds little. */
static const double EVEN_SHARE = 0.02, CROWDED_SHARE = 0.5;
enum { DRAWS_PER_ATOM = 4 };

/* In a joint kernel one atom of so many takes an action from all over the space. */
enum { ATOMS_PER_FAR_ACTION = 4 };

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

static double nearest_atom(const cbi_cloud *atoms, const double *point, double *squares) {
    double nearest = 1;
    cbi_vector()->cloud_distances(squares, atoms->coordinates.data, atoms->count, point,
                                  atoms->dim);
    for (size_t j = 0; j < atoms->count; j++) {
        nearest = squares[j] < nearest ? squares[j] : nearest;
    }
    return nearest;
}

static void note_origin(const cbi_fit *fit, size_t arm, const double *context,
                        const double *action) {
    const cbi_kernel_model *model = fit->model;
    size_t index = model->bases[0].kernels[0].atoms.count + model->bases[1].kernels[0].atoms.count;
    size_t columns = model->inputs[CBI_CONTEXT].scaler.dim;
    double *origin = model->origins.data + index * cbi_origin_width(model);
    origin[0] = (double)arm;
    cbi_copy(origin + 1, context, columns);
    cbi_copy(origin + 1 + columns, action, model->inputs[CBI_ACTION].scaler.dim);
}

/* Atoms are samples, drawn mostly where the last model erred. The draws follow the golden ratio,
 * and one that is much nearer to an atom than draws usually are is passed over. */
static void draw_atoms(const cbi_fit *fit, cbi_atom_kernel *kernel, size_t wanted,
                       cbi_arena arena) {
    size_t count = fit->samples.count, context = fit->model->inputs[CBI_CONTEXT].dim;
    double *totals = cbi_arena_take(&arena, count), *squares = cbi_arena_take(&arena, wanted);
    double *inputs = cbi_arena_take(&arena, fit->inputs.columns);
    double *point = cbi_arena_take(&arena, kernel->atoms.dim), total = 0, share = 0, usual = 0;
    for (size_t i = 0; i < count; i++) {
        const cbi_sample *sample = &fit->samples.items[i];
        double error = fmin(fabs(cbi_response_pull(sample->at, sample->target)), 10);
        totals[i] = total += sqrt(sample->weight) * error + 1e-30;
    }
    for (size_t i = 0; i < count; i++) {
        totals[i] += EVEN_SHARE * total * (double)(i + 1) / (double)count;
    }
    for (size_t tried = 0; tried < DRAWS_PER_ATOM * wanted && kernel->atoms.count < wanted;
         tried++) {
        share = fmod(share + 0.6180339887498949, 1);
        size_t drawn = find_share(totals, count, share);
        const cbi_sample *sample = &fit->samples.items[drawn];
        const double *action = sample->sides[CBI_ACTION];
        cbi_copy(inputs, cbi_matrix_row(fit->inputs, drawn), fit->inputs.stride);
        if (kernel->atoms.dim > context && fit->actions.rows > 0 &&
            tried % ATOMS_PER_FAR_ACTION == 0) {
            size_t far = tried / ATOMS_PER_FAR_ACTION % fit->actions.rows;
            cbi_copy(inputs + context, cbi_matrix_row(fit->actions, far), fit->actions.columns);
            action = fit->action_rows[far];
        }
        cbi_atom_kernel_project(kernel, inputs, point);
        double nearest = nearest_atom(&kernel->atoms, point, squares);
        usual += (nearest - usual) / 8;
        if (nearest > CROWDED_SHARE * usual + 1e-6) {
            note_origin(fit, sample->arm, sample->sides[CBI_CONTEXT], action);
            cbi_cloud_append(&kernel->atoms, point);
        }
    }
}

static size_t affordable(const cbi_fit *fit, size_t term) {
    size_t factors = term == CBI_SHARED || fit->model->is_joint ? 1 : fit->plan.live_arms;
    return (size_t)sqrt(MOST_FACTOR_VALUES / (double)cbi_max(factors, 1));
}

static size_t allowed_atoms(const cbi_fit *fit, size_t term, size_t wanted) {
    return cbi_min(cbi_min(wanted, affordable(fit, term)), fit->plan.most_atoms);
}

/* Where the context decides which action succeeds, a term that all share has little to explain. */
static double share_of_room(const cbi_fit *fit, size_t term) {
    bool is_labelled = fit->last && fit->plan.is_binary && fit->model->tilt == 0;
    return term == CBI_SHARED && is_labelled
               ? fmin(LEAST_SHARED_ROOM + SHARED_NOISE * fit->last->noise_share, 1)
               : 1;
}

/* The atoms that the choices can use. The shared term changes them only through the noise. */
static double useful_atoms(const cbi_fit *fit, size_t term) {
    const cbi_kernel_model *last = fit->last;
    double of_effect = (double)last->bases[CBI_EFFECT].kernels[0].atoms.count;
    if (term == CBI_SHARED) {
        return fmin(fmax(of_effect, SHARED_NOISE * MOST_SHARED_ATOMS * sqrt(last->noise_share)),
                    MOST_SHARED_ATOMS);
    }
    if (fit->plan.has_knobs) {
        return MOST_KNOB_ATOMS;
    }
    return last->spare_share > 0 ? (1 - last->spare_share) * of_effect
                                 : MOST_GROWTH * fmax(of_effect, FEWEST_ATOMS);
}

static size_t count_atoms(const cbi_fit *fit, size_t term, size_t kernel) {
    double freedom = fit->last ? fit->last->bases[term].freedom[kernel] : 0;
    double beyond = fmax((double)fit->model->inputs[CBI_CONTEXT].dim - (double)MOST_SLOPES, 0);
    double fewest = kernel > 0           ? FEWEST_ACTION_ATOMS
                    : term == CBI_SHARED ? FEWEST_SHARED_ATOMS * sqrt(share_of_room(fit, term))
                                         : FEWEST_ATOMS + ATOMS_PER_COLUMN * beyond;
    double earned = fewest + ATOMS_PER_FREEDOM * freedom;
    if (kernel == 0) {
        earned = fit->last ? fmin(earned, fmax(useful_atoms(fit, term), fewest)) : earned;
        earned = fmin(earned,
                      fmin(ATOMS_PER_ROOT_ROUND * sqrt(fit->rounds), (double)fit->samples.count));
    }
    return allowed_atoms(fit, term, (size_t)earned);
}

/* Where most of the rewards pass for noise and are not, the effect looks closer. */
static cb_status look_closer(const cbi_fit *fit, cbi_atom_kernel *kernel, size_t *wanted) {
    const cbi_kernel_model *last = fit->last;
    bool has_missed = false;
    CBI_TRY(last && last->noise_share > SUSPECT_NOISE && kernel->atoms.dim <= MOST_SLOPES
                ? cbi_misfit(fit, kernel, &has_missed)
                : CB_OK);
    if (has_missed) {
        size_t more = cbi_max(2 * last->bases[CBI_EFFECT].kernels[0].atoms.count, *wanted);
        *wanted = allowed_atoms(fit, CBI_EFFECT, more);
        cbi_matrix projection = cbi_atom_kernel_projection(kernel);
        cbi_vector()->scale(projection.values, CLOSER, projection.values,
                            projection.rows * projection.stride);
    }
    return CB_OK;
}

static cb_status design_kernel(const cbi_fit *fit, size_t term, cbi_scratch *scratch) {
    cbi_kernel_model *model = fit->model;
    cbi_atom_kernel *kernel = &model->bases[term].kernels[0];
    size_t context = model->inputs[CBI_CONTEXT].dim, wanted = count_atoms(fit, term, 0);
    size_t dim = term == CBI_SHARED ? context : cbi_input_count(model);
    if ((context == 0 && dim <= CBI_MOST_SIDES) || wanted == 0) {
        return CB_OK;
    }
    cbi_arena arena;
    CBI_TRY(
        cbi_metric(fit, term, 0, dim, term == CBI_SHARED ? SHARED_LENGTH : EFFECT_LENGTH, kernel));
    CBI_TRY(term == CBI_EFFECT ? look_closer(fit, kernel, &wanted) : CB_OK);
    size_t origins = model->bases[CBI_SHARED].kernels[0].atoms.count + wanted;
    CBI_TRY(cbi_array_reserve(&model->origins, origins * cbi_origin_width(model)));
    CBI_TRY(cbi_cloud_reserve(&kernel->atoms, wanted));
    CBI_TRY(cbi_arena_open(
        scratch, cbi_padded(fit->samples.count) + cbi_padded(wanted) + 2 * fit->inputs.stride,
        &arena));
    draw_atoms(fit, kernel, wanted, arena);
    return CB_OK;
}

/* Its atoms span the space, so that an action far from those played is known to be unknown. */
static cb_status design_action_kernel(const cbi_fit *fit, cbi_scratch *scratch) {
    cbi_atom_kernel *kernel = &fit->model->bases[CBI_EFFECT].kernels[1];
    size_t first = fit->model->inputs[CBI_CONTEXT].dim, dim = fit->actions.columns;
    size_t wanted = count_atoms(fit, CBI_EFFECT, 1) + (dim > 1 ? (size_t)FEWEST_ACTION_ATOMS : 0);
    wanted = cbi_min(cbi_min(wanted, fit->actions.rows), fit->plan.most_atoms);
    if (wanted == 0) {
        return CB_OK;
    }
    cbi_arena arena;
    CBI_TRY(cbi_metric(fit, CBI_EFFECT, first, dim,
                       fit->plan.has_knobs ? KNOBS_LENGTH : ACTION_LENGTH, kernel));
    CBI_TRY(cbi_cloud_reserve(&kernel->atoms, wanted));
    CBI_TRY(cbi_arena_open(scratch, 2 * fit->inputs.stride, &arena));
    double *inputs = cbi_matrix_take_zeros(&arena, 1, fit->inputs.columns).values;
    double *point = cbi_arena_take(&arena, dim);
    for (size_t i = 0; i < wanted; i++) {
        cbi_copy(inputs + first, cbi_matrix_row(fit->actions, i), dim);
        cbi_atom_kernel_project(kernel, inputs, point);
        cbi_cloud_append(&kernel->atoms, point);
    }
    return CB_OK;
}

/* The least of the highest `room` values. */
static double find_bar(const double *values, size_t count, size_t room, cbi_arena arena) {
    if (room >= count || room == 0) {
        return -INFINITY;
    }
    double *sorted = cbi_arena_take(&arena, count);
    cbi_copy(sorted, values, count);
    return cbi_value_of_rank(sorted, count, count - room);
}

static void add_product(cbi_basis *basis, size_t first, size_t second, size_t prior) {
    basis->products[basis->product_count++] = (cbi_factor_pair){first, second, prior};
}

static cb_status design_products(const cbi_fit *fit, size_t term, cbi_scratch *scratch) {
    cbi_kernel_model *model = fit->model;
    cbi_basis *basis = &model->bases[term];
    const cbi_input *context = &model->inputs[CBI_CONTEXT];
    size_t one = cbi_input_count(model), actions = one - context->dim;
    bool is_crossed = term == CBI_EFFECT && model->is_joint;
    size_t room = !is_crossed    ? cbi_min(MOST_SLOPES, affordable(fit, term))
                  : actions == 0 ? 0
                                 : cbi_min(MOST_CROSSES / actions, MOST_SLOPES);
    room = cbi_min(room, (size_t)ceil(share_of_room(fit, term) * (double)MOST_SLOPES));
    room = cbi_min(room, context->dim);
    bool has_pairs = fit->plan.has_knobs && actions <= MOST_PAIRED;
    cbi_arena arena;
    CBI_TRY(cbi_basis_reserve(basis, (room + 1 + (has_pairs ? actions : 0)) * (actions + 1),
                              CBI_PRIOR_COLUMNS + context->scaler.dim));
    CBI_TRY(cbi_arena_open(scratch, context->dim, &arena));
    const double *evidence = cbi_matrix_row(fit->evidence, term);
    double least = find_bar(evidence, context->dim, room, arena);
    for (size_t j = 0; j < context->dim && room > 0; j++) {
        size_t prior =
            CBI_PRIOR_COLUMNS + (cbi_input_is_projected(context) || !fit->plan.learns_columns
                                     ? 0
                                     : context->columns[j]);
        for (size_t partner = is_crossed ? context->dim : one;
             evidence[j] >= least && partner < one + !is_crossed; partner++) {
            add_product(basis, j, partner, prior);
        }
        room -= evidence[j] >= least;
    }
    for (size_t j = context->dim; is_crossed && j < one; j++) {
        for (size_t partner = has_pairs ? j : one; partner <= one; partner++) {
            add_product(basis, j, partner, CBI_PRIOR_ACTION);
        }
    }
    if (!is_crossed || actions == 0) {
        add_product(basis, one, one, CBI_PRIOR_CONSTANT);
    }
    cbi_variances_start(model, fit->last, term);
    return CB_OK;
}

cb_status cbi_design(cbi_fit *fit) {
    cbi_scratch scratch = {0};
    cb_status status = design_action_kernel(fit, &scratch);
    for (size_t term = 0; term < CBI_TERMS && status == CB_OK; term++) {
        status = design_kernel(fit, term, &scratch);
        status = status == CB_OK ? design_products(fit, term, &scratch) : status;
    }
    cbi_scratch_release(&scratch);
    return status;
}
