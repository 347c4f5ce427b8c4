/* A CSV log of rounds: a context, the action played, its reward and its probability. Every
 * function dies on failure. */
#ifndef CBANDIT_TOOL_LOG_FILE_H
#define CBANDIT_TOOL_LOG_FILE_H

#include "model.h"
#include "report.h"
#include "settings.h"

typedef struct log_rules {
    table_rules table;
    const char *action, *reward, *probability; /* columns */
    const char *actions;                       /* "discrete", "continuous" or NULL */
    double low, high;                          /* of a continuous action; NaN for the log's own */
} log_rules;

/* clang-format off */
#define LOG_FLAGS(rules) \
    {"action", "COLUMN", "What was played (default: action or arm)", .text = &(rules).action}, \
    {"reward", "COLUMN", "What it earned (default: reward)", .text = &(rules).reward}, \
    {"probability", "COLUMN", "The chance, or the density, with which it was played (default: " \
     "probability, propensity or propensity_score)", .text = &(rules).probability}, \
    {"actions", "KIND", "Read the actions as discrete labels or as continuous numbers", \
     .text = &(rules).actions}, \
    {"low", "X", "The least continuous action (default: the log's)", .real = &(rules).low}, \
    {"high", "X", "The greatest continuous action (default: the log's)", .real = &(rules).high}, \
    COLUMN_FLAGS((rules).table), FILE_FLAGS((rules).table)
/* clang-format on */

enum { LOG_ACTION, LOG_REWARD, LOG_PROBABILITY, LOG_ROLES };

typedef struct log_file {
    table *source;
    size_t columns[LOG_ROLES]; /* the probability's is SIZE_MAX if there is none */
    coded_rows rows;
    double *actions, *rewards, *probabilities; /* a row each; an absent probability is NaN */
    cb_probability_kind probability_kind;
    size_t known_arms; /* the model's arms before the log's new labels joined them */
    char *fingerprint; /* of the actions and rewards */
    double *context;   /* scratch */
} log_file;

/* With a policy in the model, reads the log by the model's columns and labels, and adds an arm
 * for each label that is new. Without one, fills the model's columns and actions from the log. */
log_file log_file_read(const char *path, const log_rules *rules, model *learner);

/* Describes a row in the decision. */
void log_file_round(log_file *self, const model *learner, size_t row, cb_decision *decision);

/* Dies with the library's message and the row's line unless the call succeeded. */
void must_at(const table *source, size_t row, cb_status status);

void report_log(report *result, const log_file *self, const model *learner);
void log_file_free(log_file *self);

#endif
