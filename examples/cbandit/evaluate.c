/* cbandit evaluate: what a model, or uniform play, would have earned on a log. */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "log_file.h"

static const double usual_smoothing = 0.05;

typedef struct request {
    const char *operands[2]; /* the model and the log */
    double confidence, smoothing;
    bool explore, json;
    log_rules rules;
} request;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {LOG_FLAGS(self->rules), {0}};
    const flag flags[] = {
        {"explore", NULL, "Judge the model as it explores, not by its best guess",
         .on = &self->explore},
        {"confidence", "LEVEL", "Of the intervals", .real = &self->confidence},
        {"smoothing", "SHARE",
         "Spread a continuous model's action this share of its range to "
         "either side (default: 0.05)",
         .real = &self->smoothing},
        JSON_FLAG(self->json),
        {.help = "Reading the log:", .more = reading},
        {0},
    };
    parse_command_line(argc, argv,
                       &(command_line){"Estimates the mean reward that a model, or uniform play, "
                                       "would have earned on the rounds of a CSV log, which must "
                                       "give the probability of each action.",
                                       flags, "MODEL LOG\nuniform LOG", 2, 2, self->operands,
                                       NULL});
    if (self->confidence < 0.5 || self->confidence > 0.9999) {
        die("--confidence is %g; it takes 0.5 to 0.9999", self->confidence);
    }
    if (self->smoothing < 1e-6 || self->smoothing > 1) {
        die("--smoothing is %g; it takes 1e-6 to 1", self->smoothing);
    }
}

static void check_request(const request *asked, const model *judged, const log_file *log) {
    const table *source = log->source;
    bool continuous = !judged->actions.labels;
    if (asked->explore && (continuous || !judged->policy)) {
        die("--explore is for a model with discrete actions");
    }
    if (!isnan(asked->smoothing) && (!continuous || !judged->policy)) {
        die("--smoothing is for a model with continuous actions");
    }
    if (log->columns[LOG_PROBABILITY] == SIZE_MAX) {
        die("%s has no column of probabilities, which the estimates need; name it with "
            "--probability",
            source->name);
    }
    if (continuous && log->probability_kind != CB_PROBABILITY_DENSITY) {
        die("%s: the policy that wrote this log gave no densities, so the log cannot "
            "judge another policy; play --policy random writes a log that can",
            source->name);
    }
    for (size_t row = 0; row < source->row_count; row++) {
        if (isnan(log->probabilities[row])) {
            failure why;
            table_reject(source, row, log->columns[LOG_PROBABILITY],
                         "is no probability, and every round needs one", &why);
            die("%s", why.text);
        }
    }
}

/* A continuous log may reach beyond the range that is judged. */
static cb_space *log_space(const model *judged, const log_file *log) {
    action_set reach = judged->actions;
    for (size_t row = 0; row < log->source->row_count; row++) {
        reach.low = fmin(reach.low, log->actions[row]);
        reach.high = fmax(reach.high, log->actions[row]);
    }
    cb_space *space = NULL;
    must(actions_space(&reach, judged->columns.context_dim, &space));
    return space;
}

static cb_log *gather_rounds(const model *judged, log_file *log) {
    bool own_space = judged->policy && judged->actions.labels;
    cb_space *made = own_space ? NULL : log_space(judged, log);
    const cb_space *space = own_space ? cb_policy_space(judged->policy) : made;
    cb_log *rounds = NULL;
    cb_decision *decision = NULL;
    must(cb_log_create(space, &rounds));
    must(cb_decision_create(space, &decision));
    for (size_t row = 0; row < log->source->row_count; row++) {
        log_file_round(log, judged, row, decision);
        must_at(log->source, row, cb_log_add(rounds, decision, log->rewards[row]));
    }
    cb_decision_destroy(decision);
    cb_space_destroy(made);
    return rounds;
}

/* No logged action equals a continuous model's own, so the model is judged as if it drew
 * uniformly from the part of its range within `reach` of that. */
static cb_evaluation *judge_smoothed(const model *judged, log_file *log, const cb_log *rounds,
                                     double reach) {
    size_t count = log->source->row_count;
    g_autofree double *densities = scratch_array(double, count);
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_policy_space(judged->policy), &decision));
    for (size_t row = 0; row < count; row++) {
        encoding_context(&judged->columns, &log->rows, row, log->context);
        must_at(
            log->source, row,
            cb_policy_exploit(judged->policy, log->context, judged->columns.context_dim, decision));
        double centre = cb_decision_action(decision)[0];
        double low = fmax(centre - reach, judged->actions.low);
        double high = fmin(centre + reach, judged->actions.high);
        densities[row] =
            low <= log->actions[row] && log->actions[row] <= high ? 1 / (high - low) : 0;
        progress("choosing", row + 1, count);
    }
    cb_decision_destroy(decision);
    cb_evaluation *evaluation = NULL;
    must(cb_evaluate_probabilities(rounds, densities, count, &evaluation));
    return evaluation;
}

