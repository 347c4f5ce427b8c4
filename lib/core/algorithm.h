/* What the driver asks of an algorithm. A new one is a file and a row in registry.c.
 *
 * Its state has two parts. The predictor is all that choosing reads: a copy of it alone can serve
 * while the original learns on. The trainer holds the rest, and is the only one to change it.
 *
 * The driver has checked every argument, so an algorithm checks only its own options and trace. */
#ifndef CBI_CORE_ALGORITHM_H
#define CBI_CORE_ALGORITHM_H

#include "core/options.h"
#include "core/request.h"

typedef struct cbi_algorithm cbi_algorithm;
struct cbi_limits;
struct cbi_round_queue;
struct cbi_window;

typedef struct cbi_predictor {
    const cbi_algorithm *algorithm;
    cb_space *space;           /* borrowed */
    const cb_options *options; /* borrowed, as the user gave them; their seed drives learning */
    uint64_t rounds;           /* learned */
    void *state;
    bool is_inner; /* of a learner that keeps the rounds for merges itself */
} cbi_predictor;

typedef struct cbi_learner {
    cbi_predictor predictor;
    void *trainer; /* NULL beside a predictor that only serves */
} cbi_learner;

/* More rounds than any policy can have learned; sums of counts below it cannot overflow. */
#define CBI_MOST_ROUNDS (UINT64_MAX / 4)

/* One round to learn from, or to predict at. */
typedef struct cbi_feedback {
    const cbi_round *round;
    const double *context; /* the action follows it, and then the trace's values */
    double reward;
    const void *cache;        /* the scratch that `choose` left, if the model has not moved since */
    uint64_t seed, next_draw; /* of the choice to come, for work that can be done ahead; or 0 */
} cbi_feedback;

/* The life of a predictor's state, or of a trainer. */
typedef struct cbi_part_ops {
    /* Sets the part up from the space and the options, and reads it from `saved` unless that is
     * NULL. The predictor comes first. `destroy` follows even a failure. */
    cb_status (*create)(cbi_learner *learner, cbi_archive *saved);
    void (*save)(const cbi_learner *learner, cbi_archive *archive);
    void (*destroy)(void *part);
    size_t (*memory)(const void *part);
} cbi_part_ops;

/* An update is what a learner has gained since an earlier copy of it. The learners that meet in
 * these calls have the same algorithm and shape. */
typedef struct cbi_merge_ops {
    /* An empty update, to be collected from this learner or read for it. `destroy` follows even a
     * failure. */
    cb_status (*create)(const cbi_learner *learner, void **update);
    cb_status (*collect)(void *update, const cbi_learner *base); /* which may be NULL */
    void (*transfer)(cbi_archive *archive, void *update);
    void (*destroy)(void *update);

    /* On a copy, so a failure may leave it half changed. */
    cb_status (*apply)(cbi_learner *learner, const void *update);
} cbi_merge_ops;

/* Looking inside a reward model. Any may be NULL. */
typedef struct cbi_inspect_ops {

    void (*relevance)(const cbi_predictor *predictor, double *weights);
    size_t (*dictionary_size)(const cbi_predictor *predictor);

    /* Writes an atom's context and action. */
    cb_status (*dictionary_atom)(const cbi_predictor *predictor, size_t index, size_t *arm,
                                 double *values);
    cb_status (*effective_dimension)(const cbi_predictor *predictor, double *value);

    /* Of records. The index is checked, and only `relevance` may be NULL. */
    size_t (*field_count)(const cbi_predictor *predictor);
    cb_status (*field)(const cbi_predictor *predictor, size_t index, const char **name,
                       bool *of_candidates, double *relevance);
} cbi_inspect_ops;

struct cbi_algorithm {
    const char *name;
    unsigned spaces; /* CBI_PLAYS of each kind */
    cbi_option_set options;
    const void *variant; /* tells algorithms that share their operations apart */

    bool reads_records; /* itself; any other is given them as columns */
    bool has_density;   /* in a box or a price; or the probability of a setting of knobs */
    bool uses_start;    /* and the scale, of a box */

    bool weighs_rounds; /* it learns a round by its weight; others refuse any but 1 */
    bool crosses_sides; /* adapting, it has a feature for each context column times each action's */
    bool wants_id_summary; /* among a record's columns, since it keeps no model of the reward */

    const cbi_part_ops *predictor, *trainer;

    /* Answers one request or more, which all explore unless there is one. */
    cb_status (*choose)(const cbi_predictor *predictor, cbi_request *requests, size_t count);

    /* The predictor's rounds are those before this one. A failure changes nothing. */
    cb_status (*learn)(cbi_learner *learner, const cbi_feedback *feedback);

    /* The rest may be NULL, for unsupported or for nothing to do. */

    cb_status (*predict)(const cbi_predictor *predictor, const cbi_feedback *feedback,
                         cbi_scratch *scratch, double *mean, double *width);

    /* While it defers, rounds may wait to be learned in blocks, and nothing is chosen. */
    void (*defer)(cbi_learner *learner, bool defers);

    bool (*refit_due)(const cbi_learner *learner);
    cb_status (*refit)(cbi_learner *learner);

    /* Discounts all that was learned by e^-age. Every algorithm that takes option clock has it. */
    cb_status (*age)(cbi_learner *learner, double age);

    /* Makes room, calls cbi_space_add_arm, and takes the arm on. A failure changes nothing. Every
     * algorithm that plays arms has it. */
    cb_status (*add_arm)(cbi_learner *learner, const double *action);

    /* Adds a limit or moves its bound; and gives them all. */
    cb_status (*set_limit)(cbi_learner *learner, const char *outcome, double most);
    const struct cbi_limits *(*limits)(const cbi_predictor *predictor);

    /* Replaces *value, the user's or the table's, where another is in use. */
    void (*option_in_use)(const cbi_learner *learner, cbi_option option, cbi_option_value *value);

    /* Options that it takes, and that have no effect as it is set up. */
    cbi_option_set (*unused_options)(const cbi_predictor *predictor);

    const cbi_inspect_ops *inspect;
    uint64_t (*level_rounds)(const cbi_learner *learner, size_t level);
    const cbi_merge_ops *merge;

    /* The latest rounds, for a merge by replay: the queue, or where that is NULL the window.
     * A learner that gives neither merges by `merge`. */
    const struct cbi_window *(*window)(const cbi_learner *learner);
    const struct cbi_round_queue *(*queue)(const cbi_learner *learner);
};

#define CBI_PLAYS(kind) (1U << CB_SPACE_##kind)

/* Its own, and the floor, which the driver adds to any choice among arms. */
static inline cbi_option_set cbi_algorithm_options(const cbi_algorithm *algorithm) {
    return algorithm->options |
           (algorithm->spaces & (CBI_PLAYS(ARMS) | CBI_PLAYS(POINTS)) ? CBI_TAKES(FLOOR) : 0);
}

/* Resolves "auto" for the space and the options. Fails with the nearest name, or on a space or an
 * option that the algorithm does not take. */
cb_status cbi_algorithm_find(const char *name, const cb_space *space, const cb_options *options,
                             const cbi_algorithm **algorithm);

/* Fails with "<what> is unsupported by <algorithm>". */
cb_status cbi_unsupported(const cbi_predictor *predictor, const char *what);

#endif
