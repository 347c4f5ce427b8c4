/* How a service's rounds end: by their rewards, by the host's word, or with their wait. */
#include "service/service.h"

static bool has_timeout(const cb_service *service) {
    return cbi_option_is_set(&service->options, CBI_OPT_TIMEOUT);
}

void cbi_service_renew_wait(cb_service *service) {
    service->wait = has_timeout(service) ? cbi_option_real(&service->options, CBI_OPT_TIMEOUT)
                                         : cbi_delays_wait(&service->settings.delays);
}

/* Rounds that took a stray time are given the true one, once the clock has come back. */
void cbi_service_tell_time(cb_service *service, double now, bool is_step) {
    cbi_clock *clock = &service->clock;
    cbi_ledger *ledger = &service->ledger;
    service->published_at = clock->is_set ? service->published_at : now;
    bool is_deadline = is_step && has_timeout(service);
    cbi_clock_event event = cbi_clock_tell(clock, now, service->wait, is_deadline);
    if (event == CBI_CLOCK_CAME_BACK) {
        event = cbi_clock_tell(clock, now, service->wait, is_deadline);
        for (uint64_t number = ledger->next;
             number > service->first_after_leap && number > ledger->oldest;) {
            cbi_ledger_at(ledger, --number)->time = clock->now;
        }
    }
    if (event == CBI_CLOCK_LEAPT) {
        service->first_after_leap = ledger->next;
    }
}

cbi_slot *cbi_service_find(const cb_service *service, const cbi_event *event, uint64_t *number) {
    cbi_straggler *straggler = cbi_stragglers_find(&service->stragglers, event);
    if (straggler) {
        *number = straggler->number;
        return &straggler->slot;
    }
    return cbi_ledger_find(&service->ledger, event, number);
}

/* Of an open round. It fails only for want of memory, and then changes nothing. */
static cb_status change(cb_service *service, cbi_slot *slot, cbi_change made) {
    cbi_changes *changes = &service->changes;
    if (made.number < service->taken) {
        cbi_change *items =
            cbi_grow(changes->items, &changes->capacity, changes->count + 1, sizeof made);
        if (!items) {
            return CB_ERROR_MEMORY;
        }
        changes->items = items;
        items[changes->count++] = made;
    }
    slot->outcome = (unsigned char)made.outcome;
    slot->reward = made.reward;
    service->waiting -= !cbi_is_open(made.outcome);
    if (made.number < service->progress.learned) {
        service->stragglers.has_closed |= !cbi_is_open(made.outcome);
        if (made.number >= service->ledger.oldest) {
            cbi_slot *own = cbi_ledger_at(&service->ledger, made.number);
            own->outcome = slot->outcome;
            own->reward = slot->reward;
        }
    }
    return CB_OK;
}

double cbi_service_missing_reward(const cb_service *service) {
    return cbi_option_is_set(&service->options, CBI_OPT_DEFAULT_REWARD)
               ? cbi_option_real(&service->options, CBI_OPT_DEFAULT_REWARD)
               : cbi_delays_missing_reward(&service->settings.delays);
}

static double wait_of(const cb_service *service, const cbi_slot *slot) {
    const cbi_delays *delays = &service->settings.delays;
    bool is_patient = !has_timeout(service) && delays->groups[slot->group].paid == 0 &&
                      service->waiting < CBI_MOST_PATIENT_ROUNDS;
    return is_patient ? cbi_delays_first_wait(delays, service->wait) : service->wait;
}

static cbi_witness *witness_of(const cb_service *service, uint64_t key) {
    return &service->witnesses[(key >> 32) % CBI_WITNESSES];
}

bool cbi_service_stays_open(cb_service *service, cbi_slot *slot, uint64_t number) {
    if (!cbi_is_open(slot->outcome)) {
        return false;
    }
    if (cbi_clock_age(&service->clock, slot->time) < wait_of(service, slot)) {
        return true;
    }
    bool is_silent = slot->outcome == CBI_WAITING;
    cbi_change end = is_silent
                         ? (cbi_change){number, cbi_service_missing_reward(service), CBI_EXPIRED}
                         : (cbi_change){number, slot->reward, CBI_REWARDED};
    if (change(service, slot, end) != CB_OK) {
        return true;
    }
    service->tallies.expired += is_silent;
    uint64_t stride = 1 + service->waiting / CBI_WITNESSES_A_WAIT;
    if (service->witnesses && slot->key % stride == 0) {
        *witness_of(service, slot->key) = (cbi_witness){slot->key, slot->time, (double)stride};
    }
    return false;
}

typedef enum verdict { OPEN, UNKNOWN, REPEATED, TOO_LATE, CANCELLED } verdict;

/* A learned wait is no promise to the host, so only the learner ends a round by it. */
static verdict look_up(cb_service *service, const cbi_event *event, cbi_slot **found,
                       uint64_t *number) {
    cbi_slot *slot = *found = cbi_service_find(service, event, number);
    if (!slot) {
        return UNKNOWN;
    }
    bool takes_one = cbi_option_integer(&service->options, CBI_OPT_REWARDS) == CBI_REWARDS_FIRST;
    bool is_open = has_timeout(service) ? cbi_service_stays_open(service, slot, *number)
                                        : cbi_is_open(slot->outcome);
    bool is_paid = slot->outcome == CBI_REWARDED || slot->outcome == CBI_PARTLY_REWARDED;
    return slot->outcome == CBI_CANCELLED ? CANCELLED
           : takes_one && is_paid         ? REPEATED
           : is_open                      ? OPEN
                                          : TOO_LATE;
}

