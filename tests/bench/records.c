/* The quality, time and memory of policies over records. Run it with OPENBLAS_NUM_THREADS=1.
 *
 * A round's time covers filling the record, offering, choosing and learning. Vowpal Wabbit's is the
 * mean over the first rounds of the same job, parsing included. */
#include <glib/gstdio.h>
#include <math.h>
#include <time.h>

#include "format/model.h"
#include "records_jobs.h"

enum { MOST_PLACES = 5, PEER_CANDIDATES = 500000, STRANGERS = 10000000 };

static const job jobs[] = {
    {"shop", SHOP, 60000, 20, 200, 1},        {"slate", SHOP, 20000, 20, 200, MOST_PLACES},
    {"tickets", TICKETS, 10000, 50, 0, 1},    {"records", SHOP, 10000, 1000, 2000, 1},
    {"points", POINTS, 10000, 1000, 2000, 1},
};

typedef struct outcome {
    double earned, at_random, at_best; /* sums of chances */
    double *microseconds;              /* of each round */
} outcome;

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static int descending(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left < right) - (left > right);
}

static void add_yardsticks(const world *self, outcome *sum) {
    double chances[MOST_OFFERED];
    size_t count = self->plan->offered;
    for (size_t i = 0; i < count; i++) {
        chances[i] = world_chance(self, i);
    }
    qsort(chances, count, sizeof *chances, descending);
    for (size_t place = 0; place < self->plan->places; place++) {
        sum->at_best += pow(0.6, (double)place) * chances[place];
        sum->at_random += pow(0.6, (double)place) * mean_of(chances, count);
    }
}

/* `text`, unless NULL, receives the first rounds. A blind host says that every place was the top.
 */
static void play(const job *plan, size_t seed, bool is_blind, outcome *sum, GString *text) {
    world *self = world_new(plan, seed);
    cb_space *space = world_space(self);
    cb_policy *policy = policy_from("auto", space, "seed=%zu", seed);
    const double *context = plan->kind == POINTS ? self->context : NULL;
    size_t dim = cb_space_context_dim(space);
    cb_record *visitor = NULL;
    cb_decision *page[MOST_PLACES] = {0};
    must(cb_record_create(&visitor));
    for (size_t place = 0; place < MOST_PLACES; place++) {
        must(cb_decision_create(space, &page[place]));
    }
    for (size_t round = 0; round < plan->rounds; round++) {
        world_draw(self, round);
        double begun = microseconds(), reward = 0;
        world_offer(self, visitor, page[0]);
        must(plan->places > 1 ? cb_policy_choose_top(policy, context, dim, page, plan->places)
                              : cb_policy_choose(policy, context, dim, page[0]));
        for (size_t place = 0; place < plan->places; place++) {
            double chance =
                pow(0.6, (double)place) * world_chance(self, cb_decision_arm(page[place]));
            reward = cbi_random_uniform(&self->random) < chance;
            must(is_blind ? cb_decision_set_position(page[place], 0) : CB_OK);
            must(cb_policy_learn(policy, page[place], reward));
            sum->earned += chance;
        }
        sum->microseconds[seed * plan->rounds + round] = microseconds() - begun;
        add_yardsticks(self, sum);
        if (text && round * plan->offered < PEER_CANDIDATES) {
            world_print(self, cb_decision_arm(page[0]), reward, text);
        }
    }
    for (size_t place = 0; place < MOST_PLACES; place++) {
        cb_decision_destroy(page[place]);
    }
    cb_record_destroy(visitor);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    world_free(self);
}

static double time_peer(const job *plan, const char *python, const GString *text) {
    g_autofree char *path = NULL, *printed = NULL;
    g_autofree char *options =
        plan->kind == TICKETS
            ? g_strdup_printf("--cbify %zu --cb_explore_adf --epsilon 0.02 -b 22", plan->offered)
            : g_strdup("--cb_explore_adf --epsilon 0.02 -b 22 -q CA");
    int file = g_file_open_tmp(NULL, &path, NULL), status = 1;
    if (file < 0 || !g_close(file, NULL) || !g_file_set_contents(path, text->str, -1, NULL)) {
        die("cannot write a temporary file");
    }
    const char *command[] = {python, PEER_DRIVER, path, options, NULL};
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed, NULL,
                 &status, NULL);
    g_unlink(path);
    if (status != 0 || !strchr(printed, ' ')) {
        die("Vowpal Wabbit did not run under %s", python);
    }
    return 1e6 * g_ascii_strtod(strchr(printed, ' '), NULL);
}

