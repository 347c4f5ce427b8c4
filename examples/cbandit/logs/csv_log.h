/* A table as rounds: a row each, or a row for each candidate. A file of any size is sampled to
 * settle how its columns are read, and then read again a part at a time. */
#ifndef CBANDIT_TOOL_CSV_LOG_H
#define CBANDIT_TOOL_CSV_LOG_H

#include "logs/log_file.h"

enum { MOST_SIDES = 64 };

typedef struct csv_log {
    log_file *log;
    table *source;
    size_t columns[LOG_ROLES];              /* SIZE_MAX for those that there are not */
    size_t sides, side_columns[MOST_SIDES]; /* of the action; none among candidates or to choose */
    size_t payoff_column;                   /* of a cost or a value; SIZE_MAX for the constant */
    double payoff_constant;
    size_t kept_columns[MAX_REPEATS];
    bool rewards_are_wins; /* 0 or 1, where a price or a bid was played */
    double top_position;

    /* The rows that are held, as numbers, NaN where there is none. */
    coded_rows rows;
    double *values[LOG_ROLES], *side_values[MOST_SIDES], *payoffs;
    size_t next_row, rows_read;
} csv_log;

/* In the order of opening. */
bool csv_find_columns(csv_log *self, failure *why);
bool csv_sample(csv_log *self, failure *why);
bool csv_fit(csv_log *self, failure *why);

/* For the first of those. A free column has no other part yet, and a name that fits the regular
 * expression; SIZE_MAX if there is none. The note is on one that may have this role. */
bool csv_find_payoff(csv_log *self, failure *why);
bool csv_find_outcome(csv_log *self, failure *why);
size_t csv_free_column_like(const csv_log *self, const char *pattern);
void csv_note_possible_role(csv_log *self, log_role role, const char *pattern, const char *meaning);

/* Codes the rows that are held, all but their contexts. */
bool csv_code_plays(csv_log *self, failure *why);

/* Drops the rows that are no round, and fails if none is left. */
bool csv_drop_unplayed(csv_log *self, failure *why);

/* Whether a row is a candidate of the same round as the one above. */
bool csv_continues_event(const csv_log *self, size_t row);

bool csv_probability_is_named(const csv_log *self, const char *ending);

enum { SAMPLE_BYTES = 1 << 23 };

#endif
