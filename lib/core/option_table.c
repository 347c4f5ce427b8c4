#include "core/option_table.h"

#include <string.h>

#include "core/error.h"
#include "core/names.h"

#define REAL(from, to)                                                                             \
    .type = CB_OPTION_REAL, .low.real = (from), .high.real = (to), .allowed = #from " to " #to
#define INTEGER(from, to)                                                                          \
    .type = CB_OPTION_INTEGER, .low.integer = (from), .high.integer = (to),                        \
    .allowed = #from " to " #to
#define WORDS(text, ...) .type = CB_OPTION_WORD, .words = {__VA_ARGS__}, .allowed = (text)
#define SWITCH WORDS("off, on", "off", "on")

/* clang-format off */
static const cbi_option_entry table[CBI_OPT_COUNT] = {
    [CBI_OPT_SEED] = {"seed", .type = CB_OPTION_INTEGER, .high.integer = UINT64_MAX,
        .allowed = "0 to 18446744073709551615", .default_text = "0",
        .help = "Seed of every random draw."},
    [CBI_OPT_ADAPT] = {"adapt", SWITCH, .fallback.integer = CBI_ON, "on",
        "Scale columns and rewards, and learn whatever is not set. Off runs the published "
        "algorithm on the numbers as given."},
    [CBI_OPT_REFIT] = {"refit", WORDS("auto, manual", "auto", "manual"), .default_text = "auto",
        "Whether the refits of adapt=on run inside cb_policy_learn, or only in cb_policy_refit."},
    [CBI_OPT_RELEVANCE] = {"relevance", SWITCH, .fallback.integer = CBI_ON, "on",
        "Whether adapt=on learns how much each context column matters. Off weighs all alike."},
    [CBI_OPT_HISTORY] = {"history", INTEGER(0, 100000000), .fallback.integer = UINT64_MAX,
        "bounded; with adapt=off, no cap",
        "Latest rounds kept as they came, for refits; with adapt=off, by each growing dictionary."},
    [CBI_OPT_FORGET] = {"forget", REAL(0.01, 1), .fallback.real = 1, "1",
        "Discount of the past at each tick of the clock; 1 keeps everything."},
    [CBI_OPT_CLOCK] = {"clock", WORDS("rounds, host", "rounds", "host"), .default_text = "rounds",
        "What ticks for forget: each round learned, or each unit of cb_policy_advance_clock."},
    [CBI_OPT_SHARING] = {"sharing", SWITCH, .fallback.integer = CBI_ON, "on; off for arms",
        "One model for all actions with coordinates. Off keeps one model an arm."},
    [CBI_OPT_LAMBDA] = {"lambda", REAL(1e-10, 1e12), .fallback.real = 1,
        "learned; with adapt=off 1, or 0.1 for nbgd", "Ridge: the noise's variance over the signal's."},
    [CBI_OPT_KERNEL] = {"kernel",
        WORDS("gaussian, exponential, matern32, linear",
              "gaussian", "exponential", "matern32", "linear"),
        .default_text = "chosen; with adapt=off, gaussian", "How likeness falls with distance."},
    [CBI_OPT_BANDWIDTH] = {"bandwidth", REAL(1e-30, 1e30), .fallback.real = 1,
        "learned; with adapt=off, 1", "Length scale of the kernel between contexts."},
    [CBI_OPT_ACTION_BANDWIDTH] = {"action_bandwidth", REAL(1e-30, 1e30), .fallback.real = 1,
        "learned; with adapt=off, bandwidth", "Length scale of the kernel between actions."},
    [CBI_OPT_FEATURES] = {"features", WORDS("raw, fourier", "raw", "fourier"),
        .default_text = "raw for linucb, else fourier",
        "What a linear model sees: the columns, or random Fourier features of them."},
    [CBI_OPT_FEATURE_COUNT] = {"feature_count", INTEGER(1, 1000000), .fallback.integer = 100,
        "100", "Number of Fourier features, d."},
    [CBI_OPT_FEATURE_SCALE] = {"feature_scale", REAL(1e-12, 1e12), .fallback.real = 1,
        "1 for bgd, else sqrt(2/d)", "Factor c of each Fourier feature."},
    [CBI_OPT_EXPLORE] = {"explore", WORDS("ucb, thompson, squarecb", "ucb", "thompson", "squarecb"),
        .default_text = "ucb", "How means and widths become a choice."},
    [CBI_OPT_FLOOR] = {"floor", REAL(0, 1), .default_text = "0; learned in a service",
        "Share of the choices among arms that is uniform, so that a log can judge other policies. "
        "A service takes it too, for arms or a price."},
    [CBI_OPT_SAFETY] = {"safety", REAL(0, 1), .fallback.real = 0.05, "0.05",
        "Share by which the running total may trail the baseline's; 1 turns that guard off."},
    [CBI_OPT_BETA] = {"beta", REAL(0, 1e12), .fallback.real = 1,
        "learned; with adapt=off 1, or the theory's for elimination",
        "Widths added to the mean; for thompson, the scale of the draws."},
    [CBI_OPT_RADIUS] = {"radius", WORDS("constant, theory", "constant", "theory"),
        .default_text = "constant",
        "With theory, beta is the confidence radius from reward_norm, noise and confidence."},
    [CBI_OPT_REWARD_NORM] = {"reward_norm", REAL(0, 1e12), .fallback.real = 1, "1",
        "Bound B on the reward function's norm, for radius=theory."},
    [CBI_OPT_NOISE] = {"noise", REAL(0, 1e12), .fallback.real = 0.1,
        "0.1; each environment has its own",
        "Deviation R of the reward's noise: assumed by radius=theory, or added by an environment."},
    [CBI_OPT_CONFIDENCE] = {"confidence", REAL(0.01, 0.999999999), .fallback.real = 0.95, "0.95",
        "Level 1 - delta of the bounds of radius=theory, cgpucb and elimination."},
    [CBI_OPT_SQUARECB_SCALE] = {"squarecb_scale", REAL(0, 1e12), .fallback.real = 10, "10",
        "SquareCB's greed at round t is this times sqrt(t)."},
    [CBI_OPT_DRAWS] = {"draws", INTEGER(1, 1000000), .fallback.integer = 256, "256",
        "Draws from which Thompson sampling estimates the probability of its choice."},
    [CBI_OPT_MU] = {"mu", REAL(1e-12, 1e12), .fallback.real = 1, "lambda",
        "Ridge of the dictionary's sampler; smaller keeps more atoms."},
    [CBI_OPT_GAMMA] = {"gamma", REAL(1e-12, 1e18), .fallback.real = 1, "1",
        "A point joins the dictionary with probability gamma times its score."},
    [CBI_OPT_EPSILON] = {"epsilon", REAL(0, 1), .fallback.real = 0.5, "0.5",
        "Accuracy of the sampler's scores, which are raised by 1 + epsilon."},
    [CBI_OPT_MAX_DICTIONARY] = {"max_dictionary", INTEGER(1, 20000),
        .fallback.integer = UINT64_MAX, "bounded; with adapt=off, no cap",
        "Most atoms in one model's dictionary. A full one replaces its least useful atom."},
    [CBI_OPT_MAX_MEMORY] = {"max_memory", INTEGER(1048576, 1000000000000),
        .fallback.integer = 134217728, "134217728",
        "Bytes that a policy over records gives to ids, words and its history, however many it meets."},
    [CBI_OPT_OVERSAMPLING] = {"oversampling", REAL(1e-12, 1e18), .fallback.real = 10, "10",
        "A redraw keeps a point with probability q times its squared width; this is q."},
    [CBI_OPT_BATCH_THRESHOLD] = {"batch_threshold", REAL(1, 1e12), .fallback.real = 3, "3",
        "A batch ends when 1 plus its squared widths passes this."},
    [CBI_OPT_HORIZON] = {"horizon", INTEGER(1, 1000000000000), .fallback.integer = 10000, "10000",
        "Rounds T that elimination, or the schedule of bgd, plans for."},
    [CBI_OPT_STEP_SIZE] = {"step_size", REAL(1e-30, 1e30), .fallback.real = 0.1, "0.1",
        "Step eta of bgd."},
    [CBI_OPT_PERTURBATION] = {"perturbation", REAL(1e-30, 1e30), .fallback.real = 1,
        "0.25; with adapt=off, 1",
        "Radius delta of the perturbation of bgd's weights."},
    [CBI_OPT_DIRECTIONS] = {"directions", INTEGER(1, 1000000), .fallback.integer = 3, "3",
        "Directions that a step of bgd averages."},
    [CBI_OPT_REPEATS] = {"repeats", INTEGER(1, 1000000), .fallback.integer = 3, "3",
        "Rounds that bgd plays on each direction."},
    [CBI_OPT_SCHEDULE] = {"schedule", WORDS("constant, theory", "constant", "theory"),
        .default_text = "constant",
        "With theory, bgd takes its step and perturbation from the constants of the loss."},
    [CBI_OPT_LOSS_BOUND] = {"loss_bound", REAL(1e-12, 1e12), .fallback.real = 1, "1",
        "Bound C on the loss, for schedule=theory."},
    [CBI_OPT_SMOOTHNESS] = {"smoothness", REAL(1e-12, 1e12), .fallback.real = 1, "1",
        "Smoothness b of the loss, for schedule=theory."},
    [CBI_OPT_CONVEXITY] = {"convexity", REAL(1e-12, 1e12), .fallback.real = 1, "1",
        "Strong convexity nu of the loss, for schedule=theory."},
    [CBI_OPT_MAX_NORM] = {"max_norm", REAL(1e-12, 1e12), .fallback.real = 1,
        "none; 1 with schedule=theory", "Radius of the ball that bgd projects its weights onto."},
    [CBI_OPT_TIMEOUT] = {"timeout", REAL(1e-30, 1e30), .default_text = "learned, and at least 600",
        "How long a service's round waits for its reward, on the host's clock."},
    [CBI_OPT_REWARDS] = {"rewards", WORDS("first, sum, max, last", "first", "sum", "max", "last"),
        .default_text = "first", "What a service makes of several rewards for one round."},
    [CBI_OPT_DEFAULT_REWARD] = {"default_reward", REAL(-1e60, 1e60),
        .default_text = "0; where rewards are costs, the worst seen",
        "What a service learns for a round whose reward never comes."},
    [CBI_OPT_HOLDOUT] = {"holdout", REAL(0, 0.999), .default_text = "0",
        "Share of a service's rounds that play their baseline, to measure the lift over it."},
    [CBI_OPT_MAX_WAITING] = {"max_waiting", INTEGER(10000, 1000000000000),
        .fallback.integer = 67108864, "67108864",
        "Bytes for a service's rounds that wait; with a journal, for those not yet written."},
    [CBI_OPT_MAX_JOURNAL] = {"max_journal", INTEGER(1048576, 1000000000000000),
        .fallback.integer = 1073741824, "1073741824",
        "Bytes of learned rounds past which a service's journal drops the oldest."},
    [CBI_OPT_THREAD] = {"thread", SWITCH, .default_text = "off",
        "Whether a service learns on a thread of its own, or only in cb_service_step."},
    [CBI_OPT_ACTIONS] = {"actions", INTEGER(1, 1000000), .fallback.integer = 10, "10",
        "Actions on an environment's grid."},
    [CBI_OPT_ACTION_DIM] = {"action_dim", INTEGER(1, 1000), .fallback.integer = 4, "4",
        "Dimensions of an environment's action."},
    [CBI_OPT_CONTEXT_RANGE] = {"context_range", REAL(1e-6, 1e6), .fallback.real = 1, "1",
        "An environment's contexts reach this far from 0."},
    [CBI_OPT_ACTION_RANGE] = {"action_range", REAL(1e-6, 1e6), .fallback.real = 1,
        "each environment has its own", "An environment's actions reach this far from 0."},
    [CBI_OPT_INNER_RADIUS] = {"inner_radius", REAL(0, 1), .fallback.real = 0.95, "0.95",
        "The wheel pays its jackpots beyond this radius."},
};
/* clang-format on */

