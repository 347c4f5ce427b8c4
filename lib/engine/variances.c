#include "engine/variances.h"

#include "algebra/small.h"

/* The variances that are weighed: the spike, and then each twice the last, from the second number.
 */
enum { GRID = 40 };
static const double SMALLEST = 0x1p-28;

/* The middle of a slab, for a kernel, a constant, or all the columns together. By likelihood. */
static const double USUAL_VARIANCES[] = {
    [CBI_GAUSSIAN] = 0.3, [CBI_BERNOULLI] = 2, [CBI_POISSON] = 0.5, [CBI_GAMMA] = 0.5};

/* The deviations of its logarithm below and above the middle. */
static const double SLAB_BELOW = 2.6, SLAB_ABOVE = 1.7;

/* The chance that a kernel or a column matters at all. A context more often moves the reward than
 * the choice. For columns, the last number is the count of them that this and the slab are worth.
 */
static const double KERNEL_CHANCES[] = {[CBI_SHARED] = 0.7, [CBI_EFFECT] = 0.22};
static const double COLUMN_CHANCES[] = {[CBI_SHARED] = 0.5, [CBI_EFFECT] = 0.3};
static const double PRIOR_COLUMNS = 6;
enum { COLUMN_STEPS = 4 };

/* The variance of the shared constant, which is all but free. */
static const double LEVEL_VARIANCE = 30;

/* The posterior's mode understates logits that saturate (Kuss and Rasmussen, 2005). So the effect's
 * variances stay above these, of the kernel, the constant and all columns, times this power of the
 * share that is not noise. */
static const double SURE_KERNEL = 250, SURE_CONSTANT = 16, SURE_COLUMNS = 50, SURE_POWER = 4;

/* That is for contexts that have one right action. It fades where more than so many succeed. */
static const double MOST_WINNERS = 2;

/* Of an effect on a cost's logarithm, and of either term on a count's. Where rounds have little
 * noise, a kernel would grow far past these to pass through them all, and be wild between. */
static const double LARGEST_OF_COSTS = 10, LARGEST_OF_COUNTS = 30;

/* The leaders alone cannot show that the effect is straight, so its kernel keeps the variance of
 * its slopes. Nor can they show that their own bends are shared. Where little noise makes that
 * cheap to find out, it also keeps this share of the shared kernel's. */
static const double LEADER_SHARE = 0.2;

/* A step is at most this power of MacKay's, with up to this much slack. */
static const double STEP_POWER = 1.3, STEP_SLACK = 3;

/* A weight's mean is shrunk by v s / (1 + v s). The mean of that over v is less than its value at
 * the mean of v, which would fit noise; but that mean is what exploring needs. So the variance that
 * is taken lies between: it shrinks as the posterior does at this share of s, times the share of
 * noise.
 */
static const double MATCHED_SHARE = 0.7;

/* That share has halved at so many rounds, since a long run has more to gain by exploring. */
static const double MATCHED_ROUNDS = 4000;

typedef struct slab {
    double chance, middle, below, above; /* the last three of the variance's logarithm */
} slab;

static double log_variance_at(size_t place) {
    return log(SMALLEST) + 0.6931471805599453 * (double)place;
}

/* The sum of the squares of the inputs that a prior's weights multiply, about. */
static double count_inputs(const cbi_basis *basis, size_t prior) {
    double count = 0;
    for (size_t i = 0; prior >= CBI_PRIOR_ACTION && i < basis->product_count; i++) {
        count += cbi_min(basis->products[i].prior, CBI_PRIOR_COLUMNS) ==
                 cbi_min(prior, CBI_PRIOR_COLUMNS);
    }
    return fmax(count, 1);
}

static slab slab_of(const cbi_kernel_model *model, size_t term, size_t prior) {
    double usual =
        USUAL_VARIANCES[model->likelihood.kind] / count_inputs(&model->bases[term], prior);
    usual *= prior == CBI_PRIOR_ACTION && model->tilt != 0 ? model->tilt * model->tilt / 4 : 1;
    double chance = prior == 0                   ? KERNEL_CHANCES[term]
                    : prior >= CBI_PRIOR_COLUMNS ? COLUMN_CHANCES[term]
                                                 : 1;
    return (slab){chance, log(usual), SLAB_BELOW, SLAB_ABOVE};
}

