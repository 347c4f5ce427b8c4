/* Columns read as knobs, each named as its knob is. A cell is empty where the knob does not apply.
 */
#ifndef CBANDIT_TOOL_KNOBS_H
#define CBANDIT_TOOL_KNOBS_H

#include <cbandit.h>

#include "table/table.h"

/* Makes a space with no context, whose knobs and conditions are those that the cells show. The
 * caller destroys it even on failure. */
bool knobs_fit(table *source, const size_t *columns, size_t count, cb_space **out, failure *why);

/* The same knobs with another context. */
cb_status knobs_copy(const cb_space *knobs, size_t context_dim, cb_space **out);

/* Each row's value of one knob; NaN for an empty cell. */
bool knobs_code(const cb_space *knobs, size_t knob, table *source, size_t column, double *values,
                failure *why);

const char *knob_name(const cb_space *knobs, size_t knob);

/* The word for a choice's value; NULL for NaN, and for any other kind of knob. */
const char *knob_word(const cb_space *knobs, size_t knob, double value);

/* The index of a choice's word; NaN if it has no such word. */
double knob_value(const cb_space *knobs, size_t knob, const char *word);

#endif
