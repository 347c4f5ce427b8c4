/* The candidates of one choice as a set's models see them.
 *
 * Opening a scan gives every mean, at O(m) each, and the prior's width as a bound. An exact width
 * costs O(m^2), and is computed only when a rule asks. All values are in the models' units. */
#ifndef CBI_PUBLISHED_SEARCH_SCAN_H
#define CBI_PUBLISHED_SEARCH_SCAN_H

#include "core/offer.h"
#include "published/model/model_set.h"

/* What a choice leaves at the start of its workspace for `learn`; it points into that workspace. */
typedef struct cbi_cache {
    const double *context;  /* scaled */
    size_t unusual;         /* as cbi_frame_context returned */
    const cbi_model *model; /* that `seen` belongs to; NULL for none */
    cbi_projection seen;
} cbi_cache;

typedef struct cbi_scan {
    const cbi_model_set *set;
    size_t layer;
    cbi_offer offer;
    size_t length; /* of the longest row */
    cbi_cache *cache;

    double *point;                 /* the scaled context, and room for an action */
    double context_prior;          /* k_x(x, x) */
    const double *actions;         /* of a shared model: scaled, a row an arm */
    const cbi_action_table *table; /* NULL unless it serves these actions */

    /* A value a candidate. */
    double *means;
    double *widths; /* an upper bound until `exact` */
    bool *exact;
    double **rows; /* with a model an arm */

    double *context_row; /* of a shared kernel model: k_x against each atom */
} cbi_scan;

/* Values of workspace that a scan of this offer needs, in any layer; and its longest row. */
size_t cbi_scan_workspace(const cbi_model_set *set, const cbi_offer *offer, size_t *length);

/* Cuts its part from the workspace, beginning with the cache. */
void cbi_scan_open(cbi_scan *scan, const cbi_model_set *set, size_t layer, const double *context,
                   const cbi_offer *offer, cbi_arena *arena);

static inline const cbi_model *cbi_scan_model(const cbi_scan *scan, size_t candidate) {
    return cbi_model_set_at(scan->set, scan->layer, cbi_offer_arm(&scan->offer, candidate));
}

static inline const double *cbi_scan_action(const cbi_scan *scan, size_t candidate) {
    return scan->actions + cbi_offer_arm(&scan->offer, candidate) * scan->set->settings.action_dim;
}

/* Sets a projection's row and prior. With a model an arm, its row is pointed at the scan's own. */
void cbi_scan_locate(const cbi_scan *scan, size_t candidate, cbi_projection *projection);

/* Records the exact width, from a finished projection. */
void cbi_scan_settle(cbi_scan *scan, size_t candidate, const cbi_projection *projection);

/* Locates, projects and settles up to CBI_PASS_INPUTS candidates. */
void cbi_scan_resolve(cbi_scan *scan, const size_t *candidates, cbi_projection *const *projections,
                      size_t count);

/* Makes every width exact. Takes CBI_PASS_INPUTS projections' worth of workspace, or, to keep
 * them all, an array of one projection a candidate and NULL. */
void cbi_scan_resolve_all(cbi_scan *scan, cbi_projection *kept, cbi_arena arena);

#endif
