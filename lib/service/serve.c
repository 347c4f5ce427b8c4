/* The calls of a service that a request waits for: choosing, rewarding and counting. */
#include <stdlib.h>

#include "core/names.h"
#include "service/service.h"

/* A packed round of up to this many bytes needs no allocation. */
enum { STACK_BYTES = 8192 };

static cb_status refuse_repeat(const char *id) {
    return CBI_FAIL(CB_ERROR_REPEATED_ID, "the id \"%s\" has been chosen for already", id);
}

/* Checks the ids and tells the time. On success the caller is one of the predictor's readers. */
static cb_status begin(cb_service *service, const cbi_event *events, size_t count, double now,
                       cbi_published **published) {
    uint64_t number;
    size_t fresh = 0;
    pthread_mutex_lock(&service->serving);
    while (fresh < count && !cbi_rounds_find(&service->rounds, &events[fresh], &number)) {
        fresh++;
    }
    if (fresh == count) {
        cbi_service_tell_time(service, now);
        *published = service->published;
        atomic_fetch_add_explicit(&service->published->readers, 1, memory_order_relaxed);
    }
    pthread_mutex_unlock(&service->serving);
    return fresh == count ? CB_OK : refuse_repeat(events[fresh].id);
}

/* A round that cannot be kept is still served, so only another thread's use of the id fails here.
 */
static cb_status keep(cb_service *service, const cbi_event *event, double now,
                      const cb_decision *decision, cbi_digest offer) {
    unsigned char stack[STACK_BYTES];
    size_t size = cbi_pack(decision, NULL).size;
    unsigned char *bytes = size <= sizeof stack ? stack : cbi_allocate(size, 1);
    cbi_packed round = cbi_pack(decision, bytes);
    uint64_t number;
    pthread_mutex_lock(&service->serving);
    bool repeated = cbi_rounds_find(&service->rounds, event, &number);
    if (!repeated) {
        bool kept = bytes && cbi_rounds_add(&service->rounds, event, now, round, offer);
        service->tallies.rounds++;
        service->tallies.dropped += !kept;
        service->waiting += kept;
    }
    pthread_mutex_unlock(&service->serving);
    if (bytes != stack) {
        free(bytes);
    }
    return repeated ? refuse_repeat(event->id) : CB_OK;
}

static cb_status finish(cb_service *service, cbi_published *published, cb_status status,
                        const cbi_event *events, double now, cb_decision *const *decisions,
                        size_t count) {
    atomic_fetch_sub_explicit(&published->readers, 1, memory_order_release);
    CBI_TRY(status);
    cbi_digest offer = cbi_offer_digest(cbi_offer_apart(decisions[0]));
    for (size_t i = 0; i < count && status == CB_OK; i++) {
        status = keep(service, &events[i], now, decisions[i], offer);
    }
    return status;
}

cb_status cb_service_choose(cb_service *service, const char *id, double now, const double *context,
                            size_t context_dim, cb_decision *decision) {
    CBI_REQUIRE(service);
    CBI_TRY(cbi_check_value("now", now));
    cbi_event event;
    cbi_published *published;
    CBI_TRY(cbi_event_of(id, &event));
    CBI_TRY(begin(service, &event, 1, now, &published));
    cb_status status = cb_policy_choose(published->policy, context, context_dim, decision);
    return finish(service, published, status, &event, now, &decision, 1);
}

cb_status cb_service_choose_top(cb_service *service, const char *const *ids, double now,
                                const double *context, size_t context_dim,
                                cb_decision *const *decisions, size_t count) {
    CBI_REQUIRE(service);
    CBI_REQUIRE(ids);
    CBI_TRY(cbi_check_value("now", now));
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_SLATE));
    cbi_event events[CB_MAX_SLATE];
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_event_of(ids[i], &events[i]));
        for (size_t j = 0; j < i; j++) {
            CBI_TRY(cbi_digest_equals(events[i].digest, events[j].digest) ? refuse_repeat(ids[i])
                                                                          : CB_OK);
        }
    }
    cbi_published *published;
    CBI_TRY(begin(service, events, count, now, &published));
    cb_status status =
        cb_policy_choose_top(published->policy, context, context_dim, decisions, count);
    return finish(service, published, status, events, now, decisions, count);
}

