#include "core/log.h"

#include <stdlib.h>

cb_status cb_log_create(const cb_space *space, cb_log **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(space);
    *out = cbi_allocate(1, sizeof **out);
    if (!*out) {
        return CB_ERROR_MEMORY;
    }
    (*out)->shape = space->shape;
    return CB_OK;
}

cb_status cb_log_add(cb_log *log, const cb_decision *decision, double reward) {
    CBI_REQUIRE(log);
    CBI_TRY(cbi_decision_check(decision, &log->shape, "log", true));
    CBI_TRY(cbi_check_value("reward", reward));
    size_t length = cbi_round_length(&log->shape);
    CBI_TRY(cbi_check_matrix("the log", log->size + 1, length + 1));
    CBI_TRY(cbi_array_reserve(&log->values, (log->size + 1) * length));
    cbi_log_entry *entries = cbi_grow(log->entries, &log->capacity, log->size + 1, sizeof *entries);
    if (!entries) {
        return CB_ERROR_MEMORY;
    }
    log->entries = entries;
    cbi_copy(log->values.data + log->size * length, decision->values, length);
    entries[log->size++] = (cbi_log_entry){decision->round, reward};
    return CB_OK;
}

size_t cb_log_size(const cb_log *log) {
    return log ? log->size : 0;
}

void cb_log_clear(cb_log *log) {
    if (log) {
        log->size = 0;
    }
}

void cb_log_destroy(cb_log *log) {
    if (log) {
        free(log->entries);
        cbi_array_release(&log->values);
        free(log);
    }
}
