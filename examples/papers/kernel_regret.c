/* Regret and running time against rounds, for seven algorithms on three environments: with the
 * published settings, or with each algorithm's best of a small grid. */
#include <math.h>

#include "papers/kernel_trial.h"

enum { ALGORITHM_COUNT = 7, MARKS = 20, TUNING_SEED = 1000, TUNING_SEEDS = 3 };

static const char *const algorithms[ALGORITHM_COUNT] = {"kucb", "cgpucb",  "ekucb",   "bkb",
                                                        "bbkb", "supkucb", "supekucb"};

/* The grid is judged on seeds of its own, and to save time on a quarter of the rounds. */
static kernel_trial best_of_grid(kernel_trial plan) {
    static const double lambdas[] = {0.01, 0.1, 1, 10}, betas[] = {0.1, 0.5};
    size_t beta_count = cb_algorithm_takes(plan.algorithm, "beta") ? G_N_ELEMENTS(betas) : 1;
    kernel_trial best = plan, tried = plan;
    double least_regret = INFINITY;
    tried.rounds = (plan.rounds + 3) / 4;
    tried.marks = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(lambdas) * beta_count; i++) {
        tried.lambda = lambdas[i / beta_count];
        tried.beta = betas[i % beta_count];
        curves measured = run_seeds(&tried, TUNING_SEED, TUNING_SEEDS);
        if (measured.regret.centre[0] < least_regret) {
            least_regret = measured.regret.centre[0];
            best.lambda = tried.lambda;
            best.beta = tried.beta;
        }
        curves_free(&measured);
    }
    return best;
}

static void write_rows(csv_file *csv, const kernel_trial *plan, const curves *measured) {
    for (size_t mark = 0; mark < measured->count; mark++) {
        csv_text(csv, plan->env_name);
        csv_text(csv, plan->algorithm);
        csv_number(csv, plan->lambda);
        csv_number(csv, cb_algorithm_takes(plan->algorithm, "beta") ? plan->beta : NAN);
        csv_end_with_mark(csv, measured, mark);
    }
}

static void draw_row(plot *figure, curves measured[ENV_COUNT][ALGORITHM_COUNT], bool times) {
    for (size_t e = 0; e < ENV_COUNT; e++) {
        plot_add_panel(figure, (plot_panel){env_names[e], "rounds",
                                            times ? "CPU seconds" : "regret", .log_y = times,
                                            .key = !times && e == 0 ? KEY_TOP_LEFT : KEY_NONE});
        for (size_t a = 0; a < ALGORITHM_COUNT; a++) {
            const curves *own = &measured[e][a];
            spread shown = times ? (spread){.centre = own->seconds.centre} : own->regret;
            plot_add_line(figure, (plot_line){algorithms[a], own->count, own->round, shown.centre,
                                              shown.low, shown.high, STYLE_SOLID, 0});
        }
    }
}

int main(int argc, char **argv) {
    outputs settings = {2, "kernel_regret.csv", "kernel_regret.svg"};
    size_t rounds = 2000;
    bool tuned = false;
    const flag own[] = {
        {"rounds", "N", "Rounds of a run", .count = &rounds},
        {"tuned", NULL, "Give each algorithm its best lambda and beta", .on = &tuned},
        {0},
    };
    read_settings(argc, argv, "Regret and time of the kernel bandits.", &settings,
                  (flag){.more = own});
    csv_file csv =
        csv_create(settings.csv_path, "environment,algorithm,lambda,beta," CURVE_COLUMNS);
    curves measured[ENV_COUNT][ALGORITHM_COUNT];
    for (size_t e = 0; e < ENV_COUNT; e++) {
        for (size_t a = 0; a < ALGORITHM_COUNT; a++) {
            kernel_trial plan = {env_names[e], algorithms[a],    .bandwidth = 0.1, .lambda = 10,
                                 .beta = 0.1,  .rounds = rounds, .marks = MARKS};
            plan = tuned ? best_of_grid(plan) : plan;
            measured[e][a] = run_seeds(&plan, 1, settings.seeds);
            write_rows(&csv, &plan, &measured[e][a]);
        }
    }
    csv_close(&csv);
    plot *figure = plot_create(tuned ? "Each algorithm's best of a grid" : "The published settings",
                               ENV_COUNT);
    draw_row(figure, measured, false);
    draw_row(figure, measured, true);
    plot_save(figure, settings.plot_path);
    for (size_t i = 0; i < ENV_COUNT * ALGORITHM_COUNT; i++) {
        curves_free(&measured[i / ALGORITHM_COUNT][i % ALGORITHM_COUNT]);
    }
    return 0;
}
