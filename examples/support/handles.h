/* Constructors that end the program rather than fail. The options are a printf format, and the
 * caller destroys the result. */
#ifndef SUPPORT_HANDLES_H
#define SUPPORT_HANDLES_H

#include "support/program.h"

cb_options *options_from(const char *format, ...) G_GNUC_PRINTF(1, 2);
cb_env *env_from(const char *name, const char *format, ...) G_GNUC_PRINTF(2, 3);
cb_policy *policy_from(const char *algorithm, const cb_space *space, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Whether actions are drawn from a range: a box or a price. */
static inline bool space_is_continuous(const cb_space *space) {
    return cb_space_kind_of(space) == CB_SPACE_BOX || cb_space_kind_of(space) == CB_SPACE_PRICE;
}

#endif
