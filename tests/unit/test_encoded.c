/* Records as input for the algorithms that read only doubles. */
#include <stdlib.h>
#include <string.h>

#include "support/box.h"
#include "support/player.h"
#include "support/subjects.h"

enum { ITEMS = 4, FEW = 2, MANY = 50 };

/* Even visitors want a low action, and odd ones a high one. */
typedef struct shop {
    player host;
    const char *field;
    size_t visitors, visitor;
} shop;

static shop open_shop(cb_policy *policy, size_t visitors) {
    shop self = {{policy, make_decision(policy), make_random(1), .context_dim = CB_RECORD},
                 "who",
                 .visitors = visitors};
    if (cb_space_action_dim(cb_policy_space(policy)) == CB_RECORD) {
        cb_record *items[ITEMS];
        for (size_t i = 0; i < ITEMS; i++) {
            items[i] = make_category_record("item", i);
        }
        assert_ok(
            cb_decision_offer_records(self.host.decision, (const cb_record *const *)items, ITEMS));
        for (size_t i = 0; i < ITEMS; i++) {
            cb_record_destroy(items[i]);
        }
    }
    return self;
}

static shop open_subject(const subject *each, size_t visitors) {
    return open_shop(make_policy(each->algorithm, make_space(each->kind, CB_RECORD), "seed=1 %s %s",
                                 each->options, long_run_options(each)),
                     visitors);
}

static bool next_encoded(subject *each) {
    while (next_subject(each)) {
        if (!cb_algorithm_takes(each->algorithm, "max_memory")) {
            return true;
        }
    }
    return false;
}

static void meet(shop *self) {
    self->visitor = cbi_random_below(&self->host.random, self->visitors);
    cb_record *record = make_category_record(self->field, self->visitor);
    assert_ok(cb_decision_offer_context(self->host.decision, record));
    cb_record_destroy(record);
}

static double gap_of(const shop *self) {
    const double *action = cb_decision_action(self->host.decision);
    double place = action ? *action : ((double)cb_decision_arm(self->host.decision) + 0.5) / ITEMS;
    return fabs(place - (self->visitor % 2 ? 0.875 : 0.125));
}

static void choose(shop *self) {
    meet(self);
    assert_ok(cb_policy_choose(self->host.policy, NULL, CB_RECORD, self->host.decision));
}

static void play(shop *self, size_t rounds) {
    for (size_t round = 0; round < rounds; round++) {
        choose(self);
        double noise = 0.02 * cbi_random_normal(&self->host.random);
        assert_ok(cb_policy_learn(self->host.policy, self->host.decision,
                                  0.5 - gap_of(self) * gap_of(self) + noise));
    }
}

/* The mean distance of the best guesses from what is wanted: at least 0.375 with no context. */
static double judge(shop *self) {
    double sum = 0;
    for (size_t round = 0; round < 100; round++) {
        meet(self);
        assert_ok(cb_policy_exploit(self->host.policy, NULL, CB_RECORD, self->host.decision));
        sum += gap_of(self);
    }
    return sum / 100;
}

static void each_keeps_its_name_and_learns_a_category(void) {
    for (subject each = {0}; next_encoded(&each);) {
        /* A line through the columns is the same for every point, and bgd needs its steps set. */
        bool is_blind = strcmp(each.algorithm, "bgd") == 0 ||
                        (strcmp(each.algorithm, "linucb") == 0 && each.kind == CB_SPACE_POINTS);
        shop self = open_subject(&each, FEW);
        assert_string_equal(cb_policy_algorithm(self.host.policy), each.algorithm);
        play(&self, each.predicts ? 200 : 2000);
        assert_between(judge(&self), 0, is_blind ? 1 : 0.2);
        const char *name = NULL;
        assert_ok(cb_policy_field(self.host.policy, 0, &name, NULL, NULL));
        assert_string_equal(name, "who");
        player_free(&self.host);
    }
}

/* The visitors turn out to be ids within these rounds, so the inner learner is rebuilt. */
static void play_resumes_exactly_across_a_rebuild(void) {
    for (subject each = {0}; next_encoded(&each);) {
        shop straight = open_subject(&each, 4 * (size_t)MANY),
             restarted = open_subject(&each, 4 * (size_t)MANY);
        for (size_t period = 0; period < 5; period++) {
            play(&straight, 9);
            play(&restarted, 9);
            saved_bytes saved = save_policy(restarted.host.policy);
            assert_same_bytes(save_policy(straight.host.policy), saved);
            player_free(&restarted.host);
            assert_ok(cb_policy_load(saved.at, saved.size, &restarted.host.policy));
            restarted.host.decision = make_decision(restarted.host.policy);
            free(saved.at);
        }
        player_free(&straight.host);
        player_free(&restarted.host);
    }
}

static cb_space *make_catalogue(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    return space;
}

