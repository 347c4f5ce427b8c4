#include "heads/player.h"

#include <stdlib.h>

#include "select/rules.h"

static cb_status open_estimator(cbi_learner *learner, cbi_archive *saved) {
    cbi_estimator *estimator = learner->predictor.state;
    CBI_TRY(cbi_estimator_init(learner, saved));
    return saved ? CB_OK : cbi_fit_prior(&learner->predictor, &estimator->fitted);
}

cbi_learner cbi_reward_learner(const cbi_predictor *predictor, void *trainer) {
    const cbi_player *self = predictor->state;
    cbi_learner learner = {*predictor, trainer};
    learner.predictor.space = predictor->space->knobs ? self->inner : predictor->space;
    return learner;
}

static void close_outcome(cbi_learner *outcome) {
    if (outcome->trainer) {
        cbi_trainer_release(outcome->trainer);
    }
    if (outcome->predictor.state) {
        cbi_estimator_release(outcome->predictor.state);
    }
    free(outcome->trainer);
    free(outcome->predictor.state);
    *outcome = (cbi_learner){0};
}

static cb_status open_outcome(const cbi_predictor *predictor, size_t index, cbi_archive *saved) {
    cbi_player *self = predictor->state;
    const cb_space *space = predictor->space;
    if (space->shape.kind == CB_SPACE_PRICE && !self->inner) {
        CBI_TRY(cb_space_create_box(cbi_given_context_dim(&space->shape), 1, space->lower,
                                    space->upper, &self->inner));
    }
    cbi_estimator *estimator = cbi_allocate(1, sizeof *estimator);
    if (!estimator) {
        return CB_ERROR_MEMORY;
    }
    estimator->has_knobs = self->estimator.has_knobs;
    self->outcomes[index].predictor =
        (cbi_predictor){predictor->algorithm, self->inner ? self->inner : predictor->space,
                        predictor->options, .state = estimator};
    if (saved) {
        cbi_archive_u64(saved, &self->outcomes[index].predictor.rounds);
    }
    return open_estimator(&self->outcomes[index], saved);
}

static cb_status open_outcome_trainer(cbi_learner *outcome, cbi_archive *saved) {
    outcome->trainer = cbi_allocate(1, sizeof(cbi_trainer));
    return outcome->trainer ? cbi_trainer_init(outcome, saved) : CB_ERROR_MEMORY;
}

static void transfer_limits(cbi_archive *archive, const cbi_predictor *predictor) {
    cbi_player *self = predictor->state;
    cbi_limits_transfer(archive, &self->limits);
    for (size_t i = 0; i < self->limits.count && archive->status == CB_OK; i++) {
        if (archive->reading) {
            cbi_archive_try(archive, open_outcome(predictor, i, archive));
        } else {
            cbi_archive_u64(archive, &self->outcomes[i].predictor.rounds);
            cbi_estimator_save(&self->outcomes[i], archive);
        }
    }
}

/* All but the reward's estimator. */
static void transfer(cbi_archive *archive, const cbi_predictor *predictor) {
    cbi_player *self = predictor->state;
    cbi_section section;
    if (predictor->space->knobs) {
        cbi_leaders_transfer(archive, &self->leaders, predictor->space);
    }
    if ((archive->reading || self->limits.count > 0) &&
        cbi_section_open(archive, "limits", &section)) {
        transfer_limits(archive, predictor);
        cbi_section_close(archive, section);
    }
    if ((archive->reading || self->guard.kept + self->guard.left > 0) &&
        cbi_section_open(archive, "guard", &section)) {
        cbi_guard_transfer(archive, &self->guard);
        cbi_section_close(archive, section);
    }
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    const cb_space *space = predictor->space;
    if (cbi_option_integer(predictor->options, CBI_OPT_ADAPT) == CBI_OFF) {
        return cbi_unsupported(predictor, "adapt=off");
    }
    if (space->shape.kind == CB_SPACE_BOX &&
        (space->shape.action_dim > CBI_MOST_SIDES || !cbi_space_is_bounded(space))) {
        return cbi_unsupported(predictor, "a box that is unbounded or has more than two sides");
    }
    CBI_TRY(cbi_has_arms(&space->shape) ? cbi_exploration_check_options(predictor->options, false)
                                        : CB_OK);
    cbi_player *self = predictor->state = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->estimator.has_knobs = space->knobs != NULL;
    CBI_TRY(space->knobs ? cbi_knob_points(space, &self->inner) : CB_OK);
    cbi_learner reward = cbi_reward_learner(predictor, NULL);
    CBI_TRY(open_estimator(&reward, saved));
    if (saved) {
        transfer(saved, predictor);
    }
    return saved ? saved->status : CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_learner reward = cbi_reward_learner(&learner->predictor, NULL);
    cbi_estimator_save(&reward, archive);
    transfer(archive, &learner->predictor);
}

static void destroy(void *state) {
    cbi_player *self = state;
    for (size_t i = 0; i < CB_MAX_LIMITS; i++) {
        close_outcome(&self->outcomes[i]);
    }
    cbi_estimator_release(&self->estimator);
    cb_space_destroy(self->inner);
    cbi_array_release(&self->leaders.settings);
    free(self);
}

