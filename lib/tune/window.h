/* The recent rounds that a tuner keeps, in the host's units, and each model's share of them. */
#ifndef CBI_TUNE_WINDOW_H
#define CBI_TUNE_WINDOW_H

#include "model/model_set.h"

/* The fields of a round. Its model is -1 if none has learned it. */
enum { CBI_KEPT_REWARD, CBI_KEPT_MODEL, CBI_KEPT_POINT };

typedef struct cbi_window {
    cbi_history rounds;
    size_t limit;
    double forget;

    /* Set by cbi_window_sort: where each model's rounds end in the list, and then the list. */
    size_t *index, index_capacity;
    size_t model_count;
} cbi_window;

void cbi_window_release(cbi_window *window);

/* Needs room in `rounds` for one more. */
void cbi_window_add(cbi_window *window, const double *point, double reward, size_t model);

/* Makes room to sort, even after one more round. */
cb_status cbi_window_reserve_sort(cbi_window *window, size_t model_count);
void cbi_window_sort(cbi_window *window, size_t model_count);
size_t cbi_window_share(const cbi_window *window, size_t model);

/* A model's rounds as samples in a frame, oldest first. The newest round of all weighs `weight`.
 * They
 * fill the matrix, which has a row for each. */
void cbi_window_gather(const cbi_window *window, size_t model, const cbi_frame *frame,
                       double weight, cbi_matrix samples);

/* One sample, from a round in the host's units. A width with room for it gets the host's point too.
 */
void cbi_window_scale(const double *round, const cbi_frame *frame, double weight, size_t width,
                      double *sample);

typedef struct cbi_reward_summary {
    double mass, mean, lowest, highest;
    double unit; /* 0 if the rewards are all alike */
} cbi_reward_summary;

/* Of a window that is not empty. */
cbi_reward_summary cbi_window_rewards(const cbi_window *window);

size_t cbi_window_memory(const cbi_window *window);
void cbi_window_transfer(cbi_archive *archive, cbi_window *window, size_t model_count);

#endif
