/* The trainer of hkucb. A refit builds a whole new model beside the old, so a failed one changes
 * nothing. */
#include <stdlib.h>

#include "algorithms/ucb/hkucb.h"
#include "select/arms.h"
#include "tune/hierarchy_fit.h"
#include "tune/pool.h"

typedef struct trainer {
    cbi_tracker tracker;
    cbi_scratch scratch; /* for one round */
} trainer;

static void follow_space(cbi_learner *learner) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_window *window = &((trainer *)learner->trainer)->tracker.window;
    size_t usual = cbi_tracker_usual_limit(
        predictor->options, predictor->space->shape.context_dim,
        cbi_max(CBI_USUAL_ROUNDS, CBI_ROUNDS_PER_MODEL * predictor->space->live_count));
    window->limit = window->spare = (size_t)cbi_option_integer_or(
        predictor->options, CBI_OPT_HISTORY, cbi_max(window->limit, usual));
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    trainer *self = learner->trainer;
    cbi_tracker_transfer_schedule(archive, &self->tracker);
    cbi_tracker_transfer_rounds(archive, &self->tracker, learner->predictor.space->arm_count);
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cb_space *space = learner->predictor.space;
    trainer *self = learner->trainer = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_tracker_init(&self->tracker, learner->predictor.options, space->shape.context_dim,
                             space->arm_count));
    if (saved) {
        save(learner, saved);
        self->tracker.window.spare = self->tracker.window.limit;
        return saved->status;
    }
    follow_space(learner);
    return CB_OK;
}

static void destroy(void *part) {
    trainer *self = part;
    cbi_tracker_release(&self->tracker);
    cbi_scratch_release(&self->scratch);
    free(self);
}

static size_t memory(const void *part) {
    const trainer *self = part;
    return sizeof *self + cbi_tracker_memory(&self->tracker) + cbi_scratch_memory(&self->scratch);
}

const cbi_part_ops cbi_hkucb_training = {create, save, destroy, memory};

static cbi_hierarchy *model_of(const cbi_learner *learner) {
    return &((cbi_hkucb *)learner->predictor.state)->model;
}

static cbi_sample sample_at(const cbi_tracker *tracker, size_t place) {
    const double *row = cbi_history_row(&tracker->window.rounds, place);
    return (cbi_sample){row + CBI_KEPT_POINT, (size_t)fmax(row[CBI_KEPT_MODEL], 0),
                        cbi_tracker_reward(tracker, place),
                        cbi_window_weight(&tracker->window, row),
                        .pooled = place < tracker->window.pooled};
}

/* Of a sorted window. A fit spends its samples, so each gathers them anew. */
static cb_status fit_once(const cbi_learner *learner, const cbi_tracker *tracker,
                          const cbi_hierarchy *last, cbi_hierarchy *model, cbi_arena arena) {
    const cb_space *space = learner->predictor.space;
    const cb_options *options = learner->predictor.options;
    const cbi_window *window = &tracker->window;
    CBI_TRY(cbi_hierarchy_init(model, space->shape.context_dim, space->arm_count));
    cbi_tracker_fit_scaler(tracker, &model->scaler, arena);
    model->likelihood = cbi_reward_likelihood(&tracker->range, &last->likelihood);
    cbi_samples samples = {cbi_arena_take_items(&arena, window->rounds.count, sizeof(cbi_sample)),
                           0};
    for (size_t arm = 0; arm < space->arm_count; arm++) {
        for (size_t i = 0; i < cbi_window_share(window, arm); i++) {
            samples.items[samples.count++] = sample_at(tracker, cbi_window_list(window, arm)[i]);
        }
    }
    uint64_t fresh = tracker->rounds - tracker->onset;
    bool learns_metric = cbi_option_integer(options, CBI_OPT_RELEVANCE) == CBI_ON;
    bool restarts = last == model_of(learner) && tracker->restarts;
    cbi_fit_plan plan = {
        cbi_hkucb_most_atoms(options), space->live_count,
        learns_metric && !restarts ? fmin((double)fresh, 1 / fmax(tracker->round_time, 1e-18)) : 0,
        tracker->range.binary && model->likelihood.kind == CBI_BERNOULLI, restarts};
    return cbi_hierarchy_fit(model, last, samples, plan);
}

