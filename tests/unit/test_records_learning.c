/* What a policy over records learns. */
#include <string.h>

#include "support/audience.h"

static double relevance_of(const cb_policy *policy, const char *wanted) {
    for (size_t i = 0; i < cb_policy_field_count(policy); i++) {
        const char *name = NULL;
        double share = NAN;
        assert_ok(cb_policy_field(policy, i, &name, NULL, &share));
        if (strcmp(name, wanted) == 0) {
            return share;
        }
    }
    return NAN;
}

/* A fixed action earns 0.5, and the best fixed price at most 0.6. */
static void every_space_learns_from_every_kind_of_field_and_names_it(void) {
    for (stage where = 0; where < STAGES; where++) {
        for (clue telling = 0; telling < CLUES; telling++) {
            audience self = make_audience(where, telling, "");
            audience_play(&self, telling == BY_USER || telling == BY_QUERY ? 1200 : 500);
            bool is_range = where == IN_BOX || where == AT_PRICE;
            assert_between(audience_play(&self, 200),
                           where == AT_PRICE ? 0.61
                           : is_range        ? 0.7
                                             : 0.8,
                           1);
            for (clue other = 0; other < CLUES; other++) {
                assert_true(relevance_of(self.policy, clue_names[other]) <=
                            relevance_of(self.policy, clue_names[telling]));
            }
            assert_between(relevance_of(self.policy, clue_names[telling]), is_range ? 0.01 : 0.1,
                           1);
            audience_free(&self);
        }
    }
}

static void randomised_rules_learn_too_and_report_their_chances(void) {
    static const char *const rules[] = {"explore=thompson", "explore=squarecb", "floor=0.1"};
    for (size_t i = 0; i < 2 * COUNT(rules); i++) {
        audience self = make_audience(i % 2 ? ON_ARMS : ON_CANDIDATES, BY_COUNTRY, rules[i / 2]);
        size_t count = i % 2 ? WANTS : ITEMS;
        double chances[ITEMS], shares[ITEMS] = {0};
        audience_play(&self, 12);
        assert_ok(
            cb_policy_distribution(self.policy, NULL, CB_RECORD, self.decision, chances, count));
        for (size_t draw = 0; draw < 1000; draw++) {
            assert_ok(cb_policy_choose(self.policy, NULL, CB_RECORD, self.decision));
            shares[cb_decision_arm(self.decision)] += 0.001;
        }
        for (size_t arm = 0; arm < count; arm++) {
            assert_close(shares[arm], chances[arm], 0.06);
        }
        audience_play(&self, 300);
        assert_between(audience_play(&self, 200), 0.8, 1);
        audience_free(&self);
    }
}

/* The arm is the parity of two categories, which no sum of their effects can tell. */
static double mistakes_at_parity(bool as_records, bool with_id, size_t arms) {
    enum { VALUES = 4, COLUMNS = 2 * VALUES };
    cb_policy *policy =
        make_policy("auto", make_arms(as_records ? CB_RECORD : COLUMNS, arms), "seed=1");
    cb_decision *decision = make_decision(policy);
    cb_record *record = make_record();
    cbi_random random = make_random(2);
    double mistakes = 0;
    for (size_t round = 0; round < 1500; round++) {
        size_t a = cbi_random_below(&random, VALUES), b = cbi_random_below(&random, VALUES);
        double row[COLUMNS] = {0};
        row[a] = row[VALUES + b] = 1;
        assert_ok(cb_record_clear(record));
        add_numbered(record, "a", a);
        add_numbered(record, "b", b);
        if (with_id) {
            add_numbered(record, "visit", round);
        }
        assert_ok(as_records ? cb_policy_choose_record(policy, record, decision)
                             : cb_policy_choose(policy, row, COLUMNS, decision));
        bool is_right = cb_decision_arm(decision) == (a + b) % 2;
        assert_ok(cb_policy_learn(policy, decision, is_right));
        mistakes += !is_right;
    }
    cb_record_destroy(record);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return mistakes;
}

static void few_valued_categories_get_the_kernels_quality_even_beside_an_id(void **state) {
    (void)state;
    for (size_t arms = 2; arms <= 12; arms += 10) {
        double one_hot = mistakes_at_parity(false, false, arms);
        assert_between(mistakes_at_parity(true, false, arms), 0, 2 * one_hot + 30);
        assert_between(mistakes_at_parity(true, true, arms), 0, 2 * one_hot + 60);
    }
}

