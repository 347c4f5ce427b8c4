/* cbandit train: a model from logged rounds. */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "log_file.h"

typedef struct request {
    const char *log, *save, *from, *policy;
    word_list settings;
    uint64_t seed;
    bool json;
    log_rules rules;
} request;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {LOG_FLAGS(self->rules), {0}};
    const flag flags[] = {
        {"save", "FILE", "Where the model goes; required", .text = &self->save},
        {"from", "FILE", "Go on from this model, in place of a new one", .text = &self->from},
        {"policy", "NAME", "The algorithm (default: auto)", .text = &self->policy},
        {"set", "NAME=VALUE", "Set an option; may be repeated", .list = &self->settings},
        {"seed", "N", "Seed of a new policy", .seed = &self->seed},
        JSON_FLAG(self->json),
        {.help = "Reading the log:", .more = reading},
        {0},
    };
    parse_command_line(argc, argv,
                       &(command_line){"Learns from a CSV log with a row a round. Every column but "
                                       "the action, the reward and the probability is context.",
                                       flags, "LOG --save FILE", 1, 1, &self->log,
                                       print_policy_help});
    if (!self->save) {
        die("say where the model goes with --save FILE");
    }
    if (self->from && (self->policy || self->settings.count > 0 || self->seed != 0)) {
        die("a saved model keeps its algorithm and options, so --from takes no --policy, --set "
            "or --seed");
    }
    if (self->policy && is_random(self->policy)) {
        die("random play has no model to train");
    }
    /* It may replace the model of --from, since a save is atomic. */
    check_files(&self->save, 1, self->log);
    model_check_path(self->save);
}

static void learn(model *learner, log_file *log) {
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_policy_space(learner->policy), &decision));
    for (size_t row = 0; row < log->source->row_count; row++) {
        log_file_round(log, learner, row, decision);
        must_at(log->source, row, cb_policy_learn(learner->policy, decision, log->rewards[row]));
        progress("learning", row + 1, log->source->row_count);
    }
    if (cb_policy_refit_due(learner->policy)) {
        must(cb_policy_refit(learner->policy));
    }
    cb_decision_destroy(decision);
}

static void save(const model *learner, const log_file *log, const char *path) {
    size_t probability = log->columns[LOG_PROBABILITY];
    const model_origin origin = {
        table_column_name(log->source, log->columns[LOG_REWARD]),
        probability == SIZE_MAX ? NULL : table_column_name(log->source, probability),
        log->fingerprint};
    action_set actions = learner->actions;
    actions.name = (char *)table_column_name(log->source, log->columns[LOG_ACTION]);
    model_save(learner->policy, &learner->columns, &actions, &origin, path);
}

int train_command(int argc, char **argv) {
    request asked = {.rules = {.low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    g_autofree char *settings = checked_settings(&asked.settings);
    model learner = asked.from ? model_load(asked.from) : (model){0};
    if (asked.from && !learner.note && *cb_policy_note(learner.policy)) {
        die("%s carries another program's note, which training here would replace", asked.from);
    }
    log_file log = log_file_read(asked.log, &asked.rules, &learner);
    report result = report_create();
    report_log(&result, &log, &learner);
    if (!asked.from) {
        cb_space *space = NULL;
        must(actions_space(&learner.actions, learner.columns.context_dim, &space));
        learner.policy =
            seeded_policy(asked.policy ? asked.policy : "auto", space, asked.seed, settings);
        cb_space_destroy(space);
    }
    size_t added = cb_space_arm_count(cb_policy_space(learner.policy)) - log.known_arms;
    if (asked.from && added > 0) {
        report_note(&result, "added %zu arm%s for the log's new labels", added, plural(added));
    }
    learn(&learner, &log);
    save(&learner, &log, asked.save);
    report_policy(&result, learner.policy);
    report_line(&result, "Saved", "%s", asked.save);
    json_add_text(result.json, "model", asked.save);
    report_print(&result, asked.json);

    log_file_free(&log);
    model_free(&learner);
    return EXIT_SUCCESS;
}
