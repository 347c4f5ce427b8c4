#include "support/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fast_float/fast_float.h>

// Inlined, fast_float drops its tests for the formats that are not asked for.
[[gnu::flatten]] double plain_number(const char *text, size_t length) {
    // Zeros and flags fill many tables, and fast_float takes several times as long over them.
    if (length == 1 && *text >= '0' && *text <= '9') {
        return *text - '0';
    }
    double value = NAN;
    const char *end = fast_float::from_chars(text, text + length, value).ptr;
    return end == text + length && std::isfinite(value) ? value : NAN;
}

const char *exact_text(double value, char text[EXACT_BYTES]) {
    // A count such as 1000000 is to stay a whole number for whoever reads it.
    bool is_count = value == std::floor(value) && std::fabs(value) < 1e15;
    auto format = is_count ? std::chars_format::fixed : std::chars_format::general;
    *std::to_chars(text, text + EXACT_BYTES - 1, value, format).ptr = '\0';
    return text;
}

void select_rank(double *values, size_t count, size_t rank) {
    std::nth_element(values, values + rank, values + count);
}
