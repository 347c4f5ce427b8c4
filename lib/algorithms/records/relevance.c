/* Which fields matter: the variance, over contexts and candidates on offer, of each field's part in
 * the estimate. A pair's part counts for both its fields. The dense model's part is divided among
 * its fields by the relevance of their columns. Later rounds weigh more. */
#include <math.h>
#include <stdlib.h>

#include "algorithms/records/records.h"

/* A field's groups stand together. */
static void note_fields(double *sums, const cbi_feature_list *list, const double *parts,
                        double weight, double unit) {
    double part = 0;
    for (size_t i = 1; i < list->group_count; i++) {
        size_t field = list->groups[i].field;
        part += unit * parts[i];
        if (i + 1 < list->group_count && list->groups[i + 1].field == field) {
            continue;
        }
        if (field != CBI_NOWHERE) {
            sums[CBI_PART_SUMS * (1 + field) + 1] += weight * part;
            sums[CBI_PART_SUMS * (1 + field) + 2] += weight * part * part;
        }
        part = 0;
    }
}

void cbi_records_note_parts(cbi_records *self, const cbi_records_view *view,
                            cbi_sparse_round round) {
    cbi_arena arena = view->arena;
    double mean = 0, width = 0, *sums = self->parts.data;
    double weight = (double)self->schema.rounds + 1;
    round.context_parts = cbi_arena_take(&arena, view->context.group_count);
    round.candidate_parts = cbi_arena_take(&arena, view->candidate.group_count);
    cbi_zero(round.context_parts, view->context.group_count);
    cbi_zero(round.candidate_parts, view->candidate.group_count);
    cbi_sparse_predict(&self->sparse, &round, &mean, &width);
    note_fields(sums, &view->context, round.context_parts, weight, self->sparse.unit);
    note_fields(sums, &view->candidate, round.candidate_parts, weight, self->sparse.unit);
    double part = isnan(round.dense) ? 0 : self->sparse.trust * (round.dense - self->sparse.centre);
    sums[0] += weight;
    sums[1] += weight * part;
    sums[2] += weight * part * part;
}

static double variance_of(const cbi_records *self, size_t index) {
    const double *sums = self->parts.data + CBI_PART_SUMS * index;
    double total = self->parts.data[0];
    return total > 0 ? fmax(sums[2] / total - pow(sums[1] / total, 2), 0) : 0;
}

/* Adds each field's share of the dense model's part. `weights` has room for its context. */
static void share_dense_part(const cbi_records *self, double *weights, double *shares) {
    const cbi_schema *schema = &self->schema;
    const cbi_predictor *dense = &self->dense->learner.predictor;
    double total = 0, part = self->parts.data[0] > 0 ? variance_of(self, 0) : 1;
    dense->algorithm->inspect->relevance(dense, weights);
    for (size_t i = 0; i < schema->column_count; i++) {
        weights[i] = i == schema->position_column ? 0 : weights[i] * weights[i];
        total += weights[i];
    }
    double scale = total > 0 ? part / total : 0;
    for (size_t i = 0; i < schema->value_count; i++) {
        shares[schema->values[i].field] += scale * weights[schema->values[i].column];
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        const cbi_known_field *field = &schema->fields[i];
        for (size_t j = 0; field->column != CBI_NOWHERE && j < field->length; j++) {
            shares[i] += scale * weights[field->column + j];
        }
        shares[i] += field->flag != CBI_NOWHERE ? scale * weights[field->flag] : 0;
    }
}

static cb_status find_share(const cbi_predictor *predictor, size_t index, double *share) {
    const cbi_records *self = predictor->state;
    size_t count = self->schema.field_count;
    double total = 0;
    double *shares = cbi_allocate(count + cbi_dense_row_length(self->dense), sizeof *shares);
    if (!shares) {
        return CB_ERROR_MEMORY;
    }
    const cbi_inspect_ops *inspect =
        self->dense ? self->dense->learner.predictor.algorithm->inspect : NULL;
    if (inspect && inspect->relevance && !cbi_is_continuous(&predictor->space->shape)) {
        share_dense_part(self, shares + count, shares);
    }
    for (size_t i = 0; i < count; i++) {
        shares[i] += variance_of(self, 1 + i);
        total += shares[i];
    }
    *share = total > 0 && isfinite(total) ? shares[index] / total : 0;
    free(shares);
    return CB_OK;
}

size_t cbi_records_field_count(const cbi_predictor *predictor) {
    return ((const cbi_records *)predictor->state)->schema.field_count;
}

cb_status cbi_records_field(const cbi_predictor *predictor, size_t index, const char **name,
                            bool *of_candidates, double *relevance) {
    const cbi_schema *schema = &((const cbi_records *)predictor->state)->schema;
    *name = schema->names + schema->fields[index].name;
    *of_candidates = schema->fields[index].of_candidates;
    return relevance ? find_share(predictor, index, relevance) : CB_OK;
}
