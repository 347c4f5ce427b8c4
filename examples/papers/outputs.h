/* The command line of a reproduction. */
#ifndef PAPERS_OUTPUTS_H
#define PAPERS_OUTPUTS_H

#include "support/support.h"

/* What every program here takes from its command line. */
typedef struct outputs {
    size_t seeds; /* 0 for a program that has no use for the flag */
    const char *csv_path, *plot_path;
} outputs;

/* Parses the command line into `settings`, which holds the defaults, and checks the paths.
 * `own` is one more flag of the program's, or a list of them, or {0}. */
void read_settings(int argc, char **argv, const char *summary, outputs *settings, flag own);

#endif
