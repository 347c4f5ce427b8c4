/* A policy at play on a small problem: contexts are uniform on [0, 1), and the reward falls with
 * the squared distance between the action and the first column. Unrelated arms stand at the
 * centres of the quarters of [0, 1], over and over. At a price that is the quantity sold. */
#ifndef TESTS_SUPPORT_PLAYER_H
#define TESTS_SUPPORT_PLAYER_H

#include "support/oracle.h"

typedef struct player {
    cb_policy *policy;
    cb_decision *decision;
    cbi_random random;
    size_t context_dim;
    double context[ORACLE_MAX_DIM];
} player;

/* Takes the policy over. Players with the same seed meet the same contexts and noise. */
player make_player(cb_policy *policy, uint64_t seed);
player clone_player(const player *original);
void player_free(player *self);

void player_draw_context(player *self);
void player_choose(player *self); /* at a new context */

/* Describes a new context with an arm or an action drawn at random. */
void player_pick(player *self);

/* For the round in any decision, with noise. */
double player_reward(player *self, const cb_decision *decision);

/* Learns the round in the player's decision, and returns its reward. */
double player_learn(player *self);

/* Returns the mean reward. */
double player_play(player *self, size_t rounds);

/* Plays, and appends each round to `rounds`. */
void player_record(player *self, size_t count, const oracle_settings *settings,
                   oracle_points *rounds);

/* Both make the same decisions to the bit, and then save the same bytes. */
void assert_same_play(player *left, player *right, size_t rounds);

/* At random rounds, means and widths are the fit's, which this frees. */
void assert_follows_fit(player *self, oracle_fit *fit, double tolerance);

typedef struct saved_bytes {
    unsigned char *at;
    size_t size;
} saved_bytes;

/* The caller frees `at`. */
saved_bytes save_policy(const cb_policy *policy);
saved_bytes save_decision(const cb_decision *decision);

/* Frees `actual`. */
#define assert_same_bytes(actual, expected)                                                        \
    check_same_bytes((actual), (expected), __FILE__, __LINE__)

void check_same_bytes(saved_bytes actual, saved_bytes expected, const char *file, int line);

#endif