static size_t memory(const void *state) {
    const cbi_player *self = state;
    size_t bytes = sizeof *self - sizeof self->estimator + cbi_estimator_memory(&self->estimator) +
                   (self->inner ? cbi_space_memory(self->inner) : 0) +
                   cbi_array_memory(&self->leaders.settings);
    for (const cbi_learner *own = self->outcomes; own < self->outcomes + self->limits.count;
         own++) {
        bytes += cbi_estimator_memory(own->predictor.state) +
                 (own->trainer ? cbi_trainer_memory(own->trainer) : 0);
    }
    return bytes;
}

const cbi_part_ops cbi_player_part = {create, save, destroy, memory};

static cb_status create_trainer(cbi_learner *learner, cbi_archive *saved) {
    const cbi_predictor *predictor = &learner->predictor;
    const cb_space *space = predictor->space;
    cbi_player *player = predictor->state;
    learner->trainer = cbi_allocate(1, sizeof(cbi_trainer));
    if (!learner->trainer) {
        return CB_ERROR_MEMORY;
    }
    if (cbi_has_records(&space->shape) || space->knobs || player->limits.count > 0) {
        cbi_trainer_start_queue(learner->trainer, &space->shape, predictor->options);
    }
    cbi_learner reward = cbi_reward_learner(predictor, learner->trainer);
    CBI_TRY(cbi_trainer_init(&reward, saved));
    for (size_t i = 0; i < player->limits.count; i++) {
        CBI_TRY(open_outcome_trainer(&player->outcomes[i], saved));
    }
    return CB_OK;
}

static void save_trainer(const cbi_learner *learner, cbi_archive *archive) {
    const cbi_player *player = learner->predictor.state;
    cbi_learner reward = cbi_reward_learner(&learner->predictor, learner->trainer);
    cbi_trainer_save(&reward, archive);
    for (size_t i = 0; i < player->limits.count; i++) {
        cbi_trainer_save(&player->outcomes[i], archive);
    }
}

static void destroy_trainer(void *trainer) {
    cbi_trainer_release(trainer);
    free(trainer);
}

static size_t trainer_memory(const void *trainer) {
    return cbi_trainer_memory(trainer);
}

const cbi_part_ops cbi_player_training = {create_trainer, save_trainer, destroy_trainer,
                                          trainer_memory};

/* The reward's, and then each outcome's. Returns their count. */
static size_t list_models(const cbi_learner *learner, cbi_learner *models) {
    const cbi_player *player = learner->predictor.state;
    models[0] = cbi_reward_learner(&learner->predictor, learner->trainer);
    memcpy(models + 1, player->outcomes, player->limits.count * sizeof *models);
    return 1 + player->limits.count;
}

bool cbi_player_refit_due(const cbi_learner *learner) {
    cbi_learner models[1 + CB_MAX_LIMITS];
    bool is_due = false;
    for (size_t i = list_models(learner, models); i-- > 0;) {
        is_due |= cbi_trainer_refit_due(&models[i]);
    }
    return is_due;
}

static cb_status refit_all(cbi_learner *learner, const void *nothing) {
    (void)nothing;
    cbi_learner models[1 + CB_MAX_LIMITS];
    for (size_t i = list_models(learner, models); i-- > 0;) {
        CBI_TRY(cbi_trainer_refit(&models[i]));
    }
    return CB_OK;
}

cb_status cbi_player_refit(cbi_learner *learner) {
    return ((const cbi_player *)learner->predictor.state)->limits.count > 0
               ? cbi_learner_change_whole(learner, refit_all, NULL)
               : refit_all(learner, NULL);
}

cb_status cbi_player_age(cbi_learner *learner, double age) {
    cbi_learner models[1 + CB_MAX_LIMITS];
    size_t count = list_models(learner, models);
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_trainer_reserve_age(&models[i], age));
    }
    for (size_t i = 0; i < count; i++) {
        cbi_trainer_age(&models[i], age);
    }
    return CB_OK;
}

cb_status cbi_player_add_arm(cbi_learner *learner, const double *action) {
    cbi_learner models[1 + CB_MAX_LIMITS];
    size_t count = list_models(learner, models);
    if (learner->predictor.space->shape.record_action) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "adding an arm is unsupported in a space without arms");
    }
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_trainer_reserve_arm(&models[i]));
    }
    CBI_TRY(cbi_space_add_arm(learner->predictor.space, action));
    for (size_t i = 0; i < count; i++) {
        cbi_trainer_take_arm(&models[i]);
    }
    return CB_OK;
}

cb_status cbi_player_set_limit(cbi_learner *learner, const char *outcome, double most) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_player *self = predictor->state;
    size_t index = 0;
    CBI_TRY(cbi_limits_place(&self->limits, outcome, &index));
    if (index == self->limits.count) {
        cb_status status = open_outcome(predictor, index, NULL);
        status = status == CB_OK ? open_outcome_trainer(&self->outcomes[index], NULL) : status;
        if (status != CB_OK) {
            close_outcome(&self->outcomes[index]);
            return status;
        }
        if (!cbi_trainer_queue(learner)) {
            cbi_trainer_start_queue(learner->trainer, &predictor->space->shape, predictor->options);
        }
    }
    cbi_limits_set(&self->limits, index, outcome, most);
    return CB_OK;
}

const cbi_limits *cbi_player_limits(const cbi_predictor *predictor) {
    return &((const cbi_player *)predictor->state)->limits;
}
