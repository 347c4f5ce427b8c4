/* Picks the vector variant. The compiler's runtime has already read the processor's flags, so
 * asking at each call is a load and a test, and needs no global of ours. */
#include "algebra/vector.h"

const cbi_vector_ops *cbi_vector_variant(size_t index) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && index-- == 0) {
        return &cbi_vector_avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && index-- == 0) {
        return &cbi_vector_avx2;
    }
#elif defined(__aarch64__)
    if (index-- == 0) {
        return &cbi_vector_neon;
    }
#endif
    return index == 0 ? &cbi_vector_plain : NULL;
}
