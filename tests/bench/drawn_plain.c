#include "drawn_plain.h"

#include <math.h>

#include "core/random.h"
#include "support/support.h"

enum { WAVES = 24 };

const char *const plain_names[PLAIN_KINDS] = {"means", "linear", "greedy", "fourier"};

struct plain_learner {
    plain_kind kind;
    size_t columns, arms, size;
    cbi_random random;
    double *waves;    /* a direction and a phase each */
    double *features; /* of the last context */
    double *gain;
    double *inverses; /* of each arm's sum of squares */
    double *moments;  /* each arm's sum of features times reward, and of features */
    double count, mean, squares;
};

plain_learner *plain_create(plain_kind kind, size_t columns, size_t arms, uint64_t seed) {
    columns = kind == PLAIN_MEANS ? 0 : columns;
    size_t size = 1 + columns + (kind == PLAIN_FOURIER ? WAVES : 0);
    plain_learner *self = g_new(plain_learner, 1);
    *self = (plain_learner){kind,
                            columns,
                            arms,
                            size,
                            cbi_random_open(seed, CBI_STREAM_CHOOSE, kind),
                            g_new(double, (columns + 1) * WAVES),
                            g_new0(double, size),
                            g_new0(double, size),
                            g_new0(double, arms *size *size),
                            .moments = g_new0(double, 2 * arms * size)};
    for (size_t i = 0; i < (columns + 1) * WAVES; i++) {
        self->waves[i] = i % (columns + 1) == columns
                             ? 2 * CBI_PI * cbi_random_uniform(&self->random)
                             : 1.5 * cbi_random_normal(&self->random) / sqrt((double)columns);
    }
    for (size_t i = 0; i < arms * size; i++) {
        self->inverses[i * size + i % size] = 1;
    }
    return self;
}

void plain_free(plain_learner *self) {
    if (self) {
        g_free(self->waves);
        g_free(self->features);
        g_free(self->gain);
        g_free(self->inverses);
        g_free(self->moments);
        g_free(self);
    }
}

static double dot(const double *x, const double *y, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += x[i] * y[i];
    }
    return total;
}

/* The constant, the columns and the waves each have a length of about 1. */
static void find_features(plain_learner *self, const double *context) {
    size_t columns = self->columns;
    self->features[0] = 1;
    for (size_t j = 0; j < columns; j++) {
        self->features[1 + j] = context[j] / sqrt((double)columns);
    }
    for (size_t i = 0; 1 + columns + i < self->size; i++) {
        const double *wave = self->waves + i * (columns + 1);
        self->features[1 + columns + i] =
            sqrt(2.0 / WAVES) * cos(dot(wave, context, columns) + wave[columns]);
    }
}

/* Leaves the arm's inverse times the features in the gain, and returns their variance. */
static double find_gain(plain_learner *self, size_t arm) {
    for (size_t i = 0; i < self->size; i++) {
        self->gain[i] =
            dot(self->inverses + (arm * self->size + i) * self->size, self->features, self->size);
    }
    return dot(self->gain, self->features, self->size);
}

/* Rewards are centred, and widths are in their deviation. */
size_t plain_choose(plain_learner *self, const double *context) {
    find_features(self, context);
    if (self->squares == 0 ||
        (self->kind == PLAIN_GREEDY && cbi_random_below(&self->random, 20) == 0)) {
        return cbi_random_below(&self->random, self->arms);
    }
    size_t best = 0;
    double highest = -INFINITY;
    for (size_t arm = 0; arm < self->arms; arm++) {
        const double *moments = self->moments + 2 * arm * self->size;
        double width = sqrt(find_gain(self, arm) * self->squares / self->count);
        double widths = self->kind == PLAIN_MEANS ? cbi_random_normal(&self->random)
                                                  : self->kind != PLAIN_GREEDY;
        double value = dot(self->gain, moments, self->size) -
                       self->mean * dot(self->gain, moments + self->size, self->size) +
                       widths * width;
        best = value > highest ? arm : best;
        highest = fmax(highest, value);
    }
    return best;
}

void plain_learn(plain_learner *self, size_t arm, double reward) {
    size_t size = self->size;
    double share = 1 / (1 + find_gain(self, arm)), gap = reward - self->mean;
    double *inverse = self->inverses + arm * size * size, *moments = self->moments + 2 * arm * size;
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++) {
            inverse[i * size + j] -= share * self->gain[i] * self->gain[j];
        }
        moments[i] += reward * self->features[i];
        moments[size + i] += self->features[i];
    }
    self->mean += gap / ++self->count;
    self->squares += gap * (reward - self->mean);
}
