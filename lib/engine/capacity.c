/* Whether the effect's atoms are worth their time: what the later half of them adds to the choices.
 *
 * With T the factor of the weights' covariance, the weights are T'y, and entry i of y is what
 * feature i adds to those before it. So the fit without some atoms is about T'y with their entries
 * at 0. What its choices lose, by the whole model's means, is what the host can expect to lose. */
#include "algebra/small.h"
#include "engine/contest.h"

/* Contexts at which the choices are compared, and in a joint model. */
enum { COMPARED_CONTEXTS = 256, COMPARED_JOINTLY = 64 };

/* The atoms may grow while their later half earns this share of what is at stake, or with rewards
 * of two values the second. */
static const double WORTHWHILE_SHARE = 0.04, WORTHWHILE_BINARY_SHARE = 0.02;

/* Below that, the next fit's atoms over this one's follow this power of the share earned, but are
 * at least the second share. */
static const double SHRINKING_POWER = 0.2, LEAST_KEPT = 0.7;

/* The part of the weights that the features from `first` to `end` add. */
static void find_part(const cbi_ridge *whole, size_t first, size_t end, double *part,
                      cbi_arena arena) {
    size_t size = whole->factor.size;
    double *entries = cbi_matrix_take_zeros(&arena, 1, size).values;
    cbi_copy(entries + first, whole->weights.data + first, size - first);
    for (size_t i = size; i-- > first;) {
        double diagonal = cbi_triangle_at(&whole->factor, i, i);
        entries[i] = diagonal > 0 ? entries[i] / diagonal : 0;
        for (size_t j = first; j < i; j++) {
            entries[j] -= entries[i] * cbi_triangle_at(&whole->factor, i, j);
        }
    }
    cbi_zero(entries + end, size - end);
    cbi_triangle_apply_transposed(&whole->factor, entries, part);
}

cb_status cbi_capacity(cbi_fit *fit) {
    cbi_kernel_model *model = fit->model;
    const cbi_basis *effect = &model->bases[CBI_EFFECT];
    size_t atoms = effect->kernels[0].atoms.count, size = cbi_basis_size(effect);
    size_t first = model->is_joint ? cbi_effect_place(model) : 0;
    size_t rows = model->is_joint ? 1 : model->arm_count;
    /* The best of a vast space are not among the few actions that are compared. */
    if (atoms == 0 || model->is_vast) {
        return CB_OK;
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(
        &scratch, cbi_matrix_workspace(rows + 1, first + size) + cbi_kernel_model_workspace(model),
        &arena));
    cbi_matrix parts = cbi_matrix_take_zeros(&arena, rows, first + size);
    for (size_t i = 0; i < rows; i++) {
        if (cbi_effect_weights(model, i)) {
            find_part(model->is_joint ? &model->common : &model->arms[i].posterior,
                      first + atoms / 2, first + atoms, cbi_matrix_row(parts, i), arena);
        }
    }
    cbi_contest contest =
        cbi_contest_of(fit, model->is_joint ? COMPARED_JOINTLY : COMPARED_CONTEXTS,
                       cbi_matrix_block(parts, 0, first, rows, size), arena);
    cbi_scratch_release(&scratch);
    /* Where the best action nearly always succeeds, its few failures are what is left to gain. */
    double worthwhile = fit->plan.is_binary
                            ? WORTHWHILE_BINARY_SHARE * fmin(contest.lead, 1 - contest.best)
                            : WORTHWHILE_SHARE * contest.lead;
    double earned = contest.loss / (worthwhile + 1e-100);
    model->spare_share = earned >= 1 ? 0 : 1 - fmax(pow(earned, SHRINKING_POWER), LEAST_KEPT);
    return CB_OK;
}
