#include "published/search/search.h"

#include <float.h>
#include <math.h>

#include "published/search/constants.h"

static bool can_anchor(const cbi_model_set *set, size_t count) {
    return set->shared && set->settings.ops->has_atoms && count > CBI_PASS_INPUTS;
}

size_t cbi_search_workspace(const cbi_model_set *set, const cbi_offer *offer) {
    size_t length, count = offer->count;
    size_t values = cbi_scan_workspace(set, offer, &length) +
                    2 * cbi_values_for(count, sizeof(size_t)) + cbi_padded(count);
    size_t slots = 1 + CBI_PASS_INPUTS;
    if (can_anchor(set, count)) {
        values += cbi_anchors_workspace(count, set->settings.action_dim);
        slots += cbi_min(count, CBI_MOST_ANCHORS);
    }
    return values + slots * 3 * cbi_padded(length);
}

static double base_of(const cbi_search *search, size_t candidate) {
    return search->score.mean * search->scan->means[candidate];
}

static double score_with(const cbi_search *search, size_t candidate, double width) {
    return base_of(search, candidate) +
           (search->score.width + search->score.square * width) * width;
}

static double score_of(const cbi_search *search, size_t candidate) {
    return score_with(search, candidate, search->scan->widths[candidate]);
}

/* What a ceiling must reach to stay in the pool. That of a member once proposed is -infinity. */
static double bar_of(const cbi_search *search) {
    return search->best_score > -DBL_MAX ? search->best_score : -DBL_MAX;
}

static bool is_known(const cbi_search *search, size_t candidate) {
    return search->score.width == 0 || search->scan->exact[candidate];
}

/* Each candidate has a random rank, so a tie's winner does not depend on the order of visits. */
static void consider(cbi_search *search, size_t candidate, const cbi_projection *slot) {
    double score = score_of(search, candidate);
    if (score == search->best_score && search->best != SIZE_MAX) {
        search->ties++;
        if (cbi_random_peek(&search->random, candidate) <
            cbi_random_peek(&search->random, search->best)) {
            return;
        }
    } else if (score > search->best_score) {
        search->ties = 1;
    } else {
        return;
    }
    search->best = candidate;
    search->best_score = score;
    search->best_slot = slot;
}

void cbi_search_begin(cbi_search *search, cbi_scan *scan, cbi_score score, cbi_random random,
                      cbi_arena arena) {
    size_t offered = scan->offer.count;
    search->scan = scan;
    search->score = score;
    search->random = random;
    search->best = SIZE_MAX;
    search->best_score = -INFINITY;
    search->best_slot = NULL;
    search->ties = search->count = search->steps = search->pending_count = 0;
    search->anchor_slots = 0;
    search->slot_count = 0;
    search->members = cbi_arena_take_items(&arena, offered, sizeof(size_t));
    search->places = cbi_arena_take_items(&arena, offered, sizeof(size_t));
    search->ceilings = cbi_arena_take(&arena, offered);

    /* No score is below its mean's part, so the highest of those prunes before any width. */
    double floor = -INFINITY;
    for (size_t i = 0; i < offered; i++) {
        double base = base_of(search, i);
        floor = base > floor ? base : floor;
    }
    for (size_t i = 0; i < offered; i++) {
        if (is_known(search, i)) {
            consider(search, i, NULL);
        } else if (score_of(search, i) >= floor) {
            search->members[search->count] = i;
            search->ceilings[search->count++] = score_of(search, i);
        }
    }
    search->anchored = can_anchor(scan->set, search->count);
    if (search->anchored) {
        cbi_anchors_open(&search->anchors, scan, search->members, search->count, &arena);
    }
    search->slot_memory = arena;
}

/* The lowest free slot, whose memory is the likeliest to be in cache. */
static cbi_projection *take_slot(cbi_search *search, uint32_t *busy) {
    size_t index = (size_t)__builtin_ctz(~*busy);
    *busy |= UINT32_C(1) << index;
    if (index == search->slot_count) {
        search->slots[search->slot_count++] =
            cbi_projection_take(&search->slot_memory, search->scan->length);
    }
    return &search->slots[index];
}

static uint32_t bit_of(const cbi_search *search, const cbi_projection *slot) {
    return slot ? UINT32_C(1) << (slot - search->slots) : 0;
}

