/* Robust scaling of columns, so that their units, origins and tails do not matter. */
#ifndef CBI_FEATURES_SCALER_H
#define CBI_FEATURES_SCALER_H

#include "core/archive.h"

/* Rows that a fit reads of a column that varies, evenly spread over those given. */
enum { CBI_SCALER_SAMPLE = 256 };

typedef struct cbi_scaler {
    size_t dim;
    cbi_array columns; /* each column's parameters */
} cbi_scaler;

/* Until its first fit, a scaler maps every row to zeros. Only this call allocates. */
cb_status cbi_scaler_init(cbi_scaler *scaler, size_t dim);
void cbi_scaler_release(cbi_scaler *scaler);

/* Fits columns first to first + count - 1 to `row_count` rows that lie `stride` apart. The
 * workspace holds row_count values. It neither allocates nor locks, so a control loop may spread
 * a fit over its rounds. */
void cbi_scaler_fit(cbi_scaler *scaler, size_t first, size_t count, const double *rows,
                    size_t row_count, size_t stride, double *workspace);

/* The same for one coordinate of at least one action, where different values must stay different:
 * none is capped. False if the values are all one; any other is then mapped as a raised flag is, up
 * or down. */
bool cbi_scaler_fit_coordinate(cbi_scaler *scaler, size_t column, const double *values,
                               size_t count, size_t stride, double *workspace);

/* The same for values that lie evenly between two bounds. */
void cbi_scaler_fit_range(cbi_scaler *scaler, size_t column, double lowest, double highest);

/* Takes a coordinate's scale back from an earlier scaler, if it varied there. */
void cbi_scaler_recall(cbi_scaler *scaler, const cbi_scaler *earlier, size_t column);

/* Writes dim bounded values, of about zero mean and unit variance. Returns how many of the row's
 * values lie far from all that the fit saw, which tells of drift or of a column waking up. */
size_t cbi_scaler_apply(const cbi_scaler *scaler, const double *row, double *restrict scaled);

/* False for a column that the last fit found constant, which is mapped to zero. */
bool cbi_scaler_varies(const cbi_scaler *scaler, size_t column);

/* Until its next fit, the column is mapped to zero and none of its values is far. */
void cbi_scaler_mute(cbi_scaler *scaler, size_t column);

/* Between scalers of the same dim. */
void cbi_scaler_copy(cbi_scaler *to, const cbi_scaler *from);

size_t cbi_scaler_memory(const cbi_scaler *scaler);

/* Of a scaler that cbi_scaler_init has set up. */
void cbi_scaler_transfer(cbi_archive *archive, cbi_scaler *scaler);

#endif
