/* Time and memory against rounds on chessboard, with fitted exponents beside the published orders.
 */
#include <math.h>
#include <stdio.h>

#include "papers/kernel_trial.h"

enum { MARKS = 60 };

static const struct {
    const char *algorithm, *orders[2]; /* of time, and of memory */
} methods[] = {{"kucb", {"T^3", "T^2"}}, {"ekucb", {"T d_eff^2", "T d_eff"}}};

/* The least-squares slope of log y on log rounds, over the last factor of ten. */
static double fitted_exponent(const curves *measured, const double *y) {
    double count = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;
    for (size_t mark = 0; mark < measured->count; mark++) {
        if (10 * measured->round[mark] >= measured->round[measured->count - 1]) {
            double x = log(measured->round[mark]);
            count++;
            sum_x += x;
            sum_y += log(y[mark]);
            sum_xx += x * x;
            sum_xy += x * log(y[mark]);
        }
    }
    return (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x);
}

int main(int argc, char **argv) {
    outputs settings = {1, "kernel_scaling.csv", "kernel_scaling.svg"};
    size_t rounds[] = {6000, 1000000};
    const flag own[] = {
        {"kucb-rounds", "N", "Rounds of kucb", .count = &rounds[0]},
        {"rounds", "N", "Rounds of ekucb", .count = &rounds[1]},
        {0},
    };
    read_settings(argc, argv, "How time and memory grow with rounds.", &settings,
                  (flag){.more = own});
    csv_file csv = csv_create(settings.csv_path, "algorithm," CURVE_COLUMNS);
    curves measured[G_N_ELEMENTS(methods)];
    for (size_t m = 0; m < G_N_ELEMENTS(methods); m++) {
        kernel_trial plan = {"chessboard",   methods[m].algorithm, .bandwidth = 0.1,
                             .lambda = 1,    .beta = 0.5,          .rounds = rounds[m],
                             .marks = MARKS, .log_marks = true};
        measured[m] = run_seeds(&plan, 1, settings.seeds);
        for (size_t mark = 0; mark < measured[m].count; mark++) {
            csv_text(&csv, plan.algorithm);
            csv_end_with_mark(&csv, &measured[m], mark);
        }
    }
    csv_close(&csv);

    static const char *const labels[] = {"CPU seconds", "bytes"};
    plot *figure = plot_create("Cost of T rounds of chessboard", 2);
    for (size_t q = 0; q < G_N_ELEMENTS(labels); q++) {
        plot_add_panel(figure, (plot_panel){NULL, "rounds T", labels[q], .log_x = true,
                                            .log_y = true, .key = KEY_BELOW});
        for (size_t m = 0; m < G_N_ELEMENTS(methods); m++) {
            const double *y = q == 0 ? measured[m].seconds.centre : measured[m].memory.centre;
            g_autofree char *name =
                g_strdup_printf("%s: fitted T^%.2f, published %s", methods[m].algorithm,
                                fitted_exponent(&measured[m], y), methods[m].orders[q]);
            plot_add_line(figure, (plot_line){name, measured[m].count, measured[m].round, .y = y});
            (void)fprintf(stderr, "%s of %s\n", labels[q], name);
        }
    }
    plot_save(figure, settings.plot_path);
    for (size_t m = 0; m < G_N_ELEMENTS(methods); m++) {
        curves_free(&measured[m]);
    }
    return 0;
}
