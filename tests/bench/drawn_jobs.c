#include "drawn_jobs.h"

#include <math.h>

#include "core/random.h"
#include "support/support.h"

/* Prices run from 1 to this. */
static const double HIGHEST_PRICE = 20;

/* Positions at which a range's best and average rewards are sought. */
enum { FINE_GRID = 64 };

static double log_uniform(cbi_random *random, double low, double high) {
    return low * pow(high / low, cbi_random_uniform(random));
}

static void draw_functions(drawn_job *job, cbi_random *random) {
    for (size_t i = 0; i < (size_t)2 * (1 + DRAWN_WAVES); i++) {
        double *direction = job->directions[i / 2][i % 2];
        for (size_t j = 0; j < job->useful; j++) {
            direction[j] = cbi_random_normal(random) / sqrt((double)job->useful);
        }
        direction[DRAWN_USEFUL] = 0.5 * cbi_random_normal(random);
    }
    for (size_t k = 0; k < DRAWN_WAVES; k++) {
        job->frequencies[k] = job->space == CB_SPACE_ARMS ? log_uniform(random, 1e3, 1e4)
                                                          : log_uniform(random, 2, 12);
        job->phases[k] = 2 * CBI_PI * cbi_random_uniform(random);
    }
}

drawn_job draw_job(uint64_t seed) {
    static const cb_space_kind spaces[] = {CB_SPACE_ARMS,   CB_SPACE_ARMS, CB_SPACE_ARMS,
                                           CB_SPACE_POINTS, CB_SPACE_BOX,  CB_SPACE_PRICE};
    cbi_random random = cbi_random_open(seed, CBI_STREAM_ENV_SETUP, 0);
    drawn_job job = {seed, .space = spaces[cbi_random_below(&random, G_N_ELEMENTS(spaces))]};
    job.arms = job.space >= CB_SPACE_BOX ? 10 : (size_t)log_uniform(&random, 2, 40);
    job.columns = (size_t)log_uniform(&random, 1, DRAWN_COLUMNS + 1);
    job.useful = 1 + cbi_random_below(&random, MIN(job.columns, DRAWN_USEFUL));
    job.rounds = (size_t)log_uniform(&random, 500, 16000);
    job.shape = (drawn_shape)cbi_random_below(&random, DRAWN_SHAPES);
    job.law = job.space == CB_SPACE_PRICE ? SALES : (drawn_law)cbi_random_below(&random, SALES);
    job.shared = log_uniform(&random, 0.1, 2);
    job.effect = log_uniform(&random, 0.2, 1.5);
    draw_functions(&job, &random);
    return job;
}

char *drawn_description(const drawn_job *job) {
    static const char *const spaces[] = {"", "arms", "points", "box", "price"};
    static const char *const shapes[] = {"flat", "linear", "steps", "curves", "products"};
    static const char *const laws[] = {"normal", "clicks", "rare clicks", "counts",
                                       "spend",  "times",  "sales"};
    return g_strdup_printf(
        "%4" G_GUINT64_FORMAT " %2zu %-6s %zu of %2zu columns  %-8s %-11s %5zu rounds", job->seed,
        job->arms, spaces[job->space], job->shape == FLAT ? 0 : job->useful, job->columns,
        shapes[job->shape], laws[job->law], job->rounds);
}

cb_space *drawn_space(const drawn_job *job) {
    const double lower = 0, upper = 1;
    cb_space *space = NULL;
    must(job->space == CB_SPACE_ARMS ? cb_space_create_arms(job->columns, job->arms, &space)
         : job->space == CB_SPACE_POINTS
             ? cb_space_create_grid(job->columns, 1, &lower, &upper, job->arms, &space)
         : job->space == CB_SPACE_BOX
             ? cb_space_create_box(job->columns, 1, &lower, &upper, &space)
             : cb_space_create_price(job->columns, 1, HIGHEST_PRICE, &space));
    return space;
}

double drawn_position_of(const drawn_job *job, double action) {
    return job->law == SALES ? log(action) / log(HIGHEST_PRICE) : action;
}

static double height_at(const drawn_job *job, size_t function, const double *context) {
    double along[2];
    for (size_t i = 0; i < 2; i++) {
        const double *direction = job->directions[function][i];
        along[i] = direction[DRAWN_USEFUL];
        for (size_t j = 0; job->shape != FLAT && j < job->useful; j++) {
            along[i] += direction[j] * context[j];
        }
    }
    return job->shape == STEPS      ? (along[0] > 0) + (along[1] > 0) - 1
           : job->shape == CURVES   ? sin(2 * along[0]) + 0.5 * cos(3 * along[1])
           : job->shape == PRODUCTS ? 2 * tanh(along[0] * along[1])
                                    : along[0];
}

drawn_round drawn_round_at(const drawn_job *job, size_t index) {
    cbi_random random = cbi_random_open(job->seed, CBI_STREAM_ENV_CONTEXT, index);
    drawn_round round = {.luck = cbi_random_bits(&random), .best = -INFINITY};
    for (size_t j = 0; j < job->columns; j++) {
        round.context[j] = cbi_random_normal(&random);
    }
    for (size_t i = 0; i <= DRAWN_WAVES; i++) {
        round.heights[i] = height_at(job, i, round.context);
    }
    size_t count = job->space >= CB_SPACE_BOX ? FINE_GRID : job->arms;
    for (size_t i = 0; i < count; i++) {
        double mean = drawn_mean(job, &round, ((double)i + 0.5) / (double)count);
        round.best = fmax(round.best, mean);
        round.average += mean / (double)count;
    }
    return round;
}

static double logistic(double merit) {
    return 1 / (1 + exp(-merit));
}

double drawn_mean(const drawn_job *job, const drawn_round *round, double position) {
    double merit = job->shared * round->heights[0];
    if (job->law == SALES) { /* the score moves what a visitor will pay */
        double limit = 0.5 + 0.2 * tanh(merit);
        return pow(HIGHEST_PRICE, position) * logistic(20 * job->effect * (limit - position));
    }
    for (size_t k = 0; k < DRAWN_WAVES; k++) {
        merit += job->effect * round->heights[1 + k] *
                 cos(job->frequencies[k] * position + job->phases[k]);
    }
    return job->law == NORMAL        ? merit
           : job->law == CLICKS      ? logistic(merit - 0.5)
           : job->law == RARE_CLICKS ? logistic(merit - 3.5)
           : job->law == TIMES       ? -exp(-merit / 2)
                                     : exp(merit / 2);
}

double drawn_reward(const drawn_job *job, const drawn_round *round, double position) {
    cbi_random random = {round->luck};
    double mean = drawn_mean(job, round, position), luck = cbi_random_uniform(&random);
    double noise = cbi_random_normal(&random), price = pow(HIGHEST_PRICE, position);
    switch (job->law) {
    case NORMAL:
        return mean + noise;
    case CLICKS:
    case RARE_CLICKS:
        return luck < mean;
    case COUNTS: /* geometric */
        return floor(log(1 - luck) / log(mean / (1 + mean)));
    case SPEND: /* one visitor in five buys */
        return luck < 0.2 ? 5 * mean * exp(0.7 * noise - 0.7 * 0.7 / 2) : 0;
    case TIMES:
        return mean * exp(0.4 * noise - 0.4 * 0.4 / 2);
    case SALES:
        break;
    }
    return luck * price < mean ? price : 0;
}
