/* The calls of a service that a request waits for: choosing and rewarding. */
#include <stdlib.h>

#include "service/service.h"

/* Packed rounds of up to this many bytes need no allocation. */
enum { STACK_BYTES = 8192 };

static cb_status refuse_repeat(const char *id) {
    return CBI_FAIL(CB_ERROR_REPEATED_ID, "the id \"%s\" has been chosen for already", id);
}

/* The first of the ids that is known, or NULL. */
static const char *find_repeat(const cb_service *service, const cbi_arrival *arrivals,
                               size_t count) {
    uint64_t number;
    for (size_t i = 0; i < count; i++) {
        if (cbi_rounds_find(&service->rounds, &arrivals[i].event, &number)) {
            return arrivals[i].event.id;
        }
    }
    return NULL;
}

/* On success the caller is one of the predictor's readers. */
static cb_status begin(cb_service *service, const cbi_arrival *arrivals, size_t count,
                       cbi_published **published) {
    pthread_mutex_lock(&service->serving);
    const char *repeat = find_repeat(service, arrivals, count);
    *published = service->published;
    atomic_fetch_add_explicit(&service->published->readers, !repeat, memory_order_relaxed);
    pthread_mutex_unlock(&service->serving);
    return repeat ? refuse_repeat(repeat) : CB_OK;
}

/* A slate is kept whole and in one run, or not at all. One that cannot be kept is still served, so
 * only another thread's use of an id fails here. */
static cb_status keep(cb_service *service, cbi_arrival *arrivals, double now,
                      cb_decision *const *decisions, size_t count) {
    unsigned char stack[STACK_BYTES];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += cbi_pack(decisions[i], NULL).size;
    }
    unsigned char *bytes = size <= sizeof stack ? stack : cbi_allocate(size, 1);
    for (size_t i = 0, used = 0; bytes && i < count; used += arrivals[i++].round.size) {
        arrivals[i].round = cbi_pack(decisions[i], bytes + used);
    }
    cbi_digest offer = cbi_offer_digest(cbi_offer_apart(decisions[0]));
    pthread_mutex_lock(&service->serving);
    const char *repeat = find_repeat(service, arrivals, count);
    if (!repeat) {
        cbi_service_tell_time(service, now);
        bool kept =
            bytes && cbi_rounds_add(&service->rounds, arrivals, count, service->clock.now, offer);
        service->tallies.rounds += (double)count;
        service->tallies.dropped += kept ? 0 : (double)count;
        service->waiting += kept ? count : 0;
    }
    pthread_mutex_unlock(&service->serving);
    if (bytes != stack) {
        free(bytes);
    }
    return repeat ? refuse_repeat(repeat) : CB_OK;
}

static void leave(cbi_published *published) {
    atomic_fetch_sub_explicit(&published->readers, 1, memory_order_release);
}

cb_status cb_service_choose(cb_service *service, const char *id, double now, const double *context,
                            size_t context_dim, cb_decision *decision) {
    CBI_REQUIRE(service);
    CBI_TRY(cbi_check_value("now", now));
    cbi_arrival arrival;
    cbi_published *published;
    CBI_TRY(cbi_event_of(id, &arrival.event));
    CBI_TRY(begin(service, &arrival, 1, &published));
    cb_status status = cb_policy_choose(published->policy, context, context_dim, decision);
    leave(published);
    return status == CB_OK ? keep(service, &arrival, now, &decision, 1) : status;
}

cb_status cb_service_choose_top(cb_service *service, const char *const *ids, double now,
                                const double *context, size_t context_dim,
                                cb_decision *const *decisions, size_t count) {
    CBI_REQUIRE(service);
    CBI_REQUIRE(ids);
    CBI_TRY(cbi_check_value("now", now));
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_SLATE));
    cbi_arrival arrivals[CB_MAX_SLATE];
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_event_of(ids[i], &arrivals[i].event));
        for (size_t j = 0; j < i; j++) {
            CBI_TRY(cbi_digest_equals(arrivals[i].event.digest, arrivals[j].event.digest)
                        ? refuse_repeat(ids[i])
                        : CB_OK);
        }
    }
    cbi_published *published;
    CBI_TRY(begin(service, arrivals, count, &published));
    cb_status status =
        cb_policy_choose_top(published->policy, context, context_dim, decisions, count);
    leave(published);
    return status == CB_OK ? keep(service, arrivals, now, decisions, count) : status;
}

static void settle(cb_service *service, uint64_t number, cbi_outcome outcome, double reward) {
    cbi_rounds_settle(&service->rounds, number, outcome, reward);
    service->waiting--;
    service->tallies.rewarded += outcome == CBI_REWARDED;
    service->tallies.expired += outcome == CBI_EXPIRED;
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
    if (cbi_slot_outcome(slot) == CBI_WAITING &&
        cbi_clock_has_passed(&service->clock, slot->time)) {
        settle(service, number, CBI_EXPIRED,
               cbi_option_real(&service->options, CBI_OPT_DEFAULT_REWARD));
    }
    return cbi_slot_outcome(slot);
}

void cbi_service_tell_time(cb_service *service, double now) {
    service->published_at = service->clock.is_set ? service->published_at : now;
    cbi_clock_tell(&service->clock, now);
}
