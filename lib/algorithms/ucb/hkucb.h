/* The parts of hkucb. Its trainer begins with a cbi_tracker. */
#ifndef CBI_ALGORITHMS_HKUCB_H
#define CBI_ALGORITHMS_HKUCB_H

#include "algorithms/ucb/ucb.h"
#include "model/hierarchy.h"

typedef struct cbi_hkucb {
    cbi_hierarchy model;
    cbi_play_counts counts;
} cbi_hkucb;

static inline size_t cbi_hkucb_most_atoms(const cb_options *options) {
    return (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY, CBI_USUAL_MOST_ATOMS);
}

/* ---- hkucb_trainer.c ---- */

extern const cbi_part_ops cbi_hkucb_training;

cb_status cbi_hkucb_learn(cbi_learner *learner, const cbi_feedback *feedback);
bool cbi_hkucb_refit_due(const cbi_learner *learner);
cb_status cbi_hkucb_refit(cbi_learner *learner);
cb_status cbi_hkucb_age(cbi_learner *learner, double age);
cb_status cbi_hkucb_add_arm(cbi_learner *learner, const double *action);

#endif
