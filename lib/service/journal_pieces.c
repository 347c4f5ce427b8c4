/* A journal's large offers. Each is a piece, and so is each of its candidates that is large enough
 * to be worth a reference. A piece that recurs is stored once.
 *
 * Pieces are numbered by the bytes written before them, and one is used again only while it is
 * within a reach of the newest. An offer that is used again thus has its candidates within twice
 * that, which each round notes. So old pieces can go with their rounds, and no references need
 * counting. */
#include <stdlib.h>
#include <zlib.h>

#include "core/random.h"
#include "core/record.h"
#include "service/database.h"
#include "service/journal.h"

/* The reach is this part of the journal's bound. */
enum { REACH_PART = 8 };

/* The writer knows so many pieces, and looks for each in so many places. */
enum { KNOWN_PIECES = 1 << 17, PLACES = 8 };

/* Candidates of fewer words stay in their offer. */
enum { LEAST_CANDIDATE_WORDS = 4 };

/* Added to the kind of an offer that lists the numbers of its candidates. Saved. */
enum { BY_REFERENCE = 16 };

/* An offer begins with its kind, its count and its size. */
enum { PIECE_HEAD_WORDS = 3 };

struct cbi_known_piece {
    cbi_digest digest;
    uint64_t after; /* 1 + its number, or 0 for none */
    uint64_t begun; /* the number of the next piece when its writing began, candidates and all */
};

void cbi_pieces_forget(cbi_pieces *pieces) {
    free(pieces->known);
    pieces->known = NULL;
    pieces->floor = pieces->end;
    for (size_t i = 0; i < CBI_KNOWN_OFFERS; i++) {
        cbi_snapshot_hold(&pieces->offers[i], NULL);
    }
}

/* The place that has this digest within reach; or else the oldest of its places, emptied for it. */
static struct cbi_known_piece *look_up(const cbi_pieces *pieces, cbi_digest digest,
                                       uint64_t reach) {
    struct cbi_known_piece *places = pieces->known + digest.low % (KNOWN_PIECES / PLACES) * PLACES;
    struct cbi_known_piece *found = places;
    for (size_t i = 0; i < PLACES; i++) {
        if (cbi_digest_equals(places[i].digest, digest)) {
            found = &places[i];
            break;
        }
        found = places[i].after < found->after ? &places[i] : found;
    }
    if (!cbi_digest_equals(found->digest, digest) || found->begun + reach < pieces->end) {
        *found = (struct cbi_known_piece){digest, 0, pieces->end};
    }
    return found;
}

static cb_status store(cbi_journal *journal, cbi_transfer_fn transfer, const void *object,
                       struct cbi_known_piece *place) {
    void *bytes;
    size_t size;
    CBI_TRY(cbi_archive_write_bare(transfer, object, &bytes, &size));
    sqlite3_stmt *add = journal->statements[CBI_SQL_ADD_PIECE];
    sqlite3_bind_int64(add, 1, (sqlite3_int64)journal->pieces.end);
    sqlite3_bind_int64(add, 2, (sqlite3_int64)crc32_z(0, bytes, size));
    cb_status status =
        cbi_sql_check(journal, sqlite3_bind_blob64(add, 3, bytes, size, SQLITE_STATIC));
    status = status == CB_OK ? cbi_sql_execute(journal, add) : status;
    free(bytes);
    place->after = journal->pieces.end + 1;
    journal->pieces.end += size;
    return status;
}

typedef struct words {
    uint64_t *data;
    size_t count;
} words;

static void transfer_words(cbi_archive *archive, void *object) {
    words *self = object;
    for (size_t i = 0; i < self->count; i++) {
        cbi_archive_u64(archive, &self->data[i]);
    }
}

typedef struct whole_offer {
    cbi_snapshot *snapshot;
    size_t action_dim;
} whole_offer;

static void transfer_offer(cbi_archive *archive, void *object) {
    whole_offer *offer = object;
    cbi_snapshot_transfer(archive, &offer->snapshot, offer->action_dim);
}

static words candidate_of(const cbi_snapshot *offer, size_t index) {
    uint64_t *data = offer->data;
    size_t length = offer->size / offer->count;
    return offer->kind == CBI_OFFER_RECORDS ? (words){data + data[index], (size_t)data[data[index]]}
                                            : (words){data + index * length, length};
}

static cb_status store_candidates(cbi_journal *journal, const cbi_snapshot *offer, uint64_t reach,
                                  uint64_t *numbers) {
    for (size_t i = 0; i < offer->count; i++) {
        words candidate = candidate_of(offer, i);
        cbi_digest digest = cbi_digest_of(candidate.data, candidate.count * sizeof(uint64_t));
        struct cbi_known_piece *place = look_up(&journal->pieces, digest, reach);
        CBI_TRY(place->after > 0 ? CB_OK : store(journal, transfer_words, &candidate, place));
        numbers[i] = place->after - 1;
    }
    return CB_OK;
}

/* *made receives the offer's piece, which is not yet among the known ones. */
static cb_status store_offer(cbi_journal *journal, cbi_snapshot *offer, size_t action_dim,
                             uint64_t reach, struct cbi_known_piece *made) {
    if (offer->size < LEAST_CANDIDATE_WORDS * offer->count) {
        return store(journal, transfer_offer, &(whole_offer){offer, action_dim}, made);
    }
    words list = {cbi_allocate(PIECE_HEAD_WORDS + offer->count, sizeof(uint64_t)),
                  PIECE_HEAD_WORDS + offer->count};
    if (!list.data) {
        return CB_ERROR_MEMORY;
    }
    memcpy(list.data, (uint64_t[]){offer->kind + BY_REFERENCE, offer->count, offer->size},
           PIECE_HEAD_WORDS * sizeof(uint64_t));
    cb_status status = store_candidates(journal, offer, reach, list.data + PIECE_HEAD_WORDS);
    status = status == CB_OK ? store(journal, transfer_words, &list, made) : status;
    free(list.data);
    return status;
}

