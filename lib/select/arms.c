#include "select/arms.h"

#include "select/constants.h"
#include "select/rules.h"

/* One choice. A candidate's bound is its score plus beta * deviation + unknown * variance. */
typedef struct choice {
    cbi_arm_rule rule;
    cbi_request *request;
    const cbi_view *view;
    double *scores;
    size_t leader; /* by score */
    double beta, new_arm_beta, unknown;
} choice;

double cbi_arm_rule_beta(cbi_arm_rule rule) {
    double noisy = rule.model->noise_share * rule.model->noise_share;
    double sure = rule.model->likelihood.kind == CBI_BERNOULLI ? CBI_LOGIT_BETA : CBI_GAUSSIAN_BETA;
    double beta = sure * (1 - noisy) + CBI_NOISY_BETA * noisy * sqrt(log((double)rule.rounds + 2));
    /* Draws never lock in, but must be wide enough to differ. */
    if (cbi_option_integer(rule.options, CBI_OPT_EXPLORE) == CBI_EXPLORE_THOMPSON) {
        beta = cbi_clamp(beta, CBI_SURE_BETA, 1);
    }
    return cbi_option_real_or(rule.options, CBI_OPT_BETA, beta);
}

static const cbi_output *output_of(const choice *self, size_t candidate) {
    size_t arm = cbi_offer_arm(&self->request->offer, candidate);
    return &self->rule.model->terms[CBI_DIFFERENCES].outputs[arm];
}

static double variance_of(const choice *self, size_t candidate, cbi_arena arena) {
    return cbi_hierarchy_variance(self->rule.model, self->view, CBI_DIFFERENCES,
                                  cbi_offer_arm(&self->request->offer, candidate), arena);
}

static double bound_of(const choice *self, size_t candidate, double variance) {
    double youth = 1 / (1 + output_of(self, candidate)->experience / CBI_NEW_ARM_EXPERIENCE);
    return self->scores[candidate] + (self->beta + self->new_arm_beta * youth) * sqrt(variance) +
           self->unknown * variance;
}

/* The scores become bounds. One that could not pass the best so far, even with the prior's
 * variance, needs no variance of its own; and the leader needs none unless another passes its
 * score. */
static void raise_to_bounds(const choice *self, double prior, cbi_arena arena) {
    double best = self->scores[self->leader], of_empty = -1;
    bool leader_is_exact = false;
    for (size_t i = 0; i < self->request->offer.count; i++) {
        if (i == self->leader || bound_of(self, i, prior) < best) {
            continue;
        }
        bool is_empty = cbi_output_is_empty(output_of(self, i));
        double variance = is_empty && of_empty >= 0 ? of_empty : variance_of(self, i, arena);
        of_empty = is_empty ? variance : of_empty;
        self->scores[i] = bound_of(self, i, fmin(variance, prior));
        if (self->scores[i] >= best && !leader_is_exact) {
            best = self->scores[self->leader] =
                bound_of(self, self->leader, fmin(variance_of(self, self->leader, arena), prior));
            leader_is_exact = true;
        }
        best = fmax(best, self->scores[i]);
    }
}

/* An arm with no rounds is the last resort. */
static void lower_to_bounds(const choice *self, cbi_arena arena) {
    size_t count = self->request->offer.count;
    double best = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        size_t i = (self->leader + k) % count;
        if (cbi_output_is_empty(output_of(self, i))) {
            self->scores[i] = -1e300;
        } else if (self->scores[i] >= best) {
            double variance = variance_of(self, i, arena);
            self->scores[i] -= CBI_EXPLOIT_BETA * sqrt(variance) + self->unknown * variance;
        }
        best = fmax(best, self->scores[i]);
    }
}

static cb_status answer_with_best(const choice *self, const cbi_play_counts *forced) {
    cbi_request *request = self->request;
    double best = -INFINITY;
    size_t ties = 0, count = request->offer.count;
    for (size_t i = 0; i < count; i++) {
        ties = self->scores[i] > best ? 1 : ties + (self->scores[i] == best);
        best = self->scores[i] > best ? self->scores[i] : best;
    }
    if (!isfinite(best) || ties == 0) {
        return cbi_fail_without_scores();
    }
    cbi_forcing forcing = cbi_forcing_of(forced, &request->offer);
    if (!cbi_forces(&forcing, request->random, &request->candidate)) {
        size_t left = ties > 1 ? cbi_random_below(&request->random, ties) : 0;
        for (request->candidate = 0; self->scores[request->candidate] != best || left-- > 0;) {
            request->candidate++;
        }
    } else if (self->scores[request->candidate] != best) {
        cbi_note_trial(&forcing, &request->round);
    }
    double each = 1 / (double)ties;
    for (size_t i = 0; request->distribution && i < count; i++) {
        request->distribution[i] =
            cbi_forced_chance(&forcing, i, self->scores[i] == best ? each : 0);
    }
    each = self->scores[request->candidate] == best ? each : 0;
    request->round.probability =
        request->explore ? cbi_forced_chance(&forcing, request->candidate, each) : 1;
    request->round.probability_kind = CB_PROBABILITY_EXACT;
    return CB_OK;
}

