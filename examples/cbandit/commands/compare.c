/* cbandit compare: several policies on one table or environment, over several seeds. */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "commands/contest.h"
#include "settings.h"

enum { MOST_SEEDS = 10000 };

typedef struct request {
    const char *table, *env;
    word_list policies, settings, env_settings;
    uint64_t seed;
    size_t seeds, rounds;
    bool in_order, json;
    const char *curve, *plot;
    dataset_rules rules;
} request;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {
        {"in-order", NULL, "Keep the file's order; otherwise each seed shuffles the rows",
         .on = &self->in_order},
        DATASET_FLAGS(self->rules),
        {0},
    };
    const flag environment[] = {ENV_FLAGS(self->env, self->env_settings), {0}};
    const flag writing[] = {
        JSON_FLAG(self->json),
        {"curve", "FILE", "Write the curves as CSV", .text = &self->curve},
        {"plot", "FILE.svg", "Plot the curves", .text = &self->plot},
        {0},
    };
    const flag flags[] = {
        {"policy", "POLICY",
         "An algorithm or random, with any options of its own, as in "
         "'ekucb mu=10'; repeat it or use commas",
         .list = &self->policies},
        {"set", "NAME=VALUE", "Set an option in each policy that takes it",
         .list = &self->settings},
        {"seeds", "N", "Runs of each policy", .count = &self->seeds},
        {"seed", "N", "The first seed", .seed = &self->seed},
        {"rounds", "N", "Rounds a run (default: every row, or 1000)", .count = &self->rounds},
        {.help = "Tables:", .more = reading},
        {.help = "Environments:", .more = environment},
        {.help = "Output:", .more = writing},
        {0},
    };
    parse_command_line(argc, argv,
                       &(command_line){"Plays each policy on the same rounds, once a seed, and "
                                       "gives means with their standard errors.",
                                       flags, "TABLE\n--env NAME", 0, 1, &self->table,
                                       print_comparison_help});
    check_source(self->table, self->env, &self->env_settings,
                 self->in_order || any_dataset_flag(&self->rules));
    if (self->seeds > MOST_SEEDS) {
        die("--seeds is %zu; the limit is %d", self->seeds, MOST_SEEDS);
    }
    const char *outputs[] = {self->curve, self->plot};
    check_files(outputs, G_N_ELEMENTS(outputs), self->table);
    if (self->plot) {
        plot_check(self->plot);
    }
}

static char **split_words(const char *text) {
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    return g_regex_split_simple("\\s+", trimmed, G_REGEX_RAW, 0);
}

/* `auto` takes the options of whichever algorithm it picks for this space. */
static bool takes(const char *algorithm, const cb_space *space, const char *setting) {
    g_autofree char *option = g_strndup(setting, strcspn(setting, "="));
    cb_policy *policy = strcmp(algorithm, "auto") == 0 ? policy_from(algorithm, space, " ") : NULL;
    bool taken = cb_algorithm_takes(policy ? cb_policy_algorithm(policy) : algorithm, option);
    cb_policy_destroy(policy);
    return taken;
}

/* Its own options come last, so that they win over the shared ones. */
static void add_entrant(contest *all, const char *text, char **shared, bool *used,
                        const cb_space *space) {
    g_auto(GStrv) words = split_words(text);
    if (!words[0]) {
        die("--policy has an empty name");
    }
    GString *settings = g_string_new(NULL);
    for (size_t i = 0; shared[i]; i++) {
        if (takes(words[0], space, shared[i])) {
            g_string_append_printf(settings, " %s", shared[i]);
            used[i] = true;
        }
    }
    for (size_t i = 1; words[i]; i++) {
        g_string_append_printf(settings, " %s", words[i]);
    }
    if (strstr(settings->str, " seed=")) {
        die("each run has a seed of its own; --seed sets the first");
    }
    if (is_random(words[0]) && words[1]) {
        die("random play has no options to set");
    }
    cb_policy_destroy(seeded_policy(words[0], space, 0, settings->str));
    contest_add(all, g_strjoinv(" ", words), g_strdup(words[0]), g_string_free(settings, FALSE));
}

