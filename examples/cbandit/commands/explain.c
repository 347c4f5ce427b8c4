#include "commands/explain.h"

#include <math.h>
#include <string.h>

#include "commands/scores.h"

typedef struct influence {
    char *field;
    bool of_candidates;
    double effect; /* on the chosen action's lead, or on a continuous action itself */
    char *instead; /* the choice without the field, or NULL if it is the same */
} influence;

typedef struct inquiry {
    log_file *log;
    cb_decision *chosen; /* the round as it is */
    cb_decision *trial;  /* with a field withheld */
    scored_action best, rival;
    bool has_rival;
    double lead;
    GArray *influences; /* of influence */
} inquiry;

static void exploit(const inquiry *self, cb_decision *decision) {
    const model *chooser = self->log->learner;
    must_at(self->log, cb_policy_exploit(chooser->policy, self->log->round.context,
                                         encoding_dim(&chooser->columns), decision));
}

/* The reward that the chosen action is expected to earn above its rival, as the round now stands.
 */
static double lead_of(const inquiry *self) {
    scored_action best = self->best;
    scored_action rival = self->rival;
    action_score(&best, self->log, self->chosen, self->trial);
    if (self->has_rival) {
        action_score(&rival, self->log, self->chosen, self->trial);
    }
    return best.reward - (self->has_rival ? rival.reward : 0);
}

static void find_rival(inquiry *self) {
    self->best = action_chosen(self->chosen);
    action_predict(&self->best, self->log, self->chosen);
    if (self->best.arm == SIZE_MAX) {
        return;
    }
    g_autoptr(GArray) offer = actions_on_offer(self->log, self->chosen);
    for (size_t i = 0; i < offer->len; i++) {
        scored_action *action = &g_array_index(offer, scored_action, i);
        action_score(action, self->log, self->chosen, self->trial);
        if (!action->chosen && (!self->has_rival || action->reward > self->rival.reward)) {
            self->rival = *action;
            self->has_rival = true;
        }
    }
    self->lead = lead_of(self);
}

static char *text_of_choice(const inquiry *self, const cb_decision *decision) {
    const scored_action action = action_chosen(decision);
    if (action.arm != SIZE_MAX) {
        return g_strdup(action_name(&action, self->log));
    }
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < actions_sides(&self->log->learner->actions); i++) {
        g_string_append_printf(text, "%s%g", i ? ", " : "", cb_decision_action(decision)[i]);
    }
    return g_string_free(text, FALSE);
}

/* Along the side that moves most, for its scale. */
static double shift_of_action(const inquiry *self) {
    const cb_space *space = cb_policy_space(self->log->learner->policy);
    double shift = 0;
    double farthest = 0;
    for (size_t i = 0; i < cb_space_action_dim(space); i++) {
        double own = cb_decision_action(self->chosen)[i] - cb_decision_action(self->trial)[i];
        if (fabs(own) / cb_space_scale(space)[i] > farthest) {
            farthest = fabs(own) / cb_space_scale(space)[i];
            shift = own;
        }
    }
    return shift;
}

/* The trial stands for the round without this field. */
static void measure(inquiry *self, const char *field_name, bool of_candidates) {
    exploit(self, self->trial);
    g_autofree char *choice = text_of_choice(self, self->trial);
    bool is_continuous = self->best.arm == SIZE_MAX;
    influence found = {g_strdup(field_name), of_candidates,
                       is_continuous ? shift_of_action(self) : 0, NULL};
    if (found.effect != 0 || cb_decision_arm(self->trial) != self->best.arm) {
        found.instead = g_steal_pointer(&choice);
    }
    found.effect = is_continuous ? found.effect : self->lead - lead_of(self);
    g_array_append_val(self->influences, found);
}

/* ---- Records, from which a field is left out ---- */

