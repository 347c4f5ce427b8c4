/* How often each part of a discrete space has been played.
 *
 * A prior learned from play that has settled on a few arms sees no reason to try the others. So
 * under adapt=on each part is owed one round more whenever the rounds in all have grown fourfold.
 * Most streams have paid that already, and lose nothing by it. */
#ifndef CBI_MODEL_COVERAGE_H
#define CBI_MODEL_COVERAGE_H

#include "core/archive.h"

#define CBI_MOST_SHARED_PARTS ((size_t)32)

/* A part is an arm, or among many actions that share a model, a run of neighbouring arms. */
typedef struct cbi_coverage {
    size_t arm_count, part_count;
    cbi_array plays;
    double total;
    double owed; /* to each part */
} cbi_coverage;

/* Room for this many arms; and then taking them on. */
cb_status cbi_coverage_reserve(cbi_coverage *coverage, size_t arm_count, bool shared);
void cbi_coverage_resize(cbi_coverage *coverage, size_t arm_count, bool shared);

/* An arm that the space does not have counts for nothing. */
void cbi_coverage_count(cbi_coverage *coverage, size_t arm);

static inline size_t cbi_coverage_part(const cbi_coverage *coverage, size_t arm) {
    return coverage->part_count == coverage->arm_count
               ? arm
               : arm * coverage->part_count / coverage->arm_count;
}

static inline bool cbi_coverage_owes(const cbi_coverage *coverage, size_t arm) {
    return coverage->plays.data[cbi_coverage_part(coverage, arm)] < coverage->owed;
}

/* False only if no arm is owed a round. It spares a look at each of many actions. */
bool cbi_coverage_may_owe(const cbi_coverage *coverage);

void cbi_coverage_transfer(cbi_archive *archive, cbi_coverage *coverage);

/* A shared model's rounds in each part since some earlier time, for another policy to count. */
typedef struct cbi_plays {
    size_t part_count;
    size_t counts[CBI_MOST_SHARED_PARTS];
} cbi_plays;

/* `earlier` is NULL for all of them. */
cbi_plays cbi_coverage_since(const cbi_coverage *coverage, const cbi_coverage *earlier);

/* Parts that the space does not have count for nothing. */
void cbi_coverage_add(cbi_coverage *coverage, const cbi_plays *plays);

void cbi_plays_transfer(cbi_archive *archive, cbi_plays *plays, size_t rounds);

#endif
