/* A log's actions, rewards, probabilities, positions and payoffs as numbers. */
#include <math.h>

#include "encoding/knobs.h"
#include "logs/csv_log.h"
#include "table/cell.h"
#include "table/column.h"

enum { LAST_POSITION = CB_MAX_CANDIDATES };

bool csv_drop_unplayed(csv_log *self, failure *why) {
    const action_set *actions = &self->log->learner->actions;
    bool fine = self->sides == 0 || table_drop_missing(self->source, self->columns[LOG_REWARD],
                                                       cell_is_missing_number, why);
    /* Until the actions are named, it is open what a missing one looks like. */
    for (size_t i = 0; fine && actions->name && !actions->knobs && i < self->sides; i++) {
        fine = table_drop_missing(self->source, self->side_columns[i],
                                  actions->labels ? cell_is_missing : cell_is_missing_number, why);
    }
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

bool csv_numbers_or_truths(table *source, size_t column, const char *advice, double *values,
                           failure *why) {
    size_t first = 0;
    while (first + 1 < source->row_count &&
           cell_is_missing_number(table_cell(source, first, column))) {
        first++;
    }
    if (isnan(truth_value(table_cell(source, first, column)))) {
        return column_numbers(source, column, advice, values, why);
    }
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        values[row] = truth_value(cell);
        if (isnan(values[row]) && !cell_is_missing_number(cell)) {
            return table_reject(source, row, column, "is not true, false, yes or no", why);
        }
    }
    return true;
}

/* Only an estimate needs a probability, so training takes a wrong one as none. */
static bool check_probability(csv_log *self, size_t row, failure *why) {
    double *probability = &self->values[LOG_PROBABILITY][row];
    bool density = self->log->probability_kind == CB_PROBABILITY_DENSITY;
    size_t column = self->columns[LOG_PROBABILITY];
    if (column == SIZE_MAX || (*probability > 0 && (density || *probability <= 1))) {
        return true;
    }
    const char *problem = isnan(*probability) ? "is no probability, and every round needs one"
                          : density           ? "is not a density, which is above 0"
                                    : "is not a probability, which is above 0 and at most 1";
    *probability = NAN;
    return self->log->rules->purpose == TO_TRAIN ||
           table_reject(self->source, row, column, problem, why);
}

/* A row that was not played, or counts for nothing, is left with no reward. */
static bool check_play(csv_log *self, size_t row, failure *why) {
    double *reward = &self->values[LOG_REWARD][row];
    double chosen = self->values[LOG_CHOSEN][row];
    double position = self->values[LOG_POSITION][row];
    if (self->columns[LOG_CHOSEN] != SIZE_MAX && chosen != 1) {
        *reward = NAN;
        return chosen == 0 || isnan(chosen) ||
               table_reject(self->source, row, self->columns[LOG_CHOSEN], "is not 0 or 1", why);
    }
    if (isnan(*reward)) {
        return true;
    }
    double weight = self->values[LOG_WEIGHT][row];
    if (weight == 0) {
        *reward = NAN;
        return true;
    }
    if (self->columns[LOG_WEIGHT] != SIZE_MAX &&
        !(weight >= 1 / CB_MAX_WEIGHT && weight <= CB_MAX_WEIGHT)) {
        return table_reject(self->source, row, self->columns[LOG_WEIGHT],
                            "is not a weight, which is 0 or from 1e-6 to 1e6", why);
    }
    double share = self->values[LOG_HOLDOUT_SHARE][row];
    double held_out = self->values[LOG_HELD_OUT][row];
    if (share < 0 || share >= 1) {
        return table_reject(self->source, row, self->columns[LOG_HOLDOUT_SHARE],
                            "is not a share, which is at least 0 and below 1", why);
    }
    if (share > 0 && held_out != 0 && held_out != 1) {
        return table_reject(self->source, row, self->columns[LOG_HELD_OUT], "is not 0 or 1", why);
    }
    if (self->columns[LOG_POSITION] != SIZE_MAX &&
        !(position == floor(position) && position >= self->top_position &&
          position <= LAST_POSITION)) {
        return table_reject(self->source, row, self->columns[LOG_POSITION],
                            "is not a position, which is a whole number from the top one", why);
    }
    if (self->rewards_are_wins && *reward != 0 && *reward != 1) {
        return table_reject(self->source, row, self->columns[LOG_REWARD],
                            "is not 0 or 1, as the other rewards are", why);
    }
    return check_probability(self, row, why);
}

