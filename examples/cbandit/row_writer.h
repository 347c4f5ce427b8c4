/* Rows of named values, as CSV or as a JSON array with an object a line. */
#ifndef CBANDIT_TOOL_ROW_WRITER_H
#define CBANDIT_TOOL_ROW_WRITER_H

#include "json.h"
#include "support/output.h"

typedef struct row_writer {
    csv_file csv;
    bool json;
    const vocabulary *names; /* borrowed */
    cJSON *object;
    size_t column, rows;
} row_writer;

row_writer rows_open(const char *path, bool json, const vocabulary *names);

/* Each fills the next column. */
void rows_put_text(row_writer *self, const char *text);
void rows_put_number(row_writer *self, double number);

void rows_end_row(row_writer *self);
void rows_close(row_writer *self);

#endif
