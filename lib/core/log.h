/* The inside of a log. */
#ifndef CBI_CORE_LOG_H
#define CBI_CORE_LOG_H

#include <cbandit/log.h>

#include "core/decision.h"

typedef struct cbi_log_entry {
    cbi_round round;
    double reward;
} cbi_log_entry;

struct cb_log {
    cbi_shape shape;
    size_t size, capacity;
    cbi_log_entry *entries;
    cbi_array values; /* a round's row for each entry */
};

static inline const double *cbi_log_values(const cb_log *log, size_t index) {
    return log->values.data + index * cbi_round_length(&log->shape);
}

#endif
