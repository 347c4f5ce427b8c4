/* Where ekucb's atoms fall on chessboard, over the mean that it has learned. */
#include "papers/kernel_trial.h"

enum { SIDE = 32 };

static void draw_mean(plot *figure, const cb_policy *policy, cb_decision *decision) {
    double means[SIDE][SIDE];
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double context = (column + 0.5) / SIDE, action = (row + 0.5) / SIDE;
            must(cb_decision_set_action(decision, &context, 1, &action, 1));
            must(cb_policy_predict(policy, decision, &means[row][column], NULL));
        }
    }
    plot_add_map(figure, (plot_map){"learned mean", SIDE, SIDE, means[0]});
}

static void draw_atoms(plot *figure, csv_file *csv, const cb_policy *policy,
                       cb_decision *decision) {
    size_t count = cb_policy_dictionary_size(policy);
    g_autofree double *contexts = scratch_array(double, count);
    g_autofree double *actions = scratch_array(double, count);
    double mu, mean;
    must(cb_policy_get_real(policy, "mu", &mu));
    for (size_t i = 0; i < count; i++) {
        must(cb_policy_dictionary_atom(policy, i, decision));
        must(cb_policy_predict(policy, decision, &mean, NULL));
        contexts[i] = cb_decision_context(decision)[0];
        actions[i] = cb_decision_action(decision)[0];
        csv_number(csv, mu);
        csv_number(csv, contexts[i]);
        csv_number(csv, actions[i]);
        csv_number(csv, mean);
        csv_end_row(csv);
    }
    plot_add_line(figure,
                  (plot_line){NULL, count, contexts, actions, .style = STYLE_POINTS, .colour = 2});
}

int main(int argc, char **argv) {
    static const double mus[] = {1, 10};
    outputs settings = {0, "kernel_atoms.csv", "kernel_atoms.svg"};
    size_t rounds = 2000;
    read_settings(argc, argv, "The atoms of ekucb on chessboard.", &settings,
                  (flag){"rounds", "N", "Rounds to play", .count = &rounds});
    csv_file csv = csv_create(settings.csv_path, "mu,context,action,mean");
    plot *figure = plot_create("The dictionary of ekucb on chessboard", G_N_ELEMENTS(mus));
    for (size_t m = 0; m < G_N_ELEMENTS(mus); m++) {
        kernel_trial plan = {"chessboard", "ekucb",      .bandwidth = 0.1, .lambda = 1,
                             .beta = 0.5,  .mu = mus[m], .rounds = rounds};
        cb_env *env = env_from(plan.env_name, "seed=1");
        cb_policy *policy = trial_policy(&plan, cb_env_space(env), 1);
        score result = play_game(policy, &(game){.env = env, .rounds = rounds});
        g_autofree char *title =
            g_strdup_printf("mu = %g: %zu atoms", mus[m], cb_policy_dictionary_size(policy));
        cb_decision *decision;
        must(cb_decision_create(cb_env_space(env), &decision));
        plot_add_panel(figure, (plot_panel){title, "context", "action", .x_max = 1, .y_max = 1,
                                            .key = KEY_NONE});
        draw_mean(figure, policy, decision);
        draw_atoms(figure, &csv, policy, decision);
        cb_decision_destroy(decision);
        score_free(&result);
        cb_policy_destroy(policy);
        cb_env_destroy(env);
    }
    csv_close(&csv);
    plot_save(figure, settings.plot_path);
    return 0;
}
