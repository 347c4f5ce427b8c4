/* Judging policies on logs whose contexts and candidates are records. */
#include <string.h>

#include "support/check.h"

enum { ITEMS = 4, ON_OFFER = 3, ROUNDS = 2000 };

static const char *const names[ITEMS] = {"tea", "coffee", "cocoa", "water"};

/* A visitor clicks on the item of their own taste alone. One item is out of stock in each round,
 * so that a candidate's index says little of the item. */
typedef struct shop {
    cb_space *space;
    cb_decision *decision;
    cb_record *visitors[ITEMS], *items[ITEMS];
} shop;

static int open_shop(void **state) {
    static shop self;
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &self.space));
    assert_ok(cb_decision_create(self.space, &self.decision));
    for (size_t i = 0; i < ITEMS; i++) {
        assert_ok(cb_record_create(&self.visitors[i]));
        assert_ok(cb_record_add_category(self.visitors[i], "taste", names[i]));
        assert_ok(cb_record_create(&self.items[i]));
        assert_ok(cb_record_add_category(self.items[i], "item", names[i]));
    }
    *state = &self;
    return 0;
}

static int close_shop(void **state) {
    shop *self = *state;
    for (size_t i = 0; i < ITEMS; i++) {
        cb_record_destroy(self->visitors[i]);
        cb_record_destroy(self->items[i]);
    }
    cb_decision_destroy(self->decision);
    cb_space_destroy(self->space);
    return 0;
}

/* The logger shows the visitor's taste, if it is in stock, half of the time, and otherwise any. */
static cb_log *make_log(shop *self, bool has_probabilities, uint64_t seed) {
    cb_log *log = NULL;
    assert_ok(cb_log_create(self->space, &log));
    cbi_random random = make_random(seed);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t taste = round % ITEMS, first = cbi_random_below(&random, ITEMS);
        const cb_record *stock[ON_OFFER];
        for (size_t i = 0; i < ON_OFFER; i++) {
            stock[i] = self->items[(first + i) % ITEMS];
        }
        size_t liked = (taste + ITEMS - first) % ITEMS;
        double skill = liked < ON_OFFER ? 0.5 : 0;
        size_t arm =
            cbi_random_uniform(&random) < skill ? liked : cbi_random_below(&random, ON_OFFER);
        assert_ok(cb_decision_offer_context(self->decision, self->visitors[taste]));
        assert_ok(cb_decision_offer_records(self->decision, stock, ON_OFFER));
        assert_ok(cb_decision_set_arm(self->decision, NULL, CB_RECORD, arm));
        if (has_probabilities) {
            double chance = (1 - skill) / ON_OFFER + (arm == liked ? skill : 0);
            assert_ok(cb_decision_set_probability(self->decision, chance, CB_PROBABILITY_EXACT));
        }
        assert_ok(cb_log_add(log, self->decision, arm == liked));
    }
    return log;
}

/* Also destroys the evaluation. */
static void assert_estimates(cb_evaluation *evaluation, double low, double high) {
    for (int i = CB_ESTIMATOR_IPS; i <= CB_ESTIMATOR_DOUBLY_ROBUST; i++) {
        double value;
        assert_ok(cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, &value, NULL, NULL));
        assert_between(value, low, high);
    }
    cb_evaluation_destroy(evaluation);
}

/* The logger earns 0.5, uniform play 0.25 and the best policy 0.75. */
static void policies_are_judged_on_records_with_probabilities_or_without(void **state) {
    shop *self = *state;
    cb_policy *fresh = NULL, *trained = NULL;
    assert_ok(cb_policy_create("auto", self->space, NULL, &fresh));
    assert_ok(cb_policy_clone(fresh, &trained));
    cb_log *log = make_log(self, false, 0);
    assert_ok(cb_policy_learn_batch(trained, log));
    for (int has_probabilities = 0; has_probabilities <= 1; has_probabilities++) {
        cb_log_destroy(log);
        log = make_log(self, has_probabilities, 1);
        cb_evaluation *evaluation = NULL;
        assert_ok(cb_evaluate_uniform(log, self->space, &evaluation));
        assert_int_equal(cb_evaluation_warning(evaluation) == NULL, has_probabilities);
        assert_estimates(evaluation, 0.22, 0.28);
        assert_ok(cb_evaluate_policy(log, trained, CB_TARGET_GREEDY, &evaluation));
        assert_estimates(evaluation, 0.7, 0.8);
        assert_ok(cb_evaluate_policy(log, trained, CB_TARGET_EXPLORING, &evaluation));
        assert_estimates(evaluation, 0.65, 0.8);
        assert_ok(cb_evaluate_policy(log, fresh, CB_TARGET_LEARNING, &evaluation));
        assert_estimates(evaluation, 0.55, 0.78);
    }
    cb_log_destroy(log);
    cb_policy_destroy(trained);
    cb_policy_destroy(fresh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(policies_are_judged_on_records_with_probabilities_or_without),
    };
    return cmocka_run_group_tests(tests, open_shop, close_shop);
}
