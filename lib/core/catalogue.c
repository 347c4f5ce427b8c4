#include "core/catalogue.h"

#include <stdlib.h>

cbi_catalogue *cbi_catalogue_create(size_t capacity, size_t action_dim) {
    cbi_catalogue *catalogue =
        cbi_allocate(sizeof *catalogue + capacity * action_dim * sizeof(double), 1);
    if (catalogue) {
        catalogue->capacity = capacity;
        catalogue->points = (double *)(catalogue + 1);
        atomic_init(&catalogue->holders, 1);
    }
    return catalogue;
}

void cbi_catalogue_hold(cbi_catalogue **slot, cbi_catalogue *catalogue) {
    cbi_catalogue *old = *slot;
    if (old == catalogue) {
        return;
    }
    if (catalogue) {
        atomic_fetch_add(&catalogue->holders, 1);
    }
    *slot = catalogue;
    if (old && atomic_fetch_sub(&old->holders, 1) == 1) {
        free(old);
    }
}
