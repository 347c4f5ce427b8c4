/* The rounds that a learner keeps, in the host's units, and each model's share of them.
 *
 * The latest `limit` rounds stay as they came. Older ones stay too, and whenever there are `spare`
 * of those they are pooled into half as many (pool.h). So the memory is bounded, and nothing leaves
 * it but by option forget, by being refuted (watch.h), or at the end of a trail (engine/trail.h).
 */
#ifndef CBI_STREAM_WINDOW_H
#define CBI_STREAM_WINDOW_H

#include <math.h>

#include "stream/history.h"

/* The fields of a kept round. */
enum {
    CBI_KEPT_REWARD, /* as it is learned: for a price, the quantity sold */
    CBI_KEPT_GIVEN,  /* the host's reward */
    CBI_KEPT_MODEL,  /* the arm, or other model, that learned it; -1 if none did */
    CBI_KEPT_WEIGHT, /* the host's */
    CBI_KEPT_TIME,   /* the window's, when it came */
    CBI_KEPT_SHARE,  /* of that weight which still counts; 0 for a round that is dropped */
    CBI_KEPT_KEY,    /* of its action, below 2^53 */
    CBI_KEPT_EPOCH,  /* how often the level of rewards had jumped before it */
    CBI_KEPT_OFFSET, /* the part of its score that ids and words explained when it came */
    CBI_KEPT_CHANCE, /* with which another player chose it; else 0 */
    CBI_KEPT_POINT   /* the context's columns, the action's, and the values of the trace */
};

/* Rounds are forgotten once option forget has discounted them by e to minus this, a hundredth. */
#define CBI_FORGOTTEN_AGE 4.6

typedef struct cbi_window {
    cbi_history rounds;
    size_t context_width, action_width;
    size_t limit, spare;
    size_t pooled; /* leading rows that have been through pooling */
    double time;   /* minus the logarithm of all the discount so far */

    /* Set by cbi_window_sort: where each model's rounds end in the list, and then the list. */
    size_t *index, index_capacity;
    size_t model_count;
} cbi_window;

void cbi_window_release(cbi_window *window);
size_t cbi_window_memory(const cbi_window *window);

static inline bool cbi_window_counts(const cbi_window *window, const double *row) {
    return row[CBI_KEPT_SHARE] > 0 && window->time - row[CBI_KEPT_TIME] <= CBI_FORGOTTEN_AGE;
}

/* A row's weight by now. It is 0 for one that is forgotten or dropped. */
static inline double cbi_window_weight(const cbi_window *window, const double *row) {
    double age = window->time - row[CBI_KEPT_TIME];
    double weight = row[CBI_KEPT_WEIGHT] * row[CBI_KEPT_SHARE];
    return age == 0 ? weight : age > CBI_FORGOTTEN_AGE ? 0 : weight * exp(-age);
}

/* The row no longer counts. It keeps its place, for a replica that has yet to hear of it. */
static inline void cbi_window_drop(double *row) {
    row[CBI_KEPT_SHARE] = 0;
}

/* Makes room to sort, even after one more round. Only rows that count are sorted. */
cb_status cbi_window_reserve_sort(cbi_window *window, size_t model_count);
void cbi_window_sort(cbi_window *window, size_t model_count);

/* The places of a model's rows, oldest first; and their count. */
const size_t *cbi_window_list(const cbi_window *window, size_t model);
size_t cbi_window_share(const cbi_window *window, size_t model);

/* The rows with other columns, and room for one more. `places` gives each old column's place among
 * the new ones, or SIZE_MAX, with the context's first. The rest are 0. */
cb_status cbi_window_copy_columns(const cbi_window *window, const size_t *places, size_t columns,
                                  cbi_history *copy);

/* Of a window that has its widths. */
void cbi_window_transfer(cbi_archive *archive, cbi_window *window, size_t model_count);

#endif
