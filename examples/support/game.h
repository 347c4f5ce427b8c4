/* The one loop that plays a policy on a table or an environment.
 *
 *     cb_env *env = env_from("chessboard", "seed=%d", seed);
 *     cb_policy *policy = policy_from("ekucb", cb_env_space(env), "seed=%d", seed);
 *     score result = play_game(policy, &(game){.env = env, .rounds = 1000});
 *     printf("%g\n", result.total_regret);
 *     score_free(&result);
 */
#ifndef SUPPORT_GAME_H
#define SUPPORT_GAME_H

#include <stdbool.h>

#include <cbandit.h>

/* Rows to play, one a round. Each function is handed `owner`. */
typedef struct game_table {
    const cb_space *space;
    size_t row_count;
    const void *owner;
    void (*context)(const void *owner, size_t row, double *context);
    void (*record)(const void *owner, size_t row, cb_record *record); /* where contexts are those */
    double (*reward)(const void *owner, size_t row, const cb_decision *decision);
    double (*best_reward)(const void *owner, size_t row);
} game_table;

typedef struct played_round {
    size_t row; /* of a table */
    size_t arm;
    const double *context; /* NULL for a record */
    const double *action;  /* its coordinates, or NULL */
    double probability;
    cb_probability_kind probability_kind;
    double reward;
} played_round;

typedef struct game {
    cb_env *env; /* one of these two */
    const game_table *table;
    size_t rounds;         /* on a table at most its rows, and 0 for all of them */
    uint64_t shuffle_seed; /* 0 plays a table in the order of its file */
    uint64_t random_seed;  /* of uniform play */
    size_t marks;          /* points of the curves; 0 for 100. Never more than the rounds */
    bool log_marks;        /* space them evenly on a logarithmic axis */
    const char *label;     /* of the progress line; NULL for none */

    /* Each may be NULL, and neither is timed. on_mark is the place to measure a test loss. */
    void (*on_round)(void *user, const played_round *round);
    void (*on_mark)(void *user, const cb_policy *policy, size_t mark);
    void *user;
} game;

/* Regret is measured without noise, against the best action of each round.
 * Time is the CPU's, for choosing, looking up the reward and learning. */
typedef struct score {
    double mean_reward, total_regret, total_seconds;
    double mean_best;   /* the reward that regret is measured from */
    size_t count;       /* marks in each curve below; the last is the last round */
    double *round;      /* rounds played so far */
    double *reward;     /* their mean reward */
    double *regret;     /* their summed regret */
    double *seconds;    /* their summed time */
    double *dictionary; /* atoms */
    double *memory;     /* bytes */
} score;

/* Dies if the policy refuses a round. A NULL policy plays uniformly at random. */
score play_game(cb_policy *policy, const game *rules);

/* For a policy that may fail, as bgd does when it diverges: the curves are then NaN from the round
 * that was refused, as are the totals, and cb_last_error says why. */
cb_status try_game(cb_policy *policy, const game *rules, score *result);

void score_free(score *result);

#endif
