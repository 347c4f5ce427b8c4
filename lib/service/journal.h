/* A service's rounds and its last checkpoint, in an SQLite database. One thread at a time may use a
 * journal. A build without SQLite can open none. */
#ifndef CBI_SERVICE_JOURNAL_H
#define CBI_SERVICE_JOURNAL_H

#include <cbandit/policy.h>

#include "service/rounds.h"

typedef struct cbi_journal cbi_journal;

typedef struct cbi_journal_row {
    uint64_t number;
    const char *id; /* terminated only when it is read */
    size_t id_length;
    double time, reward;
    cbi_outcome outcome;
    cbi_packed round;
    uint64_t offer_number; /* of the round that brought its offer, where that is apart */
} cbi_journal_row;

typedef struct cbi_checkpoint {
    uint64_t learned;    /* every round with a lower number is in the model, and no other */
    uint64_t openings;   /* of the journal, this one included */
    uint64_t first_arms; /* that the first checkpoint had */
    size_t size;
    cb_policy *policy; /* NULL for a journal that has none yet; the caller's to destroy */
} cbi_checkpoint;

typedef enum cbi_journal_mode {
    CBI_JOURNAL_READ,
    CBI_JOURNAL_RESUME,
    CBI_JOURNAL_CREATE
} cbi_journal_mode;

/* The last mode creates the journal if need be. A writer holds the folder's lock. A reader sees the
 * journal as it was when opened. Close it even after a failure. */
cb_status cbi_journal_open(const char *folder, cbi_journal_mode mode, cbi_journal **out,
                           cbi_checkpoint *checkpoint);
void cbi_journal_close(cbi_journal *journal);

/* Calls `visit` on each row in order, from this number on, until it fails. */
cb_status cbi_journal_read(cbi_journal *journal, uint64_t first, size_t action_dim,
                           cb_status (*visit)(void *user, const cbi_journal_row *row), void *user);

/* Writes go between these two, and all take effect or none. Ending commits if `status` is CB_OK,
 * and returns the outcome. What is committed survives a kill; after a durable commit, it and all
 * before it also survive a loss of power. */
cb_status cbi_journal_begin(cbi_journal *journal, bool durable);
cb_status cbi_journal_end(cbi_journal *journal, cb_status status);

cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row, size_t action_dim);

/* Reads only the row's number, outcome and reward. */
cb_status cbi_journal_settle(cbi_journal *journal, const cbi_journal_row *row);

/* Also drops the oldest learned rounds, while the journal holds more than `most` bytes. */
cb_status cbi_journal_checkpoint(cbi_journal *journal, uint64_t learned, size_t arm_count,
                                 const void *model, size_t size, uint64_t most);

#endif
