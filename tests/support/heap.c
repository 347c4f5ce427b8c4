#include "support/heap.h"

#include <stdint.h>
#include <stdlib.h>

void *real_allocate(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
void *counted_allocate(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
void *real_lengthen(void *block, size_t size) __asm__("__real_realloc");
void *counted_lengthen(void *block, size_t size) __asm__("__wrap_realloc");
void real_free(void *block) __asm__("__real_free");
void counted_free(void *block) __asm__("__wrap_free");

enum { MOST_BLOCKS = 1 << 16 };

static struct {
    void *at;
    size_t size;
} blocks[MOST_BLOCKS];
static size_t block_count, byte_count, allocation_count, failing_allocation = SIZE_MAX;

static void *add_block(void *block, size_t size) {
    if (!block || block_count == MOST_BLOCKS) {
        abort();
    }
    blocks[block_count].at = block;
    blocks[block_count++].size = size;
    byte_count += size;
    return block;
}

/* The tests' own blocks, from malloc, are not in the list. */
static void remove_block(const void *block) {
    for (size_t i = block_count; block && i-- > 0;) {
        if (blocks[i].at == block) {
            byte_count -= blocks[i].size;
            blocks[i] = blocks[--block_count];
            break;
        }
    }
}

void *counted_allocate(size_t alignment, size_t size) {
    return allocation_count++ == failing_allocation
               ? NULL
               : add_block(real_allocate(alignment, size), size);
}

void *counted_lengthen(void *block, size_t size) {
    if (allocation_count++ == failing_allocation) {
        return NULL;
    }
    remove_block(block);
    return add_block(real_lengthen(block, size), size);
}

void counted_free(void *block) {
    remove_block(block);
    real_free(block);
}

size_t heap_allocations(void) {
    return allocation_count;
}

size_t heap_blocks(void) {
    return block_count;
}

size_t heap_bytes(void) {
    return byte_count;
}

void heap_fail_after(size_t skipped) {
    failing_allocation = allocation_count + skipped;
}

bool heap_stop_failing(void) {
    bool failed = allocation_count > failing_allocation;
    failing_allocation = SIZE_MAX;
    return failed;
}
