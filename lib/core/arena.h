/* Scratch memory, cut into parts.
 *
 * An owner keeps a cbi_scratch and reserves it, which is all that can fail. Work then takes parts
 * from an arena over it. An arena is a value: a function that is given a copy frees its parts by
 * returning, and one that is given a pointer leaves them to its caller.
 *
 * Taking more than was reserved is a fault of the library, and traps before memory is harmed. Under
 * AddressSanitizer the free space is poisoned, and so is a gap after each part. */
#ifndef CBI_CORE_ARENA_H
#define CBI_CORE_ARENA_H

#include "core/memory.h"

#if !defined(__has_feature)
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define CBI_ARENA_GAP CBI_GROUP
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#define CBI_ARENA_GAP ((size_t)0)
#endif

/* No part is shorter than a gap, so twice the room holds both. */
#define CBI_ARENA_SPREAD ((size_t)(CBI_ARENA_GAP > 0 ? 2 : 1))

/* All zero is empty. Sizes count doubles. */
typedef struct cbi_scratch {
    double *data;
    size_t reserved, capacity;
    struct cbi_scratch *second; /* for an algorithm that lends this one to another */
} cbi_scratch;

typedef struct cbi_arena {
    double *next;
    size_t left;
} cbi_arena;

cb_status cbi_scratch_grow(cbi_scratch *scratch, size_t count);
void cbi_scratch_release(cbi_scratch *scratch);

/* Its second scratch, made at the first call; NULL when out of memory. */
cbi_scratch *cbi_scratch_second(cbi_scratch *scratch);

/* Growing ends every arena over it, and keeps no value. */
static inline cb_status cbi_scratch_reserve(cbi_scratch *scratch, size_t count) {
    return scratch->data && count <= scratch->reserved ? CB_OK : cbi_scratch_grow(scratch, count);
}

static inline size_t cbi_scratch_memory(const cbi_scratch *scratch) {
    return scratch->capacity * CBI_ARENA_SPREAD * sizeof(double);
}

/* Over the most that has been reserved. It ends the parts of earlier arenas. */
static inline cbi_arena cbi_arena_of(const cbi_scratch *scratch) {
    ASAN_POISON_MEMORY_REGION(scratch->data, CBI_ARENA_SPREAD * scratch->reserved * sizeof(double));
    return (cbi_arena){scratch->data, scratch->reserved};
}

/* Reserves, and opens an arena of just that size. */
static inline cb_status cbi_arena_open(cbi_scratch *scratch, size_t count, cbi_arena *arena) {
    CBI_TRY(cbi_scratch_reserve(scratch, count));
    *arena = (cbi_arena){cbi_arena_of(scratch).next, cbi_padded(count)};
    return CB_OK;
}

/* The next `count` values, in whole groups. They hold whatever was there. */
static inline double *cbi_arena_take(cbi_arena *arena, size_t count) {
    double *part = arena->next;
    size_t size = cbi_padded(count), gap = size > 0 ? CBI_ARENA_GAP : 0;
    if (size > arena->left) {
        __builtin_trap();
    }
    ASAN_UNPOISON_MEMORY_REGION(part, size * sizeof *part);
    ASAN_POISON_MEMORY_REGION(part + size, gap * sizeof *part);
    *arena = (cbi_arena){part + size + gap, arena->left - size};
    return part;
}

/* The next `count` values, as an arena of their own. */
static inline cbi_arena cbi_arena_split(cbi_arena *arena, size_t count) {
    cbi_arena part = {arena->next, cbi_padded(count)};
    if (part.left > arena->left) {
        __builtin_trap();
    }
    *arena = (cbi_arena){part.next + CBI_ARENA_SPREAD * part.left, arena->left - part.left};
    return part;
}

/* The room that items other than doubles need, and taking it. */
static inline size_t cbi_values_for(size_t count, size_t item_size) {
    return cbi_padded((count * item_size + sizeof(double) - 1) / sizeof(double));
}

static inline void *cbi_arena_take_items(cbi_arena *arena, size_t count, size_t item_size) {
    return cbi_arena_take(arena, cbi_values_for(count, item_size));
}

#endif
