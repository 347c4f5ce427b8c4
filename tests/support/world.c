#include "support/world.h"

#include <stdio.h>
#include <stdlib.h>

/* A category of two values gets columns, and one of 40 the weights of an id. */
static const world_kind kinds[] = {
    {"arms", "hkucb", .space = CB_SPACE_ARMS},
    {"points", "hkucb", .space = CB_SPACE_POINTS},
    {"candidates", "hkucb", CB_SPACE_POINTS, .ids = 2, .has_candidates = true},
    {"records", "hkucb", CB_SPACE_ARMS, .ids = 2},
    {"ids", "hkucb", CB_SPACE_ARMS, .ids = 40},
    {"price", "price", .space = CB_SPACE_PRICE},
    {"box", "surface", .space = CB_SPACE_BOX},
    {"price_records", "price", CB_SPACE_PRICE, .ids = 2},
    {"box_records", "surface", CB_SPACE_BOX, .ids = 2},
    {"start", "trust", CB_SPACE_BOX, .has_start = true},
};

static const double LOWEST_PRICE = 10, HIGHEST_PRICE = 100;

static bool is_continuous(const world *self) {
    return self->kind->space >= CB_SPACE_BOX;
}

cb_space *make_world_space(const world_kind *kind) {
    size_t dim = kind->ids > 0 ? CB_RECORD : WORLD_COLUMNS;
    cb_space *space = NULL;
    if (kind->has_candidates) {
        assert_ok(cb_space_create_points(dim, CB_RECORD, NULL, 0, &space));
    } else if (kind->space == CB_SPACE_PRICE) {
        assert_ok(cb_space_create_price(dim, LOWEST_PRICE, HIGHEST_PRICE, &space));
    } else if (kind->space == CB_SPACE_BOX) {
        assert_ok(cb_space_create_box(dim, 1, &(double){0}, &(double){1}, &space));
        assert_ok(kind->has_start ? cb_space_set_start(space, &(double){0.5}, 1) : CB_OK);
    } else {
        space = (kind->space == CB_SPACE_ARMS ? make_arms : make_unit_grid)(dim, WORLD_ACTIONS);
    }
    return space;
}

world world_with(const world *original, cb_policy *policy) {
    world self = *original;
    self.policy = policy;
    self.decision = make_decision(policy);
    self.visitor = make_record();
    for (size_t i = 0; i < WORLD_ACTIONS; i++) {
        self.items[i] = make_record();
        add_numbered(self.items[i], "item", i);
    }
    if (self.kind->has_candidates) {
        assert_ok(cb_decision_offer_records(self.decision, (const cb_record *const *)self.items,
                                            WORLD_ACTIONS));
    }
    return self;
}

world make_world(const world_kind *kind, const char *options) {
    cb_policy *policy = make_policy("auto", make_world_space(kind), "seed=%llu %s",
                                    (unsigned long long)test_seed(), options);
    assert_string_equal(cb_policy_algorithm(policy), kind->algorithm);
    return world_with(&(world){kind, .random = make_random(test_seed()), .only = SEGMENTS,
                               .level = 1, .weight = 1},
                      policy);
}

world clone_world(const world *original) {
    cb_policy *copy = NULL;
    assert_ok(cb_policy_clone(original->policy, &copy));
    return world_with(original, copy);
}

void world_free(world *self) {
    for (size_t i = 0; i < WORLD_ACTIONS; i++) {
        cb_record_destroy(self->items[i]);
    }
    cb_record_destroy(self->visitor);
    cb_decision_destroy(self->decision);
    cb_policy_destroy(self->policy);
}

static void draw_visitor(world *self) {
    self->segment = self->only < SEGMENTS ? self->only : cbi_random_below(&self->random, SEGMENTS);
    self->context[0] = (double)self->segment;
    self->shift += self->drift;
    self->context[1] = self->shift + cbi_random_uniform(&self->random);
    if (self->kind->ids > 0) {
        size_t member = cbi_random_below(&self->random, self->kind->ids / SEGMENTS);
        assert_ok(cb_record_clear(self->visitor));
        add_numbered(self->visitor, "segment", SEGMENTS * member + self->segment);
        assert_ok(cb_record_set_number(self->visitor, "idle", self->context[1]));
        assert_ok(cb_decision_offer_context(self->decision, self->visitor));
    }
}

void world_choose(world *self) {
    draw_visitor(self);
    assert_ok(cb_policy_choose(self->policy, world_context(self), world_context_dim(self),
                               self->decision));
}

static double price_at(double position) {
    return LOWEST_PRICE * pow(HIGHEST_PRICE / LOWEST_PRICE, position);
}

void world_pick(world *self) {
    draw_visitor(self);
    double position = cbi_random_uniform(&self->random);
    double action = self->kind->space == CB_SPACE_PRICE ? price_at(position) : position;
    assert_ok(is_continuous(self) ? cb_decision_set_action(self->decision, world_context(self),
                                                           world_context_dim(self), &action, 1)
                                  : cb_decision_set_arm(self->decision, world_context(self),
                                                        world_context_dim(self),
                                                        (size_t)(WORLD_ACTIONS * position)));
}

