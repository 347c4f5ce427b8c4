/* Whether a column's numbers are rewards, to be made high, or costs, to be kept low. The library
 * knows only rewards, so a cost reaches it with its sign changed, and is changed back to be shown.
 */
#ifndef CBANDIT_TOOL_GOAL_H
#define CBANDIT_TOOL_GOAL_H

#include "support/program.h"

typedef enum goal { GOAL_UNSAID, GOAL_MAXIMIZE, GOAL_MINIMIZE, GOALS } goal;

extern const char *const goal_names[GOALS];

typedef struct goal_flags {
    bool minimize, maximize;
} goal_flags;

/* A flag decides, or else what *aim holds. If neither says, the column is a reward; but one that is
 * named like a cost is refused, since it may have been negated already. */
bool goal_settle(goal *aim, goal_flags flags, const char *column, failure *why);

/* From a reward to the user's number, or back. It never gives -0. */
static inline double goal_convert(goal aim, double value) {
    return aim == GOAL_MINIMIZE ? 0 - value : value;
}

static inline const char *goal_noun(goal aim) {
    return aim == GOAL_MINIMIZE ? "cost" : "reward";
}

static inline const char *goal_direction(goal aim) {
    return aim == GOAL_MINIMIZE ? "lower is better" : "higher is better";
}

#endif
