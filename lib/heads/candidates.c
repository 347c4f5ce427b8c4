/* Choosing among arms, points or candidates. Every one gets its score, and only those that could
 * win get a variance. */
#include "heads/heads.h"

/* In a joint model, so many candidates get exact variances. */
#define SHORTLIST ((size_t)4)

/* Deviations of the posterior in a draw on a ladder. */
static const double LADDER_DRAW = 0.4;

/* It stands first in the scratch: for learning to reuse the scene, and later places of a slate the
 * rest. */
typedef struct choice {
    cbi_scene scene;
    const cbi_predictor *predictor;
    cbi_request *request;
    cbi_optimism optimism;
    cbi_charges charges;
    cbi_payoff payoff; /* of a ladder; else all zero */
    size_t leader;     /* without its bonus */
    double best_score;

    /* A value a candidate. */
    double *scores, *sparse_variances;
    double *variances; /* exact; or negative, and then minus a guess */
    double *added;     /* by the charges */
    double *values, *work, *chances;
    double *by_arm; /* in a joint model, the values that the top of a slate had */
} choice;

static cbi_source source_of(const choice *self, size_t candidate) {
    const cbi_offer *offer = &self->request->offer;
    return cbi_offered_source(&self->predictor->space->shape, offer,
                              cbi_offer_arm(offer, candidate));
}

static double pays_at(const choice *self, size_t candidate) {
    return self->payoff.slope != 0 ? cbi_payoff_of(self->payoff, *source_of(self, candidate).row)
                                   : 1;
}

/* The score itself serves where nothing multiplies the reward or adds to it. */
static double worth_of(const choice *self, size_t candidate, double score) {
    return self->charges.applies || self->payoff.slope != 0
               ? pays_at(self, candidate) *
                         cbi_likelihood_reward(&self->scene.model->likelihood, score) +
                     self->added[candidate]
               : score;
}

static bool draws_rungs(const choice *self) {
    return self->payoff.slope != 0 && self->request->explore &&
           cbi_explores_freely(self->predictor);
}

static cb_status find_scores(choice *self, bool needs_variances) {
    const cbi_offer *offer = &self->request->offer;
    cbi_scene *scene = &self->scene;
    bool is_joint = scene->model->is_joint;
    bool is_exact = is_joint && (needs_variances || offer->count <= SHORTLIST);
    /* The size of a drawn error at a candidate is a guess at its deviation. */
    const double *error =
        is_joint && !is_exact && !draws_rungs(self)
            ? cbi_scene_draw_error(scene,
                                   cbi_random_open(0, CBI_STREAM_FORCED, self->predictor->rounds))
            : NULL;
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        cbi_source source = source_of(self, i);
        cbi_estimate estimate;
        cb_status status = cbi_scene_candidate(scene, arm, &source, &estimate);
        status = status == CB_OK ? cbi_charges_at(&self->charges, arm, &source, &self->added[i])
                                 : status;
        if (status != CB_OK) {
            cbi_prefix_error("candidate %zu", arm);
            return status;
        }
        double guess =
            error ? cbi_vector()->dot(error, scene->view.features, cbi_common_size(scene->model))
                  : 0;
        self->scores[i] = estimate.score;
        self->sparse_variances[i] = estimate.sparse_variance;
        self->variances[i] = is_exact || needs_variances ? cbi_scene_variance(scene, arm)
                                                         : -(guess * guess + 1e-300);
        self->values[i] = worth_of(self, i, estimate.score);
        self->leader = self->values[i] > self->values[self->leader] ? i : self->leader;
    }
    return CB_OK;
}

static void make_exact(choice *self, size_t candidate) {
    size_t arm = cbi_offer_arm(&self->request->offer, candidate);
    if (self->variances[candidate] >= 0) {
        return;
    }
    if (self->scene.model->is_joint) {
        cbi_source source = source_of(self, candidate);
        cbi_scene_turn(&self->scene, &source);
    }
    self->variances[candidate] = cbi_scene_variance(&self->scene, arm);
}

static const cbi_arm_weights *weights_of(const choice *self, size_t candidate) {
    const cbi_kernel_model *model = self->scene.model;
    return model->is_joint ? NULL : &model->arms[cbi_offer_arm(&self->request->offer, candidate)];
}