static void copy_without(const inquiry *self, size_t candidate, const char *withheld,
                         cb_record *whole, cb_record *copy) {
    must(cb_decision_record(self->chosen, candidate, whole));
    must(cb_record_clear(copy));
    for (size_t i = 0; i < cb_record_field_count(whole); i++) {
        char name[CB_MAX_NAME_LENGTH + 1];
        cb_field_kind kind = CB_FIELD_NUMBER;
        size_t count = 0;
        const double *numbers = NULL;
        const uint64_t *hashes = NULL;
        must(cb_record_field(whole, i, name, &kind, &count, &numbers, &hashes));
        if (g_strcmp0(name, withheld) != 0) {
            must(kind == CB_FIELD_NUMBER   ? cb_record_set_number(copy, name, *numbers)
                 : kind == CB_FIELD_VECTOR ? cb_record_set_vector(copy, name, numbers, count)
                                           : cb_record_set_hashes(copy, name, kind, hashes, count));
        }
    }
}

static cb_record *record_of_side(const logged_round *round, bool of_candidates, size_t index) {
    return of_candidates ? g_ptr_array_index(round->candidates, index) : round->record;
}

static void withhold_fields(inquiry *self, bool of_candidates) {
    const logged_round *round = &self->log->round;
    size_t count = of_candidates ? round->candidate_count : 1;
    vocabulary *names = vocabulary_create();
    for (size_t index = 0; index < count; index++) {
        const cb_record *record = record_of_side(round, of_candidates, index);
        for (size_t i = 0; i < cb_record_field_count(record); i++) {
            char name[CB_MAX_NAME_LENGTH + 1];
            must(cb_record_field(record, i, name, NULL, NULL, NULL, NULL));
            vocabulary_add(names, name);
        }
    }
    cb_record *whole = NULL;
    must(cb_record_create(&whole));
    /* The last turn withholds nothing, which leaves the round as it was. */
    for (size_t i = 0; i <= vocabulary_size(names); i++) {
        const char *withheld = i < vocabulary_size(names) ? vocabulary_word(names, i) : NULL;
        for (size_t index = 0; index < count; index++) {
            copy_without(self, of_candidates ? index : SIZE_MAX, withheld, whole,
                         record_of_side(round, of_candidates, index));
        }
        log_offer(self->log, self->trial);
        if (withheld) {
            progress("explaining", i + 1, vocabulary_size(names));
            measure(self, withheld, of_candidates);
        }
    }
    cb_record_destroy(whole);
    vocabulary_destroy(names);
}

/* ---- Dense contexts, in which a column takes its usual value ---- */

static void withhold_columns(inquiry *self, const double *usual) {
    const encoding *columns = &self->log->learner->columns;
    double *context = self->log->round.context;
    size_t offset = 0;
    for (size_t i = 0; i < encoding_size(columns); i++) {
        const field *item = encoding_field(columns, i);
        size_t bytes = field_width(item) * sizeof *context;
        memcpy(context + offset, usual + offset, bytes);
        measure(self, item->name, false);
        memcpy(context + offset, cb_decision_context(self->chosen) + offset, bytes);
        offset += field_width(item);
    }
}

static void add_context(const log_file *log, double *sums) {
    for (size_t i = 0; log->round.context && i < log->learner->columns.context_dim; i++) {
        sums[i] += log->round.context[i];
    }
}

/* A number's usual value is the model's median, and a category's is none. A model that has no
 * medians takes the table's means, for which the rest of the table is read. */
static void withhold_dense(inquiry *self, double *sums, size_t rows, report *result) {
    log_file *log = self->log;
    const encoding *columns = &log->learner->columns;
    g_autofree double *usual = scratch_array(double, columns->context_dim + 1);
    bool has_medians = true;
    for (size_t i = 0, offset = 0; i < encoding_size(columns); i++) {
        const field *item = encoding_field(columns, i);
        usual[offset] = item->categories ? 0 : item->fill;
        has_medians = has_medians && !isnan(usual[offset]);
        offset += field_width(item);
    }
    if (!has_medians) {
        for (; log_next(log); rows++) {
            add_context(log, sums);
        }
        for (size_t i = 0; i < columns->context_dim; i++) {
            usual[i] = sums[i] / (double)rows;
            log->round.context[i] = cb_decision_context(self->chosen)[i];
        }
        report_note(result,
                    "the model has no usual values, so each column is compared with its mean over "
                    "the table's %zu row%s",
                    rows, plural(rows));
    }
    withhold_columns(self, usual);
}

