/* What holds for "auto" on every kind of space in support/world.c. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/trainer.h"
#include "policy/policy.h"
#include "support/world.h"

/* trust steers by the slope of the reward and has no model of it. Where the others are asked for a
 * prediction or a relevance, it must say so, and its actions must show what they would have. */
static bool has_model(const world *self) {
    return strcmp(self->kind->algorithm, "trust") != 0;
}

/* ---- Weights ---- */

/* Two worlds take turns, and the one whose rounds are heavier decides. */
static void a_heavy_round_counts_as_many(const world_kind *kind) {
    for (size_t heavy = 0; heavy < 2; heavy++) {
        note_case("the %s tastes are heavier", heavy ? "turned" : "first");
        world self = make_world(kind, "");
        for (size_t round = 0; round < 4000; round++) {
            self.is_turned = round % 2;
            self.weight = round % 2 == heavy ? 2 : 0.1;
            world_teach(&self, 1);
        }
        self.is_turned = heavy;
        assert_between(world_judge(&self), 0.65, 1.01);
        world_free(&self);
    }
}

/* These stand for the millions of rounds that pooled rows come to weigh, so each has its mean
 * reward. */
static void rounds_of_the_greatest_weight_are_learned(const world_kind *kind) {
    world self = make_world(kind, "");
    self.weight = CB_MAX_WEIGHT;
    for (size_t round = 0; round < 2000; round++) {
        world_pick(&self);
        world_learn(&self, world_mean(&self));
    }
    assert_int_equal(cb_policy_rounds(self.policy), 2000);
    assert_between(world_judge(&self), 0.6, 1.01);
    world_free(&self);
}

/* ---- Time ---- */

/* One segment comes, and then only the other, so nothing speaks against what was learned of the
 * first. Between the two, the host's clock advances by so much. Returns the first's share. */
static double recall(const world_kind *kind, const char *options, double elapsed) {
    note_case("\"%s\", with %g elapsed", options, elapsed);
    world self = make_world(kind, options);
    self.only = 0;
    world_teach(&self, 1000);
    assert_between(world_judge(&self), 0.6, 1.01);
    assert_ok(elapsed > 0 ? cb_policy_advance_clock(self.policy, elapsed) : CB_OK);
    self.only = 1;
    world_teach(&self, 1600);
    assert_between(world_judge(&self), 0.6, 1.01);
    self.only = 0;
    double share = world_judge(&self);
    world_free(&self);
    return share;
}

static void the_hosts_clock_forgets_only_as_it_advances(const world_kind *kind) {
    assert_between(recall(kind, "forget=0.5 clock=host", 0), 0.75, 1.01);
    assert_between(recall(kind, "forget=0.5 clock=host", 1000), -INFINITY, 0.5);
}

static void what_is_not_repeated_is_forgotten_at_the_rate_set(const world_kind *kind) {
    assert_between(recall(kind, "forget=0.9999", 0), 0.75, 1.01);
    assert_between(recall(kind, "forget=0.996", 0), -INFINITY, 0.5);
}

static void forgetting_follows_new_tastes_by_either_clock(const world_kind *kind) {
    for (size_t by_host = 0; by_host < 2; by_host++) {
        note_case("by %s", by_host ? "the host's clock" : "rounds");
        world self = make_world(kind, by_host ? "forget=0.5 clock=host" : "forget=0.998");
        self.tick = by_host ? 0.0029 : 0;
        world_play(&self, 600);
        self.is_turned = true;
        world_play(&self, 2500); /* five time constants */
        assert_between(world_play(&self, 1200), 0.5, 1.01);
        world_free(&self);
    }
}

static void a_segment_outlasts_twenty_histories_in_bounded_memory(const world_kind *kind) {
    world self = make_world(kind, "history=300");
    world_teach(&self, 2500);
    double before = world_judge(&self), memory = (double)cb_policy_memory(self.policy);
    self.only = 1;
    world_play(&self, 6000);
    self.only = SEGMENTS;
    assert_between(world_judge(&self), fmax(before - 0.1, 0.7), 1.01);
    assert_between((double)cb_policy_memory(self.policy), 0, 1.5 * memory);
    world_free(&self);
}

typedef struct journey {
    double error; /* of the later half's predictions, over the best reward */
    double kept;  /* the share of the rounds that the kept rows stand for */
} journey;

