/* The inside of a journal, and its calls of SQLite with our statuses. */
#ifndef CBI_SERVICE_DATABASE_H
#define CBI_SERVICE_DATABASE_H

#include <limits.h>
#include <sqlite3.h>

#include "service/journal.h"

struct cbi_journal {
    char path[PATH_MAX];
    int lock; /* the folder, or -1 */
    sqlite3 *database;
    sqlite3_stmt *add, *find_offer, *add_offer, *settle;
    bool durable;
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
                    "%s: %s", journal->path, sqlite3_errmsg(journal->database));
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

/* Prepares the statements that write rows. */
cb_status cbi_journal_prepare_rows(cbi_journal *journal);

#endif
