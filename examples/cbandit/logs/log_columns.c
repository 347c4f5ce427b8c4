#include "logs/log_columns.h"

#include <string.h>

static const char *const step = "logged_";

const char *const role_names[LOG_ROLES] = {"action",   "reward", "probability",   "weight",
                                           "position", "chosen", "holdout_share", "held_out",
                                           "baseline", "event"};
const char *const action_names[] = {"action", "arm", NULL};
const char *const reward_names[] = {"reward", NULL};
const char *const probability_names[] = {"probability",      POINT_PROBABILITY, "propensity",
                                         "propensity_score", "action_density",  NULL};
const char *const weight_names[] = {"round_weight", "sample_weight", NULL};

static bool is_among(const char *name, const char *const *names) {
    while (*names && g_ascii_strcasecmp(name, *names) != 0) {
        names++;
    }
    return *names != NULL;
}

char *prefix_to_write(const table *source, const coded_rows *rows) {
    size_t steps = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = table_column_name(source, rows->columns[i]);
        size_t depth = 1;
        for (; g_ascii_strncasecmp(name, step, strlen(step)) == 0; name += strlen(step)) {
            depth++;
        }
        if (is_among(name, action_names) || is_among(name, reward_names) ||
            is_among(name, probability_names) || is_among(name, weight_names)) {
            steps = MAX(steps, depth);
        }
    }
    GString *prefix = g_string_new(NULL);
    for (size_t i = 0; i < steps; i++) {
        g_string_append(prefix, step);
    }
    return g_string_free(prefix, FALSE);
}

char *prefix_written(const table *source) {
    char *longest = g_strdup("");
    for (size_t column = 0; column < source->column_count; column++) {
        const char *name = table_column_name(source, column);
        size_t length = 0;
        while (strncmp(name + length, step, strlen(step)) == 0) {
            length += strlen(step);
        }
        if (length > strlen(longest) && strcmp(name + length, reward_names[0]) == 0) {
            g_free(longest);
            longest = g_strndup(name, length);
        }
    }
    return longest;
}

size_t find_log_column(const table *source, const char *prefix, const char *const *names) {
    size_t column = SIZE_MAX;
    for (; *names && column == SIZE_MAX; names++) {
        g_autofree char *name = g_strconcat(prefix, *names, NULL);
        column = table_find(source, name);
    }
    return column;
}
