/* A journal's life and its transactions. */
#include <stdio.h>
#include <stdlib.h>

#include "service/database.h"
#include "service/journal.h"

enum { BUSY_MILLISECONDS = 5000 };

static cb_status connect_to(cbi_journal *journal, const char *path, int flags) {
    CBI_TRY(cbi_sql_check(
        journal, sqlite3_open_v2(path, &journal->database, flags | SQLITE_OPEN_NOMUTEX, NULL)));
    sqlite3_busy_timeout(journal->database, BUSY_MILLISECONDS);
    return CB_OK;
}

static cb_status create(cbi_journal *journal) {
    char draft[PATH_MAX + 8];
    CBI_TRY(cbi_files_begin_draft(&journal->files, draft));
    CBI_TRY(connect_to(journal, draft, SQLITE_OPEN_READWRITE));
    CBI_TRY(cbi_sql_run(journal, "PRAGMA journal_mode = MEMORY"));
    CBI_TRY(cbi_journal_create_tables(journal));
    CBI_TRY(cbi_sql_run(journal, "PRAGMA journal_mode = WAL"));
    sqlite3_close(journal->database);
    journal->database = NULL;
    return cbi_files_finish_draft(&journal->files);
}

/* The transaction stays open until the first commit. Until all is known to be sound, closing must
 * not fold a log into the database either, since the host may yet restore a better one. */
static cb_status start_writing(cbi_journal *journal) {
    CBI_TRY(journal->files.exists ? CB_OK : create(journal));
    CBI_TRY(connect_to(journal, journal->files.path, SQLITE_OPEN_READWRITE));
    sqlite3_db_config(journal->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, journal->files.has_log,
                      NULL);
    journal->durable = true;
    return cbi_sql_run(journal, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304;"
                                "PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
}

/* SQLite would create a log and its index beside a closed journal, which a reader may not be
 * allowed to do, and the service not allowed to open afterwards. As "immutable" it creates nothing.
 */
static cb_status start_reading(cbi_journal *journal) {
    const char *path = journal->files.path;
    if (journal->files.has_log) {
        CBI_TRY(connect_to(journal, path, SQLITE_OPEN_READONLY));
        return cbi_sql_run(journal, "BEGIN");
    }
    char uri[3 * PATH_MAX + 32] = "file:";
    size_t length = strlen(uri);
    for (; *path; path++) {
        length +=
            (size_t)snprintf(uri + length, sizeof uri - length, "%%%02x", (unsigned char)*path);
    }
    (void)snprintf(uri + length, sizeof uri - length, "?immutable=1");
    return connect_to(journal, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

cb_status cbi_journal_open(const char *folder, cbi_journal_mode mode, cbi_journal **out) {
    cbi_journal *journal = *out = cbi_allocate(1, sizeof *journal);
    if (!journal) {
        return CB_ERROR_MEMORY;
    }
    journal->facts.path = journal->files.path;
    journal->writes = mode >= CBI_JOURNAL_RESUME;
    CBI_TRY(cbi_files_open(&journal->files, folder, journal->writes, mode == CBI_JOURNAL_CREATE));
    CBI_TRY(journal->writes ? start_writing(journal) : start_reading(journal));
    CBI_TRY(cbi_journal_meet_tables(journal));
    CBI_TRY(mode == CBI_JOURNAL_SALVAGE
                ? CB_OK
                : cbi_files_check_commits(&journal->files, journal->commits));
    if (!journal->writes) {
        return CB_OK;
    }
    sqlite3_db_config(journal->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return cbi_files_guard(&journal->files);
}

const cbi_journal_facts *cbi_journal_facts_of(const cbi_journal *journal) {
    return &journal->facts;
}

static void disconnect(cbi_journal *journal) {
    for (int i = 0; i < CBI_SQL_STATEMENTS; i++) {
        sqlite3_finalize(journal->statements[i]);
    }
    sqlite3_close(journal->database);
    cbi_pieces_forget(&journal->pieces);
}

void cbi_journal_close(cbi_journal *journal) {
    if (journal) {
        /* The mark stays beside damage, so that the next opening finds it. */
        bool is_whole = journal->files.descriptors[CBI_FD_OWNER] >= 0 &&
                        cbi_files_check_present(&journal->files) == CB_OK;
        cbi_files_unguard(&journal->files);
        disconnect(journal);
        cbi_files_leave(&journal->files, is_whole);
        cbi_files_close(&journal->files);
        free(journal);
    }
}

void cbi_journal_disown(cbi_journal *journal) {
    sqlite3_db_config(journal->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    disconnect(journal);
    cbi_files_close(&journal->files);
    free(journal);
}

/* A connection may not cross a fork because its locks do not. Ours that last do, and no other is
 * held between two calls. */
bool cbi_journal_inherit(cbi_journal *journal, int milliseconds) {
    uint64_t commits = 0;
    sqlite3_reset(journal->statements[CBI_SQL_READ_ROWS]);
    return cbi_files_inherit(&journal->files, milliseconds) &&
           cbi_sql_ask(journal, "SELECT syncs FROM counts", &commits, 1) == CB_OK &&
           commits == journal->commits;
}

cb_status cbi_journal_check(const cbi_journal *journal) {
    return journal->writes ? cbi_files_check_present(&journal->files)
                           : cbi_files_check_unchanged(&journal->files);
}

void cbi_journal_rest(cbi_journal *journal) {
    sqlite3_reset(journal->statements[CBI_SQL_READ_ROWS]);
}

cb_status cbi_journal_begin(cbi_journal *journal, bool durable) {
    cbi_journal_rest(journal);
    if (!sqlite3_get_autocommit(journal->database)) {
        return CB_OK;
    }
    if (durable != journal->durable) {
        CBI_TRY(cbi_sql_run(journal,
                            durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
        journal->durable = durable;
    }
    return cbi_sql_run(journal, "BEGIN IMMEDIATE");
}

/* The count also makes every commit a change, and SQLite syncs no other. */
static cb_status commit(cbi_journal *journal) {
    sqlite3_stmt *count = journal->statements[CBI_SQL_COUNT_COMMIT];
    sqlite3_bind_int64(count, 1, (sqlite3_int64)journal->commits + 1);
    sqlite3_bind_int64(count, 2, (sqlite3_int64)journal->extent.first);
    sqlite3_bind_int64(count, 3, (sqlite3_int64)journal->extent.end);
    CBI_TRY(cbi_sql_execute(journal, count));
    CBI_TRY(cbi_sql_run(journal, "COMMIT"));
    journal->committed = journal->extent;
    cbi_files_mark(&journal->files, ++journal->commits, journal->durable);
    return CB_OK;
}

cb_status cbi_journal_end(cbi_journal *journal, cb_status status) {
    status = status == CB_OK ? commit(journal) : status;
    if (!sqlite3_get_autocommit(journal->database)) {
        sqlite3_exec(journal->database, "ROLLBACK", NULL, NULL, NULL);
    }
    if (status != CB_OK) {
        journal->extent = journal->committed;
        cbi_pieces_forget(&journal->pieces);
    }
    return status;
}
