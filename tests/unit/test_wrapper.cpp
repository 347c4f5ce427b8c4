// cbandit.hpp. Leaks and double frees show in the sanitizer build.
#include <cbandit.hpp>

#include <array>
#include <cmath>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <type_traits>

extern "C" {
#include <cmocka.h>
}

using namespace cbandit;

static_assert(std::is_nothrow_move_constructible_v<Policy> && !std::is_copy_assignable_v<Policy>);
static_assert(sizeof(Policy) == sizeof(void *));

template <typename Call> static bool throws(cb_status status, const char *text, Call call) {
    try {
        call();
    } catch (const Error &error) {
        return error.status() == status && std::strstr(error.what(), text) != nullptr;
    }
    return false;
}

static void failures_throw_the_status_and_the_message(void **) {
    Policy policy("linucb", Space::arms(2, 3));
    Decision decision(policy.space());
    assert_true(throws(CB_ERROR_OPTION, "lambda", [] { Options options("lamda=1"); }));
    assert_true(throws(CB_ERROR_ARGUMENT, "context_dim", [&] { policy.choose({1}, decision); }));
    assert_true(throws(CB_ERROR_FORMAT, "saved", [] { Policy::load(Bytes(64)); }));
    assert_true(throws(CB_ERROR_ARGUMENT, "same size", [] { Space::box(0, {0, 0}, {1}); }));
    assert_true(throws(CB_ERROR_ARGUMENT, "multiple", [] { Space::points(0, 2, {1, 2, 3}); }));
}

static void any_contiguous_values_serve_as_a_context(void **) {
    Decision decision(Space::arms(2, 3));
    const double plain[] = {0, 2};
    const std::array<double, 2> array{0, 2};
    const std::vector<double> vector{0, 2};
    decision.set_arm({0, 2}, 1);
    const Bytes expected = decision.save();
    for (Values context : {Values(plain), Values(array), Values(vector), Values(plain, 2)}) {
        decision.set_arm(context, 1);
        assert_true(decision.save() == expected);
    }
}

// One reward of 3 at x = 2 with a ridge of 2 gives the weight 6 / (4 + 2).
static void a_model_survives_moves_copies_and_files(void **) {
    Options options;
    options.set_word("adapt", "off");
    options.set_real("lambda", 2);
    options.set_integer("seed", 7);
    Policy first("linucb", Space::arms(1, 2), options);
    Decision decision(first.space()), late(first.space());
    decision.set_arm({2}, 1);
    late.load(decision.save());
    first.learn(late, 3);

    const char *path = "wrapper.model";
    first.save_file(path);
    std::vector<Policy> policies;
    policies.push_back(first.clone());
    policies.push_back(Policy::load(first.save()));
    policies.push_back(Policy::load_file(path));
    policies.push_back(std::move(first));
    assert_int_equal(std::remove(path), 0);
    for (const Policy &policy : policies) {
        policy.exploit({5}, decision);
        assert_int_equal(decision.arm(), 1);
        assert_float_equal(policy.predict(decision).mean, 5, 1e-6);
    }
    policies[0].merge(policies[1], &policies[2]);
    assert_int_equal(policies[0].rounds(), 1);
    policies[0].merge(policies[1]);
    assert_int_equal(policies[0].rounds(), 2);
}

static void offers_and_changes_of_arms_reach_the_policy(void **) {
    Policy policy("ekucb", Space::points(0, 1, {0, 1}));
    Decision decision(policy.space());
    assert_int_equal(policy.add_arm({2}), 2);
    decision.offer_arms({2});
    policy.choose({}, decision);
    assert_float_equal(decision.action()[0], 2, 0);
    decision.offer_actions({7}, 1);
    policy.choose({}, decision);
    assert_float_equal(decision.action()[0], 7, 0);
    policy.retire_arm(0);
    policy.retire_arm(2);
    decision.offer_all();
    policy.choose({}, decision);
    assert_int_equal(decision.arm(), 1);
}

