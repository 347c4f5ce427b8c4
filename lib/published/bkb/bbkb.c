/* Batch BKB (Calandriello et al., 2020), with contexts. During a batch the mean and the dictionary
 * are frozen, and only widths take in the points learned. It ends with bkb's redraw once
 * 1 + sum width^2 of its points passes the threshold, both by the widths at its start. */
#include "published/bkb/redraw.h"

const cbi_algorithm cbi_bbkb = {
    .name = "bbkb",
    .spaces = CBI_DISCRETE_SPACES | CBI_PLAYS(BOX),
    .options = CBI_REDRAW_OPTIONS | CBI_TAKES(BATCH_THRESHOLD),

    CBI_REDRAW_OPERATIONS,
};