/* With a history of 50, the dense model can no longer be rebuilt when the field comes. */
static void a_field_may_come_late_and_its_absence_may_be_the_clue(void) {
    for (size_t i = 0; i < 6; i++) {
        audience self = make_audience(i % 2 ? ON_ARMS : ON_CANDIDATES, BY_COUNTRY, "history=50");
        double right = 0;
        for (size_t round = 0; round < 2500; round++) {
            size_t want = round < 500 ? 0 : cbi_random_below(&self.random, 2);
            assert_ok(cb_record_clear(self.visitor));
            assert_ok(
                cb_record_set_number(self.visitor, "noise", cbi_random_uniform(&self.random)));
            if (round >= 500 && i / 2 == 0) {
                add_numbered(self.visitor, "late", want);
            } else if (round >= 500) {
                double value =
                    1e6 + (i / 2 == 1 ? 10.0 * (double)want : 0) + cbi_random_uniform(&self.random);
                assert_ok(cb_record_set_number(self.visitor, "late",
                                               i / 2 == 2 && want == 0 ? NAN : value));
            }
            assert_ok(cb_policy_choose_record(self.policy, self.visitor, self.decision));
            bool is_right = cb_decision_arm(self.decision) % WANTS == want;
            assert_ok(cb_policy_learn(self.policy, self.decision, is_right));
            right += round >= 2300 && is_right;
        }
        note_case("case %zu", i);
        assert_between(right, 170, 200);
        audience_free(&self);
    }
}

static double mean_of_candidate(audience *self, const cb_record *candidate, size_t position) {
    cb_decision *probe = make_decision(self->policy);
    double mean = NAN;
    assert_ok(cb_decision_offer_context(probe, self->visitor));
    assert_ok(cb_decision_offer_records(probe, &candidate, 1));
    assert_ok(cb_decision_set_arm(probe, NULL, CB_RECORD, 0));
    assert_ok(cb_decision_set_position(probe, position));
    assert_ok(cb_policy_predict(self->policy, probe, &mean, NULL));
    cb_decision_destroy(probe);
    return mean;
}

static void teach(audience *self, const cb_record *candidate, double reward) {
    assert_ok(cb_decision_offer_context(self->decision, self->visitor));
    assert_ok(cb_decision_offer_records(self->decision, &candidate, 1));
    assert_ok(cb_decision_set_arm(self->decision, NULL, CB_RECORD, 0));
    assert_ok(cb_policy_learn(self->policy, self->decision, reward));
}

static void a_new_item_starts_from_similar_ones_and_then_from_its_own_rewards(void **state) {
    (void)state;
    audience self =
        make_audience(ON_CANDIDATES, BY_COUNTRY, "explore=squarecb squarecb_scale=0.01");
    audience_play(&self, 1500);
    cb_record *liked = make_record(), *unliked = make_record();
    add_numbered(liked, "item", 100);
    add_numbered(liked, "genre", self.want);
    add_numbered(unliked, "item", 101);
    add_numbered(unliked, "genre", (self.want + 2) % WANTS);
    assert_between(mean_of_candidate(&self, liked, 0) - mean_of_candidate(&self, unliked, 0), 0.4,
                   1.1);
    for (size_t i = 0; i < 100; i++) {
        teach(&self, liked, 0);
        teach(&self, self.items[self.want], 1);
    }
    assert_close(mean_of_candidate(&self, liked, 0), 0, 0.2);
    cb_record_destroy(liked);
    cb_record_destroy(unliked);
    audience_free(&self);
}

/* No word or vector comes twice, so only their agreement can be learned. */
static void a_query_finds_the_candidate_that_agrees_with_it(void) {
    for (int as_vectors = 0; as_vectors < 2; as_vectors++) {
        audience self = make_audience(ON_CANDIDATES, BY_QUERY, "");
        double right = 0;
        for (size_t round = 0; round < 600; round++) {
            size_t want = cbi_random_below(&self.random, ITEMS);
            for (size_t i = 0; i < ITEMS; i++) {
                double vector[40];
                fill_uniform(&self.random, vector, COUNT(vector));
                cb_record *records[] = {self.items[i], self.visitor};
                for (size_t k = 0; k < (i == want ? 2U : 1U); k++) {
                    assert_ok(cb_record_clear(records[k]));
                    if (as_vectors) {
                        assert_ok(cb_record_set_vector(records[k], "place", vector, COUNT(vector)));
                    } else {
                        add_numbered(records[k], k ? "asked" : "tag", round * ITEMS + i);
                    }
                }
            }
            assert_ok(cb_decision_offer_records(self.decision, (const cb_record *const *)self.items,
                                                ITEMS));
            assert_ok(cb_policy_choose_record(self.policy, self.visitor, self.decision));
            assert_ok(cb_policy_learn(self.policy, self.decision,
                                      cb_decision_arm(self.decision) == want));
            right += round >= 500 && cb_decision_arm(self.decision) == want;
        }
        assert_between(right, 95, 100);
        audience_free(&self);
    }
}

