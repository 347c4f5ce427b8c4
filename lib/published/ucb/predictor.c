/* The predictor of the UCB algorithms. */
#include <stdlib.h>

#include "published/ucb/ucb.h"

static cb_status check_options(const cbi_predictor *predictor) {
    const cb_options *options = predictor->options;
    if (predictor->space->shape.kind == CB_SPACE_BOX) {
        if (!cbi_space_is_bounded(predictor->space)) {
            return CBI_FAIL(
                CB_ERROR_UNSUPPORTED,
                "an unbounded box is unsupported by %s, which searches all of it; use nbgd",
                predictor->algorithm->name);
        }
        if (cbi_option_integer(options, CBI_OPT_EXPLORE) != CBI_EXPLORE_UCB) {
            return cbi_unsupported(predictor, "randomised play in a box");
        }
    }
    bool adapts = cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_ON;
    return cbi_options_forbid(options, adapts ? 0 : CBI_TAKES(REFIT) | CBI_TAKES(RELEVANCE),
                              "with adapt=off");
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    CBI_TRY(check_options(predictor));
    cbi_ucb *ucb = predictor->state = cbi_allocate(1, sizeof *ucb);
    if (!ucb) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_model_set_init(&ucb->set, predictor->algorithm->variant, predictor->space,
                               predictor->options, saved));
    CBI_TRY(cbi_exploration_init(&ucb->exploration, &ucb->set, predictor->options,
                                 cbi_option_in(predictor->algorithm->options, CBI_OPT_RADIUS)));
    if (saved) {
        cbi_exploration_transfer(saved, &ucb->exploration);
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_ucb *ucb = learner->predictor.state;
    cbi_model_set_save(&ucb->set, archive);
    cbi_exploration_transfer(archive, &ucb->exploration);
}

static void destroy(void *state) {
    cbi_ucb *ucb = state;
    cbi_model_set_release(&ucb->set);
    cbi_array_release(&ucb->exploration.counts.plays);
    free(ucb);
}

static size_t memory(const void *state) {
    const cbi_ucb *ucb = state;
    return sizeof *ucb + cbi_model_set_memory(&ucb->set) +
           cbi_array_memory(&ucb->exploration.counts.plays);
}

const cbi_part_ops cbi_ucb_predictor = {create, save, destroy, memory};

cb_status cbi_ucb_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    const cbi_ucb *ucb = predictor->state;
    return cbi_explore_each(&ucb->exploration, predictor->rounds, requests, count);
}

cb_status cbi_ucb_check_round(const cbi_model_set *set, const cbi_round *round) {
    if (!set->shared && !round->fixed_arm) {
        return CBI_FAIL(
            CB_ERROR_UNSUPPORTED,
            "an action given by its coordinates is unsupported with sharing=off; give its arm");
    }
    return set->shared ? CB_OK : cbi_check_arm(set->space, round->arm);
}

cb_status cbi_ucb_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                          cbi_scratch *scratch, double *mean, double *width) {
    const cbi_model_set *set = cbi_ucb_set(predictor);
    CBI_TRY(cbi_ucb_check_round(set, feedback->round));
    for (size_t layer = 0; layer < set->layers; layer++) {
        const cbi_model *model = cbi_model_set_at(set, layer, feedback->round->arm);
        cbi_arena arena;
        double own_mean, own_width;
        CBI_TRY(cbi_arena_open(
            scratch, cbi_model_set_predict_workspace(set, cbi_model_row_length(model)), &arena));
        cbi_model_set_predict(set, model, feedback->context, &own_mean, &own_width, arena);
        if (layer == 0 || own_width < *width) {
            *mean = own_mean;
            *width = own_width;
        }
    }
    return CB_OK;
}
