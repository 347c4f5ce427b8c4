/* The life of the inner learner, whose space has columns in place of records. */
#include <stdlib.h>

#include "policy/encoded.h"

cb_status cbi_inner_create(const cbi_predictor *outer, cbi_layout layout, cbi_inner **out) {
    cbi_inner *inner = *out = cbi_allocate(1, sizeof *inner);
    if (!inner) {
        return CB_ERROR_MEMORY;
    }
    *inner = (cbi_inner){
        layout,
        {.predictor = {outer->algorithm->variant, .options = outer->options, .is_inner = true}}};
    cb_space space = *outer->space;
    space.shape = (cbi_shape){space.shape.kind, space.shape.context_dim + layout.widths[0],
                              .action_dim = space.shape.action_dim + layout.widths[1]};
    return cbi_space_copy(&space, &inner->learner.predictor.space);
}

void cbi_inner_destroy(cbi_inner *inner) {
    if (inner) {
        cbi_learner_close(&inner->learner);
        cb_space_destroy(inner->learner.predictor.space);
        free(inner);
    }
}
