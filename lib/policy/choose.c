/* The driver's calls that choose. A decision changes only once its choice has succeeded. */
#include <stdlib.h>

#include "policy/floor.h"
#include "policy/policy.h"

/* The library narrows an offer in order to judge or to mix a policy, and the baseline may then be
 * gone through no fault of the host's. */
static void keep_baseline_if_offered(cbi_request *request) {
    if (request->baseline &&
        cbi_offer_find_baseline(&request->offer, request->baseline) == SIZE_MAX) {
        request->baseline = NULL;
    }
}

static cb_status add_host_knowledge(const cb_space *space, const cb_decision *decision,
                                    const cb_decision *offering, cbi_request *request) {
    const cbi_snapshot *known = offering->known.current;
    request->known = known && known->count > 0 ? known : NULL;
    request->baseline = decision->baseline.current;
    if (request->known && request->offer.count == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "known values are unsupported in a range of prices; "
                                              "offer a ladder with cb_decision_offer_actions");
    }
    CBI_TRY(request->known ? cbi_known_check_count(known, request->offer.arm_count) : CB_OK);
    if (offering->narrowed) {
        keep_baseline_if_offered(request);
    }
    return request->baseline ? cbi_offer_check_baseline(&request->offer, space, request->baseline)
                             : CB_OK;
}

/* The offer is that of `offering`: the decision itself, or one that is already checked. */
static cb_status open_request(const cb_policy *policy, const double *context, size_t context_dim,
                              cb_decision *decision, const cb_decision *offering,
                              cbi_request *request) {
    CBI_REQUIRE(policy);
    const cbi_shape *shape = &policy->space->shape;
    CBI_TRY(cbi_decision_check(decision, shape, "policy", false));
    CBI_TRY(cbi_decision_check_context(offering, context, context_dim));
    *request = (cbi_request){
        /* With no columns the host may pass NULL, which no algorithm should have to expect. */
        .context = shape->context_dim > 0 ? context : decision->staged,
        .record = shape->record_context ? cbi_snapshot_record(offering->record.current, 0) : NULL,
        .explore = true,
        .scratch = &decision->scratch,
        .chances = &decision->chances,
        .round = cbi_round_of_arm(SIZE_MAX),
        .action = decision->staged + shape->context_dim,
    };
    CBI_TRY(cbi_offer_resolve(offering, policy->space, &request->offer));
    if (!request->offer.fixed && cbi_option_integer(&policy->options, CBI_OPT_SHARING) == CBI_OFF) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "candidates given by their coordinates are unsupported with sharing=off");
    }
    CBI_TRY(add_host_knowledge(policy->space, decision, offering, request));
    CBI_TRY(request->known ? cbi_check_takes_outcomes(&policy->learner.predictor, request->known)
                           : CB_OK);
    cbi_zero(request->action + shape->action_dim, cbi_trace_length(shape));
    if (shape->kind == CB_SPACE_PRICE) {
        cbi_copy(request->action + 1, offering->payoff, CBI_PAYOFF_VALUES);
    }
    decision->is_cached = false;
    return CB_OK;
}

static void set_draw(const cb_policy *policy, uint64_t draw, cbi_request *request) {
    request->seed = policy->draw_seed;
    request->draw = draw;
    request->random = cbi_random_open(policy->draw_seed, CBI_STREAM_CHOOSE, draw);
}

static uint64_t take_draws(cb_policy *policy, size_t count) {
    return atomic_fetch_add_explicit(&policy->draws, count, memory_order_relaxed);
}

/* If another thread has drawn since, the draws stay spent: none may be used twice. */
static void return_draws(cb_policy *policy, uint64_t first, size_t count) {
    uint64_t expected = first + count;
    atomic_compare_exchange_strong(&policy->draws, &expected, first);
}

/* Turns the candidate into its arm and action, while the offer that it refers to still stands. */
static void name_candidate(const cb_policy *policy, cbi_request *request) {
    const cbi_offer *offer = &request->offer;
    size_t dim = policy->space->shape.action_dim;
    if (offer->count > 0) {
        request->round.arm = cbi_offer_arm(offer, request->candidate);
        request->round.fixed_arm = offer->fixed;
        cbi_copy(request->action, offer->points + request->round.arm * dim, dim);
    }
}

static void commit(const cb_policy *policy, cbi_request *request, cb_decision *decision,
                   const cb_decision *offering) {
    request->round.record = offering->record.current;
    request->round.offer = cbi_decision_offered(offering);
    request->round.known = request->known ? offering->known.current : NULL;
    cbi_decision_store(decision, request->round, request->context, request->action,
                       request->action + decision->shape.action_dim);
    cbi_decision_meet(decision, policy->space);
    decision->cached_at = policy->changes;
    decision->is_cached = request->cached;
}

