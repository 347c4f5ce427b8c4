#include "settings.h"

#include <stdlib.h>
#include <string.h>

enum { HELP_WIDTH = 79, HELP_INDENT = 20 };

bool any_type_flag(const table_rules *rules) {
    return rules->text.count + rules->numbers.count + rules->words.count + rules->vectors.count > 0;
}

bool any_table_flag(const table_rules *rules) {
    return any_type_flag(rules) || rules->ignored.count || rules->header_line || rules->no_header ||
           rules->separator || rules->decimal || rules->no_records;
}

bool any_dataset_flag(const dataset_rules *rules) {
    return any_table_flag(&rules->table) || rules->table.records || rules->target ||
           rules->actions || rules->range || rules->outcomes.count || rules->aim.minimize ||
           rules->aim.maximize;
}

void suit_policy(table_rules *rules, const char *policy_name) {
    rules->records = rules->records || strcmp(policy_name, "records") == 0;
}

bool is_random(const char *policy_name) {
    return strcmp(policy_name, "random") == 0 || strcmp(policy_name, "uniform") == 0;
}

char *checked_settings(const word_list *settings) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < settings->count; i++) {
        g_string_append_printf(text, " %s", settings->words[i]);
    }
    cb_options_destroy(options_from("%s", text->str));
    return g_string_free(text, FALSE);
}

cb_policy *seeded_policy(const char *name, const cb_space *space, uint64_t seed,
                         const char *settings) {
    /* The default stays unset, so that a host's replicas of a saved model draw independently. */
    return is_random(name) ? NULL
           : seed == 0     ? policy_from(name, space, "%s", settings)
                       : policy_from(name, space, "seed=%" G_GUINT64_FORMAT "%s", seed, settings);
}

void check_source(const char *path, const char *env, const word_list *env_settings,
                  bool table_flags) {
    if (!path && !env) {
        remark("expected TABLE: give either a table or --env NAME; --help lists the environments");
        exit(2);
    }
    if (path && env) {
        die("give either a table or --env NAME; --help lists the environments");
    }
    if (env && table_flags) {
        die("the flags for reading a table do not apply to --env");
    }
    if (path && env_settings->count > 0) {
        die("--env-set needs --env");
    }
}

cb_env *seeded_env(const char *name, uint64_t seed, const word_list *settings) {
    g_autofree char *text = checked_settings(settings);
    return env_from(name, "seed=%" G_GUINT64_FORMAT "%s", seed, text);
}

uint64_t shuffle_seed_of(uint64_t seed) {
    return MAX(seed + 1, 1);
}

static void print_entry(const char *name, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = printf("  %-*s", HELP_INDENT - 3, name);
    for (char **word = words; *word; word++) {
        if (column + 1 + (int)strlen(*word) > HELP_WIDTH) {
            column = printf("\n%*s", HELP_INDENT - 1, "") - 1;
        }
        column += printf(" %s", *word);
    }
    putchar('\n');
}

static void print_catalogue(const char *heading, const char *(*name_at)(size_t),
                            int (*takes)(const char *, const char *), const char *flag_name) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; name_at(i); i++) {
        g_string_append_printf(names, "%s%s", i ? ", " : "", name_at(i));
    }
    putchar('\n');
    print_entry(heading, names->str);
    printf("\n Options for %s NAME=VALUE:\n", flag_name);
    for (size_t option = 0; option < cb_option_count(); option++) {
        bool taken = false;
        for (size_t i = 0; name_at(i) && !taken; i++) {
            taken = takes(name_at(i), cb_option_name(option));
        }
        if (taken) {
            g_autofree char *text =
                g_strdup_printf("%s Allowed: %s. Default: %s.", cb_option_help(option),
                                cb_option_allowed(option), cb_option_default(option));
            print_entry(cb_option_name(option), text);
        }
    }
}

void print_policy_help(void) {
    print_catalogue("Policies:", cb_algorithm_name, cb_algorithm_takes, "--set");
}

void print_comparison_help(void) {
    print_policy_help();
    print_catalogue("Environments:", cb_env_name, cb_env_takes, "--env-set");
}

void check_files(const char *const *outputs, size_t output_count, const char *input) {
    for (size_t i = 0; i < output_count; i++) {
        if (outputs[i] && strcmp(outputs[i], "-") == 0) {
            die("standard output carries the report; name a file in place of \"-\"");
        }
    }
    check_outputs(outputs, output_count, &input, 1);
}
