/* cbandit play: a table's rows as the rounds of a bandit. */
#include <math.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "logs/log_writer.h"
#include "model.h"
#include "report.h"
#include "settings.h"

enum { CURVE_POINTS = 200 };

typedef struct request {
    const char *table, *env, *policy;
    word_list settings, env_settings;
    uint64_t seed;
    size_t rounds;
    bool shuffle, json;
    const char *curve, *plot, *log, *save;
    dataset_rules rules;
} request;

typedef struct baselines {
    double random, fixed, fixed_action; /* an environment has its best play for the fixed */
} baselines;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {DATASET_FLAGS(self->rules), {0}};
    const flag environment[] = {ENV_FLAGS(self->env, self->env_settings), {0}};
    const flag writing[] = {
        JSON_FLAG(self->json),
        {"curve", "FILE", "Write the learning curve as CSV", .text = &self->curve},
        {"plot", "FILE.svg", "Plot the learning curve", .text = &self->plot},
        {"log", "FILE", "Write each round as CSV, for train and evaluate", .text = &self->log},
        {"save", "FILE", "Save the model", .text = &self->save},
        {0},
    };
    const flag flags[] = {
        {"policy", "NAME", "An algorithm, or random", .text = &self->policy},
        {"set", "NAME=VALUE", "Set an option; may be repeated", .list = &self->settings},
        {"seed", "N", "Seed of the policy and the shuffle", .seed = &self->seed},
        {"rounds", "N", "Stop after this many (default: every row, or 1000)",
         .count = &self->rounds},
        {"shuffle", NULL, "Play the rows in a random order", .on = &self->shuffle},
        {.help = "Reading the table:", .more = reading},
        {.help = "Environments:", .more = environment},
        {.help = "Output:", .more = writing},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(command_line){"Plays each row of a CSV table once. The policy sees the other columns, "
                        "picks a label or a number, and hears only that action's reward: 1 for "
                        "the right label, minus the distance to a numeric target, or with "
                        "--outcomes the action's own column.",
                        flags, "TABLE\n--env NAME", 0, 1, &self->table, print_comparison_help});
    check_source(self->table, self->env, &self->env_settings,
                 self->shuffle || any_dataset_flag(&self->rules));
    suit_policy(&self->rules.table, self->policy);
    self->rules.table.unsaved = !self->save;
    if (is_random(self->policy) && (self->save || self->settings.count > 0)) {
        die("random play has no options to set and no model to save");
    }
    const char *outputs[] = {self->curve, self->plot, self->log, self->save};
    check_files(outputs, G_N_ELEMENTS(outputs), self->table);
    model_check_path(self->save);
    if (self->plot) {
        plot_check(self->plot);
    }
}

/* In a table sorted by its target, repeating the last answer is nearly always right. */
static void note_sorted_rows(const dataset *data, report *result) {
    size_t rises = 0;
    size_t falls = 0;
    for (size_t row = 1; row < data->row_count; row++) {
        rises += data->targets[row] > data->targets[row - 1];
        falls += data->targets[row] < data->targets[row - 1];
    }
    size_t labels = data->actions.labels ? vocabulary_size(data->actions.labels) : 0;
    if (data->row_count >= 20 + 3 * labels && (!rises || !falls || rises + falls < labels)) {
        report_note(result, "the rows are sorted by the target, which makes the result "
                            "misleading; --shuffle mixes them");
    }
}

/* The mean reward of the rounds between two marks. */
static double reward_between(const score *curves, size_t first, size_t last) {
    double before = first > 0 ? curves->round[first - 1] : 0;
    double earned = first > 0 ? curves->reward[first - 1] * before : 0;
    return (curves->reward[last] * curves->round[last] - earned) / (curves->round[last] - before);
}

/* Over the latest tenth of the marks, or those that there are. */
static double recent_reward(const score *curves, size_t mark) {
    size_t window = MAX(curves->count / 10, 1);
    return reward_between(curves, mark + 1 > window ? mark + 1 - window : 0, mark);
}

