#include "published/search/play_counts.h"

#include <math.h>

#include "published/search/constants.h"

/* Bit i of a cell's number halves side i % dim. */
static size_t count_halvings(const cb_space *space) {
    return space->shape.kind == CB_SPACE_BOX
               ? cbi_min(CBI_HALVINGS_PER_SIDE * space->shape.action_dim, CBI_MOST_HALVINGS)
               : 0;
}

static size_t count_parts(const cbi_play_counts *counts, size_t arm_count) {
    size_t halvings = count_halvings(counts->space);
    return halvings > 0     ? (size_t)1 << halvings
           : counts->shared ? cbi_min(arm_count, CBI_MOST_SHARED_PARTS)
                            : arm_count;
}

static void find_owed(cbi_play_counts *counts) {
    double due = (double)counts->part_count;
    for (counts->owed = 0; due > 0 && due <= counts->total; counts->owed++) {
        due *= CBI_FORCED_GROWTH;
    }
}

cb_status cbi_play_counts_reserve(cbi_play_counts *counts) {
    return cbi_array_reserve(&counts->plays, count_parts(counts, counts->space->arm_count + 1));
}

void cbi_play_counts_follow_space(cbi_play_counts *counts) {
    counts->part_count = count_parts(counts, counts->space->arm_count);
    find_owed(counts);
}

static void add_plays(cbi_play_counts *counts, size_t part, double plays) {
    if (part < counts->part_count) {
        counts->plays.data[part] += plays;
        counts->total += plays;
        find_owed(counts);
    }
}

void cbi_play_counts_count(cbi_play_counts *counts, const cbi_round *round, const double *action) {
    const cb_space *space = counts->space;
    size_t cell = 0, dim = space->shape.action_dim;
    for (size_t i = 0; i < count_halvings(space); i++) {
        size_t j = i % dim;
        double share = (action[j] - space->lower[j]) / (space->upper[j] - space->lower[j]);
        cell |= ((size_t)ldexp(cbi_clamp(share, 0, 1 - 1e-9), (int)(i / dim) + 1) & 1) << i;
    }
    if (space->shape.kind == CB_SPACE_BOX) {
        add_plays(counts, cell, 1);
    } else if (round->fixed_arm && round->arm < space->arm_count) {
        add_plays(counts, cbi_play_counts_part(counts, round->arm), 1);
    }
}

static size_t count_owed_parts(const cbi_play_counts *counts) {
    size_t owed = 0;
    for (size_t part = 0; part < counts->part_count; part++) {
        owed += cbi_play_counts_owes(counts, part);
    }
    return owed;
}

static bool forces_one_of(size_t count, double share, cbi_random random, size_t *which) {
    if (count == 0) {
        return false;
    }
    random = cbi_random_open(random.state, CBI_STREAM_FORCED, 0);
    bool forces = cbi_random_uniform(&random) < share;
    *which = cbi_random_below(&random, count);
    return forces;
}

static bool is_forced(const cbi_forcing *forcing, size_t candidate) {
    const cbi_play_counts *counts = forcing->counts;
    size_t arm = cbi_offer_arm(forcing->offer, candidate);
    return forcing->kind == CBI_FORCES_OWED
               ? cbi_play_counts_owes(counts, cbi_play_counts_part(counts, arm))
               : forcing->kind == CBI_FORCES_ANY || arm + 1 == counts->suspect;
}

static double share_of(const cbi_forcing *forcing) {
    return forcing->kind == CBI_FORCES_ANY ? forcing->counts->probing : CBI_FORCED_SHARE;
}

static size_t count_forced(const cbi_forcing *forcing) {
    size_t count = 0;
    for (size_t i = 0; i < forcing->offer->count; i++) {
        count += is_forced(forcing, i);
    }
    return count;
}

cbi_forcing cbi_forcing_of(const cbi_play_counts *counts, const cbi_offer *offer) {
    cbi_forcing forcing = {counts, offer, CBI_FORCES_OWED, 0};
    if (!counts || !offer->fixed) {
        return forcing;
    }
    /* The parts of a shared model are few, which spares a look at each of many actions. */
    if (counts->owed > 0 && (!counts->shared || count_owed_parts(counts) > 0)) {
        forcing.count = count_forced(&forcing);
    }
    if (forcing.count == 0 && counts->suspect > 0) {
        forcing.kind = CBI_FORCES_SUSPECT;
        forcing.count = count_forced(&forcing);
    }
    if (forcing.count == 0 && counts->probing > 0) {
        forcing = (cbi_forcing){counts, offer, CBI_FORCES_ANY, offer->count};
    }
    return forcing;
}

bool cbi_forces(const cbi_forcing *forcing, cbi_random random, size_t *candidate) {
    size_t left = 0;
    if (!forces_one_of(forcing->count, share_of(forcing), random, &left)) {
        return false;
    }
    for (*candidate = 0; !is_forced(forcing, *candidate) || left-- > 0;) {
        ++*candidate;
    }
    return true;
}

double cbi_forced_chance(const cbi_forcing *forcing, size_t candidate, double of_rule) {
    if (forcing->count == 0) {
        return of_rule;
    }
    double of_forcing = is_forced(forcing, candidate) ? 1 / (double)forcing->count : 0;
    return of_rule + share_of(forcing) * (of_forcing - of_rule);
}

bool cbi_forces_in_box(const cbi_play_counts *counts, cbi_random random, double *action) {
    const cb_space *box = counts->space;
    size_t left = 0, cell = 0, dim = box->shape.action_dim;
    if (!forces_one_of(count_owed_parts(counts), CBI_FORCED_SHARE, random, &left)) {
        return false;
    }
    while (!cbi_play_counts_owes(counts, cell) || left-- > 0) {
        cell++;
    }
    for (size_t j = 0; j < dim; j++) {
        double from = box->lower[j], length = box->upper[j] - from;
        for (size_t i = j; i < count_halvings(box); i += dim) {
            length /= 2;
            from += (cell >> i & 1) ? length : 0;
        }
        action[j] = cbi_space_clip(box, j, from + length * cbi_random_uniform(&random));
    }
    return true;
}

/* Counts that were saved for another number of parts are dropped. */
void cbi_play_counts_transfer(cbi_archive *archive, cbi_play_counts *counts) {
    size_t saved = counts->part_count;
    cbi_archive_size(archive, &saved, CB_MAX_ARMS, "count of parts");
    for (size_t part = 0; part < saved && archive->status == CB_OK; part++) {
        double plays = archive->reading ? 0 : counts->plays.data[part];
        cbi_archive_real(archive, &plays, 0, 0x1p62, "count of an arm's rounds");
        if (cbi_archive_loading(archive) && saved == counts->part_count) {
            add_plays(counts, part, plays);
        }
    }
    cbi_section section;
    if ((archive->reading || counts->probing > 0) &&
        cbi_section_open(archive, "probing", &section)) {
        cbi_archive_real(archive, &counts->probing, 0, 1, "the share of probing");
        cbi_archive_size(archive, &counts->suspect, counts->space->arm_count, "the suspect");
        cbi_section_close(archive, section);
    }
}
