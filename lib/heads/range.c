/* Choosing a price, or a point in a box of one or two sides.
 *
 * The best of a lattice is refined by steps that halve. Play spreads around it as widely as the
 * model is in doubt there. A price leans to the side that sells less, where a round tells more. In
 * a box a rival, the lattice's highest bound, takes a share too. */
#include "heads/heads.h"
#include "select/mixture.h"

/* Points of the lattice along a single side, and along each of two. */
enum { LATTICE_OF_ONE = 12, LATTICE_OF_TWO = 6, MOST_POINTS = 36 };

/* A price's score is nearly straight, so play searches a curve through so many of its values. */
enum { SKETCHED = 5 };

/* The search is made again on the score itself if the curve misses that by more than this. */
static const double SKETCH_TOLERANCE = 0.25;

/* Halvings of its step: few where play spreads anyway, and many to exploit. */
enum { PLAYING_HALVINGS = 3, EXACT_HALVINGS = 10 };

/* A box may have several peaks, so its detours are as frequent as among so many arms. */
#define BOX_AS_ARMS ((size_t)5)

/* In deviations of the score, over its slope: how far a price leans, and how widely it spreads. */
static const double PRICE_LEAN = 0.45, PRICE_SPREAD = 0.5;

/* Play at one price would soon be sure of the score there, and never learn the slope. So it also
 * spreads by this share of how far the best price is in doubt, which is about the slope's deviation
 * over its square. The slope is taken over the second share of the axis to either side. */
static const double SLOPE_SPREAD = 1, SLOPE_REACH = 0.04;

/* A flat stretch of demand counts as this share of the slope expected at first, or play would run
 * away. */
static const double LEAST_SLOPE_SHARE = 0.25;

/* In a box, spreading loses about this many deviations of the score. */
static const double SPREAD_COST = 0.12;

/* To exploit in a box takes off so many deviations, which keeps it near an expert's logged actions.
 */
static const double BOX_CAUTION = 3;

/* The widest that play spreads, as a share of a side. */
static const double WIDEST_SPREAD = 0.2;

/* Play around today's rule spreads by this share of a side, so that it has a density. */
static const double RULE_SPREAD = 0.005;

/* The share of play that a rival takes, if its bound is the higher; and its bound's factor. */
static const double RIVAL_SHARE = 0.5, RIVAL_BETA = 0.7;

typedef struct place {
    double positions[CBI_MOST_SIDES];
    cbi_estimate estimate;
    double value; /* the mean reward */
} place;

typedef struct search {
    cbi_scene scene;
    cbi_payoff payoff;
    cbi_charges charges;
    cbi_mixture mixture;
    size_t sides, count;
    double caution;               /* deviations that are taken off each score */
    double steps[CBI_MOST_SIDES]; /* of the lattice */
    place lattice[MOST_POINTS];
    bool is_sketched;
    double sketch[SKETCHED + 2]; /* evenly over the range, and a step beyond each end */
    cbi_stretch stretch;         /* around the best price */
} search;

/* Where nothing multiplies the reward or adds to it the score serves, which rounding cannot
 * flatten. */
static bool counts_rewards(const search *self) {
    return self->payoff.slope != 0 || self->charges.applies;
}

static double value_of(const search *self, const double *positions, double score) {
    if (!counts_rewards(self)) {
        return score;
    }
    double action[CBI_MOST_SIDES] = {0}, added = 0;
    for (size_t j = 0; j < self->sides; j++) {
        action[j] = cbi_axis_action(&self->mixture.axes[j], positions[j]);
    }
    /* Only candidates can be refused. */
    (void)cbi_charges_at(&self->charges, 0, &(cbi_source){NULL, action, self->sides, true}, &added);
    return cbi_likelihood_reward(&self->scene.model->likelihood, score) *
               cbi_payoff_of(self->payoff, action[0]) +
           added;
}

/* The value if the score were higher by so much. */
static double raised(const search *self, const place *here, double rise) {
    return value_of(self, here->positions, here->estimate.score + rise);
}

