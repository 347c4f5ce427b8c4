/* nbgd on a real table, whose path is the argument. */
#include "support/check.h"
#include "support/support.h"

static void its_mean_loss_on_diabetes_is_at_most_0_18(void **state) {
    dataset *data = dataset_open(*state, NULL);
    double losses[20];
    for (size_t seed = 0; seed < COUNT(losses); seed++) {
        cb_policy *policy = policy_from("nbgd", data->space, "seed=%zu", seed);
        score result = play_game(policy, &(game){.data = data});
        losses[seed] = -result.mean_reward;
        score_free(&result);
        cb_policy_destroy(policy);
    }
    assert_between(mean_of(losses, COUNT(losses)), 0, 0.18);
    dataset_destroy(data);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(its_mean_loss_on_diabetes_is_at_most_0_18, argv[argc - 1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
