/* A side of a round as the inner learner's columns. */
#include <math.h>
#include <string.h>

#include "policy/encoded.h"

/* Columns kept free for later fields. They make rebuilds rare, and are all that such fields can get
 * once the queue no longer holds every round. */
#define SPARE_COLUMNS ((size_t)8)

/* One more is kept free for each so many in use. */
#define COLUMNS_PER_SPARE ((size_t)8)

/* The block for a side's ids and words. A round may cost the square of the columns. */
#define HASHED_COLUMNS ((size_t)256)

/* The block where two records' columns are crossed, so that a round costs their fourth power. */
#define CROSSED_HASHED_COLUMNS ((size_t)16)

/* Each id or word goes to so many of them, so that two which share one still differ. Saved models
 * depend on it. */
enum { PLACES_PER_TOKEN = 2 };

/* Numbers that have no columns after so many rounds have found no room. */
enum { CROWDED_OUT_ROUNDS = 8 };

bool cbi_needs_hashing(const cbi_schema *schema, bool of_candidates) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const cbi_known_field *field = &schema->fields[i];
        if (field->of_candidates == of_candidates && cbi_field_is_sparse(field, field->type) &&
            (field->length == 0 || field->rounds >= CROWDED_OUT_ROUNDS)) {
            return true;
        }
    }
    return false;
}

cbi_layout cbi_layout_for(const cbi_predictor *outer, const cbi_schema *schema) {
    const cbi_shape *shape = &outer->space->shape;
    bool crosses = shape->record_context && shape->record_action &&
                   outer->algorithm->crosses_sides &&
                   cbi_option_integer(outer->options, CBI_OPT_ADAPT) == CBI_ON;
    size_t block = crosses ? CROSSED_HASHED_COLUMNS : HASHED_COLUMNS;
    cbi_layout layout = {.shuns_hashing = cbi_encoded_inner(outer)->reads_records};
    for (size_t side = 0; side < 2; side++) {
        size_t count = schema->column_counts[side];
        if (side == 0 ? shape->record_context : shape->record_action) {
            layout.hashed[side] =
                !layout.shuns_hashing && cbi_needs_hashing(schema, side) ? block : 0;
            layout.widths[side] =
                count + SPARE_COLUMNS + count / COLUMNS_PER_SPARE + layout.hashed[side];
        }
    }
    return layout;
}

/* The sign makes tokens that collide cancel on average (Weinberger and others, 2009). */
static void add_hashed(double *block, size_t width, uint64_t key, double value) {
    for (uint64_t place = 0; place < PLACES_PER_TOKEN; place++) {
        uint64_t bits = cbi_value_key(key, place);
        block[(bits >> 1) % width] += bits & 1 ? value : -value;
    }
}

static void hash_field(const cbi_schema *schema, const cbi_field *field, bool of_candidates,
                       double *block, size_t width) {
    cbi_known_field *known = NULL;
    uint64_t key = cbi_schema_key(schema, field, of_candidates, &known);
    double size = 1 / sqrt((double)(PLACES_PER_TOKEN * field->count));
    for (size_t i = 0; cbi_field_is_sparse(known, field->type) && i < field->count; i++) {
        if (!cbi_is_numeric(field->type)) {
            bool has_column =
                known && cbi_schema_column(schema, known, field->values[i]) != CBI_NOWHERE;
            add_hashed(block, width, cbi_value_key(key, field->values[i]), has_column ? 0 : size);
        } else if (known && !isnan(cbi_field_number(field, i))) {
            const cbi_number_scale *scale = &schema->scales[known->scales + i];
            double gap = cbi_field_number(field, i) - scale->centre;
            add_hashed(block, width, cbi_value_key(key, i),
                       scale->spread > 0 ? size * asinh(cbi_clamp(gap / scale->spread, -1e9, 1e9))
                                         : 0);
        }
    }
}

void cbi_layout_encode(const cbi_layout *layout, const cbi_schema *schema, const cbi_source *source,
                       size_t position, double *row) {
    size_t width = layout->widths[source->of_candidates];
    size_t hashed = layout->hashed[source->of_candidates];
    if (!source->record) {
        cbi_copy(row, source->row, source->length);
        return;
    }
    cbi_zero(row, width);
    cbi_encode(schema, source, position, row);
    cbi_field field;
    for (size_t at = 1; hashed > 0 && cbi_record_next(source->record, &at, &field);) {
        if (cbi_field_is_present(&field)) {
            hash_field(schema, &field, source->of_candidates, row + width - hashed, hashed);
        }
    }
}

size_t cbi_inner_summary_workspace(const cbi_inner *inner, const cbi_source *context) {
    size_t sides = inner->learner.predictor.space->shape.action_dim;
    return inner->summary_width > 0 ? cbi_summary_round_workspace(context, sides) : 0;
}

cbi_summary_round cbi_inner_summarise(const cbi_inner *inner, const cbi_schema *schema,
                                      const cbi_source *context, const double *action, double *row,
                                      cbi_arena arena) {
    if (inner->summary_width == 0) {
        return (cbi_summary_round){0};
    }
    size_t sides = inner->learner.predictor.space->shape.action_dim;
    cbi_summary_round round = cbi_summary_round_of(schema, context, action, sides, arena);
    cbi_id_summary_read(&inner->summary, &round, inner->summary_width,
                        row + inner->layout.widths[0]);
    return round;
}

cbi_feedback cbi_inner_feedback(const cbi_inner *inner, const cbi_schema *schema,
                                const cbi_shape *shape, const cbi_feedback *outer, cbi_round *round,
                                double *row) {
    const cbi_shape *own = &inner->learner.predictor.space->shape;
    cbi_source context = cbi_context_source(shape, outer->round, outer->context);
    cbi_source action = cbi_action_source(shape, outer->round, outer->context);
    cbi_layout_encode(&inner->layout, schema, &context, outer->round->position, row);
    cbi_layout_encode(&inner->layout, schema, &action, 0, row + own->context_dim);
    cbi_copy(row + own->context_dim + own->action_dim,
             outer->context + shape->context_dim + shape->action_dim, cbi_trace_length(shape));
    *round = *outer->round;
    round->record = NULL;
    round->offer = shape->record_action ? NULL : round->offer;
    cbi_feedback feedback = *outer;
    feedback.round = round;
    feedback.context = row;
    return feedback;
}
