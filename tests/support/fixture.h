/* A fixture is NAME.model and NAME.decision, a round of that model's that waits for its reward. A
 * line of FIXTURE_LIST holds its name and what it showed on the day that it was saved. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "support/player.h"

#define FIXTURE_LIST "expected.txt"

/* The folder "journal" has so many rounds of records, with ids that are their numbers. Round n paid
 * n, but for the one that still waits. */
enum { FIXTURE_JOURNAL_ROUNDS = 30, FIXTURE_JOURNAL_WAITING = 25 };

/* The columns of that line, with -1 where one does not apply. What is played is the action, or
 * else the arm. */
enum {
    FIXTURE_ROUNDS,
    FIXTURE_DICTIONARY_SIZE,
    FIXTURE_WAITING_PLAYED,
    FIXTURE_WAITING_PROBABILITY,
    FIXTURE_MEAN,
    FIXTURE_WIDTH,
    FIXTURE_CHOSEN,
    FIXTURE_CHOSEN_PROBABILITY,
    FIXTURE_EXPLOITED,    /* for records, plus its mean, which depends on their hashes */
    FIXTURE_LEARNED_MEAN, /* from here on, once the waiting round has its reward */
    FIXTURE_LEARNED_WIDTH,
    FIXTURE_LEARNED_CHOSEN,
    FIXTURE_COLUMNS
};

/* Files are in the working directory. The caller frees `at`. */
saved_bytes read_fixture_file(const char *name, const char *extension);

/* Offers the decision visitor n, and where candidates are records a catalogue. Each kind of field
 * is there, so that a change in how any is hashed shows. */
void offer_fixture_records(const cb_policy *policy, cb_decision *decision, size_t visitor);

/* A player with the model, and the waiting round in its decision. */
player open_fixture(const char *name);

void observe_fixture(const char *name, double columns[FIXTURE_COLUMNS]);

#endif
