#include "algorithms/continuous/win_curve.h"

#include "algebra/vector.h"
#include "algorithms/continuous/constants.h"
#include "model/likelihood.h"

/* Each piece runs from its end that is nearer to 0. The lower side has more, since a curve whose
 * ceiling is well below 1 bends there. */
static const double PIECE_FROM[CBI_LINK_PIECES] = {-3, -2, -1, 1, 3};
static const double PIECE_TO[CBI_LINK_PIECES] = {-INFINITY, -3, -2, 3, INFINITY};

/* The axis, and the columns that the slope may depend on, are part of the format too. */
static const double MOST_RATIO = 1e4, RATIO_FROM_ZERO = 100;
enum { MOST_SLOPE_COLUMNS = 64 };

static void transfer_sign(cbi_archive *archive, cbi_win_curve *curve) {
    cbi_archive_real(archive, &curve->sign, -1, 1, "sign of the payoff's slope");
}

cb_status cbi_win_curve_init(cbi_win_curve *curve, const cb_space *space, cbi_archive *saved) {
    size_t dim = space->shape.context_dim;
    curve->axis = cbi_axis_of(space->lower[0], space->upper[0], MOST_RATIO, RATIO_FROM_ZERO);
    curve->slope_size = 1 + (dim <= MOST_SLOPE_COLUMNS ? dim : 0);
    if (saved) {
        transfer_sign(saved, curve);
    }
    CBI_TRY(cbi_basis_init(&curve->basis, dim, PRICE_ATOMS, saved));
    CBI_TRY(cbi_laplace_init(&curve->posterior,
                             curve->basis.size + curve->slope_size + CBI_LINK_WEIGHTS, saved));
    return saved ? CB_OK : cbi_win_curve_start(curve);
}

void cbi_win_curve_release(cbi_win_curve *curve) {
    cbi_basis_release(&curve->basis);
    cbi_laplace_release(&curve->posterior);
}

void cbi_win_curve_save(cbi_win_curve *curve, cbi_archive *archive) {
    transfer_sign(archive, curve);
    cbi_basis_save(&curve->basis, archive);
    cbi_laplace_transfer(archive, &curve->posterior);
}

size_t cbi_win_curve_memory(const cbi_win_curve *curve) {
    return cbi_basis_memory(&curve->basis) + cbi_laplace_memory(&curve->posterior);
}

double *cbi_win_curve_row(const cbi_win_curve *curve, const double *context, size_t *far_values,
                          cbi_arena *arena) {
    double *row = cbi_arena_take(arena, curve->posterior.size);
    *far_values = cbi_basis_features(&curve->basis, context, row, *arena);
    return row;
}

static double *piece_weights(const cbi_win_curve *curve) {
    return curve->posterior.mean.data + curve->posterior.size - CBI_LINK_WEIGHTS;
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
    cbi_zero(row + end, cbi_padded(curve->posterior.size) - end);
    return cbi_vector()->dot(row, curve->posterior.mean.data, curve->posterior.size);
}