/* To exploit is to take the highest lower bound, and an arm with no rounds is the last resort. */
static double value_at(const choice *self, size_t candidate, double variance) {
    const cbi_arm_weights *arm = weights_of(self, candidate);
    double sparse = self->sparse_variances[candidate];
    if (self->request->explore) {
        return worth_of(self, candidate,
                        self->scores[candidate] + cbi_bonus(self->optimism,
                                                            arm ? arm->experience : INFINITY,
                                                            variance, sparse));
    }
    return arm && cbi_arm_is_new(arm)
               ? -1e300
               : worth_of(self, candidate,
                          self->scores[candidate] - CBI_EXPLOIT_CAUTION * sqrt(variance + sparse));
}

/* An arm that could not pass the best so far, even with the prior's variance, needs none of its
 * own; and the leader needs none unless another passes the least that it could have. */
static void bound_arms(choice *self) {
    bool explores = self->request->explore;
    double prior = cbi_view_prior_variance(self->scene.model, &self->scene.view), of_new = -1;
    size_t leader = self->leader;
    double best = self->values[leader] = value_at(self, leader, explores ? 0 : prior);
    for (size_t i = 0; i < self->request->offer.count; i++) {
        if (i == leader) {
            continue;
        }
        self->values[i] = value_at(self, i, explores ? prior : 0);
        if (self->values[i] < best) {
            continue;
        }
        bool is_new = cbi_arm_is_new(weights_of(self, i));
        self->variances[i] = is_new ? of_new : -1;
        make_exact(self, i);
        of_new = is_new ? self->variances[i] : of_new;
        self->values[i] = value_at(self, i, fmin(self->variances[i], prior));
        if (self->values[i] >= best && self->variances[leader] < 0) {
            make_exact(self, leader);
            best = self->values[leader] =
                value_at(self, leader, fmin(self->variances[leader], prior));
        }
        best = fmax(best, self->values[i]);
    }
}

/* The leader, and those whose guessed values are highest, get exact ones. The rest stay behind the
 * best of those, unless they are its equals. */
static void bound_jointly(choice *self) {
    size_t count = self->request->offer.count, next = self->leader, winner = next;
    double best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        self->values[i] = value_at(self, i,
                                   self->request->explore ? fabs(self->variances[i])
                                                          : fmax(self->variances[i], 0));
    }
    cbi_copy(self->work, self->variances, count);
    for (size_t k = 0; k < SHORTLIST && next < count && self->variances[next] < 0; k++) {
        make_exact(self, next);
        self->values[next] = value_at(self, next, self->variances[next]);
        winner = self->values[next] > best ? next : winner;
        best = fmax(best, self->values[next]);
        next = count;
        for (size_t i = 0; i < count; i++) {
            bool is_higher = next == count || self->values[i] > self->values[next];
            next = self->variances[i] < 0 && is_higher ? i : next;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (self->variances[i] < 0) {
            bool is_equal = self->scores[i] == self->scores[winner] &&
                            self->work[i] == self->work[winner] &&
                            self->sparse_variances[i] == self->sparse_variances[winner] &&
                            self->added[i] == self->added[winner];
            self->values[i] =
                is_equal ? best : fmin(value_at(self, i, 0), nextafter(best, -INFINITY));
        }
    }
}

/* A bound grows with the distance from the prices that were tried, so it would always favour an end
 * of a ladder. A draw from the posterior moves by as much as the slope is in doubt. It is fixed for
 * a model and a context, which keeps the probability exact. */
static void draw_rungs(choice *self) {
    cbi_scene *scene = &self->scene;
    uint64_t key = cbi_bits_of(scene->view.shared + scene->of_context.mean + scene->middle);
    cbi_random random = cbi_random_open(key, CBI_STREAM_FORCED, self->predictor->rounds);
    double slope = cbi_random_normal(&random) * scene->estimator->sparse.scale *
                   sqrtf(scene->slopes[0].variance);
    const double *error = cbi_scene_draw_error(scene, random);
    for (size_t i = 0; i < self->request->offer.count; i++) {
        double position = cbi_axis_position(&scene->estimator->price_axis, *source_of(self, i).row);
        cbi_scene_positions(scene, &position);
        double drawn =
            cbi_vector()->dot(error, scene->view.features, cbi_common_size(scene->model));
        drawn += slope * cbi_scene_sparse_input(scene, 0);
        self->values[i] = worth_of(self, i, self->scores[i] + LADDER_DRAW * drawn);
    }
}

