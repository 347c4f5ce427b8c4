/* The rules that turn a bank's means and widths into a choice. Each reserves the request's scratch,
 * and answers it. */
#ifndef CBI_POLICY_RULES_H
#define CBI_POLICY_RULES_H

#include "policy/algorithm.h"
#include "policy/search.h"

/* The highest mean + beta * width; ties are broken by the request's generator. */
cb_status cbi_choose_by_bound(const cbi_bank *bank, double beta, cbi_request *request);

/* The same for many requests, whose exact widths share level-3 BLAS calls. */
cb_status cbi_choose_many_by_bound(const cbi_bank *bank, double beta, cbi_request *requests,
                                   size_t count);

/* The same over a bounded box, as well as a few rounds of search can find it. */
cb_status cbi_choose_in_box(const cbi_bank *bank, double beta, cbi_request *request);

/* Answers a dwindling share of a box's requests with evenly spread actions, and returns whether
 * this was one. A prior learned from play that has settled on one peak sees no reason to look
 * elsewhere. */
bool cbi_survey_box(const cb_policy *policy, cbi_request *request);

/* The highest of one draw of all scores from the posterior, its deviations multiplied by beta. The
 * probability is estimated from `draws` such draws. */
cb_status cbi_choose_by_thompson(const cbi_bank *bank, double beta, size_t draws,
                                 cbi_request *request);

/* Each candidate but the best has probability 1 / (count + greed * its gap in mean). */
cb_status cbi_choose_by_squarecb(const cbi_bank *bank, double greed, cbi_request *request);

/* Answers a request with a finished search over its whole offer. */
cb_status cbi_answer_from_search(const cbi_search *search, cbi_request *request);

/* For when no candidate's score is a number. */
cb_status cbi_fail_without_scores(void);

#endif
