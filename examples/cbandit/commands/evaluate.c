/* cbandit evaluate: what a model, or uniform play, would have earned on a log. */
#include <math.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "commands/estimates.h"
#include "logs/journal.h"
#include "logs/limits.h"

static const double usual_smoothing = 0.05;

typedef struct request {
    const char *operands[2]; /* the model and the log */
    const char *against;
    double confidence, smoothing;
    bool explore, replay, json;
    word_list settings;
    uint64_t seed;
    log_rules rules;
} request;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {LOG_FLAGS(self->rules), {0}};
    const flag flags[] = {
        {"against", "MODEL",
         "Also give the difference from this (default: baseline, if every round has one)",
         .text = &self->against},
        {"explore", NULL, "Judge the model as it explores, not by its best guess",
         .on = &self->explore},
        {"replay", NULL, "Let the model, or a new policy named in its place, learn as it goes",
         .on = &self->replay},
        {"set", "NAME=VALUE", "Set an option of that new policy", .list = &self->settings},
        {"seed", "N", "Seed of that new policy", .seed = &self->seed},
        {"confidence", "LEVEL", "Of the intervals", .real = &self->confidence},
        {"smoothing", "SHARE",
         "Spread a continuous model's action this share of its range to either side (default: "
         "0.05)",
         .real = &self->smoothing},
        JSON_FLAG(self->json),
        {.help = "Reading the log:", .more = reading},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(command_line){"Estimates the mean reward that a model would have earned on the rounds of "
                        "a log: CSV, Vowpal Wabbit's, or a service's journal. In place of a model, "
                        "name uniform play, the log's baseline, its logger, or arm=LABEL.",
                        flags,
                        "MODEL LOG\nuniform|baseline|logger|arm=LABEL LOG\nPOLICY LOG --replay", 2,
                        2, self->operands, NULL});
    if (self->confidence < 0.5 || self->confidence > 0.9999) {
        die("--confidence is %g; it takes 0.5 to 0.9999", self->confidence);
    }
    if (self->smoothing < 1e-6 || self->smoothing > 1) {
        die("--smoothing is %g; it takes 1e-6 to 1", self->smoothing);
    }
}

typedef struct hearing {
    const request *asked;
    report *result;
    target first, second; /* the second may be none */
    goal aim;
    bool has_lift;
    estimate lift;
} hearing;

/* Makes the policy if it is a new one. */
static void settle_policy(hearing *self, const cb_space *space) {
    const request *asked = self->asked;
    target *first = &self->first;
    if (first->kind == TARGET_NEW_POLICY) {
        g_autofree char *settings = checked_settings(&asked->settings);
        first->own.policy = seeded_policy(first->name, space, asked->seed, settings);
        report_unused_options(self->result, first->own.policy);
        limits_set(first->own.policy, &asked->rules.limits);
    }
    bool smooths = (first->own.policy && !asked->explore) || self->second.own.policy;
    if (!isnan(asked->smoothing) && (!space_is_continuous(space) || !smooths)) {
        die("--smoothing is for the best guess of a model with continuous actions");
    }
}

static bool all_have_baselines(const cb_log *rounds, const cb_space *space) {
    cb_decision *decision = NULL;
    must(cb_decision_create(space, &decision));
    bool all = true;
    for (size_t i = 0; all && i < cb_log_size(rounds); i++) {
        const double *action = NULL;
        must(cb_log_round(rounds, i, decision, NULL));
        all = cb_decision_baseline(decision, &action) != SIZE_MAX || action;
    }
    cb_decision_destroy(decision);
    return all;
}

/* Judges all that needs no policy: such targets, the baseline if no other is named, and the lift.
 */
static void judge_rules(hearing *self, const cb_log *rounds, const cb_space *space,
                        const action_set *actions) {
    bool has_baselines = all_have_baselines(rounds, space);
    target *targets[] = {&self->first, &self->second};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (targets[i]->kind == TARGET_BASELINE && !has_baselines) {
            die("not every round of the log has a baseline; in CSV, --baseline names their column");
        }
        if (targets[i]->kind != TARGET_NONE && !target_has_policy(targets[i])) {
            must(target_judge(targets[i], rounds, space, actions));
        }
    }
    if (has_baselines && self->second.kind == TARGET_NONE && self->first.kind != TARGET_BASELINE) {
        self->second = (target){.name = "baseline", .kind = TARGET_BASELINE};
        if (target_judge(&self->second, rounds, space, actions) != CB_OK) {
            report_note(self->result, "the log cannot judge its baseline: %s", cb_last_error());
        }
    }
    self->has_lift = cb_evaluate_lift(rounds, self->asked->confidence, &self->lift.value,
                                      &self->lift.lower, &self->lift.upper) == CB_OK;
}

static void check_densities(const log_file *log) {
    if (!log->columns[LOG_PROBABILITY]) {
        die("%s has no column of densities, which continuous actions need; name it with "
            "--probability",
            log->name);
    }
    if (log->probability_kind != CB_PROBABILITY_DENSITY) {
        die("%s: the policy that wrote this log gave no densities, so the log cannot "
            "judge another policy; random play, and auto with explore=squarecb, write logs that "
            "can",
            log->name);
    }
}

/* *strangers counts the rounds whose arm the model did not have. */
static cb_log *gather_rounds(log_file *log, const cb_space *space, size_t *strangers) {
    cb_log *rounds = NULL;
    cb_decision *decision = NULL;
    must(cb_log_create(space, &rounds));
    must(cb_decision_create(space, &decision));
    while (log_next(log)) {
        log_offer(log, decision);
        for (size_t i = 0; i < log->round.plays->len; i++) {
            const logged_play *play = log_describe(log, i, decision);
            must_at(log, cb_log_add(rounds, decision, play->reward));
            *strangers += play->arm >= log->known_arms;
        }
    }
    cb_decision_destroy(decision);
    return rounds;
}