static cb_status answer_with_best(const choice *self) {
    cbi_request *request = self->request;
    const cbi_estimator *estimator = self->predictor->state;
    size_t actions =
        estimator->shape.kind == CB_SPACE_PRICE ? CBI_PRICE_AS_ARMS : request->offer.count;
    cbi_detours detours = request->explore
                              ? cbi_detours_in_play(self->predictor, actions, self->best_score)
                              : (cbi_detours){0, 0, SIZE_MAX};
    for (size_t i = 0;
         detours.of_suspect > 0 && cbi_has_arms(&estimator->shape) && i < request->offer.count;
         i++) {
        cbi_source source = source_of(self, i);
        uint64_t key =
            cbi_candidate_key(&estimator->shape, cbi_offer_arm(&request->offer, i), &source);
        detours.suspect = key == estimator->suspect ? i : detours.suspect;
    }
    detours.of_suspect = detours.suspect == SIZE_MAX ? 0 : detours.of_suspect;
    CBI_TRY(cbi_answer_with_best(self->values, detours, request));
    bool is_best = true;
    for (size_t i = 0; i < request->offer.count; i++) {
        is_best &= self->values[i] <= self->values[request->candidate];
    }
    cbi_mark_round(request, is_best ? CBI_FROM_MODEL : CBI_FROM_DETOUR);
    return CB_OK;
}

static cb_status answer_by_thompson(const choice *self) {
    size_t count = self->request->offer.count;
    for (size_t i = 0; i < cbi_padded(count); i++) {
        double deviation = i < count ? sqrt(self->variances[i] + self->sparse_variances[i]) : 0;
        self->sparse_variances[i] =
            i < count ? fabs(worth_of(self, i, self->scores[i] + deviation) - self->values[i]) : 0;
    }
    cbi_score_law law = {self->values, .residuals = self->sparse_variances, .has_residuals = true};
    cbi_mark_round(self->request, CBI_FROM_MODEL);
    return cbi_answer_by_thompson(
        &law, self->optimism.beta,
        (size_t)cbi_option_integer(self->predictor->options, CBI_OPT_DRAWS), self->work,
        self->request);
}

/* Gaps count in the unit of the rewards. */
static cb_status answer_by_gaps(const choice *self) {
    const cbi_likelihood *likelihood = &self->scene.model->likelihood;
    double unit = fabs(likelihood->unit * pays_at(self, self->leader)) + 1e-200;
    for (size_t i = 0; i < self->request->offer.count; i++) {
        double mean = cbi_likelihood_reward(likelihood, self->scores[i]);
        self->values[i] = (pays_at(self, i) * mean + self->added[i]) / unit;
    }
    cbi_mark_round(self->request, CBI_FROM_MODEL);
    return cbi_answer_by_gaps(self->values, cbi_greed_of(self->predictor), self->work,
                              self->request);
}

static cbi_reward_law reward_at(choice *self, size_t candidate) {
    const double *known = self->charges.known_reward;
    make_exact(self, candidate);
    cbi_reward_law law = cbi_reward_law_of(&self->scene.model->likelihood, self->scores[candidate],
                                           self->variances[candidate]);
    double pays = pays_at(self, candidate);
    return (cbi_reward_law){
        pays * law.mean + (known ? known[cbi_offer_arm(&self->request->offer, candidate)] : 0),
        fabs(pays) * law.deviation};
}

/* Of an answer that has its distribution. The loss that is risked is that of its likeliest action
 * but the rule's. */
static void share_with_rule(choice *self, size_t rule) {
    cbi_request *request = self->request;
    double *chances = request->distribution;
    size_t own = rule == 0;
    for (size_t i = 0; i < request->offer.count; i++) {
        own = i != rule && chances[i] > chances[own] ? i : own;
    }
    cbi_reward_law of_own = reward_at(self, own), of_rule = reward_at(self, rule);
    of_own.mean = of_rule.mean + (1 - chances[rule]) * (of_own.mean - of_rule.mean);
    of_own.deviation *= 1 - chances[rule];
    of_rule.deviation *= 1 - chances[rule];
    double share = cbi_share_of_rule(self->predictor, of_own, of_rule);
    for (size_t i = 0; i < request->offer.count; i++) {
        chances[i] = (1 - share) * chances[i] + (i == rule ? share : 0);
    }
    if (cbi_random_uniform(&request->random) < share) {
        request->candidate = rule;
        cbi_mark_round(request, CBI_FROM_RULE);
    }
    request->round.probability = fmin(chances[request->candidate], 1);
}

