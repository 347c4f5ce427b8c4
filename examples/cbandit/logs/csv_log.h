/* A table as rounds: a row each, or a row for each candidate. A file of any size is sampled to
 * settle how its columns are read, and then read again a part at a time. */
#ifndef CBANDIT_TOOL_CSV_LOG_H
#define CBANDIT_TOOL_CSV_LOG_H

#include "logs/log_file.h"

enum { MOST_SIDES = 64 };

typedef enum stated_role { STATED_OUTCOME, STATED_KNOWN, STATED_BASELINE } stated_role;

typedef struct stated_column {
    stated_role role;
    size_t index; /* of the outcome, or KNOWN_REWARD; for a baseline, of the knob */
    size_t column;
    double *values; /* of the rows that are held */
} stated_column;

typedef struct csv_log {
    log_file *log;
    table *source;
    size_t columns[LOG_ROLES];              /* SIZE_MAX for those that there are not */
    size_t sides, side_columns[MOST_SIDES]; /* of the action; none among candidates or to choose */
    size_t payoff_column;                   /* of a cost or a value; SIZE_MAX for the constant */
    double payoff_constant;
    size_t kept_columns[MAX_REPEATS];
    GArray *stated; /* of stated_column; those of a known outcome are in the order of the arms */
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

static inline bool csv_has_knobs(const csv_log *self) {
    return self->log->learner->actions.knobs || self->log->rules->knobs.count > 0;
}

static inline stated_column *csv_stated(const csv_log *self, size_t index) {
    return &g_array_index(self->stated, stated_column, index);
}

/* The first finds the action's columns, and the second needs the arms to be settled. */
bool csv_find_knobs(csv_log *self, failure *why);
bool csv_find_limited(csv_log *self, failure *why);
bool csv_code_stated(csv_log *self, failure *why);

/* Adds a row's known values and baseline to the round, and gives its outcomes. */
void csv_take_stated(const csv_log *self, size_t row, double outcomes[CB_MAX_LIMITS]);

/* Numbers, or if the first value is a truth value, those. */
bool csv_numbers_or_truths(table *source, size_t column, const char *advice, double *values,
                           failure *why);

/* Codes the rows that are held, all but their contexts. */
bool csv_code_plays(csv_log *self, failure *why);

/* Drops the rows that are no round, and fails if none is left. */
bool csv_drop_unplayed(csv_log *self, failure *why);

/* Whether a row is a candidate of the same round as the one above. */
bool csv_continues_event(const csv_log *self, size_t row);

bool csv_probability_is_named(const csv_log *self, const char *ending);

enum { SAMPLE_BYTES = 1 << 23 };

#endif
