/* The journal of a build without SQLite. None opens, so nothing else is ever called. */
#include "service/journal.h"

static cb_status refuse(void) {
    return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                    "a journal is unsupported by this build, which has no SQLite");
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

cb_status cbi_journal_open(const char *folder, cbi_journal_mode mode, cbi_journal **out,
                           cbi_checkpoint *checkpoint) {
    return refuse();
}

void cbi_journal_close(cbi_journal *journal) {
}

cb_status cbi_journal_read(cbi_journal *journal, uint64_t first, size_t action_dim,
                           cb_status (*visit)(void *user, const cbi_journal_row *row), void *user) {
    return refuse();
}

cb_status cbi_journal_begin(cbi_journal *journal, bool durable) {
    return refuse();
}

cb_status cbi_journal_end(cbi_journal *journal, cb_status status) {
    return refuse();
}

cb_status cbi_journal_add(cbi_journal *journal, const cbi_journal_row *row, size_t action_dim) {
    return refuse();
}

cb_status cbi_journal_settle(cbi_journal *journal, const cbi_journal_row *row) {
    return refuse();
}

cb_status cbi_journal_checkpoint(cbi_journal *journal, uint64_t learned, size_t arm_count,
                                 const void *model, size_t size, uint64_t most) {
    return refuse();
}
/* NOLINTEND(misc-unused-parameters) */
