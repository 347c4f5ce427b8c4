#include "model/continuous/win_curve.h"

#include "algebra/vector.h"
#include "model/continuous/reward_scale.h"
#include "model/likelihood.h"

/* Each piece runs from its end that is nearer to 0. The lower side has more, since a curve whose
 * ceiling is well below 1 bends there. */
static const double PIECE_FROM[CBI_LINK_PIECES] = {-3, -2, -1, 1, 3};
static const double PIECE_TO[CBI_LINK_PIECES] = {-INFINITY, -3, -2, 3, INFINITY};

/* The axis is part of the format too. */
static const double MOST_RATIO = 1e4, RATIO_FROM_ZERO = 100;

static void transfer_head(cbi_archive *archive, cbi_win_curve *curve, size_t dim) {
    cbi_archive_real(archive, &curve->sign, -1, 1, "sign of the payoff's slope");
    cbi_archive_size(archive, &curve->slope_size, 1 + dim, "count of the slope's weights");
    cbi_archive_check(archive, curve->slope_size > 0, "count of the slope's weights");
}

cb_status cbi_win_curve_init(cbi_win_curve *curve, const cb_space *space, cbi_archive *saved) {
    size_t dim = space->shape.context_dim;
    curve->axis = cbi_axis_of(space->lower[0], space->upper[0], MOST_RATIO, RATIO_FROM_ZERO);
    curve->slope_size = 1 + (dim <= MOST_SLOPE_COLUMNS ? dim : 0);
    if (saved) {
        transfer_head(saved, curve, dim);
        CBI_TRY(saved->status);
    }
    CBI_TRY(cbi_basis_init(&curve->basis, dim, PRICE_ATOMS, saved));
    return cbi_newton_init(&curve->posterior,
                           curve->basis.size + curve->slope_size + CBI_LINK_WEIGHTS, saved);
}

void cbi_win_curve_release(cbi_win_curve *curve) {
    cbi_basis_release(&curve->basis);
    cbi_ridge_release(&curve->posterior);
}

void cbi_win_curve_save(cbi_win_curve *curve, cbi_archive *archive) {
    transfer_head(archive, curve, curve->basis.dim);
    cbi_basis_save(&curve->basis, archive);
    cbi_ridge_transfer(archive, &curve->posterior, curve->posterior.factor.size);
}

size_t cbi_win_curve_memory(const cbi_win_curve *curve) {
    return cbi_basis_memory(&curve->basis) + cbi_ridge_memory(&curve->posterior);
}

double *cbi_win_curve_row(const cbi_win_curve *curve, const double *context, size_t *far_values,
                          cbi_arena *arena) {
    double *row = cbi_arena_take(arena, curve->posterior.factor.size);
    *far_values = cbi_basis_features(&curve->basis, context, row, *arena);
    return row;
}

static double *piece_weights(const cbi_win_curve *curve) {
    return curve->posterior.weights.data + curve->posterior.factor.size - CBI_LINK_WEIGHTS;
}

/* How much of a piece lies between 0 and the index, with the index's sign. */
static double covered(size_t piece, double index) {
    double from = PIECE_FROM[piece], to = PIECE_TO[piece];
    return (from < to ? cbi_clamp(index, from, to) : cbi_clamp(index, to, from)) - from;
}

static double bent(const cbi_win_curve *curve, double index) {
    const double *weights = piece_weights(curve);
    double sum = index;
    for (size_t piece = 0; piece < CBI_LINK_PIECES; piece++) {
        sum += weights[piece] * covered(piece, index);
    }
    return cbi_clamp(sum, -300, 300);
}

/* The odds against winning at the ceiling. */
static double least_odds(const cbi_win_curve *curve) {
    return exp(cbi_clamp(piece_weights(curve)[CBI_LINK_PIECES], -30, 30));
}

cbi_link cbi_win_curve_link(const cbi_win_curve *curve, double index) {
    double odds = exp(-bent(curve, index)), total = odds + least_odds(curve), slope = 1;
    for (size_t piece = 0; piece < CBI_LINK_PIECES; piece++) {
        bool inside = (index > PIECE_FROM[piece]) != (index > PIECE_TO[piece]);
        slope += inside ? piece_weights(curve)[piece] : 0;
    }
    return (cbi_link){index, -log(total), 1 / (1 + total), slope * odds / total, odds / total};
}

double cbi_win_curve_index(const cbi_win_curve *curve, double *row, double ease) {
    size_t first = curve->basis.size, end = first + curve->slope_size;
    for (size_t j = 0; j < curve->slope_size; j++) {
        row[first + j] = ease * row[curve->basis.atom_count + j];
    }
    cbi_zero(row + end, cbi_padded(curve->posterior.factor.size) - end);
    return cbi_vector()->dot(row, curve->posterior.weights.data, curve->posterior.factor.size);
}

