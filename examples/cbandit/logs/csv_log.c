#include "logs/csv_log.h"

#include <math.h>
#include <string.h>

static void say_reading(const csv_log *self) {
    const action_set *actions = &self->log->learner->actions;
    bool density = self->log->probability_kind == CB_PROBABILITY_DENSITY;
    const char *holds[LOG_ROLES] = {
        [LOG_ACTION] = actions->knobs ? "a knob" : kind_of_actions(actions),
        [LOG_REWARD] = goal_direction(self->log->aim),
        [LOG_WEIGHT] = "the rounds that a row stands for",
        [LOG_PROBABILITY] = density ? "a density" : "a chance",
        [LOG_POSITION] = self->top_position == 0 ? "the top is 0" : "the top is 1",
        [LOG_CHOSEN] = "the candidates that were played",
        [LOG_HOLDOUT_SHARE] = "a round's chance of being left to today's rule",
        [LOG_HELD_OUT] = "the rounds that were",
        [LOG_BASELINE] = "what today's rule would have played",
        [LOG_EVENT] = "rows that agree in it are one round's candidates",
    };
    static const char *const stated[][2] = {
        [STATED_OUTCOME] = {"outcome", "its mean has a limit"},
        [STATED_KNOWN] = {"known", "what an action would come to"},
        [STATED_BASELINE] = {"baseline", "what today's rule would have set"}};
    g_autofree column_role *roles =
        scratch_array(column_role, LOG_ROLES + MOST_SIDES + self->stated->len);
    size_t count = 0;
    for (log_role role = 0; role < LOG_ROLES; role++) {
        roles[count++] = (column_role){role_names[role], self->columns[role], holds[role]};
        for (size_t i = 1; role == LOG_ACTION && i < self->sides; i++) {
            roles[count++] = (column_role){role_names[role], self->side_columns[i], holds[role]};
        }
    }
    for (size_t i = 0; i < self->stated->len; i++) {
        const stated_column *item = csv_stated(self, i);
        roles[count++] = (column_role){stated[item->role][0], item->column, stated[item->role][1]};
    }
    report_reading(self->log->result, self->source, &self->log->learner->columns, &self->rows,
                   roles, count);
}

static void open_csv(log_file *log, text_input *lines) {
    failure why;
    csv_log *self = log->reader = g_new0(csv_log, 1);
    self->log = log;
    self->stated = g_array_new(FALSE, FALSE, sizeof(stated_column));
    self->source = table_open(lines, &log->rules->table, SAMPLE_BYTES, &why);
    if (!self->source || !csv_find_columns(self, &why) || !csv_sample(self, &why) ||
        !csv_fit(self, &why) || (self->source->sampled && !input_rewind(lines, &why))) {
        die("%s", why.text);
    }
    for (log_role role = 0; role < LOG_ROLES; role++) {
        size_t column = self->columns[role];
        log->columns[role] = column == SIZE_MAX ? NULL : table_column_name(self->source, column);
    }
    for (size_t i = 0; i < log->rules->kept.count; i++) {
        log->kept[i] = table_column_name(self->source, self->kept_columns[i]);
    }
    say_reading(self);
    self->next_row = self->source->sampled ? self->source->row_count : 0;
}

/* Whether there is a next row, once the next part is read if need be. */
static bool has_row(csv_log *self) {
    table *source = self->source;
    while (self->next_row == source->row_count) {
        failure why;
        if (!source->sampled || input_ended(source->lines)) {
            return false;
        }
        if (!table_advance(source, &why)) {
            die("%s", why.text);
        }
        table_parse_numbers(source);
        coded_rows_free(&self->rows);
        if (source->row_count > 0 && csv_drop_unplayed(self, &why) &&
            (!csv_code_plays(self, &why) ||
             !encoding_apply(&self->log->learner->columns, &self->rows, source, &why))) {
            die("%s", why.text);
        }
        g_ptr_array_set_size(source->notes, 0); /* the sample's stand for them */
        self->next_row = 0;
    }
    if (self->next_row % 64 == 0 && source->sampled) {
        input_show_progress(source->lines, log_progress_label(self->log));
    } else if (self->next_row % 64 == 0) {
        progress(log_progress_label(self->log), self->next_row, source->row_count);
    }
    return true;
}

static void take_context(csv_log *self, size_t row) {
    logged_round *round = &self->log->round;
    const model *learner = self->log->learner;
    round->line = table_line(self->source, row);
    if (round->record) {
        must_at(self->log, encoding_record(&learner->columns, &self->rows, self->source, row, false,
                                           round->record));
    } else {
        encoding_context(&learner->columns, &self->rows, row, round->context);
    }
    round->slope = learner->actions.value ? -1 : 1;
    round->offset = -round->slope * self->payoffs[row];
}

