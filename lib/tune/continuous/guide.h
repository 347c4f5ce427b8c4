/* What a log's own player did, as a function of the context. A good player's log holds little but
 * the best actions, and so a model of the reward alone could not place them. */
#ifndef CBI_TUNE_CONTINUOUS_GUIDE_H
#define CBI_TUNE_CONTINUOUS_GUIDE_H

#include "model/continuous/response.h"

/* Sets the response's guides where most rounds are logged, and near a function of the context, and
 * returns whether it did. `shifts`, a row a side, then receives each round's guide less their mean.
 * The features are those of the response's basis. */
bool cbi_guide_fit(cbi_response *response, const cbi_kept *kept, cbi_matrix features,
                   cbi_matrix shifts, cbi_arena arena);

#endif