static cb_status answer(const cb_policy *policy, cbi_request *requests, size_t count) {
    CBI_TRY(cbi_choose_with_floor(&policy->learner.predictor, requests, count));
    for (size_t i = 0; i < count; i++) {
        name_candidate(policy, &requests[i]);
    }
    return CB_OK;
}

cb_status cb_policy_choose(cb_policy *policy, const double *context, size_t context_dim,
                           cb_decision *decision) {
    cbi_request request;
    CBI_TRY(open_request(policy, context, context_dim, decision, decision, &request));
    set_draw(policy, take_draws(policy, 1), &request);
    cb_status status = answer(policy, &request, 1);
    if (status == CB_OK) {
        commit(policy, &request, decision, decision);
    } else {
        return_draws(policy, request.draw, 1);
    }
    return status;
}

cb_status cb_policy_choose_record(cb_policy *policy, const cb_record *context,
                                  cb_decision *decision) {
    CBI_TRY(cb_decision_offer_context(decision, context));
    cb_status status = cb_policy_choose(policy, NULL, CB_RECORD, decision);
    if (status != CB_OK) {
        cbi_standing_swap(&decision->record);
    }
    return status;
}

cb_status cb_policy_exploit(const cb_policy *policy, const double *context, size_t context_dim,
                            cb_decision *decision) {
    cbi_request request;
    CBI_TRY(open_request(policy, context, context_dim, decision, decision, &request));
    request.explore = false;
    request.random =
        cbi_random_open(cbi_option_integer(&policy->options, CBI_OPT_SEED), CBI_STREAM_EXPLOIT, 0);
    CBI_TRY(answer(policy, &request, 1));
    commit(policy, &request, decision, decision);
    return CB_OK;
}

static cb_status find_density(const cb_policy *policy, const cb_decision *decision,
                              cbi_request *request, double *density, size_t count) {
    const cbi_shape *shape = &policy->space->shape;
    if (!cbi_policy_algorithm(policy)->has_density) {
        return cbi_unsupported(&policy->learner.predictor, "a density in a box");
    }
    if (count != 1) {
        return CBI_FAIL(
            CB_ERROR_UNSUPPORTED,
            "a distribution over arms is unsupported in %s; a count of 1 gives a density",
            cbi_space_kind_text(shape->kind));
    }
    CBI_TRY(cbi_decision_check(decision, shape, "policy", true));
    CBI_TRY(cbi_check_round_values(policy->space, decision->values));
    double found = 0;
    cbi_copy(request->action, decision->values + shape->context_dim, shape->action_dim);
    request->distribution = &found;
    CBI_TRY(answer(policy, request, 1));
    const double *action = decision->values + shape->context_dim;
    *density = cbi_offer_holds(&request->offer, policy->space, action) ? found : 0;
    return CB_OK;
}

cb_status cb_policy_distribution(const cb_policy *policy, const double *context, size_t context_dim,
                                 cb_decision *decision, double *probabilities, size_t count) {
    cbi_request request;
    CBI_TRY(open_request(policy, context, context_dim, decision, decision, &request));
    CBI_REQUIRE(probabilities);
    if (request.offer.count == 0) {
        return find_density(policy, decision, &request, probabilities, count);
    }
    CBI_TRY(cbi_check_dim("count", count, request.offer.arm_count));
    CBI_TRY(cbi_array_reserve(&decision->chances, request.offer.count));
    request.distribution = decision->chances.data;
    cbi_zero(request.distribution, request.offer.count);
    set_draw(policy, atomic_load_explicit(&policy->draws, memory_order_relaxed), &request);
    CBI_TRY(answer(policy, &request, 1));
    cbi_zero(probabilities, count);
    for (size_t i = 0; i < request.offer.count; i++) {
        probabilities[cbi_offer_arm(&request.offer, i)] = request.distribution[i];
    }
    return CB_OK;
}

/* Several choices in one call. */
typedef struct choices {
    const double *contexts;
    size_t context_dim;
    bool is_top; /* all share one context, and the first decision's offer */
    cb_decision *const *decisions;
    size_t count;
    cbi_request *requests;
} choices;

