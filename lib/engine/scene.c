#include "engine/scene.h"

#include "core/learner.h"

/* Rounds that add the usual variance of a score to the doubt about a stranger. */
static const double STRANGER_ROUNDS = 32;

static size_t list_bound(size_t candidate_bound) {
    return cbi_max(candidate_bound, 1 + CBI_MOST_SIDES);
}

static size_t scanned_features(const cbi_estimator *estimator, size_t bound, size_t candidates) {
    return estimator->shape.kind == CB_SPACE_POINTS ? bound * candidates / 4 : 0;
}

size_t cbi_scene_workspace(const cbi_estimator *estimator, const cbi_source *context,
                           size_t candidate_bound, size_t candidates) {
    const cbi_shape *shape = &estimator->shape;
    size_t room = cbi_kernel_model_workspace(&estimator->fitted.model);
    if (!cbi_has_records(shape)) {
        return room;
    }
    return room + cbi_padded(cbi_encoded_width(&estimator->schema, shape, false)) +
           cbi_padded(cbi_encoded_width(&estimator->schema, shape, true)) +
           cbi_feature_list_workspace(cbi_source_bound(context)) +
           cbi_feature_list_workspace(list_bound(candidate_bound)) +
           cbi_sparse_scan_workspace(cbi_source_bound(context),
                                     scanned_features(estimator, candidate_bound, candidates));
}

static void weigh_context(cbi_scene *scene) {
    const cbi_estimator *estimator = scene->estimator;
    cbi_sparse_round round = {&scene->context, .candidate = &scene->candidate};
    size_t sides = cbi_is_continuous(&estimator->shape) ? estimator->shape.action_dim : 0;
    if (estimator->shape.kind == CB_SPACE_ARMS) {
        cbi_list_arm(0, estimator->sparse.weights.lanes, &scene->candidate);
        scene->candidate.group_count = 1;
    } else {
        cbi_list_inputs(NULL, 0, &scene->candidate);
    }
    scene->of_context = cbi_sparse_predict(&estimator->sparse, &round);
    for (size_t j = 0; j < sides; j++) {
        double inputs[CBI_MOST_SIDES] = {0};
        inputs[j] = 1;
        cbi_list_inputs(inputs, sides, &scene->candidate);
        cbi_moments both = cbi_sparse_predict(&estimator->sparse, &round);
        scene->slopes[j] = (cbi_moments){both.mean - scene->of_context.mean,
                                         fmaxf(both.variance - scene->of_context.variance, 0)};
    }
}

void cbi_scene_open(cbi_scene *scene, const cbi_estimator *estimator, const cbi_source *context,
                    size_t position, size_t candidate_bound, size_t candidates, cbi_arena arena) {
    const cbi_shape *shape = &estimator->shape;
    const cbi_schema *schema = &estimator->schema;
    *scene = (cbi_scene){estimator, &estimator->fitted.model, context->row, .first_lane = SIZE_MAX};
    if (cbi_has_records(shape)) {
        double *columns = cbi_arena_take(&arena, cbi_encoded_width(schema, shape, false));
        cbi_encode(schema, context, position, columns);
        scene->columns = columns;
        scene->action_columns = cbi_arena_take(&arena, cbi_encoded_width(schema, shape, true));
        scene->context = cbi_feature_list_take(&arena, cbi_source_bound(context));
        scene->candidate = cbi_feature_list_take(&arena, list_bound(candidate_bound));
        cbi_list_features(schema, context, &scene->context);
        cbi_sparse_scan_open(&scene->scan, &estimator->sparse, &scene->context,
                             scanned_features(estimator, candidate_bound, candidates), &arena);
    }
    if (scene->context.has_sparse) {
        weigh_context(scene);
        scene->is_anchored =
            shape->kind == CB_SPACE_PRICE && scene->model->likelihood.kind == CBI_POISSON;
    }
    scene->view = cbi_view_take(scene->model, &arena);
    cbi_view_context(scene->model, &scene->view, scene->columns, arena);
    scene->arena = arena;
}