/* The arms that the log added stand for actions that the model never plays. */
static void retire_new_arms(const model *judged, const log_file *log, report *result) {
    size_t strangers = 0;
    for (size_t row = 0; row < log->source->row_count; row++) {
        strangers += log->actions[row] >= (double)log->known_arms;
    }
    if (strangers == log->source->row_count) {
        die("%s: none of the log's actions is an arm of the model; is --action the right column?",
            log->source->name);
    }
    if (strangers > 0) {
        report_note(result, "%zu row%s played an action that the model does not have", strangers,
                    plural(strangers));
    }
    for (size_t arm = log->known_arms; arm < vocabulary_size(judged->actions.labels); arm++) {
        must(cb_policy_retire_arm(judged->policy, arm));
    }
}

static cb_evaluation *judge(const request *asked, const model *judged, log_file *log,
                            report *result) {
    cb_log *rounds = gather_rounds(judged, log);
    cb_evaluation *evaluation = NULL;
    const char *name = asked->operands[0];
    if (!judged->policy) {
        cb_space *space = NULL;
        must(actions_space(&judged->actions, judged->columns.context_dim, &space));
        must(cb_evaluate_uniform(rounds, space, &evaluation));
        cb_space_destroy(space);
        report_line(result, "Judged", "uniform play over those actions");
    } else if (judged->actions.labels) {
        retire_new_arms(judged, log, result);
        must(cb_evaluate_policy(rounds, judged->policy,
                                asked->explore ? CB_TARGET_EXPLORING : CB_TARGET_GREEDY,
                                &evaluation));
        report_line(result, "Judged", "%s, %s", name,
                    asked->explore ? "as it explores" : "by its best guess");
    } else {
        double reach = (isnan(asked->smoothing) ? usual_smoothing : asked->smoothing) *
                       cb_space_scale(cb_policy_space(judged->policy))[0];
        evaluation = judge_smoothed(judged, log, rounds, reach);
        report_line(result, "Judged", "%s, by its best guess spread %g to either side", name,
                    reach);
        report_number(result, "spread", reach);
    }
    json_add_text(result->json, "judged", name);
    cb_log_destroy(rounds);
    return evaluation;
}

static void report_estimates(report *result, const cb_evaluation *evaluation, double confidence) {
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
        report_line(result, estimators[i].label, "%-12.6g %g%% interval %.4g to %.4g", value,
                    100 * confidence, lower, upper);
        cJSON *json = cJSON_AddObjectToObject(result->json, estimators[i].key);
        cJSON_AddNumberToObject(json, "value", value);
        cJSON_AddNumberToObject(json, "lower", lower);
        cJSON_AddNumberToObject(json, "upper", upper);
    }
    report_line(result, "Effective sample", "%.2f rounds",
                cb_evaluation_effective_size(evaluation));
    report_line(result, "Mean weight", "%.4g", cb_evaluation_mean_weight(evaluation));
    report_number(result, "confidence", confidence);
    report_number(result, "effective_sample_size", cb_evaluation_effective_size(evaluation));
    report_number(result, "mean_weight", cb_evaluation_mean_weight(evaluation));
    if (cb_evaluation_warning(evaluation)) {
        report_note(result, "warning: %s", cb_evaluation_warning(evaluation));
    }
}

int evaluate_command(int argc, char **argv) {
    request asked = {.confidence = 0.95, .smoothing = NAN, .rules = {.low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    model judged = is_random(asked.operands[0]) ? (model){0} : model_load(asked.operands[0]);
    log_file log = log_file_read(asked.operands[1], &asked.rules, &judged);
    check_request(&asked, &judged, &log);
    report result = report_create();
    report_log(&result, &log, &judged);
    if (g_strcmp0(judged.origin.fingerprint, log.fingerprint) == 0) {
        report_note(&result, "warning: the model learned from this very log, so it looks better "
                             "than it is; judge it on other rounds");
    }
    cb_evaluation *evaluation = judge(&asked, &judged, &log, &result);
    report_estimates(&result, evaluation, asked.confidence);
    report_print(&result, asked.json);

    cb_evaluation_destroy(evaluation);
    log_file_free(&log);
    model_free(&judged);
    return EXIT_SUCCESS;
}
