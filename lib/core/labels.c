#include "core/labels.h"

#include <stdlib.h>

#include <utf8proc.h>

#include "core/record.h"

enum { FEWEST_SLOTS = 16 };

const char *cbi_labels_at(const cbi_labels *labels, size_t arm) {
    return arm < labels->starts_capacity && labels->starts[arm] > 0
               ? labels->texts + labels->starts[arm] - 1
               : NULL;
}

/* The slot that holds this label's arm, or else the empty one where it would go. */
static size_t *find_slot(const cbi_labels *labels, const char *label) {
    size_t mask = labels->slot_count - 1, at = (size_t)cbi_hash(label, strlen(label)) & mask;
    while (labels->slots[at] > 0 &&
           strcmp(labels->texts + labels->starts[labels->slots[at] - 1] - 1, label) != 0) {
        at = (at + 1) & mask;
    }
    return &labels->slots[at];
}

size_t cbi_labels_find(const cbi_labels *labels, const char *label) {
    return labels->texts ? *find_slot(labels, label) - 1 : SIZE_MAX;
}

/* Keeps the table at most half full. */
static cb_status reserve_slot(cbi_labels *labels) {
    if (2 * labels->label_count < labels->slot_count) {
        return CB_OK;
    }
    size_t slot_count = cbi_max(2 * labels->slot_count, FEWEST_SLOTS);
    size_t *slots = cbi_allocate(slot_count, sizeof *slots);
    if (!slots) {
        return CB_ERROR_MEMORY;
    }
    free(labels->slots);
    labels->slots = slots;
    labels->slot_count = slot_count;
    for (size_t arm = 0; arm < labels->starts_capacity; arm++) {
        const char *label = cbi_labels_at(labels, arm);
        if (label) {
            *find_slot(labels, label) = arm + 1;
        }
    }
    return CB_OK;
}

static cb_status insert(cbi_labels *labels, size_t arm, const char *label, size_t length) {
    CBI_TRY(reserve_slot(labels));
    size_t *starts = cbi_grow(labels->starts, &labels->starts_capacity, arm + 1, sizeof *starts);
    if (!starts) {
        return CB_ERROR_MEMORY;
    }
    labels->starts = starts;
    size_t size = labels->texts_size + length + 1;
    char *texts = cbi_grow(labels->texts, &labels->texts_capacity, size, 1);
    if (!texts) {
        return CB_ERROR_MEMORY;
    }
    labels->texts = texts;
    memcpy(texts + labels->texts_size, label, length + 1);
    starts[arm] = labels->texts_size + 1;
    *find_slot(labels, label) = arm + 1;
    labels->texts_size = size;
    labels->label_count++;
    return CB_OK;
}

static cb_status check_text(const char *label, size_t length) {
    CBI_TRY(cbi_check_size("the label's length", length, 1, CB_MAX_LABEL_LENGTH));
    for (size_t at = 0; at < length;) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)label + at,
                                                 (utf8proc_ssize_t)(length - at), &point);
        if (size < 0) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the label is not valid UTF-8 at byte %zu", at);
        }
        at += (size_t)size;
    }
    return CB_OK;
}

cb_status cbi_labels_set(cbi_labels *labels, size_t arm, const char *label) {
    size_t length = strnlen(label, CB_MAX_LABEL_LENGTH + 1);
    CBI_TRY(check_text(label, length));
    size_t holder = cbi_labels_find(labels, label);
    const char *old = cbi_labels_at(labels, arm);
    if (holder != SIZE_MAX) {
        return holder == arm ? CB_OK
                             : CBI_FAIL(CB_ERROR_ARGUMENT, "the label \"%.64s\" is that of arm %zu",
                                        label, holder);
    }
    if (old) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "arm %zu has the label \"%.64s\", and keeps it", arm,
                        old);
    }
    /* The label may be the tail of one that is held here, which growing would move. */
    char *copy = cbi_allocate(length + 1, 1);
    cb_status status =
        copy ? insert(labels, arm, memcpy(copy, label, length), length) : CB_ERROR_MEMORY;
    free(copy);
    return status;
}

cb_status cbi_labels_inherit(cbi_labels *labels, const cbi_labels *source, size_t arm_count) {
    for (size_t arm = 0; source->label_count > 0 && arm < arm_count; arm++) {
        const char *label = cbi_labels_at(source, arm);
        CBI_TRY(label ? cbi_labels_set(labels, arm, label) : CB_OK);
    }
    return CB_OK;
}

static void read_label(cbi_archive *archive, cbi_labels *labels, size_t arm, size_t length) {
    char *label = cbi_allocate(length + 1, 1);
    cbi_archive_try(archive, label ? CB_OK : CB_ERROR_MEMORY);
    if (label) {
        cbi_archive_bytes(archive, label, length);
        if (cbi_archive_check(archive, strlen(label) == length, "label")) {
            cbi_archive_try(archive, cbi_labels_set(labels, arm, label));
        }
    }
    free(label);
}

/* For each arm, its label's length and bytes. A length of 0 stands for no label. */
void cbi_labels_transfer(cbi_archive *archive, cbi_labels *labels, size_t arm_count) {
    cbi_section section;
    if ((!archive->reading && labels->label_count == 0) ||
        !cbi_section_open(archive, "labels", &section)) {
        return;
    }
    for (size_t arm = 0; arm < arm_count && archive->status == CB_OK; arm++) {
        const char *label = cbi_labels_at(labels, arm);
        size_t length = label ? strlen(label) : 0;
        cbi_archive_size(archive, &length, CB_MAX_LABEL_LENGTH, "length of a label");
        if (label) {
            cbi_archive_bytes(archive, (char *)label, length);
        } else if (length > 0 && cbi_archive_holds(archive, length, 1, "length of a label")) {
            read_label(archive, labels, arm, length);
        }
    }
    cbi_section_close(archive, section);
}

size_t cbi_labels_memory(const cbi_labels *labels) {
    return labels->texts_capacity + (labels->starts_capacity + labels->slot_count) * sizeof(size_t);
}

void cbi_labels_release(cbi_labels *labels) {
    free(labels->texts);
    free(labels->starts);
    free(labels->slots);
}