static void take_play(csv_log *self, size_t row, size_t arm) {
    logged_round *round = &self->log->round;
    double outcomes[CB_MAX_LIMITS];
    csv_take_stated(self, row, outcomes);
    if (self->log->rules->purpose == TO_CHOOSE) {
        for (size_t i = 0; i < self->log->rules->kept.count; i++) {
            g_ptr_array_add(round->cells,
                            g_strdup(table_cell(self->source, row, self->kept_columns[i])));
        }
        return;
    }
    double baseline = self->values[LOG_BASELINE][row];
    if (!self->log->learner->actions.candidates) {
        round->baseline = baseline;
    } else if (baseline == 1 && isnan(round->baseline)) {
        round->baseline = (double)arm;
    }
    double position = self->values[LOG_POSITION][row] - self->top_position;
    logged_play play = {arm,
                        position >= 0 ? (size_t)position : round->plays->len,
                        goal_convert(self->log->aim, self->values[LOG_REWARD][row]),
                        self->values[LOG_PROBABILITY][row],
                        self->columns[LOG_WEIGHT] == SIZE_MAX ? 1 : self->values[LOG_WEIGHT][row],
                        self->values[LOG_HOLDOUT_SHARE][row],
                        .held_out = self->values[LOG_HELD_OUT][row] == 1};
    memcpy(play.outcomes, outcomes, sizeof outcomes);
    if (self->rewards_are_wins && play.reward == 1) {
        play.reward = round->offset + round->slope * round->action[0];
    }
    size_t place = round->plays->len;
    while (place > 0 &&
           g_array_index(round->plays, logged_play, place - 1).position > play.position) {
        place--;
    }
    if (!isnan(play.reward)) {
        g_array_insert_val(round->plays, (guint)place, play);
    }
}

static void take_row(csv_log *self) {
    size_t row = self->next_row++;
    double *action = self->log->round.action;
    take_context(self, row);
    for (size_t i = 0; i < self->sides; i++) {
        action[i] = self->side_values[i][row];
    }
    if (self->sides == 0 || !self->log->learner->actions.labels) {
        take_play(self, row, SIZE_MAX);
    } else if (!isnan(action[0])) {
        take_play(self, row, (size_t)action[0]);
    }
}

static void take_event(csv_log *self) {
    log_file *log = self->log;
    size_t column = self->columns[LOG_EVENT];
    size_t id = self->columns[LOG_ACTION];
    g_autofree char *event = g_strdup(table_cell(self->source, self->next_row, column));
    take_context(self, self->next_row);
    do {
        size_t row = self->next_row++;
        size_t index = log->round.candidate_count;
        must_at(log, encoding_record(&log->learner->columns, &self->rows, self->source, row, true,
                                     log_add_candidate(log)));
        if (log->rules->purpose == TO_CHOOSE) {
            g_ptr_array_add(log->round.cells, id == SIZE_MAX
                                                  ? g_strdup_printf("%zu", index + 1)
                                                  : g_strdup(table_cell(self->source, row, id)));
        }
        take_play(self, row, index);
    } while (has_row(self) && strcmp(event, table_cell(self->source, self->next_row, column)) == 0);
}

static bool next_csv(log_file *log) {
    csv_log *self = log->reader;
    while (has_row(self)) {
        log_clear_offer(&log->round);
        (self->columns[LOG_EVENT] == SIZE_MAX ? take_row : take_event)(self);
        if (log->round.plays->len > 0 || log->rules->purpose == TO_CHOOSE) {
            self->rows_read += MAX(log->round.candidate_count, 1);
            return true;
        }
    }
    size_t rows = self->source->sampled ? self->source->file_rows : self->source->row_count;
    if (self->rows_read < rows) {
        report_note(log->result,
                    "left out %zu row%s in all, of rounds with no action, reward or weight",
                    rows - self->rows_read, plural(rows - self->rows_read));
    }
    return false;
}

static void close_csv(log_file *log) {
    csv_log *self = log->reader;
    table_destroy(self->source);
    coded_rows_free(&self->rows);
    for (log_role role = 0; role < LOG_ROLES; role++) {
        g_free(self->values[role]);
    }
    for (size_t i = 0; i < self->sides; i++) {
        g_free(self->side_values[i]);
    }
    for (size_t i = 0; i < self->stated->len; i++) {
        g_free(csv_stated(self, i)->values);
    }
    g_array_unref(self->stated);
    g_free(self->payoffs);
    g_free(self);
}

const log_format csv_log_format = {open_csv, next_csv, close_csv};
