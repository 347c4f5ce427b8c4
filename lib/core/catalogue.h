/* A space's arms and their coordinates, shared with decisions. A row never changes once
 * it is an arm's, and each holder knows how many are.
 *
 * Each policy has a catalogue of its own. While a decision holds it, its address cannot be reused,
 * so it also tells which policy a decision's cached work belongs to. */
#ifndef CBI_CORE_CATALOGUE_H
#define CBI_CORE_CATALOGUE_H

#include <stdatomic.h>

#include "core/memory.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the counter has its own line */
typedef struct cbi_catalogue {
    size_t capacity;
    double *points; /* capacity x action_dim */
    _Alignas(64) atomic_size_t holders;
} cbi_catalogue;

/* With its points zero, for the creator to fill. NULL when out of memory. */
cbi_catalogue *cbi_catalogue_create(size_t capacity, size_t action_dim);

/* Makes *slot hold `catalogue`, which may be NULL, and lets go of what it held. */
void cbi_catalogue_hold(cbi_catalogue **slot, cbi_catalogue *catalogue);

#endif
