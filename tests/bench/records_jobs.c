#include "records_jobs.h"

#include <math.h>

enum { TICKET_WORDS = 10, TOPIC_WORDS = 12, COMMON_WORDS = 2000, USERS = 50000 };

static double normal(world *self) {
    double length = sqrt(-2 * log(1 - cbi_random_uniform(&self->random)));
    return length * cos(2 * G_PI * cbi_random_uniform(&self->random));
}

/* Below `count`, with chances that fall as one over the rank. */
static size_t skewed(world *self, size_t count) {
    return (size_t)pow((double)count + 1, cbi_random_uniform(&self->random)) - 1;
}

world *world_new(const job *plan, size_t seed) {
    world *self = allocate_zeros(1, sizeof *self);
    self->plan = plan;
    self->random = cbi_random_open(seed, CBI_STREAM_ENV_CONTEXT, 0);
    for (size_t i = 0; i < ITEMS; i++) {
        item *each = &self->items[i];
        each->genre = cbi_random_below(&self->random, GENRES);
        each->price = exp(3 + 0.5 * normal(self));
        each->quality = 0.5 * normal(self);
        for (size_t side = 0; side < SIDES; side++) {
            each->place[side] = normal(self);
        }
        g_autofree char *id = g_strdup_printf("i%zu", i);
        g_autofree char *genre = g_strdup_printf("g%zu", each->genre);
        must(cb_record_create(&each->record));
        must(cb_record_add_category(each->record, "item", id));
        must(cb_record_add_category(each->record, "genre", genre));
        must(cb_record_set_number(each->record, "price", each->price));
    }
    for (size_t i = 0; i < (size_t)COUNTRIES * GENRES; i++) {
        self->tastes[i / GENRES][i % GENRES] = 0.6 * normal(self);
    }
    return self;
}

void world_free(world *self) {
    for (size_t i = 0; i < ITEMS; i++) {
        cb_record_destroy(self->items[i].record);
    }
    g_free(self);
}

cb_space *world_space(const world *self) {
    size_t dim = self->plan->kind == POINTS ? SIDES : CB_RECORD;
    cb_space *space = NULL;
    must(self->plan->kind == TICKETS ? cb_space_create_arms(dim, self->plan->offered, &space)
                                     : cb_space_create_points(dim, dim, NULL, 0, &space));
    return space;
}

static void draw_ticket(world *self) {
    self->topic = cbi_random_below(&self->random, self->plan->offered);
    for (size_t i = 0, length = 0; i < TICKET_WORDS; i++) {
        size_t word = i < 3 ? COMMON_WORDS + self->topic * TOPIC_WORDS + skewed(self, TOPIC_WORDS)
                            : skewed(self, COMMON_WORDS);
        length += (size_t)snprintf(self->text + length, sizeof self->text - length, "w%zu ", word);
    }
}

/* An offer has one item, drawn at random, of each run of so many live ones. */
void world_draw(world *self, size_t round) {
    const job *plan = self->plan;
    if (plan->kind == TICKETS) {
        draw_ticket(self);
        return;
    }
    size_t oldest = round * (ITEMS - plan->live) / plan->rounds, step = plan->live / plan->offered;
    for (size_t i = 0; i < plan->offered; i++) {
        self->offer[i] = oldest + i * step + cbi_random_below(&self->random, step);
    }
    self->country = cbi_random_below(&self->random, COUNTRIES);
    self->age = 20 + 50 * cbi_random_uniform(&self->random);
    (void)snprintf(self->user, sizeof self->user, "u%zu", skewed(self, USERS));
    (void)snprintf(self->country_name, sizeof self->country_name, "c%zu", self->country);
    for (size_t side = 0; side < SIDES; side++) {
        self->context[side] = normal(self);
    }
}

void world_offer(const world *self, cb_record *visitor, cb_decision *decision) {
    static const cb_record *records[MOST_OFFERED];
    static double points[MOST_OFFERED][SIDES];
    size_t count = self->plan->offered;
    if (self->plan->kind == POINTS) {
        for (size_t i = 0; i < count; i++) {
            memcpy(points[i], self->items[self->offer[i]].place, sizeof points[i]);
        }
        must(cb_decision_offer_actions(decision, (const double *)points, count, SIDES));
        return;
    }
    must(cb_record_clear(visitor));
    if (self->plan->kind == TICKETS) {
        must(cb_record_add_text(visitor, "text", self->text));
    } else {
        must(cb_record_add_category(visitor, "user", self->user));
        must(cb_record_add_category(visitor, "country", self->country_name));
        must(cb_record_set_number(visitor, "age", self->age));
        for (size_t i = 0; i < count; i++) {
            records[i] = self->items[self->offer[i]].record;
        }
        must(cb_decision_offer_records(decision, records, count));
    }
    must(cb_decision_offer_context(decision, visitor));
}

double world_chance(const world *self, size_t arm) {
    if (self->plan->kind == TICKETS) {
        return arm == self->topic;
    }
    const item *shown = &self->items[self->offer[arm]];
    double logit = -3;
    if (self->plan->kind == SHOP) {
        logit += shown->quality + self->tastes[self->country][shown->genre] +
                 (self->age - 45) / 25 * (log(shown->price) - 3);
    }
    for (size_t side = 0; self->plan->kind == POINTS && side < SIDES; side++) {
        logit += 0.4 * self->context[side] * shown->place[side];
    }
    return 1 / (1 + exp(-logit));
}

static void print_row(const double *row, char name, GString *text) {
    for (size_t side = 0; side < SIDES; side++) {
        g_string_append_printf(text, " %c%zu:%.3f", name, side, row[side]);
    }
}

/* Contexts go in namespace C and candidates in A. Ids go in U and I, which are not crossed. */
void world_print(const world *self, size_t arm, double reward, GString *text) {
    if (self->plan->kind == TICKETS) {
        g_string_append_printf(text, "%zu |C %s\n", self->topic + 1, self->text);
        return;
    }
    g_string_append(text, "shared |C");
    if (self->plan->kind == POINTS) {
        print_row(self->context, 'x', text);
    } else {
        g_string_append_printf(text, " %s age:%.3f |U %s", self->country_name,
                               (self->age - 45) / 15, self->user);
    }
    for (size_t i = 0; i < self->plan->offered; i++) {
        const item *each = &self->items[self->offer[i]];
        g_string_append(text, i != arm ? "\n|A" : reward > 0 ? "\n0:-1:1 |A" : "\n0:0:1 |A");
        if (self->plan->kind == POINTS) {
            print_row(each->place, 'a', text);
        } else {
            g_string_append_printf(text, " g%zu price:%.3f |I i%zu", each->genre,
                                   each->price / 12 - 2, self->offer[i]);
        }
    }
    g_string_append(text, "\n\n");
}