uint64_t cbi_candidate_key(const cbi_shape *shape, size_t arm, const cbi_source *source) {
    if (shape->kind == CB_SPACE_ARMS) {
        return arm;
    }
    uint64_t of_categories = 0, of_all = 0;
    cbi_field field;
    for (size_t at = 1; cbi_source_next(source, &at, &field);) {
        uint64_t *key = field.type == CBI_FIELD_CATEGORY ? &of_categories : &of_all;
        for (size_t i = 0; i < field.count; i++) {
            *key = cbi_value_key(*key + field.key, cbi_bits_of(cbi_field_number(&field, i)));
        }
    }
    return (of_categories ? of_categories : of_all) >> 11;
}

uint64_t cbi_positions_key(size_t sides, const double *positions) {
    size_t cuts = cbi_key_cuts(sides), cell = 0;
    for (size_t j = sides; j-- > 0;) {
        cell = cell * cuts + (size_t)cbi_clamp(positions[j] * (double)cuts, 0, (double)cuts - 1);
    }
    return cell;
}

static cbi_estimate add_up(const cbi_scene *scene, size_t arm, cbi_moments sparse) {
    double scale = scene->estimator->sparse.scale;
    return (cbi_estimate){scene->view.shared + cbi_view_effect(scene->model, &scene->view, arm) +
                              scale * (scene->of_context.mean + sparse.mean),
                          scale * scale * sparse.variance};
}

static cbi_moments weigh_arm(cbi_scene *scene, size_t arm) {
    size_t lanes = scene->estimator->sparse.weights.lanes, lane = (arm + 1) % lanes;
    if (scene->first_lane != arm + 1 - lane) {
        scene->first_lane = arm + 1 - lane;
        cbi_list_arm(arm, lanes, &scene->candidate);
        cbi_sparse_scan_lanes(&scene->scan, &scene->candidate, scene->lane_means,
                              scene->lane_variances);
    }
    return (cbi_moments){scene->lane_means[lane], scene->lane_variances[lane]};
}

static cb_status weigh_candidate(cbi_scene *scene, const cbi_source *source, cbi_moments *sparse) {
    cbi_list_features(&scene->estimator->schema, source, &scene->candidate);
    size_t pairs = scene->context.count * scene->candidate.count;
    CBI_TRY(pairs > CB_MAX_PAIRS / 16
                ? cbi_sparse_count_pairs(&scene->context, &scene->candidate, &pairs)
                : CB_OK);
    scene->pairs += pairs;
    CBI_TRY(cbi_check_size("the count of pairs so far", scene->pairs, 0, CB_MAX_VALUES));
    *sparse = cbi_sparse_scan_candidate(&scene->scan, &scene->candidate);
    return CB_OK;
}

/* A value that has no column yet has no weight to doubt. It gets this doubt, which grows until it
 * is played. */
static double stranger_variance(const cbi_estimator *estimator) {
    return estimator->sparse.usual * fmin(estimator->standing / STRANGER_ROUNDS, 1e4);
}

void cbi_scene_turn(cbi_scene *scene, const cbi_source *source) {
    if (source->record) {
        scene->strangers = cbi_encode(&scene->estimator->schema, source, 0, scene->action_columns);
    }
    scene->unusual_action =
        cbi_view_action(scene->model, &scene->view,
                        source->record ? scene->action_columns : source->row, scene->arena);
}

