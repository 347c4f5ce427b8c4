/* The host's time, as a service believes it.
 *
 * Threads tell it a little out of order, so it only moves on, unless the host's has stayed far
 * behind for a whole wait: then that is a new clock. A leap forward may be a stray value, or an
 * outage after which the rewards are still queued. So the time by which rounds age stands still
 * after one, until the host's clock has either gone on from there for a while or come back. */
#ifndef CBI_SERVICE_CLOCK_H
#define CBI_SERVICE_CLOCK_H

#include <stdbool.h>

#include "service/constants.h"

/* All zero has been told nothing. */
typedef struct cbi_clock {
    bool is_set, is_behind, has_leapt;
    double now;       /* new rounds take this time */
    double confirmed; /* rounds age by this one, which is `now` but after a leap */
    double leapt_to, behind_since;
    double reset_at; /* rounds from an earlier clock wait from here */
    unsigned steps_since_leap;
} cbi_clock;

typedef enum cbi_clock_event {
    CBI_CLOCK_RAN,
    CBI_CLOCK_LEAPT,
    CBI_CLOCK_CAME_BACK
} cbi_clock_event;

/* `is_deadline` is for a step of a host that has set the timeout, and so means rounds to end by it.
 * After CBI_CLOCK_CAME_BACK the clock is as before the leap, and is to be told again. */
cbi_clock_event cbi_clock_tell(cbi_clock *self, double now, double wait, bool is_deadline);

/* The usual case of the above, for a choice. If it returns false, nothing is told. */
static inline bool cbi_clock_runs_on(cbi_clock *self, double now, double wait) {
    double ahead = now - self->now;
    if (!self->is_set || self->is_behind || self->has_leapt || ahead < 0 ||
        ahead > CBI_LEAP_SHARE * wait) {
        return false;
    }
    self->confirmed = self->now = now;
    return true;
}

/* Of a round that took this time. It is 0 for one that came after a leap not yet confirmed. */
static inline double cbi_clock_age(const cbi_clock *self, double time) {
    double age = self->confirmed - (time > self->now ? self->reset_at : time);
    return age > 0 ? age : 0;
}

#endif
