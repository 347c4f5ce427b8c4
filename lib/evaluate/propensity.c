/* A policy learns to tell the logged action from another candidate, on one half of the rounds, and
 * scores the candidates of the other half. Only the order of its scores is used. */
#include "evaluate/propensity.h"

#include <cbandit/policy.h>
#include <stdlib.h>

#include "core/random.h"
#include "evaluate/calibration.h"
#include "evaluate/constants.h"

typedef struct placed {
    size_t position, round;
    uint64_t shuffle;
} placed;

/* The work on the rounds of one position. */
typedef struct estimator {
    cbi_candidates *candidates;
    cbi_random random;
    const placed *order;
    cbi_weighted_round *rounds; /* a copy, in that order */
    size_t count, most_rivals;
    cbi_scored *scores;
    size_t score_count, score_capacity;
} estimator;

/* The candidates but the logged one, in a ring. */
static size_t rival_count(const cbi_candidates *at) {
    return at->offer.count - (at->logged_arm != SIZE_MAX);
}

static size_t rival(const cbi_candidates *at, size_t number) {
    size_t arm = cbi_offer_arm(&at->offer, number % rival_count(at));
    return arm == at->logged_arm ? cbi_offer_arm(&at->offer, at->offer.count - 1) : arm;
}

static cb_status teach_round(estimator *self, cb_policy *scorer, size_t round) {
    cbi_candidates *at = self->candidates;
    CBI_TRY(cbi_candidates_open(at, self->order[round].round));
    if (rival_count(at) == 0) {
        return CB_OK;
    }
    if (at->logged_arm != SIZE_MAX) {
        cbi_candidates_describe(at, at->logged_arm);
        CBI_TRY(cb_policy_learn(scorer, at->decision, 1));
    }
    cbi_candidates_describe(at, rival(at, cbi_random_below(&self->random, rival_count(at))));
    return cb_policy_learn(scorer, at->decision, 0);
}

/* Rounds are taught in proportion to their copies, since not every algorithm learns weights. */
static cb_status teach_fold(estimator *self, cb_policy *scorer, size_t fold) {
    size_t count = cbi_min(self->count, CBI_FOLDS * CBI_PROPENSITY_ROUNDS);
    double mean_copies = 0, due = 0.5;
    for (size_t i = 0; i < count; i++) {
        mean_copies += self->rounds[i].copies / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        due += i % CBI_FOLDS == fold ? 0 : self->rounds[i].copies / mean_copies;
        while (due >= 1) {
            CBI_TRY(teach_round(self, scorer, i));
            due -= 1;
        }
    }
    return CB_OK;
}

static cb_status add_score(estimator *self, const cb_policy *scorer, size_t arm, cbi_scored item) {
    cbi_scored *scores =
        cbi_grow(self->scores, &self->score_capacity, self->score_count + 1, sizeof item);
    if (!scores) {
        return CB_ERROR_MEMORY;
    }
    self->scores = scores;
    cbi_candidates_describe(self->candidates, arm);
    CBI_TRY(cb_policy_predict(scorer, self->candidates->decision, &item.score, NULL));
    scores[self->score_count++] = item;
    return CB_OK;
}

static cb_status score_round(estimator *self, const cb_policy *scorer, size_t round) {
    cbi_candidates *at = self->candidates;
    CBI_TRY(cbi_candidates_open(at, self->order[round].round));
    if (at->logged_arm != SIZE_MAX) {
        CBI_TRY(add_score(self, scorer, at->logged_arm,
                          (cbi_scored){.stands_for = 1, .round = round, .was_played = true}));
    }
    size_t rivals = rival_count(at), tried = cbi_min(rivals, self->most_rivals);
    size_t start = rivals > tried ? cbi_random_below(&self->random, rivals) : 0;
    for (size_t i = 0; i < tried; i++) {
        CBI_TRY(
            add_score(self, scorer, rival(at, start + i * rivals / tried),
                      (cbi_scored){.stands_for = (double)rivals / (double)tried, .round = round}));
    }
    return CB_OK;
}

static cb_status score_fold(estimator *self, size_t fold) {
    cb_policy *scorer = NULL;
    CBI_TRY(cb_policy_create("auto", self->candidates->space, NULL, &scorer));
    cb_status status = teach_fold(self, scorer, fold);
    for (size_t i = fold; i < self->count && status == CB_OK; i += CBI_FOLDS) {
        status = score_round(self, scorer, i);
    }
    cb_policy_destroy(scorer);
    return status;
}

static cb_status estimate_position(estimator *self, cbi_weighted_round *rounds) {
    self->most_rivals =
        cbi_max(CBI_FEWEST_RIVALS, cbi_min(CBI_PROPENSITY_SCORES / self->count, CBI_MOST_RIVALS));
    self->score_count = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->rounds[i] = rounds[self->order[i].round];
    }
    for (size_t fold = 0; fold < CBI_FOLDS; fold++) {
        CBI_TRY(score_fold(self, fold));
    }
    CBI_TRY(cbi_calibrate(self->scores, self->score_count, self->rounds, self->count));
    for (size_t i = 0; i < self->count; i++) {
        rounds[self->order[i].round].logger = self->rounds[i].logger;
    }
    return CB_OK;
}

static int compare_places(const void *a, const void *b) {
    const placed *left = a, *right = b;
    if (left->position != right->position) {
        return left->position < right->position ? -1 : 1;
    }
    return (left->shuffle > right->shuffle) - (left->shuffle < right->shuffle);
}

/* Each position has its own model. The rounds are shuffled, or the policy would follow a logger
 * that changed, and forget how it began. */
static cb_status estimate_by_position(estimator *self, placed *order, cbi_weighted_round *rounds) {
    const cb_log *log = self->candidates->log;
    for (size_t i = 0; i < log->size; i++) {
        order[i] = (placed){cbi_log_position(log, i), i, cbi_random_bits(&self->random)};
    }
    qsort(order, log->size, sizeof *order, compare_places);
    for (size_t first = 0; first < log->size; first += self->count) {
        self->order = order + first;
        self->count = 1;
        while (first + self->count < log->size &&
               self->order[self->count].position == self->order->position) {
            self->count++;
        }
        CBI_TRY(estimate_position(self, rounds));
    }
    return CB_OK;
}

cb_status cbi_estimate_probabilities(cbi_candidates *candidates, cbi_weighted_round *rounds) {
    size_t count = candidates->log->size;
    estimator self = {.candidates = candidates, .random = {2}};
    placed *order = cbi_allocate(count, sizeof *order);
    self.rounds = order ? cbi_allocate(count, sizeof *self.rounds) : NULL;
    cb_status status = self.rounds ? estimate_by_position(&self, order, rounds) : CB_ERROR_MEMORY;
    free(self.scores);
    free(self.rounds);
    free(order);
    return status;
}
