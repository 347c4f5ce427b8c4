/* Today's rule for trust. If the first round that it learns has a baseline, each baseline is the
 * start of its round. Otherwise its centres already count from the space's start, and stay so.
 *
 * It has no model of the reward, so the guard compares two running means: of the rounds that were
 * left to the rule, and of the rest. The share is the same in every context, so that is fair. */
#include "gradient/trust.h"
#include "stream/replay.h"

/* Each mean is over at most so many rounds. */
static const double MEAN_ROUNDS = 200;

/* The rule keeps at least this share of play, or its mean would go stale. */
static const double LEAST_RULE_SHARE = 0.02;

double cbi_trust_rule_share(const cbi_predictor *predictor) {
    const cbi_trust_rule *rule = &((const cbi_trust *)predictor->state)->rule;
    const cbi_guard *guard = &rule->guard;
    double safety = cbi_option_real(predictor->options, CBI_OPT_SAFETY);
    double deviation = sqrt(guard->noise / cbi_clamp(guard->kept, 1, MEAN_ROUNDS) +
                            guard->noise / cbi_clamp(guard->left, 1, MEAN_ROUNDS));
    double chance =
        cbi_guard_chance(guard, safety, rule->kept_reward - rule->left_reward, deviation);
    return safety < 1 ? fmax(1 - chance, LEAST_RULE_SHARE) : 0;
}

/* Until play has left the rule, it is expected to earn the same. */
static void add_round(cbi_trust_rule *rule, double safety, double reward, bool kept_rule) {
    cbi_guard *guard = &rule->guard;
    double *mean = kept_rule ? &rule->kept_reward : &rule->left_reward;
    if (guard->kept + guard->left == 0) {
        rule->kept_reward = rule->left_reward = reward;
    }
    cbi_guard_add(guard, safety, (cbi_guarded_round){reward, *mean, rule->kept_reward, kept_rule});
    *mean += (reward - *mean) / fmin(kept_rule ? guard->kept : guard->left, MEAN_ROUNDS);
    rule->left_reward = guard->left > 0 ? rule->left_reward : rule->kept_reward;
}

/* A holdout, or a host, plays the baseline itself and leaves no trace. */
uint64_t cbi_trust_meet_rule(const cbi_predictor *predictor, const cbi_feedback *feedback) {
    cbi_trust_rule *rule = &((cbi_trust *)predictor->state)->rule;
    const cbi_shape *shape = &predictor->space->shape;
    const cbi_round *round = feedback->round;
    const double *baseline = cbi_baseline_action(round->baseline);
    double safety = cbi_option_real(predictor->options, CBI_OPT_SAFETY);
    uint64_t word = round->trace_kind == CBI_TRACE_TRUST ? round->trace[0] : CBI_TRUST_LOGGED;
    uint64_t key = word % CBI_TRUST_FROM_RULE;
    if (predictor->rounds == 0) {
        rule->is_origin = baseline || word >= CBI_TRUST_FROM_RULE;
    }
    if (baseline && key == CBI_TRUST_LOGGED &&
        memcmp(baseline, feedback->context + shape->context_dim,
               shape->action_dim * sizeof *baseline) == 0) {
        key = CBI_TRUST_AT_RULE;
    }
    if (baseline && safety < 1) {
        add_round(rule, safety, feedback->reward, key == CBI_TRUST_AT_RULE);
    }
    return key;
}

/* The action and its centre are moved as if the baseline had been the start, so that a merge takes
 * the same step from them. */
void cbi_trust_keep_round(const cbi_predictor *predictor, const cbi_feedback *feedback,
                          uint64_t key, double *point) {
    const cbi_trust *trust = predictor->state;
    const cb_space *box = predictor->space;
    const double *origin = cbi_trust_origin(predictor, feedback->round->baseline);
    size_t sides = box->shape.action_dim, length = cbi_round_length(&box->shape);
    double *action = point + box->shape.context_dim;
    cbi_copy(point, feedback->context, length);
    for (size_t i = 0; origin != box->start && i < 2 * sides; i++) {
        action[i] = cbi_clamp(action[i] - origin[i % sides] + box->start[i % sides],
                              -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    }
    cbi_round kept = *feedback->round;
    kept.trace_kind = CBI_TRACE_TRUST;
    kept.trace[0] = key + (trust->rule.is_origin ? CBI_TRUST_FROM_RULE : 0);
    cbi_replay_keep_trace(kept.trace[0] > 0 ? &kept : feedback->round, point + length);
}

void cbi_trust_rule_transfer(cbi_archive *archive, cbi_trust_rule *rule) {
    const double most = 2 * CB_MAX_MAGNITUDE;
    cbi_section section;
    if ((archive->reading || rule->is_origin || rule->guard.kept + rule->guard.left > 0) &&
        cbi_section_open(archive, "rule", &section)) {
        cbi_archive_flag(archive, &rule->is_origin);
        cbi_guard_transfer(archive, &rule->guard);
        cbi_archive_real(archive, &rule->kept_reward, -most, most, "mean of rewards");
        cbi_archive_real(archive, &rule->left_reward, -most, most, "mean of rewards");
        cbi_section_close(archive, section);
    }
}
