#include "core/names.h"

#include <stdio.h>

#include "core/memory.h"

enum { LONGEST_COMPARED = 48 };

/* Levenshtein distance, one row at a time. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++) {
        row[j] = j;
    }
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = diagonal + (a[i - 1] != b[j - 1]);
            diagonal = row[j];
            row[j] = cbi_min(replaced, cbi_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

const char *cbi_nearest_name(const char *name, const char *(*name_at)(size_t)) {
    const char *nearest = name_at(0);
    for (size_t i = 1; name_at(i); i++) {
        if (edit_distance(name, name_at(i)) < edit_distance(name, nearest)) {
            nearest = name_at(i);
        }
    }
    return nearest;
}

const char *cbi_list_names(const char *(*name_at)(size_t), char *text, size_t capacity) {
    text[0] = '\0';
    for (size_t i = 0; name_at(i); i++) {
        size_t used = strlen(text);
        (void)snprintf(text + used, capacity - used, "%s%s", i > 0 ? ", " : "", name_at(i));
    }
    return text;
}
