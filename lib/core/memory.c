#include "core/memory.h"

#include <stdlib.h>

enum { CACHE_LINE = 64 };

static size_t count_lines(size_t bytes) {
    return cbi_max((bytes + CACHE_LINE - 1) / CACHE_LINE, 1);
}

void *cbi_allocate(size_t count, size_t item_size) {
    void *block = cbi_allocate_unset(count, item_size);
    return block ? memset(block, 0, count_lines(count * item_size) * CACHE_LINE) : NULL;
}

void *cbi_allocate_unset(size_t count, size_t item_size) {
    void *block = NULL;
    if (item_size == 0 || count <= (SIZE_MAX / 2) / item_size) {
        block = aligned_alloc(CACHE_LINE, count_lines(count * item_size) * CACHE_LINE);
    }
    if (!block) {
        cbi_set_error("out of memory for %zu items of %zu bytes", count, item_size);
    }
    return block;
}

void *cbi_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (items && needed <= *capacity) {
        return items;
    }
    /* Growing by half keeps the copying constant an item. */
    size_t grown = cbi_max(needed, *capacity + *capacity / 2);
    void *block = cbi_allocate(grown, item_size);
    if (!block) {
        return NULL;
    }
    if (items) {
        memcpy(block, items, *capacity * item_size);
        free(items);
    }
    *capacity = grown;
    return block;
}

cb_status cbi_array_grow(cbi_array *array, size_t count) {
    size_t groups = array->capacity / CBI_GROUP;
    size_t needed = count / CBI_GROUP + (count % CBI_GROUP != 0);
    double *data = cbi_grow(array->data, &groups, needed, CBI_GROUP * sizeof(double));
    if (!data) {
        return CB_ERROR_MEMORY;
    }
    *array = (cbi_array){data, groups * CBI_GROUP};
    return CB_OK;
}

cb_status cbi_array_lengthen(cbi_array *array, size_t count) {
    size_t capacity = cbi_padded(cbi_max(count, array->capacity + array->capacity / 2));
    double *data = count <= SIZE_MAX / 2 / sizeof *data
                       ? realloc(array->data, cbi_max(capacity, 1) * sizeof *data)
                       : NULL;
    if (!data) {
        return CBI_FAIL(CB_ERROR_MEMORY, "out of memory for %zu items of 8 bytes", count);
    }
    cbi_zero(data + array->capacity, capacity - array->capacity);
    *array = (cbi_array){data, capacity};
    return CB_OK;
}

void cbi_array_release(cbi_array *array) {
    free(array->data);
    *array = (cbi_array){0};
}
