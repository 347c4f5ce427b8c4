#include "core/arena.h"

#include <stdlib.h>

cb_status cbi_scratch_grow(cbi_scratch *scratch, size_t count) {
    size_t needed = cbi_padded(count);
    if (!scratch->data || needed > scratch->capacity) {
        size_t capacity = cbi_max(needed, scratch->capacity + scratch->capacity / 2);
        double *data = cbi_allocate(capacity, CBI_ARENA_SPREAD * sizeof *data);
        if (!data) {
            return CB_ERROR_MEMORY;
        }
        free(scratch->data);
        *scratch = (cbi_scratch){data, .capacity = capacity, .second = scratch->second};
    }
    scratch->reserved = needed;
    return CB_OK;
}

cbi_scratch *cbi_scratch_second(cbi_scratch *scratch) {
    if (!scratch->second) {
        scratch->second = cbi_allocate(1, sizeof *scratch);
    }
    return scratch->second;
}

void cbi_scratch_release(cbi_scratch *scratch) {
    if (scratch->second) {
        free(scratch->second->data);
        free(scratch->second);
    }
    free(scratch->data);
    *scratch = (cbi_scratch){0};
}
