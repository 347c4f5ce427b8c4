/* Jobs on which a default can get stuck, or learn the wrong thing. None sets an option but the
 * seed. */
#include <inttypes.h>
#include <stdio.h>

#include "support/audience.h"
#include "support/box.h"
#include "support/stream.h"

static cb_policy *make_default(cb_space *space, uint64_t run) {
    return make_policy("auto", space, "seed=%" PRIu64, 100 * test_seed() + run);
}

static player start_run(cb_space *space, uint64_t run) {
    return make_player(make_default(space, run), 100 * test_seed() + run);
}

static size_t exploit(player *self) {
    assert_ok(cb_policy_exploit(self->policy, self->context, self->context_dim, self->decision));
    return cb_decision_arm(self->decision);
}

/* ---- Logs ---- */

/* The first segment's best action is 30, and the second's 70. Returns what exploiting earns in the
 * first, which has 6,000 of the log's 36,000 rounds. */
static double earn_after_log(bool sells, bool is_sorted) {
    cb_space *space = sells ? NULL : make_box(2, 1, 10, 100);
    assert_ok(space ? CB_OK : cb_space_create_price(2, 10, 100, &space));
    player self = start_run(space, 0);
    double earned = 0;
    for (size_t round = 0; round < 36100; round++) {
        bool is_logged = round < 36000;
        player_draw_context(&self);
        self.context[0] = is_logged && (is_sorted ? round >= 6000 : round % 6 > 0);
        double action = is_logged ? 10 + 90 * cbi_random_uniform(&self.random)
                                  : exploit_at(self.policy, self.context);
        double gap = action - 30 - 40 * self.context[0];
        double chance = sells ? 1 / (1 + exp((gap - 6) / 3)) : 0.8 * exp(-gap * gap / 400);
        double paid = sells ? action : 1;
        if (is_logged) {
            assert_ok(cb_decision_set_action(self.decision, self.context, 2, &action, 1));
            learn(&self, paid * happens(&self, chance));
        } else {
            earned += paid * chance;
        }
    }
    player_free(&self);
    return earned;
}

static void a_price_and_a_box_keep_a_segment_that_the_log_left_long_ago(void) {
    for (int sells = 0; sells < 2; sells++) {
        note_case("%s", sells ? "a price" : "a box");
        assert_between(earn_after_log(sells, true) / earn_after_log(sells, false), 0.95, INFINITY);
    }
}

enum { CLICK_ROWS = 30000 };

/* The arm of the first column's third is clicked with chance 0.2, and the others with 0.1. The log
 * has the clicks, the rest, or both; and none in its last so many rows. */
static void add_clicks(cb_log *log, player *self, int wanted, size_t unrewarded) {
    self->random = make_random(test_seed());
    for (size_t row = 0; row < CLICK_ROWS; row++) {
        player_pick(self);
        bool is_best = cb_decision_arm(self->decision) == (size_t)(ARMS * self->context[0]);
        bool is_click = happens(self, is_best ? 0.2 : 0.1) && row + unrewarded < CLICK_ROWS;
        assert_ok(cb_decision_set_probability(self->decision, 1.0 / ARMS, CB_PROBABILITY_EXACT));
        assert_ok(wanted < 0 || is_click == wanted ? cb_log_add(log, self->decision, is_click)
                                                   : CB_OK);
    }
}

static double share_after_clicks(bool clicks_first, size_t unrewarded) {
    player self = start_run(make_arms(COLUMNS, ARMS), 0);
    cb_log *log = NULL;
    assert_ok(cb_log_create(cb_policy_space(self.policy), &log));
    add_clicks(log, &self, clicks_first ? 1 : -1, unrewarded);
    if (clicks_first) {
        add_clicks(log, &self, 0, unrewarded);
    }
    assert_ok(cb_policy_learn_batch(self.policy, log));
    double share = 0;
    for (size_t i = 0; i < 2000; i++) {
        player_draw_context(&self);
        share += (exploit(&self) == (size_t)(ARMS * self.context[0])) / 2000.0;
    }
    cb_log_destroy(log);
    player_free(&self);
    return share;
}

static void a_log_whose_last_rewards_are_missing_still_teaches(void) {
    assert_between(share_after_clicks(false, 1000), 0.9, 1.01);
}

static void a_log_with_its_clicks_first_teaches_as_a_shuffled_one(void) {
    assert_between(share_after_clicks(true, 0), share_after_clicks(false, 0) - 0.05, 1.01);
}

