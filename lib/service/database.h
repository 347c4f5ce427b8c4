/* The inside of a journal, and its calls of SQLite with our statuses. */
#ifndef CBI_SERVICE_DATABASE_H
#define CBI_SERVICE_DATABASE_H

#include <sqlite3.h>

#include "service/journal_files.h"
#include "service/journal_opening.h"
#include "service/rounds.h"

typedef enum cbi_statement {
    CBI_SQL_READ_ROWS,
    CBI_SQL_READ_PIECE,
    CBI_SQL_ADD_ROW, /* from here on, only a writer has them */
    CBI_SQL_CHANGE_ROW,
    CBI_SQL_PUT_OUTCOMES,
    CBI_SQL_ADD_PIECE,
    CBI_SQL_COUNT_COMMIT,
    CBI_SQL_STATEMENTS
} cbi_statement;

/* Offers and candidates, each stored once: see journal_pieces.c. */
typedef struct cbi_pieces {
    uint64_t end, floor; /* the number of the next, and the least that a new round may refer to */
    struct cbi_known_piece *known;
    cbi_snapshot *offers[CBI_KNOWN_OFFERS]; /* those last read, so that their rounds share them */
    uint64_t numbers[CBI_KNOWN_OFFERS];
} cbi_pieces;

/* The numbers of the first round and of the one after the last. */
typedef struct cbi_extent {
    uint64_t first, end;
} cbi_extent;

struct cbi_journal {
    cbi_journal_files files;
    cbi_journal_facts facts;
    sqlite3 *database;
    sqlite3_stmt *statements[CBI_SQL_STATEMENTS];
    bool writes, durable;
    uint64_t commits;
    cbi_extent extent, committed;
    uint64_t cursor; /* the round that CBI_SQL_READ_ROWS gives next, while it runs */
    cbi_pieces pieces;
};

static inline cb_status cbi_sql_check(const cbi_journal *journal, int code) {
    if (code == SQLITE_OK || code == SQLITE_DONE || code == SQLITE_ROW) {
        return CB_OK;
    }
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    return CBI_FAIL(code == SQLITE_NOMEM    ? CB_ERROR_MEMORY
                    : code == SQLITE_TOOBIG ? CB_ERROR_LIMIT
                    : damaged               ? CB_ERROR_FORMAT
                                            : CB_ERROR_IO,
                    "%s: %s", journal->files.path, sqlite3_errmsg(journal->database));
}

static inline cb_status cbi_sql_prepare(const cbi_journal *journal, const char *text,
                                        sqlite3_stmt **statement) {
    return cbi_sql_check(journal, sqlite3_prepare_v2(journal->database, text, -1, statement, NULL));
}

/* Of a prepared statement, once its values are bound. */
static inline cb_status cbi_sql_execute(const cbi_journal *journal, sqlite3_stmt *statement) {
    cb_status status = cbi_sql_check(journal, sqlite3_step(statement));
    sqlite3_reset(statement);
    return status;
}

static inline cb_status cbi_sql_run(const cbi_journal *journal, const char *statements) {
    return cbi_sql_check(journal, sqlite3_exec(journal->database, statements, NULL, NULL, NULL));
}

/* The first values of a query, or zeros if it has none. */
cb_status cbi_sql_ask(const cbi_journal *journal, const char *query, uint64_t *values, int count);

/* ---- journal_schema.c ---- */

cb_status cbi_journal_create_tables(const cbi_journal *journal);

/* In a transaction: checks the version, upgrades a writer's, and reads the facts and the counts. It
 * then prepares the statements. */
cb_status cbi_journal_meet_tables(cbi_journal *journal);

/* ---- journal_pieces.c ---- */

/* *number receives that of the offer's piece. */
cb_status cbi_journal_add_offer(cbi_journal *journal, cbi_snapshot *offer, size_t action_dim,
                                uint64_t most, uint64_t *number);

/* The offer is borrowed until the next call. */
cb_status cbi_journal_get_offer(cbi_journal *journal, uint64_t number, size_t action_dim,
                                cbi_snapshot **offer);

/* No later round refers to a piece from before this call. */
void cbi_pieces_forget(cbi_pieces *pieces);

#endif
