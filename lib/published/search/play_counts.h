/* How often each part of a space has been played, for forced exploration.
 *
 * A prior learned from play that has settled on a few actions sees no reason to try the others. So
 * under adapt=on each part is owed more rounds as the rounds in all grow. Logged rounds count too,
 * and most streams have paid already. */
#ifndef CBI_PUBLISHED_SEARCH_PLAY_COUNTS_H
#define CBI_PUBLISHED_SEARCH_PLAY_COUNTS_H

#include "core/request.h"

/* A part is an arm; among many actions that share a model, a run of neighbouring arms; or a cell of
 * a box. Zero but for the first two is empty. */
typedef struct cbi_play_counts {
    const cb_space *space;
    bool shared;
    size_t part_count;
    cbi_array plays;
    double total;
    double owed; /* to each part */

    /* While nothing is owed. An arm that is passed over gives no errors to watch, so this share of
     * the choices is even. One that then does well is the watch's suspect, and is forced instead.
     */
    double probing;
    size_t suspect; /* 0, or 1 plus the arm */
} cbi_play_counts;

/* Room for one more arm than the space has; and taking on those that it has. */
cb_status cbi_play_counts_reserve(cbi_play_counts *counts);
void cbi_play_counts_follow_space(cbi_play_counts *counts);

/* An arm that the space does not have counts for nothing. */
void cbi_play_counts_count(cbi_play_counts *counts, const cbi_round *round, const double *action);

static inline size_t cbi_play_counts_part(const cbi_play_counts *counts, size_t arm) {
    size_t arm_count = counts->space->arm_count;
    return counts->part_count == arm_count ? arm : arm * counts->part_count / arm_count;
}

static inline bool cbi_play_counts_owes(const cbi_play_counts *counts, size_t part) {
    return counts->plays.data[part] < counts->owed;
}

typedef enum cbi_forced_kind {
    CBI_FORCES_OWED,
    CBI_FORCES_SUSPECT,
    CBI_FORCES_ANY
} cbi_forced_kind;

/* The share of a choice that goes evenly to so many of the candidates. */
typedef struct cbi_forcing {
    const cbi_play_counts *counts;
    const cbi_offer *offer;
    cbi_forced_kind kind;
    size_t count;
} cbi_forcing;

/* `counts` may be NULL. */
cbi_forcing cbi_forcing_of(const cbi_play_counts *counts, const cbi_offer *offer);

/* Whether the choice with this generator is forced, and then to which candidate. */
bool cbi_forces(const cbi_forcing *forcing, cbi_random random, size_t *candidate);

/* Of a candidate, from its chance under the rule alone. */
double cbi_forced_chance(const cbi_forcing *forcing, size_t candidate, double of_rule);

/* Whether the choice with this generator is forced, and then to what action in an owed cell. */
bool cbi_forces_in_box(const cbi_play_counts *counts, cbi_random random, double *action);

void cbi_play_counts_transfer(cbi_archive *archive, cbi_play_counts *counts);

#endif
