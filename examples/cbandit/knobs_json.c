#include "knobs_json.h"

#include <math.h>

#include "support/program.h"

static const char *const kind_names[] = {[CB_KNOB_CHOICE] = "choice",
                                         [CB_KNOB_LEVELS] = "levels",
                                         [CB_KNOB_INTEGER] = "integer",
                                         [CB_KNOB_REAL] = "real"};

cJSON *knobs_to_json(const cb_space *knobs) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < cb_space_action_dim(knobs); i++) {
        const double *levels = NULL;
        const char *const *words = NULL;
        size_t count = 0;
        cb_knob_kind kind = cb_space_knob(knobs, i, NULL, &levels, &words, &count);
        const double bounds[] = {cb_space_lower(knobs)[i], cb_space_upper(knobs)[i]};
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToArray(list, json);
        cJSON_AddStringToObject(json, "name", knob_name(knobs, i));
        cJSON_AddItemToObject(json, kind_names[kind],
                              words    ? cJSON_CreateStringArray(words, (int)count)
                              : levels ? json_numbers(levels, count)
                                       : json_numbers(bounds, 2));
        size_t value = 0;
        size_t choice = cb_space_condition(knobs, i, &value);
        if (choice != SIZE_MAX) {
            cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "when"), knob_name(knobs, choice),
                                    knob_word(knobs, choice, (double)value));
        }
    }
    return list;
}

static bool is_whole(double value) {
    return value == floor(value) && fabs(value) < 0x1p53;
}

/* Whatever is not as it should be reaches the library as NULL or NaN, which it refuses. */
static cb_status add_knob(const cJSON *json, cb_space *space) {
    const char *name = cJSON_GetStringValue(json_member(json, "name"));
    cb_knob_kind kind = CB_KNOB_CHOICE;
    while (kind < CB_KNOB_REAL && !json_member(json, kind_names[kind])) {
        kind++;
    }
    const cJSON *list = json_member(json, kind_names[kind]);
    size_t count = 0;
    g_autofree const char **words =
        scratch_array(const char *, (size_t)cJSON_GetArraySize(list) + 1);
    g_autofree double *numbers = scratch_array(double, (size_t)cJSON_GetArraySize(list) + 2);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next, count++) {
        words[count] = cJSON_GetStringValue(item);
        numbers[count] = cJSON_GetNumberValue(item);
    }
    if (kind == CB_KNOB_INTEGER && count == 2 && is_whole(numbers[0]) && is_whole(numbers[1])) {
        return cb_space_add_integer(space, name, (int64_t)numbers[0], (int64_t)numbers[1]);
    }
    return kind == CB_KNOB_CHOICE ? cb_space_add_choice(space, name, words, count)
           : kind == CB_KNOB_LEVELS
               ? cb_space_add_levels(space, name, numbers, count)
               : cb_space_add_real(space, name, numbers[0],
                                   kind == CB_KNOB_REAL && count == 2 ? numbers[1] : NAN);
}

cb_status knobs_from_json(const cJSON *list, cb_space *space) {
    cb_status status = CB_OK;
    const cJSON *json = NULL;
    cJSON_ArrayForEach(json, list) {
        status = status == CB_OK ? add_knob(json, space) : status;
    }
    cJSON_ArrayForEach(json, list) {
        const cJSON *when = json_member(json, "when");
        if (status == CB_OK && when && when->child) {
            status = cb_space_set_condition(space, cJSON_GetStringValue(json_member(json, "name")),
                                            when->child->string, cJSON_GetStringValue(when->child));
        }
    }
    return status;
}

cJSON *setting_to_json(const cb_space *knobs, const double *setting) {
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < cb_space_action_dim(knobs); i++) {
        const char *word = knob_word(knobs, i, setting[i]);
        if (!isnan(setting[i])) {
            cJSON_AddItemToObject(json, knob_name(knobs, i),
                                  word ? cJSON_CreateString(word) : json_number(setting[i]));
        }
    }
    return json;
}

bool setting_from_json(const cb_space *knobs, const cJSON *json, double *setting, failure *why) {
    size_t found = 0;
    for (size_t i = 0; i < cb_space_action_dim(knobs); i++) {
        const cJSON *item = json_member(json, knob_name(knobs, i));
        setting[i] = cJSON_IsString(item) ? knob_value(knobs, i, item->valuestring)
                                          : cJSON_GetNumberValue(item);
        if (item && !cJSON_IsNull(item) && isnan(setting[i])) {
            return failed(why, "knob \"%.60s\" has no such value", knob_name(knobs, i));
        }
        found += item != NULL;
    }
    return found == (size_t)cJSON_GetArraySize(json) ||
           failed(why, "a setting names a knob that the space lacks");
}
