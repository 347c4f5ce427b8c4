/* Records, and what decisions and logs keep of a round. */
#include <stdio.h>
#include <stdlib.h>

#include "core/log.h"
#include "core/record.h"
#include "features/sparse_features.h"
#include "support/check.h"

static cb_record *text_record(const char *text) {
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    assert_ok(cb_record_add_text(record, "query", text));
    return record;
}

static bool same_words(const uint64_t *a, const uint64_t *b) {
    return a[0] == b[0] && memcmp(a, b, a[0] * sizeof *a) == 0;
}

static bool same_text(const char *a, const char *b) {
    cb_record *left = text_record(a), *right = text_record(b);
    bool same = same_words(left->words, right->words);
    cb_record_destroy(left);
    cb_record_destroy(right);
    return same;
}

static void the_order_of_fields_tags_and_words_is_irrelevant(void **state) {
    (void)state;
    cb_record *a = text_record("red shoes"), *b = text_record("cheap shoes");
    assert_ok(cb_record_add_category(a, "tag", "x"));
    assert_ok(cb_record_set_number(a, "age", 1));
    assert_ok(cb_record_add_category(a, "tag", "y"));
    assert_ok(cb_record_add_text(a, "query", "cheap red"));
    assert_ok(cb_record_set_number(a, "age", 2));
    assert_ok(cb_record_set_number(b, "age", 2));
    assert_ok(cb_record_add_category(b, "tag", "y"));
    assert_ok(cb_record_add_text(b, "query", "red"));
    assert_false(same_words(a->words, b->words));
    assert_ok(cb_record_add_category(b, "tag", "x"));
    assert_ok(cb_record_add_category(b, "tag", "y"));
    assert_true(same_words(a->words, b->words));
    assert_true(cbi_record_is_sound(a->words, a->words[0]));
    cb_record_destroy(a);
    cb_record_destroy(b);
}

static void text_is_folded_and_split_into_words(void **state) {
    (void)state;
    assert_true(same_text("Straße, CAFÉ!", "cafe\xcc\x81 strasse"));
    assert_true(same_text("ΟΔΟΣ ﬁn ＡＢ１", "οδος fin ab1"));
    assert_true(same_text("東京x", "京 x 東"));
    assert_false(same_text("café", "cafe"));
    assert_false(same_text("ab", "a b"));
}

static void canonically_equal_spellings_are_one_word(void **state) {
    (void)state;
    assert_true(same_text("vi\u1ec7t", "vie\u0302\u0323t"));
    assert_true(same_text("vi\u1ec7t", "vi\u00ea\u0323t"));
    assert_true(same_text("\u1fb4", "\u03b1\u0345\u0301"));
    assert_true(same_text("\u0e1b\u0e39\u0e48", "\u0e1b\u0e48\u0e39"));
    assert_true(same_text("ガス", "カ\u3099ス"));
    assert_true(same_text("ガス", "ｶﾞｽ"));
    assert_false(same_text("a\u0301\u0302", "a\u0302\u0301"));
    assert_false(same_text("ガス", "カズ"));
}

static bool has_word(const char *text, const char *word) {
    cb_record *record = text_record(text);
    const uint64_t *hashes = NULL;
    size_t count = 0;
    bool is_found = false;
    assert_ok(cb_record_field(record, 0, NULL, NULL, &count, NULL, &hashes));
    for (size_t i = 0; i < count; i++) {
        is_found |= hashes[i] == cbi_hash(word, strlen(word));
    }
    cb_record_destroy(record);
    return is_found;
}

/* Models of release 1.1 know the whole runs, and the kana and their marks alone. */
static void text_with_no_spaces_gives_its_parts_and_still_its_whole(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"ราคาถูก", "ราคาถูก"},
        {"ราคาถูก", "ถูก"},
        {"ราคา\u200bถูก", "ราคาถูก"},
        {"ราคา\u200bถูก", "ราคา"},
        {"ราคา\u200bถูก", "คาถ"},
        {"iPhoneราคา", "iphone"},
        {"iPhoneราคา", "iphoneราคา"},
        {"ສະບາຍດີ", "ບາຍ"},
        {"ភាសាខ្មែរ", "ភាស"},
        {"မြန်မာ", "မြန"},
        {"red\u200bshoes", "shoes"},
        {"red\u200bshoes", "redshoes"},
        {"ガス", "カ"},
        {"ガス", "\u3099"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(has_word(cases[i][0], cases[i][1]));
    }
    assert_false(has_word("ราคา ถูก", "คาถ"));
    assert_false(has_word("shoes ราคา", "sho"));
}

