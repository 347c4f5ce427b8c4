/* Whether a continuous log's values can be densities. */
#ifndef CBI_EVALUATE_DENSITIES_H
#define CBI_EVALUATE_DENSITIES_H

#include "core/log.h"
#include "evaluate/evaluation.h"

/* Fails where they cannot be, and warns where they look like the chances of single actions. */
cb_status cbi_check_densities(const cb_log *log, cbi_findings *findings);

#endif
