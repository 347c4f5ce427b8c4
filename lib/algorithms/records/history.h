/* The latest rounds as saved bytes, to rebuild the dense model from and to pass on in a merge. Of
 * an offer it keeps only the record that was played. */
#ifndef CBI_ALGORITHMS_RECORDS_HISTORY_H
#define CBI_ALGORITHMS_RECORDS_HISTORY_H

#include "algorithms/algorithm.h"

typedef struct cbi_round_history {
    cbi_shape shape;
    size_t verdict_count;
    size_t most_rounds, most_bytes;

    unsigned char *bytes; /* from `start` to `end`, each round as its length and then itself */
    size_t start, end, capacity;
    size_t count;
    double time;          /* what the host's clock has aged the past by, in all */
    size_t staged;        /* bytes of the round that waits after `end`; 0 if it is too large */
    cbi_snapshot *played; /* scratch */
} cbi_round_history;

/* Writes a round after the last, where it counts only once it is committed. */
cb_status cbi_round_history_stage(cbi_round_history *history, const cbi_feedback *feedback,
                                  const double *verdicts);
void cbi_round_history_commit(cbi_round_history *history);

/* Calls `visit` for each round, oldest first, until one fails. The rounds have lost the algorithm's
 * trace, which belonged to another state. */
typedef cb_status (*cbi_round_visitor)(void *argument, const cbi_feedback *feedback,
                                       const double *verdicts, double time);
cb_status cbi_round_history_replay(const cbi_round_history *history, cbi_round_visitor visit,
                                   void *argument);

/* Its last `count` rounds, in borrowed bytes. */
cbi_round_history cbi_round_history_tail(const cbi_round_history *history, size_t count);

/* Of a history that has its first four fields. Reading checks every round. */
void cbi_round_history_transfer(cbi_archive *archive, cbi_round_history *history);

void cbi_round_history_release(cbi_round_history *history);

#endif
