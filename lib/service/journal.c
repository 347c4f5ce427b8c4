/* Rows are keyed by their rising number and committed in groups: SQLite inserts so some twenty
 * times as fast as by random keys, and hundreds of times as fast as with a commit each. Ids are
 * therefore joined in memory, and have no index here. */
#include "service/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"

enum { VERSION = 1, APPLICATION_ID = 0x63626a6c /* "cbjl" */, BUSY_MILLISECONDS = 5000 };

/* Rounds dropped at a time are this part of those that may go. */
enum { DROPPED_PART = 16 };

static const char schema[] =
    "CREATE TABLE rounds (number INTEGER PRIMARY KEY, id TEXT NOT NULL, time REAL NOT NULL,"
    "  outcome INTEGER NOT NULL, reward REAL NOT NULL, decision BLOB NOT NULL);"
    "CREATE TABLE checkpoint (one INTEGER PRIMARY KEY, learned INTEGER NOT NULL, model BLOB NOT "
    "NULL);"
    "CREATE TABLE counts (openings INTEGER NOT NULL, syncs INTEGER NOT NULL);"
    "INSERT INTO counts VALUES (0, 0);"
    "PRAGMA application_id = 0x63626a6c; PRAGMA user_version = 1";

struct cbi_journal {
    char path[PATH_MAX];
    int lock; /* the folder, or -1 */
    sqlite3 *database;
    sqlite3_stmt *add, *settle;
    bool durable;
};

static cb_status check(const cbi_journal *journal, int code) {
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

static cb_status run(const cbi_journal *journal, const char *statements) {
    return check(journal, sqlite3_exec(journal->database, statements, NULL, NULL, NULL));
}

static cb_status prepare(const cbi_journal *journal, const char *text, sqlite3_stmt **statement) {
    return check(journal, sqlite3_prepare_v2(journal->database, text, -1, statement, NULL));
}

/* Of a prepared statement, once its values are bound. */
static cb_status execute(const cbi_journal *journal, sqlite3_stmt *statement) {
    cb_status status = check(journal, sqlite3_step(statement));
    sqlite3_reset(statement);
    return status;
}

/* The first value of a query, or 0 if it has none. */
static cb_status ask(const cbi_journal *journal, const char *query, uint64_t *value) {
    sqlite3_stmt *statement = NULL;
    CBI_TRY(prepare(journal, query, &statement));
    cb_status status = check(journal, sqlite3_step(statement));
    *value = (uint64_t)sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return status;
}

/* Unlike a lock of fcntl's, this also keeps out a second service in the same process. */
static cb_status lock_folder(cbi_journal *journal, const char *folder) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        return cbi_fail_with_errno("create", folder);
    }
    journal->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (journal->lock >= 0 && flock(journal->lock, LOCK_EX | LOCK_NB) == 0) {
        return CB_OK;
    }
    if (errno == EWOULDBLOCK) {
        return CBI_FAIL(CB_ERROR_IO, "%s is in use by another service", folder);
    }
    return cbi_fail_with_errno("lock", folder);
}

static cb_status check_version(const cbi_journal *journal, bool may_create) {
    uint64_t application = 0, version = 0, tables = 0;
    CBI_TRY(ask(journal, "PRAGMA application_id", &application));
    CBI_TRY(ask(journal, "PRAGMA user_version", &version));
    CBI_TRY(ask(journal, "SELECT count(*) FROM sqlite_master", &tables));
    if (tables == 0 && may_create) {
        return run(journal, schema);
    }
    if (application != APPLICATION_ID) {
        return CBI_FAIL(CB_ERROR_FORMAT, "%s is not a service's journal", journal->path);
    }
    return version <= VERSION
               ? CB_OK
               : CBI_FAIL(CB_ERROR_VERSION,
                          "%s has version %llu, newer than the %d that this release reads",
                          journal->path, (unsigned long long)version, VERSION);
}

