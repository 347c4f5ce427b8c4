#ifndef TESTS_BENCH_SERVICE_SOAK_H
#define TESTS_BENCH_SERVICE_SOAK_H

#include <stddef.h>

/* Serves 20,000 rounds a second for so many minutes of the host's clock, with a journal in the
 * folder, and prints how the service stands along the way. */
void soak_service(const char *folder, size_t minutes);

#endif
