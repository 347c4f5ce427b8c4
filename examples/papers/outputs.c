#include "papers/outputs.h"

void read_settings(int argc, char **argv, const char *summary, outputs *settings, flag own) {
    const flag flags[] = {
        {"seeds", "N", "Runs of each method", .count = &settings->seeds},
        {"csv", "FILE", "Where the figures go", .text = &settings->csv_path},
        {"plot", "FILE", "Where the plot goes", .text = &settings->plot_path},
        own,
        {0},
    };
    parse_flags(argc, argv, summary, settings->seeds > 0 ? flags : flags + 1);
    check_outputs((const char *[]){settings->csv_path, settings->plot_path}, 2, NULL, 0);
    plot_check(settings->plot_path);
}