/* The column that sways tastes drifts, or jumps by 2 after each third of the rounds. */
static journey travel(const world_kind *kind, bool drifts) {
    enum { ROUNDS = 15000 };
    world self = make_world(kind, "history=600");
    journey found = {0};
    self.sway = 0.2;
    self.drift = drifts ? 4e-4 : 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        double mean = NAN, width = NAN;
        self.shift += !drifts && round % (ROUNDS / 3) == 0 ? 2 : 0;
        world_pick(&self);
        assert_ok(cb_policy_predict(self.policy, self.decision, &mean, &width));
        if (drifts && 2 * round >= ROUNDS) {
            found.error += 2 * fabs(mean - world_mean(&self)) / world_best(&self) / ROUNDS;
        }
        world_learn(&self, world_mean(&self));
    }
    const cbi_window *window = cbi_trainer_window(&self.policy->learner);
    for (size_t i = 0; i < window->rounds.count; i++) {
        found.kept += cbi_history_row(&window->rounds, i)[CBI_KEPT_WEIGHT] / ROUNDS;
    }
    world_free(&self);
    return found;
}

/* trust has no kernel for old ground to burden. */
static void ground_is_let_go_along_a_drift_but_not_after_jumps(const world_kind *kind) {
    if (strcmp(kind->algorithm, "trust") == 0) {
        skip();
        return;
    }
    journey drifted = travel(kind, true);
    assert_between(drifted.error, 0, kind->ids > SEGMENTS ? 0.18 : 0.1);
    assert_between(drifted.kept, 0, 0.65 * travel(kind, false).kept);
}

/* ---- Looking inside ---- */

/* In the second run, one round in four of those that paid little is kept, with their weight. */
static void predictions_are_near_the_truth_and_within_their_widths(const world_kind *kind) {
    enum { PROBES = 400 };
    for (size_t thins = 0; thins < 2; thins++) {
        note_case("%s", thins ? "thinned" : "every round");
        world self = make_world(kind, "");
        for (size_t round = 0; round < 5000; round++) {
            world_pick(&self);
            double reward = world_reward(&self);
            self.weight = thins && reward < 0.2 ? 4 : 1;
            if (cbi_random_uniform(&self.random) * self.weight < 1) {
                world_learn(&self, reward);
            }
        }
        double bias = 0, squares = 0, covered = 0, mean = NAN, width = NAN;
        for (size_t i = 0; i < PROBES && has_model(&self); i++) {
            world_pick(&self);
            assert_ok(cb_policy_predict(self.policy, self.decision, &mean, &width));
            if (kind->space != CB_SPACE_BOX) {
                assert_between(mean, 0,
                               kind->space == CB_SPACE_PRICE ? *cb_decision_action(self.decision)
                                                             : 1);
            }
            double error = (mean - world_mean(&self)) / world_best(&self);
            bias += error / PROBES;
            squares += error * error / PROBES;
            covered += fabs(error) <= 3 * width / world_best(&self) + 0.02;
        }
        if (has_model(&self)) {
            assert_close(bias, 0, 0.04);
            assert_between(sqrt(squares), 0, kind->ids > SEGMENTS ? 0.2 : 0.1);
            assert_between(covered / PROBES, 0.85, 1);
        } else {
            assert_refused(cb_policy_predict(self.policy, self.decision, &mean, NULL),
                           CB_ERROR_UNSUPPORTED, "trust");
        }
        assert_between(world_judge(&self), 0.75, 1.01);
        world_free(&self);
    }
}

static double share_of_field(const world *self, const char *wanted) {
    for (size_t i = 0; i < cb_policy_field_count(self->policy); i++) {
        const char *name = NULL;
        double share = NAN;
        assert_ok(cb_policy_field(self->policy, i, &name, NULL, &share));
        if (strcmp(name, wanted) == 0) {
            return share;
        }
    }
    return NAN;
}

static double action_at(world *self, double segment, double idle) {
    assert_ok(cb_policy_exploit(self->policy, (double[]){segment, idle}, 2, self->decision));
    return *cb_decision_action(self->decision);
}

