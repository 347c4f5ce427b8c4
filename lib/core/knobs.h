/* The knobs of a space, and the rules for a setting of them.
 *
 * A setting is one double a knob: a choice's index, a level's own value, an integer or a real, and
 * NaN for a knob whose condition fails. */
#ifndef CBI_CORE_KNOBS_H
#define CBI_CORE_KNOBS_H

#include <cbandit/space.h>

#include "core/snapshot.h"

typedef enum cbi_knob_kind {
    CBI_KNOB_CHOICE = CB_KNOB_CHOICE,
    CBI_KNOB_LEVELS = CB_KNOB_LEVELS,
    CBI_KNOB_INTEGER = CB_KNOB_INTEGER,
    CBI_KNOB_REAL = CB_KNOB_REAL
} cbi_knob_kind;

typedef struct cbi_knob {
    cbi_knob_kind kind;
    size_t count;         /* of its values; 0 for a real */
    const double *levels; /* ascending: of levels, or a choice's indices; else NULL */
    double lower, upper;  /* its least and its greatest value */
    size_t parent;        /* the choice that it depends on, which may come after it; or SIZE_MAX */
    size_t parent_value;
    const char *name;
    const char *const *words; /* of a choice; else NULL */
    cbi_snapshot *storage;    /* holds all that the knob points to */
} cbi_knob;

/* Spaces and decisions share a table, so it never changes: a space that gains a knob or a condition
 * takes a new one. */
typedef struct cbi_knob_table {
    atomic_size_t holders;
    size_t count;
    cbi_knob knobs[CB_MAX_KNOBS];
} cbi_knob_table;

/* Makes *slot hold `table`, which may be NULL, and lets go of what it held. */
void cbi_knob_table_hold(cbi_knob_table **slot, cbi_knob_table *table);
size_t cbi_knob_table_memory(const cbi_knob_table *table);

/* Reading adds the knobs, their conditions and the start to a space that has none. */
void cbi_knobs_transfer(cbi_archive *archive, cb_space *space, size_t count);

/* Whether the knob's condition holds, and its choice's in turn. It reads only those choices. */
bool cbi_knob_applies(const cb_space *space, const double *action, size_t knob);

/* Whether a number is one of the knob's values. */
bool cbi_knob_takes(const cbi_knob *knob, double value);

/* Every knob that applies has one of its values. `setting`, unless it is NULL, then receives the
 * action with NaN for the other knobs. `name` is the argument's, for the message. */
cb_status cbi_check_setting(const cbi_knob_table *table, const char *name, const double *action,
                            double *setting);

/* The same for a round's action, which has NaN for the other knobs already. */
cb_status cbi_check_played_setting(const cbi_knob_table *table, const double *action);

/* NaN equals NaN here. */
bool cbi_settings_equal(const double *a, const double *b, size_t count);

/* Two spaces of one shape have the same knobs, if any. The names are as in "policy". */
cb_status cbi_knobs_check_same(const cb_space *space, const char *name, const cb_space *other,
                               const char *other_name);

/* `corners` receives each knob's least value in the range, and then each knob's greatest. */
cb_status cbi_knobs_narrow(const cbi_knob_table *table, const double *lower, const double *upper,
                           double *corners);

#endif
