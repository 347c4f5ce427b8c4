/* The files in a journal's folder, and what SQLite does not do for them.
 *
 * SQLite's locks are POSIX locks, which a process loses when it closes any descriptor of the file,
 * as a backup does, and which a forked child never has. Another process would then take the journal
 * for unused, cut its index short and delete its write-ahead log. So a writer also holds SQLite's
 * two lasting locks through descriptions of its own, which neither of those disturbs.
 *
 * Nor can SQLite tell that its log has gone missing. So while a journal is open, or was not closed,
 * a mark beside it counts its commits. */
#ifndef CBI_SERVICE_JOURNAL_FILES_H
#define CBI_SERVICE_JOURNAL_FILES_H

#include <limits.h>
#include <sys/stat.h>

#include "core/memory.h"

typedef enum cbi_descriptor {
    CBI_FD_FOLDER,
    CBI_FD_DATABASE,
    CBI_FD_INDEX,
    CBI_FD_LOG,
    CBI_FD_MARK,
    CBI_FD_OWNER, /* of a file with no name, whose lock shows which process uses the journal */
    CBI_FD_COUNT
} cbi_descriptor;

typedef struct cbi_journal_files {
    char path[PATH_MAX];           /* of the database */
    int descriptors[CBI_FD_COUNT]; /* or -1 */
    bool exists, has_log;          /* when opened, as are the next two */
    struct stat database;
    uint64_t expected_commits;
    uint64_t durable_commits;
} cbi_journal_files;

/* Looks at the folder, and for a writer locks it. Close them even after a failure. */
cb_status cbi_files_open(cbi_journal_files *self, const char *folder, bool writes, bool creates);

/* A new database is made under another name and then put in place, so an empty one is always
 * damage. `draft` receives its path. */
cb_status cbi_files_begin_draft(const cbi_journal_files *self, char draft[PATH_MAX + 8]);
cb_status cbi_files_finish_draft(const cbi_journal_files *self);

/* For a writer, once SQLite has opened the log. */
cb_status cbi_files_guard(cbi_journal_files *self);

cb_status cbi_files_check_commits(const cbi_journal_files *self, uint64_t commits);
void cbi_files_mark(cbi_journal_files *self, uint64_t commits, bool durable);

/* The writer's files are where they were; the closed database that a reader has is as it was. */
cb_status cbi_files_check_present(const cbi_journal_files *self);
cb_status cbi_files_check_unchanged(const cbi_journal_files *self);

/* Whether this process has become the owner, the last having ended without closing the journal. */
bool cbi_files_inherit(const cbi_journal_files *self, int milliseconds);

/* An owner calls the first before it closes the database, and the second after. */
void cbi_files_unguard(const cbi_journal_files *self);
void cbi_files_leave(const cbi_journal_files *self, bool is_whole);

void cbi_files_close(cbi_journal_files *self);

#endif
