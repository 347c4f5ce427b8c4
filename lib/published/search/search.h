/* The candidate with the highest score, found with few exact widths. The choice is that of trying
 * them all: a candidate is passed over only when a bound on its score is below a score already
 * known.
 *
 * It runs in steps, so that a batch can share the passes of many searches. */
#ifndef CBI_PUBLISHED_SEARCH_SEARCH_H
#define CBI_PUBLISHED_SEARCH_SEARCH_H

#include "algebra/vector.h"
#include "published/search/anchors.h"

/* The anchors, the best so far, and one pass. */
#define CBI_SEARCH_SLOTS (CBI_MOST_ANCHORS + 1 + CBI_PASS_INPUTS)

/* The factors of the mean, the width and its square. None is negative, and the last is 0 if the
 * second is. */
typedef struct cbi_score {
    double mean, width, square;
} cbi_score;

typedef struct cbi_search {
    cbi_scan *scan;
    cbi_score score;
    cbi_random random; /* ranks candidates that tie */

    size_t best; /* SIZE_MAX until some score is a number */
    double best_score;
    size_t ties; /* candidates with that score, the best included */

    /* The pool of candidates still in doubt, and a bound on the score of each. */
    size_t count;
    size_t *members, *places;
    double *ceilings;
    size_t steps;

    bool anchored;
    cbi_anchors anchors;

    /* Proposed, and not yet accepted. */
    size_t pending_count;
    size_t pending[CBI_PASS_INPUTS];
    cbi_projection *projections[CBI_PASS_INPUTS];

    cbi_projection slots[CBI_SEARCH_SLOTS];
    cbi_arena slot_memory;
    size_t slot_count;     /* that have taken theirs */
    uint32_t anchor_slots; /* a bit each */
    const cbi_projection *best_slot;
} cbi_search;

/* Values of workspace for a scan and a search of an offer together. */
size_t cbi_search_workspace(const cbi_model_set *set, const cbi_offer *offer);

/* The scan may have been searched before. */
void cbi_search_begin(cbi_search *search, cbi_scan *scan, cbi_score score, cbi_random random,
                      cbi_arena arena);

/* Names one pass's candidates in `pending`, with their projections located. None ends the
 * search; the scan's cache then holds the best one's projection, if it was computed. */
size_t cbi_search_propose(cbi_search *search);

/* Once the pending projections are finished. */
void cbi_search_accept(cbi_search *search);

/* Proposes, projects and accepts to the end. */
void cbi_search_run(cbi_search *search);

/* Whether a candidate has the best score, once the search has ended. */
bool cbi_search_is_tied(const cbi_search *search, size_t candidate);

#endif
