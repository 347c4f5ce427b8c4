/* Arms' labels, and the spelling of whole numbers and booleans as categories. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "support/player.h"

static void labels_are_found_both_ways_in_every_copy(void **state) {
    (void)state;
    enum { ARMS = 300 };
    cb_policy *copies[3] = {make_policy("linucb", make_arms(1, ARMS), "seed=1")};
    char label[32];
    for (size_t arm = ARMS - 1; arm > 0; arm--) {
        (void)snprintf(label, sizeof label, "café %zu", arm);
        assert_ok(cb_policy_set_label(copies[0], arm, label));
    }
    saved_bytes saved = save_policy(copies[0]);
    assert_ok(cb_policy_load(saved.at, saved.size, &copies[1]));
    assert_ok(cb_policy_create("auto", cb_policy_space(copies[1]), NULL, &copies[2]));
    for (size_t i = 0; i < COUNT(copies); i++) {
        const cb_space *space = cb_policy_space(copies[i]);
        for (size_t arm = 1; arm < ARMS; arm++) {
            (void)snprintf(label, sizeof label, "café %zu", arm);
            assert_string_equal(cb_space_label(space, arm), label);
            assert_int_equal(cb_space_find_label(space, label), arm);
        }
        assert_null(cb_space_label(space, 0));
        assert_null(cb_space_label(space, SIZE_MAX));
        assert_int_equal(cb_space_find_label(space, "café 0"), SIZE_MAX);
        assert_int_equal(cb_space_find_label(space, NULL), SIZE_MAX);
        cb_policy_destroy(copies[i]);
    }
    assert_null(cb_space_label(NULL, 0));
    free(saved.at);
}

static void a_label_names_one_arm_for_good(void **state) {
    (void)state;
    cb_policy *policy = make_policy("auto", make_arms(1, 2), "seed=1");
    assert_int_equal(cb_space_find_label(cb_policy_space(policy), "red"), SIZE_MAX);
    assert_ok(cb_policy_set_label(policy, 0, "red"));
    saved_bytes before = save_policy(policy);
    assert_ok(cb_policy_set_label(policy, 0, "red"));
    assert_refused(cb_policy_set_label(policy, 1, "red"), CB_ERROR_ARGUMENT, "that of arm 0");
    assert_refused(cb_policy_set_label(policy, 0, "blue"), CB_ERROR_ARGUMENT, "\"red\"");
    assert_refused(cb_policy_set_label(policy, 2, "blue"), CB_ERROR_ARGUMENT, "has 2 arms");
    assert_refused(cb_policy_set_label(policy, 1, ""), CB_ERROR_ARGUMENT, "length");
    assert_refused(cb_policy_set_label(policy, 1, "a\xff"), CB_ERROR_ARGUMENT, "UTF-8 at byte 1");
    assert_refused(cb_policy_set_label(policy, 1, NULL), CB_ERROR_ARGUMENT, "label is NULL");
    assert_same_bytes(save_policy(policy), before);
    assert_ok(cb_policy_add_arm(policy, NULL, 0, NULL));
    assert_ok(cb_policy_set_label(policy, 2, "blue"));
    assert_int_equal(cb_space_find_label(cb_policy_space(policy), "blue"), 2);
    free(before.at);
    cb_policy_destroy(policy);
}

static void a_service_adds_an_arm_with_its_label_or_not_at_all(void **state) {
    (void)state;
    cb_policy *policy = make_policy("auto", make_arms(1, 1), "seed=1"), *served = NULL;
    cb_service *service = NULL;
    size_t arm = 0;
    assert_ok(cb_service_open(policy, NULL, NULL, &service));
    assert_ok(cb_service_add_labelled_arm(service, "red", NULL, 0, &arm));
    assert_refused(cb_service_add_labelled_arm(service, "red", NULL, 0, &arm), CB_ERROR_ARGUMENT,
                   "that of arm 1");
    assert_ok(cb_service_policy(service, &served));
    assert_int_equal(cb_space_arm_count(cb_policy_space(served)), 2);
    assert_string_equal(cb_space_label(cb_policy_space(served), arm), "red");
    cb_service_destroy(service);
    cb_policy_destroy(served);
    cb_policy_destroy(policy);
}

static unsigned char *find_text(saved_bytes saved, const char *text) {
    for (size_t at = 0; at + strlen(text) <= saved.size; at++) {
        if (memcmp((unsigned char *)saved.at + at, text, strlen(text)) == 0) {
            return (unsigned char *)saved.at + at;
        }
    }
    return NULL;
}

static void only_a_policy_with_labels_saves_their_section_and_it_is_checked(void **state) {
    (void)state;
    cb_policy *policy = make_policy("linucb", make_arms(1, 2), "seed=1"), *loaded = NULL;
    saved_bytes bare = save_policy(policy);
    assert_null(find_text(bare, "labels"));
    assert_ok(cb_policy_set_label(policy, 0, "offer 1"));
    assert_ok(cb_policy_set_label(policy, 1, "offer 2"));
    saved_bytes saved = save_policy(policy);
    unsigned char *bytes = (unsigned char *)saved.at, *second = find_text(saved, "offer 2");
    assert_non_null(second);
    memcpy(second, "offer 1", sizeof "offer 1" - 1);
    uLong sum = crc32(0, bytes, (uInt)saved.size - 4);
    for (size_t i = 0; i < 4; i++) {
        bytes[saved.size - 4 + i] = (unsigned char)(sum >> 8 * i);
    }
    assert_refused(cb_policy_load(bytes, saved.size, &loaded), CB_ERROR_FORMAT, "offer 1");
    free(bare.at);
    free(saved.at);
    cb_policy_destroy(policy);
}

static void whole_numbers_and_booleans_have_one_spelling(void **state) {
    (void)state;
    const char *const spellings[] = {"3", "-9223372036854775808", "true", "false"};
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    assert_ok(cb_record_add_integer(record, "tags", 3));
    assert_ok(cb_record_add_integer(record, "tags", INT64_MIN));
    assert_ok(cb_record_add_boolean(record, "tags", -2));
    assert_ok(cb_record_add_boolean(record, "tags", 0));
    for (size_t i = 0; i < COUNT(spellings); i++) {
        size_t count = 0;
        assert_ok(cb_record_add_category(record, "tags", spellings[i]));
        assert_ok(cb_record_field(record, 0, NULL, NULL, &count, NULL, NULL));
        assert_int_equal(count, COUNT(spellings));
    }
    cb_record_destroy(record);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_are_found_both_ways_in_every_copy),
        cmocka_unit_test(a_label_names_one_arm_for_good),
        cmocka_unit_test(a_service_adds_an_arm_with_its_label_or_not_at_all),
        cmocka_unit_test(only_a_policy_with_labels_saves_their_section_and_it_is_checked),
        cmocka_unit_test(whole_numbers_and_booleans_have_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
