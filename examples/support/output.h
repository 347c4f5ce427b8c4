/* Files that a program writes: CSV through libcsv and JSON through cJSON. Any failure to write
 * ends the program with the file's name and the cause. The path "-" is standard output. */
#ifndef SUPPORT_OUTPUT_H
#define SUPPORT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include <cJSON.h>

#include "support/vocabulary.h"

/* For use before long work: dies unless every output can be written, and is neither an input nor
 * another output. NULL paths are skipped. */
void check_outputs(const char *const *outputs, size_t output_count, const char *const *inputs,
                   size_t input_count);

FILE *output_open(const char *path);
void output_close(FILE *file, const char *path);

typedef struct csv_file {
    FILE *file;
    const char *path;
    bool row_started;
} csv_file;

/* `header` is the program's own first line, as in "policy,round,regret", or NULL. */
csv_file csv_create(const char *path, const char *header);

/* Text that a spreadsheet would run as a formula gains an apostrophe, which table_read drops. */
void csv_text(csv_file *csv, const char *text);
void csv_number(csv_file *csv, double value); /* six digits; NaN is an empty cell */
void csv_exact(csv_file *csv, double value);  /* reads back as the same double */
void csv_end_row(csv_file *csv);
void csv_close(csv_file *csv);

/* Whether text starts like a formula, after any apostrophes. */
bool looks_like_formula(const char *text);

/* Adds text that may not be valid UTF-8, such as a path. */
void json_add_text(cJSON *object, const char *name, const char *text);

void json_add_words(cJSON *object, const char *name, const vocabulary *words);

/* Prints the value to standard output and deletes it. */
void json_print(cJSON *value);

#endif
