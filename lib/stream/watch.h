/* Noticing from a model's errors that the world has changed, and finding out how.
 *
 * When the errors of all actions shift, the level of rewards has jumped. That alone says nothing
 * against what is known of the actions, so a review opens: the learner explores more, and its
 * errors are regressed on the lead that it expected each action to have. If those leads still hold,
 * the review closes and nothing is lost. When the errors of one action shift, that action has
 * changed.
 *
 * When the errors can be foretold from the latest ones, tastes are drifting away from the model.
 * And when rewards come in other units, nothing of the past applies.
 *
 * The watch only finds. The tracker discounts the rounds that it has found against. */
#ifndef CBI_STREAM_WATCH_H
#define CBI_STREAM_WATCH_H

#include "core/archive.h"

/* Actions that are watched apart. Those whose keys share a slot take turns. */
enum { CBI_WATCHED_ACTIONS = 128 };

enum { CBI_RISE, CBI_FALL, CBI_DIRECTIONS };

/* A log likelihood ratio that never falls below 0 (Page, 1954), and the round at which it began. */
typedef struct cbi_cusum {
    double sum;
    uint64_t onset;
} cbi_cusum;

typedef struct cbi_action_watch {
    uint64_t key;
    cbi_cusum shifts[CBI_DIRECTIONS];
} cbi_action_watch;

/* Sums over the rounds since the level last jumped, of 1, the lead, the error, and their products.
 */
typedef struct cbi_review {
    bool is_open;
    bool expects_turn; /* the level has sunk by little, as it does when tastes turn */
    uint64_t onset;
    double count, leads, errors, squared_leads, products, squared_errors;
} cbi_review;

/* Running means of the errors and of their forecasts, which a shift of the level moves alike. */
typedef struct cbi_drift_watch {
    double error, forecast, squared_forecast;
    cbi_cusum evidence;
} cbi_drift_watch;

/* Of the logarithms of the rewards that are not 0: their count, mean and mean distance from it; and
 * how many in a row have been far larger, or with a minus far smaller, and since when. */
typedef struct cbi_unit_watch {
    double count, mean, spread;
    cbi_cusum odd;
} cbi_unit_watch;

/* All zero has seen nothing. */
typedef struct cbi_watch {
    double count, bias, variance; /* of the errors since the level last jumped */
    double worst[CBI_DIRECTIONS]; /* the largest of late that spoke against each shift */
    cbi_cusum shifts[CBI_DIRECTIONS];
    cbi_review review;
    cbi_drift_watch drift;
    cbi_unit_watch unit;
    cbi_action_watch actions[CBI_WATCHED_ACTIONS];

    /* An action that did well when it was explored, and is to be tried until that is settled. */
    uint64_t suspect, suspect_until;
    uint64_t held_until; /* after a windfall, which a few usual rewards do not disprove */
} cbi_watch;

/* What a model made of a round before it learned it. The first two are in deviations of its reward.
 */
typedef struct cbi_surprise {
    double error;
    double lead; /* of the action over the average on offer; needed in a review, or else NaN */
    uint64_t key;
    bool was_explored; /* the model would not have chosen it */
    double doubt; /* from 0, where the model was sure of the score, to 1, where it knew nothing */
    double forecast; /* of the error, in any unit, from the latest rounds like it; or 0 */
    double windfall; /* the error, in the best action's leads, if it is past belief; or else 0 */
    double slack;    /* a foretold error below this would change few choices */
} cbi_surprise;

typedef enum cbi_verdict {
    CBI_NO_CHANGE,
    CBI_LEVEL_JUMPED,
    CBI_ACTIONS_CHANGED, /* their leads are not what they were */
    CBI_ACTION_CHANGED   /* that of the round */
} cbi_verdict;

typedef struct cbi_finding {
    cbi_verdict verdict;
    uint64_t onset;
    double older_mass; /* what the rounds before it should weigh, over those since */
} cbi_finding;

/* Of the round that has so many before it. A model that gives no leads gets no review: any jump
 * but a slow rise then counts against all that it knew. */
cbi_finding cbi_watch_add(cbi_watch *watch, const cbi_surprise *surprise, double reward,
                          bool gives_leads, uint64_t round);

/* The share of play that a suspect gets. */
#define CBI_SUSPECT_SHARE 0.05

/* The share of choices that an open review would have made at random; else 0. */
double cbi_watch_review_share(const cbi_watch *watch);

void cbi_watch_transfer(cbi_archive *archive, cbi_watch *watch);

#endif
