/* A space's life: creation, copies, arms and getters. Boxes and grids are in box.c. */
#include "core/space.h"

#include <stdio.h>
#include <stdlib.h>

const char *cbi_space_kind_text(cb_space_kind kind) {
    return kind == CB_SPACE_ARMS     ? "unrelated arms"
           : kind == CB_SPACE_POINTS ? "actions with coordinates"
           : kind == CB_SPACE_BOX    ? "a box"
           : kind == CB_SPACE_PRICE  ? "a price"
                                     : "knobs";
}

cb_status cbi_space_check_ready(const cb_space *space) {
    CBI_REQUIRE(space);
    return space->shape.kind == CB_SPACE_KNOBS && !space->knobs
               ? CBI_FAIL(CB_ERROR_ARGUMENT, "the space has no knobs yet; add them first")
               : CB_OK;
}

/* The length of each row of bounds. Knobs have room for all that may be added. */
static size_t bounds_length(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_KNOBS ? CB_MAX_KNOBS
           : cbi_is_continuous(shape)    ? shape->action_dim
                                         : 0;
}

enum { LONGEST_DIM_TEXT = 24 };

static const char *dim_text(size_t dim, char *text) {
    (void)snprintf(text, LONGEST_DIM_TEXT, "%zu", dim);
    return dim == CB_RECORD ? "CB_RECORD" : text;
}

cb_status cbi_shape_check(const cbi_shape *shape, const char *name, const cbi_shape *expected,
                          const char *expected_name) {
    size_t dims[] = {cbi_given_context_dim(shape), cbi_given_action_dim(shape),
                     cbi_given_context_dim(expected), cbi_given_action_dim(expected)};
    if (shape->kind == expected->kind && dims[0] == dims[2] && dims[1] == dims[3]) {
        return CB_OK;
    }
    char texts[4][LONGEST_DIM_TEXT];
    return CBI_FAIL(CB_ERROR_ARGUMENT,
                    "the %s is for %s with context_dim %s and action_dim %s, but the %s is for "
                    "%s with %s and %s",
                    name, cbi_space_kind_text(shape->kind), dim_text(dims[0], texts[0]),
                    dim_text(dims[1], texts[1]), expected_name, cbi_space_kind_text(expected->kind),
                    dim_text(dims[2], texts[2]), dim_text(dims[3], texts[3]));
}

/* CB_RECORD is saved as 64 ones, whatever the width of size_t. */
static size_t transfer_dim(cbi_archive *archive, size_t dim, const char *what) {
    uint64_t word = dim == CB_RECORD ? UINT64_MAX : dim;
    cbi_archive_u64(archive, &word);
    return cbi_archive_check(archive, word <= CB_MAX_DIM || word == UINT64_MAX, what) ? (size_t)word
                                                                                      : 0;
}

void cbi_shape_transfer(cbi_archive *archive, cbi_shape *shape) {
    size_t kind = (size_t)shape->kind;
    cbi_archive_size(archive, &kind, CB_SPACE_KNOBS, "kind of space");
    size_t context_dim = transfer_dim(archive, cbi_given_context_dim(shape), "context_dim");
    size_t action_dim = transfer_dim(archive, cbi_given_action_dim(shape), "action_dim");
    cbi_archive_check(archive,
                      kind != CB_SPACE_NONE && (kind == CB_SPACE_ARMS) == (action_dim == 0) &&
                          (kind == CB_SPACE_POINTS || action_dim != CB_RECORD) &&
                          (kind != CB_SPACE_KNOBS || action_dim <= CB_MAX_KNOBS),
                      "kind of space");
    if (archive->reading) {
        *shape = cbi_shape_of((cb_space_kind)kind, context_dim, action_dim);
    }
}

