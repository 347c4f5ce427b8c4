/* What the tracker does about the findings of its watch. */
#include <string.h>

#include "stream/change.h"
#include "stream/tracker.h"

/* Older rows that a column's new range is compared with, and the most columns that are found to
 * have narrowed. */
#define COMPARED_ROWS ((size_t)512)
enum { MOST_NARROWED = 8 };

/* So many columns are also compared together, for those that no longer vary. */
enum { JOINT_COLUMNS = 512 };

/* A column has narrowed when chance alone would do that to one of all the columns this seldom. */
static const double NARROWING_CHANCE = 1e-4;

/* Rounds over which the heaviest weight is remembered. */
static const double HEAVIEST_MEMORY = 200;

/* An outage takes the first count of repeats of a reward. Where that reward is common, it must also
 * have displaced the second count of others for each action, of which perhaps only one pays. */
static const double OUTAGE_REPEATS = 32, OUTAGE_MISSES = 10;

/* A change discounts the weights of ids and words by at most e to minus this. */
static const double DEEPEST_DISCOUNT = 10;

/* A reward that lies this many spans beyond all that the last refit saw calls for another. */
static const double UNHEARD_OF = 1;

/* Models are told apart by their numbers modulo this. */
enum { MARKED_MODELS = 1024 };

/* Where the rounds since a change lie. They say nothing against older ones that lie elsewhere. */
typedef struct ground {
    size_t count;
    size_t columns[MOST_NARROWED];
    double lows[MOST_NARROWED], highs[MOST_NARROWED];
    size_t fixed_count;
    uint16_t fixed[JOINT_COLUMNS]; /* columns in which they all agree with the latest row */
    const double *latest;
    bool is_active[MARKED_MODELS]; /* the models that have some of the latest rounds */
} ground;

static size_t mark_of(const double *row) {
    return (size_t)(row[CBI_KEPT_MODEL] + 1) % MARKED_MODELS;
}

static bool lies_on(const ground *where, const double *row) {
    bool is_within = true;
    for (size_t k = 0; is_within && k < where->count; k++) {
        is_within =
            row[where->columns[k]] >= where->lows[k] && row[where->columns[k]] <= where->highs[k];
    }
    for (size_t k = 0; is_within && k < where->fixed_count; k++) {
        is_within = row[where->fixed[k]] == where->latest[where->fixed[k]];
    }
    return is_within;
}

static double older_share_on(const cbi_window *window, size_t first, const ground *where) {
    double within = 1e-9, count = 1e-9;
    for (size_t i = 0; i < first; i += 1 + first / COMPARED_ROWS) {
        const double *row = cbi_history_row(&window->rounds, i);
        double weight = cbi_window_weight(window, row);
        count += weight;
        within += lies_on(where, row) ? weight : 0;
    }
    return within / count;
}

/* The range of n values holds a share s of others with a chance of about n s^(n - 1). Some set of
 * d columns stands still, as those of the ids that have gone do, with a chance of at most 2^d s^n.
 * An onset is seldom exact, so the first quarter of the rounds since are left out. */
static ground find_ground(const cbi_window *window, size_t first) {
    size_t end = window->rounds.count, start = first + (end - first) / 4;
    ground found = {0}, one = {.count = 1},
           still = {.latest = cbi_history_row(&window->rounds, end - 1)};
    double count = fmin((double)(end - start), 200), width = (double)window->context_width;
    for (size_t j = CBI_KEPT_POINT;
         j < CBI_KEPT_POINT + window->context_width && found.count < MOST_NARROWED; j++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = start; i < end; i += 1 + (end - start) / COMPARED_ROWS) {
            low = fmin(low, cbi_history_row(&window->rounds, i)[j]);
            high = fmax(high, cbi_history_row(&window->rounds, i)[j]);
        }
        if (low == high && low == still.latest[j] && j < JOINT_COLUMNS) {
            still.fixed[still.fixed_count++] = (uint16_t)j;
        }
        one.columns[0] = found.columns[found.count] = j;
        one.lows[0] = found.lows[found.count] = low;
        one.highs[0] = found.highs[found.count] = high;
        found.count +=
            count * pow(older_share_on(window, first, &one), count - 1) * width < NARROWING_CHANCE;
    }
    if (pow(older_share_on(window, first, &still), count) * exp2(fmin(width, JOINT_COLUMNS)) <
        NARROWING_CHANCE) {
        found.fixed_count = still.fixed_count;
        found.latest = still.latest;
        memcpy(found.fixed, still.fixed, sizeof found.fixed);
    }
    for (size_t i = end - cbi_min(end, window->limit); i < end; i++) {
        found.is_active[mark_of(cbi_history_row(&window->rounds, i))] = true;
    }
    return found;
}

