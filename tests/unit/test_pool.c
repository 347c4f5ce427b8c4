#include "support/check.h"
#include "tune/pool.h"

enum { ARMS = 3, KEPT = 2000, LATEST = 400 };

static double score_of(const double *row) {
    return 3 * row[CBI_KEPT_POINT] - row[CBI_KEPT_MODEL] - 1;
}

/* For each arm and each half of the second column: the weights, and the likelihood's slope at a fit
 * that misses that column. */
static void sum_rows(const cbi_window *window, const cbi_likelihood *likelihood,
                     double sums[ARMS][2][2]) {
    for (size_t i = 0; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        double mean =
            likelihood->kind == CBI_GAUSSIAN ? score_of(row) : 1 / (1 + exp(-score_of(row)));
        double *sum = sums[(size_t)row[CBI_KEPT_MODEL]][row[CBI_KEPT_POINT + 1] > 0.5];
        sum[0] += row[CBI_KEPT_WEIGHT];
        sum[1] += row[CBI_KEPT_WEIGHT] * (row[CBI_KEPT_REWARD] - mean);
    }
}

static void pooling_keeps_what_the_rounds_said_against_the_fit(void) {
    static double places[KEPT * 2], scores[KEPT];
    for (cbi_likelihood_kind kind = CBI_GAUSSIAN; kind <= CBI_BERNOULLI; kind++) {
        note_case("likelihood %d", (int)kind);
        cbi_random random = make_random(3);
        cbi_window window = {.rounds.width = CBI_KEPT_POINT + 2, .limit = LATEST, .spare = LATEST};
        cbi_pool_guide guide = {{kind, 0, 1, 1}, {places, KEPT, 2, 2}, scores};
        assert_ok(cbi_history_reserve(&window.rounds, KEPT));
        for (size_t i = 0; i < KEPT; i++) {
            fill_uniform(&random, places + 2 * i, 2);
            cbi_window_add(&window, places + 2 * i, cbi_random_uniform(&random) < places[2 * i + 1],
                           (double)(1 + i % 2), i % ARMS);
            scores[i] = score_of(cbi_history_row(&window.rounds, i));
        }
        double before[ARMS][2][2] = {0}, after[ARMS][2][2] = {0};
        sum_rows(&window, &guide.likelihood, before);
        cbi_scratch scratch = {0};
        cbi_arena arena;
        assert_ok(cbi_arena_open(&scratch, cbi_pool_workspace(KEPT), &arena));
        assert_ok(cbi_window_reserve_sort(&window, ARMS));
        cbi_pool(&window, ARMS, &(cbi_reward_range){0}, &guide, arena);
        sum_rows(&window, &guide.likelihood, after);
        assert_in_range(window.pooled, LATEST / 3, LATEST / 2);
        assert_int_equal(window.rounds.count, window.pooled + LATEST);
        for (size_t arm = 0; arm < ARMS; arm++) {
            double weight = before[arm][0][0] + before[arm][1][0];
            assert_close(after[arm][0][1] + after[arm][1][1], before[arm][0][1] + before[arm][1][1],
                         1e-9);
            assert_close(after[arm][0][0] + after[arm][1][0], weight,
                         kind == CBI_GAUSSIAN ? 1e-9 : 0.1 * weight);
            assert_close(after[arm][0][1], before[arm][0][1], 0.04 * weight); /* and about where */
        }
        cbi_scratch_release(&scratch);
        cbi_window_release(&window);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(pooling_keeps_what_the_rounds_said_against_the_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
