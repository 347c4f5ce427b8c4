#include "report.h"

#include <math.h>

#include "knobs_json.h"

enum { LABEL_WIDTH = 20, LABELS_SHOWN = 4 };

report report_create(void) {
    return (report){g_string_new(NULL), cJSON_CreateObject(), cJSON_CreateArray()};
}

void report_line(report *self, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdup_printf("%-*s %s", LABEL_WIDTH, label, value);
    g_autofree char *shown = printable(line);
    g_string_append_printf(self->text, "%s\n", g_strchomp(shown));
}

void report_number(report *self, const char *name, double value) {
    json_add_number(self->json, name, value);
}

void report_outcome(report *self, const char *prefix, goal aim, double reward) {
    g_autofree char *name = g_strconcat(prefix, "_", goal_noun(aim), NULL);
    report_number(self, name, goal_convert(aim, reward));
}

void report_note(report *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(note, -1);
    remark("%s", valid);
    if (self) {
        cJSON_AddItemToArray(self->notes, cJSON_CreateString(valid));
    }
}

void report_source(report *self, const char *label, const char *name, size_t rows,
                   const encoding *columns) {
    size_t texts = 0;
    for (size_t i = 0; i < encoding_size(columns); i++) {
        field_kind kind = encoding_field(columns, i)->kind;
        texts += kind == FIELD_CATEGORY || kind == FIELD_WORDS;
    }
    size_t numbers = encoding_size(columns) - texts;
    g_autofree char *form = columns->records ? g_strdup("records")
                                             : g_strdup_printf("%zu value%s", columns->context_dim,
                                                               plural(columns->context_dim));
    report_line(self, label, "%s: %zu row%s", name, rows, plural(rows));
    if (columns->open) {
        report_line(self, "Context", "records, of %zu number%s and any categories", numbers,
                    plural(numbers));
    } else {
        report_line(self, "Context", "%s, from %zu number column%s and %zu text column%s", form,
                    numbers, plural(numbers), texts, plural(texts));
    }
    json_add_text(self->json, "file", name);
    report_number(self, "rows", (double)rows);
    report_number(self, "context_dim", columns->records ? NAN : (double)columns->context_dim);
}

void report_game(report *self, const dataset *data, const char *env_name) {
    if (data) {
        report_source(self, "Table", data->source->name, data->row_count, &data->columns);
        report_actions(self, data->outcomes ? "Outcomes" : "Target", &data->actions);
    } else {
        report_line(self, "Environment", "%s", env_name);
        json_add_text(self->json, "environment", env_name);
    }
}

static void report_knobs(report *self, cJSON *json, const cb_space *knobs) {
    json_add_text(json, "kind", "knobs");
    cJSON *list = knobs_to_json(knobs);
    cJSON_AddItemToObject(json, "knobs", list);
    for (const cJSON *knob = list->child; knob; knob = knob->next) {
        const cJSON *name = knob->child;
        const cJSON *when = json_member(knob, "when");
        char *values = cJSON_PrintUnformatted(name->next);
        g_autofree char *condition = when ? g_strdup_printf(", where %s is %s", when->child->string,
                                                            when->child->valuestring)
                                          : g_strdup("");
        report_line(self, knob == list->child ? "Knobs" : "", "\"%s\": %s %.200s%s",
                    name->valuestring, name->next->string, values, condition);
        cJSON_free(values);
    }
}

void report_actions(report *self, const char *label, const action_set *actions) {
    cJSON *json = cJSON_AddObjectToObject(self->json, "actions");
    if (actions->knobs) {
        report_knobs(self, json, actions->knobs);
        return;
    }
    json_add_text(json, "column", actions->name);
    json_add_text(json, "kind",
                  actions->candidates ? "candidates"
                                      : (actions->labels ? "discrete" : "continuous"));
    if (actions->candidates) {
        report_line(self, label, "one of each round's candidates");
        return;
    }
    if (actions->labels) {
        size_t count = vocabulary_size(actions->labels);
        json_add_words(json, "labels", actions->labels);
        g_autoptr(GString) some = g_string_new(NULL);
        for (size_t arm = 0; arm < MIN(count, LABELS_SHOWN); arm++) {
            g_string_append_printf(some, "%s%.40s", arm ? ", " : "",
                                   vocabulary_word(actions->labels, arm));
        }
        report_line(self, label, "\"%s\": %zu arm%s (%s%s)", actions->name, count, plural(count),
                    some->str, count > LABELS_SHOWN ? ", ..." : "");
    } else {
        json_add_number(json, "low", actions->low);
        json_add_number(json, "high", actions->high);
        report_line(self, label, "\"%s\": %s from %g to %g", actions->name,
                    actions->cost || actions->value ? kind_of_actions(actions)
                                                    : "a continuous action",
                    actions->low, actions->high);
        for (size_t i = 1; i < actions_sides(actions); i++) {
            report_line(self, "", "and value %zu from %g to %g", i + 1,
                        g_array_index(actions->more_low, double, i - 1),
                        g_array_index(actions->more_high, double, i - 1));
        }
    }
    if (actions->reason) {
        g_autofree char *hint = actions->other_reading ? g_strdup_printf("; --actions %s overrides",
                                                                         actions->other_reading)
                                                       : NULL;
        json_add_text(json, "reason", actions->reason);
        report_line(self, "", "read as %s because %s%s",
                    actions->labels ? "discrete" : "continuous", actions->reason, hint ? hint : "");
    }
}

void report_unused_options(report *self, const cb_policy *policy) {
    for (size_t i = 0; cb_policy_unused_option(policy, i); i++) {
        report_note(self, "warning: \"%s\" has no effect on %s with these settings",
                    cb_policy_unused_option(policy, i), cb_policy_algorithm(policy));
    }
}

void report_policy(report *self, const cb_policy *policy) {
    const char *name = policy ? cb_policy_algorithm(policy) : "random";
    size_t atoms = cb_policy_dictionary_size(policy);
    report_line(self, "Policy", "%s", name);
    report_line(self, "Dictionary size", "%zu atom%s", atoms, plural(atoms));
    report_line(self, "Memory", "%.2f MB", (double)cb_policy_memory(policy) / 1e6);
    json_add_text(self->json, "policy", name);
    report_number(self, "dictionary_size", (double)atoms);
    report_number(self, "memory_bytes", (double)cb_policy_memory(policy));
}

void report_print(report *self, bool as_json) {
    if (as_json) {
        cJSON_AddItemToObject(self->json, "notes", g_steal_pointer(&self->notes));
        json_print(g_steal_pointer(&self->json));
    } else {
        fputs(self->text->str, stdout);
    }
    g_string_free(self->text, TRUE);
    cJSON_Delete(self->json);
    cJSON_Delete(self->notes);
}
