#include "encoding/vectors.h"

#include <math.h>
#include <string.h>

#include "support/numbers.h"
#include "table/cell.h"
#include "table/column.h"

static const char *const between_values = ", ;\t\r\n";

static size_t find_part(const table *source, const char *name, const char *const joint[2],
                        size_t number) {
    g_autofree char *part = g_strdup_printf("%s%s%zu%s", name, joint[0], number, joint[1]);
    return table_find(source, part);
}

GArray *vector_parts(const table *source, const char *name) {
    static const char *const joints[][2] = {{"_", ""}, {"", ""},  {".", ""},
                                            {"-", ""}, {" ", ""}, {"[", "]"}};
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < G_N_ELEMENTS(joints) && parts->len == 0; i++) {
        size_t number = find_part(source, name, joints[i], 0) == SIZE_MAX;
        size_t column = find_part(source, name, joints[i], number);
        for (; column != SIZE_MAX; column = find_part(source, name, joints[i], ++number)) {
            g_array_append_val(parts, column);
        }
    }
    return parts;
}

/* The length of the list, of which `values` receives up to `room`; 0 if the cell is no list. */
static size_t parse_list(const char *cell, double *values, size_t room) {
    if (*cell != '[') {
        return 0;
    }
    size_t count = 0;
    for (cell += 1 + strspn(cell + 1, between_values); *cell && *cell != ']'; count++) {
        size_t length = strcspn(cell, ", ;\t\r\n]");
        double value = plain_number(cell, length);
        g_autofree char *word = isnan(value) ? g_strndup(cell, length) : NULL;
        if (fabs(value) > CB_MAX_MAGNITUDE || (word && !cell_is_missing_number(word))) {
            return 0;
        }
        if (count < room) {
            values[count] = value;
        }
        cell += length + strspn(cell + length, between_values);
    }
    return strcmp(cell, "]") == 0 ? count : 0;
}

size_t vector_length_in_cells(const table *source, size_t column) {
    size_t length = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        if (!cell_is_missing(cell)) {
            size_t own = parse_list(cell, NULL, 0);
            if (own == 0 || (length > 0 && own != length)) {
                return 0;
            }
            length = own;
        }
    }
    return length;
}

bool vector_find(const table *source, const char *name, const char *purpose, GArray **columns,
                 failure *why) {
    *columns = vector_parts(source, name);
    if ((*columns)->len > 1) {
        return true;
    }
    g_array_set_size(*columns, 1);
    g_autofree char *wanted = g_strdup_printf("%s, nor \"%.60s_0\" and so on", purpose, name);
    return table_require(source, name, wanted, &g_array_index(*columns, size_t, 0), why);
}

static bool values_of_lists(const table *source, size_t column, size_t length, double *values,
                            failure *why) {
    for (size_t row = 0; row < source->row_count; row++, values += length) {
        const char *cell = table_cell(source, row, column);
        for (size_t i = 0; i < length; i++) {
            values[i] = NAN;
        }
        if (!cell_is_missing(cell) && parse_list(cell, values, length) != length) {
            g_autofree char *problem =
                g_strdup_printf("is not a list of %zu numbers in square brackets", length);
            return table_reject(source, row, column, problem, why);
        }
    }
    return true;
}

bool vector_values(table *source, const GArray *columns, size_t length, double *values,
                   failure *why) {
    size_t first = g_array_index(columns, size_t, 0);
    if (columns->len == 1) {
        return values_of_lists(source, first, length, values, why);
    }
    if (columns->len != length) {
        return failed(
            why,
            "%s: the vector that starts with \"%.60s\" has %u columns, and the model's has %zu",
            source->name, table_column_name(source, first), columns->len, length);
    }
    g_autofree double *part = scratch_array(double, source->row_count);
    for (size_t i = 0; i < length; i++) {
        if (!column_numbers(source, g_array_index(columns, size_t, i),
                            ", which a part of a vector must be", part, why)) {
            return false;
        }
        for (size_t row = 0; row < source->row_count; row++) {
            values[row * length + i] = part[row];
        }
    }
    return true;
}

char *vector_text(const double *values, size_t length) {
    GString *text = g_string_new("[");
    for (size_t i = 0; i < length; i++) {
        char number[EXACT_BYTES];
        g_string_append(g_string_append(text, i ? "," : ""),
                        isnan(values[i]) ? "null" : exact_text(values[i], number));
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}
