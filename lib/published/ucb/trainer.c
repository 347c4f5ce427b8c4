/* The trainer of the UCB algorithms. */
#include <stdlib.h>

#include "published/ucb/ucb.h"

/* The noise counts as at least this share of the unit of reward, so tiny errors raise no alarm. */
static const double LEAST_ERROR_UNIT = 0.1;

cb_status cbi_ucb_trainer_create(cbi_learner *learner, size_t size, cbi_archive *saved) {
    cbi_ucb *ucb = learner->predictor.state;
    const cb_options *options = learner->predictor.options;
    cbi_ucb_trainer *trainer = learner->trainer = cbi_allocate(1, size);
    if (!trainer) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_set_trainer_init(&trainer->models, &ucb->set, options, saved));
    return ucb->set.settings.adapts ? cbi_tuner_create(&trainer->models, &ucb->exploration, options,
                                                       saved, &trainer->tuner)
                                    : CB_OK;
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    return cbi_ucb_trainer_create(learner, sizeof(cbi_ucb_trainer), saved);
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_ucb_trainer *trainer = learner->trainer;
    cbi_set_trainer_transfer(archive, &trainer->models);
    if (trainer->tuner) {
        cbi_tuner_save(trainer->tuner, archive);
    }
}

void cbi_ucb_trainer_destroy(void *part) {
    cbi_ucb_trainer *trainer = part;
    cbi_tuner_destroy(trainer->tuner);
    cbi_set_trainer_release(&trainer->models);
    free(trainer);
}

size_t cbi_ucb_trainer_memory(const void *part) {
    const cbi_ucb_trainer *trainer = part;
    return sizeof *trainer + cbi_set_trainer_memory(&trainer->models) +
           (trainer->tuner ? cbi_tuner_memory(trainer->tuner) : 0);
}

const cbi_part_ops cbi_ucb_training = {create, save, cbi_ucb_trainer_destroy,
                                       cbi_ucb_trainer_memory};

cb_status cbi_ucb_prepare(cbi_learner *learner, size_t layer, const cbi_feedback *feedback,
                          cbi_ucb_step *step) {
    cbi_ucb_trainer *trainer = learner->trainer;
    const cbi_predictor *predictor = &learner->predictor;
    const cbi_model_set *set = cbi_ucb_set(predictor);
    CBI_TRY(cbi_ucb_check_round(set, feedback->round));
    const cbi_cache *cache = feedback->cache;
    cbi_model *model =
        layer == CBI_NO_LAYER ? NULL : cbi_model_set_at(set, layer, feedback->round->arm);
    double weight = cbi_round_weight(feedback->round), reward = feedback->reward;
    reward = trainer->tuner ? cbi_reward_clip(&cbi_tuner_tracker(trainer->tuner)->range, reward)
                            : reward;
    size_t unusual = cbi_model_set_make_sample(
        set, feedback->context, cache ? cache->context : NULL, reward,
        weight * cbi_set_trainer_next_weight(&trainer->models), trainer->models.sample.data);
    *step = (cbi_ucb_step){
        .feedback = feedback,
        .model = model,
        .seen = cache && model && cache->model == model ? &cache->seen : NULL,
        .random = cbi_random_open(cbi_option_integer(predictor->options, CBI_OPT_SEED),
                                  CBI_STREAM_LEARN, predictor->rounds),
        .observation = {feedback->context, feedback->reward, feedback->reward, weight, .share = 1,
                        .model = model ? (size_t)(model - set->models) : SIZE_MAX,
                        .unusual = unusual + (cache ? cache->unusual : 0),
                        .surprise.key = feedback->round->fixed_arm ? feedback->round->arm + 1 : 0},
    };
    CBI_TRY(model ? cbi_set_trainer_reserve(&trainer->models, model) : CB_OK);
    if (model && trainer->tuner) {
        double mean = step->seen
                          ? cbi_model_mean(model, step->seen->row)
                          : cbi_model_mean_at(model, trainer->models.sample.data + CBI_SAMPLE_POINT,
                                              cbi_arena_of(&trainer->models.scratch));
        double error = cbi_frame_reward(&set->frame, feedback->reward) - mean;
        double least = LEAST_ERROR_UNIT * cbi_tuner_tracker(trainer->tuner)->range.unit /
                       set->frame.reward_scale;
        /* A round may have no probability, and `<` on a NaN raises a fault. */
        step->observation.surprise.was_explored = isless(feedback->round->probability, 0.5);
        step->observation.surprise.error = error / sqrt(1 + least * least);
    }
    return trainer->tuner ? cbi_tuner_reserve(trainer->tuner, &step->observation) : CB_OK;
}

