#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

static cb_status fail_with_errno(const char *verb, const char *path) {
    char reason[128] = "unknown error";
    (void)strerror_r(errno, reason, sizeof reason);
    return CBI_FAIL(CB_ERROR_IO, "cannot %s %s: %s", verb, path, reason);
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

/* Not mkstemp, whose mode 0600 would ignore the host's umask. */
static int open_temporary(const char *folder, char *name, size_t capacity) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    for (long attempt = 0; attempt < 100; attempt++) {
        (void)snprintf(name, capacity, "%s/.cbandit-%ld-%ld.tmp", folder, (long)getpid(),
                       now.tv_nsec + attempt);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST) {
            return file;
        }
    }
    return -1;
}

/* The new file is already in place and whole, so a failure here is no failure of the save. */
static void sync_folder(const char *folder) {
    int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handle >= 0) {
        (void)fsync(handle);
        (void)close(handle);
    }
}

cb_status cbi_file_replace(const char *path, const void *bytes, size_t size) {
    char resolved[PATH_MAX], scratch[PATH_MAX], temporary[PATH_MAX + 64];
    CBI_TRY(cbi_check_size("the path's length", strlen(path), 1, PATH_MAX - 1));
    const char *target = realpath(path, resolved) ? resolved : path;
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        return CBI_FAIL(CB_ERROR_IO, "cannot write %s: it is not a regular file", path);
    }
    (void)snprintf(scratch, sizeof scratch, "%s", target);
    const char *folder = dirname(scratch);

    int file = open_temporary(folder, temporary, sizeof temporary);
    if (file < 0) {
        return fail_with_errno("write", path);
    }
    if (exists) {
        (void)fchmod(file, old.st_mode & 0777); /* some file systems have no modes */
    }
    cb_status status = CB_OK;
    if (!write_all(file, bytes, size) || fsync(file) != 0) {
        status = fail_with_errno("write", path);
    }
    if (close(file) != 0 && status == CB_OK) {
        status = fail_with_errno("write", path);
    }
    if (status == CB_OK && rename(temporary, target) != 0) {
        status = fail_with_errno("replace", path);
    }
    if (status == CB_OK) {
        sync_folder(folder);
    } else {
        (void)unlink(temporary);
    }
    return status;
}

static cb_status read_at(int file, const char *path, unsigned char *bytes, size_t size,
                         size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, bytes + done, size - done, (off_t)(offset + done));
        if (count == 0) {
            return CBI_FAIL(CB_ERROR_IO, "cannot read %s: it shrank while it was read", path);
        }
        if (count < 0 && errno != EINTR) {
            return fail_with_errno("read", path);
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
        return fail_with_errno("read", path);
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
        return fail_with_errno("read", path);
    }
    cb_status status = read_open_file(format, file, path, bytes, size);
    (void)close(file);
    if (status != CB_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}
