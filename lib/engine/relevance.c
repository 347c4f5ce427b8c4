/* Looking inside the engine: its atoms, and how much each column and field matters. */
#include <stdlib.h>

#include "engine/estimator.h"

static const cbi_kernel_model *model_of(const cbi_predictor *predictor) {
    return &((const cbi_estimator *)predictor->state)->fitted.model;
}

/* `sides` has a row for each side's columns; the action's may be NULL. */
static void credit_all(const cbi_kernel_model *model, double *const *sides) {
    size_t of_context = model->inputs[CBI_CONTEXT].scaler.dim;
    cbi_copy(sides[CBI_CONTEXT], model->importance.data, of_context);
    if (sides[CBI_ACTION]) {
        cbi_copy(sides[CBI_ACTION], model->importance.data + of_context,
                 model->inputs[CBI_ACTION].scaler.dim);
    }
}

/* The squares average 1, which is also what a constant column gets. */
static void relevance(const cbi_predictor *predictor, double *weights) {
    const cbi_kernel_model *model = model_of(predictor);
    size_t dim = predictor->space->shape.context_dim;
    bool learns = cbi_option_integer(predictor->options, CBI_OPT_RELEVANCE) == CBI_ON;
    double total = 0, count = 0;
    cbi_zero(weights, dim);
    credit_all(model, (double *const[]){weights, NULL});
    for (size_t j = 0; j < dim; j++) {
        total += weights[j];
        count += weights[j] > 0;
    }
    for (size_t j = 0; j < dim; j++) {
        weights[j] = learns && weights[j] > 0 ? sqrt(weights[j] * count / total) : 1;
    }
}

static size_t dictionary_size(const cbi_predictor *predictor) {
    const cbi_basis *bases = model_of(predictor)->bases;
    return bases[CBI_SHARED].kernels[0].atoms.count + bases[CBI_EFFECT].kernels[0].atoms.count;
}

static cb_status dictionary_atom(const cbi_predictor *predictor, size_t index, size_t *arm,
                                 double *values) {
    const cbi_kernel_model *model = model_of(predictor);
    const cbi_shape *shape = &predictor->space->shape;
    if (cbi_has_records(shape) || predictor->space->knobs) {
        return cbi_unsupported(predictor, "a dictionary of records or of knobs");
    }
    if (index >= dictionary_size(predictor)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the dictionary has %zu atoms", index,
                        dictionary_size(predictor));
    }
    const double *origin = model->origins.data + index * cbi_origin_width(model);
    *arm =
        model->is_joint ? SIZE_MAX : (size_t)cbi_clamp(origin[0], 0, (double)model->arm_count - 1);
    cbi_copy(values, origin + 1, cbi_origin_width(model) - 1);
    return CB_OK;
}

static cb_status effective_dimension(const cbi_predictor *predictor, double *value) {
    *value = model_of(predictor)->freedom;
    return CB_OK;
}

static size_t field_count(const cbi_predictor *predictor) {
    return ((const cbi_estimator *)predictor->state)->schema.field_count;
}

static void share_columns(const cbi_estimator *estimator, double *const *sides, double *shares) {
    const cbi_schema *schema = &estimator->schema;
    const size_t own[] = {estimator->shape.context_dim, estimator->shape.action_dim};
    const bool is_record[] = {estimator->shape.record_context, estimator->shape.record_action};
    for (const cbi_known_value *value = schema->values;
         value < schema->values + schema->value_count; value++) {
        size_t side = schema->fields[value->field].of_candidates;
        shares[value->field] += sides[side][own[side] + value->column];
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        const cbi_known_field *field = &schema->fields[i];
        size_t side = field->of_candidates;
        const double *given = sides[side] + own[side];
        for (size_t j = 0; j < field->length; j++) {
            shares[i] += field->column != CBI_NOWHERE        ? given[field->column + j]
                         : !is_record[side] && j < own[side] ? sides[side][j]
                                                             : 0;
        }
        shares[i] += field->flag != CBI_NOWHERE ? given[field->flag] : 0;
        shares[i] += fmax(field->squared_part - field->part * field->part, 0);
    }
}

static cb_status find_share(const cbi_estimator *estimator, size_t index, double *share) {
    const cbi_schema *schema = &estimator->schema;
    size_t count = schema->field_count,
           context = cbi_encoded_width(schema, &estimator->shape, false);
    double total = 0;
    double *shares = cbi_allocate(
        count + context + cbi_encoded_width(schema, &estimator->shape, true), sizeof *shares);
    if (!shares) {
        return CB_ERROR_MEMORY;
    }
    double *const sides[] = {shares + count, shares + count + context};
    credit_all(&estimator->fitted.model, sides);
    share_columns(estimator, sides, shares);
    for (size_t i = 0; i < count; i++) {
        total += shares[i];
    }
    *share = total > 0 && isfinite(total) ? shares[index] / total : 0;
    free(shares);
    return CB_OK;
}

static cb_status field(const cbi_predictor *predictor, size_t index, const char **name,
                       bool *of_candidates, double *share) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_known_field *known = &estimator->schema.fields[index];
    *name = estimator->schema.names + known->name;
    *of_candidates = known->of_candidates;
    return share ? find_share(estimator, index, share) : CB_OK;
}

const cbi_inspect_ops cbi_estimator_inspection = {
    relevance, dictionary_size, dictionary_atom, effective_dimension, field_count, field};