cb_status cbi_space_create(cbi_shape shape, size_t arm_count, cb_space **out) {
    bool arms = shape.kind == CB_SPACE_ARMS, box = !cbi_has_arms(&shape);
    bool knobs = shape.kind == CB_SPACE_KNOBS;
    size_t length = bounds_length(&shape);
    CBI_TRY(cbi_check_size("context_dim", shape.context_dim, 0, CB_MAX_DIM));
    CBI_TRY(cbi_check_size("action_dim", shape.action_dim,
                           arms || knobs || shape.record_action ? 0 : 1, CB_MAX_DIM));
    if (shape.record_action && arm_count > 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "point_count is %zu; it must be 0 where candidates are records", arm_count);
    }
    CBI_TRY(cbi_check_size(arms ? "arm_count" : "point_count", arm_count, arms ? 1 : 0,
                           box ? 0 : CB_MAX_ARMS));
    CBI_TRY(cbi_check_matrix("points", arm_count, shape.action_dim));

    cb_space *space = cbi_allocate(1, sizeof *space);
    if (!space) {
        return CB_ERROR_MEMORY;
    }
    space->shape = shape;
    space->live_count = space->arm_count = arm_count;
    space->catalogue = cbi_catalogue_create(arm_count, shape.action_dim);
    space->lower = box ? cbi_allocate(CBI_BOX_ROWS * length, sizeof(double)) : NULL;
    if (!space->catalogue || (box && !space->lower)) {
        cb_space_destroy(space);
        return CB_ERROR_MEMORY;
    }
    if (box) {
        space->upper = space->lower + length;
        space->start = space->upper + length;
        space->scale = knobs ? NULL : space->start + length;
    }
    *out = space;
    return CB_OK;
}

cb_status cb_space_create_arms(size_t context_dim, size_t arm_count, cb_space **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    return cbi_space_create(cbi_shape_of(CB_SPACE_ARMS, context_dim, 0), arm_count, out);
}

cb_status cb_space_create_points(size_t context_dim, size_t action_dim, const double *points,
                                 size_t point_count, cb_space **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    cbi_shape shape = cbi_shape_of(CB_SPACE_POINTS, context_dim, action_dim);
    if (shape.record_action) {
        return cbi_space_create(shape, point_count, out);
    }
    CBI_TRY(cbi_check_size("action_dim", action_dim, 1, CB_MAX_DIM));
    CBI_TRY(cbi_check_size("point_count", point_count, 0, CB_MAX_ARMS));
    CBI_TRY(cbi_check_matrix("points", point_count, action_dim));
    CBI_TRY(cbi_check_values("points", points, point_count * action_dim));
    CBI_TRY(cbi_space_create(shape, point_count, out));
    cbi_copy((*out)->catalogue->points, points, point_count * action_dim);
    return CB_OK;
}

void cb_space_destroy(cb_space *space) {
    if (space) {
        cbi_catalogue_hold(&space->catalogue, NULL);
        cbi_knob_table_hold(&space->knob_table, NULL);
        cbi_labels_release(&space->labels);
        free(space->live);
        free(space->lower);
        free(space);
    }
}

cb_status cbi_space_list_live(cb_space *space, const size_t *live) {
    space->live = cbi_grow(NULL, &space->live_capacity, space->live_count, sizeof *live);
    for (size_t i = 0; space->live && i < space->live_count; i++) {
        space->live[i] = live ? live[i] : i;
    }
    return space->live ? CB_OK : CB_ERROR_MEMORY;
}

void cbi_space_take_knobs(cb_space *space, cbi_knob_table *table) {
    cbi_knob_table_hold(&space->knob_table, table);
    space->knobs = table->knobs;
    space->shape.action_dim = table->count;
    for (size_t i = 0; i < table->count; i++) {
        space->lower[i] = table->knobs[i].lower;
        space->upper[i] = table->knobs[i].upper;
    }
}

cb_status cbi_space_copy(const cb_space *space, cb_space **out) {
    CBI_TRY(cbi_space_check_ready(space));
    cb_space *copy = NULL;
    size_t arm_count = space->arm_count, action_dim = space->shape.action_dim;
    CBI_TRY(cbi_space_create(space->shape, arm_count, &copy));
    cbi_copy(copy->catalogue->points, space->catalogue->points, arm_count * action_dim);
    if (copy->lower) {
        cbi_copy(copy->lower, space->lower, CBI_BOX_ROWS * bounds_length(&space->shape));
    }
    if (space->knob_table) {
        cbi_space_take_knobs(copy, space->knob_table);
    }
    copy->has_start = space->has_start;
    copy->live_count = space->live_count;
    if ((space->live && cbi_space_list_live(copy, space->live) != CB_OK) ||
        cbi_labels_inherit(&copy->labels, &space->labels, copy->arm_count) != CB_OK) {
        cb_space_destroy(copy);
        return CB_ERROR_MEMORY;
    }
    *out = copy;
    return CB_OK;
}

