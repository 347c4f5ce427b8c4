/* JSON through cJSON. */
#ifndef CBANDIT_TOOL_JSON_H
#define CBANDIT_TOOL_JSON_H

#include <stdbool.h>

#include <cJSON.h>

#include "input/vocabulary.h"

static inline const cJSON *json_member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* A number to print, which unlike cJSON's own reads back as the same double. NaN is null. */
cJSON *json_number(double value);
void json_add_number(cJSON *object, const char *name, double value);

/* Adds text that may not be valid UTF-8, such as a path. */
void json_add_text(cJSON *object, const char *name, const char *text);

void json_add_words(cJSON *object, const char *name, const vocabulary *words);

/* Both delete the value. The text goes to cJSON_free; the second prints it to standard output. */
char *json_text(cJSON *value, bool indented);
void json_print(cJSON *value);

#endif
