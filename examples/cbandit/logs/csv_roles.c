/* Which of a log's columns are not context. */
#include <string.h>

#include "logs/csv_log.h"
#include "table/cell.h"
#include "table/column.h"

static const char *const probability_pattern =
    "^((action|arm|log|logged|logging|behaviou?r|selection|sampling)[-_. ]?)?"
    "(prob|proba|probability|p[-_. ]?score|propensity([-_. ]?score)?)$";
static const char *const event_pattern =
    "^(event|round|request|impression|decision|slate)([-_. ]?id)?$";
static const char *const chosen_pattern = "^(is_|was_)?(chosen|played|selected|shown)$";
static const char *const position_pattern = "^(position|slot)$";

static bool is_typed_or_ignored(const csv_log *self, size_t column) {
    const table_rules *rules = &self->log->rules->table;
    const word_list *lists[] = {&rules->ignored, &rules->text, &rules->numbers, &rules->words,
                                &self->log->rules->knobs};
    bool taken = false;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            taken = taken || table_find(self->source, lists[i]->words[j]) == column;
        }
    }
    return taken;
}

static bool is_models_field(const csv_log *self, size_t column) {
    const encoding *known = &self->log->learner->columns;
    bool taken = false;
    for (size_t i = 0; i < encoding_size(known); i++) {
        taken = taken || table_find(self->source, encoding_field(known, i)->name) == column;
    }
    return taken;
}

/* Neither a flag nor the model gives the column another part. */
static bool is_free(const csv_log *self, size_t column) {
    bool taken = is_typed_or_ignored(self, column) || is_models_field(self, column);
    for (size_t role = 0; role < LOG_ROLES; role++) {
        taken = taken || self->columns[role] == column;
    }
    return !taken;
}

size_t csv_free_column_like(const csv_log *self, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    for (size_t column = 0; column < self->source->column_count; column++) {
        if (g_regex_match(regex, table_column_name(self->source, column), 0, NULL) &&
            is_free(self, column)) {
            return column;
        }
    }
    return SIZE_MAX;
}

/* A flag decides, then the name in the log that the model learned from, then the usual names. */
static bool find_named(csv_log *self, log_role role, failure *why) {
    const char *const *usual[LOG_ROLES] = {action_names, reward_names, probability_names,
                                           weight_names};
    const char *given = self->log->rules->columns[role];
    const char *remembered = self->log->learner->origin.columns[role];
    size_t *column = &self->columns[role];
    g_autofree char *flag_name = g_strconcat("--", role_names[role], NULL);
    g_autofree char *prefix = prefix_written(self->source);
    *column = remembered ? table_find(self->source, remembered) : SIZE_MAX;
    if (*column == SIZE_MAX && usual[role]) {
        *column = find_log_column(self->source, prefix, usual[role]);
    }
    if (role > LOG_REWARD && *column != SIZE_MAX &&
        (is_typed_or_ignored(self, *column) || is_models_field(self, *column))) {
        *column = SIZE_MAX;
    }
    if (given && !table_require(self->source, given, flag_name, column, why)) {
        return false;
    }
    if (role == LOG_WEIGHT && remembered && *column == SIZE_MAX &&
        self->log->rules->purpose != TO_CHOOSE) {
        table_note(self->source,
                   "the model's log had the weights \"%.60s\" and this one has none, so each row "
                   "counts once",
                   remembered);
    }
    for (log_role other = 0; *column != SIZE_MAX && other < role; other++) {
        if (self->columns[other] == *column) {
            return failed(why, "--%s and %s are both column \"%.60s\"", role_names[other],
                          flag_name, table_column_name(self->source, *column));
        }
    }
    return true;
}

bool csv_continues_event(const csv_log *self, size_t row) {
    size_t column = self->columns[LOG_EVENT];
    return row > 0 && strcmp(table_cell(self->source, row, column),
                             table_cell(self->source, row - 1, column)) == 0;
}

/* Many rows share an event with the row above, and many were not played: with two candidates a
 * round, half of each. */
static bool has_candidates(const csv_log *self) {
    size_t reward = self->columns[LOG_REWARD];
    bool marked = csv_free_column_like(self, chosen_pattern) != SIZE_MAX;
    size_t continued = 0;
    size_t unplayed = 0;
    for (size_t row = 0; row < self->source->row_count; row++) {
        continued += csv_continues_event(self, row);
        unplayed += marked || (reward != SIZE_MAX &&
                               cell_is_missing_number(table_cell(self->source, row, reward)));
    }
    return 4 * continued >= self->source->row_count && 4 * unplayed >= self->source->row_count;
}

