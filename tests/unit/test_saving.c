/* Policies to bytes and back. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "format/model.h"
#include "published/ucb/ucb.h"
#include "support/player.h"
#include "support/subjects.h"

enum { VERSION_AT = 8, LENGTH_AT = 16, HEAD = 24, TAIL = 4 };

static void restart(player *self) {
    saved_bytes saved = save_policy(self->policy);
    player_free(self);
    assert_ok(cb_policy_load(saved.at, saved.size, &self->policy));
    self->decision = make_decision(self->policy);
    assert_same_bytes(save_policy(self->policy), saved);
    free(saved.at);
}

static void five_hundred_rounds_a_restart_and_five_hundred_more_are_a_thousand_straight(void) {
    for (subject each = {0}; next_subject(&each);) {
        /* A round in a box searches all of it, and costs as much as dozens among arms. */
        size_t half = each.kind >= CB_SPACE_BOX && each.predicts ? 60 : 500;
        player straight = make_player(make_subject(&each, long_run_options(&each)), 1);
        player restarted = make_player(make_subject(&each, long_run_options(&each)), 1);
        assert_same_play(&straight, &restarted, half);
        restart(&restarted);
        assert_same_play(&straight, &restarted, half);
        player_free(&straight);
        player_free(&restarted);
    }
}

static void play_resumes_exactly_from_any_round(void) {
    for (subject each = {0}; next_variant(&each);) {
        player straight = make_player(make_subject(&each, ""), 2);
        player restarted = make_player(make_subject(&each, ""), 2);
        for (size_t t = 0; t < 50; t++) {
            restart(&restarted);
            assert_same_play(&straight, &restarted, 1);
        }
        player_free(&straight);
        player_free(&restarted);
    }
}

static void the_note_the_seed_and_changed_arms_are_saved(void) {
    for (subject each = {0}; next_discrete_subject(&each);) {
        player self = make_player(make_subject(&each, ""), 3);
        const double action = 0.4;
        assert_string_equal(cb_policy_note(self.policy), "");
        player_play(&self, 20);
        assert_ok(cb_policy_set_note(self.policy, "größe,\n%s"));
        assert_ok(cb_policy_reseed(self.policy, 77));
        assert_ok(cb_policy_retire_arm(self.policy, 1));
        assert_ok(cb_policy_add_arm(self.policy, &action, each.kind == CB_SPACE_POINTS, NULL));
        player copy = clone_player(&self);
        restart(&copy);
        assert_string_equal(cb_policy_note(copy.policy), "größe,\n%s");
        assert_string_equal(cb_policy_algorithm(copy.policy), each.algorithm);
        assert_int_equal(cb_policy_rounds(copy.policy), 20);
        assert_int_equal(cb_space_arm_count(cb_policy_space(copy.policy)), SUBJECT_ARMS + 1);
        assert_true(cb_space_is_retired(cb_policy_space(copy.policy), 1));
        assert_same_play(&self, &copy, 30);
        player_free(&copy);
        player_free(&self);
    }
}

static void a_clone_is_its_own_and_repeats_its_originals_draws_until_reseeded(void) {
    player original = make_player(make_policy("auto", make_arms(2, 50), "explore=squarecb"), 4);
    player clone = clone_player(&original);
    assert_same_play(&original, &clone, 5);
    assert_ok(cb_policy_reseed(clone.policy, 1));
    size_t agreeing = 0;
    for (size_t t = 0; t < 100; t++) {
        player_choose(&original);
        player_choose(&clone);
        agreeing += cb_decision_arm(original.decision) == cb_decision_arm(clone.decision);
    }
    assert_in_range(agreeing, 0, 60);
    saved_bytes before = save_policy(original.policy);
    player_play(&clone, 5);
    player_free(&clone);
    assert_same_bytes(save_policy(original.policy), before);
    free(before.at);
    player_free(&original);
}

static saved_bytes save_small_model(const subject *each) {
    player self = make_player(make_subject(each, ""), 5);
    player_play(&self, 6);
    saved_bytes saved = save_policy(self.policy);
    player_free(&self);
    return saved;
}

static void put_little_endian(unsigned char *at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (unsigned char)(value >> (8 * i));
    }
}

static void seal(saved_bytes saved) {
    put_little_endian(saved.at + LENGTH_AT, saved.size, 8);
    put_little_endian(saved.at + saved.size - TAIL, crc32_z(0, saved.at, saved.size - TAIL), TAIL);
}

