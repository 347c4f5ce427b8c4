#include "json.h"

#include <math.h>

#include "support/numbers.h"
#include "support/output.h"
#include "support/program.h"

cJSON *json_number(double value) {
    char text[EXACT_BYTES];
    return isfinite(value) ? cJSON_CreateRaw(exact_text(value, text)) : cJSON_CreateNull();
}

void json_add_number(cJSON *object, const char *name, double value) {
    cJSON_AddItemToObject(object, name, json_number(value));
}

cJSON *json_numbers(const double *values, size_t count) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        cJSON_AddItemToArray(list, json_number(values[i]));
    }
    return list;
}

bool json_read_numbers(const cJSON *list, double *values, size_t count, double absent) {
    const cJSON *item = cJSON_IsArray(list) ? list->child : NULL;
    size_t read = 0;
    for (; item && read < count && (cJSON_IsNumber(item) || cJSON_IsNull(item));
         item = item->next) {
        values[read++] = cJSON_IsNull(item) ? absent : item->valuedouble;
    }
    return cJSON_IsArray(list) && read == count && !item;
}

void json_add_text(cJSON *object, const char *name, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cJSON_AddStringToObject(object, name, valid);
}

void json_add_words(cJSON *object, const char *name, const vocabulary *words) {
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (size_t i = 0; i < vocabulary_size(words); i++) {
        cJSON_AddItemToArray(list, cJSON_CreateString(vocabulary_word(words, i)));
    }
}

char *json_text(cJSON *value, bool indented) {
    char *text = indented ? cJSON_Print(value) : cJSON_PrintUnformatted(value);
    if (!text) {
        die("out of memory");
    }
    cJSON_Delete(value);
    return text;
}

void json_print(cJSON *value) {
    char *text = json_text(value, true);
    puts(text);
    output_close(stdout, "-");
    cJSON_free(text);
}
