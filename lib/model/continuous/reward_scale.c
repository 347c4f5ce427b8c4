#include "model/continuous/reward_scale.h"

/* Hoare's selection, since qsort may allocate. The values are reordered. */
static double quantile(double *values, size_t count, double share) {
    ptrdiff_t wanted = (ptrdiff_t)(share * (double)(count - 1)), low = 0;
    for (ptrdiff_t high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = values[wanted];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot) {
                left++;
            }
            while (values[right] > pivot) {
                right--;
            }
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}

cbi_reward_scale cbi_reward_scale_of(const cbi_kept *kept, bool centres, cbi_arena arena) {
    const double least = 1e-140; /* has a square */
    size_t count = kept->rows.rows, distinct = 0;
    double *values = cbi_arena_take(&arena, count), squares = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = cbi_kept_reward(kept, i);
    }
    double middle = centres ? quantile(values, count, 0.5) : 0;
    for (size_t i = 0; i < count; i++) {
        values[distinct] = fabs(values[i] - middle);
        distinct += values[distinct] > least;
    }
    if (distinct == 0) {
        return (cbi_reward_scale){.middle = middle};
    }
    double reach = CLIP_MULTIPLE * quantile(values, distinct, CLIP_QUANTILE);
    for (size_t i = 0; i < distinct; i++) {
        squares += fmin(values[i], reach) * fmin(values[i], reach);
    }
    return (cbi_reward_scale){middle, sqrt(squares / (double)count), reach,
                              3 * distinct <= 2 * count};
}

void cbi_reward_scale_transfer(cbi_archive *archive, cbi_reward_scale *scale) {
    const double most = 1e100;
    cbi_archive_real(archive, &scale->middle, -most, most, "scale of rewards");
    cbi_archive_real(archive, &scale->unit, 0, most, "scale of rewards");
    cbi_archive_real(archive, &scale->reach, 0, 1e6 * scale->unit, "scale of rewards");
    cbi_archive_flag(archive, &scale->is_sparse);
}