static void the_part_of_the_context_that_matters_is_named(const world_kind *kind) {
    world self = make_world(kind, "");
    double weights[WORLD_COLUMNS];
    world_play(&self, 2000);
    if (kind->ids > 0) {
        weights[0] = sqrt(share_of_field(&self, "segment"));
        weights[1] = sqrt(share_of_field(&self, "idle"));
    } else if (has_model(&self)) {
        assert_ok(cb_policy_relevance(self.policy, weights, WORLD_COLUMNS));
    } else {
        weights[0] = fabs(action_at(&self, 1, 0.5) - action_at(&self, 0, 0.5));
        weights[1] = fabs(action_at(&self, 1, 0.9) - action_at(&self, 1, 0.1));
    }
    assert_between(weights[1] / weights[0], 0, 0.5);
    world_free(&self);
}

/* ---- Copies ---- */

static void a_log_a_merge_and_an_update_teach_what_the_rounds_did(const world_kind *kind) {
    enum { SHARED = 100, ROUNDS = 1200 };
    static unsigned char update[1 << 20];
    world self = make_world(kind, "");
    world_play(&self, SHARED);
    world base = clone_world(&self);
    cb_log *log = NULL;
    assert_ok(cb_log_create(cb_policy_space(self.policy), &log));
    for (size_t round = 0; round < ROUNDS; round++) {
        world_choose(&self);
        double reward = world_reward(&self);
        assert_ok(cb_log_add(log, self.decision, reward));
        world_learn(&self, reward);
    }
    size_t size = 0;
    assert_ok(cb_policy_save_update(self.policy, base.policy, update, sizeof update, &size));
    double expected = world_judge(&self);
    assert_between(expected, 0.6, 1.01);
    for (int way = 0; way < 3; way++) {
        note_case("%s", (const char *[]){"a log", "a merge", "an update"}[way]);
        world other = clone_world(&base);
        other.random = self.random;
        assert_ok(way == 0   ? cb_policy_learn_batch(other.policy, log)
                  : way == 1 ? cb_policy_merge(other.policy, self.policy, base.policy)
                             : cb_policy_merge_update(other.policy, update, size));
        assert_int_equal(cb_policy_rounds(other.policy), SHARED + ROUNDS);
        assert_close(world_judge(&other), expected, way == 0 ? 1e-6 : 0.03);
        world_free(&other);
    }
    cb_log_destroy(log);
    world_free(&base);
    world_free(&self);
}

static void a_merge_refuses_rounds_that_the_history_has_lost(const world_kind *kind) {
    world self = make_world(kind, "history=20"), base = clone_world(&self);
    world_play(&self, 21);
    assert_refused(cb_policy_merge(base.policy, self.policy, NULL), CB_ERROR_LIMIT,
                   "history holds 20");
    assert_int_equal(cb_policy_rounds(base.policy), 0);
    world_free(&base);
    world_free(&self);
}

/* The stops fall before any round, among the early refits, after pooling, and in an outage. */
static void a_loaded_policy_and_a_clone_play_on_as_the_original(const world_kind *kind) {
    const char *const options[] = {"history=100", "forget=0.98 explore=squarecb"};
    for (size_t i = 0; i < COUNT(options); i++) {
        world self = make_world(kind, options[i]);
        for (size_t stop = 0; stop < 5; stop++) {
            note_case("\"%s\", stop %zu", options[i], stop);
            saved_bytes saved = save_policy(self.policy);
            cb_policy *policy = NULL;
            assert_ok(cb_policy_load(saved.at, saved.size, &policy));
            world loaded = world_with(&self, policy), clone = clone_world(&self);
            assert_same_world(&self, &loaded, 30 + 30 * stop);
            assert_same_bytes(save_policy(clone.policy), saved);
            world_play(&clone, 30 + 30 * stop);
            free(saved.at);
            saved = save_policy(self.policy);
            assert_same_bytes(save_policy(clone.policy), saved);
            free(saved.at);
            world_free(&clone);
            world_free(&loaded);
            self.level = stop != 2;
        }
        world_free(&self);
    }
}

