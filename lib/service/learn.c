/* The learner of a service.
 *
 * It takes rounds in the order that they were chosen, and stops at the first that waits. A click
 * therefore never reaches the model before the silences of the rounds around it, however much
 * sooner it came, and one number says which rounds a checkpoint holds. */
#include "service/service.h"

/* With clock=host, a round is as old as its choice, however late it is learned. */
static cb_status follow_clock(cb_service *service, double time) {
    double elapsed = time - service->policy_time;
    if (elapsed > 0 &&
        cbi_option_integer(&service->policy->options, CBI_OPT_CLOCK) == CBI_CLOCK_HOST) {
        CBI_TRY(cb_policy_advance_clock(service->policy, fmin(elapsed, CB_MAX_MAGNITUDE)));
    }
    service->policy_time = time;
    return CB_OK;
}

/* A round that the policy refuses would be refused for ever, so it is counted and passed over. */
static cb_status learn_round(cb_service *service, const cbi_slot *slot, bool *refused) {
    cb_status status =
        cbi_unpack(cbi_slot_round(&service->rounds, slot), service->decision, &(size_t){0});
    status = status == CB_OK ? follow_clock(service, slot->time) : status;
    status = status == CB_OK ? cb_policy_learn(service->policy, service->decision, slot->reward)
                             : status;
    *refused = status != CB_OK;
    if (status == CB_ERROR_MEMORY) {
        return status;
    }
    const cbi_round *round = &service->decision->round;
    size_t offered = round->offer ? round->offer->count : service->policy->space->live_count;
    if (status == CB_OK && offered > round->position && round->probability > 0) {
        cbi_floor_observe(&service->floor, slot->reward,
                          1 / ((double)(offered - round->position) * round->probability));
    }
    service->unpublished++;
    size_t offer = slot->offer && slot->offer_age == 0 ? slot->offer->size * sizeof(uint64_t) : 0;
    service->bytes_since += slot->id_length + slot->size + offer + CBI_ROW_OVERHEAD;
    return CB_OK;
}

/* Takes the lock once for many rounds, so that requests seldom find it held. Returns how many
 * follow the learned ones with no wait among them, up to `most`. */
static size_t pass_learned(cb_service *service, size_t learned, size_t refused, size_t most) {
    size_t ready = 0;
    pthread_mutex_lock(&service->serving);
    for (size_t i = 0; i < learned; i++) {
        service->tallies.reward_sum += cbi_rounds_at(&service->rounds, service->learned++)->reward;
    }
    service->tallies.learned += (double)learned;
    service->tallies.refused += (double)refused;
    while (ready < cbi_min(most, CBI_ROUNDS_A_LOOK) &&
           service->learned + ready < service->rounds.next &&
           cbi_service_outcome(service, service->learned + ready) != CBI_WAITING) {
        ready++;
    }
    pthread_mutex_unlock(&service->serving);
    return ready;
}

cb_status cbi_service_learn(cb_service *service, size_t most) {
    cb_status status = CB_OK;
    for (size_t ready = pass_learned(service, 0, 0, most); ready > 0;) {
        size_t done = 0, refusals = 0;
        while (done < ready && status == CB_OK) {
            bool refused = false;
            status = learn_round(service, cbi_rounds_at(&service->rounds, service->learned + done),
                                 &refused);
            done += status == CB_OK;
            refusals += status == CB_OK && refused;
        }
        most = status == CB_OK ? most - done : 0;
        ready = pass_learned(service, done, refusals, most);
    }
    return status == CB_OK && cb_policy_refit_due(service->policy)
               ? cb_policy_refit(service->policy)
               : status;
}

cb_status cbi_service_record(cb_service *service, cb_status status) {
    bool due = service->bytes_since >= cbi_max(service->checkpoint_size, CBI_LEAST_CHECKPOINT_GAP);
    /* Neither a failure to learn nor a checkpoint that cannot be written may hold the rounds up. */
    CBI_TRY(cbi_service_write(service, false, NULL));
    return status == CB_OK && due ? cbi_service_write(service, false, service->policy) : status;
}

cb_status cbi_service_note(cb_service *service, cb_status status) {
    if (status != CB_OK) {
        pthread_mutex_lock(&service->serving);
        service->tallies.failures++;
        pthread_mutex_unlock(&service->serving);
    }
    return status;
}

cb_status cb_service_step(cb_service *service, double now) {
    CBI_REQUIRE(service);
    CBI_TRY(cbi_check_value("now", now));
    cbi_service_lock_learning(service);
    pthread_mutex_lock(&service->serving);
    cbi_service_tell_time(service, now);
    size_t backlog = (size_t)(service->rounds.next - service->learned);
    pthread_mutex_unlock(&service->serving);
    cb_status status = cbi_service_learn(service, backlog);
    if (status == CB_OK && service->unpublished > 0) {
        status = cbi_service_publish(service);
    }
    status = cbi_service_record(service, status);
    pthread_mutex_unlock(&service->learning);
    return cbi_service_note(service, status);
}
