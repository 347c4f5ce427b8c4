/* Bounds on the widths of close actions, from the exact widths of a few.
 *
 * At one context a width is a norm of the action's feature. Write that feature as its part in the
 * span of the anchors' plus a remainder. The coordinates e of the first, in an orthonormal basis,
 * and the remainder's length rho come from the action kernel alone. With S the covariance of the
 * basis, which the anchors' projections give,
 *     width <= sqrt(e'S e) + rho sqrt(k_x(x,x) / lambda). */
#ifndef CBI_PUBLISHED_SEARCH_ANCHORS_H
#define CBI_PUBLISHED_SEARCH_ANCHORS_H

#include "published/search/scan.h"

#define CBI_MOST_ANCHORS ((size_t)24)

/* The lists hold a value for each member of the search's pool, in its order. */
typedef struct cbi_anchors {
    const cbi_scan *scan;
    size_t capacity;
    size_t count;   /* in the basis */
    size_t settled; /* of those, with their covariances known */
    const cbi_projection *projections[CBI_MOST_ANCHORS];
    cbi_matrix basis;      /* each anchor's own coordinates */
    cbi_matrix covariance; /* S */

    cbi_cloud actions;
    cbi_matrix coordinates; /* e: a list an anchor */
    double *remainders;     /* rho^2 */
    double *spreads;        /* e'S e, over the settled anchors */
    double *spare;
} cbi_anchors;

size_t cbi_anchors_workspace(size_t candidate_count, size_t action_dim);

/* No anchors yet, for a pool of these candidates of a shared kernel model. */
void cbi_anchors_open(cbi_anchors *anchors, const cbi_scan *scan, const size_t *members,
                      size_t count, cbi_arena *arena);

/* Makes a member an anchor, unless there is no room or it is too close to the span. Its projection
 * must be finished before the next cbi_anchors_settle, and then stay as it is. */
bool cbi_anchors_add(cbi_anchors *anchors, size_t member, size_t candidate,
                     const cbi_projection *projection);

void cbi_anchors_settle(cbi_anchors *anchors);

/* A bound on each member's width. While some anchor is unsettled it counts that one as sure, which
 * is no bound, but shows which members would still be in doubt. The list is overwritten by the
 * next call on the anchors. */
const double *cbi_anchors_bounds(cbi_anchors *anchors);

/* Follows the pool, which has kept the members at these places. */
void cbi_anchors_keep(cbi_anchors *anchors, const size_t *places, size_t count);

#endif
