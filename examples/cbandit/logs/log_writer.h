/* The rounds of a game, written as a log that train and evaluate read. */
#ifndef CBANDIT_TOOL_LOG_WRITER_H
#define CBANDIT_TOOL_LOG_WRITER_H

#include "report.h"

/* The caller sets the first three. */
typedef struct log_writer {
    const dataset *data; /* NULL for an environment */
    const cb_space *space;
    csv_file csv;
    bool densities; /* what the last column holds; the first round decides */
    size_t rounds, certain, estimated;
} log_writer;

/* A game's on_round. */
void log_writer_add(void *user, const played_round *round);

/* Notes what the log is not fit for. */
void log_writer_close(log_writer *self, report *result);

#endif
