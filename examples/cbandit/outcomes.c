/* A table with a column for each action, which holds what that action would earn in each row. */
#include <math.h>
#include <string.h>

#include "dataset.h"
#include "table/cell.h"
#include "table/column.h"

static const char *const word_breaks = "_-.: ";

static bool find_columns(dataset *data, const word_list *patterns, failure *why) {
    const table *source = data->source;
    g_autofree bool *taken = scratch_array(bool, source->column_count);
    for (size_t i = 0; i < patterns->count; i++) {
        size_t named = table_find(source, patterns->words[i]);
        bool any = false;
        for (size_t column = 0; column < source->column_count; column++) {
            bool fits = named != SIZE_MAX ? column == named
                                          : table_name_fits(source, column, patterns->words[i]);
            taken[column] = taken[column] || fits;
            any = any || fits;
        }
        if (!any) {
            return table_require(source, patterns->words[i], "--outcomes", &named, why);
        }
    }
    for (size_t column = 0; column < source->column_count; column++) {
        if (taken[column]) {
            g_array_append_val(data->answers, column);
        }
    }
    return (data->answers->len > 1 && data->answers->len <= MAX_LABELS) ||
           failed(why,
                  "--outcomes names %u column%s, and takes 2 to %d; repeat it, or give a pattern "
                  "such as 'time_*'",
                  data->answers->len, plural(data->answers->len), MAX_LABELS);
}

/* The length of the whole words that both names start with, and that neither ends with. */
static size_t shared_stem(const char *left, const char *right) {
    size_t stem = 0;
    for (size_t i = 0; left[i] && left[i] == right[i] && left[i + 1] && right[i + 1]; i++) {
        stem = strchr(word_breaks, left[i]) ? i + 1 : stem;
    }
    return stem;
}

static const char *name_of_arm(const dataset *data, size_t arm) {
    return table_column_name(data->source, g_array_index(data->answers, size_t, arm));
}

/* The columns time_quick and time_merge are the arms quick and merge of "time". */
static void name_arms(dataset *data) {
    size_t stem = SIZE_MAX;
    for (size_t arm = 1; arm < data->answers->len; arm++) {
        stem = MIN(stem, shared_stem(name_of_arm(data, 0), name_of_arm(data, arm)));
    }
    data->actions.name = stem > 1 ? g_strndup(name_of_arm(data, 0), stem - 1) : g_strdup("outcome");
    data->actions.labels = vocabulary_create();
    for (size_t arm = 0; arm < data->answers->len; arm++) {
        vocabulary_add(data->actions.labels, name_of_arm(data, arm) + stem);
    }
}

/* A gap is a run that failed or was stopped, so it must not look better than one that ended. */
static void fill_gaps(dataset *data, size_t count) {
    double worst = INFINITY;
    for (size_t i = 0; i < count; i++) {
        worst = fmin(worst, data->outcomes[i]);
    }
    size_t gaps = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(data->outcomes[i])) {
            data->outcomes[i] = worst;
            gaps++;
        }
    }
    if (gaps > 0) {
        table_note(data->source,
                   "%zu of %zu outcomes are missing; each counts as a failure, with the table's "
                   "worst outcome, %g",
                   gaps, count, goal_convert(data->actions.aim, worst));
    }
}

static bool read_outcomes(dataset *data, failure *why) {
    table *source = data->source;
    size_t arms = data->answers->len;
    data->outcomes = g_new(double, source->row_count *arms);
    g_autofree double *values = scratch_array(double, source->row_count);
    for (size_t arm = 0; arm < arms; arm++) {
        if (!column_numbers(source, g_array_index(data->answers, size_t, arm),
                            ", which an outcome must be; leave a failure empty", values, why)) {
            return false;
        }
        for (size_t row = 0; row < source->row_count; row++) {
            data->outcomes[row * arms + arm] = goal_convert(data->actions.aim, values[row]);
        }
    }
    fill_gaps(data, source->row_count * arms);
    data->targets = g_new(double, source->row_count);
    for (size_t row = 0; row < source->row_count; row++) {
        const double *rewards = data->outcomes + row * arms;
        size_t best = 0;
        for (size_t arm = 1; arm < arms; arm++) {
            best = rewards[arm] > rewards[best] ? arm : best;
        }
        data->targets[row] = (double)best;
    }
    return true;
}

bool outcomes_fit(dataset *data, const dataset_rules *rules, failure *why) {
    if (rules->target || rules->actions || rules->range) {
        return failed(why, "--outcomes takes the place of --target, --actions and --range");
    }
    if (!find_columns(data, &rules->outcomes, why)) {
        return false;
    }
    name_arms(data);
    return goal_settle(&data->actions.aim, rules->aim, name_of_arm(data, 0), why) &&
           table_drop_empty(data->source, &g_array_index(data->answers, size_t, 0),
                            data->answers->len, cell_is_missing_number, why) &&
           read_outcomes(data, why);
}

void outcomes_suggest(table *source, size_t target) {
    if (target == 0 || !column_holds_numbers(source, target) ||
        !column_holds_numbers(source, target - 1)) {
        return;
    }
    const char *name = table_column_name(source, target);
    size_t stem = shared_stem(name, table_column_name(source, target - 1));
    g_autofree char *pattern = g_strdup_printf("%.*s*", (int)strcspn(name, word_breaks) + 1, name);
    g_autofree char *quoted = g_shell_quote(pattern);
    table_note(source,
               "took the last column, \"%.60s\", as the target; if each action has a column of "
               "what it earns, name them with --outcomes %s",
               name, stem ? quoted : "COLUMNS");
}
