/* The journal of a build without SQLite. None opens, so nothing else is ever called. */
#include "service/journal.h"

static cb_status refuse(void) {
    return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                    "a journal is unsupported by this build, which has no SQLite");
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

cb_status cbi_journal_open(const char *folder, cbi_journal_mode mode, cbi_journal **out) {
    return refuse();
}

void cbi_journal_close(cbi_journal *journal) {
}

const cbi_journal_facts *cbi_journal_facts_of(const cbi_journal *journal) {
    return NULL;
}

bool cbi_journal_inherit(cbi_journal *journal, int milliseconds) {
    return false;
}

void cbi_journal_disown(cbi_journal *journal) {
}

cb_status cbi_journal_check(const cbi_journal *journal) {
    return refuse();
}

cb_status cbi_journal_get_blob(cbi_journal *journal, cbi_blob_name name, cbi_blob *blob) {
    return refuse();
}

cb_status cbi_journal_get_row(cbi_journal *journal, uint64_t number, size_t action_dim,
                              cbi_journal_row *row) {
    return refuse();
}

void cbi_journal_rest(cbi_journal *journal) {
}

cb_status cbi_journal_read(cbi_journal *journal, cbi_journal_scan *scan) {
    return refuse();
}

cb_status cbi_journal_begin(cbi_journal *journal, bool durable) {
    return refuse();
}

cb_status cbi_journal_end(cbi_journal *journal, cb_status status) {
    return refuse();
}

cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row, size_t action_dim,
                          uint64_t most) {
    return refuse();
}

cb_status cbi_journal_change(cbi_journal *journal, const cbi_change *change) {
    return refuse();
}

cb_status cbi_journal_put_outcomes(cbi_journal *journal, uint64_t number, cbi_blob named) {
    return refuse();
}

cb_status cbi_journal_put_blob(cbi_journal *journal, cbi_blob_name name, cbi_blob blob) {
    return refuse();
}

cb_status cbi_journal_trim(cbi_journal *journal, uint64_t number, uint64_t most) {
    return refuse();
}
/* NOLINTEND(misc-unused-parameters) */
