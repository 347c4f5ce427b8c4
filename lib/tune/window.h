/* The rounds that adapt=on keeps, in the host's units, and each model's share of them.
 *
 * The latest `limit` rounds stay as they came. Older ones stay too, and whenever there are `spare`
 * of those they are pooled into half as many (pool.h). So the memory is bounded, and nothing leaves
 * it but by the discount, or by being dropped. */
#ifndef CBI_TUNE_WINDOW_H
#define CBI_TUNE_WINDOW_H

#include <math.h>

#include "model/history.h"
#include "tune/constants.h"

/* The fields of a round. Its model is -1 if none has learned it, and its time is the window's when
 * it came. */
enum { CBI_KEPT_REWARD, CBI_KEPT_MODEL, CBI_KEPT_WEIGHT, CBI_KEPT_TIME, CBI_KEPT_POINT };

typedef struct cbi_window {
    cbi_history rounds;
    size_t limit, spare;
    size_t pooled; /* leading rows that have been through pooling */
    double time;   /* minus the logarithm of all the discount so far */

    /* Set by cbi_window_sort: where each model's rounds end in the list, and then the list. */
    size_t *index, index_capacity;
    size_t model_count;
} cbi_window;

void cbi_window_release(cbi_window *window);

/* Needs room in `rounds` for one more. */
void cbi_window_add(cbi_window *window, const double *point, double reward, double weight,
                    size_t model);

/* A row's weight by now. It is 0 for one that is forgotten or dropped. */
static inline double cbi_window_weight(const cbi_window *window, const double *row) {
    double age = window->time - row[CBI_KEPT_TIME];
    return age == 0                  ? row[CBI_KEPT_WEIGHT]
           : age > CBI_FORGOTTEN_AGE ? 0
                                     : row[CBI_KEPT_WEIGHT] * exp(-age);
}

static inline bool cbi_window_counts(const cbi_window *window, const double *row) {
    return window->time - row[CBI_KEPT_TIME] <= CBI_FORGOTTEN_AGE;
}

/* The row no longer counts. It keeps its place, for a replica that has yet to hear of it. */
static inline void cbi_window_drop(double *row) {
    row[CBI_KEPT_TIME] = -1e50;
}

/* Makes room to sort, even after one more round. Only rows that count are sorted. */
cb_status cbi_window_reserve_sort(cbi_window *window, size_t model_count);
void cbi_window_sort(cbi_window *window, size_t model_count);

/* The places of a model's rows, oldest first; and their count. */
const size_t *cbi_window_list(const cbi_window *window, size_t model);
size_t cbi_window_share(const cbi_window *window, size_t model);

size_t cbi_window_memory(const cbi_window *window);

/* Rows of rounds: first their rewards, models and points; and apart, for a section of its own,
 * their weights and times, which are otherwise read as 1 and 0. */
void cbi_kept_transfer(cbi_archive *archive, cbi_history *rounds, double least_model,
                       size_t model_count);
void cbi_kept_transfer_weights(cbi_archive *archive, cbi_history *rounds);

#endif
