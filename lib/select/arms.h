/* Choosing among the arms of a hierarchy. Only the doubt about their differences is explored. */
#ifndef CBI_SELECT_ARMS_H
#define CBI_SELECT_ARMS_H

#include "core/options.h"
#include "model/hierarchy.h"
#include "select/play_counts.h"

typedef struct cbi_arm_rule {
    const cbi_hierarchy *model;
    const cb_options *options;
    const cbi_play_counts *counts;
    uint64_t rounds;
} cbi_arm_rule;

/* Whether how much to explore is the library's to decide. */
static inline bool cbi_arm_rule_forces(const cb_options *options) {
    return !cbi_option_is_set(options, CBI_OPT_BETA) &&
           cbi_option_integer(options, CBI_OPT_EXPLORE) == CBI_EXPLORE_UCB;
}

/* The user's, or that of an arm with much experience. */
double cbi_arm_rule_beta(cbi_arm_rule rule);

/* By the rule that the options name. It leaves the context's cbi_view at the start of the scratch.
 */
cb_status cbi_choose_arm(cbi_arm_rule rule, cbi_request *request);

#endif
