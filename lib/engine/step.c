#include "engine/step.h"
#include <stdlib.h>

#include <stddef.h>
#include <stdlib.h>

#include "engine/surprise.h"
#include "stream/pool.h"

/* The most columns that records are given: the context's among arms and points, and in a box or a
 * price; and a candidate's. */
enum { MOST_COLUMNS = 1024, MOST_RANGE_COLUMNS = 128, MOST_CANDIDATE_COLUMNS = 1024 };

/* Until so many rounds, a category that turns out to be an id gives its columns back. */
enum { YOUNG_ROUNDS = 4096 };

/* A quantity this near to a whole number is one: the host may have rounded its reward. */
static const double QUANTITY_ROUNDING = 1e-4;

/* A success whose error and variance together are below this is left for the next refit: most
 * rounds, where rewards are sure. */
static const double LEAST_SURPRISE = 3e-2;

/* An error of this share of the best action's lead is harmless. A model's own misfit can be
 * foretold as well as a drift can, and would otherwise pass for one. */
static const double HARMLESS_SHARE = 0.02;

/* Running means of a field's part in the score are over so many rounds. */
static const double PART_ROUNDS = 2000;

/* Chances are held against what came of them over so many rounds. */
static const double FORETOLD_ROUNDS = 1000;

/* Where winning pays 0, a reward of 0 does not tell whether anything was sold. */
static cb_status find_quantity(cbi_step *self) {
    const double *action = self->sides[CBI_ACTION].row;
    double pays = cbi_payoff_of(cbi_payoff_after(action), action[0]);
    double quantity = pays != 0 ? self->round.given / pays : 0;
    CBI_TRY(cbi_check_payoff(self->estimator, cbi_payoff_after(action)));
    if (!(quantity >= 0 && quantity <= CB_MAX_MAGNITUDE) || (pays == 0 && self->round.given != 0)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the reward is %g, but each unit sold pays %g; no quantity explains it",
                        self->round.given, pays);
    }
    bool is_whole = fabs(quantity - round(quantity)) <= QUANTITY_ROUNDING * quantity;
    self->round.reward = fabs(is_whole ? round(quantity) : quantity);
    self->round.model = pays != 0 ? 0 : SIZE_MAX;
    return CB_OK;
}

static cb_status read_round(cbi_step *self) {
    const cbi_round *round = self->feedback->round;
    const cbi_shape *shape = &self->estimator->shape;
    double reward = self->feedback->reward;
    bool is_logged = round->trace_kind != CBI_TRACE_ENGINE && !cbi_is_continuous(shape) &&
                     round->probability_kind != CB_PROBABILITY_NONE;
    self->sides[CBI_CONTEXT] = cbi_context_source(shape, round, self->feedback->context);
    self->sides[CBI_ACTION] = cbi_action_source(shape, round, self->feedback->context);
    self->round = (cbi_observation){self->feedback->context,
                                    self->estimator->fitted.payoff.is_found ? reward != 0 : reward,
                                    reward,
                                    cbi_round_weight(round),
                                    .share = 1,
                                    .chance = is_logged ? round->probability : 0,
                                    .model = shape->kind == CB_SPACE_ARMS ? round->arm : 0};
    return shape->kind == CB_SPACE_ARMS    ? cbi_check_arm(self->predictor->space, round->arm)
           : shape->kind == CB_SPACE_PRICE ? find_quantity(self)
                                           : CB_OK;
}

static const cbi_schema *next_schema(const cbi_step *self) {
    return self->draft.is_needed ? &self->draft.schema : &self->estimator->schema;
}