void cbi_ucb_teach(cbi_learner *learner, cbi_ucb_step *step) {
    cbi_ucb_trainer *trainer = learner->trainer;
    if (step->model) {
        cbi_set_trainer_learn(&trainer->models, step->model, step->seen, &step->random);
    }
}

void cbi_ucb_conclude(cbi_learner *learner, const cbi_ucb_step *step) {
    cbi_ucb *ucb = learner->predictor.state;
    cbi_ucb_trainer *trainer = learner->trainer;
    cbi_set_trainer_end_round(&trainer->models);
    if (trainer->tuner) {
        cbi_play_counts_count(&ucb->exploration.counts, step->feedback->round,
                              step->feedback->context + ucb->set.settings.context_dim);
        cbi_tuner_observe(trainer->tuner, &step->observation);
    }
}

cb_status cbi_ucb_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    cbi_ucb_step step;
    CBI_TRY(cbi_ucb_prepare(learner, 0, feedback, &step));
    cbi_ucb_teach(learner, &step);
    cbi_ucb_conclude(learner, &step);
    return CB_OK;
}

/* A tuner reads the models as they learn. */
void cbi_ucb_defer(cbi_learner *learner, bool defers) {
    cbi_ucb_trainer *trainer = learner->trainer;
    if (!trainer->tuner && trainer->models.set->settings.ops->has_ridge) {
        cbi_set_trainer_defer(&trainer->models, defers);
    }
}

bool cbi_ucb_refit_due(const cbi_learner *learner) {
    const cbi_ucb_trainer *trainer = learner->trainer;
    return trainer->tuner && cbi_tuner_is_due(trainer->tuner);
}

cb_status cbi_ucb_refit(cbi_learner *learner) {
    const cbi_ucb_trainer *trainer = learner->trainer;
    return trainer->tuner ? cbi_tuner_refit(trainer->tuner)
                          : cbi_unsupported(&learner->predictor, "a refit with adapt=off");
}

cb_status cbi_ucb_age(cbi_learner *learner, double age) {
    cbi_ucb_trainer *trainer = learner->trainer;
    CBI_TRY(cbi_set_trainer_discount(&trainer->models, exp(-age)));
    if (trainer->tuner) {
        cbi_tuner_tracker(trainer->tuner)->window.time += age;
    }
    return CB_OK;
}

const cbi_window *cbi_ucb_window(const cbi_learner *learner) {
    const cbi_ucb_trainer *trainer = learner->trainer;
    return trainer->tuner ? &cbi_tuner_tracker(trainer->tuner)->window : NULL;
}

cb_status cbi_ucb_add_arm(cbi_learner *learner, const double *action) {
    cbi_ucb *ucb = learner->predictor.state;
    cbi_ucb_trainer *trainer = learner->trainer;
    CBI_TRY(cbi_set_trainer_reserve_arm(&trainer->models));
    CBI_TRY(cbi_play_counts_reserve(&ucb->exploration.counts));
    CBI_TRY(trainer->tuner ? cbi_tuner_reserve_arm(trainer->tuner) : CB_OK);
    CBI_TRY(cbi_space_add_arm(learner->predictor.space, action));
    cbi_set_trainer_add_arm(&trainer->models);
    cbi_play_counts_follow_space(&ucb->exploration.counts);
    if (trainer->tuner) {
        cbi_tuner_add_arm(trainer->tuner);
    }
    return CB_OK;
}
