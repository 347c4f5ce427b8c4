/* The life of the inner learner, whose space has columns in place of records. */
#include <stdlib.h>

#include "engine/estimator.h"
#include "policy/encoded.h"

cb_status cbi_inner_create(const cbi_predictor *outer, cbi_layout layout, cbi_archive *saved,
                           cbi_inner **out) {
    cbi_inner *inner = *out = cbi_allocate(1, sizeof *inner);
    if (!inner) {
        return CB_ERROR_MEMORY;
    }
    const cbi_algorithm *algorithm = cbi_encoded_inner(outer);
    *inner = (cbi_inner){
        layout, .learner.predictor = {algorithm, .options = outer->options, .is_inner = true}};
    cb_space space = *outer->space;
    if (algorithm->wants_id_summary || algorithm->reads_records) {
        inner->summary_width = cbi_id_summary_width(&space.shape);
        CBI_TRY(cbi_id_summary_init(
            &inner->summary, cbi_share_of_memory(outer->options, CBI_WEIGHTS_DIVISOR), saved));
    }
    space.shape = (cbi_shape){space.shape.kind,
                              space.shape.context_dim + layout.widths[0] + inner->summary_width,
                              .action_dim = space.shape.action_dim + layout.widths[1]};
    return cbi_space_copy(&space, &inner->learner.predictor.space);
}

void cbi_inner_destroy(cbi_inner *inner) {
    if (inner) {
        cbi_learner_close(&inner->learner);
        cb_space_destroy(inner->learner.predictor.space);
        cbi_id_summary_release(&inner->summary);
        free(inner);
    }
}

cb_status cbi_inner_age(cbi_inner *inner, double age) {
    CBI_TRY(inner->summary_width > 0 ? cbi_id_summary_reserve(&inner->summary, NULL, age) : CB_OK);
    CBI_TRY(inner->learner.predictor.algorithm->age(&inner->learner, age));
    if (inner->summary_width > 0) {
        cbi_id_summary_age(&inner->summary, age);
    }
    return CB_OK;
}
