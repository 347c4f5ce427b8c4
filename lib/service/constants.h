/* The constants of a service. No journal needs one to be read. */
#ifndef CBI_SERVICE_CONSTANTS_H
#define CBI_SERVICE_CONSTANTS_H

#include <stddef.h>

/* Of max_waiting, there is a slot for a round in every so many bytes. That is about what a round of
 * 20 columns takes with its slot, so neither slots nor bytes lie idle. */
#define CBI_BYTES_A_SLOT ((size_t)320)

/* An offer of so many words outweighs the rest of its round, and is worth sharing. */
#define CBI_LARGE_OFFER ((size_t)64)

/* The share of uniform play is this times the rewards' variance over the square of what uniform
 * play loses: so many more of its rounds would it take to measure that loss. Where play is nearly
 * always right, that adds a few percent to the regret. */
#define CBI_FLOOR_FACTOR 0.02
#define CBI_LEAST_FLOOR 0.0002
#define CBI_MOST_FLOOR 0.05

/* A young policy explores of itself, and cannot yet tell what uniform play loses. The cap rises to
 * the above over so many rounds. */
#define CBI_FLOOR_YOUTH 4000.0

/* The variance and the mean follow the latest part of the rounds, and at most so many, since
 * rewards improve as the policy learns. */
#define CBI_FLOOR_PART 4.0
#define CBI_FLOOR_MEMORY 100000.0

/* The learner looks at so many rounds under the requests' lock, which takes about a microsecond. */
#define CBI_ROUNDS_A_LOOK ((size_t)32)

/* The thread learns so many rounds between two writes of the journal. When idle it sleeps for ever
 * longer, between these seconds: waking it would cost each choice a system call. */
#define CBI_ROUNDS_A_TURN ((size_t)1024)
#define CBI_SHORTEST_SLEEP 0.001
#define CBI_LONGEST_SLEEP 0.032

/* A new predictor is cold in every server's cache. So the thread publishes once the rounds have
 * grown by this share, or after so many seconds, and spends at most this share of its time on it.
 */
#define CBI_PUBLISH_GROWTH (1.0 / 64)
#define CBI_PUBLISH_SECONDS 0.5
#define CBI_PUBLISH_SHARE 0.1

/* About what a journal's row takes beside its id and its round. */
#define CBI_ROW_OVERHEAD ((size_t)48)

/* A checkpoint follows once the rounds learned since the last take as many bytes as it did, and at
 * least these. Writing them then at most doubles the journal's work, and bounds a restart's. */
#define CBI_LEAST_CHECKPOINT_GAP ((size_t)1 << 20)

#endif
