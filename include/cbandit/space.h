/* What can be played: unrelated arms, actions with coordinates, or a continuous box. */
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
    CB_SPACE_PRICE = 4
} cb_space_kind;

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

/* An action that is known to be safe. "auto" then plays near it, and moves away as the rewards
 * warrant. The default is the centre; along an unbounded side it is 0, or the one bound if 0 lies
 * outside. Policies already created keep the value they had. */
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

/* The label that cb_policy_set_label gave an arm of a policy's space, or NULL. It is borrowed until
 * the space is destroyed or gains a label. And the arm that has a label, or SIZE_MAX. */
CB_API const char *cb_space_label(const cb_space *space, size_t arm);
CB_API size_t cb_space_find_label(const cb_space *space, const char *label);

CB_END_DECLS

#endif