static cb_status try_load(saved_bytes saved) {
    cb_policy *policy = NULL;
    cb_status status = cb_policy_load(saved.at, saved.size, &policy);
    assert_int_equal(policy != NULL, status == CB_OK);
    cb_policy_destroy(policy);
    return status;
}

static void damaged_truncated_newer_and_foreign_bytes_are_refused_by_name(void) {
    saved_bytes saved = save_small_model(&(subject){.algorithm = "auto", .kind = CB_SPACE_POINTS});
    for (size_t size = 0; size < saved.size; size++) {
        assert_refused(try_load((saved_bytes){saved.at, size}), CB_ERROR_FORMAT, "truncated");
    }
    for (size_t i = HEAD; i < saved.size; i++) {
        saved.at[i] ^= (unsigned char)(1U << i % 8);
        assert_refused(try_load(saved), CB_ERROR_FORMAT, "damaged");
        saved.at[i] ^= (unsigned char)(1U << i % 8);
    }
    assert_memory_equal(saved.at, "CBPOLICY\3\0\0\0\0\0\0\0", LENGTH_AT);
    seal(saved); /* the checksum is zlib's, over all that precedes it */
    assert_ok(try_load(saved));
    saved.at[VERSION_AT] = 4;
    assert_refused(try_load(saved), CB_ERROR_VERSION, "version 4, newer");
    saved.at[VERSION_AT] = 3;

    player self = make_player(make_policy("auto", make_arms(2, 2), "seed=1"), 1);
    player_choose(&self);
    saved_bytes decision = save_decision(self.decision);
    assert_refused(try_load(decision), CB_ERROR_FORMAT, "not a saved model");
    assert_refused(cb_decision_load(self.decision, saved.at, saved.size), CB_ERROR_FORMAT,
                   "not a saved decision");
    free(decision.at);
    free(saved.at);
    player_free(&self);
}

static void a_valid_checksum_over_too_few_or_too_many_bytes_is_refused(void) {
    for (subject each = {0}; next_subject(&each);) {
        saved_bytes whole = save_small_model(&each), cut = {calloc(whole.size + 1, 1), 0};
        for (cut.size = whole.size + 1; cut.size >= HEAD + TAIL; cut.size -= 1 + cut.size / 30) {
            memcpy(cut.at, whole.at, whole.size);
            seal(cut);
            assert_refused(try_load(cut), CB_ERROR_FORMAT, "invalid");
        }
        free(cut.at);
        free(whole.at);
    }
}

