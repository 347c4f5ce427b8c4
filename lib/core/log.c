#include "core/log.h"

#include <math.h>
#include <stdlib.h>

cb_status cb_log_create(const cb_space *space, cb_log **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(cbi_space_check_ready(space));
    *out = cbi_allocate(1, sizeof **out);
    if (!*out) {
        return CB_ERROR_MEMORY;
    }
    (*out)->shape = space->shape;
    return CB_OK;
}

/* Rounds in a row often repeat an offer or a record, and then share it. Returns the words added. */
static size_t share(cbi_snapshot **snapshot, cbi_snapshot *previous) {
    if (cbi_snapshot_equals(*snapshot, previous)) {
        *snapshot = previous;
        return 0;
    }
    return *snapshot ? (*snapshot)->size : 0;
}

cb_status cb_log_add(cb_log *log, const cb_decision *decision, double reward) {
    CBI_REQUIRE(log);
    CBI_TRY(cbi_decision_check(decision, &log->shape, "log", true));
    CBI_TRY(cbi_check_value("reward", reward));
    size_t length = cbi_round_length(&log->shape);
    CBI_TRY(cbi_check_matrix("the log", log->size + 1, length + 1));
    cbi_round round = decision->round;
    cbi_round last = log->size > 0 ? log->entries[log->size - 1].round : cbi_round_of_arm(0);
    size_t words = log->snapshot_size + share(&round.record, last.record) +
                   share(&round.baseline, last.baseline) + share(&round.known, last.known) +
                   share(&round.outcomes, last.outcomes);
    size_t offer_words = share(&round.offer, last.offer);
    bool loses_offer = words + offer_words > CB_MAX_VALUES && !log->shape.record_action &&
                       !cbi_is_ladder(round.offer);
    words += loses_offer ? 0 : offer_words;
    round.offer = loses_offer ? NULL : round.offer;
    CBI_TRY(cbi_check_size("the number of values in the log's records", words, 0, CB_MAX_VALUES));
    CBI_TRY(cbi_array_reserve(&log->values, (log->size + 1) * length));
    cbi_log_entry *entries = cbi_grow(log->entries, &log->capacity, log->size + 1, sizeof *entries);
    if (!entries) {
        return CB_ERROR_MEMORY;
    }
    log->entries = entries;
    cbi_copy(log->values.data + log->size * length, decision->values, length);
    entries[log->size] = (cbi_log_entry){.reward = reward, .lost_offer = loses_offer};
    cbi_round_keep(&entries[log->size++].round, &round);
    log->snapshot_size = words;
    return CB_OK;
}

cb_status cbi_log_restore(const cb_log *log, size_t index, cb_decision *decision) {
    const cbi_round *round = &log->entries[index].round;
    if (log->entries[index].lost_offer) {
        return CBI_FAIL(CB_ERROR_LIMIT, "the log's offers passed %d values before round %zu",
                        CB_MAX_VALUES, index);
    }
    const double *context = cbi_log_values(log, index), *action = context + log->shape.context_dim;
    cbi_decision_restore(decision, round, context);
    cbi_snapshot_hold(&decision->baseline.current, round->baseline);
    cbi_snapshot_hold(&decision->known.current, round->known);
    cbi_snapshot_hold(&decision->record.current, round->record);
    cbi_snapshot_hold(&decision->offer.current, round->offer);
    decision->has_offer = round->offer != NULL;
    if (log->shape.kind == CB_SPACE_PRICE) {
        cbi_copy(decision->payoff, action + 1, CBI_PAYOFF_VALUES);
    }
    cbi_decision_narrow(decision, NULL, 0);
    return CB_OK;
}

static cb_status check_index(const cb_log *log, size_t index) {
    CBI_REQUIRE(log);
    return index < log->size
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the log has %zu rounds", index,
                          log->size);
}

cb_status cb_log_round(const cb_log *log, size_t index, cb_decision *decision, double *reward) {
    CBI_TRY(check_index(log, index));
    CBI_TRY(cbi_decision_check(decision, &log->shape, "log", false));
    CBI_TRY(cbi_log_restore(log, index, decision));
    if (reward) {
        *reward = log->entries[index].reward;
    }
    return CB_OK;
}

cb_status cbi_log_name_last(cb_log *log, const char *id, double time) {
    size_t size = strlen(id) + 1;
    char *ids = cbi_grow(log->ids, &log->ids_capacity, log->ids_size + size, 1);
    if (!ids) {
        return CB_ERROR_MEMORY;
    }
    log->ids = ids;
    memcpy(ids + log->ids_size, id, size);
    log->entries[log->size - 1].id = 1 + log->ids_size;
    log->entries[log->size - 1].time = time;
    log->ids_size += size;
    return CB_OK;
}

cb_status cb_log_event(const cb_log *log, size_t index, const char **id, double *time) {
    CBI_TRY(check_index(log, index));
    const cbi_log_entry *entry = &log->entries[index];
    if (id) {
        *id = entry->id > 0 ? log->ids + entry->id - 1 : NULL;
    }
    if (time) {
        *time = entry->id > 0 ? entry->time : NAN;
    }
    return CB_OK;
}

size_t cb_log_size(const cb_log *log) {
    return log ? log->size : 0;
}

double cb_log_mean_reward(const cb_log *log) {
    double earned = 0, weight = 0;
    for (size_t i = 0; i < cb_log_size(log); i++) {
        earned += cbi_round_weight(&log->entries[i].round) * log->entries[i].reward;
        weight += cbi_round_weight(&log->entries[i].round);
    }
    return weight > 0 ? earned / weight : 0;
}

void cb_log_clear(cb_log *log) {
    if (log) {
        for (size_t i = 0; i < log->size; i++) {
            cbi_round_release(&log->entries[i].round);
        }
        log->size = log->snapshot_size = log->ids_size = 0;
    }
}

void cb_log_destroy(cb_log *log) {
    if (log) {
        cb_log_clear(log);
        free(log->entries);
        free(log->ids);
        cbi_array_release(&log->values);
        free(log);
    }
}