/* The cubic of Catmull and Rom (1974). */
static double sketch_at(const search *self, double position) {
    cbi_span range = self->mixture.bells[0].range[0];
    double steps = (SKETCHED - 1) * (position - range.low) / fmax(range.high - range.low, 1e-9);
    size_t first = (size_t)cbi_clamp(steps, 0, SKETCHED - 2);
    const double *y = self->sketch + first;
    double t = steps - (double)first;
    double cubic = 3 * (y[1] - y[2]) + y[3] - y[0], square = 2 * y[0] - 5 * y[1] + 4 * y[2] - y[3];
    return y[1] + t / 2 * (y[2] - y[0] + t * (square + t * cubic));
}

static place visit(search *self, const double *positions) {
    place here = {{positions[0], positions[1]},
                  self->is_sketched ? (cbi_estimate){sketch_at(self, positions[0]), 0}
                                    : cbi_scene_positions(&self->scene, positions),
                  0};
    double doubt = self->caution > 0 ? sqrt(cbi_scene_variance(&self->scene, 0)) : 0;
    here.value = value_of(self, positions, here.estimate.score - self->caution * doubt);
    return here;
}

static place moved(search *self, const place *from, size_t side, double step) {
    double positions[CBI_MOST_SIDES] = {from->positions[0], from->positions[1]};
    cbi_span range = self->mixture.bells[0].range[side];
    positions[side] = cbi_clamp(positions[side] + step, range.low, range.high);
    return positions[side] == from->positions[side] ? *from : visit(self, positions);
}

/* Of equals, it takes the one nearest to the middle. */
static place find_best(search *self, size_t halvings) {
    const cbi_span *ranges = self->mixture.bells[0].range;
    size_t cuts = self->sides == 1 ? LATTICE_OF_ONE : LATTICE_OF_TWO;
    self->count = self->sides == 1 ? cuts : cuts * cuts;
    size_t top = self->sides == 1 ? cuts / 2 : self->count / 2 + cuts / 2;
    for (size_t i = 0; i < self->count; i++) {
        double positions[CBI_MOST_SIDES] = {0};
        for (size_t j = 0, rest = i; j < self->sides; j++, rest /= cuts) {
            self->steps[j] = (ranges[j].high - ranges[j].low) / (double)cuts;
            positions[j] = ranges[j].low + ((double)(rest % cuts) + 0.5) * self->steps[j];
        }
        self->lattice[i] = visit(self, positions);
    }
    for (size_t i = 0; i < self->count; i++) {
        top = self->lattice[i].value > self->lattice[top].value ? i : top;
    }
    place best = self->lattice[top];
    double share = 1;
    for (size_t i = 0; i < halvings; i++) {
        share /= 2;
        for (size_t j = 0; j < self->sides; j++) {
            place next = moved(self, &best, j, share * self->steps[j]);
            next = next.value > best.value ? next : moved(self, &best, j, -share * self->steps[j]);
            best = next.value > best.value ? next : best;
        }
    }
    return best;
}

static place play_price(search *self, bool is_sketched) {
    self->is_sketched = is_sketched;
    place best = find_best(self, PLAYING_HALVINGS);
    self->is_sketched = false;
    self->stretch = cbi_scene_stretch(&self->scene, best.positions[0] - SLOPE_REACH,
                                      best.positions[0] + SLOPE_REACH);
    return best;
}

static place find_price(search *self) {
    cbi_span range = self->mixture.bells[0].range[0];
    double *scores = self->sketch, miss = 0;
    for (size_t i = 0; i < SKETCHED; i++) {
        double position = range.low + (range.high - range.low) * (double)i / (SKETCHED - 1);
        scores[i + 1] = cbi_scene_positions(&self->scene, (const double[]){position, 0}).score;
    }
    scores[0] = 2 * scores[1] - scores[2];
    scores[SKETCHED + 1] = 2 * scores[SKETCHED] - scores[SKETCHED - 1];
    place best = play_price(self, true);
    for (size_t end = 0; end < 2; end++) {
        double position = best.positions[0] + (end ? SLOPE_REACH : -SLOPE_REACH);
        miss = fmax(miss, fabs(self->stretch.ends[end].score - sketch_at(self, position)));
    }
    return miss <= SKETCH_TOLERANCE ? best : play_price(self, false);
}

static double variance_at(search *self, const place *here) {
    cbi_scene_positions(&self->scene, here->positions);
    return cbi_scene_variance(&self->scene, 0);
}