static const char *usual_policies(const cb_space *space) {
    if (cb_space_kind_of(space) == CB_SPACE_PRICE) {
        return "auto,random";
    }
    return cb_space_kind_of(space) == CB_SPACE_BOX ? "nbgd,ekucb,random,auto"
                                                   : "ekucb,linucb,random,auto";
}

/* Every policy is tried here, so that a wrong one is found before any is played. */
static void add_entrants(contest *all, const request *asked, const cb_space *space) {
    g_autofree char *settings = checked_settings(&asked->settings);
    g_auto(GStrv) shared = split_words(settings);
    g_autofree bool *used = scratch_array(bool, g_strv_length(shared) + 1);
    const word_list usual = {1, {usual_policies(space)}};
    const word_list *lists = asked->policies.count ? &asked->policies : &usual;
    for (size_t i = 0; i < lists->count; i++) {
        g_auto(GStrv) texts = g_strsplit(*lists->words[i] ? lists->words[i] : " ", ",", -1);
        for (char **text = texts; *text; text++) {
            add_entrant(all, *text, shared, used, space);
        }
    }
    for (size_t i = 0; shared[i]; i++) {
        if (!used[i]) {
            die("none of the policies takes --set %s", shared[i]);
        }
    }
}

static void run_entrant(contest *all, entrant *player, const request *asked, const dataset *data,
                        report *result) {
    for (size_t run = 0; run < asked->seeds && !player->failure; run++) {
        uint64_t seed = asked->seed + run;
        cb_env *env = data ? NULL : seeded_env(asked->env, seed, &asked->env_settings);
        g_autofree char *label =
            g_strdup_printf("%.20s, run %zu/%zu", player->algorithm, run + 1, asked->seeds);
        const game rules = {.env = env,
                            .table = data ? &data->rounds : NULL,
                            .rounds = asked->rounds || data ? asked->rounds : ENVIRONMENT_ROUNDS,
                            .shuffle_seed = asked->in_order ? 0 : shuffle_seed_of(seed),
                            .random_seed = seed,
                            .label = label};
        cb_policy *policy = seeded_policy(player->algorithm, data ? data->space : cb_env_space(env),
                                          seed, player->settings);
        if (run == 0) {
            report_unused_options(result, policy);
        }
        score curves;
        if (try_game(policy, &rules, &curves) != CB_OK) {
            player->failure = g_strdup(cb_last_error());
        }
        contest_record(all, player, run, &curves);
        score_free(&curves);
        cb_policy_destroy(policy);
        cb_env_destroy(env);
    }
}

/* All policies meet the same contexts. */
static void suit_policies(request *asked) {
    for (size_t i = 0; i < asked->policies.count; i++) {
        g_auto(GStrv) words = g_strsplit_set(asked->policies.words[i], ", \t\n", -1);
        for (char **word = words; *word; word++) {
            suit_policy(&asked->rules.table, *word);
        }
    }
}

int compare_command(int argc, char **argv) {
    request asked = {.seeds = 5, .rules.table.unsaved = true};
    read_request(&asked, argc, argv);
    suit_policies(&asked);
    report result = report_create();
    dataset *data = asked.table ? dataset_open(asked.table, &asked.rules) : NULL;
    cb_env *env = data ? NULL : seeded_env(asked.env, asked.seed, &asked.env_settings);
    if (data) {
        report_dataset_reading(&result, data);
    }
    report_game(&result, data, asked.env);
    contest all = contest_create(asked.seeds, data ? data->actions.aim : GOAL_MAXIMIZE);
    add_entrants(&all, &asked, data ? data->space : cb_env_space(env));
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < all.entrants->len; i++) {
        entrant *player = contest_entrant(&all, i);
        run_entrant(&all, player, &asked, data, &result);
        if (player->failure) {
            report_note(&result, "%s failed: %s", player->name, player->failure);
            status = EXIT_FAILURE;
        }
    }
    if (asked.curve) {
        contest_write_curves(&all, asked.curve);
    }
    if (asked.plot) {
        g_autofree char *title = g_path_get_basename(data ? data->source->name : asked.env);
        contest_plot(&all, title, data ? MEASURE_REWARD : MEASURE_REGRET, asked.plot);
    }
    contest_report(&all, &result);
    report_print(&result, asked.json);

    contest_free(&all);
    cb_env_destroy(env);
    dataset_destroy(data);
    return status;
}
