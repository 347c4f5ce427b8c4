/* Prints docs/options.md from the library's table of options. */
#include <cbandit.h>
#include <stdio.h>

static const char introduction[] =
    "# Options\n"
    "\n"
    "Set options as text with `cb_options_parse`, one at a time with the typed setters, or in the\n"
    "tool with `--set name=value`. An unknown name, a value out of range, or an option that the\n"
    "algorithm does not take is an error. `cb_policy_get_real`, `cb_policy_get_integer` and\n"
    "`cb_policy_get_word` give the value in use, whether set, default or learned.\n"
    "\n"
    "`auto` takes the options of the algorithm that it picks for the space. `cb_features_create`\n"
    "takes `kernel`, `bandwidth`, `feature_count`, `feature_scale` and `seed`. Options with no\n"
    "algorithm and no environment are those of `cb_service_open`.\n"
    "\n"
    "This page is generated: `build/tests/docs/options_page > docs/options.md`.\n"
    "\n"
    "| Option | Allowed | Default | Meaning | Algorithms | Environments |\n"
    "|---|---|---|---|---|---|\n";

static void print_users(const char *option, const char *(*name_at)(size_t),
                        int (*takes)(const char *, const char *)) {
    size_t count = 0, takers = 0;
    for (; name_at(count); count++) {
        takers += takes(name_at(count), option) != 0;
    }
    const char *separator = " ";
    for (size_t i = 0; i < count && takers < count; i++) {
        if (takes(name_at(i), option)) {
            printf("%s%s", separator, name_at(i));
            separator = ", ";
        }
    }
    fputs(takers == count ? " all |" : " |", stdout);
}

int main(void) {
    fputs(introduction, stdout);
    for (size_t i = 0; i < cb_option_count(); i++) {
        const char *name = cb_option_name(i);
        printf("| `%s` | %s%s | %s | %s |", name,
               cb_option_type_of(i) == CB_OPTION_INTEGER ? "integer, " : "", cb_option_allowed(i),
               cb_option_default(i), cb_option_help(i));
        print_users(name, cb_algorithm_name, cb_algorithm_takes);
        print_users(name, cb_env_name, cb_env_takes);
        putchar('\n');
    }
    return fflush(stdout) != 0;
}