/* The log shows the better item low on three pages of four, where it earns less than the worse. */
static void a_position_is_not_held_against_the_item_shown_there(void) {
    for (size_t i = 0; i < 3; i++) {
        audience self = make_audience(i == 0 ? ON_CANDIDATES : ON_ARMS, BY_USER, "");
        const double appeal[] = {0.5, 0.75}, attention[] = {1, 0.3};
        for (size_t round = 0; round < 4000; round++) {
            size_t arm = round % 2, position = round / 2 % 4 == 0 ? 1 - arm : arm;
            assert_ok(cb_record_clear(self.visitor));
            add_numbered(self.visitor, "from", cbi_random_below(&self.random, i == 2 ? 100 : 2));
            assert_ok(cb_decision_offer_context(self.decision, self.visitor));
            assert_ok(cb_decision_set_arm(self.decision, NULL, CB_RECORD, arm));
            assert_ok(cb_decision_set_position(self.decision, position));
            bool clicks = cbi_random_uniform(&self.random) < appeal[arm] * attention[position];
            assert_ok(cb_policy_learn(self.policy, self.decision, clicks));
        }
        for (size_t k = 0; k < 4; k++) {
            double mean = NAN;
            note_case("case %zu, arm %zu at position %zu", i, k % 2, k / 2);
            assert_ok(cb_decision_set_arm(self.decision, NULL, CB_RECORD, k % 2));
            assert_ok(cb_decision_set_position(self.decision, k / 2));
            assert_ok(cb_policy_predict(self.policy, self.decision, &mean, NULL));
            assert_close(mean, appeal[k % 2] * attention[k / 2], 0.1);
        }
        audience_free(&self);
    }
}

static void a_slate_is_distinct_and_in_order_of_merit(void) {
    for (size_t i = 0; i < 2; i++) {
        audience self = make_audience(i ? ON_ARMS : ON_CANDIDATES, BY_COUNTRY, "");
        cb_decision *slate[] = {self.decision, make_decision(self.policy),
                                make_decision(self.policy)};
        double earned[3] = {0};
        for (size_t round = 0; round < 400; round++) {
            audience_draw(&self);
            assert_ok(cb_decision_offer_context(slate[0], self.visitor));
            assert_ok(cb_policy_choose_top(self.policy, NULL, CB_RECORD, slate, 3));
            for (size_t k = 3; k-- > 0;) {
                self.decision = slate[k];
                assert_int_equal(cb_decision_position(slate[k]), k);
                assert_int_not_equal(cb_decision_arm(slate[k]),
                                     cb_decision_arm(slate[(k + 1) % 3]));
                assert_ok(cb_policy_learn(self.policy, slate[k],
                                          (audience_reward(&self) + 0.5) / (1 + 0.3 * (double)k)));
                earned[k] += round >= 300 ? audience_reward(&self) / 100 : 0;
            }
        }
        assert_between(earned[0], 0.95, 1.001);
        assert_between(earned[2], 0, 0.6);
        cb_decision_destroy(slate[1]);
        cb_decision_destroy(slate[2]);
        audience_free(&self);
    }
}

static void neither_the_units_of_rewards_nor_a_wild_one_matter(void) {
    static const double units[] = {1e-20, 1, 1e30};
    for (size_t i = 0; i < 2 * COUNT(units); i++) {
        audience self = make_audience(i % 2 ? ON_ARMS : ON_CANDIDATES, BY_COUNTRY, "");
        double earned = 0;
        for (size_t round = 0; round < 600; round++) {
            audience_choose(&self);
            double reward = round == 300 ? 1e12 : 7 + audience_reward(&self);
            assert_ok(cb_policy_learn(self.policy, self.decision, units[i / 2] * reward));
            earned += round >= 400 ? audience_reward(&self) / 200 : 0;
        }
        assert_between(earned, 0.9, 1.001);
        audience_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(every_space_learns_from_every_kind_of_field_and_names_it),
        case_test(randomised_rules_learn_too_and_report_their_chances),
        cmocka_unit_test(few_valued_categories_get_the_kernels_quality_even_beside_an_id),
        case_test(a_field_may_come_late_and_its_absence_may_be_the_clue),
        cmocka_unit_test(a_new_item_starts_from_similar_ones_and_then_from_its_own_rewards),
        case_test(a_query_finds_the_candidate_that_agrees_with_it),
        case_test(a_position_is_not_held_against_the_item_shown_there),
        case_test(a_slate_is_distinct_and_in_order_of_merit),
        case_test(neither_the_units_of_rewards_nor_a_wild_one_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
