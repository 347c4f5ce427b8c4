/* The inside of a space. */
#ifndef CBI_CORE_SPACE_H
#define CBI_CORE_SPACE_H

#include <cbandit/space.h>

#include "core/archive.h"
#include "core/catalogue.h"
#include "core/knobs.h"
#include "core/labels.h"

/* What a decision, a log and a policy must have in common. */
typedef struct cbi_shape {
    cb_space_kind kind;
    size_t context_dim;
    size_t action_dim; /* 0 for unrelated arms */

    /* Where the host said CB_RECORD. That dimension is then 0. */
    bool record_context, record_action;
} cbi_shape;

enum { CBI_BOX_ROWS = 4 };

/* To and from dimensions as the host gives them. */
static inline cbi_shape cbi_shape_of(cb_space_kind kind, size_t context_dim, size_t action_dim) {
    bool record_context = context_dim == CB_RECORD, record_action = action_dim == CB_RECORD;
    return (cbi_shape){kind, record_context ? 0 : context_dim, record_action ? 0 : action_dim,
                       record_context, record_action};
}

static inline size_t cbi_given_context_dim(const cbi_shape *shape) {
    return shape->record_context ? CB_RECORD : shape->context_dim;
}

static inline size_t cbi_given_action_dim(const cbi_shape *shape) {
    return shape->record_action ? CB_RECORD : shape->action_dim;
}

static inline bool cbi_has_records(const cbi_shape *shape) {
    return shape->record_context || shape->record_action;
}

struct cb_space {
    cbi_shape shape;
    cbi_catalogue *catalogue; /* with no arms for a box */
    size_t arm_count;
    size_t *live; /* the arms not retired, ascending; NULL until one is */
    size_t live_count, live_capacity;
    double *lower, *upper, *start, *scale; /* in one block; knobs have no scale, and arms none */
    bool has_start;                        /* the host gave it */
    cbi_knob_table *knob_table;            /* NULL but in a space that has knobs */
    const cbi_knob *knobs;                 /* its rows, action_dim of them */
    cbi_labels labels;
};

/* A box or a price: actions between bounds, and no arms. */
static inline bool cbi_is_continuous(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_BOX || shape->kind == CB_SPACE_PRICE;
}

/* Actions come from a list, the space's or a call's. A price has one only with a ladder on offer.
 */
static inline bool cbi_has_arms(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_ARMS || shape->kind == CB_SPACE_POINTS;
}

/* Refuses NULL, and a space of knobs that has none yet. */
cb_status cbi_space_check_ready(const cb_space *space);

/* Fails with both shapes described. The names are as in "decision" and "policy". */
cb_status cbi_shape_check(const cbi_shape *shape, const char *name, const cbi_shape *expected,
                          const char *expected_name);
void cbi_shape_transfer(cbi_archive *archive, cbi_shape *shape);

/* "unrelated arms", "actions with coordinates", "a box", "a price" or "knobs". */
const char *cbi_space_kind_text(cb_space_kind kind);

/* An empty space of this shape, with its catalogue and its box for the caller to fill. */
cb_status cbi_space_create(cbi_shape shape, size_t arm_count, cb_space **out);

/* Makes a space of knobs hold this table, and gives it the table's size and bounds. */
void cbi_space_take_knobs(cb_space *space, cbi_knob_table *table);

/* With a catalogue of its own. */
cb_status cbi_space_copy(const cb_space *space, cb_space **out);

/* Gives a space its own list of live arms: a copy of `live`, or with NULL the first arms. */
cb_status cbi_space_list_live(cb_space *space, const size_t *live);

cb_status cbi_space_set_label(cb_space *space, size_t arm, const char *label);
cb_status cbi_space_add_arm(cb_space *space, const double *action);
cb_status cbi_space_retire_arm(cb_space *space, size_t arm);

bool cbi_space_is_bounded(const cb_space *space);

/* Whether the scale of a box is not the default. */
bool cbi_space_has_scale(const cb_space *space);

/* The nearest value that a side of a box allows and a round can hold; for NaN, the lowest. */
static inline double cbi_space_clip(const cb_space *box, size_t side, double value) {
    double low = box->lower[side] > -CB_MAX_MAGNITUDE ? box->lower[side] : -CB_MAX_MAGNITUDE;
    double high = box->upper[side] < CB_MAX_MAGNITUDE ? box->upper[side] : CB_MAX_MAGNITUDE;
    return value > high ? high : value >= low ? value : low;
}

size_t cbi_space_memory(const cb_space *space);

/* Reading creates *space, which the caller destroys even after a failure. */
void cbi_space_transfer(cbi_archive *archive, cb_space **space);

#endif
