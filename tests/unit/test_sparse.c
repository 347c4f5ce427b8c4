/* The sparse term's filter, against a dense Kalman filter that drops its covariances each round. */
#include "engine/sparse.h"
#include "support/check.h"

enum { WORDS = 6, ARMS = 3, ROUND_WEIGHTS = 6 };

/* For the constant and each word, with the constant and each arm. Each is what the rounds have
 * added to the prior's precision, and that times a mean. */
typedef struct evidence {
    double precision, moment;
} evidence;

/* A context of two words, and an arm. */
typedef struct round_lists {
    cbi_feature features[2][3];
    cbi_group groups[2][2];
    cbi_feature_list context, arm;
    size_t words[3], arms[2]; /* 0 stands for the constant */
} round_lists;

static void draw_round(round_lists *self, const cbi_sparse *model, cbi_random *random) {
    self->context = (cbi_feature_list){self->features[0], self->groups[0], .count = 0};
    self->arm = (cbi_feature_list){self->features[1], self->groups[1], .count = 0};
    self->arms[1] = 1 + cbi_random_below(random, ARMS);
    cbi_list_arm(self->arms[1] - 1, model->weights.lanes, &self->arm);
    cbi_list_features(&(cbi_schema){0}, &(cbi_source){0}, &self->context);
    for (size_t i = 1; i <= 2; i++) {
        self->words[i] = 2 * cbi_random_below(random, WORDS / 2) + i;
        self->features[0][i] = (cbi_feature){cbi_random_mix(self->words[i]), self->words[i],
                                             .value = i == 1 ? 0.6F : -0.8F};
    }
    self->groups[0][1] = (cbi_group){7, CBI_GROUP_TOKENS, true, false, CBI_NOWHERE, 1, 2};
    self->context.count = 3;
    self->context.group_count = 2;
    self->context.has_sparse = true;
}

typedef struct weight {
    evidence *known;
    double value, prior, mean, variance;
} weight;

/* The priors are the model's own, which move. Returns the count of weights. */
static size_t gather(const cbi_sparse *model, const round_lists *lists, evidence known[][ARMS + 1],
                     weight *weights) {
    size_t count = 0;
    for (size_t i = 1; i < ROUND_WEIGHTS; i++) {
        const cbi_group *own = &lists->groups[0][i >= 2], *other = &lists->groups[1][i % 2];
        if (cbi_groups_cross(own, other)) {
            weight *next = &weights[count++];
            next->known = &known[lists->words[i / 2]][lists->arms[i % 2]];
            next->value = lists->features[0][i / 2].value * lists->features[1][i % 2].value;
            next->prior =
                cbi_sparse_prior(model, cbi_pair_key(own, other), &lists->context, own, other);
            next->variance = 1 / (next->prior + next->known->precision);
            next->mean = next->known->moment * next->variance;
        }
    }
    return count;
}

static void assert_scan_agrees(const cbi_sparse *model, const round_lists *lists,
                               const weight *weights, size_t count, evidence known[][ARMS + 1]) {
    double mean = 0, variance = 0;
    for (const weight *each = weights; each < weights + count; each++) {
        bool is_of_arm = (each->known - known[0]) % (ARMS + 1) != 0;
        mean += is_of_arm * each->value * each->mean;
        variance += is_of_arm * each->value * each->value * each->variance;
    }
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    cbi_sparse_scan scan;
    float means[CBI_MOST_LANES], variances[CBI_MOST_LANES];
    assert_ok(cbi_arena_open(&scratch, cbi_sparse_scan_workspace(3, 2), &arena));
    cbi_sparse_scan_open(&scan, model, &lists->context, 2, &arena);
    cbi_sparse_scan_lanes(&scan, &lists->arm, means, variances);
    assert_close(means[lists->features[1][1].lane], mean, 1e-4);
    assert_close(variances[lists->features[1][1].lane], variance, 1e-4 * variance);
    cbi_scratch_release(&scratch);
}

/* Forgetting discounts the evidence and leaves the prior. */
static void each_weight_has_the_marginal_of_the_exact_posterior_after_every_round(void) {
    const double noise = 0.3, ages[] = {0, 0.1};
    for (size_t run = 0; run < COUNT(ages); run++) {
        evidence known[WORDS + 1][ARMS + 1] = {0};
        cbi_random random = make_random(run);
        cbi_sparse model;
        assert_ok(cbi_sparse_init(&model, ARMS, 1 << 20, NULL));
        for (size_t i = 0; i < 300; i++) {
            note_case("an age of %g, round %zu", ages[run], i);
            round_lists lists = {0};
            draw_round(&lists, &model, &random);
            cbi_sparse_round round = {&lists.context, &lists.arm, NULL, NULL};
            assert_ok(cbi_sparse_reserve(&model, &round, ages[run]));
            cbi_sparse_age(&model, ages[run]);
            for (size_t k = 0; k < (size_t)(WORDS + 1) * (ARMS + 1); k++) {
                known[k / (ARMS + 1)][k % (ARMS + 1)].precision *= exp(-ages[run]);
                known[k / (ARMS + 1)][k % (ARMS + 1)].moment *= exp(-ages[run]);
            }

            weight weights[ROUND_WEIGHTS];
            size_t count = gather(&model, &lists, known, weights);
            double mean = 0, variance = 0;
            for (const weight *each = weights; each < weights + count; each++) {
                mean += each->value * each->mean;
                variance += each->value * each->value * each->variance;
            }
            cbi_moments found = cbi_sparse_predict(&model, &round);
            assert_close(found.mean, mean, 1e-4);
            assert_close(found.variance, variance, 1e-4 * variance);
            assert_scan_agrees(&model, &lists, weights, count, known);

            double target = sin((double)(lists.words[1] * lists.arms[1])) +
                            sqrt(noise) * cbi_random_normal(&random);
            double pull = (target - mean) / (variance + noise);
            cbi_sparse_learn(&model, &round, (cbi_likelihood_step){pull, 1 / noise}, variance, 1);
            for (const weight *each = weights; each < weights + count; each++) {
                double covariance = each->value * each->variance;
                double precision =
                    1 / (each->variance - covariance * covariance / (variance + noise));
                *each->known = (evidence){precision - each->prior,
                                          precision * (each->mean + covariance * pull)};
            }
        }
        cbi_sparse_release(&model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(each_weight_has_the_marginal_of_the_exact_posterior_after_every_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
