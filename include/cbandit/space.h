/* What can be played: unrelated arms, actions with coordinates, a box, a price, or knobs. */
#ifndef CBANDIT_SPACE_H
#define CBANDIT_SPACE_H

#include <cbandit/record.h>

#define CB_MAX_LABEL_LENGTH 1048576 /* bytes in an arm's label */

CB_BEGIN_DECLS

typedef struct cb_space cb_space;

typedef enum cb_space_kind {
    CB_SPACE_NONE = 0, /* of a null handle */
    CB_SPACE_ARMS = 1,
    CB_SPACE_POINTS = 2,
    CB_SPACE_BOX = 3,
    CB_SPACE_PRICE = 4,
    CB_SPACE_KNOBS = 5
} cb_space_kind;

#define CB_MAX_KNOBS 32         /* in a space */
#define CB_MAX_KNOB_VALUES 1024 /* of one choice, or levels of one knob */

typedef enum cb_knob_kind {
    CB_KNOB_NONE = 0, /* past the last knob */
    CB_KNOB_CHOICE = 1,
    CB_KNOB_LEVELS = 2,
    CB_KNOB_INTEGER = 3,
    CB_KNOB_REAL = 4
} cb_knob_kind;

/* Arms 0 to arm_count - 1, which tell nothing about each other. In every space context_dim may be
 * 0, or CB_RECORD. */
CB_API cb_status cb_space_create_arms(size_t context_dim, size_t arm_count, cb_space **out);

/* Arms with coordinates, point_count x action_dim: close actions earn alike. With a point_count
 * of 0 the candidates come with each call, through cb_decision_offer_actions; or, if action_dim is
 * CB_RECORD, through cb_decision_offer_records. */
CB_API cb_status cb_space_create_points(size_t context_dim, size_t action_dim, const double *points,
                                        size_t point_count, cb_space **out);

/* The points space that cuts each side of a bounded box into equal intervals and plays their
 * centres: intervals^action_dim arms, the last coordinate varying fastest. */
CB_API cb_status cb_space_create_grid(size_t context_dim, size_t action_dim, const double *lower,
                                      const double *upper, size_t intervals, cb_space **out);

/* Any action with lower <= action <= upper, where lower < upper. Bounds may be infinite. */
CB_API cb_status cb_space_create_box(size_t context_dim, size_t action_dim, const double *lower,
                                     const double *upper, cb_space **out);

/* One action between finite bounds, and a round that is won or lost. A won round pays offset +
 * slope * action, as given to cb_decision_offer_payoff. With a positive slope a higher action wins
 * less often (a price); with a negative one, more often (a first-price bid). cb_policy_learn takes
 * what the round paid, which is 0 if it was lost. A round whose payoff was 0 teaches nothing. */
CB_API cb_status cb_space_create_price(size_t context_dim, double lower, double upper,
                                       cb_space **out);

/* Knobs: an action is one double for each, in the order added. A choice gives its index, and a knob
 * whose condition fails gives NaN. Whether a knob acts by its logarithm is learned.
 *
 * Add every knob and condition before giving a start, or making a policy, a decision or a log.
 * Names and values are copied, and have 1 to CB_MAX_NAME_LENGTH bytes. Levels rise, and bounds are
 * included. Where the host gives an action, the value of a knob that does not apply is ignored. */
CB_API cb_status cb_space_create_knobs(size_t context_dim, cb_space **out);
CB_API cb_status cb_space_add_choice(cb_space *space, const char *name, const char *const *values,
                                     size_t count);
CB_API cb_status cb_space_add_levels(cb_space *space, const char *name, const double *levels,
                                     size_t count);
CB_API cb_status cb_space_add_integer(cb_space *space, const char *name, int64_t lower,
                                      int64_t upper);
CB_API cb_status cb_space_add_real(cb_space *space, const char *name, double lower, double upper);

/* The knob applies only where that choice applies and has that value. A knob has one condition. */
CB_API cb_status cb_space_set_condition(cb_space *space, const char *name, const char *choice,
                                        const char *value);

/* An action that is known to be safe. "auto" then plays near it, and moves away as the rewards
 * warrant. The default is the centre; along an unbounded side it is 0, or the one bound if 0 lies
 * outside; knobs have none. Policies already created keep the value they had. */
CB_API cb_status cb_space_set_start(cb_space *space, const double *start, size_t action_dim);

/* The unit of the first steps from the start, along each side of a box. The default is the side's
 * length, or 1 where it is unbounded. Policies already created keep the value they had. */
CB_API cb_status cb_space_set_scale(cb_space *space, const double *scale, size_t action_dim);

CB_API void cb_space_destroy(cb_space *space);

/* These give 0 or NULL for a null handle, or where they do not apply. Pointers are borrowed, hold
 * action_dim values, and last until the space is destroyed or gains an arm. */
CB_API cb_space_kind cb_space_kind_of(const cb_space *space);
CB_API size_t cb_space_context_dim(const cb_space *space);
CB_API size_t cb_space_action_dim(const cb_space *space);
CB_API size_t cb_space_arm_count(const cb_space *space); /* retired arms included */
CB_API int cb_space_is_retired(const cb_space *space, size_t arm);
CB_API const double *cb_space_point(const cb_space *space, size_t arm);
CB_API const double *cb_space_lower(const cb_space *space);
CB_API const double *cb_space_upper(const cb_space *space);
CB_API const double *cb_space_start(const cb_space *space);
CB_API const double *cb_space_scale(const cb_space *space);

/* A knob's kind. *levels receives its levels, or *values a choice's, and *count their number; the
 * bounds of any knob are in cb_space_lower and cb_space_upper. Any output may be NULL. */
CB_API cb_knob_kind cb_space_knob(const cb_space *space, size_t knob, const char **name,
                                  const double **levels, const char *const **values, size_t *count);

/* The choice that a knob depends on, or SIZE_MAX. *value, unless NULL, receives the index of the
 * value under which the knob applies. */
CB_API size_t cb_space_condition(const cb_space *space, size_t knob, size_t *value);

/* The label that cb_policy_set_label gave an arm of a policy's space, or NULL. It is borrowed until
 * the space is destroyed or gains a label. And the arm that has a label, or SIZE_MAX. */
CB_API const char *cb_space_label(const cb_space *space, size_t arm);
CB_API size_t cb_space_find_label(const cb_space *space, const char *label);

CB_END_DECLS

#endif
