/* What elimination keeps and learns. select/levels.c makes its choices. */
#include "published/elimination/elimination.h"

#include <math.h>

#include "published/search/constants.h"

typedef struct tally {
    cbi_ucb_trainer ucb;
    uint64_t rounds[CBI_MOST_LAYERS];
} tally;

static double horizon_of(const cb_options *options) {
    return (double)cbi_option_integer(options, CBI_OPT_HORIZON);
}

/* Where 2^-level <= 1/sqrt(T), step 1 takes all that step 2 would, so no level follows. */
size_t cbi_elimination_levels(const cb_options *options) {
    size_t levels = 1;
    while (ldexp(1, 2 * (int)levels) < horizon_of(options)) {
        levels++;
    }
    return levels;
}

static void transfer(cbi_archive *archive, const cbi_learner *learner) {
    tally *recorded = learner->trainer;
    uint64_t left = learner->predictor.rounds;
    for (size_t layer = 0; layer < recorded->ucb.models.set->layers; layer++) {
        cbi_archive_u64(archive, &recorded->rounds[layer]);
        cbi_archive_check(archive, recorded->rounds[layer] <= left, "count of a level's rounds");
        left -= recorded->rounds[layer];
    }
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cb_options *options = learner->predictor.options;
    if (cbi_option_is_set(options, CBI_OPT_BETA)) {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(CONFIDENCE), "when beta is set"));
    }
    CBI_TRY(cbi_ucb_trainer_create(learner, sizeof(tally), saved));
    if (saved) {
        transfer(saved, learner);
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_ucb_training.save(learner, archive);
    transfer(archive, learner);
}

const cbi_part_ops cbi_elimination_training = {create, save, cbi_ucb_trainer_destroy,
                                               cbi_ucb_trainer_memory};

/* The user's beta; else the learned one, unless a confidence is set; else sqrt(2 log(2TN / delta)).
 */
static double eta_of(const cbi_predictor *predictor, size_t candidate_count) {
    const cbi_ucb *ucb = predictor->state;
    const cb_options *options = predictor->options;
    if (cbi_option_is_set(options, CBI_OPT_BETA)) {
        return ucb->exploration.beta;
    }
    if (ucb->set.settings.adapts && !cbi_option_is_set(options, CBI_OPT_CONFIDENCE)) {
        return CBI_ELIMINATION_SHARE * ucb->exploration.beta;
    }
    double delta = 1 - cbi_option_real(options, CBI_OPT_CONFIDENCE);
    return sqrt(2 * log(2 * horizon_of(options) * (double)candidate_count / delta));
}

void cbi_elimination_option_in_use(const cbi_learner *learner, cbi_option option,
                                   cbi_option_value *value) {
    cbi_ucb_option_in_use(learner, option, value);
    if (option == CBI_OPT_BETA) {
        value->real = eta_of(&learner->predictor, cbi_max(learner->predictor.space->arm_count, 1));
    }
}

cb_status cbi_elimination_choose(const cbi_predictor *predictor, cbi_request *requests,
                                 size_t count) {
    const cbi_model_set *set = cbi_ucb_set(predictor);
    for (cbi_request *request = requests; request < requests + count; request++) {
        cbi_stages stages = {.eta = eta_of(predictor, request->offer.count),
                             .unit = cbi_reward_unit(&set->settings),
                             .floor = 1 / sqrt(horizon_of(predictor->options))};
        CBI_TRY(request->explore ? cbi_choose_by_elimination(set, stages, request)
                                 : cbi_choose_by_narrowest_level(set, request));
    }
    return CB_OK;
}

static cb_status check_trace(const cbi_predictor *predictor, const cbi_round *round) {
    size_t levels = cbi_ucb_set(predictor)->layers;
    if (round->trace_kind != CBI_TRACE_LEVEL) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the decision has no record of its level; %s learns only from rounds that "
                        "cb_policy_choose of supkucb or supekucb has made",
                        predictor->algorithm->name);
    }
    if (round->trace[0] > levels) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the decision's record is of level %llu, but horizon=%.0f gives %zu levels",
                        (unsigned long long)round->trace[0], horizon_of(predictor->options),
                        levels);
    }
    return CB_OK;
}

cb_status cbi_elimination_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    CBI_TRY(cbi_ucb_check_round(cbi_ucb_set(&learner->predictor), feedback->round));
    CBI_TRY(check_trace(&learner->predictor, feedback->round));
    size_t level = (size_t)feedback->round->trace[0];
    cbi_ucb_step step;
    CBI_TRY(cbi_ucb_prepare(learner, level > 0 ? level - 1 : CBI_NO_LAYER, feedback, &step));
    cbi_ucb_teach(learner, &step);
    cbi_ucb_conclude(learner, &step);
    if (level > 0) {
        ((tally *)learner->trainer)->rounds[level - 1]++;
    }
    return CB_OK;
}

uint64_t cbi_elimination_level_rounds(const cbi_learner *learner, size_t level) {
    return level < CBI_MOST_LAYERS ? ((const tally *)learner->trainer)->rounds[level] : 0;
}
