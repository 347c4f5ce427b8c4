/* A learner: it takes a context, gives an action and hears the reward. */
#ifndef CBANDIT_POLICY_H
#define CBANDIT_POLICY_H

#include <cbandit/log.h>
#include <cbandit/options.h>

CB_BEGIN_DECLS

/* Threads: the calls that choose, and all that take a const policy, may run at once, each with
 * its own decision. Every other call needs the policy alone. */
typedef struct cb_policy cb_policy;

/* The algorithms' names, "auto" first; NULL past the end. */
CB_API const char *cb_algorithm_name(size_t index);

/* Whether an algorithm takes an option; for "auto", whether it does in some kind of space. */
CB_API int cb_algorithm_takes(const char *algorithm, const char *option);

/* The space and the options, which may be NULL, are copied. */
CB_API cb_status cb_policy_create(const char *algorithm, const cb_space *space,
                                  const cb_options *options, cb_policy **out);
CB_API void cb_policy_destroy(cb_policy *policy);

/* ---- Playing ---- */

/* Picks among what the decision offers and records the round in it. Takes the next random draw,
 * and changes nothing else in the policy. */
CB_API cb_status cb_policy_choose(cb_policy *policy, const double *context, size_t context_dim,
                                  cb_decision *decision);

/* cb_decision_offer_context and cb_policy_choose in one call. */
CB_API cb_status cb_policy_choose_record(cb_policy *policy, const cb_record *context,
                                         cb_decision *decision);

/* The same as `count` calls of cb_policy_choose, up to rounding, and faster on large models.
 * `contexts` is count x context_dim, and the decisions are distinct. */
CB_API cb_status cb_policy_choose_batch(cb_policy *policy, const double *contexts,
                                        size_t context_dim, cb_decision *const *decisions,
                                        size_t count);

/* The top `count` of what decisions[0] offers, best first. Each is the choice among those left,
 * and its probability is conditional on the ones above it. Its position is its index. */
CB_API cb_status cb_policy_choose_top(cb_policy *policy, const double *context, size_t context_dim,
                                      cb_decision *const *decisions, size_t count);

/* The action that looks best, with no exploration and no draw. Under adapt=on, the mean of an
 * action that the model has barely seen is discounted first. */
CB_API cb_status cb_policy_exploit(const cb_policy *policy, const double *context,
                                   size_t context_dim, cb_decision *decision);

/* The chance that cb_policy_choose gives each arm, 0 for those not on offer. `count` is the
 * space's arm count, or that of the candidates offered by their coordinates. The decision lends
 * its offer and its scratch, and keeps its round.
 *
 * In a box or a price space `count` is 1, and it gives the density of the decision's action;
 * for knobs, its probability. A ladder of prices has a chance for each. */
CB_API cb_status cb_policy_distribution(const cb_policy *policy, const double *context,
                                        size_t context_dim, cb_decision *decision,
                                        double *probabilities, size_t count);

/* The mean reward and its width at the decision's round, in the reward's units. Either may be
 * NULL. */
CB_API cb_status cb_policy_predict(const cb_policy *policy, cb_decision *decision, double *mean,
                                   double *width);

/* Changes future draws only. A clone repeats its original's draws, and so does a loaded policy
 * that has option seed. Reseed each such replica, or the probabilities that they report are false.
 */
CB_API cb_status cb_policy_reseed(cb_policy *policy, uint64_t seed);

/* ---- Learning ---- */

/* Higher rewards are better. Decisions may come late and in any order; one that is never learned
 * costs nothing, and one learned twice counts twice. */
CB_API cb_status cb_policy_learn(cb_policy *policy, const cb_decision *decision, double reward);

/* Learns every round of the log in order, or none. It works on a copy of the model, so for a
 * handful of rounds cb_policy_learn is quicker. A policy that refits and does not forget shuffles a
 * log that is sorted by reward or by action. */
CB_API cb_status cb_policy_learn_batch(cb_policy *policy, const cb_log *log);

/* With clock=host, discounts all that was learned by option forget to the power of `elapsed`, which
 * is at least 0, in the host's own unit of time. */
CB_API cb_status cb_policy_advance_clock(cb_policy *policy, double elapsed);

/* With refit=manual, the host runs the refits of adapt=on when a pause suits it. A refit may be
 * run at any time; one is worth running when it is due. */
CB_API int cb_policy_refit_due(const cb_policy *policy);
CB_API cb_status cb_policy_refit(cb_policy *policy);

/* ---- Limits ---- */

/* The mean of a named outcome over the rounds is to be at most `most`; it may be set again at any
 * time. A rate of failures, a budget a round and a floor on return all take this form. */
CB_API cb_status cb_policy_set_limit(cb_policy *policy, const char *outcome, double most);

