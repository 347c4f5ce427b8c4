#include "quality_stream.h"

#include <math.h>
#include <time.h>

#include "core/memory.h"
#include "core/random.h"
#include "dataset.h"
#include "support/handles.h"
#include "table/cell.h"

enum { LONG_ROUNDS = 50000, FORMULA_DIM = 10, FORMULA_ARMS = 5 };

static bandit_stream blank(size_t rounds, size_t dim, size_t arms, noise_kind noise) {
    return (bandit_stream){rounds,
                           dim,
                           arms,
                           g_new0(double, rounds *dim + 1),
                           g_new0(double, rounds *arms),
                           noise,
                           .reward_unit = 1};
}

void stream_free(bandit_stream *self) {
    g_free(self->contexts);
    g_free(self->means);
}

static double *context_of(const bandit_stream *self, size_t round) {
    return self->contexts + round * self->dim;
}

static double *means_of(const bandit_stream *self, size_t round) {
    return self->means + round * self->arms;
}

static size_t place_of_largest(const double *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        best = values[i] > values[best] ? i : best;
    }
    return best;
}

size_t stream_best_arm(const bandit_stream *self, size_t round) {
    return place_of_largest(means_of(self, round), self->arms);
}

/* The peers take only numbers, so a category has a 0 or 1 for each of its values. */
static size_t width_of(const field *item) {
    if (item->kind != FIELD_NUMBER && !item->values) {
        die("column \"%s\" is neither numbers nor up to %d categories", item->name,
            MAX_LISTED_VALUES);
    }
    return item->values ? vocabulary_size(item->values) : 1;
}

/* A gap among numbers takes their mean. */
static void copy_column(bandit_stream *to, size_t offset, const dataset *data, size_t index) {
    const field *item = encoding_field(&data->columns, index);
    const double *numbers = data->rows.values[index];
    double mean = 0;
    for (size_t row = 0, count = 0; numbers && row < to->rounds; row++) {
        mean += isnan(numbers[row]) ? 0 : (numbers[row] - mean) / (double)++count;
    }
    for (size_t row = 0; row < to->rounds; row++) {
        char spelling[SPELLING_BYTES];
        const char *cell = table_cell(data->source, row, data->rows.columns[index]);
        size_t value = numbers ? 0 : vocabulary_find(item->values, cell_spelling(cell, spelling));
        if (value != SIZE_MAX) {
            context_of(to, row)[offset + value] = !numbers              ? 1
                                                  : isnan(numbers[row]) ? mean
                                                                        : numbers[row];
        }
    }
}

bandit_stream stream_read(const char *path) {
    dataset *data = dataset_open(path, &(dataset_rules){.actions = "discrete"});
    size_t dim = 0;
    for (size_t i = 0; i < encoding_size(&data->columns); i++) {
        dim += width_of(encoding_field(&data->columns, i));
    }
    bandit_stream made = blank(data->row_count, dim, cb_space_arm_count(data->space), NOISE_NONE);
    for (size_t i = 0, offset = 0; i < encoding_size(&data->columns); i++) {
        copy_column(&made, offset, data, i);
        offset += width_of(encoding_field(&data->columns, i));
    }
    for (size_t row = 0; row < made.rounds; row++) {
        means_of(&made, row)[(size_t)data->targets[row]] = 1;
    }
    dataset_destroy(data);
    return made;
}

static cbi_random setup_random(uint64_t seed) {
    return cbi_random_open(seed, CBI_STREAM_ENV_SETUP, 0);
}

static void copy_round(bandit_stream *to, size_t round, const bandit_stream *from, size_t row) {
    cbi_copy(context_of(to, round), context_of(from, row), from->dim);
    cbi_copy(means_of(to, round), means_of(from, row), from->arms);
}

static bandit_stream widened(const bandit_stream *source, size_t extra_columns) {
    bandit_stream made =
        blank(source->rounds, source->dim + extra_columns, source->arms, source->noise);
    for (size_t round = 0; round < made.rounds; round++) {
        copy_round(&made, round, source, round);
    }
    return made;
}

bandit_stream stream_as_given(const bandit_stream *source, uint64_t seed) {
    (void)seed;
    return widened(source, 0);
}

bandit_stream stream_shuffled(const bandit_stream *source, uint64_t seed) {
    cbi_random random = setup_random(seed);
    bandit_stream made = blank(source->rounds, source->dim, source->arms, source->noise);
    for (size_t round = 0; round < made.rounds; round++) {
        size_t place = cbi_random_below(&random, round + 1);
        copy_round(&made, round, &made, place);
        copy_round(&made, place, source, round);
    }
    return made;
}

