/* The refit of a response surface. */
#ifndef CBI_TUNE_CONTINUOUS_RESPONSE_FIT_H
#define CBI_TUNE_CONTINUOUS_RESPONSE_FIT_H

#include "model/continuous/response.h"

size_t cbi_response_fit_workspace(const cbi_response *response, size_t rows);

/* Returns the mean square of the scaled errors that it should make on new rounds like these. */
double cbi_response_fit(cbi_response *response, const cbi_kept *kept, cbi_arena arena);

#endif
