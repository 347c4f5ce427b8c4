#include "stream/watch.h"

#include <math.h>

/* An error counts for at most so many deviations. */
static const double LARGEST_ERROR = 4;

/* The shift that is looked for, in deviations of the errors, which count as at least the second. */
static const double SHIFT = 0.35, LEAST_DEVIATION = 0.1;

/* In nats. Steady errors reach it about once in ten million rounds. */
static const double THRESHOLD = 13;

/* The errors' usual level and size are known after the first count, and follow the second. */
static const double WARM_UP = 48, MEMORY = 4000;

/* A shift that is found within so many rounds is abrupt. */
enum { ABRUPT_ROUNDS = 64 };

/* Rounds that a suspect waits to be played again. */
enum { SUSPECT_PATIENCE = 200 };

/* One wild reward may be an error, so the model does not believe it. It may also be a jackpot in a
 * rare context, which only more play can tell. So a detour that wins over the first count of leads
 * is played the second count of times for each, up to the third. */
static const double LEAST_WINDFALL = 10, PLAYS_PER_LEAD = 3, MOST_WINDFALL_PLAYS = 1000;

/* A review explores this share at first. It needs the first count of rounds, and takes at most the
 * second. */
static const double REVIEW_SHARE = 0.45, SHORTEST_REVIEW = 40, LONGEST_REVIEW = 4000;

/* Standard errors by which a review must find the leads to have shrunk, or to have grown past all
 * belief. It looks after every round, so they are wide. Where it expects a turn it needs the third
 * number, since to miss one costs several times as much as a false alarm. */
static const double SHRUNK_MARGIN = 3, GROWN_MARGIN = 3.3, TURN_MARGIN = 1.7;

/* It closes once whole leads are likelier than this share of them by so many nats, or where it
 * expects a turn by the last number. */
static const double TURNED_GAIN = 0.25, UNCHANGED_NATS = 2, UNTURNED_NATS = 5;

/* Leads that are multiplied by less than the first or more than the second are of another world. */
static const double LEAST_GAIN = 0.1, MOST_GAIN = 8;

/* The rounds over which errors and forecasts are centred, and the share of wealth that is bet on a
 * forecast of the usual size. */
static const double DRIFT_MEMORY = 100, DRIFT_STAKE = 0.16;

/* What the rounds before a drift weigh, over those since. A review leaves them no less, unless it
 * finds another world. */
static const double DRIFTED_MASS = 0.5;

/* Rewards are in other units when so many in a row lie to one side of the usual size, by the second
 * number plus the third times the usual distance, in logarithms. */
static const double ODD_REWARDS = 16, ODD_LOGARITHM = 3, ODD_SPREADS = 2;

/* Chance alone often keeps a sum a little above 0 just before a change. */
static bool add_evidence(cbi_cusum *cusum, double evidence, uint64_t round) {
    cusum->onset = cusum->sum < THRESHOLD / 8 ? round : cusum->onset;
    cusum->sum = cbi_clamp(cusum->sum + evidence, 0, THRESHOLD);
    return cusum->sum >= THRESHOLD;
}

/* The error as evidence of a shift one way. One that only comes nearer to 0 is learning. */
static double toward(const cbi_watch *watch, double error, size_t direction) {
    double sign = direction == CBI_RISE ? 1 : -1;
    return sign * error - fmax(sign * watch->bias, 0);
}

static double deviation_of(const cbi_watch *watch) {
    return sqrt(watch->variance + LEAST_DEVIATION * LEAST_DEVIATION);
}

/* Each sum is the logarithm of a gambler's wealth, who bets on the shift and never risks all. That
 * is a fair test whatever the law of the errors, rare clicks included. */
static const cbi_cusum *watch_level(cbi_watch *watch, double error, uint64_t round) {
    const cbi_cusum *alarm = NULL;
    for (size_t way = 0; way < CBI_DIRECTIONS; way++) {
        double gain = toward(watch, error, way);
        watch->worst[way] = fmax(watch->worst[way] * (1 - 1 / MEMORY), -gain);
        double stake = fmin(SHIFT / deviation_of(watch), 0.8 / fmax(watch->worst[way], 1e-9));
        if (watch->count >= WARM_UP &&
            add_evidence(&watch->shifts[way], log(1 + stake * gain), round)) {
            alarm = &watch->shifts[way];
        }
    }
    double gap = error - watch->bias;
    watch->count = fmin(watch->count + 1, MEMORY);
    watch->bias += gap / watch->count;
    watch->variance += (gap * (error - watch->bias) - watch->variance) / watch->count;
    return alarm;
}

