#include "service/database.h"

cb_status cbi_sql_ask(const cbi_journal *journal, const char *query, uint64_t *values, int count) {
    sqlite3_stmt *statement = NULL;
    CBI_TRY(cbi_sql_prepare(journal, query, &statement));
    cb_status status = cbi_sql_check(journal, sqlite3_step(statement));
    for (int i = 0; i < count; i++) {
        values[i] = (uint64_t)sqlite3_column_int64(statement, i);
    }
    sqlite3_finalize(statement);
    return status;
}
