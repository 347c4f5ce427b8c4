/* Work that is done in pieces, so that it can stop between any two and go on later. The pieces
 * depend on the work alone, so its result does not depend on where it stopped. */
#ifndef CBI_ENGINE_PIECES_H
#define CBI_ENGINE_PIECES_H

#include "core/memory.h"

/* Work is counted in multiplications of a matrix product. A piece takes about the first count. A
 * value that passes through memory, and one that passes through exp, count as the others. */
#define CBI_PIECE_WORK 4e6
#define CBI_STREAM_WORK 12.0
#define CBI_EXP_WORK 300.0

/* All zero is at the start. */
typedef struct cbi_progress {
    size_t stage, next;
} cbi_progress;

typedef struct cbi_piece {
    size_t first, end;
} cbi_piece;

/* The next of a stage's items, which each add so much to *work. After the last, the progress is at
 * the start of the next stage. */
static inline cbi_piece cbi_take_piece(cbi_progress *progress, size_t total, double each,
                                       double *work) {
    cbi_piece piece = {progress->next,
                       cbi_min(progress->next + 1 + (size_t)(CBI_PIECE_WORK / (each + 1)), total)};
    *work += each * (double)(piece.end - piece.first);
    *progress = piece.end < total ? (cbi_progress){progress->stage, piece.end}
                                  : (cbi_progress){progress->stage + 1, 0};
    return piece;
}

#endif
