/* What the default settings earn and cost on any labelled tables, beside Vowpal Wabbit. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "quality_peer.h"
#include "support/flags.h"
#include "support/program.h"
#include "support/statistics.h"

enum { MOST_TABLES = 64, LATE_ROUNDS = 100, TIME_CONSTANT = 500 };

typedef struct entry {
    char *name;
    bandit_stream rows;
    double reading; /* seconds a row */
} entry;

typedef struct bench {
    entry tables[MOST_TABLES];
    size_t table_count, seeds;
    const char *options, *python;
    bool shuffle;
} bench;

/* Means over the seeds, and the range of their rewards. The time is the least, as the peer's is. */
typedef struct summary {
    double reward, regret, seconds, lowest, highest;
} summary;

static summary repeat(const bench *self, const bandit_stream *table, stream_maker make,
                      player who) {
    summary sum = {.seconds = INFINITY, .lowest = INFINITY, .highest = -INFINITY};
    for (uint64_t seed = 1; seed <= self->seeds; seed++) {
        bandit_stream ordered = (self->shuffle ? stream_shuffled : stream_as_given)(table, seed);
        bandit_stream made = make(&ordered, seed);
        outcome result = stream_play(&made, &who, seed, NULL);
        sum.reward += result.reward / (double)self->seeds;
        sum.regret += result.regret / (double)self->seeds;
        sum.seconds = fmin(sum.seconds, result.seconds);
        sum.lowest = fmin(sum.lowest, result.reward);
        sum.highest = fmax(sum.highest, result.reward);
        stream_free(&made);
        stream_free(&ordered);
    }
    return sum;
}

static summary repeat_auto(const bench *self, const bandit_stream *table, stream_maker make) {
    return repeat(self, table, make, (player){"auto", self->options, 0});
}

/* Returns the mean time of a choice. */
static double report_calls(const bench *self, const entry *table) {
    size_t count = table->rows.rounds;
    g_autofree double *choices = g_new(double, count);
    g_autofree double *rounds = g_new(double, count);
    stream_time(&table->rows, &(player){"auto", self->options, 0}, choices, rounds);
    printf("%-16s %8.2f %8.2f %8.2f %8.2f %8.1f %8.0f\n", table->name,
           1e6 * mean_of(choices, count), 1e6 * median_of(choices, count),
           1e6 * quantile_of(choices, count, 0.999), 1e6 * median_of(rounds, count),
           1e6 * quantile_of(rounds, count, 0.999), 1e6 * quantile_of(rounds, count, 1));
    return mean_of(choices, count);
}

/* ---- The tables as they are ---- */

enum {
    REGRET,
    AUTO_TIME,
    CHOICE_TIME,
    AUTO_WITH_READING,
    LINEAR_SPEED,
    LINEAR_WITH_READING,
    RATIO_COUNT
};

static void print_ratios(const char *name, const double *ratios) {
    printf("%-16s %8.3f %8.2f %8.2f %8.2f %8.2f %8.2f", name, ratios[REGRET], ratios[AUTO_TIME],
           ratios[CHOICE_TIME], ratios[AUTO_WITH_READING], ratios[LINEAR_SPEED],
           ratios[LINEAR_WITH_READING]);
}

static void compare_with_peer(const bench *self, const summary *automatic, const summary *linear,
                              const double *choosing) {
    double means[RATIO_COUNT] = {1, 1, 1, 1, 1, 1};
    for (size_t i = 0; i < self->table_count; i++) {
        const entry *table = &self->tables[i];
        peer_result peer;
        if (!peer_play(self->python, &table->rows, &peer)) {
            printf("\nVowpal Wabbit is not installed for %s; --python names another.\n",
                   self->python);
            return;
        }
        if (i == 0) {
            printf(
                "\nBeside Vowpal Wabbit, whose times include its parsing. Regret, time and choice\n"
                "are auto's over tuned VW's round, and speed is default VW's time over linucb's.\n"
                "+read adds reading the table. VW's own columns are its total regret and time.\n"
                "%-16s %8s %8s %8s %8s %8s %8s %8s %8s %8s %8s\n",
                "table", "regret", "time", "choice", "+read", "speed", "+read", "default", "us",
                "tuned", "us");
        }
        const double ratios[RATIO_COUNT] = {
            [REGRET] = automatic[i].regret / peer.tuned.regret,
            [AUTO_TIME] = automatic[i].seconds / peer.tuned.seconds,
            [CHOICE_TIME] = choosing[i] / peer.tuned.seconds,
            [AUTO_WITH_READING] = (automatic[i].seconds + table->reading) / peer.tuned.seconds,
            [LINEAR_SPEED] = peer.plain.seconds / linear[i].seconds,
            [LINEAR_WITH_READING] = peer.plain.seconds / (linear[i].seconds + table->reading),
        };
        print_ratios(table->name, ratios);
        double rounds = (double)table->rows.rounds;
        printf(" %8.0f %8.1f %8.0f %8.1f  %s\n", rounds * peer.plain.regret,
               1e6 * peer.plain.seconds, rounds * peer.tuned.regret, 1e6 * peer.tuned.seconds,
               peer.settings);
        for (size_t j = 0; j < RATIO_COUNT; j++) {
            means[j] *= pow(ratios[j], 1 / (double)self->table_count);
        }
    }
    print_ratios("geometric mean", means);
    printf("\n");
}

