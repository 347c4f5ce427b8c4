#include "logs/limits.h"

#include <math.h>
#include <string.h>

#include "support/numbers.h"

/* The caller frees the name. */
static char *parse(const char *text, double *most) {
    const char *sign = strrchr(text, '=');
    *most = sign && sign > text ? plain_number(sign + 1, strlen(sign + 1)) : NAN;
    if (!isfinite(*most)) {
        die("--limit is \"%.60s\"; it takes a column and the most that its mean may be, as in "
            "late=0.02",
            text);
    }
    return g_strndup(text, (size_t)(sign - text));
}

void limits_set(cb_policy *policy, const word_list *limits) {
    for (size_t i = 0; i < limits->count; i++) {
        double most = 0;
        g_autofree char *name = parse(limits->words[i], &most);
        must(cb_policy_set_limit(policy, name, most));
    }
}

void limits_inherit(cb_policy *policy, const cb_policy *source) {
    vocabulary *own = limits_names(policy, &(word_list){0});
    for (size_t i = 0; i < cb_policy_limit_count(source); i++) {
        const char *name = NULL;
        double most = 0;
        must(cb_policy_limit(source, i, &name, &most, NULL));
        if (vocabulary_find(own, name) == SIZE_MAX) {
            must(cb_policy_set_limit(policy, name, most));
        }
    }
    vocabulary_destroy(own);
}

vocabulary *limits_names(const cb_policy *policy, const word_list *limits) {
    vocabulary *names = vocabulary_create();
    for (size_t i = 0; i < cb_policy_limit_count(policy); i++) {
        const char *name = NULL;
        must(cb_policy_limit(policy, i, &name, NULL, NULL));
        vocabulary_add(names, name);
    }
    for (size_t i = 0; i < limits->count; i++) {
        g_autofree char *name = parse(limits->words[i], &(double){0});
        vocabulary_add(names, name);
    }
    if (vocabulary_size(names) > CB_MAX_LIMITS) {
        die("a model may have at most %d limits", CB_MAX_LIMITS);
    }
    return names;
}

void report_limits(report *result, const cb_policy *policy) {
    size_t count = cb_policy_limit_count(policy);
    cJSON *list = count > 0 ? cJSON_AddArrayToObject(result->json, "limits") : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        double most = 0;
        double mean = 0;
        must(cb_policy_limit(policy, i, &name, &most, &mean));
        g_autofree char *so_far = isnan(mean) ? NULL : g_strdup_printf("; %g so far", mean);
        report_line(result, "Limit", "\"%s\": a mean of at most %g%s", name, most,
                    so_far ? so_far : "");
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToArray(list, json);
        json_add_text(json, "outcome", name);
        json_add_number(json, "most", most);
        json_add_number(json, "mean", mean);
    }
}