/* A refit that comes late makes up for some of those that the schedule would have run. */
static cb_status fit(const cbi_learner *learner, const cbi_tracker *tracker, cbi_hierarchy *model) {
    double grown = (double)tracker->rounds / fmax((double)tracker->last_refit, CBI_FEWEST_SAMPLES);
    size_t steps = (size_t)cbi_clamp(log(grown), 1, CBI_MOST_STEPS);
    cbi_scratch scratch = {0};
    CBI_TRY(cbi_scratch_reserve(
        &scratch, cbi_max(cbi_tracker_scaling_workspace(tracker, model_of(learner)->scaler.dim),
                          cbi_values_for(tracker->window.rounds.count + 1, sizeof(cbi_sample)))));
    cb_status status = fit_once(learner, tracker, model_of(learner), model, cbi_arena_of(&scratch));
    for (size_t step = 1; status == CB_OK && step < steps; step++) {
        cbi_hierarchy last = *model;
        status = fit_once(learner, tracker, &last, model, cbi_arena_of(&scratch));
        cbi_hierarchy_release(&last);
    }
    cbi_scratch_release(&scratch);
    return status;
}

/* `tracker` is a copy of the trainer's, perhaps a round ahead, and replaces it if all goes well. */
static cb_status refit(cbi_learner *learner, cbi_tracker tracker) {
    cbi_hierarchy model = {0};
    tracker.range = cbi_reward_range_fit(&tracker.window, &tracker.range);
    cbi_window_sort(&tracker.window, learner->predictor.space->arm_count);
    cb_status status = fit(learner, &tracker, &model);
    cbi_hierarchy_release(status == CB_OK ? model_of(learner) : &model);
    if (status == CB_OK) {
        *model_of(learner) = model;
        double each =
            (double)(tracker.rounds - tracker.onset) / (double)learner->predictor.space->live_count;
        bool is_brisk = each >= CBI_FEW_HIERARCHY_ROUNDS &&
                        each * (1 - model.noise_share) < CBI_MANY_HIERARCHY_ROUNDS;
        cbi_tracker_schedule(&tracker, is_brisk ? CBI_EARLY_GROWTH : CBI_LATE_GROWTH,
                             CBI_LONGEST_WAIT);
        ((trainer *)learner->trainer)->tracker = tracker;
    }
    return status;
}

bool cbi_hkucb_refit_due(const cbi_learner *learner) {
    return cbi_tracker_is_due(&((const trainer *)learner->trainer)->tracker);
}

cb_status cbi_hkucb_refit(cbi_learner *learner) {
    cbi_tracker *tracker = &((trainer *)learner->trainer)->tracker;
    CBI_TRY(cbi_window_reserve_sort(&tracker->window, learner->predictor.space->arm_count));
    return refit(learner, *tracker);
}

/* A retired arm's rounds go here, and its model at the next refit. */
static cb_status pool(cbi_learner *learner, size_t count) {
    cbi_tracker *tracker = &((trainer *)learner->trainer)->tracker;
    const cbi_hierarchy *model = model_of(learner);
    size_t dim = model->terms[CBI_DIFFERENCES].basis.atoms.dim;
    size_t arm_count = learner->predictor.space->arm_count;
    CBI_TRY(cbi_window_reserve_sort(&tracker->window, arm_count));
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch,
                           cbi_values_for(count, sizeof(cbi_sample)) +
                               cbi_matrix_workspace(count, dim) + cbi_padded(count) +
                               cbi_pool_workspace(count),
                           &arena));
    cbi_samples samples = {cbi_arena_take_items(&arena, count, sizeof(cbi_sample)), count};
    cbi_pool_guide guide = {model->likelihood, cbi_matrix_take(&arena, count, dim), NULL};
    guide.scores = cbi_arena_take(&arena, count);
    for (size_t i = 0; i < count; i++) {
        samples.items[i] = sample_at(tracker, i);
    }
    cb_status status = cbi_hierarchy_score_all(model, samples, guide.places);
    for (size_t i = 0; status == CB_OK && i < count; i++) {
        guide.scores[i] = samples.items[i].score;
        if (cb_space_is_retired(learner->predictor.space, samples.items[i].arm)) {
            cbi_window_drop(cbi_history_row(&tracker->window.rounds, i));
        }
    }
    if (status == CB_OK) {
        cbi_pool(&tracker->window, arm_count, &tracker->range, &guide, arena);
    }
    cbi_scratch_release(&scratch);
    return status;
}

static void inflate(cbi_hierarchy *model, const cbi_tracker *tracker) {
    model->inflation = exp(fmin(tracker->window.time - tracker->refit_time, CBI_FORGOTTEN_AGE));
}

