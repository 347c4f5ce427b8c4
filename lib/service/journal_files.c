#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for F_OFD_SETLK and memfd_create */
#endif

#include "service/journal_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "core/file.h"

#define DRAFT_SUFFIX ".new"
#define DRAFT "journal.db" DRAFT_SUFFIX

static const char *const names[] = {[CBI_FD_DATABASE] = "journal.db",
                                    [CBI_FD_INDEX] = "journal.db-shm",
                                    [CBI_FD_LOG] = "journal.db-wal",
                                    [CBI_FD_MARK] = "journal.mark"};

/* From SQLite's file formats: the bytes that every connection locks for reading, in the database
 * and in the log's index. */
enum { SHARED_FIRST = 0x40000002, SHARED_SIZE = 510, INDEX_IN_USE = 128 };

/* Two counts of commits in decimal: all of them, and those up to the last durable one. */
enum { MARK_DIGITS = 20, MARK_SIZE = 2 * (MARK_DIGITS + 1) };

static bool look_at(const cbi_journal_files *self, cbi_descriptor file, struct stat *facts) {
    return fstatat(self->descriptors[CBI_FD_FOLDER], names[file], facts, 0) == 0;
}

/* A loss of power may take the commits that were not durable, but it leaves the log's file. */
static void read_mark(cbi_journal_files *self) {
    char text[MARK_SIZE];
    int file = openat(self->descriptors[CBI_FD_FOLDER], names[CBI_FD_MARK], O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    if (read(file, text, sizeof text) == MARK_SIZE) {
        const char *digits = self->has_log ? text + MARK_DIGITS + 1 : text;
        for (int i = 0; i < MARK_DIGITS && digits[i] >= '0' && digits[i] <= '9'; i++) {
            self->expected_commits = 10 * self->expected_commits + (uint64_t)(digits[i] - '0');
        }
    }
    (void)close(file);
}

/* Unlike a lock of fcntl's, flock also keeps out a second service in the same process. */
static cb_status open_folder(cbi_journal_files *self, const char *folder, bool writes,
                             bool creates) {
    if (creates && mkdir(folder, 0700) != 0 && errno != EEXIST) {
        return cbi_fail_with_errno("create", folder);
    }
    int opened = self->descriptors[CBI_FD_FOLDER] =
        open(folder, (writes ? O_RDONLY : O_PATH) | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) {
        return cbi_fail_with_errno("open", self->path);
    }
    if (!writes || flock(opened, LOCK_EX | LOCK_NB) == 0) {
        return CB_OK;
    }
    return errno == EWOULDBLOCK
               ? (cb_status)CBI_FAIL(CB_ERROR_IO, "%s is in use by another service", folder)
               : cbi_fail_with_errno("lock", folder);
}

cb_status cbi_files_open(cbi_journal_files *self, const char *folder, bool writes, bool creates) {
    for (int i = 0; i < CBI_FD_COUNT; i++) {
        self->descriptors[i] = -1;
    }
    CBI_TRY(cbi_check_size("the folder's length", strlen(folder), 1, PATH_MAX - 32));
    /* SQLite would take a path that begins with "file:" for a URI. */
    (void)snprintf(self->path, sizeof self->path, "%s%s/%s",
                   strncmp(folder, "file:", 5) ? "" : "./", folder, names[CBI_FD_DATABASE]);
    CBI_TRY(open_folder(self, folder, writes, creates));
    struct stat log;
    self->has_log = look_at(self, CBI_FD_LOG, &log);
    self->exists = look_at(self, CBI_FD_DATABASE, &self->database);
    if (!self->exists && (errno != ENOENT || !creates)) {
        return cbi_fail_with_errno("open", self->path);
    }
    /* SQLite would take either for a new database, and delete the log. */
    if (self->exists ? self->database.st_size == 0 : self->has_log) {
        return CBI_FAIL(CB_ERROR_FORMAT, "%s is damaged: %s", self->path,
                        self->exists ? "it is empty" : "it is missing, and only its log is there");
    }
    if (self->exists) {
        read_mark(self);
    }
    return CB_OK;
}

cb_status cbi_files_begin_draft(const cbi_journal_files *self, char draft[PATH_MAX + 8]) {
    int folder = self->descriptors[CBI_FD_FOLDER];
    (void)snprintf(draft, PATH_MAX + 8, "%s" DRAFT_SUFFIX, self->path);
    (void)unlinkat(folder, DRAFT, 0);
    (void)unlinkat(folder, names[CBI_FD_MARK], 0);
    int file = openat(folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0 ? CB_OK : cbi_fail_with_errno("create", self->path);
}

cb_status cbi_files_finish_draft(const cbi_journal_files *self) {
    int folder = self->descriptors[CBI_FD_FOLDER];
    return renameat(folder, DRAFT, folder, names[CBI_FD_DATABASE]) == 0
               ? CB_OK
               : cbi_fail_with_errno("create", self->path);
}

static bool lock(int file, int command, short type, off_t start, off_t length) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return fcntl(file, command, &range) == 0;
}

cb_status cbi_files_guard(cbi_journal_files *self) {
    int *files = self->descriptors;
    bool is_open = true;
    for (int i = CBI_FD_DATABASE; is_open && i <= CBI_FD_LOG; i++) {
        files[i] = openat(files[CBI_FD_FOLDER], names[i], O_RDONLY | O_CLOEXEC);
        is_open = files[i] >= 0;
    }
    if (is_open && fstat(files[CBI_FD_DATABASE], &self->database) == 0) {
        files[CBI_FD_MARK] = openat(files[CBI_FD_FOLDER], names[CBI_FD_MARK],
                                    O_WRONLY | O_CREAT | O_CLOEXEC, self->database.st_mode & 0666);
    }
    if (files[CBI_FD_MARK] >= 0) {
        /* As SQLite does, so that a visit by root leaves no file that the owner cannot write. */
        (void)!fchown(files[CBI_FD_MARK], self->database.st_uid, self->database.st_gid);
        files[CBI_FD_OWNER] = memfd_create("cbandit-journal", MFD_CLOEXEC);
    }
    return files[CBI_FD_OWNER] >= 0 && lock(files[CBI_FD_OWNER], F_SETLK, F_WRLCK, 0, 1) &&
                   lock(files[CBI_FD_DATABASE], F_OFD_SETLK, F_RDLCK, SHARED_FIRST, SHARED_SIZE) &&
                   lock(files[CBI_FD_INDEX], F_OFD_SETLK, F_RDLCK, INDEX_IN_USE, 1)
               ? CB_OK
               : cbi_fail_with_errno("lock", self->path);
}

cb_status cbi_files_check_commits(const cbi_journal_files *self, uint64_t commits) {
    if (commits >= self->expected_commits) {
        return CB_OK;
    }
    return CBI_FAIL(CB_ERROR_FORMAT,
                    "%s is damaged: its last %llu writes are lost, since %s is %s. Restore that "
                    "file, or remove %s to go on without them",
                    self->path, (unsigned long long)(self->expected_commits - commits),
                    names[CBI_FD_LOG], self->has_log ? "damaged or cut short" : "missing",
                    names[CBI_FD_MARK]);
}

/* A mark that lags is still true, so it is not synced, and a failure to write it is none. */
void cbi_files_mark(cbi_journal_files *self, uint64_t commits, bool durable) {
    char text[MARK_SIZE + 1];
    self->durable_commits = durable ? commits : self->durable_commits;
    (void)snprintf(text, sizeof text, "%020llu %020llu\n", (unsigned long long)commits,
                   (unsigned long long)self->durable_commits);
    (void)!pwrite(self->descriptors[CBI_FD_MARK], text, MARK_SIZE, 0);
}

cb_status cbi_files_check_present(const cbi_journal_files *self) {
    static const cbi_descriptor needed[] = {CBI_FD_DATABASE, CBI_FD_LOG};
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++) {
        struct stat named, held;
        if (!look_at(self, needed[i], &named) || fstat(self->descriptors[needed[i]], &held) != 0 ||
            named.st_ino != held.st_ino) {
            return CBI_FAIL(CB_ERROR_IO, "%s is damaged: %s was deleted or replaced while in use",
                            self->path, names[needed[i]]);
        }
        if (needed[i] == CBI_FD_DATABASE && held.st_size < self->database.st_size) {
            return CBI_FAIL(CB_ERROR_IO, "%s is damaged: it was cut short while in use",
                            self->path);
        }
    }
    return CB_OK;
}