static cb_status widen(cbi_step *self) {
    const cbi_window *window = &self->trainer->tracker.window;
    const cbi_shape *shape = &self->estimator->shape;
    const size_t old[] = {window->context_width, window->action_width};
    const size_t own[] = {shape->context_dim, shape->action_dim};
    size_t of_context = cbi_encoded_width(next_schema(self), shape, false);
    size_t columns = of_context + cbi_encoded_width(next_schema(self), shape, true);
    if (!self->draft.places && columns == old[0] + old[1]) {
        return CB_OK;
    }
    size_t *places = cbi_allocate(old[0] + old[1] + 1, sizeof *places);
    const size_t *moved = self->draft.places;
    for (size_t side = 0, at = 0; places && side < CBI_ROUND_SIDES; side++) {
        for (size_t j = 0; j < old[side]; j++) {
            size_t place = moved && j >= own[side] ? *moved++ : j - own[side];
            places[at++] = j >= own[side] && place == CBI_NOWHERE
                               ? SIZE_MAX
                               : side * of_context + own[side] + place;
        }
    }
    cb_status status =
        places ? cbi_window_copy_columns(window, places, columns, &self->wider) : CB_ERROR_MEMORY;
    free(places);
    return status;
}

static bool refits_itself(const cbi_step *self) {
    return cbi_option_integer(self->predictor->options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
}

static cb_status meet_fields(cbi_step *self) {
    const cbi_shape *shape = &self->estimator->shape;
    const size_t most[] = {cbi_is_continuous(shape) ? MOST_RANGE_COLUMNS : MOST_COLUMNS,
                           MOST_CANDIDATE_COLUMNS};
    CBI_TRY(cbi_schema_meet(&self->estimator->schema, self->sides, self->feedback->round->position,
                            most, self->predictor->rounds < YOUNG_ROUNDS && refits_itself(self),
                            &self->draft));
    return self->draft.is_needed ? widen(self) : CB_OK;
}

/* The point to keep, and the features of the action, where the round has records. */
static void encode_round(cbi_step *self, cbi_arena *arena) {
    const cbi_shape *shape = &self->estimator->shape;
    const cbi_schema *schema = next_schema(self);
    const cbi_source *action = &self->sides[CBI_ACTION];
    size_t context = cbi_encoded_width(schema, shape, false);
    size_t columns = context + cbi_encoded_width(schema, shape, true);
    double *point = cbi_arena_take(arena, columns + cbi_trace_length(shape));
    cbi_encode(schema, &self->sides[CBI_CONTEXT], self->feedback->round->position, point);
    cbi_encode(schema, action, 0, point + context);
    cbi_copy(point + columns, action->row + action->length, cbi_trace_length(shape));
    self->round.point = point;
    self->kept_action = point + context;
}

static void list_action(cbi_step *self) {
    cbi_scene *scene = &self->scene;
    const cbi_estimator *estimator = self->estimator;
    if (estimator->shape.kind == CB_SPACE_ARMS) {
        cbi_list_arm(self->round.model, estimator->sparse.weights.lanes, &scene->candidate);
    } else if (cbi_is_continuous(&estimator->shape)) {
        double inputs[CBI_MOST_SIDES] = {0};
        for (size_t j = 0; j < estimator->shape.action_dim; j++) {
            inputs[j] = cbi_scene_sparse_input(scene, j);
        }
        cbi_list_inputs(inputs, estimator->shape.action_dim, &scene->candidate);
    }
    size_t groups = scene->context.group_count + scene->candidate.group_count;
    double *parts = cbi_arena_take(&scene->arena, groups);
    cbi_zero(parts, groups);
    self->sparse = (cbi_sparse_round){&scene->context, &scene->candidate, parts,
                                      parts + scene->context.group_count};
}

static cb_status open_scene(cbi_step *self, bool wants_lead) {
    const cbi_estimator *estimator = self->estimator;
    const cbi_shape *shape = &estimator->shape;
    const cbi_source *context = &self->sides[CBI_CONTEXT];
    size_t bound = cbi_surprise_bound(self->predictor, self->feedback, wants_lead);
    size_t room = cbi_scene_workspace(estimator, context, bound, 1);
    if (cbi_has_records(shape)) {
        room += cbi_padded(cbi_encoded_width(next_schema(self), shape, false) +
                           cbi_encoded_width(next_schema(self), shape, true) +
                           cbi_trace_length(shape)) +
                cbi_padded(cbi_source_bound(context) + bound + 1 + CBI_MOST_SIDES);
    }
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&self->trainer->scratch, room, &arena));
    if (cbi_has_records(shape)) {
        encode_round(self, &arena);
    }
    if (self->feedback->cache) {
        self->scene = *(const cbi_scene *)self->feedback->cache;
        self->scene.arena = arena;
    } else {
        cbi_scene_open(&self->scene, estimator, context, self->feedback->round->position, bound, 1,
                       arena);
    }
    return CB_OK;
}

