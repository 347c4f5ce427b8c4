/* What a model expects of each action that a round offers. */
#ifndef CBANDIT_TOOL_SCORES_H
#define CBANDIT_TOOL_SCORES_H

#include "logs/log_file.h"

typedef struct scored_action {
    size_t arm;  /* or the index of a candidate; SIZE_MAX for a continuous action */
    size_t side; /* a continuous one is the chosen action, but for this value along this side */
    double value;
    bool chosen;
    double reward, width; /* NaN if the model predicts nothing */
} scored_action;

/* The action that the decision holds, unscored. */
scored_action action_chosen(const cb_decision *decision);

/* Every arm or candidate on offer; or the chosen continuous action, and even steps along each of
 * its bounded sides. Returns an array of scored_action, which are unscored. */
GArray *actions_on_offer(const log_file *log, const cb_decision *chosen);

/* Fills in the score of the action that the decision holds. */
void action_predict(scored_action *action, const log_file *log, cb_decision *decision);

/* Describes the action in `trial`, which holds the round's offers, and fills in its score. */
void action_score(scored_action *action, const log_file *log, const cb_decision *chosen,
                  cb_decision *trial);

/* Its label, the candidate's id, or NULL for a continuous action. */
const char *action_name(const scored_action *action, const log_file *log);

#endif
