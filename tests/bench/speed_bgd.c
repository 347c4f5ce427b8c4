/* Both sides play the paper's settings on two columns: 3 directions x 3 repeats a step. The plain
 * loop does no needless work: it draws a direction once for its repeats, takes both normals of each
 * Box-Muller pair, and adds to the step once a direction. */
#include "speed_bgd.h"

#include <math.h>

#include "core/random.h"
#include "support/handles.h"

enum { COLUMNS = 2, REPEATS = 3, STEP_ROUNDS = 9, CONTEXTS = 1024, TRIALS = 7 };
static const double STEP_SIZE = 0.1;

typedef struct plain_bgd {
    size_t size, rounds;
    double *frequencies, *phases, *weights, *direction, *step;
    double baseline, loss_sum, advantage_sum;
    cbi_random random;
} plain_bgd;

static double loss_of(const double *context, double action) {
    double error = action - context[0] * context[1];
    return error * error;
}

static plain_bgd plain_create(size_t size) {
    plain_bgd model = {.size = size, .frequencies = g_new0(double, (COLUMNS + 4) * size + 1)};
    model.phases = model.frequencies + COLUMNS * size;
    model.weights = model.phases + size;
    model.step = model.weights + size;
    model.direction = model.step + size; /* with room for the odd one of a pair */
    for (size_t i = 0; i < size; i++) {
        model.frequencies[COLUMNS * i] = cbi_random_normal(&model.random);
        model.frequencies[COLUMNS * i + 1] = cbi_random_normal(&model.random);
        model.phases[i] = 2 * CBI_PI * cbi_random_uniform(&model.random);
    }
    return model;
}

static void plain_draw(plain_bgd *model) {
    double squares = 0;
    for (size_t i = 0; i < model->size; i += 2) {
        double radius = sqrt(-2 * log(1 - cbi_random_uniform(&model->random)));
        double angle = 2 * CBI_PI * cbi_random_uniform(&model->random);
        model->direction[i] = radius * cos(angle);
        model->direction[i + 1] = radius * sin(angle);
        squares += radius * radius;
    }
    double shrink = 1 / sqrt(squares);
    for (size_t i = 0; i < model->size; i++) {
        model->direction[i] *= shrink;
    }
}

static void plain_round(plain_bgd *model, const double *context) {
    if (model->rounds % REPEATS == 0) {
        plain_draw(model);
    }
    double action = 0;
    for (size_t i = 0; i < model->size; i++) {
        const double *frequency = model->frequencies + COLUMNS * i;
        double angle = frequency[0] * context[0] + frequency[1] * context[1] + model->phases[i];
        action += (model->weights[i] + model->direction[i]) * cos(angle);
    }
    double loss = loss_of(context, fmin(fmax(action, -1), 1));
    model->loss_sum += loss;
    model->advantage_sum += model->rounds < STEP_ROUNDS ? 0 : loss - model->baseline;
    if (++model->rounds % REPEATS == 0) {
        for (size_t i = 0; i < model->size; i++) {
            model->step[i] += model->advantage_sum * model->direction[i];
        }
        model->advantage_sum = 0;
    }
    if (model->rounds % STEP_ROUNDS == 0) {
        for (size_t i = 0; i < model->size; i++) {
            model->weights[i] -= STEP_SIZE / STEP_ROUNDS * model->step[i];
            model->step[i] = 0;
        }
        model->baseline = model->loss_sum / STEP_ROUNDS;
        model->loss_sum = 0;
    }
}

bgd_times time_bgd(size_t feature_count) {
    const double lower = -1, upper = 1;
    cb_space *box = NULL;
    cb_decision *decision = NULL;
    must(cb_space_create_box(COLUMNS, 1, &lower, &upper, &box));
    must(cb_decision_create(box, &decision));
    cb_policy *policy = policy_from("bgd", box, "adapt=off feature_count=%zu", feature_count);
    plain_bgd plain = plain_create(feature_count);
    double contexts[CONTEXTS * COLUMNS];
    for (size_t i = 0; i < CONTEXTS * COLUMNS; i++) {
        contexts[i] = 2 * cbi_random_uniform(&plain.random) - 1;
    }

    size_t rounds = STEP_ROUNDS * (1 + 100000 / feature_count);
    bgd_times least = {INFINITY, INFINITY};
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = cpu_seconds();
        for (size_t round = 0; round < rounds; round++) {
            const double *context = contexts + round % CONTEXTS * COLUMNS;
            must(cb_policy_choose(policy, context, COLUMNS, decision));
            must(cb_policy_learn(policy, decision,
                                 -loss_of(context, *cb_decision_action(decision))));
        }
        double middle = cpu_seconds();
        for (size_t round = 0; round < rounds; round++) {
            plain_round(&plain, contexts + round % CONTEXTS * COLUMNS);
        }
        least.plain = fmin(least.plain, (cpu_seconds() - middle) / (double)rounds);
        least.ours = fmin(least.ours, (middle - start) / (double)rounds);
    }
    if (!isfinite(plain.baseline)) { /* which also keeps the compiler from dropping the loop */
        die("the plain bgd diverged");
    }
    g_free(plain.frequencies);
    cb_policy_destroy(policy);
    cb_decision_destroy(decision);
    cb_space_destroy(box);
    return least;
}
