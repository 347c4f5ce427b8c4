/* A journal's tables, and those of its first version.
 *
 * Rows are keyed by their rising number and committed in groups: SQLite inserts so some twenty
 * times as fast as by random keys, and hundreds of times as fast as with a commit each. Ids are
 * therefore joined in memory, and have no index here. An outcome that comes after its round is
 * written goes to `late`, a table of small rows, where it dirties few pages.
 * Outcomes that the host names go to `named`.
 *
 * An upgrade only adds columns and tables, so it takes no time. They are NULL in the rows of
 * version 1. */
#include "service/database.h"
#include "service/journal.h"

enum { VERSION = 2, APPLICATION_ID = 0x63626a6c /* "cbjl" */ };

#define NEWER_TABLES                                                                               \
    "CREATE TABLE blobs (name INTEGER NOT NULL, part INTEGER NOT NULL, bytes BLOB NOT NULL,"       \
    "  PRIMARY KEY (name, part));"                                                                 \
    "CREATE TABLE named (number INTEGER PRIMARY KEY, sum INTEGER NOT NULL, outcomes BLOB NOT "     \
    "NULL);"

static const char tables[] =
    "BEGIN;"
    "CREATE TABLE rounds (number INTEGER PRIMARY KEY, id TEXT NOT NULL, time REAL NOT NULL,"
    "  outcome INTEGER NOT NULL, reward REAL NOT NULL, offer INTEGER NOT NULL,"
    "  sum INTEGER NOT NULL, round BLOB NOT NULL, weight REAL, action_group INTEGER,"
    "  first_piece INTEGER);"
    "CREATE TABLE late (number INTEGER PRIMARY KEY, outcome INTEGER NOT NULL,"
    "  reward REAL NOT NULL, sum INTEGER);"
    "CREATE TABLE offers (number INTEGER PRIMARY KEY, sum INTEGER NOT NULL, offer BLOB NOT NULL);"
    "CREATE TABLE counts (openings INTEGER NOT NULL, syncs INTEGER NOT NULL, first_round INTEGER,"
    "  end_round INTEGER);"
    "INSERT INTO counts VALUES (0, 0, 0, 0);" NEWER_TABLES
    "PRAGMA application_id = 0x63626a6c; PRAGMA user_version = 2; COMMIT";

/* The first checkpoint after it, which is in the same transaction, drops the old one. */
static const char upgrade[] =
    "ALTER TABLE rounds ADD weight REAL; ALTER TABLE rounds ADD action_group INTEGER;"
    "ALTER TABLE rounds ADD first_piece INTEGER; ALTER TABLE late ADD sum INTEGER;"
    "ALTER TABLE counts ADD first_round INTEGER; ALTER TABLE counts ADD end_round "
    "INTEGER;" NEWER_TABLES "PRAGMA user_version = 2";

#define READ_ROWS(added_columns, named_columns, named_join)                                        \
    "SELECT number, id, time, rounds.outcome, rounds.reward, offer, rounds.sum, "                  \
    "round, " added_columns ", late.outcome, late.reward, " named_columns                          \
    " FROM rounds LEFT JOIN late USING (number)" named_join "  WHERE number >= ? ORDER BY number"

static const char *const statements[CBI_SQL_STATEMENTS] = {
    [CBI_SQL_READ_ROWS] = READ_ROWS("weight, action_group, first_piece, late.sum",
                                    "named.sum, outcomes", " LEFT JOIN named USING (number)"),
    [CBI_SQL_READ_PIECE] = "SELECT sum, offer FROM offers WHERE number = ?",
    [CBI_SQL_ADD_ROW] = "REPLACE INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [CBI_SQL_CHANGE_ROW] = "REPLACE INTO late VALUES (?, ?, ?, ?)",
    [CBI_SQL_PUT_OUTCOMES] = "REPLACE INTO named VALUES (?, ?, ?)",
    [CBI_SQL_ADD_PIECE] = "REPLACE INTO offers VALUES (?, ?, ?)",
    [CBI_SQL_COUNT_COMMIT] = "UPDATE counts SET syncs = ?, first_round = ?, end_round = ?"};

cb_status cbi_journal_create_tables(const cbi_journal *journal) {
    return cbi_sql_run(journal, tables);
}

static cb_status check_version(const cbi_journal *journal, uint64_t *version) {
    uint64_t application = 0, table_count = 0;
    CBI_TRY(cbi_sql_ask(journal, "PRAGMA application_id", &application, 1));
    CBI_TRY(cbi_sql_ask(journal, "PRAGMA user_version", version, 1));
    CBI_TRY(cbi_sql_ask(journal, "SELECT count(*) FROM sqlite_master", &table_count, 1));
    if (application != APPLICATION_ID) {
        return CBI_FAIL(CB_ERROR_FORMAT,
                        table_count > 0
                            ? "%s is not a service's journal"
                            : "%s is damaged: it holds nothing, as when its -wal file is missing",
                        journal->files.path);
    }
    return *version <= VERSION
               ? CB_OK
               : CBI_FAIL(CB_ERROR_VERSION,
                          "%s has version %llu, newer than the %d that this release reads",
                          journal->files.path, (unsigned long long)*version, VERSION);
}

static cb_status read_counts(cbi_journal *journal) {
    cbi_journal_facts *facts = &journal->facts;
    uint64_t values[7];
    CBI_TRY(cbi_sql_ask(
        journal,
        facts->is_first_version
            ? "SELECT openings, syncs, coalesce((SELECT min(number) FROM rounds), learned),"
              "  coalesce((SELECT max(number) + 1 FROM rounds), learned), learned,"
              "  first_arms, learned IS NULL FROM counts LEFT JOIN checkpoint"
            : "SELECT openings, syncs, first_round, end_round, 0, 0, syncs = 0 FROM counts",
        values, 7));
    facts->openings = values[0] + journal->writes;
    journal->commits = values[1];
    journal->extent = journal->committed = (cbi_extent){values[2], values[3]};
    facts->learned = values[4];
    facts->first_arms = values[5];
    facts->is_empty = values[6] != 0;
    return CB_OK;
}

cb_status cbi_journal_meet_tables(cbi_journal *journal) {
    uint64_t version = 0;
    CBI_TRY(check_version(journal, &version));
    bool is_first = journal->facts.is_first_version = version < VERSION;
    CBI_TRY(read_counts(journal));
    if (journal->writes) {
        CBI_TRY(is_first ? cbi_sql_run(journal, upgrade) : CB_OK);
        CBI_TRY(cbi_sql_run(journal, "UPDATE counts SET openings = openings + 1"));
        CBI_TRY(
            cbi_sql_ask(journal,
                        "SELECT max(coalesce((SELECT max(number) + 1 FROM offers), 0), coalesce("
                        "  (SELECT first_piece FROM rounds ORDER BY number DESC LIMIT 1), 0))",
                        &journal->pieces.end, 1));
        cbi_pieces_forget(&journal->pieces);
    }
    for (int i = 0; i < (journal->writes ? CBI_SQL_STATEMENTS : CBI_SQL_ADD_ROW); i++) {
        bool lacks_columns = i == CBI_SQL_READ_ROWS && is_first && !journal->writes;
        CBI_TRY(cbi_sql_prepare(
            journal,
            lacks_columns ? READ_ROWS("NULL, NULL, NULL, NULL", "NULL, NULL", "") : statements[i],
            &journal->statements[i]));
    }
    return CB_OK;
}
