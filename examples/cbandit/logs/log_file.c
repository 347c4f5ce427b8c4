#include "logs/log_file.h"

#include <math.h>
#include <string.h>

#include "logs/limits.h"
#include "logs/vw_log.h"

bool any_csv_flag(const log_rules *rules) {
    bool any = any_table_flag(&rules->table) || rules->actions || rules->cost || rules->value ||
               !isnan(rules->low) || !isnan(rules->high) || rules->aim.minimize ||
               rules->aim.maximize || rules->knobs.count > 0;
    for (log_role role = 0; role < LOG_ROLES; role++) {
        any = any || rules->columns[role];
    }
    return any;
}

void must_at(const log_file *self, cb_status status) {
    if (status != CB_OK) {
        die("%s:%zu: %s", self->name, self->round.line, cb_last_error());
    }
}

static void destroy_record(void *record) {
    cb_record_destroy(record);
}

text_input *log_input(const char *path) {
    if (is_journal(path)) {
        return NULL;
    }
    failure why;
    text_input *lines = input_open(path, true, &why);
    if (!lines) {
        die("%s", why.text);
    }
    return lines;
}

log_file *log_open(text_input *lines, const log_rules *rules, model *learner, report *result) {
    log_file *self = g_new(log_file, 1);
    *self = (log_file){.rules = rules,
                       .learner = learner,
                       .result = result,
                       .format = vw_is_asked(rules, lines) ? &vw_log_format : &csv_log_format,
                       .name = lines->name,
                       .probability_kind = CB_PROBABILITY_EXACT,
                       .known_arms = cb_space_arm_count(cb_policy_space(learner->policy)),
                       .sum = g_checksum_new(G_CHECKSUM_MD5)};
    if ((rules->limits.count > 0 || rules->knobs.count > 0 || learner->actions.knobs) &&
        self->format != &csv_log_format) {
        die("knobs and --limit name columns, so they need a CSV log or a journal");
    }
    self->format->open(self, lines);
    if (learner->policy) {
        limits_set(learner->policy, &rules->limits);
    }
    logged_round *round = &self->round;
    if (learner->columns.records) {
        must(cb_record_create(&round->record));
    } else {
        round->context = g_new(double, learner->columns.context_dim + 1);
    }
    round->action = g_new(double, actions_sides(&learner->actions));
    round->arms = g_array_new(FALSE, FALSE, sizeof(size_t));
    round->plays = g_array_new(FALSE, FALSE, sizeof(logged_play));
    round->candidates = g_ptr_array_new_with_free_func(destroy_record);
    round->cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < KNOWN_ROWS; i++) {
        round->known[i] = g_array_new(FALSE, FALSE, sizeof(double));
    }
    return self;
}

void log_close(log_file *self) {
    self->format->close(self);
    logged_round *round = &self->round;
    cb_record_destroy(round->record);
    g_free(round->context);
    g_free(round->action);
    g_array_unref(round->arms);
    g_array_unref(round->plays);
    g_ptr_array_unref(round->candidates);
    g_ptr_array_unref(round->cells);
    for (size_t i = 0; i < KNOWN_ROWS; i++) {
        g_array_unref(round->known[i]);
    }
    vocabulary_destroy(self->outcomes);
    g_checksum_free(self->sum);
    g_free(self);
}

cb_record *log_add_candidate(log_file *self) {
    logged_round *round = &self->round;
    if (round->candidate_count == CB_MAX_CANDIDATES) {
        die("%s:%zu: the round has more than %d candidates, which is the limit", self->name,
            round->line, CB_MAX_CANDIDATES);
    }
    if (round->candidate_count == round->candidates->len) {
        cb_record *record = NULL;
        must(cb_record_create(&record));
        g_ptr_array_add(round->candidates, record);
    }
    return g_ptr_array_index(round->candidates, round->candidate_count++);
}

void log_add_arm(log_file *self, const char *label) {
    vocabulary_add(self->learner->actions.labels, label);
    if (self->learner->policy && cb_policy_add_arm(self->learner->policy, NULL, 0, NULL) != CB_OK) {
        die("%s: the model has no arm \"%.60s\", and cannot gain one: %s", self->name, label,
            cb_last_error());
    }
}

bool log_fit_range(const log_file *self, action_set *side, failure *why) {
    side->low = isnan(self->rules->low) ? side->low : self->rules->low;
    side->high = isnan(self->rules->high) ? side->high : self->rules->high;
    return side->low < side->high ||
           failed(why,
                  "%s: the actions range from %g to %g; give a wider range with --low and --high",
                  self->name, side->low, side->high);
}

const char *log_progress_label(const log_file *self) {
    static const char *const labels[] = {"learning", "reading", "choosing"};
    return self->quiet ? NULL : labels[self->rules->purpose];
}

void log_clear_offer(logged_round *round) {
    round->candidate_count = 0;
    round->baseline = NAN;
    for (size_t i = 0; i < CB_MAX_KNOBS; i++) {
        round->baseline_setting[i] = NAN;
    }
    for (size_t i = 0; i < KNOWN_ROWS; i++) {
        g_array_set_size(round->known[i], 0);
    }
}