static void spread_price(search *self) {
    const cbi_scene *scene = &self->scene;
    const cbi_estimate *ends = self->stretch.ends;
    cbi_bell *bell = &self->mixture.bells[0];
    double scale = scene->estimator->sparse.scale;
    double deviation = sqrt(self->stretch.variance_of_mean +
                            (ends[0].sparse_variance + ends[1].sparse_variance) / 2 +
                            scale * scale * scene->of_context.variance);
    double expected = (scene->model->tilt + scene->tilt) * sqrt(12);
    double seen = (ends[1].score - ends[0].score) / (2 * SLOPE_REACH);
    double slope = expected * fmax(seen / expected, LEAST_SLOPE_SHARE);
    double spread = cbi_clamp(deviation / slope, -WIDEST_SPREAD, WIDEST_SPREAD);
    bell->centre[0] =
        cbi_clamp(bell->centre[0] - PRICE_LEAN * spread, bell->range[0].low, bell->range[0].high);
    double slope_deviation = sqrt(self->stretch.variance_of_change) / (2 * SLOPE_REACH);
    bell->deviation[0] =
        fmin(fmax(PRICE_SPREAD * fabs(spread), SLOPE_SPREAD * slope_deviation / (slope * slope)),
             WIDEST_SPREAD);
}

static void spread_in_box(search *self, cbi_optimism optimism, size_t turn, const place *best) {
    cbi_bell *bells = self->mixture.bells;
    double variance = variance_at(self, best);
    optimism.growth *= RIVAL_BETA;
    double highest =
        raised(self, best, cbi_bonus(optimism, INFINITY, variance, best->estimate.sparse_variance));
    for (size_t j = 0; j < self->sides && j < CBI_MOST_SIDES; j++) {
        double step = fmax(self->steps[j], 1e-9);
        double fall =
            2 * best->value - moved(self, best, j, step).value - moved(self, best, j, -step).value;
        double cost =
            2 *
            fabs(raised(self, best, SPREAD_COST * sqrt(variance + best->estimate.sparse_variance)) -
                 best->value);
        bells[0].deviation[j] = fmin(step * sqrt(cost / fmax(fall, 1e-30)), WIDEST_SPREAD);
        bells[1].deviation[j] = fmin(bells[0].deviation[j], step / 2);
    }
    /* Every third point is asked, in turn. */
    for (size_t i = turn % 3; i < self->count; i += 3) {
        const place *rival = &self->lattice[i];
        double bound = raised(self, rival,
                              cbi_bonus(optimism, INFINITY, variance_at(self, rival),
                                        rival->estimate.sparse_variance));
        if (bound > highest) {
            highest = bound;
            cbi_copy(bells[1].centre, rival->positions, CBI_MOST_SIDES);
            bells[1].share = RIVAL_SHARE;
            bells[0].share = 1 - RIVAL_SHARE;
        }
    }
}

typedef struct gauge {
    search *search;
    double unit;
} gauge;

static double mean_at(const void *argument, const double *positions) {
    const gauge *self = argument;
    const cbi_likelihood *likelihood = &self->search->scene.model->likelihood;
    place here = visit(self->search,
                       (const double[]){positions[0], self->search->sides > 1 ? positions[1] : 0});
    return (counts_rewards(self->search) ? here.value
                                         : cbi_likelihood_reward(likelihood, here.value)) /
           self->unit;
}

static void add_detours(search *self, const cbi_predictor *predictor, const cbi_offer *offer,
                        double best_score) {
    const cbi_estimator *estimator = predictor->state;
    cbi_mixture *mixture = &self->mixture;
    cbi_detours detours = cbi_detours_in_play(
        predictor, self->payoff.slope != 0 ? CBI_PRICE_AS_ARMS : BOX_AS_ARMS, best_score);
    mixture->cuts = cbi_key_cuts(self->sides);
    mixture->cell_count = self->sides == 1 ? mixture->cuts : mixture->cuts * mixture->cuts;
    for (size_t cell = 0; cell < mixture->cell_count; cell++) {
        mixture->cells[cell] =
            detours.even / (double)mixture->cell_count +
            (cell == estimator->suspect && !offer->lower ? detours.of_suspect : 0);
    }
}

