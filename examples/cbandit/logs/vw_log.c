#include "logs/vw_log.h"

#include <math.h>
#include <string.h>

static const char *const format_names[] = {"csv", "cb", "cb_adf", "dsjson"};

typedef struct vw_log {
    text_input *lines;
    vw_format format;
    vw_event event;
    vw_fields fields;
    size_t events[VW_GAPS], first_line[VW_GAPS];
    size_t most_actions;
    char *near_number; /* a note on the first value such as 10px, of which VW reads the 10 */
    double least_weight, most_weight;
} vw_log;

vw_format vw_format_asked(const log_rules *rules, const text_input *lines) {
    for (vw_format format = VW_NONE; rules->format && format <= VW_DSJSON; format++) {
        if (strcmp(rules->format, format_names[format]) == 0) {
            return format;
        }
    }
    if (rules->format) {
        die("--format is \"%.60s\"; it takes csv, cb, cb_adf or dsjson", rules->format);
    }
    g_autofree char *head = input_head(lines);
    return rules->table.separator ? VW_NONE : vw_format_of(head);
}

static void check_request(log_file *log, const vw_log *self) {
    const log_rules *rules = log->rules;
    if (any_csv_flag(rules)) {
        die("%s is in VW's format %s, to which the flags for a table's columns do not apply; "
            "--format csv reads it as a table",
            log->name, format_names[self->format]);
    }
    for (size_t i = 0; i < rules->kept.count; i++) {
        if (strcmp(rules->kept.words[i], "tag") != 0) {
            die("of VW's events, --keep takes only tag, which in DSJSON is the EventId");
        }
        log->kept[i] = "tag";
    }
    const model *learner = log->learner;
    if (learner->policy &&
        (!learner->columns.records || (learner->note && !learner->columns.open))) {
        die("%s is in VW's format %s, and the model takes a table's columns", log->name,
            format_names[self->format]);
    }
    if (learner->policy &&
        (self->format == VW_CB ? !learner->actions.labels : !learner->actions.candidates)) {
        die("%s is in VW's format %s, and the model does not choose among %s; --format names "
            "another",
            log->name, format_names[self->format], self->format == VW_CB ? "arms" : "candidates");
    }
}

static bool read_event(vw_log *self, const char *progress_label) {
    failure why;
    if (!vw_read(&self->event, self->lines, self->format, &why)) {
        die("%s", why.text);
    }
    input_show_progress(self->lines, progress_label);
    return self->event.line > 0;
}

static bool is_round(const log_file *log, vw_gap gap) {
    return log->rules->purpose == TO_CHOOSE ? gap != VW_NO_DECISION : gap == VW_LABELLED;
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

static void survey(const log_file *log, vw_log *self) {
    const vw_event *event = &self->event;
    self->least_weight = INFINITY;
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
        self->most_actions = MAX(self->most_actions, event->candidate_count);
        for (size_t i = 0; i < event->listed->len; i++) {
            self->most_actions = MAX(self->most_actions, g_array_index(event->listed, size_t, i));
        }
        if (self->most_actions > MAX_LABELS) {
            die("%s:%zu: more than %d actions, which is the limit", log->name, event->line,
                MAX_LABELS);
        }
    }
    failure why;
    if (!input_rewind(self->lines, &why)) {
        die("%s", why.text);
    }
}

/* Action a is arm a - 1. */
static void complete_actions(log_file *log, const vw_log *self) {
    action_set *actions = &log->learner->actions;
    if (!log->learner->policy) {
        actions->name = g_strdup("action");
        actions->candidates = self->format != VW_CB;
        actions->labels = actions->candidates ? NULL : vocabulary_create();
    }
    while (actions->labels && vocabulary_size(actions->labels) < self->most_actions) {
        if (log->rules->purpose == TO_CHOOSE) {
            die("%s offers action %zu, and the model has %zu", log->name, self->most_actions,
                log->known_arms);
        }
        g_autofree char *label = g_strdup_printf("%zu", vocabulary_size(actions->labels) + 1);
        log_add_arm(log, label);
    }
}

static void say_reading(const log_file *log, const vw_log *self, size_t crowded) {
    static const char *const gaps[VW_GAPS] = {
        [VW_NO_LABEL] = "no label",
        [VW_NO_PROBABILITY] = "no probability above 0",
        [VW_LABEL_IS_TAG] = "a label that is not one to VW, since a bar or a tab touches it",
        [VW_SKIP_LEARN] = "\"_skipLearn\"",
        [VW_NO_DECISION] = "no candidates",
    };
    size_t rounds = 0;
    for (vw_gap gap = 0; gap < VW_GAPS; gap++) {
        rounds += is_round(log, gap) ? self->events[gap] : 0;
    }
    remark("read %s as records: %zu round%s in VW's format %s (--format overrides)", log->name,
           rounds, plural(rounds), format_names[self->format]);
    if (log->rules->purpose != TO_CHOOSE) {
        remark("  action: %s %zu %s, counted from 1",
               self->format == VW_CB ? "one of" : "among at most", self->most_actions,
               self->format == VW_CB ? "arms" : "candidates");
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
        report_note(log->result, "\"pdrop\" differs between events; %s",
                    log->rules->purpose == TO_JUDGE ? "each counts for itself and those dropped"
                                                    : "each is learned once, whatever its weight");
    }
    if (rounds == 0) {
        die("%s has no event %s", log->name,
            log->rules->purpose == TO_CHOOSE ? "to choose for" : "with a cost and a probability");
    }
}

static void open_vw(log_file *log, text_input *lines) {
    vw_log *self = log->reader = g_new(vw_log, 1);
    *self = (vw_log){.lines = lines,
                     .format = vw_format_asked(log->rules, lines),
                     .event = vw_event_create(),
                     .fields = vw_fields_create()};
    check_request(log, self);
    survey(log, self);
    model *learner = log->learner;
    learner->columns.records = learner->columns.open = true;
    size_t crowded = vw_fields_settle(&self->fields, &learner->columns,
                                      !learner->note || log->rules->purpose == TO_TRAIN);
    complete_actions(log, self);
    log->columns[LOG_ACTION] = "action";
    log->columns[LOG_REWARD] = "-cost";
    log->columns[LOG_PROBABILITY] = "probability";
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
    round->weight = log->rules->purpose == TO_JUDGE ? event->weight / self->least_weight : 1;
    size_t next = 0;
    for (size_t owner = 0; owner <= event->candidate_count; owner++) {
        must_at(log, vw_fields_record(&self->fields, event, owner, &next,
                                      owner ? log_add_candidate(log) : round->record));
    }
    /* One action alone is the label, and says nothing of the offer. */
    for (size_t i = 0; event->listed->len > 1 && i < event->listed->len; i++) {
        g_array_append_vals(round->arms, &(size_t){g_array_index(event->listed, size_t, i) - 1}, 1);
    }
    if (log->rules->purpose == TO_CHOOSE) {
        keep_cells(log, event);
    } else {
        const logged_play play = {event->action - 1, 0, 0 - event->cost, event->probability};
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
    g_free(self);
}

const log_format vw_log_format = {open_vw, next_vw, close_vw};
