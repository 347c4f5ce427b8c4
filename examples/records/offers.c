/* Picks one of three offers for a visitor, who is described as the shop knows them: an id, a
 * country, what they searched for, and a basket that may be missing. */
#include "../continuous/simulation.h"

enum { ROUNDS = 20000, USERS = 5000 };
enum { DISCOUNT, FREE_SHIPPING, GIFT_WRAP, OFFERS };

static const char *const countries[] = {"DE", "FR", "NZ"};
static const char *const queries[] = {"running shoes", "Birthday gift", "gift for a runner",
                                      "socks"};

/* Hidden from the policy: the chance that an offer is taken. */
static double chance(size_t offer, size_t country, size_t query, double basket) {
    return offer == DISCOUNT        ? (basket > 60 ? 0.3 : 0.12)
           : offer == FREE_SHIPPING ? (country == 2 ? 0.35 : 0.08)
                                    : (query == 1 || query == 2 ? 0.3 : 0.02);
}

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    cb_record *visitor;
    must(cb_space_create_arms(CB_RECORD, OFFERS, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));
    must(cb_record_create(&visitor));

    double taken = 0, of_discount = 0;
    for (int round = 0; round < ROUNDS; round++) {
        size_t country = (size_t)(3 * uniform()), query = (size_t)(4 * uniform());
        double basket = uniform() < 0.3 ? NAN : 120 * uniform(); /* NaN is missing */
        char user[16];
        (void)snprintf(user, sizeof user, "u%d", (int)(USERS * uniform()));

        must(cb_record_clear(visitor));
        must(cb_record_add_category(visitor, "user", user));
        must(cb_record_add_category(visitor, "country", countries[country]));
        must(cb_record_add_text(visitor, "query", queries[query]));
        must(cb_record_set_number(visitor, "basket", basket));
        must(cb_policy_choose_record(policy, visitor, decision));
        double reward = uniform() < chance(cb_decision_arm(decision), country, query, basket);
        must(cb_policy_learn(policy, decision, reward));

        taken += reward / ROUNDS;
        of_discount += chance(DISCOUNT, country, query, basket) / ROUNDS;
    }
    printf("offers taken %.3f; always the discount gets %.3f\n", taken, of_discount);
    for (size_t i = 0; i < cb_policy_field_count(policy); i++) {
        const char *name;
        double relevance;
        must(cb_policy_field(policy, i, &name, NULL, &relevance));
        printf("%-8s %.2f\n", name, relevance);
    }

    cb_record_destroy(visitor);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return taken > 1.3 * of_discount ? EXIT_SUCCESS : EXIT_FAILURE;
}
