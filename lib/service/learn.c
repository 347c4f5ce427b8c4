/* The learner of a service. Its policy learns each round once, when that has ended.
 *
 * It takes rounds in the order that they were chosen, and stops at one that is open. A click
 * therefore never reaches the model before the silences of the rounds around it, however much
 * sooner it came. Where nearly all rounds have ended, leaving out the few others bends nothing, so
 * it sets those aside and goes on. */
#include "service/service.h"

/* What some rounds have changed beside the policy. It is put in place under one hold of the lock.
 */
typedef struct lessons {
    cbi_progress progress;
    double learned, reward_sum, refused, damaged;
    double latest_time; /* that the clock vouches for */
} lessons;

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

static void note_round(cb_service *service, double reward, lessons *made) {
    const cbi_round *round = &service->decision->round;
    double uniform = cbi_uniform_chance(service->decision, service->policy->space);
    if (uniform > 0 && round->probability > 0) {
        cbi_floor_observe(&made->progress.floor, reward, uniform / round->probability);
    }
    cbi_lift_add(&made->progress.lift, round, reward);
    made->learned += cbi_round_weight(round);
    made->reward_sum += cbi_round_weight(round) * reward;
}

/* A round that is damaged, or that the policy refuses, would be so for ever. It is counted and
 * passed over. The sample is blind to rewards, so an algorithm that takes no weights may do without
 * them. */
static cb_status learn_round(cb_service *service, uint64_t number, const cbi_slot *slot,
                             const cbi_straggler *straggler, lessons *made) {
    size_t size = CBI_ROW_OVERHEAD;
    if (slot->outcome == CBI_CANCELLED) {
        service->bytes_since += size;
        return CB_OK;
    }
    cb_status status = cbi_service_fetch(service, number, straggler, &size);
    status = status == CB_OK ? cbi_service_recall_outcomes(service, number) : status;
    if (status != CB_OK) {
        made->damaged += status == CB_ERROR_FORMAT;
        return status == CB_ERROR_FORMAT ? CB_OK : status;
    }
    cbi_round *round = &service->decision->round;
    double weight = round->weight;
    round->weight = cbi_policy_algorithm(service->policy)->weighs_rounds ? weight : 0;
    status = straggler ? CB_OK : follow_clock(service, fmin(slot->time, made->latest_time));
    status = status == CB_OK ? cb_policy_learn(service->policy, service->decision, slot->reward)
                             : status;
    round->weight = weight;
    if (status == CB_ERROR_MEMORY) {
        return status;
    }
    made->refused += status != CB_OK && !round->is_held_out;
    note_round(service, slot->reward, made);
    service->unpublished++;
    service->bytes_since += size;
    return CB_OK;
}

/* Under `serving`. */
static lessons begin_lessons(const cb_service *service) {
    return (lessons){service->progress, .latest_time = service->clock.confirmed};
}

static void put_in_place(cb_service *service, const lessons *made) {
    service->progress = made->progress;
    service->tallies.learned += made->learned;
    service->tallies.reward_sum += made->reward_sum;
    service->tallies.refused += made->refused;
    service->tallies.damaged += made->damaged;
}

static void forget_outcomes(cb_service *service, uint64_t number) {
    if (service->outcomes.name_count > 0) {
        cbi_named_outcomes_forget(&service->outcomes, number);
    }
}

static void pass(cb_service *service, const cbi_slot *slot) {
    if (slot->outcome != CBI_CANCELLED) {
        cbi_delays_pass(&service->settings.delays, slot->group, (double)service->waiting);
    }
}

cb_status cbi_service_set_aside(cb_service *service, uint64_t number, const cbi_slot *slot) {
    cb_status status = cbi_service_fetch(service, number, NULL, &(size_t){0});
    CBI_TRY(status == CB_ERROR_FORMAT ? CB_OK : status);
    const cbi_rounds *rounds = &service->rounds;
    cbi_packed round =
        service->journal ? (cbi_packed){0} : cbi_held_packed(rounds, cbi_rounds_at(rounds, number));
    cbi_straggler *straggler = cbi_straggler_create(number, round.bytes ? &round : NULL);
    if (!straggler) {
        return CB_ERROR_MEMORY;
    }
    straggler->leverage = status == CB_OK ? cbi_lift_leverage(&service->decision->round) : 0;
    pthread_mutex_lock(&service->serving);
    straggler->slot = slot ? *slot : *cbi_ledger_at(&service->ledger, number);
    cbi_stragglers_add(&service->stragglers, straggler);
    if (!slot) {
        pass(service, &straggler->slot);
        service->progress.learned++;
    }
    pthread_mutex_unlock(&service->serving);
    return CB_OK;
}

