/* A command's result, gathered both as lines for people and as JSON. */
#ifndef CBANDIT_TOOL_REPORT_H
#define CBANDIT_TOOL_REPORT_H

#include "support/support.h"

typedef struct report {
    GString *text;
    cJSON *json;
    cJSON *notes;
} report;

report report_create(void);
void report_line(report *self, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);
void report_number(report *self, const char *name, double value); /* JSON only; NaN is null */

/* Notes go to standard error at once, and into the JSON. */
void report_note(report *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
void report_table_notes(report *self, table *source);

/* The table's size, its context and the reading taken of its actions. */
void report_table(report *self, const char *label, const table *source, const encoding *columns);
void report_actions(report *self, const char *label, const action_set *actions);

/* The algorithm, and the size of its model. */
void report_policy(report *self, const cb_policy *policy);

/* Also frees the report. */
void report_print(report *self, bool as_json);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
