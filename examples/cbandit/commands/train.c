/* cbandit train: a model from logged rounds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "logs/journal.h"
#include "logs/limits.h"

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
    parse_command_line(
        argc, argv,
        &(command_line){"Learns from a log of any size: CSV, Vowpal Wabbit's, or a service's "
                        "journal. In CSV, every column but the action, the reward, the weight and "
                        "the probability is context.",
                        flags, "LOG --save FILE", 1, 1, &self->log, print_policy_help});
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
    if (self->from && is_journal(self->from)) {
        check_files(&self->save, 1, self->from);
    }
    model_check_path(self->save);
}

/* Rounds go to the library in blocks, in which it can notice a log that was sorted by reward or by
 * action. A block holds about so many bytes. */
enum { BLOCK_BYTES = 1 << 27 };

typedef struct block {
    cb_log *rounds;
    GArray *lines; /* of size_t: where each round stood */
    size_t bytes;
} block;

/* A refused block has taught nothing, so its rounds are tried in turn to name the line at fault. */
static void learn_block(block *self, cb_policy *policy, const log_file *log) {
    if (cb_policy_learn_batch(policy, self->rounds) != CB_OK) {
        cb_decision *decision = NULL;
        must(cb_decision_create(cb_policy_space(policy), &decision));
        for (size_t i = 0; i < self->lines->len; i++) {
            double reward = NAN;
            must(cb_log_round(self->rounds, i, decision, &reward));
            if (cb_policy_learn(policy, decision, reward) != CB_OK) {
                die("%s:%zu: %s", log->name, g_array_index(self->lines, size_t, i),
                    cb_last_error());
            }
        }
        cb_decision_destroy(decision);
    }
    cb_log_clear(self->rounds);
    g_array_set_size(self->lines, 0);
    self->bytes = 0;
}

static void learn(cb_policy *policy, log_file *log) {
    cb_decision *decision = NULL;
    block waiting = {.lines = g_array_new(FALSE, FALSE, sizeof(size_t))};
    must(cb_decision_create(cb_policy_space(policy), &decision));
    must(cb_log_create(cb_policy_space(policy), &waiting.rounds));
    while (log_next(log)) {
        log_offer(log, decision);
        for (size_t i = 0; i < log->round.plays->len; i++) {
            double reward = log_describe(log, i, decision)->reward;
            size_t size = 0;
            must_at(log, cb_log_add(waiting.rounds, decision, reward));
            must(cb_decision_save(decision, NULL, 0, &size));
            g_array_append_val(waiting.lines, log->round.line);
            waiting.bytes += size;
        }
        if (waiting.bytes >= BLOCK_BYTES) {
            learn_block(&waiting, policy, log);
        }
    }
    learn_block(&waiting, policy, log);
    g_array_unref(waiting.lines);
    cb_log_destroy(waiting.rounds);
    cb_decision_destroy(decision);
}

static void finish_learning(cb_policy *policy) {
    if (cb_policy_refit_due(policy)) {
        must(cb_policy_refit(policy));
    }
}

static void save(const model *learner, const log_file *log, const char *path) {
    model_origin origin = {.fingerprint = log_fingerprint(log)};
    memcpy(origin.columns, log->columns, sizeof origin.columns);
    action_set actions = learner->actions;
    actions.name = log->columns[LOG_ACTION] ? (char *)log->columns[LOG_ACTION] : actions.name;
    actions.aim = log->aim;
    model_save(learner->policy, &learner->columns, &actions, &origin, path);
}

static cb_policy *new_policy(const request *asked, const cb_space *space, report *result) {
    g_autofree char *settings = checked_settings(&asked->settings);
    cb_policy *policy = seeded_policy(asked->policy, space, asked->seed, settings);
    report_unused_options(result, policy);
    return policy;
}

static void train_on_file(const request *asked, text_input *lines, model *learner, report *result) {
    if (asked->from && !learner->note && *cb_policy_note(learner->policy)) {
        die("%s carries another program's note, which training here would replace", asked->from);
    }
    log_file *log = log_open(lines, &asked->rules, learner, result);
    if (!asked->from) {
        cb_space *space = model_space(learner);
        learner->policy = new_policy(asked, space, result);
        cb_space_destroy(space);
        limits_set(learner->policy, &asked->rules.limits);
    }
    size_t added = cb_space_arm_count(cb_policy_space(learner->policy)) - log->known_arms;
    if (asked->from && added > 0) {
        report_note(result, "added %zu arm%s for the log's new labels", added, plural(added));
    }
    learn(learner->policy, log);
    finish_learning(learner->policy);
    save(learner, log, asked->save);
    report_log(result, log);
    log_close(log);
}

/* A new model takes the space and the note of the service's. */
static void train_on_journal(const request *asked, text_input *lines, model *learner,
                             report *result) {
    journal source = journal_read(asked->log, lines, &asked->rules, learner->policy, result);
    if (!asked->from) {
        learner->policy = new_policy(asked, cb_policy_space(source.checkpoint.policy), result);
        must(cb_policy_set_note(learner->policy, cb_policy_note(source.checkpoint.policy)));
    } else if (is_journal(asked->from)) {
        report_note(result, "warning: rounds that the checkpoint has learned count twice");
    }
    journal_give_limits(&source, learner->policy, &asked->rules);
    journal_check_fits(&source, learner->policy);
    must(cb_policy_learn_batch(learner->policy, source.rounds));
    finish_learning(learner->policy);
    must(cb_policy_save_file(learner->policy, asked->save));
    journal_free(&source);
}

int train_command(int argc, char **argv) {
    request asked = {.rules = {.purpose = TO_TRAIN, .low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    asked.policy = asked.policy ? asked.policy : "auto";
    suit_policy(&asked.rules.table, asked.policy);
    model learner = asked.from ? model_load(asked.from) : (model){0};
    report result = report_create();
    text_input *lines = log_input(asked.log);
    (journal_is_input(lines, &asked.rules) ? train_on_journal : train_on_file)(&asked, lines,
                                                                               &learner, &result);
    report_policy(&result, learner.policy);
    report_limits(&result, learner.policy);
    report_line(&result, "Saved", "%s", asked.save);
    json_add_text(result.json, "model", asked.save);
    report_print(&result, asked.json);

    model_free(&learner);
    return EXIT_SUCCESS;
}
