/* A column read as what can be played: labels that name arms, numbers in a range, or knobs. */
#ifndef CBANDIT_TOOL_ACTIONS_H
#define CBANDIT_TOOL_ACTIONS_H

#include "encoding/goal.h"
#include "table/table.h"

enum { MAX_LABELS = 10000 };

typedef struct action_set {
    char *name;                   /* of the column */
    vocabulary *labels;           /* in sorted order; NULL unless the actions are arms */
    bool candidates;              /* each round brings its own */
    cb_space *knobs;              /* a space that has them; NULL for any other actions */
    double low, high;             /* of a continuous action, or its first side */
    GArray *more_low, *more_high; /* of double: its other sides; NULL if there are none */
    char *cost, *value; /* a number or a column. The first makes it a price, the second a bid */
    goal aim;
    const char *reason;        /* why it was read this way; static */
    const char *other_reading; /* the one that --actions could ask for instead, or NULL */
} action_set;

/* The most different numbers that are read as labels: when all are whole, and when some are not but
 * they recur, as a list of prices does. */
typedef struct code_limits {
    size_t whole, recurring;
} code_limits;

/* `reading` is "discrete", "continuous" or NULL to decide from the cells. Rows with no value are
 * dropped. The set starts as zeros, and is freed by the caller even on failure. */
bool actions_fit(action_set *self, table *source, size_t column, const char *reading,
                 code_limits most_codes, failure *why);

/* Each row's arm, or its number. An unknown label is NaN. */
bool actions_code(const action_set *self, table *source, size_t column, double *values,
                  failure *why);

size_t actions_find(const action_set *self, const char *label); /* SIZE_MAX if unknown */

static inline bool actions_are_continuous(const action_set *self) {
    return !self->labels && !self->candidates && !self->knobs;
}

/* Of a continuous action. The second also counts knobs. */
void actions_add_side(action_set *self, double low, double high);
size_t actions_sides(const action_set *self);

cb_status actions_space(const action_set *self, size_t context_dim, cb_space **out);
void actions_free(action_set *self);

#endif
