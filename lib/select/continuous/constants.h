/* The constants of exploration among continuous actions. No saved file needs one to be read. */
#ifndef CBI_SELECT_CONTINUOUS_CONSTANTS_H
#define CBI_SELECT_CONTINUOUS_CONSTANTS_H

/* Cells along each of one side and of two, under explore=squarecb. */
enum { CUTS_OF_ONE = 32, CUTS_OF_TWO = 8 };

/* ---- Prices ---- */

/* A search's first grid, and its halvings: few where play spreads anyway, and many to exploit. */
enum { PRICE_INTERVALS = 10, PRICE_HALVINGS = 4, EXACT_HALVINGS = 14 };

/* In posterior deviations of the index: how far play leans to the side that wins less, and how
 * widely it spreads. A flat stretch of the link counts as this steep, or play would run away. */
static const double PRICE_OPTIMISM = 0.5, PRICE_SPREAD = 1, LEAST_SPREAD_SLOPE = 0.5;

/* ---- The response surface ---- */

enum { SURFACE_HALVINGS = 6 };

/* A rival of the best action is raised by sqrt(this * log rounds) deviations of their difference,
 * and the highest takes this share of play. Play spreads by so many deviations of the shift. */
static const double RIVAL_OPTIMISM = 0.3, RIVAL_SHARE = 0.15, SURFACE_SPREAD = 1;

/* A prior learned on one peak can hide a narrow one. So this share of play goes to the cells of the
 * box that are owed a round. Each is owed one that disappoints, and one more as often as the rounds
 * have grown by a factor from a number. */
static const double FORCED_SHARE = 0.25, FORCED_GROWTH = 4, FORCED_FROM = 400;

/* Without columns there is no shift to be unsure of. Play still spreads, by this over the root of
 * the rounds, so that the peak can be placed. */
static const double LEAST_SPREAD = 0.15;

#endif
