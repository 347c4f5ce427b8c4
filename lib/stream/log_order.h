/* The order in which to learn a log.
 *
 * A log in order of time is learned as it is, so that a change of the world is followed. One that
 * was sorted by reward or by action would pass for such a change, and is shuffled. */
#ifndef CBI_STREAM_LOG_ORDER_H
#define CBI_STREAM_LOG_ORDER_H

#include "core/log.h"

/* Writes the place of each round to learn. */
void cbi_log_order(const cb_log *log, size_t *order);

#endif