static goal goal_of(const dataset *data) {
    return data ? data->actions.aim : GOAL_MAXIMIZE;
}

static void write_curve(const char *path, const score *curves, goal aim) {
    g_autofree char *header = g_strdup_printf("round,mean_%s,recent_%s,dictionary_size,seconds",
                                              goal_noun(aim), goal_noun(aim));
    csv_file csv = csv_create(path, header);
    for (size_t mark = 0; mark < curves->count; mark++) {
        csv_number(&csv, curves->round[mark]);
        csv_number(&csv, goal_convert(aim, curves->reward[mark]));
        csv_number(&csv, goal_convert(aim, round(recent_reward(curves, mark) * 1e12) / 1e12));
        csv_number(&csv, curves->dictionary[mark]);
        csv_number(&csv, curves->seconds[mark]);
        csv_end_row(&csv);
    }
    csv_close(&csv);
}

static void write_plot(const request *asked, const dataset *data, const char *policy_name,
                       const score *curves, const baselines *base) {
    bool is_loss = data && !data->actions.labels;
    double sign = is_loss ? -1 : goal_convert(goal_of(data), 1);
    double mean[CURVE_POINTS];
    double recent[CURVE_POINTS];
    for (size_t mark = 0; mark < curves->count; mark++) {
        mean[mark] = sign * curves->reward[mark];
        recent[mark] = sign * recent_reward(curves, mark);
    }
    const double ends[] = {0, curves->round[curves->count - 1]};
    const double fixed[] = {sign * base->fixed, sign * base->fixed};
    const double random[] = {sign * base->random, sign * base->random};
    g_autofree char *file = data ? g_path_get_basename(data->source->name) : NULL;
    g_autofree char *title =
        data ? g_strdup_printf("%s on %s: %s", policy_name, file, data->actions.name)
             : g_strdup_printf("%s on %s", policy_name, asked->env);

    plot *figure = plot_create(NULL, 1);
    plot_add_panel(figure, (plot_panel){title, "round", is_loss ? "loss" : goal_noun(goal_of(data)),
                                        .y_max = data && !is_loss && !data->outcomes ? 1.02 : 0,
                                        .key = KEY_BESIDE});
    plot_add_line(figure, (plot_line){"mean so far", curves->count, curves->round, .y = mean});
    plot_add_line(figure, (plot_line){"recent rounds", curves->count, curves->round, .y = recent});
    plot_add_line(figure, (plot_line){data ? "best fixed action" : "best play", 2, ends, fixed,
                                      .style = STYLE_DASHED});
    plot_add_line(figure, (plot_line){"random play", 2, ends, random, .style = STYLE_DASHED});
    plot_save(figure, asked->plot);
}

static void report_score(report *result, const dataset *data, const score *curves,
                         const baselines *base) {
    double rounds = curves->round[curves->count - 1];
    double recent = recent_reward(curves, curves->count - 1);
    double microseconds = 1e6 * curves->total_seconds / rounds;
    report_line(result, "Rounds", "%.0f", rounds);
    report_line(result, "Time a round", "%.2f microseconds", microseconds);
    goal aim = goal_of(data);
    report_line(result, aim == GOAL_MINIMIZE ? "Mean cost" : "Mean reward", "%.4f",
                goal_convert(aim, curves->mean_reward));
    report_line(result, "  in the last tenth", "%.4f", goal_convert(aim, recent));
    report_line(result, "  of random play", "%.4f", goal_convert(aim, base->random));
    if (data && data->actions.labels) {
        const char *label = vocabulary_word(data->actions.labels, (size_t)base->fixed_action);
        report_line(result, "  of best fixed arm", "%.4f (%s)", goal_convert(aim, base->fixed),
                    label);
        json_add_text(result->json, "best_fixed_action", label);
    } else if (data) {
        report_line(result, "  of best constant", "%.4f (%g)", base->fixed, base->fixed_action);
        report_line(result, "Mean loss",
                    "%.4f (|action - target|, with the target scaled to [0, 1])",
                    fabs(curves->mean_reward));
        report_number(result, "best_fixed_action", base->fixed_action);
        report_number(result, "mean_loss", fabs(curves->mean_reward));
    }
    if (!data || data->outcomes) {
        report_line(result, "  of best play", "%.4f", goal_convert(aim, curves->mean_best));
        report_line(result, "Regret", "%.2f", curves->total_regret);
        report_number(result, "regret", curves->total_regret);
        report_outcome(result, "best", aim, curves->mean_best);
    }
    if (data) {
        report_outcome(result, "best_fixed", aim, base->fixed);
    }
    report_number(result, "rounds", rounds);
    report_outcome(result, "mean", aim, curves->mean_reward);
    report_outcome(result, "recent", aim, recent);
    report_outcome(result, "random", aim, base->random);
    report_number(result, "microseconds_per_round", microseconds);
}

