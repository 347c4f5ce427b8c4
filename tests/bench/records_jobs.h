/* Simulated jobs with records, and the same rounds as Vowpal Wabbit's text. */
#ifndef BENCH_RECORDS_JOBS_H
#define BENCH_RECORDS_JOBS_H

#include "core/random.h"
#include "support/support.h"

enum { ITEMS = 3000, GENRES = 10, COUNTRIES = 6, SIDES = 4, MOST_OFFERED = 1000 };

typedef enum job_kind {
    SHOP,    /* a user, a country and an age; items with an id, a genre and a price */
    TICKETS, /* a text, some of whose words belong to the one arm that pays */
    POINTS   /* SIDES columns, and items by as many coordinates */
} job_kind;

typedef struct job {
    const char *name;
    job_kind kind;
    size_t rounds, offered;
    size_t live;   /* items that may be offered at a time; the oldest give way to new ones */
    size_t places; /* of a slate, each seen 0.6 times as often as the one above */
} job;

typedef struct item {
    size_t genre;
    double price, quality, place[SIDES];
    cb_record *record;
} item;

typedef struct world {
    const job *plan;
    cbi_random random;
    item items[ITEMS];
    double tastes[COUNTRIES][GENRES];

    /* The round. */
    size_t country, topic, offer[MOST_OFFERED];
    char user[16], country_name[16], text[256];
    double age, context[SIDES];
} world;

world *world_new(const job *plan, size_t seed);
void world_free(world *self);
cb_space *world_space(const world *self);
void world_draw(world *self, size_t round);

/* What a host does to hand the round over: `visitor` is its scratch. */
void world_offer(const world *self, cb_record *visitor, cb_decision *decision);

double world_chance(const world *self, size_t arm);

void world_print(const world *self, size_t arm, double reward, GString *text);

#endif
