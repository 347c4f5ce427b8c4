/* A table played as a bandit. With labels, the reward is 1 for the row's label and otherwise 0.
 * With a numeric target, the action lies in the target's range, in its own units, and the reward
 * is -|action - target| / range. With a column of outcomes for each action, it is that column's.
 *
 *     dataset *data = dataset_open("digits.csv", NULL);
 *     cb_policy *policy = policy_from("auto", data->space, "seed=1");
 *     score result = play_game(policy, &(game){.table = &data->rounds});
 */
#ifndef CBANDIT_TOOL_DATASET_H
#define CBANDIT_TOOL_DATASET_H

#include "encoding/actions.h"
#include "encoding/encoding.h"
#include "support/game.h"

typedef struct dataset_rules {
    table_rules table;
    const char *target;  /* NULL for the column named label or target, or else the last */
    const char *actions; /* "discrete", "continuous", or NULL to decide from the cells */
    const char *range;   /* of a continuous action, as "LOW:HIGH"; NULL for the targets' own */
    word_list outcomes;  /* in place of a target: names of columns, or patterns with * and ? */
    goal_flags aim;      /* of those */
} dataset_rules;

typedef struct dataset {
    size_t row_count, context_dim;
    GArray *answers; /* of size_t: the column of the target, or those of the outcomes */
    cb_space *space;
    double *targets;  /* each row's arm, or its number; with outcomes, its best arm */
    double *outcomes; /* rows x arms, as rewards; NULL if there is a target */
    action_set actions;
    encoding columns;
    coded_rows rows;
    table *source;
    game_table rounds;
} dataset;

/* Dies on failure. The rules may be NULL. */
dataset *dataset_open(const char *path, const dataset_rules *rules);

/* Takes over the table, even when it fails and returns NULL. */
dataset *dataset_create(table *source, const dataset_rules *rules, failure *why);
void dataset_destroy(dataset *data);

void dataset_context(const dataset *data, size_t row, double *context);
double dataset_reward(const dataset *data, size_t row, const cb_decision *decision);

/* The expected reward of uniform play, and that of the best fixed action, which *action
 * receives as an arm or a number. */
double dataset_random_reward(const dataset *data);
double dataset_fixed_reward(const dataset *data, double *action);

/* In outcomes.c. The first fills the answers, the actions, the outcomes and the targets. The second
 * notes that a target which was only guessed may be one outcome among several. */
bool outcomes_fit(dataset *data, const dataset_rules *rules, failure *why);
void outcomes_suggest(table *source, size_t target);

#endif
