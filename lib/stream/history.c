#include "stream/history.h"

cb_status cbi_history_reserve(cbi_history *history, size_t extra) {
    size_t end = history->first + history->count + extra;
    /* Sliding back only after a quarter has been dropped costs at most four copies a row. */
    if (end * history->width > history->rows.capacity && history->first > history->count / 4) {
        cbi_copy(history->rows.data, cbi_history_row(history, 0), history->count * history->width);
        end -= history->first;
        history->first = 0;
    }
    return history->rows.data && end * history->width <= history->rows.capacity
               ? CB_OK
               : cbi_array_lengthen(&history->rows, end * history->width);
}

void cbi_history_keep(cbi_history *history, size_t count) {
    if (history->count > count) {
        history->dropped += history->count - count;
        history->first = count == 0 ? 0 : history->first + history->count - count;
        history->count = count;
    }
}

void cbi_history_release(cbi_history *history) {
    cbi_array_release(&history->rows);
    history->first = history->count = 0;
}

void cbi_history_transfer(cbi_archive *archive, cbi_history *history, size_t limit) {
    size_t count = history->count;
    cbi_archive_size(archive, &count, limit, "length of a history");
    if (count == 0 || !cbi_archive_holds(archive, count, history->width * sizeof(double),
                                         "length of a history")) {
        return;
    }
    if (archive->reading) {
        if (!cbi_archive_try(archive, cbi_history_reserve(history, count))) {
            return;
        }
        history->count = count;
    }
    cbi_archive_reals(archive, cbi_history_row(history, 0), count * history->width);
}
