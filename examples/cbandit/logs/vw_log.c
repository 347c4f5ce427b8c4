#include "logs/vw_log.h"

#include <math.h>
#include <string.h>

typedef struct vw_log {
    text_input *lines;
    vw_format format;
    vw_event event;
    vw_fields fields;
    size_t events[VW_GAPS], first_line[VW_GAPS];
    size_t first_action, last_action; /* the first is 1, or 0 where --cb text names that */
    size_t *arms;                     /* of each action in --cb text */
    double low, high;                 /* of continuous actions */
    char *near_number; /* a note on the first value such as 10px, of which VW reads the 10 */
    double least_weight, most_weight;
} vw_log;

static bool read_event(vw_log *self, const char *progress_label) {
    failure why;
    if (!vw_read(&self->event, self->lines, self->format, &why)) {
        die("%s", why.text);
    }
    input_show_progress(self->lines, progress_label);
    return self->event.line > 0;
}

static bool is_round(const log_file *log, vw_gap gap) {
    return log->rules->purpose == TO_CHOOSE ? gap < VW_NO_DECISION : gap == VW_LABELLED;
}

static void find_near_number(vw_log *self) {
    const GArray *features = self->event.features;
    for (size_t i = 0; self->format != VW_DSJSON && !self->near_number && i < features->len; i++) {
        const vw_feature *item = &g_array_index(features, vw_feature, i);
        if (item->text && g_ascii_isdigit(item->text[*item->text == '-'])) {
            self->near_number = g_strdup_printf("\"%.40s:%.40s\" in the event on line %zu is no "
                                                "number, so it and its like are categories",
                                                item->name, item->text, self->event.line);
        }
    }
}

static size_t action_count(const vw_log *self) {
    return self->last_action + 1 - self->first_action;
}

static void survey(const log_file *log, vw_log *self) {
    const vw_event *event = &self->event;
    self->least_weight = self->low = INFINITY;
    self->high = -INFINITY;
    self->first_action = 1;
    while (read_event(self, "surveying")) {
        if (self->events[event->gap]++ == 0) {
            self->first_line[event->gap] = event->line;
        }
        if (!is_round(log, event->gap)) {
            continue;
        }
        vw_fields_survey(&self->fields, event);
        find_near_number(self);
        self->least_weight = fmin(self->least_weight, event->weight);
        self->most_weight = fmax(self->most_weight, event->weight);
        if (event->gap == VW_LABELLED) {
            self->low = fmin(self->low, event->action);
            self->high = fmax(self->high, event->action);
        }
        self->last_action = MAX(self->last_action, event->candidate_count);
        for (size_t i = 0; i < event->listed->len; i++) {
            self->first_action = MIN(self->first_action, g_array_index(event->listed, size_t, i));
            self->last_action = MAX(self->last_action, g_array_index(event->listed, size_t, i));
        }
        if (action_count(self) > MAX_LABELS) {
            die("%s:%zu: more than %d actions, which is the limit", log->name, event->line,
                MAX_LABELS);
        }
    }
    failure why;
    if (!input_rewind(self->lines, &why)) {
        die("%s", why.text);
    }
}

/* An action's number is its label. But a host's arms go by their places, from 0. */
static void number_arms(log_file *log, vw_log *self) {
    const model *learner = log->learner;
    size_t shift = learner->columns.as_written && vocabulary_find(learner->actions.labels, "0") == 0
                       ? self->first_action
                       : 0;
    self->arms = g_new(size_t, self->last_action + 1);
    for (size_t action = self->first_action; action <= self->last_action; action++) {
        g_autofree char *label = g_strdup_printf("%zu", action - shift);
        if (vocabulary_find(learner->actions.labels, label) == SIZE_MAX) {
            if (log->rules->purpose == TO_CHOOSE) {
                die("%s offers action %zu, which the model does not have", log->name, action);
            }
            log_add_arm(log, label);
        }
        self->arms[action] = vocabulary_find(learner->actions.labels, label);
    }
}

static void complete_actions(log_file *log, vw_log *self) {
    action_set *actions = &log->learner->actions;
    if (!log->learner->policy) {
        actions->name = g_strdup("action");
        actions->candidates = vw_has_candidates(self->format);
        actions->labels = self->format == VW_CB ? vocabulary_create() : NULL;
        actions->low = self->low;
        actions->high = self->high;
        failure why;
        if (self->format == VW_CA && self->events[VW_LABELLED] > 0 &&
            !log_fit_range(log, actions, &why)) {
            die("%s", why.text);
        }
    }
    if (actions->labels) {
        number_arms(log, self);
    }
}