void cbi_variances_start(cbi_kernel_model *model, const cbi_kernel_model *last, size_t term) {
    cbi_basis *basis = &model->bases[term];
    const cbi_basis *old = last ? &last->bases[term] : NULL;
    double ratio = last && model->likelihood.kind == CBI_GAUSSIAN
                       ? last->likelihood.unit / model->likelihood.unit
                       : 1;
    double usual = 0;
    for (size_t i = 0; i < basis->prior_count; i++) {
        if (i <= CBI_PRIOR_COLUMNS) {
            slab prior = slab_of(model, term, i);
            usual = prior.chance * exp(prior.middle);
        }
        bool is_known = old && i < old->prior_count && (i > 0 || old->kernels[0].atoms.count > 0);
        basis->variances.data[i] =
            is_known ? cbi_clamp(old->variances.data[i] * ratio * ratio, SMALLEST, 1e4) : usual;
    }
    if (term == CBI_SHARED) {
        basis->variances.data[CBI_PRIOR_CONSTANT] = LEVEL_VARIANCE;
    }
}

size_t cbi_variances_workspace(const cbi_basis *basis) {
    return cbi_matrix_workspace(
        cbi_min(basis->prior_count, CBI_PRIOR_COLUMNS + basis->product_count), GRID + CBI_GROUP);
}

/* The weights that share a variance stand together. A row of the table has their evidence at each
 * place of the grid, and then these. PRECISIONS becomes the s that their variance is matched at. */
enum { PRIOR = GRID, FREEDOM, SQUARES, PRECISIONS, AT_PRESENT };

static void add_logarithms(double *evidence, double *products) {
    for (size_t g = 0; g < GRID; g++) {
        evidence[g] -= log(products[g]) / 2;
        products[g] = 1;
    }
}

/* Returns the most freedom that one arm used. */
static double weigh_run(cbi_marginals marginals, size_t first, size_t end, double present,
                        double *row) {
    enum { FACTORS = 12 }; /* whose product cannot overflow */
    double grid[GRID], products[GRID], most = 0, present_product = 1;
    for (size_t g = 0; g < GRID; g++) {
        grid[g] = g == 0 ? SMALLEST : 2 * grid[g - 1];
        products[g] = 1;
    }
    for (size_t arm = 0, count = 0; arm < marginals.means.rows; arm++) {
        double freedom = 0;
        for (size_t j = first; j < end; j++) {
            double variance =
                cbi_clamp(cbi_matrix_row(marginals.variances, arm)[j], 1e-20, present);
            double s = 1 / variance - 1 / present,
                   q = cbi_matrix_row(marginals.means, arm)[j] / variance;
            freedom += 1 - variance / present;
            row[PRECISIONS] += s * (1 - variance / present);
            row[SQUARES] += q * variance * q * variance / present;
            for (size_t g = 0; g < GRID; g++) {
                row[g] += q * q / 2 * grid[g] / (1 + grid[g] * s);
                products[g] *= 1 + grid[g] * s;
            }
            row[AT_PRESENT] += q * q / 2 * variance;
            present_product *= present / variance;
            if (++count % FACTORS == 0) {
                add_logarithms(row, products);
                row[AT_PRESENT] -= log(present_product) / 2;
                present_product = 1;
            }
        }
        row[FREEDOM] += freedom;
        most = fmax(most, freedom);
    }
    add_logarithms(row, products);
    row[AT_PRESENT] -= log(present_product) / 2;
    return most;
}

/* The evidence becomes a likelihood whose highest value is 1. Returns its gain over the present. */
static double exponentiate(double *row) {
    double highest = -INFINITY;
    for (size_t g = 0; g < GRID; g++) {
        highest = fmax(highest, row[g]);
    }
    for (size_t g = 0; g < GRID; g++) {
        row[g] = row[g] > highest - 200 ? exp(row[g] - highest) : 0;
    }
    return highest - row[AT_PRESENT];
}