cb_status cbi_scene_candidate(cbi_scene *scene, size_t arm, const cbi_source *source,
                              cbi_estimate *estimate) {
    const cbi_estimator *estimator = scene->estimator;
    const cbi_tails *tails = &estimator->fitted.tails;
    const cbi_axis *axes = scene->model->inputs[CBI_ACTION].axes;
    if (axes) {
        double positions[CBI_MOST_SIDES] = {0};
        for (size_t j = 0; j < source->length; j++) {
            positions[j] = cbi_axis_position(&axes[j], source->row[j]);
        }
        *estimate = cbi_scene_positions(scene, positions);
        return CB_OK;
    }
    cbi_moments sparse = {0};
    if (!scene->model->is_joint) {
        sparse = scene->context.has_sparse ? weigh_arm(scene, arm) : sparse;
    } else {
        CBI_TRY(cbi_has_records(&estimator->shape) ? weigh_candidate(scene, source, &sparse)
                                                   : CB_OK);
        cbi_scene_turn(scene, source);
    }
    sparse.variance += (float)((double)scene->strangers * stranger_variance(estimator));
    *estimate = add_up(scene, arm, sparse);
    estimate->score +=
        tails->count > 0 ? cbi_tails_shift(tails, cbi_candidate_key(&estimator->shape, arm, source))
                         : 0;
    return CB_OK;
}

cbi_estimate cbi_scene_positions(cbi_scene *scene, const double *positions) {
    const cbi_kernel_model *model = scene->model;
    const cbi_tails *tails = &scene->estimator->fitted.tails;
    size_t sides = model->inputs[CBI_ACTION].dim;
    double *inputs = scene->view.inputs + model->inputs[CBI_CONTEXT].dim;
    cbi_moments sparse = {0};
    for (size_t j = 0; j < sides && j < CBI_MOST_SIDES; j++) {
        inputs[j] = cbi_input_of_position(positions[j]) - scene->anchor.input;
        float step = (float)cbi_scene_sparse_input(scene, j);
        sparse.mean += step * scene->slopes[j].mean;
        sparse.variance += step * step * scene->slopes[j].variance;
    }
    cbi_basis_features(&model->bases[CBI_EFFECT], scene->view.inputs, scene->view.effect,
                       scene->arena);
    cbi_estimate estimate = add_up(scene, 0, sparse);
    estimate.score += scene->tilt * inputs[0];
    estimate.score +=
        tails->count > 0 ? cbi_tails_shift(tails, cbi_positions_key(sides, positions)) : 0;
    return estimate;
}

cbi_stretch cbi_scene_stretch(cbi_scene *scene, double from, double to) {
    const cbi_kernel_model *model = scene->model;
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = cbi_common_size(model);
    cbi_arena whole = scene->arena;
    double *first = cbi_arena_take(&scene->arena, cbi_feature_room(model));
    cbi_stretch found = {{cbi_scene_positions(scene, (const double[]){from, 0})}, 0, 0};
    cbi_copy(first, scene->view.features, cbi_padded(size));
    found.ends[1] = cbi_scene_positions(scene, (const double[]){to, 0});
    double *const whitened[] = {cbi_arena_take(&scene->arena, cbi_feature_room(model)),
                                cbi_arena_take(&scene->arena, cbi_feature_room(model))};
    ops->triangle_apply(model->common.factor.cells.data, size,
                        (const double *const[]){first, scene->view.features}, whitened, 2);
    ops->add_scaled(whitened[1], -1, whitened[0], size);
    ops->add_scaled(whitened[0], 0.5, whitened[1], size);
    found.variance_of_mean =
        model->level_variance + model->inflation * ops->dot(whitened[0], whitened[0], size);
    found.variance_of_change = model->inflation * ops->dot(whitened[1], whitened[1], size);
    scene->arena = whole;
    return found;
}

cb_status cbi_scene_round(cbi_scene *scene, const cbi_round *round, const double *values,
                          cbi_estimate *estimate) {
    const cbi_estimator *estimator = scene->estimator;
    cbi_source action = cbi_action_source(&estimator->shape, round, values);
    cbi_scene_meet_offer(scene, action.row, cbi_is_ladder(round->offer) ? round->offer->data : NULL,
                         round->offer ? round->offer->count : 0);
    return cbi_scene_candidate(scene, round->arm, &action, estimate);
}

