/* cbandit inspect: what a saved model holds. */
#include <math.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "logs/limits.h"
#include "model.h"
#include "report.h"
#include "settings.h"

static void report_space(report *result, const model *saved) {
    const cb_space *space = cb_policy_space(saved->policy);
    size_t action_dim = cb_space_action_dim(space);
    size_t context_dim = cb_space_context_dim(space);
    action_dim = saved->actions.candidates ? 0 : action_dim;
    if (saved->actions.labels || saved->actions.knobs || action_dim <= 1) {
        report_actions(result, "Action", &saved->actions);
    }
    if ((action_dim > 1 && !saved->actions.knobs) || (action_dim == 1 && saved->actions.labels)) {
        report_line(result, "Action coordinates", "%zu, %s", action_dim,
                    saved->actions.labels ? "of points" : "in a box");
    }
    if (saved->actions.aim == GOAL_MINIMIZE) {
        report_line(result, "Goal", "a low cost");
    }
    json_add_text(result->json, "goal", goal_names[MAX(saved->actions.aim, GOAL_MAXIMIZE)]);
    size_t retired = 0;
    for (size_t arm = 0; arm < cb_space_arm_count(space); arm++) {
        retired += cb_space_is_retired(space, arm) != 0;
    }
    if (retired > 0) {
        report_line(result, "Retired arms", "%zu", retired);
    }
    if (saved->columns.records) {
        report_line(result, "Context", "records");
    } else {
        report_line(result, "Context", "%zu value%s", context_dim, plural(context_dim));
    }
    report_number(result, "action_dim", (double)action_dim);
    report_number(result, "retired_arms", (double)retired);
    report_number(result, "context_dim", saved->columns.records ? NAN : (double)context_dim);
}

/* Options that have no value in this model are left out. */
static void report_option(report *result, cJSON *json, const cb_policy *policy, size_t option) {
    const char *name = cb_option_name(option);
    g_autofree char *label = g_strconcat("  ", name, NULL);
    cb_option_type type = cb_option_type_of(option);
    double real = 0;
    uint64_t integer = 0;
    const char *word = NULL;
    if (type == CB_OPTION_REAL && cb_policy_get_real(policy, name, &real) == CB_OK) {
        report_line(result, label, "%g", real);
        json_add_number(json, name, real);
    } else if (type == CB_OPTION_WORD && cb_policy_get_word(policy, name, &word) == CB_OK) {
        report_line(result, label, "%s", word);
        cJSON_AddStringToObject(json, name, word);
    } else if (type == CB_OPTION_INTEGER &&
               cb_policy_get_integer(policy, name, &integer) == CB_OK) {
        bool uncapped = integer == UINT64_MAX && g_strcmp0(name, "seed") != 0;
        g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, integer);
        report_line(result, label, "%s", uncapped ? "no cap" : digits);
        cJSON_AddRawToObject(json, name, uncapped ? "null" : digits);
    }
}

/* A column's relevance is the greatest among its values of the context. */
static void report_column(report *result, cJSON *json, const field *item, const double *weights) {
    double relevance = NAN;
    for (size_t i = 0; weights && i < field_width(item); i++) {
        relevance = fmax(relevance, weights[i]);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (weights) {
        g_string_printf(text, "relevance %-7.3f ", relevance);
    }
    json_add_text(json, "name", item->name);
    json_add_text(json, "kind", item->categories ? "text" : "number");
    json_add_number(json, "relevance", relevance);
    if (item->categories) {
        size_t count = vocabulary_size(item->categories);
        g_string_append_printf(text, "text, %zu categor%s", count, count == 1 ? "y" : "ies");
        json_add_words(json, "categories", item->categories);
    } else if (!isnan(item->fill)) {
        g_string_append_printf(text, "number, %g if missing", item->fill);
        json_add_number(json, "fill", item->fill);
    }
    g_autofree char *label = g_strconcat("  ", item->name, NULL);
    report_line(result, label, "%s", text->str);
}

static void report_columns(report *result, model *saved) {
    size_t context_dim = cb_space_context_dim(cb_policy_space(saved->policy));
    for (size_t i = 0; !saved->note && i < context_dim; i++) {
        encoding_add(&saved->columns, (field){.name = g_strdup_printf("%zu", i + 1), .fill = NAN});
    }
    g_autofree double *weights = scratch_array(double, context_dim + 1);
    bool weighed = cb_policy_relevance(saved->policy, weights, context_dim) == CB_OK;
    report_line(result, "Columns", "%zu", encoding_size(&saved->columns));
    cJSON *list = cJSON_AddArrayToObject(result->json, "columns");
    size_t offset = 0;
    for (size_t i = 0; i < encoding_size(&saved->columns); i++) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToArray(list, json);
        report_column(result, json, encoding_field(&saved->columns, i),
                      weighed ? weights + offset : NULL);
        offset += field_width(encoding_field(&saved->columns, i));
    }
}

static void report_fields(report *result, model *saved) {
    size_t count = cb_policy_field_count(saved->policy);
    report_line(result, "Fields", "%zu", count);
    cJSON *list = cJSON_AddArrayToObject(result->json, "fields");
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        int of_candidates = 0;
        double relevance = 0;
        must(cb_policy_field(saved->policy, i, &name, &of_candidates, &relevance));
        g_autofree char *label = g_strconcat("  ", name, NULL);
        report_line(result, label, "relevance %-7.3f %s", relevance,
                    of_candidates ? "of candidates" : "");
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToArray(list, json);
        json_add_text(json, "name", name);
        cJSON_AddBoolToObject(json, "of_candidates", of_candidates);
        json_add_number(json, "relevance", relevance);
    }
}

int inspect_command(int argc, char **argv) {
    const char *path = NULL;
    bool json = false;
    const flag flags[] = {JSON_FLAG(json), {0}};
    parse_command_line(argc, argv,
                       &(command_line){"Describes a saved model: its actions, its size, the "
                                       "options in use and how much each column counts.",
                                       flags, "MODEL", 1, 1, &path, NULL});
    model saved = model_load(path);
    report result = report_create();
    report_line(&result, "Model", "%s", path);
    json_add_text(result.json, "model", path);
    report_policy(&result, saved.policy);
    report_line(&result, "Rounds learned", "%" G_GUINT64_FORMAT, cb_policy_rounds(saved.policy));
    report_number(&result, "rounds", (double)cb_policy_rounds(saved.policy));
    double dimension = 0;
    if (cb_policy_effective_dimension(saved.policy, &dimension) == CB_OK) {
        report_line(&result, "Effective dimension", "%.1f", dimension);
        report_number(&result, "effective_dimension", dimension);
    }
    if (!saved.note && *cb_policy_note(saved.policy)) {
        report_line(&result, "Note", "%.200s", cb_policy_note(saved.policy));
        json_add_text(result.json, "note", cb_policy_note(saved.policy));
    }
    report_space(&result, &saved);
    report_limits(&result, saved.policy);
    report_line(&result, "Options", " ");
    cJSON *options = cJSON_AddObjectToObject(result.json, "options");
    for (size_t option = 0; option < cb_option_count(); option++) {
        report_option(&result, options, saved.policy, option);
    }
    (saved.columns.records ? report_fields : report_columns)(&result, &saved);
    report_print(&result, json);
    model_free(&saved);
    return EXIT_SUCCESS;
}
