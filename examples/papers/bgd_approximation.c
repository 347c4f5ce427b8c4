/* The paper bounds the error of the best policy on d Fourier features by r gamma^d. This measures
 * that error, by least squares on the best actions. */
#include "papers/bgd_trial.h"

static const size_t counts[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100};
enum { POINTS = G_N_ELEMENTS(counts) };

int main(int argc, char **argv) {
    outputs settings = {20, "bgd_approximation.csv", "bgd_approximation.svg"};
    read_settings(argc, argv, "Approximation error against the number of Fourier features.",
                  &settings, (flag){0});
    csv_file csv =
        csv_create(settings.csv_path, "domain,features,median,lower_quartile,upper_quartile");
    plot *figure = plot_create("Approximation error: median and quartiles", DOMAIN_COUNT);
    g_autofree double *errors = g_new(double, settings.seeds *POINTS);
    for (size_t d = 0; d < DOMAIN_COUNT; d++) {
        for (size_t i = 0; i < settings.seeds * POINTS; i++) {
            errors[i] = supervised_floor(domains[d], counts[i % POINTS], i / POINTS + 1);
        }
        spread error = spread_of(errors, settings.seeds, POINTS, SPREAD_QUARTILES);
        double features[POINTS];
        for (size_t i = 0; i < POINTS; i++) {
            features[i] = (double)counts[i];
            csv_text(&csv, domains[d]);
            csv_number(&csv, features[i]);
            csv_number(&csv, error.centre[i]);
            csv_number(&csv, error.low[i]);
            csv_number(&csv, error.high[i]);
            csv_end_row(&csv);
        }
        plot_add_panel(figure, (plot_panel){domains[d], "features", "test loss", .log_y = true,
                                            .key = KEY_NONE});
        plot_add_line(figure, (plot_line){NULL, POINTS, features, error.centre, error.low,
                                          error.high, STYLE_MARKED, 0});
        spread_free(&error);
    }
    csv_close(&csv);
    plot_save(figure, settings.plot_path);
    return 0;
}
