/* The steps of trust. With a round's draw e along a side, and its advantage A over a baseline in
 * running deviations, so that the size of a reward never matters:
 *
 *     log radius += rate (A (e^2 - 1) + cost),    target = centre + pace radius A e / cost.
 *
 * The first is the step of separable natural evolution strategies (Schaul, Glasmachers and
 * Schmidhuber, 2011) with a bonus. It widens a side until its draws cost a set share of the noise,
 * which fixes the curvature in radii and so makes the second a Newton step. The centres follow
 * their targets by recursive least squares, with a pace as in nbgd_learn.c. */
#include "algebra/vector.h"
#include "gradient/pace.h"
#include "gradient/trust.h"
#include "gradient/trust_rescale.h"

typedef struct step {
    const cb_space *box;
    const double *origin, *action, *centre;
    uint64_t key; /* 0 for a logged round */
    double reward, round, chosen_at;
    double *features, *gain;
    double leverage;  /* gain'features */
    double shortfall; /* of the reward, below the baseline */
    double advantage;
} step;

size_t cbi_trust_workspace(const cbi_trust *trust, size_t rows) {
    size_t size = trust->basis.size;
    return rows == 0 ? 4 * cbi_padded(size)
                     : cbi_matrix_workspace(2 * rows, size) + cbi_padded(rows) +
                           cbi_trust_basis_workspace(&trust->basis, rows);
}

static double radius_at(const cbi_trust *trust, const step *now, size_t side) {
    return cbi_trust_radius(cbi_trust_side(trust, CBI_SIDE_RADIUS)[side], now->centre[side],
                            now->box->lower[side], now->box->upper[side]);
}

/* Wide enough that rounding does not swallow a draw. */
static void set_radius(cbi_trust *trust, const step *now, size_t side, double radius) {
    double least = fmax(1e-9 * fmax(fabs(now->centre[side]), 1e-3 * now->box->scale[side]), 1e-100);
    double most = WIDEST_RADIUS * (now->box->upper[side] - now->box->lower[side]);
    for (size_t i = 0; i < CBI_FENCES; i++) {
        if (now->round < trust->fences[i].until) {
            most = fmin(most, fmax(cbi_trust_side(trust, CBI_SIDE_WIDEST)[side], least));
        }
    }
    cbi_trust_side(trust, CBI_SIDE_RADIUS)[side] =
        fmin(fmax(radius, least), fmin(most, CB_MAX_MAGNITUDE));
}

/* What a catastrophe is measured in. Windfalls show that the noise has heavy tails, and the worst
 * of n such rewards is about n times as far out. */
static double wildness(const cbi_trust *trust) {
    return (1 + trust->windfalls) * trust->advantage.deviation;
}

/* The danger lies where the draw went, and where the centre has been going. The fence faces both.
 */
static void raise_fence(cbi_trust *trust, const step *now, double kept) {
    size_t oldest = 0;
    for (size_t i = 1; i < CBI_FENCES; i++) {
        oldest = trust->fences[i].until < trust->fences[oldest].until ? i : oldest;
    }
    const double *radii = cbi_trust_side(trust, CBI_SIDE_RADIUS);
    double *normal = trust->normals.data + oldest * trust->action_dim, travel = 0, limit = 0;
    for (size_t j = 0; j < trust->action_dim; j++) {
        normal[j] = cbi_clamp((now->action[j] - now->origin[j]) / radii[j], -1e15, 1e15);
        travel += normal[j] * normal[j];
    }
    for (size_t j = 0; j < trust->action_dim; j++) {
        double drawn = cbi_trust_draw(now->key, j) / sqrt((double)trust->action_dim);
        normal[j] = (normal[j] / sqrt(travel + 1e-100) + FENCE_DRAW * drawn) / radii[j];
        limit += normal[j] * (now->action[j] - now->origin[j]);
    }
    double lasts =
        REMEMBERED_GROWTH * fmin(now->round, 1 / fmax(1 - kept, 1e-18)) + REMEMBERED_ROUNDS;
    double gravity = now->shortfall / fmax(GRAVE_DEVIATIONS * wildness(trust), now->shortfall);
    trust->fences[oldest] = (cbi_fence){fmax(limit, 0), now->round + gravity * gravity * lasts};
}

