/* The JSON in a policy's note. docs/tool.md describes it, since hosts read it too. */
#include "model.h"

/* A dense model of arms or of a box has the first, which hosts read to build its contexts. */
enum { DENSE_NOTE = 1, RECORDS_NOTE = 2 };
static const char *const note_key = "cbandit_tool";

/* The Python package keeps its labels' types and its options there, which training leaves true. */
static void keep_python_member(cJSON *note, const cb_policy *policy) {
    g_autoptr(cJSON) old = cJSON_Parse(cb_policy_note(policy));
    cJSON_AddItemToObject(note, "python", cJSON_DetachItemFromObjectCaseSensitive(old, "python"));
}

void model_save(cb_policy *policy, const encoding *columns, const action_set *actions,
                const model_origin *origin, const char *path) {
    cJSON *note = cJSON_CreateObject();
    json_add_number(note, note_key, columns->records ? RECORDS_NOTE : DENSE_NOTE);
    cJSON_AddStringToObject(note, "action", actions->name);
    if (actions->labels) {
        json_add_words(note, "labels", actions->labels);
        for (size_t arm = 0; arm < vocabulary_size(actions->labels); arm++) {
            must(cb_policy_set_label(policy, arm, vocabulary_word(actions->labels, arm)));
        }
    }
    if (actions->cost || actions->value) {
        json_add_text(note, actions->cost ? "cost" : "value",
                      actions->cost ? actions->cost : actions->value);
    }
    if (actions->aim != GOAL_UNSAID) {
        cJSON_AddStringToObject(note, "goal", goal_names[actions->aim]);
    }
    if (columns->records && !columns->as_written) {
        cJSON_AddTrueToObject(note, "plain_spelling");
    }
    if (columns->open) {
        cJSON_AddStringToObject(note, "format", "vw");
    }
    cJSON *list = cJSON_AddArrayToObject(note, "columns");
    for (size_t i = 0; i < encoding_size(columns); i++) {
        const field *item = encoding_field(columns, i);
        cJSON *column = cJSON_CreateObject();
        cJSON_AddItemToArray(list, column);
        cJSON_AddStringToObject(column, "name", item->name);
        if (columns->records) {
            cJSON_AddStringToObject(column, "kind", field_kind_names[item->kind]);
            cJSON_AddBoolToObject(column, "of_candidates", item->of_candidates);
            if (item->as_written) {
                cJSON_AddTrueToObject(column, "as_written");
            }
            if (item->values) {
                json_add_words(column, "values", item->values);
            }
            if (item->kind == FIELD_VECTOR) {
                json_add_number(column, "length", (double)item->length);
            }
        } else if (item->categories) {
            json_add_words(column, "categories", item->categories);
        } else {
            json_add_number(column, "fill", item->fill);
            cJSON_AddBoolToObject(column, "marks_missing", item->marks_missing);
        }
    }
    for (log_role role = LOG_REWARD; origin && role < LOG_ROLES; role++) {
        if (origin->columns[role]) {
            cJSON_AddStringToObject(note, role_names[role], origin->columns[role]);
        }
        if (role == LOG_REWARD) {
            cJSON_AddStringToObject(note, "fingerprint", origin->fingerprint);
        }
    }
    keep_python_member(note, policy);
    char *text = json_text(note, false);
    must(cb_policy_set_note(policy, text));
    must(cb_policy_save_file(policy, path));
    cJSON_free(text);
}

/* NULL unless it is a string in UTF-8. */
static const char *text_of(const cJSON *item) {
    const char *text = cJSON_GetStringValue(item);
    return text && g_utf8_validate(text, -1, NULL) ? text : NULL;
}

/* NULL unless it is a list of distinct texts. */
static vocabulary *words_of(const cJSON *list) {
    if (!cJSON_IsArray(list)) {
        return NULL;
    }
    vocabulary *words = vocabulary_create();
    size_t count = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!text_of(item) || vocabulary_add(words, text_of(item)) != count++) {
            vocabulary_destroy(words);
            return NULL;
        }
    }
    return words;
}

static bool read_columns(encoding *columns, const cJSON *list) {
    if (!cJSON_IsArray(list)) {
        return false;
    }
    for (const cJSON *column = list->child; column; column = column->next) {
        field item = {.name = g_strdup(text_of(json_member(column, "name"))),
                      .categories = words_of(json_member(column, "categories")),
                      .values = words_of(json_member(column, "values")),
                      .fill = cJSON_GetNumberValue(json_member(column, "fill")),
                      .marks_missing = cJSON_IsTrue(json_member(column, "marks_missing"))};
        item.kind = item.categories ? FIELD_CATEGORY : FIELD_NUMBER;
        item.of_candidates = cJSON_IsTrue(json_member(column, "of_candidates"));
        item.as_written = cJSON_IsTrue(json_member(column, "as_written"));
        while (columns->records && item.kind < FIELD_KINDS &&
               g_strcmp0(text_of(json_member(column, "kind")), field_kind_names[item.kind]) != 0) {
            item.kind++;
        }
        double length = cJSON_GetNumberValue(json_member(column, "length"));
        item.length = length >= 1 && length <= CB_MAX_DIM ? (size_t)length : 0;
        encoding_add(columns, item);
        if (!item.name || (item.kind == FIELD_VECTOR && item.length == 0) ||
            item.kind == FIELD_KINDS || field_width(&item) == 0) {
            return false;
        }
    }
    return true;
}

void model_read_note(model *self, const char *path) {
    const cJSON *note = self->note = cJSON_Parse(cb_policy_note(self->policy));
    if (!json_member(note, note_key)) {
        cJSON_Delete(g_steal_pointer(&self->note));
        return;
    }
    double version = cJSON_GetNumberValue(json_member(note, note_key));
    if (version != DENSE_NOTE && version != RECORDS_NOTE) {
        die("%s describes its columns in the way of a newer release of this tool", path);
    }
    self->actions.name = g_strdup(text_of(json_member(note, "action")));
    self->actions.labels = words_of(json_member(note, "labels"));
    for (log_role role = 0; json_member(note, "reward") && role < LOG_ROLES; role++) {
        self->origin.columns[role] = text_of(json_member(note, role_names[role]));
    }
    self->origin.fingerprint = text_of(json_member(note, "fingerprint"));
    self->columns.open = self->columns.records && json_member(note, "format");
    self->columns.as_written = !cJSON_IsTrue(json_member(note, "plain_spelling"));
    for (goal aim = GOAL_MAXIMIZE; aim < GOALS; aim++) {
        self->actions.aim = g_strcmp0(text_of(json_member(note, "goal")), goal_names[aim]) == 0
                                ? aim
                                : self->actions.aim;
    }
    const cb_space *space = cb_policy_space(self->policy);
    if (cb_space_kind_of(space) == CB_SPACE_PRICE) {
        self->actions.cost = g_strdup(text_of(json_member(note, "cost")));
        self->actions.value = g_strdup(text_of(json_member(note, "value")));
    }
    const vocabulary *labels = self->actions.labels;
    bool actions_agree = space_is_continuous(space) || cb_space_action_dim(space) == CB_RECORD ||
                                 cb_space_kind_of(space) == CB_SPACE_KNOBS
                             ? !labels
                             : labels && vocabulary_size(labels) <= cb_space_arm_count(space);
    if (!self->actions.name || !actions_agree ||
        !read_columns(&self->columns, json_member(note, "columns")) ||
        self->columns.records != (version == RECORDS_NOTE) ||
        encoding_dim(&self->columns) != cb_space_context_dim(space)) {
        die("%s: the columns and labels in the model's note do not fit the model", path);
    }
}