static cb_status open_requests(const cb_policy *policy, const choices *call) {
    for (size_t i = 0; i < call->count; i++) {
        size_t offset = call->is_top ? 0 : i * policy->space->shape.context_dim;
        const double *context = offset > 0 ? call->contexts + offset : call->contexts;
        CBI_TRY(open_request(policy, context, call->context_dim, call->decisions[i],
                             call->decisions[call->is_top ? 0 : i], &call->requests[i]));
        call->decisions[i]->place_in_call = i;
    }
    for (size_t i = 0; i < call->count; i++) {
        if (call->decisions[i]->place_in_call != i) {
            return CBI_FAIL(
                CB_ERROR_ARGUMENT,
                "decisions[%zu] and decisions[%zu] are the same; each choice needs its own", i,
                call->decisions[i]->place_in_call);
        }
    }
    return CB_OK;
}

/* Learning from any one of the rounds would outdate the others' work, so they need not keep it. All
 * use the last decision's scratch, but for the top of a slate, which the rest read. */
static void share_scratch(const choices *call) {
    cb_decision *last = call->decisions[call->count - 1];
    for (size_t i = call->is_top ? 1 : 0; i < call->count; i++) {
        call->requests[i].scratch = &last->scratch;
        call->requests[i].chances = call->is_top ? &last->chances : call->requests[i].chances;
    }
}

static cb_status answer_in_turn(const cb_policy *policy, const choices *call) {
    cbi_offer left = call->requests[0].offer;
    if (!cbi_has_arms(&policy->space->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "choosing the top actions is unsupported in %s",
                        cbi_space_kind_text(policy->space->shape.kind));
    }
    if (call->count > left.count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "count is %zu, but only %zu arms are on offer",
                        call->count, left.count);
    }
    size_t *arms = cbi_allocate(left.count, sizeof *arms);
    if (!arms) {
        return CB_ERROR_MEMORY;
    }
    for (size_t i = 0; i < left.count; i++) {
        arms[i] = cbi_offer_arm(&left, i);
    }
    left.arms = arms;
    cb_status status = CB_OK;
    for (size_t i = 0; i < call->count && status == CB_OK; i++) {
        call->requests[i].offer = left;
        keep_baseline_if_offered(&call->requests[i]);
        call->requests[i].top = i > 0 ? call->requests : NULL;
        status = answer(policy, &call->requests[i], 1);
        if (status == CB_OK) {
            arms[call->requests[i].candidate] = arms[--left.count];
        }
    }
    free(arms);
    return status;
}

static cb_status choose_several(cb_policy *policy, choices call) {
    if (call.count == 0) {
        return CB_OK;
    }
    if (!call.decisions) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "decisions is NULL");
    }
    call.requests = cbi_allocate(call.count, sizeof *call.requests);
    cb_status status = call.requests ? open_requests(policy, &call) : CB_ERROR_MEMORY;
    if (status == CB_OK) {
        share_scratch(&call);
        uint64_t first = take_draws(policy, call.count);
        for (size_t i = 0; i < call.count; i++) {
            set_draw(policy, first + i, &call.requests[i]);
        }
        status =
            call.is_top ? answer_in_turn(policy, &call) : answer(policy, call.requests, call.count);
        if (status != CB_OK) {
            return_draws(policy, first, call.count);
        }
    }
    for (size_t i = 0; i < call.count && status == CB_OK; i++) {
        call.requests[i].round.position = call.is_top ? i : 0;
        call.requests[i].cached &= i == (call.is_top ? 0 : call.count - 1);
        commit(policy, &call.requests[i], call.decisions[i], call.decisions[call.is_top ? 0 : i]);
    }
    free(call.requests);
    return status;
}

cb_status cb_policy_choose_batch(cb_policy *policy, const double *contexts, size_t context_dim,
                                 cb_decision *const *decisions, size_t count) {
    CBI_REQUIRE(policy);
    const cbi_shape *shape = &policy->space->shape;
    CBI_TRY(shape->record_context ? CB_OK
                                  : cbi_check_dim("context_dim", context_dim, shape->context_dim));
    CBI_TRY(cbi_check_size("count", count, 0, CB_MAX_ARMS));
    CBI_TRY(cbi_check_matrix("contexts", count, shape->context_dim));
    CBI_TRY(cbi_check_values("contexts", contexts, count * shape->context_dim));
    return choose_several(policy, (choices){contexts, context_dim, false, decisions, count, NULL});
}

cb_status cb_policy_choose_top(cb_policy *policy, const double *context, size_t context_dim,
                               cb_decision *const *decisions, size_t count) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_ARMS));
    return choose_several(policy, (choices){context, context_dim, true, decisions, count, NULL});
}