double cbi_win_curve_gradient(const cbi_win_curve *curve, double *row, const cbi_link *link) {
    double *of_link = row + curve->posterior.factor.size - CBI_LINK_WEIGHTS;
    double product = link->slope * link->index;
    cbi_vector()->add_scaled(row, link->slope - 1, row, curve->posterior.factor.size);
    for (size_t i = 0; i < CBI_LINK_WEIGHTS; i++) {
        of_link[i] = i < CBI_LINK_PIECES ? link->room * covered(i, link->index) : link->room - 1;
        product += of_link[i] * piece_weights(curve)[i];
    }
    return product;
}

void cbi_win_curve_keep_monotone(cbi_win_curve *curve) {
    double *weights = piece_weights(curve);
    for (size_t piece = 0; piece < CBI_LINK_PIECES; piece++) {
        weights[piece] = fmax(weights[piece], LEAST_LINK_SLOPE - 1);
    }
}

cbi_market cbi_market_at(const cbi_win_curve *curve, const double *context, cbi_payoff payoff,
                         cbi_arena *arena) {
    const double *weights = curve->posterior.weights.data + curve->basis.size;
    size_t far_values;
    double *row = cbi_win_curve_row(curve, context, &far_values, arena), slope = 0;
    for (size_t j = 0; j < curve->slope_size; j++) {
        slope += weights[j] * row[curve->basis.atom_count + j];
    }
    return (cbi_market){curve,
                        payoff,
                        row,
                        .level = cbi_win_curve_index(curve, row, 0),
                        .slope = -copysign(fmax(slope, LEAST_SLOPE), payoff.slope),
                        .least_odds = least_odds(curve)};
}

double cbi_market_chance(const cbi_market *here, double position) {
    double index = here->level + here->slope * (position - 0.5);
    return 1 / (1 + here->least_odds + exp(-bent(here->curve, index)));
}

double cbi_market_doubt(const cbi_market *here, double position, cbi_link *link, cbi_arena arena) {
    const cbi_win_curve *curve = here->curve;
    double ease = copysign(1, here->payoff.slope) * (0.5 - position);
    *link = cbi_win_curve_link(curve, cbi_win_curve_index(curve, here->row, ease));
    cbi_win_curve_gradient(curve, here->row, link);
    return sqrt(cbi_newton_variance(&curve->posterior, here->row,
                                    cbi_arena_take(&arena, curve->posterior.factor.size)));
}

void cbi_win_curve_predict(const cbi_win_curve *curve, const double *values, cbi_payoff payoff,
                           double *mean, double *width, cbi_arena arena) {
    cbi_market here = cbi_market_at(curve, values, payoff, &arena);
    cbi_link link;
    double action = values[curve->basis.dim], pays = payoff.offset + payoff.slope * action;
    double position = cbi_axis_position(&curve->axis, action),
           chance = cbi_market_chance(&here, position);
    *mean = chance * pays;
    *width = fmin(chance * (1 - chance) * cbi_market_doubt(&here, position, &link, arena), 0.5) *
             fabs(pays);
}

cbi_news cbi_win_curve_learn(cbi_win_curve *curve, const double *values, const double *tail,
                             cbi_arena arena) {
    const cbi_likelihood bernoulli = {.kind = CBI_BERNOULLI, .unit = 1, .dispersion = 1};
    cbi_ridge *posterior = &curve->posterior;
    cbi_news news = {0};
    size_t size = posterior->factor.size;
    double *row = cbi_win_curve_row(curve, values, &news.far_values, &arena);
    double *projected = cbi_arena_take(&arena, size), *gain = cbi_arena_take(&arena, size);
    double ease = cbi_win_curve_ease(curve, values[curve->basis.dim]),
           won = tail[CBI_ROW_REWARD] != 0;
    cbi_link link = cbi_win_curve_link(curve, cbi_win_curve_index(curve, row, ease));
    cbi_win_curve_gradient(curve, row, &link);
    double variance = cbi_newton_variance(posterior, row, projected);
    cbi_likelihood_step step =
        cbi_likelihood_update(&bernoulli, won, tail[CBI_ROW_WEIGHT], link.logit, variance);
    cbi_newton_absorb(posterior, projected, step.curvature, gain);
    cbi_vector()->add_scaled(posterior->weights.data, step.pull * (1 + step.curvature * variance),
                             gain, size);
    cbi_win_curve_keep_monotone(curve);
    news.surprise =
        cbi_surprise(won - link.chance, link.chance * (1 - link.chance), SURPRISING_OUTCOMES);
    return news;
}