/* The oldest is the first whose wait can end, or nearly so. */
static cb_status learn_stragglers(cb_service *service) {
    cbi_stragglers *all = &service->stragglers;
    cb_status status = CB_OK;
    pthread_mutex_lock(&service->serving);
    bool has_work =
        all->first && (!cbi_service_stays_open(service, &all->first->slot, all->first->number) ||
                       all->has_closed);
    all->has_closed = false;
    size_t looks = 0;
    for (cbi_straggler *earlier = NULL, *each = has_work ? all->first : NULL;
         each && status == CB_OK;) {
        cbi_straggler *later = each->later;
        bool is_open = cbi_service_stays_open(service, &each->slot, each->number);
        if (!is_open || ++looks % CBI_ROUNDS_A_LOOK == 0) {
            lessons made = begin_lessons(service);
            pthread_mutex_unlock(&service->serving);
            status = is_open ? CB_OK : learn_round(service, each->number, &each->slot, each, &made);
            pthread_mutex_lock(&service->serving);
            put_in_place(service, &made);
        }
        if (!is_open && status == CB_OK) {
            forget_outcomes(service, each->number);
            cbi_stragglers_remove(all, earlier, each);
            cbi_straggler_destroy(each);
        } else {
            earlier = each;
        }
        each = later;
    }
    all->has_closed |= status != CB_OK;
    pthread_mutex_unlock(&service->serving);
    return status;
}

/* Under `serving`, of the next round to learn, which is open. */
static bool is_straggler(const cb_service *service) {
    uint64_t first = service->progress.learned;
    size_t window = cbi_min((size_t)(service->ledger.next - first), CBI_STRAGGLER_WINDOW), open = 0;
    for (size_t i = 0; i < window && open * CBI_ROUNDS_A_STRAGGLER <= window; i++) {
        open += cbi_is_open(cbi_ledger_at(&service->ledger, first + i)->outcome);
    }
    size_t room =
        (size_t)cbi_option_integer(&service->options, CBI_OPT_MAX_WAITING) / CBI_STRAGGLER_PART;
    return window > 0 && open * CBI_ROUNDS_A_STRAGGLER <= window &&
           service->stragglers.count < CBI_MOST_STRAGGLERS && service->stragglers.bytes < room;
}

/* Takes the lock twice for many rounds, so that requests seldom find it held. *done receives how
 * many it has gone past, up to `most`. */
static cb_status learn_some(cb_service *service, size_t most, size_t *done) {
    cbi_slot ended[CBI_ROUNDS_A_LOOK];
    size_t ready = 0;
    pthread_mutex_lock(&service->serving);
    lessons made = begin_lessons(service);
    uint64_t first = made.progress.learned;
    for (; ready < cbi_min(most, CBI_ROUNDS_A_LOOK) && first + ready < service->ledger.next;
         ready++) {
        cbi_slot *slot = cbi_ledger_at(&service->ledger, first + ready);
        if (cbi_service_stays_open(service, slot, first + ready)) {
            break;
        }
        ended[ready] = *slot;
    }
    bool sets_aside = ready == 0 && is_straggler(service);
    pthread_mutex_unlock(&service->serving);
    *done = sets_aside;
    if (ready == 0) {
        return sets_aside ? cbi_service_set_aside(service, first, NULL) : CB_OK;
    }
    cb_status status = CB_OK;
    while (*done < ready && status == CB_OK) {
        status = learn_round(service, first + *done, &ended[*done], NULL, &made);
        *done += status == CB_OK;
    }
    made.progress.learned += *done;
    pthread_mutex_lock(&service->serving);
    put_in_place(service, &made);
    for (size_t i = 0; i < *done; i++) {
        pass(service, &ended[i]);
        forget_outcomes(service, first + i);
    }
    pthread_mutex_unlock(&service->serving);
    return status;
}

cb_status cbi_service_learn(cb_service *service, size_t most) {
    pthread_mutex_lock(&service->serving);
    cbi_service_renew_wait(service);
    pthread_mutex_unlock(&service->serving);
    CBI_TRY(cbi_service_inspect(service));
    CBI_TRY(learn_stragglers(service));
    for (size_t done = 1; most > 0 && done > 0; most -= done) {
        CBI_TRY(learn_some(service, most, &done));
    }
    return cb_policy_refit_due(service->policy) ? cb_policy_refit(service->policy) : CB_OK;
}

cb_status cbi_service_record(cb_service *service, cb_status status) {
    bool due = service->bytes_since >= cbi_max(service->checkpoint_size, CBI_LEAST_CHECKPOINT_GAP);
    /* Neither a failure to learn nor a checkpoint that cannot be written may hold the rounds up. */
    cb_status written = cbi_service_write(service, false, NULL, NULL);
    cbi_service_release(service);
    CBI_TRY(written);
    return status == CB_OK && due ? cbi_service_write(service, false, service->policy, NULL)
                                  : status;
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
    CBI_TRY(cbi_service_enter(service));
    CBI_TRY(cbi_check_value("now", now));
    cbi_service_lock_learning(service);
    pthread_mutex_lock(&service->serving);
    cbi_service_tell_time(service, now, true);
    size_t backlog = (size_t)(service->ledger.next - service->progress.learned);
    pthread_mutex_unlock(&service->serving);
    cb_status status = cbi_service_learn(service, backlog);
    status = status == CB_OK ? cbi_service_publish(service, 1) : status;
    status = cbi_service_record(service, status);
    pthread_mutex_unlock(&service->learning);
    return cbi_service_note(service, status);
}