static cb_status read_checkpoint(const cbi_journal *journal, cbi_checkpoint *checkpoint) {
    CBI_TRY(ask(journal, "SELECT openings FROM counts", &checkpoint->openings));
    sqlite3_stmt *query = NULL;
    CBI_TRY(prepare(journal, "SELECT learned, model FROM checkpoint", &query));
    int code = sqlite3_step(query);
    cb_status status = check(journal, code);
    if (code == SQLITE_ROW) {
        const void *model = sqlite3_column_blob(query, 1);
        checkpoint->learned = (uint64_t)sqlite3_column_int64(query, 0);
        checkpoint->size = (size_t)sqlite3_column_bytes(query, 1);
        status = cb_policy_load(model ? model : "", checkpoint->size, &checkpoint->policy);
        if (status != CB_OK) {
            cbi_prefix_error("%s", journal->path);
        }
    }
    sqlite3_finalize(query);
    return status;
}

static cb_status start_writing(cbi_journal *journal) {
    CBI_TRY(run(journal, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304;"
                         "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"));
    journal->durable = true;
    cb_status status = check_version(journal, true);
    CBI_TRY(cbi_journal_end(journal, status == CB_OK
                                         ? run(journal, "UPDATE counts SET openings = openings + 1")
                                         : status));
    CBI_TRY(prepare(journal, "INSERT INTO rounds VALUES (?1, ?4, ?5, ?2, ?3, ?6)", &journal->add));
    return prepare(journal, "UPDATE rounds SET outcome = ?2, reward = ?3 WHERE number = ?1",
                   &journal->settle);
}

cb_status cbi_journal_open(const char *folder, bool writes, cbi_journal **out,
                           cbi_checkpoint *checkpoint) {
    cbi_journal *journal = *out = cbi_allocate(1, sizeof *journal);
    if (!journal) {
        return CB_ERROR_MEMORY;
    }
    journal->lock = -1;
    CBI_TRY(cbi_check_size("the folder's length", strlen(folder), 1, PATH_MAX - 32));
    /* SQLite would take a path that begins with "file:" for a URI. */
    (void)snprintf(journal->path, sizeof journal->path, "%s%s/journal.db",
                   strncmp(folder, "file:", 5) ? "" : "./", folder);
    CBI_TRY(writes ? lock_folder(journal, folder) : CB_OK);
    int mode = writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    CBI_TRY(check(journal, sqlite3_open_v2(journal->path, &journal->database,
                                           mode | SQLITE_OPEN_NOMUTEX, NULL)));
    sqlite3_busy_timeout(journal->database, BUSY_MILLISECONDS);
    CBI_TRY(writes ? start_writing(journal) : run(journal, "BEGIN"));
    CBI_TRY(check_version(journal, false));
    return read_checkpoint(journal, checkpoint);
}

void cbi_journal_close(cbi_journal *journal) {
    if (journal) {
        sqlite3_finalize(journal->add);
        sqlite3_finalize(journal->settle);
        sqlite3_close(journal->database);
        if (journal->lock >= 0) {
            (void)close(journal->lock);
        }
        free(journal);
    }
}

cb_status cbi_journal_read(cbi_journal *journal, uint64_t first,
                           cb_status (*visit)(void *user, const cbi_journal_row *row), void *user) {
    sqlite3_stmt *query = NULL;
    CBI_TRY(prepare(journal, "SELECT * FROM rounds WHERE number >= ? ORDER BY number", &query));
    int code = sqlite3_bind_int64(query, 1, (sqlite3_int64)first);
    cb_status status = check(journal, code);
    while (status == CB_OK && (code = sqlite3_step(query)) == SQLITE_ROW) {
        cbi_journal_row row = {.number = (uint64_t)sqlite3_column_int64(query, 0),
                               .id = (const char *)sqlite3_column_text(query, 1),
                               .time = sqlite3_column_double(query, 2),
                               .outcome = (cbi_outcome)sqlite3_column_int(query, 3),
                               .reward = sqlite3_column_double(query, 4),
                               .decision = sqlite3_column_blob(query, 5)};
        row.size = (size_t)sqlite3_column_bytes(query, 5);
        bool sound = row.id && row.decision && (unsigned)row.outcome <= CBI_EXPIRED;
        status = sound ? visit(user, &row) : (cb_status)CBI_FAIL(CB_ERROR_FORMAT, "it is damaged");
        if (status != CB_OK) {
            cbi_prefix_error("%s, round %llu", journal->path, (unsigned long long)row.number);
        }
    }
    status = status == CB_OK ? check(journal, code) : status;
    sqlite3_finalize(query);
    return status;
}