static void ids_are_learned_among_arms_candidates_and_in_a_box(void) {
    cb_policy *policies[] = {make_policy("linucb", make_arms(CB_RECORD, ITEMS), "adapt=off"),
                             make_policy("ekucb", make_catalogue(), "seed=1"),
                             make_policy("trust", make_box(CB_RECORD, 1, 0, 1), "seed=1")};
    for (size_t i = 0; i < COUNT(policies); i++) {
        note_case("%s", cb_policy_algorithm(policies[i]));
        shop self = open_shop(policies[i], MANY);
        play(&self, 2500);
        /* With no forced tries among candidates, ekucb often settles next to the best one. */
        assert_between(judge(&self), 0, i == 1 ? 0.3 : 0.12);
        player_free(&self.host);
    }
}

/* Hashed columns alone leave a gap of over 0.3 here. */
static void trust_and_nbgd_learn_more_ids_than_they_have_columns(void) {
    static const char *const algorithms[] = {"trust", "nbgd"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        note_case("%s", algorithms[i]);
        shop self =
            open_shop(make_policy(algorithms[i], make_box(CB_RECORD, 1, 0, 1), "seed=1"), 800);
        play(&self, 6000);
        assert_between(judge(&self), 0, 0.15);
        player_free(&self.host);
    }
}

/* A megabyte holds a few hundred rounds. */
static void a_field_that_comes_after_the_queue_is_full_gets_spare_columns(void) {
    shop self = open_shop(
        make_policy("linucb", make_arms(CB_RECORD, ITEMS), "max_memory=1048576 forget=0.995"), FEW);
    play(&self, 1500);
    assert_refused(cb_policy_save_update(self.host.policy, NULL, NULL, 0, &(size_t){0}),
                   CB_ERROR_LIMIT, "max_memory");
    self.field = "renamed";
    play(&self, 1000);
    assert_between(judge(&self), 0, 0.01);
    double relevances[2];
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cb_policy_field(self.host.policy, i, NULL, NULL, &relevances[i]));
    }
    assert_close(relevances[0] + relevances[1], 1, 1e-12);
    player_free(&self.host);
}

static void a_merged_policy_is_one_that_learned_every_round(void) {
    static const char *const cases[][2] = {{"linucb", "adapt=off"}, {"ekucb", ""}, {"trust", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        note_case("%s %s", cases[i][0], cases[i][1]);
        shop sender = open_shop(make_policy(cases[i][0],
                                            i < 2 ? make_catalogue() : make_box(CB_RECORD, 1, 0, 1),
                                            "%s", cases[i][1]),
                                MANY);
        play(&sender, 20);
        cb_policy *base = NULL;
        assert_ok(cb_policy_clone(sender.host.policy, &base));
        play(&sender, 150);
        saved_bytes update = {malloc(1 << 17), 0};
        assert_ok(
            cb_policy_save_update(sender.host.policy, base, update.at, 1 << 17, &update.size));
        assert_ok(cb_policy_merge_update(base, update.at, update.size));
        shop receivers[] = {open_shop(base, MANY), open_shop(sender.host.policy, MANY)};
        assert_close(judge(&receivers[0]), judge(&receivers[1]), 1e-9);
        free(update.at);
        cb_decision_destroy(sender.host.decision);
        player_free(&receivers[0].host);
        player_free(&receivers[1].host);
    }
}

static void an_added_arm_is_played_and_a_retired_one_is_not(void) {
    shop self = open_shop(make_policy("ekucb", make_arms(CB_RECORD, ITEMS - 1), "seed=1"), FEW);
    play(&self, 100);
    assert_ok(cb_policy_add_arm(self.host.policy, NULL, 0, NULL));
    assert_ok(cb_policy_retire_arm(self.host.policy, 0));
    play(&self, 200);
    for (size_t round = 0; round < 20; round++) {
        meet(&self);
        assert_ok(cb_policy_exploit(self.host.policy, NULL, CB_RECORD, self.host.decision));
        assert_int_equal(cb_decision_arm(self.host.decision), self.visitor % 2 ? 3 : 1);
    }
    player_free(&self.host);
}

/* With full blocks on both sides, their cross would pass the limit of a linear model. */
static void linucb_learns_text_in_both_the_context_and_the_candidates(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    cb_policy *policy = make_policy("linucb", space, "seed=1");
    cb_decision *decision = make_decision(policy);
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    assert_ok(cb_record_add_text(record, "title", "red shoes"));
    assert_ok(cb_decision_offer_context(decision, record));
    assert_ok(cb_decision_offer_records(decision, (const cb_record *[]){record}, 1));
    for (size_t round = 0; round < 10; round++) {
        assert_ok(cb_policy_choose(policy, NULL, CB_RECORD, decision));
        assert_ok(cb_policy_learn(policy, decision, (double)(round % 2)));
    }
    assert_int_equal(cb_policy_rounds(policy), 10);
    cb_record_destroy(record);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(each_keeps_its_name_and_learns_a_category),
        case_test(play_resumes_exactly_across_a_rebuild),
        case_test(ids_are_learned_among_arms_candidates_and_in_a_box),
        case_test(trust_and_nbgd_learn_more_ids_than_they_have_columns),
        case_test(a_field_that_comes_after_the_queue_is_full_gets_spare_columns),
        case_test(a_merged_policy_is_one_that_learned_every_round),
        case_test(an_added_arm_is_played_and_a_retired_one_is_not),
        case_test(linucb_learns_text_in_both_the_context_and_the_candidates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