static void find_move(cbi_step *self, double score, double sparse_variance) {
    const cbi_kernel_model *model = self->scene.model;
    const cbi_likelihood *likelihood = &model->likelihood;
    const cbi_tracker *tracker = &self->trainer->tracker;
    cbi_response at = cbi_response_at(likelihood, score);
    double weight = self->round.weight *
                    cbi_logger_bias_weight(&tracker->bias, self->round.chance) /
                    tracker->weight_unit;
    bool is_logit = likelihood->kind == CBI_BERNOULLI;
    self->chance = at.mean;
    self->is_dull =
        is_logit && self->target == 1 && weight * (1 - at.mean + at.variance) < LEAST_SURPRISE;
    self->lesson = self->is_dull ? (cbi_lesson){.variance = sparse_variance}
                                 : cbi_lesson_open(model, &self->scene.view, self->round.model,
                                                   sparse_variance, &self->scene.arena);
    double variance = self->lesson.variance;
    bool is_filtered = is_logit && sparse_variance > 0 && likelihood->unreached == 0;
    double tamed = cbi_likelihood_tame(likelihood, self->target, score, variance);
    self->is_tamed = tamed != self->target;
    self->move = (is_filtered ? cbi_likelihood_filter
                              : cbi_likelihood_update)(likelihood, tamed, weight, score, variance);
    /* A refit must expect the chance that the filter did, or each would keep correcting the other.
     */
    if (is_filtered) {
        self->round.offset +=
            (cbi_logit_shrink(sparse_variance) - 1) * score / self->estimator->sparse.scale;
    }
    self->round.share = fmax(
        1 / (1 + sparse_variance * cbi_response_information(at) / likelihood->dispersion), 1e-6);
}

/* The round is kept at its distance from the anchor. It leaves the scene at its own price. */
static void weigh_anchor(cbi_step *self) {
    cbi_scene *scene = &self->scene;
    const cbi_axis *axis = &self->estimator->price_axis;
    double position = cbi_axis_position(axis, *self->kept_action);
    double shift = scene->anchor.input / sqrt(12);
    double at_anchor = cbi_scene_positions(scene, (const double[]){0.5 + shift}).score;
    double gap = cbi_input_of_position(position - shift);
    double rise = cbi_scene_positions(scene, &position).score - at_anchor;
    double rest = 1 - scene->anchor.share;
    double own = cbi_anchor_of(&self->estimator->sparse, &scene->context).input;
    self->anchor = (cbi_anchor_move){{gap + scene->anchor.input - own, rest}, .rise = rise};
    *self->kept_action = cbi_axis_action(axis, position - shift);
}

