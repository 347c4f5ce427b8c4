#include "settings.h"

#include <string.h>

enum { HELP_WIDTH = 79, HELP_INDENT = 20 };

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
    return is_random(name)
               ? NULL
               : policy_from(name, space, "seed=%" G_GUINT64_FORMAT "%s", seed, settings);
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
