/* The price that an id usually has, where a price sells a quantity.
 *
 * An id's weight takes up whatever is sold at its usual price. So a round tells of the slope of
 * demand only by how far its price lies from that one, and a filter that kept no covariance would
 * credit the slope with the rest. Each id therefore has an anchor, which moves towards each price
 * as far as its weight moves towards each error. All that is learned of prices counts from there.
 * The weight and the slopes are then independent, as the filter takes them to be.
 *
 * An id that predicts nothing has a weight that does not move, and so an anchor of 0. */
#ifndef CBI_ENGINE_ANCHOR_H
#define CBI_ENGINE_ANCHOR_H

#include "engine/sparse.h"

/* Of all a context's ids: an input of the price, and the share of the way that it has come. */
typedef struct cbi_anchor {
    double input, share;
} cbi_anchor;

cbi_anchor cbi_anchor_of(const cbi_sparse *model, const cbi_feature_list *context);

/* What a round says to the anchors. The variance and the step are those of its whole score. */
typedef struct cbi_anchor_move {
    cbi_anchor gap; /* from the anchor to the round's price, and to a share of 1 */
    double rise;    /* of the score over that gap */
    double variance;
    cbi_likelihood_step step;
} cbi_anchor_move;

/* After cbi_sparse_reserve; and in place of cbi_sparse_learn. */
cb_status cbi_anchor_reserve(cbi_sparse *model, const cbi_feature_list *context);
void cbi_anchor_learn(cbi_sparse *model, const cbi_sparse_round *round, cbi_anchor_move move,
                      double kept);

#endif