const char *cb_space_label(const cb_space *space, size_t arm) {
    return space ? cbi_labels_at(&space->labels, arm) : NULL;
}

size_t cb_space_find_label(const cb_space *space, const char *label) {
    return space && label ? cbi_labels_find(&space->labels, label) : SIZE_MAX;
}

cb_status cbi_space_set_label(cb_space *space, size_t arm, const char *label) {
    CBI_REQUIRE(label);
    if (arm >= space->arm_count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu, but the space has %zu arms", arm,
                        space->arm_count);
    }
    return cbi_labels_set(&space->labels, arm, label);
}

cb_status cbi_space_add_arm(cb_space *space, const double *action) {
    size_t arm = space->arm_count, action_dim = space->shape.action_dim;
    CBI_TRY(cbi_check_size("the number of arms", arm + 1, 1, CB_MAX_ARMS));
    CBI_TRY(cbi_check_matrix("points", arm + 1, action_dim));
    if (space->live) {
        size_t *live =
            cbi_grow(space->live, &space->live_capacity, space->live_count + 1, sizeof *live);
        if (!live) {
            return CB_ERROR_MEMORY;
        }
        space->live = live;
        live[space->live_count] = arm;
    }
    if (arm == space->catalogue->capacity) {
        cbi_catalogue *catalogue = cbi_catalogue_create(arm + arm / 2 + 1, action_dim);
        if (!catalogue) {
            return CB_ERROR_MEMORY;
        }
        cbi_copy(catalogue->points, space->catalogue->points, arm * action_dim);
        cbi_catalogue_hold(&space->catalogue, NULL);
        space->catalogue = catalogue;
    }
    cbi_copy(space->catalogue->points + arm * action_dim, action, action_dim);
    space->arm_count++;
    space->live_count++;
    return CB_OK;
}

static int compare_arms(const void *a, const void *b) {
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

static size_t *find_live(const cb_space *space, size_t arm) {
    return bsearch(&arm, space->live, space->live_count, sizeof arm, compare_arms);
}

cb_status cbi_space_retire_arm(cb_space *space, size_t arm) {
    if (!space->live) {
        CBI_TRY(cbi_space_list_live(space, NULL));
    }
    size_t *place = find_live(space, arm);
    if (place) {
        space->live_count--;
        memmove(place, place + 1, (space->live_count - (size_t)(place - space->live)) * sizeof arm);
    }
    return CB_OK;
}

cb_space_kind cb_space_kind_of(const cb_space *space) {
    return space ? space->shape.kind : CB_SPACE_NONE;
}

size_t cb_space_context_dim(const cb_space *space) {
    return space ? cbi_given_context_dim(&space->shape) : 0;
}

size_t cb_space_action_dim(const cb_space *space) {
    return space ? cbi_given_action_dim(&space->shape) : 0;
}

size_t cb_space_arm_count(const cb_space *space) {
    return space ? space->arm_count : 0;
}

int cb_space_is_retired(const cb_space *space, size_t arm) {
    return space && space->live && arm < space->arm_count && !find_live(space, arm);
}

const double *cb_space_point(const cb_space *space, size_t arm) {
    if (!space || space->shape.kind != CB_SPACE_POINTS || arm >= space->arm_count) {
        return NULL;
    }
    return space->catalogue->points + arm * space->shape.action_dim;
}

size_t cbi_space_memory(const cb_space *space) {
    size_t values = CBI_BOX_ROWS * bounds_length(&space->shape) +
                    space->catalogue->capacity * space->shape.action_dim;
    return sizeof *space + sizeof *space->catalogue + values * sizeof(double) +
           cbi_knob_table_memory(space->knob_table) + cbi_labels_memory(&space->labels) +
           space->live_capacity * sizeof(size_t);
}
