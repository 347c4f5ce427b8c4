/* The constants of a service. No journal needs one to be read. */
#ifndef CBI_SERVICE_CONSTANTS_H
#define CBI_SERVICE_CONSTANTS_H

#include <stddef.h>

/* Of max_waiting, there is a slot for a round in every so many bytes. That is about what a round of
 * 20 columns takes with its slot, so neither slots nor bytes lie idle. */
#define CBI_BYTES_A_SLOT ((size_t)320)

/* An offer of so many words outweighs the rest of its round, and is worth sharing. */
#define CBI_LARGE_OFFER ((size_t)64)

/* The rounds that may wait in a journal. Their slots and buckets then take 5 GB. */
#define CBI_MOST_OPEN_ROUNDS ((size_t)1 << 27)

/* Sampling begins when the room left for them is this part of the whole. */
#define CBI_LAST_OPEN_PART 8.0

/* Every round is kept until this share of the memory would be in use. */
#define CBI_SAMPLING_DEMAND 0.75

/* The c of cbi_rounds_keep_chance. More keeps a larger sample of steady traffic, and a less even
 * one of the first wait. */
#define CBI_SAMPLING_PACE 0.5

/* Rounds that the journal has stay in memory too, which spares reading them, up to this fill. */
#define CBI_CACHE_FILL 0.25

/* A move of the clock by more than this share of the wait is a leap. */
#define CBI_LEAP_SHARE 0.25

/* After a leap, no round ends until the clock has gone on by this share of the wait. */
#define CBI_GRACE_SHARE 0.5

/* A step of up to so many timeouts is meant, where the host has set the timeout. */
#define CBI_MEANT_TIMEOUTS 10.0

/* The shortest learned wait: ten minutes, on a clock in seconds. */
#define CBI_LEAST_WAIT 600.0

/* The learned wait is a multiple of the delay that only this share of rewards exceed. */
#define CBI_LATE_SHARE 0.0005

/* That multiple, once there have been many rewards. */
#define CBI_WAIT_MARGIN 2.0

/* Until then it is larger, by this over the number of rewards. */
#define CBI_YOUNG_WAIT_MARGIN 40.0

/* An action that has never been paid may be a slow one, and gets so many waits. */
#define CBI_UNPAID_WAITS 6.0

/* The wait before any reward has come: a day in seconds, and still over a minute in milliseconds.
 */
#define CBI_UNHEARD_WAIT 86400.0

/* Those two longer waits hold only while fewer rounds than this are open. */
#define CBI_MOST_PATIENT_ROUNDS ((uint64_t)1 << 20)

/* The law of delays follows about so many of the latest rewards, or rounds of a group. */
#define CBI_DELAY_MEMORY 65536.0

/* A group also remembers this many times the rounds that are open. */
#define CBI_PASSED_OVER_OPEN 16.0

/* Actions in a box are grouped by cells, so many along each side's scale. */
#define CBI_CELLS_A_SIDE 8.0

/* Of the rounds that end in one wait, about so many are remembered for a reward that comes much
 * later. */
#define CBI_WITNESSES_A_WAIT 1024

/* The negative rewards that one action must have reported before they are taken for costs. */
#define CBI_FEWEST_COSTS 5.0

/* The share of that action's rounds in which it must have reported one. */
#define CBI_REPORTING_SHARE 0.5

/* The learner goes past an open round if at most one in so many is open, of the rounds from there.
 */
#define CBI_ROUNDS_A_STRAGGLER ((size_t)16)

/* It judges that on at most so many rounds. */
#define CBI_STRAGGLER_WINDOW ((size_t)256)

/* The most stragglers at a time. */
#define CBI_MOST_STRAGGLERS ((size_t)8192)

/* Their copies take at most this part of max_waiting. */
#define CBI_STRAGGLER_PART ((size_t)4)

/* A forecast needs at least so many rounds that the policy has not learned. */
#define CBI_FEWEST_FORECAST_ROUNDS 32.0

