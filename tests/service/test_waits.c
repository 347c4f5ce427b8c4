/* Rewards that come late, in parts or never, and clocks that go wrong. */
#include <stdio.h>
#include <stdlib.h>

#include "support/shop.h"

enum { ARMS = 3 };

typedef struct payment {
    double time, reward;
    size_t round;
} payment;

/* What is owed for the rounds so far, in no order. */
typedef struct accounts {
    payment *due;
    size_t count, round;
    double now;
    cbi_random random;
} accounts;

static void owe(accounts *self, double delay, double reward) {
    self->due[self->count++] = (payment){self->now + delay, reward, self->round};
}

static void pay_what_is_due(accounts *self, cb_service *service) {
    for (size_t i = self->count; i-- > 0;) {
        if (self->due[i].time <= self->now) {
            (void)cb_service_reward(service, id_of(self->due[i].round).text, self->due[i].reward);
            self->due[i] = self->due[--self->count];
        }
    }
}

typedef struct trade {
    const char *options;
    size_t rounds;
    double gap; /* between two rounds, on the host's clock */
    void (*answer)(accounts *self, size_t arm);
} trade;

/* Returns the arm's share of the last third of the rounds, over three seeds. */
static double late_share(trade kind, size_t arm) {
    enum { SEEDS = 3 };
    double plays = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        player self = make_player(make_policy("auto", make_arms(0, ARMS), "seed=%d", seed), 1);
        cb_service *service = make_service(self.policy, NULL, kind.options);
        accounts books = {calloc(2 * kind.rounds, sizeof(payment)),
                          .random = make_random((uint64_t)seed)};
        assert_non_null(books.due);
        for (; books.round < kind.rounds; books.round++) {
            books.now = kind.gap * (double)books.round;
            pay_what_is_due(&books, service);
            serve(service, &self, books.round, books.now);
            plays += 3 * books.round >= 2 * kind.rounds && cb_decision_arm(self.decision) == arm;
            kind.answer(&books, cb_decision_arm(self.decision));
            assert_ok(books.round % 10 ? CB_OK : cb_service_step(service, books.now));
        }
        assert_close(counter(service, "dropped"), 0, 0);
        free(books.due);
        cb_service_destroy(service);
        player_free(&self);
    }
    double share = 3 * plays / (double)(SEEDS * kind.rounds);
    print_message("arm %zu has %.3f of the late play\n", arm, share);
    return share;
}

static void time_a_job_or_crash(accounts *self, size_t arm) {
    double seconds = (1 + (double)arm) * (1 + cbi_random_uniform(&self->random));
    if (arm != 2) {
        owe(self, seconds, -seconds);
    }
}

static void an_action_whose_cost_never_comes_is_avoided(void) {
    assert_between(late_share((trade){"", 1800, 2, time_a_job_or_crash}, 2), 0, 0.05);
    assert_between(late_share((trade){"timeout=60", 900, 2, time_a_job_or_crash}, 2), 0, 0.05);
}

static void complain(accounts *self, size_t arm) {
    if (cbi_random_uniform(&self->random) < (arm == 2 ? 0.01 : 0.3)) {
        owe(self, 1, -1);
    }
}

static void an_action_that_draws_no_complaints_is_preferred(void) {
    assert_between(late_share((trade){"", 1800, 2, complain}, 2), 0.8, 1);
}

static void pay_the_best_late(accounts *self, size_t arm) {
    if (cbi_random_uniform(&self->random) < (arm == 2 ? 0.6 : 0.3)) {
        owe(self, arm == 2 ? 900 : 5, 1);
    }
}

static void with_no_timeout_a_best_arm_that_pays_fifteen_minutes_late_is_found(void) {
    assert_between(late_share((trade){"", 3000, 5, pay_the_best_late}, 2), 0.8, 1);
}

static void click_in_milliseconds(accounts *self, size_t arm) {
    if (cbi_random_uniform(&self->random) < (arm == 2 ? 0.4 : 0.1)) {
        owe(self, 2000 + 20000 * cbi_random_uniform(&self->random), 1);
    }
}

static void with_no_timeout_a_clock_in_milliseconds_serves_as_well(void) {
    assert_between(late_share((trade){"", 1500, 200, click_in_milliseconds}, 2), 0.8, 1);
}

/* The most clicked arm sells least. */
static void click_and_buy_days_later(accounts *self, size_t arm) {
    if (cbi_random_uniform(&self->random) < 0.6 - 0.1 * (double)arm) {
        owe(self, 5, 0.2);
        if (cbi_random_uniform(&self->random) < (arm == 2 ? 0.8 : 0.05)) {
            owe(self, -2 * 86400 * log1p(-cbi_random_uniform(&self->random)), 1);
        }
    }
}

static void purchases_are_learned_in_the_first_week_though_no_round_has_ended(void) {
    trade week = {"timeout=604800 rewards=sum", 2000, 300, click_and_buy_days_later};
    assert_between(late_share(week, 2), 0.8, 1);
}