static void report_tables(const bench *self) {
    summary automatic[MOST_TABLES];
    summary linear[MOST_TABLES];
    double choosing[MOST_TABLES];
    printf("\nTotal regret, and microseconds a round with refits.\n"
           "%-16s %6s %7s %5s %8s %8s %8s %8s %8s %8s %8s\n",
           "table", "rows", "columns", "arms", "auto", "us", "ekucb", "us", "linucb", "us",
           "read us");
    for (size_t i = 0; i < self->table_count; i++) {
        const entry *table = &self->tables[i];
        const bandit_stream *rows = &table->rows;
        automatic[i] = repeat_auto(self, rows, stream_as_given);
        linear[i] = repeat(self, rows, stream_as_given, (player){"linucb", "", 0});
        const summary all[] = {
            automatic[i], repeat(self, rows, stream_as_given, (player){"ekucb", "", 0}), linear[i]};
        printf("%-16s %6zu %7zu %5zu", table->name, rows->rounds, rows->dim, rows->arms);
        for (size_t j = 0; j < G_N_ELEMENTS(all); j++) {
            printf(" %8.0f %8.2f", all[j].regret * (double)rows->rounds, 1e6 * all[j].seconds);
        }
        printf(" %8.2f\n", 1e6 * table->reading);
    }
    printf("\nMicroseconds of auto's single calls: choices alone, and whole rounds.\n"
           "%-16s %8s %8s %8s %8s %8s %8s\n",
           "table", "choice", "median", "99.9%", "round", "99.9%", "longest");
    for (size_t i = 0; i < self->table_count; i++) {
        choosing[i] = report_calls(self, &self->tables[i]);
    }
    compare_with_peer(self, automatic, linear, choosing);
}

/* ---- The tables changed ---- */

/* The reward in the fifth time constant after the swap, over that in the two before it. */
static double regained(const bench *self, const bandit_stream *table) {
    g_autofree char *options =
        g_strdup_printf("%s forget=%.17g", self->options, 1 - 1.0 / TIME_CONSTANT);
    double *rewards = g_new(double, SWAP_ROUNDS);
    const double *swap = rewards + SWAP_ROUNDS / 2;
    double before = 0;
    double after = 0;
    for (uint64_t seed = 1; seed <= self->seeds; seed++) {
        bandit_stream made = stream_with_swap(table, seed);
        stream_play(&made, &(player){"auto", options, 0}, seed, rewards);
        before += mean_of(swap - 2 * TIME_CONSTANT, 2 * TIME_CONSTANT);
        after += mean_of(swap + 4 * TIME_CONSTANT, TIME_CONSTANT);
        stream_free(&made);
    }
    g_free(rewards);
    return after / before;
}

static void report_changes(const bench *self) {
    printf(
        "\nauto on changed tables: the range of its reward over the seeds; the change of reward "
        "in\n"
        "other units, and with rewards %d rounds late; regret with as many columns of noise, over\n"
        "that without; the share of reward regained five time constants of %d after labels swap.\n"
        "%-16s %8s %8s %8s %8s %8s\n",
        LATE_ROUNDS, TIME_CONSTANT, "table", "seeds", "units", "late", "noise", "regained");
    for (size_t i = 0; i < self->table_count; i++) {
        const bandit_stream *rows = &self->tables[i].rows;
        summary plain = repeat_auto(self, rows, stream_as_given);
        summary moved = repeat_auto(self, rows, stream_in_other_units);
        summary late =
            repeat(self, rows, stream_as_given, (player){"auto", self->options, LATE_ROUNDS});
        summary noisy = repeat_auto(self, rows, stream_with_noise_columns);
        printf("%-16s %8.4f %+8.4f %+8.4f %8.3f %8.3f\n", self->tables[i].name,
               plain.highest - plain.lowest, moved.reward - plain.reward,
               late.reward - plain.reward, noisy.regret / plain.regret, regained(self, rows));
    }
}

/* ---- Harder streams ---- */