/* `key` is NULL for every action. */
static bool is_touched(const ground *where, const double *key, const double *row) {
    return (key ? row[CBI_KEPT_KEY] == *key : where->is_active[mark_of(row)]) &&
           lies_on(where, row);
}

typedef struct masses {
    double touched, spared; /* of the rows before a change */
    double newer;
} masses;

static masses weigh_rows(const cbi_window *window, size_t first, const ground *where,
                         const double *key) {
    masses sums = {0};
    for (size_t i = 0; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        double weight = !key || row[CBI_KEPT_KEY] == *key ? cbi_window_weight(window, row) : 0;
        *(i >= first                    ? &sums.newer
          : is_touched(where, key, row) ? &sums.touched
                                        : &sums.spared) += weight;
    }
    return sums;
}

static void discount(cbi_window *window, size_t first, const ground *where, const double *key,
                     double kept) {
    for (size_t i = 0; i < first; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        double share = row[CBI_KEPT_SHARE] * (is_touched(where, key, row) ? kept : 1);
        row[CBI_KEPT_SHARE] = share > 1e-20 ? share : 0;
    }
}

static void watch_values(cbi_tracker *tracker, size_t unusual) {
    cbi_cusum *far = &tracker->far;
    if (far->sum < CBI_CHANGE_DECLARED) {
        far->onset = far->sum <= 0 ? tracker->rounds - 1 : far->onset;
        far->sum = cbi_change_after(far->sum, unusual,
                                    tracker->window.context_width + tracker->window.action_width,
                                    tracker->last_refit);
        if (far->sum >= CBI_CHANGE_DECLARED) {
            tracker->onset = far->onset < tracker->rounds ? far->onset : tracker->rounds - 1;
            cbi_tracker_hasten(tracker);
        }
    }
}

static void begin_epoch(cbi_tracker *tracker, size_t first) {
    tracker->epoch++;
    for (size_t i = first; i < tracker->window.rounds.count; i++) {
        cbi_history_row(&tracker->window.rounds, i)[CBI_KEPT_EPOCH] = (double)tracker->epoch;
    }
}

/* Returns the share that the older rounds keep. */
static double act_on(cbi_tracker *tracker, cbi_finding finding, double key) {
    cbi_window *window = &tracker->window;
    uint64_t onset = finding.onset < tracker->rounds ? finding.onset : tracker->rounds - 1;
    size_t first = cbi_max(cbi_tracker_place_of(tracker, onset), window->pooled);
    const double *of_action = finding.verdict == CBI_ACTION_CHANGED ? &key : NULL;
    ground where = find_ground(window, first);
    masses mass = weigh_rows(window, first, &where, of_action);
    bool is_new_ground = mass.spared > mass.touched;
    tracker->onset = is_new_ground && onset > tracker->onset ? onset : tracker->onset;
    if (finding.verdict == CBI_LEVEL_JUMPED) {
        /* On new ground, it is the context that has moved the level. */
        if (!is_new_ground) {
            begin_epoch(tracker, first);
        }
        return 1;
    }
    double kept = mass.touched > 0 ? fmin(finding.older_mass * mass.newer / mass.touched, 1) : 1;
    discount(window, first, &where, of_action, kept);
    if (is_new_ground || of_action) {
        return kept;
    }
    /* The weights of ids and words forget the newer rounds too, and those were steered by them. */
    for (size_t i = first; i < window->rounds.count; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        row[CBI_KEPT_SHARE] *= row[CBI_KEPT_OFFSET] != 0 ? fmax(kept, 1e-3) : 1;
    }
    tracker->refuted = fmin(tracker->refuted - log(kept + 1e-100), DEEPEST_DISCOUNT);
    tracker->refuted = fmax(tracker->refuted, 0);
    tracker->restarts |= finding.older_mass == 0;
    tracker->onset = finding.older_mass == 0 ? onset : tracker->onset;
    return kept;
}

