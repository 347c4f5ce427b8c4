/* The state that sampler.c, history_rows.c and training.c keep beside a model. */
#ifndef CBI_PUBLISHED_MODEL_TRAINING_STATE_H
#define CBI_PUBLISHED_MODEL_TRAINING_STATE_H

#include "algebra/dense.h"
#include "algebra/triangle.h"
#include "published/model/atoms.h"
#include "stream/history.h"

/* All zero is an empty sampler. The arrays hold a value an atom. */
typedef struct cbi_sampler {
    cbi_triangle factor;     /* M'M = (K_ZZ + mu diag(p))^-1, for KORS alone */
    cbi_array probabilities; /* p, with which each atom entered */

    /* Used only under a cap. */
    cbi_array precisions; /* the diagonal of K_ZZ^-1: 1 / an atom's rho^2 given the others */
    cbi_array uses;       /* how often each atom has lately been the nearest */
    double credit;        /* novelty met since the last replacement */
} cbi_sampler;

/* All zero keeps nothing. */
typedef struct cbi_history_rows {
    cbi_matrix room;   /* a row for each of the oldest samples */
    size_t allocated;  /* values */
    cbi_atoms samples; /* the points of those whose rows are filled */
    cbi_array column;  /* their kernel with the new atom, and as many values to spare */

    /* As of the last pass. */
    size_t sample_count, atom_count;
    uint64_t edition, dropped;
} cbi_history_rows;

/* What a model needs only in order to learn. A trainer owns it. */
typedef struct cbi_training {
    cbi_sampler sampler;
    cbi_history history; /* of samples */
    cbi_history_rows rows;
    bool defers;    /* samples wait in the history, to be learned in blocks */
    size_t pending; /* those that do */
} cbi_training;

#endif
