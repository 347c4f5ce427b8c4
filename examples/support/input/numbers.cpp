#include "support/input/numbers.h"

#include <algorithm>
#include <cmath>

#include <fast_float/fast_float.h>

double plain_number(const char *text, size_t length) {
    double value = NAN;
    const char *end = fast_float::from_chars(text, text + length, value).ptr;
    return end == text + length && std::isfinite(value) ? value : NAN;
}

void select_rank(double *values, size_t count, size_t rank) {
    std::nth_element(values, values + rank, values + count);
}
