/* The reader of models in format 2, which release 1.1 wrote.
 *
 * Where an algorithm's state has kept its fields, the old bytes are rewritten for the current
 * reader. Where it has not, what the model knew is turned into kept rounds, and a new one is fitted
 * to them. The numbers in these files are the format's: never tune them. */
#ifndef CBI_FORMAT_VERSION_2_H
#define CBI_FORMAT_VERSION_2_H

#include "policy/policy.h"
#include "stream/tracker.h"

/* An algorithm's state as it was saved: readers of its two parts. */
typedef struct cbi_old_state {
    char algorithm[32];
    uint64_t rounds;
    cbi_archive predictor, trainer;
    cbi_history summaries; /* of ids, where those were the last columns of a price or a surface */
} cbi_old_state;

/* ---- version_2.c ---- */

/* Reads what follows the head of a model, for a policy that has its space and options. */
cb_status cbi_open_version_2(cb_policy *policy, const char *algorithm, cbi_archive *saved);

/* ---- version_2_bytes.c ---- */

/* A reader of the next section's contents, which `saved` moves past. */
cbi_archive cbi_old_section(cbi_archive *saved, const char *name);

/* Moves past so many rows of so many words. */
void cbi_old_skip(cbi_archive *saved, size_t rows, size_t words);

size_t cbi_old_count(cbi_archive *saved, size_t limit);
double cbi_old_real(cbi_archive *saved, double low, double high);

/* Writes the bytes of `saved` from `start` up to where it stands. */
void cbi_old_copy(cbi_archive *out, const cbi_archive *saved, size_t start);

/* The failure of a reader, or that of bytes which it has left unread. */
cb_status cbi_old_finish(cbi_archive *saved);

/* Has `write` make bytes from an object, and `read` read all of those into another. */
cb_status cbi_pass_on(cbi_transfer_fn write, const void *source, cbi_transfer_fn read,
                      void *target);

/* Reads a part of a learner from the bytes that `write` makes. */
cb_status cbi_open_rewritten(cbi_learner *learner, const cbi_part_ops *part, cbi_transfer_fn write,
                             const void *source);

/* ---- version_2_rounds.c ---- */

/* The words that followed a round's values where actions were continuous. */
enum { CBI_OLD_REWARD, CBI_OLD_WEIGHT, CBI_OLD_AGE, CBI_OLD_KEY, CBI_OLD_CHOSEN_AT, CBI_OLD_TAIL };

/* Each reads into a tracker that is set up and empty. These two are of the UCB algorithms, whose
 * model a row names among so many layers an arm. The second returns whether the bytes are of
 * release 1.0, whose models knew more than it kept. */
void cbi_old_schedule(cbi_archive *saved, cbi_tracker *tracker);
bool cbi_old_window(cbi_archive *saved, cbi_tracker *tracker, size_t model_count, size_t layers);

/* Of price, surface and trust, whose rounds had this kind of trace. Returns the weight of those
 * that the model stood on and no longer kept. */
double cbi_old_history(cbi_archive *saved, cbi_tracker *tracker, uint64_t rounds,
                       cbi_trace_kind trace_kind);

/* Puts rows in front of a window's, as pooled ones. */
cb_status cbi_prepend_pooled(cbi_window *window, const cbi_history *rows);

/* ---- The algorithms, a file each. A learner has its algorithm, space and options, and no state;
 * close it even after a failure. ---- */

cb_status cbi_open_old_ucb(cbi_learner *learner, cbi_old_state *old);
cb_status cbi_open_old_trust(cbi_learner *learner, cbi_old_state *old);

/* hkucb, price or surface. */
cb_status cbi_open_old_fitted(cbi_learner *learner, cbi_old_state *old);

/* The rounds that one of those kept, in a tracker that the caller releases. *gone receives the
 * weight of those that only its model knew. */
cb_status cbi_old_tracker(const cb_space *space, const cb_options *options, cbi_old_state *old,
                          cbi_tracker *tracker, double *gone);

/* For the engine, whose context begins with so many of an old window's columns. The first fits one
 * that has learned nothing to an old tracker. The second writes a row of its window. */
cb_status cbi_adopt_old_tracker(cbi_learner *learner, const cbi_tracker *old, size_t columns);
void cbi_convert_old_row(const cbi_learner *learner, const cbi_window *old, size_t place,
                         size_t columns, double *row);

/* Fits it afresh, with such rows in front of its own. */
cb_status cbi_refit_with_pooled(cbi_learner *learner, const cbi_history *rows);

/* The last step of such a fit. It joins pooled rows that outnumber the window's spare ones, since
 * the next pooling would take the rest of them for rounds as they came. */
cb_status cbi_pool_old_rows(cbi_learner *learner);

/* The most rounds that get predictions: four each make as many rows as pooling would have left. */
enum { CBI_MOST_PREDICTED = CBI_USUAL_ROUNDS / 8 };

/* Of price or surface: puts in front of the window rows that hold the model's own predictions, at
 * some kept rounds, where they share this weight, and around them. Where the model was of a sale,
 * the row's reward is the chance of one. Any summaries take turns in those rounds, and then the
 * rows of a box keep only each peak. */
cb_status cbi_old_predictions(const cb_space *space, cbi_old_state *old, double weight,
                              cbi_window *window);

/* Any of the above, or one whose state is as it was, by the learner's algorithm. */
cb_status cbi_open_old_learner(cbi_learner *learner, cbi_old_state *old);

/* Gives the policy its algorithm too. */
cb_status cbi_open_old_records(cb_policy *policy, cbi_old_state *state);

/* Gives a policy an algorithm, and leaves out the options that would now be refused. */
cb_status cbi_bind_old(cb_policy *policy, const char *algorithm);

/* Rewrites a queue of rounds that had so many more values each, from the sparse model. */
void cbi_rewrite_old_queue(cbi_archive *out, cbi_archive *saved, const cbi_shape *shape);

#endif
