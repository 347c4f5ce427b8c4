/* Knobs to and from bytes. Reading goes through the public calls, which hold the rules. */
#include <math.h>
#include <stdlib.h>

#include "core/space.h"

enum { TEXT_SIZE = CB_MAX_NAME_LENGTH + 1 };

static void write_knob(cbi_archive *archive, cbi_knob knob) {
    cbi_archive_name(archive, (char *)knob.name, TEXT_SIZE);
    cbi_archive_u64(archive, &(uint64_t){knob.kind});
    if (!knob.levels) {
        cbi_archive_reals(archive, (double[]){knob.lower, knob.upper}, 2);
        return;
    }
    cbi_archive_u64(archive, &(uint64_t){knob.count});
    for (size_t i = 0; knob.words && i < knob.count; i++) {
        cbi_archive_name(archive, (char *)knob.words[i], TEXT_SIZE);
    }
    cbi_archive_reals(archive, (double *)knob.levels, knob.words ? 0 : knob.count);
}

static void read_choice(cbi_archive *archive, cb_space *space, const char *name, size_t count) {
    const char **words = (const char **)cbi_allocate(count, sizeof *words + TEXT_SIZE);
    cbi_archive_try(archive, words ? CB_OK : CB_ERROR_MEMORY);
    for (size_t i = 0; words && i < count; i++) {
        char *text = (char *)(words + count) + i * TEXT_SIZE;
        cbi_archive_name(archive, text, TEXT_SIZE);
        words[i] = text;
    }
    if (cbi_archive_loading(archive)) {
        cbi_archive_try(archive, cb_space_add_choice(space, name, words, count));
    }
    free((void *)words);
}

static void read_levels(cbi_archive *archive, cb_space *space, const char *name, size_t count) {
    cbi_array levels = {0};
    cbi_archive_array(archive, &levels, count);
    if (cbi_archive_loading(archive)) {
        cbi_archive_try(archive, cb_space_add_levels(space, name, levels.data, count));
    }
    cbi_array_release(&levels);
}

static bool is_integer(double value) {
    return value == floor(value) && fabs(value) < 0x1p53;
}

static void read_knob(cbi_archive *archive, cb_space *space) {
    char name[TEXT_SIZE];
    size_t kind = 0, count = 0;
    cbi_archive_name(archive, name, sizeof name);
    cbi_archive_size(archive, &kind, CBI_KNOB_REAL, "kind of knob");
    if (kind == CBI_KNOB_CHOICE || kind == CBI_KNOB_LEVELS) {
        cbi_archive_size(archive, &count, CB_MAX_KNOB_VALUES, "count of a knob's values");
        if (cbi_archive_holds(archive, count, sizeof(uint64_t), "count of a knob's values")) {
            (kind == CBI_KNOB_CHOICE ? read_choice : read_levels)(archive, space, name, count);
        }
        return;
    }
    double ends[2] = {0};
    cbi_archive_reals(archive, ends, 2);
    bool is_whole = kind == CBI_KNOB_INTEGER && is_integer(ends[0]) && is_integer(ends[1]);
    if (cbi_archive_check(archive, is_whole || kind == CBI_KNOB_REAL, "knob")) {
        cbi_archive_try(archive, is_whole ? cb_space_add_integer(space, name, (int64_t)ends[0],
                                                                 (int64_t)ends[1])
                                          : cb_space_add_real(space, name, ends[0], ends[1]));
    }
}

static void transfer_condition(cbi_archive *archive, cb_space *space, size_t knob) {
    size_t parent_after = space->knobs[knob].parent + 1; /* 0 for none */
    size_t value = space->knobs[knob].parent_value;
    cbi_archive_size(archive, &parent_after, space->shape.action_dim, "condition");
    cbi_archive_size(archive, &value, CB_MAX_KNOB_VALUES, "condition");
    if (cbi_archive_loading(archive) && parent_after > 0) {
        const cbi_knob *parent = &space->knobs[parent_after - 1];
        bool is_known = parent->words && value < parent->count;
        if (cbi_archive_check(archive, is_known, "condition") && is_known) {
            cbi_archive_try(archive, cb_space_set_condition(space, space->knobs[knob].name,
                                                            parent->name, parent->words[value]));
        }
    }
}

void cbi_knobs_transfer(cbi_archive *archive, cb_space *space, size_t count) {
    for (size_t i = 0; i < count && archive->status == CB_OK; i++) {
        if (archive->reading) {
            read_knob(archive, space);
        } else {
            write_knob(archive, space->knobs[i]);
        }
    }
    for (size_t i = 0; i < count && archive->status == CB_OK; i++) {
        transfer_condition(archive, space, i);
    }
    bool has_start = space->has_start;
    cbi_archive_flag(archive, &has_start);
    for (size_t i = 0; has_start && i < count; i++) {
        cbi_archive_bits(archive, &space->start[i]);
    }
    if (has_start && cbi_archive_loading(archive)) {
        cbi_archive_try(archive, cb_space_set_start(space, space->start, count));
    }
}