void cbi_trust_retreat(cbi_trust *trust, double share) {
    double *centres = cbi_trust_function(trust, 0);
    cbi_vector()->add_scaled(centres, -share, centres,
                             trust->action_dim * cbi_padded(trust->basis.size));
}

/* A catastrophe's size tells nothing, so the baseline and the deviation never see it. One that was
 * played before the last was heard of is no news. */
static void meet_catastrophe(cbi_trust *trust, const step *now, double kept) {
    size_t sides = trust->action_dim, stride = cbi_padded(trust->basis.size);
    if (now->chosen_at < trust->alarmed_at) {
        return;
    }
    raise_fence(trust, now, kept);
    cbi_trust_retreat(trust, fmin(RETREAT * trust->alarm, 1));
    cbi_zero(cbi_trust_function(trust, sides), sides * stride);
    cbi_zero(cbi_trust_side(trust, CBI_SIDE_LOG_PACE), sides);
    for (size_t j = 0; j < sides; j++) {
        double radius = CATASTROPHE_NARROWING * cbi_trust_side(trust, CBI_SIDE_RADIUS)[j];
        cbi_trust_side(trust, CBI_SIDE_WIDEST)[j] = radius;
        set_radius(trust, now, j, radius);
    }
    trust->alarm++;
    trust->alarmed_at = now->round + 1;
}

static bool is_catastrophe(const cbi_trust *trust, const step *now) {
    return now->key != 0 && trust->experience >= QUIET_ROUNDS && trust->alarm < MOST_ALARM &&
           now->shortfall > CATASTROPHE_DEVIATIONS * wildness(trust) &&
           now->reward < trust->worst - CATASTROPHE_SPANS * (trust->best - trust->worst);
}

static void fit_baseline(cbi_trust *trust, const step *now, double lead, double error,
                         const cbi_round *round) {
    double believed = trust->advantage.level + lead + error;
    bool is_first = trust->advantage.opened < CBI_OPENING_REWARDS || trust->experience < 3;
    trust->worst = is_first ? believed : fmin(trust->worst, believed);
    trust->best = is_first ? believed : fmax(trust->best, believed);

    /* The centre moves, so the baseline's gain never dies away. */
    double length = now->key == 0
                        ? 1
                        : fmin(fmax(BASELINE_SHARE / fmax(trust->leverage, 1e-100), 1),
                               fmax(MOST_BASELINE_SHARE / fmax(now->leverage, 1e-100), 1));
    cbi_vector()->add_scaled(trust->baseline.weights.data, length * error, now->gain,
                             trust->basis.size);
    cbi_trust_fit_outcomes(trust, round, now->features, now->gain, length);
    trust->advantage.level += now->key == 0 ? 0 : LEVEL_SHARE * error;
}

/* Plain recursive least squares. Returns the error, in deviations. */
static double fit_usual_reward(cbi_trust *trust, const step *now) {
    double *weights = cbi_trust_function(trust, 2 * trust->action_dim);
    if (trust->usual_deviation == 0) {
        trust->usual_level = trust->advantage.level;
        return 0;
    }
    double error = now->reward - trust->usual_level -
                   cbi_vector()->dot(weights, now->features, trust->basis.size);
    double most = MOST_USUAL_ERROR * fmax(trust->usual_deviation, trust->advantage.deviation);
    error = cbi_clamp(error, -most, most);
    cbi_vector()->add_scaled(weights, error, now->gain, trust->basis.size);
    return cbi_clamp(error / trust->usual_deviation, -1e9, 1e9);
}

static void move_centre(cbi_trust *trust, const step *now, size_t side, double target) {
    double *weights = cbi_trust_function(trust, side);
    double offset = cbi_vector()->dot(weights, now->features, trust->basis.size);
    cbi_vector()->add_scaled(weights, target - now->origin[side] - offset, now->gain,
                             trust->basis.size);
}