static int strongest_first(const void *left, const void *right) {
    double a = fabs(((const influence *)left)->effect);
    double b = fabs(((const influence *)right)->effect);
    return (a < b) - (a > b);
}

static void report_action(const inquiry *self, const char *key, const char *label, const char *name,
                          double reward, report *result) {
    goal aim = self->log->learner->actions.aim;
    report_line(result, label, isnan(reward) ? "%s" : "%s, with a predicted %s of %.4g", name,
                goal_noun(aim), goal_convert(aim, reward));
    cJSON *json = cJSON_AddObjectToObject(result->json, key);
    json_add_text(json, "action", name);
    json_add_number(json, aim == GOAL_MINIMIZE ? "predicted_cost" : "predicted_reward",
                    goal_convert(aim, reward));
}

static void report_influences(const inquiry *self, report *result) {
    g_autofree char *choice = text_of_choice(self, self->chosen);
    report_action(self, "chosen", "Chosen", choice, self->best.reward, result);
    if (self->has_rival) {
        report_action(self, "runner_up", "Runner-up", action_name(&self->rival, self->log),
                      self->rival.reward, result);
        report_line(result, "Lead", "%.4g", self->lead);
        report_number(result, "lead", self->lead);
    }
    report_line(result, "Fields", "what each adds to the %s",
                self->best.arm == SIZE_MAX ? "action" : (self->has_rival ? "lead" : "reward"));
    cJSON *list = cJSON_AddArrayToObject(result->json, "fields");
    g_array_sort(self->influences, strongest_first);
    for (size_t i = 0; i < self->influences->len; i++) {
        const influence *item = &g_array_index(self->influences, influence, i);
        g_autofree char *label = g_strconcat("  ", item->field, NULL);
        report_line(result, label, "%-+11.4g %s%s%s", item->effect,
                    item->of_candidates ? "of candidates  " : "",
                    item->instead ? "without it: " : "", item->instead ? item->instead : "");
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToArray(list, json);
        json_add_text(json, "name", item->field);
        cJSON_AddBoolToObject(json, "of_candidates", item->of_candidates);
        json_add_number(json, "effect", item->effect);
        json_add_text(json, "action_without", item->instead ? item->instead : choice);
        g_free(item->field);
        g_free(item->instead);
    }
}

void explain_round(log_file *log, size_t line, report *result) {
    g_autofree double *sums = scratch_array(double, log->learner->columns.context_dim + 1);
    size_t rows = 0;
    do {
        if (!log_next(log)) {
            die("%s has no round from line %zu on", log->name, line);
        }
        add_context(log, sums);
        rows++;
    } while (log->round.line < line);
    if (log->round.line != line) {
        die("no round of %s starts on line %zu; the next starts on line %zu", log->name, line,
            log->round.line);
    }
    report_line(result, "Line", "%zu", line);
    report_number(result, "line", (double)line);

    inquiry self = {.log = log, .influences = g_array_new(FALSE, FALSE, sizeof(influence))};
    must(cb_decision_create(cb_policy_space(log->learner->policy), &self.chosen));
    must(cb_decision_create(cb_policy_space(log->learner->policy), &self.trial));
    log_offer(log, self.chosen);
    log_offer(log, self.trial);
    exploit(&self, self.chosen);
    find_rival(&self);
    if (log->round.record) {
        withhold_fields(&self, false);
        withhold_fields(&self, true);
    } else {
        withhold_dense(&self, sums, rows, result);
    }
    report_influences(&self, result);
    g_array_unref(self.influences);
    cb_decision_destroy(self.chosen);
    cb_decision_destroy(self.trial);
}