/* The part of a range in which selling pays, or all of it where none does. */
static cbi_span paying_part(const search *self, cbi_span range) {
    double even = cbi_axis_position(self->mixture.axes, -self->payoff.offset / self->payoff.slope);
    if (even > range.low && even < range.high) {
        return self->payoff.slope > 0 ? (cbi_span){even, range.high} : (cbi_span){range.low, even};
    }
    return range;
}

static cbi_reward_law reward_at(search *self, const double *positions) {
    cbi_estimate estimate = cbi_scene_positions(&self->scene, positions);
    cbi_reward_law law = cbi_reward_law_of(&self->scene.model->likelihood, estimate.score,
                                           cbi_scene_variance(&self->scene, 0));
    double pays = cbi_payoff_of(self->payoff, cbi_axis_action(self->mixture.axes, positions[0]));
    return (cbi_reward_law){pays * law.mean, fabs(pays) * law.deviation};
}

static void share_with_rule(search *self, const cbi_predictor *predictor, const double *action) {
    cbi_bell *rule = &self->mixture.rule;
    for (size_t j = 0; j < self->sides; j++) {
        rule->centre[j] = cbi_axis_position(&self->mixture.axes[j], action[j]);
        rule->deviation[j] = RULE_SPREAD;
    }
    cbi_reward_law own =
        reward_at(self, self->mixture.bells[self->mixture.bells[1].share > 0].centre);
    rule->share = cbi_share_of_rule(predictor, own, reward_at(self, rule->centre));
}

static void shape_play(search *self, const cbi_predictor *predictor, const cbi_request *request,
                       const place *best) {
    bool sells = self->payoff.slope != 0;
    if (sells) {
        spread_price(self);
    } else {
        spread_in_box(self, cbi_optimism_in_play(predictor, request, best->estimate.score),
                      predictor->rounds, best);
    }
    if (cbi_option_integer(predictor->options, CBI_OPT_EXPLORE) == CBI_EXPLORE_SQUARECB) {
        double unit = sells ? best->value : self->scene.model->likelihood.unit;
        cbi_mixture_cover(&self->mixture, cbi_greed_of(predictor), mean_at,
                          &(gauge){self, fmax(fabs(unit), 1e-100)});
    } else {
        add_detours(self, predictor, &request->offer, best->estimate.score);
    }
    if (cbi_baseline_action(request->baseline)) {
        share_with_rule(self, predictor, cbi_baseline_action(request->baseline));
    }
}

cb_status cbi_choose_in_range(const cbi_predictor *predictor, cbi_request *request) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_shape *shape = &estimator->shape;
    const cbi_kernel_model *model = &estimator->fitted.model;
    cbi_source context = {request->record, request->context, shape->context_dim, false};
    CBI_TRY(shape->kind == CB_SPACE_PRICE
                ? cbi_check_payoff(estimator, cbi_payoff_after(request->action))
                : CB_OK);
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(request->scratch,
                           cbi_charges_workspace(predictor->state, &context, 0, 1) +
                               cbi_scene_workspace(estimator, &context, 0, 1),
                           &arena));
    search self;
    CBI_TRY(cbi_charges_open(&self.charges, predictor->state, request, &context, 0, &arena));
    cbi_scene_open(&self.scene, estimator, &context, 0, 0, 1, arena);
    cbi_mixture_open(&self.mixture, model->inputs[CBI_ACTION].axes, predictor->space,
                     &request->offer);
    self.sides = shape->action_dim;
    self.payoff = cbi_scene_payoff(&self.scene, request->action);
    self.caution = request->explore || self.payoff.slope != 0 ? 0 : BOX_CAUTION;
    cbi_bell *bell = &self.mixture.bells[0];
    cbi_scene_meet_offer(&self.scene, request->action, NULL, 0);
    if (self.payoff.slope != 0) {
        bell->range[0] = paying_part(&self, bell->range[0]);
    }
    self.is_sketched = false;
    place best = request->explore && self.payoff.slope != 0
                     ? find_price(&self)
                     : find_best(&self, request->explore ? PLAYING_HALVINGS : EXACT_HALVINGS);
    if (!isfinite(best.value)) {
        return cbi_fail_without_scores();
    }
    cbi_copy(bell->centre, best.positions, CBI_MOST_SIDES);
    if (request->explore) {
        shape_play(&self, predictor, request, &best);
    }
    cbi_mark_round(request, cbi_mixture_answer(&self.mixture, predictor->space, request));
    return CB_OK;
}
