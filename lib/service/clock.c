#include "service/clock.h"

static void restart(cbi_clock *self, double now) {
    *self = (cbi_clock){.is_set = true, .now = now, .confirmed = now, .reset_at = now};
}

static void fall_behind(cbi_clock *self, double now, double wait) {
    if (self->is_behind && now - self->behind_since >= wait) {
        restart(self, now);
    } else if (!self->is_behind || now < self->behind_since - wait) {
        self->is_behind = true;
        self->behind_since = now;
    }
}

cbi_clock_event cbi_clock_tell(cbi_clock *self, double now, double wait, bool is_deadline) {
    double ahead = now - self->now, leap = CBI_LEAP_SHARE * wait;
    if (!self->is_set) {
        restart(self, now);
        return CBI_CLOCK_RAN;
    }
    if (self->has_leapt && ahead < -leap && now > self->confirmed - wait) {
        self->now = self->confirmed;
        self->has_leapt = false;
        return CBI_CLOCK_CAME_BACK;
    }
    if (ahead <= -wait) {
        fall_behind(self, now, wait);
        return CBI_CLOCK_RAN;
    }
    self->is_behind = false;
    bool is_meant = is_deadline && (now - self->confirmed <= CBI_MEANT_TIMEOUTS * wait ||
                                    (self->has_leapt && self->steps_since_leap > 0));
    if (ahead > leap && !is_meant) {
        self->confirmed = self->now;
        self->now = self->leapt_to = now;
        self->has_leapt = true;
        self->steps_since_leap = is_deadline;
        return CBI_CLOCK_LEAPT;
    }
    self->now = ahead > 0 ? now : self->now;
    self->steps_since_leap += is_deadline;
    if (is_meant || !self->has_leapt || self->now - self->leapt_to >= CBI_GRACE_SHARE * wait) {
        self->has_leapt = false;
        self->confirmed = self->now;
    }
    return CBI_CLOCK_RAN;
}