static cb_status refuse(verdict found, const char *id) {
    switch (found) {
    case UNKNOWN:
        return CBI_FAIL(CB_ERROR_UNKNOWN_ID, "no recent round has the id \"%s\"", id);
    case REPEATED:
        return CBI_FAIL(CB_ERROR_REPEATED_ID, "the round \"%s\" has its reward already", id);
    case CANCELLED:
        return CBI_FAIL(CB_ERROR_EXPIRED_ID, "the round \"%s\" was cancelled", id);
    default:
        return CBI_FAIL(CB_ERROR_EXPIRED_ID, "the round \"%s\" has timed out", id);
    }
}

static cb_status take_reward(cb_service *service, cbi_slot *slot, uint64_t number, double reward) {
    uint64_t rule = cbi_option_integer(&service->options, CBI_OPT_REWARDS);
    bool is_first = slot->outcome == CBI_WAITING;
    double before = is_first ? 0 : slot->reward;
    double total = rule == CBI_REWARDS_SUM                ? before + reward
                   : rule == CBI_REWARDS_MAX && !is_first ? fmax(before, reward)
                                                          : reward;
    CBI_TRY(cbi_check_value("the sum of the round's rewards", total));
    CBI_TRY(change(service, slot,
                   (cbi_change){number, total,
                                rule == CBI_REWARDS_FIRST ? CBI_REWARDED : CBI_PARTLY_REWARDED}));
    cbi_delays *delays = &service->settings.delays;
    cbi_delays_hear(delays, slot->group, cbi_clock_age(&service->clock, slot->time), total,
                    rule == CBI_REWARDS_FIRST ? 1 : fabs(total - before));
    delays->groups[slot->group].paid += is_first;
    service->tallies.rewarded += is_first;
    service->tallies.rewards++;
    return CB_OK;
}

/* A reward that comes too late still lengthens the wait of the rounds after it. */
static verdict hear_late(cb_service *service, const cbi_event *event, const cbi_slot *slot) {
    cbi_witness known = {.time = slot ? slot->time : 0, .stands_for = slot != NULL};
    cbi_witness *witness = service->witnesses ? witness_of(service, event->digest.low) : NULL;
    if (!slot && witness && witness->key == event->digest.low) {
        known = *witness;
    }
    if (known.stands_for == 0) {
        return UNKNOWN;
    }
    cbi_delays_hear_late(&service->settings.delays, cbi_clock_age(&service->clock, known.time),
                         known.stands_for);
    service->tallies.late++;
    return TOO_LATE;
}

cb_status cb_service_reward(cb_service *service, const char *id, double reward) {
    CBI_TRY(cbi_service_enter(service));
    CBI_TRY(cbi_check_value("reward", reward));
    cbi_event event;
    CBI_TRY(cbi_event_of(id, &event));
    cbi_slot *slot = NULL;
    uint64_t number = 0;
    pthread_mutex_lock(&service->serving);
    verdict found = look_up(service, &event, &slot, &number);
    cb_status status = found == OPEN ? take_reward(service, slot, number, reward) : CB_OK;
    found = found == UNKNOWN || found == TOO_LATE ? hear_late(service, &event, slot) : found;
    pthread_mutex_unlock(&service->serving);
    return found == OPEN ? status : refuse(found, id);
}

cb_status cb_service_set_outcome(cb_service *service, const char *id, const char *outcome,
                                 double value) {
    CBI_TRY(cbi_service_enter(service));
    CBI_TRY(cbi_check_outcome_name(outcome));
    CBI_TRY(cbi_check_value(outcome, value));
    cbi_event event;
    CBI_TRY(cbi_event_of(id, &event));
    cbi_slot *slot = NULL;
    uint64_t number = 0;
    size_t place = 0;
    pthread_mutex_lock(&service->serving);
    cb_status status = cbi_named_outcomes_place(&service->outcomes, outcome, &place);
    verdict found = status == CB_OK ? look_up(service, &event, &slot, &number) : OPEN;
    if (status == CB_OK && found == OPEN) {
        status = cbi_named_outcomes_put(&service->outcomes, number, place, value,
                                        service->journal != NULL);
    }
    pthread_mutex_unlock(&service->serving);
    return found == OPEN ? status : refuse(found, id);
}

cb_status cb_service_cancel(cb_service *service, const char *id) {
    CBI_TRY(cbi_service_enter(service));
    cbi_event event;
    CBI_TRY(cbi_event_of(id, &event));
    cbi_slot *slot = NULL;
    uint64_t number = 0;
    pthread_mutex_lock(&service->serving);
    verdict found = look_up(service, &event, &slot, &number);
    cb_status status =
        found == OPEN ? change(service, slot, (cbi_change){number, 0, CBI_CANCELLED}) : CB_OK;
    if (found == OPEN && status == CB_OK) {
        double *chosen = &service->settings.delays.groups[slot->group].chosen;
        *chosen = fmax(*chosen - 1, 0);
        service->tallies.cancelled++;
    }
    pthread_mutex_unlock(&service->serving);
    return found == OPEN ? status : refuse(found, id);
}
