#include "table/table.h"

enum { NAMES_LISTED = 12 };

const char *table_column_name(const table *self, size_t column) {
    return vocabulary_word(self->names, column);
}

size_t table_line(const table *self, size_t row) {
    return grid_row_at(&self->body, row)->line;
}

static int folded(char character) {
    return character == ' ' || character == '-' ? '_' : g_ascii_tolower(character);
}

static bool are_named_alike(const char *left, const char *right) {
    while (*left && folded(*left) == folded(*right)) {
        left++;
        right++;
    }
    return !*left && !*right;
}

size_t table_find(const table *self, const char *name) {
    size_t found = vocabulary_find(self->names, name);
    if (found != SIZE_MAX) {
        return found;
    }
    size_t matches = 0;
    for (size_t column = 0; column < self->column_count; column++) {
        if (are_named_alike(name, table_column_name(self, column))) {
            found = column;
            matches++;
        }
    }
    return matches == 1 ? found : SIZE_MAX;
}

bool table_name_fits(const table *self, size_t column, const char *pattern) {
    g_autofree char *wanted = g_strdelimit(g_ascii_strdown(pattern, -1), " -", '_');
    g_autofree char *name =
        g_strdelimit(g_ascii_strdown(table_column_name(self, column), -1), " -", '_');
    return g_pattern_match_simple(wanted, name);
}

bool table_require(const table *self, const char *name, const char *purpose, size_t *column,
                   failure *why) {
    *column = table_find(self, name);
    if (*column != SIZE_MAX) {
        return true;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < MIN(self->column_count, NAMES_LISTED); i++) {
        g_string_append_printf(names, "%s\"%.40s\"", i ? ", " : "", table_column_name(self, i));
    }
    if (self->column_count > NAMES_LISTED) {
        g_string_append_printf(names, " and %zu more", self->column_count - NAMES_LISTED);
    }
    if (self->column_count == 1) {
        g_string_append(
            names, " alone; if that is several, say what stands between them with --separator");
    }
    return failed(why, "%s has no column \"%.60s\" for %s; it has %s", self->name, name, purpose,
                  names->str);
}

bool table_drop_empty(table *self, const size_t *columns, size_t count,
                      bool (*is_missing)(const char *), failure *why) {
    size_t kept = 0;
    size_t first_line = 0;
    for (size_t row = 0; row < self->row_count; row++) {
        size_t missing = 0;
        while (missing < count && is_missing(table_cell(self, row, columns[missing]))) {
            missing++;
        }
        if (missing < count) {
            for (size_t i = 0; kept < row && i < self->column_count; i++) {
                self->columns[i].plain[kept] = self->columns[i].plain[row];
            }
            *grid_row_at(&self->body, kept++) = *grid_row_at(&self->body, row);
        } else if (first_line == 0) {
            first_line = table_line(self, row);
        }
    }
    size_t dropped = self->row_count - kept;
    const char *name = table_column_name(self, columns[0]);
    const char *others = count > 1 ? " or its like" : "";
    if (dropped > 0) {
        table_note(self, "left out %zu row%s with no \"%.60s\"%s, the first on line %zu", dropped,
                   plural(dropped), name, others, first_line);
    }
    self->row_count = kept;
    return kept > 0 ||
           failed(why, "%s: column \"%.60s\"%s has no values", self->name, name, others);
}

bool table_drop_missing(table *self, size_t column, bool (*is_missing)(const char *),
                        failure *why) {
    return table_drop_empty(self, &column, 1, is_missing, why);
}

void table_note(table *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(self->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool table_reject(const table *self, size_t row, size_t column, const char *problem, failure *why) {
    return failed(why, "%s:%zu: column %zu (\"%.60s\"): \"%.60s\" %s", self->name,
                  table_line(self, row), self->columns[column].place + 1,
                  table_column_name(self, column), table_cell(self, row, column), problem);
}
