/* The latest rounds as saved bytes, where they hold records: to pass on in a merge, and to encode
 * again. Of an offer it keeps only the record that was played. */
#ifndef CBI_STREAM_ROUND_QUEUE_H
#define CBI_STREAM_ROUND_QUEUE_H

#include "core/algorithm.h"

typedef struct cbi_round_queue {
    cbi_shape shape;
    size_t most_rounds, most_bytes;

    unsigned char *bytes; /* from `start` to `end`, each round as its length and then itself */
    size_t start, end, capacity;
    size_t count;
    double time;   /* what the host's clock has aged the past by, in all */
    size_t staged; /* bytes of the round that waits after `end`; 0 if it is too large */
    cbi_snapshot *played, *known; /* scratch */
} cbi_round_queue;

/* Writes a round after the last, where it counts only once it is committed. */
cb_status cbi_round_queue_stage(cbi_round_queue *queue, const cbi_feedback *feedback);
void cbi_round_queue_commit(cbi_round_queue *queue);

/* Calls `visit` for each round, oldest first, until one fails. */
typedef cb_status (*cbi_round_visitor)(void *argument, const cbi_feedback *feedback, double time);
cb_status cbi_round_queue_replay(const cbi_round_queue *queue, cbi_round_visitor visit,
                                 void *argument);

/* Its last `count` rounds, in borrowed bytes. */
cbi_round_queue cbi_round_queue_tail(const cbi_round_queue *queue, size_t count);

/* Of a queue that has its first three fields. Reading checks every round. */
void cbi_round_queue_transfer(cbi_archive *archive, cbi_round_queue *queue);

void cbi_round_queue_release(cbi_round_queue *queue);

#endif