static void tabulate(slab prior, double *chances) {
    double total = 0;
    for (size_t g = 1; g < GRID; g++) {
        double gap = log_variance_at(g) - prior.middle;
        gap /= gap < 0 ? prior.below : prior.above;
        total += chances[g] = exp(-fmin(gap * gap / 2, 40));
    }
    for (size_t g = 1; g < GRID; g++) {
        chances[g] *= prior.chance / total;
    }
    chances[0] = 1 - prior.chance + 1e-30;
}

/* Means over the posterior of a variance: of being in the slab, of its logarithm and that squared
 * there. And the variance to take. */
typedef struct belief {
    double chance, logs, squared_logs, variance;
} belief;

static belief believe(const double *chances, const double *likelihood) {
    belief sums = {0};
    double s = likelihood[PRECISIONS], shrunk = 1e-300;
    double total = 1e-300, variance = SMALLEST, logarithm = log(SMALLEST);
    for (size_t g = 0; g < GRID; g++) {
        double weight = chances[g] * likelihood[g], in_slab = g > 0 ? weight : 0;
        total += weight;
        sums.chance += in_slab;
        sums.logs += in_slab * logarithm;
        sums.squared_logs += in_slab * logarithm * logarithm;
        sums.variance += weight * variance / (1 + variance * s);
        shrunk += weight / (1 + variance * s);
        variance *= 2;
        logarithm += 0.6931471805599453;
    }
    return (belief){sums.chance / total, sums.logs / total, sums.squared_logs / total,
                    sums.variance / shrunk};
}

/* Expectation-maximisation over the columns, with the first slab counted as a few more of them. */
static void learn_slab(slab first, cbi_matrix table, double *chances) {
    slab prior = first;
    for (size_t step = 0; step < COLUMN_STEPS; step++) {
        belief sums = {0};
        double count = 0;
        tabulate(prior, chances);
        for (size_t i = 0; i < table.rows; i++) {
            if (cbi_matrix_row(table, i)[PRIOR] >= CBI_PRIOR_COLUMNS) {
                belief own = believe(chances, cbi_matrix_row(table, i));
                sums = (belief){sums.chance + own.chance, sums.logs + own.logs,
                                sums.squared_logs + own.squared_logs, 0};
                count++;
            }
        }
        double mass = sums.chance + 1e-100, mean = sums.logs / mass;
        double variance = fmax(sums.squared_logs / mass - mean * mean, 0.5);
        double share = mass / (mass + PRIOR_COLUMNS);
        prior.chance = (sums.chance + PRIOR_COLUMNS * first.chance) / (count + PRIOR_COLUMNS);
        prior.middle = share * mean + (1 - share) * first.middle;
        prior.below = sqrt(share * variance + (1 - share) * first.below * first.below);
        prior.above = sqrt(share * variance + (1 - share) * first.above * first.above);
    }
    tabulate(prior, chances);
}

static double least_variance(const cbi_kernel_model *model, size_t term, size_t prior) {
    if (term == CBI_EFFECT && model->is_vast && prior < CBI_PRIOR_COLUMNS) {
        return exp(slab_of(model, term, prior).middle) * (1 - model->noise_share);
    }
    if (term == CBI_SHARED || model->likelihood.kind != CBI_BERNOULLI || model->tilt != 0) {
        return SMALLEST;
    }
    double sure = prior == 0                   ? SURE_KERNEL
                  : prior >= CBI_PRIOR_COLUMNS ? SURE_COLUMNS
                                               : SURE_CONSTANT;
    sure /= pow(fmax(model->winners / MOST_WINNERS, 1), 2);
    return fmax(sure * pow(1 - model->noise_share, SURE_POWER) /
                    count_inputs(&model->bases[term], prior),
                SMALLEST);
}

static double largest_variance(const cbi_kernel_model *model, size_t term) {
    return model->likelihood.kind == CBI_POISSON                       ? LARGEST_OF_COUNTS
           : model->likelihood.kind == CBI_GAMMA && term == CBI_EFFECT ? LARGEST_OF_COSTS
                                                                       : INFINITY;
}

