/* A sliding window of rows, oldest first and contiguous. */
#ifndef CBI_STREAM_HISTORY_H
#define CBI_STREAM_HISTORY_H

#include "algebra/dense.h"
#include "core/archive.h"

/* Zero but for `width` is an empty history. */
typedef struct cbi_history {
    size_t width;
    size_t count;
    size_t first;     /* rows before it are dropped, and not yet reclaimed */
    uint64_t dropped; /* rows, ever */
    cbi_array rows;
} cbi_history;

static inline double *cbi_history_row(const cbi_history *history, size_t index) {
    return history->rows.data + (history->first + index) * history->width;
}

/* The rows from `index` on. */
static inline cbi_matrix cbi_history_from(const cbi_history *history, size_t index) {
    double *rows = index < history->count ? cbi_history_row(history, index) : NULL;
    return (cbi_matrix){rows, history->count - index, history->width, history->width};
}

/* Makes room for `extra` more rows, which may move the others. A window that drops a row for each
 * that it gains soon stops allocating. */
cb_status cbi_history_reserve(cbi_history *history, size_t extra);

/* The new last row, for the caller to fill. */
static inline double *cbi_history_append(cbi_history *history) {
    return cbi_history_row(history, history->count++);
}

/* Drops the oldest rows until at most `count` are left. */
void cbi_history_keep(cbi_history *history, size_t count);

void cbi_history_release(cbi_history *history);
void cbi_history_transfer(cbi_archive *archive, cbi_history *history, size_t limit);

#endif
