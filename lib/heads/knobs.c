/* Choosing a setting of knobs, which are searched and never listed.
 *
 * The search climbs one knob at a time, from the best of the settings chosen lately and a few drawn
 * ones. To explore, it climbs a draw from the posterior that is fixed for a model. So each round
 * goes on from where the last ones got, and its probability is exact. Some early rounds climb an
 * upper bound instead. Detours draw one knob anew, or, unless there is a safe start to keep near,
 * all of them. */
#include "core/knobs.h"
#include "heads/heads.h"

/* Deviations of the posterior in a draw. */
static const double DRAW_SIZE = 0.5;

/* Where one round settles a setting, draws soon repeat the best so far, and miss a better one far
 * from it. A bound of so many deviations finds those. Its share of the rounds is this power of the
 * share that is not noise, and has halved after so many rounds, or as many as there are settings.
 */
static const double BOLD_BOUND = 3, BOLD_POWER = 8, BOLD_ROUNDS = 700;

/* Drawn settings that a search starts from: in play, and to exploit. */
enum { DRAWN_STARTS = 6, EXACT_STARTS = 24 };

/* The most passes over the knobs: in play, and to exploit. */
enum { PASSES = 1, EXACT_PASSES = 6 };

/* A choice with at most so many values has them all tried. */
enum { FEW_CHOICES = 4 };

/* The longest of the steps that are tried along an ordered knob, as a share of its range. */
static const double LONGEST_STEP = 0.3;

/* Detours are as frequent as among so many arms. */
#define KNOBS_AS_ARMS ((size_t)4)

/* Every knob has an index, even one that does not apply. */
typedef struct setting {
    double indices[CB_MAX_KNOBS];
    double value;
} setting;

typedef struct search {
    const cb_space *space;
    size_t count;
    cbi_knob_range ranges[CB_MAX_KNOBS];
    cbi_scene scene;
    cbi_charges charges;
    cbi_source action; /* its row is `columns` */
    double *columns;
    const double *error; /* of the weights, in the draw; or NULL */
    bool is_bold;
    cbi_random random; /* fixed for a model */
    cb_status status;
} search;

static void write_action(const search *self, const setting *own, double *action) {
    for (size_t i = 0; i < self->count; i++) {
        action[i] = cbi_knob_value(&self->ranges[i], own->indices[i]);
    }
    for (size_t i = 0; i < self->count; i++) {
        bool applies =
            self->space->knobs[i].parent == SIZE_MAX || cbi_knob_applies(self->space, action, i);
        action[i] = applies ? action[i] : NAN;
    }
}

static double score_at(search *self, const double *action) {
    cbi_estimate estimate = {0};
    cbi_knob_encode(self->space, action, self->columns);
    cb_status status = cbi_scene_candidate(&self->scene, 0, &self->action, &estimate);
    self->status = self->status == CB_OK ? status : self->status;
    return estimate.score;
}

static void judge(search *self, setting *own) {
    const cbi_kernel_model *model = self->scene.model;
    double action[CB_MAX_KNOBS], added = 0;
    write_action(self, own, action);
    own->value = score_at(self, action);
    if (self->is_bold) {
        own->value += BOLD_BOUND * sqrt(cbi_scene_variance(&self->scene, 0));
    } else if (self->error) {
        own->value += DRAW_SIZE * cbi_vector()->dot(self->error, self->scene.view.features,
                                                    cbi_common_size(model));
    }
    if (self->charges.applies && self->status == CB_OK) {
        self->status = cbi_charges_at(&self->charges, 0, &self->action, &added);
        own->value = cbi_likelihood_reward(&model->likelihood, own->value) + added;
    }
}

static bool try_setting(search *self, setting *best, setting other) {
    judge(self, &other);
    bool is_better = other.value > best->value;
    *best = is_better ? other : *best;
    return is_better;
}

/* The nearest on offer to an action, or with NULL a drawn one. Knobs that have no value are drawn.
 */
static setting setting_near(search *self, const double *action) {
    setting own = {.value = -INFINITY};
    for (size_t i = 0; i < self->count; i++) {
        own.indices[i] =
            action && !isnan(action[i])
                ? cbi_knob_nearest(&self->ranges[i], action[i])
                : cbi_knob_index_at(&self->ranges[i], cbi_random_uniform(&self->random));
    }
    return own;
}

static bool try_index(search *self, setting *best, size_t knob, double index) {
    setting other = *best;
    other.indices[knob] = index;
    return index >= 0 && index < self->ranges[knob].count && index != best->indices[knob] &&
           try_setting(self, best, other);
}

