/* Pages of bytes that copies share until one of them writes. Sharing is one count, whatever the
 * size. The first write after it copies the list of pages, and then only the pages that it touches.
 * Each holder may be on a thread of its own. */
#ifndef CBI_ENGINE_WEIGHT_PAGES_H
#define CBI_ENGINE_WEIGHT_PAGES_H

#include <stdatomic.h>

#include "core/archive.h"

typedef struct cbi_page {
    atomic_size_t holders; /* lists */
    _Alignas(16) unsigned char bytes[];
} cbi_page;

typedef struct cbi_pages {
    atomic_size_t holders;
    atomic_bool was_copied;
    size_t count, page_size;
    size_t borrowed; /* pages that another list may hold */
    bool *is_borrowed;
    cbi_page *items[];
} cbi_pages;

/* All zero, with one holder; NULL when out of memory. */
cbi_pages *cbi_pages_create(size_t count, size_t page_size);
cbi_pages *cbi_pages_share(cbi_pages *pages);
void cbi_pages_release(cbi_pages *pages);

/* What so many pages take, with their list. */
size_t cbi_pages_memory(size_t count, size_t page_size);

/* Before a write: makes the caller the only holder of its list, and then of a page. */
cb_status cbi_pages_own_list(cbi_pages **pages);
cb_status cbi_pages_own(cbi_pages *pages, size_t index);

#endif