/* Another finite weight is just another model. It may fail to play, but only with an error. */
static bool is_refused_or_plays_safely(saved_bytes saved) {
    cb_policy *policy = NULL;
    cb_status status = cb_policy_load(saved.at, saved.size, &policy);
    if (status != CB_OK) {
        /* A section whose name has changed is one that this release does not know. */
        bool unknown = strstr(cb_last_error(), "has a section");
        assert_refused(status, unknown ? CB_ERROR_VERSION : CB_ERROR_FORMAT,
                       unknown ? "newer" : "invalid");
        return true;
    }
    const double context[SUBJECT_CONTEXT_DIM] = {0.3, 0.6};
    cb_decision *decision = make_decision(policy);
    if (cb_policy_choose(policy, context, SUBJECT_CONTEXT_DIM, decision) == CB_OK) {
        const double *action = cb_decision_action(decision);
        assert_true(action ? isfinite(*action) : cb_decision_arm(decision) < SUBJECT_ARMS);
        (void)cb_policy_learn(policy, decision, 1);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return false;
}

static void a_valid_checksum_over_impossible_contents_is_refused(void) {
    /* As counts, absurd; as numbers, NaN, infinity, a denormal and zero. */
    static const uint64_t words[] = {UINT64_MAX, UINT64_C(0x7ff0000000000000), UINT64_C(1) << 40,
                                     0};
    for (subject each = {0}; next_subject(&each);) {
        saved_bytes whole = save_small_model(&each), changed = {malloc(whole.size), whole.size};
        cbi_random random = make_random(each.position);
        size_t refused = 0;
        for (size_t trial = 0; trial < 400; trial++) {
            size_t at = HEAD + cbi_random_below(&random, whole.size - HEAD - TAIL - 7);
            memcpy(changed.at, whole.at, whole.size);
            put_little_endian(changed.at + at, words[trial % COUNT(words)], 8);
            seal(changed);
            refused += is_refused_or_plays_safely(changed);
        }
        assert_true(refused >= 20);
        free(changed.at);
        free(whole.at);
    }
}

/* No public call is known to overflow a model, so the test reaches inside. */
static void a_model_that_would_not_load_is_not_saved(void) {
    cb_policy *policy = make_policy("linucb", make_arms(1, 2), "adapt=off");
    cb_decision *decision = make_decision(policy);
    assert_ok(cb_decision_set_arm(decision, &(double){1}, 1, 0));
    assert_ok(cb_policy_learn(policy, decision, 1));
    cbi_ucb_set(&policy->learner.predictor)->models[0].ridge.weights.data[0] = INFINITY;
    unsigned char bytes[1024];
    size_t size;
    assert_refused(cb_policy_save(policy, bytes, sizeof bytes, &size), CB_ERROR_NUMERIC,
                   "would not load");
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_short_buffer_is_refused_with_the_size_needed_and_not_written(void) {
    cb_policy *policy = make_policy("auto", make_arms(2, 2), "seed=1");
    unsigned char buffer[16] = {0}, zeros[16] = {0};
    size_t size = 0, needed = 0;
    assert_ok(cb_policy_save(policy, NULL, 0, &needed));
    assert_refused(cb_policy_save(policy, buffer, sizeof buffer, &size), CB_ERROR_ARGUMENT,
                   "capacity is 16");
    assert_int_equal(size, needed);
    assert_memory_equal(buffer, zeros, sizeof buffer);
    cb_policy_destroy(policy);
}

static void a_predictor_alone_chooses_as_its_policy_does_in_less_memory(void) {
    for (subject each = {0}; next_variant(&each);) {
        player whole = make_player(make_subject(&each, ""), 1);
        player_play(&whole, 30);
        player alone = whole;
        assert_ok(cbi_policy_copy_predictor(whole.policy, &alone.policy));
        alone.decision = make_decision(alone.policy);
        assert_true(cb_policy_memory(alone.policy) < cb_policy_memory(whole.policy));
        for (int round = 0; round < 5; round++) {
            player_choose(&whole);
            player_choose(&alone);
            saved_bytes expected = save_decision(whole.decision);
            assert_same_bytes(save_decision(alone.decision), expected);
            free(expected.at);
        }
        player_free(&alone);
        player_free(&whole);
    }
}

/* Bytes with one or both of two sections, and readers that know one or both. */
typedef struct sections {
    bool knows_second;
    uint64_t first, second;
} sections;

static void transfer_sections(cbi_archive *archive, void *object) {
    sections *self = object;
    cbi_section outer, inner;
    if (cbi_section_require(archive, "first", &outer)) {
        cbi_archive_u64(archive, &self->first);
        if (self->knows_second && cbi_section_open(archive, "second", &inner)) {
            cbi_archive_u64(archive, &self->second);
            cbi_section_close(archive, inner);
        }
        cbi_section_close(archive, outer);
    }
}

static void an_added_section_is_absent_from_old_bytes_and_refused_by_an_old_reader(void) {
    static const cbi_format format = {"SECTIONS", "test", 1};
    unsigned char older[128], newer[128];
    size_t older_size, newer_size;
    assert_ok(cbi_archive_write(&format, transfer_sections, &(sections){false, 1, 2}, older,
                                sizeof older, &older_size));
    assert_ok(cbi_archive_write(&format, transfer_sections, &(sections){true, 3, 4}, newer,
                                sizeof newer, &newer_size));
    sections read = {true, 0, 9};
    assert_ok(cbi_archive_read(&format, transfer_sections, &read, older, older_size));
    assert_true(read.first == 1 && read.second == 9);
    assert_ok(cbi_archive_read(&format, transfer_sections, &read, newer, newer_size));
    assert_true(read.first == 3 && read.second == 4);
    assert_refused(cbi_archive_read(&format, transfer_sections, &(sections){0}, newer, newer_size),
                   CB_ERROR_VERSION, "section");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_predictor_alone_chooses_as_its_policy_does_in_less_memory),
        case_test(an_added_section_is_absent_from_old_bytes_and_refused_by_an_old_reader),
        case_test(five_hundred_rounds_a_restart_and_five_hundred_more_are_a_thousand_straight),
        case_test(play_resumes_exactly_from_any_round),
        case_test(the_note_the_seed_and_changed_arms_are_saved),
        case_test(a_clone_is_its_own_and_repeats_its_originals_draws_until_reseeded),
        case_test(damaged_truncated_newer_and_foreign_bytes_are_refused_by_name),
        case_test(a_valid_checksum_over_too_few_or_too_many_bytes_is_refused),
        case_test(a_valid_checksum_over_impossible_contents_is_refused),
        case_test(a_model_that_would_not_load_is_not_saved),
        case_test(a_short_buffer_is_refused_with_the_size_needed_and_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