static void a_payoff_a_range_and_a_start_reach_the_policy(void **) {
    Policy seller("auto", Space::price(0, 1, 100));
    Decision sale(seller.space());
    sale.offer_payoff(-50, 1);
    sale.offer_range({40}, {60});
    seller.choose({}, sale);
    assert_float_equal(sale.action()[0], 55, 5);
    Log sales(seller.space());
    sale.set_probability(0.1, CB_PROBABILITY_DENSITY);
    sales.add(sale, 1);
    assert_float_equal(Evaluation::of_smoothed(sales, seller, 1).effective_size(), 1, 1e-6);

    Space box = Space::box(0, {0}, {10});
    box.set_start({2});
    box.set_scale({0.1});
    Policy tuner("auto", box);
    Decision gains(box);
    gains.offer_baseline_action({3});
    tuner.choose({}, gains);
    const double *baseline = nullptr;
    cb_decision_baseline(gains.get(), &baseline);
    assert_float_equal(*baseline, 3, 0);
    assert_float_equal(gains.action()[0], 3, 0.01); // the baseline moves the start
}

static void a_log_trains_and_judges_a_policy(void **) {
    const Space space = Space::arms(1, 2);
    Decision decision(space);
    Log log(space);
    decision.offer_baseline(0);
    for (size_t arm : {0U, 1U, 0U, 1U}) {
        decision.set_arm({1}, arm);
        decision.set_probability(0.5);
        log.add(decision, static_cast<double>(arm));
    }
    Policy policy("linucb", space, "adapt=off");
    policy.learn(log);
    assert_int_equal(policy.rounds(), log.size());

    const Evaluation greedy = Evaluation::of_policy(log, policy, CB_TARGET_GREEDY);
    assert_float_equal(greedy.estimate(CB_ESTIMATOR_IPS).value, 1, 1e-6);
    assert_float_equal(greedy.effective_size(), 2, 1e-6);
    assert_non_null(greedy.warning());
    const Evaluation uniform = Evaluation::of_uniform(log, space);
    assert_float_equal(uniform.estimate(CB_ESTIMATOR_IPS).value, 0.5, 1e-6);
    const Evaluation given = Evaluation::of_probabilities(log, {0.75, 0.25, 0.75, 0.25});
    assert_float_equal(given.estimate(CB_ESTIMATOR_IPS).value, 0.25, 1e-6);
    assert_int_equal(Evaluation::of_policy(log, policy, CB_TARGET_LEARNING).rounds_learned(), 2);
    const Evaluation rule = Evaluation::of_baseline(log, space);
    assert_float_equal(Evaluation::of_arm(log, space, 1).difference(rule, CB_ESTIMATOR_IPS).value,
                       1, 1e-6);
    assert_float_equal(Evaluation::of_logger(log).difference(rule, CB_ESTIMATOR_IPS).value, 0.5,
                       1e-6);
}

static void a_service_learns_by_id_and_returns_routine_refusals(void **) {
    const Policy policy("linucb", Space::arms(1, 2));
    Service service(policy, "timeout=5");
    Decision decision(policy.space());
    service.choose("a", 0, {1}, decision);
    service.choose("b", 0, {2}, decision);
    assert_int_equal(service.reward("a", 1), CB_OK);
    service.step(5);
    service.sync();
    assert_int_equal(service.reward("b", 1), CB_ERROR_EXPIRED_ID);
    assert_int_equal(service.policy().rounds(), 2);
    assert_float_equal(service.counter("mean_reward"), 0.5, 1e-6);

    service.choose("c", 5, {1}, decision);
    assert_int_equal(service.cancel("c"), CB_OK);
    assert_int_equal(service.cancel("c"), CB_ERROR_EXPIRED_ID);
    service.deploy(policy);
    assert_int_equal(service.policy().rounds(), 0);
    service.roll_back();
    assert_int_equal(service.policy().rounds(), 2);
}

