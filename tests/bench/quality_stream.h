/* Streams of rounds held in memory, made from a table or from a formula, and ways to play them. */
#ifndef BENCH_QUALITY_STREAM_H
#define BENCH_QUALITY_STREAM_H

#include <cbandit.h>

typedef enum noise_kind { NOISE_NONE, NOISE_COIN, NOISE_NORMAL } noise_kind;

typedef struct bandit_stream {
    size_t rounds, dim, arms;
    double *contexts; /* rounds x dim */
    double *means;    /* rounds x arms */
    noise_kind noise;
    double reward_unit, reward_origin; /* in which a policy hears of rewards */
} bandit_stream;

/* Dies unless the table has labels. */
bandit_stream stream_read(const char *path);
void stream_free(bandit_stream *self);

/* The arm with the highest mean. */
size_t stream_best_arm(const bandit_stream *self, size_t round);

/* Each makes a new stream from a table's. */
typedef bandit_stream (*stream_maker)(const bandit_stream *source, uint64_t seed);
bandit_stream stream_as_given(const bandit_stream *source, uint64_t seed);
bandit_stream stream_shuffled(const bandit_stream *source, uint64_t seed);
bandit_stream stream_in_other_units(const bandit_stream *source, uint64_t seed);
bandit_stream stream_with_noise_columns(const bandit_stream *source,
                                        uint64_t seed); /* as many again */
bandit_stream stream_of_clicks(const bandit_stream *source, uint64_t seed);

/* Rows drawn at random; after half of them each label passes to the next arm. */
enum { SWAP_ROUNDS = 12000 };
bandit_stream stream_with_swap(const bandit_stream *source, uint64_t seed);

/* These ignore the table. */
bandit_stream stream_of_linear_rewards(const bandit_stream *source, uint64_t seed);
bandit_stream stream_with_useless_context(const bandit_stream *source, uint64_t seed);

/* Columns of mean 0 and variance 1 over the whole stream, and a last one of ones. */
bandit_stream stream_standardised(const bandit_stream *source);

typedef struct player {
    const char *algorithm; /* NULL for Thompson sampling that ignores the context */
    const char *options;
    size_t delay; /* rounds by which rewards are late */
} player;

/* Means a round, without noise. Time is the CPU's. */
typedef struct outcome {
    double reward, regret, seconds;
} outcome;

/* `rewards` is NULL, or receives the mean reward of each round's choice. */
outcome stream_play(const bandit_stream *self, const player *who, uint64_t seed, double *rewards);

/* Plays a policy, and writes the seconds on the wall of each choice, and of each whole round. */
void stream_time(const bandit_stream *self, const player *who, double *choices, double *rounds);

#endif
