/* A program outside the project. It reaches every dependency: BLAS, LAPACKE, SLEEF and zlib. */
#include <cbandit.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    cb_space *space = NULL;
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    int failed = cb_space_create_arms(1, 2, &space) ||
                 cb_policy_create("auto", space, NULL, &policy) ||
                 cb_decision_create(space, &decision);
    int wins = 0;
    for (size_t round = 0; round < 200 && !failed; round++) {
        const double context = (double)(round % 2);
        failed = cb_policy_choose(policy, &context, 1, decision) != CB_OK;
        int won = cb_decision_arm(decision) == round % 2;
        failed = failed || cb_policy_learn(policy, decision, won);
        wins += won;
    }
    printf("libcbandit %s won %d of 200 rounds %s\n", cb_version(), wins, cb_last_error());
    /* The system's reason gets through, whatever feature macros this project defines. */
    failed = failed || cb_policy_save_file(policy, "absent/model.cb") != CB_ERROR_IO ||
             !strstr(cb_last_error(), "No such file");
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return failed || wins < 150;
}
