/* Pooling a window's older rounds into half as many weighted rows.
 *
 * Neighbours of one model are joined, those first whose joining loses least. One of the two keeps
 * its point. The other's reward moves there by what the present fit says of the two points, so the
 * row holds all that both rounds said against that fit. */
#ifndef CBI_STREAM_POOL_H
#define CBI_STREAM_POOL_H

#include "stream/window.h"

/* The leading rows to pool before the next round is added: none, unless they fill their room. */
static inline size_t cbi_pool_due(const cbi_window *window) {
    size_t count = window->rounds.count;
    return count >= window->limit + window->spare ? count - window->limit : 0;
}

/* What the fit says of each of those rows that counts and has a model. */
typedef struct cbi_pool_guide {
    cbi_matrix places; /* its point, where distances matter alike */
    double *scores;
    double *information; /* that it has of its score, at a weight of 1 */

    /* Turns one row's reward and weight into those that say as much at another's point. */
    void (*move)(const struct cbi_pool_guide *guide, size_t from, size_t to, double *reward,
                 double *weight);
    const void *model; /* for `move` */
} cbi_pool_guide;

/* The window has room to be sorted among so many models, and its older rewards are as a fit is to
 * read them. */
size_t cbi_pool_workspace(size_t count);
void cbi_pool(cbi_window *window, size_t model_count, const cbi_pool_guide *guide, cbi_arena arena);

#endif
