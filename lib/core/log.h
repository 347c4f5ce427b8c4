/* The inside of a log. */
#ifndef CBI_CORE_LOG_H
#define CBI_CORE_LOG_H

#include <cbandit/log.h>

#include "core/decision.h"

typedef struct cbi_log_entry {
    cbi_round round;
    double reward;
    double time;     /* with an id */
    size_t id;       /* 1 + its place among the log's ids, or 0 for none */
    bool lost_offer; /* the log had no room for it */
} cbi_log_entry;

struct cb_log {
    cbi_shape shape;
    size_t size, capacity;
    cbi_log_entry *entries;
    cbi_array values;     /* a round's row for each entry */
    size_t snapshot_size; /* in words, of those that the entries hold */
    char *ids;            /* one after another, each terminated */
    size_t ids_size, ids_capacity;
};

static inline const double *cbi_log_values(const cb_log *log, size_t index) {
    return log->values.data + index * cbi_round_length(&log->shape);
}

static inline size_t cbi_log_position(const cb_log *log, size_t index) {
    return log->entries[index].round.position;
}

/* Whether its actions came from between bounds, where a price did not come from a ladder. The first
 * round speaks for all. */
static inline bool cbi_log_is_continuous(const cb_log *log) {
    return cbi_is_continuous(&log->shape) &&
           !(log->size > 0 && cbi_is_ladder(log->entries[0].round.offer));
}

/* Makes an entry the round of a decision of the log's shape, and its record, offer, known values
 * and baseline the ones that stand there. Fails only if the log had no room for the offer. */
cb_status cbi_log_restore(const cb_log *log, size_t index, cb_decision *decision);

/* Gives the last round the id and the time under which a service chose it. */
cb_status cbi_log_name_last(cb_log *log, const char *id, double time);

#endif
