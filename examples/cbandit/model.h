/* A policy with what the tool needs to use it on another file: the encoding of its columns and
 * the labels of its arms. They travel as JSON in the policy's note. */
#ifndef CBANDIT_TOOL_MODEL_H
#define CBANDIT_TOOL_MODEL_H

#include "json.h"
#include "logs/log_columns.h"

/* The log that a model last learned from. Each is NULL if there was none. */
typedef struct model_origin {
    const char *columns[LOG_ROLES];
    const char *fingerprint;
} model_origin;

typedef struct model {
    cb_policy *policy;
    encoding columns;
    action_set actions;
    model_origin origin;
    cJSON *note; /* NULL if another program saved the policy; its arms then go by number */
} model;

/* These die on failure. */
void model_check_path(const char *path);
void model_save(cb_policy *policy, const encoding *columns, const action_set *actions,
                const model_origin *origin, const char *path);
void model_save_numbered(cb_policy *policy, const char *path); /* its columns are x1, x2, ... */
model model_load(const char *path); /* a journal's folder gives its last checkpoint */
model model_of_policy(cb_policy *policy, const char *path); /* takes it over */

/* For model_load: fills the columns, the labels and the origin, if the note is the tool's. */
void model_read_note(model *self, const char *path);

static inline bool is_journal(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* Whether the note lists a table's columns. If not, a model of records takes any, by name. */
bool model_names_columns(const model *self);

/* Whether the policy has met any of the encoding's fields, or else none at all. */
bool model_knows_a_column(const model *self);

/* The space of a new policy, for the caller to destroy. */
cb_space *model_space(const model *self);

/* Codes a table by the model's columns. A model that has no names for them takes the table's, in
 * order, but for the reserved and the ignored. */
coded_rows model_code_rows(model *self, table *source, const table_rules *rules,
                           const size_t *reserved, size_t reserved_count);

void model_free(model *self);

#endif
