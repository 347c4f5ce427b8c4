/* The host's time, as a service believes it.
 *
 * Threads tell it a little out of order, and one stray value must not end every wait. So it only
 * moves on, unless the host's has stayed far behind it for a whole timeout: then that is a new
 * clock, as after a correction or a stray value from the future. */
#ifndef CBI_SERVICE_CLOCK_H
#define CBI_SERVICE_CLOCK_H

#include <math.h>
#include <stdbool.h>

typedef struct cbi_clock {
    double timeout;
    bool is_set, is_behind;
    double now, behind_since;
} cbi_clock;

static inline void cbi_clock_tell(cbi_clock *self, double now) {
    if (self->is_set && self->now - now < self->timeout) {
        self->now = fmax(self->now, now);
        self->is_behind = false;
    } else if (!self->is_set || (self->is_behind && now - self->behind_since >= self->timeout)) {
        *self = (cbi_clock){self->timeout, .is_set = true, .now = now};
    } else if (!self->is_behind) {
        self->is_behind = true;
        self->behind_since = now;
    }
}

/* A time from an earlier clock may lie ahead, and must not wait for ever. */
static inline bool cbi_clock_has_passed(const cbi_clock *self, double start) {
    return self->is_set && fabs(self->now - start) >= self->timeout;
}

#endif