/* Late in a steady stream, all the rounds until the next refit add only a small share to what the
 * last one knew. Just that share of them is learned at once, which keeps a round's cost level as
 * the model grows. */
static bool can_wait(const cbi_hierarchy *model, const cbi_tracker *tracker, size_t arm) {
    if (tracker->onset > tracker->last_refit || tracker->rounds >= tracker->next_refit ||
        model->inflation > 1 ||
        model->terms[CBI_DIFFERENCES].outputs[arm].experience < CBI_SETTLED_EXPERIENCE) {
        return false;
    }
    uint64_t period =
        (tracker->last_refit - tracker->onset) / (tracker->next_refit - tracker->last_refit);
    return period > 1 && tracker->rounds % period != 0;
}

static cb_status learn_between_refits(cbi_learner *learner, cbi_observation *round,
                                      const cbi_view *seen) {
    trainer *self = learner->trainer;
    cbi_tracker *tracker = &self->tracker;
    cbi_hierarchy *model = model_of(learner);
    const cbi_likelihood *likelihood = &model->likelihood;
    cbi_arena arena;
    CBI_TRY(cbi_hierarchy_reserve(model, round->model));
    CBI_TRY(cbi_arena_open(&self->scratch, cbi_hierarchy_workspace(model), &arena));
    size_t older = cbi_pool_due(&tracker->window);
    CBI_TRY(older > 0 ? pool(learner, older) : CB_OK);

    cbi_view view = seen ? *seen : cbi_hierarchy_view(model, round->point, &arena);
    double mean = cbi_likelihood_mean(likelihood, cbi_hierarchy_score(model, &view, round->model));
    round->unusual = view.unusual;
    round->mean = likelihood->offset + likelihood->unit * mean;
    round->noise =
        likelihood->unit * sqrt(likelihood->dispersion * cbi_likelihood_slope(likelihood, mean));
    cbi_tracker_add(tracker, round);
    inflate(model, tracker);
    if (!can_wait(model, tracker, round->model)) {
        cbi_hierarchy_learn(model, &view, round->model,
                            cbi_reward_clip(&tracker->range, round->reward), round->weight, arena);
    }
    cbi_tracker_watch(tracker, round, learner->predictor.space->arm_count);
    return CB_OK;
}

cb_status cbi_hkucb_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_hkucb *state = predictor->state;
    cbi_tracker *tracker = &((trainer *)learner->trainer)->tracker;
    cbi_observation round = {feedback->context, feedback->reward, cbi_round_weight(feedback->round),
                             feedback->round->arm, .on_trial = cbi_was_on_trial(feedback->round)};
    CBI_TRY(cbi_check_arm(predictor->space, round.model));
    CBI_TRY(cbi_history_reserve(&tracker->window.rounds, 1));
    if (cbi_tracker_will_be_due(tracker, round.reward) &&
        cbi_option_integer(predictor->options, CBI_OPT_REFIT) == CBI_REFIT_AUTO) {
        CBI_TRY(cbi_window_reserve_sort(&tracker->window, predictor->space->arm_count));
        cbi_tracker ahead = *tracker;
        cbi_tracker_add(&ahead, &round);
        CBI_TRY(refit(learner, ahead));
    } else {
        CBI_TRY(learn_between_refits(learner, &round, feedback->cache));
    }
    cbi_play_counts_add(&state->counts, round.model, 1);
    if (cbi_arm_rule_forces(predictor->options)) {
        cbi_tracker_plan_trials(tracker, &state->counts, state->model.noise_share);
    }
    return CB_OK;
}

cb_status cbi_hkucb_age(cbi_learner *learner, double age) {
    cbi_tracker *tracker = &((trainer *)learner->trainer)->tracker;
    tracker->window.time += age;
    inflate(model_of(learner), tracker);
    return CB_OK;
}

cb_status cbi_hkucb_add_arm(cbi_learner *learner, const double *action) {
    cbi_hkucb *state = learner->predictor.state;
    cbi_term *differences = &state->model.terms[CBI_DIFFERENCES];
    CBI_TRY(cbi_term_reserve(differences, differences->output_count + 1));
    CBI_TRY(cbi_tracker_reserve_models(&((trainer *)learner->trainer)->tracker,
                                       differences->output_count + 1));
    CBI_TRY(cbi_play_counts_reserve(&state->counts));
    CBI_TRY(cbi_space_add_arm(learner->predictor.space, action));
    differences->output_count++;
    cbi_play_counts_follow_space(&state->counts);
    follow_space(learner);
    return CB_OK;
}