static bool climb_knob(search *self, setting *best, size_t knob, bool is_exact) {
    const cbi_knob_range *range = &self->ranges[knob];
    double from = best->indices[knob];
    bool is_choice = self->space->knobs[knob].kind == CBI_KNOB_CHOICE, has_moved = false;
    if (range->levels && (is_exact || (is_choice && range->count <= FEW_CHOICES))) {
        for (size_t index = 0; index < (size_t)range->count; index++) {
            has_moved |= (double)index != from && try_index(self, best, knob, (double)index);
        }
        return has_moved;
    }
    for (size_t k = 0; k < (is_exact ? 4 : 1); k++) {
        double draw = cbi_random_uniform(&self->random);
        double step = LONGEST_STEP * draw * draw,
               share = cbi_knob_share_of(range, from = best->indices[knob]);
        has_moved |=
            !is_choice &&
            (try_index(self, best, knob, fmax(cbi_knob_index_at(range, share + step), from + 1)) ||
             try_index(self, best, knob, fmin(cbi_knob_index_at(range, share - step), from - 1)));
    }
    bool jumps = is_choice || (!self->space->has_start && range->count > 3);
    return (jumps && try_index(self, best, knob,
                               cbi_knob_index_at(range, cbi_random_uniform(&self->random)))) ||
           has_moved;
}

/* The settings are counted by the knobs that apply to this one. */
static double bold_share(const search *self, const setting *own, double rounds) {
    double action[CB_MAX_KNOBS], settings = 1;
    write_action(self, own, action);
    for (size_t i = 0; i < self->count; i++) {
        settings = fmin(settings * (isnan(action[i]) ? 1 : self->ranges[i].count), BOLD_ROUNDS);
    }
    return pow(1 - self->scene.model->noise_share, BOLD_POWER) /
           (1 + rounds * rounds / (settings * settings));
}

static setting find_best(search *self, const cbi_predictor *predictor, const cbi_request *request) {
    const cbi_leaders *leaders = &((const cbi_player *)predictor->state)->leaders;
    const cb_space *space = self->space;
    const double *given = request->baseline  ? cbi_baseline_action(request->baseline)
                          : space->has_start ? space->start
                                             : NULL;
    cbi_random of_error = {request->explore ? cbi_random_bits(&self->random) : 0};
    setting best = setting_near(self, given);
    self->is_bold = request->explore && !given &&
                    cbi_random_uniform(&self->random) <
                        bold_share(self, &best, self->scene.estimator->standing);
    self->error =
        request->explore && !self->is_bold ? cbi_scene_draw_error(&self->scene, of_error) : NULL;
    judge(self, &best);
    if (given && predictor->rounds == 0) {
        return best;
    }
    for (size_t i = 0; i < leaders->count; i++) {
        try_setting(self, &best, setting_near(self, leaders->settings.data + i * self->count));
    }
    for (size_t i = 0; !space->has_start && i < (request->explore ? DRAWN_STARTS : EXACT_STARTS);
         i++) {
        try_setting(self, &best, setting_near(self, NULL));
    }
    bool has_moved = true;
    for (size_t pass = 0; has_moved && pass < (request->explore ? PASSES : EXACT_PASSES); pass++) {
        has_moved = false;
        for (size_t k = 0; k < self->count; k++) {
            size_t knob = (k + predictor->rounds) % self->count;
            double action[CB_MAX_KNOBS];
            write_action(self, &best, action);
            has_moved |= !isnan(action[knob]) && climb_knob(self, &best, knob, !request->explore);
        }
    }
    return best;
}

/* Shares of play: the rule's, of all; and of the rest, that of each kind of detour. */
typedef struct law {
    setting best;
    const double *rule;
    double of_rule, of_one, of_all;
} law;

static bool is_same(const search *self, const double *a, const double *b) {
    bool same = true;
    for (size_t i = 0; i < self->count; i++) {
        same &= a[i] == b[i] || (isnan(a[i]) && isnan(b[i]));
    }
    return same;
}