static double random_unit(cbi_random *random) {
    return pow(10, 12 * cbi_random_uniform(random) - 6);
}

bandit_stream stream_in_other_units(const bandit_stream *source, uint64_t seed) {
    cbi_random random = setup_random(seed);
    bandit_stream made = widened(source, 0);
    for (size_t j = 0; j < made.dim; j++) {
        double unit = random_unit(&random) * (j % 2 ? -1 : 1);
        double origin = 1000 * cbi_random_normal(&random);
        for (size_t round = 0; round < made.rounds; round++) {
            context_of(&made, round)[j] = unit * (origin + context_of(&made, round)[j]);
        }
    }
    made.reward_unit = random_unit(&random);
    made.reward_origin = 1000 * cbi_random_normal(&random);
    return made;
}

static void fill_normal(bandit_stream *self, size_t first_column, cbi_random *random) {
    for (size_t round = 0; round < self->rounds; round++) {
        for (size_t j = first_column; j < self->dim; j++) {
            context_of(self, round)[j] = cbi_random_normal(random);
        }
    }
}

bandit_stream stream_with_noise_columns(const bandit_stream *source, uint64_t seed) {
    cbi_random random = setup_random(seed);
    bandit_stream made = widened(source, source->dim);
    fill_normal(&made, source->dim, &random);
    return made;
}

static bandit_stream resampled(const bandit_stream *source, size_t rounds, noise_kind noise,
                               uint64_t seed) {
    cbi_random random = setup_random(seed);
    bandit_stream made = blank(rounds, source->dim, source->arms, noise);
    for (size_t round = 0; round < rounds; round++) {
        copy_round(&made, round, source, cbi_random_below(&random, source->rounds));
    }
    return made;
}

bandit_stream stream_of_clicks(const bandit_stream *source, uint64_t seed) {
    bandit_stream made = resampled(source, LONG_ROUNDS, NOISE_COIN, seed);
    for (size_t i = 0; i < made.rounds * made.arms; i++) {
        made.means[i] = made.means[i] > 0 ? 0.10 : 0.03;
    }
    return made;
}

bandit_stream stream_with_swap(const bandit_stream *source, uint64_t seed) {
    bandit_stream made = resampled(source, SWAP_ROUNDS, NOISE_NONE, seed);
    for (size_t round = made.rounds / 2; round < made.rounds; round++) {
        size_t label = stream_best_arm(&made, round);
        means_of(&made, round)[label] = 0;
        means_of(&made, round)[(label + 1) % made.arms] = 1;
    }
    return made;
}

bandit_stream stream_of_linear_rewards(const bandit_stream *source, uint64_t seed) {
    (void)source;
    cbi_random random = setup_random(seed);
    bandit_stream made = blank(LONG_ROUNDS, FORMULA_DIM, FORMULA_ARMS, NOISE_NORMAL);
    fill_normal(&made, 0, &random);
    for (size_t i = 0; i < made.arms * made.dim; i++) {
        double slope = cbi_random_normal(&random) / sqrt(FORMULA_DIM);
        for (size_t round = 0; round < made.rounds; round++) {
            means_of(&made, round)[i / made.dim] += slope * context_of(&made, round)[i % made.dim];
        }
    }
    return made;
}

bandit_stream stream_with_useless_context(const bandit_stream *source, uint64_t seed) {
    (void)source;
    cbi_random random = setup_random(seed);
    bandit_stream made = blank(LONG_ROUNDS, FORMULA_DIM, FORMULA_ARMS, NOISE_COIN);
    fill_normal(&made, 0, &random);
    for (size_t i = 0; i < made.rounds * made.arms; i++) {
        made.means[i] = 0.3 + 0.05 * (double)(i % made.arms);
    }
    return made;
}

bandit_stream stream_standardised(const bandit_stream *source) {
    bandit_stream made = widened(source, 1);
    double count = (double)made.rounds;
    for (size_t j = 0; j < made.dim; j++) {
        double mean = 0;
        double variance = 0;
        for (size_t round = 0; round < made.rounds; round++) {
            mean += context_of(&made, round)[j];
        }
        mean /= count;
        for (size_t round = 0; round < made.rounds; round++) {
            variance += pow(context_of(&made, round)[j] - mean, 2) / count;
        }
        for (size_t round = 0; round < made.rounds; round++) {
            double *value = context_of(&made, round) + j;
            *value = j == source->dim ? 1 : variance > 0 ? (*value - mean) / sqrt(variance) : 0;
        }
    }
    return made;
}

