/* Randomised play over one or two bounded sides, with its exact density. An action's positions are
 * drawn evenly from one of the cells that cut the range on offer, or from one of two bells: a
 * logistic distribution along each side, truncated to its own range. */
#ifndef CBI_SELECT_MIXTURE_H
#define CBI_SELECT_MIXTURE_H

#include "core/request.h"
#include "features/axis.h"

enum { CBI_MOST_CELLS = 64 };

typedef struct cbi_bell {
    double share; /* of what the cells leave */
    double centre[CBI_MOST_SIDES], deviation[CBI_MOST_SIDES];
    cbi_span range[CBI_MOST_SIDES];
} cbi_bell;

typedef struct cbi_mixture {
    size_t sides;
    const cbi_axis *axes;
    cbi_span offer[CBI_MOST_SIDES]; /* as positions */
    cbi_bell bells[2];              /* the first is centred on the action to exploit */
    cbi_bell rule;                  /* around today's rule; its share is of all play */
    size_t cuts, cell_count;        /* along a side, and in all; 0 for no cells */
    double cells[CBI_MOST_CELLS];   /* their chances */
} cbi_mixture;

/* With no cells, and bells that have the offer's range, for the caller to shape. */
void cbi_mixture_open(cbi_mixture *mixture, const cbi_axis *axes, const cb_space *space,
                      const cbi_offer *offer);

/* For explore=squarecb: gives each cell the chance 1 / (cells + greed * gap) of Foster and
 * Rakhlin (2020). `mean` is the reward expected at some positions, in units of its usual size. */
void cbi_mixture_cover(cbi_mixture *mixture, double greed,
                       double (*mean)(const void *model, const double *positions),
                       const void *model);

/* Draws, exploits, or gives the density at the request's action. */
cbi_cause cbi_mixture_answer(const cbi_mixture *mixture, const cb_space *space,
                             cbi_request *request);

/* Reports a density, unless it has left the range of a double. */
void cbi_report_density(cbi_request *request, double density);

#endif