void cbi_scene_meet_offer(cbi_scene *scene, const double *action, const double *ladder,
                          size_t count) {
    const cbi_estimator *estimator = scene->estimator;
    if (estimator->shape.kind != CB_SPACE_PRICE) {
        return;
    }
    if (scene->model->tilt == 0) {
        scene->tilt =
            cbi_tilt_for(estimator, &scene->model->likelihood, cbi_payoff_after(action).slope);
    }
    double middle = 0;
    for (size_t i = 0; ladder && i < count; i++) {
        middle += cbi_input_of_position(cbi_axis_position(&estimator->price_axis, ladder[i])) /
                  (double)count;
    }
    scene->has_ladder = ladder != NULL;
    scene->anchor =
        scene->is_anchored ? cbi_anchor_of(&estimator->sparse, &scene->context) : (cbi_anchor){0};
    scene->anchor.input +=
        scene->is_anchored || estimator->standing == 0 ? (1 - scene->anchor.share) * middle : 0;
    scene->middle = scene->is_anchored ? scene->anchor.input : middle;
}

cbi_payoff cbi_scene_payoff(const cbi_scene *scene, const double *action) {
    const cbi_estimator *estimator = scene->estimator;
    return estimator->shape.kind == CB_SPACE_PRICE ? cbi_payoff_after(action)
           : estimator->fitted.payoff.is_found
               ? cbi_payoff_at(&estimator->fitted.payoff, scene->columns)
               : (cbi_payoff){1, 0};
}

const double *cbi_scene_draw_error(cbi_scene *scene, cbi_random random) {
    const cbi_kernel_model *model = scene->model;
    double *error = cbi_arena_take(&scene->arena, cbi_feature_room(model));
    cbi_arena rest = scene->arena;
    double *normals = cbi_arena_take(&rest, cbi_feature_room(model));
    cbi_vector()->normals(normals, cbi_padded(cbi_common_size(model)), random);
    cbi_triangle_apply_transposed(&model->common.factor, normals, error);
    return error;
}

cb_status cbi_estimator_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                                cbi_scratch *scratch, double *mean, double *width) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_shape *shape = &estimator->shape;
    const cbi_likelihood *likelihood = &estimator->fitted.model.likelihood;
    const cbi_round *round = feedback->round;
    cbi_source context = cbi_context_source(shape, round, feedback->context);
    cbi_source action = cbi_action_source(shape, round, feedback->context);
    CBI_TRY(shape->kind == CB_SPACE_ARMS ? cbi_check_arm(predictor->space, round->arm) : CB_OK);
    CBI_TRY(shape->kind == CB_SPACE_PRICE
                ? cbi_check_payoff(estimator, cbi_payoff_after(action.row))
                : CB_OK);
    size_t bound = cbi_source_bound(&action);
    cbi_arena arena;
    cbi_scene scene;
    cbi_estimate estimate;
    CBI_TRY(cbi_arena_open(scratch, cbi_scene_workspace(estimator, &context, bound, 1), &arena));
    cbi_scene_open(&scene, estimator, &context, round->position, bound, 1, arena);
    CBI_TRY(cbi_scene_round(&scene, round, feedback->context, &estimate));
    double square = estimator->sparse.scale * estimator->sparse.scale;
    double sparse = estimate.sparse_variance + square * scene.of_context.variance;
    if (shape->record_action) {
        cbi_sparse_round both = {&scene.context, .candidate = &scene.candidate};
        sparse = square * cbi_sparse_predict(&estimator->sparse, &both).variance;
    }
    cbi_reward_law law = cbi_reward_law_of(likelihood, estimate.score,
                                           cbi_scene_variance(&scene, round->arm) + sparse);
    double pays = cbi_is_continuous(shape)
                      ? cbi_payoff_of(cbi_scene_payoff(&scene, action.row), action.row[0])
                      : 1;
    *mean = pays * law.mean;
    *width = fabs(pays) * law.deviation;
    return CB_OK;
}