const cbi_option_entry *cbi_option_entry_of(cbi_option option) {
    return &table[option];
}

cb_status cbi_option_find(const char *name, cbi_option *option) {
    CBI_REQUIRE(name);
    for (int i = 0; i < CBI_OPT_COUNT; i++) {
        if (strcmp(name, table[i].name) == 0) {
            *option = (cbi_option)i;
            return CB_OK;
        }
    }
    return CBI_FAIL(CB_ERROR_OPTION, "unknown option \"%.64s\"; the nearest is \"%s\"", name,
                    cbi_nearest_name(name, cb_option_name));
}

size_t cb_option_count(void) {
    return CBI_OPT_COUNT;
}

const char *cb_option_name(size_t index) {
    return index < CBI_OPT_COUNT ? table[index].name : NULL;
}

cb_option_type cb_option_type_of(size_t index) {
    return index < CBI_OPT_COUNT ? table[index].type : CB_OPTION_NONE;
}

const char *cb_option_allowed(size_t index) {
    return index < CBI_OPT_COUNT ? table[index].allowed : NULL;
}

const char *cb_option_default(size_t index) {
    return index < CBI_OPT_COUNT ? table[index].default_text : NULL;
}

const char *cb_option_help(size_t index) {
    return index < CBI_OPT_COUNT ? table[index].help : NULL;
}