double cbi_win_curve_gradient(const cbi_win_curve *curve, double *row, const cbi_link *link) {
    double *of_link = row + curve->posterior.size - CBI_LINK_WEIGHTS;
    double product = link->slope * link->index;
    cbi_vector()->add_scaled(row, link->slope - 1, row, curve->posterior.size);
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

/* The curve at one context: the index is level + slope * (position - 1/2). */
typedef struct market {
    const cbi_win_curve *curve;
    cbi_payoff payoff;
    double level, slope, least_odds;
    double unit; /* of rewards */
} market;

static market market_of(const cbi_win_curve *curve, double *row, cbi_payoff payoff) {
    const double *weights = curve->posterior.mean.data + curve->basis.size;
    double slope = 0;
    for (size_t j = 0; j < curve->slope_size; j++) {
        slope += weights[j] * row[curve->basis.atom_count + j];
    }
    return (market){curve,
                    payoff,
                    cbi_win_curve_index(curve, row, 0),
                    -copysign(fmax(slope, LEAST_SLOPE), payoff.slope),
                    least_odds(curve),
                    1};
}

static double chance_at(const market *here, double position) {
    double index = here->level + here->slope * (position - 0.5);
    return 1 / (1 + here->least_odds + exp(-bent(here->curve, index)));
}

/* `growth` is exp(position * span), which searches have without calling exp. */
static double mean_of(const market *here, double position, double growth) {
    const cbi_axis *axis = &here->curve->axis;
    double action = axis->lower + axis->unit * (growth - 1);
    return chance_at(here, position) * (here->payoff.offset + here->payoff.slope * action);
}

static double mean_at(const void *model, const double *position) {
    const market *here = model;
    return mean_of(here, *position, exp(*position * here->curve->axis.span)) / here->unit;
}

enum { INTERVALS = 10 };

/* The best of an even grid, which finds the higher of two peaks. On a logarithmic axis its actions
 * are a geometric series. */
static double best_of_grid(const market *here, cbi_span range) {
    const cbi_axis *axis = &here->curve->axis;
    double step = (range.high - range.low) / INTERVALS, best = range.low, most = -INFINITY;
    double growth = exp(range.low * axis->span), ratio = exp(step * axis->span);
    for (size_t i = 0; i <= INTERVALS; i++) {
        double position = range.low + (double)i * step, mean = mean_of(here, position, growth);
        best = mean > most ? position : best;
        most = mean > most ? mean : most;
        growth *= ratio;
    }
    return best;
}

/* Climbs from within a step of the grid, by steps that halve. */
static double refine(const market *here, cbi_span range, double best, size_t halvings) {
    const cbi_axis *axis = &here->curve->axis;
    double step = (range.high - range.low) / INTERVALS, ratio = exp(step * axis->span);
    double growth = exp(best * axis->span), most = mean_of(here, best, growth);
    for (size_t i = 0; i < halvings; i++) {
        step /= 2;
        ratio = sqrt(ratio);
        double below = best - step >= range.low ? mean_of(here, best - step, growth / ratio) : most;
        double above =
            best + step <= range.high ? mean_of(here, best + step, growth * ratio) : most;
        if (below > most || above > most) {
            best += above > below ? step : -step;
            growth *= above > below ? ratio : 1 / ratio;
            most = above > below ? above : below;
        }
    }
    return best;
}

/* The part of a range in which winning pays, or all of it where none does. */
static cbi_span paying_part(const market *here, cbi_span range) {
    double even = cbi_axis_position(&here->curve->axis, -here->payoff.offset / here->payoff.slope);
    if (even > range.low && even < range.high) {
        return here->payoff.slope > 0 ? (cbi_span){even, range.high} : (cbi_span){range.low, even};
    }
    return range;
}

void cbi_win_curve_choose(const cbi_win_curve *curve, double *row, cbi_payoff payoff,
                          const cbi_predictor *predictor, cbi_request *request, cbi_arena arena) {
    enum { FINE = 5, EXACT = 14 };
    market here = market_of(curve, row, payoff);
    cbi_mixture mixture;
    cbi_mixture_open(&mixture, &curve->axis, predictor->space, &request->offer);
    cbi_bell *bell = &mixture.bells[0];
    bell->range[0] = paying_part(&here, bell->range[0]);
    bell->centre[0] = best_of_grid(&here, bell->range[0]);
    bell->centre[0] =
        refine(&here, bell->range[0], bell->centre[0], request->explore ? FINE : EXACT);
    if (request->explore) {
        /* The index's own variance has a part that the link undoes, so this is the logit's. */
        double ease = copysign(1, payoff.slope) * (0.5 - bell->centre[0]);
        cbi_link link = cbi_win_curve_link(curve, cbi_win_curve_index(curve, row, ease));
        cbi_win_curve_gradient(curve, row, &link);
        double variance = cbi_laplace_variance(&curve->posterior, row,
                                               cbi_arena_take(&arena, curve->posterior.size));
        double deviation = sqrt(variance) / fmax(link.slope, LEAST_SPREAD_SLOPE);
        double spread = deviation / here.slope; /* a higher index moves the curve against this */
        bell->centre[0] = cbi_clamp(bell->centre[0] - PRICE_OPTIMISM * spread, bell->range[0].low,
                                    bell->range[0].high);
        bell->deviation[0] = PRICE_SPREAD * fabs(spread);
        here.unit = fmax(fabs(mean_at(&here, bell->centre)), 1e-100);
        cbi_mixture_cover(&mixture, predictor, mean_at, &here);
    }
    cbi_mixture_answer(&mixture, predictor->space, request);
}

void cbi_win_curve_predict(const cbi_win_curve *curve, double *row, cbi_payoff payoff,
                           double action, double *mean, double *width, cbi_arena arena) {
    market here = market_of(curve, row, payoff);
    double position = cbi_axis_position(&curve->axis, action), chance = chance_at(&here, position);
    double pays = payoff.offset + payoff.slope * action;
    double index = cbi_win_curve_index(curve, row, copysign(1, payoff.slope) * (0.5 - position));
    cbi_link link = cbi_win_curve_link(curve, index);
    cbi_win_curve_gradient(curve, row, &link);
    double variance =
        cbi_laplace_variance(&curve->posterior, row, cbi_arena_take(&arena, curve->posterior.size));
    *mean = chance * pays;
    *width = fmin(chance * (1 - chance) * sqrt(variance), 0.5) * fabs(pays);
}

void cbi_win_curve_learn(cbi_win_curve *curve, double *row, double action, bool won,
                         cbi_arena arena) {
    cbi_laplace *posterior = &curve->posterior;
    double *projected = cbi_arena_take(&arena, posterior->size);
    double *gain = cbi_arena_take(&arena, posterior->size);
    double index = cbi_win_curve_index(curve, row, cbi_win_curve_ease(curve, action));
    cbi_link link = cbi_win_curve_link(curve, index);
    cbi_win_curve_gradient(curve, row, &link);
    double variance = cbi_laplace_variance(posterior, row, projected);
    cbi_likelihood_step step = cbi_likelihood_update(&(cbi_likelihood){CBI_BERNOULLI, 0, 1, 1}, won,
                                                     1, link.logit, variance);
    cbi_laplace_absorb(posterior, projected, step.curvature, gain);
    cbi_vector()->add_scaled(posterior->mean.data, step.pull * (1 + step.curvature * variance),
                             gain, posterior->size);
    cbi_win_curve_keep_monotone(curve);
}
