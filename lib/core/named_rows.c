#include "core/named_rows.h"

enum { ROW_HEAD_WORDS = sizeof(cbi_named_row) / sizeof(uint64_t) };

static cbi_named_row *row_at_word(const cbi_snapshot *rows, size_t word) {
    return (void *)((uint64_t *)rows->data + word);
}

static size_t words_of(size_t count) {
    return count > 0 ? ROW_HEAD_WORDS + count : 0;
}

const cbi_named_row *cbi_named_row_at(const cbi_snapshot *rows, size_t index) {
    if (!rows || index >= rows->count) {
        return NULL;
    }
    size_t word = 0;
    for (size_t i = 0; i < index; i++) {
        word += words_of((size_t)row_at_word(rows, word)->count);
    }
    return row_at_word(rows, word);
}

const cbi_named_row *cbi_named_row_find(const cbi_snapshot *rows, const char *name) {
    for (size_t word = 0; rows && word < rows->size;) {
        const cbi_named_row *row = row_at_word(rows, word);
        if (strcmp(row->name, name) == 0) {
            return row;
        }
        word += words_of((size_t)row->count);
    }
    return NULL;
}

const char *cbi_outcome_name(const cbi_snapshot *rows, size_t index) {
    const cbi_named_row *row = NULL;
    for (size_t i = 0; (row = cbi_named_row_at(rows, i)); i++) {
        if (row->name[0] && index-- == 0) {
            return row->name;
        }
    }
    return NULL;
}

static cb_status check_counts(const cbi_snapshot *known, size_t least, size_t most) {
    const cbi_named_row *row = NULL;
    for (size_t i = 0; (row = cbi_named_row_at(known, i)); i++) {
        if (row->count < least || row->count > most) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the known %s\"%s\" has %zu values, but needs %s%zu: one for each arm "
                            "of the space, or for each candidate on offer",
                            row->name[0] ? "outcome " : "part of the ",
                            row->name[0] ? row->name : "reward", (size_t)row->count,
                            least < most ? "at least " : "", least);
        }
    }
    return CB_OK;
}

cb_status cbi_known_check_count(const cbi_snapshot *known, size_t arm_count) {
    return check_counts(known, arm_count, arm_count);
}

cb_status cbi_known_check_arm(const cbi_snapshot *known, size_t arm) {
    return check_counts(known, arm + 1, SIZE_MAX);
}

static void write_row(cbi_named_row *row, const char *name, const double *values, size_t count) {
    memset(row->name, 0, sizeof row->name);
    memcpy(row->name, name, strlen(name) + 1);
    row->count = count;
    cbi_copy(row->values, values, count);
}

cb_status cbi_known_of_arm(cbi_snapshot **slot, const cbi_snapshot *known, size_t arm) {
    CBI_TRY(cbi_snapshot_open(slot, CBI_OFFER_NAMED, known->count, known->count * words_of(1)));
    for (size_t i = 0; i < known->count; i++) {
        const cbi_named_row *row = cbi_named_row_at(known, i);
        write_row(row_at_word(*slot, i * words_of(1)), row->name, row->values + arm, 1);
    }
    return CB_OK;
}

/* Makes the current rows their holder's alone, with room for `size` words. They change in place
 * where they can: a round still holds the spare when a second name is put. */
static cb_status make_room(cbi_standing *rows, size_t size) {
    const cbi_snapshot *old = rows->current;
    if (old && atomic_load(&old->holders) == 1 && old->capacity >= size) {
        return CB_OK;
    }
    size_t count = old ? old->count : 0, used = old ? old->size : 0;
    CBI_TRY(cbi_snapshot_open(&rows->spare, CBI_OFFER_NAMED, count, cbi_max(size, used)));
    rows->spare->size = used;
    if (old) {
        memcpy(rows->spare->data, old->data, used * sizeof(uint64_t));
    }
    cbi_standing_swap(rows);
    return CB_OK;
}

cb_status cbi_named_rows_put(cbi_standing *rows, const char *name, const double *values,
                             size_t count) {
    const cbi_named_row *old = cbi_named_row_find(rows->current, name);
    if (!old && count == 0) {
        return CB_OK;
    }
    if (!old && name[0] && cbi_outcome_name(rows->current, CB_MAX_LIMITS - 1)) {
        return CBI_FAIL(CB_ERROR_LIMIT, "outcome \"%s\" is past the limit of %d outcomes", name,
                        CB_MAX_LIMITS);
    }
    /* The host may have borrowed the name from these very rows. */
    char own_name[CB_MAX_OUTCOME_LENGTH + 1];
    memcpy(own_name, name, strlen(name) + 1);
    size_t used = rows->current ? rows->current->size : 0, start = 0;
    while (start < used && row_at_word(rows->current, start) != old) {
        start += words_of((size_t)row_at_word(rows->current, start)->count);
    }
    size_t end = start + (old ? words_of((size_t)old->count) : 0);
    size_t size = used - (end - start) + words_of(count);
    CBI_TRY(make_room(rows, size));

    cbi_snapshot *own = rows->current;
    memmove(row_at_word(own, start + words_of(count)), row_at_word(own, end),
            (used - end) * sizeof(uint64_t));
    if (count > 0) {
        write_row(row_at_word(own, start), own_name, values, count);
    }
    own->count = own->count - (end > start) + (count > 0);
    own->size = size;
    return CB_OK;
}

static void read_row(cbi_archive *archive, cbi_standing *rows, cbi_array *values, size_t least,
                     size_t most) {
    char name[CB_MAX_OUTCOME_LENGTH + 1];
    size_t count = 0;
    cbi_archive_name(archive, name, sizeof name);
    cbi_archive_size(archive, &count, most, "count of an outcome's values");
    cbi_archive_array(archive, values, count);
    cbi_archive_check_given(archive, values->data, count, "outcome");
    bool is_sound =
        count >= least && !cbi_named_row_find(rows->current, name) && (name[0] || most > 1);
    if (cbi_archive_check(archive, is_sound, "outcome")) {
        cbi_archive_try(archive, cbi_named_rows_put(rows, name, values->data, count));
    }
}

void cbi_named_rows_transfer(cbi_archive *archive, const char *name, cbi_snapshot **slot,
                             size_t least, size_t most) {
    size_t count = *slot ? (*slot)->count : 0;
    cbi_section section;
    if ((!archive->reading && count == 0) || !cbi_section_open(archive, name, &section)) {
        return;
    }
    cbi_archive_size(archive, &count, CB_MAX_LIMITS + 1, "count of outcomes");
    cbi_standing rows = {*slot, NULL};
    cbi_array values = {0};
    for (size_t i = 0; i < count && archive->status == CB_OK; i++) {
        if (archive->reading) {
            read_row(archive, &rows, &values, least, most);
        } else {
            cbi_named_row *row = (cbi_named_row *)cbi_named_row_at(*slot, i);
            cbi_archive_name(archive, row->name, sizeof row->name);
            cbi_archive_u64(archive, &row->count);
            cbi_archive_reals(archive, row->values, (size_t)row->count);
        }
    }
    if (archive->reading) {
        *slot = rows.current;
        cbi_snapshot_hold(&rows.spare, NULL);
        cbi_array_release(&values);
    }
    cbi_section_close(archive, section);
}
