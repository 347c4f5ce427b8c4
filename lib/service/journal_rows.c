/* A journal's rounds. SQLite checks only the pages of its write-ahead log, so each row has a
 * checksum of all that it holds. A row of version 1 has a CRC-32 of its round alone. */
#include <stdio.h>
#include <zlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/random.h"
#include "service/database.h"
#include "service/delays.h"
#include "service/journal.h"

enum {
    NUMBER,
    ID,
    TIME,
    OUTCOME,
    REWARD,
    OFFER,
    SUM,
    ROUND,
    WEIGHT,
    GROUP,
    FIRST_PIECE,
    LATE_SUM,
    LATE_OUTCOME,
    LATE_REWARD,
    NAMED_SUM,
    NAMED
};

/* SQLite does not keep the sign of a zero. */
static uint64_t mix_real(uint64_t sum, double value) {
    return cbi_random_mix(sum + cbi_bits_of(value == 0 ? 0 : value));
}

static uint64_t mix_change(const cbi_change *change) {
    return mix_real(cbi_random_mix(cbi_random_mix(~change->number) + change->outcome),
                    change->reward);
}

/* 31 bits, which SQLite stores in 4 bytes. */
static int shorten(uint64_t sum) {
    return (int)(sum >> 33);
}

static int sum_of(const cbi_journal_row *row, sqlite3_int64 offer) {
    uint64_t sum = mix_change(&(cbi_change){row->number, row->reward, row->outcome});
    sum = mix_real(mix_real(sum, row->time), row->round.weight);
    sum = cbi_random_mix(cbi_random_mix(sum + (uint64_t)offer) + row->group);
    sum = cbi_random_mix(sum + XXH3_64bits(row->id, row->id_length));
    return shorten(cbi_random_mix(sum + XXH3_64bits(row->round.bytes, row->round.size)));
}

cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row, size_t action_dim,
                          uint64_t most) {
    uint64_t piece = 0;
    CBI_TRY(row->round.offer
                ? cbi_journal_add_offer(journal, row->round.offer, action_dim, most, &piece)
                : CB_OK);
    sqlite3_int64 offer = row->round.offer ? (sqlite3_int64)piece : -1;
    sqlite3_stmt *add = journal->statements[CBI_SQL_ADD_ROW];
    sqlite3_bind_int64(add, 1 + NUMBER, (sqlite3_int64)row->number);
    sqlite3_bind_text(add, 1 + ID, row->id, (int)row->id_length, SQLITE_STATIC);
    sqlite3_bind_double(add, 1 + TIME, row->time);
    sqlite3_bind_int(add, 1 + OUTCOME, (int)row->outcome);
    sqlite3_bind_double(add, 1 + REWARD, row->reward);
    sqlite3_bind_int64(add, 1 + OFFER, offer);
    sqlite3_bind_int(add, 1 + SUM, sum_of(row, offer));
    sqlite3_bind_double(add, 1 + WEIGHT, row->round.weight);
    sqlite3_bind_int(add, 1 + GROUP, (int)row->group);
    sqlite3_bind_int64(add, 1 + FIRST_PIECE, (sqlite3_int64)journal->pieces.floor);
    CBI_TRY(cbi_sql_check(journal, sqlite3_bind_blob64(add, 1 + ROUND, row->round.bytes,
                                                       row->round.size, SQLITE_STATIC)));
    journal->extent.end = row->number + 1;
    return cbi_sql_execute(journal, add);
}

cb_status cbi_journal_change(cbi_journal *journal, const cbi_change *change) {
    sqlite3_stmt *write = journal->statements[CBI_SQL_CHANGE_ROW];
    sqlite3_bind_int64(write, 1, (sqlite3_int64)change->number);
    sqlite3_bind_int(write, 2, (int)change->outcome);
    sqlite3_bind_double(write, 3, change->reward);
    sqlite3_bind_int(write, 4, shorten(mix_change(change)));
    return cbi_sql_execute(journal, write);
}

static int sum_of_named(uint64_t number, const void *bytes, size_t size) {
    return shorten(XXH3_64bits_withSeed(bytes, size, number));
}