static cb_status weigh(cbi_step *self) {
    const cbi_tracker *tracker = &self->trainer->tracker;
    const cbi_feedback *feedback = self->feedback;
    cbi_scene *scene = &self->scene;
    bool wants_lead = tracker->watch.review.is_open;
    CBI_TRY(open_scene(self, wants_lead));
    cbi_estimate estimate;
    CBI_TRY(cbi_scene_round(scene, feedback->round, feedback->context, &estimate));
    double lead = 0, score = estimate.score, scale = self->estimator->sparse.scale;
    if (wants_lead) {
        lead = cbi_lead_of(self->predictor, scene, feedback, score);
        CBI_TRY(cbi_scene_round(scene, feedback->round, feedback->context, &estimate));
    }
    const double *action = self->sides[CBI_ACTION].row;
    self->expected = cbi_likelihood_reward(&scene->model->likelihood, score) *
                     (cbi_is_continuous(&self->estimator->shape)
                          ? cbi_payoff_of(cbi_scene_payoff(scene, action), action[0])
                          : 1);
    cbi_moments sparse = {0};
    if (cbi_has_records(&self->estimator->shape)) {
        list_action(self);
        sparse = cbi_sparse_predict(&self->estimator->sparse, &self->sparse);
        self->round.offset = sparse.mean;
    }
    if (scene->is_anchored) {
        weigh_anchor(self);
    }
    self->target = cbi_likelihood_target(&scene->model->likelihood,
                                         cbi_reward_clip(&tracker->range, self->round.reward));
    cbi_surprise *surprise = &self->round.surprise;
    surprise->key = cbi_round_key(scene, feedback);
    score -= cbi_tails_shift(&self->estimator->fitted.tails, surprise->key);
    find_move(self, score, scale * scale * sparse.variance);
    surprise->error = cbi_error_of(scene->model, self->target, score, self->lesson.variance);
    surprise->lead = lead;
    double best_lead = sqrt(1 / fmax(scene->model->noise_share, 1e-3) - 1);
    surprise->slack = HARMLESS_SHARE * best_lead;
    surprise->windfall = self->is_tamed ? surprise->error / fmax(best_lead, 1) : 0;
    surprise->doubt = 1 - 1 / (1 + self->lesson.variance * self->lesson.variance);
    surprise->was_explored = feedback->round->trace_kind == CBI_TRACE_ENGINE &&
                             feedback->round->trace[0] == CBI_FROM_DETOUR;
    self->round.unusual = scene->view.unusual + scene->unusual_action;
    return CB_OK;
}

/* A field's groups stand together. */
static void note_parts(cbi_schema *schema, const cbi_feature_list *list, const double *parts) {
    double part = 0;
    for (size_t i = 1; i < list->group_count; i++) {
        size_t field = list->groups[i].field;
        part = cbi_clamp(part + parts[i], -1e20, 1e20);
        if (i + 1 < list->group_count && list->groups[i + 1].field == field) {
            continue;
        }
        if (field != CBI_NOWHERE) {
            cbi_known_field *known = &schema->fields[field];
            double rate = fmax(2 / ((double)known->rounds + 2), 1 / PART_ROUNDS);
            known->part += rate * (part - known->part);
            known->squared_part += rate * (part * part - known->squared_part);
        }
        part = 0;
    }
}

/* Until two rewards have differed, they have no scale for the sparse weights to be in. */
static void teach_records(cbi_step *self, double kept) {
    cbi_estimator *estimator = self->estimator;
    if (!self->draft.is_needed) {
        note_parts(&estimator->schema, self->sparse.context, self->sparse.context_parts);
        note_parts(&estimator->schema, self->sparse.candidate, self->sparse.candidate_parts);
    }
    cbi_sparse_age(&estimator->sparse, self->trainer->tracker.round_time);
    if (self->has_scale && self->round.model != SIZE_MAX) {
        if (self->scene.is_anchored) {
            self->anchor.variance = self->lesson.variance;
            self->anchor.step = self->move;
            cbi_anchor_learn(&estimator->sparse, &self->sparse, self->anchor, kept);
        } else {
            cbi_sparse_learn(&estimator->sparse, &self->sparse, self->move, self->lesson.variance,
                             kept);
        }
    }
    if (self->draft.is_needed) {
        cbi_schema old = estimator->schema;
        estimator->schema = self->draft.schema;
        self->draft.schema = old;
    }
    cbi_schema_count_round(&estimator->schema, self->sides);
}