static void two_contexts_by_three_arms_logged_once_give_each_its_winner(void) {
    for (size_t run = 0; run < 6; run++) {
        const size_t winners[] = {run % ARMS, (run + 1 + run / ARMS) % ARMS};
        note_case("winners %zu and %zu", winners[0], winners[1]);
        player self = start_run(make_arms(1, ARMS), run);
        for (size_t row = 0; row < 6; row++) {
            self.context[0] = row >= ARMS;
            assert_ok(cb_decision_set_arm(self.decision, self.context, 1, row % ARMS));
            learn(&self, row % ARMS == winners[row / ARMS]);
        }
        assert_ok(cb_policy_refit_due(self.policy) ? cb_policy_refit(self.policy) : CB_OK);
        for (size_t i = 0; i < 2; i++) {
            self.context[0] = (double)i;
            assert_int_equal(exploit(&self), winners[i]);
        }
        player_free(&self);
    }
}

static void columns_that_say_nothing_cost_nothing_among_894_arms(void) {
    enum { MANY = 894, ROWS = 60000, PROBES = 200 };
    static double rates[MANY], sums[MANY], counts[MANY];
    player self = start_run(make_arms(4, MANY), 0);
    for (size_t arm = 0; arm < MANY; arm++) {
        rates[arm] = 1 / (1 + exp(1.6 - 0.5 * cbi_random_normal(&self.random)));
    }
    for (size_t row = 0; row < ROWS; row++) {
        player_pick(&self);
        size_t arm = cb_decision_arm(self.decision);
        bool is_click = happens(&self, rates[arm]);
        learn(&self, is_click);
        sums[arm] += is_click;
        counts[arm]++;
    }
    /* One arm is a matter of luck, so plain means are judged by their top five. */
    double of_means = 0, earned = 0;
    for (size_t rank = 0; rank < 5; rank++) {
        size_t top = 0;
        for (size_t arm = 0; arm < MANY; arm++) {
            top = sums[arm] * counts[top] > sums[top] * counts[arm] ? arm : top;
        }
        of_means += rates[top] / 5;
        sums[top] = 0;
        for (size_t i = 0; i < PROBES; i++) {
            player_draw_context(&self);
            earned += rates[exploit(&self)] / (5 * PROBES);
        }
        assert_ok(cb_policy_retire_arm(self.policy, cb_decision_arm(self.decision)));
    }
    assert_between(earned, 0.92 * of_means, 1);
    player_free(&self);
}

/* ---- Rewards ---- */

/* The other arm always pays 1.2. */
static void a_rare_jackpot_is_evidence(void) {
    player self = start_run(make_arms(0, 2), 0);
    for (size_t round = 0; round < 400; round++) {
        assert_ok(cb_decision_set_arm(self.decision, NULL, 0, round % 2));
        learn(&self, round % 2 == 0 ? 1.2 : round % 100 == 51 ? 50 : 1);
    }
    double mean = NAN, width = NAN;
    assert_ok(cb_policy_predict(self.policy, self.decision, &mean, &width));
    assert_close(mean, 1.98, width);
    size_t tries = 0;
    for (size_t round = 0; round < 200; round++) {
        bool is_tried = choose(&self) == 1;
        tries += is_tried;
        learn(&self, !is_tried ? 1.2 : tries % 50 == 25 ? 50 : 1);
    }
    assert_in_range(tries, 50, 200);
    player_free(&self);
}

/* The end of an outage could pass for another world. */
static void an_outage_erases_the_model_in_no_seed(void) {
    for (uint64_t run = 0; run < 12; run++) {
        note_case("run %" PRIu64, run);
        player self = start_run(make_arms(COLUMNS, ARMS), run);
        double right = 0;
        for (size_t round = 0; round < 9300; round++) {
            player_draw_context(&self);
            bool is_best = choose(&self) == (size_t)(ARMS * self.context[0]);
            learn(&self, (round < 8000 || round >= 9000) && happens(&self, is_best ? 0.3 : 0.1));
        }
        for (size_t i = 0; i < 200; i++) {
            player_draw_context(&self);
            right += exploit(&self) == (size_t)(ARMS * self.context[0]);
        }
        assert_between(right / 200, 0.8, 1);
        player_free(&self);
    }
}