static void follow_gradient(cbi_trust *trust, const step *now) {
    size_t sides = trust->action_dim;
    double fading = 1 / sqrt(1 + trust->experience / TRUST_PATIENCE);
    double cost = PROBE_COST * fading / sqrt(sqrt((double)sides));
    double promptness = 1 / (1 + fmax(now->round - now->chosen_at, 0) / PROMPT_DELAY);
    double longest = LONGEST_STEP * promptness;
    for (size_t j = 0; j < sides; j++) {
        double draw = cbi_trust_draw(now->key, j), push = now->advantage * draw;
        double *log_pace = &cbi_trust_side(trust, CBI_SIDE_LOG_PACE)[j];
        cbi_pace_adapt(
            &(cbi_pace){cbi_trust_function(trust, sides + j),
                        &cbi_trust_side(trust, CBI_SIDE_TREND_POWER)[j], log_pace},
            &(cbi_pace_round){now->features, now->gain, trust->basis.size, trust->experience},
            CENTRE_PACING, push, longest * cost / fmax(trust->leverage, 1e-100), TREND_PARTS);
        double length = fmin(exp(*log_pace) / cost, longest / fmax(now->leverage, 1e-100));
        move_centre(trust, now, j, now->centre[j] + length * push * radius_at(trust, now, j));
        double growth =
            RADIUS_RATE * fading * sqrt(promptness) * (now->advantage * (draw * draw - 1) + cost);
        set_radius(trust, now, j, cbi_trust_side(trust, CBI_SIDE_RADIUS)[j] * exp(growth));
    }
}

/* Discounts the precision of the baseline's weights, and adds the round's features with its weight.
 * The gain is then the covariance times those. */
static void find_gain(cbi_trust *trust, step *now, double kept, double weight, double *projected) {
    const cbi_vector_ops *ops = cbi_vector();
    double *cells = trust->baseline.factor.cells.data, root = sqrt(weight);
    size_t size = trust->basis.size;
    if (kept < 1) {
        ops->add_scaled(cells, 1 / sqrt(kept) - 1, cells, cbi_cell_count(size));
    }
    cbi_triangle_apply(&trust->baseline.factor, now->features, projected);
    for (size_t i = 0; i < cbi_padded(size); i++) {
        projected[i] *= root;
    }
    double share = root / ops->triangle_absorb(cells, size, projected, 1, now->gain);
    for (size_t i = 0; i < cbi_padded(size); i++) {
        now->gain[i] *= share;
    }
    now->leverage = cbi_clamp(ops->dot(now->gain, now->features, size), 0, 1);
}

void cbi_trust_step(const cbi_predictor *predictor, const cbi_feedback *feedback, uint64_t key,
                    double kept, cbi_observation *observation, cbi_arena arena) {
    cbi_trust *trust = predictor->state;
    const cbi_round *round = feedback->round;
    size_t size = trust->basis.size;
    const double *action = feedback->context + trust->basis.dim;
    step now = {.box = predictor->space,
                .origin = cbi_trust_origin(predictor, round->baseline),
                .action = action,
                .centre = action + trust->action_dim,
                .key = key,
                .reward = feedback->reward,
                .round = (double)predictor->rounds,
                .chosen_at = key != CBI_TRUST_LOGGED ? (double)round->trace[1] : 0,
                .features = cbi_arena_take(&arena, size)};
    now.gain = cbi_arena_take(&arena, size);
    double *projected = cbi_arena_take(&arena, size);
    observation->unusual =
        cbi_trust_basis_features(&trust->basis, feedback->context, now.features, arena);
    if (key == CBI_TRUST_AT_RULE) {
        observation->share = RULE_ROUND_SHARE;
        return;
    }
    double lead = cbi_vector()->dot(trust->baseline.weights.data, now.features, size);
    now.shortfall = trust->advantage.level + lead - now.reward;
    if (is_catastrophe(trust, &now)) {
        meet_catastrophe(trust, &now, kept);
        return;
    }
    bool is_windfall = trust->experience >= QUIET_ROUNDS &&
                       -now.shortfall > CATASTROPHE_DEVIATIONS * trust->advantage.deviation;
    trust->windfalls = kept * trust->windfalls + is_windfall;
    trust->windfalls = trust->windfalls > 1e-3 ? trust->windfalls : 0;
    double first_share = 1 / (trust->experience + 1);
    now.advantage = cbi_clamp(cbi_advantage_measure(&trust->advantage, now.reward, lead,
                                                    fmax(first_share, DEVIATION_SHARE)),
                              -MOST_ADVANTAGE, MOST_ADVANTAGE);
    double error = now.advantage * trust->advantage.deviation;
    if (trust->limits.count > 0) {
        now.advantage = cbi_clamp(cbi_trust_net_advantage(trust, round, now.features, error),
                                  -MOST_ADVANTAGE, MOST_ADVANTAGE);
    }

    /* A logged round has no draw. Its action is the target, weighted by its advantage. */
    observation->share = now.key == 0 ? 1 / (1 + exp(-SELECTIVITY * now.advantage)) : 1;
    double weight = observation->weight * observation->share;
    find_gain(trust, &now, kept, weight, projected);
    trust->leverage += fmax(first_share, RUNNING_SHARE) * (now.leverage - trust->leverage);
    fit_baseline(trust, &now, lead, error, round);
    observation->surprise.error = fit_usual_reward(trust, &now);
    for (size_t j = 0; j < trust->action_dim && now.key == 0; j++) {
        move_centre(trust, &now, j, cbi_space_clip(now.box, j, action[j]));
    }
    if (now.key != 0 && trust->experience >= QUIET_ROUNDS) {
        follow_gradient(trust, &now);
    }
    trust->experience = kept * trust->experience + weight;
    trust->alarm = trust->alarm > 1e-3 ? trust->alarm * ALARM_KEPT : 0;
}

