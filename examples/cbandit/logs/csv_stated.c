/* A log's columns that go by a name of the model's: knobs, their baselines, the outcomes that have
 * limits, and what was known of those beforehand. */
#include <math.h>

#include "encoding/knobs.h"
#include "logs/csv_log.h"
#include "logs/limits.h"
#include "table/column.h"

static void add(csv_log *self, stated_role role, size_t index, size_t column) {
    const stated_column added = {role, index, column, NULL};
    g_array_append_val(self->stated, added);
}

bool csv_find_knobs(csv_log *self, failure *why) {
    const word_list *named = &self->log->rules->knobs;
    const model *learner = self->log->learner;
    if (named->count > 0 && (learner->policy || self->columns[LOG_EVENT] != SIZE_MAX)) {
        return failed(why, learner->policy ? "the model already says what can be played, so --knob "
                                             "does not apply"
                                           : "candidates take no --knob");
    }
    if (named->count > CB_MAX_KNOBS) {
        return failed(why, "there may be at most %d knobs", CB_MAX_KNOBS);
    }
    self->sides = learner->policy ? actions_sides(&learner->actions) : named->count;
    for (size_t i = 0; i < self->sides; i++) {
        const char *name = learner->policy ? knob_name(learner->actions.knobs, i) : named->words[i];
        if (!table_require(self->source, name, learner->policy ? "a knob of the model" : "--knob",
                           &self->side_columns[i], why)) {
            return false;
        }
    }
    self->columns[LOG_ACTION] = self->side_columns[0];
    for (size_t i = 0; i < self->sides; i++) {
        g_autofree char *name =
            g_strconcat("baseline_", table_column_name(self->source, self->side_columns[i]), NULL);
        size_t column = table_find(self->source, name);
        if (column != SIZE_MAX) {
            add(self, STATED_BASELINE, i, column);
        }
    }
    return true;
}

/* Among candidates there is one column, known_NAME. Arms have one each, known_NAME_LABEL. */
static bool find_known(csv_log *self, size_t index, const char *name, bool *found, failure *why) {
    const action_set *actions = &self->log->learner->actions;
    size_t count = actions->labels ? vocabulary_size(actions->labels) : actions->candidates;
    size_t met = 0;
    g_autofree char *absent = NULL;
    for (size_t arm = 0; arm < count; arm++) {
        g_autofree char *wanted =
            g_strjoin("_", "known", name,
                      actions->labels ? vocabulary_word(actions->labels, arm) : NULL, NULL);
        size_t column = table_find(self->source, wanted);
        if (column != SIZE_MAX) {
            add(self, STATED_KNOWN, index, column);
            met++;
        } else if (!absent) {
            absent = g_steal_pointer(&wanted);
        }
    }
    *found = met > 0;
    return met == 0 || met == count ||
           failed(why, "%s gives \"%.60s\" beforehand for some arms, but has no column \"%.100s\"",
                  self->source->name, name, absent);
}

bool csv_find_limited(csv_log *self, failure *why) {
    log_file *log = self->log;
    bool is_known = false;
    log->outcomes = limits_names(log->learner->policy, &log->rules->limits);
    bool fine = find_known(self, KNOWN_REWARD, "reward", &is_known, why);
    for (size_t i = 0; fine && i < vocabulary_size(log->outcomes); i++) {
        const char *name = vocabulary_word(log->outcomes, i);
        size_t column = table_find(self->source, name);
        fine = find_known(self, i, name, &is_known, why);
        if (!fine || log->rules->purpose == TO_CHOOSE) {
            continue;
        }
        if (column != SIZE_MAX) {
            add(self, STATED_OUTCOME, i, column);
        } else if (!is_known && i >= cb_policy_limit_count(log->learner->policy)) {
            fine = table_require(self->source, name, "--limit", &column, why);
        } else if (!is_known) {
            table_note(self->source, "the model has a limit on \"%.60s\", which this log lacks",
                       name);
        }
    }
    return fine;
}

bool csv_code_stated(csv_log *self, failure *why) {
    table *source = self->source;
    bool fine = true;
    for (size_t i = 0; fine && i < self->stated->len; i++) {
        stated_column *item = csv_stated(self, i);
        item->values = g_renew(double, item->values, source->row_count + 1);
        fine = item->role == STATED_BASELINE
                   ? knobs_code(self->log->learner->actions.knobs, item->index, source,
                                item->column, item->values, why)
                   : csv_numbers_or_truths(source, item->column, ", which an outcome must be",
                                           item->values, why);
        for (size_t row = 0; fine && item->role == STATED_KNOWN && row < source->row_count; row++) {
            fine = !isnan(item->values[row]) ||
                   table_reject(source, row, item->column, "is missing, and every round needs it",
                                why);
        }
    }
    return fine;
}

void csv_take_stated(const csv_log *self, size_t row, double outcomes[CB_MAX_LIMITS]) {
    logged_round *round = &self->log->round;
    for (size_t i = 0; i < CB_MAX_LIMITS; i++) {
        outcomes[i] = NAN;
    }
    for (size_t i = 0; i < self->stated->len; i++) {
        const stated_column *item = csv_stated(self, i);
        if (item->role == STATED_KNOWN) {
            g_array_append_val(round->known[item->index], item->values[row]);
        } else {
            (item->role == STATED_OUTCOME ? outcomes : round->baseline_setting)[item->index] =
                item->values[row];
        }
    }
}
