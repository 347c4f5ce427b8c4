#include "dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/numbers.h"
#include "support/statistics.h"
#include "vw/vw.h"

/* A target is wild if it lies this many times the others' range beyond them, and few do. A heavy
 * tail leaves no such gap. */
enum { WILD_GAP = 3, ROWS_A_WILD_TARGET = 100, FEWEST_TO_TAME = 20 };

/* A target of whole numbers with no more values than this is a set of classes. */
enum { FEW_LABELS = 100 };
static const code_limits MOST_CLASS_CODES = {.whole = 30};

static bool find_target(table *source, const char *name, size_t *column, failure *why) {
    if (name) {
        return table_require(source, name, "--target", column, why);
    }
    size_t label = table_find(source, "label");
    size_t target = table_find(source, "target");
    bool one_named = (label == SIZE_MAX) != (target == SIZE_MAX);
    *column = one_named ? MIN(label, target) : source->column_count - 1;
    if (label == SIZE_MAX && target == SIZE_MAX) {
        outcomes_suggest(source, *column);
    }
    return true;
}

static bool check_target(const dataset *data, bool asked, failure *why) {
    const action_set *actions = &data->actions;
    const table *source = data->source;
    size_t labels = actions->labels ? vocabulary_size(actions->labels) : 0;
    if (actions->labels ? labels == 1 : actions->low == actions->high) {
        return failed(why,
                      "%s: the target \"%.60s\" has one value in %zu row%s, so there is nothing to "
                      "choose; --target names another column, and --outcomes one for each action",
                      source->name, actions->name, source->row_count,
                      source->row_count == 1 ? "" : "s");
    }
    if (!asked && labels > FEW_LABELS && 2 * labels > source->row_count) {
        return failed(why,
                      "%s: the target \"%.60s\" has %zu labels in %zu rows, and looks like ids; "
                      "name another with --target, or insist with --actions discrete",
                      source->name, actions->name, labels, source->row_count);
    }
    return true;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The last value before a gap of many times the range so far, among the `tail` greatest. */
static double tame_end(double *values, size_t count, size_t tail) {
    select_rank(values, count, count - tail - 1);
    qsort(values + count - tail, tail, sizeof *values, ascending);
    select_rank(values, count - tail - 1, tail);
    double start = values[tail];
    size_t last = count - tail - 1;
    while (last + 1 < count && (values[last] == start || values[last + 1] - values[last] <=
                                                             WILD_GAP * (values[last] - start))) {
        last++;
    }
    return values[last];
}

/* A few wild targets would stretch the range until all the others were one point of it. */
static void tame_range(dataset *data) {
    size_t count = data->row_count;
    size_t tail = MAX(count / ROWS_A_WILD_TARGET, 2);
    g_autofree double *values = g_memdup2(data->targets, count * sizeof *values);
    data->actions.high = tame_end(values, count, tail);
    for (size_t i = 0; i < count; i++) {
        values[i] = -values[i];
    }
    data->actions.low = -tame_end(values, count, tail);
}

/* A target outside the range counts as its nearer end, which ranks the actions as it would. */
static bool fit_range(dataset *data, const char *range, failure *why) {
    action_set *actions = &data->actions;
    if (actions->labels) {
        return !range || failed(why, "--range is for a continuous target");
    }
    if (range) {
        size_t colon = strcspn(range, ":");
        actions->low = plain_number(range, colon);
        actions->high =
            range[colon] ? plain_number(range + colon + 1, strlen(range + colon + 1)) : NAN;
        if (!(actions->low < actions->high)) {
            return failed(why, "--range is \"%.60s\"; it takes LOW:HIGH, such as 0:100", range);
        }
    } else if (data->row_count >= FEWEST_TO_TAME) {
        tame_range(data);
    }
    size_t outside = 0;
    size_t first_line = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        double inside = CLAMP(data->targets[row], actions->low, actions->high);
        if (inside != data->targets[row] && outside++ == 0) {
            first_line = table_line(data->source, row);
        }
        data->targets[row] = inside;
    }
    if (outside > 0) {
        table_note(data->source,
                   "moved %zu target%s to the nearer end of %g to %g, the first on line %zu%s",
                   outside, plural(outside), actions->low, actions->high, first_line,
                   range ? "" : ", as far beyond the rest (--range overrides)");
    }
    return true;
}

static bool fit_target(dataset *data, const dataset_rules *rules, failure *why) {
    table *source = data->source;
    size_t target = 0;
    if (rules->aim.minimize || rules->aim.maximize) {
        return failed(why,
                      "--minimize and --maximize go with --outcomes; a target is to be matched");
    }
    if (!find_target(source, rules->target, &target, why) ||
        !actions_fit(&data->actions, source, target, rules->actions, MOST_CLASS_CODES, why) ||
        !check_target(data, rules->actions != NULL, why)) {
        return false;
    }
    g_array_append_val(data->answers, target);
    data->targets = g_new(double, source->row_count);
    return actions_code(&data->actions, source, target, data->targets, why);
}

