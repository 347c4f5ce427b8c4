#include "support/dataset.h"

#include <math.h>

#include "support/statistics.h"

/* A target of whole numbers with no more values than this is a set of classes. */
enum { FEW_LABELS = 100 };
static const code_limits MOST_CLASS_CODES = {.whole = 30};

static bool find_target(const table *source, const char *name, size_t *column, failure *why) {
    if (name) {
        return table_require(source, name, "--target", column, why);
    }
    size_t label = table_find(source, "label");
    size_t target = table_find(source, "target");
    bool one_named = (label == SIZE_MAX) != (target == SIZE_MAX);
    *column = one_named ? MIN(label, target) : source->column_count - 1;
    return true;
}

static bool check_target(const dataset *data, bool asked, failure *why) {
    const action_set *actions = &data->actions;
    const table *source = data->source;
    size_t labels = actions->labels ? vocabulary_size(actions->labels) : 0;
    if (actions->labels ? labels == 1 : actions->low == actions->high) {
        return failed(why,
                      "%s: the target \"%.60s\" has one value in %zu row%s, so there is nothing to "
                      "choose; --target names another column",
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

static bool fill(dataset *data, const dataset_rules *rules, failure *why) {
    table *source = data->source;
    size_t target = 0;
    if (!find_target(source, rules->target, &target, why) ||
        !actions_fit(&data->actions, source, target, rules->actions, MOST_CLASS_CODES, why) ||
        !check_target(data, rules->actions != NULL, why) ||
        !encoding_fit(&data->columns, &data->rows, source, &rules->table, &target, 1, why)) {
        return false;
    }
    data->row_count = source->row_count;
    data->context_dim = data->columns.context_dim;
    data->targets = g_new(double, data->row_count);
    return actions_code(&data->actions, source, target, data->targets, why) &&
           (actions_space(&data->actions, data->context_dim, &data->space) == CB_OK ||
            failed(why, "%s: %s", source->name, cb_last_error()));
}

dataset *dataset_create(table *source, const dataset_rules *rules, failure *why) {
    dataset *data = g_new0(dataset, 1);
    data->source = source;
    if (!fill(data, rules, why)) {
        dataset_destroy(data);
        return NULL;
    }
    return data;
}

dataset *dataset_open(const char *path, const dataset_rules *rules) {
    static const dataset_rules none;
    rules = rules ? rules : &none;
    failure why;
    table *source = table_read(path, &rules->table, &why);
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
        return (double)cb_decision_arm(decision) == data->targets[row];
    }
    return -scaled_loss(data, row, cb_decision_action(decision)[0]);
}

double dataset_best_reward(const dataset *data) {
    return data->actions.labels ? 1 : 0;
}

double dataset_random_reward(const dataset *data) {
    if (data->actions.labels) {
        return 1 / (double)vocabulary_size(data->actions.labels);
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
    double total = 0;
    if (data->actions.labels) {
        g_autofree double *counts = scratch_array(double, vocabulary_size(data->actions.labels));
        for (size_t row = 0; row < data->row_count; row++) {
            double count = ++counts[(size_t)data->targets[row]];
            if (count > total) {
                total = count;
                *action = data->targets[row];
            }
        }
    } else {
        *action = median_of(data->targets, data->row_count);
        for (size_t row = 0; row < data->row_count; row++) {
            total -= scaled_loss(data, row, *action);
        }
    }
    return total / (double)data->row_count;
}
