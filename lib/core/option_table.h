/* The one table of options. Validation, listings, help and the manual all come from it. */
#ifndef CBI_CORE_OPTION_TABLE_H
#define CBI_CORE_OPTION_TABLE_H

#include <stdbool.h>

#include <cbandit/options.h>

/* Options are saved by name, so this order is free. A cbi_option_set has room for 64. */
typedef enum cbi_option {
    CBI_OPT_SEED,
    CBI_OPT_ADAPT,
    CBI_OPT_REFIT,
    CBI_OPT_RELEVANCE,
    CBI_OPT_HISTORY,
    CBI_OPT_FORGET,
    CBI_OPT_CLOCK,
    CBI_OPT_SHARING,
    CBI_OPT_LAMBDA,
    CBI_OPT_KERNEL,
    CBI_OPT_BANDWIDTH,
    CBI_OPT_ACTION_BANDWIDTH,
    CBI_OPT_FEATURES,
    CBI_OPT_FEATURE_COUNT,
    CBI_OPT_FEATURE_SCALE,
    CBI_OPT_EXPLORE,
    CBI_OPT_FLOOR,
    CBI_OPT_SAFETY,
    CBI_OPT_BETA,
    CBI_OPT_RADIUS,
    CBI_OPT_REWARD_NORM,
    CBI_OPT_NOISE,
    CBI_OPT_CONFIDENCE,
    CBI_OPT_SQUARECB_SCALE,
    CBI_OPT_DRAWS,
    CBI_OPT_MU,
    CBI_OPT_GAMMA,
    CBI_OPT_EPSILON,
    CBI_OPT_MAX_DICTIONARY,
    CBI_OPT_MAX_MEMORY,
    CBI_OPT_OVERSAMPLING,
    CBI_OPT_BATCH_THRESHOLD,
    CBI_OPT_HORIZON,
    CBI_OPT_STEP_SIZE,
    CBI_OPT_PERTURBATION,
    CBI_OPT_DIRECTIONS,
    CBI_OPT_REPEATS,
    CBI_OPT_SCHEDULE,
    CBI_OPT_LOSS_BOUND,
    CBI_OPT_SMOOTHNESS,
    CBI_OPT_CONVEXITY,
    CBI_OPT_MAX_NORM,
    CBI_OPT_TIMEOUT,
    CBI_OPT_REWARDS,
    CBI_OPT_DEFAULT_REWARD,
    CBI_OPT_HOLDOUT,
    CBI_OPT_MAX_WAITING,
    CBI_OPT_MAX_JOURNAL,
    CBI_OPT_THREAD,
    CBI_OPT_ACTIONS,
    CBI_OPT_ACTION_DIM,
    CBI_OPT_CONTEXT_RANGE,
    CBI_OPT_ACTION_RANGE,
    CBI_OPT_INNER_RADIUS,
    CBI_OPT_COUNT
} cbi_option;

_Static_assert(CBI_OPT_COUNT <= 64, "a cbi_option_set holds 64 options");

/* The value of a word option is its place in the table's list. */
enum { CBI_OFF, CBI_ON };
enum { CBI_REFIT_AUTO, CBI_REFIT_MANUAL };
enum { CBI_CLOCK_ROUNDS, CBI_CLOCK_HOST };
enum { CBI_FEATURES_RAW, CBI_FEATURES_FOURIER };
enum { CBI_REWARDS_FIRST, CBI_REWARDS_SUM, CBI_REWARDS_MAX, CBI_REWARDS_LAST };
enum { CBI_CONSTANT, CBI_THEORY };
typedef enum cbi_explore {
    CBI_EXPLORE_UCB,
    CBI_EXPLORE_THOMPSON,
    CBI_EXPLORE_SQUARECB
} cbi_explore;
typedef enum cbi_kernel_kind {
    CBI_KERNEL_GAUSSIAN,
    CBI_KERNEL_EXPONENTIAL,
    CBI_KERNEL_MATERN32,
    CBI_KERNEL_LINEAR
} cbi_kernel_kind;

enum { CBI_MAX_WORDS = 4 };

typedef union cbi_option_value {
    double real;
    uint64_t integer; /* of integers and words */
} cbi_option_value;

typedef struct cbi_option_entry {
    const char *name;
    cb_option_type type;
    cbi_option_value low, high;
    const char *words[CBI_MAX_WORDS];
    const char *allowed;
    cbi_option_value fallback; /* when unset, unless its user has a rule */
    const char *default_text;
    const char *help;
} cbi_option_entry;

const cbi_option_entry *cbi_option_entry_of(cbi_option option);

/* Fails with the nearest name. */
cb_status cbi_option_find(const char *name, cbi_option *option);

#endif