/* Saved models hold these values. The first is xxHash's published one for no bytes, the next two
 * are from its shared library, and the rest follow from the formula of cbi_value_key. */
static void hashes_never_change(void **state) {
    (void)state;
    assert_true(cbi_hash("", 0) == UINT64_C(0x2d06800538d394c2));
    cb_record *record = text_record("ÉA");
    assert_true(record->words[1] == UINT64_C(0xd30ff090d9292bc1));
    assert_true(record->words[4] == UINT64_C(0x5d37adc4f1083146));
    assert_true(record->words[4] == cbi_hash("e\xcc\x81\x61", 4));

    cbi_feature features[2];
    cbi_group groups[2];
    cbi_feature_list list = {features, groups, .count = 0};
    cbi_list_features(&(cbi_schema){0}, &(cbi_source){.record = record->words}, &list);
    assert_true(features[0].key == UINT64_C(0xe393516c56564d5));
    assert_true(groups[1].key == UINT64_C(0x776fd696c4ffd646));
    assert_true(features[1].key == UINT64_C(0x5fe9aa2aa11c3c99));
    cb_record_destroy(record);
}

static void bad_values_are_refused_by_name_and_change_nothing(void **state) {
    (void)state;
    cb_record *record = text_record("a"), *twin = text_record("a");
    assert_refused(cb_record_set_number(record, "age", INFINITY), CB_ERROR_ARGUMENT, "\"age\"");
    assert_refused(cb_record_set_vector(record, "v", (double[]){1, -INFINITY}, 2),
                   CB_ERROR_ARGUMENT, "\"v\"");
    assert_refused(cb_record_add_text(record, "query", "good \xc3("), CB_ERROR_ARGUMENT,
                   "\"query\": the text is not valid UTF-8 at byte 5");
    assert_refused(cb_record_add_text(record, "other", "\xed\xa0\x80"), CB_ERROR_ARGUMENT, "UTF-8");
    assert_refused(cb_record_set_number(record, "query", 1), CB_ERROR_ARGUMENT, "it is text");
    assert_refused(cb_record_add_category(record, "", "x"), CB_ERROR_ARGUMENT, "name");
    assert_refused(cb_record_add_category(record, "id", NULL), CB_ERROR_ARGUMENT, "NULL");
    assert_true(same_words(record->words, twin->words));
    cb_record_destroy(record);
    cb_record_destroy(twin);
}

static void limits_are_refused(void **state) {
    (void)state;
    cb_record *record = text_record("");
    char *text = calloc(CB_MAX_RECORD_BYTES + 2, 1), name[16];
    double *zeros = calloc(CB_MAX_DIM, sizeof *zeros);
    memset(text, 'a', CB_MAX_RECORD_BYTES + 1);
    assert_refused(cb_record_add_text(record, "query", text), CB_ERROR_LIMIT, "length");
    assert_refused(cb_record_set_number(record, text, 1), CB_ERROR_LIMIT, "length");
    assert_ok(cb_record_set_vector(record, "a", zeros, CB_MAX_DIM));
    assert_refused(cb_record_set_vector(record, "b", zeros, CB_MAX_DIM), CB_ERROR_LIMIT, "bytes");
    assert_ok(cb_record_clear(record));
    for (int i = 0; i < CB_MAX_FIELDS; i++) {
        (void)snprintf(name, sizeof name, "%d", i);
        assert_ok(cb_record_set_number(record, name, i));
    }
    assert_refused(cb_record_set_number(record, "more", 0), CB_ERROR_LIMIT, "fields");
    assert_ok(cb_record_set_number(record, "7", 0));
    free(text);
    free(zeros);
    cb_record_destroy(record);
}

