/* What the model made of a round before it learned it, for the stream's watch. */
#ifndef CBI_ENGINE_SURPRISE_H
#define CBI_ENGINE_SURPRISE_H

#include "engine/scene.h"
#include "stream/watch.h"

/* The highest cbi_source_bound among the round's action and those that it is compared with. */
size_t cbi_surprise_bound(const cbi_predictor *predictor, const cbi_feedback *feedback,
                          bool wants_lead);

/* As cbi_candidate_key, of the round's action. */
uint64_t cbi_round_key(const cbi_scene *scene, const cbi_feedback *feedback);

/* In deviations of the reward: a target's error at a score with this variance; and the lead of that
 * score over the average on offer, which turns the scene to other actions. */
double cbi_error_of(const cbi_kernel_model *model, double target, double score, double variance);
double cbi_lead_of(const cbi_predictor *predictor, cbi_scene *scene, const cbi_feedback *feedback,
                   double score);

#endif
