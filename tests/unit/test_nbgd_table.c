/* nbgd and "auto" on a real table, whose path is the argument. */
#include "dataset.h"
#include "support/check.h"
#include "support/support.h"

static double mean_loss(const char *algorithm, dataset *data) {
    double losses[20];
    for (size_t seed = 0; seed < COUNT(losses); seed++) {
        cb_policy *policy = policy_from(algorithm, data->space, "seed=%zu", seed);
        score result = play_game(policy, &(game){.table = &data->rounds});
        losses[seed] = -result.mean_reward;
        score_free(&result);
        cb_policy_destroy(policy);
    }
    return mean_of(losses, COUNT(losses));
}

static void on_diabetes_nbgd_loses_at_most_0_18_and_auto_at_most_15_percent_more(void **state) {
    dataset *data = dataset_open(*state, NULL);
    double of_nbgd = mean_loss("nbgd", data);
    assert_between(of_nbgd, 0, 0.18);
    assert_between(mean_loss("auto", data), 0, 1.15 * of_nbgd);
    dataset_destroy(data);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(
            on_diabetes_nbgd_loses_at_most_0_18_and_auto_at_most_15_percent_more, argv[argc - 1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