static void saved_decisions_and_logs_keep_the_record_the_offer_and_the_position(void **state) {
    (void)state;
    cb_space *space = NULL;
    cb_decision *decision = NULL, *loaded = NULL;
    cb_log *log = NULL;
    cb_record *a = text_record("a"), *b = text_record("b c");
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    assert_ok(cb_decision_create(space, &decision));
    assert_ok(cb_decision_create(space, &loaded));
    assert_ok(cb_log_create(space, &log));
    assert_refused(cb_decision_set_arm(decision, NULL, CB_RECORD, 0), CB_ERROR_ARGUMENT, "records");
    assert_ok(cb_decision_offer_context(decision, a));
    assert_ok(cb_decision_offer_records(decision, (const cb_record *[]){a, b}, 2));
    assert_refused(cb_decision_set_arm(decision, NULL, CB_RECORD, 2), CB_ERROR_ARGUMENT, "2 cand");
    assert_ok(cb_decision_set_arm(decision, NULL, CB_RECORD, 1));
    assert_ok(cb_decision_set_position(decision, 3));
    for (int later = 0; later < 3; later++) {
        assert_ok(cb_decision_offer_context(decision, b));
        assert_ok(cb_decision_offer_records(decision, (const cb_record *[]){b}, 1));
    }

    unsigned char bytes[1024];
    size_t size = 0;
    assert_ok(cb_decision_save(decision, bytes, sizeof bytes, &size));
    assert_ok(cb_decision_load(loaded, bytes, size));
    assert_ok(cb_log_add(log, loaded, 1));
    cb_decision_destroy(loaded);
    assert_ok(cb_decision_set_arm(decision, NULL, CB_RECORD, 0));
    assert_int_equal(cb_decision_position(decision), 0);
    assert_ok(cbi_log_restore(log, 0, decision));
    assert_int_equal(cb_decision_position(decision), 3);
    assert_int_equal(cb_decision_arm(decision), 1);
    assert_int_equal(cbi_decision_offered(decision)->count, 2);
    assert_true(same_words(cbi_snapshot_record(cbi_decision_offered(decision), 1), b->words));
    assert_true(same_words(cbi_snapshot_record(decision->record.current, 0), a->words));
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    cb_space_destroy(space);
    cb_record_destroy(a);
    cb_record_destroy(b);
}

static void a_slate_of_arms_has_positions_and_keeps_its_whole_offer(void **state) {
    (void)state;
    cb_policy *policy = make_policy("auto", make_arms(0, 9), "seed=1");
    cb_decision *slate[] = {make_decision(policy), make_decision(policy)};
    const size_t arms[] = {7, 2, 5};
    unsigned char bytes[1024];
    size_t size = 0;
    assert_ok(cb_decision_offer_arms(slate[0], arms, 3));
    assert_ok(cb_policy_choose_top(policy, NULL, 0, slate, 2));
    assert_int_equal(cb_decision_position(slate[0]), 0);
    assert_ok(cb_decision_save(slate[1], bytes, sizeof bytes, &size));
    assert_ok(cb_decision_offer_arms(slate[0], (size_t[]){8}, 1));
    assert_ok(cb_decision_load(slate[0], bytes, size));
    assert_int_equal(cb_decision_position(slate[0]), 1);
    assert_memory_equal(slate[0]->round.offer->data, arms, sizeof arms);
    assert_ok(cb_policy_choose(policy, NULL, 0, slate[0]));
    assert_int_equal(cb_decision_arm(slate[0]), 8);
    cb_decision_destroy(slate[0]);
    cb_decision_destroy(slate[1]);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_of_fields_tags_and_words_is_irrelevant),
        cmocka_unit_test(text_is_folded_and_split_into_words),
        cmocka_unit_test(canonically_equal_spellings_are_one_word),
        cmocka_unit_test(text_with_no_spaces_gives_its_parts_and_still_its_whole),
        cmocka_unit_test(hashes_never_change),
        cmocka_unit_test(bad_values_are_refused_by_name_and_change_nothing),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(saved_decisions_and_logs_keep_the_record_the_offer_and_the_position),
        cmocka_unit_test(a_slate_of_arms_has_positions_and_keeps_its_whole_offer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