static cb_status choose_by_bound(choice *self, cbi_arena arena) {
    const cbi_hierarchy *model = self->rule.model;
    const cbi_term *term = &model->terms[CBI_DIFFERENCES];
    double prior =
        model->inflation * cbi_term_prior_bound(term, self->view->features[CBI_DIFFERENCES]);
    bool forces = cbi_arm_rule_forces(self->rule.options);
    bool bernoulli = model->likelihood.kind == CBI_BERNOULLI;
    self->unknown =
        !bernoulli && (forces || !self->request->explore) ? CBI_UNKNOWN_BONUS / sqrt(prior) : 0;
    if (!self->request->explore) {
        lower_to_bounds(self, arena);
        return answer_with_best(self, NULL);
    }
    if (forces) {
        double failure = bernoulli ? cbi_bernoulli_chance(-self->scores[self->leader]) : 1;
        self->new_arm_beta = CBI_NEW_ARM_BETA * sqrt(sqrt(failure));
        if (bernoulli && failure > 0.5) {
            self->beta +=
                CBI_FAILURE_BETA * pow(failure, CBI_FAILURE_POWER) * (1 - model->noise_share);
        }
    }
    raise_to_bounds(self, prior, arena);
    return answer_with_best(self, forces ? self->rule.counts : NULL);
}

static cb_status choose_by_thompson(const choice *self, cbi_arena arena) {
    size_t count = self->request->offer.count;
    double *deviations = cbi_arena_take(&arena, count);
    for (size_t i = 0; i < cbi_padded(count); i++) {
        deviations[i] = i < count ? self->beta * sqrt(variance_of(self, i, arena)) : 0;
    }
    size_t draws = (size_t)cbi_option_integer(self->rule.options, CBI_OPT_DRAWS);
    return cbi_answer_by_thompson(self->scores, deviations, draws, cbi_arena_take(&arena, count),
                                  self->request);
}

/* Gaps count in the unit of the rewards. */
static cb_status choose_by_squarecb(const choice *self, cbi_arena arena) {
    for (size_t i = 0; i < self->request->offer.count; i++) {
        self->scores[i] = cbi_likelihood_mean(&self->rule.model->likelihood, self->scores[i]);
    }
    double greed = cbi_option_real(self->rule.options, CBI_OPT_SQUARECB_SCALE) *
                   sqrt((double)self->rule.rounds + 1);
    return cbi_answer_by_gaps(self->scores, greed,
                              cbi_arena_take(&arena, self->request->offer.count), self->request);
}

cb_status cbi_choose_arm(cbi_arm_rule rule, cbi_request *request) {
    size_t count = request->offer.count;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(request->scratch,
                           cbi_values_for(1, sizeof(cbi_view)) +
                               cbi_hierarchy_workspace(rule.model) + 3 * cbi_padded(count),
                           &arena));
    cbi_view *view = cbi_arena_take_items(&arena, 1, sizeof *view);
    *view = cbi_hierarchy_view(rule.model, request->context, &arena);
    choice self = {rule, request, view, cbi_arena_take(&arena, count),
                   .beta = cbi_arm_rule_beta(rule)};
    for (size_t i = 0; i < count; i++) {
        self.scores[i] = cbi_hierarchy_score(rule.model, view, cbi_offer_arm(&request->offer, i));
        self.leader = self.scores[i] > self.scores[self.leader] ? i : self.leader;
    }
    request->cached = true;
    uint64_t explore =
        request->explore ? cbi_option_integer(rule.options, CBI_OPT_EXPLORE) : CBI_EXPLORE_UCB;
    return explore == CBI_EXPLORE_THOMPSON   ? choose_by_thompson(&self, arena)
           : explore == CBI_EXPLORE_SQUARECB ? choose_by_squarecb(&self, arena)
                                             : choose_by_bound(&self, arena);
}
