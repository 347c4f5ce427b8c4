#include "log_file.h"

#include <math.h>
#include <string.h>

#include "log_columns.h"
#include "support/cell.h"
#include "support/column.h"

/* Logged actions that are whole numbers are item codes, unless there are more than this. */
static const code_limits MOST_ITEM_CODES = {.whole = 1000, .recurring = 30};

void must_at(const table *source, size_t row, cb_status status) {
    if (status != CB_OK) {
        die("%s:%zu: %s", source->name, table_line(source, row), cb_last_error());
    }
}

/* A flag decides, then the name in the log that the model learned from, then the usual names. */
static bool find_columns(log_file *self, const log_rules *rules, const model *learner,
                         failure *why) {
    const struct {
        const char *flag_name, *given, *remembered;
        const char *const *usual;
    } roles[LOG_ROLES] = {
        {"--action", rules->action, learner->actions.name, action_names},
        {"--reward", rules->reward, learner->origin.reward, reward_names},
        {"--probability", rules->probability, learner->origin.probability, probability_names},
    };
    const table *source = self->source;
    g_autofree char *prefix = prefix_written(source);
    for (size_t i = 0; i < LOG_ROLES; i++) {
        size_t *column = &self->columns[i];
        bool from_log = learner->origin.reward && roles[i].remembered;
        *column = from_log ? table_find(source, roles[i].remembered) : SIZE_MAX;
        if (*column == SIZE_MAX) {
            *column = find_log_column(source, prefix, roles[i].usual);
        }
        if ((roles[i].given || (*column == SIZE_MAX && i != LOG_PROBABILITY)) &&
            !table_require(source, roles[i].given ? roles[i].given : roles[i].usual[0],
                           roles[i].flag_name, column, why)) {
            return false;
        }
        for (size_t j = 0; j < i; j++) {
            if (self->columns[j] == *column) {
                return failed(why, "%s and %s are both column \"%.60s\"", roles[j].flag_name,
                              roles[i].flag_name, table_column_name(source, *column));
            }
        }
    }
    return true;
}

static bool probability_is_named(const log_file *self, const char *ending) {
    size_t column = self->columns[LOG_PROBABILITY];
    return column != SIZE_MAX && g_str_has_suffix(table_column_name(self->source, column), ending);
}

static bool fit_actions(log_file *self, const log_rules *rules, action_set *actions, failure *why) {
    bool ranged = !isnan(rules->low) || !isnan(rules->high);
    bool implied = !rules->actions && (ranged || probability_is_named(self, "density") ||
                                       probability_is_named(self, POINT_PROBABILITY));
    if (!actions_fit(actions, self->source, self->columns[LOG_ACTION],
                     implied ? "continuous" : rules->actions, MOST_ITEM_CODES, why)) {
        return false;
    }
    if (implied) {
        actions->reason = ranged ? "it is given a range" : "the log says so";
    }
    if (actions->labels) {
        return !ranged || failed(why, "--low and --high are for continuous actions");
    }
    actions->low = isnan(rules->low) ? actions->low : rules->low;
    actions->high = isnan(rules->high) ? actions->high : rules->high;
    return actions->low < actions->high ||
           failed(why,
                  "%s: the actions range from %g to %g; give a wider range with --low and --high",
                  self->source->name, actions->low, actions->high);
}

/* Gives the model an arm for each label that it has not met. */
static bool extend_actions(log_file *self, const log_rules *rules, model *learner, failure *why) {
    if (rules->actions || !isnan(rules->low) || !isnan(rules->high) || rules->table.text.count ||
        rules->table.numbers.count) {
        return failed(why, "the model already says how to read each column, so --actions, --low, "
                           "--high, --text and --number do not apply");
    }
    action_set *actions = &learner->actions;
    size_t column = self->columns[LOG_ACTION];
    if (!actions->labels) {
        return (cb_space_action_dim(cb_policy_space(learner->policy)) == 1 ||
                failed(why,
                       "a log holds one action a round, and the model's have several values")) &&
               table_drop_missing(self->source, column, cell_is_missing_number, why);
    }
    action_set logged = {0};
    bool fine = actions_fit(&logged, self->source, column, "discrete", MOST_ITEM_CODES, why);
    for (size_t i = 0; fine && i < vocabulary_size(logged.labels); i++) {
        const char *label = vocabulary_word(logged.labels, i);
        if (actions_find(actions, label) == SIZE_MAX) {
            vocabulary_add(actions->labels, label);
            fine = cb_policy_add_arm(learner->policy, NULL, 0, NULL) == CB_OK ||
                   failed(why, "%s: the model has no arm \"%.60s\", and cannot gain one: %s",
                          self->source->name, label, cb_last_error());
        }
    }
    actions_free(&logged);
    return fine;
}

static double truth_value(const char *cell) {
    static const char *const words[] = {"false", "true", "no", "yes"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(cell, words[i]) == 0) {
            return (double)(i % 2);
        }
    }
    return NAN;
}

static bool read_rewards(log_file *self, failure *why) {
    table *source = self->source;
    size_t column = self->columns[LOG_REWARD];
    if (isnan(truth_value(table_cell(source, 0, column)))) {
        return column_numbers(source, column, ", which a reward must be", self->rewards, why);
    }
    for (size_t row = 0; row < source->row_count; row++) {
        self->rewards[row] = truth_value(table_cell(source, row, column));
        if (isnan(self->rewards[row])) {
            return table_reject(source, row, column, "is not true, false, yes or no", why);
        }
    }
    return true;
}

