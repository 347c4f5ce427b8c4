/* What a round costs as features are added, and what discretising loses as the action gains
 * dimensions. */
#include <math.h>

#include "papers/bgd_trial.h"

enum { SIZES = 5, DIMENSIONS = 4, LEAST_INTERVALS = 2, MOST_INTERVALS = 6 };

typedef struct method {
    const char *name, *algorithm, *options;
    bool plays_grid;
} method;

static const method methods[] = {
    {"RF-BGD", "bgd", RF_BGD, false},
    {"RF-LinUCB", "linucb", RF_LINUCB, true},
    {"nbgd", "nbgd", "", false},
};

static void write_row(csv_file *csv, const char *measure, const method *entry, double size,
                      size_t intervals, double value) {
    csv_text(csv, measure);
    csv_text(csv, entry->name);
    csv_number(csv, size);
    csv_number(csv, intervals > 0 ? (double)intervals : NAN);
    csv_number(csv, value);
    csv_end_row(csv);
}

static void add_times(plot *figure, csv_file *csv, const method *entry) {
    double features[SIZES], times[SIZES], loss;
    for (size_t i = 0; i < SIZES; i++) {
        features[i] = round(10 * pow(100, (double)i / (SIZES - 1)));
        g_autofree char *options =
            g_strdup_printf("%s feature_count=%g", entry->options, features[i]);
        trial plan = {"soccer",
                      NULL,
                      entry->algorithm,
                      options,
                      entry->plays_grid ? 20 : 0,
                      .rounds = entry->plays_grid ? 200 : 2000,
                      .marks = 1,
                      .test_contexts = 1};
        times[i] = 1e6 * run_trial(&plan, 1, &loss);
        write_row(csv, "microseconds", entry, features[i], plan.intervals, times[i]);
    }
    plot_add_line(figure, (plot_line){entry->name, SIZES, features, times, .style = STYLE_MARKED});
}

/* A method that plays a grid is shown at its best number of intervals. */
static void add_losses(plot *figure, csv_file *csv, const method *entry, size_t seeds,
                       size_t most_arms) {
    double dimensions[DIMENSIONS], losses[DIMENSIONS];
    for (size_t i = 0; i < DIMENSIONS; i++) {
        dimensions[i] = (double)i + 1;
        losses[i] = INFINITY;
        g_autofree char *shape = g_strdup_printf("action_dim=%zu", i + 1);
        trial plan = {"reach", shape, entry->algorithm, entry->options, .rounds = 5000};
        size_t last = entry->plays_grid ? MOST_INTERVALS : 0;
        for (plan.intervals = MIN(LEAST_INTERVALS, last);
             plan.intervals <= last &&
             pow((double)plan.intervals, dimensions[i]) <= (double)most_arms;
             plan.intervals++) {
            double loss = median_loss(plan, seeds);
            write_row(csv, "test loss", entry, dimensions[i], plan.intervals, loss);
            losses[i] = fmin(losses[i], loss);
        }
        progress(entry->name, i + 1, DIMENSIONS);
    }
    plot_add_line(figure,
                  (plot_line){entry->name, DIMENSIONS, dimensions, losses, .style = STYLE_MARKED});
}

int main(int argc, char **argv) {
    outputs settings = {3, "bgd_scaling.csv", "bgd_scaling.svg"};
    size_t most_arms = 256;
    read_settings(argc, argv, "Time against features, and loss against the action's dimension.",
                  &settings,
                  (flag){"arms", "N", "Largest grid to try; 1296 tries all", .count = &most_arms});
    csv_file csv = csv_create(settings.csv_path, "measure,method,size,intervals,value");
    plot *figure = plot_create(NULL, 2);
    plot_add_panel(figure, (plot_panel){"A round on soccer", "features", "microseconds",
                                        .log_x = true, .log_y = true, .key = KEY_BELOW});
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        add_times(figure, &csv, &methods[i]);
    }
    plot_add_panel(figure, (plot_panel){"reach, after 5000 evaluations", "dimensions of the action",
                                        "test loss", .log_y = true, .key = KEY_BELOW});
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        add_losses(figure, &csv, &methods[i], settings.seeds, most_arms);
    }
    csv_close(&csv);
    plot_save(figure, settings.plot_path);
    return 0;
}