/* Returns the share that the weights of the round's action keep of what they knew. */
static double teach_between_refits(cbi_step *self) {
    cbi_tracker *tracker = &self->trainer->tracker;
    cbi_kernel_model *model = &self->estimator->fitted.model;
    model->tilt += self->scene.tilt;
    cbi_likelihood_kind kind = model->likelihood.kind;
    bool is_count = kind == CBI_BERNOULLI || kind == CBI_POISSON;
    if (kind == CBI_BERNOULLI) {
        /* The model cannot see past the highest reward that it was fitted to. */
        if (self->round.reward > tracker->range.highest) {
            cbi_tracker_hasten(tracker);
        }
        double chance = self->chance, outcome = cbi_clamp(self->target, 0, 1);
        tracker->foretold += chance * chance - tracker->foretold / FORETOLD_ROUNDS;
        tracker->delivered += chance * outcome - tracker->delivered / FORETOLD_ROUNDS;
    }
    double actions = fmax((double)self->predictor->space->live_count, 4);
    if (cbi_tracker_is_in_outage(tracker, is_count ? actions : 0)) {
        self->round.model = SIZE_MAX;
        return 1;
    }
    if (self->round.model != SIZE_MAX && !self->is_dull) {
        self->round.surprise.forecast =
            cbi_drift_add(&self->trainer->drift, model, &self->lesson, self->round.surprise.error);
        cbi_kernel_model_learn(model, &self->lesson, self->move, self->scene.arena);
    }
    if (!model->is_joint && !cbi_arm_is_new(&model->arms[self->round.model])) {
        model->arms[self->round.model].experience +=
            self->round.weight * cbi_experience_of(model, self->target);
    }
    cbi_inflate(model, tracker);
    self->estimator->standing += 1 - fmin(tracker->round_time, 1) * self->estimator->standing;
    /* A reward that may be the start of an outage is no evidence on the leads. */
    self->round.surprise.lead *=
        (double)tracker->repeats < (is_count ? tracker->watch.review.count : 1);
    cbi_finding finding = cbi_tracker_watch(tracker, &self->round, true);
    if (finding.verdict == CBI_LEVEL_JUMPED) {
        model->level_variance = fmax(model->level_variance, CBI_JUMP_VARIANCE);
    }
    return finding.verdict == CBI_ACTION_CHANGED ? finding.older_mass : 1;
}

/* Pooling changes no estimate, and waits for a round that changes nothing else. */
static cb_status look_ahead(cbi_step *self, bool refits) {
    cbi_tracker *tracker = &self->trainer->tracker, *ahead = &self->ahead;
    const cbi_shape *shape = &self->estimator->shape;
    if (!refits && self->wider.width == 0) {
        size_t older = cbi_pool_due(&tracker->window);
        return older > 0 ? cbi_pool_rounds(self->predictor, tracker, older) : CB_OK;
    }
    CBI_TRY(cbi_window_reserve_sort(&tracker->window, cbi_model_count(self->predictor->space)));
    *ahead = *tracker;
    self->is_ahead = true;
    if (self->wider.width > 0) {
        ahead->window.rounds = self->wider;
        ahead->window.context_width = cbi_encoded_width(next_schema(self), shape, false);
        ahead->window.action_width = cbi_encoded_width(next_schema(self), shape, true);
        ahead->window.limit = 0;
        cbi_tracker_set_limit(ahead, self->predictor->options, tracker->window.limit);
        cbi_tracker_hasten(ahead);
    }
    cbi_tracker_add(ahead, &self->round);
    cbi_refit_source source = cbi_refit_source_of(self->predictor, ahead);
    source.columns_moved = self->draft.places != NULL;
    CBI_TRY(refits ? cbi_refit_make(&self->refit, self->predictor, source) : CB_OK);
    self->refits = refits;
    return CB_OK;
}

