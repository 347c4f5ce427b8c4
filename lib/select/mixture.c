#include "select/mixture.h"

/* Cells along each of one side and of two, under explore=squarecb. */
enum { CUTS_OF_ONE = 32, CUTS_OF_TWO = 8 };

/* A logistic distribution's scale over its deviation, and the narrowest that rounding allows. */
static const double LOGISTIC_SCALE = 0.5513, LEAST_SCALE = 1e-9;

void cbi_mixture_open(cbi_mixture *mixture, const cbi_axis *axes, const cb_space *space,
                      const cbi_offer *offer) {
    mixture->sides = space->shape.action_dim;
    mixture->axes = axes;
    mixture->cuts = mixture->cell_count = 0;
    mixture->bells[0] = (cbi_bell){.share = 1};
    mixture->bells[1] = mixture->rule = (cbi_bell){.share = 0};
    for (size_t j = 0; j < mixture->sides; j++) {
        cbi_span range = {0, 1};
        if (offer->lower) {
            range.low = cbi_axis_position(&axes[j], cbi_offer_clip(offer, space, j, -INFINITY));
            range.high = cbi_axis_position(&axes[j], cbi_offer_clip(offer, space, j, INFINITY));
        }
        mixture->offer[j] = mixture->bells[0].range[j] = mixture->bells[1].range[j] =
            mixture->rule.range[j] = range;
    }
}

static double within(cbi_span span, double share) {
    return span.low + share * (span.high - span.low);
}

/* A place in a cell: its middle, or with `random` anywhere. */
static void cell_positions(const cbi_mixture *mixture, size_t cell, cbi_random *random,
                           double *positions) {
    for (size_t j = 0; j < mixture->sides; j++, cell /= mixture->cuts) {
        double place = (double)(cell % mixture->cuts) + (random ? cbi_random_uniform(random) : 0.5);
        positions[j] = within(mixture->offer[j], place / (double)mixture->cuts);
    }
}

_Static_assert((int)CUTS_OF_ONE <= CBI_MOST_CELLS && CUTS_OF_TWO * CUTS_OF_TWO <= CBI_MOST_CELLS,
               "the cells must fit");

void cbi_mixture_cover(cbi_mixture *mixture, double greed,
                       double (*mean)(const void *model, const double *positions),
                       const void *model) {
    mixture->cuts = mixture->sides == 1 ? CUTS_OF_ONE : CUTS_OF_TWO;
    mixture->cell_count = mixture->cuts * (mixture->sides == 1 ? 1 : mixture->cuts);
    double best = mean(model, mixture->bells[0].centre), positions[CBI_MOST_SIDES];
    for (size_t cell = 0; cell < mixture->cell_count; cell++) {
        cell_positions(mixture, cell, NULL, positions);
        double gap = cbi_clamp(best - mean(model, positions), 0, 1e6);
        mixture->cells[cell] = 1 / ((double)mixture->cell_count + greed * gap);
    }
}

/* One side of a bell, whose distribution function runs from `low` to `high` over its range. */
typedef struct logistic {
    double centre, scale, low, high;
} logistic;

static logistic side_of(const cbi_bell *bell, size_t side) {
    cbi_span range = bell->range[side];
    logistic curve = {cbi_clamp(bell->centre[side], range.low, range.high),
                      cbi_clamp(LOGISTIC_SCALE * bell->deviation[side], LEAST_SCALE, 1), 0, 0};
    curve.low = 1 / (1 + exp(fmin((curve.centre - range.low) / curve.scale, 300)));
    curve.high = 1 / (1 + exp(fmax((curve.centre - range.high) / curve.scale, -300)));
    return curve;
}

static double cells_share(const cbi_mixture *mixture) {
    double share = 0;
    for (size_t cell = 0; cell < mixture->cell_count; cell++) {
        share += mixture->cells[cell];
    }
    return fmin(share, 1);
}

