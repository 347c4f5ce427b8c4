/* Fills three places of a page from the articles of the day. The catalogue is encoded once; old
 * articles leave the offer and new ones join it. Lower places are seen less. */
#include "../continuous/simulation.h"

enum { PAGES = 8000, ARTICLES = 200, LIVE = 30, PLACES = 3, TOPICS = 4 };

static const char *const topics[TOPICS] = {"sport", "money", "science", "travel"};
static const char *const regions[TOPICS] = {"north", "east", "south", "west"};

/* Hidden from the policy: each region has its topic, and each article its quality. */
static double quality[ARTICLES];

static double chance(size_t region, size_t article, size_t place) {
    return quality[article] * (article % TOPICS == region ? 3 : 1) * pow(0.6, (double)place);
}

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *page[PLACES];
    cb_record *reader, *articles[ARTICLES];
    must(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_record_create(&reader));
    for (size_t place = 0; place < PLACES; place++) {
        must(cb_decision_create(space, &page[place]));
    }
    for (size_t i = 0; i < ARTICLES; i++) {
        char id[24];
        (void)snprintf(id, sizeof id, "a%zu", i);
        must(cb_record_create(&articles[i]));
        must(cb_record_add_category(articles[i], "id", id));
        must(cb_record_add_category(articles[i], "topic", topics[i % TOPICS]));
        quality[i] = 0.15 * uniform();
    }

    double clicks = 0, of_newest = 0;
    for (size_t round = 0; round < PAGES; round++) {
        size_t oldest = round * (ARTICLES - LIVE) / PAGES, region = (size_t)(TOPICS * uniform());
        must(cb_record_clear(reader));
        must(cb_record_add_category(reader, "region", regions[region]));
        must(cb_decision_offer_context(page[0], reader));
        must(cb_decision_offer_records(page[0], (const cb_record *const *)articles + oldest, LIVE));
        must(cb_policy_choose_top(policy, NULL, CB_RECORD, page, PLACES));
        for (size_t place = 0; place < PLACES; place++) { /* each decision knows its place */
            double click = uniform() < chance(region, oldest + cb_decision_arm(page[place]), place);
            must(cb_policy_learn(policy, page[place], click));
            clicks += click / PAGES;
            of_newest += chance(region, oldest + LIVE - 1 - place, place) / PAGES;
        }
    }
    printf("clicks a page %.2f; the newest first gets %.2f\n", clicks, of_newest);

    for (size_t i = 0; i < ARTICLES; i++) {
        cb_record_destroy(articles[i]);
    }
    for (size_t place = 0; place < PLACES; place++) {
        cb_decision_destroy(page[place]);
    }
    cb_record_destroy(reader);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return clicks > 2 * of_newest ? EXIT_SUCCESS : EXIT_FAILURE;
}