/* A refit that leaves the model of no use cannot wait. */
static cb_status plan_refit(cbi_step *self) {
    cbi_trainer *trainer = self->trainer;
    cbi_tracker *tracker = &trainer->tracker;
    bool is_due = refits_itself(self) && cbi_tracker_will_be_due(tracker, self->round.reward);
    if (self->draft.places || (is_due && tracker->range.unit == 0) ||
        (is_due && !trainer->slow_refit && !cbi_refit_is_long(self->predictor, tracker))) {
        return look_ahead(self, true);
    }
    CBI_TRY(look_ahead(self, false));
    return trainer->slow_refit
               ? cbi_slow_refit_advance(trainer->slow_refit, self->predictor, tracker,
                                        self->round.model, &self->takes_over)
           : is_due ? cbi_slow_refit_create(self->predictor, tracker, &self->slow_refit)
                    : CB_OK;
}

cb_status cbi_step_prepare(cbi_step *self, cbi_learner *learner, const cbi_feedback *feedback) {
    memset(self, 0, offsetof(cbi_step, ahead));
    cbi_estimator *estimator = self->estimator = learner->predictor.state;
    self->predictor = &learner->predictor;
    self->trainer = learner->trainer;
    self->feedback = feedback;
    cbi_tracker *tracker = &self->trainer->tracker;
    bool has_records = cbi_has_records(&estimator->shape);
    CBI_TRY(read_round(self));
    CBI_TRY(cbi_history_reserve(&tracker->window.rounds, 1));
    CBI_TRY(has_records ? meet_fields(self) : CB_OK);
    CBI_TRY(cbi_kernel_model_reserve(&estimator->fitted.model, self->round.model));
    CBI_TRY(cbi_drift_reserve(&self->trainer->drift, &estimator->fitted.model));
    CBI_TRY(weigh(self));
    CBI_TRY(has_records ? cbi_sparse_reserve(&estimator->sparse, &self->sparse,
                                             tracker->round_time + tracker->refuted)
                        : CB_OK);
    CBI_TRY(self->scene.is_anchored ? cbi_anchor_reserve(&estimator->sparse, self->sparse.context)
                                    : CB_OK);
    self->has_scale = tracker->range.unit > 0 || !refits_itself(self);
    return plan_refit(self);
}

void cbi_step_commit(cbi_step *self) {
    cbi_estimator *estimator = self->estimator;
    cbi_tracker *tracker = &self->trainer->tracker;
    if (self->is_ahead) {
        self->wider = self->wider.width > 0 ? tracker->window.rounds : self->wider;
        *tracker = self->ahead;
    } else {
        cbi_tracker_add(tracker, &self->round);
    }
    if (self->slow_refit) {
        self->trainer->slow_refit = self->slow_refit;
        self->slow_refit = NULL;
        cbi_tracker_await_refit(tracker);
    }
    double kept = self->refits ? 1 : teach_between_refits(self);
    if (cbi_has_records(&estimator->shape)) {
        teach_records(self, kept);
    }
    if (self->refits) {
        cbi_refit_install(self->predictor, tracker, &self->refit);
    } else if (self->takes_over) {
        cbi_slow_refit_take_over(self->trainer->slow_refit, self->predictor, tracker);
        cbi_inflate(&estimator->fitted.model, tracker);
    }
    if (self->refits || self->takes_over) {
        cbi_trainer_end_refit(self->trainer);
    }
    estimator->review_share = cbi_watch_review_share(&tracker->watch);
    estimator->has_suspect = tracker->watch.suspect_until > tracker->rounds;
    estimator->suspect = tracker->watch.suspect;
}

void cbi_step_release(cbi_step *self) {
    if (self->refits) {
        cbi_refit_release(&self->refit);
    }
    cbi_slow_refit_destroy(self->slow_refit);
    if (cbi_has_records(&self->estimator->shape)) {
        cbi_schema_draft_release(&self->draft);
        cbi_history_release(&self->wider);
    }
}
