/* Joining what policies have learned apart. */
#ifndef CBANDIT_MERGE_H
#define CBANDIT_MERGE_H

#include <cbandit/policy.h>

CB_BEGIN_DECLS

/* `policy` gains what `other` has learned since it was a copy of `base`, so that their shared past
 * counts once. `base` is NULL if they share none. The three have the same algorithm, kernel and
 * features, and number their arms alike.
 *
 * Under adapt=off, linucb merges exactly and ekucb through a joint dictionary, unless they forget.
 * CB_ERROR_NUMERIC tells of a wrong base, or of columns so large that few digits would be left.
 * Under adapt=on, and with records, the rounds themselves are passed on, so `other` must still have
 * them all in its history; every algorithm but supkucb, supekucb, bgd and nbgd can do that. */
CB_API cb_status cb_policy_merge(cb_policy *policy, const cb_policy *other, const cb_policy *base);

/* The same in two halves, for policies in different processes. The size of an update does not
 * depend on the rounds before `base`. *size receives the bytes needed, and a NULL buffer asks for
 * that alone. An update merged twice counts twice. */
CB_API cb_status cb_policy_save_update(const cb_policy *policy, const cb_policy *base, void *buffer,
                                       size_t capacity, size_t *size);
CB_API cb_status cb_policy_merge_update(cb_policy *policy, const void *buffer, size_t size);

CB_END_DECLS

#endif
