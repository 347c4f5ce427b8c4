/* The rules that turn a set's means and widths into a choice. Each reserves the request's scratch,
 * and answers it. */
#ifndef CBI_PUBLISHED_SEARCH_RULES_H
#define CBI_PUBLISHED_SEARCH_RULES_H

#include "core/request.h"
#include "published/search/play_counts.h"
#include "published/search/search.h"
#include "select/rules.h"

typedef struct cbi_bound {
    const cbi_model_set *set;
    double beta;
    double
        optimism; /* is added in full at the prior's width, and falls with the square of a width */
    const cbi_play_counts *forced; /* NULL, or whose debts get a share of the choices */
} cbi_bound;

/* The highest mean + beta * width, with the optimism; ties are broken by the request's generator.
 * The exact widths of many requests share their passes over the factors. */
cb_status cbi_choose_by_bound(cbi_bound bound, cbi_request *requests, size_t count);

/* The same over a bounded box, as well as a few rounds of search can find it. */
cb_status cbi_choose_in_box(cbi_bound bound, cbi_request *request);

/* The highest of one draw of all scores from the posterior, its deviations multiplied by beta. The
 * probability is estimated from `draws` such draws. */
cb_status cbi_choose_by_thompson(const cbi_model_set *set, double beta, size_t draws,
                                 cbi_request *request);

/* Each candidate but the best has probability 1 / (count + greed * its gap in mean). */
cb_status cbi_choose_by_squarecb(const cbi_model_set *set, double greed, cbi_request *request);

/* Staged elimination, whose steps algorithms/elimination/elimination.h numbers. Means and w count
 * in multiples of `unit`, which is in the models' units. */
typedef struct cbi_stages {
    double eta;
    double unit;
    double floor; /* 1/sqrt(T) */
} cbi_stages;

cb_status cbi_choose_by_elimination(const cbi_model_set *set, cbi_stages stages,
                                    cbi_request *request);

/* The best mean, each by the level that is narrowest there. */
cb_status cbi_choose_by_narrowest_level(const cbi_model_set *set, cbi_request *request);

/* Opens a scan of an offer at the request's context, and begins the search for the bound. */
void cbi_search_request(cbi_search *search, cbi_scan *scan, cbi_bound bound,
                        const cbi_request *request, const cbi_offer *offer, cbi_arena arena);

/* Answers a request with a finished search over its whole offer. `forced` is as in cbi_bound. */
cb_status cbi_answer_from_search(const cbi_search *search, const cbi_play_counts *forced,
                                 cbi_request *request);

#endif
