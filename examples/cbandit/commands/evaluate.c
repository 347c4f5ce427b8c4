/* cbandit evaluate: what a model, or uniform play, would have earned on a log. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "logs/journal.h"

static const double usual_smoothing = 0.05;

typedef struct request {
    const char *operands[2]; /* the model and the log */
    double confidence, smoothing;
    bool explore, replay, json;
    bool fresh; /* the first operand is an algorithm */
    word_list settings;
    uint64_t seed;
    log_rules rules;
} request;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {LOG_FLAGS(self->rules), {0}};
    const flag flags[] = {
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
        &(command_line){
            "Estimates the mean reward that a model, or uniform play, would have earned on the "
            "rounds of a log: CSV, Vowpal Wabbit's, or a service's journal.",
            flags, "MODEL LOG\nuniform LOG\nPOLICY LOG --replay", 2, 2, self->operands, NULL});
    if (self->confidence < 0.5 || self->confidence > 0.9999) {
        die("--confidence is %g; it takes 0.5 to 0.9999", self->confidence);
    }
    if (self->smoothing < 1e-6 || self->smoothing > 1) {
        die("--smoothing is %g; it takes 1e-6 to 1", self->smoothing);
    }
}

static bool is_algorithm(const char *name) {
    size_t index = 0;
    while (cb_algorithm_name(index) && strcmp(cb_algorithm_name(index), name) != 0) {
        index++;
    }
    return cb_algorithm_name(index) != NULL;
}

