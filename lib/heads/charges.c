#include "heads/charges.h"

size_t cbi_charges_workspace(const cbi_player *player, const cbi_source *context,
                             size_t candidate_bound, size_t candidates) {
    size_t room = cbi_values_for(player->limits.count, sizeof(cbi_scene));
    for (size_t i = 0; i < player->limits.count; i++) {
        room += cbi_padded(cbi_scene_workspace(player->outcomes[i].predictor.state, context,
                                               candidate_bound, candidates));
    }
    return room;
}

cb_status cbi_charges_open(cbi_charges *charges, const cbi_player *player,
                           const cbi_request *request, const cbi_source *context,
                           size_t candidate_bound, cbi_arena *arena) {
    charges->applies = player->limits.count > 0 || request->known;
    charges->known_reward = NULL;
    if (!charges->applies) {
        return CB_OK;
    }
    CBI_TRY(cbi_limits_check(&player->limits, request->known));
    charges->count = player->limits.count;
    charges->known_reward = cbi_request_known(request, NULL);
    charges->scenes = cbi_arena_take_items(arena, charges->count, sizeof(cbi_scene));
    for (size_t i = 0; i < charges->count; i++) {
        const cbi_estimator *estimator = player->outcomes[i].predictor.state;
        size_t count = cbi_max(request->offer.count, 1);
        charges->prices[i] = cbi_limits_price(&player->limits, i);
        charges->known[i] = cbi_request_known(request, player->limits.items[i].name);
        if (!charges->known[i]) {
            cbi_scene_open(&charges->scenes[i], estimator, context, 0, candidate_bound, count,
                           cbi_arena_split(arena, cbi_scene_workspace(estimator, context,
                                                                      candidate_bound, count)));
        }
    }
    return CB_OK;
}

cb_status cbi_charges_at(const cbi_charges *charges, size_t arm, const cbi_source *action,
                         double *added) {
    *added = charges->known_reward ? charges->known_reward[arm] : 0;
    for (size_t i = 0; charges->applies && i < charges->count; i++) {
        if (charges->known[i]) {
            *added -= charges->prices[i] * charges->known[i][arm];
            continue;
        }
        cbi_scene *scene = &charges->scenes[i];
        cbi_estimate estimate;
        CBI_TRY(cbi_scene_candidate(scene, arm, action, &estimate));
        double pays = scene->estimator->fitted.payoff.is_found
                          ? cbi_payoff_of(cbi_scene_payoff(scene, action->row), action->row[0])
                          : 1;
        *added += charges->prices[i] * pays *
                  cbi_likelihood_reward(&scene->model->likelihood, estimate.score);
    }
    return CB_OK;
}