static void one_freak_among_clicks_does_not_wreck_play(void) {
    player self = start_run(make_arms(0, 2), 0);
    size_t wasted = 0;
    for (size_t round = 0; round < 4000; round++) {
        size_t arm = round == 1000 ? 1 : choose(&self);
        assert_ok(round == 1000 ? cb_decision_set_arm(self.decision, NULL, 0, arm) : CB_OK);
        learn(&self, round == 1000 ? 1e4 : happens(&self, arm ? 0.2 : 0.5));
        wasted += round > 1000 ? arm : 0;
    }
    assert_in_range(wasted, 0, 300);
    player_free(&self);
}

static void times_that_a_size_multiplies_are_learned_on_their_own_scale(void) {
    const double factors[] = {1.5, 3, 1, 2, 1.2};
    player self = start_run(make_arms(1, COUNT(factors)), 0);
    double wrong = 0;
    for (size_t round = 0; round < 6000; round++) {
        self.context[0] = exp(2 * cbi_random_normal(&self.random));
        double factor = factors[choose(&self)];
        learn(&self, -factor * self.context[0] * exp(0.1 * cbi_random_normal(&self.random)));
        wrong += round >= 5000 && factor > 1;
    }
    assert_between(wrong / 1000, 0, 0.02);
    player_free(&self);
}

static void a_price_follows_a_willingness_to_pay_that_doubles(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(2, 5, 200, &space));
    player self = start_run(space, 0);
    double earned = 0, most = 0;
    for (size_t round = 0; round < 20000; round++) {
        player_choose(&self);
        double limit = (round < 10000 ? 20 : 40) * exp(0.6 * self.context[0]);
        double price = cb_decision_action(self.decision)[0];
        double chance = 1 / (1 + pow(price / limit, 1 / 0.15));
        learn(&self, price * happens(&self, chance));
        earned += round >= 19000 ? price * chance : 0;
        most += round >= 19000 ? 0.85 * limit * pow(0.15 / 0.85, 0.15) : 0;
    }
    assert_between(earned / most, 0.95, 1);
    player_free(&self);
}

/* ---- Exploration ---- */

/* Marsaglia and Tsang (2000), for a shape of at least 1. */
static double draw_gamma(cbi_random *random, double shape) {
    for (;;) {
        double d = shape - 1.0 / 3, x = cbi_random_normal(random), v = pow(1 + x / sqrt(9 * d), 3);
        if (v > 0 && log(cbi_random_uniform(random)) < x * x / 2 + d * (1 - v + log(v))) {
            return d * v;
        }
    }
}

enum { CLOSE_ARMS = 3, CLOSE_RUNS = 200 };

static double regret_on_close_arms(uint64_t run, bool by_thompson) {
    player self = start_run(make_arms(0, CLOSE_ARMS), run);
    double counts[CLOSE_ARMS][2] = {{0}}, regret = 0;
    for (size_t round = 0; round < 2000; round++) {
        size_t arm = by_thompson ? 0 : choose(&self);
        double highest = 0;
        for (size_t i = 0; by_thompson && i < CLOSE_ARMS; i++) {
            double odds = draw_gamma(&self.random, 1 + counts[i][1]) /
                          draw_gamma(&self.random, 1 + counts[i][0]);
            arm = odds > highest ? i : arm;
            highest = fmax(highest, odds);
        }
        double gap = 0.05 * (double)((arm + run) % CLOSE_ARMS);
        bool is_click = happens(&self, 0.3 - gap);
        counts[arm][is_click]++;
        regret += gap;
        assert_ok(by_thompson ? CB_OK : cb_policy_learn(self.policy, self.decision, is_click));
    }
    player_free(&self);
    return regret;
}

static double high_regret(bool by_thompson) {
    double highest[CLOSE_RUNS / 20] = {0};
    for (uint64_t run = 0; run < CLOSE_RUNS; run++) {
        double regret = regret_on_close_arms(run, by_thompson);
        for (size_t i = 0; i < COUNT(highest); i++) {
            double lower = fmin(regret, highest[i]);
            highest[i] = fmax(regret, highest[i]);
            regret = lower;
        }
    }
    return highest[COUNT(highest) - 1];
}

static void the_worst_runs_in_twenty_on_close_arms_are_near_those_of_thompson_sampling(void) {
    assert_between(high_regret(false) / high_regret(true), 0, 1.5);
}

