#include "engine/weight_pages.h"

#include <stdlib.h>

/* What aligned_alloc adds to a block, at most. */
enum { ALLOCATION_OVERHEAD = 128 };

static cbi_pages *create_list(size_t count, size_t page_size) {
    cbi_pages *pages = cbi_allocate(sizeof *pages + count * (sizeof(cbi_page *) + sizeof(bool)), 1);
    if (pages) {
        atomic_init(&pages->holders, 1);
        atomic_init(&pages->was_copied, false);
        pages->count = count;
        pages->page_size = page_size;
        pages->is_borrowed = (bool *)(pages->items + count);
    }
    return pages;
}

static cbi_page *create_page(size_t size) {
    cbi_page *page = cbi_allocate(sizeof *page + size, 1);
    if (page) {
        atomic_init(&page->holders, 1);
    }
    return page;
}

static void release_page(cbi_page *page) {
    if (page && atomic_fetch_sub(&page->holders, 1) == 1) {
        free(page);
    }
}

cbi_pages *cbi_pages_create(size_t count, size_t page_size) {
    cbi_pages *pages = create_list(count, page_size);
    for (size_t i = 0; pages && i < count; i++) {
        pages->items[i] = create_page(page_size);
        if (!pages->items[i]) {
            cbi_pages_release(pages);
            return NULL;
        }
    }
    return pages;
}

cbi_pages *cbi_pages_share(cbi_pages *pages) {
    atomic_fetch_add(&pages->holders, 1);
    return pages;
}

void cbi_pages_release(cbi_pages *pages) {
    if (pages && atomic_fetch_sub(&pages->holders, 1) == 1) {
        for (size_t i = 0; i < pages->count; i++) {
            release_page(pages->items[i]);
        }
        free(pages);
    }
}

size_t cbi_pages_memory(size_t count, size_t page_size) {
    return count * (page_size + sizeof(cbi_page) + sizeof(cbi_page *) + ALLOCATION_OVERHEAD);
}

/* The old list may come to have one holder, who must not then take its pages for its own. So a
 * list that was ever copied is copied by each holder that writes. */
cb_status cbi_pages_own_list(cbi_pages **pages) {
    cbi_pages *old = *pages;
    if (atomic_load(&old->holders) == 1 && !atomic_load(&old->was_copied)) {
        return CB_OK;
    }
    cbi_pages *own = create_list(old->count, old->page_size);
    if (!own) {
        return CB_ERROR_MEMORY;
    }
    own->borrowed = own->count;
    for (size_t i = 0; i < own->count; i++) {
        own->items[i] = old->items[i];
        own->is_borrowed[i] = true;
        atomic_fetch_add_explicit(&own->items[i]->holders, 1, memory_order_relaxed);
    }
    atomic_store(&old->was_copied, true);
    cbi_pages_release(old);
    *pages = own;
    return CB_OK;
}

cb_status cbi_pages_own(cbi_pages *pages, size_t index) {
    cbi_page *old = pages->items[index];
    if (!pages->is_borrowed[index]) {
        return CB_OK;
    }
    if (atomic_load(&old->holders) > 1) {
        cbi_page *own = create_page(pages->page_size);
        if (!own) {
            return CB_ERROR_MEMORY;
        }
        memcpy(own->bytes, old->bytes, pages->page_size);
        pages->items[index] = own;
        release_page(old);
    }
    pages->is_borrowed[index] = false;
    pages->borrowed--;
    return CB_OK;
}
