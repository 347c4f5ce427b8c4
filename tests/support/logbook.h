/* A log, with what writing rounds into it needs. */
#ifndef TESTS_SUPPORT_LOGBOOK_H
#define TESTS_SUPPORT_LOGBOOK_H

#include "support/check.h"

typedef struct logbook {
    cb_space *space;
    cb_decision *decision;
    cb_log *log;
} logbook;

/* Takes the space over. */
static inline logbook open_logbook(cb_space *space) {
    logbook self = {.space = space};
    assert_ok(cb_decision_create(space, &self.decision));
    assert_ok(cb_log_create(space, &self.log));
    return self;
}

static inline void close_logbook(logbook *self) {
    cb_log_destroy(self->log);
    cb_decision_destroy(self->decision);
    cb_space_destroy(self->space);
}

#endif
