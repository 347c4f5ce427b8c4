/* What the fuzz targets share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <cbandit.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which the fuzzer reports with the input, when a promise of the library is broken. */
static inline void expect(bool promise, const char *what) {
    if (!promise) {
        fprintf(stderr, "expected %s; the last error: %s\n", what, cb_last_error());
        abort();
    }
}

/* A copy with the envelope's length and checksum made right, so that changes reach the contents.
 * The caller frees it. */
unsigned char *sealed_copy(const uint8_t *data, size_t size);

/* Small spaces, the same for seeds and targets: arms, points, a box, a price, and candidates that
 * are records; then all of them again with records as contexts. */
enum { ACTION_KINDS = 5, SPACE_KINDS = 2 * ACTION_KINDS, CONTEXT_DIM = 2 };
cb_space *small_space(size_t kind);

/* Chooses, predicts and learns. Calls may be refused, but one that succeeds must make sense. */
void play_rounds(cb_policy *policy, cb_decision *decision, size_t count);

/* The caller frees the bytes. NULL if made-up numbers have overflowed, and saving refuses them. */
void *saved_policy(const cb_policy *policy, size_t *size);

/* What the library saves, it loads, and then saves as the same bytes. */
void expect_round_trip(const cb_policy *policy);

#endif
