#include "commands/estimates.h"

#include <math.h>

static void report_interval(report *result, cJSON *parent, const char *key, const char *label,
                            estimate shown, double confidence, goal aim) {
    const double ends[] = {goal_convert(aim, shown.lower), goal_convert(aim, shown.upper)};
    shown =
        (estimate){goal_convert(aim, shown.value), MIN(ends[0], ends[1]), MAX(ends[0], ends[1])};
    if (isfinite(shown.lower) && isfinite(shown.upper)) {
        report_line(result, label, "%-12.6g %g%% interval %.4g to %.4g", shown.value,
                    100 * confidence, shown.lower, shown.upper);
    } else {
        report_line(result, label, "%-12.6g too few rounds for an interval", shown.value);
    }
    cJSON *json = cJSON_AddObjectToObject(parent, key);
    json_add_number(json, "value", shown.value);
    json_add_number(json, "lower", shown.lower);
    json_add_number(json, "upper", shown.upper);
}

/* Of the first's own value, or if there is a second, of their difference. */
static void report_estimators(report *result, cJSON *json, const cb_evaluation *first,
                              const cb_evaluation *second, double confidence, goal aim) {
    static const struct {
        cb_estimator estimator;
        const char *key, *label;
    } estimators[] = {
        {CB_ESTIMATOR_IPS, "ips", "IPS"},
        {CB_ESTIMATOR_SNIPS, "snips", "SNIPS"},
        {CB_ESTIMATOR_DOUBLY_ROBUST, "doubly_robust", "Doubly robust"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(estimators); i++) {
        g_autofree char *label = g_strconcat(second ? "  " : "", estimators[i].label, NULL);
        cb_estimator estimator = estimators[i].estimator;
        estimate found = {NAN, NAN, NAN};
        cb_status status = second
                               ? cb_evaluation_difference(first, second, estimator, confidence,
                                                          &found.value, &found.lower, &found.upper)
                               : cb_evaluation_estimate(first, estimator, confidence, &found.value,
                                                        &found.lower, &found.upper);
        if (status == CB_OK) {
            report_interval(result, json, estimators[i].key, label, found, confidence, aim);
        } else {
            report_line(result, label, "none: %s", cb_last_error());
            cJSON_AddNullToObject(json, estimators[i].key);
        }
    }
}

void report_estimates(report *result, const target *judged, double confidence, goal aim) {
    const cb_evaluation *evaluation = judged->evaluation;
    const cb_space *space = cb_policy_space(judged->own.policy);
    report_line(result, "Judged", "%s", judged->description);
    json_add_text(result->json, "judged", judged->name);
    if (space && judged->play == CB_TARGET_LEARNING) {
        report_number(result, "rounds_learned", (double)cb_evaluation_rounds_learned(evaluation));
    } else if (space_is_continuous(space) && judged->play == CB_TARGET_GREEDY) {
        report_number(result, "spread", judged->smoothing * cb_space_scale(space)[0]);
    }
    report_estimators(result, result->json, evaluation, NULL, confidence, aim);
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

void report_difference(report *result, const target *judged, const target *other, double confidence,
                       goal aim) {
    report_line(result, "Difference from", "%s (%s 0 is better than that)", other->description,
                aim == GOAL_MINIMIZE ? "below" : "above");
    json_add_text(result->json, "against", other->name);
    report_estimators(result, cJSON_AddObjectToObject(result->json, "difference"),
                      judged->evaluation, other->evaluation, confidence, aim);
    if (cb_evaluation_warning(other->evaluation)) {
        report_note(result, "warning: for %s, %s", other->name,
                    cb_evaluation_warning(other->evaluation));
    }
}

void report_lift(report *result, estimate lift, double confidence, goal aim) {
    report_line(result, "Holdout", "the live policy's %s a round, less that of today's rule",
                goal_noun(aim));
    report_interval(result, result->json, "lift", "  Lift", lift, confidence, aim);
}