/* Makes the policy if it is a new one. */
static void settle_policy(const request *asked, model *judged, const cb_space *space,
                          report *result) {
    if (asked->fresh) {
        g_autofree char *settings = checked_settings(&asked->settings);
        judged->policy = seeded_policy(asked->operands[0], space, asked->seed, settings);
        report_unused_options(result, judged->policy);
    }
    const cb_policy *policy = judged->policy;
    if (asked->explore && (!policy || asked->replay)) {
        die("--explore is for a model, and a replay always explores");
    }
    if (!isnan(asked->smoothing) && (!space_is_continuous(space) || !policy || asked->explore)) {
        die("--smoothing is for the best guess of a model with continuous actions");
    }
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

static cb_log *gather_rounds(const request *asked, log_file *log, const cb_space *space,
                             report *result) {
    if (space_is_continuous(space) && !log->columns[LOG_PROBABILITY]) {
        die("%s has no column of densities, which continuous actions need; name it with "
            "--probability",
            log->name);
    }
    if (space_is_continuous(space) && log->probability_kind != CB_PROBABILITY_DENSITY) {
        die("%s: the policy that wrote this log gave no densities, so the log cannot "
            "judge another policy; random play, and auto with explore=squarecb, write logs that "
            "can",
            log->name);
    }
    cb_log *rounds = NULL;
    cb_decision *decision = NULL;
    must(cb_log_create(space, &rounds));
    must(cb_decision_create(space, &decision));
    size_t strangers = 0;
    while (log_next(log)) {
        log_offer(log, decision);
        for (size_t i = 0; i < log->round.plays->len; i++) {
            const logged_play *play = log_describe(log, i, decision);
            must_at(log, cb_log_add(rounds, decision, play->reward));
            strangers += play->arm >= log->known_arms;
        }
    }
    cb_decision_destroy(decision);
    if (log->known_arms > 0 && !asked->replay) {
        retire_new_arms(log, strangers, result);
    }
    return rounds;
}

static cb_evaluation *judge(const request *asked, const cb_policy *policy, const cb_space *space,
                            const cb_log *rounds, report *result) {
    cb_evaluation *evaluation = NULL;
    const char *name = asked->operands[0];
    json_add_text(result->json, "judged", name);
    if (!policy) {
        must(cb_evaluate_uniform(rounds, space, &evaluation));
        report_line(result, "Judged", "uniform play over those actions");
    } else if (asked->replay) {
        must(cb_evaluate_policy(rounds, policy, CB_TARGET_LEARNING, &evaluation));
        size_t learned = cb_evaluation_rounds_learned(evaluation);
        report_line(result, "Judged", "%s, as it learns in %zu round%s of its own", name, learned,
                    plural(learned));
        report_number(result, "rounds_learned", (double)learned);
    } else if (asked->explore || !space_is_continuous(space)) {
        must(cb_evaluate_policy(
            rounds, policy, asked->explore ? CB_TARGET_EXPLORING : CB_TARGET_GREEDY, &evaluation));
        report_line(result, "Judged", "%s, %s", name,
                    asked->explore ? "as it explores" : "by its best guess");
    } else {
        double share = isnan(asked->smoothing) ? usual_smoothing : asked->smoothing;
        must(cb_evaluate_smoothed(rounds, policy, share, &evaluation));
        double reach = share * cb_space_scale(space)[0];
        report_line(result, "Judged", "%s, by its best guess spread %g to either side", name,
                    reach);
        report_number(result, "spread", reach);
    }
    return evaluation;
}

static void report_estimates(report *result, const cb_evaluation *evaluation, double confidence,
                             goal aim) {
    static const struct {
        cb_estimator estimator;
        const char *key, *label;
    } estimators[] = {
        {CB_ESTIMATOR_IPS, "ips", "IPS"},
        {CB_ESTIMATOR_SNIPS, "snips", "SNIPS"},
        {CB_ESTIMATOR_DOUBLY_ROBUST, "doubly_robust", "Doubly robust"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(estimators); i++) {
        double value = NAN;
        double lower = NAN;
        double upper = NAN;
        if (cb_evaluation_estimate(evaluation, estimators[i].estimator, confidence, &value, &lower,
                                   &upper) != CB_OK) {
            report_line(result, estimators[i].label, "none: %s", cb_last_error());
            cJSON_AddNullToObject(result->json, estimators[i].key);
            continue;
        }
        value = goal_convert(aim, value);
        const double ends[] = {goal_convert(aim, lower), goal_convert(aim, upper)};
        lower = MIN(ends[0], ends[1]);
        upper = MAX(ends[0], ends[1]);
        report_line(result, estimators[i].label, "%-12.6g %g%% interval %.4g to %.4g", value,
                    100 * confidence, lower, upper);
        cJSON *json = cJSON_AddObjectToObject(result->json, estimators[i].key);
        json_add_number(json, "value", value);
        json_add_number(json, "lower", lower);
        json_add_number(json, "upper", upper);
    }
    report_line(result, "Effective sample", "%.2f rounds",
                cb_evaluation_effective_size(evaluation));
    report_line(result, "Mean weight", "%.4g", cb_evaluation_mean_weight(evaluation));
    json_add_text(result->json, "estimates", goal_noun(aim));
    report_number(result, "confidence", confidence);
    report_number(result, "effective_sample_size", cb_evaluation_effective_size(evaluation));
    report_number(result, "mean_weight", cb_evaluation_mean_weight(evaluation));
    if (cb_evaluation_warning(evaluation)) {
        report_note(result, "warning: %s", cb_evaluation_warning(evaluation));
    }
}

static cb_evaluation *judge_on_file(const request *asked, model *judged, report *result) {
    log_file *log = log_open(asked->operands[1], &asked->rules, judged, result);
    cb_space *made = judged->policy ? NULL : model_space(judged);
    const cb_space *space = made ? made : cb_policy_space(judged->policy);
    settle_policy(asked, judged, space, result);
    cb_log *rounds = gather_rounds(asked, log, space, result);
    report_log(result, log);
    judged->actions.aim = log->aim;
    if (g_strcmp0(judged->origin.fingerprint, log_fingerprint(log)) == 0) {
        report_note(result, "warning: the model learned from this very log, so it looks better "
                            "than it is; judge it on other rounds");
    }
    cb_evaluation *evaluation = judge(asked, judged->policy, space, rounds, result);
    cb_log_destroy(rounds);
    cb_space_destroy(made);
    log_close(log);
    return evaluation;
}

static cb_evaluation *judge_on_journal(const request *asked, model *judged, report *result) {
    journal source = journal_read(asked->operands[1], &asked->rules, result);
    judged->actions.aim = GOAL_MAXIMIZE;
    if (judged->policy) {
        journal_check_fits(&source, judged->policy);
        report_note(result, "a model that learned from these rounds looks better than it is; "
                            "`evaluate auto FOLDER --replay' judges a new policy fairly");
    }
    const cb_space *space = cb_policy_space(source.checkpoint);
    settle_policy(asked, judged, space, result);
    cb_evaluation *evaluation = judge(asked, judged->policy, space, source.rounds, result);
    journal_free(&source);
    return evaluation;
}

int evaluate_command(int argc, char **argv) {
    request asked = {.confidence = 0.95,
                     .smoothing = NAN,
                     .rules = {.purpose = TO_JUDGE, .low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    const char *name = asked.operands[0];
    asked.fresh = asked.replay && is_algorithm(name);
    if (!asked.fresh && (asked.settings.count > 0 || asked.seed != 0)) {
        die("--set and --seed are for a new policy, as in: evaluate auto LOG --replay");
    }
    model judged = {0};
    if (asked.fresh || is_random(name)) {
        allow_records(&asked.rules.table, name, &asked.settings);
    } else {
        judged = model_load(name);
    }
    report result = report_create();
    cb_evaluation *evaluation = (is_journal(asked.operands[1]) ? judge_on_journal : judge_on_file)(
        &asked, &judged, &result);
    report_estimates(&result, evaluation, asked.confidence, judged.actions.aim);
    report_print(&result, asked.json);

    cb_evaluation_destroy(evaluation);
    model_free(&judged);
    return EXIT_SUCCESS;
}
