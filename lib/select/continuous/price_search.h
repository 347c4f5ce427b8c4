/* Choosing on a win curve. */
#ifndef CBI_SELECT_CONTINUOUS_PRICE_SEARCH_H
#define CBI_SELECT_CONTINUOUS_PRICE_SEARCH_H

#include "model/continuous/win_curve.h"
#include "select/continuous/mixture.h"

void cbi_win_curve_choose(const cbi_win_curve *curve, cbi_payoff payoff, const cbi_player *player,
                          cbi_request *request, cbi_arena arena);

#endif