static double mean_at(const world *self, size_t segment, double position) {
    double gap = position - ((segment == 1) != self->is_turned ? 0.7 : 0.3) -
                 self->sway * sin(6 * self->context[1]);
    if (self->kind->space == CB_SPACE_PRICE) {
        double excess = gap - 0.1 - log10(fmax(self->level, 1));
        return fmin(self->level, 1) * price_at(position) / (1 + exp(excess / 0.05));
    }
    return self->level * (0.1 + 0.55 * exp(-gap * gap / (2 * 0.15 * 0.15)));
}

double world_mean(const world *self) {
    const double *action = cb_decision_action(self->decision);
    return mean_at(self, self->segment,
                   self->kind->space == CB_SPACE_PRICE ? log10(*action / LOWEST_PRICE)
                   : is_continuous(self)
                       ? *action
                       : ((double)cb_decision_arm(self->decision) + 0.5) / WORLD_ACTIONS);
}

double world_reward(world *self) {
    double mean = world_mean(self);
    if (self->kind->space == CB_SPACE_BOX) {
        return mean + 0.1 * self->level * cbi_random_normal(&self->random);
    }
    double paid = self->kind->space == CB_SPACE_PRICE ? *cb_decision_action(self->decision) : 1;
    return cbi_random_uniform(&self->random) * paid < mean ? paid : 0;
}

void world_learn(world *self, double reward) {
    assert_ok(cb_decision_set_weight(self->decision, self->weight));
    assert_ok(self->tick > 0 ? cb_policy_advance_clock(self->policy, self->tick) : CB_OK);
    assert_ok(cb_policy_learn(self->policy, self->decision, reward));
}

void world_teach(world *self, size_t rounds) {
    for (size_t i = 0; i < rounds; i++) {
        world_pick(self);
        world_learn(self, world_reward(self));
    }
}

typedef struct bounds {
    double even, best;
} bounds;

static bounds bounds_of(const world *self, size_t segment) {
    size_t count = is_continuous(self) ? 105 : WORLD_ACTIONS;
    bounds found = {0};
    for (size_t i = 0; i < count; i++) {
        double mean = mean_at(self, segment, ((double)i + 0.5) / (double)count);
        found.even += mean / (double)count;
        found.best = fmax(found.best, mean);
    }
    return found;
}

double world_best(const world *self) {
    return bounds_of(self, self->segment).best;
}

static double run(world *self, size_t rounds, bool learns) {
    double earned[SEGMENTS] = {0}, counts[SEGMENTS] = {0}, least = INFINITY;
    for (size_t i = 0; i < rounds; i++) {
        if (learns) {
            world_choose(self);
            world_learn(self, world_reward(self));
        } else {
            draw_visitor(self);
            assert_ok(cb_policy_exploit(self->policy, world_context(self), world_context_dim(self),
                                        self->decision));
        }
        earned[self->segment] += world_mean(self);
        counts[self->segment]++;
    }
    for (size_t segment = 0; segment < SEGMENTS; segment++) {
        bounds range = bounds_of(self, segment);
        if (counts[segment] > 0 && range.best > range.even) {
            least = fmin(least, (earned[segment] / counts[segment] - range.even) /
                                    (range.best - range.even));
        }
    }
    return isinf(least) ? 0 : least;
}

double world_play(world *self, size_t rounds) {
    return run(self, rounds, true);
}

double world_judge(const world *self) {
    world judge = world_with(self, self->policy);
    double share = run(&judge, 200, false);
    judge.policy = NULL;
    world_free(&judge);
    return share;
}

void assert_same_world(world *left, world *right, size_t rounds) {
    assert_close(world_play(left, rounds), world_play(right, rounds), 0);
    saved_bytes expected = save_policy(left->policy);
    assert_same_bytes(save_policy(right->policy), expected);
    free(expected.at);
}

typedef struct cell {
    const world_test *test;
    const world_kind *kind;
    char name[128];
} cell;

static void run_cell(void **state) {
    const cell *self = *state;
    self->test->run(self->kind);
    note_case("%s", "");
}

int run_on_every_world(const world_test *tests, size_t count, int argc, char **argv) {
    enum { MOST_CELLS = 256 };
    static cell cells[MOST_CELLS];
    static struct CMUnitTest units[MOST_CELLS];
    size_t total = count * COUNT(kinds);
    if (total > MOST_CELLS) {
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < total; i++) {
        cell *next = &cells[i];
        *next = (cell){&tests[i / COUNT(kinds)], .kind = &kinds[i % COUNT(kinds)]};
        (void)snprintf(next->name, sizeof next->name, "%s/%s", next->test->name, next->kind->name);
        units[i] = (struct CMUnitTest){next->name, run_cell, NULL, report_case, next};
    }
    read_test_arguments(argc, argv);
    return _cmocka_run_group_tests("worlds", units, total, NULL, NULL);
}
