/* Format 2: the published UCB algorithms under adapt=on. Their models are read as they were, and
 * their tuner gets today's tracker. */
#include "engine/survey.h"
#include "format/version_2.h"
#include "published/ucb/ucb.h"

/* The most rows that stand for what one model of release 1.0 knew beyond its kept rounds. */
#define MOST_RECOVERED ((size_t)256)

static size_t count_recovered(const cbi_model_set *set, const cbi_window *window, size_t index) {
    const cbi_model *model = &set->models[index];
    size_t most = cbi_min(MOST_RECOVERED, window->spare / set->model_count);
    return model->size == 0 || model->mass < (double)cbi_window_share(window, index) + 0.5 ? 0
           : set->settings.ops->has_atoms ? cbi_min(most, model->size)
                                          : most;
}

/* They stand at a model's atoms, or with none at kept points. They share the weight of the rounds
 * that have gone, but none claims to be surer than the model is there. */
static void recover_model(const cbi_model_set *set, const cbi_window *window, size_t index,
                          cbi_history *rows, cbi_arena arena) {
    const cbi_model *model = &set->models[index];
    size_t count = count_recovered(set, window, index), arm = index / set->layers;
    for (size_t j = 0; j < count; j++) {
        double *row = cbi_history_append(rows);
        cbi_copy(row, cbi_history_row(&window->rounds, j * window->rounds.count / count),
                 rows->width);
        if (set->settings.ops->has_atoms) {
            cbi_atoms_get_original(&model->atoms, &set->settings, j * model->size / count,
                                   row + CBI_KEPT_POINT);
        }
        double mean, width, gone = model->mass - (double)cbi_window_share(window, index);
        cbi_model_set_predict(set, model, row + CBI_KEPT_POINT, &mean, &width, arena);
        width = fmax(width / set->frame.reward_scale, 1e-15);
        row[CBI_KEPT_REWARD] = cbi_clamp(mean, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
        row[CBI_KEPT_MODEL] = (double)index;
        row[CBI_KEPT_KEY] = set->shared ? 0 : (double)arm + 1;
        row[CBI_KEPT_WEIGHT] =
            cbi_clamp(fmin(gone / (double)count, 1 / (width * width)), 1e-30, 1e30);
        row[CBI_KEPT_TIME] = window->time;
    }
}

/* Release 1.0 pooled nothing. Puts what its models know beyond the window in front of that, as
 * their own predictions. */
static cb_status recover(const cbi_model_set *set, cbi_window *window) {
    CBI_TRY(cbi_window_reserve_sort(window, set->model_count));
    cbi_window_sort(window, set->model_count);
    size_t total = 0;
    size_t longest = cbi_max(cbi_model_set_largest_size(set), set->settings.feature_count);
    for (size_t i = 0; i < set->model_count; i++) {
        total += count_recovered(set, window, i);
    }
    cbi_scratch scratch = {0};
    cbi_history rows = {.width = window->rounds.width};
    CBI_TRY(cbi_scratch_reserve(&scratch, cbi_model_set_predict_workspace(set, longest)));
    cb_status status = cbi_history_reserve(&rows, total);
    for (size_t i = 0; status == CB_OK && i < set->model_count; i++) {
        recover_model(set, window, i, &rows, cbi_arena_of(&scratch));
    }
    status = status == CB_OK ? cbi_prepend_pooled(window, &rows) : status;
    cbi_history_release(&rows);
    cbi_scratch_release(&scratch);
    return status;
}

/* The arm on trial stood before the optimism. */
static cb_status open_predictor(cbi_learner *learner, cbi_archive *saved) {
    CBI_TRY(learner->predictor.algorithm->predictor->create(learner, saved));
    cbi_exploration *exploration = &((cbi_ucb *)learner->predictor.state)->exploration;
    cbi_section section;
    if (cbi_section_open(saved, "trial", &section)) {
        cbi_old_skip(saved, 1, 1);
        cbi_section_close(saved, section);
    }
    if (exploration->forces && cbi_section_open(saved, "optimism", &section)) {
        exploration->optimism = cbi_old_real(saved, 0, 1e30);
        cbi_section_close(saved, section);
    }
    return cbi_old_finish(saved);
}

/* Readers that stand at the ends of the runs of bytes which are as they were. */
typedef struct old_trainer {
    size_t start, rest_start;
    cbi_archive models, rest;
    cbi_tracker tracker;
    double noise_share;
    size_t model_count;
} old_trainer;

static void write_trainer(cbi_archive *out, void *object) {
    old_trainer *self = object;
    cbi_old_copy(out, &self->models, self->start);
    cbi_tracker_transfer(out, &self->tracker, self->model_count);
    cbi_archive_real(out, &self->noise_share, 0, 1, "the share of noise");
    cbi_survey_transfer(out, &(cbi_survey){0}, &self->tracker.window, 0);
    cbi_old_copy(out, &self->rest, self->rest_start);
}

/* The old tuner's prior: a flag; the variances of the bias, the trend, the amplitude and the noise,
 * and the two lengths, but for those that were not learned; four numbers on the rewards; and the
 * columns' weights. The set holds all that choosing needs of it. Returns the share of noise. */
static double read_prior(cbi_archive *saved, const cbi_model_settings *settings,
                         const cb_options *options) {
    bool is_linear =
        cbi_has_raw_features(settings) || settings->context_kernel.kind == CBI_KERNEL_LINEAR;
    cbi_archive_flag(saved, &(bool){false});
    cbi_old_skip(saved, 1, 1);
    double signal = cbi_old_real(saved, 1e-20, 1e6);
    signal += is_linear || settings->fourier.count > 0 ? 0 : cbi_old_real(saved, 1e-20, 1e6);
    double noise = cbi_old_real(saved, 1e-20, 1e6);
    size_t lengths = !cbi_option_is_set(options, CBI_OPT_BANDWIDTH);
    lengths += settings->action_dim > 0 && !cbi_option_is_set(options, CBI_OPT_ACTION_BANDWIDTH);
    cbi_old_skip(saved, (is_linear ? 0 : lengths) + 4 + settings->context_dim, 1);
    return saved->status == CB_OK ? noise / (noise + signal) : 0;
}

/* The current reader of the models' run finds its end. */
static cb_status find_runs(cbi_model_set *set, const cb_options *options, cbi_archive *saved,
                           old_trainer *self) {
    cbi_set_trainer models = {0};
    cbi_archive_try(saved, cbi_set_trainer_init(&models, set, options, saved));
    self->models = *saved;
    cbi_old_schedule(saved, &self->tracker);
    self->noise_share = read_prior(saved, &set->settings, options);
    cbi_set_trainer_release(&models);
    return saved->status;
}

cb_status cbi_open_old_ucb(cbi_learner *learner, cbi_old_state *old) {
    CBI_TRY(open_predictor(learner, &old->predictor));
    const cb_options *options = learner->predictor.options;
    cbi_model_set *set = cbi_ucb_set(&learner->predictor);
    cbi_archive *saved = &old->trainer;
    old_trainer self = {saved->position, .model_count = set->model_count};
    cbi_window *window = &self.tracker.window;
    cbi_archive_try(saved, cbi_tracker_init(&self.tracker, options, set->settings.context_dim,
                                            set->settings.action_dim, 0));
    bool lacks_rounds = find_runs(set, options, saved, &self) == CB_OK &&
                        cbi_old_window(saved, &self.tracker, set->model_count, set->layers);
    window->spare = cbi_max(window->limit / (set->settings.ops->has_ridge ? 1 : 4), 1);
    self.rest_start = saved->position;
    self.rest = *saved;
    self.rest.position = saved->end;
    if (saved->status == CB_OK && lacks_rounds && window->rounds.count > 0) {
        cbi_archive_try(saved, recover(set, window));
    }
    cb_status status = saved->status == CB_OK
                           ? cbi_open_rewritten(learner, learner->predictor.algorithm->trainer,
                                                write_trainer, &self)
                           : saved->status;
    cbi_tracker_release(&self.tracker);
    return status;
}
