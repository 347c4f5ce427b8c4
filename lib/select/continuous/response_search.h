/* Choosing on a response surface. */
#ifndef CBI_SELECT_CONTINUOUS_RESPONSE_SEARCH_H
#define CBI_SELECT_CONTINUOUS_RESPONSE_SEARCH_H

#include "model/continuous/response.h"
#include "select/continuous/mixture.h"

size_t cbi_response_search_workspace(const cbi_response *response);
void cbi_response_choose(const cbi_response *response, const cbi_player *player,
                         cbi_request *request, cbi_arena arena);

#endif