static const cbi_cusum *watch_action(cbi_watch *watch, const cbi_surprise *surprise, double error,
                                     uint64_t round) {
    cbi_action_watch *own = &watch->actions[surprise->key % CBI_WATCHED_ACTIONS];
    bool is_suspected = watch->suspect_until > round;
    if (own->key != surprise->key) {
        bool is_held = is_suspected && watch->suspect == own->key;
        if (is_held || (!surprise->was_explored && own->shifts[CBI_RISE].sum > THRESHOLD / 4)) {
            return NULL;
        }
        *own = (cbi_action_watch){.key = surprise->key};
    }
    const cbi_cusum *alarm = NULL;
    for (size_t way = 0; way < CBI_DIRECTIONS; way++) {
        double gain = toward(watch, error, way) / fmax(deviation_of(watch), 1);
        if (add_evidence(&own->shifts[way], SHIFT * (gain - SHIFT), round)) {
            alarm = &own->shifts[way];
        }
    }
    if (is_suspected ? watch->suspect == own->key : surprise->was_explored) {
        bool stays = !alarm && own->shifts[CBI_RISE].sum > SHIFT;
        watch->suspect = own->key;
        uint64_t until = stays ? round + SUSPECT_PATIENCE : 0;
        watch->suspect_until = until > watch->held_until ? until : watch->held_until;
    }
    return alarm;
}

static void hold_suspect(cbi_watch *watch, const cbi_surprise *surprise, uint64_t round) {
    double plays = fmin(PLAYS_PER_LEAD * surprise->windfall, MOST_WINDFALL_PLAYS);
    watch->suspect = surprise->key;
    watch->suspect_until = watch->held_until = round + (uint64_t)(plays / CBI_SUSPECT_SHARE);
}

static bool watch_drift(cbi_watch *watch, const cbi_surprise *surprise, double error,
                        uint64_t round) {
    double forecast = surprise->forecast;
    cbi_drift_watch *self = &watch->drift;
    double foretold = cbi_clamp(forecast, -1e9, 1e9) - self->forecast, gap = error - self->error;
    self->error += gap / DRIFT_MEMORY;
    self->forecast += foretold / DRIFT_MEMORY;
    self->squared_forecast += (foretold * foretold - self->squared_forecast) / DRIFT_MEMORY;
    double size = cbi_clamp(foretold / sqrt(self->squared_forecast + 1e-100), -2, 2);
    double gain = cbi_clamp(DRIFT_STAKE * (size * gap - fabs(size) * surprise->slack), -0.8, 0.8);
    return forecast != 0 && add_evidence(&self->evidence, log(1 + gain), round);
}

static bool watch_unit(cbi_unit_watch *self, double reward, uint64_t round) {
    if (reward == 0) {
        return false;
    }
    double gap = log(fabs(reward)) - self->mean;
    if (self->count >= WARM_UP && fabs(gap) > ODD_LOGARITHM + ODD_SPREADS * self->spread) {
        self->odd = self->odd.sum * gap > 0 ? self->odd : (cbi_cusum){0, round};
        self->odd.sum += copysign(1, gap);
        return fabs(self->odd.sum) >= ODD_REWARDS;
    }
    self->odd.sum = 0;
    self->count = fmin(self->count + 1, MEMORY);
    self->mean += gap / self->count;
    self->spread += self->count > 1 ? (fabs(gap) - self->spread) / self->count : 0;
    return false;
}

/* The errors' slope on the leads is the factor by which those have changed, less 1. Old rounds that
 * are off by 1 - gain are worth (gain / (1 - gain))^2 times the new. */