cb_status cbi_journal_put_outcomes(cbi_journal *journal, uint64_t number, cbi_blob named) {
    sqlite3_stmt *write = journal->statements[CBI_SQL_PUT_OUTCOMES];
    sqlite3_bind_int64(write, 1, (sqlite3_int64)number);
    sqlite3_bind_int(write, 2, sum_of_named(number, named.bytes, named.size));
    sqlite3_bind_blob64(write, 3, named.bytes, named.size, SQLITE_STATIC);
    return cbi_sql_execute(journal, write);
}

/* Rounds are taken to be of one size. The file keeps its own, and later rounds reuse its pages. */
cb_status cbi_journal_trim(cbi_journal *journal, uint64_t number, uint64_t most) {
    uint64_t used = 0;
    cbi_extent *extent = &journal->extent;
    CBI_TRY(cbi_sql_ask(
        journal,
        "SELECT (page_count - freelist_count) * page_size - (SELECT sum(length(bytes)) FROM blobs)"
        "  FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
        &used, 1));
    double kept = (double)most / (double)used * (double)(extent->end - extent->first);
    if (used <= most || number <= extent->first || (double)(number - extent->first) <= kept) {
        return CB_OK;
    }
    unsigned long long first = extent->first = number - (uint64_t)kept;
    char text[384];
    (void)snprintf(text, sizeof text,
                   "DELETE FROM rounds WHERE number < %llu; DELETE FROM late WHERE number < %llu;"
                   "DELETE FROM named WHERE number < %llu;"
                   "DELETE FROM offers WHERE number <"
                   "  (SELECT first_piece FROM rounds ORDER BY number LIMIT 1)",
                   first, first, first);
    return cbi_sql_run(journal, text);
}

static bool is_null(sqlite3_stmt *query, int column) {
    return sqlite3_column_type(query, column) == SQLITE_NULL;
}

static bool read_late(sqlite3_stmt *query, cbi_journal_row *row, bool is_first_version) {
    if (is_null(query, LATE_OUTCOME)) {
        return true;
    }
    row->outcome = (cbi_outcome)sqlite3_column_int(query, LATE_OUTCOME);
    row->reward = sqlite3_column_double(query, LATE_REWARD);
    return is_null(query, LATE_SUM)
               ? is_first_version
               : sqlite3_column_int(query, LATE_SUM) ==
                     shorten(mix_change(&(cbi_change){row->number, row->reward, row->outcome}));
}

static bool read_named(sqlite3_stmt *query, cbi_journal_row *row) {
    row->named = sqlite3_column_blob(query, NAMED);
    row->named_size = (size_t)sqlite3_column_bytes(query, NAMED);
    return row->named ? sqlite3_column_int(query, NAMED_SUM) ==
                            sum_of_named(row->number, row->named, row->named_size)
                      : is_null(query, NAMED_SUM);
}

/* Returns whether it is sound, its offer aside. */
static bool read_row(sqlite3_stmt *query, cbi_journal_row *row) {
    bool is_first_version = is_null(query, WEIGHT);
    *row = (cbi_journal_row){.number = (uint64_t)sqlite3_column_int64(query, NUMBER),
                             .id = (const char *)sqlite3_column_text(query, ID),
                             .time = sqlite3_column_double(query, TIME),
                             .outcome = (cbi_outcome)sqlite3_column_int(query, OUTCOME),
                             .reward = sqlite3_column_double(query, REWARD),
                             .group = (unsigned)sqlite3_column_int(query, GROUP),
                             .round.bytes = sqlite3_column_blob(query, ROUND),
                             .round.weight =
                                 is_first_version ? 1 : sqlite3_column_double(query, WEIGHT)};
    row->id_length = (size_t)sqlite3_column_bytes(query, ID);
    row->round.size = (size_t)sqlite3_column_bytes(query, ROUND);
    if (!row->id || !row->round.bytes) {
        return false;
    }
    sqlite3_int64 sum = is_first_version
                            ? (sqlite3_int64)crc32_z(0, row->round.bytes, row->round.size)
                            : sum_of(row, sqlite3_column_int64(query, OFFER));
    return sum == sqlite3_column_int64(query, SUM) && read_late(query, row, is_first_version) &&
           read_named(query, row) && (unsigned)row->outcome <= CBI_CANCELLED &&
           row->group < CBI_GROUPS && row->round.weight >= 1 && row->round.weight <= CB_MAX_WEIGHT;
}

