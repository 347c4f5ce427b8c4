/* cbandit: contextual bandits on tables and logs. */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "support/output.h"
#include "support/program.h"

static const struct command {
    const char *name, *operands, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"play", "TABLE", "Play a table's rows as a bandit", play_command},
    {"compare", "TABLE", "Play several policies on a table or an environment", compare_command},
    {"train", "LOG", "Learn a model from logged rounds", train_command},
    {"evaluate", "MODEL LOG", "Estimate what a model would have earned on a log", evaluate_command},
    {"choose", "MODEL TABLE", "Give a model's action for each row", choose_command},
    {"export", "JOURNAL", "Write a service's rounds as CSV or JSON lines", export_command},
    {"inspect", "MODEL", "Describe a saved model", inspect_command},
};

static void print_usage(FILE *stream) {
    fputs("Usage: cbandit COMMAND [OPTION...]\nContextual bandits on tables and logs.\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        fprintf(stream, "  %-9s%-13s%s\n", commands[i].name, commands[i].operands,
                commands[i].summary);
    }
    fputs("\n`cbandit COMMAND --help' lists a command's flags and the library's options.\n",
          stream);
}

static int run(int argc, char **argv) {
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        printf("cbandit %s\n", cb_version());
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(word, commands[i].name) == 0) {
            char name[32];
            snprintf(name, sizeof name, "cbandit %s", word);
            argv[1] = name;
            int status = commands[i].run(argc - 1, argv + 1);
            argv[1] = NULL;
            return status;
        }
    }
    remark("there is no command \"%.60s\"", word);
    print_usage(stderr);
    return 2;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return 2;
    }
    int status = run(argc, argv);
    output_close(stdout, "-");
    return status;
}