/* SQLite syncs only a commit that changes something, hence the count. */
cb_status cbi_journal_begin(cbi_journal *journal, bool durable) {
    if (durable != journal->durable) {
        CBI_TRY(
            run(journal, durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
        journal->durable = durable;
    }
    return run(journal, durable ? "BEGIN IMMEDIATE; UPDATE counts SET syncs = syncs + 1"
                                : "BEGIN IMMEDIATE");
}

cb_status cbi_journal_end(cbi_journal *journal, cb_status status) {
    status = status == CB_OK ? run(journal, "COMMIT") : status;
    if (!sqlite3_get_autocommit(journal->database)) {
        sqlite3_exec(journal->database, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

static cb_status write_outcome(const cbi_journal *journal, sqlite3_stmt *statement,
                               const cbi_journal_row *row) {
    sqlite3_bind_int64(statement, 1, (sqlite3_int64)row->number);
    sqlite3_bind_int(statement, 2, (int)row->outcome);
    sqlite3_bind_double(statement, 3, row->reward);
    return execute(journal, statement);
}

cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row) {
    sqlite3_bind_text(journal->add, 4, row->id, (int)row->id_length, SQLITE_STATIC);
    sqlite3_bind_double(journal->add, 5, row->time);
    CBI_TRY(check(journal,
                  sqlite3_bind_blob64(journal->add, 6, row->decision, row->size, SQLITE_STATIC)));
    return write_outcome(journal, journal->add, row);
}

cb_status cbi_journal_settle(cbi_journal *journal, const cbi_journal_row *row) {
    return write_outcome(journal, journal->settle, row);
}

/* The file keeps its size, and later rounds reuse its pages. */
static cb_status drop_oldest(const cbi_journal *journal, uint64_t learned, uint64_t most) {
    uint64_t oldest = 0, used = 0;
    CBI_TRY(ask(journal, "SELECT coalesce(min(number), 1 << 62) FROM rounds", &oldest));
    while (oldest < learned) {
        CBI_TRY(ask(journal,
                    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, "
                    "pragma_freelist_count, pragma_page_size",
                    &used));
        if (used <= most) {
            break;
        }
        char text[96];
        oldest += (learned - oldest) / DROPPED_PART + 1;
        (void)snprintf(text, sizeof text, "DELETE FROM rounds WHERE number < %llu",
                       (unsigned long long)oldest);
        CBI_TRY(run(journal, text));
    }
    return CB_OK;
}

cb_status cbi_journal_checkpoint(cbi_journal *journal, uint64_t learned, const void *model,
                                 size_t size, uint64_t most) {
    sqlite3_stmt *write = NULL;
    CBI_TRY(prepare(journal, "REPLACE INTO checkpoint VALUES (1, ?, ?)", &write));
    sqlite3_bind_int64(write, 1, (sqlite3_int64)learned);
    cb_status status = check(journal, sqlite3_bind_blob64(write, 2, model, size, SQLITE_STATIC));
    status = status == CB_OK ? execute(journal, write) : status;
    sqlite3_finalize(write);
    return status == CB_OK ? drop_oldest(journal, learned, most) : status;
}