/* Drawing a knob that does not apply changes nothing. */
static double chance_of(const search *self, const law *play, const double *action) {
    double best[CB_MAX_KNOBS], other[CB_MAX_KNOBS], of_all = play->of_all, of_one = 0;
    write_action(self, &play->best, best);
    for (size_t i = 0; i < self->count; i++) {
        setting changed = play->best;
        if (isnan(action[i])) {
            of_one += is_same(self, best, action);
            continue;
        }
        changed.indices[i] = cbi_knob_nearest(&self->ranges[i], action[i]);
        write_action(self, &changed, other);
        of_one += is_same(self, other, action) / self->ranges[i].count;
        of_all *= (cbi_knob_value(&self->ranges[i], changed.indices[i]) == action[i]) /
                  self->ranges[i].count;
    }
    double own = is_same(self, best, action) * (1 - play->of_one - play->of_all) + of_all +
                 play->of_one * of_one / (double)self->count;
    return (1 - play->of_rule) * own +
           (play->rule && is_same(self, play->rule, action) ? play->of_rule : 0);
}

static cbi_cause draw(const search *self, const law *play, cbi_request *request) {
    cbi_random *random = &request->random;
    if (cbi_random_uniform(random) < play->of_rule && play->rule) {
        cbi_copy(request->action, play->rule, self->count);
        return CBI_FROM_RULE;
    }
    setting own = play->best;
    double uniform = cbi_random_uniform(random);
    size_t knob = cbi_random_below(random, self->count);
    for (size_t i = 0; i < self->count; i++) {
        if (uniform < play->of_all || (uniform < play->of_all + play->of_one && i == knob)) {
            own.indices[i] = fmin(floor(cbi_random_uniform(random) * self->ranges[i].count),
                                  self->ranges[i].count - 1);
        }
    }
    write_action(self, &own, request->action);
    return uniform < play->of_all + play->of_one ? CBI_FROM_DETOUR : CBI_FROM_MODEL;
}

static cbi_reward_law reward_at(search *self, const double *action) {
    double score = score_at(self, action);
    return cbi_reward_law_of(&self->scene.model->likelihood, score,
                             cbi_scene_variance(&self->scene, 0));
}

static law find_law(search *self, const cbi_predictor *predictor, const cbi_request *request) {
    law play = {find_best(self, predictor, request), .rule = NULL};
    if (!request->explore) {
        return play;
    }
    cbi_detours detours = cbi_detours_in_play(predictor, KNOBS_AS_ARMS, 0);
    play.of_all = self->space->has_start ? 0 : detours.even / 2;
    play.of_one = self->space->has_start && predictor->rounds == 0 ? 0 : detours.even - play.of_all;
    if (request->baseline) {
        double action[CB_MAX_KNOBS];
        write_action(self, &play.best, action);
        play.rule = cbi_baseline_action(request->baseline);
        cbi_reward_law own = reward_at(self, action);
        play.of_rule = cbi_share_of_rule(predictor, own, reward_at(self, play.rule));
    }
    return play;
}

cb_status cbi_choose_setting(const cbi_predictor *predictor, cbi_request *request) {
    const cbi_player *player = predictor->state;
    const cb_space *space = predictor->space;
    const cbi_offer *offer = &request->offer;
    size_t width = player->estimator.shape.action_dim, bound = 1 + 3 * width;
    cbi_source context = {request->record, request->context, space->shape.context_dim, false};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(request->scratch,
                           cbi_padded(width) + cbi_charges_workspace(player, &context, bound, 1) +
                               cbi_scene_workspace(&player->estimator, &context, bound, 1),
                           &arena));
    search self = {space, space->shape.action_dim, .columns = cbi_arena_take(&arena, width),
                   .random = cbi_random_open(cbi_option_integer(predictor->options, CBI_OPT_SEED),
                                             CBI_STREAM_EXPLOIT, predictor->rounds)};
    self.action = (cbi_source){NULL, self.columns, width, true};
    for (size_t i = 0; i < self.count; i++) {
        self.ranges[i] =
            cbi_knob_range_of(&space->knobs[i], (offer->lower ? offer->lower : space->lower)[i],
                              (offer->lower ? offer->upper : space->upper)[i]);
    }
    CBI_TRY(cbi_charges_open(&self.charges, player, request, &context, bound, &arena));
    cbi_scene_open(&self.scene, &player->estimator, &context, 0, bound, 1, arena);
    law play = find_law(&self, predictor, request);
    CBI_TRY(self.status);
    if (request->distribution) {
        *request->distribution = chance_of(&self, &play, request->action);
        return CB_OK;
    }
    cbi_mark_round(request, draw(&self, &play, request));
    request->round.probability = cbi_clamp(chance_of(&self, &play, request->action), 1e-300, 1);
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    return CB_OK;
}
