/* What a round came to beside its reward, and what the host knew of each action beforehand.
 *
 * Both are snapshots of named rows. A row of outcomes has one value, and a known row has one for
 * each arm. The known part of the reward is the row whose name is empty. A snapshot with no rows is
 * the same as none. */
#ifndef CBI_CORE_OUTCOMES_H
#define CBI_CORE_OUTCOMES_H

#include "core/request.h"

typedef struct cbi_named_row {
    char name[CB_MAX_OUTCOME_LENGTH + 1]; /* filled with zeros, so that equal rows compare equal */
    uint64_t count;
    double values[];
} cbi_named_row;

/* NULL past the end. `rows` may be NULL. */
const cbi_named_row *cbi_named_row_at(const cbi_snapshot *rows, size_t index);

/* The names of the outcomes in round->outcomes, round->known or request->known, without the
 * reward's row. NULL past the end. */
const char *cbi_outcome_name(const cbi_snapshot *rows, size_t index);

/* An outcome's name is not NULL, empty or too long. */
cb_status cbi_check_outcome_name(const char *outcome);

/* Whether the round has this outcome. A value given by cb_decision_set_outcome comes before one
 * that was known. *was_known, unless NULL, receives whether one was known. */
bool cbi_round_outcome(const cbi_round *round, const char *name, double *value, bool *was_known);

/* The known part of the reward of the action played, or 0. */
double cbi_round_known_reward(const cbi_round *round);

/* Known values by arm, as cbi_offer_arm numbers them; NULL if none are on offer. A NULL name stands
 * for the reward. */
const double *cbi_request_known(const cbi_request *request, const char *name);

/* Every known row has a value for each of `arm_count` arms; and for this arm. */
cb_status cbi_known_check_count(const cbi_snapshot *known, size_t arm_count);
cb_status cbi_known_check_arm(const cbi_snapshot *known, size_t arm);

/* Makes *slot hold only this arm's known values, as those of arm 0. */
cb_status cbi_known_of_arm(cbi_snapshot **slot, const cbi_snapshot *known, size_t arm);

/* Adds or replaces a row, or with a count of 0 removes it. A failure changes nothing. */
cb_status cbi_named_rows_put(cbi_standing *rows, const char *name, const double *values,
                             size_t count);

/* The sections "known" and "outcomes", where the round has any. */
void cbi_outcomes_transfer(cbi_archive *archive, cbi_round *round);

#endif