static void the_parts_of_a_reward_are_combined_as_the_option_says(void) {
    const char *const rules[] = {"first", "sum", "max", "last"};
    const double parts[] = {-2, -1, -4}, totals[] = {-2, -7, -1, -4};
    for (size_t rule = 0; rule < COUNT(rules); rule++) {
        note_case("rewards=%s", rules[rule]);
        char options[64];
        (void)snprintf(options, sizeof options, "timeout=10 rewards=%s", rules[rule]);
        player self = make_tally();
        cb_service *service = make_service(self.policy, NULL, options);
        assert_ok(choose_for_tally(service, &self, 0, 0));
        for (size_t i = 0; i < COUNT(parts); i++) {
            assert_int_equal(cb_service_reward(service, "0", parts[i]),
                             rule == 0 && i > 0 ? CB_ERROR_REPEATED_ID : CB_OK);
            assert_ok(cb_service_step(service, (double)i));
        }
        assert_ok(cb_service_step(service, 10));
        assert_int_equal(cb_service_reward(service, "0", 100),
                         rule == 0 ? CB_ERROR_REPEATED_ID : CB_ERROR_EXPIRED_ID);
        assert_int_equal(rounds_learned(service), 1);
        assert_close(sum_learned(service, &self), totals[rule], 1e-9);
        cb_service_destroy(service);
        player_free(&self);
    }
}

static void a_cancelled_round_is_neither_learned_nor_logged(void) {
    player self = make_tally();
    cb_service *service =
        make_service(self.policy, HAVE_JOURNAL ? JOURNAL : NULL, "timeout=10 default_reward=1");
    for (size_t round = 0; round < 3; round++) {
        assert_ok(choose_for_tally(service, &self, round, 0));
    }
    assert_ok(cb_service_sync(service));
    assert_ok(cb_service_cancel(service, "1"));
    assert_ok(cb_service_reward(service, "2", 4));
    assert_refused(cb_service_reward(service, "1", 9), CB_ERROR_EXPIRED_ID, "cancelled");
    assert_refused(cb_service_cancel(service, "2"), CB_ERROR_REPEATED_ID, "already");
    assert_refused(cb_service_cancel(service, "3"), CB_ERROR_UNKNOWN_ID, "\"3\"");
    assert_ok(cb_service_step(service, 10));
    assert_true(rounds_learned(service) == 2 && counter(service, "cancelled") == 1);
    assert_close(sum_learned(service, &self), 5, 1e-9);
    cb_service_destroy(service);
    if (HAVE_JOURNAL) {
        cb_log *log = read_journal_log();
        assert_int_equal(cb_log_size(log), 2);
        cb_log_destroy(log);
    }
    player_free(&self);
}

enum { EARLIER = 800, QUEUED = 40 };

static const double epoch = 1.7e9;

/* A round a second. The rewards of the last few are still on their way. */
static cb_service *serve_until_the_upset(const player *self, const char *folder,
                                         const char *options) {
    cb_service *service = make_service(self->policy, folder, options);
    for (size_t round = 0; round < EARLIER; round++) {
        assert_ok(choose_for_tally(service, self, round, epoch + (double)round));
        assert_ok(round < QUEUED ? CB_OK
                                 : cb_service_reward(service, id_of(round - QUEUED).text, 1));
        assert_ok(round % 10 ? CB_OK : cb_service_step(service, epoch + (double)round));
    }
    return service;
}

static void assert_queued_rewards_count(cb_service *service, const player *self, double now) {
    for (size_t round = EARLIER - QUEUED; round < EARLIER; round++) {
        assert_ok(cb_service_step(service, now++));
        assert_ok(cb_service_reward(service, id_of(round).text, 1));
    }
    assert_ok(cb_service_step(service, now));
    assert_close(sum_learned(service, self), EARLIER, 1e-6);
}

static void one_time_in_milliseconds_among_seconds_ends_no_round(void) {
    for (int way = 0; way < 4; way++) {
        note_case("way %d", way);
        player self = make_tally();
        cb_service *service = serve_until_the_upset(&self, NULL, way / 2 ? "timeout=600" : "");
        double stray = 1000 * (epoch + EARLIER);
        assert_ok(way % 2 ? cb_service_step(service, stray)
                          : choose_for_tally(service, &self, EARLIER, stray));
        assert_queued_rewards_count(service, &self, epoch + EARLIER);
        assert_close(counter(service, "expired"), 0, 0);
        cb_service_destroy(service);
        player_free(&self);
    }
}

static void rewards_that_queued_during_an_outage_count(void) {
    for (int way = 0; way < 2 + 2 * HAVE_JOURNAL; way++) {
        note_case("way %d", way);
        player self = make_tally();
        bool restarts = way / 2;
        cb_service *service =
            serve_until_the_upset(&self, restarts ? JOURNAL : NULL, way % 2 ? "thread=on" : "");
        if (restarts) {
            cb_service_destroy(service);
            service = make_service(NULL, JOURNAL, way % 2 ? "thread=on" : "");
        }
        assert_ok(choose_for_tally(service, &self, EARLIER, epoch + EARLIER + 650));
        assert_queued_rewards_count(service, &self, epoch + EARLIER + 650);
        cb_service_destroy(service);
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(an_action_whose_cost_never_comes_is_avoided),
        case_test(an_action_that_draws_no_complaints_is_preferred),
        case_test(with_no_timeout_a_best_arm_that_pays_fifteen_minutes_late_is_found),
        case_test(with_no_timeout_a_clock_in_milliseconds_serves_as_well),
        case_test(purchases_are_learned_in_the_first_week_though_no_round_has_ended),
        case_test(the_parts_of_a_reward_are_combined_as_the_option_says),
        case_test(a_cancelled_round_is_neither_learned_nor_logged),
        case_test(one_time_in_milliseconds_among_seconds_ends_no_round),
        case_test(rewards_that_queued_during_an_outage_count),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
