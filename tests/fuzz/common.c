#include "fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/archive.h"
#include "core/random.h"
#include "format/model.h"

static void put_little_endian(unsigned char *bytes, uint64_t value, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (unsigned char)(value >> (8 * i));
    }
}

unsigned char *sealed_copy(const uint8_t *data, size_t size) {
    unsigned char *bytes = malloc(cbi_max(size, 1));
    expect(bytes, "memory");
    memcpy(bytes, data, size);
    if (size >= CBI_ENVELOPE_HEAD + CBI_ENVELOPE_TAIL) {
        size_t body = size - CBI_ENVELOPE_TAIL;
        put_little_endian(bytes + CBI_ENVELOPE_HEAD - sizeof(uint64_t), size, sizeof(uint64_t));
        put_little_endian(bytes + body, crc32_z(0, bytes, body), CBI_ENVELOPE_TAIL);
    }
    return bytes;
}

cb_space *small_space(size_t kind) {
    const double points[] = {0, 0.5, 1}, lower[] = {-1, 0}, upper[] = {1, INFINITY};
    cb_space *space = NULL;
    size_t dim = kind < ACTION_KINDS ? CONTEXT_DIM : CB_RECORD;
    kind %= ACTION_KINDS;
    cb_status status = kind == 0   ? cb_space_create_arms(dim, 3, &space)
                       : kind == 1 ? cb_space_create_points(dim, 1, points, 3, &space)
                       : kind == 2 ? cb_space_create_box(dim, 2, lower, upper, &space)
                       : kind == 3 ? cb_space_create_price(dim, 0.1, 1, &space)
                                   : cb_space_create_points(dim, CB_RECORD, NULL, 0, &space);
    expect(status == CB_OK, "a space");
    return space;
}

enum { CANDIDATES = 2 };

/* Every type of field, and a gap now and then. */
static cb_record *draw_record(cbi_random *random) {
    static const char *const texts[] = {"", "a b", "b c"};
    cb_record *record = NULL;
    double values[] = {cbi_random_uniform(random), cbi_random_uniform(random), 0, 1, NAN};
    char id[] = {(char)('0' + cbi_random_below(random, 70)), 0};
    expect(cb_record_create(&record) == CB_OK &&
               cb_record_set_number(record, "n", values[0] < 0.2 ? NAN : values[0]) == CB_OK &&
               cb_record_set_vector(record, "v", values, 5) == CB_OK &&
               cb_record_add_category(record, "c", id) == CB_OK &&
               cb_record_add_text(record, "t", texts[cbi_random_below(random, 3)]) == CB_OK,
           "a record");
    return record;
}

static void offer_records(const cb_space *space, cb_decision *decision, cbi_random *random) {
    if (cb_space_context_dim(space) == CB_RECORD) {
        cb_record *context = draw_record(random);
        expect(cb_decision_offer_context(decision, context) == CB_OK, "a context on offer");
        cb_record_destroy(context);
    }
    if (cb_space_action_dim(space) == CB_RECORD) {
        cb_record *first = draw_record(random), *second = draw_record(random);
        expect(cb_decision_offer_records(decision, (const cb_record *[]){first, second},
                                         CANDIDATES) == CB_OK,
               "candidates on offer");
        cb_record_destroy(first);
        cb_record_destroy(second);
    }
}

static void expect_playable(const cb_space *space, const cb_decision *decision) {
    if (cb_space_kind_of(space) >= CB_SPACE_BOX) {
        for (size_t i = 0; i < cb_space_action_dim(space); i++) {
            double action = cb_decision_action(decision)[i];
            expect(isfinite(action) && action >= cb_space_lower(space)[i] &&
                       action <= cb_space_upper(space)[i],
                   "an action in the box");
        }
    } else if (cb_space_action_dim(space) == CB_RECORD) {
        expect(cb_decision_arm(decision) < CANDIDATES, "a candidate on offer");
    } else {
        size_t arm = cb_decision_arm(decision);
        expect(arm < cb_space_arm_count(space) && !cb_space_is_retired(space, arm), "a live arm");
    }
    expect(cb_decision_probability_kind(decision) == CB_PROBABILITY_NONE ||
               cb_decision_probability(decision) > 0,
           "a positive probability");
}

void play_rounds(cb_policy *policy, cb_decision *decision, size_t count) {
    size_t dim = cb_space_context_dim(cb_policy_space(policy));
    size_t columns = dim == CB_RECORD ? 0 : dim;
    double *row = calloc(columns + 1, sizeof *row);
    const double *context = dim == CB_RECORD ? NULL : row;
    expect(row, "memory");
    cbi_random random = cbi_random_open(0, CBI_STREAM_ENV_CONTEXT, cb_policy_rounds(policy));
    for (size_t round = 0; round < count; round++) {
        for (size_t i = 0; i < columns; i++) {
            row[i] = cbi_random_uniform(&random);
        }
        offer_records(cb_policy_space(policy), decision, &random);
        if (cb_policy_exploit(policy, context, dim, decision) == CB_OK) {
            expect_playable(cb_policy_space(policy), decision);
        }
        if (cb_policy_choose(policy, context, dim, decision) != CB_OK) {
            continue;
        }
        expect_playable(cb_policy_space(policy), decision);
        double mean;
        if (cb_policy_predict(policy, decision, &mean, NULL) == CB_OK) {
            expect(isfinite(mean), "a finite mean");
        }
        double reward = row[0] + 0.1 * cbi_random_uniform(&random);
        if (cb_space_kind_of(cb_policy_space(policy)) == CB_SPACE_PRICE) {
            reward = round % 2 ? cb_decision_action(decision)[0] : 0;
        }
        cb_decision_set_position(decision, dim == CB_RECORD ? round % 3 : 0);
        cb_policy_learn(policy, decision, reward);
    }
    free(row);
}

void *saved_policy(const cb_policy *policy, size_t *size) {
    expect(cb_policy_save(policy, NULL, 0, size) == CB_OK, "a size");
    void *bytes = malloc(*size);
    cb_status status = cb_policy_save(policy, bytes, *size, size);
    if (status == CB_ERROR_NUMERIC) {
        free(bytes);
        return NULL;
    }
    expect(bytes && status == CB_OK, "saving to succeed");
    return bytes;
}

void expect_round_trip(const cb_policy *policy) {
    size_t size, size_again;
    void *bytes = saved_policy(policy, &size);
    if (!bytes) {
        return;
    }
    cb_policy *copy = NULL;
    expect(cbi_policy_load_exactly(bytes, size, &copy) == CB_OK, "a saved model to load");
    void *bytes_again = saved_policy(copy, &size_again);
    expect(bytes_again && size == size_again && memcmp(bytes, bytes_again, size) == 0,
           "the same bytes again");
    free(bytes_again);
    cb_policy_destroy(copy);
    free(bytes);
}