static double regret_on_ten_actions(bool as_points) {
    player self = start_run((as_points ? make_unit_grid : make_arms)(COLUMNS, 10), 0);
    double regret = 0;
    for (size_t round = 0; round < 4000; round++) {
        player_draw_context(&self);
        const double *x = self.context;
        double gap = ((double)choose(&self) + 0.5) / 10 - x[2];
        learn(&self, 20 * x[0] * x[1] + 5 * sin(6 * x[0]) - 2 * gap * gap +
                         0.3 * cbi_random_normal(&self.random));
        regret += 2 * gap * gap;
    }
    player_free(&self);
    return regret;
}

static void points_do_no_worse_than_arms_under_a_context_that_dwarfs_them(void) {
    assert_between(regret_on_ten_actions(true), 0, regret_on_ten_actions(false));
}

/* ---- Records ---- */

enum { MOST_ITEMS = 20, STRETCH = 500 };

typedef struct catalogue {
    cb_policy *policy;
    cb_decision *decision;
    cb_record *visitor, *items[MOST_ITEMS];
    size_t item_count;
    cbi_random random;
} catalogue;

/* With no items, so many arms. */
static catalogue open_catalogue(size_t items, size_t arms, uint64_t run) {
    cb_policy *policy =
        make_default(items > 0 ? make_stage(ON_CANDIDATES) : make_arms(CB_RECORD, arms), run);
    catalogue self = {policy, make_decision(policy), make_record(), .item_count = items,
                      .random = make_random(100 * test_seed() + run)};
    for (size_t i = 0; i < items; i++) {
        self.items[i] = make_record();
        add_numbered(self.items[i], "item", i);
    }
    return self;
}

static void close_catalogue(catalogue *self) {
    for (size_t i = 0; i < self->item_count; i++) {
        cb_record_destroy(self->items[i]);
    }
    cb_record_destroy(self->visitor);
    cb_decision_destroy(self->decision);
    cb_policy_destroy(self->policy);
}

static void offer_items(catalogue *self) {
    assert_ok(cb_decision_offer_records(self->decision, (const cb_record *const *)self->items,
                                        self->item_count));
}

/* Plays the visitor and clears it. The wanted arm is clicked with the first chance, and any other
 * with the second. */
static bool serve_visitor(catalogue *self, size_t wanted, double high, double low) {
    assert_ok(cb_policy_choose_record(self->policy, self->visitor, self->decision));
    bool is_right = cb_decision_arm(self->decision) == wanted;
    assert_ok(cb_policy_learn(self->policy, self->decision,
                              cbi_random_uniform(&self->random) < (is_right ? high : low)));
    assert_ok(cb_record_clear(self->visitor));
    return is_right;
}

/* Until an item that has most of a stretch of rounds is the best one, or past the limit. */
static size_t rounds_to_find(catalogue *self, size_t best, double rate, size_t former,
                             size_t limit) {
    size_t rounds = 0;
    for (size_t plays = 0; plays < STRETCH / 2 && rounds <= limit; rounds += STRETCH) {
        plays = 0;
        for (size_t i = 0; i < STRETCH; i++) {
            assert_ok(cb_policy_choose_record(self->policy, self->visitor, self->decision));
            size_t item = cb_decision_arm(self->decision);
            double chance = item == best ? rate : item == former ? 0.3 : 0.1;
            assert_ok(cb_policy_learn(self->policy, self->decision,
                                      cbi_random_uniform(&self->random) < chance));
            plays += item == best;
        }
    }
    return rounds;
}

static void the_best_of_twenty_ids_is_found_in_every_seed_and_so_is_its_successor(void) {
    for (size_t run = 0; run < 20; run++) {
        note_case("run %zu", run);
        catalogue self = open_catalogue(MOST_ITEMS, 0, run);
        offer_items(&self);
        assert_in_range(rounds_to_find(&self, run, 0.3, SIZE_MAX, 30000), 0, 30000);
        if (run < 3) {
            note_case("run %zu, once another is best", run);
            for (size_t i = 0; i < 6; i++) {
                rounds_to_find(&self, run, 0.3, SIZE_MAX, 0);
            }
            assert_in_range(rounds_to_find(&self, run + 7, 0.6, run, 80000), 0, 80000);
        }
        close_catalogue(&self);
    }
}