static double matched_share(const cbi_kernel_model *model) {
    return model->has_fields
               ? 0
               : MATCHED_SHARE * model->noise_share / (1 + model->rounds / MATCHED_ROUNDS);
}

static double least_bend(const cbi_kernel_model *model) {
    const cbi_basis *shared = &model->bases[CBI_SHARED], *effect = &model->bases[CBI_EFFECT];
    double of_slopes = 0, signal = 1 - model->noise_share;
    for (size_t i = 0; i < effect->product_count; i++) {
        size_t prior = effect->products[i].prior;
        of_slopes += prior >= CBI_PRIOR_COLUMNS ? effect->variances.data[prior] : 0;
    }
    double of_shared = shared->kernels[0].atoms.count > 0 ? shared->variances.data[0] : 0;
    return fmax(of_slopes, LEADER_SHARE * signal * signal * of_shared);
}

/* Weights that are not independent all claim the same evidence, so a long step overshoots. The step
 * of MacKay (1992) does not, and bounds it, with some slack where the rounds have said little. */
static double damp(double wanted, double present, const double *row) {
    double ratio = pow((row[SQUARES] + 1e-12) / (row[FREEDOM] + 1e-12), STEP_POWER);
    double slack = 1 + STEP_SLACK / (1 + row[FREEDOM]);
    return cbi_clamp(wanted, present * fmin(ratio, 1) / slack, present * fmax(ratio, 1) * slack);
}

double cbi_variances_revise(cbi_kernel_model *model, size_t term, cbi_marginals marginals,
                            bool moves, cbi_arena arena) {
    cbi_basis *basis = &model->bases[term];
    double *variances = basis->variances.data, gain = 0;
    size_t size = cbi_basis_size(basis);
    cbi_matrix table = cbi_matrix_take_zeros(
        &arena, cbi_variances_workspace(basis) / (GRID + CBI_GROUP), GRID + CBI_GROUP);
    table.rows = 0;
    for (size_t first = 0, end = 0; first < size; first = end) {
        size_t prior = cbi_basis_prior_of(basis, first);
        double *row = cbi_matrix_row(table, table.rows++);
        while (end < size && cbi_basis_prior_of(basis, end) == prior) {
            end++;
        }
        row[PRIOR] = (double)prior;
        double most = weigh_run(marginals, first, end, variances[prior], row);
        row[PRECISIONS] *= matched_share(model) / (row[FREEDOM] + 1e-100);
        model->freedom += row[FREEDOM];
        if (prior < CBI_KERNELS) {
            basis->freedom[prior] = most;
        }
    }
    for (size_t i = 0; i < table.rows; i++) {
        cbi_matrix_row(table, i)[AT_PRESENT] = exponentiate(cbi_matrix_row(table, i));
    }
    double of_columns[GRID], of_others[GRID];
    double least_of_columns = least_variance(model, term, CBI_PRIOR_COLUMNS);
    learn_slab(slab_of(model, term, CBI_PRIOR_COLUMNS), table, of_columns);
    for (size_t i = 0; moves && i < table.rows; i++) {
        const double *row = cbi_matrix_row(table, i);
        size_t prior = (size_t)row[PRIOR];
        if (term == CBI_SHARED && prior == CBI_PRIOR_CONSTANT) {
            continue;
        }
        bool is_column = prior >= CBI_PRIOR_COLUMNS;
        if (!is_column) {
            tabulate(slab_of(model, term, prior), of_others);
        }
        double wanted = believe(is_column ? of_columns : of_others, row).variance;
        wanted = fmin(wanted, largest_variance(model, term));
        wanted = term == CBI_EFFECT && prior == 0 ? fmax(wanted, least_bend(model)) : wanted;
        double old = variances[prior];
        double least = is_column ? least_of_columns : least_variance(model, term, prior);
        variances[prior] = fmax(damp(wanted, old, row), fmax(least, model->least_step * old));
        double change = log(variances[prior] / old);
        gain += fmin(fmax(row[AT_PRESENT], row[FREEDOM]), change * change * (row[FREEDOM] + 1) / 4);
    }
    return gain;
}
