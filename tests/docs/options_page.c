/* Prints docs/options.md from the library's table of options. */
#include <cbandit.h>
#include <stdio.h>

static const char introduction[] =
    "# Options\n"
    "\n"
    "Most programs need no options, since a policy learns whatever you have not set.\n"
    "[When to set an option](adaptation.md#when-to-set-an-option) lists the usual exceptions.\n"
    "\n"
    "Set options with `cb_options_parse`, the typed setters, or the tool's `--set name=value`.\n"
    "`cb_policy_get_real`, `cb_policy_get_integer` and `cb_policy_get_word` give the value in\n"
    "use, whether it is set, a default or learned.\n"
    "\n"
    "The last column says what takes each option, and \"all\" means all algorithms. Anything else\n"
    "refuses it. `auto`, which is also named `records`, takes the options of\n"
    "[the algorithm that it picks](algorithms.md). `cb_features_create` takes `kernel`,\n"
    "`bandwidth`, `feature_count`, `feature_scale` and `seed`.\n"
    "\n"
    "`build/tests/docs/options_page` prints this page.\n"
    "\n"
    "| Option | Allowed | Default | Meaning | Taken by |\n"
    "|---|---|---|---|---|\n";

typedef int (*takes_fn)(const char *user, const char *option);

/* Of the names from `first` on, or as "all" but those that lack it where that is shorter. Returns
 * whether any takes it. */
static int print_users(const char *option, const char *all, const char *(*name_at)(size_t),
                       size_t first, takes_fn takes, const char *separator) {
    size_t count = 0, takers = 0;
    for (; name_at(first + count); count++) {
        takers += takes(name_at(first + count), option) != 0;
    }
    int lists_takers = 2 * takers <= count + 2;
    if (!lists_takers) {
        printf("%s%s", separator, all);
        separator = " but ";
    }
    for (size_t i = first; i < first + count; i++) {
        if ((takes(name_at(i), option) != 0) == lists_takers) {
            printf("%s%s", separator, name_at(i));
            separator = ", ";
        }
    }
    return takers > 0;
}

int main(void) {
    fputs(introduction, stdout);
    for (size_t i = 0; i < cb_option_count(); i++) {
        const char *name = cb_option_name(i);
        printf("| `%s` | %s%s | %s | %s | ", name,
               cb_option_type_of(i) == CB_OPTION_INTEGER ? "integer, " : "", cb_option_allowed(i),
               cb_option_default(i), cb_option_help(i));
        int is_taken = print_users(name, "all", cb_algorithm_name, 1, cb_algorithm_takes, "");
        is_taken |= print_users(name, "all environments", cb_env_name, 0, cb_env_takes,
                                is_taken ? "; " : "");
        puts(is_taken ? " |" : "a service |");
    }
    return fflush(stdout) != 0;
}