static void returning_users_are_learned_in_every_seed_after_200_rewards_of_0(void) {
    for (size_t run = 0; run < 20; run++) {
        note_case("run %zu", run);
        catalogue self = open_catalogue(0, 4, run);
        size_t round = 0, right = 0;
        for (; round < 20000 && right < STRETCH * 7 / 10; round++) {
            size_t user = cbi_random_below(&self.random, 100);
            add_numbered(self.visitor, "user", user);
            right = round % STRETCH == 0 ? 0 : right;
            right += serve_visitor(&self, user % 4, round < 200 ? 0 : 0.7, round < 200 ? 0 : 0.1);
        }
        assert_in_range(round, 0, 19999);
        close_catalogue(&self);
    }
}

/* Each of the visitor's first two values is a taste for another of the item's values, so that the
 * dot product of the two says nothing. Returns the mean reward of the last rounds. */
static double earn_with_vectors(size_t length, uint64_t run) {
    enum { OFFERED = 6, ROUNDS = 2500 };
    catalogue self = open_catalogue(OFFERED, 0, run);
    double vectors[1 + OFFERED][64], earned = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i <= OFFERED; i++) {
            cb_record *record = i < OFFERED ? self.items[i] : self.visitor;
            for (size_t j = 0; j < length; j++) {
                vectors[i][j] = 2 * cbi_random_uniform(&self.random) - 1;
            }
            assert_ok(cb_record_clear(record));
            assert_ok(
                cb_record_set_vector(record, i < OFFERED ? "look" : "taste", vectors[i], length));
        }
        offer_items(&self);
        assert_ok(cb_policy_choose_record(self.policy, self.visitor, self.decision));
        const double *look = vectors[cb_decision_arm(self.decision)], *taste = vectors[OFFERED];
        double mean = taste[0] * look[5] - taste[1] * look[9];
        assert_ok(cb_policy_learn(self.policy, self.decision,
                                  mean + 0.1 * cbi_random_normal(&self.random)));
        earned += round >= ROUNDS - STRETCH ? mean / STRETCH : 0;
    }
    close_catalogue(&self);
    return earned;
}

/* The best candidate earns 0.55. More values take longer to learn. */
static void vectors_on_both_sides_are_crossed_at_any_size(void) {
    const size_t lengths[] = {12, 32, 33, 48};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        note_case("%zu values", lengths[i]);
        double earned = earn_with_vectors(lengths[i], 0) + earn_with_vectors(lengths[i], 1);
        assert_between(earned / 2, lengths[i] > 40 ? 0.2 : 0.25, 1);
    }
}

static double share_by_age(catalogue *self) {
    double share = 0;
    for (size_t round = 0; round < 600; round++) {
        double age = 20 + 60 * cbi_random_uniform(&self->random);
        assert_ok(cb_record_set_number(self->visitor, "age", age));
        share += serve_visitor(self, age > 50, 1, 0) * (round >= 400) / 200.0;
    }
    return share;
}

static void a_field_that_first_came_as_a_category_is_then_used_as_a_number(void) {
    catalogue self = open_catalogue(0, 2, 0);
    assert_ok(cb_record_add_category(self.visitor, "age", "unknown"));
    serve_visitor(&self, 0, 1, 0);
    assert_ok(cb_record_set_vector(self.visitor, "age", (double[]){1, 2}, 2));
    serve_visitor(&self, 0, 1, 0);
    cb_policy *saved = self.policy;
    self.policy = through_bytes(saved);
    cb_policy_destroy(saved);
    assert_between(share_by_age(&self), 0.9, 1.01);
    close_catalogue(&self);
}

static void stray_field_names_give_way_to_a_real_one(void) {
    catalogue self = open_catalogue(0, 2, 0);
    for (size_t i = 0; i < CB_MAX_FIELDS; i++) {
        char name[24];
        (void)snprintf(name, sizeof name, "stray %zu", i);
        assert_ok(i % 2 ? cb_record_set_number(self.visitor, name, 1)
                        : cb_record_add_category(self.visitor, name, "x"));
        if (i % 16 == 15) {
            serve_visitor(&self, cbi_random_below(&self.random, 2), 1, 0);
        }
    }
    assert_between(share_by_age(&self), 0.9, 1.01);
    assert_in_range(cb_policy_field_count(self.policy), 1, CB_MAX_FIELDS);
    close_catalogue(&self);
}

