/* Settles a log's actions and context from its rows, or from a sample of them. */
#include <math.h>
#include <string.h>

#include "encoding/knobs.h"
#include "encoding/vectors.h"
#include "logs/csv_log.h"
#include "table/cell.h"

/* Logged actions that are whole numbers are item codes, unless there are more than this. */
static const code_limits MOST_ITEM_CODES = {.whole = 1000, .recurring = 30};

typedef struct survey {
    const csv_log *reader;
    vocabulary *labels, *knob_values[MOST_SIDES];
    double least[MOST_SIDES], most[MOST_SIDES];
} survey;

/* The sample must have every label and value of a knob, and the least and the greatest action. */
static void insist_on_actions(table *part, void *user) {
    survey *self = user;
    const csv_log *reader = self->reader;
    for (size_t side = 0; side < reader->sides; side++) {
        grid_row *ends[2] = {NULL, NULL};
        for (size_t row = 0; row < part->row_count; row++) {
            const char *cell = table_cell(part, row, reader->side_columns[side]);
            size_t known = vocabulary_size(self->labels);
            double value = NAN;
            if (cell_is_missing_number(table_cell(part, row, reader->columns[LOG_REWARD])) ||
                (reader->sides == 1 && vocabulary_find(self->labels, cell) != SIZE_MAX)) {
                continue;
            }
            vocabulary *values = self->knob_values[side];
            if (values && vocabulary_size(values) <= CB_MAX_KNOB_VALUES &&
                vocabulary_uses(values, vocabulary_add(values, cell)) == 1) {
                grid_row_at(&part->body, row)->rank = 0;
            }
            if (reader->sides == 1 && known <= MAX_LABELS + 1) {
                vocabulary_add(self->labels, cell);
                grid_row_at(&part->body, row)->rank = 0;
            }
            if (cell_number(cell, '.', &value) || cell_number(cell, ',', &value)) {
                ends[0] = value < self->least[side] ? grid_row_at(&part->body, row) : ends[0];
                ends[1] = value > self->most[side] ? grid_row_at(&part->body, row) : ends[1];
                self->least[side] = fmin(self->least[side], value);
                self->most[side] = fmax(self->most[side], value);
            }
        }
        for (size_t i = 0; i < 2; i++) {
            if (ends[i]) {
                ends[i]->rank = 0;
            }
        }
    }
}

bool csv_sample(csv_log *self, failure *why) {
    survey seen = {.reader = self, .labels = vocabulary_create()};
    for (size_t side = 0; side < MOST_SIDES; side++) {
        seen.least[side] = INFINITY;
        seen.most[side] = -INFINITY;
        seen.knob_values[side] = csv_has_knobs(self) ? vocabulary_create() : NULL;
    }
    const sample_rules rules = {SAMPLE_BYTES, self->columns[LOG_EVENT], insist_on_actions, &seen};
    bool fine = table_sample(self->source, &rules, why);
    vocabulary_destroy(seen.labels);
    for (size_t side = 0; side < MOST_SIDES; side++) {
        vocabulary_destroy(seen.knob_values[side]);
    }
    if (self->source->sampled) {
        table_note(self->source,
                   "the file is large, so its columns are judged, and what follows is "
                   "counted, on a sample of %zu rows",
                   self->source->row_count);
    }
    return fine;
}

static bool fit_actions(csv_log *self, action_set *actions, failure *why) {
    const log_rules *rules = self->log->rules;
    bool ranged = !isnan(rules->low) || !isnan(rules->high);
    bool priced = actions->cost || actions->value;
    bool implied = !rules->actions && (ranged || priced || self->sides > 1 ||
                                       csv_probability_is_named(self, "density") ||
                                       csv_probability_is_named(self, POINT_PROBABILITY));
    if (!actions_fit(actions, self->source, self->columns[LOG_ACTION],
                     implied ? "continuous" : rules->actions, MOST_ITEM_CODES, why)) {
        return false;
    }
    if (implied) {
        actions->reason =
            ranged ? "it is given a range" : (priced ? "it is given a payoff" : "the log says so");
    }
    if (actions->labels) {
        return !(ranged || priced || self->sides > 1) ||
               failed(why,
                      "--low and --high are for continuous actions, as are --cost, --value and "
                      "several columns of actions");
    }
    bool fine = log_fit_range(self->log, actions, why) &&
                (!priced || self->sides == 1 || failed(why, "a price or a bid is one column"));
    for (size_t i = 1; fine && i < self->sides; i++) {
        action_set side = {0};
        fine = actions_fit(&side, self->source, self->side_columns[i], "continuous",
                           MOST_ITEM_CODES, why) &&
               log_fit_range(self->log, &side, why);
        actions_add_side(actions, side.low, side.high);
        actions_free(&side);
    }
    return fine;
}

