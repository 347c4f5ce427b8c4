/* A journal's life, its transactions and its checkpoint. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "service/database.h"

enum { VERSION = 1, APPLICATION_ID = 0x63626a6c /* "cbjl" */, BUSY_MILLISECONDS = 5000 };

/* Rounds dropped at a time are this part of those that may go. */
enum { DROPPED_PART = 16 };

static const char schema[] =
    "CREATE TABLE rounds (number INTEGER PRIMARY KEY, id TEXT NOT NULL, time REAL NOT NULL,"
    "  outcome INTEGER NOT NULL, reward REAL NOT NULL, offer INTEGER NOT NULL,"
    "  sum INTEGER NOT NULL, round BLOB NOT NULL);"
    "CREATE TABLE late (number INTEGER PRIMARY KEY, outcome INTEGER NOT NULL,"
    "  reward REAL NOT NULL);"
    "CREATE TABLE offers (number INTEGER PRIMARY KEY, sum INTEGER NOT NULL, offer BLOB NOT NULL);"
    "CREATE TABLE checkpoint (one INTEGER PRIMARY KEY, first_arms INTEGER NOT NULL,"
    "  learned INTEGER NOT NULL, model BLOB NOT NULL);"
    "CREATE TABLE counts (openings INTEGER NOT NULL, syncs INTEGER NOT NULL);"
    "INSERT INTO counts VALUES (0, 0);"
    "PRAGMA application_id = 0x63626a6c; PRAGMA user_version = 1";

static cb_status run(const cbi_journal *journal, const char *statements) {
    return cbi_sql_check(journal, sqlite3_exec(journal->database, statements, NULL, NULL, NULL));
}

/* The first value of a query, or 0 if it has none. */
static cb_status ask(const cbi_journal *journal, const char *query, uint64_t *value) {
    sqlite3_stmt *statement = NULL;
    CBI_TRY(cbi_sql_prepare(journal, query, &statement));
    cb_status status = cbi_sql_check(journal, sqlite3_step(statement));
    *value = (uint64_t)sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return status;
}

/* Unlike a lock of fcntl's, this also keeps out a second service in the same process. */
static cb_status lock_folder(cbi_journal *journal, const char *folder, bool creates) {
    if (creates && mkdir(folder, 0777) != 0 && errno != EEXIST) {
        return cbi_fail_with_errno("create", folder);
    }
    journal->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (journal->lock >= 0 && flock(journal->lock, LOCK_EX | LOCK_NB) == 0) {
        return CB_OK;
    }
    if (errno == EWOULDBLOCK) {
        return CBI_FAIL(CB_ERROR_IO, "%s is in use by another service", folder);
    }
    return cbi_fail_with_errno(journal->lock < 0 ? "open" : "lock", folder);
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
    CBI_TRY(cbi_sql_prepare(journal, "SELECT learned, model, first_arms FROM checkpoint", &query));
    int code = sqlite3_step(query);
    cb_status status = cbi_sql_check(journal, code);
    if (code == SQLITE_ROW) {
        const void *model = sqlite3_column_blob(query, 1);
        checkpoint->learned = (uint64_t)sqlite3_column_int64(query, 0);
        checkpoint->first_arms = (uint64_t)sqlite3_column_int64(query, 2);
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
    return cbi_journal_prepare_rows(journal);
}

cb_status cbi_journal_open(const char *folder, cbi_journal_mode mode, cbi_journal **out,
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
    bool writes = mode != CBI_JOURNAL_READ, creates = mode == CBI_JOURNAL_CREATE;
    CBI_TRY(writes ? lock_folder(journal, folder, creates) : CB_OK);
    int flags = (writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
                (creates ? SQLITE_OPEN_CREATE : 0);
    CBI_TRY(cbi_sql_check(journal, sqlite3_open_v2(journal->path, &journal->database,
                                                   flags | SQLITE_OPEN_NOMUTEX, NULL)));
    sqlite3_busy_timeout(journal->database, BUSY_MILLISECONDS);
    CBI_TRY(writes ? start_writing(journal) : run(journal, "BEGIN"));
    CBI_TRY(check_version(journal, false));
    return read_checkpoint(journal, checkpoint);
}

void cbi_journal_close(cbi_journal *journal) {
    if (journal) {
        sqlite3_finalize(journal->add);
        sqlite3_finalize(journal->find_offer);
        sqlite3_finalize(journal->add_offer);
        sqlite3_finalize(journal->settle);
        sqlite3_close(journal->database);
        if (journal->lock >= 0) {
            (void)close(journal->lock);
        }
        free(journal);
    }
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

/* An offer stays while a round has it, and only the first that are left can have an older one. */
static cb_status drop_before(const cbi_journal *journal, unsigned long long number) {
    char text[320];
    (void)snprintf(text, sizeof text,
                   "DELETE FROM rounds WHERE number < %llu; DELETE FROM late WHERE number < %llu;"
                   "DELETE FROM offers WHERE number < %llu AND number NOT IN"
                   "  (SELECT offer FROM rounds WHERE number < %llu)",
                   number, number, number, number + CBI_OFFER_REACH);
    return run(journal, text);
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
        oldest += (learned - oldest) / DROPPED_PART + 1;
        CBI_TRY(drop_before(journal, oldest));
    }
    return CB_OK;
}

cb_status cbi_journal_checkpoint(cbi_journal *journal, uint64_t learned, size_t arm_count,
                                 const void *model, size_t size, uint64_t most) {
    sqlite3_stmt *write = NULL;
    CBI_TRY(cbi_sql_prepare(journal,
                            "REPLACE INTO checkpoint VALUES"
                            "  (1, coalesce((SELECT first_arms FROM checkpoint), ?3), ?1, ?2)",
                            &write));
    sqlite3_bind_int64(write, 3, (sqlite3_int64)arm_count);
    sqlite3_bind_int64(write, 1, (sqlite3_int64)learned);
    cb_status status =
        cbi_sql_check(journal, sqlite3_bind_blob64(write, 2, model, size, SQLITE_STATIC));
    status = status == CB_OK ? cbi_sql_execute(journal, write) : status;
    sqlite3_finalize(write);
    return status == CB_OK ? drop_oldest(journal, learned, most) : status;
}
