/* Spaces to and from bytes. */
#include "core/space.h"

static void transfer_box(cbi_archive *archive, cb_space *space) {
    size_t dim = space->shape.action_dim;
    for (size_t i = 0; i < CBI_BOX_ROWS * dim; i++) {
        cbi_archive_bits(archive, &space->lower[i]);
    }
    if (cbi_archive_loading(archive)) {
        /* The public calls hold the rules of a box. */
        cb_space *checked = NULL;
        if (cbi_archive_try(archive,
                            cb_space_create_box(0, dim, space->lower, space->upper, &checked))) {
            for (size_t i = 0; i < dim; i++) {
                space->has_start |= space->start[i] != checked->start[i];
            }
            cbi_archive_try(archive, cb_space_set_start(checked, space->start, dim));
            cbi_archive_try(archive, cb_space_set_scale(checked, space->scale, dim));
        }
        cb_space_destroy(checked);
    }
}

static void transfer_retired(cbi_archive *archive, cb_space *space) {
    size_t arm_count = space->arm_count;
    cbi_archive_size(archive, &space->live_count, arm_count, "count of live arms");
    if (space->live_count == arm_count ||
        !cbi_archive_holds(archive, space->live_count, sizeof(uint64_t), "count of live arms")) {
        return;
    }
    if (archive->reading) {
        cbi_archive_try(archive, cbi_space_list_live(space, NULL));
    }
    for (size_t i = 0; space->live && i < space->live_count; i++) {
        cbi_archive_size(archive, &space->live[i], arm_count - 1, "arm");
        cbi_archive_check(archive, i == 0 || space->live[i - 1] < space->live[i], "order of arms");
    }
}

void cbi_space_transfer(cbi_archive *archive, cb_space **space) {
    cbi_shape shape = archive->reading ? (cbi_shape){0} : (*space)->shape;
    size_t arm_count = cb_space_arm_count(*space);
    cbi_shape_transfer(archive, &shape);
    cbi_archive_size(archive, &arm_count, CB_MAX_ARMS, "arm count");
    if (!cbi_archive_holds(archive, arm_count, shape.action_dim * sizeof(double), "arm count") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_space_create(shape, arm_count, space))) ||
        !*space) {
        return;
    }
    if (shape.kind == CB_SPACE_KNOBS) {
        if (archive->reading) {
            (*space)->shape.action_dim = 0;
        }
        cbi_knobs_transfer(archive, *space, shape.action_dim);
        return;
    }
    if (cbi_is_continuous(&shape)) {
        transfer_box(archive, *space);
        cbi_archive_check(archive,
                          shape.kind == CB_SPACE_BOX ||
                              (shape.action_dim == 1 && cbi_space_is_bounded(*space)),
                          "range of prices");
        return;
    }
    double *points = (*space)->catalogue->points;
    cbi_archive_reals(archive, points, arm_count * shape.action_dim);
    cbi_archive_check_given(archive, points, arm_count * shape.action_dim, "point");
    transfer_retired(archive, *space);
    cbi_labels_transfer(archive, &(*space)->labels, (*space)->arm_count);
}
