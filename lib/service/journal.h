/* A service's rounds and its last checkpoint, in an SQLite database. One thread at a time may use a
 * journal. A build without SQLite can open none. */
#ifndef CBI_SERVICE_JOURNAL_H
#define CBI_SERVICE_JOURNAL_H

#include "service/journal_opening.h"
#include "service/rounds.h"

typedef struct cbi_journal_row {
    uint64_t number;
    const char *id; /* terminated only when it is read */
    size_t id_length;
    double time, reward;
    cbi_outcome outcome;
    unsigned group;
    cbi_packed round;
    const unsigned char *named; /* its named outcomes, packed; only in a row that is read */
    size_t named_size;
} cbi_journal_row;

/* How a round stands after a reward, or at its end. */
typedef struct cbi_change {
    uint64_t number;
    double reward;
    cbi_outcome outcome;
} cbi_change;

typedef struct cbi_blob {
    void *bytes;
    size_t size;
} cbi_blob;

/* These values are saved. */
typedef enum cbi_blob_name {
    CBI_BLOB_POLICY = 0,
    CBI_BLOB_PROGRESS = 1,
    CBI_BLOB_SETTINGS = 2,
    CBI_BLOB_PREVIOUS = 3,
    CBI_BLOB_COUNT
} cbi_blob_name;

/* The last mode creates the journal if need be. A writer holds the folder's lock, and changes
 * nothing before its first commit. A reader sees the journal as it was when opened. Close it even
 * after a failure. */
cb_status cbi_journal_open(const char *folder, cbi_journal_mode mode, cbi_journal **out);
void cbi_journal_close(cbi_journal *journal);
const cbi_journal_facts *cbi_journal_facts_of(const cbi_journal *journal);

/* For a forked process. The first takes the journal over, if its last user has ended and has
 * written nothing since the fork. The second closes one that is another's, and changes none of its
 * files. */
bool cbi_journal_inherit(cbi_journal *journal, int milliseconds);
void cbi_journal_disown(cbi_journal *journal);

/* For a writer, that the files are still those that it opened. For a reader, that no writer has
 * changed them under it. */
cb_status cbi_journal_check(const cbi_journal *journal);

/* ---- Reading ---- */

/* The caller frees the bytes, even after a failure. They are NULL if there is no such blob. */
cb_status cbi_journal_get_blob(cbi_journal *journal, cbi_blob_name name, cbi_blob *blob);

/* The row is borrowed until the next call. One that is missing or not sound is CB_ERROR_FORMAT. */
cb_status cbi_journal_get_row(cbi_journal *journal, uint64_t number, size_t action_dim,
                              cbi_journal_row *row);

/* Ends the read that the last of those calls left open for the next row. */
void cbi_journal_rest(cbi_journal *journal);

typedef struct cbi_journal_scan {
    uint64_t first;
    size_t action_dim;
    bool skips_offers;
    cb_status (*visit)(void *user, const cbi_journal_row *row);
    void *user;
    uint64_t lost, end; /* out: rounds that were not sound, and the number after the last round */
} cbi_journal_scan;

/* Visits each sound row in order, from the first number on, until a visit fails. One that
 * fails with CB_ERROR_FORMAT only makes its round a lost one. */
cb_status cbi_journal_read(cbi_journal *journal, cbi_journal_scan *scan);

/* ---- Writing ---- */

/* Writes go between these two, and all take effect or none. Ending commits if `status` is CB_OK,
 * and returns the outcome. What is committed survives a kill; after a durable commit, it and all
 * before it also survive a loss of power. */
cb_status cbi_journal_begin(cbi_journal *journal, bool durable);
cb_status cbi_journal_end(cbi_journal *journal, cb_status status);

/* `most` is the journal's bound in bytes, in this call and the last. */
cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row, size_t action_dim,
                          uint64_t most);
cb_status cbi_journal_change(cbi_journal *journal, const cbi_change *change);
cb_status cbi_journal_put_outcomes(cbi_journal *journal, uint64_t number, cbi_blob named);
cb_status cbi_journal_put_blob(cbi_journal *journal, cbi_blob_name name, cbi_blob blob);

/* Drops the oldest rounds, until those before this number are within the bound. */
cb_status cbi_journal_trim(cbi_journal *journal, uint64_t number, uint64_t most);

#endif