/* Returns in how many of 100 rounds two replicas of one file choose alike. */
static size_t count_alike(const world_kind *kind, const char *options) {
    world self = make_world(kind, "");
    cb_policy_destroy(self.policy);
    self.policy = make_policy("auto", make_world_space(kind), "explore=squarecb %s", options);
    saved_bytes saved = save_policy(self.policy);
    world replicas[2];
    for (size_t i = 0; i < 2; i++) {
        cb_policy *policy = NULL;
        assert_ok(cb_policy_load(saved.at, saved.size, &policy));
        replicas[i] = world_with(&self, policy);
    }
    size_t alike = 0;
    for (size_t round = 0; round < 100; round++) {
        world_choose(&replicas[0]);
        world_choose(&replicas[1]);
        alike += world_mean(&replicas[0]) == world_mean(&replicas[1]);
    }
    free(saved.at);
    world_free(&replicas[0]);
    world_free(&replicas[1]);
    world_free(&self);
    return alike;
}

static void replicas_draw_apart_unless_a_seed_is_set(const world_kind *kind) {
    assert_in_range(count_alike(kind, ""), 0, 75);
    assert_int_equal(count_alike(kind, "seed=0"), 100);
}

/* cmocka's assertions are for the main thread, so a worker counts what goes wrong. */
typedef struct worker {
    pthread_t thread;
    world own;
    cb_policy *shared;
    size_t faults;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    world *own = &self->own;
    for (size_t i = 0; i < 100; i++) {
        self->faults += cb_policy_choose(self->shared, world_context(own), world_context_dim(own),
                                         own->decision) != CB_OK;
        self->faults += cb_policy_learn(own->policy, own->decision, world_reward(own)) != CB_OK;
        cb_policy *copy = NULL;
        self->faults += i % 16 == 0 && cb_policy_clone(self->shared, &copy) != CB_OK;
        cb_policy_destroy(copy);
    }
    return NULL;
}

/* All the copies share pages of weights at first. */
static void threads_choose_from_one_policy_while_its_copies_learn(const world_kind *kind) {
    enum { THREADS = 3 };
    world self = make_world(kind, "");
    world_play(&self, 200);
    world served = clone_world(&self), expected = clone_world(&self);
    double before = world_judge(&served);
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.own = clone_world(&self), .shared = served.policy};
        world_pick(&workers[i].own);
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    assert_same_world(&self, &expected, 50);
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        assert_int_equal(workers[i].faults, 0);
        world_free(&workers[i].own);
    }
    assert_close(world_judge(&served), before, 0);
    world_free(&expected);
    world_free(&served);
    world_free(&self);
}

/* ---- Options ---- */

/* Values of every option that "auto" takes anywhere, with any that they need to have an effect. */
static const struct {
    const char *name, *value, *beside;
} settings[] = {
    {"seed", "12345", ""},
    {"adapt", "on", NULL}, /* off names another algorithm */
    {"refit", "manual", ""},
    {"relevance", "off", ""},
    {"history", "200", ""},
    {"forget", "0.999", ""},
    {"clock", "host", "forget=0.999"},
    {"explore", "thompson", ""},
    {"explore", "squarecb", ""},
    {"floor", "0.1", ""},
    {"beta", "3", ""},
    {"squarecb_scale", "30", "explore=squarecb"},
    {"draws", "32", "explore=thompson"},
    {"safety", "0.2", NULL}, /* needs a baseline, which the guard's own tests give */
    {"max_dictionary", "8", ""},
    {"max_memory", "1048576", ""},
};

typedef struct outcome {
    double share, probabilities, memory;
} outcome;

static outcome play_with(world *self, bool refits) {
    outcome sum = {0};
    for (size_t round = 0; round < 1600; round++) {
        world_choose(self);
        sum.probabilities += cb_decision_probability(self->decision) + world_mean(self);
        world_learn(self, world_reward(self));
        if (refits && round % 100 == 50 && cb_policy_refit_due(self->policy)) {
            assert_ok(cb_policy_refit(self->policy));
        }
    }
    sum.share = world_judge(self);
    sum.memory = (double)cb_policy_memory(self->policy);
    return sum;
}

static bool is_unused(const cb_policy *policy, const char *name) {
    size_t i = 0;
    while (cb_policy_unused_option(policy, i) &&
           strcmp(cb_policy_unused_option(policy, i), name) != 0) {
        i++;
    }
    return cb_policy_unused_option(policy, i) != NULL;
}

