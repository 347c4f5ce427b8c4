#include "algorithms/records/history.h"

#include <stdlib.h>

#include "algorithms/records/records.h"

typedef struct kept_round {
    size_t length; /* in bytes, with this field */
    cbi_round round;
    double *values;
    double reward, time, verdicts[CBI_MOST_VERDICTS];
} kept_round;

static void transfer_round(cbi_archive *archive, const cbi_round_history *history,
                           kept_round *kept) {
    cbi_archive_size(archive, &kept->length, SIZE_MAX, "length of a round");
    if (archive->reading && cbi_archive_check(archive, kept->length <= archive->end, "round")) {
        archive->end = cbi_max(kept->length, archive->position);
    }
    cbi_archive_real(archive, &kept->reward, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE, "reward");
    cbi_archive_real(archive, &kept->time, 0, CB_MAX_MAGNITUDE, "time");
    cbi_archive_reals(archive, kept->verdicts, history->verdict_count);
    cbi_archive_check_given(archive, kept->verdicts, history->verdict_count, "value of a round");
    cbi_round_transfer(archive, &history->shape, &kept->round, kept->values);
    cbi_round_transfer_sections(archive, &history->shape, &kept->round);
    cbi_archive_check(archive, !archive->reading || archive->position == kept->length, "round");
}

static size_t length_at(const cbi_round_history *history, size_t at) {
    size_t length = 0;
    cbi_archive archive = {history->bytes + at, .end = history->end - at, .reading = true};
    cbi_archive_size(&archive, &length, SIZE_MAX, "length of a round");
    return length;
}

/* The rounds fill at most half of most_bytes, and one round a quarter. So moving them to the front
 * always makes room, and is rare. */
static cb_status reserve(cbi_round_history *history, size_t length) {
    size_t used = history->end - history->start;
    if (history->end + length <= history->capacity) {
        return CB_OK;
    }
    size_t wanted = cbi_max(cbi_min(2 * (used + length), history->most_bytes), used + length);
    bool grows = 4 * (used + length) > 3 * history->capacity && wanted > history->capacity;
    unsigned char *bytes = grows ? cbi_allocate(wanted, 1) : history->bytes;
    if (!bytes) {
        return CB_ERROR_MEMORY;
    }
    if (used > 0) {
        memmove(bytes, history->bytes + history->start, used);
    }
    if (grows) {
        free(history->bytes);
        history->bytes = bytes;
        history->capacity = wanted;
    }
    history->start = 0;
    history->end = used;
    return CB_OK;
}

static cb_status keep_only_played(cbi_round_history *history, cbi_round *round) {
    if (!history->shape.record_action) {
        round->offer = NULL;
        return CB_OK;
    }
    const uint64_t *record = cbi_snapshot_record(round->offer, round->arm);
    size_t size = (size_t)record[0];
    CBI_TRY(cbi_snapshot_open(&history->played, CBI_OFFER_RECORDS, 1, 1 + size));
    uint64_t *words = history->played->data;
    words[0] = 1;
    memcpy(words + 1, record, size * sizeof *words);
    round->offer = history->played;
    round->arm = 0;
    return CB_OK;
}

cb_status cbi_round_history_stage(cbi_round_history *history, const cbi_feedback *feedback,
                                  const double *verdicts) {
    kept_round kept = {0, *feedback->round, (double *)feedback->context, .reward = feedback->reward,
                       .time = history->time};
    cbi_copy(kept.verdicts, verdicts, history->verdict_count);
    CBI_TRY(keep_only_played(history, &kept.round));
    cbi_archive measure = {0};
    transfer_round(&measure, history, &kept);
    kept.length = measure.position;
    history->staged = 0;
    if (kept.length <= history->most_bytes / 4) {
        CBI_TRY(reserve(history, kept.length));
        transfer_round(&(cbi_archive){.target = history->bytes + history->end}, history, &kept);
        history->staged = kept.length;
    }
    return CB_OK;
}

/* A round that was too large empties it: what it holds are always the latest, with no gap. */
void cbi_round_history_commit(cbi_round_history *history) {
    history->end += history->staged;
    history->count += history->staged > 0;
    size_t most = history->staged > 0 ? history->most_rounds : 0;
    while (history->count > most || history->end - history->start > history->most_bytes / 2) {
        history->start += length_at(history, history->start);
        history->count--;
    }
}

cb_status cbi_round_history_replay(const cbi_round_history *history, cbi_round_visitor visit,
                                   void *argument) {
    double *values = cbi_allocate(cbi_round_length(&history->shape), sizeof *values);
    cb_status status = values ? CB_OK : CB_ERROR_MEMORY;
    for (size_t at = history->start; at < history->end && status == CB_OK;) {
        kept_round kept = {.round = cbi_round_of_arm(SIZE_MAX), .values = values};
        cbi_archive archive = {history->bytes + at, .end = history->end - at, .reading = true};
        transfer_round(&archive, history, &kept);
        kept.round.trace_kind = CBI_TRACE_NONE;
        status = archive.status != CB_OK
                     ? archive.status
                     : visit(argument, &(cbi_feedback){&kept.round, values, .reward = kept.reward},
                             kept.verdicts, kept.time);
        cbi_round_release(&kept.round);
        at += kept.length;
    }
    free(values);
    return status;
}

cbi_round_history cbi_round_history_tail(const cbi_round_history *history, size_t count) {
    cbi_round_history tail = *history;
    for (; tail.count > count; tail.count--) {
        tail.start += length_at(history, tail.start);
    }
    return tail;
}

static cb_status count_round(void *count, const cbi_feedback *feedback, const double *verdicts,
                             double time) {
    (void)time;
    (void)feedback;
    (void)verdicts;
    ++*(size_t *)count;
    return CB_OK;
}

void cbi_round_history_transfer(cbi_archive *archive, cbi_round_history *history) {
    size_t size = history->end - history->start;
    cbi_archive_size(archive, &size, SIZE_MAX, "size of the history");
    if (size == 0 || !cbi_archive_holds(archive, size, 1, "size of the history")) {
        return;
    }
    if (!archive->reading) {
        cbi_archive_bytes(archive, history->bytes + history->start, size);
    } else if (cbi_archive_try(archive, reserve(history, size))) {
        cbi_archive_bytes(archive, history->bytes, size);
        history->end = size;
        cbi_archive_try(archive, cbi_round_history_replay(history, count_round, &history->count));
    }
}

void cbi_round_history_release(cbi_round_history *history) {
    free(history->bytes);
    cbi_snapshot_hold(&history->played, NULL);
}