static game game_of(const request *asked, const dataset *data, cb_env *env) {
    return (game){.table = data ? &data->rounds : NULL,
                  .env = env,
                  .rounds = asked->rounds || data ? asked->rounds : ENVIRONMENT_ROUNDS,
                  .shuffle_seed = asked->shuffle ? shuffle_seed_of(asked->seed) : 0,
                  .random_seed = asked->seed,
                  .marks = CURVE_POINTS};
}

static score play(const request *asked, const dataset *data, cb_env *env, cb_policy *policy,
                  report *result) {
    game rules = game_of(asked, data, env);
    log_writer writer = {.data = data, .space = data ? data->space : cb_env_space(env)};
    if (asked->log) {
        writer.csv = csv_create(asked->log, NULL);
        rules.on_round = log_writer_add;
        rules.user = &writer;
    }
    rules.label = "playing";
    score curves = play_game(policy, &rules);
    if (asked->log) {
        log_writer_close(&writer, result);
    }
    return curves;
}

/* An environment's are measured by uniform play on the same contexts. */
static baselines baselines_of(const request *asked, const dataset *data) {
    baselines base = {0};
    if (data) {
        base.random = dataset_random_reward(data);
        base.fixed = dataset_fixed_reward(data, &base.fixed_action);
        return base;
    }
    cb_env *env = seeded_env(asked->env, asked->seed, &asked->env_settings);
    const game rules = game_of(asked, NULL, env);
    score curves = play_game(NULL, &rules);
    base.fixed = curves.mean_best;
    base.random = base.fixed - curves.total_regret / (double)rules.rounds;
    score_free(&curves);
    cb_env_destroy(env);
    return base;
}

int play_command(int argc, char **argv) {
    request asked = {.policy = "auto"};
    read_request(&asked, argc, argv);
    g_autofree char *settings = checked_settings(&asked.settings);
    dataset *data = asked.table ? dataset_open(asked.table, &asked.rules) : NULL;
    cb_env *env = data ? NULL : seeded_env(asked.env, asked.seed, &asked.env_settings);
    const cb_space *space = data ? data->space : cb_env_space(env);
    report result = report_create();
    if (data) {
        report_dataset_reading(&result, data);
    }
    if (data && !data->outcomes && !asked.shuffle) {
        note_sorted_rows(data, &result);
    }
    cb_policy *policy = seeded_policy(asked.policy, space, asked.seed, settings);
    report_unused_options(&result, policy);
    score curves = play(&asked, data, env, policy, &result);

    baselines base = baselines_of(&asked, data);
    if (asked.save && data) {
        model_save(policy, &data->columns, &data->actions, NULL, asked.save);
    } else if (asked.save) {
        model_save_numbered(policy, asked.save);
    }
    if (asked.curve) {
        write_curve(asked.curve, &curves, goal_of(data));
    }
    if (asked.plot) {
        write_plot(&asked, data, policy ? cb_policy_algorithm(policy) : "random", &curves, &base);
    }
    report_game(&result, data, asked.env);
    report_policy(&result, policy);
    report_score(&result, data, &curves, &base);
    report_print(&result, asked.json);

    score_free(&curves);
    cb_policy_destroy(policy);
    cb_env_destroy(env);
    dataset_destroy(data);
    return EXIT_SUCCESS;
}