static bool find_events(csv_log *self, failure *why) {
    const model *learner = self->log->learner;
    const table_rules *rules = &self->log->rules->table;
    size_t *event = &self->columns[LOG_EVENT];
    if (*event == SIZE_MAX &&
        (learner->policy ? learner->actions.candidates : !rules->no_records)) {
        *event = csv_free_column_like(self, event_pattern);
        *event =
            *event != SIZE_MAX && (learner->policy || has_candidates(self)) ? *event : SIZE_MAX;
    }
    if (learner->policy && learner->actions.candidates != (*event != SIZE_MAX)) {
        return failed(why,
                      learner->actions.candidates
                          ? "the model chooses among candidates; give each a row, and name the "
                            "column that groups them into rounds with --event"
                          : "--event is for a model that chooses among candidates");
    }
    if (*event == SIZE_MAX) {
        return self->columns[LOG_CHOSEN] == SIZE_MAX || failed(why, "--chosen needs --event");
    }
    if (self->columns[LOG_CHOSEN] == SIZE_MAX) {
        self->columns[LOG_CHOSEN] = csv_free_column_like(self, chosen_pattern);
    }
    if (self->columns[LOG_POSITION] == SIZE_MAX) {
        self->columns[LOG_POSITION] = csv_free_column_like(self, position_pattern);
    }
    return true;
}

/* A box of several sides has the columns action_1, action_2 and so on. */
static bool find_sides(csv_log *self, failure *why) {
    const model *learner = self->log->learner;
    size_t wanted = learner->policy ? actions_sides(&learner->actions) : 0;
    size_t *action = &self->columns[LOG_ACTION];
    for (; (*action == SIZE_MAX || wanted > 1) && self->sides < MOST_SIDES; self->sides++) {
        g_autofree char *name = g_strdup_printf("%s_%zu", action_names[0], self->sides + 1);
        self->side_columns[self->sides] = table_find(self->source, name);
        if (self->side_columns[self->sides] == SIZE_MAX) {
            break;
        }
    }
    if (wanted > 1 && self->sides != wanted) {
        return failed(why,
                      "the model's actions have %zu values, so the log needs the columns "
                      "action_1 to action_%zu",
                      wanted, wanted);
    }
    if (self->sides > 1 && wanted != 1) {
        *action = self->side_columns[0];
        return true;
    }
    self->sides = 1;
    self->side_columns[0] = *action;
    return *action != SIZE_MAX ||
           table_require(self->source, action_names[0], "--action", action, why);
}

void csv_note_possible_role(csv_log *self, log_role role, const char *pattern,
                            const char *meaning) {
    size_t column = csv_free_column_like(self, pattern);
    if (column != SIZE_MAX && self->columns[role] == SIZE_MAX && !self->log->learner->policy) {
        table_note(self->source, "column \"%.60s\" is context; if it is %s, name it with --%s",
                   table_column_name(self->source, column), meaning, role_names[role]);
    }
}

static void guess_probability(csv_log *self) {
    size_t column = csv_free_column_like(self, probability_pattern);
    bool fits = column != SIZE_MAX && column_holds_numbers(self->source, column);
    size_t beyond = 0;
    for (size_t row = 0; fits && row < self->source->row_count; row++) {
        double value = self->source->columns[column].plain[row];
        beyond += value < 0 || value > 1;
    }
    if (fits && 2 * beyond < self->source->row_count) {
        self->columns[LOG_PROBABILITY] = column;
        return;
    }
    csv_note_possible_role(self, LOG_PROBABILITY, "^p$|prob(?!le)|propens|p_?score|density",
                           "the chance of the action");
}

bool csv_find_columns(csv_log *self, failure *why) {
    const log_rules *rules = self->log->rules;
    bool choosing = rules->purpose == TO_CHOOSE;
    bool fine = true;
    for (log_role role = 0; role < LOG_ROLES; role++) {
        self->columns[role] = SIZE_MAX;
    }
    for (log_role role = 0; fine && role < LOG_ROLES; role++) {
        fine = (choosing && role != LOG_EVENT && !self->log->learner->actions.candidates) ||
               find_named(self, role, why);
    }
    for (size_t i = 0; fine && i < rules->kept.count; i++) {
        fine = table_require(self->source, rules->kept.words[i], "--keep", &self->kept_columns[i],
                             why);
    }
    if (!fine || !find_events(self, why) || !csv_find_payoff(self, why)) {
        return false;
    }
    if (choosing) {
        return true;
    }
    if (self->columns[LOG_PROBABILITY] == SIZE_MAX) {
        guess_probability(self);
    }
    csv_note_possible_role(self, LOG_POSITION, position_pattern, "the place in a slate");
    csv_note_possible_role(self, LOG_WEIGHT,
                           "^((importance|row|instance|sampling)[-_. ]?)?weights?$",
                           "the number of rounds that a row stands for");
    return (csv_has_knobs(self) ? csv_find_knobs(self, why)
                                : self->columns[LOG_EVENT] != SIZE_MAX || find_sides(self, why)) &&
           csv_find_outcome(self, why);
}

bool csv_probability_is_named(const csv_log *self, const char *ending) {
    size_t column = self->columns[LOG_PROBABILITY];
    return column != SIZE_MAX && g_str_has_suffix(table_column_name(self->source, column), ending);
}
