/* A service's choices. */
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
        if (cbi_service_find(service, &arrivals[i].event, &number)) {
            return arrivals[i].event.id;
        }
    }
    return NULL;
}

/* On success the caller is one of the predictor's readers. *checked receives the number of the
 * first round whose id was not compared. */
static cb_status begin(cb_service *service, const cbi_arrival *arrivals, size_t count,
                       cbi_published **published, uint64_t *checked) {
    pthread_mutex_lock(&service->serving);
    const char *repeat = find_repeat(service, arrivals, count);
    *published = service->published;
    *checked = service->ledger.next;
    atomic_fetch_add_explicit(&service->published->readers, !repeat, memory_order_relaxed);
    pthread_mutex_unlock(&service->serving);
    return repeat ? refuse_repeat(repeat) : CB_OK;
}

static double keep_chance(const cb_service *service) {
    double chance = cbi_rounds_keep_chance(&service->rounds);
    double open = (double)(service->rounds.next - service->progress.learned);
    double most = (double)service->ledger.most, room = CBI_LAST_OPEN_PART * (most - open);
    return cbi_clamp(room < most ? chance * room / most : chance, 1 / CB_MAX_WEIGHT, 1);
}

/* A slate is kept whole and in one run, or not at all. */
static bool add(cb_service *service, const cbi_arrival *arrivals, size_t count, cbi_digest offer,
                double draw) {
    double chance = keep_chance(service);
    if (draw >= chance || !cbi_ledger_reserve(&service->ledger, count) ||
        !cbi_rounds_add(&service->rounds, arrivals, count, cbi_clamp(1 / chance, 1, CB_MAX_WEIGHT),
                        offer)) {
        return false;
    }
    for (const cbi_arrival *each = arrivals; each < arrivals + count; each++) {
        cbi_ledger_add(&service->ledger,
                       cbi_slot_of(&each->event, each->group, service->clock.now));
        service->settings.delays.groups[each->group].chosen++;
    }
    service->waiting += count;
    return true;
}

/* A round that cannot be kept is still served, so only another thread's use of an id fails here. */
static cb_status keep(cb_service *service, cbi_arrival *arrivals, double now,
                      const cbi_choice *choice, double draw) {
    unsigned char stack[STACK_BYTES];
    size_t size = 0, count = choice->count;
    for (size_t i = 0; i < count; i++) {
        size += cbi_pack_bound(choice->decisions[i]);
    }
    unsigned char *bytes = size <= sizeof stack ? stack : cbi_allocate(size, 1);
    for (size_t i = 0, used = 0; bytes && i < count; used += arrivals[i++].round.size) {
        arrivals[i].round = cbi_pack(choice->decisions[i], bytes + used);
        arrivals[i].group =
            cbi_delay_group_of(choice->decisions[i], choice->published->policy->space);
    }
    const cbi_snapshot *apart = bytes ? arrivals->round.offer : NULL;
    cbi_digest offer = apart ? cbi_offer_digest(apart) : (cbi_digest){0};
    pthread_mutex_lock(&service->serving);
    const char *repeat =
        choice->checked == service->ledger.next ? NULL : find_repeat(service, arrivals, count);
    if (!repeat) {
        if (!cbi_clock_runs_on(&service->clock, now, service->wait)) {
            cbi_service_tell_time(service, now, false);
        }
        bool kept = bytes && add(service, arrivals, count, offer, draw);
        service->rounds.served += count;
        service->tallies.rounds += (double)count;
        service->tallies.dropped += kept ? 0 : (double)count;
        service->tallies.held_out += choice->decisions[0]->round.is_held_out ? (double)count : 0;
    }
    pthread_mutex_unlock(&service->serving);
    if (bytes != stack) {
        free(bytes);
    }
    return repeat ? refuse_repeat(repeat) : CB_OK;
}

/* The service's own draws follow from the id, so threads share no counter. */
static cb_status choose_and_keep(cb_service *service, cbi_arrival *arrivals, double now,
                                 const cbi_choice *choice, bool is_slate) {
    cb_policy *policy = choice->published->policy;
    CBI_TRY(service->holdout > 0 ? cbi_check_baselines(choice) : CB_OK);
    CBI_TRY(is_slate ? cb_policy_choose_top(policy, choice->context, choice->context_dim,
                                            choice->decisions, choice->count)
                     : cb_policy_choose(policy, choice->context, choice->context_dim,
                                        choice->decisions[0]));
    cbi_random random = {choice->published->seed ^ arrivals->event.digest.high};
    bool mixes = service->holdout > 0 || service->shape.kind == CB_SPACE_PRICE;
    CBI_TRY(mixes ? cbi_mix_choice(choice, service->holdout, &random) : CB_OK);
    return keep(service, arrivals, now, choice, cbi_random_uniform(&random));
}

static cb_status serve(cb_service *service, cbi_arrival *arrivals, double now, cbi_choice choice,
                       bool is_slate) {
    cbi_published *published;
    CBI_TRY(begin(service, arrivals, choice.count, &published, &choice.checked));
    choice.published = published;
    cb_status status = choose_and_keep(service, arrivals, now, &choice, is_slate);
    atomic_fetch_sub_explicit(&published->readers, 1, memory_order_release);
    return status;
}

cb_status cb_service_choose(cb_service *service, const char *id, double now, const double *context,
                            size_t context_dim, cb_decision *decision) {
    CBI_TRY(cbi_service_enter(service));
    CBI_TRY(cbi_check_value("now", now));
    cbi_arrival arrival;
    CBI_TRY(cbi_event_of(id, &arrival.event));
    return serve(service, &arrival, now, (cbi_choice){NULL, context, context_dim, &decision, 1, 0},
                 false);
}

cb_status cb_service_choose_top(cb_service *service, const char *const *ids, double now,
                                const double *context, size_t context_dim,
                                cb_decision *const *decisions, size_t count) {
    CBI_TRY(cbi_service_enter(service));
    CBI_REQUIRE(ids);
    CBI_REQUIRE(decisions);
    CBI_TRY(cbi_check_value("now", now));
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_SLATE));
    cbi_arrival arrivals[CB_MAX_SLATE];
    arrivals->event = (cbi_event){0}; /* clang-tidy cannot see that count is at least 1 */
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_event_of(ids[i], &arrivals[i].event));
        for (size_t j = 0; j < i; j++) {
            CBI_TRY(cbi_digest_equals(arrivals[i].event.digest, arrivals[j].event.digest)
                        ? refuse_repeat(ids[i])
                        : CB_OK);
        }
    }
    return serve(service, arrivals, now,
                 (cbi_choice){NULL, context, context_dim, decisions, count, 0}, true);
}
