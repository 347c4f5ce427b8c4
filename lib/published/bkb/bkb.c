/* Budgeted kernel bandit (Calandriello et al., 2019), with contexts: ekucb's posterior on a
 * dictionary that is drawn afresh after every round. Each past point is kept with probability
 * min(q width^2, 1), by its width before the round. */
#include "published/bkb/redraw.h"

const cbi_algorithm cbi_bkb = {
    .name = "bkb",
    .spaces = CBI_DISCRETE_SPACES | CBI_PLAYS(BOX),
    .options = CBI_REDRAW_OPTIONS,

    CBI_REDRAW_OPERATIONS,
};
