#include "support/game.h"

#include <math.h>
#include <string.h>

#include "support/handles.h"

/* Rounds are played in blocks, so that drawing contexts and reporting stay off the clock, and the
 * clock itself, which costs as much as a fast round, is seldom read. */
enum { BLOCK = 128, DEFAULT_MARKS = 100, CURVE_COUNT = 6 };

typedef struct match {
    const game *rules;
    cb_policy *policy;
    const cb_space *space;
    GRand *random; /* plays where there is no policy */
    cb_decision *decision;
    size_t context_dim, action_dim, rounds, played;
    size_t *order;             /* of a table's rows, or NULL */
    double *contexts;          /* BLOCK x context_dim */
    double *actions;           /* BLOCK x action_dim */
    cb_record *records[BLOCK]; /* in place of the contexts */
    double best[BLOCK], mean[BLOCK];
    played_round block[BLOCK];
    double reward, regret, best_reward, seconds;
} match;

static GRand *generator(uint64_t seed, guint32 stream) {
    const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32), stream};
    return g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
}

static size_t *shuffled_rows(size_t count, uint64_t seed) {
    g_autoptr(GRand) random = generator(seed, 0);
    size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)g_rand_int_range(random, 0, (gint32)i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

static void deal(match *self, size_t count) {
    const game *rules = self->rules;
    for (size_t i = 0; i < count; i++) {
        double *context = self->contexts ? self->contexts + i * self->context_dim : NULL;
        self->block[i].context = context;
        size_t row = self->order ? self->order[self->played + i] : self->played + i;
        self->block[i].row = row;
        if (rules->env) {
            must(cb_env_next_context(rules->env, context, self->context_dim));
            must(cb_env_best_reward(rules->env, context, self->context_dim, &self->best[i]));
            continue;
        }
        if (context) {
            rules->table->context(rules->table->owner, row, context);
        } else {
            rules->table->record(rules->table->owner, row, self->records[i]);
        }
        self->best[i] = rules->table->best_reward(rules->table->owner, row);
    }
}

static cb_status choose_uniformly(match *self, const double *context, double *action) {
    cb_decision *decision = self->decision;
    if (!space_is_continuous(self->space)) {
        size_t arms = cb_space_arm_count(self->space);
        size_t arm = (size_t)g_rand_int_range(self->random, 0, (gint32)arms);
        must(cb_decision_set_arm(decision, context, self->context_dim, arm));
        return cb_decision_set_probability(decision, 1 / (double)arms, CB_PROBABILITY_EXACT);
    }
    size_t action_dim = cb_space_action_dim(self->space);
    double density = 1;
    for (size_t i = 0; i < action_dim; i++) {
        double low = cb_space_lower(self->space)[i];
        double high = cb_space_upper(self->space)[i];
        action[i] = fmin(low + (high - low) * g_rand_double(self->random), high);
        density /= high - low;
    }
    must(cb_decision_set_action(decision, context, self->context_dim, action, action_dim));
    return cb_decision_set_probability(decision, density, CB_PROBABILITY_DENSITY);
}

static cb_status play_round(match *self, size_t i) {
    const game *rules = self->rules;
    played_round *round = &self->block[i];
    const double *context = round->context;
    double *action = self->actions + i * self->action_dim;
    if (!context) {
        must(cb_decision_offer_context(self->decision, self->records[i]));
    }
    cb_status status =
        self->policy ? cb_policy_choose(self->policy, context, self->context_dim, self->decision)
                     : choose_uniformly(self, context, action);
    if (status != CB_OK) {
        return status;
    }
    const double *chosen = cb_decision_action(self->decision);
    round->arm = cb_decision_arm(self->decision);
    round->action = chosen ? memcpy(action, chosen, self->action_dim * sizeof *action) : NULL;
    round->probability = cb_decision_probability(self->decision);
    round->probability_kind = cb_decision_probability_kind(self->decision);
    if (rules->env) {
        must(cb_env_reward(rules->env, self->decision, &round->reward));
        must(cb_env_mean_reward(rules->env, self->decision, &self->mean[i]));
    } else {
        round->reward = rules->table->reward(rules->table->owner, round->row, self->decision);
        self->mean[i] = round->reward;
    }
    return self->policy ? cb_policy_learn(self->policy, self->decision, round->reward) : CB_OK;
}

static cb_status play_until(match *self, size_t end) {
    const game *rules = self->rules;
    while (self->played < end) {
        size_t count = MIN(BLOCK, end - self->played);
        deal(self, count);
        double start = cpu_seconds();
        for (size_t i = 0; i < count; i++) {
            cb_status status = play_round(self, i);
            if (status != CB_OK) {
                return status;
            }
        }
        self->seconds += cpu_seconds() - start;
        for (size_t i = 0; i < count; i++) {
            self->reward += self->block[i].reward;
            self->best_reward += self->best[i];
            self->regret += self->best[i] - self->mean[i];
            if (rules->on_round) {
                rules->on_round(rules->user, &self->block[i]);
            }
        }
        self->played += count;
        if (rules->label) {
            progress(rules->label, self->played, self->rounds);
        }
    }
    return CB_OK;
}

/* The marks rise strictly and end at the last round. The other curves start as NaN. */
static score blank_score(const game *rules, size_t rounds) {
    size_t count = MIN(rules->marks ? rules->marks : DEFAULT_MARKS, rounds);
    double *curves = g_new(double, CURVE_COUNT *count);
    for (size_t i = 0; i < CURVE_COUNT * count; i++) {
        curves[i] = NAN;
    }
    double previous = 0;
    for (size_t mark = 0; mark < count; mark++) {
        double share = (double)(mark + 1) / (double)count;
        double ideal = rules->log_marks ? pow((double)rounds, share) : share * (double)rounds;
        previous = fmax(round(ideal), previous + 1);
        curves[mark] = previous;
    }
    return (score){.mean_reward = NAN,
                   .mean_best = NAN,
                   .total_regret = NAN,
                   .total_seconds = NAN,
                   .count = count,
                   .round = curves,
                   .reward = curves + count,
                   .regret = curves + 2 * count,
                   .seconds = curves + 3 * count,
                   .dictionary = curves + 4 * count,
                   .memory = curves + 5 * count};
}

static cb_status play_marks(match *self, score *result) {
    for (size_t mark = 0; mark < result->count; mark++) {
        cb_status status = play_until(self, (size_t)result->round[mark]);
        if (status != CB_OK) {
            return status;
        }
        result->reward[mark] = self->reward / (double)self->played;
        result->regret[mark] = self->regret;
        result->seconds[mark] = self->seconds;
        result->dictionary[mark] = (double)cb_policy_dictionary_size(self->policy);
        result->memory[mark] = (double)cb_policy_memory(self->policy);
        if (self->rules->on_mark) {
            self->rules->on_mark(self->rules->user, self->policy, mark);
        }
    }
    result->mean_reward = self->reward / (double)self->played;
    result->mean_best = self->best_reward / (double)self->played;
    result->total_regret = self->regret;
    result->total_seconds = self->seconds;
    return CB_OK;
}

cb_status try_game(cb_policy *policy, const game *rules, score *result) {
    const cb_space *own = rules->env ? cb_env_space(rules->env) : rules->table->space;
    const cb_space *space = policy ? cb_policy_space(policy) : own;
    match self = {.rules = rules,
                  .policy = policy,
                  .space = space,
                  .context_dim = cb_space_context_dim(space),
                  .action_dim = cb_space_action_dim(space),
                  .rounds = rules->rounds};
    if (!rules->env) {
        size_t rows = rules->table->row_count;
        self.rounds = rules->rounds ? MIN(rules->rounds, rows) : rows;
        self.order = rules->shuffle_seed ? shuffled_rows(rows, rules->shuffle_seed) : NULL;
    }
    if (self.rounds == 0) {
        die("a game needs at least one round");
    }
    bool records = self.context_dim == CB_RECORD;
    self.contexts = records ? NULL : g_new(double, BLOCK *self.context_dim + 1);
    for (size_t i = 0; records && i < BLOCK; i++) {
        must(cb_record_create(&self.records[i]));
    }
    self.random = generator(rules->random_seed, 1);
    self.actions = g_new(double, BLOCK *self.action_dim + 1);
    must(cb_decision_create(space, &self.decision));
    *result = blank_score(rules, self.rounds);
    cb_status status = play_marks(&self, result);
    cb_decision_destroy(self.decision);
    g_free(self.contexts);
    g_free(self.order);
    g_free(self.actions);
    for (size_t i = 0; i < BLOCK; i++) {
        cb_record_destroy(self.records[i]);
    }
    g_rand_free(self.random);
    return status;
}

score play_game(cb_policy *policy, const game *rules) {
    score result;
    must(try_game(policy, rules, &result));
    return result;
}

void score_free(score *result) {
    g_free(result->round);
    *result = (score){0};
}
