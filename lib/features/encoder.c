#include "features/encoder.h"

#include <stdlib.h>

cbi_source cbi_context_source(const cbi_shape *shape, const cbi_round *round,
                              const double *values) {
    return (cbi_source){shape->record_context ? cbi_snapshot_record(round->record, 0) : NULL,
                        values, shape->context_dim, false};
}

cbi_source cbi_action_source(const cbi_shape *shape, const cbi_round *round, const double *values) {
    return (cbi_source){shape->record_action ? cbi_snapshot_record(round->offer, round->arm) : NULL,
                        values + shape->context_dim, shape->action_dim, true};
}

cbi_source cbi_offered_source(const cbi_shape *shape, const cbi_offer *offer, size_t arm) {
    return (cbi_source){offer->records ? cbi_snapshot_record(offer->records, arm) : NULL,
                        shape->action_dim > 0 ? offer->points + arm * shape->action_dim : NULL,
                        shape->action_dim, true};
}

size_t cbi_encode(const cbi_schema *schema, const cbi_source *source, size_t position,
                  double *row) {
    size_t width = schema->column_counts[source->of_candidates];
    cbi_copy(row, source->row, source->length);
    return width > 0 ? cbi_columns_encode(schema, source->of_candidates, source->record, position,
                                          row + source->length, width)
                     : 0;
}

static bool is_new(const cbi_schema *schema, const cbi_source *source, const cbi_field *field) {
    return cbi_field_is_present(field) && !cbi_schema_find(schema, field, source->of_candidates);
}

static bool brings_news(const cbi_schema *schema, const cbi_source *source, size_t position,
                        size_t most) {
    cbi_field field;
    for (size_t at = 1; cbi_source_next(source, &at, &field);) {
        if (is_new(schema, source, &field)) {
            return true;
        }
    }
    return cbi_columns_lack(schema, source->of_candidates, source->record, position, most);
}

static cb_status meet_side(cbi_schema *schema, const cbi_source *source, size_t position,
                           size_t most) {
    cbi_field field;
    for (size_t at = 1; cbi_source_next(source, &at, &field);) {
        CBI_TRY(is_new(schema, source, &field)
                    ? cbi_schema_add_field(schema, &field, source->of_candidates)
                    : CB_OK);
    }
    return cbi_columns_assign(schema, source->of_candidates, source->record, position, most);
}

static bool has_columns_of_ids(const cbi_schema *schema) {
    bool found = false;
    for (size_t i = 0; i < schema->field_count; i++) {
        found |= schema->fields[i].is_many && schema->fields[i].values > 0;
    }
    return found;
}

cb_status cbi_schema_meet(const cbi_schema *schema, const cbi_source *sides, size_t position,
                          const size_t *most, bool may_move, cbi_schema_draft *draft) {
    *draft = (cbi_schema_draft){brings_news(schema, &sides[0], position, most[0]) ||
                                    brings_news(schema, &sides[1], position, most[1]),
                                .places = NULL};
    if (!draft->is_needed) {
        return CB_OK;
    }
    cbi_schema *copy = &draft->schema;
    CBI_TRY(cbi_schema_copy(schema, copy));
    CBI_TRY(meet_side(copy, &sides[0], position, most[0]));
    CBI_TRY(meet_side(copy, &sides[1], position, most[1]));
    if (!may_move || !has_columns_of_ids(copy)) {
        return CB_OK;
    }
    size_t of_context = copy->column_counts[0];
    draft->places = cbi_allocate(of_context + copy->column_counts[1], sizeof *draft->places);
    if (!draft->places) {
        return CB_ERROR_MEMORY;
    }
    cbi_schema_compact(copy, draft->places);
    memmove(draft->places + schema->column_counts[0], draft->places + of_context,
            schema->column_counts[1] * sizeof *draft->places);
    return CB_OK;
}

void cbi_schema_draft_release(cbi_schema_draft *draft) {
    cbi_schema_release(&draft->schema);
    free(draft->places);
}

void cbi_schema_count_round(cbi_schema *schema, const cbi_source *sides) {
    for (const cbi_source *source = sides; source < sides + 2; source++) {
        cbi_field field;
        for (size_t at = 1; cbi_source_next(source, &at, &field);) {
            cbi_known_field *known = cbi_schema_find(schema, &field, source->of_candidates);
            if (known && cbi_field_is_present(&field)) {
                known->rounds++;
                cbi_schema_observe(schema, &field, known);
            }
        }
    }
    schema->rounds++;
}
