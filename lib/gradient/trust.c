/* A trust region. The centre of play is an origin plus a function of the context, and a round is
 * drawn evenly from a small box around it, whose radii are learned. The centre keeps away from the
 * catastrophes that it remembers. trust_learn.c has the steps. The origin is the start, or
 * the baseline as trust_rule.c says.
 *
 * A round's trace holds its centre, the key of its draws, and the rounds learned by then. */
#include "gradient/trust.h"

#include <float.h>
#include <stdlib.h>

#include "algebra/vector.h"
#include "gradient/trust_constants.h"
#include "stream/replay.h"

static void transfer(cbi_archive *archive, cbi_trust *trust) {
    const double most = 1e150;
    for (size_t row = 0; row < 2 * trust->action_dim; row++) {
        cbi_archive_reals(archive, cbi_trust_function(trust, row), trust->basis.size);
    }
    for (size_t i = 0; i < CBI_SIDE_ROWS * trust->action_dim; i++) {
        cbi_archive_real(archive, &trust->sides.data[i], 0, most, "radius or pace");
    }
    for (size_t i = 0; i < CBI_FENCES; i++) {
        cbi_archive_real(archive, &trust->fences[i].limit, -DBL_MAX, DBL_MAX, "catastrophe");
        cbi_archive_real(archive, &trust->fences[i].until, 0, most, "catastrophe");
    }
    cbi_archive_reals(archive, trust->normals.data, CBI_FENCES * trust->action_dim);
    cbi_advantage_transfer(archive, &trust->advantage);
    cbi_archive_real(archive, &trust->experience, 0, 1e30, "experience");
    cbi_archive_real(archive, &trust->leverage, 0, 1, "leverage");
    cbi_archive_real(archive, &trust->worst, -most, most, "worst reward");
    cbi_archive_real(archive, &trust->best, -most, most, "best reward");
    cbi_archive_real(archive, &trust->usual_deviation, 0, most, "reward deviation");
    cbi_archive_real(archive, &trust->windfalls, 0, most, "count of windfalls");
    cbi_archive_real(archive, &trust->alarm, 0, most, "alarm");
    cbi_archive_real(archive, &trust->alarmed_at, 0, most, "alarm");
    cbi_archive_real(archive, &trust->usual_level, -most, most, "usual reward");
    cbi_archive_reals(archive, cbi_trust_function(trust, 2 * trust->action_dim), trust->basis.size);
    cbi_trust_limits_transfer(archive, trust);
    cbi_trust_rule_transfer(archive, &trust->rule);
}

/* The mean share of its side that the start's values have, where they are not 0. */
static double usual_size(const cb_space *box) {
    double sum = 0, count = 0;
    for (size_t j = 0; j < box->shape.action_dim; j++) {
        sum += fmin(fabs(box->start[j]) / box->scale[j], 1);
        count += box->start[j] != 0;
    }
    return count > 0 ? sum / count : 1;
}

/* A box is often far wider than what is safe, and the start's own size then says more. */
static double first_radius(const cb_space *box, size_t side, double usual) {
    double scale = box->scale[side];
    if (!box->has_start || scale != box->upper[side] - box->lower[side]) {
        return SCALE_RADIUS * scale;
    }
    double size = box->start[side] != 0 ? fabs(box->start[side]) / scale : usual;
    return scale * cbi_clamp(START_RADIUS * size, LEAST_FIRST_RADIUS, SAFE_RADIUS);
}