cb_status cbi_journal_add_offer(cbi_journal *journal, cbi_snapshot *offer, size_t action_dim,
                                uint64_t most, uint64_t *number) {
    cbi_pieces *pieces = &journal->pieces;
    pieces->known =
        pieces->known ? pieces->known : cbi_allocate(KNOWN_PIECES, sizeof *pieces->known);
    if (!pieces->known) {
        return CB_ERROR_MEMORY;
    }
    uint64_t reach = most / REACH_PART;
    pieces->floor =
        pieces->end > pieces->floor + 2 * reach ? pieces->end - 2 * reach : pieces->floor;
    cbi_digest digest = cbi_offer_digest(offer);
    struct cbi_known_piece piece = *look_up(pieces, digest, reach);
    if (piece.after == 0) {
        CBI_TRY(store_offer(journal, offer, action_dim, reach, &piece));
        *look_up(pieces, digest, reach) = piece;
    }
    *number = piece.after - 1;
    return CB_OK;
}

/* The archive then reads the piece, until the next call. */
static cb_status open_piece(cbi_journal *journal, uint64_t number, cbi_archive *archive) {
    sqlite3_stmt *query = journal->statements[CBI_SQL_READ_PIECE];
    sqlite3_reset(query);
    sqlite3_bind_int64(query, 1, (sqlite3_int64)number);
    CBI_TRY(cbi_sql_check(journal, sqlite3_step(query)));
    const unsigned char *bytes = sqlite3_column_blob(query, 1);
    *archive = (cbi_archive){bytes, .end = (size_t)sqlite3_column_bytes(query, 1), .reading = true};
    return bytes && (sqlite3_int64)crc32_z(0, bytes, archive->end) == sqlite3_column_int64(query, 0)
               ? CB_OK
               : CBI_FAIL(CB_ERROR_FORMAT, "its offer is damaged");
}

static cb_status read_candidates(cbi_journal *journal, const uint64_t *numbers,
                                 cbi_snapshot *offer) {
    bool has_records = offer->kind == CBI_OFFER_RECORDS;
    uint64_t *data = offer->data;
    size_t at = has_records ? offer->count : 0;
    bool is_sound = true;
    for (size_t i = 0; i < offer->count && is_sound; i++) {
        cbi_archive archive;
        CBI_TRY(open_piece(journal, numbers[i], &archive));
        words candidate = {data + at, cbi_min(archive.end / sizeof *data, offer->size - at)};
        transfer_words(&archive, &candidate);
        if (has_records) {
            data[i] = at;
            is_sound = cbi_record_is_sound(candidate.data, candidate.count);
        }
        at += candidate.count;
    }
    return is_sound && at == offer->size ? CB_OK
                                         : CBI_FAIL(CB_ERROR_FORMAT, "its offer is damaged");
}

static cb_status read_offer(cbi_journal *journal, uint64_t number, size_t action_dim,
                            cbi_snapshot **offer) {
    cbi_archive archive;
    CBI_TRY(open_piece(journal, number, &archive));
    uint64_t head[PIECE_HEAD_WORDS];
    transfer_words(&archive, &(words){head, PIECE_HEAD_WORDS});
    uint64_t kind = head[0] - BY_REFERENCE, count = head[1], size = head[2];
    if (kind != CBI_OFFER_ACTIONS && kind != CBI_OFFER_RECORDS) {
        archive.position = 0;
        cbi_snapshot_transfer(&archive, offer, action_dim);
        return archive.status;
    }
    if (count == 0 || count + PIECE_HEAD_WORDS != archive.end / sizeof *head ||
        size > CB_MAX_VALUES ||
        (kind == CBI_OFFER_ACTIONS ? size != count * action_dim : size <= count)) {
        return CBI_FAIL(CB_ERROR_FORMAT, "its offer is damaged");
    }
    CBI_TRY(cbi_snapshot_open(offer, (cbi_offer_kind)kind, (size_t)count, (size_t)size));
    words numbers = {cbi_allocate((size_t)count, sizeof *head), (size_t)count};
    if (!numbers.data) {
        return CB_ERROR_MEMORY;
    }
    transfer_words(&archive, &numbers);
    cb_status status = read_candidates(journal, numbers.data, *offer);
    free(numbers.data);
    return status;
}

cb_status cbi_journal_get_offer(cbi_journal *journal, uint64_t number, size_t action_dim,
                                cbi_snapshot **offer) {
    cbi_pieces *pieces = &journal->pieces;
    size_t place = cbi_random_mix(number) % CBI_KNOWN_OFFERS;
    cb_status status = CB_OK;
    if (!pieces->offers[place] || pieces->numbers[place] != number) {
        status = read_offer(journal, number, action_dim, &pieces->offers[place]);
        sqlite3_reset(journal->statements[CBI_SQL_READ_PIECE]);
        pieces->numbers[place] = number;
    }
    if (status != CB_OK) {
        cbi_snapshot_hold(&pieces->offers[place], NULL);
    }
    *offer = pieces->offers[place];
    return status;
}