bool cbi_tracker_is_in_outage(cbi_tracker *tracker, double actions) {
    cbi_window *window = &tracker->window;
    double reward = cbi_history_row(&window->rounds, window->rounds.count - 1)[CBI_KEPT_REWARD];
    double repeats = (double)tracker->repeats;
    const cbi_reward_range *range = &tracker->range;
    double others = reward == range->lowest && range->highest > reward
                        ? (range->mean - reward) / (range->highest - reward)
                        : 0;
    if (repeats < OUTAGE_REPEATS || repeats * others < OUTAGE_MISSES * actions) {
        return false;
    }
    for (size_t i = window->rounds.count; i-- > window->pooled;) {
        double *row = cbi_history_row(&window->rounds, i);
        if (row[CBI_KEPT_REWARD] != reward || row[CBI_KEPT_SHARE] == 0) {
            break;
        }
        cbi_window_drop(row);
    }
    /* The review starts again: beside so many errors of 0, the next would pass for another world.
     */
    cbi_review *review = &tracker->watch.review;
    *review = (cbi_review){review->is_open, .onset = review->onset};
    /* The model has learned some of them, so a refit comes as soon as the outage ends. */
    tracker->next_refit = tracker->rounds + 2;
    return true;
}

cbi_finding cbi_tracker_watch(cbi_tracker *tracker, const cbi_observation *observation,
                              bool gives_leads) {
    const cbi_reward_range *range = &tracker->range;
    const cbi_surprise *surprise = &observation->surprise;
    watch_values(tracker, observation->unusual);
    if (observation->model == SIZE_MAX || tracker->rounds <= CBI_FEWEST_ROUNDS) {
        return (cbi_finding){CBI_NO_CHANGE, 0, 1};
    }
    double reach = UNHEARD_OF * (range->highest - range->lowest);
    if (observation->reward > range->highest + reach ||
        observation->reward < range->lowest - reach) {
        cbi_tracker_hasten(tracker);
    }
    if (observation->chance > 0) {
        bool was_found = tracker->bias.is_found;
        cbi_logger_bias_add(&tracker->bias, surprise->key, observation->chance, surprise->error);
        if (tracker->bias.is_found != was_found) {
            cbi_tracker_hasten(tracker);
        }
    }
    /* Errors balance only under the weights that the model is fitted with. */
    double weight =
        observation->weight * cbi_logger_bias_weight(&tracker->bias, observation->chance);
    tracker->heaviest = fmax(tracker->heaviest * (1 - 1 / HEAVIEST_MEMORY), weight);
    cbi_surprise weighed = *surprise;
    weighed.doubt = 1 - (1 - surprise->doubt) * weight / tracker->heaviest;
    cbi_finding finding = cbi_watch_add(&tracker->watch, &weighed, observation->reward, gives_leads,
                                        tracker->rounds - 1);
    if (finding.verdict == CBI_NO_CHANGE) {
        finding.older_mass = 1;
        return finding;
    }
    finding.older_mass = act_on(tracker, finding, (double)surprise->key);
    /* The level of a model that gives leads follows a slow rise by itself. */
    bool has_risen =
        finding.verdict == CBI_LEVEL_JUMPED && !tracker->watch.review.is_open && gives_leads;
    if ((finding.verdict != CBI_ACTIONS_CHANGED && !has_risen) || finding.older_mass < 1 ||
        tracker->onset > tracker->last_refit) {
        cbi_tracker_hasten(tracker);
    }
    return finding;
}
