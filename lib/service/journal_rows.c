/* A journal's rounds and their offers.
 *
 * Rows are keyed by their rising number and committed in groups: SQLite inserts so some twenty
 * times as fast as by random keys, and hundreds of times as fast as with a commit each. Ids are
 * therefore joined in memory, and have no index here. An outcome that comes after its round is
 * written goes to a table of small rows, where it dirties few pages. SQLite checks only the pages
 * of its write-ahead log, so each blob has a CRC-32 of its own. */
#include <stdlib.h>
#include <zlib.h>

#include "service/database.h"

enum { NUMBER, ID, TIME, OUTCOME, REWARD, OFFER, SUM, ROUND };

cb_status cbi_journal_prepare_rows(cbi_journal *journal) {
    CBI_TRY(cbi_sql_prepare(journal, "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                            &journal->add));
    CBI_TRY(
        cbi_sql_prepare(journal, "SELECT 1 FROM offers WHERE number = ?", &journal->find_offer));
    CBI_TRY(cbi_sql_prepare(journal, "INSERT INTO offers VALUES (?, ?, ?)", &journal->add_offer));
    return cbi_sql_prepare(journal, "INSERT INTO late VALUES (?1, ?4, ?5)", &journal->settle);
}

/* The sum is at this column, and the blob at the next. */
static cb_status bind_blob(const cbi_journal *journal, sqlite3_stmt *statement, int column,
                           const void *bytes, size_t size) {
    sqlite3_bind_int64(statement, 1 + column, (sqlite3_int64)crc32_z(0, bytes, size));
    return cbi_sql_check(journal,
                         sqlite3_bind_blob64(statement, 2 + column, bytes, size, SQLITE_STATIC));
}

static bool read_blob(sqlite3_stmt *query, int column, const unsigned char **bytes, size_t *size) {
    *bytes = sqlite3_column_blob(query, column + 1);
    *size = (size_t)sqlite3_column_bytes(query, column + 1);
    return *bytes &&
           (sqlite3_int64)crc32_z(0, *bytes, *size) == sqlite3_column_int64(query, column);
}

static cb_status write_outcome(const cbi_journal *journal, sqlite3_stmt *statement,
                               const cbi_journal_row *row) {
    sqlite3_bind_int64(statement, 1 + NUMBER, (sqlite3_int64)row->number);
    sqlite3_bind_int(statement, 1 + OUTCOME, (int)row->outcome);
    sqlite3_bind_double(statement, 1 + REWARD, row->reward);
    return cbi_sql_execute(journal, statement);
}

typedef struct offer_of {
    cbi_snapshot *snapshot;
    size_t action_dim;
} offer_of;

static void transfer_offer(cbi_archive *archive, void *object) {
    offer_of *offer = object;
    cbi_snapshot_transfer(archive, &offer->snapshot, offer->action_dim);
}

/* Unless the journal has it. Offer n is that of round n, whichever round asks for it. */
static cb_status add_offer(cbi_journal *journal, uint64_t number, offer_of offer) {
    sqlite3_bind_int64(journal->find_offer, 1, (sqlite3_int64)number);
    int code = sqlite3_step(journal->find_offer);
    sqlite3_reset(journal->find_offer);
    if (code != SQLITE_DONE) {
        return cbi_sql_check(journal, code);
    }
    void *bytes;
    size_t size;
    CBI_TRY(cbi_archive_write_bare(transfer_offer, &offer, &bytes, &size));
    sqlite3_bind_int64(journal->add_offer, 1, (sqlite3_int64)number);
    cb_status status = bind_blob(journal, journal->add_offer, 1, bytes, size);
    status = status == CB_OK ? cbi_sql_execute(journal, journal->add_offer) : status;
    free(bytes);
    return status;
}

cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row, size_t action_dim) {
    if (row->round.offer) {
        CBI_TRY(add_offer(journal, row->offer_number, (offer_of){row->round.offer, action_dim}));
    }
    sqlite3_bind_text(journal->add, 1 + ID, row->id, (int)row->id_length, SQLITE_STATIC);
    sqlite3_bind_double(journal->add, 1 + TIME, row->time);
    sqlite3_bind_int64(journal->add, 1 + OFFER,
                       row->round.offer ? (sqlite3_int64)row->offer_number : -1);
    CBI_TRY(bind_blob(journal, journal->add, SUM, row->round.bytes, row->round.size));
    return write_outcome(journal, journal->add, row);
}

cb_status cbi_journal_settle(cbi_journal *journal, const cbi_journal_row *row) {
    return write_outcome(journal, journal->settle, row);
}

typedef struct reader {
    const cbi_journal *journal;
    sqlite3_stmt *rounds, *offer;
    size_t action_dim;

    /* The offers last read, so that their rounds share them. */
    cbi_snapshot *offers[CBI_KNOWN_OFFERS];
    uint64_t numbers[CBI_KNOWN_OFFERS];
} reader;

static cb_status read_offer(reader *self, uint64_t number, cbi_snapshot **out) {
    size_t place = number % CBI_KNOWN_OFFERS;
    if (!self->offers[place] || self->numbers[place] != number) {
        sqlite3_reset(self->offer);
        sqlite3_bind_int64(self->offer, 1, (sqlite3_int64)number);
        CBI_TRY(cbi_sql_check(self->journal, sqlite3_step(self->offer)));
        cbi_archive archive = {.reading = true};
        if (!read_blob(self->offer, 0, &archive.source, &archive.end)) {
            return CBI_FAIL(CB_ERROR_FORMAT, "its offer is damaged");
        }
        cbi_snapshot_transfer(&archive, &self->offers[place], self->action_dim);
        CBI_TRY(archive.status);
        self->numbers[place] = number;
    }
    *out = self->offers[place];
    return CB_OK;
}

static cb_status read_row(reader *self, cbi_journal_row *row) {
    sqlite3_stmt *query = self->rounds;
    *row = (cbi_journal_row){.number = (uint64_t)sqlite3_column_int64(query, NUMBER),
                             .id = (const char *)sqlite3_column_text(query, ID),
                             .time = sqlite3_column_double(query, TIME),
                             .outcome = (cbi_outcome)sqlite3_column_int(query, OUTCOME),
                             .reward = sqlite3_column_double(query, REWARD)};
    if (!row->id || (unsigned)row->outcome > CBI_EXPIRED ||
        !read_blob(query, SUM, &row->round.bytes, &row->round.size)) {
        return CBI_FAIL(CB_ERROR_FORMAT, "it is damaged");
    }
    sqlite3_int64 offer = sqlite3_column_int64(query, OFFER);
    return offer < 0 ? CB_OK : read_offer(self, (uint64_t)offer, &row->round.offer);
}

static cb_status read_rows(reader *self, uint64_t first,
                           cb_status (*visit)(void *user, const cbi_journal_row *row), void *user) {
    CBI_TRY(cbi_sql_prepare(
        self->journal,
        "SELECT number, id, time, coalesce(late.outcome, rounds.outcome),"
        "  coalesce(late.reward, rounds.reward), offer, sum, round"
        "  FROM rounds LEFT JOIN late USING (number) WHERE number >= ? ORDER BY number",
        &self->rounds));
    CBI_TRY(cbi_sql_prepare(self->journal, "SELECT sum, offer FROM offers WHERE number = ?",
                            &self->offer));
    sqlite3_bind_int64(self->rounds, 1, (sqlite3_int64)first);
    int code;
    while ((code = sqlite3_step(self->rounds)) == SQLITE_ROW) {
        cbi_journal_row row;
        cb_status status = read_row(self, &row);
        status = status == CB_OK ? visit(user, &row) : status;
        if (status != CB_OK) {
            cbi_prefix_error("%s, round %llu", self->journal->path, (unsigned long long)row.number);
            return status;
        }
    }
    return cbi_sql_check(self->journal, code);
}

cb_status cbi_journal_read(cbi_journal *journal, uint64_t first, size_t action_dim,
                           cb_status (*visit)(void *user, const cbi_journal_row *row), void *user) {
    reader self = {journal, .action_dim = action_dim};
    cb_status status = read_rows(&self, first, visit, user);
    sqlite3_finalize(self.rounds);
    sqlite3_finalize(self.offer);
    for (size_t i = 0; i < CBI_KNOWN_OFFERS; i++) {
        cbi_snapshot_hold(&self.offers[i], NULL);
    }
    return status;
}