static double tuned_linear_regret(const bench *self, const bandit_stream *table,
                                  stream_maker make) {
    static const double lambdas[] = {1, 10, 100, 1000};
    static const double betas[] = {0.125, 0.25, 0.5, 1, 2};
    enum { BETAS = G_N_ELEMENTS(betas), GRID = BETAS * G_N_ELEMENTS(lambdas) };
    double regrets[GRID] = {0};
    for (uint64_t seed = 1; seed <= self->seeds; seed++) {
        bandit_stream made = make(table, seed);
        bandit_stream standardised = stream_standardised(&made);
        for (size_t i = 0; i < GRID; i++) {
            g_autofree char *options = g_strdup_printf("adapt=off lambda=%g beta=%g",
                                                       lambdas[i / BETAS], betas[i % BETAS]);
            regrets[i] +=
                stream_play(&standardised, &(player){"linucb", options, 0}, seed, NULL).regret;
        }
        stream_free(&standardised);
        stream_free(&made);
    }
    return quantile_of(regrets, GRID, 0) / (double)self->seeds;
}

static void report_stream(const bench *self, const char *name, const bandit_stream *table,
                          stream_maker make) {
    double automatic = repeat_auto(self, table, make).regret;
    double linear = tuned_linear_regret(self, table, make);
    double thompson = repeat(self, table, make, (player){0}).regret;
    printf("%-24s %8.5f %8.5f %8.5f %8.2f\n", name, automatic, linear, thompson,
           automatic / fmin(linear, thompson));
}

static void report_streams(const bench *self) {
    printf("\nRegret a round over 50,000 rounds, and auto's over the better of a grid-tuned linucb "
           "and\n"
           "Thompson sampling with no context. As clicks, the right arm pays 10%% and the others "
           "3%%.\n"
           "%-24s %8s %8s %8s %8s\n",
           "stream", "auto", "linucb", "Thompson", "ratio");
    for (size_t i = 0; i < self->table_count; i++) {
        g_autofree char *name = g_strdup_printf("%s as clicks", self->tables[i].name);
        report_stream(self, name, &self->tables[i].rows, stream_of_clicks);
    }
    report_stream(self, "noisy linear reward", &self->tables->rows, stream_of_linear_rewards);
    report_stream(self, "useless context", &self->tables->rows, stream_with_useless_context);
}

static const struct section {
    const char *name;
    void (*report)(const bench *self);
} SECTIONS[] = {
    {"tables", report_tables}, {"changes", report_changes}, {"streams", report_streams}};

static void check_sections(const word_list *only) {
    for (size_t i = 0; i < only->count; i++) {
        bool known = false;
        for (size_t j = 0; j < G_N_ELEMENTS(SECTIONS); j++) {
            known = known || strcmp(only->words[i], SECTIONS[j].name) == 0;
        }
        if (!known) {
            die("--only %s: the sections are tables, changes and streams", only->words[i]);
        }
    }
}

static entry read_entry(const char *path) {
    double start = cpu_seconds();
    entry table = {.rows = stream_read(path)};
    table.reading = (cpu_seconds() - start) / (double)table.rows.rounds;
    g_autofree char *file = g_path_get_basename(path);
    if (g_str_has_suffix(file, ".csv")) {
        file[strlen(file) - strlen(".csv")] = '\0';
    }
    table.name = printable(file);
    return table;
}

int main(int argc, char **argv) {
    bench self = {.seeds = 5, .options = "", .python = "python3"};
    word_list only = {0};
    const char *paths[MOST_TABLES];
    const flag flags[] = {
        {"seeds", "N", "Runs to average", .count = &self.seeds},
        {"only", "SECTION", "tables, changes or streams; may be repeated", .list = &only},
        {"set", "OPTIONS", "Options of auto, as in \"beta=1 relevance=off\"",
         .text = &self.options},
        {"shuffle", NULL, "Play each seed's rows in its own order", .on = &self.shuffle},
        {"python", "PROGRAM", "A Python that has the vowpalwabbit package", .text = &self.python},
        {0},
    };
    const command_line line = {
        "Measures the default settings on labelled tables, and on streams made from them.",
        flags,
        "TABLE...",
        1,
        MOST_TABLES,
        .operands = paths};
    self.table_count = parse_command_line(argc, argv, &line);
    check_sections(&only);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; i < self.table_count; i++) {
        self.tables[i] = read_entry(paths[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++) {
        if (only.count == 0 || word_list_has(&only, SECTIONS[i].name)) {
            SECTIONS[i].report(&self);
        }
    }
    for (size_t i = 0; i < self.table_count; i++) {
        stream_free(&self.tables[i].rows);
        g_free(self.tables[i].name);
    }
    return 0;
}