cb_status cbi_files_check_unchanged(const cbi_journal_files *self) {
    struct stat now;
    bool is_same = look_at(self, CBI_FD_DATABASE, &now) && now.st_size == self->database.st_size &&
                   now.st_mtim.tv_sec == self->database.st_mtim.tv_sec &&
                   now.st_mtim.tv_nsec == self->database.st_mtim.tv_nsec;
    return self->has_log || is_same
               ? CB_OK
               : CBI_FAIL(CB_ERROR_IO, "%s changed while it was read; try again", self->path);
}

/* An owner that closes the journal leaves a byte in the owner's file. */
bool cbi_files_inherit(const cbi_journal_files *self, int milliseconds) {
    int owner = self->descriptors[CBI_FD_OWNER];
    while (!lock(owner, F_SETLK, F_WRLCK, 0, 1)) {
        if (milliseconds-- <= 0) {
            return false;
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return lseek(owner, 0, SEEK_END) == 0;
}

/* Forked children share these descriptions, so closing them would not be enough. */
void cbi_files_unguard(const cbi_journal_files *self) {
    if (self->descriptors[CBI_FD_OWNER] >= 0) {
        (void)!ftruncate(self->descriptors[CBI_FD_OWNER], 1);
        (void)lock(self->descriptors[CBI_FD_DATABASE], F_OFD_SETLK, F_UNLCK, 0, 0);
        (void)lock(self->descriptors[CBI_FD_INDEX], F_OFD_SETLK, F_UNLCK, 0, 0);
    }
}

/* With the log gone, all is in the database. */
void cbi_files_leave(const cbi_journal_files *self, bool is_whole) {
    struct stat log;
    if (is_whole && !look_at(self, CBI_FD_LOG, &log)) {
        (void)unlinkat(self->descriptors[CBI_FD_FOLDER], names[CBI_FD_MARK], 0);
    }
    if (self->descriptors[CBI_FD_FOLDER] >= 0) {
        (void)flock(self->descriptors[CBI_FD_FOLDER], LOCK_UN);
    }
}

void cbi_files_close(cbi_journal_files *self) {
    for (int i = 0; i < CBI_FD_COUNT; i++) {
        if (self->descriptors[i] >= 0) {
            (void)close(self->descriptors[i]);
        }
    }
}
