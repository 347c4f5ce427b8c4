/* Format 2: where trust or nbgd played for each id or word.
 *
 * The old centre of play followed the sparse model's verdicts, and the new one follows hashed
 * columns. It is linear in its features, so it is fitted to the old one at the kept contexts. */
#include "format/version_2_records.h"
#include "gradient/nbgd.h"
#include "gradient/trust.h"

/* The ridge, as a share of a feature's mean sum of squares. It keeps a new id near the rest. */
static const double RIDGE_SHARE = 0.01;

/* A side's centre is its start, plus a unit times the sum of its weights and these features. */
typedef struct centres {
    const cbi_trust *trust; /* one of these two */
    const cbi_nbgd_model *nbgd;
    size_t size, constant; /* the count of features, and the place of that which is always 1 */
    double *weights;       /* a padded row a side */
} centres;

static centres centres_of(const cbi_predictor *predictor) {
    if (strcmp(predictor->algorithm->name, "trust") == 0) {
        const cbi_trust *trust = predictor->state;
        return (centres){trust, NULL, trust->basis.size, trust->basis.atom_count,
                         cbi_trust_function(trust, 0)};
    }
    const cbi_nbgd_model *model = predictor->state;
    return (centres){NULL, model, model->size, model->adapts ? model->size - 1 : SIZE_MAX,
                     model->weights.data};
}

typedef struct fitting {
    const cbi_old_records *old;
    const cbi_schema *schema;
    const cbi_inner *from, *to;
    centres centres;
    cbi_regression regression;
    cbi_matrix moments; /* a row a side */
    double squares;     /* of all the features so far */
    cbi_arena arena;
    cbi_scratch scratch;
} fitting;

static size_t round_workspace(const cbi_inner *inner) {
    return 2 * cbi_padded(cbi_round_length(&inner->learner.predictor.space->shape));
}

/* `row` receives the old columns, and then the action. */
static cb_status ask_old(fitting *self, const cbi_source *source, double *row) {
    const cbi_predictor *predictor = &self->from->learner.predictor;
    size_t width = self->old->dense_width;
    cbi_layout_encode(&self->from->layout, self->schema, source, 0, row);
    CBI_TRY(
        cbi_old_verdicts(self->old, self->schema, predictor->space, source, &self->scratch, row));
    cbi_request request = {row, .scratch = &self->scratch, .action = row + width};
    return predictor->algorithm->choose(predictor, &request, 1);
}

static cb_status add_round(void *object, const cbi_feedback *kept, double time) {
    (void)time;
    fitting *self = object;
    const cb_space *box = self->to->learner.predictor.space;
    cbi_source source = cbi_context_source(&self->old->queue.shape, kept->round, kept->context);
    cbi_arena arena = self->arena;
    double *asked = cbi_arena_take(&arena, round_workspace(self->from));
    double *columns = cbi_arena_take(&arena, box->shape.context_dim);
    double *features = cbi_regression_row(&self->regression);
    CBI_TRY(ask_old(self, &source, asked));
    cbi_layout_encode(&self->to->layout, self->schema, &source, 0, columns);
    if (self->centres.trust) {
        cbi_trust_basis_features(&self->centres.trust->basis, columns, features, arena);
    } else {
        cbi_nbgd_features(self->centres.nbgd, &self->centres.nbgd->scaler, columns,
                          cbi_arena_take(&arena, box->shape.context_dim), features);
    }
    for (size_t j = 0; j < box->shape.action_dim; j++) {
        double offset = (asked[self->old->dense_width + j] - box->start[j]) /
                        (self->centres.trust ? 1 : box->scale[j]);
        offset = isfinite(offset) ? cbi_clamp(offset, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE) : 0;
        cbi_vector()->add_scaled(cbi_matrix_row(self->moments, j), offset, features,
                                 self->centres.size);
    }
    self->squares += cbi_vector()->dot(features, features, self->centres.size);
    cbi_regression_add(&self->regression, 1, 0);
    return CB_OK;
}

static cb_status fit(fitting *self, cbi_scratch *room) {
    size_t size = self->centres.size, sides = self->old->queue.shape.action_dim;
    CBI_TRY(cbi_arena_open(room,
                           cbi_regression_workspace(size) + cbi_matrix_workspace(sides, size) +
                               round_workspace(self->from) + round_workspace(self->to),
                           &self->arena));
    self->regression = cbi_regression_take(&self->arena, size);
    self->moments = cbi_matrix_take(&self->arena, sides, size);
    cbi_zero(self->moments.values, sides * self->moments.stride);
    CBI_TRY(cbi_round_queue_replay(&self->old->queue, add_round, self));
    for (size_t i = 0; i < size; i++) {
        cbi_matrix_row(self->regression.prior, i)[i] =
            i == self->centres.constant ? 0 : RIDGE_SHARE * self->squares / (double)size;
    }
    cbi_regression_solve(&self->regression, self->centres.weights);
    for (size_t j = 0; j < sides; j++) {
        cbi_regression_solve_again(&self->regression, cbi_matrix_row(self->moments, j),
                                   self->centres.weights + j * cbi_padded(size));
    }
    return CB_OK;
}

/* What trust has found safe, and how far either strays from its centre, do not depend on columns.
 */
static cb_status carry_steps(const cbi_learner *from, cbi_learner *to) {
    if (!centres_of(&to->predictor).trust) {
        ((cbi_nbgd_model *)to->predictor.state)->clock =
            ((const cbi_nbgd_model *)from->predictor.state)->clock;
        return CB_OK;
    }
    const cbi_trust *old = from->predictor.state;
    cbi_trust *trust = to->predictor.state;
    cbi_copy(trust->sides.data, old->sides.data, CBI_SIDE_ROWS * old->action_dim);
    cbi_copy(trust->normals.data, old->normals.data, CBI_FENCES * old->action_dim);
    memcpy(trust->fences, old->fences, sizeof old->fences);
    trust->experience = old->experience;
    return cbi_trust_refit_now(to);
}

cb_status cbi_carry_old_centres(const cbi_old_records *old, const cbi_inner *from,
                                cbi_encoded *model) {
    CBI_TRY(carry_steps(&from->learner, &model->inner->learner));
    fitting self = {old, &model->schema, from, model->inner,
                    .centres = centres_of(&model->inner->learner.predictor)};
    cbi_scratch room = {0};
    cb_status status = old->queue.count > 0 ? fit(&self, &room) : CB_OK;
    cbi_scratch_release(&room);
    cbi_scratch_release(&self.scratch);
    return status;
}
