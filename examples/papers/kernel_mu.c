/* What mu trades in ekucb: regret, dictionary size and time, beside kucb's regret and time and the
 * effective dimension of the points played. */
#include <math.h>
#include <string.h>

#include "papers/kernel_trial.h"

enum { MU_COUNT = 5, FIRST_SEED = 1 };
enum { REGRET, ATOMS, SECONDS, QUANTITY_COUNT };

static const double mus[MU_COUNT] = {0.01, 0.1, 1, 10, 100};

/* tr K(K + mu I)^-1 of one run's points, from a kucb with that ridge that learns them too. */
static double effective_dimension(kernel_trial plan, size_t seed) {
    cb_env *env = env_from(plan.env_name, "seed=%zu", seed);
    const cb_space *space = cb_env_space(env);
    cb_policy *player = trial_policy(&plan, space, seed);
    cb_policy *watcher =
        policy_from("kucb", space, "adapt=off bandwidth=%g lambda=%g", plan.bandwidth, plan.mu);
    size_t context_dim = cb_space_context_dim(space);
    g_autofree double *context = scratch_array(double, context_dim);
    cb_decision *decision;
    double reward, dimension;
    must(cb_decision_create(space, &decision));
    for (size_t round = 0; round < plan.rounds; round++) {
        must(cb_env_next_context(env, context, context_dim));
        must(cb_policy_choose(player, context, context_dim, decision));
        must(cb_env_reward(env, decision, &reward));
        must(cb_policy_learn(player, decision, reward));
        must(cb_policy_learn(watcher, decision, reward));
    }
    must(cb_policy_effective_dimension(watcher, &dimension));
    cb_decision_destroy(decision);
    cb_policy_destroy(watcher);
    cb_policy_destroy(player);
    cb_env_destroy(env);
    return dimension;
}

/* Writes a row, fills a column of `values`, and returns the effective dimension. */
static double measure(csv_file *csv, const kernel_trial *plan, size_t seeds,
                      double values[QUANTITY_COUNT][MU_COUNT], size_t column) {
    bool exact = plan->mu == 0;
    double dimension = 0;
    for (size_t run = 0; !exact && run < seeds; run++) {
        dimension += effective_dimension(*plan, FIRST_SEED + run) / (double)seeds;
    }
    curves measured = run_seeds(plan, FIRST_SEED, seeds);
    values[REGRET][column] = measured.regret.centre[0];
    values[ATOMS][column] = measured.dictionary.centre[0];
    values[SECONDS][column] = measured.seconds.centre[0];
    csv_text(csv, plan->env_name);
    csv_text(csv, plan->algorithm);
    csv_number(csv, exact ? NAN : plan->mu);
    csv_number(csv, exact ? NAN : dimension);
    csv_end_with_mark(csv, &measured, 0);
    curves_free(&measured);
    return dimension;
}

int main(int argc, char **argv) {
    outputs settings = {20, "kernel_mu.csv", "kernel_mu.svg"};
    size_t rounds = 1000;
    read_settings(argc, argv, "Regret, dictionary size and time of ekucb as mu varies.", &settings,
                  (flag){"rounds", "N", "Rounds of a run", .count = &rounds});
    csv_file csv = csv_create(settings.csv_path,
                              "environment,algorithm,mu,effective_dimension," CURVE_COLUMNS);
    double sparse[ENV_COUNT][QUANTITY_COUNT][MU_COUNT], beside[ENV_COUNT][QUANTITY_COUNT][MU_COUNT];
    for (size_t e = 0; e < ENV_COUNT; e++) {
        /* In bump's five columns the published 0.1 leaves nearly every point on its own. */
        double bandwidth = strcmp(env_names[e], "bump") == 0 ? 0.5 : 0.1;
        kernel_trial plan = {env_names[e], "kucb",           bandwidth, .lambda = 1,
                             .beta = 0.5,  .rounds = rounds, .marks = 1};
        measure(&csv, &plan, settings.seeds, beside[e], 0);
        plan.algorithm = "ekucb";
        for (size_t m = 0; m < MU_COUNT; m++) {
            plan.mu = mus[m];
            beside[e][ATOMS][m] = measure(&csv, &plan, settings.seeds, sparse[e], m);
            beside[e][REGRET][m] = beside[e][REGRET][0];
            beside[e][SECONDS][m] = beside[e][SECONDS][0];
        }
    }
    csv_close(&csv);

    static const char *const labels[QUANTITY_COUNT][2] = {{"regret", "dashed: kucb"},
                                                          {"atoms", "dashed: effective dimension"},
                                                          {"CPU seconds", "dashed: kucb"}};
    plot *figure = plot_create("ekucb as mu varies, with lambda = 1", QUANTITY_COUNT);
    for (size_t q = 0; q < QUANTITY_COUNT; q++) {
        plot_add_panel(figure,
                       (plot_panel){labels[q][1], "mu", labels[q][0], .log_x = true, .log_y = true,
                                    .key = q == 0 ? KEY_TOP_LEFT : KEY_NONE});
        for (size_t e = 0; e < ENV_COUNT; e++) {
            plot_add_line(figure, (plot_line){env_names[e], MU_COUNT, mus, sparse[e][q],
                                              .style = STYLE_MARKED, .colour = e + 1});
            plot_add_line(figure, (plot_line){NULL, MU_COUNT, mus, beside[e][q],
                                              .style = STYLE_DASHED, .colour = e + 1});
        }
    }
    plot_save(figure, settings.plot_path);
    return 0;
}
