/* Short words for playing a stream of rounds on arms, and the task that most streams are made of.
 */
#ifndef TESTS_SUPPORT_STREAM_H
#define TESTS_SUPPORT_STREAM_H

#include "support/player.h"

enum { COLUMNS = 3, ARMS = 3 };

/* Arm floor(3 x) pays, for a first column x. The fields say how the host sees the task. */
typedef struct task {
    double column_unit, reward_unit;
    double spread;  /* of all columns around 0.5 */
    bool is_asleep; /* the first column is 0 */
} task;

static const task plain = {1, 1, 1, false};

static inline player start(const char *algorithm, size_t columns, size_t arms,
                           const char *options) {
    note_case("%s %s", algorithm, options);
    return make_player(make_policy(algorithm, make_arms(columns, arms), "%s", options), 1);
}

static inline size_t choose(player *self) {
    assert_ok(cb_policy_choose(self->policy, self->context, self->context_dim, self->decision));
    return cb_decision_arm(self->decision);
}

static inline void learn(player *self, double reward) {
    assert_ok(cb_policy_learn(self->policy, self->decision, reward));
}

static inline double predict(player *self, size_t arm) {
    double mean = NAN;
    assert_ok(cb_decision_set_arm(self->decision, self->context, self->context_dim, arm));
    assert_ok(cb_policy_predict(self->policy, self->decision, &mean, NULL));
    return mean;
}

static inline bool happens(player *self, double chance) {
    return cbi_random_uniform(&self->random) < chance;
}

/* Returns the share of best arms in the last 200 rounds. */
static inline double play(player *self, task form, size_t rounds) {
    double share = 0;
    for (size_t round = 0; round < rounds; round++) {
        player_draw_context(self);
        self->context[0] *= !form.is_asleep;
        size_t best = (size_t)(ARMS * (0.5 + form.spread * (self->context[0] - 0.5)));
        for (size_t j = 0; j < COLUMNS; j++) {
            self->context[j] = form.column_unit * (0.5 + form.spread * (self->context[j] - 0.5));
        }
        bool won = choose(self) == best;
        learn(self, won * form.reward_unit);
        share += round + 200 >= rounds && won ? 1 / 200.0 : 0;
    }
    return share;
}

#endif
