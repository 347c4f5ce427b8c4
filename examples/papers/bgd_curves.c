/* The paper's figure: test loss against function evaluations, at its settings and at each method's
 * best from a small grid. */
#include <math.h>

#include "papers/bgd_trial.h"

enum { ROUNDS = 1000, MARKS = 20, GRID_SIDE = 3, TUNING_SEEDS = 3 };

typedef struct method {
    const char *name, *algorithm, *options;
    size_t intervals;
    const char *grid[3][GRID_SIDE]; /* one setting from each row; the first is the paper's */
} method;

#define STEPS                                                                                      \
    { "", "step_size=0.02", "step_size=0.5" }
#define PERTURBATIONS                                                                              \
    { "", "perturbation=0.3", "perturbation=2" }
#define BETAS                                                                                      \
    { "", "beta=0.3", "beta=0.1" }
#define LAMBDAS                                                                                    \
    { "", "lambda=0.1", "lambda=10" }
#define BANDWIDTHS                                                                                 \
    { "", "bandwidth=0.5", "bandwidth=0.25" }

static const method methods[] = {
    {"S-BGD", "bgd", S_BGD, 0, {STEPS, PERTURBATIONS, {""}}},
    {"RF-BGD", "bgd", RF_BGD, 0, {STEPS, PERTURBATIONS, BANDWIDTHS}},
    {"S-LinUCB", "linucb", S_LINUCB, 20, {BETAS, LAMBDAS, {""}}},
    {"RF-LinUCB", "linucb", RF_LINUCB, 20, {BETAS, LAMBDAS, BANDWIDTHS}},
    {"nbgd", "nbgd", "", 0, {{""}, {""}, {""}}},
};

static trial trial_of(const method *entry, const char *domain, const char *options) {
    return (trial){domain, NULL, entry->algorithm, options, entry->intervals, ROUNDS, MARKS, 0};
}

/* The settings with the least loss at the end. The caller frees them. */
static char *tune(const method *entry, const char *domain, size_t seeds) {
    char *best = g_strdup(entry->options);
    double least = INFINITY;
    for (size_t i = 0; i < GRID_SIDE * GRID_SIDE * GRID_SIDE; i++) {
        const char *first = entry->grid[0][i % GRID_SIDE];
        const char *second = entry->grid[1][i / GRID_SIDE % GRID_SIDE];
        const char *third = entry->grid[2][i / GRID_SIDE / GRID_SIDE];
        if (first && second && third) {
            g_autofree char *options = g_strjoin(" ", entry->options, first, second, third, NULL);
            double loss = median_loss(trial_of(entry, domain, options), MIN(seeds, TUNING_SEEDS));
            if (loss < least) {
                least = loss;
                g_free(best);
                best = g_steal_pointer(&options);
            }
        }
    }
    return g_strstrip(best);
}

static void write_row(csv_file *csv, const char *const *texts, double round, double median,
                      double low, double high) {
    for (size_t i = 0; i < 4; i++) {
        csv_text(csv, texts[i]);
    }
    const double numbers[] = {round, median, low, high};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        csv_number(csv, numbers[i]);
    }
    csv_end_row(csv);
}

static void add_method(plot *figure, csv_file *csv, const method *entry, const char *domain,
                       bool tuned, size_t seeds) {
    g_autofree char *options = tuned ? tune(entry, domain, seeds) : g_strdup(entry->options);
    g_autofree double *curves = g_new(double, seeds *MARKS);
    trial plan = trial_of(entry, domain, options);
    for (size_t i = 0; i < seeds; i++) {
        run_trial(&plan, i + 1, curves + i * MARKS);
        progress(entry->name, i + 1, seeds);
    }
    spread loss = spread_of(curves, seeds, MARKS, SPREAD_QUARTILES);
    const char *texts[] = {domain, tuned ? "best" : "paper", entry->name, options};
    double rounds[MARKS];
    for (size_t mark = 0; mark < MARKS; mark++) {
        rounds[mark] = (double)(mark + 1) * ROUNDS / MARKS;
        write_row(csv, texts, rounds[mark], loss.centre[mark], loss.low[mark], loss.high[mark]);
    }
    plot_add_line(figure, (plot_line){entry->name, MARKS, rounds, loss.centre, loss.low, loss.high,
                                      STYLE_SOLID, 0});
    spread_free(&loss);
}

/* A floor below the plot is drawn along its lower edge. */
static void add_floor(plot *figure, csv_file *csv, const char *domain, size_t feature_count,
                      double edge) {
    const char *name = feature_count ? "RF floor" : "raw floor";
    double loss = supervised_floor(domain, feature_count, 1), shown = fmax(loss, 1.1 * edge);
    write_row(csv, (const char *[]){domain, "supervised", name, ""}, ROUNDS, loss, NAN, NAN);
    g_autofree char *label = g_strdup_printf("%s, %.2g", name, loss);
    plot_add_line(figure, (plot_line){label, 2, (double[]){0, ROUNDS}, (double[]){shown, shown},
                                      .style = STYLE_DASHED, .colour = feature_count ? 2 : 1});
}

int main(int argc, char **argv) {
    outputs settings = {20, "bgd_curves.csv", "bgd_curves.svg"};
    bool untuned = false;
    read_settings(argc, argv, "Test loss of BGD and LinUCB on planar and soccer.", &settings,
                  (flag){"untuned", NULL, "Play the paper's settings only", .on = &untuned});
    csv_file csv = csv_create(settings.csv_path,
                              "domain,settings,method,options,evaluations,median,lower_quartile,"
                              "upper_quartile");
    plot *figure = plot_create("Test loss: median and quartiles over the seeds", DOMAIN_COUNT);
    for (size_t panel = 0; panel < (untuned ? 1U : 2U) * DOMAIN_COUNT; panel++) {
        const char *domain = domains[panel % DOMAIN_COUNT];
        bool tuned = panel >= DOMAIN_COUNT;
        g_autofree char *title =
            g_strdup_printf("%s, %s", domain, tuned ? "best of a grid" : "the paper's settings");
        const double edge = 1e-5;
        plot_add_panel(figure,
                       (plot_panel){title, "function evaluations", "test loss", .log_y = true,
                                    .y_min = edge, .y_max = 2, .key = KEY_BELOW});
        for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
            add_method(figure, &csv, &methods[i], domain, tuned, settings.seeds);
        }
        add_floor(figure, &csv, domain, 0, edge);
        add_floor(figure, &csv, domain, 100, edge);
    }
    csv_close(&csv);
    plot_save(figure, settings.plot_path);
    return 0;
}
