/* The counters that show a service's records to differ from those that its policy was trained on.
 */
#include "support/shop.h"

enum { SERVED = 50 };

typedef struct visit {
    const char *store_field, *stores[2];
    double unknown_fields, absent_fields, unknown_values; /* expected, a round */
} visit;

static void offer_visit(cb_decision *decision, const visit *kind, size_t round) {
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    assert_ok(cb_record_add_category(record, kind->store_field, kind->stores[round % 2]));
    assert_ok(cb_record_set_number(record, "age", (double)(round % 7)));
    assert_ok(cb_decision_offer_context(decision, record));
    cb_record_destroy(record);
}

static void unknown_and_absent_fields_and_unknown_values_are_each_counted(void) {
    const visit kinds[] = {{"store", {"3.0", "True"}, 0, 0, 0},
                           {"store", {"3", "true"}, 0, 0, 1},
                           {"stor", {"3.0", "True"}, 1, 1, 0}};
    cb_policy *policy = make_policy("auto", make_arms(CB_RECORD, 2), "seed=1");
    cb_decision *decision = make_decision(policy);
    for (size_t round = 0; round < 300; round++) {
        offer_visit(decision, kinds, round);
        assert_ok(cb_policy_choose(policy, NULL, CB_RECORD, decision));
        assert_ok(cb_policy_learn(policy, decision, cb_decision_arm(decision) == round % 2));
    }
    for (const visit *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
        note_case("%s=%s", kind->store_field, kind->stores[0]);
        cb_service *service = make_service(policy, NULL, "");
        for (size_t round = 0; round < SERVED; round++) {
            offer_visit(decision, kind, round);
            assert_ok(cb_service_choose(service, id_of(round).text, 0, NULL, CB_RECORD, decision));
        }
        assert_ok(cb_service_step(service, 0));
        assert_close(counter(service, "unknown_fields"), SERVED * kind->unknown_fields, 0);
        assert_close(counter(service, "absent_fields"), SERVED * kind->absent_fields, 0);
        assert_close(counter(service, "unknown_values"), SERVED * kind->unknown_values, 0);
        cb_service_destroy(service);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(unknown_and_absent_fields_and_unknown_values_are_each_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
