#include "features/sparse_features.h"

#include <math.h>

#include "features/columns.h"
#include "features/constants.h"

/* These shape the keys and the values of saved weights. A vector up to the first length, or a row
 * up to the second, is so many numbers. Knots stand at whole scores up to the third. */
enum { SHORT_VECTOR = 4, SHORT_ROW = 32, LAST_KNOT = 2 };

bool cbi_source_next(const cbi_source *source, size_t *at, cbi_field *field) {
    static const uint64_t names[] = {UINT64_C(0x747865746e6f63), UINT64_C(0x6e6f69746361)};
    if (source->record) {
        return cbi_record_next(source->record, at, field);
    }
    const uint64_t *name = &names[source->of_candidates];
    *field =
        (cbi_field){*name, CBI_FIELD_VECTOR,         source->of_candidates ? 6 : 7, source->length,
                    name,  (const void *)source->row};
    return source->length > 0 && (*at)++ == 1;
}

/* A number has three features and four words; a short vector twelve and seven. */
size_t cbi_source_bound(const cbi_source *source) {
    return 1 + (source->record ? 2 * (size_t)source->record[0] : 3 * source->length);
}

/* Near the usual score, but for a tail that grows as a square root. */
static float standard_score(const cbi_number_scale *scale, double value) {
    double score = scale && scale->spread > 0
                       ? (value - scale->centre) / (CBI_DEVIATION_PER_SPREAD * scale->spread)
                       : 0;
    float bounded = (float)(score > 30 ? 30 : score < -30 ? -30 : score);
    return bounded / sqrtf(1 + 0.25F * fabsf(bounded));
}

static void open_group(cbi_feature_list *list, cbi_group group, cbi_group_kind kind, size_t part) {
    group.key = cbi_value_key(group.key, 8 * part + kind);
    group.kind = kind;
    group.first = list->count;
    list->groups[list->group_count++] = group;
}

static void add(cbi_feature_list *list, uint64_t which, uint64_t token, float value) {
    cbi_group *group = &list->groups[list->group_count - 1];
    list->features[list->count++] =
        (cbi_feature){cbi_value_key(group->key, which), token, value, 0};
    group->count++;
}

static void add_number(cbi_feature_list *list, cbi_group group, size_t part, float score) {
    open_group(list, group, CBI_GROUP_SCORE, part);
    add(list, 0, 0, score);
    float place = (score < -LAST_KNOT  ? -LAST_KNOT
                   : score > LAST_KNOT ? LAST_KNOT
                                       : score) +
                  (float)LAST_KNOT;
    uint64_t knot = cbi_min((size_t)place, 2 * LAST_KNOT - 1);
    open_group(list, group, CBI_GROUP_KNOTS, part);
    add(list, knot, 0, (float)(knot + 1) - place);
    add(list, knot + 1, 0, place - (float)knot);
}

static float score_of(const cbi_field *field, const cbi_number_scale *scales, size_t index) {
    double value = cbi_field_number(field, index);
    return isnan(value) ? 0 : standard_score(scales ? scales + index : NULL, value);
}

static void add_long_vector(cbi_feature_list *list, cbi_group group, const cbi_field *field,
                            const cbi_number_scale *scales) {
    open_group(list, group, CBI_GROUP_VECTOR, 0);
    cbi_feature *restrict features = list->features + list->count;
    const cbi_field own = *field; /* which no store can then be feared to change */
    uint64_t key = list->groups[list->group_count - 1].key;
    float shrink = 1 / sqrtf((float)own.count);
    for (size_t i = 0; i < own.count; i++) {
        features[i] =
            (cbi_feature){cbi_value_key(key, i), 0, shrink * score_of(&own, scales, i), 0};
    }
    list->groups[list->group_count - 1].count = own.count;
    list->count += own.count;
}

static void add_numbers(cbi_feature_list *list, cbi_group group, const cbi_field *field,
                        const cbi_number_scale *scales, bool is_short) {
    for (size_t i = 0; is_short && i < field->count; i++) {
        if (!isnan(cbi_field_number(field, i))) {
            add_number(list, group, i, score_of(field, scales, i));
        }
    }
    if (!is_short) {
        add_long_vector(list, group, field, scales);
    }
}

void cbi_list_features(const cbi_schema *schema, const cbi_source *source, cbi_feature_list *list) {
    *list = (cbi_feature_list){list->features, list->groups, .count = 0};
    open_group(list, (cbi_group){source->of_candidates, .field = CBI_NOWHERE}, CBI_GROUP_CONSTANT,
               1);
    add(list, 0, 0, 1);
    cbi_field field;
    for (size_t at = 1; cbi_source_next(source, &at, &field);) {
        if (!cbi_field_is_present(&field)) {
            continue;
        }
        cbi_known_field *known = NULL;
        uint64_t key = cbi_schema_key(schema, &field, source->of_candidates, &known);
        cbi_group group = {key,
                           .is_sparse = source->record && cbi_field_is_sparse(known, field.type),
                           .is_text = field.type == CBI_FIELD_TEXT,
                           .field = known ? (size_t)(known - schema->fields) : CBI_NOWHERE};
        list->has_sparse |= group.is_sparse;
        if (cbi_is_numeric(field.type)) {
            add_numbers(list, group, &field, known ? schema->scales + known->scales : NULL,
                        field.count <= (source->record ? SHORT_VECTOR : SHORT_ROW));
            continue;
        }
        float value = field.count == 1 ? 1 : 1 / sqrtf((float)field.count);
        open_group(list, group, CBI_GROUP_TOKENS, 0);
        for (size_t i = 0; i < field.count; i++) {
            add(list, field.values[i], field.values[i], value);
        }
    }
}

void cbi_list_inputs(const double *inputs, size_t count, cbi_feature_list *list) {
    *list = (cbi_feature_list){list->features, list->groups, .count = 0};
    for (size_t i = 0; i <= count; i++) {
        open_group(list, (cbi_group){1, .field = CBI_NOWHERE},
                   i == 0 ? CBI_GROUP_CONSTANT : CBI_GROUP_SCORE, 1 + i);
        add(list, 0, 0, i == 0 ? 1 : (float)inputs[i - 1]);
    }
}

void cbi_list_arm(size_t arm, size_t lanes, cbi_feature_list *list) {
    list->features[0] = (cbi_feature){0, .value = 1};
    list->features[1] = (cbi_feature){(arm + 1) / lanes, 0, 1, (uint32_t)((arm + 1) % lanes)};
    list->groups[0] = (cbi_group){0, CBI_GROUP_CONSTANT, false, false, CBI_NOWHERE, 0, 1};
    list->groups[1] = (cbi_group){1, CBI_GROUP_TOKENS, false, false, CBI_NOWHERE, 1, 1};
    list->count = list->group_count = 2;
}
