/* The generator. Saved models replay its sequences, so its known answers never change. */
#include "algebra/vector.h"
#include "support/check.h"

enum { DRAWS = 200000 };

static void a_state_of_zero_gives_the_words_of_splitmix64(void) {
    const uint64_t words[] = {UINT64_C(0xe220a8397b1dcdaf), UINT64_C(0x6e789e6aa1b965f4),
                              UINT64_C(0x06c45d188009454f)};
    cbi_random random = {0}, resting = {0};
    for (size_t i = 0; i < COUNT(words); i++) {
        assert_int_equal(cbi_random_bits(&random), words[i]);
        assert_int_equal(cbi_random_peek(&resting, i), words[i]);
    }
    assert_close(cbi_random_uniform(&(cbi_random){0}), 0.8833108082136426, 0);
    assert_close(cbi_random_normal(&(cbi_random){0}), -1.8839083333524405, 1e-14);
    assert_int_equal(cbi_random_below(&(cbi_random){0}, 1000), 535);
}

static void a_seed_a_stream_and_a_counter_name_known_words(void) {
    static const struct {
        uint64_t seed;
        cbi_stream stream;
        uint64_t counter, word;
    } known[] = {
        {0, CBI_STREAM_CHOOSE, 0, UINT64_C(0x80abe802ac1e182e)},
        {0, CBI_STREAM_CHOOSE, 1, UINT64_C(0x882821205babc31f)},
        {0, CBI_STREAM_LEARN, 0, UINT64_C(0x3edfba9281257392)},
        {1, CBI_STREAM_EXPLOIT, 0, UINT64_C(0x91569809733cf8e8)},
        {42, CBI_STREAM_FEATURES, 7, UINT64_C(0x35a4b53425d8f89f)},
        {UINT64_MAX, CBI_STREAM_DIRECTION, UINT64_MAX, UINT64_C(0xa2fb13484ce24a90)},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        cbi_random random = cbi_random_open(known[i].seed, known[i].stream, known[i].counter);
        assert_int_equal(cbi_random_bits(&random), known[i].word);
    }
}

static size_t first_digit(uint64_t seed, cbi_stream stream, uint64_t counter) {
    cbi_random random = cbi_random_open(seed, stream, counter);
    return (size_t)(10 * cbi_random_uniform(&random));
}

/* A chi-squared of 99 degrees of freedom leaves this range once in 10,000 times. */
static void neighbouring_seeds_streams_and_counters_are_independent(void) {
    for (size_t moved = 0; moved < 3; moved++) {
        double cells[100] = {0}, chi_squared = 0, expected = DRAWS / 100.0;
        for (uint64_t i = 0; i < DRAWS; i++) {
            uint64_t seed = moved == 0 ? 2 * i : 0, counter = moved == 0 ? 0 : 2 * i;
            cells[10 * first_digit(seed, CBI_STREAM_CHOOSE, counter) +
                  first_digit(seed + (moved == 0),
                              moved == 1 ? CBI_STREAM_LEARN : CBI_STREAM_CHOOSE,
                              counter + (moved == 2))]++;
        }
        for (size_t i = 0; i < COUNT(cells); i++) {
            chi_squared += pow(cells[i] - expected, 2) / expected;
        }
        assert_between(chi_squared, 53, 164);
    }
}

/* The first, second and fourth moments, each to four standard errors. */
static void assert_standard_normal(const double *values) {
    double mean = 0, second = 0, fourth = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        mean += values[i] / DRAWS;
        second += pow(values[i], 2) / DRAWS;
        fourth += pow(values[i], 4) / DRAWS;
    }
    assert_close(mean, 0, 4 * sqrt(1.0 / DRAWS));
    assert_close(second, 1, 4 * sqrt(2.0 / DRAWS));
    assert_close(fourth, 3, 4 * sqrt(96.0 / DRAWS));
}

static void normals_have_the_moments_of_the_standard_normal(void) {
    static double values[DRAWS];
    cbi_random random = make_random(1);
    for (size_t i = 0; i < DRAWS; i++) {
        values[i] = cbi_random_normal(&random);
    }
    assert_standard_normal(values);
    cbi_vector()->normals(values, DRAWS, random);
    assert_standard_normal(values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_state_of_zero_gives_the_words_of_splitmix64),
        case_test(a_seed_a_stream_and_a_counter_name_known_words),
        case_test(neighbouring_seeds_streams_and_counters_are_independent),
        case_test(normals_have_the_moments_of_the_standard_normal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
