#include "support/audience.h"

#include <stdio.h>

const char *const clue_names[CLUES] = {"user", "country", "age", "query"};

cb_space *make_stage(stage where) {
    cb_space *space = NULL;
    if (where == ON_ARMS || where == ON_POINTS) {
        return (where == ON_ARMS ? make_arms : make_unit_grid)(CB_RECORD, WANTS);
    }
    assert_ok(where == IN_BOX
                  ? cb_space_create_box(CB_RECORD, 1, (double[]){0}, (double[]){1}, &space)
              : where == AT_PRICE ? cb_space_create_price(CB_RECORD, 0.5, 5, &space)
                                  : cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    return space;
}

cb_record *make_record(void) {
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    return record;
}

void add_numbered(cb_record *record, const char *name, size_t number) {
    char value[24];
    (void)snprintf(value, sizeof value, "%zu", number);
    assert_ok(cb_record_add_category(record, name, value));
}

audience audience_with(const audience *original, cb_policy *policy) {
    audience self = *original;
    self.policy = policy;
    self.decision = make_decision(policy);
    self.visitor = make_record();
    for (size_t i = 0; i < ITEMS; i++) {
        self.items[i] = make_record();
        add_numbered(self.items[i], "item", i);
        add_numbered(self.items[i], "genre", i % WANTS);
    }
    if (self.stage == ON_CANDIDATES) {
        assert_ok(
            cb_decision_offer_records(self.decision, (const cb_record *const *)self.items, ITEMS));
    }
    return self;
}

audience make_audience(stage where, clue telling, const char *options) {
    note_case("stage %d, by %s, with \"%s\"", (int)where, clue_names[telling], options);
    return audience_with(&(audience){where, telling, .random = make_random(1)},
                         make_policy("auto", make_stage(where), "%s", options));
}

audience clone_audience(const audience *original) {
    cb_policy *copy = NULL;
    assert_ok(cb_policy_clone(original->policy, &copy));
    return audience_with(original, copy);
}

void audience_free(audience *self) {
    for (size_t i = 0; i < ITEMS; i++) {
        cb_record_destroy(self->items[i]);
    }
    cb_record_destroy(self->visitor);
    cb_decision_destroy(self->decision);
    cb_policy_destroy(self->policy);
}

void audience_draw(audience *self) {
    static const char *const queries[WANTS] = {"Where is my parcel?", "I lost my card",
                                               "close my account", "my refund is late"};
    size_t user = cbi_random_below(&self->random, USERS);
    size_t country = cbi_random_below(&self->random, WANTS);
    size_t query = cbi_random_below(&self->random, WANTS);
    double age = cbi_random_uniform(&self->random);
    assert_ok(cb_record_clear(self->visitor));
    add_numbered(self->visitor, "user", user);
    add_numbered(self->visitor, "country", country);
    assert_ok(cb_record_set_number(self->visitor, "age", 20 + 60 * age));
    assert_ok(cb_record_add_text(self->visitor, "query", queries[query]));
    self->want = (size_t[]){user % WANTS, country, (size_t)(WANTS * age), query}[self->clue];
}

void audience_choose(audience *self) {
    audience_draw(self);
    assert_ok(cb_policy_choose_record(self->policy, self->visitor, self->decision));
}

double audience_reward(const audience *self) {
    double action = self->stage == IN_BOX || self->stage == AT_PRICE
                        ? cb_decision_action(self->decision)[0]
                        : ((double)(cb_decision_arm(self->decision) % WANTS) + 0.5) / WANTS;
    if (self->stage == AT_PRICE) {
        return action <= (double)self->want + 1 ? action : 0;
    }
    return 1 - 2 * fabs(action - ((double)self->want + 0.5) / WANTS);
}

double audience_play(audience *self, size_t rounds) {
    double earned = 0, most = 0;
    for (size_t i = 0; i < rounds; i++) {
        audience_choose(self);
        assert_ok(cb_policy_learn(self->policy, self->decision, audience_reward(self)));
        earned += audience_reward(self);
        most += self->stage == AT_PRICE ? (double)self->want + 1 : 1;
    }
    return earned / most;
}