static cb_status check_setting(const cbi_predictor *predictor) {
    size_t dim = predictor->space->shape.context_dim;
    if (cbi_option_integer(predictor->options, CBI_OPT_ADAPT) == CBI_OFF) {
        return cbi_unsupported(predictor, "adapt=off");
    }
    if (cbi_option_real(predictor->options, CBI_OPT_FORGET) < LEAST_FORGET &&
        cbi_option_integer(predictor->options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS) {
        return CBI_FAIL(
            CB_ERROR_OPTION,
            "option forget is %g; trust needs at least %g to tell a gradient from noise",
            cbi_option_real(predictor->options, CBI_OPT_FORGET), LEAST_FORGET);
    }
    return dim <= MOST_TRUST_COLUMNS
               ? CB_OK
               : CBI_FAIL(CB_ERROR_LIMIT, "context_dim is %zu; trust takes at most %d", dim,
                          MOST_TRUST_COLUMNS);
}

static cb_status open_baseline(cbi_ridge *baseline, size_t size, cbi_archive *saved) {
    if (saved && !cbi_archive_holds(saved, size / 2, size * sizeof(double), "count of weights")) {
        return saved->status;
    }
    CBI_TRY(cbi_ridge_reserve(baseline, size));
    cbi_ridge_reset(baseline, size, 1);
    if (saved) {
        cbi_ridge_transfer(saved, baseline, size);
        return saved->status;
    }
    return CB_OK;
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cb_space *box = learner->predictor.space;
    size_t sides = box->shape.action_dim;
    CBI_TRY(check_setting(&learner->predictor));
    cbi_trust *trust = learner->predictor.state = cbi_allocate(1, sizeof *trust);
    CBI_TRY(trust ? cbi_trust_basis_init(&trust->basis, box->shape.context_dim, TRUST_ATOMS, saved)
                  : CB_ERROR_MEMORY);
    CBI_TRY(open_baseline(&trust->baseline, trust->basis.size, saved));
    size_t stride = cbi_padded(trust->basis.size);
    CBI_TRY(cbi_check_matrix("trust's weights", 2 * sides, stride));
    if (saved && !cbi_archive_holds(saved, sides, trust->basis.size * sizeof(double), "sides")) {
        return saved->status;
    }
    trust->action_dim = sides;
    CBI_TRY(cbi_array_reserve(&trust->functions,
                              (cbi_trust_function_count(trust) + CB_MAX_LIMITS) * stride));
    CBI_TRY(cbi_array_reserve(&trust->sides, CBI_SIDE_ROWS * sides));
    CBI_TRY(cbi_array_reserve(&trust->normals, CBI_FENCES * sides));
    if (saved) {
        transfer(saved, trust);
        return saved->status;
    }
    double usual = usual_size(box);
    for (size_t j = 0; j < sides; j++) {
        cbi_trust_side(trust, CBI_SIDE_RADIUS)[j] = first_radius(box, j, usual);
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_trust *trust = learner->predictor.state;
    cbi_trust_basis_save(&trust->basis, archive);
    cbi_ridge_transfer(archive, &trust->baseline, trust->baseline.factor.size);
    transfer(archive, trust);
}

static void destroy(void *state) {
    cbi_trust *trust = state;
    cbi_trust_basis_release(&trust->basis);
    cbi_ridge_release(&trust->baseline);
    cbi_array_release(&trust->functions);
    cbi_array_release(&trust->sides);
    cbi_array_release(&trust->normals);
    free(trust);
}

static size_t memory(const void *state) {
    const cbi_trust *trust = state;
    return sizeof *trust + cbi_trust_basis_memory(&trust->basis) +
           cbi_ridge_memory(&trust->baseline) + cbi_array_memory(&trust->functions) +
           cbi_array_memory(&trust->sides) + cbi_array_memory(&trust->normals);
}

/* Moves a centre towards the origin, which is the one direction known to be safe. Steps pile up
 * behind a fence, so one that has had its time recedes, and does not fall at once. */
static void keep_behind(const cbi_predictor *predictor, const double *origin, size_t fence,
                        double *centre) {
    const cbi_trust *trust = predictor->state;
    const double *normal = trust->normals.data + fence * trust->action_dim;
    const double *radii = cbi_trust_side(trust, CBI_SIDE_RADIUS);
    double advance = 0, variance = 0;
    for (size_t j = 0; j < trust->action_dim; j++) {
        advance += normal[j] * (centre[j] - origin[j]);
        variance += (normal[j] * radii[j]) * (normal[j] * radii[j]);
    }
    double overdue = fmax((double)predictor->rounds - trust->fences[fence].until, 0);
    double room = fmax(trust->fences[fence].limit - CATASTROPHE_MARGIN * sqrt(variance), 0) +
                  FENCE_RECEDING * overdue * sqrt(variance);
    for (size_t j = 0; j < trust->action_dim && advance > room; j++) {
        centre[j] = origin[j] + room / advance * (centre[j] - origin[j]);
    }
}

static void find_centre(const cbi_predictor *predictor, const cbi_request *request, double *centre,
                        cbi_arena arena) {
    const cbi_trust *trust = predictor->state;
    const cb_space *box = predictor->space;
    const double *origin = cbi_trust_origin(predictor, request->baseline);
    double *features = cbi_arena_take(&arena, trust->basis.size);
    cbi_trust_basis_features(&trust->basis, request->context, features, arena);
    for (size_t j = 0; j < trust->action_dim; j++) {
        double offset =
            cbi_vector()->dot(cbi_trust_function(trust, j), features, trust->basis.size);
        centre[j] = cbi_space_clip(box, j, origin[j] + offset);
    }
    for (size_t fence = 0; fence < CBI_FENCES; fence++) {
        if (trust->fences[fence].until > 0) {
            keep_behind(predictor, origin, fence, centre);
        }
    }
    for (size_t j = 0; j < trust->action_dim; j++) {
        centre[j] = cbi_offer_clip(&request->offer, box, j, centre[j]);
    }
}

/* A box around a centre, whose radii are this share of the learned ones. */
typedef struct region {
    const double *centre;
    double size;
} region;

typedef struct span {
    double low, high; /* of the side on offer */
    double middle, radius;
} span;

static span span_of(const cbi_predictor *predictor, const cbi_request *request, region where,
                    size_t side) {
    double low = cbi_offer_clip(&request->offer, predictor->space, side, -INFINITY);
    double high = cbi_offer_clip(&request->offer, predictor->space, side, INFINITY);
    double radius =
        cbi_trust_radius(where.size * cbi_trust_side(predictor->state, CBI_SIDE_RADIUS)[side],
                         where.centre[side], low, high);
    double reach = CBI_TRUST_REACH * radius;
    return (span){low, high, cbi_clamp(where.centre[side], low + reach, high - reach), radius};
}

static void draw_from(const cbi_predictor *predictor, region where, uint64_t key,
                      cbi_request *request) {
    for (size_t j = 0; j < predictor->space->shape.action_dim; j++) {
        span side = span_of(predictor, request, where, j);
        request->action[j] =
            cbi_clamp(side.middle + side.radius * cbi_trust_draw(key, j), side.low, side.high);
    }
}

/* At the request's action, times the region's chance. Rounding cannot put a draw outside its own.
 */
static double density_of(const cbi_predictor *predictor, const cbi_request *request, region where,
                         double chance, bool was_drawn) {
    double density = chance;
    for (size_t j = 0; j < predictor->space->shape.action_dim && density > 0; j++) {
        span side = span_of(predictor, request, where, j);
        double reach = CBI_TRUST_REACH * side.radius, action = request->action[j];
        bool inside = action >= side.middle - reach && action <= side.middle + reach;
        density = inside || was_drawn ? density / (2 * reach) : 0;
    }
    return density;
}

static void play_around(const cbi_predictor *predictor, const double *centre,
                        cbi_request *request) {
    region own = {centre, 1}, rule = {cbi_baseline_action(request->baseline), RULE_RADIUS};
    double share = rule.centre ? cbi_trust_rule_share(predictor) : 0;
    uint64_t key = (cbi_random_bits(&request->random) >> 12) + 1;
    bool draws = !request->distribution;
    bool keeps_rule = share > 0 && cbi_random_uniform(&request->random) < share;
    if (draws) {
        draw_from(predictor, keeps_rule ? rule : own, key, request);
    }
    double density =
        density_of(predictor, request, own, 1 - share, draws && !keeps_rule) +
        (rule.centre ? density_of(predictor, request, rule, share, draws && keeps_rule) : 0);
    if (!draws) {
        *request->distribution = density;
        return;
    }
    if (density > 0 && isfinite(density)) {
        request->round.probability = density;
        request->round.probability_kind = CB_PROBABILITY_DENSITY;
    }
    request->round.trace_kind = CBI_TRACE_TRUST;
    request->round.trace[0] = keeps_rule ? CBI_TRUST_AT_RULE : key;
    request->round.trace[1] = predictor->rounds;
}

static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    const cbi_trust *trust = predictor->state;
    for (cbi_request *request = requests; request < requests + count; request++) {
        cbi_arena arena;
        CBI_TRY(cbi_arena_open(request->scratch, cbi_trust_workspace(trust, 0), &arena));
        double *centre = request->action + (request->explore ? trust->action_dim : 0);
        find_centre(predictor, request, centre, arena);
        if (request->explore) {
            play_around(predictor, centre, request);
        }
    }
    return CB_OK;
}

/* It never leaves its region, whatever the rule. */
static cbi_option_set unused_options(const cbi_predictor *predictor) {
    (void)predictor;
    return CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE);
}

static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    if (option == CBI_OPT_HISTORY && learner->trainer) {
        value->integer = cbi_trust_window(learner)->limit;
    }
}

const cbi_algorithm cbi_trust_region = {
    .name = "trust",
    .spaces = CBI_PLAYS(BOX),
    .options = CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(FORGET) | CBI_TAKES(CLOCK) |
               CBI_TAKES(REFIT) | CBI_TAKES(HISTORY) | CBI_TAKES(EXPLORE) |
               CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(SAFETY),
    .has_density = true,
    .uses_start = true,
    .weighs_rounds = true,
    .wants_id_summary = true,
    .predictor = &(const cbi_part_ops){create, save, destroy, memory},
    .trainer = &cbi_trust_training,
    .choose = choose,
    .learn = cbi_trust_learn,
    .refit_due = cbi_trust_refit_due,
    .refit = cbi_trust_refit_now,
    .age = cbi_trust_age,
    .option_in_use = option_in_use,
    .unused_options = unused_options,
    .merge = &cbi_replay_merging,
    .window = cbi_trust_window,
    .queue = cbi_trust_queue,
    .set_limit = cbi_trust_set_limit,
    .limits = cbi_trust_limits,
};
