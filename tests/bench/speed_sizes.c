/* Each case runs in a process of its own, whose peak of memory is then that case's. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "speed.h"

static double peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024 * (double)usage.ru_maxrss;
}

static void choose_in_one_call(const char *work, smooth_problem problem, size_t count, bool is_top,
                               double most_gigabytes) {
    player model = player_create(smooth_env(&problem), "auto", "");
    player_play(&model, 100);
    size_t dim = model.context_dim;
    cb_decision **decisions = scratch_array(cb_decision *, count);
    double *contexts = scratch_array(double, count *dim);
    for (size_t i = 0; i < count; i++) {
        must(cb_env_next_context(model.env, contexts + i * dim, dim));
        must(cb_decision_create(cb_env_space(model.env), &decisions[i]));
    }
    double start = wall_seconds();
    must((is_top ? cb_policy_choose_top : cb_policy_choose_batch)(model.policy, contexts, dim,
                                                                  decisions, count));
    report(work, 1e-9 * peak_bytes(), AT_MOST, most_gigabytes, "%.1f s", wall_seconds() - start);
    for (size_t i = 0; i < count; i++) {
        cb_decision_destroy(decisions[i]);
    }
    g_free(contexts);
    g_free(decisions);
    player_destroy(&model);
}

static void choose_a_long_slate(void) {
    choose_in_one_call("GB for the top 1000 of 100,000 arms",
                       (smooth_problem){.context_dim = 2, .choices = 100000, .unrelated = true},
                       1000, true, 0.1);
}

static void choose_a_million(void) {
    choose_in_one_call("GB for a batch of a million decisions",
                       (smooth_problem){.context_dim = 2, .choices = 3, .unrelated = true}, 1000000,
                       false, 1);
}

static void learn_the_widest_linear_model(void) {
    smooth_problem problem = {
        .context_dim = CB_MAX_MODEL_SIZE - 1, .choices = 1, .unrelated = true};
    player model = player_create(smooth_env(&problem), "linucb", "");
    player_play(&model, 10);
    double factor = sizeof(double) * (double)CB_MAX_MODEL_SIZE * CB_MAX_MODEL_SIZE / 2;
    report("linucb, 19,999 columns: peak over its factor", peak_bytes() / factor, AT_MOST, 2,
           "%.2f GB", 1e-9 * peak_bytes());
    player_destroy(&model);
}

void measure_sizes(void) {
    void (*const cases[])(void) = {choose_a_long_slate, choose_a_million,
                                   learn_the_widest_linear_model};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        (void)fflush(stdout);
        pid_t child = fork();
        if (child == 0) {
            cases[i]();
            _exit(0);
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
            die("a case of the sizes did not finish");
        }
    }
}
