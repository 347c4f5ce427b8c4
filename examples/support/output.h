/* Files that a program writes, and CSV through libcsv. Any failure to write
 * ends the program with the file's name and the cause. The path "-" is standard output. */
#ifndef SUPPORT_OUTPUT_H
#define SUPPORT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* For use before long work: dies unless every output can be written, and is neither an input nor
 * another output. NULL paths are skipped. */
void check_outputs(const char *const *outputs, size_t output_count, const char *const *inputs,
                   size_t input_count);

/* A file takes the place of the old one when it is closed, so a failure leaves that whole. */
FILE *output_open(const char *path);
void output_close(FILE *file, const char *path);

/* A file with no name, to write and read back; NULL with errno on failure. */
FILE *temporary_file(void);

_Noreturn void die_writing(const char *path); /* with errno's cause */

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

/* Whether text starts like a formula, after any apostrophes and spaces. It is valid UTF-8. */
bool looks_like_formula(const char *text);

#endif