static cbi_cause draw(const cbi_mixture *mixture, cbi_random *random, double *positions) {
    bool is_rule = mixture->rule.share > 0 && cbi_random_uniform(random) < mixture->rule.share;
    double left = cbi_random_uniform(random);
    for (size_t cell = 0; !is_rule && cell < mixture->cell_count; cell++) {
        left -= mixture->cells[cell];
        if (left < 0) {
            cell_positions(mixture, cell, random, positions);
            return CBI_FROM_DETOUR;
        }
    }
    const cbi_bell *bell =
        is_rule ? &mixture->rule
                : &mixture->bells[cbi_random_uniform(random) < mixture->bells[1].share];
    for (size_t j = 0; j < mixture->sides; j++) {
        logistic curve = side_of(bell, j);
        double level = within((cbi_span){curve.low, curve.high}, cbi_random_uniform(random));
        level = fmin(level, 1 - 0x1p-53);
        positions[j] = curve.centre + curve.scale * log(level / (1 - level));
    }
    return is_rule ? CBI_FROM_RULE : CBI_FROM_MODEL;
}

static double bell_density(const cbi_bell *bell, size_t sides, const double *positions) {
    const double rounding = 1e-12;
    double density = bell->share;
    for (size_t j = 0; j < sides && density > 0; j++) {
        logistic curve = side_of(bell, j);
        double distance = fabs(positions[j] - curve.centre) / curve.scale;
        bool inside = distance < 300 && positions[j] >= bell->range[j].low - rounding &&
                      positions[j] <= bell->range[j].high + rounding;
        double tail = inside ? exp(-distance) : 0;
        density *=
            tail / ((1 + tail) * (1 + tail) * curve.scale * fmax(curve.high - curve.low, 1e-100));
    }
    return density;
}

static double density_at(const cbi_mixture *mixture, const double *action) {
    double positions[CBI_MOST_SIDES], stretch = 1, cuts = (double)mixture->cuts, even = 1;
    size_t cell = 0;
    for (size_t j = mixture->sides; j-- > 0;) {
        double length = fmax(mixture->offer[j].high - mixture->offer[j].low, 1e-100);
        positions[j] = cbi_axis_position(&mixture->axes[j], action[j]);
        stretch *= cbi_axis_stretch(&mixture->axes[j], action[j]);
        double place = cuts * (positions[j] - mixture->offer[j].low) / length;
        cell = cell * mixture->cuts + (size_t)cbi_clamp(place, 0, fmax(cuts - 1, 0));
        even *= cuts / length;
    }
    double of_bells = bell_density(&mixture->bells[0], mixture->sides, positions) +
                      bell_density(&mixture->bells[1], mixture->sides, positions);
    double of_cells = mixture->cell_count > 0 ? even * mixture->cells[cell] : 0;
    return stretch *
           (bell_density(&mixture->rule, mixture->sides, positions) +
            (1 - mixture->rule.share) * (of_cells + (1 - cells_share(mixture)) * of_bells));
}

void cbi_report_density(cbi_request *request, double density) {
    if (density > 0 && isfinite(density)) {
        request->round.probability = density;
        request->round.probability_kind = CB_PROBABILITY_DENSITY;
    }
}

cbi_cause cbi_mixture_answer(const cbi_mixture *mixture, const cb_space *space,
                             cbi_request *request) {
    if (request->distribution) {
        *request->distribution = density_at(mixture, request->action);
        return CBI_FROM_MODEL;
    }
    double positions[CBI_MOST_SIDES];
    cbi_copy(positions, mixture->bells[0].centre, CBI_MOST_SIDES);
    cbi_cause cause =
        request->explore ? draw(mixture, &request->random, positions) : CBI_FROM_MODEL;
    for (size_t j = 0; j < mixture->sides; j++) {
        request->action[j] = cbi_offer_clip(&request->offer, space, j,
                                            cbi_axis_action(&mixture->axes[j], positions[j]));
    }
    if (request->explore) {
        cbi_report_density(request, density_at(mixture, request->action));
    }
    return cause;
}
