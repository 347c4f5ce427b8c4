/* One job, on every kind of space, for the tests that must hold for all of them.
 *
 * A visitor is of one of two segments, which part of the context tells; the rest says nothing.
 * Every action has a position in [0, 1], and each segment wants one. Among arms, points and
 * candidates a visitor clicks more often near it; in a box the reward is that chance plus noise;
 * and at a price, whose logarithm is the position, they buy up to about there. */
#ifndef TESTS_SUPPORT_WORLD_H
#define TESTS_SUPPORT_WORLD_H

#include "support/audience.h"

enum { SEGMENTS = 2, WORLD_ACTIONS = 5, WORLD_COLUMNS = 2 };

typedef struct world_kind {
    const char *name, *algorithm; /* the one that "auto" must be */
    cb_space_kind space;
    bool has_candidates, has_start;
    size_t ids; /* values of the record's field "segment"; 0 for a context of columns */
} world_kind;

typedef struct world {
    const world_kind *kind;
    cb_policy *policy;
    cb_decision *decision;
    cb_record *visitor, *items[WORLD_ACTIONS];
    cbi_random random;
    double context[WORLD_COLUMNS];
    size_t segment;
    double shift; /* of the idle value, by drift so far */

    /* For a test to change. */
    size_t only;    /* the one segment that comes, or SEGMENTS for both */
    bool is_turned; /* each segment wants what the other did */
    double level;   /* multiplies every mean reward; above 1 at a price, what visitors will pay */
    double weight;  /* of each round */
    double drift;   /* by which the idle value moves with each visitor */
    double sway;    /* by which the wanted positions swing with that value, which then matters */
    double tick;    /* of the host's clock before each round is learned, or 0 */
} world;

/* Of "auto", seeded by test_seed. */
world make_world(const world_kind *kind, const char *options);
cb_space *make_world_space(const world_kind *kind);

/* One that meets the same visitors from here on, with this policy, which it takes over. */
world world_with(const world *original, cb_policy *policy);
world clone_world(const world *original);
void world_free(world *self);

static inline size_t world_context_dim(const world *self) {
    return self->kind->ids > 0 ? CB_RECORD : WORLD_COLUMNS;
}

static inline const double *world_context(const world *self) {
    return self->kind->ids > 0 ? NULL : self->context;
}

/* Each puts a round with a new visitor into the decision: the policy's, or one drawn evenly. */
void world_choose(world *self);
void world_pick(world *self);

/* Of the round in the decision: its mean reward, a draw of it, and the highest mean of any action.
 */
double world_mean(const world *self);
double world_reward(world *self);
double world_best(const world *self);

void world_learn(world *self, double reward);

/* Learns so many rounds that are drawn evenly. */
void world_teach(world *self, size_t rounds);

/* Both return the share of the gain in the segment where that is least: 0 for even play, and 1 for
 * the best. One plays and learns; the other exploits, and changes nothing. */
double world_play(world *self, size_t rounds);
double world_judge(const world *self);

/* Both earn the same to the bit, and then save the same bytes. */
void assert_same_world(world *left, world *right, size_t rounds);

typedef struct world_test {
    const char *name;
    void (*run)(const world_kind *kind);
} world_test;

#define world_test(function)                                                                       \
    { #function, function }

/* A test program's main: each test on each kind is a test of its own, "name/kind". */
int run_on_every_world(const world_test *tests, size_t count, int argc, char **argv);

#endif