static double draw_reward(const bandit_stream *self, double mean, cbi_random *random) {
    if (self->noise == NOISE_COIN) {
        return cbi_random_uniform(random) < mean;
    }
    return self->noise == NOISE_NORMAL ? mean + cbi_random_normal(random) : mean;
}

/* Marsaglia and Tsang's method, for a shape of at least 1. */
static double draw_gamma(double shape, cbi_random *random) {
    double scale = shape - 1.0 / 3;
    for (;;) {
        double normal = cbi_random_normal(random);
        double cube = pow(1 + normal / sqrt(9 * scale), 3);
        if (cube > 0 && log(1 - cbi_random_uniform(random)) <
                            normal * normal / 2 + scale * (1 - cube + log(cube))) {
            return scale * cube;
        }
    }
}

/* Beta posteriors for coins, and normal ones that know the noise otherwise. */
static void play_thompson(const bandit_stream *self, cbi_random *random, double *rewards) {
    double *plays = g_new0(double, 3 * self->arms);
    double *sums = plays + self->arms;
    double *draws = sums + self->arms;
    for (size_t round = 0; round < self->rounds; round++) {
        for (size_t arm = 0; arm < self->arms; arm++) {
            if (self->noise == NOISE_NORMAL) {
                draws[arm] =
                    sums[arm] / (plays[arm] + 1) + cbi_random_normal(random) / sqrt(plays[arm] + 1);
            } else {
                double wins = draw_gamma(1 + sums[arm], random);
                draws[arm] = wins / (wins + draw_gamma(1 + plays[arm] - sums[arm], random));
            }
        }
        size_t arm = place_of_largest(draws, self->arms);
        rewards[round] = means_of(self, round)[arm];
        plays[arm]++;
        sums[arm] += draw_reward(self, rewards[round], random);
    }
    g_free(plays);
}

/* A clock for single calls, which the processor's own is too slow to read for. */
static double wall_time(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* `choices` and `rounds` are both NULL, or receive times. */
static void play_policy(const bandit_stream *self, const player *who, uint64_t seed,
                        cbi_random *random, double *rewards, double *choices, double *rounds) {
    cb_space *space = NULL;
    must(cb_space_create_arms(self->dim, self->arms, &space));
    cb_policy *policy =
        policy_from(who->algorithm, space, "seed=%" G_GUINT64_FORMAT " %s", seed, who->options);
    size_t slots = who->delay + 1;
    cb_decision **waiting = g_new0(cb_decision *, slots);
    for (size_t i = 0; i < slots; i++) {
        must(cb_decision_create(space, &waiting[i]));
    }
    for (size_t round = 0; round < self->rounds; round++) {
        cb_decision *decision = waiting[round % slots];
        double start = rounds ? wall_time() : 0;
        must(cb_policy_choose(policy, context_of(self, round), self->dim, decision));
        if (choices) {
            choices[round] = wall_time() - start;
        }
        rewards[round] = means_of(self, round)[cb_decision_arm(decision)];
        if (round >= who->delay) {
            size_t due = round - who->delay;
            double reward =
                self->reward_unit * (self->reward_origin + draw_reward(self, rewards[due], random));
            must(cb_policy_learn(policy, waiting[due % slots], reward));
        }
        if (rounds) {
            rounds[round] = wall_time() - start;
        }
    }
    for (size_t i = 0; i < slots; i++) {
        cb_decision_destroy(waiting[i]);
    }
    g_free(waiting);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
}

void stream_time(const bandit_stream *self, const player *who, double *choices, double *rounds) {
    g_autofree double *rewards = g_new(double, self->rounds);
    cbi_random random = cbi_random_open(1, CBI_STREAM_ENV_NOISE, 0);
    play_policy(self, who, 1, &random, rewards, choices, rounds);
}

outcome stream_play(const bandit_stream *self, const player *who, uint64_t seed, double *rewards) {
    double *own = g_new0(double, self->rounds);
    double *earned = rewards ? rewards : own;
    cbi_random random = cbi_random_open(seed, CBI_STREAM_ENV_NOISE, 0);
    double count = (double)self->rounds;
    outcome result = {0};
    double start = cpu_seconds();
    if (who->algorithm) {
        play_policy(self, who, seed, &random, earned, NULL, NULL);
    } else {
        play_thompson(self, &random, earned);
    }
    result.seconds = (cpu_seconds() - start) / count;
    for (size_t round = 0; round < self->rounds; round++) {
        result.reward += earned[round] / count;
        result.regret +=
            (means_of(self, round)[stream_best_arm(self, round)] - earned[round]) / count;
    }
    g_free(own);
    return result;
}
