#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_LINKS = 40 }; /* as Linux follows */

/* Not strerror_r, which has another type when a parent project defines _GNU_SOURCE. */
cb_status cbi_fail_with_errno(const char *verb, const char *path) {
    int cause = errno;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return CBI_FAIL(CB_ERROR_IO, "cannot %s %s: error %d", verb, path, cause);
    }
    cb_status status =
        CBI_FAIL(CB_ERROR_IO, "cannot %s %s: %s", verb, path, strerror_l(cause, plain));
    freelocale(plain);
    return status;
}

static bool write_all(int file, const unsigned char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return true;
}

/* Not mkstemp, whose file would stay open across an exec. */
static int open_temporary(const char *folder, char *name, size_t capacity) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    for (long attempt = 0; attempt < 100; attempt++) {
        (void)snprintf(name, capacity, "%s/.cbandit-%ld-%ld.tmp", folder, (long)getpid(),
                       now.tv_nsec + attempt);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file >= 0 || errno != EEXIST) {
            return file;
        }
    }
    return -1;
}

/* Makes the rename durable. A folder that may be written but not read cannot be synced, nor can
 * one on some file systems, and no later try would do better: neither is an error. */
static cb_status sync_folder(const char *folder, const char *path) {
    int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool failed = handle < 0 ? errno != EACCES : fsync(handle) != 0 && errno != EINVAL;
    cb_status status = failed ? cbi_fail_with_errno("sync the folder of the new", path) : CB_OK;
    if (handle >= 0) {
        (void)close(handle);
    }
    return status;
}

/* Follows links to their end, which unlike realpath's need not exist. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
    (void)snprintf(target, PATH_MAX, "%s", path);
    for (int links = 0; links <= MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next);
        if (length <= 0) {
            return true;
        }
        const char *slash = strrchr(target, '/');
        size_t kept = slash && next[0] != '/' ? (size_t)(slash - target) + 1 : 0;
        if (kept + (size_t)length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(target + kept, next, (size_t)length);
        target[kept + (size_t)length] = '\0';
    }
    errno = ELOOP;
    return false;
}

/* As far as allowed: only root may give a file away, a user may choose among their own groups, and
 * some file systems have neither owners nor modes. */
static void keep_access(int file, const struct stat *old) {
    (void)!fchown(file, (uid_t)-1, old->st_gid);
    (void)fchmod(file, old->st_mode & 0777);
    (void)!fchown(file, old->st_uid, (gid_t)-1);
}

cb_status cbi_file_replace(const char *path, const void *bytes, size_t size) {
    char target[PATH_MAX], scratch[PATH_MAX], temporary[PATH_MAX + 64];
    CBI_TRY(cbi_check_size("the path's length", strlen(path), 1, PATH_MAX - 1));
    /* By the path as given, so that the system's own rules on following links apply. */
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if ((!exists && errno != ENOENT) || !follow_links(path, target)) {
        return cbi_fail_with_errno("write", path);
    }
    if (exists && !S_ISREG(old.st_mode)) {
        return CBI_FAIL(CB_ERROR_IO, "cannot write %s: it is not a regular file", path);
    }
    (void)snprintf(scratch, sizeof scratch, "%s", target);
    const char *folder = dirname(scratch);

    int file = open_temporary(folder, temporary, sizeof temporary);
    if (file < 0) {
        return cbi_fail_with_errno("write", path);
    }
    if (exists) {
        keep_access(file, &old);
    }
    cb_status status = CB_OK;
    if (!write_all(file, bytes, size) || fsync(file) != 0) {
        status = cbi_fail_with_errno("write", path);
    }
    if (close(file) != 0 && status == CB_OK) {
        status = cbi_fail_with_errno("write", path);
    }
    if (status == CB_OK && rename(temporary, target) != 0) {
        status = cbi_fail_with_errno("replace", path);
    }
    if (status != CB_OK) {
        (void)unlink(temporary);
        return status;
    }
    return sync_folder(folder, path);
}

static cb_status read_at(int file, const char *path, unsigned char *bytes, size_t size,
                         size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, bytes + done, size - done, (off_t)(offset + done));
        if (count == 0) {
            return CBI_FAIL(CB_ERROR_IO, "cannot read %s: it shrank while it was read", path);
        }
        if (count < 0 && errno != EINTR) {
            return cbi_fail_with_errno("read", path);
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return CB_OK;
}

static cb_status check_envelope(const cbi_format *format, int file, const char *path, size_t size) {
    unsigned char chunk[16384] = {0};
    CBI_TRY(read_at(file, path, chunk, cbi_min(size, CBI_ENVELOPE_HEAD), 0));
    cb_status status = cbi_envelope_check_head(format, chunk, size);
    unsigned long crc = 0;
    for (size_t offset = 0; status == CB_OK && offset < size; offset += sizeof chunk) {
        size_t count = cbi_min(sizeof chunk, size - offset);
        CBI_TRY(read_at(file, path, chunk, count, offset));
        crc = crc32_z(crc, chunk, count);
    }
    if (status == CB_OK) {
        status = cbi_envelope_check_sum(format, crc);
    }
    if (status != CB_OK) {
        cbi_prefix_error("%s", path);
    }
    return status;
}

static cb_status read_open_file(const cbi_format *format, int file, const char *path, void **bytes,
                                size_t *size) {
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        return cbi_fail_with_errno("read", path);
    }
    if (!S_ISREG(facts.st_mode)) {
        return CBI_FAIL(CB_ERROR_IO, "cannot read %s: it is not a regular file", path);
    }
    *size = (size_t)facts.st_size;
    CBI_TRY(check_envelope(format, file, path, *size));
    *bytes = cbi_allocate(*size, 1);
    return *bytes ? read_at(file, path, *bytes, *size, 0) : CB_ERROR_MEMORY;
}

cb_status cbi_file_read(const cbi_format *format, const char *path, void **bytes, size_t *size) {
    *bytes = NULL;
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return cbi_fail_with_errno("read", path);
    }
    cb_status status = read_open_file(format, file, path, bytes, size);
    (void)close(file);
    if (status != CB_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}