/* One word of five tells the arm, and no sentence comes twice. */
static void thai_is_learned_with_or_without_zero_width_spaces(void) {
    static const char *const topics[] = {"พัสดุ", "บัตรเครดิต", "รหัสผ่าน"};
    static const char *const fillers[] = {"สวัสดี", "ครับ",  "ช่วย", "หน่อย", "ของฉัน", "วันนี้",
                                          "ปัญหา", "อยาก", "ถาม", "เรื่อง", "ขอบคุณ", "ด่วน"};
    for (size_t i = 0; i < 2; i++) {
        note_case("%s", i ? "with them" : "without");
        catalogue self = open_catalogue(0, COUNT(topics), 0);
        double share = 0;
        for (size_t round = 0; round < 700; round++) {
            size_t topic = cbi_random_below(&self.random, COUNT(topics)), length = 0;
            char text[256];
            for (size_t k = 0; k < 5; k++) {
                const char *filler = fillers[cbi_random_below(&self.random, COUNT(fillers))];
                length +=
                    (size_t)snprintf(text + length, sizeof text - length, "%s%s",
                                     k == round % 5 ? topics[topic] : filler, i ? "\u200b" : "");
            }
            assert_ok(cb_record_add_text(self.visitor, "message", text));
            share += serve_visitor(&self, topic, 1, 0) * (round >= 500) / 200.0;
        }
        assert_between(share, 0.9, 1.01);
        close_catalogue(&self);
    }
}

/* ---- Options ---- */

/* Twenty rounds leave 29% of the past under a discount of 0.94, and nothing under one of 0.5. */
static void a_price_and_a_box_forget_as_fast_as_they_are_told(void) {
    for (int sells = 0; sells < 2; sells++) {
        note_case("%s", sells ? "a price" : "a box");
        cb_space *space = sells ? NULL : make_box(0, 1, 0.5, 2);
        assert_ok(space ? CB_OK : cb_space_create_price(0, 0.5, 2, &space));
        player self = make_player(make_policy("auto", space, "forget=0.5"), 1);
        double mean = NAN;
        for (size_t round = 0; round < 220; round++) {
            assert_ok(cb_decision_set_action(self.decision, NULL, 0, &(double){1}, 1));
            learn(&self, round < 200 ? 5 + (double)(round % 3) : (double)(round % 3));
        }
        assert_ok(cb_policy_predict(self.policy, self.decision, &mean, NULL));
        assert_close(mean, 1, 0.9);
        player_free(&self);
    }
}

static void an_option_of_another_algorithm_is_refused_and_never_invented(void) {
    cb_space *space = make_arms(1, 2);
    cb_options *options = make_options("kernel=matern32");
    cb_policy *policy = NULL;
    assert_refused(cb_policy_create("auto", space, options, &policy), CB_ERROR_OPTION, "ekucb");
    policy = make_default(make_box(1, 1, 0, 1), 0);
    assert_refused(cb_policy_get_real(policy, "lambda", &(double){0}), CB_ERROR_OPTION, "lambda");
    cb_policy_destroy(policy);
    cb_options_destroy(options);
    cb_space_destroy(space);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        case_test(a_price_and_a_box_keep_a_segment_that_the_log_left_long_ago),
        case_test(a_log_whose_last_rewards_are_missing_still_teaches),
        case_test(a_log_with_its_clicks_first_teaches_as_a_shuffled_one),
        case_test(two_contexts_by_three_arms_logged_once_give_each_its_winner),
        case_test(columns_that_say_nothing_cost_nothing_among_894_arms),
        case_test(a_rare_jackpot_is_evidence),
        case_test(an_outage_erases_the_model_in_no_seed),
        case_test(one_freak_among_clicks_does_not_wreck_play),
        case_test(times_that_a_size_multiplies_are_learned_on_their_own_scale),
        case_test(a_price_follows_a_willingness_to_pay_that_doubles),
        case_test(the_worst_runs_in_twenty_on_close_arms_are_near_those_of_thompson_sampling),
        case_test(points_do_no_worse_than_arms_under_a_context_that_dwarfs_them),
        case_test(the_best_of_twenty_ids_is_found_in_every_seed_and_so_is_its_successor),
        case_test(returning_users_are_learned_in_every_seed_after_200_rewards_of_0),
        case_test(vectors_on_both_sides_are_crossed_at_any_size),
        case_test(a_field_that_first_came_as_a_category_is_then_used_as_a_number),
        case_test(stray_field_names_give_way_to_a_real_one),
        case_test(thai_is_learned_with_or_without_zero_width_spaces),
        case_test(a_price_and_a_box_forget_as_fast_as_they_are_told),
        case_test(an_option_of_another_algorithm_is_refused_and_never_invented),
    };
    read_test_arguments(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