bool log_next(log_file *self) {
    logged_round *round = &self->round;
    log_clear_offer(round);
    g_array_set_size(round->arms, 0);
    g_array_set_size(round->plays, 0);
    g_ptr_array_set_size(round->cells, 0);
    if (!self->format->next(self)) {
        progress("", 1, 1);
        if (self->played == 0 && self->rules->purpose != TO_CHOOSE) {
            die("%s has no round with an action and a reward", self->name);
        }
        return false;
    }
    for (size_t i = 0; i < round->plays->len; i++) {
        const logged_play *play = &g_array_index(round->plays, logged_play, i);
        const double pair[] = {play->arm == SIZE_MAX ? round->action[0] : (double)play->arm,
                               play->reward};
        g_checksum_update(self->sum, (const guchar *)pair, sizeof pair);
        self->earned += play->weight * play->reward;
        self->weight += play->weight;
        self->played++;
    }
    return true;
}

static void offer_known(const log_file *self, cb_decision *decision) {
    for (size_t i = 0; i < KNOWN_ROWS; i++) {
        const GArray *known = self->round.known[i];
        if (known->len > 0) {
            const char *name = i == KNOWN_REWARD ? NULL : vocabulary_word(self->outcomes, i);
            must_at(self, cb_decision_offer_known(decision, name, &g_array_index(known, double, 0),
                                                  known->len));
        }
    }
}

static void offer_baseline(const log_file *self, cb_decision *decision) {
    const logged_round *round = &self->round;
    const action_set *actions = &self->learner->actions;
    const double *action =
        !isnan(round->baseline) && actions_are_continuous(actions) ? &round->baseline : NULL;
    for (size_t i = 0; actions->knobs && i < actions_sides(actions); i++) {
        action = isnan(round->baseline_setting[i]) ? action : round->baseline_setting;
    }
    size_t arm = isnan(round->baseline) || action ? SIZE_MAX : (size_t)round->baseline;
    must_at(self,
            cb_decision_offer_baseline(decision, arm, action, action ? actions_sides(actions) : 0));
}

void log_offer(const log_file *self, cb_decision *decision) {
    const logged_round *round = &self->round;
    const action_set *actions = &self->learner->actions;
    if (round->record) {
        must_at(self, cb_decision_offer_context(decision, round->record));
    }
    if (actions->candidates) {
        must_at(self, cb_decision_offer_records(decision,
                                                (const cb_record *const *)round->candidates->pdata,
                                                round->candidate_count));
    } else if (actions->cost || actions->value) {
        must_at(self, cb_decision_offer_payoff(decision, round->offset, round->slope));
    } else if (round->arms->len > 0) {
        must_at(self, cb_decision_offer_arms(decision, &g_array_index(round->arms, size_t, 0),
                                             round->arms->len));
    } else {
        must_at(self, cb_decision_offer_all(decision));
    }
    offer_known(self, decision);
    offer_baseline(self, decision);
}

const logged_play *log_describe(const log_file *self, size_t index, cb_decision *decision) {
    const logged_round *round = &self->round;
    const logged_play *play = &g_array_index(round->plays, logged_play, index);
    size_t context_dim = encoding_dim(&self->learner->columns);
    must_at(self, play->arm != SIZE_MAX
                      ? cb_decision_set_arm(decision, round->context, context_dim, play->arm)
                      : cb_decision_set_action(decision, round->context, context_dim, round->action,
                                               actions_sides(&self->learner->actions)));
    if (!isnan(play->probability)) {
        must_at(self,
                cb_decision_set_probability(decision, play->probability, self->probability_kind));
    }
    if (play->weight != 1) {
        must_at(self, cb_decision_set_weight(decision, play->weight));
    }
    if (play->holdout > 0) {
        must_at(self, cb_decision_set_holdout(decision, play->holdout, play->held_out));
    }
    if (play->position > 0) {
        must_at(self, cb_decision_set_position(decision, play->position));
    }
    for (size_t i = 0; self->outcomes && i < vocabulary_size(self->outcomes); i++) {
        if (!isnan(play->outcomes[i])) {
            must_at(self, cb_decision_set_outcome(decision, vocabulary_word(self->outcomes, i),
                                                  play->outcomes[i]));
        }
    }
    return play;
}

const char *log_fingerprint(const log_file *self) {
    return g_checksum_get_string(self->sum);
}

void report_log(report *result, const log_file *self) {
    report_source(result, "Log", self->name, self->played, &self->learner->columns);
    action_set shown = self->learner->actions;
    shown.name = self->columns[LOG_ACTION] ? (char *)self->columns[LOG_ACTION] : shown.name;
    report_actions(result, "Action", &shown);
    double mean = self->earned / self->weight;
    report_line(result, self->aim == GOAL_MINIMIZE ? "Cost" : "Reward", "\"%s\": mean %.6g",
                self->columns[LOG_REWARD], goal_convert(self->aim, mean));
    report_outcome(result, "logged", self->aim, mean);
    if (self->columns[LOG_PROBABILITY]) {
        report_line(result,
                    self->probability_kind == CB_PROBABILITY_DENSITY ? "Density" : "Probability",
                    "\"%s\"", self->columns[LOG_PROBABILITY]);
    }
}
