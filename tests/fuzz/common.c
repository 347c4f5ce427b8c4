#include "fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/archive.h"
#include "core/random.h"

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
    cb_status status = kind == 0   ? cb_space_create_arms(CONTEXT_DIM, 3, &space)
                       : kind == 1 ? cb_space_create_points(CONTEXT_DIM, 1, points, 3, &space)
                                   : cb_space_create_box(CONTEXT_DIM, 2, lower, upper, &space);
    expect(status == CB_OK, "a space");
    return space;
}

static void expect_playable(const cb_space *space, const cb_decision *decision) {
    if (cb_space_kind_of(space) >= CB_SPACE_BOX) {
        for (size_t i = 0; i < cb_space_action_dim(space); i++) {
            double action = cb_decision_action(decision)[i];
            expect(isfinite(action) && action >= cb_space_lower(space)[i] &&
                       action <= cb_space_upper(space)[i],
                   "an action in the box");
        }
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
    double *context = calloc(dim + 1, sizeof *context);
    expect(context, "memory");
    cbi_random random = cbi_random_open(0, CBI_STREAM_ENV_CONTEXT, cb_policy_rounds(policy));
    for (size_t round = 0; round < count; round++) {
        for (size_t i = 0; i < dim; i++) {
            context[i] = cbi_random_uniform(&random);
        }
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
        cb_policy_learn(policy, decision, context[0] + 0.1 * cbi_random_uniform(&random));
    }
    free(context);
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
    expect(cb_policy_load(bytes, size, &copy) == CB_OK, "a saved model to load");
    void *bytes_again = saved_policy(copy, &size_again);
    expect(bytes_again && size == size_again && memcmp(bytes, bytes_again, size) == 0,
           "the same bytes again");
    free(bytes_again);
    cb_policy_destroy(copy);
    free(bytes);
}
