/* One refit: studying the kept rounds, and bringing the set in line with what they say. */
#ifndef CBI_PUBLISHED_ADAPTER_REFIT_H
#define CBI_PUBLISHED_ADAPTER_REFIT_H

#include "published/adapter/hyperparameters.h"
#include "published/adapter/rebuild.h"

typedef struct cbi_refitter {
    cbi_set_trainer *trainer;
    cbi_exploration *exploration;
    const cb_options *options;
    cbi_tracker tracker;
    cbi_hyperparameters prior; /* which may run ahead of the set's settings */
    bool knows_unit;           /* two rewards have differed */

    /* Scratch. */
    cbi_frame trial;
    cbi_scratch scratch;
} cbi_refitter;

/* Of a refitter with its first four fields set. Release it even after a failure. */
cb_status cbi_refit_init(cbi_refitter *refitter);
void cbi_refit_release(cbi_refitter *refitter);

/* Gives a set with no rounds its first settings. */
void cbi_refit_start(cbi_refitter *refitter);

/* Allows for one more round before the refit. */
cb_status cbi_refit_reserve(cbi_refitter *refitter);

/* Revises the prior in so many steps, and rebuilds the models. */
void cbi_refit(cbi_refitter *refitter, size_t steps);

#endif