static void records_rank_a_slate_and_name_their_fields(void **) {
    Policy policy("auto", Space::points(CB_RECORD, CB_RECORD), "forget=0.9 clock=host");
    std::vector<Record> items(3);
    for (size_t i = 0; i < items.size(); i++) {
        items[i].add_category("item", std::to_string(i));
    }
    Record visitor;
    visitor.set_number("age", 30).set_vector("place", {1, 2}).add_text("query", "red shoes");
    std::vector<Decision> slate;
    slate.emplace_back(policy.space());
    slate.emplace_back(policy.space());
    slate[0].offer_records(items.data(), items.size());
    slate[0].offer_context(visitor);
    for (int round = 0; round < 60; round++) {
        policy.choose_top(offered_context(), slate);
        for (Decision &place : slate) {
            place.set_weight(2);
            policy.learn(place, place.arm() == 2 ? 1 : 0);
        }
    }
    policy.advance_clock(1);
    assert_int_equal(slate[0].arm(), 2);
    assert_int_equal(slate[1].position(), 1);
    slate[1].offer_records({items[0].get(), items[2].get()});
    policy.choose_record(visitor.clear(), slate[1]);
    slate[1].set_position(4);
    assert_int_equal(slate[1].arm(), 1);
    assert_int_equal(slate[1].position(), 4);
    const Field last = policy.fields().at(3);
    assert_true(last.name == "item" && last.of_candidates && last.relevance > 0.25);
}

static void labels_and_spelt_categories_reach_the_library(void **) {
    Policy policy("auto", Space::arms(CB_RECORD, 2));
    policy.set_label(1, "coupon");
    const Policy loaded = Policy::load(policy.save());
    assert_true(loaded.label(0).empty() && loaded.label(1) == "coupon");
    assert_int_equal(loaded.arm_of("coupon"), 1);
    std::string message;
    try {
        (void)loaded.arm_of("gift");
    } catch (const Error &error) {
        message = error.what();
    }
    assert_string_equal(message.c_str(), "no arm has the label \"gift\"");
    Service service(loaded);
    assert_int_equal(service.add_arm("gift"), 2);
    assert_int_equal(service.policy().arm_of("gift"), 2);
    Decision typed(policy.space()), spelt(policy.space());
    typed.offer_context(Record().add_integer("store", 3).add_boolean("member", true));
    spelt.offer_context(Record().add_category("store", "3").add_category("member", "true"));
    typed.set_arm(offered_context(), 0);
    spelt.set_arm(offered_context(), 0);
    assert_true(typed.save() == spelt.save());
}

static void knobs_limits_and_known_values_reach_the_library(void **) {
    Space space = Space::knobs(0);
    space.add_choice("codec", {"lz", "zip"})
        .add_choice("mode", std::vector<std::string>{"fast"})
        .add_levels("window", {4, 16})
        .add_integer("level", 1, 9)
        .add_real("share", 0, 1)
        .set_condition("level", "codec", "zip");
    Decision setting(space);
    setting.set_action({}, {0, 0, 16, 3, 0.5});
    assert_true(setting.action()[2] == 16 && std::isnan(setting.action()[3]));

    Policy policy("auto", Space::arms(0, 2));
    policy.set_limit("spend", 2);
    policy.set_limit("late", 0.5);
    Decision decision(policy.space());
    decision.offer_known("spend", {1, 3});
    decision.offer_known_reward({0, -1});
    decision.set_arm({}, 1);
    decision.set_outcome("late", 1);
    policy.learn(decision, 0);
    Service service(policy);
    service.set_limit("spend", 4);
    assert_int_equal(service.set_outcome("none", "late", 1), CB_ERROR_UNKNOWN_ID);
    const std::vector<Limit> limits = service.policy().limits();
    assert_true(limits.at(0).outcome == "spend" && limits[0].most == 4 && limits[0].mean == 3);
    assert_true(limits.at(1).mean == 1);
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(failures_throw_the_status_and_the_message),
        cmocka_unit_test(any_contiguous_values_serve_as_a_context),
        cmocka_unit_test(a_model_survives_moves_copies_and_files),
        cmocka_unit_test(offers_and_changes_of_arms_reach_the_policy),
        cmocka_unit_test(a_payoff_a_range_and_a_start_reach_the_policy),
        cmocka_unit_test(a_log_trains_and_judges_a_policy),
        cmocka_unit_test(records_rank_a_slate_and_name_their_fields),
        cmocka_unit_test(a_service_learns_by_id_and_returns_routine_refusals),
        cmocka_unit_test(labels_and_spelt_categories_reach_the_library),
        cmocka_unit_test(knobs_limits_and_known_values_reach_the_library),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