/* `of_top` is NULL, or the values of a slate's top, and then no scene is needed. */
static cb_status open_choice(const cbi_predictor *predictor, cbi_request *request,
                             const double *of_top, choice **out) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_shape *shape = &estimator->shape;
    const cbi_offer *offer = &request->offer;
    cbi_source context = {request->record, request->context, shape->context_dim, false};
    size_t bound = 1 + 3 * shape->action_dim, count = offer->count;
    for (size_t i = 0; offer->records && !of_top && i < count; i++) {
        cbi_source source = cbi_offered_source(shape, offer, cbi_offer_arm(offer, i));
        bound = cbi_max(bound, cbi_source_bound(&source));
    }
    size_t kept = estimator->fitted.model.is_joint && !of_top ? offer->arm_count : 0;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(request->scratch,
                           cbi_values_for(1, sizeof(choice)) + 7 * cbi_padded(count) +
                               cbi_padded(kept) +
                               cbi_charges_workspace(predictor->state, &context, bound, count) +
                               cbi_scene_workspace(estimator, &context, bound, count),
                           &arena));
    choice *self = *out = cbi_arena_take_items(&arena, 1, sizeof *self);
    self->predictor = predictor;
    self->request = request;
    self->leader = 0;
    double **const rows[] = {
        &self->scores, &self->sparse_variances, &self->variances, &self->values, &self->work,
        &self->added,  &self->chances};
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        *rows[i] = cbi_arena_take(&arena, count);
    }
    self->by_arm = kept > 0 ? cbi_arena_take(&arena, kept) : NULL;
    self->payoff =
        shape->kind == CB_SPACE_PRICE ? cbi_payoff_after(request->action) : (cbi_payoff){0};
    CBI_TRY(shape->kind == CB_SPACE_PRICE ? cbi_check_payoff(estimator, self->payoff) : CB_OK);
    if (!of_top) {
        CBI_TRY(
            cbi_charges_open(&self->charges, predictor->state, request, &context, bound, &arena));
        cbi_scene_open(&self->scene, estimator, &context, 0, bound, count, arena);
        cbi_scene_meet_offer(&self->scene, request->action, offer->points, offer->arm_count);
    }
    return CB_OK;
}

static cb_status answer(choice *self, uint64_t rule) {
    const cbi_offer *offer = &self->request->offer;
    if (rule != CBI_EXPLORE_UCB) {
        return rule == CBI_EXPLORE_THOMPSON ? answer_by_thompson(self) : answer_by_gaps(self);
    }
    if (draws_rungs(self)) {
        draw_rungs(self);
    } else if (self->by_arm) {
        bound_jointly(self);
    } else {
        bound_arms(self);
    }
    for (size_t i = 0; self->by_arm && i < offer->count; i++) {
        self->by_arm[cbi_offer_arm(offer, i)] = self->values[i];
    }
    return answer_with_best(self);
}

cb_status cbi_choose_candidate(const cbi_predictor *predictor, cbi_request *request) {
    const cbi_offer *offer = &request->offer;
    uint64_t rule = request->explore ? cbi_option_integer(predictor->options, CBI_OPT_EXPLORE)
                                     : CBI_EXPLORE_UCB;
    const double *of_top = request->top && rule == CBI_EXPLORE_UCB && !request->baseline
                               ? ((const choice *)request->top->scratch->data)->by_arm
                               : NULL;
    choice *self = NULL;
    CBI_TRY(open_choice(predictor, request, of_top, &self));
    if (of_top) {
        self->best_score = ((const choice *)request->top->scratch->data)->best_score;
        for (size_t i = 0; i < offer->count; i++) {
            self->values[i] = of_top[cbi_offer_arm(offer, i)];
        }
        return answer_with_best(self);
    }
    CBI_TRY(find_scores(self, rule == CBI_EXPLORE_THOMPSON));
    self->best_score = self->scores[self->leader];
    self->optimism = cbi_optimism_in_play(predictor, request, self->best_score);
    request->cached = !self->by_arm && !cbi_has_records(&predictor->space->shape);
    size_t of_rule = request->explore && offer->count > 1
                         ? cbi_offer_find_baseline(offer, request->baseline)
                         : SIZE_MAX;
    if (of_rule == SIZE_MAX) {
        return answer(self, rule);
    }
    double *wanted = request->distribution;
    request->distribution = wanted ? wanted : self->chances;
    cbi_zero(request->distribution, offer->count);
    CBI_TRY(answer(self, rule));
    share_with_rule(self, of_rule);
    request->distribution = wanted;
    return CB_OK;
}