/* Gives the model an arm for each label that it has not met. */
static bool extend_actions(csv_log *self, const action_set *actions, failure *why) {
    action_set logged = {0};
    bool fine = actions_fit(&logged, self->source, self->columns[LOG_ACTION], "discrete",
                            MOST_ITEM_CODES, why);
    for (size_t i = 0; fine && i < vocabulary_size(logged.labels); i++) {
        const char *label = vocabulary_word(logged.labels, i);
        if (actions_find(actions, label) == SIZE_MAX) {
            log_add_arm(self->log, label);
        }
    }
    actions_free(&logged);
    return fine;
}

static bool settle_actions(csv_log *self, failure *why) {
    const log_rules *rules = self->log->rules;
    model *learner = self->log->learner;
    bool shaped = rules->actions || !isnan(rules->low) || !isnan(rules->high);
    if (learner->policy &&
        (shaped || (model_names_columns(learner) && any_type_flag(&rules->table)))) {
        return failed(why, "the model already says how to read each column, so --actions, --low, "
                           "--high, --text, --number, --words and --vector do not apply");
    }
    if (learner->policy) {
        return !learner->actions.labels || self->sides == 0 ||
               extend_actions(self, &learner->actions, why);
    }
    if (csv_has_knobs(self)) {
        learner->actions.name = g_strdup(action_names[0]);
        return shaped || rules->cost || rules->value || rules->columns[LOG_ACTION]
                   ? failed(why,
                            "knobs take no --action, --actions, --low, --high, --cost or --value")
                   : knobs_fit(self->source, self->side_columns, self->sides,
                               &learner->actions.knobs, why);
    }
    if (self->columns[LOG_EVENT] == SIZE_MAX) {
        return fit_actions(self, &learner->actions, why);
    }
    learner->actions.name = g_strdup(action_names[0]);
    learner->actions.candidates = learner->columns.records = true;
    return !(shaped || rules->cost || rules->value) ||
           failed(why, "candidates take no --actions, --low, --high, --cost or --value");
}

static bool differs_from_above(const csv_log *self, const field *item, size_t index, size_t row) {
    size_t column = self->rows.columns[index];
    if (item->kind != FIELD_VECTOR) {
        return strcmp(table_cell(self->source, row, column),
                      table_cell(self->source, row - 1, column)) != 0;
    }
    const double *values = self->rows.values[index] + row * item->length;
    return memcmp((const void *)values, (const void *)(values - item->length),
                  item->length * sizeof *values) != 0;
}

/* A column that differs within a round belongs to its candidates. */
static void mark_candidates(const csv_log *self, encoding *columns) {
    for (size_t row = 1; row < self->source->row_count; row++) {
        for (size_t i = 0; csv_continues_event(self, row) && i < encoding_size(columns); i++) {
            size_t column = self->rows.columns[i];
            field *item = encoding_field(columns, i);
            item->of_candidates = item->of_candidates || column == self->columns[LOG_ACTION] ||
                                  differs_from_above(self, item, i, row);
        }
    }
}

/* A host's model may have a vector that the table has as numbered columns. */
static void add_models_vectors(const csv_log *self, table_rules *rules) {
    const cb_policy *policy = self->log->learner->policy;
    for (size_t i = 0; i < cb_policy_field_count(policy) && rules->vectors.count < MAX_REPEATS;
         i++) {
        const char *name = NULL;
        must(cb_policy_field(policy, i, &name, NULL, NULL));
        g_autoptr(GArray) parts =
            table_find(self->source, name) == SIZE_MAX ? vector_parts(self->source, name) : NULL;
        if (parts && parts->len > 1 && !word_list_has(&rules->vectors, name)) {
            rules->vectors.words[rules->vectors.count++] = name;
        }
    }
}

