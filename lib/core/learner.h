/* Any algorithm's predictor and trainer, through its table. */
#ifndef CBI_CORE_LEARNER_H
#define CBI_CORE_LEARNER_H

#include "core/algorithm.h"

/* Of a learner whose predictor has its algorithm, space and options. Each sets the parts up afresh,
 * or reads their sections from `saved` unless that is NULL. Close it even after a failure. */
cb_status cbi_learner_open(cbi_learner *learner, cbi_archive *saved);
cb_status cbi_learner_open_predictor(cbi_learner *learner, cbi_archive *saved);

void cbi_learner_save(const cbi_learner *learner, cbi_archive *archive);
void cbi_learner_save_predictor(const cbi_learner *learner, cbi_archive *archive);

void cbi_learner_close(cbi_learner *learner);
size_t cbi_learner_memory(const cbi_learner *learner);

/* Learns a round whose values are checked, and counts it. */
cb_status cbi_learner_learn(cbi_learner *learner, const cbi_feedback *feedback);

/* Runs `change` on a copy of both parts, which replaces them only if it succeeds. */
cb_status cbi_learner_change_whole(cbi_learner *learner,
                                   cb_status (*change)(cbi_learner *, const void *),
                                   const void *argument);

/* An arm is one of the space's. */
cb_status cbi_check_arm(const cb_space *space, size_t arm);

/* The same for an arm of an update, which may be SIZE_MAX for none. */
cb_status cbi_check_merged_arm(const cb_space *space, size_t arm);

/* A round's action is a setting of this space's knobs, if it has any: a shape only counts them. */
cb_status cbi_check_round_values(const cb_space *space, const double *values);

/* Refuses a round's outcomes or known values, which may be NULL, where they would be ignored. */
cb_status cbi_check_takes_outcomes(const cbi_predictor *predictor, const cbi_snapshot *rows);

#endif