/* The arms that the log added stand for actions that the model never plays. */
static void retire_new_arms(const log_file *log, size_t strangers, report *result) {
    if (strangers == log->played) {
        die("%s: none of the log's actions is an arm of the model; is --action the right column?",
            log->name);
    }
    if (strangers > 0) {
        report_note(result, "%zu row%s played an action that the model does not have", strangers,
                    plural(strangers));
    }
    const model *judged = log->learner;
    for (size_t arm = log->known_arms; arm < vocabulary_size(judged->actions.labels); arm++) {
        must(cb_policy_retire_arm(judged->policy, arm));
    }
}

/* Each model reads the file by its own columns. The first reading serves for all else as well. */
static void judge_on_file(hearing *self, text_input *lines, target *reader, bool is_first) {
    model *own = &reader->own;
    log_file *log = log_open(lines, &self->asked->rules, own, is_first ? self->result : NULL);
    cb_space *made = own->policy ? NULL : model_space(own);
    const cb_space *space = made ? made : cb_policy_space(own->policy);
    if (space_is_continuous(space) && reader->kind != TARGET_LOGGER) {
        check_densities(log);
    }
    size_t strangers = 0;
    cb_log *rounds = gather_rounds(log, space, &strangers);
    if (is_first) {
        settle_policy(self, space);
        report_log(self->result, log);
        self->aim = log->aim;
        judge_rules(self, rounds, space, &own->actions);
    }
    if (log->known_arms > 0 && reader->play != CB_TARGET_LEARNING) {
        retire_new_arms(log, strangers, self->result);
    }
    if (g_strcmp0(own->origin.fingerprint, log_fingerprint(log)) == 0) {
        report_note(self->result,
                    "warning: %s learned from this very log, so it looks better than it is; judge "
                    "it on other rounds",
                    reader->name);
    }
    if (target_has_policy(reader)) {
        must(target_judge(reader, rounds, space, &own->actions));
    }
    cb_log_destroy(rounds);
    cb_space_destroy(made);
    log_close(log);
}

static void judge_on_journal(hearing *self, text_input *lines, const target *reader) {
    journal source = journal_read(self->asked->operands[1], lines, &self->asked->rules,
                                  reader->own.policy, self->result);
    if (self->first.kind == TARGET_MODEL || self->second.kind == TARGET_MODEL) {
        report_note(self->result, "a model that learned from these rounds looks better than it is; "
                                  "`evaluate auto JOURNAL --replay' judges a new policy fairly");
    }
    const cb_space *space = cb_policy_space(source.checkpoint.policy);
    settle_policy(self, space);
    judge_rules(self, source.rounds, space, &source.checkpoint.actions);
    target *targets[] = {&self->first, &self->second};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (target_has_policy(targets[i])) {
            if (targets[i]->kind == TARGET_NEW_POLICY) {
                limits_inherit(targets[i]->own.policy, source.checkpoint.policy);
            }
            limits_set(targets[i]->own.policy, &self->asked->rules.limits);
            journal_check_fits(&source, targets[i]->own.policy);
            must(target_judge(targets[i], source.rounds, space, &source.checkpoint.actions));
        }
    }
    journal_free(&source);
}

static void judge(hearing *self) {
    const char *path = self->asked->operands[1];
    text_input *lines = log_input(path);
    target *reader = !target_has_policy(&self->first) && target_has_policy(&self->second)
                         ? &self->second
                         : &self->first;
    if (journal_is_input(lines, &self->asked->rules)) {
        judge_on_journal(self, lines, reader);
        return;
    }
    bool twice = reader == &self->first && target_has_policy(&self->second);
    if (twice && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        die("two models each read the log, so it must be a file and not a pipe");
    }
    judge_on_file(self, lines, reader, true);
    if (twice) {
        judge_on_file(self, log_input(path), &self->second, false);
    }
}

int evaluate_command(int argc, char **argv) {
    request asked = {.confidence = 0.95,
                     .smoothing = NAN,
                     .rules = {.purpose = TO_JUDGE, .low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    report result = report_create();
    double smoothing = isnan(asked.smoothing) ? usual_smoothing : asked.smoothing;
    cb_target play = asked.replay ? CB_TARGET_LEARNING
                                  : (asked.explore ? CB_TARGET_EXPLORING : CB_TARGET_GREEDY);
    hearing self = {&asked, &result, .first = target_named(asked.operands[0], play, smoothing)};
    if (asked.against) {
        self.second = target_named(asked.against, CB_TARGET_GREEDY, smoothing);
    }
    if (self.first.kind != TARGET_NEW_POLICY && (asked.settings.count > 0 || asked.seed != 0)) {
        die("--set and --seed are for a new policy, as in: evaluate auto LOG --replay");
    }
    if (asked.explore && (!target_has_policy(&self.first) || asked.replay)) {
        die("--explore is for a model, and a replay always explores");
    }
    if (self.first.kind == TARGET_NEW_POLICY) {
        suit_policy(&asked.rules.table, self.first.name);
    }
    judge(&self);
    report_estimates(&result, &self.first, asked.confidence, self.aim);
    if (self.second.evaluation) {
        report_difference(&result, &self.first, &self.second, asked.confidence, self.aim);
    }
    if (self.has_lift) {
        report_lift(&result, self.lift, asked.confidence, self.aim);
    }
    report_print(&result, asked.json);

    target_free(&self.first);
    target_free(&self.second);
    return EXIT_SUCCESS;
}
