/* The constants of exploration and of the searches. No saved file needs one to be read. */
#ifndef CBI_PUBLISHED_SEARCH_CONSTANTS_H
#define CBI_PUBLISHED_SEARCH_CONSTANTS_H

#include <stddef.h>

/* beta under adapt=on, in deviations of the posterior: for sure rewards, and the factors of
 * sqrt(log t) where noise dwarfs the signal and where situations repeat. Those count as repeated
 * from about so many samples to a degree of freedom. */
#define CBI_SURE_BETA 0.5
#define CBI_NOISE_RISK 0.45
#define CBI_REPEAT_RISK 0.8
#define CBI_MANY_REPEATS 250.0

/* An action of which nothing is known gains this share of the way up to the best fitted reward.
 * Arms that always fail look free of noise, and beta alone would never try them again. */
#define CBI_OPTIMISM 0.3

/* Elimination drops an action only when it trails by twice the widest w, so half of the learned
 * beta leaves the same margin. */
#define CBI_ELIMINATION_SHARE 0.5

/* Forced exploration: each part is owed one more round whenever the rounds have grown by this
 * factor. It takes this share of the choices meanwhile; not all, since rewards may come late. */
#define CBI_FORCED_GROWTH 4.0
#define CBI_FORCED_SHARE 0.25

/* The parts of a space whose actions share a model. */
#define CBI_MOST_SHARED_PARTS ((size_t)32)

/* Exploiting a hierarchy takes off this many deviations. */
#define CBI_EXPLOIT_BETA 0.25

/* Each side of a box is halved up to so many times for that, within so many halvings in all. */
#define CBI_HALVINGS_PER_SIDE ((size_t)3)
#define CBI_MOST_HALVINGS ((size_t)5)

/* Exploiting: a mean that owes less than this share to the prior's stands as it is. One that owes
 * it all falls by this many of the prior's deviations. */
#define CBI_KNOWN_SHARE 0.1
#define CBI_PENALTY_DEVIATIONS 4.0

/* The search of a box: candidates spread over all of it, then near the best in rounds that shrink.
 * Atoms' actions join the first round, since in many dimensions they are the only good ones in it.
 */
#define CBI_SPREAD_PER_SIDE ((size_t)32)
#define CBI_MOST_SPREAD ((size_t)256)
#define CBI_NEAR_PER_SIDE ((size_t)6)
#define CBI_MOST_NEAR ((size_t)48)
#define CBI_MOST_ATOMS_TRIED ((size_t)32)
#define CBI_CLOSING_ROUNDS 4
#define CBI_SHRINK_PER_ROUND 0.4

/* Taking the highest ceiling first costs a sweep of the pool each time. If this many have not
 * ended the search, the ceilings are too loose for their order to matter. */
#define CBI_ORDERED_STEPS ((size_t)32)

/* Batches: below these sizes, of an arm's model and of a shared one, the triangles stay in cache
 * between single choices. So many rows pay for reading a model, and more would push each other out
 * of cache. At most so many searches run at once, in so many values (32 MB). */
#define CBI_LEAST_BATCH_SIZE ((size_t)192)
#define CBI_LEAST_SHARED_BATCH_SIZE ((size_t)320)
#define CBI_ROWS_A_MODEL ((size_t)48)
#define CBI_MOST_SEARCHES ((size_t)256)
#define CBI_MOST_BATCH_VALUES ((size_t)1 << 22)

/* Thompson sampling's joint factor stops once every variance left is below this share of the
 * largest. */
#define CBI_NEGLIGIBLE_VARIANCE 1e-8

#endif
