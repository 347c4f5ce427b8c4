/* The named outcomes of a service's rounds, from when the host gives them until they are learned.
 * Calls need the owner's lock, unless they say otherwise. */
#ifndef CBI_SERVICE_NAMED_OUTCOMES_H
#define CBI_SERVICE_NAMED_OUTCOMES_H

#include <cbandit/policy.h>

#include "core/outcomes.h"

typedef struct cbi_round_outcomes {
    uint64_t number;
    double values[CB_MAX_LIMITS]; /* in the order of the names; NaN for one not given */
} cbi_round_outcomes;

typedef struct cbi_outcome_list {
    cbi_round_outcomes *items;
    size_t count, capacity;
} cbi_outcome_list;

/* All zero is empty. */
typedef struct cbi_named_outcomes {
    /* A service never loses a limit, so a name keeps its place and may be read without the lock. */
    char names[CB_MAX_LIMITS][CB_MAX_OUTCOME_LENGTH + 1];
    size_t name_count;

    struct cbi_outcome_node **buckets; /* by a round's number; NULL until there is a limit */
    size_t bucket_count;
    struct cbi_outcome_node *spares; /* reused, so that steady rounds allocate nothing */
    size_t node_count;

    cbi_outcome_list fresh;     /* since the journal's writer last came */
    cbi_outcome_list unwritten; /* the writer's, under its own lock */
} cbi_named_outcomes;

/* Without the lock, before a policy's names are taken: makes room for about so many rounds. */
cb_status cbi_named_outcomes_reserve(cbi_named_outcomes *self, const cb_policy *policy,
                                     size_t rounds);

/* Takes on the names of a policy that has all the earlier ones. */
void cbi_named_outcomes_meet(cbi_named_outcomes *self, const cb_policy *policy);

/* The place of a name; it fails if there is no limit on it. */
cb_status cbi_named_outcomes_place(const cbi_named_outcomes *self, const char *name, size_t *place);

/* A failure changes nothing. */
cb_status cbi_named_outcomes_put(cbi_named_outcomes *self, uint64_t number, size_t place,
                                 double value, bool is_for_journal);

/* Returns whether the round has any. */
bool cbi_named_outcomes_get(const cbi_named_outcomes *self, uint64_t number,
                            cbi_round_outcomes *found);
void cbi_named_outcomes_forget(cbi_named_outcomes *self, uint64_t number);

/* Moves the fresh ones behind those that a failed commit has left unwritten. */
cb_status cbi_named_outcomes_take(cbi_named_outcomes *self);

size_t cbi_named_outcomes_memory(const cbi_named_outcomes *self);
void cbi_named_outcomes_free(cbi_named_outcomes *self);

/* ---- In a journal, where each value has its name. These need no lock. ---- */

enum { CBI_MOST_OUTCOME_BYTES = CB_MAX_LIMITS * (CB_MAX_OUTCOME_LENGTH + 2 * sizeof(uint64_t)) };

/* Returns the size. */
size_t cbi_named_outcomes_pack(const cbi_named_outcomes *self, const cbi_round_outcomes *round,
                               unsigned char bytes[CBI_MOST_OUTCOME_BYTES]);

/* Gives each to `take`, until that fails. */
cb_status cbi_named_outcomes_unpack(const unsigned char *bytes, size_t size,
                                    cb_status (*take)(void *user, const char *name, double value),
                                    void *user);

#endif