static double *refilled(double *values, size_t count, double value) {
    values = g_renew(double, values, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
    return values;
}

static bool code_payoffs(csv_log *self, failure *why) {
    table *source = self->source;
    self->payoffs = refilled(self->payoffs, source->row_count, self->payoff_constant);
    bool fine = self->payoff_column == SIZE_MAX ||
                column_numbers(source, self->payoff_column, ", which a cost or a value must be",
                               self->payoffs, why);
    for (size_t row = 0; fine && row < source->row_count; row++) {
        fine =
            !isnan(self->payoffs[row]) || table_reject(source, row, self->payoff_column,
                                                       "is missing, and every round needs it", why);
    }
    return fine;
}

/* Among candidates, the column marks the rule's choice. */
static bool code_baselines(csv_log *self, failure *why) {
    table *source = self->source;
    const action_set *actions = &self->log->learner->actions;
    size_t column = self->columns[LOG_BASELINE];
    double *values = self->values[LOG_BASELINE] =
        refilled(self->values[LOG_BASELINE], source->row_count, NAN);
    if (column == SIZE_MAX) {
        return true;
    }
    if (actions->candidates) {
        return csv_numbers_or_truths(source, column, "; among candidates, 1 marks the baseline",
                                     values, why);
    }
    if (!actions_code(actions, source, column, values, why)) {
        return false;
    }
    size_t row = 0;
    while (row < source->row_count &&
           (!isnan(values[row]) || cell_is_missing_number(table_cell(source, row, column)))) {
        row++;
    }
    if (row < source->row_count && self->log->rules->purpose == TO_JUDGE) {
        return table_reject(source, row, column,
                            "is a baseline that no round played, so the log cannot judge it; "
                            "--ignore the column",
                            why);
    }
    if (row < source->row_count) {
        table_note(source,
                   "the baseline \"%.60s\" on line %zu is none of the arms, so rounds like that "
                   "one have no baseline",
                   table_cell(source, row, column), table_line(source, row));
    }
    return true;
}

bool csv_code_plays(csv_log *self, failure *why) {
    table *source = self->source;
    bool fine = code_payoffs(self, why) && csv_code_stated(self, why);
    const action_set *actions = &self->log->learner->actions;
    if (self->log->rules->purpose == TO_CHOOSE) {
        return fine;
    }
    for (size_t i = 0; fine && i < self->sides; i++) {
        self->side_values[i] = g_renew(double, self->side_values[i], source->row_count);
        fine = actions->knobs ? knobs_code(actions->knobs, i, source, self->side_columns[i],
                                           self->side_values[i], why)
                              : actions_code(actions, source, self->side_columns[i],
                                             self->side_values[i], why);
    }
    for (log_role role = LOG_REWARD; fine && role < LOG_BASELINE; role++) {
        g_autofree char *advice = g_strdup_printf(", which a %s must be", role_names[role]);
        self->values[role] = refilled(self->values[role], source->row_count, NAN);
        fine = self->columns[role] == SIZE_MAX ||
               csv_numbers_or_truths(source, self->columns[role], role >= LOG_CHOSEN ? "" : advice,
                                     self->values[role], why);
    }
    fine = fine && code_baselines(self, why);
    for (size_t row = 0; fine && row < source->row_count; row++) {
        fine = check_play(self, row, why);
    }
    return fine;
}
