/* The engine's algorithms: hkucb for arms, points and candidates, price, surface for a small box,
 * and knobs. They differ only in their head. */
#include "heads/heads.h"
#include "stream/replay.h"

static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (cbi_request *request = requests; request < requests + count; request++) {
        CBI_TRY(predictor->space->knobs    ? cbi_choose_setting(predictor, request)
                : request->offer.count > 0 ? cbi_choose_candidate(predictor, request)
                                           : cbi_choose_in_range(predictor, request));
    }
    return CB_OK;
}

static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    const cbi_predictor *predictor = &learner->predictor;
    if (option == CBI_OPT_BETA) {
        cbi_optimism optimism = cbi_optimism_of(predictor, 0);
        value->real = optimism.beta + optimism.growth;
    } else if (option == CBI_OPT_MAX_DICTIONARY) {
        value->integer = cbi_most_atoms(predictor->options);
    } else if (option == CBI_OPT_HISTORY && learner->trainer) {
        value->integer = cbi_trainer_window(learner)->limit;
    }
}

static cbi_option_set unused_options(const cbi_predictor *predictor) {
    const cbi_shape *shape = &predictor->space->shape;
    uint64_t rule = cbi_option_integer(predictor->options, CBI_OPT_EXPLORE);
    cbi_option_set unused =
        (cbi_has_records(shape) ? 0 : CBI_TAKES(MAX_MEMORY)) |
        (shape->context_dim > 1 || cbi_has_records(shape) ? 0 : CBI_TAKES(RELEVANCE)) |
        (rule == CBI_EXPLORE_SQUARECB ? CBI_TAKES(BETA) : CBI_TAKES(SQUARECB_SCALE));
    return unused |
           (cbi_is_continuous(shape) && rule == CBI_EXPLORE_THOMPSON ? CBI_TAKES(EXPLORE) : 0);
}

#define ENGINE_OPTIONS                                                                             \
    (CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(REFIT) | CBI_TAKES(RELEVANCE) |                \
     CBI_TAKES(HISTORY) | CBI_TAKES(FORGET) | CBI_TAKES(CLOCK) | CBI_TAKES(MAX_DICTIONARY) |       \
     CBI_TAKES(MAX_MEMORY) | CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(SAFETY))

#define ENGINE_OPERATIONS                                                                          \
    .reads_records = true, .weighs_rounds = true, .predictor = &cbi_player_part,                   \
    .trainer = &cbi_player_training, .choose = choose, .learn = cbi_player_learn,                  \
    .predict = cbi_player_predict, .refit_due = cbi_player_refit_due, .refit = cbi_player_refit,   \
    .age = cbi_player_age, .option_in_use = option_in_use, .unused_options = unused_options,       \
    .inspect = &cbi_estimator_inspection, .merge = &cbi_replay_merging,                            \
    .window = cbi_trainer_window, .queue = cbi_trainer_queue, .set_limit = cbi_player_set_limit,   \
    .limits = cbi_player_limits

const cbi_algorithm cbi_hkucb = {
    .name = "hkucb",
    .spaces = CBI_PLAYS(ARMS) | CBI_PLAYS(POINTS),
    .options = ENGINE_OPTIONS | CBI_TAKES(BETA) | CBI_TAKES(DRAWS),
    .add_arm = cbi_player_add_arm,
    ENGINE_OPERATIONS,
};

const cbi_algorithm cbi_price = {
    .name = "price",
    .spaces = CBI_PLAYS(PRICE),
    .options = ENGINE_OPTIONS,
    .has_density = true,
    ENGINE_OPERATIONS,
};

const cbi_algorithm cbi_surface = {
    .name = "surface",
    .spaces = CBI_PLAYS(BOX),
    .options = ENGINE_OPTIONS,
    .has_density = true,
    ENGINE_OPERATIONS,
};

const cbi_algorithm cbi_knobs = {
    .name = "knobs",
    .spaces = CBI_PLAYS(KNOBS),
    .options = ENGINE_OPTIONS & ~(CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE)),
    .has_density = true,
    .uses_start = true,
    ENGINE_OPERATIONS,
};
