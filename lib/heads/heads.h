/* What is particular to each kind of action: how to search it, given the engine's scores. */
#ifndef CBI_HEADS_HEADS_H
#define CBI_HEADS_HEADS_H

#include "heads/charges.h"
#include "select/optimism.h"

/* Arms, points, candidates, and a ladder of prices. */
cb_status cbi_choose_candidate(const cbi_predictor *predictor, cbi_request *request);

/* A price, or a box with one or two sides. */
cb_status cbi_choose_in_range(const cbi_predictor *predictor, cbi_request *request);

cb_status cbi_choose_setting(const cbi_predictor *predictor, cbi_request *request);

static inline void cbi_mark_round(cbi_request *request, cbi_cause cause) {
    request->round.trace_kind = CBI_TRACE_ENGINE;
    request->round.trace[0] = cause;
}

/* Among prices, on a ladder too, detours are as frequent as among so many arms. */
#define CBI_PRICE_AS_ARMS ((size_t)2)

/* A detour ignores the limits, and would use up a tight one. So under limits they are far fewer. */
static inline cbi_detours cbi_detours_in_play(const cbi_predictor *predictor, size_t count,
                                              double best_score) {
    const double share_under_limits = 0.05;
    cbi_detours detours = cbi_detours_of(predictor, count, best_score);
    detours.even *= cbi_player_limits(predictor)->count > 0 ? share_under_limits : 1;
    return detours;
}

/* That today's rule passed an action over is evidence against it, and a rule that differs from the
 * model explores for it. So beside a baseline, bounds grow less. */
static inline cbi_optimism cbi_optimism_in_play(const cbi_predictor *predictor,
                                                const cbi_request *request, double best_score) {
    const double share_beside_rule = 0.5;
    cbi_optimism optimism = cbi_optimism_of(predictor, best_score);
    optimism.growth *= request->baseline ? share_beside_rule : 1;
    return optimism;
}

/* The share of a choice that is left to today's rule, given the rewards of the model's own action
 * and of the rule's. */
static inline double cbi_share_of_rule(const cbi_predictor *predictor, cbi_reward_law own,
                                       cbi_reward_law rule) {
    double safety = cbi_option_real(predictor->options, CBI_OPT_SAFETY);
    const cbi_guard *guard = &((const cbi_player *)predictor->state)->guard;
    return safety < 1 ? 1 - cbi_guard_chance(guard, safety, rule.mean - own.mean,
                                             hypot(own.deviation, rule.deviation))
                      : 0;
}

#endif
