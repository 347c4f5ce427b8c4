/* A command's result, gathered both as lines for people and as JSON. */
#ifndef CBANDIT_TOOL_REPORT_H
#define CBANDIT_TOOL_REPORT_H

#include "dataset.h"
#include "json.h"
#include "support/support.h"

typedef struct report {
    GString *text;
    cJSON *json;
    cJSON *notes;
} report;

report report_create(void);
void report_line(report *self, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);
void report_number(report *self, const char *name, double value); /* JSON only; NaN is null */

/* JSON only: as PREFIX_reward, or as PREFIX_cost with its sign changed back. */
void report_outcome(report *self, const char *prefix, goal aim, double reward);

/* Notes go to standard error at once, and into the JSON unless the report is NULL. */
void report_note(report *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A column that is not context, and what it holds. */
typedef struct column_role {
    const char *role;
    size_t column; /* SIZE_MAX if there is none */
    const char *holds;
} column_role;

/* Says on standard error how a table was read, and then gives its notes. */
void report_reading(report *self, table *source, const encoding *columns, const coded_rows *rows,
                    const column_role *roles, size_t role_count);
void report_dataset_reading(report *self, const dataset *data);
const char *kind_of_actions(const action_set *actions);

/* The part of that which names the fields. */
void remark_fields(const encoding *columns);

/* The table's size, its context and the reading taken of its actions. */
void report_source(report *self, const char *label, const char *name, size_t rows,
                   const encoding *columns);
void report_actions(report *self, const char *label, const action_set *actions);

/* The same for a table that is played, or else for the environment of this name. */
void report_game(report *self, const dataset *data, const char *env_name);

/* Warns of each option that was set and has no effect. The policy may be NULL. */
void report_unused_options(report *self, const cb_policy *policy);

/* The algorithm, and the size of its model. */
void report_policy(report *self, const cb_policy *policy);

/* Also frees the report. */
void report_print(report *self, bool as_json);

#endif