static bool fill(dataset *data, const dataset_rules *rules, failure *why) {
    table *source = data->source;
    if (!(rules->outcomes.count > 0 ? outcomes_fit : fit_target)(data, rules, why) ||
        !encoding_fit(&data->columns, &data->rows, source, &rules->table,
                      &g_array_index(data->answers, size_t, 0), data->answers->len, why)) {
        return false;
    }
    data->row_count = source->row_count;
    data->context_dim = encoding_dim(&data->columns);
    return fit_range(data, rules->range, why) &&
           (actions_space(&data->actions, data->context_dim, &data->space) == CB_OK ||
            failed(why, "%s: %s", source->name, cb_last_error()));
}

static double reward_of_arm(const dataset *data, size_t row, size_t arm) {
    return data->outcomes ? data->outcomes[row * data->answers->len + arm]
                          : (double)arm == data->targets[row];
}

static void context_of_row(const void *owner, size_t row, double *context) {
    dataset_context(owner, row, context);
}

static void record_of_row(const void *owner, size_t row, cb_record *record) {
    const dataset *data = owner;
    if (encoding_record(&data->columns, &data->rows, data->source, row, false, record) != CB_OK) {
        die("%s:%zu: %s", data->source->name, table_line(data->source, row), cb_last_error());
    }
}

static double reward_of_row(const void *owner, size_t row, const cb_decision *decision) {
    return dataset_reward(owner, row, decision);
}

static double best_reward_of_row(const void *owner, size_t row) {
    const dataset *data = owner;
    return data->actions.labels ? reward_of_arm(data, row, (size_t)data->targets[row]) : 0;
}

dataset *dataset_create(table *source, const dataset_rules *rules, failure *why) {
    dataset *data = g_new0(dataset, 1);
    data->source = source;
    data->answers = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (!fill(data, rules, why)) {
        dataset_destroy(data);
        return NULL;
    }
    data->rounds =
        (game_table){data->space,   data->row_count,   data, context_of_row, record_of_row,
                     reward_of_row, best_reward_of_row};
    return data;
}

dataset *dataset_open(const char *path, const dataset_rules *rules) {
    static const dataset_rules none;
    rules = rules ? rules : &none;
    failure why;
    text_input *lines = input_open(path, false, &why);
    g_autofree char *head = lines && !rules->table.separator ? input_head(lines) : NULL;
    if (head && vw_starts_file(head)) {
        die("%s is JSON or a Vowpal Wabbit log, and not a table. If it is a log, train, evaluate "
            "and choose read it; if it is a table after all, give --separator",
            lines->name);
    }
    table *source = table_open(lines, &rules->table, SIZE_MAX, &why);
    dataset *data = source ? dataset_create(source, rules, &why) : NULL;
    if (!data) {
        die("%s", why.text);
    }
    return data;
}

void dataset_destroy(dataset *data) {
    if (data) {
        cb_space_destroy(data->space);
        actions_free(&data->actions);
        encoding_free(&data->columns);
        coded_rows_free(&data->rows);
        table_destroy(data->source);
        g_free(data->targets);
        g_free(data->outcomes);
        g_array_unref(data->answers);
        g_free(data);
    }
}

void dataset_context(const dataset *data, size_t row, double *context) {
    encoding_context(&data->columns, &data->rows, row, context);
}

static double scaled_loss(const dataset *data, size_t row, double action) {
    return fabs(action - data->targets[row]) / (data->actions.high - data->actions.low);
}

double dataset_reward(const dataset *data, size_t row, const cb_decision *decision) {
    if (data->actions.labels) {
        return reward_of_arm(data, row, cb_decision_arm(decision));
    }
    return -scaled_loss(data, row, cb_decision_action(decision)[0]);
}

/* The mean reward of each arm, for the caller to free. */
static double *means_of_arms(const dataset *data) {
    size_t arms = vocabulary_size(data->actions.labels);
    double *means = scratch_array(double, arms);
    for (size_t row = 0; row < data->row_count; row++) {
        for (size_t arm = 0; data->outcomes && arm < arms; arm++) {
            means[arm] += reward_of_arm(data, row, arm);
        }
        means[(size_t)data->targets[row]] += data->outcomes ? 0 : 1;
    }
    for (size_t arm = 0; arm < arms; arm++) {
        means[arm] /= (double)data->row_count;
    }
    return means;
}

double dataset_random_reward(const dataset *data) {
    if (data->actions.labels) {
        g_autofree double *means = means_of_arms(data);
        return mean_of(means, vocabulary_size(data->actions.labels));
    }
    /* For u uniform on [0, 1], the mean of |u - t| is t^2 - t + 1/2. */
    double loss = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        double t = scaled_loss(data, row, data->actions.low);
        loss += t * t - t + 0.5;
    }
    return -loss / (double)data->row_count;
}

double dataset_fixed_reward(const dataset *data, double *action) {
    if (data->actions.labels) {
        g_autofree double *means = means_of_arms(data);
        size_t best = 0;
        for (size_t arm = 1; arm < vocabulary_size(data->actions.labels); arm++) {
            best = means[arm] > means[best] ? arm : best;
        }
        *action = (double)best;
        return means[best];
    }
    *action = median_of(data->targets, data->row_count);
    double total = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        total -= scaled_loss(data, row, *action);
    }
    return total / (double)data->row_count;
}