static void report(const job *plan, size_t seeds, bool is_blind, const char *python) {
    size_t count = seeds * plan->rounds;
    g_autofree double *times = scratch_array(double, count);
    g_autoptr(GString) text = python && plan->places == 1 ? g_string_new("") : NULL;
    outcome sum = {.microseconds = times};
    for (size_t seed = 0; seed < seeds; seed++) {
        play(plan, seed, is_blind, &sum, seed == 0 ? text : NULL);
    }
    printf("%-8s %4zu on offer%s: share of the gain %.3f; us a round: mean %.1f, median %.1f, "
           "99.9%% %.0f",
           plan->name, plan->offered, is_blind ? ", blind to positions" : "",
           (sum.earned - sum.at_random) / (sum.at_best - sum.at_random), mean_of(times, count),
           median_of(times, count), quantile_of(times, count, 0.999));
    if (text) {
        printf("; Vowpal Wabbit %.1f", time_peer(plan, python, text));
    }
    printf("\n");
    (void)fflush(stdout);
}

/* Every round is of a new user. Then the predictor is published after every 100 rounds. */
static void report_memory(void) {
    enum { COPIES = 200, BETWEEN = 100 };
    cb_space *space = NULL;
    cb_record *visitor = NULL;
    cb_decision *decision = NULL;
    must(cb_space_create_arms(CB_RECORD, 3, &space));
    must(cb_record_create(&visitor));
    must(cb_decision_create(space, &decision));
    cb_policy *policy = policy_from("auto", space, "seed=0"), *copy = NULL;
    size_t most = 0;
    double begun = microseconds(), plain = 0, copying = 0;
    for (size_t round = 0; round < STRANGERS + (size_t)COPIES * BETWEEN; round++) {
        if (round == STRANGERS) {
            plain = (microseconds() - begun) / STRANGERS;
            begun = microseconds();
        }
        if (round >= STRANGERS && round % BETWEEN == 0) {
            cb_policy *old = copy;
            copying -= microseconds();
            must(cbi_policy_copy_predictor(policy, &copy));
            copying += microseconds();
            cb_policy_destroy(old);
        }
        char user[24];
        (void)snprintf(user, sizeof user, "%zu", round);
        must(cb_record_clear(visitor));
        must(cb_record_add_category(visitor, "user", user));
        must(cb_policy_choose_record(policy, visitor, decision));
        must(cb_policy_learn(policy, decision,
                             cbi_random_mix(round) % 10 <= cb_decision_arm(decision)));
        most = MAX(most, cb_policy_memory(policy));
    }
    printf("%d ids: at most %.1f MiB, %.1f us a round; a copy of the predictor takes %.0f us, and "
           "%.0f "
           "with the pages that %d rounds then copy\n",
           STRANGERS, (double)most / (1 << 20), plain, copying / COPIES,
           (microseconds() - begun) / COPIES - plain * BETWEEN, BETWEEN);
    cb_policy_destroy(copy);
    cb_policy_destroy(policy);
    cb_decision_destroy(decision);
    cb_record_destroy(visitor);
    cb_space_destroy(space);
}

int main(int argc, char **argv) {
    size_t seeds = 3;
    const char *only = NULL, *python = NULL;
    const flag flags[] = {
        {"seeds", "N", "Runs of each job", .count = &seeds},
        {"only", "JOB", "shop, slate, tickets, records, points or memory", .text = &only},
        {"python", "PROGRAM", "A Python with Vowpal Wabbit, to time beside", .text = &python},
        {0}};
    parse_flags(argc, argv, "Quality, time and memory with records.", flags);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        bool is_wanted = !only || strcmp(only, jobs[i].name) == 0;
        for (size_t blind = 0; is_wanted && blind < (jobs[i].places > 1 ? 2U : 1U); blind++) {
            report(&jobs[i], MAX(seeds, 1), blind > 0, python);
        }
    }
    if (!only || strcmp(only, "memory") == 0) {
        report_memory();
    }
    return 0;
}