static cbi_finding review(cbi_review *self, const cbi_surprise *surprise) {
    double lead = cbi_clamp(surprise->lead, -1e6, 1e6),
           error = cbi_clamp(surprise->error, -1e9, 1e9);
    lead *= 1 - surprise->doubt;
    error *= 1 - surprise->doubt;
    self->count++;
    self->leads += lead;
    self->errors += error;
    self->squared_leads += lead * lead;
    self->products += lead * error;
    self->squared_errors += error * error;
    double spread = self->squared_leads - self->leads * self->leads / self->count;
    self->is_open = self->count < LONGEST_REVIEW;
    if (self->count < SHORTEST_REVIEW || !(spread > 1e-9)) {
        return (cbi_finding){CBI_NO_CHANGE, 0, 0};
    }
    double slope = (self->products - self->leads * self->errors / self->count) / spread;
    double left = self->squared_errors - self->errors * self->errors / self->count;
    double deviation = sqrt(fmax((left - slope * slope * spread) / self->count, 1) / spread);
    double gain = 1 + slope;
    double highest = gain + (self->expects_turn ? TURN_MARGIN : SHRUNK_MARGIN) * deviation;
    if (highest < 1 || gain - GROWN_MARGIN * deviation > MOST_GAIN) {
        self->is_open = false;
        double mass = fmax(pow(fmax(gain, 0) / slope, 2), DRIFTED_MASS);
        return (cbi_finding){CBI_ACTIONS_CHANGED, self->onset,
                             gain + SHRUNK_MARGIN * deviation < LEAST_GAIN || gain > 1 ? 0 : mass};
    }
    double nats = (pow(gain - TURNED_GAIN, 2) - slope * slope) / (2 * deviation * deviation);
    self->is_open &=
        nats < (self->expects_turn ? UNTURNED_NATS : UNCHANGED_NATS) || gain > MOST_GAIN / 2;
    return (cbi_finding){CBI_NO_CHANGE, 0, 0};
}

/* A jump during a review starts its sums again, and may be the end of what began it. A slow rise
 * is what play earns as it learns, and counts against no model. */
static cbi_finding declare_jump(cbi_watch *watch, uint64_t onset, size_t direction, uint64_t round,
                                bool gives_leads) {
    uint64_t first = watch->review.is_open ? watch->review.onset : onset;
    bool is_slow = round - onset > ABRUPT_ROUNDS, is_slow_rise = is_slow && direction == CBI_RISE;
    bool expects_turn = is_slow && direction == CBI_FALL && !watch->review.is_open;
    bool reviews = gives_leads && (watch->review.is_open || !is_slow_rise);
    *watch = (cbi_watch){.review = {reviews, expects_turn, .onset = first},
                         .unit = watch->unit,
                         .suspect = watch->suspect,
                         .suspect_until = watch->held_until,
                         .held_until = watch->held_until};
    return (cbi_finding){gives_leads || is_slow_rise ? CBI_LEVEL_JUMPED : CBI_ACTIONS_CHANGED,
                         onset, 0};
}

cbi_finding cbi_watch_add(cbi_watch *watch, const cbi_surprise *surprise, double reward,
                          bool gives_leads, uint64_t round) {
    double error =
        (1 - surprise->doubt) * cbi_clamp(surprise->error, -LARGEST_ERROR, LARGEST_ERROR);
    if (watch_unit(&watch->unit, reward, round)) {
        uint64_t onset = watch->unit.odd.onset;
        *watch = (cbi_watch){0};
        return (cbi_finding){CBI_ACTIONS_CHANGED, onset, 0};
    }
    if (surprise->was_explored && surprise->windfall > LEAST_WINDFALL &&
        watch->held_until <= round) {
        hold_suspect(watch, surprise, round);
    }
    const cbi_cusum *alarm = watch_level(watch, error, round);
    if (alarm) {
        return declare_jump(watch, alarm->onset, (size_t)(alarm - watch->shifts), round,
                            gives_leads);
    }
    /* A detour goes where the model knows least, and its errors repeat in a steady world too. */
    if (!surprise->was_explored && watch_drift(watch, surprise, error, round)) {
        uint64_t onset = watch->drift.evidence.onset;
        watch->drift.evidence.sum = 0;
        return (cbi_finding){CBI_ACTIONS_CHANGED, onset, DRIFTED_MASS};
    }
    if (watch->review.is_open) {
        return review(&watch->review, surprise);
    }
    alarm = watch->count >= WARM_UP ? watch_action(watch, surprise, error, round) : NULL;
    if (!alarm) {
        return (cbi_finding){CBI_NO_CHANGE, 0, 0};
    }
    /* An action that has most of the play shifts with the level. */
    cbi_action_watch *own = &watch->actions[surprise->key % CBI_WATCHED_ACTIONS];
    uint64_t onset = alarm->onset;
    size_t way = (size_t)(alarm - own->shifts);
    if (watch->shifts[way].sum > THRESHOLD * 2 / 3) {
        /* Its own evidence may have lain since it was last played, long ago. */
        onset = onset > watch->shifts[way].onset ? onset : watch->shifts[way].onset;
        return declare_jump(watch, onset, way, round, gives_leads);
    }
    *own = (cbi_action_watch){.key = surprise->key};
    return (cbi_finding){CBI_ACTION_CHANGED, onset, 0.25};
}