/* The member with the highest ceiling that reaches `least`; the pool's count if there is none.
 * `guesses`, unless NULL, are bounds on the widths that lower the ceilings for this pick alone.
 *
 * Before any width is known the guesses are the prior's, and the highest would lie far from where
 * the winner is. So the first pass ranks by the point halfway down to the mean. */
static size_t find_highest(const cbi_search *search, const double *guesses, double least) {
    bool goes_halfway = guesses && search->steps == 1;
    size_t highest = search->count;
    double highest_rank = -INFINITY;
    for (size_t i = 0; i < search->count; i++) {
        double ceiling = search->ceilings[i];
        if (guesses && ceiling >= least) {
            double guess = score_with(search, search->members[i], guesses[i]);
            ceiling = guess < ceiling ? guess : ceiling;
        }
        double rank = goes_halfway ? ceiling + base_of(search, search->members[i]) : ceiling;
        if (ceiling >= least && (rank > highest_rank || highest == search->count)) {
            highest_rank = rank;
            highest = i;
        }
    }
    return highest;
}

static size_t find_last(cbi_search *search) {
    while (search->count > 0 && !(search->ceilings[search->count - 1] >= bar_of(search))) {
        search->count--;
    }
    return search->count > 0 ? search->count - 1 : 0;
}

size_t cbi_search_propose(cbi_search *search) {
    size_t most = search->scan->set->shared ? CBI_PASS_INPUTS : 1;
    uint32_t busy = search->anchor_slots | bit_of(search, search->best_slot);
    const double *guesses = NULL;
    double least = bar_of(search);
    bool ordered = search->steps++ < CBI_ORDERED_STEPS;
    search->anchored &= ordered;
    for (search->pending_count = 0; search->pending_count < most;) {
        size_t member = ordered ? find_highest(search, guesses, least) : find_last(search);
        if (member == search->count) {
            break;
        }
        size_t candidate = search->members[member];
        cbi_projection *slot = take_slot(search, &busy);
        cbi_scan_locate(search->scan, candidate, slot);
        search->ceilings[member] = -INFINITY;
        search->pending[search->pending_count] = candidate;
        search->projections[search->pending_count++] = slot;
        least = fmax(least, base_of(search, candidate));
        if (search->anchored && cbi_anchors_add(&search->anchors, member, candidate, slot)) {
            /* The next pick is the one that this anchor would leave most in doubt. */
            search->anchor_slots |= bit_of(search, slot);
            guesses = NULL;
        }
        if (search->anchored && !guesses && search->pending_count < most) {
            guesses = cbi_anchors_bounds(&search->anchors);
        }
    }
    if (search->pending_count == 0 && search->best_slot) {
        search->scan->cache->model = cbi_scan_model(search->scan, search->best);
        search->scan->cache->seen = *search->best_slot;
    }
    return search->pending_count;
}

static void tighten_and_prune(cbi_search *search) {
    cbi_anchors_settle(&search->anchors);
    const double *bounds = cbi_anchors_bounds(&search->anchors);
    double bar = bar_of(search);
    size_t kept = 0;
    for (size_t i = 0; i < search->count; i++) {
        double bound = score_with(search, search->members[i], bounds[i]);
        double ceiling = bound < search->ceilings[i] ? bound : search->ceilings[i];
        search->places[kept] = i;
        search->members[kept] = search->members[i];
        search->ceilings[kept] = ceiling;
        kept += ceiling >= bar;
    }
    search->count = kept;
    cbi_anchors_keep(&search->anchors, search->places, kept);
}

void cbi_search_accept(cbi_search *search) {
    for (size_t i = 0; i < search->pending_count; i++) {
        cbi_scan_settle(search->scan, search->pending[i], search->projections[i]);
        consider(search, search->pending[i], search->projections[i]);
    }
    if (search->anchored) {
        tighten_and_prune(search);
    }
}

void cbi_search_run(cbi_search *search) {
    search->scan->cache->model = NULL;
    while (cbi_search_propose(search) > 0) {
        cbi_model_project(cbi_scan_model(search->scan, search->pending[0]), search->projections,
                          search->pending_count);
        cbi_search_accept(search);
    }
}

bool cbi_search_is_tied(const cbi_search *search, size_t candidate) {
    return is_known(search, candidate) && score_of(search, candidate) == search->best_score;
}
