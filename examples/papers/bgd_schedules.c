/* Constant and falling schedules over a long run, written on the bare step. The features and the
 * objective are this program's own: the first four powers of the state, on planar's cubic, with
 * noise. They can fit it exactly, so the floor is 0. */
#include <math.h>

#include "papers/bgd_trial.h"

enum { WEIGHTS = 4, MARKS = 13, FIRST_MARK = 25, REPEATS = 3 };

/* At step t, eta and delta fall as (1 + t / 100) to these powers. The paper keeps the factor
 * 1 / delta of the gradient's estimate inside eta; the last schedule keeps it apart. */
typedef struct schedule {
    const char *name;
    double step_power, perturbation_power;
} schedule;

static const schedule schedules[] = {
    {"constant", 0, 0},
    {"falling eta", 0.5, 0},
    {"falling delta", 0, 0.25},
    {"falling delta with eta = 0.1 / delta", -0.25, 0.25},
};

static double loss_at(const double *weights, double state) {
    double action = ((weights[3] * state + weights[2]) * state + weights[1]) * state + weights[0];
    return pow(action - (2 * pow(state, 3) - state), 2);
}

static double test_loss(const double *weights) {
    double total = 0;
    for (int i = 0; i < 100; i++) {
        total += loss_at(weights, (i + 0.5) / 50 - 1);
    }
    return total / 100;
}

static void run(const schedule *plan, size_t seed, double *losses) {
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    double weights[WEIGHTS] = {0}, direction[WEIGHTS], played[WEIGHTS], baseline = 0;
    cb_status status = CB_OK;
    for (size_t mark = 0, step = 0; mark < MARKS; mark++) {
        for (; step < (size_t)FIRST_MARK << mark && status == CB_OK; step++) {
            double age = 1 + (double)step / 100, loss = 0;
            double delta = pow(age, -plan->perturbation_power);
            double eta = 0.1 * pow(age, -plan->step_power);
            must(cb_bgd_direction(seed, step, direction, WEIGHTS));
            for (size_t i = 0; i < WEIGHTS; i++) {
                played[i] = weights[i] + delta * direction[i];
            }
            for (int repeat = 0; repeat < REPEATS; repeat++) {
                double noise = g_rand_double_range(random, -0.2, 0.2);
                loss += (loss_at(played, g_rand_double_range(random, -1, 1)) + noise) / REPEATS;
            }
            status = cb_bgd_step(weights, direction, WEIGHTS, loss, step > 0 ? baseline : loss, eta,
                                 INFINITY);
            baseline = loss;
        }
        losses[mark] = status == CB_OK ? test_loss(weights) : INFINITY;
    }
}

int main(int argc, char **argv) {
    outputs settings = {20, "bgd_schedules.csv", "bgd_schedules.svg"};
    read_settings(argc, argv, "Constant and falling schedules of BGD.", &settings, (flag){0});
    csv_file csv = csv_create(settings.csv_path, "schedule,steps,median,diverged");
    plot *figure = plot_create("Schedules of BGD: median and quartiles", 1);
    plot_add_panel(figure, (plot_panel){NULL, "steps", "test loss", .log_x = true, .log_y = true,
                                        .y_min = 1e-5, .y_max = 1, .key = KEY_BOTTOM_LEFT});
    g_autofree double *curves = g_new(double, settings.seeds *MARKS);
    for (size_t s = 0; s < G_N_ELEMENTS(schedules); s++) {
        for (size_t i = 0; i < settings.seeds; i++) {
            run(&schedules[s], i + 1, curves + i * MARKS);
        }
        spread loss = spread_of(curves, settings.seeds, MARKS, SPREAD_QUARTILES);
        double steps[MARKS];
        for (size_t mark = 0; mark < MARKS; mark++) {
            double diverged = 0;
            for (size_t i = 0; i < settings.seeds; i++) {
                diverged += isinf(curves[i * MARKS + mark]) != 0;
            }
            loss.high[mark] = fmin(loss.high[mark], 1); /* a run may be far off the plot */
            steps[mark] = FIRST_MARK << mark;
            csv_text(&csv, schedules[s].name);
            csv_number(&csv, steps[mark]);
            csv_number(&csv, loss.centre[mark]);
            csv_number(&csv, diverged);
            csv_end_row(&csv);
        }
        plot_add_line(figure, (plot_line){schedules[s].name, MARKS, steps, loss.centre, loss.low,
                                          loss.high, STYLE_SOLID, 0});
        spread_free(&loss);
    }
    csv_close(&csv);
    plot_save(figure, settings.plot_path);
    return 0;
}