/* The limits, in the order first set. *mean receives the outcome's mean so far, or NaN before any;
 * one that stays above `most` shows a bound that cannot be met. Any output may be NULL, and the
 * name is borrowed until the policy next changes. */
CB_API size_t cb_policy_limit_count(const cb_policy *policy);
CB_API cb_status cb_policy_limit(const cb_policy *policy, size_t index, const char **outcome,
                                 double *most, double *mean);

/* ---- Changing the arms ---- */

/* Adds an arm, with its coordinates in a points space and with NULL and 0 otherwise. *arm, which
 * may be NULL, receives its number. Numbers are never reused. */
CB_API cb_status cb_policy_add_arm(cb_policy *policy, const double *action, size_t action_dim,
                                   size_t *arm);

/* Gives an arm a label in UTF-8, which cb_space_label reads. No two arms share one, and an arm
 * keeps its own. Labels are saved with the policy, and pass to one that is created from its space.
 */
CB_API cb_status cb_policy_set_label(cb_policy *policy, size_t arm, const char *label);

/* The arm is never chosen again; rewards for it are still accepted. */
CB_API cb_status cb_policy_retire_arm(cb_policy *policy, size_t arm);

/* ---- Saving ---- */

/* Saved bytes hold everything. With option seed set, play resumes exactly; without, each load
 * draws independently of any other. *size receives the bytes needed, and a NULL buffer asks for
 * that alone. */
CB_API cb_status cb_policy_save(const cb_policy *policy, void *buffer, size_t capacity,
                                size_t *size);
CB_API cb_status cb_policy_load(const void *buffer, size_t size, cb_policy **out);

/* The file is replaced atomically and synced: a kill or a full disk leaves the old one whole.
 * An existing file keeps its mode, and a new one can be read only by its owner. */
CB_API cb_status cb_policy_save_file(const cb_policy *policy, const char *path);
CB_API cb_status cb_policy_load_file(const char *path, cb_policy **out);

CB_API cb_status cb_policy_clone(const cb_policy *policy, cb_policy **out);

/* A text of the host's own that is saved with the policy, such as the names of its columns. It
 * is empty at first; the pointer is borrowed until the policy next changes. */
CB_API cb_status cb_policy_set_note(cb_policy *policy, const char *note);
CB_API const char *cb_policy_note(const cb_policy *policy);

/* ---- Looking inside. Plain getters give 0 or NULL for a null handle. ---- */

CB_API const char *cb_policy_algorithm(const cb_policy *policy); /* never "auto"; static */
CB_API const cb_space *cb_policy_space(const cb_policy *policy); /* borrowed */
CB_API uint64_t cb_policy_rounds(const cb_policy *policy);       /* rewards learned */
CB_API size_t cb_policy_memory(const cb_policy *policy);         /* bytes held */

/* The value of an option now in use, whether set, default or learned. Under adapt=on, lengths and
 * ridges refer to the scaled columns and rewards. An absent cap reads as UINT64_MAX. */
CB_API cb_status cb_policy_get_real(const cb_policy *policy, const char *name, double *value);
CB_API cb_status cb_policy_get_integer(const cb_policy *policy, const char *name, uint64_t *value);
CB_API cb_status cb_policy_get_word(const cb_policy *policy, const char *name, const char **value);

/* The options that the host set and that have no effect as the policy is set up, such as a
 * bandwidth with kernel=linear; then "start" and "scale", where a box has one that the algorithm
 * ignores. The names are static, and NULL past the end. */
CB_API const char *cb_policy_unused_option(const cb_policy *policy, size_t index);

/* How much each context column counts once scaled; all 1 under adapt=off. */
CB_API cb_status cb_policy_relevance(const cb_policy *policy, double *weights, size_t context_dim);

/* The fields that a policy over records has learned from, in the order that it met them. Any
 * output may be NULL. The name is borrowed until the policy next changes. `relevance` is the
 * field's share in what the policy has learned: the shares sum to 1, or are all 0 at first. */
CB_API size_t cb_policy_field_count(const cb_policy *policy);
CB_API cb_status cb_policy_field(const cb_policy *policy, size_t index, const char **name,
                                 int *of_candidates, double *relevance);

/* The points that the kernel models are built on, summed over arms; 0 for other algorithms. */
CB_API size_t cb_policy_dictionary_size(const cb_policy *policy);

/* Describes one of those points in the decision, in the host's units. */
CB_API cb_status cb_policy_dictionary_atom(const cb_policy *policy, size_t index,
                                           cb_decision *decision);

/* tr K(K + lambda I)^-1 over the rounds learned, with the model's own approximation of K. */
CB_API cb_status cb_policy_effective_dimension(const cb_policy *policy, double *value);

/* For supkucb and supekucb: the rounds recorded at a level, the first being 0. */
CB_API uint64_t cb_policy_level_rounds(const cb_policy *policy, size_t level);

CB_END_DECLS

#endif
