#include "report.h"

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
    cJSON_AddNumberToObject(self->json, name, value);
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

void report_table(report *self, const char *label, const table *source, const encoding *columns) {
    size_t texts = 0;
    for (size_t i = 0; i < columns->count; i++) {
        texts += columns->fields[i].categories != NULL;
    }
    size_t numbers = columns->count - texts;
    report_line(self, label, "%s: %zu row%s", source->name, source->row_count,
                plural(source->row_count));
    report_line(self, "Context", "%zu value%s, from %zu number column%s and %zu text column%s",
                columns->context_dim, plural(columns->context_dim), numbers, plural(numbers), texts,
                plural(texts));
    json_add_text(self->json, "file", source->name);
    report_number(self, "rows", (double)source->row_count);
    report_number(self, "context_dim", (double)columns->context_dim);
}

void report_actions(report *self, const char *label, const action_set *actions) {
    cJSON *json = cJSON_AddObjectToObject(self->json, "actions");
    json_add_text(json, "column", actions->name);
    json_add_text(json, "kind", actions->labels ? "discrete" : "continuous");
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
        cJSON_AddNumberToObject(json, "low", actions->low);
        cJSON_AddNumberToObject(json, "high", actions->high);
        report_line(self, label, "\"%s\": a continuous action from %g to %g", actions->name,
                    actions->low, actions->high);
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
