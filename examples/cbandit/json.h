/* JSON through cJSON. */
#ifndef CBANDIT_TOOL_JSON_H
#define CBANDIT_TOOL_JSON_H

#include <stdbool.h>

#include <cJSON.h>
#include <glib.h>

#include "input/vocabulary.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

static inline const cJSON *json_member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* A number to print, which unlike cJSON's own reads back as the same double. NaN is null. */
cJSON *json_number(double value);
void json_add_number(cJSON *object, const char *name, double value);

cJSON *json_numbers(const double *values, size_t count);

/* Whether a parsed item is a list of exactly so many numbers. A null among them gives `absent`. */
bool json_read_numbers(const cJSON *list, double *values, size_t count, double absent);

/* Adds text that may not be valid UTF-8, such as a path. */
void json_add_text(cJSON *object, const char *name, const char *text);

void json_add_words(cJSON *object, const char *name, const vocabulary *words);

/* Both delete the value. The text goes to cJSON_free; the second prints it to standard output. */
char *json_text(cJSON *value, bool indented);
void json_print(cJSON *value);

#endif
