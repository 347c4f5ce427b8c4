#include <string.h>

#include "export/export.h"
#include "table/cell.h"

enum { FIRST_PART_BYTES = 1 << 18 };

typedef struct importer {
    const char *name;
    const cb_policy *stand_in;
    journal out;
    round_codec codec;
    cb_decision *decision;
} importer;

/* By a column that only an export has. A line of JSON may be too long for that to be in sight, and
 * is then known by the members that it starts with. */
bool export_starts_file(const text_input *lines) {
    g_autofree char *head = input_head(lines);
    return g_regex_match_simple("(^|[,;\\t|\"]) *probability[_ ]kind *([,;\\t|\"]|$)", head,
                                G_REGEX_MULTILINE | G_REGEX_CASELESS, 0) ||
           (!strchr(head, '\n') &&
            g_regex_match_simple("^\\{\"id\":\"(\\\\.|[^\"\\\\])*\",\"time\":[^,]*,\"context\":\\{",
                                 head, 0, 0));
}

static void start(importer *self, const cJSON *space, size_t line) {
    cb_policy *policy = NULL;
    failure why;
    if (cJSON_IsObject(space) && !space_from_json(space, &policy, &why)) {
        die("%s:%zu: %s", self->name, line, why.text);
    }
    if (!policy && !self->stand_in) {
        die("%s lacks the first row of its export, whose \"space\" says what could be played; copy "
            "that into this file's first row, or name a model",
            self->name);
    }
    if (!policy) {
        must(cb_policy_clone(self->stand_in, &policy));
    }
    self->out.checkpoint = model_of_policy(policy, self->name);
    self->codec = codec_create(&self->out.checkpoint);
    must(cb_log_create(cb_policy_space(policy), &self->out.rounds));
    must(cb_decision_create(cb_policy_space(policy), &self->decision));
}

static void add_round(importer *self, const cJSON *row, size_t line) {
    const cJSON *reward = json_member(row, "reward");
    failure why;
    if (!(cJSON_IsNumber(reward) || failed(&why, "\"reward\" is not a number")) ||
        !round_from_json(&self->codec, row, self->decision, &why) ||
        !succeeded(cb_log_add(self->out.rounds, self->decision, cJSON_GetNumberValue(reward)),
                   &why)) {
        die("%s:%zu: %s", self->name, line, why.text);
    }
}

static void read_json_lines(importer *self, text_input *lines) {
    while (!input_ended(lines)) {
        char *text = NULL;
        size_t length = 0;
        failure why;
        if (!input_line(lines, &text, &length, &why)) {
            die("%s", why.text);
        }
        if (!text || strspn(text, " \t") == length) {
            continue;
        }
        g_autoptr(cJSON) row = cJSON_ParseWithOpts(text, NULL, true);
        if (!cJSON_IsObject(row)) {
            die("%s:%zu: the line is not a whole JSON object; an export has one on each line, with "
                "no array around them and nothing between",
                self->name, lines->line);
        }
        if (!self->decision) {
            start(self, json_member(row, "space"), lines->line);
        }
        add_round(self, row, lines->line);
        input_show_progress(lines, "reading");
    }
    input_close(lines);
}

/* A label may look like a number, as those of a host's arms do. But where the round offers
 * candidates by their coordinates, a number is an index among those. */
static bool is_label(const importer *self, const table *source, size_t row, size_t column) {
    const action_set *actions = &self->out.checkpoint.actions;
    size_t offer = table_find(source, "offer");
    return (column == table_find(source, "action") || column == table_find(source, "baseline")) &&
           actions->labels &&
           !(offer != SIZE_MAX && g_str_has_prefix(table_cell(source, row, offer), "[[")) &&
           actions_find(actions, table_cell(source, row, column)) != SIZE_MAX;
}

static cJSON *value_of_cell(const table *source, size_t row, size_t column) {
    const char *cell = table_cell(source, row, column);
    cJSON *value =
        cell_is_missing(cell) ? cJSON_CreateNull() : cJSON_ParseWithOpts(cell, NULL, true);
    double number = 0;
    if (!value && (cell_number(cell, '.', &number) || cell_number(cell, ',', &number))) {
        failure why;
        table_reject(source, row, column,
                     "is not a plain number with a decimal point, as an export's must be", &why);
        die("%s", why.text);
    }
    return value ? value : cJSON_CreateString(cell);
}

static cJSON *json_of_row(const importer *self, const table *source, size_t row) {
    cJSON *json = cJSON_CreateObject();
    cJSON *context = cJSON_AddObjectToObject(json, "context");
    for (size_t column = 0; column < source->column_count; column++) {
        const char *name = table_column_name(source, column);
        const char *cell = table_cell(source, row, column);
        bool of_context = g_str_has_prefix(name, CONTEXT_PREFIX);
        if (of_context && *cell) {
            cJSON_AddItemToObject(context, name + strlen(CONTEXT_PREFIX),
                                  value_of_cell(source, row, column));
        } else if (!of_context && is_label(self, source, row, column)) {
            cJSON_AddStringToObject(json, name, cell);
        } else if (!of_context && !cell_is_missing(cell) && strcmp(name, "id") != 0 &&
                   strcmp(name, "time") != 0) {
            cJSON_AddItemToObject(json, name, value_of_cell(source, row, column));
        }
    }
    return json;
}

static void read_csv(importer *self, text_input *lines, const table_rules *rules) {
    failure why;
    table *source = table_open(lines, rules, FIRST_PART_BYTES, &why);
    if (!source) {
        die("%s", why.text);
    }
    if (vocabulary_find(source->names, "probability_kind") == SIZE_MAX) {
        die("%s is an export whose columns were renamed; keep their names as they were",
            self->name);
    }
    size_t column = table_find(source, "space");
    g_autoptr(cJSON) space = column == SIZE_MAX ? NULL : cJSON_Parse(table_cell(source, 0, column));
    start(self, space, table_line(source, 0));
    while (source->row_count > 0) {
        for (size_t row = 0; row < source->row_count; row++) {
            g_autoptr(cJSON) json = json_of_row(self, source, row);
            add_round(self, json, table_line(source, row));
        }
        input_show_progress(lines, "reading");
        if (!table_advance(source, &why)) {
            die("%s", why.text);
        }
    }
    table_destroy(source);
}

journal export_read(text_input *lines, const table_rules *rules, const cb_policy *stand_in) {
    g_autofree char *name = g_strdup(lines->name);
    g_autofree char *head = input_head(lines);
    importer self = {.name = name, .stand_in = stand_in};
    /* In CSV a quote within a cell is doubled, so only JSON has this member. */
    if (g_regex_match_simple("^\\s*(\\[\\s*)?\\{|[{,]\\s*\"probability_kind\"\\s*:", head, 0, 0)) {
        read_json_lines(&self, lines);
    } else {
        read_csv(&self, lines, rules);
    }
    progress("", 1, 1);
    cb_decision_destroy(self.decision);
    codec_free(&self.codec);
    return self.out;
}