static bool read_probabilities(log_file *self, bool continuous, failure *why) {
    table *source = self->source;
    size_t column = self->columns[LOG_PROBABILITY];
    bool density = continuous && !probability_is_named(self, POINT_PROBABILITY);
    self->probability_kind = density ? CB_PROBABILITY_DENSITY : CB_PROBABILITY_EXACT;
    if (column != SIZE_MAX && !column_numbers(source, column, ", which a probability must be",
                                              self->probabilities, why)) {
        return false;
    }
    for (size_t row = 0; row < source->row_count; row++) {
        if (column == SIZE_MAX) {
            self->probabilities[row] = NAN;
        } else if (self->probabilities[row] <= 0 || (!density && self->probabilities[row] > 1)) {
            return table_reject(source, row, column,
                                density ? "is not a density, which is above 0"
                                        : "is not a probability, which is above 0 and at most 1",
                                why);
        }
    }
    return true;
}

static char *fingerprint_of(const log_file *self) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t row = 0; row < self->source->row_count; row++) {
        guint64 bits[2];
        memcpy(&bits[0], &self->actions[row], sizeof *bits);
        memcpy(&bits[1], &self->rewards[row], sizeof *bits);
        g_checksum_update(sum, (const guchar *)bits, sizeof bits);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static bool read_rounds(log_file *self, const log_rules *rules, model *learner, failure *why) {
    table *source = self->source;
    if (!find_columns(self, rules, learner, why) ||
        !table_drop_missing(source, self->columns[LOG_REWARD], cell_is_missing_number, why) ||
        !(learner->policy ? extend_actions(self, rules, learner, why)
                          : fit_actions(self, rules, &learner->actions, why))) {
        return false;
    }
    self->actions = g_new(double, source->row_count);
    self->rewards = g_new(double, source->row_count);
    self->probabilities = g_new(double, source->row_count);
    if (!actions_code(&learner->actions, source, self->columns[LOG_ACTION], self->actions, why) ||
        !read_rewards(self, why) || !read_probabilities(self, !learner->actions.labels, why)) {
        return false;
    }
    size_t reserved = self->columns[LOG_PROBABILITY] == SIZE_MAX ? LOG_PROBABILITY : LOG_ROLES;
    if (learner->policy) {
        self->rows = model_code_rows(learner, source, &rules->table, self->columns, reserved);
        return true;
    }
    return encoding_fit(&learner->columns, &self->rows, source, &rules->table, self->columns,
                        reserved, why);
}

log_file log_file_read(const char *path, const log_rules *rules, model *learner) {
    failure why;
    log_file self = {.source = table_read(path, &rules->table, &why),
                     .known_arms = cb_space_arm_count(cb_policy_space(learner->policy))};
    if (!self.source || !read_rounds(&self, rules, learner, &why)) {
        die("%s", why.text);
    }
    self.fingerprint = fingerprint_of(&self);
    self.context = g_new(double, learner->columns.context_dim + 1);
    return self;
}

void log_file_round(log_file *self, const model *learner, size_t row, cb_decision *decision) {
    size_t context_dim = learner->columns.context_dim;
    encoding_context(&learner->columns, &self->rows, row, self->context);
    must_at(
        self->source, row,
        learner->actions.labels
            ? cb_decision_set_arm(decision, self->context, context_dim, (size_t)self->actions[row])
            : cb_decision_set_action(decision, self->context, context_dim, &self->actions[row], 1));
    if (!isnan(self->probabilities[row])) {
        must_at(self->source, row,
                cb_decision_set_probability(decision, self->probabilities[row],
                                            self->probability_kind));
    }
}

void report_log(report *result, const log_file *self, const model *learner) {
    const table *source = self->source;
    const column_role roles[] = {
        {"action", self->columns[LOG_ACTION], kind_of_actions(&learner->actions)},
        {"reward", self->columns[LOG_REWARD], "numbers"},
        {"probability", self->columns[LOG_PROBABILITY], "numbers"}};
    report_reading(result, self->source, &learner->columns, &self->rows, roles, LOG_ROLES);
    report_table(result, "Log", source, &learner->columns);
    action_set shown = learner->actions;
    shown.name = (char *)table_column_name(source, self->columns[LOG_ACTION]);
    report_actions(result, "Action", &shown);
    double mean = mean_of(self->rewards, source->row_count);
    report_line(result, "Reward", "\"%s\": mean %.6g",
                table_column_name(source, self->columns[LOG_REWARD]), mean);
    report_number(result, "logged_reward", mean);
    if (self->columns[LOG_PROBABILITY] != SIZE_MAX) {
        report_line(result,
                    self->probability_kind == CB_PROBABILITY_DENSITY ? "Density" : "Probability",
                    "\"%s\"", table_column_name(source, self->columns[LOG_PROBABILITY]));
    }
}

void log_file_free(log_file *self) {
    table_destroy(self->source);
    coded_rows_free(&self->rows);
    g_free(self->actions);
    g_free(self->rewards);
    g_free(self->probabilities);
    g_free(self->fingerprint);
    g_free(self->context);
}
