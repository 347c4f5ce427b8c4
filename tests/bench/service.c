/* What a service costs beside a bare policy, in time and in regret, and how fast its journal is. */
#include <glib/gstdio.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "quality_stream.h"
#include "service_soak.h"
#include "support/support.h"

enum { SEEDS = 5, TIMED = 40000, REPEATS = 5, GROUP = 1000, JOURNAL_ROUNDS = 300000 };

static double wall(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

typedef struct shop {
    const bandit_stream *rows;
    cb_policy *policy;
    cb_service *service; /* NULL for the bare policy */
    cb_decision *decision;
    size_t round;
    char id[24];
} shop;

static shop open_shop(const bandit_stream *rows, const char *algorithm, const char *options) {
    cb_space *space = NULL;
    must(cb_space_create_arms(rows->dim, rows->arms, &space));
    shop self = {rows, .policy = policy_from(algorithm, space, "%s", options)};
    must(cb_decision_create(space, &self.decision));
    cb_space_destroy(space);
    return self;
}

static void start_service(shop *self, const char *folder, const char *settings) {
    cb_options *options = NULL;
    must(cb_options_create(&options));
    must(cb_options_parse(options, settings));
    must(cb_service_open(self->policy, folder, options, &self->service));
    cb_options_destroy(options);
}

static void stop_service(shop *self) {
    cb_service_destroy(self->service);
    self->service = NULL;
}

static void close_shop(shop *self) {
    stop_service(self);
    cb_decision_destroy(self->decision);
    cb_policy_destroy(self->policy);
}

/* Returns the seconds that it took. */
static double choose(shop *self) {
    const bandit_stream *rows = self->rows;
    const double *context = rows->contexts + ++self->round % rows->rounds * rows->dim;
    snprintf(self->id, sizeof self->id, "%zu", self->round);
    double start = wall();
    must(self->service
             ? cb_service_choose(self->service, self->id, 0, context, rows->dim, self->decision)
             : cb_policy_choose(self->policy, context, rows->dim, self->decision));
    return wall() - start;
}

static double pay(shop *self) {
    const bandit_stream *rows = self->rows;
    double reward =
        rows->means[self->round % rows->rounds * rows->arms + cb_decision_arm(self->decision)];
    must(self->service ? cb_service_reward(self->service, self->id, reward)
                       : cb_policy_learn(self->policy, self->decision, reward));
    return reward;
}

static double regret_of_a_pass(shop *self) {
    double regret = 0;
    for (size_t i = 0; i < self->rows->rounds; i++) {
        choose(self);
        regret += 1 - pay(self);
        must(self->service ? cb_service_step(self->service, 0) : CB_OK);
    }
    return regret;
}

static double regret_ratio(const bandit_stream *rows) {
    double regrets[2] = {0};
    for (int run = 0; run < 2 * SEEDS; run++) {
        g_autofree char *options = g_strdup_printf("seed=%d", run / 2);
        shop self = open_shop(rows, "auto", options);
        if (run % 2) {
            start_service(&self, NULL, "max_waiting=1e6");
        }
        regrets[run % 2] += regret_of_a_pass(&self);
        close_shop(&self);
    }
    return regrets[1] / regrets[0];
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, ascending);
    return values[(size_t)(share * (double)count)];
}

static void remove_folder(char *folder) {
    GDir *listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_dir_close(listing);
    g_rmdir(folder);
    g_free(folder);
}

static char *make_folder(void) {
    char *folder = g_dir_make_tmp("cbandit-service-XXXXXX", NULL);
    if (!folder) {
        die("cannot make a temporary folder");
    }
    return folder;
}

enum { BARE, IDLE, LOADED, WAYS };

/* Rewards come as fast as choices, which is faster than the thread can learn them. */
static void print_latency(const bandit_stream *rows) {
    shop self = open_shop(rows, "auto", "");
    regret_of_a_pass(&self);
    double *times = g_new(double, TIMED), medians[WAYS][REPEATS], tails[WAYS][REPEATS];
    for (size_t run = 0; run < WAYS * REPEATS; run++) {
        size_t way = run % WAYS;
        char *folder = make_folder();
        if (way != BARE) {
            start_service(&self, folder, way == LOADED ? "thread=on" : "");
        }
        for (size_t i = 0; i < TIMED; i++) {
            times[i] = 1e6 * choose(&self);
            if (way == LOADED) {
                pay(&self);
            }
        }
        medians[way][run / WAYS] = quantile(times, TIMED, 0.5);
        tails[way][run / WAYS] = quantile(times, TIMED, 0.999);
        stop_service(&self);
        remove_folder(folder);
    }
    for (size_t way = 0; way < WAYS; way++) {
        printf(" %7.2f %7.2f", quantile(medians[way], REPEATS, 0.5),
               quantile(tails[way], REPEATS, 0.5));
    }
    g_free(times);
    close_shop(&self);
}

