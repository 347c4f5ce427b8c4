/* Which of a log's columns say what a round earned, and what today's rule would have done. */
#include <math.h>
#include <string.h>

#include "logs/csv_log.h"
#include "support/numbers.h"
#include "table/cell.h"

bool csv_find_payoff(csv_log *self, failure *why) {
    const log_rules *rules = self->log->rules;
    action_set *actions = &self->log->learner->actions;
    if (rules->cost && rules->value) {
        return failed(why, "give --cost for a price or --value for a bid, not both");
    }
    if (rules->cost || rules->value) {
        if (self->log->learner->policy && !actions->cost && !actions->value) {
            return failed(why, "--cost and --value are for a model of prices or bids");
        }
        g_free(actions->cost);
        g_free(actions->value);
        actions->cost = g_strdup(rules->cost);
        actions->value = g_strdup(rules->value);
    }
    const char *amount = actions->cost ? actions->cost : actions->value;
    self->payoff_column = SIZE_MAX;
    self->payoff_constant = amount ? plain_number(amount, strlen(amount)) : 0;
    return !isnan(self->payoff_constant) ||
           table_require(self->source, amount, actions->cost ? "--cost" : "--value",
                         &self->payoff_column, why);
}

/* A column of that name may also be a measurement. It is the rule's if it names only actions that
 * were played, or among candidates if it only marks them. */
static void guess_baseline(csv_log *self) {
    const table *source = self->source;
    size_t column = csv_free_column_like(self, "^baseline$");
    bool marks = self->columns[LOG_EVENT] != SIZE_MAX;
    vocabulary *played = vocabulary_create();
    char spelling[SPELLING_BYTES];
    for (size_t row = 0; column != SIZE_MAX && !marks && row < source->row_count; row++) {
        vocabulary_add(played,
                       cell_spelling(table_cell(source, row, self->columns[LOG_ACTION]), spelling));
    }
    static const char *const truths[] = {"0", "1", "false", "true"};
    for (size_t i = 0; marks && i < G_N_ELEMENTS(truths); i++) {
        vocabulary_add(played, truths[i]);
    }
    for (size_t row = 0; column != SIZE_MAX && row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        column = cell_is_missing(cell) ||
                         vocabulary_find(played, cell_spelling(cell, spelling)) != SIZE_MAX
                     ? column
                     : SIZE_MAX;
    }
    vocabulary_destroy(played);
    self->columns[LOG_BASELINE] = column;
}

static bool find_experiment(csv_log *self, failure *why) {
    size_t *columns = self->columns;
    if (columns[LOG_BASELINE] == SIZE_MAX) {
        columns[LOG_BASELINE] = csv_free_column_like(self, "^baseline[-_. ]?(action|arm)$");
    }
    if (columns[LOG_BASELINE] == SIZE_MAX) {
        guess_baseline(self);
    }
    csv_note_possible_role(self, LOG_BASELINE, "^baseline$", "what today's rule would have played");
    if (columns[LOG_HELD_OUT] == SIZE_MAX || columns[LOG_HOLDOUT_SHARE] == SIZE_MAX) {
        columns[LOG_HELD_OUT] = columns[LOG_HOLDOUT_SHARE] = SIZE_MAX;
        columns[LOG_HOLDOUT_SHARE] = csv_free_column_like(self, "^holdout[-_. ]?share$");
        columns[LOG_HELD_OUT] = columns[LOG_HOLDOUT_SHARE] == SIZE_MAX
                                    ? SIZE_MAX
                                    : csv_free_column_like(self, "^held[-_. ]?out$");
    }
    return (columns[LOG_HOLDOUT_SHARE] == SIZE_MAX || columns[LOG_HELD_OUT] != SIZE_MAX ||
            table_require(self->source, "held_out", "the rounds of an experiment",
                          &columns[LOG_HELD_OUT], why)) &&
           (columns[LOG_BASELINE] == SIZE_MAX || (self->sides <= 1 && !csv_has_knobs(self)) ||
            (csv_has_knobs(self)
                 ? failed(why, "the baseline of knobs has a column for each, named baseline_KNOB")
                 : failed(why, "a baseline is one column, and this log's action has %zu",
                          self->sides)));
}

/* Unless a flag names it, a log with no rewards has its costs for them. */
static bool find_reward(csv_log *self, failure *why) {
    size_t *column = &self->columns[LOG_REWARD];
    if (*column == SIZE_MAX && self->payoff_column == SIZE_MAX) {
        *column = csv_free_column_like(self, "^(cost|loss)$");
    }
    return *column != SIZE_MAX ||
           table_require(self->source, reward_names[0], "--reward", column, why);
}

/* A model's own column keeps its goal. So does any other of a model of costs, unless it is named
 * as rewards are. */
static bool find_goal(csv_log *self, failure *why) {
    log_file *log = self->log;
    const action_set *actions = &log->learner->actions;
    const char *name = table_column_name(self->source, self->columns[LOG_REWARD]);
    const char *remembered = log->learner->origin.columns[LOG_REWARD];
    bool is_own = remembered && table_find(self->source, remembered) == self->columns[LOG_REWARD];
    bool inherits = is_own || (actions->aim == GOAL_MINIMIZE &&
                               !g_regex_match_simple("reward", name, G_REGEX_CASELESS, 0));
    log->aim = inherits ? actions->aim : GOAL_UNSAID;
    if (!goal_settle(&log->aim, log->rules->aim, name, why)) {
        return false;
    }
    if (is_own && actions->aim != GOAL_UNSAID && log->aim != actions->aim) {
        return failed(why, "the model learned to %s column \"%.60s\", so --%s does not apply",
                      goal_names[actions->aim], name, goal_names[log->aim]);
    }
    return log->aim != GOAL_MINIMIZE || !(actions->cost || actions->value) ||
           failed(why, "a price or a bid earns what it pays, so --minimize does not apply");
}

bool csv_find_outcome(csv_log *self, failure *why) {
    return find_reward(self, why) && find_goal(self, why) && find_experiment(self, why);
}
