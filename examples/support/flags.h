/* Command lines through argp, which also gives --help and --version.
 *
 *     size_t seeds = 20;
 *     const char *plot_path = "regret.svg";
 *     const flag flags[] = {
 *         {"seeds", "N", "Runs to average", .count = &seeds},
 *         {"plot", "FILE", "Where the plot goes", .text = &plot_path},
 *         {0},
 *     };
 *     parse_flags(argc, argv, "What the program does.", flags);
 */
#ifndef SUPPORT_FLAGS_H
#define SUPPORT_FLAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_REPEATS = 256, MAX_COUNT = 1000000000 };

/* The values of a flag that may be given many times. */
typedef struct word_list {
    size_t count;
    const char *words[MAX_REPEATS];
} word_list;

/* One of the pointers is set. The value that it holds is the default, and --help shows it. */
typedef struct flag {
    const char *name;
    const char *value_name; /* NULL for a switch */
    const char *help;
    bool *on;
    size_t *count; /* 1 to MAX_COUNT */
    uint64_t *seed;
    double *real; /* finite */
    const char **text;
    word_list *list;
    const char *alias;       /* another spelling of the name, which --help leaves out */
    const struct flag *more; /* another list of flags, under the heading `help` */
} flag;

/* Lists of flags end with {0}. A wrong command line ends the program with status 2. */
void parse_flags(int argc, char **argv, const char *summary, const flag *flags);

typedef struct command_line {
    const char *summary; /* what follows a \v is shown below the flags */
    const flag *flags;
    const char *operand_names; /* as in "MODEL TABLE" */
    size_t least, most;        /* operands */
    const char **operands;     /* receives them */
    void (*more_help)(void);   /* prints the end of --help, or NULL */
} command_line;

/* The same, for a program with operands. Returns their number. */
size_t parse_command_line(int argc, char **argv, const command_line *line);

bool word_list_has(const word_list *list, const char *word);

#endif
