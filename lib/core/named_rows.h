/* Snapshots of named rows, which hold a round's outcomes and what was known of its actions.
 *
 * A row of outcomes has one value, and a known row has one for each arm. The known part of the
 * reward is the row whose name is empty. A snapshot with no rows is the same as none. */
#ifndef CBI_CORE_NAMED_ROWS_H
#define CBI_CORE_NAMED_ROWS_H

#include <cbandit/decision.h>

#include "core/snapshot.h"

typedef struct cbi_named_row {
    char name[CB_MAX_OUTCOME_LENGTH + 1]; /* filled with zeros, so that equal rows compare equal */
    uint64_t count;
    double values[];
} cbi_named_row;

/* NULL past the end. `rows` may be NULL. */
const cbi_named_row *cbi_named_row_at(const cbi_snapshot *rows, size_t index);

/* NULL if no row has this name. */
const cbi_named_row *cbi_named_row_find(const cbi_snapshot *rows, const char *name);

/* The names of the outcomes in round->outcomes, round->known or request->known, without the
 * reward's row. NULL past the end. */
const char *cbi_outcome_name(const cbi_snapshot *rows, size_t index);

/* Every known row has a value for each of `arm_count` arms; and for this arm. */
cb_status cbi_known_check_count(const cbi_snapshot *known, size_t arm_count);
cb_status cbi_known_check_arm(const cbi_snapshot *known, size_t arm);

/* Makes *slot hold only this arm's known values, as those of arm 0. */
cb_status cbi_known_of_arm(cbi_snapshot **slot, const cbi_snapshot *known, size_t arm);

/* Adds or replaces a row, or with a count of 0 removes it. A failure changes nothing. */
cb_status cbi_named_rows_put(cbi_standing *rows, const char *name, const double *values,
                             size_t count);

/* A section of this name, if there are any rows. Each has from `least` to `most` values. */
void cbi_named_rows_transfer(cbi_archive *archive, const char *name, cbi_snapshot **slot,
                             size_t least, size_t most);

#endif
