#include "algebra/order.h"

#include <stdbool.h>

/* Moves the values below the limit to the front, without a branch to mispredict. */
static size_t partition(double *values, size_t count, double limit, bool or_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += or_equal ? value <= limit : value < limit;
    }
    return front;
}

double cbi_value_of_rank(double *values, size_t count, size_t rank) {
    for (;;) {
        double pivot = values[count / 2];
        size_t below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t passed = below + partition(values + below, count - below, pivot, true);
        if (rank < passed) {
            return pivot;
        }
        values += passed;
        count -= passed;
        rank -= passed;
    }
}
