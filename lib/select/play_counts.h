/* How often each part of a space has been played, for forced exploration.
 *
 * A prior learned from play that has settled on a few actions sees no reason to try the others. So
 * under adapt=on each part is owed more rounds as the rounds in all grow. Logged rounds count too,
 * and most streams have paid already. */
#ifndef CBI_SELECT_PLAY_COUNTS_H
#define CBI_SELECT_PLAY_COUNTS_H

#include "core/random.h"
#include "core/round.h"

/* Updates hold a count for each, so it may rise but never fall. */
#define CBI_MOST_SHARED_PARTS ((size_t)32)

/* A part is an arm; among many actions that share a model, a run of neighbouring arms; or a cell of
 * a box. Zero but for the first two is empty. */
typedef struct cbi_play_counts {
    const cb_space *space;
    bool shared;
    size_t part_count;
    cbi_array plays;
    double total;
    double owed; /* to each part */
} cbi_play_counts;

/* Room for one more arm than the space has; and taking on those that it has. */
cb_status cbi_play_counts_reserve(cbi_play_counts *counts);
void cbi_play_counts_follow_space(cbi_play_counts *counts);

/* An arm that the space does not have counts for nothing. */
void cbi_play_counts_count(cbi_play_counts *counts, const cbi_round *round, const double *action);

/* So does a part that it does not have. */
void cbi_play_counts_add(cbi_play_counts *counts, size_t part, double plays);

static inline size_t cbi_play_counts_part(const cbi_play_counts *counts, size_t arm) {
    size_t arm_count = counts->space->arm_count;
    return counts->part_count == arm_count ? arm : arm * counts->part_count / arm_count;
}

static inline bool cbi_play_counts_owes(const cbi_play_counts *counts, size_t part) {
    return counts->plays.data[part] < counts->owed;
}

/* False only if no arm is owed a round. It spares a look at each of many actions. */
bool cbi_play_counts_may_owe(const cbi_play_counts *counts);

/* Whether the choice with this generator is forced, and then to which of so many that are owed; or
 * to what action in an owed cell. */
bool cbi_forces_one_of(size_t owed, cbi_random random, size_t *which);
bool cbi_forces_in_box(const cbi_play_counts *counts, cbi_random random, double *action);

void cbi_play_counts_transfer(cbi_archive *archive, cbi_play_counts *counts);

#endif
