/* What the driver asks of an algorithm. A new one is a file and a row in registry.c.
 *
 * The driver has checked every argument, so an algorithm checks only its own options and record. */
#ifndef CBI_POLICY_ALGORITHM_H
#define CBI_POLICY_ALGORITHM_H

#include <cbandit/policy.h>

#include "core/log.h"
#include "core/offer.h"
#include "core/options.h"
#include "core/random.h"

/* One choice to make. */
typedef struct cbi_request {
    const double *context;
    cbi_offer offer;
    bool explore;         /* false for cb_policy_exploit */
    uint64_t draw;        /* this choice's value of the policy's counter */
    cbi_random random;    /* opened from the seed and the draw */
    cbi_array *scratch;   /* the decision's */
    double *distribution; /* NULL, or zeros that receive the chance of each candidate */

    /* The answer. The round starts with no arm, probability or record; the driver turns a
     * candidate into the arm. In a box, `action` receives the action and after it the record's
     * values, which start at zero. */
    size_t candidate;
    cbi_round round;
    double *action;
    bool cached; /* the scratch now holds work that `learn` can use */
} cbi_request;

/* One round to learn from, or to predict at. */
typedef struct cbi_lesson {
    const cbi_round *round;
    const double *context; /* the action follows it, and then the record's values */
    double reward;
    const double *cache; /* the scratch that `choose` left, if the model has not moved since */
} cbi_lesson;

typedef struct cbi_algorithm {
    const char *name;
    unsigned spaces; /* CBI_PLAYS of each kind */
    cbi_option_set options;

    /* Sets up policy->state or policy->learner from the policy's space and options, and reads
     * them from `saved` unless that is NULL. `destroy` follows even when this fails. */
    cb_status (*create)(cb_policy *policy, cbi_archive *saved);
    void (*save)(const cb_policy *policy, cbi_archive *archive);
    void (*destroy)(cb_policy *policy);

    cb_status (*choose)(const cb_policy *policy, cbi_request *request);

    /* policy->rounds counts the lessons before this one. A failure changes nothing. */
    cb_status (*learn)(cb_policy *policy, const cbi_lesson *lesson);

    size_t (*memory)(const cb_policy *policy);

    /* The rest may be NULL. */

    /* Without it, prediction is unsupported. */
    cb_status (*predict)(const cb_policy *policy, const cbi_lesson *lesson, cbi_array *scratch,
                         double *mean, double *width);

    /* Without it, the driver calls `choose` for each request. */
    cb_status (*choose_batch)(const cb_policy *policy, cbi_request *requests, size_t count);

    /* Replaces *value, the user's or the table's, where another is in use. */
    void (*option_in_use)(const cb_policy *policy, cbi_option option, cbi_option_value *value);
} cbi_algorithm;

#define CBI_PLAYS(kind) (1U << CB_SPACE_##kind)

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the counter has its own line */
struct cb_policy {
    const cbi_algorithm *algorithm;
    cb_space *space;
    cb_options options; /* as the user gave them; their seed drives `learn` and the features */
    char *note;         /* NULL for none */

    struct cbi_learner *learner; /* the reward models of a UCB algorithm, else NULL */
    void *state;                 /* the algorithm's own */

    uint64_t draw_seed; /* drives `choose`; the options' seed until the host reseeds */
    uint64_t rounds;    /* lessons learned */
    uint64_t changes;   /* of any kind, since this instance was made */

    /* On its own cache line: threads that choose write nothing else. */
    _Alignas(64) _Atomic uint64_t draws;
};

/* Resolves "auto" for the kind of space. Fails with the nearest name, or on a space that the
 * algorithm cannot play. */
cb_status cbi_algorithm_find(const char *name, cb_space_kind kind, const cbi_algorithm **algorithm);

/* Fails with "<what> is unsupported by <algorithm>". */
cb_status cbi_unsupported(const cb_policy *policy, const char *what);

#endif
