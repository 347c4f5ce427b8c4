/* Counting the ways in which served records differ from those that the policy was trained on. Of
 * the candidates, only the one that was chosen is looked at. */
#include <stdlib.h>

#include "core/record.h"
#include "service/service.h"

typedef struct mismatches {
    double known_fields, unknown_fields, unknown_values;
} mismatches;

static int compare_keys(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static uint64_t key_of(uint64_t name_hash, bool of_candidates) {
    return of_candidates ? ~name_hash : name_hash;
}

cb_status cbi_list_fields(const cb_policy *policy, uint64_t **keys, size_t *count) {
    *count = cb_policy_field_count(policy);
    *keys = cbi_allocate(*count, sizeof **keys);
    if (!*keys) {
        return CB_ERROR_MEMORY;
    }
    for (size_t i = 0; i < *count; i++) {
        const char *name = NULL;
        int of_candidates = 0;
        CBI_TRY(cb_policy_field(policy, i, &name, &of_candidates, NULL));
        (*keys)[i] = key_of(cbi_hash(name, strlen(name)), of_candidates);
    }
    qsort(*keys, *count, sizeof **keys, compare_keys);
    return CB_OK;
}

/* A policy does not list its values. One is unknown to it if it predicts exactly the same with a
 * made-up one in its place. The hash lies in the service's own copy of the context. */
static bool is_unknown_value(cb_service *service, uint64_t *hash) {
    double means[2] = {0}, widths[2] = {0};
    bool predicts = true;
    for (size_t i = 0; i < 2; i++) {
        predicts &=
            cb_policy_predict(service->policy, service->decision, &means[i], &widths[i]) == CB_OK;
        *hash = ~*hash;
    }
    return predicts && means[0] == means[1] && widths[0] == widths[1];
}

/* Each unknown value counts as `trial_weight`, and with 0 none is tried. */
static void inspect_record(cb_service *service, const uint64_t *record, bool of_candidates,
                           double trial_weight, mismatches *found) {
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record, &at, &field);) {
        uint64_t key = key_of(field.key, of_candidates);
        bool is_known =
            bsearch(&key, service->fields, service->field_count, sizeof key, compare_keys);
        bool is_missing = field.count == 0 ||
                          (field.type == CBI_FIELD_NUMBER && isnan(cbi_value_of(field.values[0])));
        found->known_fields += is_known && !is_missing;
        found->unknown_fields += !is_known && !is_missing;
        if (is_known && trial_weight > 0 && field.type == CBI_FIELD_CATEGORY && field.count == 1) {
            found->unknown_values +=
                trial_weight * is_unknown_value(service, (uint64_t *)field.values);
        }
    }
}

cb_status cbi_service_inspect(cb_service *service) {
    pthread_mutex_lock(&service->serving);
    uint64_t end = service->ledger.next;
    pthread_mutex_unlock(&service->serving);
    uint64_t first = service->inspected;
    service->inspected = end;
    if (service->field_count == 0) {
        return CB_OK;
    }
    mismatches found = {0};
    for (uint64_t number = first; number < end; number++) {
        CBI_TRY(cbi_service_fetch(service, number, NULL, &(size_t){0}));
        const cbi_round *round = &service->decision->round;
        uint64_t stride =
            service->value_trials < CBI_FIRST_VALUE_TRIALS ? 1 : CBI_ROUNDS_A_VALUE_TRIAL;
        bool tries = cbi_random_mix(number) % stride == 0;
        service->value_trials += tries;
        if (service->shape.record_context) {
            inspect_record(service, cbi_snapshot_record(round->record, 0), false,
                           tries ? (double)stride : 0, &found);
        }
        if (service->shape.record_action) {
            inspect_record(service, cbi_snapshot_record(round->offer, round->arm), true, 0, &found);
        }
    }
    pthread_mutex_lock(&service->serving);
    service->tallies.unknown_fields += found.unknown_fields;
    service->tallies.absent_fields +=
        (double)(end - first) * (double)service->field_count - found.known_fields;
    service->tallies.unknown_values += found.unknown_values;
    pthread_mutex_unlock(&service->serving);
    return CB_OK;
}