static bool settle_context(csv_log *self, failure *why) {
    model *learner = self->log->learner;
    table_rules rules = self->log->rules->table;
    g_autofree size_t *reserved = scratch_array(size_t, LOG_ROLES + MOST_SIDES + self->stated->len);
    size_t count = self->sides;
    memcpy(reserved, self->side_columns, count * sizeof *reserved);
    for (log_role role = LOG_REWARD; role < LOG_ROLES; role++) {
        reserved[count] = self->columns[role];
        count += self->columns[role] != SIZE_MAX;
    }
    for (size_t i = 0; i < self->stated->len; i++) {
        reserved[count++] = csv_stated(self, i)->column;
    }
    if (learner->policy && (model_names_columns(learner) || !learner->columns.records)) {
        if (self->log->rules->purpose == TO_TRAIN) {
            encoding_meet_values(&learner->columns, self->source);
        }
        self->rows = model_code_rows(learner, self->source, &rules, reserved, count);
        return true;
    }
    /* Among candidates, the action is the id of each. */
    size_t id = learner->actions.candidates ? self->columns[LOG_ACTION] : SIZE_MAX;
    if (id != SIZE_MAX && rules.text.count < MAX_REPEATS &&
        !word_list_has(&rules.ignored, table_column_name(self->source, id))) {
        rules.text.words[rules.text.count++] = table_column_name(self->source, id);
    }
    encoding known = learner->columns;
    learner->columns = (encoding){.records = known.records, .as_written = known.as_written};
    add_models_vectors(self, &rules);
    encoding_free(&known);
    if (!encoding_fit(&learner->columns, &self->rows, self->source, &rules, reserved, count, why)) {
        return false;
    }
    if (learner->actions.candidates) {
        mark_candidates(self, &learner->columns);
    }
    return !learner->policy || model_knows_a_column(learner) ||
           failed(why, "%s has no column that is one of the model's fields; inspect lists them",
                  self->source->name);
}

/* Positions count from 0 if any is 0, and otherwise from 1. */
static void settle_plays(csv_log *self) {
    const action_set *actions = &self->log->learner->actions;
    bool slates = self->columns[LOG_POSITION] != SIZE_MAX;
    size_t played = 0;
    self->top_position = 1;
    self->rewards_are_wins = actions->cost || actions->value;
    for (size_t row = 0; row < self->source->row_count; row++) {
        double reward = self->values[LOG_REWARD][row];
        played = actions->candidates && csv_continues_event(self, row) ? played : 0;
        if (!isnan(reward)) {
            slates = slates || played++ > 0;
            self->rewards_are_wins = self->rewards_are_wins && (reward == 0 || reward == 1);
            self->top_position = fmin(self->top_position, self->values[LOG_POSITION][row]);
        }
    }
    if (self->rewards_are_wins) {
        table_note(self->source, "every reward is 0 or 1, so 1 is read as a win, which pays the %s",
                   actions->cost ? "price less the cost" : "value less the bid");
    }
    if (slates && !actions_are_continuous(actions)) {
        self->log->probability_kind = CB_PROBABILITY_MARGINAL;
    }
}

bool csv_fit(csv_log *self, failure *why) {
    bool playing = self->log->rules->purpose != TO_CHOOSE;
    if (!csv_drop_unplayed(self, why) || !settle_actions(self, why) ||
        !csv_find_limited(self, why)) {
        return false;
    }
    if (actions_are_continuous(&self->log->learner->actions) &&
        !csv_probability_is_named(self, POINT_PROBABILITY)) {
        self->log->probability_kind = CB_PROBABILITY_DENSITY;
    }
    if (!csv_code_plays(self, why)) {
        return false;
    }
    if (playing) {
        settle_plays(self);
    }
    return settle_context(self, why);
}
