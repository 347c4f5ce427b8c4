/* What a choice adds to an action's expected reward: its known part, less the price of each
 * outcome. */
#ifndef CBI_HEADS_CHARGES_H
#define CBI_HEADS_CHARGES_H

#include "engine/scene.h"
#include "heads/player.h"

typedef struct cbi_charges {
    bool applies; /* else nothing is added */
    size_t count;
    const double *known_reward; /* by arm, or NULL */
    const double *known[CB_MAX_LIMITS];
    double prices[CB_MAX_LIMITS];
    cbi_scene *scenes; /* of the outcomes that are not known */
} cbi_charges;

/* As for a scene. */
size_t cbi_charges_workspace(const cbi_player *player, const cbi_source *context,
                             size_t candidate_bound, size_t candidates);
cb_status cbi_charges_open(cbi_charges *charges, const cbi_player *player,
                           const cbi_request *request, const cbi_source *context,
                           size_t candidate_bound, cbi_arena *arena);

/* The arm counts only where values are known. */
cb_status cbi_charges_at(const cbi_charges *charges, size_t arm, const cbi_source *action,
                         double *added);

#endif
