#include "commands/target.h"

#include <string.h>

#include "settings.h"

static const char arm_prefix[] = "arm=";

static bool is_algorithm(const char *name) {
    size_t index = 0;
    while (cb_algorithm_name(index) && strcmp(cb_algorithm_name(index), name) != 0) {
        index++;
    }
    return cb_algorithm_name(index) != NULL;
}

static target_kind kind_named(const char *name, cb_target play) {
    if (play == CB_TARGET_LEARNING && is_algorithm(name)) {
        return TARGET_NEW_POLICY;
    }
    if (is_random(name)) {
        return TARGET_UNIFORM;
    }
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR)) {
        return TARGET_MODEL;
    }
    if (strcmp(name, "baseline") == 0 || strcmp(name, "logger") == 0) {
        return *name == 'b' ? TARGET_BASELINE : TARGET_LOGGER;
    }
    return g_str_has_prefix(name, arm_prefix) ? TARGET_ARM : TARGET_MODEL;
}

target target_named(const char *name, cb_target play, double smoothing) {
    target self = {name, kind_named(name, play), play, .smoothing = smoothing};
    if (self.kind == TARGET_MODEL) {
        self.own = model_load(name);
    }
    return self;
}

void target_free(target *self) {
    model_free(&self->own);
    cb_evaluation_destroy(self->evaluation);
    g_free(self->description);
}

/* Of prices, only those from a ladder have an arm. */
static bool has_ladders(const cb_log *rounds, const cb_space *space) {
    cb_decision *decision = NULL;
    must(cb_decision_create(space, &decision));
    bool has =
        cb_log_round(rounds, 0, decision, NULL) == CB_OK && cb_decision_arm(decision) != SIZE_MAX;
    cb_decision_destroy(decision);
    return has;
}

static cb_status judge_policy(target *self, const cb_log *rounds) {
    const cb_policy *policy = self->own.policy;
    const cb_space *space = cb_policy_space(policy);
    if (self->play == CB_TARGET_GREEDY && space_is_continuous(space) &&
        !has_ladders(rounds, space)) {
        self->description = g_strdup_printf("%s, by its best guess spread %g to either side",
                                            self->name, self->smoothing * cb_space_scale(space)[0]);
        return cb_evaluate_smoothed(rounds, policy, self->smoothing, &self->evaluation);
    }
    cb_status status = cb_evaluate_policy(rounds, policy, self->play, &self->evaluation);
    size_t learned = cb_evaluation_rounds_learned(self->evaluation);
    self->description =
        self->play == CB_TARGET_LEARNING
            ? g_strdup_printf("%s, as it learns in %zu round%s of its own", self->name, learned,
                              plural(learned))
            : g_strdup_printf("%s, %s", self->name,
                              self->play == CB_TARGET_EXPLORING ? "as it explores"
                                                                : "by its best guess");
    return status;
}

static cb_status judge_arm(target *self, const cb_log *rounds, const cb_space *space,
                           const action_set *actions) {
    const char *label = self->name + strlen(arm_prefix);
    size_t arm = actions->labels ? actions_find(actions, label) : SIZE_MAX;
    if (arm == SIZE_MAX) {
        die("the log has no arm \"%.60s\"", label);
    }
    self->description = g_strdup_printf("always playing %s", label);
    return cb_evaluate_arm(rounds, space, arm, &self->evaluation);
}

cb_status target_judge(target *self, const cb_log *rounds, const cb_space *space,
                       const action_set *actions) {
    switch (self->kind) {
    case TARGET_UNIFORM:
        self->description = g_strdup("uniform play over those actions");
        return cb_evaluate_uniform(rounds, space, &self->evaluation);
    case TARGET_BASELINE:
        self->description = g_strdup("today's rule, by the log's baselines");
        return cb_evaluate_baseline(rounds, space, &self->evaluation);
    case TARGET_LOGGER:
        self->description = g_strdup("the policy that wrote the log");
        return cb_evaluate_logger(rounds, &self->evaluation);
    case TARGET_ARM:
        return judge_arm(self, rounds, space, actions);
    default:
        return judge_policy(self, rounds);
    }
}
