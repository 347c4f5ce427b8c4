/* The speed benchmark: each line is a ratio of two times taken side by side. */
#include <cblas.h>
#include <stdio.h>

#include "algebra/vector.h"
#include "speed.h"

static bool wanted(const word_list *only, const char *part) {
    return only->count == 0 || word_list_has(only, part);
}

int main(int argc, char **argv) {
    word_list only = {0};
    size_t soak_rounds = 10000000;
    const flag flags[] = {
        {"only", "PART",
         "Run this part: sizes, textbook, growing, streaming, bgd, batches, threads, latency, "
         "growth, "
         "cliffs, blas or soak",
         .list = &only},
        {"soak-rounds", "N", "Length of the long streams", .count = &soak_rounds},
        {0},
    };
    parse_flags(
        argc, argv,
        "Times the library beside its baselines, on one thread unless a line says otherwise.",
        flags);
    int default_threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
    printf("vector code: %s; %s\n", cbi_vector()->name, openblas_get_config());

    const struct {
        const char *name;
        void (*measure)(void);
    } parts[] = {{"sizes", measure_sizes},     {"textbook", measure_textbook},
                 {"growing", measure_growing}, {"streaming", measure_streaming},
                 {"bgd", measure_bgd},         {"batches", measure_batches},
                 {"threads", measure_threads}, {"latency", measure_latency},
                 {"growth", measure_growth},   {"cliffs", measure_cliffs}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (wanted(&only, parts[i].name)) {
            parts[i].measure();
        }
    }
    if (wanted(&only, "blas")) {
        measure_blas_threads(default_threads);
    }
    if (wanted(&only, "soak")) {
        measure_soak(soak_rounds);
    }
    return 0;
}
