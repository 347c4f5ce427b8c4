#include "engine/surprise.h"

/* Actions whose average a lead is taken over. */
#define COMPARED_ACTIONS ((size_t)9)

static cbi_offer offer_of(const cb_space *space, const cbi_round *round) {
    const cbi_snapshot *given = round->offer;
    if (given && given->kind != CBI_OFFER_ARMS) {
        return (cbi_offer){given->count, NULL, given->data, given->count,
                           .records = given->kind == CBI_OFFER_RECORDS ? given : NULL};
    }
    return (cbi_offer){given ? given->count : space->live_count, given ? given->data : space->live,
                       space->catalogue->points, space->arm_count, .fixed = true};
}

static size_t compared_arm(const cbi_offer *offer, size_t index) {
    return cbi_offer_arm(offer, index * offer->count / cbi_min(offer->count, COMPARED_ACTIONS));
}

size_t cbi_surprise_bound(const cbi_predictor *predictor, const cbi_feedback *feedback,
                          bool wants_lead) {
    const cbi_shape *shape = &predictor->space->shape;
    cbi_source action = cbi_action_source(shape, feedback->round, feedback->context);
    size_t bound = cbi_source_bound(&action);
    if (wants_lead && shape->record_action) {
        cbi_offer offer = offer_of(predictor->space, feedback->round);
        for (size_t i = 0; i < cbi_min(offer.count, COMPARED_ACTIONS); i++) {
            action = cbi_offered_source(shape, &offer, compared_arm(&offer, i));
            bound = cbi_max(bound, cbi_source_bound(&action));
        }
    }
    return bound;
}

/* Of a target about its mean, signed as the reward is. The usual variance stands for that at the
 * score, so that an outcome which was thought sure does not count without bound. */
static double deviation_at(const cbi_kernel_model *model, cbi_response at, double variance) {
    const cbi_likelihood *likelihood = &model->likelihood;
    double noise = likelihood->kind == CBI_GAMMA ? at.variance : model->usual_variance;
    return copysign(sqrt(likelihood->dispersion * noise + at.slope * at.slope * variance + 1e-200),
                    likelihood->unit);
}

uint64_t cbi_round_key(const cbi_scene *scene, const cbi_feedback *feedback) {
    const cbi_shape *shape = &scene->estimator->shape;
    const cbi_axis *axes = scene->model->inputs[CBI_ACTION].axes;
    cbi_source action = cbi_action_source(shape, feedback->round, feedback->context);
    double positions[CBI_MOST_SIDES] = {0};
    for (size_t j = 0; axes && j < action.length; j++) {
        positions[j] = cbi_axis_position(&axes[j], action.row[j]);
    }
    return axes ? cbi_positions_key(action.length, positions)
                : cbi_candidate_key(shape, feedback->round->arm, &action);
}

double cbi_error_of(const cbi_kernel_model *model, double target, double score, double variance) {
    cbi_response at = cbi_response_at(&model->likelihood, score);
    return (target - at.mean) / deviation_at(model, at, variance);
}

double cbi_lead_of(const cbi_predictor *predictor, cbi_scene *scene, const cbi_feedback *feedback,
                   double score) {
    const cb_space *space = predictor->space;
    const cbi_likelihood *likelihood = &scene->model->likelihood;
    bool is_continuous = cbi_is_continuous(&space->shape);
    cbi_offer offer =
        is_continuous ? (cbi_offer){.count = COMPARED_ACTIONS} : offer_of(space, feedback->round);
    double sum = 0, count = 0;
    for (size_t i = 0; i < cbi_min(offer.count, COMPARED_ACTIONS); i++) {
        cbi_estimate estimate;
        size_t arm = compared_arm(&offer, i);
        if (is_continuous) {
            const double positions[] = {((double)i + 0.5) / COMPARED_ACTIONS,
                                        ((double)(i * 4 % COMPARED_ACTIONS) + 0.5) /
                                            COMPARED_ACTIONS};
            estimate = cbi_scene_positions(scene, positions);
        } else {
            cbi_source source = cbi_offered_source(&space->shape, &offer, arm);
            if (arm >= offer.arm_count ||
                cbi_scene_candidate(scene, arm, &source, &estimate) != CB_OK) {
                continue;
            }
        }
        sum += cbi_response_at(likelihood, estimate.score).mean;
        count++;
    }
    cbi_response at = cbi_response_at(likelihood, score);
    return count > 0 ? (at.mean - sum / count) / deviation_at(scene->model, at, 0) : 0;
}
