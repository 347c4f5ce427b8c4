#include "stream/round_queue.h"

#include <stdlib.h>

#include "core/outcomes.h"

typedef struct kept_round {
    size_t length; /* in bytes, with this field */
    cbi_round round;
    double *values;
    double reward, time;
} kept_round;

static void transfer_round(cbi_archive *archive, const cbi_round_queue *queue, kept_round *kept) {
    cbi_archive_size(archive, &kept->length, SIZE_MAX, "length of a round");
    if (archive->reading && cbi_archive_check(archive, kept->length <= archive->end, "round")) {
        archive->end = cbi_max(kept->length, archive->position);
    }
    cbi_archive_real(archive, &kept->reward, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE, "reward");
    cbi_archive_real(archive, &kept->time, 0, CB_MAX_MAGNITUDE, "time");
    cbi_round_transfer(archive, &queue->shape, &kept->round, kept->values);
    cbi_round_transfer_sections(archive, &queue->shape, &kept->round);
    cbi_archive_check(archive, !archive->reading || archive->position == kept->length, "round");
}

static size_t length_at(const cbi_round_queue *queue, size_t at) {
    size_t length = 0;
    cbi_archive archive = {queue->bytes + at, .end = queue->end - at, .reading = true};
    cbi_archive_size(&archive, &length, SIZE_MAX, "length of a round");
    return length;
}

/* The rounds fill at most half of most_bytes, and one round a quarter. So moving them to the front
 * always makes room, and is rare. */
static cb_status reserve(cbi_round_queue *queue, size_t length) {
    size_t used = queue->end - queue->start;
    if (queue->end + length <= queue->capacity) {
        return CB_OK;
    }
    size_t wanted = cbi_max(cbi_min(2 * (used + length), queue->most_bytes), used + length);
    bool grows = 4 * (used + length) > 3 * queue->capacity && wanted > queue->capacity;
    unsigned char *bytes = grows ? cbi_allocate(wanted, 1) : queue->bytes;
    if (!bytes) {
        return CB_ERROR_MEMORY;
    }
    if (used > 0) {
        memmove(bytes, queue->bytes + queue->start, used);
    }
    if (grows) {
        free(queue->bytes);
        queue->bytes = bytes;
        queue->capacity = wanted;
    }
    queue->start = 0;
    queue->end = used;
    return CB_OK;
}

static cb_status keep_only_played(cbi_round_queue *queue, cbi_round *round) {
    if (!queue->shape.record_action) {
        /* A rung has no meaning without its ladder. */
        round->offer = cbi_is_ladder(round->offer) ? round->offer : NULL;
        return CB_OK;
    }
    if (round->known) {
        CBI_TRY(cbi_known_of_arm(&queue->known, round->known, round->arm));
        round->known = queue->known;
    }
    const uint64_t *record = cbi_snapshot_record(round->offer, round->arm);
    size_t size = (size_t)record[0];
    CBI_TRY(cbi_snapshot_open(&queue->played, CBI_OFFER_RECORDS, 1, 1 + size));
    uint64_t *words = queue->played->data;
    words[0] = 1;
    memcpy(words + 1, record, size * sizeof *words);
    round->offer = queue->played;
    round->arm = 0;
    return CB_OK;
}

cb_status cbi_round_queue_stage(cbi_round_queue *queue, const cbi_feedback *feedback) {
    kept_round kept = {0, *feedback->round, (double *)feedback->context, .reward = feedback->reward,
                       .time = queue->time};
    CBI_TRY(keep_only_played(queue, &kept.round));
    cbi_archive measure = {0};
    transfer_round(&measure, queue, &kept);
    kept.length = measure.position;
    queue->staged = 0;
    if (kept.length <= queue->most_bytes / 4) {
        CBI_TRY(reserve(queue, kept.length));
        transfer_round(&(cbi_archive){.target = queue->bytes + queue->end}, queue, &kept);
        queue->staged = kept.length;
    }
    return CB_OK;
}

/* A round that was too large empties it: what it holds are always the latest, with no gap. */
void cbi_round_queue_commit(cbi_round_queue *queue) {
    queue->end += queue->staged;
    queue->count += queue->staged > 0;
    size_t most = queue->staged > 0 ? queue->most_rounds : 0;
    while (queue->count > most || queue->end - queue->start > queue->most_bytes / 2) {
        queue->start += length_at(queue, queue->start);
        queue->count--;
    }
}

cb_status cbi_round_queue_replay(const cbi_round_queue *queue, cbi_round_visitor visit,
                                 void *argument) {
    double *values = cbi_allocate(cbi_round_length(&queue->shape), sizeof *values);
    cb_status status = values ? CB_OK : CB_ERROR_MEMORY;
    for (size_t at = queue->start; at < queue->end && status == CB_OK;) {
        kept_round kept = {.round = cbi_round_of_arm(SIZE_MAX), .values = values};
        cbi_archive archive = {queue->bytes + at, .end = queue->end - at, .reading = true};
        transfer_round(&archive, queue, &kept);
        status = archive.status != CB_OK
                     ? archive.status
                     : visit(argument, &(cbi_feedback){&kept.round, values, .reward = kept.reward},
                             kept.time);
        cbi_round_release(&kept.round);
        at += kept.length;
    }
    free(values);
    return status;
}

cbi_round_queue cbi_round_queue_tail(const cbi_round_queue *queue, size_t count) {
    cbi_round_queue tail = *queue;
    for (; tail.count > count; tail.count--) {
        tail.start += length_at(queue, tail.start);
    }
    return tail;
}

static cb_status count_round(void *count, const cbi_feedback *feedback, double time) {
    (void)time;
    (void)feedback;
    ++*(size_t *)count;
    return CB_OK;
}

void cbi_round_queue_transfer(cbi_archive *archive, cbi_round_queue *queue) {
    size_t size = queue->end - queue->start;
    cbi_archive_size(archive, &size, SIZE_MAX, "size of the history");
    if (size == 0 || !cbi_archive_holds(archive, size, 1, "size of the history")) {
        return;
    }
    if (!archive->reading) {
        cbi_archive_bytes(archive, queue->bytes + queue->start, size);
    } else if (cbi_archive_try(archive, reserve(queue, size))) {
        cbi_archive_bytes(archive, queue->bytes, size);
        queue->end = size;
        cbi_archive_try(archive, cbi_round_queue_replay(queue, count_round, &queue->count));
    }
}

void cbi_round_queue_release(cbi_round_queue *queue) {
    free(queue->bytes);
    cbi_snapshot_hold(&queue->played, NULL);
    cbi_snapshot_hold(&queue->known, NULL);
}
