/* What a Nystrom model needs beside it for its dictionary to be drawn afresh after each batch: the
 * width that each of its samples had at the batch's start.
 *
 * If something else rebuilds the model, the batch starts again from what it then is. */
#ifndef CBI_PUBLISHED_BKB_BATCH_WIDTHS_H
#define CBI_PUBLISHED_BKB_BATCH_WIDTHS_H

#include "published/bkb/nystrom_build.h"

/* All zero goes with an empty model. */
typedef struct cbi_batch_widths {
    cbi_history marks; /* one for each of the model's samples */
    uint64_t edition;  /* of the atoms that they describe */
    bool only_derived; /* from the model as it is, so they are not saved */

    size_t waiting;     /* the last samples, which belong to this batch */
    cbi_triangle start; /* T before them, if there are any */
    cbi_array frozen;   /* the weights, while one of them is learned */

    /* The plan. */
    size_t sample_count;
    bool appends;
    const cbi_projection *first_seen; /* NULL, or that of the first sample to append */
    cbi_model built;
    cbi_array built_marks;
} cbi_batch_widths;

/* A point's width^2 at the start of the batch, from its projection now. `spare` holds a row. */
double cbi_batch_widths_start_variance(const cbi_batch_widths *batch, const cbi_model *model,
                                       const cbi_projection *seen, double *spare);

/* Before and after the model learns a sample within the batch, so that its mean stays. */
cb_status cbi_batch_widths_freeze(cbi_batch_widths *batch, const cbi_model *model);
void cbi_batch_widths_note(cbi_batch_widths *batch, cbi_model *model, double variance);

/* Each sample in turn, oldest first, takes a uniform and is drawn if that is below q width^2. */
typedef struct cbi_draw {
    double oversampling; /* q */
    cbi_random random;

    /* NULL, or the sample that ends the batch: the model has room for it, and has not learned it.
     */
    const double *last_sample;
    const cbi_projection *last_seen; /* which must last until the commit */
    double last_variance;
} cbi_draw;

/* Ending a batch in two steps. The first does all that can fail, and the model stays as it is. */
cb_status cbi_batch_widths_plan(cbi_batch_widths *batch, cbi_model *model, cbi_draw *draw,
                                cbi_build_memory *space);
void cbi_batch_widths_commit(cbi_batch_widths *batch, cbi_model *model,
                             const cbi_build_memory *space);

void cbi_batch_widths_release(cbi_batch_widths *batch);
size_t cbi_batch_widths_memory(const cbi_batch_widths *batch);
void cbi_batch_widths_transfer(cbi_archive *archive, cbi_batch_widths *batch,
                               const cbi_model *model);

#endif
