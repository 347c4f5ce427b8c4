#include "papers/kernel_trial.h"

#include <string.h>

const char *const env_names[ENV_COUNT] = {"bump", "chessboard", "step_diagonal"};

cb_policy *trial_policy(const kernel_trial *plan, const cb_space *space, size_t seed) {
    const struct {
        const char *name;
        double value;
    } settings[] = {
        {"bandwidth", plan->bandwidth},
        {"lambda", plan->lambda},
        {"beta", plan->beta},
        {"mu", plan->mu > 0 ? plan->mu : plan->lambda},
        {"horizon", (double)plan->rounds},
        {"batch_threshold", 3},
        {"oversampling", 30},
    };
    g_autoptr(GString) options = g_string_new("adapt=off");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (cb_algorithm_takes(plan->algorithm, settings[i].name)) {
            g_string_append_printf(options, " %s=%.15g", settings[i].name, settings[i].value);
        }
    }
    return policy_from(plan->algorithm, space, "%s seed=%zu", options->str, seed);
}

curves run_seeds(const kernel_trial *plan, size_t first_seed, size_t seeds) {
    enum { KINDS = 4 };
    size_t count = MIN(plan->marks, plan->rounds);
    curves measured = {.count = count, .round = g_new(double, count)};
    spread *summaries[KINDS] = {&measured.regret, &measured.seconds, &measured.dictionary,
                                &measured.memory};
    g_autofree double *runs = scratch_array(double, KINDS *seeds *count);
    for (size_t run = 0; run < seeds; run++) {
        cb_env *env = env_from(plan->env_name, "seed=%zu", first_seed + run);
        cb_policy *policy = trial_policy(plan, cb_env_space(env), first_seed + run);
        score result = play_game(policy, &(game){.env = env,
                                                 .rounds = plan->rounds,
                                                 .marks = count,
                                                 .log_marks = plan->log_marks,
                                                 .label = plan->algorithm});
        const double *kinds[KINDS] = {result.regret, result.seconds, result.dictionary,
                                      result.memory};
        for (size_t kind = 0; kind < KINDS; kind++) {
            memcpy(runs + (kind * seeds + run) * count, kinds[kind], count * sizeof *runs);
        }
        memcpy(measured.round, result.round, count * sizeof *runs);
        score_free(&result);
        cb_policy_destroy(policy);
        cb_env_destroy(env);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        *summaries[kind] =
            spread_of(runs + kind * seeds * count, seeds, count, SPREAD_STANDARD_ERROR);
    }
    return measured;
}

void curves_free(curves *measured) {
    g_free(measured->round);
    spread_free(&measured->regret);
    spread_free(&measured->seconds);
    spread_free(&measured->dictionary);
    spread_free(&measured->memory);
}

void csv_end_with_mark(csv_file *csv, const curves *measured, size_t mark) {
    csv_exact(csv, measured->round[mark]);
    csv_number(csv, measured->regret.centre[mark]);
    csv_number(csv, measured->regret.high[mark] - measured->regret.centre[mark]);
    csv_number(csv, measured->seconds.centre[mark]);
    csv_number(csv, measured->dictionary.centre[mark]);
    csv_number(csv, measured->memory.centre[mark]);
    csv_end_row(csv);
}