static cb_status read_offer(cbi_journal *journal, size_t action_dim, cbi_journal_row *row) {
    sqlite3_int64 offer = sqlite3_column_int64(journal->statements[CBI_SQL_READ_ROWS], OFFER);
    return offer < 0
               ? CB_OK
               : cbi_journal_get_offer(journal, (uint64_t)offer, action_dim, &row->round.offer);
}

static sqlite3_stmt *seek(cbi_journal *journal, uint64_t number) {
    sqlite3_stmt *query = journal->statements[CBI_SQL_READ_ROWS];
    sqlite3_reset(query);
    sqlite3_bind_int64(query, 1, (sqlite3_int64)number);
    return query;
}

cb_status cbi_journal_get_row(cbi_journal *journal, uint64_t number, size_t action_dim,
                              cbi_journal_row *row) {
    sqlite3_stmt *query = journal->statements[CBI_SQL_READ_ROWS];
    if (!sqlite3_stmt_busy(query) || journal->cursor != number) {
        seek(journal, number);
    }
    int code = sqlite3_step(query);
    CBI_TRY(cbi_sql_check(journal, code));
    bool is_sound = code == SQLITE_ROW && read_row(query, row) && row->number == number;
    journal->cursor = is_sound ? number + 1 : UINT64_MAX;
    return is_sound ? read_offer(journal, action_dim, row)
                    : (cb_status)CBI_FAIL(CB_ERROR_FORMAT, "%s: round %llu is damaged",
                                          journal->files.path, (unsigned long long)number);
}

/* Until the rows end, or SQLite meets a damaged page. A damaged row's number means nothing, so what
 * is lost shows as the gaps between sound ones. */
static cb_status read_from(cbi_journal *journal, uint64_t number, cbi_journal_scan *scan,
                           int *code) {
    sqlite3_stmt *query = seek(journal, number);
    while ((*code = sqlite3_step(query)) == SQLITE_ROW) {
        cbi_journal_row row;
        if (!read_row(query, &row) || row.number < scan->end || row.number >= journal->extent.end) {
            continue;
        }
        cb_status status = scan->skips_offers ? CB_OK : read_offer(journal, scan->action_dim, &row);
        status = status == CB_OK ? scan->visit(scan->user, &row) : status;
        if (status == CB_OK) {
            scan->lost += row.number - scan->end;
            scan->end = row.number + 1;
        } else if (status != CB_ERROR_FORMAT) {
            cbi_prefix_error("%s, round %llu", journal->files.path, (unsigned long long)row.number);
            return status;
        }
    }
    return *code == SQLITE_CORRUPT ? CB_OK : cbi_sql_check(journal, *code);
}

/* The count of rounds has no checksum, so a sound row beyond it prevails. */
static void widen_extent(cbi_journal *journal, size_t action_dim) {
    uint64_t ends[2] = {0};
    cbi_journal_row row;
    cbi_extent *extent = &journal->extent;
    (void)cbi_sql_ask(journal,
                      "SELECT (SELECT min(number) FROM rounds), (SELECT max(number) FROM rounds)",
                      ends, 2);
    if (ends[0] < extent->first &&
        cbi_journal_get_row(journal, ends[0], action_dim, &row) == CB_OK) {
        extent->first = ends[0];
    }
    if (ends[1] >= extent->end &&
        cbi_journal_get_row(journal, ends[1], action_dim, &row) == CB_OK) {
        extent->end = ends[1] + 1;
    }
}

cb_status cbi_journal_read(cbi_journal *journal, cbi_journal_scan *scan) {
    widen_extent(journal, scan->action_dim);
    cbi_extent extent = journal->extent;
    scan->end = scan->first > extent.first ? scan->first : extent.first;
    int code = SQLITE_CORRUPT;
    cb_status status = CB_OK;
    for (uint64_t from = scan->end, stride = 1;
         status == CB_OK && code == SQLITE_CORRUPT && from < extent.end;) {
        status = read_from(journal, from, scan, &code);
        stride = scan->end > from ? 1 : stride + stride / 2 + 1;
        from = (scan->end > from ? scan->end : from) + stride;
    }
    cbi_journal_rest(journal);
    if (extent.end > scan->end) {
        scan->lost += extent.end - scan->end;
        scan->end = extent.end;
    }
    return status;
}
