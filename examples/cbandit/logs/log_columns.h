/* The names of a log's own columns, shared by the commands that write and read logs. */
#ifndef CBANDIT_TOOL_LOG_COLUMNS_H
#define CBANDIT_TOOL_LOG_COLUMNS_H

#include "dataset.h"
#include "support/support.h"

/* A continuous action drawn from a few points has a probability, but no density. */
#define POINT_PROBABILITY "point_probability"

typedef enum log_role {
    LOG_ACTION,
    LOG_REWARD,
    LOG_PROBABILITY,
    LOG_WEIGHT,
    LOG_POSITION,
    LOG_CHOSEN,
    LOG_HOLDOUT_SHARE,
    LOG_HELD_OUT,
    LOG_BASELINE,
    LOG_EVENT,
    LOG_ROLES
} log_role;

/* Each is a key of a model's note, and all but the two of a holdout are flags. */
extern const char *const role_names[LOG_ROLES];

/* Each ends with NULL, and starts with the name that play writes. */
extern const char *const action_names[];
extern const char *const reward_names[];
extern const char *const probability_names[];
extern const char *const weight_names[];

/* What goes before the log's own columns so that none is mistaken for one of the context's: ""
 * or, as often as needed, "logged_". The second finds it again. */
char *prefix_to_write(const table *source, const coded_rows *rows);
char *prefix_written(const table *source);

/* The first of the names that the table has with this prefix; SIZE_MAX if none. */
size_t find_log_column(const table *source, const char *prefix, const char *const *names);

#endif
