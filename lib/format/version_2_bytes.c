/* Format 2: finding the way through its bytes, and rewriting them for a current reader. */
#include <stdlib.h>

#include "format/version_2.h"

cbi_archive cbi_old_section(cbi_archive *saved, const char *name) {
    cbi_section section;
    bool is_open = cbi_section_require(saved, name, &section);
    cbi_archive contents = *saved;
    if (is_open) {
        saved->position = saved->end;
        cbi_section_close(saved, section);
    }
    return contents;
}

void cbi_old_skip(cbi_archive *saved, size_t rows, size_t words) {
    if (cbi_archive_holds(saved, rows, words * sizeof(uint64_t), "length")) {
        saved->position += rows * words * sizeof(uint64_t);
    }
}

size_t cbi_old_count(cbi_archive *saved, size_t limit) {
    size_t count = 0;
    cbi_archive_size(saved, &count, limit, "count");
    return count;
}

double cbi_old_real(cbi_archive *saved, double low, double high) {
    double value = 0;
    cbi_archive_real(saved, &value, low, high, "number");
    return saved->status == CB_OK ? value : cbi_clamp(0, low, high);
}

void cbi_old_copy(cbi_archive *out, const cbi_archive *saved, size_t start) {
    cbi_archive_bytes(out, (void *)(saved->source + start), saved->position - start);
}

cb_status cbi_old_finish(cbi_archive *saved) {
    cbi_archive_check(saved, saved->position == saved->end, "bytes after the end");
    return saved->status;
}

/* The bytes that are read come from a file, so unlike a copy's they hold no pointer. */
cb_status cbi_pass_on(cbi_transfer_fn write, const void *source, cbi_transfer_fn read,
                      void *target) {
    void *bytes;
    size_t size;
    CBI_TRY(cbi_archive_write_bare(write, source, &bytes, &size));
    cbi_archive archive = {bytes, .end = size, .reading = true};
    read(&archive, target);
    cb_status status = cbi_old_finish(&archive);
    free(bytes);
    return status;
}

typedef struct opening {
    cbi_learner *learner;
    const cbi_part_ops *part;
} opening;

static void open_part(cbi_archive *archive, void *object) {
    const opening *self = object;
    cbi_archive_try(archive, self->part->create(self->learner, archive));
}

cb_status cbi_open_rewritten(cbi_learner *learner, const cbi_part_ops *part, cbi_transfer_fn write,
                             const void *source) {
    return cbi_pass_on(write, source, open_part, &(opening){learner, part});
}
