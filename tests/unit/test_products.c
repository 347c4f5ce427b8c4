/* Many products that sell quantities, each at prices from its own ladder. */
#include <inttypes.h>

#include "support/audience.h"
#include "support/stream.h"

enum { PRODUCTS = 120, WEEKS = 50, RUNGS = 7 };

/* A price of so many costs sells level * (markup / 1.5)^-elasticity. */
typedef struct product {
    double cost, level, elasticity;
} product;

static double markup_at(size_t rung) {
    return 1.15 * pow(1.14, (double)rung);
}

static double units_at(const product *own, size_t rung) {
    return own->level * pow(markup_at(rung) / 1.5, -own->elasticity);
}

static double profit_at(const product *own, size_t rung) {
    return units_at(own, rung) * own->cost * (markup_at(rung) - 1);
}

static double draw_count(double mean, cbi_random *random) {
    double count = -1;
    for (double time = 0; time < mean; count++) {
        time -= log(1 - cbi_random_uniform(random));
    }
    return count;
}

/* Returns the rung. A season that the policy is not told of moves all sales. */
static size_t sell(player *self, const product *own, size_t index, size_t week) {
    double ladder[RUNGS];
    for (size_t rung = 0; rung < RUNGS; rung++) {
        ladder[rung] = own->cost * markup_at(rung);
    }
    cb_record *record = make_record();
    add_numbered(record, "product", index);
    assert_ok(cb_decision_offer_payoff(self->decision, -own->cost, 1));
    assert_ok(cb_decision_offer_actions(self->decision, ladder, RUNGS, 1));
    assert_ok(cb_policy_choose_record(self->policy, record, self->decision));
    cb_record_destroy(record);
    size_t rung = cb_decision_arm(self->decision);
    double season = exp(0.3 * sin((double)week / 8 + (double)(index % 5)));
    learn(self,
          draw_count(season * units_at(own, rung), &self->random) * (ladder[rung] - own->cost));
    return rung;
}

/* Of the later weeks: 0 for the best single markup, and 1 for each product's own. */
static double play_shop(uint64_t seed) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(CB_RECORD, 5, 200, &space));
    player self = {make_policy("auto", space, "seed=%" PRIu64, seed), .random = make_random(seed)};
    self.decision = make_decision(self.policy);
    product products[PRODUCTS];
    double earned = 0, best = 0, at_rung[RUNGS] = {0}, single = 0;
    for (size_t i = 0; i < PRODUCTS; i++) {
        products[i].cost = 8 * pow(7, cbi_random_uniform(&self.random));
        products[i].level = 30 * exp(0.7 * cbi_random_normal(&self.random));
        products[i].elasticity = 1 + 2 * exp(0.5 * cbi_random_normal(&self.random));
        double most = 0;
        for (size_t rung = 0; rung < RUNGS; rung++) {
            most = fmax(most, profit_at(&products[i], rung));
            single = fmax(single, at_rung[rung] += profit_at(&products[i], rung));
        }
        best += most;
    }
    for (size_t week = 0; week < WEEKS; week++) {
        for (size_t i = 0; i < PRODUCTS; i++) {
            size_t rung = sell(&self, &products[i], i, week);
            earned += week >= WEEKS - 20 ? profit_at(&products[i], rung) / 20 : 0;
        }
    }
    cb_decision_destroy(self.decision);
    cb_policy_destroy(self.policy);
    return (earned - single) / (best - single);
}

static void each_product_finds_its_own_markup(void) {
    for (uint64_t run = 0; run < 3; run++) {
        note_case("run %" PRIu64, run);
        assert_between(play_shop(100 * test_seed() + run), 0.5, 1);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {case_test(each_product_finds_its_own_markup)};
    read_test_arguments(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