static void say_reading(const log_file *log, const vw_log *self, size_t crowded) {
    static const char *const gaps[VW_GAPS] = {
        [VW_NO_LABEL] = "no label",
        [VW_NO_PROBABILITY] = "no probability above 0",
        [VW_LABEL_IS_TAG] = "a label that is not one to VW, since a bar or a tab touches it",
        [VW_SKIP_LEARN] = "\"_skipLearn\"",
        [VW_SURE_DROP] = "a \"pdrop\" of 1",
        [VW_NO_DECISION] = "no candidates",
        [VW_CUT_SHORT] = "its JSON broken or cut off",
    };
    size_t rounds = 0;
    for (vw_gap gap = 0; gap < VW_GAPS; gap++) {
        rounds += is_round(log, gap) ? self->events[gap] : 0;
    }
    remark("read %s as records: %zu round%s in VW's format %s (--format overrides)", log->name,
           rounds, plural(rounds), vw_format_names[self->format]);
    if (log->rules->purpose != TO_CHOOSE) {
        if (self->format == VW_CA) {
            remark("  action: a number, with its density");
        } else {
            remark("  action: %s %zu %s, counted from %zu",
                   self->format == VW_CB ? "one of" : "among at most", action_count(self),
                   self->format == VW_CB ? "arms" : "candidates", self->first_action);
        }
        remark("  reward: minus the cost");
    }
    remark_fields(&log->learner->columns);
    remark("  categories: every other feature");
    for (vw_gap gap = 0; gap < VW_GAPS; gap++) {
        if (!is_round(log, gap) && self->events[gap] > 0) {
            report_note(log->result, "left out %zu event%s with %s, the first on line %zu",
                        self->events[gap], plural(self->events[gap]), gaps[gap],
                        self->first_line[gap]);
        }
    }
    if (self->near_number) {
        report_note(log->result, "%s", self->near_number);
    }
    if (crowded > 0) {
        report_note(log->result,
                    "%zu feature%s with values, beyond the model's numbers, count only "
                    "as present or absent",
                    crowded, plural(crowded));
    }
    if (self->least_weight < self->most_weight && log->rules->purpose != TO_CHOOSE) {
        report_note(log->result,
                    "\"pdrop\" differs between events; each counts for itself and those dropped");
    }
    if (rounds == 0 && self->format == VW_DSJSON && self->events[VW_NO_LABEL] == 0 &&
        self->events[VW_NO_DECISION] > 0) {
        die("%s is JSON, but not DSJSON, whose events have their candidates under \"c\" and "
            "\"_multi\"; save it as CSV",
            log->name);
    }
    if (rounds == 0) {
        die("%s has no event %s", log->name,
            log->rules->purpose == TO_CHOOSE ? "to choose for" : "with a cost and a probability");
    }
}

static void open_vw(log_file *log, text_input *lines) {
    vw_log *self = log->reader = g_new(vw_log, 1);
    *self = (vw_log){.lines = lines,
                     .format = vw_settle_format(log, lines),
                     .event = vw_event_create(),
                     .fields = vw_fields_create()};
    survey(log, self);
    model *learner = log->learner;
    learner->columns.records = learner->columns.open = true;
    size_t crowded = vw_fields_settle(&self->fields, learner,
                                      !learner->policy || log->rules->purpose == TO_TRAIN);
    complete_actions(log, self);
    log->columns[LOG_ACTION] = "action";
    log->columns[LOG_REWARD] = "-cost";
    log->columns[LOG_PROBABILITY] = "probability";
    log->probability_kind = self->format == VW_CA ? CB_PROBABILITY_DENSITY : CB_PROBABILITY_EXACT;
    say_reading(log, self, crowded);
}

static void keep_cells(log_file *log, const vw_event *event) {
    for (size_t i = 0; i < MAX(event->candidate_count, 1); i++) {
        if (event->candidate_count > 0) {
            g_ptr_array_add(log->round.cells, g_strdup_printf("%zu", i + 1));
        }
        for (size_t j = 0; j < log->rules->kept.count; j++) {
            g_ptr_array_add(log->round.cells, g_utf8_make_valid(event->tag, -1));
        }
    }
}

static size_t arm_played(const vw_log *self) {
    if (self->format == VW_CA) {
        return SIZE_MAX;
    }
    size_t action = (size_t)self->event.action;
    return self->format == VW_CB ? self->arms[action] : action - 1;
}

static bool next_vw(log_file *log) {
    vw_log *self = log->reader;
    do {
        if (!read_event(self, log_progress_label(log))) {
            return false;
        }
    } while (!is_round(log, self->event.gap));
    const vw_event *event = &self->event;
    logged_round *round = &log->round;
    round->line = event->line;
    size_t next = 0;
    for (size_t owner = 0; owner <= event->candidate_count; owner++) {
        must_at(log, vw_fields_record(&self->fields, event, owner, &next,
                                      owner ? log_add_candidate(log) : round->record));
    }
    /* One action alone is the label, and says nothing of the offer. */
    for (size_t i = 0; event->listed->len > 1 && i < event->listed->len; i++) {
        g_array_append_vals(round->arms, &self->arms[g_array_index(event->listed, size_t, i)], 1);
    }
    if (log->rules->purpose == TO_CHOOSE) {
        keep_cells(log, event);
    } else {
        round->action[0] = event->action;
        const logged_play play = {arm_played(self), 0, 0 - event->cost, event->probability,
                                  .weight = event->weight / self->least_weight};
        g_array_append_val(round->plays, play);
    }
    return true;
}

static void close_vw(log_file *log) {
    vw_log *self = log->reader;
    input_close(self->lines);
    vw_event_free(&self->event);
    vw_fields_free(&self->fields);
    g_free(self->near_number);
    g_free(self->arms);
    g_free(self);
}

const log_format vw_log_format = {open_vw, next_vw, close_vw};