/* The centre and the radii stay, since they are what is known to be safe. Fences that were raised
 * while the start itself failed told of nothing but a new level of rewards. */
void cbi_trust_restart(cbi_trust *trust) {
    size_t sides = trust->action_dim;
    for (size_t i = 0; i < CBI_FENCES && trust->alarm >= MOST_ALARM - 1; i++) {
        trust->fences[i] = (cbi_fence){0};
    }
    cbi_zero(cbi_trust_function(trust, sides), (sides + 1) * cbi_padded(trust->basis.size));
    cbi_zero(cbi_trust_side(trust, CBI_SIDE_LOG_PACE), sides);
    cbi_zero(trust->baseline.weights.data, trust->basis.size);
    trust->advantage = trust->net = (cbi_advantage){0};
    trust->experience = trust->windfalls = trust->alarm = trust->usual_deviation = 0;
}

/* The gains follow the weight that each context has had, so that one which has just come is learned
 * at once and costs the others nothing. */
static void renew_gains(cbi_trust *trust, const cbi_window *window, cbi_arena arena) {
    const cbi_history *rounds = &window->rounds;
    size_t period = 1 + rounds->count / (TRUST_HISTORY + 1);
    double total = 1e-100, waiting = 0;
    for (size_t i = 0; i < rounds->count; i++) {
        total += cbi_window_weight(window, cbi_history_row(rounds, i));
    }
    cbi_regression gains = cbi_regression_take(&arena, trust->basis.size);
    cbi_trust_basis_prior(&trust->basis, gains.prior, TRUST_VARIANCE, 1, arena);
    for (size_t i = 0; i < rounds->count; i++) {
        const double *row = cbi_history_row(rounds, i);
        waiting += cbi_window_weight(window, row);
        if (waiting > 0 && (rounds->count - 1 - i) % period == 0) {
            cbi_trust_basis_features(&trust->basis, row + CBI_KEPT_POINT,
                                     cbi_regression_row(&gains), arena);
            cbi_regression_add(&gains, waiting * fmax(trust->experience / total, 1), 0);
            waiting = 0;
        }
    }
    cbi_regression_solve(&gains, cbi_arena_take(&arena, trust->basis.size));
    cbi_regression_keep(&gains, &trust->baseline);
}

/* Every function is carried over to the new basis, so that the actions do not jump. */
void cbi_trust_refit(cbi_trust *trust, const cbi_window *window, cbi_matrix points,
                     cbi_arena arena) {
    size_t count = points.rows, size = trust->basis.size;
    cbi_matrix before = cbi_trust_basis_tabulate(&trust->basis, points, &arena);
    cbi_matrix after = cbi_trust_basis_tabulate(&trust->basis, points, &arena);
    double *values = cbi_arena_take(&arena, count);
    cbi_trust_basis_rescale(&trust->basis, points, after, arena);

    cbi_arena rest = arena;
    cbi_regression projection = cbi_trust_basis_projection(&trust->basis, after, &rest);
    for (size_t row = 0; row <= cbi_trust_function_count(trust); row++) {
        double *weights = row < cbi_trust_function_count(trust) ? cbi_trust_function(trust, row)
                                                                : trust->baseline.weights.data;
        cbi_vector()->row_dots(values, before.values, count, before.stride, weights, size);
        cbi_trust_basis_carry(&projection, after, values, weights);
    }

    trust->usual_deviation = trust->advantage.deviation;
    renew_gains(trust, window, arena);
}