static void assert_reads_back(const cb_policy *policy, const char *name, const char *value) {
    const char *word = NULL;
    uint64_t count = 0;
    double real = NAN;
    if (cb_policy_get_word(policy, name, &word) == CB_OK) {
        assert_string_equal(word, value);
    } else if (cb_policy_get_integer(policy, name, &count) == CB_OK) {
        assert_int_equal(count, strtoull(value, NULL, 10));
    } else {
        assert_ok(cb_policy_get_real(policy, name, &real));
        assert_close(real, strtod(value, NULL), 0);
    }
}

static bool is_accepted(const world_kind *kind, const char *text) {
    cb_space *space = make_world_space(kind);
    cb_options *options = make_options(text);
    cb_policy *policy = NULL;
    cb_status status = cb_policy_create("auto", space, options, &policy);
    assert_true(status == CB_OK || status == CB_ERROR_OPTION || status == CB_ERROR_UNSUPPORTED);
    cb_policy_destroy(policy);
    cb_options_destroy(options);
    cb_space_destroy(space);
    return status == CB_OK;
}

static outcome outcome_of(const world_kind *kind, const char *options) {
    world self = make_world(kind, options);
    outcome found = play_with(&self, false);
    world_free(&self);
    return found;
}

/* A cap that is not reached has no effect, but then the policy must be within it. */
static void each_option_is_refused_or_reported_or_else_works_and_learns(const world_kind *kind) {
    outcome plain = outcome_of(kind, "");
    for (size_t i = 0; i < COUNT(settings); i++) {
        const char *name = settings[i].name, *beside = settings[i].beside;
        char text[128];
        (void)snprintf(text, sizeof text, "%s %s=%s", beside ? beside : "", name,
                       settings[i].value);
        note_case("%s", text);
        if (!beside || !is_accepted(kind, text)) {
            continue;
        }
        world self = make_world(kind, text);
        assert_reads_back(self.policy, name, settings[i].value);
        outcome with = play_with(&self, strcmp(name, "refit") == 0);
        outcome without = *beside ? outcome_of(kind, beside) : plain;
        bool is_same = with.probabilities == without.probabilities && with.memory == without.memory;
        if (strcmp(name, "max_memory") == 0 && !is_unused(self.policy, name)) {
            assert_between(with.memory, 0, strtod(settings[i].value, NULL));
        } else if (strcmp(name, "max_dictionary") == 0) {
            assert_in_range(cb_policy_dictionary_size(self.policy), 0, 2 * 8); /* of two terms */
        } else {
            assert_int_equal(is_same, is_unused(self.policy, name));
        }
        assert_between(with.share, 0.5, 1.01);
        world_free(&self);
    }
}

static void the_table_of_settings_has_every_option_that_is_taken(const world_kind *kind) {
    for (size_t i = 0; cb_option_name(i); i++) {
        size_t row = 0;
        while (row < COUNT(settings) && strcmp(settings[row].name, cb_option_name(i)) != 0) {
            row++;
        }
        note_case("%s", cb_option_name(i));
        assert_true(row < COUNT(settings) ||
                    !cb_algorithm_takes(kind->algorithm, cb_option_name(i)));
    }
}

int main(int argc, char **argv) {
    const world_test tests[] = {
        world_test(a_heavy_round_counts_as_many),
        world_test(rounds_of_the_greatest_weight_are_learned),
        world_test(the_hosts_clock_forgets_only_as_it_advances),
        world_test(what_is_not_repeated_is_forgotten_at_the_rate_set),
        world_test(forgetting_follows_new_tastes_by_either_clock),
        world_test(a_segment_outlasts_twenty_histories_in_bounded_memory),
        world_test(ground_is_let_go_along_a_drift_but_not_after_jumps),
        world_test(predictions_are_near_the_truth_and_within_their_widths),
        world_test(the_part_of_the_context_that_matters_is_named),
        world_test(a_log_a_merge_and_an_update_teach_what_the_rounds_did),
        world_test(a_merge_refuses_rounds_that_the_history_has_lost),
        world_test(a_loaded_policy_and_a_clone_play_on_as_the_original),
        world_test(replicas_draw_apart_unless_a_seed_is_set),
        world_test(threads_choose_from_one_policy_while_its_copies_learn),
        world_test(each_option_is_refused_or_reported_or_else_works_and_learns),
        world_test(the_table_of_settings_has_every_option_that_is_taken),
    };
    return run_on_every_world(tests, COUNT(tests), argc, argv);
}
