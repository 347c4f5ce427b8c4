/* Counts the library's allocations, and fails one on request. A program that uses this links with
 * --wrap for aligned_alloc, realloc and free. */
#ifndef TESTS_SUPPORT_HEAP_H
#define TESTS_SUPPORT_HEAP_H

#include <stdbool.h>
#include <stddef.h>

size_t heap_allocations(void); /* since the program began */
size_t heap_blocks(void);      /* not yet freed */
size_t heap_bytes(void);

/* Lets `skipped` allocations pass, and fails the next. */
void heap_fail_after(size_t skipped);

/* Ends that, and returns whether the failure happened. */
bool heap_stop_failing(void);

#endif