/* They must also be this part of those that it has learned. */
#define CBI_FORECAST_PART 8.0

/* The unlearned rounds that are worth a forecast, however many the policy has learned. */
#define CBI_AMPLE_FORECAST_ROUNDS 4096.0

/* A forecast learns an even sample of at most so many. */
#define CBI_MOST_FORECAST_ROUNDS ((size_t)32768)

/* It is made anew once the rounds and rewards since are this part of the rounds that it covers, so
 * a round is learned about as many times over. */
#define CBI_FORECAST_RENEWAL 8.0

/* A group's law of delays leans on that of all groups as on so many rewards of its own. */
#define CBI_DELAY_PRIOR_REWARDS 3.0

/* A delay's rate is taken over at least this share of a group's rounds, so that one reward among
 * the few oldest does not stand for all. */
#define CBI_LEAST_EXPOSED_SHARE 0.1

/* An open round with less weight than this is left out of a forecast. */
#define CBI_LEAST_FORECAST_WEIGHT 0.05

/* The law of delays is saved anew once the rewards or the wait have grown by this share. */
#define CBI_SETTINGS_GROWTH 0.125

/* The most rewards between two savings of it. */
#define CBI_SETTINGS_REWARDS 16384.0

/* The rounds after an opening or a deploy in which every category is tried for being unknown. */
#define CBI_FIRST_VALUE_TRIALS ((uint64_t)1024)

/* The rounds for each one that is tried after those. */
#define CBI_ROUNDS_A_VALUE_TRIAL ((uint64_t)64)

/* A forked process waits so many milliseconds for its parent to end, as a daemon's does. */
#define CBI_HANDOVER_MILLISECONDS 1000

/* The share of uniform play is this times the rewards' variance over the square of what uniform
 * play loses: so many more of its rounds would it take to measure that loss. Where play is nearly
 * always right, that adds a few percent to the regret. */
#define CBI_FLOOR_FACTOR 0.02

/* The least share of uniform play, which keeps every probability above zero. */
#define CBI_LEAST_FLOOR 0.0002

/* The least share for prices. A log of densities judges a target only by the rounds near its play,
 * and the service's own prices soon lie too close together to supply them. */
#define CBI_LEAST_PRICE_FLOOR 0.02

/* The largest share of uniform play. */
#define CBI_MOST_FLOOR 0.05

/* A young policy explores of itself, and cannot yet tell what uniform play loses. The cap rises to
 * the above over so many rounds. */
#define CBI_FLOOR_YOUTH 4000.0

/* The variance and the mean follow this latest part of the rounds, since rewards improve as the
 * policy learns. */
#define CBI_FLOOR_PART 4.0

/* The most rounds that they follow. */
#define CBI_FLOOR_MEMORY 100000.0

/* The learner looks at so many rounds under the requests' lock, which takes about a microsecond. */
#define CBI_ROUNDS_A_LOOK ((size_t)32)

/* The rounds that the thread learns between two writes of the journal. */
#define CBI_ROUNDS_A_TURN ((size_t)1024)

/* The idle thread's first sleep, in seconds. Waking it would cost each choice a system call. */
#define CBI_SHORTEST_SLEEP 0.001

/* The seconds to which its sleeps double. */
#define CBI_LONGEST_SLEEP 0.032

/* A new predictor is cold in every server's cache. So the thread publishes once the rounds have
 * grown by this share. */
#define CBI_PUBLISH_GROWTH (1.0 / 64)

/* The seconds after which it publishes any growth. */
#define CBI_PUBLISH_SECONDS 0.5

/* The most of its time that it spends on publishing. */
#define CBI_PUBLISH_SHARE 0.1

/* About what a journal's row takes beside its id and its round. */
#define CBI_ROW_OVERHEAD ((size_t)48)

/* A checkpoint follows once the rounds learned since the last take as many bytes as it did, and at
 * least these. Writing them then at most doubles the journal's work, and bounds a restart's. */
#define CBI_LEAST_CHECKPOINT_GAP ((size_t)1 << 20)

#endif
