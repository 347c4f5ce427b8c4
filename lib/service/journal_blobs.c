/* A journal's checkpoint and settings. Each has a checksum in its own envelope. */
#include <stdio.h>
#include <stdlib.h>

#include "service/database.h"
#include "service/journal.h"

/* SQLite holds no blob of over 10^9 bytes, and copies each whole. */
#define PART_BYTES ((size_t)1 << 22)

enum { LONGEST_QUERY = 128 };

static cb_status read_parts(const cbi_journal *journal, sqlite3_stmt *parts, cbi_blob *blob) {
    size_t done = 0;
    int code;
    while ((code = sqlite3_step(parts)) == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(parts, 0);
        size_t size = cbi_min((size_t)sqlite3_column_bytes(parts, 0), blob->size - done);
        if (bytes) {
            memcpy((char *)blob->bytes + done, bytes, size);
            done += size;
        }
    }
    return cbi_sql_check(journal, code);
}

cb_status cbi_journal_get_blob(cbi_journal *journal, cbi_blob_name name, cbi_blob *blob) {
    char source[LONGEST_QUERY], query[2 * LONGEST_QUERY];
    if (journal->facts.is_first_version && name == CBI_BLOB_POLICY) {
        (void)snprintf(source, sizeof source, "(SELECT 0 AS part, model AS bytes FROM checkpoint)");
    } else {
        (void)snprintf(source, sizeof source, "blobs WHERE name = %d", (int)name);
    }
    uint64_t size = 0;
    (void)snprintf(query, sizeof query, "SELECT sum(length(bytes)) FROM %s", source);
    CBI_TRY(cbi_sql_ask(journal, query, &size, 1));
    if (size == 0) {
        return CB_OK;
    }
    *blob = (cbi_blob){cbi_allocate((size_t)size, 1), (size_t)size};
    if (!blob->bytes) {
        return CB_ERROR_MEMORY;
    }
    sqlite3_stmt *parts = NULL;
    (void)snprintf(query, sizeof query, "SELECT bytes FROM %s ORDER BY part", source);
    CBI_TRY(cbi_sql_prepare(journal, query, &parts));
    cb_status status = read_parts(journal, parts, blob);
    sqlite3_finalize(parts);
    return status;
}

cb_status cbi_journal_put_blob(cbi_journal *journal, cbi_blob_name name, cbi_blob blob) {
    char query[LONGEST_QUERY];
    (void)snprintf(query, sizeof query, "DELETE FROM blobs WHERE name = %d;%s", (int)name,
                   name == CBI_BLOB_POLICY ? "DROP TABLE IF EXISTS checkpoint" : "");
    CBI_TRY(cbi_sql_run(journal, query));
    sqlite3_stmt *write = NULL;
    cb_status status = cbi_sql_prepare(journal, "INSERT INTO blobs VALUES (?, ?, ?)", &write);
    for (size_t done = 0; status == CB_OK && done < blob.size; done += PART_BYTES) {
        sqlite3_bind_int(write, 1, (int)name);
        sqlite3_bind_int64(write, 2, (sqlite3_int64)(done / PART_BYTES));
        sqlite3_bind_blob(write, 3, (char *)blob.bytes + done,
                          (int)cbi_min(blob.size - done, PART_BYTES), SQLITE_STATIC);
        status = cbi_sql_execute(journal, write);
    }
    sqlite3_finalize(write);
    return status;
}
