/* The lines on standard error that say how a file was read. */
#include <string.h>

#include "report.h"

enum { NAMES_WIDTH = 70 };

static void remark_names(const char *heading, const GPtrArray *names, const char *holds) {
    g_autoptr(GString) text = g_string_new(NULL);
    size_t shown = 0;
    for (; shown < names->len && text->len < NAMES_WIDTH; shown++) {
        g_string_append_printf(text, "%s%.40s", shown ? ", " : "",
                               (const char *)g_ptr_array_index(names, shown));
    }
    if (shown < names->len) {
        g_string_append_printf(text, " and %zu more", names->len - shown);
    }
    if (shown > 0) {
        remark(holds ? "  %s: %s (%s)" : "  %s: %s%s", heading, text->str, holds ? holds : "");
    }
}

static void remark_file(const table *source, bool records) {
    char quoted[] = {'"', source->separator, '"', '\0'};
    bool spaced = source->separator == ' ' || source->separator == RUN_OF_SPACES;
    g_autofree char *header = source->header_line
                                  ? g_strdup_printf("names on line %zu", source->header_line)
                                  : g_strdup("no header");
    remark("read %s%s: %zu row%s of CSV%s, cut at %s, with %s", source->name,
           records ? " as records" : "", source->file_rows, plural(source->file_rows),
           source->lines->gzip ? " in gzip" : "",
           source->separator == '\t' ? "tabs" : (spaced ? "spaces" : quoted), header);
}

static void remark_side(const encoding *columns, bool of_candidates) {
    static const char *const headings[FIELD_KINDS] = {"numbers", "categories", "words", "vectors"};
    for (field_kind kind = 0; kind < FIELD_KINDS; kind++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t i = 0; i < encoding_size(columns); i++) {
            const field *item = encoding_field(columns, i);
            if (item->kind == kind && item->of_candidates == of_candidates) {
                g_ptr_array_add(names, item->name);
            }
        }
        g_autofree char *heading =
            g_strconcat(of_candidates ? "candidate " : "context ", headings[kind], NULL);
        remark_names(heading, names, NULL);
    }
}

void remark_fields(const encoding *columns) {
    remark_side(columns, false);
    remark_side(columns, true);
}

void report_reading(report *self, table *source, const encoding *columns, const coded_rows *rows,
                    const column_role *roles, size_t role_count) {
    remark_file(source, columns->records);
    g_autofree bool *used = scratch_array(bool, source->column_count);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < role_count; i++) {
        if (roles[i].column != SIZE_MAX) {
            g_ptr_array_add(names, (void *)table_column_name(source, roles[i].column));
            used[roles[i].column] = true;
        }
        if (i + 1 == role_count || strcmp(roles[i + 1].role, roles[i].role) != 0) {
            remark_names(roles[i].role, names, roles[i].holds);
            g_ptr_array_set_size(names, 0);
        }
    }
    remark_fields(columns);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    for (size_t column = 0; column < source->column_count; column++) {
        if (!used[column] && !rows->used[column]) {
            g_ptr_array_add(unused, (void *)table_column_name(source, column));
        }
    }
    remark_names("not in the context", unused, NULL);
    for (size_t i = 0; i < source->notes->len; i++) {
        report_note(self, "%s", (const char *)g_ptr_array_index(source->notes, i));
    }
    g_ptr_array_set_size(source->notes, 0);
}

const char *kind_of_actions(const action_set *actions) {
    if (actions->cost || actions->value) {
        return actions->cost ? "a price" : "a bid";
    }
    return actions->candidates ? "candidates" : (actions->labels ? "labels" : "continuous");
}

void report_dataset_reading(report *self, const dataset *data) {
    size_t count = data->answers->len;
    g_autofree column_role *roles = scratch_array(column_role, count);
    for (size_t i = 0; i < count; i++) {
        size_t column = g_array_index(data->answers, size_t, i);
        roles[i] = data->outcomes
                       ? (column_role){"outcomes", column, goal_direction(data->actions.aim)}
                       : (column_role){"target", column, kind_of_actions(&data->actions)};
    }
    report_reading(self, data->source, &data->columns, &data->rows, roles, count);
}
