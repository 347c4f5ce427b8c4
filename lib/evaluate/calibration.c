/* A candidate is played with a chance in proportion to its strength (Luce, 1959), which is any
 * rising function of its score. The likelihood is raised by Hunter's steps (2004), each an isotonic
 * regression: strength = plays / sum(1 / the round's total strength), pooled until it rises. A
 * uniform sample of the candidates not played gives the same strengths (McFadden, 1978).
 *
 * So no probability is an extrapolation, and candidates that score below any that was played get
 * none, which the mean weight then shows. */
#include "evaluate/calibration.h"

#include <stdlib.h>

#include "core/memory.h"
#include "evaluate/constants.h"
#include "evaluate/summary.h"

/* Neighbours in the order of scores that share a strength. */
typedef struct pool {
    double plays, exposure;
    size_t end;
} pool;

typedef struct calibration {
    const cbi_scored *items;
    cbi_weighted_round *rounds;
    size_t item_count, round_count, pool_count;
    pool *pools;
    double *totals;       /* of each round */
    double outside_plays; /* of the candidates with no score, which count as one */
    double outside_strength;
} calibration;

/* Equal scores come with the played first, so that they end in one pool. */
static int compare_scores(const void *a, const void *b) {
    const cbi_scored *left = a, *right = b;
    int order = cbi_compare_reals(&left->score, &right->score);
    return order != 0 ? order : right->was_played - left->was_played;
}

static void sum_strengths(calibration *self, bool of_all_candidates) {
    for (size_t i = 0; i < self->round_count; i++) {
        self->totals[i] = self->outside_strength;
    }
    for (size_t k = 0, i = 0; k < self->pool_count; k++) {
        double strength = self->pools[k].plays / self->pools[k].exposure;
        for (; i < self->pools[k].end; i++) {
            const cbi_scored *item = &self->items[i];
            self->totals[item->round] += strength * (of_all_candidates ? item->stands_for : 1);
        }
    }
}

static void fit_strengths(calibration *self) {
    double exposure = 0;
    for (size_t i = 0; i < self->round_count; i++) {
        exposure += self->rounds[i].copies / self->totals[i];
    }
    self->outside_strength = self->outside_plays / exposure;
    self->pool_count = 0;
    for (size_t i = 0; i < self->item_count; i++) {
        const cbi_scored *item = &self->items[i];
        double copies = self->rounds[item->round].copies;
        pool last = {item->was_played ? copies : 0, copies / self->totals[item->round], i + 1};
        for (; self->pool_count > 0; self->pool_count--) {
            const pool *before = &self->pools[self->pool_count - 1];
            if (before->plays * last.exposure < last.plays * before->exposure) {
                break;
            }
            last.plays += before->plays;
            last.exposure += before->exposure;
        }
        self->pools[self->pool_count++] = last;
    }
}

/* Leaves the rounds that went outside with a `logger` of 1, and the others with 0. */
static void count_outside_plays(calibration *self) {
    for (size_t i = 0; i < self->round_count; i++) {
        self->rounds[i].logger = 1;
    }
    for (size_t i = 0; i < self->item_count; i++) {
        self->rounds[self->items[i].round].logger *= !self->items[i].was_played;
    }
    for (size_t i = 0; i < self->round_count; i++) {
        self->outside_plays += self->rounds[i].logger * self->rounds[i].copies;
    }
}

static void find_chances(calibration *self) {
    count_outside_plays(self);
    self->pools[self->pool_count++] = (pool){1, 1, self->item_count};
    for (int step = 0; step < CBI_CALIBRATION_STEPS; step++) {
        sum_strengths(self, false);
        fit_strengths(self);
    }
    sum_strengths(self, true);
    for (size_t k = 0, i = 0; k < self->pool_count; k++) {
        double strength = self->pools[k].plays / self->pools[k].exposure;
        for (; i < self->pools[k].end; i++) {
            size_t round = self->items[i].round;
            self->rounds[round].logger +=
                self->items[i].was_played * strength / self->totals[round];
        }
    }
}

cb_status cbi_calibrate(cbi_scored *items, size_t item_count, cbi_weighted_round *rounds,
                        size_t round_count) {
    calibration self = {items, rounds, item_count, round_count, .pool_count = 0};
    /* Strengths rise strictly, so every pool but the first holds a play. */
    self.pools = cbi_allocate(round_count + 1, sizeof *self.pools);
    self.totals = self.pools ? cbi_allocate(round_count, sizeof *self.totals) : NULL;
    cb_status status = self.totals ? CB_OK : CB_ERROR_MEMORY;
    if (status == CB_OK) {
        qsort(items, item_count, sizeof *items, compare_scores);
        find_chances(&self);
    }
    free(self.totals);
    free(self.pools);
    return status;
}
