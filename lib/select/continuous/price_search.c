/* A round plays around the action that should earn most, a little to its bolder side, and as widely
 * as the chance of winning is unsure. */
#include "select/continuous/price_search.h"
#include "select/continuous/constants.h"

/* `growth` is exp(position * span), which searches have without calling exp. */
static double mean_of(const cbi_market *here, double position, double growth) {
    const cbi_axis *axis = &here->curve->axis;
    double action = axis->lower + axis->unit * (growth - 1);
    return cbi_market_chance(here, position) * (here->payoff.offset + here->payoff.slope * action);
}

typedef struct scaled_market {
    const cbi_market *here;
    double unit; /* of rewards */
} scaled_market;

static double mean_at(const void *model, const double *position) {
    const scaled_market *scaled = model;
    return mean_of(scaled->here, *position, exp(*position * scaled->here->curve->axis.span)) /
           scaled->unit;
}

/* The best of an even grid, which finds the higher of two peaks. On a logarithmic axis its actions
 * are a geometric series. */
static double best_of_grid(const cbi_market *here, cbi_span range) {
    const cbi_axis *axis = &here->curve->axis;
    double step = (range.high - range.low) / PRICE_INTERVALS, best = range.low, most = -INFINITY;
    double growth = exp(range.low * axis->span), ratio = exp(step * axis->span);
    for (size_t i = 0; i <= PRICE_INTERVALS; i++) {
        double position = range.low + (double)i * step, mean = mean_of(here, position, growth);
        best = mean > most ? position : best;
        most = mean > most ? mean : most;
        growth *= ratio;
    }
    return best;
}

/* Climbs from within a step of the grid, by steps that halve. */
static double refine(const cbi_market *here, cbi_span range, double best, size_t halvings) {
    const cbi_axis *axis = &here->curve->axis;
    double step = (range.high - range.low) / PRICE_INTERVALS, ratio = exp(step * axis->span);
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
static cbi_span paying_part(const cbi_market *here, cbi_span range) {
    double even = cbi_axis_position(&here->curve->axis, -here->payoff.offset / here->payoff.slope);
    if (even > range.low && even < range.high) {
        return here->payoff.slope > 0 ? (cbi_span){even, range.high} : (cbi_span){range.low, even};
    }
    return range;
}

void cbi_win_curve_choose(const cbi_win_curve *curve, cbi_payoff payoff, const cbi_player *player,
                          cbi_request *request, cbi_arena arena) {
    cbi_market here = cbi_market_at(curve, request->context, payoff, &arena);
    cbi_mixture mixture;
    cbi_mixture_open(&mixture, &curve->axis, player->space, &request->offer);
    cbi_bell *bell = &mixture.bells[0];
    cbi_span range = bell->range[0] = paying_part(&here, bell->range[0]);
    bell->centre[0] = refine(&here, range, best_of_grid(&here, range),
                             request->explore ? PRICE_HALVINGS : EXACT_HALVINGS);
    if (request->explore) {
        /* The index's own variance has a part that the link undoes, so this is the logit's. */
        cbi_link link;
        double deviation = cbi_market_doubt(&here, bell->centre[0], &link, arena);
        double spread = deviation / (fmax(link.slope, LEAST_SPREAD_SLOPE) * here.slope);
        bell->centre[0] =
            cbi_clamp(bell->centre[0] - PRICE_OPTIMISM * spread, range.low, range.high);
        bell->deviation[0] = PRICE_SPREAD * fabs(spread);
    }
    if (request->explore && cbi_uses_squarecb(player->options)) {
        double unit = fmax(fabs(mean_at(&(scaled_market){&here, 1}, bell->centre)), 1e-100);
        cbi_mixture_cover(&mixture, player, mean_at, &(scaled_market){&here, unit});
    }
    cbi_mixture_answer(&mixture, player->space, request);
}