/* Rows of 200 bytes, with rising keys and a synced commit a group. */
static double sqlite_rate(const char *folder) {
    g_autofree char *path = g_build_filename(folder, "plain.db", NULL);
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    const char row[200] = "";
    bool fails = sqlite3_open(path, &database) ||
                 sqlite3_exec(database,
                              "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                              "CREATE TABLE rows (number INTEGER PRIMARY KEY, row BLOB); BEGIN",
                              NULL, NULL, NULL) ||
                 sqlite3_prepare_v2(database, "INSERT INTO rows VALUES (?, ?)", -1, &insert, NULL);
    double start = wall();
    for (int i = 1; i <= JOURNAL_ROUNDS && !fails; i++) {
        fails = sqlite3_bind_int(insert, 1, i) ||
                sqlite3_bind_blob(insert, 2, row, sizeof row, SQLITE_STATIC) ||
                sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) ||
                (i % GROUP == 0 && sqlite3_exec(database, "COMMIT; BEGIN", NULL, NULL, NULL));
    }
    double seconds = wall() - start;
    if (fails) {
        die("%s: %s", path, sqlite3_errmsg(database));
    }
    sqlite3_finalize(insert);
    sqlite3_close(database);
    return JOURNAL_ROUNDS / seconds;
}

/* Whole rounds of the cheapest policy, each written once as it waits and again with its reward. */
static double journal_rate(const char *folder) {
    enum { COLUMNS = 20 };
    bandit_stream rows = {1, COLUMNS, 2, (double[COLUMNS]){1, 2, 3}, .means = (double[]){0, 1}};
    shop self = open_shop(&rows, "linucb", "adapt=off");
    start_service(&self, folder, "");
    double start = wall();
    for (size_t i = 1; i <= JOURNAL_ROUNDS; i++) {
        choose(&self);
        if (i > GROUP) {
            snprintf(self.id, sizeof self.id, "%zu", i - GROUP);
            pay(&self);
        }
        if (i % GROUP == 0) {
            must(cb_service_sync(self.service));
            must(cb_service_step(self.service, 0));
        }
    }
    double seconds = wall() - start;
    close_shop(&self);
    return JOURNAL_ROUNDS / seconds;
}

int main(int argc, char **argv) {
    const char *tables[MAX_REPEATS];
    bool regret = false;
    size_t minutes = 0;
    const flag flags[] = {{"regret", NULL, "Measure regret in place of time", .on = &regret},
                          {"soak", "MINUTES",
                           "Serve 20,000 rounds a second for so long, with no table",
                           .count = &minutes},
                          {0}};
    size_t count =
        parse_command_line(argc, argv,
                           &(command_line){"Measures a service on labelled tables.", flags,
                                           "TABLE...", 0, MAX_REPEATS, .operands = tables});
    if ((count == 0) == (minutes == 0)) {
        die("give either tables or --soak");
    }
    if (minutes > 0) {
        char *folder = make_folder();
        soak_service(folder, minutes);
        remove_folder(folder);
        return 0;
    }
    puts(regret ? "A service's regret over a bare policy's."
                : "Median and 99.9th percentile of a choice, in microseconds: of a bare policy, of "
                  "an\nidle service, and beside a learner at full load.");
    double mean = 1;
    for (size_t i = 0; i < count; i++) {
        bandit_stream rows = stream_read(tables[i]);
        g_autofree char *name = g_path_get_basename(tables[i]);
        printf("%-16s", name);
        if (regret) {
            double ratio = regret_ratio(&rows);
            mean *= pow(ratio, 1 / (double)count);
            printf(" %7.3f", ratio);
        } else {
            print_latency(&rows);
        }
        putchar('\n');
        stream_free(&rows);
    }
    if (regret) {
        printf("%-16s %7.3f\n", "geometric mean", mean);
        return 0;
    }
    char *folder = make_folder();
    double plain = sqlite_rate(folder), ours = journal_rate(folder);
    printf("The journal takes %.0f rounds a second, %.2f of SQLite's %.0f inserts.\n", ours,
           ours / plain, plain);
    remove_folder(folder);
    return 0;
}
