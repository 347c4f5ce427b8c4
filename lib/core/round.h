/* What was played in one round, as decisions, logs and saved bytes hold it. */
#ifndef CBI_CORE_ROUND_H
#define CBI_CORE_ROUND_H

#include <cbandit/decision.h>

#include "core/snapshot.h"
#include "core/space.h"

/* A round's trace is what its algorithm noted in order to learn from it. These values are saved:
 * add, and never renumber. */
typedef enum cbi_trace_kind {
    CBI_TRACE_NONE = 0,
    CBI_TRACE_LEVEL = 1,
    CBI_TRACE_BGD = 2,
    CBI_TRACE_NBGD = 3,
    CBI_TRACE_TRUST = 4,
    CBI_TRACE_ENGINE = 5, /* its first word is a cbi_cause */
    CBI_TRACE_SURFACE = 6
} cbi_trace_kind;

/* What made one of the engine's choices. Saved. */
typedef enum cbi_cause { CBI_FROM_MODEL, CBI_FROM_DETOUR, CBI_FROM_RULE } cbi_cause;

enum { CBI_TRACE_WORDS = 4 };

/* A round's fixed part. Its values lie beside it, in a row of cbi_round_length. */
typedef struct cbi_round {
    size_t arm;     /* SIZE_MAX where there is none */
    bool fixed_arm; /* `arm` is one of the space's, not a row of the candidates of one call */
    double probability;
    cb_probability_kind probability_kind;
    cbi_trace_kind trace_kind;
    uint64_t trace[CBI_TRACE_WORDS]; /* the algorithm's own; it checks them before use */
    size_t position;
    double weight;  /* 0 unless the host has set one */
    double holdout; /* the chance that it was left to today's rule; 0 outside an experiment */
    bool is_held_out;

    /* Held by the decision or the log that holds the round, and borrowed by any other copy. */
    cbi_snapshot *record;   /* the context, where that is a record */
    cbi_snapshot *offer;    /* NULL for all the space's arms */
    cbi_snapshot *baseline; /* an offer of one arm or one action; NULL for none */
    cbi_snapshot *known;    /* what was known of each arm, this one among them: named_rows.h */
    cbi_snapshot *outcomes; /* what it came to */
} cbi_round;

/* SIZE_MAX unless the baseline was given as an arm or a candidate. */
static inline size_t cbi_baseline_arm(const cbi_snapshot *baseline) {
    return baseline && baseline->kind == CBI_OFFER_ARMS ? *(const size_t *)baseline->data
                                                        : SIZE_MAX;
}

/* NULL unless it was given as an action. */
static inline const double *cbi_baseline_action(const cbi_snapshot *baseline) {
    return baseline && baseline->kind != CBI_OFFER_ARMS ? baseline->data : NULL;
}

static inline bool cbi_is_ladder(const cbi_snapshot *offer) {
    return offer && offer->kind == CBI_OFFER_LADDER;
}

static inline double cbi_round_weight(const cbi_round *round) {
    return round->weight > 0 ? round->weight : 1;
}

/* Copies a round into one that holds its snapshots. */
static inline void cbi_round_keep(cbi_round *kept, const cbi_round *round) {
    cbi_snapshot_hold(&kept->record, round->record);
    cbi_snapshot_hold(&kept->offer, round->offer);
    cbi_snapshot_hold(&kept->baseline, round->baseline);
    cbi_snapshot_hold(&kept->known, round->known);
    cbi_snapshot_hold(&kept->outcomes, round->outcomes);
    *kept = *round;
}

static inline void cbi_round_release(cbi_round *kept) {
    cbi_snapshot_hold(&kept->record, NULL);
    cbi_snapshot_hold(&kept->offer, NULL);
    cbi_snapshot_hold(&kept->baseline, NULL);
    cbi_snapshot_hold(&kept->known, NULL);
    cbi_snapshot_hold(&kept->outcomes, NULL);
}

enum { CBI_PAYOFF_OFFSET, CBI_PAYOFF_SLOPE, CBI_PAYOFF_VALUES };

/* Real values of the trace: one for each side of a box. A price has its payoff there. */
static inline size_t cbi_trace_length(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_BOX     ? shape->action_dim
           : shape->kind == CB_SPACE_PRICE ? CBI_PAYOFF_VALUES
                                           : 0;
}

/* The row of values is the context, the action, then the trace's. */
static inline size_t cbi_round_length(const cbi_shape *shape) {
    return shape->context_dim + shape->action_dim + cbi_trace_length(shape);
}

/* A round with no probability and no trace. */
cbi_round cbi_round_of_arm(size_t arm);

cb_status cbi_check_probability(double probability, cb_probability_kind kind);

/* Sections for the round's position, record, offer, weight, baseline, holdout and outcomes, where
 * it has them. They follow cbi_round_transfer. The caller releases a round that was read, even
 * after a failure. */
void cbi_round_transfer_sections(cbi_archive *archive, const cbi_shape *shape, cbi_round *round);

void cbi_round_transfer(cbi_archive *archive, const cbi_shape *shape, cbi_round *round,
                        double *values);

#endif
