#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_FILE = 1 << 19, ITEMS = 6 };

saved_bytes read_fixture_file(const char *name, const char *extension) {
    char path[128];
    (void)snprintf(path, sizeof path, "%s.%s", name, extension);
    FILE *file = fopen(path, "rb");
    saved_bytes saved = {malloc(LARGEST_FILE), 0};
    saved.size = file ? fread(saved.at, 1, LARGEST_FILE, file) : 0;
    assert_true(file && fclose(file) == 0 && saved.size < LARGEST_FILE);
    return saved;
}

static cb_record *make_item(size_t number) {
    static const char *const titles[] = {"Große Stiefel", "RED boots", "red café table"};
    char id[24];
    (void)snprintf(id, sizeof id, "id-%zu", number);
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    assert_ok(cb_record_add_category(record, "id", id));
    assert_ok(cb_record_add_category(record, "country", number % 2 ? "de" : "fr"));
    assert_ok(cb_record_add_text(record, "title", titles[number % 3]));
    assert_ok(cb_record_set_number(record, "age", number % 7 ? (double)(number % 50) : NAN));
    assert_ok(cb_record_set_vector(record, "place", (double[]){(double)(number % 4), 1}, 2));
    return record;
}

void offer_fixture_records(const cb_policy *policy, cb_decision *decision, size_t visitor) {
    cb_record *records[ITEMS + 1];
    for (size_t i = 0; i <= ITEMS; i++) {
        records[i] = make_item(i < ITEMS ? i : visitor);
    }
    assert_ok(cb_decision_offer_context(decision, records[ITEMS]));
    if (cb_space_action_dim(cb_policy_space(policy)) == CB_RECORD) {
        assert_ok(cb_decision_offer_records(decision, (const cb_record *const *)records, ITEMS));
    }
    for (size_t i = 0; i <= ITEMS; i++) {
        cb_record_destroy(records[i]);
    }
}

player open_fixture(const char *name) {
    saved_bytes model = read_fixture_file(name, "model");
    saved_bytes round = read_fixture_file(name, "decision");
    cb_policy *policy = NULL;
    assert_ok(cb_policy_load(model.at, model.size, &policy));
    player self = {policy, make_decision(policy), make_random(1),
                   .context_dim = cb_space_context_dim(cb_policy_space(policy))};
    assert_ok(cb_decision_load(self.decision, round.at, round.size));
    free(model.at);
    free(round.at);
    return self;
}

/* Two columns: what was played, and its probability. */
static void observe_round(const cb_decision *decision, double *columns) {
    const double *action = cb_decision_action(decision);
    double probability = cb_decision_probability(decision);
    columns[0] = action ? action[0] : (double)cb_decision_arm(decision);
    columns[1] = isnan(probability) ? -1 : probability;
}

/* Two columns, or NULL where the policy takes records, which it then offers. */
static const double *context_for(const player *self, cb_decision *decision, const double *columns) {
    if (self->context_dim != CB_RECORD) {
        return columns;
    }
    offer_fixture_records(self->policy, decision, (size_t)(10 * columns[0]));
    return NULL;
}

/* Four columns: the mean and width of the waiting round, then a choice at another context. */
static void observe_policy(const player *self, double *columns) {
    cb_status status = cb_policy_predict(self->policy, self->decision, &columns[0], &columns[1]);
    if (status != CB_OK) {
        assert_refused(status, CB_ERROR_UNSUPPORTED, "predicting");
        columns[0] = columns[1] = -1;
    }
    cb_decision *decision = make_decision(self->policy);
    assert_ok(cb_policy_choose(self->policy,
                               context_for(self, decision, (const double[]){0.7, 0.2}),
                               self->context_dim, decision));
    observe_round(decision, columns + 2);
    cb_decision_destroy(decision);
}

void observe_fixture(const char *name, double columns[FIXTURE_COLUMNS]) {
    player self = open_fixture(name);
    columns[FIXTURE_ROUNDS] = (double)cb_policy_rounds(self.policy);
    columns[FIXTURE_DICTIONARY_SIZE] = (double)cb_policy_dictionary_size(self.policy);
    observe_round(self.decision, columns + FIXTURE_WAITING_PLAYED);
    observe_policy(&self, columns + FIXTURE_MEAN);

    double spare[4];
    cb_decision *greedy = make_decision(self.policy);
    assert_ok(cb_policy_exploit(self.policy, context_for(&self, greedy, (const double[]){0.4, 0.9}),
                                self.context_dim, greedy));
    observe_round(greedy, spare);
    columns[FIXTURE_EXPLOITED] = spare[0];
    if (self.context_dim == CB_RECORD && columns[FIXTURE_WIDTH] >= 0) { /* it predicts */
        assert_ok(cb_policy_predict(self.policy, greedy, &spare[0], NULL));
        columns[FIXTURE_EXPLOITED] += spare[0];
    }
    cb_decision_destroy(greedy);

    assert_ok(cb_policy_learn(self.policy, self.decision, 0.75));
    observe_policy(&self, spare);
    for (size_t i = FIXTURE_LEARNED_MEAN; i < FIXTURE_COLUMNS; i++) {
        columns[i] = spare[i - FIXTURE_LEARNED_MEAN];
    }
    player_free(&self);
}
