#include <math.h>
#include <string.h>

#include <csv.h>

#include "support/input/numbers.h"
#include "support/output.h"
#include "support/program.h"

enum { EXACT_BYTES = 32 };

csv_file csv_create(const char *path, const char *header) {
    csv_file csv = {.file = output_open(path), .path = path};
    if (header) {
        fprintf(csv.file, "%s\n", header);
    }
    return csv;
}

static void start_cell(csv_file *csv) {
    if (csv->row_started) {
        fputc(',', csv->file);
    }
    csv->row_started = true;
}

bool looks_like_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

static bool is_plain_number(const char *text) {
    char *end = NULL;
    return isfinite(g_ascii_strtod(text, &end)) && !*end;
}

void csv_text(csv_file *csv, const char *text) {
    g_autofree char *guarded = NULL;
    if (looks_like_formula(text) && !is_plain_number(text)) {
        guarded = g_strconcat("'", text, NULL);
        text = guarded;
    }
    start_cell(csv);
    if (strpbrk(text, ",;\t\"\r\n")) {
        csv_fwrite(csv->file, text, strlen(text));
    } else {
        fputs(text, csv->file);
    }
}

void csv_number(csv_file *csv, double value) {
    start_cell(csv);
    if (!isnan(value)) {
        fprintf(csv->file, value == floor(value) ? "%.15g" : "%.6g", value);
    }
}

static const char *exact_text(char text[static EXACT_BYTES], double value) {
    int length = snprintf(text, EXACT_BYTES, "%.15g", value);
    if (plain_number(text, (size_t)length) != value) {
        snprintf(text, EXACT_BYTES, "%.17g", value);
    }
    return text;
}

void csv_exact(csv_file *csv, double value) {
    start_cell(csv);
    if (!isnan(value)) {
        char text[EXACT_BYTES];
        fputs(exact_text(text, value), csv->file);
    }
}

void csv_end_row(csv_file *csv) {
    if (fputc('\n', csv->file) == EOF || ferror(csv->file)) {
        die_writing(csv->path);
    }
    csv->row_started = false;
}

void csv_close(csv_file *csv) {
    output_close(csv->file, csv->path);
    csv->file = NULL;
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

/* cJSON's own printing settles for digits that read back as nearly the same double. */
static void spell_numbers(cJSON *value) {
    for (cJSON *item = value->child; item; item = item->next) {
        if (cJSON_IsNumber(item) && isfinite(item->valuedouble)) {
            item->valuestring = cJSON_malloc(EXACT_BYTES);
            if (!item->valuestring) {
                die("out of memory");
            }
            exact_text(item->valuestring, item->valuedouble);
            item->type = cJSON_Raw;
        }
        spell_numbers(item);
    }
}

char *json_text(cJSON *value, bool indented) {
    spell_numbers(value);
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
