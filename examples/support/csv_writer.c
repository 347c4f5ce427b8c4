#include <math.h>
#include <string.h>

#include <csv.h>

#include "support/numbers.h"
#include "support/output.h"
#include "support/program.h"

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
    while (*text == '\'' ||
           (*text != '\t' && *text != '\r' && g_unichar_isspace(g_utf8_get_char(text)))) {
        text = g_utf8_next_char(text);
    }
    return *text && g_utf8_strchr("=+-@\t\r＝＋－＠", -1, g_utf8_get_char(text));
}

static bool is_plain_number(const char *text) {
    char *end = NULL;
    return !g_ascii_isspace(*text) && isfinite(g_ascii_strtod(text, &end)) && !*end;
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

void csv_exact(csv_file *csv, double value) {
    start_cell(csv);
    if (!isnan(value)) {
        char text[EXACT_BYTES];
        fputs(exact_text(value, text), csv->file);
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
