/* The flag --limit, and the limits of a model. These die on failure. */
#ifndef CBANDIT_TOOL_LIMITS_H
#define CBANDIT_TOOL_LIMITS_H

#include "report.h"
#include "support/support.h"

/* Sets each NAME=MOST. */
void limits_set(cb_policy *policy, const word_list *limits);

/* Sets those of the source that the policy lacks. */
void limits_inherit(cb_policy *policy, const cb_policy *source);

/* Those of the policy, which may be NULL, and then the flags'. */
vocabulary *limits_names(const cb_policy *policy, const word_list *limits);

void report_limits(report *result, const cb_policy *policy);

#endif
