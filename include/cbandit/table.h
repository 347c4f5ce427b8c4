/* Many rounds at once, column by column, as a data frame holds them. */
#ifndef CBANDIT_TABLE_H
#define CBANDIT_TABLE_H

#include <cbandit/policy.h>

CB_BEGIN_DECLS

/* A row is one round. Setters copy what they are given, and any number of threads may read a table
 * at once. Where a row may have several items, `starts` holds rows + 1 offsets that ascend from 0,
 * and row i has the items from starts[i] up to starts[i + 1]. */
typedef struct cb_table cb_table;

/* A column has one double a row, unless it says otherwise. NaN marks a row that has none. */
typedef enum cb_column {
    CB_COLUMN_CONTEXT = 0, /* context_dim values, where contexts are not records */
    CB_COLUMN_ARM = 1,     /* an arm, or a place among the row's candidates */
    CB_COLUMN_ACTION = 2,  /* action_dim values, which count in a row with no arm */
    CB_COLUMN_REWARD = 3,
    CB_COLUMN_PROBABILITY = 4,
    CB_COLUMN_PROBABILITY_KIND = 5, /* by default exact, or a density between bounds */
    CB_COLUMN_WEIGHT = 6,
    CB_COLUMN_POSITION = 7,
    CB_COLUMN_PAYOFF = 8, /* the offset and the slope */
    CB_COLUMN_RANGE = 9,  /* action_dim lower bounds, then as many upper ones */
    CB_COLUMN_BASELINE_ARM = 10,
    CB_COLUMN_BASELINE_ACTION = 11, /* action_dim values */
    CB_COLUMN_HOLDOUT = 12          /* the share, then 1 if the round was held out or else 0 */
} cb_column;

/* The space is copied. */
CB_API cb_status cb_table_create(const cb_space *space, size_t rows, cb_table **out);

/* The rounds of a log that was made for this space, without what an algorithm noted in them. */
CB_API cb_status cb_table_of_log(const cb_space *space, const cb_log *log, cb_table **out);

CB_API void cb_table_destroy(cb_table *table);

/* Sets or replaces a column; `values` is rows x width. They are checked when a row is used. */
CB_API cb_status cb_table_set_column(cb_table *table, cb_column column, const double *values,
                                     size_t width);

/* Each adds a field to the rows' records. Numbers and vectors are rows x width, and a row that is
 * all NaN lacks the field. Categories and text come as strings, of which NULL is missing, or as the
 * hashes of cb_record_field. With NULL for `starts`, each row has one. */
CB_API cb_status cb_table_add_numbers(cb_table *table, const char *name, cb_field_kind kind,
                                      const double *values, size_t width);
CB_API cb_status cb_table_add_strings(cb_table *table, const char *name, cb_field_kind kind,
                                      const size_t *starts, const char *const *values);
CB_API cb_status cb_table_add_hashes(cb_table *table, const char *name, cb_field_kind kind,
                                     const size_t *starts, const uint64_t *hashes);

/* Sets or replaces a named outcome, with a width of 1. If `known` is not 0, each row instead has
 * the values of cb_decision_offer_known, filled up to `width` with NaN. */
CB_API cb_status cb_table_set_outcome(cb_table *table, const char *outcome, int known,
                                      const double *values, size_t width);

/* Offers each row its part of `arms`. A row with none is offered them all, as is every row if
 * `starts` is NULL. With a `candidate_count` above 0, `arms` are instead rows of *candidates: a
 * table that this one owns, and lends for its fields or its CB_COLUMN_ACTION to be set. In a price
 * space those are the prices of ladders. */
CB_API cb_status cb_table_set_offers(cb_table *table, const size_t *starts, const size_t *arms,
                                     size_t candidate_count, cb_table **candidates);

/* These read a table back. Pointers are borrowed until it next changes, and are NULL for what it
 * lacks. Any output may be NULL. cb_table_field returns the name, or NULL past the last field.
 * cb_table_outcome does likewise, with "" for the known part of the reward. cb_table_offers returns
 * the table of candidates. */
CB_API const double *cb_table_column(const cb_table *table, cb_column column, size_t *width);
CB_API const char *cb_table_field(const cb_table *table, size_t index, cb_field_kind *kind,
                                  const double **numbers, size_t *width, const size_t **starts,
                                  const uint64_t **hashes);
CB_API const char *cb_table_outcome(const cb_table *table, size_t index, int *known,
                                    const double **values, size_t *width);
CB_API const cb_table *cb_table_offers(const cb_table *table, const size_t **starts,
                                       const size_t **arms, size_t *candidate_count);

/* ---- Using `count` rows, from row `first`. A failure names its row. ---- */

/* Appends them all, or none. Each needs a reward, and an arm or an action. */
CB_API cb_status cb_log_add_table(cb_log *log, const cb_table *table, size_t first, size_t count);

/* cb_policy_exploit on each. `arms` has room for count, and `actions` for count x action_dim.
 * Either may be NULL. */
CB_API cb_status cb_policy_exploit_table(const cb_policy *policy, const cb_table *table,
                                         size_t first, size_t count, size_t *arms, double *actions);

/* cb_policy_predict on each. `means` and `widths` are count x columns. Column j is for arm j, or
 * for the row's candidate j, and is NaN where that is not on offer. If the table has arms or
 * actions of its own, column 0 alone is filled, for the row's. */
CB_API cb_status cb_policy_predict_table(const cb_policy *policy, const cb_table *table,
                                         size_t first, size_t count, size_t columns, double *means,
                                         double *widths);

CB_END_DECLS

#endif