/* Where the leads are too small for a verdict, the share fades. */
double cbi_watch_review_share(const cbi_watch *watch) {
    return watch->review.is_open ? REVIEW_SHARE * (1 - watch->review.count / LONGEST_REVIEW) : 0;
}

static void transfer_shifts(cbi_archive *archive, cbi_cusum *shifts) {
    for (size_t way = 0; way < CBI_DIRECTIONS; way++) {
        cbi_archive_real(archive, &shifts[way].sum, 0, 1e6, "evidence of change");
        cbi_archive_u64(archive, &shifts[way].onset);
    }
}

static void transfer_review(cbi_archive *archive, cbi_review *self) {
    double *const sums[] = {&self->leads, &self->errors, &self->squared_leads, &self->products,
                            &self->squared_errors};
    cbi_archive_flag(archive, &self->is_open);
    cbi_archive_flag(archive, &self->expects_turn);
    cbi_archive_u64(archive, &self->onset);
    cbi_archive_real(archive, &self->count, 0, 1e9, "a review");
    for (size_t i = 0; i < sizeof sums / sizeof sums[0]; i++) {
        cbi_archive_real(archive, sums[i], -1e50, 1e50, "a review");
    }
}

void cbi_watch_transfer(cbi_archive *archive, cbi_watch *watch) {
    cbi_archive_real(archive, &watch->count, 0, 1e9, "count of errors");
    cbi_archive_real(archive, &watch->bias, -1e3, 1e3, "level of errors");
    cbi_archive_real(archive, &watch->variance, 0, 1e6, "variance of errors");
    for (size_t way = 0; way < CBI_DIRECTIONS; way++) {
        cbi_archive_real(archive, &watch->worst[way], 0, 1e3, "largest error");
    }
    transfer_shifts(archive, watch->shifts);
    transfer_review(archive, &watch->review);
    cbi_archive_real(archive, &watch->unit.count, 0, 1e9, "count of rewards");
    cbi_archive_real(archive, &watch->unit.mean, -1e3, 1e3, "size of rewards");
    cbi_archive_real(archive, &watch->unit.spread, 0, 2e3, "size of rewards");
    cbi_archive_real(archive, &watch->unit.odd.sum, -1e6, 1e6, "evidence of change");
    cbi_archive_u64(archive, &watch->unit.odd.onset);
    cbi_archive_real(archive, &watch->drift.error, -1e3, 1e3, "level of errors");
    cbi_archive_real(archive, &watch->drift.forecast, -1e10, 1e10, "level of forecasts");
    cbi_archive_real(archive, &watch->drift.squared_forecast, 0, 1e20, "size of forecasts");
    cbi_archive_real(archive, &watch->drift.evidence.sum, 0, 1e6, "evidence of change");
    cbi_archive_u64(archive, &watch->drift.evidence.onset);
    size_t count = CBI_WATCHED_ACTIONS;
    while (count > 0 && watch->actions[count - 1].key == 0) {
        count--;
    }
    count = cbi_max(count, 1);
    cbi_archive_size(archive, &count, CBI_WATCHED_ACTIONS, "count of watched actions");
    for (size_t i = 0; i < count; i++) {
        cbi_archive_u64(archive, &watch->actions[i].key);
        transfer_shifts(archive, watch->actions[i].shifts);
    }
    cbi_archive_u64(archive, &watch->suspect);
    cbi_archive_u64(archive, &watch->suspect_until);
    cbi_archive_u64(archive, &watch->held_until);
}
