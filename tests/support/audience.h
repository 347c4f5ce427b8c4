/* A policy over records at play. A visitor has a user's id, a country, an age and a query, of which
 * one tells which of four things they want. Actions stand in [0, 1], and the reward falls with the
 * distance from the centre of the wanted quarter. A price is paid up to 1, 2, 3 or 4. */
#ifndef TESTS_SUPPORT_AUDIENCE_H
#define TESTS_SUPPORT_AUDIENCE_H

#include "support/player.h"

enum { WANTS = 4, USERS = 60, ITEMS = 8 };

/* With record contexts; the last has records as candidates too, with an id and a genre. */
typedef enum stage { ON_ARMS, ON_POINTS, IN_BOX, AT_PRICE, ON_CANDIDATES, STAGES } stage;

typedef enum clue { BY_USER, BY_COUNTRY, BY_AGE, BY_QUERY, CLUES } clue;

typedef struct audience {
    stage stage;
    clue clue;
    cb_policy *policy;
    cb_decision *decision;
    cb_record *visitor, *items[ITEMS];
    cbi_random random;
    size_t want;
} audience;

extern const char *const clue_names[CLUES];

cb_space *make_stage(stage where);
cb_record *make_record(void);
void add_numbered(cb_record *record, const char *name, size_t number); /* a category */

audience make_audience(stage where, clue telling, const char *options);

/* One that meets the same visitors from here on, with this policy, which it takes over. */
audience audience_with(const audience *original, cb_policy *policy);
audience clone_audience(const audience *original);
void audience_free(audience *self);

void audience_draw(audience *self);
void audience_choose(audience *self); /* for a new visitor */

/* Of the round in the decision: at most 1 but for a price. */
double audience_reward(const audience *self);

/* Returns the mean reward, as a share of the most. */
double audience_play(audience *self, size_t rounds);

#endif