static void settle(cb_service *service, uint64_t number, cbi_outcome outcome, double reward) {
    cbi_rounds_settle(&service->rounds, number, outcome, reward);
    service->waiting--;
    service->tallies.rewarded += outcome == CBI_REWARDED;
    service->tallies.expired += outcome == CBI_EXPIRED;
    service->tallies.reward_sum += reward;
}

cb_status cb_service_reward(cb_service *service, const char *id, double reward) {
    CBI_REQUIRE(service);
    CBI_TRY(cbi_check_value("reward", reward));
    cbi_event event;
    CBI_TRY(cbi_event_of(id, &event));
    uint64_t number = 0;
    pthread_mutex_lock(&service->serving);
    bool known = cbi_rounds_find(&service->rounds, &event, &number);
    cbi_outcome before = known ? cbi_service_outcome(service, number) : CBI_EXPIRED;
    if (before == CBI_WAITING) {
        settle(service, number, CBI_REWARDED, reward);
    }
    pthread_mutex_unlock(&service->serving);
    if (!known) {
        return CBI_FAIL(CB_ERROR_UNKNOWN_ID, "no recent round has the id \"%s\"", id);
    }
    if (before == CBI_EXPIRED) {
        return CBI_FAIL(CB_ERROR_EXPIRED_ID,
                        "the round \"%s\" has timed out, and got the default reward", id);
    }
    return before == CBI_REWARDED
               ? CBI_FAIL(CB_ERROR_REPEATED_ID, "the round \"%s\" has its reward already", id)
               : CB_OK;
}

cbi_outcome cbi_service_outcome(cb_service *service, uint64_t number) {
    const cbi_slot *slot = cbi_rounds_at(&service->rounds, number);
    /* A clock that has jumped back also ends the wait, so that none lasts for ever. */
    if (cbi_slot_outcome(slot) == CBI_WAITING && service->knows_time &&
        fabs(service->now - slot->time) >= service->timeout) {
        settle(service, number, CBI_EXPIRED,
               cbi_option_real(&service->options, CBI_OPT_DEFAULT_REWARD));
    }
    return cbi_slot_outcome(slot);
}

void cbi_service_tell_time(cb_service *service, double now) {
    service->published_at = service->knows_time ? service->published_at : now;
    service->now = now;
    service->knows_time = true;
}

static const char *const counter_names[] = {"rounds",  "rewarded",      "expired",     "dropped",
                                            "refused", "failures",      "mean_reward", "waiting",
                                            "lag",     "predictor_age", "floor",       "memory"};

#define COUNTER_COUNT (sizeof counter_names / sizeof counter_names[0])

const char *cb_service_counter_name(size_t index) {
    return index < COUNTER_COUNT ? counter_names[index] : NULL;
}

cb_status cb_service_counter(cb_service *service, const char *name, double *value) {
    CBI_REQUIRE(service);
    CBI_REQUIRE(name);
    CBI_REQUIRE(value);
    pthread_mutex_lock(&service->serving);
    const cbi_tallies *tallies = &service->tallies;
    const double values[COUNTER_COUNT] = {
        tallies->rounds,
        tallies->rewarded,
        tallies->expired,
        tallies->dropped,
        tallies->refused,
        tallies->failures,
        tallies->reward_sum / fmax(tallies->rewarded + tallies->expired, 1),
        (double)service->waiting,
        (double)(service->rounds.next - service->learned - service->waiting),
        service->now - service->published_at,
        cbi_option_real(&service->published->policy->options, CBI_OPT_FLOOR),
        (double)(cbi_rounds_memory(&service->rounds) + service->model_memory)};
    pthread_mutex_unlock(&service->serving);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (strcmp(name, counter_names[i]) == 0) {
            *value = values[i];
            return CB_OK;
        }
    }
    char names[256];
    return CBI_FAIL(CB_ERROR_ARGUMENT, "unknown counter \"%.64s\"; there are %s", name,
                    cbi_list_names(cb_service_counter_name, names, sizeof names));
}
