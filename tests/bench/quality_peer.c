#include "quality_peer.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sys/wait.h>

#include "support/output.h"
#include "support/program.h"

enum { NOT_INSTALLED = 3 }; /* the driver's exit status */

/* Pairs of columns are tried up to this many columns. */
enum { MOST_CROSSED = 40 };

/* A time is the least of this many runs. */
enum { TIMINGS = 3 };

/* With a success as loss -1 and a failure as 0, most explorers learn much faster. */
#define AS_GAIN " --loss0 -1 --loss1 0"

static const char *const EXPLORERS[] = {
    "--epsilon 0",
    "--epsilon 0.02" AS_GAIN,
    "--epsilon 0.05" AS_GAIN,
    "--bag 4 --greedify" AS_GAIN,
    "--cover 4 --psi 0.1 --nounif" AS_GAIN,
    "--regcbopt --mellowness 0.001",
    "--squarecb --gamma_scale 10" AS_GAIN,
    "--squarecb --gamma_scale 1000" AS_GAIN,
};
static const double RATES[] = {0.1, 0.5, 2};
static const double FINER_RATES[] = {0.03, 1, 4, 8, 16};

typedef struct setting {
    bool standardised, crossed;
    const char *explorer; /* NULL for the defaults */
    double rate;
} setting;

typedef struct peer {
    const char *python;
    size_t arms;
    char *files[2]; /* raw, and standardised */
    bool missing;
} peer;

static char *write_examples(const bandit_stream *table, size_t columns, const char *folder,
                            const char *name) {
    char *path = g_build_filename(folder, name, NULL);
    FILE *file = output_open(path);
    for (size_t round = 0; round < table->rounds; round++) {
        fprintf(file, "%zu |f", stream_best_arm(table, round) + 1);
        for (size_t j = 0; j < columns; j++) {
            double value = table->contexts[round * table->dim + j];
            if (value != 0) {
                fprintf(file, " x%zu:%.7g", j, value);
            }
        }
        fputc('\n', file);
    }
    output_close(file, path);
    return path;
}

static char *spell(const peer *self, const setting *chosen) {
    if (!chosen->explorer) {
        return g_strdup_printf("--cbify %zu", self->arms);
    }
    return g_strdup_printf("--cbify %zu --cb_explore_adf %s -l %g%s", self->arms, chosen->explorer,
                           chosen->rate, chosen->crossed ? " -q ff -b 22" : "");
}

/* Runs settings that share a file. Returns the place of the best: by reward, and then by time. */
static size_t run(peer *self, const setting *settings, size_t count, outcome *best) {
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, g_strdup(self->python));
    g_ptr_array_add(command, g_strdup(PEER_DRIVER));
    g_ptr_array_add(command, g_strdup(self->files[settings->standardised]));
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(command, spell(self, &settings[i]));
    }
    g_ptr_array_add(command, NULL);
    g_autofree char *printed = NULL;
    int status = 0;
    bool started = g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL,
                                NULL, &printed, NULL, &status, NULL);
    self->missing = !started || (WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED);
    if (!self->missing && status != 0) {
        die("Vowpal Wabbit failed under %s", self->python);
    }
    size_t place = 0;
    char *rest = printed;
    *best = (outcome){.regret = INFINITY};
    for (size_t i = 0; i < count && !self->missing; i++) {
        double regret = g_ascii_strtod(rest, &rest);
        double seconds = g_ascii_strtod(rest, &rest);
        if (regret < best->regret || (regret == best->regret && seconds < best->seconds)) {
            *best = (outcome){.reward = 1 - regret, .regret = regret, .seconds = seconds};
            place = i;
        }
    }
    return place;
}

static outcome run_timed(peer *self, setting chosen) {
    setting repeats[TIMINGS];
    for (size_t i = 0; i < TIMINGS; i++) {
        repeats[i] = chosen;
    }
    outcome result;
    run(self, repeats, TIMINGS, &result);
    return result;
}

/* Tries each explorer at each rate, on the columns as `form` has them. */
static void sweep(peer *self, setting form, const double *rates, size_t rate_count, setting *best,
                  double *regret) {
    size_t count = G_N_ELEMENTS(EXPLORERS) * rate_count;
    g_autofree setting *settings = g_new(setting, count);
    for (size_t i = 0; i < count; i++) {
        settings[i] = (setting){form.standardised, form.crossed, EXPLORERS[i / rate_count],
                                rates[i % rate_count]};
    }
    outcome found;
    size_t place = run(self, settings, count, &found);
    if (found.regret < *regret) {
        *regret = found.regret;
        *best = settings[place];
    }
}

static setting tune(peer *self, size_t columns) {
    setting best = {0};
    double regret = INFINITY;
    for (unsigned form = 0; form < (columns <= MOST_CROSSED ? 4U : 2U); form++) {
        sweep(self, (setting){.standardised = form & 1, .crossed = form & 2}, RATES,
              G_N_ELEMENTS(RATES), &best, &regret);
    }
    sweep(self, best, FINER_RATES, G_N_ELEMENTS(FINER_RATES), &best, &regret);
    return best;
}

bool peer_play(const char *python, const bandit_stream *table, peer_result *result) {
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("cbandit-XXXXXX", &error);
    if (!folder) {
        die("%s", error->message);
    }
    bandit_stream standardised = stream_standardised(table);
    peer self = {python, table->arms,
                 .files = {write_examples(table, table->dim, folder, "raw"),
                           write_examples(&standardised, table->dim, folder, "standardised")}};
    stream_free(&standardised);
    result->plain = run_timed(&self, (setting){0});
    if (!self.missing) {
        setting best = tune(&self, table->dim);
        g_autofree char *text = spell(&self, &best);
        g_snprintf(result->settings, sizeof result->settings, "%s columns, %s",
                   best.standardised ? "standardised" : "raw", text);
        result->tuned = run_timed(&self, best);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(self.files); i++) {
        g_unlink(self.files[i]);
        g_free(self.files[i]);
    }
    g_rmdir(folder);
    return !self.missing;
}
